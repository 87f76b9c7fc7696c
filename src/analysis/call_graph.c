#include "analysis/call_graph.h"

#include "analysis/points_to.h"
#include "ir/debug.h"
#include "support/diag.h"
#include "support/scc.h"
#include "target/settings.h"

static void add_node(Ir *ir, CallGraph *graph, IrValue function) {
    GraphNode *node = ARENA_NEW(ir->arena, GraphNode, 1);
    *node = (GraphNode){.index = graph->nodes->len,
                        .function = function,
                        .name = debug_get_function_name(ir, function),
                        .calls = arena_new_list(ir->arena),

                        .resumes = arena_new_list(ir->arena)};
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_insert(graph->by_function, function, node);
}

static void add_call(Ir *ir, const CallGraph *graph, GraphNode *caller, IrValue instruction) {
    IrValue callee = ir_get_callee(instruction);
    GraphNode *target = graph_find_node(graph, callee);
    if (callee && !target) {
        caller->suspends |= g_str_equal(ir_get_name(callee), "ns_suspend");
        caller->needs_frames |= ir_calls_prefix(instruction, "ns_try_") ||
                                ir_calls_prefix(instruction, UNWIND_MARKER) ||
                                ir_calls_prefix(instruction, "ns_backtrace");
    }
    if ((callee && !target) || LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return;
    GraphCall *call = ARENA_NEW(ir->arena, GraphCall, 1);
    *call = (GraphCall){instruction, arena_new_list(ir->arena),
                        callee ? nullptr : arena_new_list(ir->arena), .indirect = !callee};
    if (target)
        g_ptr_array_add(call->targets, target);
    g_ptr_array_add(caller->calls, call);
}

static void link_callees(GraphNode *caller) {
    EACH (GraphCall *, call, caller->calls)
        EACH (GraphNode *, target, call->targets) {
            GPtrArray *callers = target->callers;
            if (callers->len && callers->pdata[callers->len - 1] == caller)
                continue;
            g_ptr_array_add(callers, caller);
            g_ptr_array_add(caller->callees, target);
        }
}

static const GPtrArray *get_callees(void *node) {
    return ((GraphNode *)node)->callees;
}

static void summarize_component(GPtrArray *component) {
    bool suspends = false, needs_frames = false;
    bool is_cycle = scc_is_cycle(component, get_callees);
    EACH (GraphNode *, node, component) {
        suspends |= node->suspends;
        needs_frames |= node->needs_frames;
        EACH (GraphNode *, callee, node->callees) {
            suspends |= callee->suspends;
            needs_frames |= callee->needs_frames;
        }
    }
    EACH (GraphNode *, node, component) {
        node->suspends = suspends;
        node->needs_frames = needs_frames;
        node->cycle = is_cycle ? component : nullptr;
    }
}

static void summarize_graph(Ir *ir, CallGraph *graph) {
    EACH (GraphNode *, node, graph->nodes) {
        node->callees = arena_new_list(ir->arena);
        node->callers = arena_new_list(ir->arena);
    }
    EACH (GraphNode *, node, graph->nodes)
        link_callees(node);
    graph->components = scc_find(ir->arena, graph->nodes, get_callees);
    EACH (GPtrArray *, component, graph->components)
        summarize_component(component);
}

// A pointer that has passed through bytes or integers has many false targets, and they close false
// cycles. Such a call is open, so a target of another signature can be left to a native call of it.
static bool drop_mismatched_targets(const Ir *ir, CallGraph *graph) {
    bool has_dropped = false;
    EACH (GraphNode *, node, graph->nodes)
        EACH (GraphCall *, call, node->calls) {
            guint kept = 0;
            EACH (GraphNode *, target, call->targets) {
                if (!call->open || target->suspends || target->needs_frames ||
                    points_to_matches_abi(ir, call->instruction, target->function))
                    call->targets->pdata[kept++] = target;
                else
                    has_dropped = target->needs_stub = true;
            }
            g_ptr_array_set_size(call->targets, (gint)kept);
        }
    return has_dropped;
}

// An address can reach an open call by control flow alone, as when it is sent as text.
static void mark_exposed_functions(const CallGraph *graph) {
    bool has_open_call = false;
    EACH (const GraphNode *, node, graph->nodes)
        EACH (const GraphCall *, call, node->calls)
            has_open_call |= call->open;
    EACH (GraphNode *, node, graph->nodes)
        node->needs_stub |=
            has_open_call && node->address_taken && !node->suspends && !node->is_task;
}

static CallGraph *build_graph(Ir *ir, bool uses_types) {
    CallGraph *graph = ARENA_NEW(ir->arena, CallGraph, 1);
    *graph =
        (CallGraph){.nodes = arena_new_list(ir->arena), .by_function = arena_new_table(ir->arena)};
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) &&
            LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage)
            add_node(ir, graph, function);
    EACH (GraphNode *, node, graph->nodes)
        EACH_BLOCK (block, node->function)
            EACH_INSTRUCTION (instruction, block) {
                node->size++;
                if (ir_is_call(instruction))
                    add_call(ir, graph, node, instruction);
            }
    points_to_resolve(ir, graph, uses_types);
    summarize_graph(ir, graph);
    if (!target_is_hosted(LLVMGetTarget(ir->module)) && drop_mismatched_targets(ir, graph))
        summarize_graph(ir, graph);
    mark_exposed_functions(graph);
    EACH (const GraphNode *, node, graph->nodes)
        EACH (const GraphNode *, callee, node->callees)
            ASSERT(node->suspends >= callee->suspends &&
                   node->needs_frames >= callee->needs_frames);
    return graph;
}

CallGraph *graph_build(Ir *ir) {
    return build_graph(ir, false);
}

CallGraph *graph_build_with_types(Ir *ir) {
    return build_graph(ir, true);
}

void graph_close_over_calls(const CallGraph *graph, GPtrArray *nodes) {
    g_autofree bool *is_listed = g_new0(bool, graph->nodes->len);
    EACH (const GraphNode *, node, nodes)
        is_listed[node->index] = true;
    EACH (const GraphNode *, node, nodes)
        EACH (GraphNode *, callee, node->callees)
            if (!is_listed[callee->index]) {
                is_listed[callee->index] = true;
                g_ptr_array_add(nodes, callee);
            }
}

void graph_print(const Ir *ir, const CallGraph *graph, FILE *stream) {
    EACH (const GraphNode *, node, graph->nodes) {
        fprintf(stream, "%s%s%s%s%s\n", node->name, node->cycle ? ", recursive" : "",
                node->escapes ? ", escapes" : "", node->is_task ? ", task" : "",
                node->suspends ? ", suspends" : "");
        EACH (const GraphCall *, call, node->calls) {
            const char *location = debug_get_location(ir, call->instruction);
            fprintf(stream, "  %s at %s:", call->indirect ? "indirect call" : "call",
                    location ? location : "no line");
            EACH (const GraphNode *, target, call->targets)
                fprintf(stream, " %s", target->name);
            fputs(call->open ? " (unknown)\n" : "\n", stream);
        }
    }
}
