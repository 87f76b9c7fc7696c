ENTRY(reset_handler)

MEMORY {
    flash (rx) : ORIGIN = 0, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
    .vectors : { KEEP(*(.vectors)) } >flash
    .text : { *(.text .text.*) } >flash
    .rodata : { *(.rodata .rodata.*) } >flash
    .ARM.exidx : { *(.ARM.exidx*) } >flash
    .data : ALIGN(4) { data_start = .; *(.data .data.*) data_end = .; } >ram AT>flash
    .bss : { *(SORT_BY_ALIGNMENT(.bss*) COMMON) bss_end = .; end = .; } >ram
    data_source = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
