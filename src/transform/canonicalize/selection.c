// Decides, once for each function, whether its frame is planned or native.
#include "ir/debug.h"
#include "support/diag.h"
#include "transform/canonicalize/internal.h"
#include "transform/prepare/markers.h"

// On a host, the most native stack that a function and its callees may take, by estimate.
constexpr uint64_t MAX_NATIVE_STACK_BYTES = 2048;
// The estimate for one frame, besides its variables: saved registers, and spills by its size.
constexpr uint64_t SAVED_REGISTER_BYTES = 64;
constexpr uint64_t INSTRUCTIONS_PER_SPILLED_BYTE = 4;

static IrValue find_instruction(IrValue function, bool (*matches)(IrValue)) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            if (matches(instruction))
                return instruction;
    return nullptr;
}

static bool forwards_arguments(IrValue instruction) {
    return LLVMIsACallInst(instruction) &&
           LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail &&
           LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(instruction));
}

bool canonicalize_is_replaceable(const IrProgram *program, IrValue symbol, const GraphNode *node) {
    return (program->settings->is_part || program->settings->is_shared) &&
           LLVMGetLinkage(symbol) == LLVMWeakAnyLinkage && !node->suspends && !node->is_task &&
           !node->cycle && !node->needs_frames;
}

static const char *find_reason_to_stay_native(const IrProgram *program, const GraphNode *node) {
    if (canonicalize_is_replaceable(program, node->function, node))
        return "it is weak, so the rest of the link may replace it";
    if (g_str_equal(ir_get_name(node->function), STATIC_MARKERS))
        return "it is never called";
    if (LLVMGetFunctionCallConv(node->function) == LLVMWin64CallConv &&
        LLVMIsFunctionVarArg(LLVMGlobalGetValueType(node->function)))
        return "it takes variable arguments by the convention of Windows";
    if (ir_has_attribute(node->function, "naked"))
        return "it is naked, so its assembly makes its own frame";
    if (find_instruction(node->function, forwards_arguments))
        return "it forwards variable arguments that it cannot name";
    return nullptr;
}

static bool has_declared_depth(const Ir *ir, const GPtrArray *cycle) {
    EACH (const GraphNode *, node, cycle)
        if (markers_get_number(ir, node->function, DEPTH_ATTRIBUTE))
            return true;
    return false;
}

// Why the function must be planned in every mode, or nullptr.
static const char *find_requirement(const Canonicalizer *canonicalizer, const GraphNode *node) {
    const IrProgram *program = canonicalizer->program;
    if (node->suspends)
        return "it can suspend";
    if (node->is_task)
        return "it is a task";
    if (node->needs_frames)
        return "it or a callee throws or takes a backtrace";
    if (program->walks_thread)
        return "the program walks the pointers in its frames";
    if (program->is_traced && canonicalizer->settings->stack_mode != STACK_SHARED)
        return "a backtrace must show its frame";
    return nullptr;
}

typedef struct {
    Canonicalizer *canonicalizer;
    uint64_t *stack_bytes; // by node: the estimate for a native function, with its callees
} Selection;

static uint64_t estimate_stack_bytes(const Selection *selection, const GraphNode *node) {
    uint64_t bytes = 0;
    EACH (const GraphNode *, callee, node->callees)
        bytes = MAX(bytes, selection->stack_bytes[callee->index]);
    EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(node->function))
        if (ir_is_fixed_alloca(alloca))
            bytes +=
                ir_get_alloca_size(selection->canonicalizer->ir, alloca) + LLVMGetAlignment(alloca);
    return bytes + SAVED_REGISTER_BYTES + node->size / INSTRUCTIONS_PER_SPILLED_BYTE;
}

// Native functions call only each other, so the native stack has a constant bound.
static const char *find_host_reason(const Selection *selection, const GraphNode *node) {
    if (node->cycle)
        return "it is recursive";
    if (find_instruction(node->function, ir_is_dynamic_alloca))
        return "it has a variable-length array";
    EACH (const GraphNode *, callee, node->callees)
        if (canonicalize_get_symbol(selection->canonicalizer, callee)->is_planned)
            return "it calls a planned function";
    selection->stack_bytes[node->index] = estimate_stack_bytes(selection, node);
    return selection->stack_bytes[node->index] > MAX_NATIVE_STACK_BYTES
               ? "it and its callees need too much native stack"
               : nullptr;
}

