// Ends a basic block at each call site, and makes unwinding ordinary control flow: a landing pad
// becomes a plain block that reads the exception from a register.
#include "ir/cfg.h"
#include "ir/debug.h"
#include "nostack/fault.h"
#include "transform/canonicalize/internal.h"
#include "transform/exceptions/exceptions.h"

typedef struct {
    IrProgram *program;
    PlannedFunction *function;
    IrValue exception;    // a register
    IrBlock resume_block; // unwinds further
} SiteBuilder;

static IrValue get_exception_register(SiteBuilder *builder) {
    if (!builder->exception)
        builder->exception = canonicalize_new_register(builder->program, builder->function,
                                                       builder->program->ir->pointer);
    return builder->exception;
}

// Any positive number will do as a selector, as long as each type has its own.
static IrValue build_type_selector(Ir *ir, IrValue type_info) {
    IrValue address = LLVMBuildPtrToInt(ir->builder, type_info, ir->int32, "");
    return LLVMBuildOr(ir->builder, LLVMBuildLShr(ir->builder, address, ir_const_int32(ir, 1), ""),
                       ir_const_int32(ir, 1), "");
}

static IrValue select_type(Ir *ir, IrValue selector, IrValue exception, IrValue type_info,
                           IrValue match_selector) {
    return ir_build_named_call(ir, "ns_exception_select", ir->int32,
                               VALUES(selector, exception, type_info, match_selector));
}

// A filter lists the types in a function's throw(...). Any other gives a negative selector.
static IrValue select_filter(Ir *ir, IrValue selector, IrValue exception, IrValue filter) {
    IrValue listed = selector;
    for (uint64_t i = 0; i < LLVMGetArrayLength2(LLVMTypeOf(filter)); i++)
        listed = select_type(ir, listed, exception, LLVMGetAggregateElement(filter, i),
                             ir_const_int32(ir, 1));
    return LLVMBuildSelect(ir->builder, ir_build_equals(ir, listed, 0), LLVMConstAllOnes(ir->int32),
                           selector, "");
}

static void replace_landing_pad(SiteBuilder *builder, IrValue pad) {
    Ir *ir = builder->program->ir;
    ir_position_after(ir, pad);
    IrValue exception = ir_build_load(ir, ir->pointer, get_exception_register(builder));
    IrValue selector = ir_const_int32(ir, 0);
    // Only C++ looks at the selector.
    bool matches = LLVMGetNamedFunction(ir->module, "__gxx_personality_v0");
    for (unsigned i = 0; matches && i < LLVMGetNumClauses(pad); i++) {
        IrValue clause = LLVMGetClause(pad, i);
        // A catch-all clause. C has one too, around a cleanup that runs while unwinding.
        if (ir_is_pointer(clause) && LLVMIsNull(clause) && i == 0) {
            selector = ir_const_int32(ir, 1);
            break;
        }
        selector = ir_is_pointer(clause) ? select_type(ir, selector, exception, clause,
                                                       build_type_selector(ir, clause))
                                         : select_filter(ir, selector, exception, clause);
    }
    IrValue pair =
        LLVMBuildInsertValue(ir->builder, LLVMGetPoison(LLVMTypeOf(pad)), exception, 0, "");
    ir_replace(pad, LLVMBuildInsertValue(ir->builder, pair, selector, 1, ""));
}

static IrBlock get_resume_block(SiteBuilder *builder) {
    Ir *ir = builder->program->ir;
    if (!builder->resume_block) {
        builder->resume_block = ir_new_block(ir);
        ir_position_at_end(ir, builder->resume_block);
        canonicalize_build_resume(ir,
                                  ir_build_load(ir, ir->pointer, get_exception_register(builder)));
    }
    return builder->resume_block;
}

// Leaves the call last in a block with no terminator. Each continuation is a block of its own.
static IrValue isolate_call(SiteBuilder *builder, IrValue call, IrBlock *next, IrBlock *unwound) {
    Ir *ir = builder->program->ir;
    if (LLVMIsAInvokeInst(call)) {
        *next = LLVMGetInstructionParent(call);
        call = ir_lower_invoke(ir, call, unwound);
        LLVMInstructionEraseFromParent(LLVMGetNextInstruction(call));
    } else {
        *next = LLVMGetInstructionParent(call);
        ir_split_before(ir, LLVMGetNextInstruction(call));
        if (unwound) {
            IrBlock target = get_resume_block(builder);
            ir_position_at_end(ir, *unwound = ir_new_block(ir));
            LLVMBuildBr(ir->builder, target);
        }
    }
    ir_position_at_end(ir, LLVMGetInstructionParent(call));
    return call;
}

