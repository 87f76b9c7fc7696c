// The errors that the call graph alone can prove.
#include "analysis/call_graph.h"
#include "ir/debug.h"
#include "support/diag.h"

// Library functions that call the function they are given, from native code.
static const char *const callback_takers[] = {
    "qsort", "qsort_r", "bsearch",        "signal",       "__sysv_signal", "atexit", "tsearch",
    "twalk", "nftw",    "pthread_create", "pthread_once", "thrd_create",   nullptr,
};

typedef struct {
    const GraphNode *caller, *callee;
    const GraphCall *call;
} CycleEdge;

// Breadth-first search, from a member of a cycle back to it. Maps each node to the edge that found
// it.
static GHashTable *find_shortest_cycle(Arena *arena, const GraphNode *first) {
    GHashTable *edges = arena_new_table(arena);
    GPtrArray *queue = arena_new_list(arena);
    g_ptr_array_add(queue, (GraphNode *)first);
    EACH (const GraphNode *, caller, queue)
        EACH (const GraphCall *, call, caller->calls)
            EACH (GraphNode *, callee, call->targets)
                if (callee->cycle == first->cycle && !g_hash_table_contains(edges, callee)) {
                    CycleEdge *edge = ARENA_NEW(arena, CycleEdge, 1);
                    *edge = (CycleEdge){caller, callee, call};
                    g_hash_table_insert(edges, callee, edge);
                    g_ptr_array_add(queue, callee);
                }
    return edges;
}

void graph_note_shortest_cycle(const Ir *ir, const GraphNode *member) {
    g_autoptr(Arena) arena = arena_new();
    GHashTable *edges = find_shortest_cycle(arena, member);
    GPtrArray *path = arena_new_list(arena);
    const GraphNode *node = member;
    do {
        CycleEdge *edge = g_hash_table_lookup(edges, node);
        g_ptr_array_add(path, edge);
        node = edge->caller;
    } while (node != member);
    unsigned other_count = member->cycle->len - path->len;
    while (path->len) {
        const CycleEdge *edge = array_pop(path);
        bool is_indirect = edge->call->indirect;
        diag_note(debug_get_location(ir, edge->call->instruction), "'%s' %s '%s'%s",
                  edge->caller->name, is_indirect ? "may call" : "calls", edge->callee->name,
                  is_indirect ? " through a pointer" : "");
    }
    if (other_count)
        diag_note(nullptr, "longer paths add %u more function%s to this cycle", other_count,
                  other_count == 1 ? "" : "s");
}

// Returns a call that always suspends if every path through the function has one, else nullptr.
// `suspensions` holds the result for each callee.
static IrValue find_unavoidable_suspension(const GraphNode *node, GHashTable *suspensions) {
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_ptr_array_add(blocks, LLVMGetEntryBasicBlock(node->function));
    IrValue found = nullptr;
    EACH (IrBlock, block, blocks) {
        IrValue stop = LLVMGetFirstInstruction(block);
        while (stop && !ir_calls_prefix(stop, "ns_suspend") &&
               !g_hash_table_lookup(suspensions, ir_get_callee(stop)))
            stop = LLVMGetNextInstruction(stop);
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        if (stop) {
            found = found ? found : stop;
            continue;
        }
        if (LLVMGetNumSuccessors(terminator) == 0)
            return nullptr;
        // An endless loop that avoids the call does not return either, so it can be ignored.
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            if (g_hash_table_add(seen, LLVMGetSuccessor(terminator, i)))
                g_ptr_array_add(blocks, LLVMGetSuccessor(terminator, i));
    }
    return found;
}

static void note_chain(const Ir *ir, GHashTable *suspensions, IrValue function) {
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    for (IrValue call; (call = g_hash_table_lookup(suspensions, function));
         function = ir_get_callee(call))
        debug_append_inline_chain(ir, call, chain);
    g_ptr_array_add(chain, "ns_suspend");
    g_ptr_array_add(chain, nullptr);
    g_autofree char *text = g_strjoinv(" -> ", (char **)chain->pdata);
    diag_note(nullptr, "the call chain is %s", text);
}

static IrValue find_callback_registration(IrValue function) {
    EACH_USE (use, function) {
        IrValue callee = ir_get_callee(LLVMGetUser(use));
        if (callee && LLVMIsDeclaration(callee) &&
            g_strv_contains(callback_takers, ir_get_name(callee)))
            return LLVMGetUser(use);
    }
    return nullptr;
}

unsigned graph_diagnose_suspensions(const Ir *ir, const CallGraph *graph) {
    g_autoptr(GHashTable) suspensions = g_hash_table_new(nullptr, nullptr);
    unsigned count = 0;
    EACH (GPtrArray *, component, graph->components)
        EACH (GraphNode *, node, component) {
            IrValue suspension =
                node->suspends ? find_unavoidable_suspension(node, suspensions) : nullptr;
            if (!suspension)
                continue;
            g_hash_table_insert(suspensions, node->function, suspension);
            IrValue call = find_callback_registration(node->function);
            if (call)
                diag_error(debug_get_location(ir, call),
                           "'%s' suspends, but %s calls it from native code, which cannot wait",
                           node->name, ir_get_name(ir_get_callee(call)));
            else if (g_str_equal(ir_get_name(node->function), "main"))
                diag_error(debug_get_location(ir, suspension), "'main' suspends outside any task");
            else
                continue;
            note_chain(ir, suspensions, node->function);
            diag_note(nullptr, "run code that suspends as a task, with ns_task_init and ns_resume");
            count++;
        }
    return count;
}
