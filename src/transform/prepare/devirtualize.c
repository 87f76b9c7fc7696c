// Guarded devirtualization, for boards. Byte pools and buffers inside structs hide the targets of
// indirect calls from any analysis of machine code, but not from one that has the source's types.
// Such a call becomes direct calls, and a fault for any other pointer, so the stack bound does not
// have to trust the types.

#include "ir/dispatch.h"
#include "ir/unit.h"
#include "transform/prepare/prepare.h"

constexpr unsigned MAX_TARGETS = 8;

// The comparisons cost flash, and `check` needs none to follow arguments and constant tables.
static bool needs_types(const CallGraph *graph) {
    EACH (const GraphNode *, node, graph->nodes) {
        EACH (const GraphCall *, call, node->calls)
            if (call->open)
                return true;
        EACH_USE (use, node->function)
            if (LLVMIsAStoreInst(LLVMGetUser(use)))
                return true;
    }
    return false;
}

void prepare_devirtualize(Ir *ir) {
    ir_run_passes(ir, "globaldce,function(mem2reg)", false);

    const CallGraph *graph = graph_build(ir);
    if (!needs_types(graph))
        return;
    const CallGraph *typed_graph = graph_build_with_types(ir);

    EACH (const GraphNode *, node, graph->nodes) {
        // Code in a section of its own may run while the flash, and so ns_fault, is unreadable.
        if (LLVMGetSection(node->function) ||
            unit_get_options(ir, node->function).level == UNIT_LIBRARY)
            continue;
        EACH_INDEXED (const GraphCall *, call, index, node->calls) {
            // Types are trusted only where flow alone fails.
            if (call->open)
                call = graph_find_node(typed_graph, node->function)->calls->pdata[index];
            if (!call->indirect || call->open)
                continue;
            g_autoptr(GPtrArray) targets = g_ptr_array_copy(call->native_targets, nullptr, nullptr);
            EACH (const GraphNode *, target, call->targets)
                g_ptr_array_add(targets, target->function);
            if (targets->len <= MAX_TARGETS)
                dispatch_restrict_call(ir, call->instruction, targets, false);
        }
    }
}
