// A setjmp inside an island would return into a native frame that has since been overwritten. So
// the call site fills in a record and exits to the stub, whose frame persists. The stub makes the
// real call with the record's address in a register that setjmp saves, and so finds the
// continuation after either return.
#include "layout/layout.h"
#include "lower/internal.h"

#include <string.h>

static IrValue get_field_address(Ir *ir, IrValue record, unsigned word) {
    return ir_build_offset(ir, record, (int64_t)word * ir->word_bytes);
}

static IrValue read_word(Ir *ir, IrValue record, unsigned word) {
    return ir_build_load(ir, ir->word, get_field_address(ir, record, word));
}

static void write_word(Ir *ir, IrValue record, unsigned word, IrValue value) {
    ir_build_store(ir, ir_build_coercion(ir, value, ir->word, true),
                   get_field_address(ir, record, word));
}

static unsigned intern_setjmp(Ir *ir, GPtrArray *setjmps, IrValue call) {
    EACH_INDEXED (Setjmp *, known, known_index, setjmps)
        if (known->callee == LLVMGetCalledValue(call) &&
            known->type == LLVMGetCalledFunctionType(call))
            return known_index;
    Setjmp *added = ARENA_NEW(ir->arena, Setjmp, 1);
    *added = (Setjmp){LLVMGetCalledValue(call), LLVMGetCalledFunctionType(call)};
    g_ptr_array_add(setjmps, added);
    return setjmps->len - 1;
}

// The work pool is empty whenever a function that can suspend is running.
static bool marks_pool(const PlannedFunction *function, FrameArea area) {
    return function->uses_pool[area] && area == function_get_area(function);
}

static Continuation *build_landing(Lowering *lowering, const CallSite *site) {
    Ir *ir = lowering->ir;
    const PlannedFunction *function = site->caller;
    Continuation *continuation =
        continuation_new(ir, lowering_get_island(lowering, function), TYPES(ir->word, ir->pointer));
    IrValue record = continuation->values[1];
    if (recursion_get_pointer_type(lowering, function)) {
        recursion_set_pointer(
            lowering, function,
            ir_build_load(ir, ir->pointer, get_field_address(ir, record, RECORD_POOL_POINTER)));
        if (lowering->settings->hosted)
            ir_build_store(ir, read_word(ir, record, RECORD_LIMIT),
                           recursion_get_limit_address(
                               lowering, lowering_get_island(lowering, function), function));
    }
    for (FrameArea area = AREA_WORK; area <= AREA_TASK; area++)
        if (function->uses_pool[area])
            program_build_pool_call(
                lowering->program, "ns_pool_release", ir->void_type,
                VALUES(
                    island_get_pool(ir, lowering_get_island(lowering, function), area),
                    marks_pool(function, area)
                        ? ir_build_load(ir, ir->pointer, get_field_address(ir, record, RECORD_MARK))
                        : LLVMConstNull(ir->pointer)));
    if (lowering->program->borrows_stacks)
        ir_build_named_call(ir, "ns_stack_unwind", ir->void_type, nullptr, 0);
    if (site->result)
        ir_replace(site->result,
                   ir_build_coercion(ir, continuation->values[0], LLVMTypeOf(site->result), true));
    LLVMBuildBr(ir->builder, call_site_get_successor(site, false));
    return continuation;
}

void setjmp_lower_site(Lowering *lowering, const CallSite *site) {
    Ir *ir = lowering->ir;
    const PlannedFunction *function = site->caller;
    unsigned label = continuation_get_label(ir, build_landing(lowering, site), 0);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(call_site_get_block(site)));
    ir_position_at_end(ir, call_site_get_block(site));
    IrValue record = site->record;
    write_word(ir, record, RECORD_LABEL, ir_const_word(ir, label));
    write_word(ir, record, RECORD_FUNCTION,
               ir_const_word(ir, intern_setjmp(ir, lowering_get_group(lowering, function)->setjmps,
                                               site->call)));
    for (unsigned i = 0; i < MIN(LLVMGetNumArgOperands(site->call), 2); i++)
        write_word(ir, record, RECORD_BUFFER + i, LLVMGetOperand(site->call, i));
    if (recursion_get_pointer_type(lowering, function)) {
        write_word(ir, record, RECORD_POOL_POINTER, recursion_load_pointer(lowering, function));
        if (lowering->settings->hosted)
            write_word(
                ir, record, RECORD_LIMIT,
                ir_build_load(ir, ir->word,
                              recursion_get_limit_address(
                                  lowering, lowering_get_island(lowering, function), function)));
    }
    if (marks_pool(function, function_get_area(function)))
        write_word(ir, record, RECORD_MARK,
                   program_build_pool_call(
                       lowering->program, "ns_pool_mark", ir->pointer,
                       VALUES(island_get_pool(ir, lowering_get_island(lowering, function),
                                              function_get_area(function)))));
    continuation_leave(ir, lowering_get_island(lowering, function), OUTCOME_SETJMP, record);
    LLVMInstructionEraseFromParent(site->call);
}

