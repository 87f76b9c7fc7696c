"""Random firmware with its own start-up code, vector table and linker script, that takes each of
its interrupts. The table's form and the way that handlers are installed vary with the seed."""

import random
from dataclasses import dataclass

# QEMU's machine for each core, and the addresses of its flash and RAM.
MACHINES = {
    "cortex-m0": ("mps2-an385", 0, 0x20000000), "cortex-m3": ("mps2-an385", 0, 0x20000000),
    "cortex-m4f": ("mps2-an386", 0, 0x20000000), "cortex-m55": ("mps3-an547", 0, 0x20000000),
    "cortex-m23": ("mps2-an505", 0x10000000, 0x38000000),
    "cortex-m33": ("mps2-an505", 0x10000000, 0x38000000),
    "rv32imac": ("virt", 0x80000000, 0x80200000),
    "rv32imac_zba_zbb_zbs": ("virt", 0x80000000, 0x80200000),
}
PRELUDE = """#include <stdint.h>
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define NOINLINE __attribute__((noinline))
#define KEEP(name) __attribute__((used, section(name)))
typedef void (*handler)(void);
static volatile int zero, sink;
"""
START = """extern char data_start[], data_end[], data_source[], bss_end[];
NOINLINE __attribute__((used)) void _exit(int status) { for (;;) sink = status; }
int main(void);
__attribute__((used)) void reset(void) {
    %s
    for (volatile char *to = data_start, *from = data_source; to != bss_end; to++)
        *to = to < data_end ? *from++ : 0;
    _exit(main());
}
"""


@dataclass
class Firmware:
    source: str
    assembly: str
    script: str | None
    handler_count: int  # at least this many are entered
    description: str


def write_script(generator: random.Random, core: str, entry: str, tables: list[str]) -> str:
    """`tables` are the input sections that start the flash."""
    _, flash, ram = MACHINES[core]
    keeps = [f"KEEP(*({name}))" for name in tables]
    own_sections = generator.choice([[], [" ".join(keeps)], keeps])
    sections = [f"{tables[i]} : {{ {keep} }} >FLASH" for i, keep in enumerate(own_sections)]
    contents = ["*(.text .text.*)", "*(.rodata .rodata.* .srodata*)"]
    generator.shuffle(contents)
    separator = generator.choice([" ", " } >FLASH .more : { "])
    sections.append(f".text : {{ {' '.join([] if own_sections else keeps)}"
                    f" {separator.join(contents)} }} >FLASH")
    data_name = generator.choice([".data", ".relocate"])
    variables = f"""{data_name} : ALIGN(4) {{ data_start = .; *(.data .data.* .sdata* .ram_code)
            data_end = .; }} >RAM AT>FLASH
        .bss (NOLOAD) : {{ *(.bss .bss.* .sbss* COMMON) bss_end = .; }} >RAM"""
    stack = ".stack (NOLOAD) : ALIGN(16) { __stack_limit = .; . += 0x4000; __stack = .; } >RAM"
    sections += generator.choice([
        [variables, stack], [stack, variables],
        [variables, "__stack = ORIGIN(RAM) + LENGTH(RAM); __stack_limit = __stack - 0x4000;"]])
    return "\n".join([
        f"ENTRY({entry})", f"MEMORY {{ FLASH (rx) : ORIGIN = {flash:#x}, LENGTH = 256K",
        f"RAM (rwx) : ORIGIN = {ram:#x}, LENGTH = 64K }}", "SECTIONS {", *sections,
        f"data_source = LOADADDR({data_name});", "/DISCARD/ : { *(.ARM.exidx* .eh_frame) } }\n"])


def write_handler(generator: random.Random, name: str, statements: str, attributes="") -> str:
    """It runs `statements` at its greatest depth, which may be under a call through a pointer."""
    body = (f"volatile char buffer[{generator.randint(1, 200)}]; buffer[zero] = 1; {statements}"
            " sink = buffer[zero];")
    callback = ""
    if generator.random() < 0.4:
        callback = (f"static void {name}_work(void) {{ {body} }}\n"
                    f"static handler volatile {name}_hook = {name}_work;\n")
        body = f"{name}_hook();"
    return f"{callback}__attribute__((used{attributes})) void {name}(void) {{ {body} }}\n"


