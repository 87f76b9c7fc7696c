// Cortex-M, RV32 and x86 on Unicorn, which is QEMU's processors as a library.
#include "depth.h"
#include "edges.h"

#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

enum {
    REGION_SIZE = 1 << 24,
    RAM = 0x20000000,
    X86_STACK = 0x20100000,
    SYSTEM_REGISTERS = 0xe0000000
};

typedef struct {
    const char *name;
    uc_arch arch;
    uc_mode mode;
    int model, sp, link;
} Core;

static const Core cores[] = {
    {"cortex-m0", UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M0, UC_ARM_REG_SP, UC_ARM_REG_LR},
    {"cortex-m3", UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M3, UC_ARM_REG_SP, UC_ARM_REG_LR},
    {"cortex-m4f", UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M4, UC_ARM_REG_SP, UC_ARM_REG_LR},
    {"cortex-m23", UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M33, UC_ARM_REG_SP, UC_ARM_REG_LR},
    {"cortex-m33", UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M33, UC_ARM_REG_SP, UC_ARM_REG_LR},
    {"rv32imac", UC_ARCH_RISCV, UC_MODE_RISCV32, UC_CPU_RISCV32_ANY, UC_RISCV_REG_SP,
     UC_RISCV_REG_RA},
    {"i386", UC_ARCH_X86, UC_MODE_32, UC_CPU_X86_HASWELL, UC_X86_REG_ESP, 0},
    {"x86-64", UC_ARCH_X86, UC_MODE_64, UC_CPU_X86_HASWELL, UC_X86_REG_RSP, 0},
};

static bool has_finished;

static void on_instruction(uc_engine *engine, uint64_t pc, uint32_t, void *data) {
    const Core *core = data;
    uint64_t sp = 0, link = 0;
    uc_reg_read(engine, core->sp, &sp);
    if (core->link)
        uc_reg_read(engine, core->link, &link);
    edges_record(pc);
    has_finished = has_finished || !observe_instruction(pc, sp, link & ~1ULL);
    if (has_finished)
        uc_emu_stop(engine);
}

static void write_memory(void *engine, uint32_t address, const void *bytes, size_t size) {
    uc_mem_write(engine, address, bytes, size);
}

bool run_on_unicorn(const char *name, const char *path) {
    const Core *core = cores;
    while (strcmp(core->name, name) != 0)
        if (++core == cores + sizeof cores / sizeof *cores)
            exit(EXIT_USAGE);
    uc_engine *engine;
    uc_hook hook;
    uc_open(core->arch, core->mode, &engine);
    uc_ctl_set_cpu_model(engine, core->model);
    uc_mem_map(engine, 0, REGION_SIZE, UC_PROT_ALL);
    uc_mem_map(engine, RAM, REGION_SIZE, UC_PROT_ALL);
    uc_mem_map(engine, SYSTEM_REGISTERS, REGION_SIZE, UC_PROT_ALL);
    uint64_t entry = load_segments(path, write_memory, engine), top = 0;
    if (core->arch == UC_ARCH_ARM)
        uc_mem_read(engine, 0, &top, 4);
    else if (core->arch == UC_ARCH_X86)
        top = X86_STACK - (core->mode == UC_MODE_64 ? 8 : 4); // as if a call had led to the entry
    uc_reg_write(engine, core->sp, &top);
    uc_hook_add(engine, &hook, UC_HOOK_CODE, on_instruction, (void *)core, 1, 0);
    uc_emu_start(engine, entry, UINT32_MAX, 0, 0);
    return has_finished;
}
