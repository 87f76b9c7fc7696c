// Rewrites each creation of a task to use memory whose size is a symbol, which a later step of the
// link defines. runtime/freertos/lifetime.c has the other side.
#include "analysis/call_graph.h"
#include "ir/debug.h"
#include "rtos/internal.h"
#include "support/diag.h"

#include <llvm-c/Comdat.h>

// The kernel passes this its setting for sharing, and the functions that only the link calls.
#define SUPPORT_MARKER "ns_rtos_declare_support"

constexpr int STACK_WORD_BYTES = 4;

static IrValue get_function(const Ir *ir, const char *name) {
    return LLVMGetNamedFunction(ir->module, name);
}

static IrValue declare_symbol(Ir *ir, const char *name) {
    IrValue symbol = LLVMGetNamedGlobal(ir->module, name);
    return symbol ? symbol : LLVMAddGlobal(ir->module, LLVMArrayType2(ir->byte, 0), name);
}

static IrValue get_size_symbol(Ir *ir, const char *symbol) {
    return LLVMConstPtrToInt(declare_symbol(ir, arena_printf(ir->arena, "%s_bytes", symbol)),
                             ir->word);
}

static void define_constant(Ir *ir, const char *name, IrValue contents) {
    IrValue declaration = LLVMGetNamedGlobal(ir->module, name);
    if (!declaration)
        return;
    LLVMReplaceAllUsesWith(declaration, ir_add_constant(ir, name, contents));
    LLVMDeleteGlobal(declaration);
}

static uint64_t get_constant_argument(IrValue call, unsigned index) {
    IrValue argument = LLVMGetOperand(call, index);
    return LLVMIsAConstantInt(argument) ? LLVMConstIntGetZExtValue(argument) : 0;
}

static const char *get_task_name(const Ir *ir, IrValue call, IrValue function) {
    IrValue name = LLVMGetOperand(call, CREATE_NAME);
    IrValue text = LLVMIsAGlobalVariable(name) && LLVMIsGlobalConstant(name)
                       ? LLVMGetInitializer(name)
                       : nullptr;
    size_t length;
    if (LLVMIsAConstantDataArray(text) && LLVMIsConstantString(text)) {
        const char *bytes = LLVMGetAsString(text, &length);
        return arena_printf(ir->arena, "%.*s", (int)length, bytes);
    }
    return function ? debug_get_function_name(ir, function) : "?";
}

static void list_creations(RtosPlan *plan, const char *name, bool is_static) {
    Ir *ir = plan->ir;
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, name);
    while (calls->len) {
        IrValue call = array_pop(calls),
                function = ir_as_function(LLVMGetOperand(call, CREATE_FUNCTION));
        TaskCreation *creation = ARENA_NEW(ir->arena, TaskCreation, 1);
        *creation = (TaskCreation){.call = call,
                                   .function = function,
                                   .is_static = is_static,
                                   .name = get_task_name(ir, call, function),
                                   .priority = get_constant_argument(call, CREATE_PRIORITY),
                                   .requested_bytes = get_constant_argument(call, CREATE_DEPTH) *
                                                      STACK_WORD_BYTES};
        g_ptr_array_add(plan->creations, creation);
    }
}

