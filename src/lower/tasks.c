// Defines the functions of <nostack/task.h> that create and query a task.
#include "ir/debug.h"
#include "layout/layout.h"
#include "lower/internal.h"
#include "nostack/fault.h"

IrValue tasks_open(Ir *ir, const char *name) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function || !LLVMIsDeclaration(function))
        return nullptr;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetSubprogram(function, nullptr);
    ir_inherit_processor(ir, function);
    ir_position_at_end(ir, LLVMAppendBasicBlockInContext(ir->context, function, ""));
    return function;
}

void tasks_return(Ir *ir, IrValue value) {
    IrType type =
        LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetBasicBlockParent(ir_get_insert_block(ir))));
    LLVMBuildRet(ir->builder, ir_build_coercion(ir, value, type, false));
}

typedef void TaskBodyBuilder(const Lowering *lowering, const ProgramEntry *task, IrValue function);

// The body runs for the task that the parameter names; for any other function the result is 0.
static void define_for_each_task(Lowering *lowering, const char *name, unsigned parameter,
                                 TaskBodyBuilder *body) {
    Ir *ir = lowering->ir;
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, name);
    IrValue function = tasks_open(ir, name);
    if (!function)
        return;
    EACH (const ProgramEntry *, entry, lowering->program->entries) {
        if (!entry->is_task)
            continue;
        IrBlock next =
            ir_build_if(ir, LLVMBuildICmp(ir->builder, LLVMIntEQ, LLVMGetParam(function, parameter),
                                          entry->symbol->function, ""));
        body(lowering, entry, function);
        ir_position_at_end(ir, next);
    }
    tasks_return(ir, ir_const_word(ir, 0));
    EACH (IrValue, call, calls)
        if (LLVMIsAConstant(LLVMGetOperand(call, parameter)))
            ir_add_attribute(call, IR_FUNCTION, "alwaysinline", 0);
}

static void build_size(const Lowering *lowering, const ProgramEntry *task, IrValue function) {
    (void)function;
    tasks_return(lowering->ir,
                 ir_const_word(lowering->ir, layout_get_task(lowering->layout, task).size));
}

static void build_initialization(const Lowering *lowering, const ProgramEntry *entry,
                                 IrValue function) {
    Ir *ir = lowering->ir;
    LLVMBuilderRef builder = ir->builder;
    TaskLayout task_layout = layout_get_task(lowering->layout, entry);
    IrValue memory = LLVMGetParam(function, 0);
    IrValue fits = LLVMBuildICmp(builder, LLVMIntUGE, LLVMGetParam(function, 1),
                                 ir_const_word(ir, task_layout.size), "");
    IrBlock rejected =
        ir_build_if(ir, LLVMBuildAnd(builder, fits, LLVMBuildIsNotNull(builder, memory, ""), ""));
    IrValue task = ir_build_offset(ir, memory, task_layout.prefix);
    if (task_layout.realigns) {
        IrValue below = LLVMBuildNeg(builder, ir_build_coercion(ir, task, ir->word, false), "");
        IrValue slack =
            LLVMBuildAnd(builder, below, ir_const_word(ir, task_layout.alignment - 1), "");
        task = LLVMBuildGEP2(builder, ir->byte, task, &slack, 1, "");
    }
    const IslandGroup *island_group = lowering_get_group(lowering, entry->function);
    if (island_group->clone_group->tasks_keep_jumps)
        ir_build_store(ir, ir_const_word(ir, 0),
                       ir_build_offset(ir, task, (int64_t)TASK_RECORDS_WORD * ir->word_bytes));
    if (island_group->clone_group->tasks_use_pool)
        ir_build_store(ir, ir_const_word(ir, POOL_OF_TASK),
                       ir_build_offset(ir, task, (int64_t)TASK_POOL_WORD * ir->word_bytes));
    ir_build_store(ir, LLVMConstInt(lowering->program->state_type, entry->state, false), task);
    ir_build_store(ir, LLVMGetParam(function, 3),
                   ir_build_offset(ir, task, layout_get_task_argument_offset(lowering->program)));
    tasks_return(ir, task);
    ir_position_at_end(ir, rejected);
    tasks_return(ir, ir_const_word(ir, 0));
}

void tasks_define(Lowering *lowering) {
    Ir *ir = lowering->ir;
    define_for_each_task(lowering, "ns_task_size", 0, build_size);
    define_for_each_task(lowering, "ns_task_init", 2, build_initialization);
    IrValue status = tasks_open(ir, "ns_task_status");
    if (status) {
        IrValue state = ir_build_load(ir, lowering->program->state_type, LLVMGetParam(status, 0));
        IrValue is_known =
            LLVMBuildICmp(ir->builder, LLVMIntULE, state,
                          LLVMConstInt(lowering->program->state_type, STATE_FAILED, false), "");
        tasks_return(ir, LLVMBuildSelect(ir->builder, is_known, state,
                                         LLVMConstNull(lowering->program->state_type), ""));
        ir_add_attribute(status, IR_FUNCTION, "alwaysinline", 0);
    }
    // Every call from a function is gone, so only a function that stayed native can get here.
    if (tasks_open(ir, "ns_suspend"))
        ir_build_fault(ir, NS_FAULT_NOT_IN_TASK, "ns_suspend");
}
