/* The built-in Cortex-M and RISC-V boards. The driver defines where flash and RAM are.
 *
 *     RAM: | data | thread-locals | bss, frames, tasks | noinit | malloc's heap ... | stack |
 */
ENTRY(ns_start)
PROVIDE(_start = ns_start); /* where the default fault hook restarts RISC-V */

MEMORY {
    flash (rx) : ORIGIN = __flash, LENGTH = __flash_size
    ram (rwx) : ORIGIN = __ram, LENGTH = __ram_size
}

SECTIONS {
    .vectors : {
        KEEP(*(.vectors))
    } >flash

    /* Away from the strings, whose pointers `check` cannot keep out of what lies next to them. */
    .init_array : ALIGN(4) {
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        __fini_array_end = .;
    } >flash

    .text : {
        *(.text .text.*)
    } >flash

    .rodata : {
        *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.* .gcc_except_table*)
        *(.ARM.extab* .got .got.*)
    } >flash

    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx*)
        __exidx_end = .;
    } >flash

    .data : ALIGN(4) {
        __data_start = .;
        *(.ramfunc .ramfunc.*)
        *(SORT_BY_ALIGNMENT(.data) SORT_BY_ALIGNMENT(.data.*) .sdata .sdata.*)
    } >ram AT>flash
    __data_source = LOADADDR(.data);

    .tdata : ALIGN_WITH_INPUT {
        *(.tdata .tdata.*)
        __data_end = .;
    } >ram AT>flash

    .tbss (NOLOAD) : {
        *(.tbss .tbss.* .tcommon)
    } >ram AT>ram
    __tls_base = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);
    __tls_align = MAX(ALIGNOF(.tdata), ALIGNOF(.tbss));
    __arm_thread_pointer = __tls_base - MAX(8, __tls_align);

    /* The linker gives .tbss no room of its own. */
    .bss (NOLOAD) : {
        . = MAX(ABSOLUTE(.), ADDR(.tbss) + SIZEOF(.tbss));
        *(.sbss .sbss.* SORT_BY_ALIGNMENT(.bss) SORT_BY_ALIGNMENT(.bss.*) COMMON)
        __bss_end = .;
    } >ram AT>ram

    .noinit (NOLOAD) : {
        *(.noinit .noinit.*)
        __heap_start = ALIGN(8);
    } >ram AT>ram

    __stack = ORIGIN(ram) + LENGTH(ram);
    PROVIDE(__heap_end = __stack); /* until the driver knows how deep the stack gets */
}