static bool is_offset(IrValue value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

// Adds the creations that use `address`. Returns whether it is only ever their stack buffer.
static bool collect_buffer_users(const RtosPlan *plan, IrValue address, GPtrArray *creations) {
    EACH_USE (use, address) {
        IrValue user = LLVMGetUser(use);
        bool is_allowed = is_offset(user) && collect_buffer_users(plan, user, creations);
        EACH (TaskCreation *, creation, plan->creations)
            if (creation->call == user && creation->is_static && creation->function &&
                LLVMGetOperandUse(user, CREATE_HANDLE_OR_BUFFER) == use) {
                g_ptr_array_add(creations, creation);
                is_allowed = true;
            }
        if (!is_allowed)
            return false;
    }
    return true;
}

// A variable in a section of the project's choice stays there.
static void replace_buffer(RtosPlan *plan, IrValue variable) {
    Ir *ir = plan->ir;
    g_autoptr(GPtrArray) creations = g_ptr_array_new();
    const char *section = LLVMGetSection(variable);
    if (!ir_is_local(variable) || (section && !g_str_has_prefix(section, ".bss")) ||
        !collect_buffer_users(plan, variable, creations) || !creations->len)
        return;
    uint64_t requested_bytes = ((TaskCreation *)creations->pdata[0])->requested_bytes;
    uint64_t size = ir_get_size(ir, LLVMGlobalGetValueType(variable));
    bool is_indexed = false;
    EACH (const TaskCreation *, creation, creations) {
        if (!requested_bytes || requested_bytes > size ||
            creation->requested_bytes != requested_bytes)
            return;
        is_indexed |= LLVMGetOperand(creation->call, CREATE_HANDLE_OR_BUFFER) != variable;
    }
    TaskBuffer *buffer = ARENA_NEW(ir->arena, TaskBuffer, 1);
    const char *symbol = arena_printf(ir->arena, "ns_rtos_buffer_%u", plan->buffers->len);
    *buffer = (TaskBuffer){symbol, is_indexed ? size / requested_bytes : 1, requested_bytes,
                           arena_new_list(ir->arena), declare_symbol(ir, symbol)};
    g_ptr_array_add(plan->buffers, buffer);
    LLVMReplaceAllUsesWith(variable, buffer->variable);
    EACH (TaskCreation *, creation, creations)
        creation->buffer = buffer;
}

static TaskMemory *add_memory(RtosPlan *plan, IrValue function, bool is_frame) {
    Ir *ir = plan->ir;
    TaskMemory *memory = ARENA_NEW(ir->arena, TaskMemory, 1);
    char *symbol =
        arena_printf(ir->arena, "ns_task_%u_%s", plan->memories->len, ir_get_name(function));
    g_strcanon(symbol, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    *memory = (TaskMemory){.symbol = symbol,
                           .function = function,
                           .is_frame = is_frame,
                           .function_name = debug_get_function_name(ir, function)};
    g_ptr_array_add(plan->memories, memory);
    return memory;
}

// Returns the address of the entry, which has a name of its own for `check`.
static IrValue build_entry(Ir *ir, const char *name, IrValue function) {
    IrValue get_argument = get_function(ir, "ns_rtos_get_argument");
    IrType type = LLVMFunctionType(ir->void_type, TYPES(ir->pointer), false);
    IrValue entry = ir_new_function(ir, name, type);
    LLVMSetLinkage(entry, LLVMExternalLinkage);
    ir_inherit_attributes(entry, get_argument);
    IrValue call = LLVMBuildCall2(ir->builder, type, function,
                                  VALUES(ir_build_call(ir, get_argument, nullptr, 0)), "");
    ir_add_attribute(call, IR_FUNCTION, "noinline", 0);
    ir_build_call(ir, get_function(ir, "ns_rtos_report_return"), nullptr, 0);
    LLVMBuildUnreachable(ir->builder);
    return declare_symbol(ir, arena_printf(ir->arena, "%s_start", name));
}

static TaskMemory *get_memory(RtosPlan *plan, IrValue function, bool is_frame) {
    EACH (TaskMemory *, memory, plan->memories)
        if (memory->function == function && memory->is_frame == is_frame)
            return memory;
    TaskMemory *memory = add_memory(plan, function, is_frame);
    memory->entry = is_frame ? blocking_get_copy(plan->ir, function)
                             : build_entry(plan->ir, memory->symbol, function);
    return memory;
}

// Only a look-up needs `key`, the application's function.
static IrValue make_code(Ir *ir, IrValue key, const TaskMemory *memory) {
    return LLVMConstStructInContext(ir->context,
                                    VALUES(key ? key : LLVMConstNull(ir->pointer), memory->entry,
                                           get_size_symbol(ir, memory->symbol)),
                                    false);
}

static IrValue get_shared_stack(RtosPlan *plan, uint64_t priority) {
    char *symbol = arena_printf(plan->ir->arena, "ns_rtos_stack_%u", (unsigned)priority);
    if (!LLVMGetNamedGlobal(plan->ir->module, symbol))
        g_ptr_array_add(plan->shared_stacks, symbol);
    return declare_symbol(plan->ir, symbol);
}

// The stack with index N in the application's array becomes that with index N in the link's.
static void redirect_to_buffer(Ir *ir, const TaskCreation *creation, IrValue *arguments) {
    const TaskBuffer *buffer = creation->buffer;
    LLVMBuilderRef builder = ir->builder;
    ir_position_before(ir, creation->call);
    IrValue offset = LLVMBuildPtrDiff2(builder, ir->byte, arguments[CREATE_HANDLE_OR_BUFFER],
                                       buffer->variable, "");
    IrValue index = LLVMBuildUDiv(builder, LLVMBuildIntCast2(builder, offset, ir->word, false, ""),
                                  ir_const_word(ir, buffer->requested_bytes), "");
    arguments[CREATE_DEPTH] = get_size_symbol(ir, buffer->symbol);
    offset = LLVMBuildMul(builder, index, arguments[CREATE_DEPTH], "");
    arguments[CREATE_HANDLE_OR_BUFFER] =
        LLVMBuildGEP2(builder, ir->byte, buffer->variable, &offset, 1, "");
    g_ptr_array_add(buffer->memories, creation->memory);
}

static void rewrite_creation(RtosPlan *plan, TaskCreation *creation) {
    Ir *ir = plan->ir;
    bool is_shared = !creation->private_reason;
    creation->memory = get_memory(plan, creation->function, is_shared);
    IrValue code = make_code(ir, nullptr, creation->memory), call = creation->call;
    if (is_shared)
        code = LLVMConstStructInContext(
            ir->context, VALUES(code, get_shared_stack(plan, creation->priority)), false);
    IrValue arguments[CREATE_HANDLE_OR_BUFFER + 2] = {ir_add_constant(ir, "ns_rtos_code", code)};
    unsigned count = CREATE_HANDLE_OR_BUFFER + 1 + creation->is_static;
    for (unsigned i = CREATE_NAME; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    if (creation->buffer)
        redirect_to_buffer(ir, creation, arguments);
    IrValue callee =
        get_function(ir, arena_printf(ir->arena, "ns_rtos_create%s%s", is_shared ? "_shared" : "",
                                      creation->buffer      ? "_in"
                                      : creation->is_static ? "_static"
                                                            : ""));
    ir_replace(call, ir_build_call_like(ir, call, LLVMGlobalGetValueType(callee), callee, arguments,
                                        count));
    creation->call = nullptr;
}

// Returns the functions that may reach a creation in a variable. They are the targets of a
// temporary call of that variable.
static GPtrArray *find_variable_functions(const RtosPlan *plan) {
    Ir *ir = plan->ir;
    GPtrArray *functions = arena_new_list(ir->arena), *probes = arena_new_list(ir->arena);
    EACH (const TaskCreation *, creation, plan->creations) {
        if (creation->function)
            continue;
        ir_position_before(ir, creation->call);
        g_ptr_array_add(
            probes,
            LLVMBuildCall2(ir->builder, LLVMFunctionType(ir->void_type, TYPES(ir->pointer), false),
                           LLVMGetOperand(creation->call, CREATE_FUNCTION),
                           VALUES(LLVMGetOperand(creation->call, CREATE_ARGUMENT)), ""));
    }
    const CallGraph *graph = probes->len ? graph_build(ir) : nullptr;
    EACH (IrValue, probe, probes) {
        EACH (const GraphCall *, call, graph_find_node(graph, ir_get_parent_function(probe))->calls)
            EACH (const GraphNode *, target, call->targets)
                if (call->instruction == probe &&
                    !g_ptr_array_find(functions, target->function, nullptr))
                    g_ptr_array_add(functions, target->function);
    }
    EACH (IrValue, probe, probes)
        LLVMInstructionEraseFromParent(probe);
    return functions;
}

static void define_code_table(RtosPlan *plan, const GPtrArray *functions) {
    Ir *ir = plan->ir;
    IrType type =
        LLVMStructTypeInContext(ir->context, TYPES(ir->pointer, ir->pointer, ir->word), false);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    EACH (IrValue, function, functions)
        g_ptr_array_add(rows, make_code(ir, function, get_memory(plan, function, false)));
    g_ptr_array_add(rows, LLVMConstNull(type));
    define_constant(ir, "ns_rtos_task_codes",
                    LLVMConstArray2(type, (IrValue *)rows->pdata, rows->len));
}

static void define_shared_entry(RtosPlan *plan) {
    Ir *ir = plan->ir;
    IrValue entry = LLVMConstNull(ir->pointer), bytes = ir_const_word(ir, 0);
    if (plan->shared_stacks->len) {
        plan->shared_stack = get_memory(plan, get_function(ir, "ns_rtos_run_shared_stack"), false);
        entry = plan->shared_stack->entry;
        bytes = get_size_symbol(ir, plan->shared_stack->symbol);
    }
    define_constant(ir, "ns_rtos_shared_stack_code",
                    LLVMConstStructInContext(
                        ir->context, VALUES(LLVMConstNull(ir->pointer), entry, bytes), false));
    define_constant(ir, "ns_rtos_shares_stacks",
                    LLVMConstInt(ir->byte, plan->shared_stack != nullptr, false));
}

// The kernel's heap functions are weak, one by one.
static void check_heap_functions(const Ir *ir) {
    IrValue allocate = get_function(ir, "pvPortMalloc");
    if (!allocate || rtos_is_kernel(ir, allocate))
        return;
    EACH_FUNCTION (function, ir)
        if (rtos_is_kernel(ir, function) &&
            g_regex_match_simple("^(vPortFree|[vx]Port(Get|Reset).*Heap)", ir_get_name(function), 0,
                                 0))
            diag_fatal(EXIT_REJECTED, "the program defines pvPortMalloc, so it must also define %s",
                       ir_get_name(function));
}

RtosPlan *rtos_plan_tasks(Ir *ir) {
    if (!ir_uses_function(ir, SUPPORT_MARKER))
        return nullptr;
    EACH_FUNCTION (function, ir)
        if (rtos_is_kernel(ir, function))
            LLVMSetComdat(function, nullptr);
    EACH_GLOBAL (global, ir)
        if (g_str_equal(ir_get_name(global), "FreeRTOS_errno"))
            LLVMSetComdat(global, nullptr);
    ir_run_passes(ir, "globaldce,function(sroa)", false);
    g_autoptr(GPtrArray) markers = ir_list_calls_to(ir, SUPPORT_MARKER);
    if (!markers->len)
        return nullptr;
    if (get_function(ir, "ns_dispatch") || get_function(ir, "ns_tick"))
        diag_fatal(
            EXIT_REJECTED,
            "a program cannot use both --rtos=freertos and the scheduler of <nostack/sched.h>, "
            "which an undefined SysTick_Handler or PendSV_Handler also links");
    check_heap_functions(ir);
    callbacks_make_direct(ir);
    Arena *arena = ir->arena;
    RtosPlan *plan = ARENA_NEW(arena, RtosPlan, 1);
    *plan = (RtosPlan){ir,
                       arena_new_list(arena),
                       arena_new_list(arena),
                       arena_new_list(arena),
                       arena_new_list(arena),
                       nullptr};
    list_creations(plan, "xTaskCreate", false);
    list_creations(plan, "xTaskCreateStatic", true);
    const GPtrArray *variable_functions = find_variable_functions(plan);
    EACH_GLOBAL (global, ir)
        replace_buffer(plan, global);
    blocking_mark_functions(ir);
    sharing_classify_creations(plan, get_constant_argument(markers->pdata[0], 0));
    EACH (TaskCreation *, creation, plan->creations)
        if (creation->function)
            rewrite_creation(plan, creation);
    define_code_table(plan, variable_functions);
    define_shared_entry(plan);
    blocking_define_copies(ir);
    EACH (TaskMemory *, memory, plan->memories)
        if (memory->is_frame)
            ir_set_name(memory->entry, memory->symbol);
    g_autoptr(GPtrArray) final_markers = ir_list_calls_to(ir, SUPPORT_MARKER);
    EACH (IrValue, marker, final_markers)
        ir_erase_call(ir, marker);
    ir_run_passes(ir, "globaldce", false);
    return plan;
}
