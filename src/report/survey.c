// What the report tells of the program as it was written, before calls are reshaped.
#include "ir/cfg.h"
#include "ir/debug.h"
#include "report/record.h"
#include "support/scc.h"

#include <string.h>

// The part of a location from nostack's own directories on, or nullptr if it is in none of them.
static const char *find_library_path(const char *location) {
    static const char *const directories[] = {"share/runtime/", "share/include/nostack/",
                                              "share/boards/"};
    for (size_t i = 0; location && i < G_N_ELEMENTS(directories); i++)
        if (strstr(location, directories[i]))
            return strstr(location, directories[i]) + strlen("share/");
    return nullptr;
}

json_t *record_location(const char *location) {
    return field_from_string(find_library_path(location) ? find_library_path(location) : location);
}

Origin record_find_origin(const Ir *ir, IrValue instruction) {
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    debug_append_inline_chain(ir, instruction, chain);
    Origin origin = {};
    EACH (const char *, link, chain) {
        const char *bracket = strstr(link, " (");
        const char *function =
            bracket ? arena_printf(ir->arena, "%.*s", (int)(bracket - link), link) : link;
        const char *location =
            bracket ? arena_printf(ir->arena, "%.*s", (int)strlen(bracket) - 3, bracket + 2) : "";
        bool is_users = !find_library_path(location);
        if (is_users || !origin.function)
            origin =
                (Origin){function, strchr(location, ':') ? location : nullptr, nullptr, is_users};
        else if (!origin.inlined_call)
            origin.inlined_call = function;
    }
    return origin;
}

static json_t *describe_pointer_call(const Ir *ir, const GraphCall *call) {
    json_t *targets = json_array();
    EACH (GraphNode *, target, call->targets)
        json_array_append_new(targets, field_from_string(target->name));
    Origin origin = record_find_origin(ir, call->instruction);
    return json_pack("{so so so sb}", "function", field_from_string(origin.function), "place",
                     record_location(origin.location), "targets", targets, "may_be_native",
                     call->open);
}

// One function's search for loops.
typedef struct {
    const Ir *ir;
    Arena *arena;
    GHashTable *suspending; // IrBlock
    json_t *loops;
} LoopSearch;

static const GPtrArray *get_successors(void *block) {
    return ((CfgBlock *)block)->successors;
}

static bool is_polled(IrValue instruction) {
    return LLVMIsALoadInst(instruction) &&
           (LLVMGetVolatile(instruction) ||
            LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic);
}

// Whether a value is worked out from memory that something else changes.
static bool depends_on_poll(IrValue value, unsigned depth) {
    if (!LLVMIsAInstruction(value) || is_polled(value))
        return LLVMIsAInstruction(value);
    bool is_plain = !LLVMIsAPHINode(value) && !LLVMIsALoadInst(value) && !ir_is_call(value);
    for (int i = 0; depth && is_plain && i < MIN(LLVMGetNumOperands(value), 3); i++)
        if (depends_on_poll(LLVMGetOperand(value, i), depth - 1))
            return true;
    return false;
}

static void add_loop(LoopSearch *search, const GPtrArray *blocks, const CfgBlock *header,
                     GHashTable *members) {
    constexpr int MAX_POLL_DEPTH = 5;
    bool leaves = false, polls = false;
    IrValue back = nullptr;
    EACH (CfgBlock *, block, blocks) {
        IrValue branch = LLVMGetBasicBlockTerminator(block->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            IrBlock next = LLVMGetSuccessor(branch, i);
            bool is_exit =
                !g_hash_table_contains(members, next) && !(LLVMIsAInvokeInst(branch) && i);
            leaves |= is_exit;
            polls |= is_exit && depends_on_poll(branch, MAX_POLL_DEPTH);
            if (next == header->block && (!back || !debug_get_location(search->ir, back)))
                back = branch;
        }
    }
    Origin origin = record_find_origin(search->ir, back);
    if (origin.is_users && !origin.inlined_call)
        json_array_append_new(search->loops, json_pack("{so so ss}", "function",
                                                       field_from_string(origin.function), "place",
                                                       record_location(origin.location), "kind",
                                                       !leaves ? "endless"
                                                       : polls ? "polls"
                                                               : "computes"));
}

