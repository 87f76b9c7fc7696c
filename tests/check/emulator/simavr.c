// AVR on libsimavr.
#include "depth.h"
#include "edges.h"

#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    OUT_MASK = 0xfe0f,
    OUT_SPL = 0xbe0d,
    OUT_SPH = 0xbe0e
};

static void write_flash(void *context, uint32_t address, const void *bytes, size_t size) {
    avr_t *core = context;
    if (address + size <= core->flashend + 1)
        memcpy(core->flash + address, bytes, size);
}

bool run_on_simavr(const char *part, const char *path) {
    static elf_firmware_t firmware;
    avr_t *core = avr_make_mcu_by_name(part);
    if (!core || elf_read_firmware(path, &firmware))
        exit(EXIT_USAGE);
    avr_init(core);
    load_segments(path, write_flash, core); // simavr's loader omits sections other than its own
    uint32_t end_of_data = core->ioend + firmware.datasize + firmware.bsssize;
    // Between the writes to its two halves, SP is neither the old value nor the new.
    for (bool is_half_written = false;;) {
        uint32_t sp = core->data[R_SPL] | core->data[R_SPH] << 8;
        if (!is_half_written && (sp <= end_of_data || sp > core->ramend))
            exit(EXIT_STACK_OVERFLOW);
        edges_record(core->pc);
        if (!is_half_written && !observe_instruction(core->pc, sp, 0))
            return true;
        unsigned opcode = (core->flash[core->pc] | core->flash[core->pc + 1] << 8) & OUT_MASK;
        is_half_written ^= opcode == OUT_SPL || opcode == OUT_SPH;
        if (avr_run(core) != cpu_Running)
            return false;
    }
}