def write_main(generator: random.Random, statements: str) -> str:
    return write_handler(generator, "run", statements) + "int main(void) { run(); return 0; }\n"


FLOAT_CORES = ["cortex-m4f", "cortex-m33", "cortex-m55"]
CORTEX_M_VECTOR_COUNT = 48
SVC, PENDSV, SYSTICK, FIRST_IRQ = 11, 14, 15, 16
RAM_TABLE = f"static handler table[{CORTEX_M_VECTOR_COUNT}] __attribute__((aligned(256)));"
COPY = (f"for (int i = zero; i < {CORTEX_M_VECTOR_COUNT}; i++)"
        " ((handler volatile *)table)[i] = ((handler volatile *)VTOR)[i];")
# Declarations, statements that move the table, and a statement that installs handler H at index N.
CORTEX_M_INSTALLATIONS = {
    "static": ("", "", ""),
    "second table": ("", "VTOR = (uint32_t)second;", ""),
    "chosen table": ("", "VTOR = zero ? VTOR : (uint32_t)second;", ""),
    "table through a parameter": (
        "NOINLINE void set_register(volatile uint32_t *block, int index, const void *value)"
        " { block[index] = (uint32_t)value; }",
        "set_register((volatile uint32_t *)0xe000ed00, zero + 2, second);", ""),
    "table through a variable": ("static volatile uint32_t *volatile vtor = &VTOR;",
                                 "*vtor = (uint32_t)second;", ""),
    "table by its offset": ("static volatile uint32_t offset;",
                            "offset = (uint32_t)second - VTOR; VTOR += offset;", ""),
    "copy": (RAM_TABLE, COPY + "VTOR = (uint32_t)table;", "table[N] = H;"),
    "copy, through VTOR": (
        RAM_TABLE + "NOINLINE void set_vector(int index, uint32_t address)"
        " { ((uint32_t *)VTOR)[index] = address; }", COPY + "VTOR = (uint32_t)table;",
        "set_vector(N, (uint32_t)H);"),
    "copy at a fixed address": ("#define table ((handler volatile *)FREE_RAM)",
                                COPY + "VTOR = (uint32_t)table;", "table[N] = H;"),
    "in place, through VTOR": ("", "", "((handler volatile *)VTOR)[N] = H;"),
}


def write_cortex_m_trigger(vector: int, priority: int) -> str:
    if vector >= FIRST_IRQ:
        priority_address = 0xe000e400 + vector - FIRST_IRQ
        pend = f"REGISTER(0xe000e100) = REGISTER(0xe000e200) = 1u << {vector - FIRST_IRQ};"
    else:
        priority_address = 0xe000ed18 + vector - 4
        pend = {SVC: '__asm__ volatile("svc 0");', PENDSV: "REGISTER(0xe000ed04) = 1 << 28;",
                SYSTICK: "REGISTER(0xe000ed04) = 1 << 26;"}[vector]
    return (f"REGISTER({priority_address & ~3:#x}) |= {priority << 8 * (priority_address % 4):#x};"
            f' __asm__ volatile("isb"); {pend} __asm__ volatile("dsb; isb" ::: "memory");')