// Puts a value in the kept register or, given nullptr, takes one from it.
static IrValue use_register(const Lowering *lowering, IrValue value) {
    Ir *ir = lowering->ir;
    if (lowering->settings->portable)
        return value ? ir_build_named_call(ir, KEEP_MARKER, ir->void_type, VALUES(value))
                     : ir_build_named_call(ir, KEPT_MARKER, ir->pointer, nullptr, 0);
    g_autofree char *constraint = g_strdup_printf("%s{%s},~{memory}", value ? "" : "=",
                                                  lowering->settings->target->kept_register);
    IrType type =
        LLVMFunctionType(value ? ir->void_type : ir->pointer, &ir->pointer, value != nullptr, 0);
    IrValue assembly = LLVMGetInlineAsm(type, "", 0, constraint, strlen(constraint), true, false,
                                        LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(ir->builder, type, assembly, &value, value != nullptr, "");
}

static IrValue build_fingerprint(const Lowering *lowering, IrValue record) {
    Ir *ir = lowering->ir;
    return ir_build_named_call(
        ir, "ns_jump_fingerprint", ir->word,
        VALUES(ir_build_load(ir, ir->pointer, get_field_address(ir, record, RECORD_BUFFER)),
               ir_const_word(ir, lowering->settings->target->jump_buffer_bytes)));
}

typedef struct {
    StubActivation *activation;
    bool refills;      // the buffers of a task, which name the native frame of an earlier resume
    IrValue refilling; // a volatile flag
    IrBlock call_block, return_block, refill;
    IrValue requested_record, returned_record, result, stale; // the phis of those blocks
} SetjmpLoop;

static IrValue new_phi(Ir *ir, IrBlock block, IrType type) {
    ir_position_at_end(ir, block);
    return LLVMBuildPhi(ir->builder, type, "");
}

static void add_incoming(Ir *ir, IrValue phi, IrValue value) {
    LLVMAddIncoming(phi, &value, &(IrBlock){ir_get_insert_block(ir)}, 1);
}

static void call_setjmp(const SetjmpLoop *loop, const Setjmp *setjmp) {
    const Lowering *lowering = loop->activation->lowering;
    Ir *ir = lowering->ir;
    unsigned count = LLVMCountParamTypes(setjmp->type);
    g_autofree IrType *types = g_new(IrType, count + 1);
    g_autofree IrValue *arguments = g_new(IrValue, count + 1);
    LLVMGetParamTypes(setjmp->type, types);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = ir_build_coercion(
            ir, read_word(ir, loop->requested_record, RECORD_BUFFER + MIN(i, 1)), types[i], true);
    use_register(lowering, loop->requested_record);
    IrValue call = LLVMBuildCall2(ir->builder, setjmp->type, setjmp->callee, arguments, count, "");
    ir_add_attribute(call, IR_FUNCTION, "returns_twice", 0);
    IrValue record = use_register(lowering, nullptr);
    IrValue result = ir_build_coercion(ir, call, ir->word, true);
    if (loop->refills && count && strstr(ir_get_name(setjmp->callee), "setjmp")) {
        IrBlock jumped = ir_build_if(ir, ir_build_equals(ir, result, 0));
        write_word(ir, record, RECORD_FINGERPRINT, build_fingerprint(lowering, record));
        IrValue refilling = ir_build_load(ir, ir->bit, loop->refilling);
        LLVMSetVolatile(refilling, true);
        add_incoming(ir, loop->stale,
                     ir_build_load(ir, ir->pointer, get_field_address(ir, record, RECORD_NEXT)));
        LLVMBuildCondBr(ir->builder, refilling, loop->refill, jumped);
        ir_position_at_end(ir, jumped);
    }
    add_incoming(ir, loop->returned_record, record);
    add_incoming(ir, loop->result, result);
    LLVMBuildBr(ir->builder, loop->return_block);
}

static void set_refilling(Ir *ir, const SetjmpLoop *loop, bool value) {
    LLVMSetVolatile(ir_build_store(ir, LLVMConstInt(ir->bit, value, false), loop->refilling), true);
}

// A buffer that has changed since it was filled has been reused, and is left alone.
static void refill_buffers(SetjmpLoop *loop) {
    const Lowering *lowering = loop->activation->lowering;
    Ir *ir = lowering->ir;
    IrBlock start = ir_get_insert_block(ir);
    loop->refill = ir_new_block(ir);
    loop->stale = new_phi(ir, loop->refill, ir->pointer);
    ir_position_at_end(ir, start);
    loop->refilling = ir_new_alloca(ir, ir->bit, 0);
    set_refilling(ir, loop, true);
    add_incoming(ir, loop->stale,
                 ir_build_load(ir, ir->pointer,
                               ir_build_offset(ir, loop->activation->arguments[ISLAND_TASK],
                                               (int64_t)TASK_RECORDS_WORD * ir->word_bytes)));
    ir_build_join(ir, loop->refill);
    IrValue record = loop->stale;
    IrBlock done = ir_build_if(ir, LLVMBuildIsNotNull(ir->builder, record, ""));
    IrValue known = read_word(ir, record, RECORD_FINGERPRINT);
    IrBlock skip = ir_build_if(ir, LLVMBuildIsNotNull(ir->builder, known, ""));
    IrValue intact =
        LLVMBuildICmp(ir->builder, LLVMIntEQ, known, build_fingerprint(lowering, record), "");
    add_incoming(ir, loop->requested_record, record);
    LLVMBuildCondBr(ir->builder, intact, loop->call_block, skip);
    ir_position_at_end(ir, skip);
    add_incoming(ir, loop->stale,
                 ir_build_load(ir, ir->pointer, get_field_address(ir, record, RECORD_NEXT)));
    LLVMBuildBr(ir->builder, loop->refill);
    ir_position_at_end(ir, done);
    set_refilling(ir, loop, false);
}

IrValue setjmp_build_loop(StubActivation *activation) {
    Lowering *lowering = activation->lowering;
    Ir *ir = lowering->ir;
    IslandGroup *island_group = activation->island_group;
    IrValue dispatcher = islands_get_dispatcher(lowering, island_group);
    IrBlock start = ir_get_insert_block(ir), check = ir_new_block(ir);
    SetjmpLoop loop = {.activation = activation,
                       .refills =
                           activation->is_task && island_group->clone_group->tasks_keep_jumps,
                       .call_block = ir_new_block(ir),
                       .return_block = ir_new_block(ir)};
    IrValue outcome = new_phi(ir, check, island_group->label_type);
    loop.requested_record = new_phi(ir, loop.call_block, ir->pointer);
    loop.returned_record = new_phi(ir, loop.return_block, ir->pointer);
    loop.result = new_phi(ir, loop.return_block, ir->word);

    ir_position_at_end(ir, start);
    if (loop.refills)
        refill_buffers(&loop);
    add_incoming(ir, outcome, activation_call(activation, dispatcher));
    ir_build_join(ir, check);
    IrBlock done = ir_build_if(ir, ir_build_equals(ir, outcome, OUTCOME_SETJMP));
    add_incoming(ir, loop.requested_record, activation_load_value(activation, ir->pointer));
    ir_build_join(ir, loop.call_block);
    IrValue choice =
        ir_build_exhaustive_switch(ir, read_word(ir, loop.requested_record, RECORD_FUNCTION));
    EACH_INDEXED (Setjmp *, setjmp, setjmp_index, island_group->setjmps) {
        ir_add_case(ir, choice, setjmp_index);
        call_setjmp(&loop, setjmp);
    }
    ir_position_at_end(ir, loop.return_block);
    activation->arguments[ISLAND_LABEL] = ir_build_coercion(
        ir, read_word(ir, loop.returned_record, RECORD_LABEL), island_group->label_type, false);
    continuation_pack(ir, island_group, activation->transfer,
                      VALUES(loop.result, loop.returned_record), activation->arguments);
    add_incoming(ir, outcome, activation_call(activation, dispatcher));
    LLVMBuildBr(ir->builder, check);
    ir_position_at_end(ir, done);
    return outcome;
}
