#include "transform/canonicalize/internal.h"

#include "ir/debug.h"

PlannedFunction *canonicalize_add_function(IrProgram *program, IrValue body, const char *name,
                                           const char *place) {
    Arena *arena = program->ir->arena;
    PlannedFunction *function = ARENA_NEW(arena, PlannedFunction, 1);
    *function = (PlannedFunction){.name = name,
                                  .location = place,
                                  .body = body,
                                  .callees = arena_new_list(arena),
                                  .sites = arena_new_list(arena),
                                  .exits = arena_new_list(arena),
                                  .registers = arena_new_table(arena)};
    g_ptr_array_add(program->functions, function);
    return function;
}

IrValue canonicalize_new_register(IrProgram *program, PlannedFunction *function, IrType type) {
    IrValue alloca = ir_new_alloca(program->ir, type, 0);
    g_hash_table_add(function->registers, alloca);
    return alloca;
}

IrValue canonicalize_build_placeholder(Ir *ir, IrValue value) {
    return LLVMBuildFreeze(ir->builder, value, "");
}

void canonicalize_build_resume(Ir *ir, IrValue exception) {
    IrValue pair = LLVMGetPoison(ir_get_exception_type(ir));
    LLVMBuildResume(ir->builder, LLVMBuildInsertValue(ir->builder, pair, exception, 0, ""));
}

bool canonicalize_may_throw(const IrProgram *program, IrValue call) {
    IrValue callee = ir_get_callee(call);
    return program->settings->native_unwinding && !ir_has_attribute(call, "nounwind") &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(call)) && !(callee && LLVMGetIntrinsicID(callee));
}

// A name that starts with \1 is the same symbol, but resolves to no function of the module.
static void leave_alias_to_linker(Ir *ir, IrValue call) {
    IrValue alias = LLVMGetCalledValue(call);
    const char *name = arena_printf(ir->arena, "\1%s", ir_get_name(alias));
    IrValue symbol = LLVMGetNamedFunction(ir->module, name);
    if (!symbol)
        symbol = LLVMAddFunction(ir->module, name, LLVMGlobalGetValueType(alias));
    ir_set_callee(call, symbol);
}

static void leave_weak_aliases(const IrProgram *program, const CallGraph *graph) {
    EACH_ALIAS (alias, program->ir) {
        const GraphNode *node = graph_find_node(graph, ir_as_function(alias));
        if (!node || !canonicalize_is_replaceable(program, alias, node))
            continue;
        g_autoptr(GPtrArray) users = ir_list_users(alias);
        EACH (IrValue, user, users)
            if (ir_is_call(user) && LLVMGetCalledValue(user) == alias)
                leave_alias_to_linker(program->ir, user);
    }
}

static void add_planned_functions(Canonicalizer *canonicalizer) {
    Ir *ir = canonicalizer->ir;
    EACH (GraphNode *, node, canonicalizer->graph->nodes) {
        if (!canonicalize_get_symbol(canonicalizer, node)->is_planned)
            continue;
        ir_hoist_allocas(ir, node->function);
        protect_locals(ir, canonicalizer->settings, node->function);
        PlannedFunction *function =
            canonicalize_add_function(canonicalizer->program, node->function, node->name,
                                      debug_get_location(ir, node->function));
        function->suspends = node->suspends;
        g_hash_table_insert(canonicalizer->by_function, node->function, function);
        g_hash_table_insert(canonicalizer->source_nodes, function, node);
    }
}

static void list_indirect_calls(Canonicalizer *canonicalizer) {
    Arena *arena = canonicalizer->ir->arena;
    EACH (const GraphNode *, node, canonicalizer->graph->nodes)
        EACH (const GraphCall *, call, node->calls) {
            if (!call->indirect)
                continue;
            IndirectCall *copy = ARENA_NEW(arena, IndirectCall, 1);
            *copy = (IndirectCall){node, call->instruction, arena_new_list(arena),
                                   .is_open = call->open};
            g_ptr_array_extend(copy->targets, call->targets, nullptr, nullptr);
            g_ptr_array_add(canonicalizer->indirect_calls, copy);
        }
}