def generate_cortex_m(generator: random.Random, core: str) -> Firmware:
    vectors = generator.sample([SVC, PENDSV, SYSTICK, *generator.sample(range(FIRST_IRQ, 48), 3)],
                               generator.randint(1, 3))
    installation = generator.choice(["static"] * 4 + list(CORTEX_M_INSTALLATIONS))
    declarations, relocation, install = CORTEX_M_INSTALLATIONS[installation]
    handlers = {vector: f"handler{vector}" for vector in vectors}
    slots = [generator.choice(["0", "unexpected"])] * CORTEX_M_VECTOR_COUNT
    slots[:4] = ["__stack", "reset", "unexpected", "unexpected"]
    for reserved in (7, 8, 9, 10, 13):
        slots[reserved] = generator.choice(["0"] * 6 + ["0xffffffff", "0x5a5a5a5a"])
    final_slots = [handlers.get(vector, slot) for vector, slot in enumerate(slots)]
    slots = final_slots if installation == "static" else slots

    def write_array(name, attributes, words):
        return (f"{attributes} const handler {name}[] ="
                f" {{{', '.join(f'(handler){word}' for word in words)}}};\n")

    source = (PRELUDE + "#define VTOR REGISTER(0xe000ed08)\n"
              f"#define FREE_RAM {MACHINES[core][2] + 0x20000:#x}\nextern char __stack[];\n"
              + START % 'REGISTER(0xe000ed88) = 0xf << 20; __asm__ volatile("isb" ::: "memory");'
              + "__attribute__((used)) void unexpected(void) { for (;;) {} }\n")
    # Each handler is either pre-empted by the one that was written before it, or follows it.
    triggers = ""
    for level, vector in enumerate(vectors):
        nests = generator.random() < 0.7
        in_ram = ', section(".ram_code")' if generator.random() < 0.1 else ""
        float_use = " { volatile float number = 1; number *= 3; }" * (core in FLOAT_CORES)
        source += write_handler(generator, handlers[vector], float_use + triggers * nests, in_ram)
        triggers = triggers * (not nests) + write_cortex_m_trigger(vector, level + 1 << 6)
    if "second" in relocation:
        source += write_array("second", "__attribute__((aligned(256)))", final_slots)
    installs = "".join(install.replace("[N] = H", f"[{vector}] = {name}")
                       .replace("N, (uint32_t)H", f"{vector}, (uint32_t){name}")
                       for vector, name in handlers.items())
    source += f"{declarations}\n" + write_main(generator, relocation + installs + triggers)

    section = generator.choice([".vectors", ".isr_vector", ".intvec", ".boot"])
    parts = generator.choice([{section: slots}, {section: slots[:16], ".irqs": slots[16:]}])
    form, assembly = generator.choice(["array", "unsized", "sized"]), ""
    for index, (name, words) in enumerate(parts.items()):
        symbol = generator.choice(["vectors", "g_pfnVectors", "__Vectors"]) + "_irq" * index
        if form == "array":
            source += write_array(symbol, f'KEEP("{name}")', words)
        else:
            assembly += f'.section {name}, "a"\n{symbol}: .word {", ".join(words)}\n'
            assembly += f".type {symbol}, %object\n.size {symbol}, . - {symbol}\n" * (
                form == "sized")
    return Firmware(source, assembly, write_script(generator, core, "reset", list(parts)),
                    len(vectors), f"{installation}, {form} table in {len(parts)} parts")


RISCV_PRELUDE = r"""
#define CSR(text, ...) __asm__ volatile(".option arch, +zicsr\n" text : __VA_ARGS__ : "memory")
#define MSIP REGISTER(0x2000000)
#define MTIMECMP_HIGH REGISTER(0x2004004)
extern char table[];
"""
# Declarations, and statements that write the address V to mtvec.
RISCV_INSTALLATIONS = {
    "write": ("", 'CSR("csrw mtvec, %0", : "r"(V));'),
    "swap": ("", '{ uint32_t old; CSR("csrrw %0, mtvec, %1", "=r"(old) : "r"(V)); }'),
    "set bits": ("", 'CSR("csrw mtvec, zero; csrs mtvec, %0", : "r"(V));'),
    "mode apart": ("", 'CSR("csrw mtvec, %0; csrsi mtvec, MODE", : "r"(V & ~1));'),
    "parameter": ("NOINLINE void set_vector(uint32_t value)"
                  ' { CSR("csrw mtvec, %0", : "r"(value)); }', "set_vector(V);"),
    "variable": ("static volatile uint32_t vector;",
                 'vector = V; CSR("csrw mtvec, %0", : "r"(vector));'),
}
# By the index in a vectored table: the statements that raise a trap, and that acknowledge it.
RISCV_TRAPS = {
    0: ('CSR("ecall", :);', '{ uint32_t pc; CSR("csrr %0, mepc; addi %0, %0, 4; csrw mepc, %0",'
        ' "=&r"(pc) :); }'),
    3: ("MSIP = 1; while (MSIP) {}", "MSIP = 0;"),
    7: ("MTIMECMP_HIGH = 0; while (!MTIMECMP_HIGH) {}", "MTIMECMP_HIGH = 1000;"),
}