// Moves the definition of a call's value to its continuation.
static IrValue add_result_placeholder(Ir *ir, IrValue call, IrBlock next) {
    if (ir_is_void(LLVMTypeOf(call)))
        return nullptr;
    ir_position_at_start(ir, next);
    IrValue result = canonicalize_build_placeholder(ir, LLVMGetPoison(LLVMTypeOf(call)));
    LLVMReplaceAllUsesWith(call, result);
    return result;
}

static void catch_native(SiteBuilder *builder, IrValue call) {
    Ir *ir = builder->program->ir;
    IrBlock next, unwound;
    call = isolate_call(builder, call, &next, &unwound);
    call = ir_convert_to_invoke(ir, call, next, unwound);
    IrValue result = add_result_placeholder(ir, call, next);
    if (result)
        LLVMSetOperand(result, 0, call);
    ir_position_at_start(ir, unwound);
    // The island's personality sees only this one kind of pad. Types are matched afterwards.
    IrValue pad = LLVMBuildLandingPad(ir->builder, ir_get_exception_type(ir), nullptr, 1, "");
    if (LLVMGetNamedFunction(ir->module, "__gxx_personality_v0"))
        LLVMAddClause(pad, LLVMConstNull(ir->pointer));
    else
        LLVMSetCleanup(pad, true);
    ir_build_store(ir, LLVMBuildExtractValue(ir->builder, pad, 0, ""),
                   get_exception_register(builder));
}

// A C throw that no caller can catch faults at once, while a backtrace can still show the callers.
static void start_unwinding(SiteBuilder *builder, IrValue call) {
    Ir *ir = builder->program->ir;
    IrValue exception = LLVMGetOperand(call, 0),
            exception_buffer = LLVMGetNamedGlobal(ir->module, EXCEPTION_BUFFER);
    bool is_uncaught = LLVMIsACallInst(call) && !builder->function->unwinds && exception_buffer &&
                       LLVMIsAConstantExpr(exception);
    IrBlock next, unwound;
    call = isolate_call(builder, call, &next, is_uncaught ? nullptr : &unwound);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call));
    if (is_uncaught) {
        ir_build_fault_at(ir, NS_FAULT_UNCAUGHT, ir_build_load(ir, ir->pointer, exception_buffer));
    } else {
        ir_build_store(ir, exception, get_exception_register(builder));
        LLVMBuildBr(ir->builder, unwound);
    }
    LLVMInstructionEraseFromParent(call);
}