// A loop that holds a suspension is opened up at its header, to find the loops inside it.
static void find_loops(LoopSearch *search, const GPtrArray *blocks) {
    GPtrArray *components = scc_find(search->arena, blocks, get_successors);
    EACH (GPtrArray *, component, components) {
        if (!scc_is_cycle(component, get_successors))
            continue;
        g_autoptr(GHashTable) members = g_hash_table_new(nullptr, nullptr);
        CfgBlock *header = component->pdata[0];
        bool suspends = false;
        EACH (CfgBlock *, block, component) {
            g_hash_table_add(members, block->block);
            suspends |= g_hash_table_contains(search->suspending, block->block);
            header = block->index < header->index ? block : header;
        }
        if (!suspends) {
            add_loop(search, component, header, members);
            continue;
        }
        EACH (CfgBlock *, block, component)
            for (guint i = block->successors->len; i-- > 0;) {
                const CfgBlock *next = block->successors->pdata[i];
                if (next == header || !g_hash_table_contains(members, next->block))
                    g_ptr_array_remove_index_fast(block->successors, i);
            }
        find_loops(search, component);
    }
}

static void search_function(const Ir *ir, const GraphNode *node, json_t *loops) {
    g_autoptr(Arena) arena = arena_new();
    LoopSearch search = {ir, arena, arena_new_table(arena), loops};
    EACH (GraphCall *, call, node->calls)
        EACH (GraphNode *, target, call->targets)
            if (target->suspends)
                g_hash_table_add(search.suspending, LLVMGetInstructionParent(call->instruction));
    EACH_BLOCK (block, node->function)
        EACH_INSTRUCTION (instruction, block)
            if (ir_calls_prefix(instruction, "ns_suspend"))
                g_hash_table_add(search.suspending, block);
    find_loops(&search, cfg_build(arena, node->function)->blocks);
}

static json_t *describe_loops(const Ir *ir, const CallGraph *graph) {
    json_t *loops = json_array();
    g_autoptr(GPtrArray) in_tasks = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    EACH (GraphNode *, node, graph->nodes)
        if (node->is_task && g_hash_table_add(seen, node))
            g_ptr_array_add(in_tasks, node);
    EACH (GraphNode *, node, in_tasks) {
        search_function(ir, node, loops);
        EACH (GraphNode *, callee, node->callees)
            if (g_hash_table_add(seen, callee))
                g_ptr_array_add(in_tasks, callee);
    }
    return loops;
}

// Inlining makes several copies of one source location.
static json_t *remove_duplicates(json_t *list) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, nullptr);
    json_t *kept = json_array(), *item;
    size_t i;
    json_array_foreach (list, i, item)
        if (g_hash_table_add(seen, json_dumps(item, JSON_COMPACT)))
            json_array_append(kept, item);
    json_decref(list);
    return kept;
}

static void list_inlined_calls(const Ir *ir, const GraphNode *node, json_t *inlined) {
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    EACH_BLOCK (block, node->function)
        EACH_INSTRUCTION (instruction, block)
            for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction), call;
                 location && (call = LLVMDILocationGetInlinedAt(location)) &&
                 g_hash_table_add(seen, call);
                 location = call)
                json_array_append_new(
                    inlined, json_pack("{so so}", "name",
                                       field_from_string(debug_get_position(ir, location).function),
                                       "into", field_from_string(node->name)));
}

void record_graph(json_t *record, const Ir *ir, const CallGraph *graph) {
    json_t *calls = json_array();
    EACH (GraphNode *, node, graph->nodes)
        EACH (GraphCall *, call, node->calls)
            if (call->indirect)
                json_array_append_new(calls, describe_pointer_call(ir, call));
    json_object_set_new(record, "pointer_calls", remove_duplicates(calls));
    json_t *inlined = json_array();
    EACH (GraphNode *, node, graph->nodes)
        list_inlined_calls(ir, node, inlined);
    json_object_set_new(record, "inlined", remove_duplicates(inlined));
    json_object_set_new(record, "loops", remove_duplicates(describe_loops(ir, graph)));
}
