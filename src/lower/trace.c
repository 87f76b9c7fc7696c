// Lets a traced program find its innermost frame, from which the plan gives all the others. Each
// activation is on its thread's list, and notes its point while it calls native code. On a host,
// the point of a crash is looked up by the instruction's address, which costs nothing until then.
#include "lower/tables_internal.h"

#include <string.h>

constexpr int ACTIVATION_WORDS = sizeof(ns_activation) / sizeof(void *);
constexpr int MAX_INLINE_COPY = 32; // the back end makes no call for so few bytes

#define FIELD(ir, work, name)                                                                      \
    ir_build_offset(                                                                               \
        ir, work,                                                                                  \
        ((int64_t)(offsetof(ns_activation, name) / sizeof(void *)) - ACTIVATION_WORDS) *           \
            (ir)->word_bytes)

static IrValue get_innermost_global(const Lowering *lowering) {
    Ir *ir = lowering->ir;
    IrValue global = LLVMGetNamedGlobal(ir->module, "ns_innermost");
    if (!global) {
        global = LLVMAddGlobal(ir->module, ir->pointer, "ns_innermost");
        LLVMSetThreadLocal(global, lowering->settings->hosted);
        LLVMSetVisibility(global, LLVMHiddenVisibility);
    }
    return global;
}

static void set_point(const Lowering *lowering, const PlannedFunction *function, IrValue point) {
    Ir *ir = lowering->ir;
    IrValue work = island_get_base(lowering_get_island(lowering, function), AREA_WORK);
    LLVMSetVolatile(ir_build_store(ir, point, FIELD(ir, work, point)), true);
}

// A longjmp returns without unlinking the activations in between.
static void restore_activation(const Lowering *lowering, const PlannedFunction *function,
                               bool may_jump) {
    Ir *ir = lowering->ir;
    set_point(lowering, function, ir_const_word(ir, 0));
    if (may_jump)
        ir_build_store(
            ir,
            FIELD(ir, island_get_base(lowering_get_island(lowering, function), AREA_WORK), outer),
            get_innermost_global(lowering));
}

static bool runs_native_code(const Lowering *lowering, IrValue call) {
    if (!ir_is_call(call) || program_find_callee(lowering->program, call) ||
        ir_calls_prefix(call, "ns.") || LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return false;
    if (!LLVMIsAMemIntrinsic(call))
        return !LLVMIsAIntrinsicInst(call);
    IrValue bytes = LLVMGetOperand(call, 2);
    return !LLVMIsAConstantInt(bytes) || LLVMConstIntGetZExtValue(bytes) > MAX_INLINE_COPY;
}

static void trace_native_call(const Lowering *lowering, const PlannedFunction *function,
                              IrValue call) {
    Ir *ir = lowering->ir;
    IrValue terminator = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call));
    bool suspends = ir_calls_prefix(call, "ns_suspend");
    // A suspension is no call. It needs a point only where it may be a fault.
    if (suspends && function->in_task && !function->outside_task)
        return;
    ir_position_before(ir, call);
    set_point(lowering, function,
              ir_const_word(ir, tables_add_point(lowering->tables, function, call)));
    if (suspends)
        return;
    if (call != terminator && !ir_has_attribute(call, "returns_twice")) {
        ir_position_after(ir, call);
        restore_activation(lowering, function, !ir_has_attribute(call, "willreturn"));
        return;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        ir_position_at_start(ir, LLVMGetSuccessor(terminator, i));
        restore_activation(lowering, function, true);
    }
}

static bool is_variable(IrValue address) {
    return LLVMIsAAllocaInst(address) || LLVMIsAGlobalVariable(address);
}

static bool can_crash(IrValue instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return !is_variable(LLVMGetOperand(instruction, 0));
    case LLVMStore:
        return !is_variable(LLVMGetOperand(instruction, 1));
    case LLVMCall:
        return LLVMIsAMemIntrinsic(instruction) || ir_calls_prefix(instruction, "llvm.masked") ||
               LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) ||
               (LLVMIsAIntrinsicInst(instruction) &&
                strstr(ir_get_name(ir_get_callee(instruction)), "trap"));
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return true;
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return !LLVMIsAConstant(LLVMGetOperand(instruction, 1));
    default:
        return false;
    }
}

// The back end lists the address of whatever has this metadata, but loses it when it folds a load.
// So it goes on a fence, which is no instruction and which no access crosses. A division does.
static void list_address(const Lowering *lowering, IrValue instruction, unsigned point) {
    Ir *ir = lowering->ir;
    ir_position_before(ir, instruction);
    LLVMMetadataRef ending[] = {LLVMValueAsMetadata(ir_const_int32(ir, 0)),
                                LLVMValueAsMetadata(ir_const_int32(ir, point))};
    LLVMMetadataRef parts[] = {
        LLVMMDStringInContext2(ir->context, NS_CODE_SECTION, strlen(NS_CODE_SECTION)),
        LLVMMDNodeInContext2(ir->context, ending, 2)};
    LLVMSetMetadata(LLVMIsABinaryOperator(instruction)
                        ? instruction
                        : program_build_crash_fence(lowering->program),
                    ir_get_metadata_kind(ir, "pcsections"),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, parts, 2)));
}