def generate_riscv(generator: random.Random, core: str) -> Firmware:
    causes = generator.sample(list(RISCV_TRAPS), generator.randint(1, 3))
    installation = generator.choice(list(RISCV_INSTALLATIONS))
    declarations, install = RISCV_INSTALLATIONS[installation]
    is_vectored = generator.random() < 0.5
    install = install.replace("MODE", str(int(is_vectored)))
    source = PRELUDE + RISCV_PRELUDE + START % "" + declarations
    statements = ('MTIMECMP_HIGH = 1000; CSR("csrw mie, %0; csrsi mstatus, 8", : "r"(0x88));'
                  + install.replace("V", "((uint32_t)table | 1)") * is_vectored)
    for cause in causes:
        trigger, acknowledgement = RISCV_TRAPS[cause]
        # An exception is taken even while interrupts are disabled.
        if is_vectored and cause and 0 in causes and generator.random() < 0.5:
            acknowledgement += (
                '{ uint32_t pc, status; CSR("csrr %0, mepc; csrr %1, mstatus; ecall;'
                ' csrw mepc, %0; csrw mstatus, %1", "=r"(pc), "=r"(status) :); }')
        source += write_handler(generator, f"handler{cause}", acknowledgement,
                                ", interrupt, aligned(4)")
        statements += install.replace("V", f"(uint32_t)handler{cause}") * (not is_vectored)
        statements += trigger
    filler = generator.choice(["j .", "j unexpected", "mret", ".word 0", "nop"])
    slots = [f"j handler{cause}" if cause in causes else filler for cause in range(8)]
    assembly = ('.section .init, "ax"\n.global _start\n_start: la sp, __stack\nj reset\n'
                ".text\nunexpected: j unexpected\n")
    if is_vectored:
        assembly += ("\n".join([".option norvc", ".option norelax", ".balign 64", ".global table",
                                "table:", *slots, ""])
                     + generator.choice(["", ".size table, . - table\n"]))
    return Firmware(source + write_main(generator, statements), assembly,
                    write_script(generator, core, "_start", [".init"]), len(causes),
                    f"{installation}, {f'vectored with {filler}' if is_vectored else 'direct'}")


# The vector of each timer's overflow.
AVR_VECTORS = {"atmega328p": [16, 13, 9], "atmega2560": [23, 20, 15]}


def generate_avr(generator: random.Random, core: str) -> Firmware:
    timers = generator.sample(range(3), generator.randint(1, 3))
    source, triggers = PRELUDE + "#include <avr/interrupt.h>\n", ""
    for timer in timers:
        enable = generator.choice([""] * 4 + ["sei();", "SREG |= 0x80;", "SREG = zero + 0x80;"])
        source += write_handler(generator, f"__vector_{AVR_VECTORS[core][timer]}",
                                f"TIMSK{timer} = 0; {enable} {triggers * bool(enable)}", ", signal")
        triggers = (triggers * (not enable) + f"TIMSK{timer} = 1; TCCR{timer}B = 1;"
                    f" while (TIMSK{timer}) {{}}")
    source += write_main(generator, f"sei(); {triggers} cli();")
    filler = generator.choice([None, "jmp __bad", "reti $ nop", "reti $ reti", "nop $ nop",
                               "rjmp __bad $ nop", ".word 0xffff, 0xffff"])
    jump = generator.choice(["jmp {}", "rjmp {} $ nop"])
    slots = [jump.format(f"__vector_{vector}")
             if vector in (AVR_VECTORS[core][timer] for timer in timers) else filler or ""
             for vector in range(1, 26)]
    assembly = "\n".join([
        "#include <avr/io.h>", '.section .vectors, "ax"', generator.choice(["__vectors:", ""]),
        "jmp start", *slots, '.section .init0, "ax"', "start: clr r1 $ ldi r28, lo8(RAMEND)",
        "ldi r29, hi8(RAMEND) $ out 0x3e, r29 $ out 0x3d, r28", '.section .init9, "ax"',
        "call main $ jmp _exit", "__bad: rjmp __bad\n"])
    return Firmware(source, assembly if filler else "", None, len(timers),
                    f"unused vectors hold {filler or 'the default'}")


def generate_firmware(seed: int, core: str) -> Firmware:
    generate = (generate_avr if core in AVR_VECTORS
                else generate_riscv if core.startswith("rv32") else generate_cortex_m)
    return generate(random.Random(f"{core} {seed}"), core)
