// Turns each indirect call of a planned function into a direct call of a dispatcher, which finds
// the target from the pointer and makes a tail call. The pointer stays the address of a native
// stub, so a target that is not planned is called natively.
#include "ir/debug.h"
#include "ir/dispatch.h"
#include "transform/canonicalize/internal.h"

#include <llvm-c/Comdat.h>

// Beyond this many targets, calls share a dispatcher. On a host it reads an index that is stored
// just before the stub, instead of comparing addresses.
constexpr int FEW_TARGETS = 4;
#define INDEXED_SECTION "ns_stubs"

typedef struct {
    Canonicalizer *canonicalizer;
    IrProgram *program;
    GHashTable *shared; // description -> selector
    unsigned indexed;
} Dispatchers;

static IrValue assign_stub_index(Dispatchers *dispatchers, IrValue function) {
    if (!LLVMHasPrefixData(function) && !LLVMGetSection(function) && !LLVMGetComdat(function) &&
        LLVMGetAlignment(function) <= 4) {
        LLVMSetPrefixData(function,
                          ir_const_int32(dispatchers->program->ir, dispatchers->indexed++));
        LLVMSetSection(function, INDEXED_SECTION);
    }
    return LLVMHasPrefixData(function) ? LLVMGetPrefixData(function) : nullptr;
}

static IrValue get_section_bound(Ir *ir, const char *name) {
    IrValue bound = LLVMGetNamedGlobal(ir->module, name);
    if (!bound) {
        bound = LLVMAddGlobal(ir->module, ir->byte, name);
        LLVMSetVisibility(bound, LLVMHiddenVisibility);
    }
    return bound;
}

// The parts of a program share the section, and each indexes its stubs from 0.
static void dispatch_by_index(const IrProgram *program, IrValue original, IrValue pointer,
                              const GPtrArray *targets) {
    Ir *ir = program->ir;
    IrBlock other = ir_build_if(
        ir, LLVMBuildAnd(ir->builder,
                         LLVMBuildICmp(ir->builder, LLVMIntUGT, pointer,
                                       get_section_bound(ir, "__start_" INDEXED_SECTION), ""),
                         LLVMBuildICmp(ir->builder, LLVMIntULT, pointer,
                                       get_section_bound(ir, "__stop_" INDEXED_SECTION), ""),
                         ""));
    IrValue stub_index = ir_build_load(ir, ir->int32, ir_build_offset(ir, pointer, -4));
    IrValue choice = LLVMBuildSwitch(ir->builder, stub_index, other, targets->len);
    EACH (IrValue, target, targets) {
        ir_add_case(ir, choice, LLVMConstIntGetZExtValue(LLVMGetPrefixData(target)));
        if (program->settings->is_part) {
            IrBlock own = ir_build_if_unlikely(
                ir, LLVMBuildICmp(ir->builder, LLVMIntNE, pointer, target, ""));
            LLVMBuildBr(ir->builder, other);
            ir_position_at_end(ir, own);
        }
        dispatch_forward(ir, original, target);
    }
    ir_position_at_end(ir, other);
}

static IrValue build_dispatcher(Dispatchers *dispatchers, const PlannedFunction *caller,
                                IrValue original, const GPtrArray *targets, bool open) {
    IrProgram *program = dispatchers->program;
    Ir *ir = program->ir;
    IrValue dispatcher = dispatch_new_function(ir, original);
    // An unresolved call is then reported at its own line.
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(original);
    IrValue pointer = LLVMGetParam(dispatcher, 0);

    g_autoptr(GPtrArray) indexed = g_ptr_array_new();
    EACH (IrValue, target, targets) {
        if (program->settings->hosted && !program->settings->portable &&
            targets->len > FEW_TARGETS && assign_stub_index(dispatchers, target)) {
            g_ptr_array_add(indexed, target);
            continue;
        }
        dispatch_add_target(ir, original, target);
    }
    if (indexed->len)
        dispatch_by_index(program, original, pointer, indexed);
    // On a board, a native call that cannot happen would leave the stack bound incomplete.
    if (open || program->settings->hosted) {
        if (!program->settings->hosted)
            LLVMSetCurrentDebugLocation2(ir->builder, location);
        dispatch_forward(ir, original, pointer);
    } else
        dispatch_add_fault(ir, original);

    PlannedFunction *function = canonicalize_add_function(
        program, dispatcher, "(call through a pointer)", debug_get_location(ir, original));
    function->is_dispatcher = true;
    Canonicalizer *canonicalizer = dispatchers->canonicalizer;
    EACH (IrValue, target, targets)
        function->suspends |= graph_find_node(canonicalizer->graph, target)->suspends;
    g_hash_table_insert(canonicalizer->by_function, dispatcher, function);
    g_hash_table_insert(canonicalizer->source_nodes, function,
                        g_hash_table_lookup(canonicalizer->source_nodes, caller));
    return dispatcher;
}