static void trace_function(const Lowering *lowering, const PlannedFunction *function,
                           IrValue llvm_function) {
    g_autoptr(GPtrArray) instructions = ir_list_instructions(llvm_function);
    unsigned listed = 0;
    EACH (IrValue, instruction, instructions) {
        if (function && runs_native_code(lowering, instruction)) {
            trace_native_call(lowering, function, instruction);
        } else if (function && lowering->settings->sanitizes_addresses && can_crash(instruction)) {
            // The sanitizer reports from a block of its own, whose address tells nothing.
            ir_position_before(lowering->ir, instruction);
            set_point(lowering, function,
                      ir_const_word(lowering->ir,
                                    tables_add_point(lowering->tables, function, instruction)));
        } else if (lowering->program->reports_crashes && can_crash(instruction)) {
            unsigned point = tables_add_point(lowering->tables, function, instruction);
            if (point != listed || LLVMIsABinaryOperator(instruction))
                list_address(lowering, instruction, point);
            listed = LLVMIsABinaryOperator(instruction) ? 0 : point;
        }
        if (LLVMIsATerminatorInst(instruction))
            listed = 0;
    }
}

void trace_functions(Lowering *lowering) {
    if (!lowering->program->is_traced)
        return;
    lowering->tables = tables_new(lowering);
    EACH (const PlannedFunction *, function, lowering->program->functions)
        trace_function(lowering, function, function->body);
    EACH (const FunctionSymbol *, symbol, lowering->program->symbols)
        trace_function(lowering, nullptr, symbol->function);
    tables_define(lowering->tables);
    debugger_describe(lowering);
}

uint64_t trace_get_reserved_bytes(const Lowering *lowering) {
    return lowering->program->is_traced ? (uint64_t)ACTIVATION_WORDS * lowering->ir->word_bytes : 0;
}

void trace_entering(const Lowering *lowering, const PlannedFunction *function,
                    IrValue return_index) {
    Ir *ir = lowering->ir;
    if (!lowering->program->is_traced)
        return;
    IrValue first = ir_const_word(ir, tables_get_first_return(lowering->tables, function));
    set_point(lowering, function,
              return_index
                  ? LLVMBuildAdd(ir->builder, ir_build_coercion(ir, return_index, ir->word, false),
                                 first, "")
                  : first);
}

void trace_entered(const Lowering *lowering, const PlannedFunction *function) {
    if (lowering->program->is_traced)
        restore_activation(lowering, function, false);
}

void trace_begin(const StubActivation *activation) {
    const Lowering *lowering = activation->lowering;
    Ir *ir = lowering->ir;
    if (!lowering->program->is_traced)
        return;
    IrValue work = activation->arguments[ISLAND_WORK], task = activation->arguments[ISLAND_TASK];
    ir_build_store(ir, ir_build_load(ir, ir->pointer, get_innermost_global(lowering)),
                   FIELD(ir, work, outer));
    ir_build_store(ir, task, FIELD(ir, work, task));
    ir_build_store(ir, ir_const_word(ir, 0), FIELD(ir, work, point));
    program_build_crash_fence(lowering->program);
    ir_build_store(ir, FIELD(ir, work, outer), get_innermost_global(lowering));
    program_build_crash_fence(lowering->program);
}

void trace_end(const StubActivation *activation) {
    const Lowering *lowering = activation->lowering;
    Ir *ir = lowering->ir;
    if (!lowering->program->is_traced)
        return;
    program_build_crash_fence(lowering->program);
    ir_build_store(
        ir, ir_build_load(ir, ir->pointer, FIELD(ir, activation->arguments[ISLAND_WORK], outer)),
        get_innermost_global(lowering));
}

// A host's ns_fault aborts, which prints the calls. One of the program's own is left to itself.
void trace_faults(const Lowering *lowering) {
    Ir *ir = lowering->ir;
    if (lowering->program->reports_crashes) {
        IrValue start = ir_add_constant(
            ir, "ns.start_crash_reports",
            LLVMAddFunction(ir->module,
                            lowering->settings->sanitizes_addresses ? "ns_trace_sanitizer"
                                                                    : "ns_trace_crashes",
                            LLVMFunctionType(ir->void_type, nullptr, 0, false)));
        LLVMSetLinkage(start, LLVMExternalLinkage);
        LLVMSetVisibility(start, LLVMHiddenVisibility);
        LLVMSetSection(start, ".init_array");
    }
    IrValue fault = LLVMGetNamedFunction(ir->module, "ns_fault");
    if (lowering->program->is_traced && !lowering->settings->hosted && fault &&
        LLVMIsDeclaration(fault))
        ir_set_name(fault, "ns_trace_fault");
}
