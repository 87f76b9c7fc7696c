"""avr-gcc's extensions, and programs that LLVM's AVR back end miscompiles without a workaround."""

import pytest

from boards import HERE, run_on, source
from harness import run


def run_gcc_build(tmp_path, board, program):
    run("avr-gcc", f"-mmcu={board}", "-Os", "-c", program, "-o", tmp_path / "gcc.o")
    return run_on(board, tmp_path / "gcc.o").stdout


@pytest.mark.parametrize("board, level", [("atmega328p", "-O0"), ("atmega2560", "-Os")])
def test_builtins_assembly_operands_and_flash_pointers(tmp_path, board, level):
    program = HERE / "avr" / "operands.c"
    expected = run_gcc_build(tmp_path, board, program)
    result = run_on(board, level, program)
    assert result.stdout == expected and expected.endswith("rste\n")
    assert "compiled by gcc" not in result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_math_function_links(tmp_path, level):
    program = HERE / "avr" / "math.c"
    result = run_on("atmega328p", level, program)
    assert result.stdout == run_gcc_build(tmp_path, "atmega328p", program)
    assert "compiled by gcc" not in result.stderr


@pytest.mark.parametrize("far_read", ["strlen_PF(pgm_get_far_address(text))",
                                      "pgm_read_byte_far(pgm_get_far_address(text))"])
def test_a_handler_preserves_rampz(tmp_path, far_read):
    program = source(tmp_path, f"""
        #include <avr/interrupt.h>
        #include <avr/pgmspace.h>
        static const char text[] PROGMEM = "\\1";
        static volatile uint8_t handled_count;
        ISR(TIMER0_OVF_vect) {{ handled_count += {far_read}; }}
        int main(void) {{
            RAMPZ = 2;
            TCCR0B = 1 << CS01;
            TIMSK0 = 1 << TOIE0;
            sei();
            while (handled_count < 3) {{}}
            return RAMPZ;
        }}""")
    assert "compiled by gcc" not in run_on("atmega2560", "-Os", program, status=2).stderr


WORKAROUNDS = {
    "select_between_stack_arguments": """
        volatile int first = 3, second = 5;
        volatile long wide = 70000;
        int main(void) {
            int x = first, y = second;
            long z = wide;
            char text[20];
            sprintf(text, "%d %ld %d %d", x > y ? x : y + 1, z << x, y << x, x == 3 ? 7 : y);
            return strcmp(text, "6 560000 40 7");
        }""",
    "stack_arguments_after_a_3_byte_return_address": """
        static int get_last(long long a, long long b, long c, int d) { return a + b + c + d; }
        int (*volatile pointer)(long long, long long, long, int) = get_last;
        int main(void) { return pointer(1, 2, 3, 4) != 10; }""",
    "address_of_an_alias": """
        int get_seven(void) { return 7; }
        int alias(void) __attribute__((alias("get_seven")));
        int (*volatile pointer)(void);
        int main(void) { pointer = alias; return pointer() != 7 || pointer != get_seven; }""",
    "offset_from_a_function": """
        void function(void) {}
        volatile int address;
        void (*volatile pointer)(void) = function;
        int main(void) { address = (int)function + 2; return address - (int)pointer != 2; }""",
    "constructor_priorities": """
        volatile int order;
        __attribute__((constructor(200))) static void run_second(void) { order = order * 10 + 2; }
        __attribute__((constructor(101))) static void run_first(void) { order = order * 10 + 1; }
        int main(void) { return order != 12; }""",
    "vector_operations": """
        typedef char bytes __attribute__((vector_size(4)));
        typedef int integers __attribute__((vector_size(8)));
        typedef float reals __attribute__((vector_size(16)));
        volatile bytes small = {1, 2, 3, 4};
        volatile reals real = {1, 2, 3, 4};
        int main(void) {
            bytes shifted = (small >> small) ^ (small == small + 0);
            integers is_less = __builtin_convertvector(real < real * real, integers);
            return shifted[1] != -1 || is_less[small[0]] != -1;
        }""",
    "prefetch": "int main(void) { __builtin_prefetch(stdout, 0, 1); }",
    "weak_reference": """
        extern void absent(void) __attribute__((weak));
        int main(void) { return absent != 0; }""",
}


@pytest.mark.parametrize("name", WORKAROUNDS)
@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_back_end_workaround(tmp_path, name, level):
    program = source(tmp_path, "#include <stdio.h>\n#include <string.h>\n" + WORKAROUNDS[name])
    assert "compiled by gcc" not in run_on("atmega2560", level, program).stderr


def test_a_backward_jump_of_any_length_links(tmp_path):
    """One of these loops is 2 bytes longer than rjmp reaches."""
    loops = "".join(f"void loop{count}(void) {{ while (runs) {{ {'value = 0; ' * 1020}"
                    f"{'GPIOR0 = 0; ' * count} }} }}\n" for count in range(8))
    table = ", ".join(f"loop{count}" for count in range(8))
    run_on("atmega2560", "-Os", source(tmp_path, f"""#include <avr/io.h>
        volatile char value, runs;
        {loops}
        void (*const loops[])(void) = {{{table}}};
        int main(void) {{ loops[value](); }}"""))