static void assign_indices(IrProgram *program) {
    EACH_INDEXED (PlannedFunction *, function, index, program->functions) {
        function->index = index;
        EACH (CallSite *, site, function->sites) {
            site->index = program->sites->len;
            g_ptr_array_add(program->sites, site);
        }
    }
    EACH_INDEXED (ProgramEntry *, entry, index, program->entries)
        entry->index = index;
    EACH_INDEXED (CloneGroup *, group, index, program->clone_groups)
        group->index = index;
    EACH_INDEXED (ReturnGroup *, group, index, program->return_groups)
        group->index = index;
    EACH_INDEXED (CallCycle *, cycle, index, program->cycles)
        cycle->index = index;
}

static void assign_states(IrProgram *program) {
    unsigned next = STATE_FIRST_WAITING;
    EACH (CloneGroup *, clone_group, program->clone_groups) {
        if (!clone_group->has_tasks)
            continue;
        clone_group->first_state = next;
        EACH (ProgramEntry *, entry, clone_group->entries)
            if (entry->is_task)
                entry->state = next++;
        EACH (PlannedFunction *, function, clone_group->functions)
            EACH (CallSite *, site, function->sites)
                if (site->kind == SITE_SUSPEND && function->in_task) {
                    site->state = next;
                    next += site->exception ? 2 : 1;
                }
        clone_group->end_state = next;
    }
    program->state_count = next;
    program->state_type = ir_get_counter_type(program->ir, next);
}

// With no native exceptions, the cleanups of a function that stays native can never run.
static void drop_native_cleanups(IrProgram *program) {
    EACH (const FunctionSymbol *, symbol, program->symbols) {
        if (LLVMIsDeclaration(symbol->function) || !LLVMHasPersonalityFn(symbol->function))
            continue;
        g_autoptr(GPtrArray) instructions = ir_list_instructions(symbol->function);
        EACH (IrValue, instruction, instructions)
            if (LLVMIsAInvokeInst(instruction))
                ir_lower_invoke(program->ir, instruction, nullptr);
        EACH_BLOCK (block, symbol->function)
            EACH_INSTRUCTION (instruction, block) {
                if (LLVMIsAResumeInst(instruction)) {
                    ir_position_before(program->ir, instruction);
                    LLVMBuildUnreachable(program->ir->builder);
                }
                if (LLVMIsALandingPadInst(instruction) || LLVMIsAResumeInst(instruction))
                    ir_replace(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
            }
        LLVMSetPersonalityFn(symbol->function, nullptr);
    }
}

const IrProgram *canonicalize_program(Ir *ir, const Settings *settings, const CallGraph *graph) {
    Arena *arena = ir->arena;
    IrProgram *program = ARENA_NEW(arena, IrProgram, 1);
    *program = (IrProgram){.ir = ir,
                           .settings = settings,
                           .symbols = arena_new_list(arena),
                           .functions = arena_new_list(arena),
                           .entries = arena_new_list(arena),
                           .clone_groups = arena_new_list(arena),
                           .return_groups = arena_new_list(arena),
                           .cycles = arena_new_list(arena),
                           .sites = arena_new_list(arena),
                           .by_body = arena_new_table(arena),
                           .tasks = arena_new_table(arena)};
    Canonicalizer canonicalizer = {.ir = ir,
                                   .settings = settings,
                                   .graph = graph,
                                   .program = program,
                                   .indirect_calls = arena_new_list(arena),
                                   .by_function = arena_new_table(arena),
                                   .source_nodes = arena_new_table(arena)};
    program->borrows_stacks = ir_uses_function(ir, "ns_stack_new");
    trace_choose(program);
    unsigned error_count = graph_diagnose_suspensions(ir, graph);
    if (!select_planned_functions(&canonicalizer) || error_count)
        return nullptr;
    assign_regions(&canonicalizer);
    leave_weak_aliases(program, graph);
    add_planned_functions(&canonicalizer);
    guard_recursion(&canonicalizer);
    list_indirect_calls(&canonicalizer);
    promote_indirect_calls(&canonicalizer);
    dispatch_indirect_calls(&canonicalizer);
    extract_bodies(&canonicalizer);
    form_clone_groups(&canonicalizer);
    compute_effects(program);
    EACH (PlannedFunction *, function, program->functions) {
        split_call_sites(program, function);
        lower_dynamic_allocas(program, function);
    }
    add_return_indices(program);
    assign_states(program);
    assign_indices(program);
    if (!settings->native_unwinding)
        drop_native_cleanups(program);
    program_assert_valid(program);
    return program;
}