// Calls with the same description can share a selector.
static char *make_dispatcher_key(const IrProgram *program, const PlannedFunction *caller,
                                 IrValue call, const GPtrArray *targets, bool open) {
    const Ir *ir = program->ir;
    GString *text = g_string_new(ir_get_string_attribute(ir, caller->body, "target-features"));
    g_string_append(text, LLVMGetSection(caller->body) ? LLVMGetSection(caller->body) : "");
    g_string_append_printf(text, " %d", open);
    dispatch_describe_signature(call, text);
    // On a board, a fault and an unresolved call name the caller.
    if (!program->settings->hosted)
        g_string_append(text, debug_get_source_function_name(ir, call));
    EACH (IrValue, target, targets)
        g_string_append_printf(text, "%p", (void *)target);
    return g_string_free(text, FALSE);
}

static void redirect_call(Dispatchers *dispatchers, const IndirectCall *call) {
    const Canonicalizer *canonicalizer = dispatchers->canonicalizer;
    const PlannedFunction *caller =
        g_hash_table_lookup(canonicalizer->by_function, call->caller->function);

    Ir *ir = dispatchers->program->ir;
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    EACH (GraphNode *, target, call->targets)
        if (regions_is_jump(canonicalizer, call->caller, target))
            g_ptr_array_add(targets, target->function);
    // Promotion has inlined every target.
    if (call->was_promoted && !call->targets->len && !call->is_open &&
        !canonicalizer->settings->hosted) {
        dispatch_restrict_call(ir, call->instruction, targets, false);
        return;
    }
    if (!caller || (!targets->len && !dispatchers->program->walks_thread))
        return;
    bool open = call->is_open || !targets->len || targets->len < call->targets->len;
    IrValue original = call->instruction;
    char *key = make_dispatcher_key(dispatchers->program, caller, original, targets, open);
    IrValue dispatcher = g_hash_table_lookup(dispatchers->shared, key);
    if (!dispatcher || targets->len <= FEW_TARGETS)
        dispatcher = build_dispatcher(dispatchers, caller, original, targets, open);
    g_hash_table_insert(dispatchers->shared, key, dispatcher);

    dispatch_replace_call(ir, original, dispatcher);
}

// A call through a dispatcher is a call site, and so leaves no value in a register.
static void redirect_native_calls(Dispatchers *dispatchers, const GraphNode *caller) {
    g_autoptr(GPtrArray) instructions = ir_list_instructions(caller->function);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    EACH (IrValue, instruction, instructions)
        if (trace_may_walk_pointers(dispatchers->canonicalizer, instruction))
            redirect_call(
                dispatchers,
                &(IndirectCall){.caller = caller, .instruction = instruction, .targets = none});
}

void dispatch_indirect_calls(Canonicalizer *canonicalizer) {
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Dispatchers dispatchers = {canonicalizer, canonicalizer->program, shared, 0};
    if (canonicalizer->program->walks_thread)
        EACH (const GraphNode *, node, canonicalizer->graph->nodes)
            redirect_native_calls(&dispatchers, node);
    EACH (const IndirectCall *, call, canonicalizer->indirect_calls)
        redirect_call(&dispatchers, call);
}