static void select_function(const Selection *selection, const GraphNode *node,
                            bool is_bounded_cycle, FunctionSymbol *symbol) {
    const Canonicalizer *canonicalizer = selection->canonicalizer;
    const Settings *settings = canonicalizer->settings;
    if ((symbol->reason = find_reason_to_stay_native(canonicalizer->program, node)))
        return;
    const char *reason = find_requirement(canonicalizer, node);
    if (!reason && !settings->hosted)
        reason = is_bounded_cycle ? "it is recursive, with a declared depth"
                 : find_instruction(node->function, ir_is_dynamic_alloca)
                     ? "it has a variable-length array"
                     : nullptr;
    if (!reason && symbol->is_guarded) {
        symbol->reason = "it is recursive with no declared depth, so it checks SP at run time";
        return;
    }
    if (!reason && (symbol->reason = ir_get_string_attribute(canonicalizer->ir, node->function,
                                                             NATIVE_ATTRIBUTE)))
        return;
    if (!reason && settings->stack_mode == STACK_NONE)
        reason = "--stack=none plans every function";
    if (!reason && settings->stack_mode == STACK_AUTO && settings->hosted)
        reason = find_host_reason(selection, node);
    symbol->is_planned = reason;
    symbol->reason = reason ? reason
                     : settings->stack_mode == STACK_SHARED
                         ? "it cannot suspend"
                         : "its stack use is bounded, and a native call costs less than a jump";
}

// Returns whether the cycle is rejected: only native frames can take the RAM that is left. Portable
// C has no SP to check, and a part has no link that sets the limit.
static bool diagnose_unbounded_cycle(const Canonicalizer *canonicalizer, const GPtrArray *cycle) {
    bool is_rejected = canonicalizer->settings->portable || canonicalizer->settings->is_part;
    EACH (const GraphNode *, node, cycle)
        is_rejected |= find_requirement(canonicalizer, node) != nullptr;
    const GraphNode *first = cycle->pdata[0];
    const char *location = debug_get_location(canonicalizer->ir, first->function);
    if (is_rejected)
        diag_error(location, "'%s' is recursive, and on a board its planned frames need a bound",
                   first->name);
    else
        diag_warning(location,
                     "'%s' is recursive with no declared depth, so it may take all the RAM that is "
                     "left; it calls ns_fault if that runs out",
                     first->name);
    graph_note_shortest_cycle(canonicalizer->ir, first);
    diag_note(nullptr,
              "to bound it, put NS_MAX_DEPTH(N), from <nostack/bounds.h>, before the first "
              "declaration of '%s', or add 'recursion %s N' to the facts file",
              first->name, first->name);
    return is_rejected;
}

static bool diagnose_unbounded_array(const Ir *ir, const GraphNode *node) {
    IrValue array = find_instruction(node->function, ir_is_dynamic_alloca);
    if (!array || markers_get_number(ir, node->function, ARRAY_BYTES_ATTRIBUTE))
        return false;
    diag_error(debug_get_location(ir, array),
               "'%s' has an array of variable length, and on a board that needs a bound",
               node->name);
    diag_note(nullptr,
              "put NS_MAX_ARRAY_BYTES(N), from <nostack/bounds.h>, before the first declaration of "
              "'%s', or add 'allocation %s N' to the facts file",
              node->name, node->name);
    return true;
}

bool select_planned_functions(Canonicalizer *canonicalizer) {
    Ir *ir = canonicalizer->ir;
    const CallGraph *graph = canonicalizer->graph;
    bool is_board = !canonicalizer->settings->hosted;
    g_autofree uint64_t *stack_bytes = g_new0(uint64_t, graph->nodes->len);
    Selection selection = {canonicalizer, stack_bytes};
    FunctionSymbol *symbols = ARENA_NEW(ir->arena, FunctionSymbol, graph->nodes->len);
    EACH (const GraphNode *, node, graph->nodes) {
        symbols[node->index] = (FunctionSymbol){.function = node->function,
                                                .name = node->name,
                                                .suspends = node->suspends,
                                                .escapes = node->escapes};
        g_ptr_array_add(canonicalizer->program->symbols, &symbols[node->index]);
    }
    unsigned error_count = 0;
    EACH (const GPtrArray *, component, graph->components) {
        const GraphNode *first = component->pdata[0];
        bool is_bounded = first->cycle && has_declared_depth(ir, component);
        bool is_unbounded = is_board && first->cycle && !is_bounded;
        error_count += is_unbounded && diagnose_unbounded_cycle(canonicalizer, component);
        EACH (const GraphNode *, node, component) {
            symbols[node->index].is_guarded = is_unbounded;
            select_function(&selection, node, is_bounded, &symbols[node->index]);
            error_count += is_board && diagnose_unbounded_array(ir, node);
        }
    }
    return error_count == 0;
}
