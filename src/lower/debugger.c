// Tells a debugger where the plan's tables and the static tasks are. packaging/nostack-gdb.py
// reads these words, in this order.
#include "layout/layout.h"
#include "lower/tables_internal.h"

static void add_address(const Ir *ir, GPtrArray *words, const char *name) {
    g_ptr_array_add(words, LLVMConstPtrToInt(LLVMGetNamedGlobal(ir->module, name), ir->word));
}

static void add_numbers(const Ir *ir, GPtrArray *words, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(words, ir_const_word(ir, numbers[i]));
}

void debugger_describe(const Lowering *lowering) {
    Ir *ir = lowering->ir;
    if (!lowering->settings->debug || lowering->settings->portable)
        return;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    static const char *const tables[] = {"ns_points", "ns_functions", "ns_locations", "ns_texts"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        add_address(ir, words, tables[i]);
    uint64_t states[] = {ir_get_size(ir, lowering->program->state_type),
                         lowering->program->state_count};
    add_numbers(ir, words, states, G_N_ELEMENTS(states));

    EACH (const StaticTaskMemory *, task_memory, lowering->layout->static_memories) {
        const char *name = task_memory->name;
        IrValue memory = LLVMGetNamedGlobal(ir->module, name);
        TaskLayout task_layout = layout_get_task(lowering->layout, task_memory->task);
        uint64_t row[] = {ir_get_size(ir, LLVMGlobalGetValueType(memory)), task_layout.size,
                          task_layout.prefix, task_layout.realigns ? task_layout.alignment : 1};
        if (LLVMIsThreadLocal(memory))
            continue;
        add_address(ir, words, name);
        add_numbers(ir, words, row, G_N_ELEMENTS(row));
    }
    g_ptr_array_add(words, ir_const_word(ir, 0));
    IrValue table = ir_add_table(ir, DEBUGGER_SYMBOL, (IrValue *)words->pdata, words->len);
    LLVMSetLinkage(table, LLVMWeakAnyLinkage);
    LLVMSetVisibility(table, LLVMHiddenVisibility);
}