static IrValue skip_lifetime_ends(IrValue instruction) {
    while (ir_calls_prefix(instruction, "llvm.lifetime.end"))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

static bool is_returned_at_once(IrValue call) {
    IrValue next = skip_lifetime_ends(LLVMGetNextInstruction(call)), result = call;
    if (LLVMIsABranchInst(next) && !LLVMIsConditional(next)) {
        next = LLVMGetFirstInstruction(LLVMGetSuccessor(next, 0));
        for (; LLVMIsAPHINode(next); next = LLVMGetNextInstruction(next))
            for (unsigned i = 0; i < LLVMCountIncoming(next); i++)
                if (LLVMGetIncomingValue(next, i) == call &&
                    LLVMGetIncomingBlock(next, i) == LLVMGetInstructionParent(call))
                    result = next;
        next = skip_lifetime_ends(next);
    }
    return LLVMIsAReturnInst(next) && (LLVMGetNumOperands(next) ? LLVMGetOperand(next, 0) == result
                                                                : ir_is_void(LLVMTypeOf(call)));
}

// Sharing return addresses has a cost, so it is done only where a program may count on it.
static bool is_tail_call(const PlannedFunction *caller, const PlannedFunction *callee,
                         IrValue call) {
    return LLVMIsACallInst(call) && LLVMIsTailCall(call) && caller->cycle == callee->cycle &&
           (caller->cycle || caller->is_dispatcher) && !caller->unwinds && !callee->unwinds &&
           !caller->has_arrays && !caller->calls_setjmp && is_returned_at_once(call);
}

static void add_site(SiteBuilder *builder, CallSiteKind kind, IrValue call, bool unwinds) {
    Ir *ir = builder->program->ir;
    CallSite *site = ARENA_NEW(ir->arena, CallSite, 1);
    IrBlock next, unwound = nullptr;
    call = isolate_call(builder, call, &next, unwinds ? &unwound : nullptr);
    *site = (CallSite){.kind = kind,
                       .caller = builder->function,
                       .callee = program_find_callee(builder->program, call),
                       .call = call,
                       .location = debug_get_location(ir, call)};
    if (kind == SITE_TAIL)
        LLVMBuildRetVoid(ir->builder);
    else if (unwinds)
        LLVMBuildCondBr(ir->builder, LLVMGetPoison(ir->bit), next, unwound);
    else
        LLVMBuildBr(ir->builder, next);
    site->returns = kind != SITE_TAIL && (unwinds || builder->program->is_traced ||
                                          !LLVMIsAUnreachableInst(LLVMGetFirstInstruction(next)));
    site->result = add_result_placeholder(ir, call, next);
    if (unwinds) {
        ir_position_at_start(ir, unwound);
        site->exception = canonicalize_build_placeholder(ir, LLVMGetPoison(ir->pointer));
        ir_build_store(ir, site->exception, get_exception_register(builder));
    }
    if (kind == SITE_SETJMP) {
        unsigned words = builder->program->settings->hosted ? RECORD_WORDS : RECORD_MARK;
        ir_position_before(ir, call);
        site->record = canonicalize_build_placeholder(
            ir, ir_new_bytes(ir, (uint64_t)words * ir->word_bytes, ir->word_bytes));
    }
    g_ptr_array_add(builder->function->sites, site);
}

static void canonicalize_call(SiteBuilder *builder, IrValue call) {
    IrProgram *program = builder->program;
    PlannedFunction *function = builder->function, *callee = program_find_callee(program, call);
    bool matters = LLVMIsAInvokeInst(call) || function->unwinds;
    if (callee)
        add_site(builder, is_tail_call(function, callee, call) ? SITE_TAIL : SITE_CALL, call,
                 callee->unwinds);
    else if (ir_calls_prefix(call, "ns_suspend"))
        add_site(builder, SITE_SUSPEND, call,
                 matters && program_may_cancel(program, function) &&
                     ir_uses_function(program->ir, "ns_cancel"));
    else if (ir_calls_prefix(call, UNWIND_MARKER))
        start_unwinding(builder, call);
    else if (ir_has_attribute(call, "returns_twice"))
        add_site(builder, SITE_SETJMP, call, false);
    else if (matters && canonicalize_may_throw(program, call))
        catch_native(builder, call);
    else if (LLVMIsAInvokeInst(call))
        ir_lower_invoke(program->ir, call, nullptr);
}

static void drop_dead_sites(Ir *ir, PlannedFunction *function) {
    g_autoptr(Arena) arena = arena_new();
    Cfg *cfg = cfg_build(arena, function->body);
    guint kept = 0;
    EACH (CallSite *, site, function->sites) {
        if (cfg_find_parent_block(cfg, site->call))
            function->sites->pdata[kept++] = site;
        else
            LLVMInstructionEraseFromParent(site->call);
    }
    g_ptr_array_set_size(function->sites, (gint)kept);
    EACH_BLOCK (block, function->body) {
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        if (cfg_find_block(cfg, block) || LLVMGetNumSuccessors(terminator))
            continue;
        LLVMInstructionEraseFromParent(terminator);
        ir_position_at_end(ir, block);
        LLVMBuildUnreachable(ir->builder);
    }
}

void split_call_sites(IrProgram *program, PlannedFunction *function) {
    Ir *ir = program->ir;
    SiteBuilder builder = {.program = program, .function = function};
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function->body);
    EACH (IrValue, instruction, instructions) {
        if (LLVMIsALandingPadInst(instruction)) {
            replace_landing_pad(&builder, instruction);
        } else if (ir_calls_prefix(instruction, "llvm.eh.typeid.for")) {
            ir_position_before(ir, instruction);
            ir_replace(instruction, build_type_selector(ir, LLVMGetOperand(instruction, 0)));
        } else if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction)) {
            canonicalize_call(&builder, instruction);
        }
    }
    drop_dead_sites(ir, function);
}
