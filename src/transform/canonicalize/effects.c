// Finds the cycles among functions, then passes facts up and down the calls: who
// unwinds, who uses a pool, and who runs in a task.
#include "support/scc.h"
#include "transform/canonicalize/internal.h"
#include "transform/prepare/markers.h"

constexpr int MAX_NAMES_IN_A_CYCLE = 6;

static const GPtrArray *get_callees(void *function) {
    return ((PlannedFunction *)function)->callees;
}

static const char *name_cycle(Arena *arena, const GPtrArray *members) {
    GString *name = g_string_new(nullptr);
    unsigned count = 0;
    EACH (PlannedFunction *, member, members)
        if (!member->is_dispatcher && count++ < MAX_NAMES_IN_A_CYCLE)
            g_string_append_printf(name, "%s%s", name->len ? ", " : "", member->name);
    if (count > MAX_NAMES_IN_A_CYCLE)
        g_string_append_printf(name, " and %u more", count - MAX_NAMES_IN_A_CYCLE);
    return arena_adopt(arena, g_string_free(name, FALSE), g_free);
}

static void add_cycle(IrProgram *program, GPtrArray *members) {
    Ir *ir = program->ir;
    CallCycle *cycle = ARENA_NEW(ir->arena, CallCycle, 1);
    *cycle = (CallCycle){.members = members, .name = name_cycle(ir->arena, members)};
    EACH (PlannedFunction *, member, members) {
        member->cycle = cycle;
        cycle->max_depth =
            MAX(cycle->max_depth, markers_get_number(ir, member->body, DEPTH_ATTRIBUTE));
    }
    g_ptr_array_add(program->cycles, cycle);
}

// Marks what the component does itself, and returns whether it or native code can throw.
static bool scan_component(const IrProgram *program, const GPtrArray *component) {
    bool throws = false;
    EACH (PlannedFunction *, function, component)
        EACH_BLOCK (block, function->body)
            EACH_INSTRUCTION (instruction, block) {
                function->has_arrays |= ir_is_dynamic_alloca(instruction);
                if (!ir_is_call(instruction) || program_find_callee(program, instruction))
                    continue;
                if (ir_calls_prefix(instruction, "ns_suspend"))
                    continue;
                if (ir_has_attribute(instruction, "returns_twice"))
                    function->calls_setjmp = function->clone_group->calls_setjmp = true;
                else
                    throws |= ir_calls_prefix(instruction, UNWIND_MARKER) ||
                              canonicalize_may_throw(program, instruction);
            }
    return throws;
}

// Leaves `unwinds` set for all that can unwind, whether or not any caller cares.
static void propagate_effects(IrProgram *program, GPtrArray *component, bool cancels) {
    bool is_cycle = scc_is_cycle(component, get_callees);
    PlannedFunction all = {.unwinds = scan_component(program, component),
                           .suspends = ((PlannedFunction *)component->pdata[0])->suspends};
    bool grows = is_cycle;
    EACH (PlannedFunction *, function, component) {

        grows |= function->has_arrays;
        EACH (PlannedFunction *, callee, function->callees) {

            all.unwinds |= callee->unwinds;
            all.uses_pool[AREA_WORK] |= callee->uses_pool[AREA_WORK];
            all.uses_pool[AREA_TASK] |= callee->uses_pool[AREA_TASK];
        }
    }
    grows &= program->settings->hosted;
    all.uses_pool[function_get_area(&all)] |= grows;
    EACH (PlannedFunction *, function, component) {

        function->unwinds = all.unwinds || (function->in_task && grows) ||
                            (cancels && all.suspends && program_may_cancel(program, function));
        function->uses_pool[AREA_WORK] = all.uses_pool[AREA_WORK];
        function->uses_pool[AREA_TASK] = all.uses_pool[AREA_TASK];
        CloneGroup *clone_group = function->clone_group;
        clone_group->tasks_keep_jumps |=
            function->in_task && function->suspends && function->calls_setjmp;
        clone_group->uses_work_pool |= function->uses_pool[AREA_WORK];

        clone_group->tasks_use_work_pool |= function->in_task && function->uses_pool[AREA_WORK];
        clone_group->tasks_use_pool |= function->in_task && function->uses_pool[AREA_TASK];
    }
    if (is_cycle)
        add_cycle(program, component);
}

// Adds to the set all that its members call.
static void close_over_calls(const IrProgram *program, GHashTable *set) {
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    EACH (PlannedFunction *, function, program->functions)
        if (g_hash_table_contains(set, function))
            g_ptr_array_add(pending, function);
    EACH (PlannedFunction *, function, pending)
        EACH (PlannedFunction *, callee, function->callees)
            if (g_hash_table_add(set, callee))
                g_ptr_array_add(pending, callee);
}

void compute_effects(IrProgram *program) {
    g_autoptr(Arena) arena = arena_new();
    GHashTable *in_task = arena_new_table(arena), *outside = arena_new_table(arena);
    GHashTable *guarded = arena_new_table(arena); // some caller has a cleanup
    EACH (ProgramEntry *, entry, program->entries)
        g_hash_table_add(entry->is_task ? in_task : outside, entry->function);
    EACH (PlannedFunction *, function, program->functions)
        EACH_USE (use, function->body)
            if (LLVMIsAInvokeInst(LLVMGetUser(use)))
                g_hash_table_add(guarded, function);
    close_over_calls(program, in_task);
    close_over_calls(program, outside);
    close_over_calls(program, guarded);
    EACH (PlannedFunction *, function, program->functions) {
        function->in_task = g_hash_table_contains(in_task, function);
        function->outside_task = g_hash_table_contains(outside, function);
    }
    program->components = scc_find(program->ir->arena, program->functions, get_callees);
    bool cancels = ir_uses_function(program->ir, "ns_cancel");
    EACH (GPtrArray *, component, program->components)
        propagate_effects(program, component, cancels);
    EACH (PlannedFunction *, function, program->functions)
        function->unwinds &= g_hash_table_contains(guarded, function);
}
