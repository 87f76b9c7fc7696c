// The table of built-in boards.
#include "support/diag.h"
#include "target/board/internal.h"

constexpr uint32_t KIB = 1024;
constexpr uint32_t MIB = 1024 * KIB;

static const Board boards[] = {
    {"mps2-an385", &processor_cortex_m, "-mcpu=cortex-m3", "mps2", "mps2-an385", 0, 4 * MIB,
     0x20000000, 4 * MIB},
    {"mps2-an386", &processor_cortex_m, "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
     "mps2", "mps2-an386", 0, 4 * MIB, 0x20000000, 4 * MIB},
    // These two start in the Secure state, and stay there.
    {"mps2-an505", &processor_cortex_m, "-mcpu=cortex-m33 -mfloat-abi=hard", "mps2", "mps2-an505",
     0x10000000, 4 * MIB, 0x38000000, 4 * MIB},
    {"mps3-an547", &processor_cortex_m, "-mcpu=cortex-m55 -mfloat-abi=hard", "mps2", "mps3-an547",
     0, 512 * KIB, 0x30000000, 512 * KIB},
    {"microbit", &processor_cortex_m, "-mcpu=cortex-m0", "microbit", "microbit", 0, 256 * KIB,
     0x20000000, 16 * KIB},
    {"rv32-virt", &processor_riscv, "-march=rv32imac -mabi=ilp32", "rv32-virt", "virt", 0x80000000,
     2 * MIB, 0x80200000, 2 * MIB},
    // avr-libc has these parts' memory maps.
    {"atmega328p", &processor_avr, "-mmcu=atmega328p", "atmega", "atmega328p", 0, 0, 0, 0},
    {"atmega2560", &processor_avr, "-mmcu=atmega2560", "atmega", "atmega2560", 0, 0, 0, 0},
};

const Board *board_find(const char *name) {
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++) {
        if (g_str_equal(name, boards[i].name))
            return &boards[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", boards[i].name);
    }
    diag_fatal(EXIT_USAGE,
               "there is no board '%s'; the boards are %s. For your own, give its -mcpu, -march "
               "or -mmcu and its linker script",
               name, names->str);
}
