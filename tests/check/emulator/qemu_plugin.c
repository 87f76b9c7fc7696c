// A QEMU plugin that records edges. Its arguments, in this order, are
//     edges=FILE[,stop=ADDRESS,stack_limit=ADDRESS,stack_top=ADDRESS]
// With the last three it ends the run at `stop`, and prints the lowest address in the stack that
// was written: a plugin cannot read SP.
#include "depth.h"
#include "edges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Version 1 of the plugin interface, for which Debian installs no header.
typedef struct qemu_plugin_tb Block;
typedef struct qemu_plugin_insn Instruction;
enum {
    QEMU_PLUGIN_CB_NO_REGS,
    QEMU_PLUGIN_MEM_RW = 3
};
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, Block *));
void qemu_plugin_register_vcpu_insn_exec_cb(Instruction *, void (*callback)(unsigned, void *),
                                            int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(Instruction *,
                                      void (*callback)(unsigned, uint32_t, uint64_t, void *),
                                      int flags, int directions, void *data);
size_t qemu_plugin_tb_n_insns(const Block *);
Instruction *qemu_plugin_tb_get_insn(const Block *, size_t index);
uint64_t qemu_plugin_insn_vaddr(const Instruction *);
bool qemu_plugin_mem_is_store(uint32_t access);
int qemu_plugin_version = 1;

static uint32_t stop, stack_limit, lowest_store;

static void on_instruction(unsigned, void *data) {
    static unsigned instruction_count;
    static uint32_t previous;
    uint32_t address = (uintptr_t)data;
    edges_record(address);
    if (stop && (address == stop || ++instruction_count == MAX_INSTRUCTIONS)) {
        printf("lowest %u\n", lowest_store);
        fflush(nullptr);
        // The default handler of a fault is a jump to itself.
        _exit(address == previous ? EXIT_CRASHED : 0);
    }
    previous = address;
}

static void on_memory_access(unsigned, uint32_t access, uint64_t address, void *) {
    if (address >= stack_limit && address < lowest_store && qemu_plugin_mem_is_store(access))
        lowest_store = address;
}

static void on_translation(uint64_t, Block *block) {
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        Instruction *instruction = qemu_plugin_tb_get_insn(block, i);
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, QEMU_PLUGIN_CB_NO_REGS,
                                               (void *)qemu_plugin_insn_vaddr(instruction));
        if (stop)
            qemu_plugin_register_vcpu_mem_cb(instruction, on_memory_access, QEMU_PLUGIN_CB_NO_REGS,
                                             QEMU_PLUGIN_MEM_RW, nullptr);
    }
}

int qemu_plugin_install(uint64_t id, const void *, int argc, char **argv) {
    uint32_t *const addresses[] = {&stop, &stack_limit, &lowest_store};
    if (argc != 1 && argc != 4)
        return 1;
    edges_open(strchr(argv[0], '=') + 1);
    for (int i = 1; i < argc; i++)
        *addresses[i - 1] = strtoul(strchr(argv[i], '=') + 1, nullptr, 0);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}
