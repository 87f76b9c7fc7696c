#include "ir/debug.h"
#include "lower/internal.h"
#include "support/diag.h"
#include "transform/prepare/markers.h"

#include <string.h>

// The estimated number of iterations of a cycle each time that it is entered.
#define CYCLE_ITERATIONS 8.0
#define MAX_FREQUENCY 1e15

static void estimate_frequencies(const Lowering *lowering) {
    EACH (const ProgramEntry *, entry, lowering->program->entries)
        lowering->functions[entry->function->index].frequency += 1;
    for (guint i = lowering->program->components->len; i-- > 0;) {
        GPtrArray *component = lowering->program->components->pdata[i];
        double entered = 0;
        EACH (const PlannedFunction *, function, component)
            entered = MIN(entered + lowering->functions[function->index].frequency, MAX_FREQUENCY);
        EACH (const PlannedFunction *, function, component)
            lowering->functions[function->index].frequency =
                function->cycle ? entered * CYCLE_ITERATIONS : entered;
        EACH (const PlannedFunction *, function, component)
            EACH (const CallSite *, site, function->sites)
                if (site->callee && !call_site_is_recursive(site))
                    lowering->functions[site->callee->index].frequency +=
                        lowering_get_frequency(lowering, site);
    }
}

static void lower_functions(Lowering *lowering) {
    EACH (IslandGroup *, island_group, lowering->island_groups)
        islands_form(lowering, island_group);
    exception_buffer_assign(lowering);
    EACH (const ReturnGroup *, group, lowering->program->return_groups)
        returns_assign_indices(lowering, group);
    trace_functions(lowering);
    EACH (const PlannedFunction *, function, lowering->program->functions) {
        calls_make_continuations(lowering, function);
        slots_assign_addresses(lowering, function);
    }
    EACH (const PlannedFunction *, function, lowering->program->functions)
        calls_lower(lowering, function);
    EACH (const ProgramEntry *, entry, lowering->program->entries)
        if (!entry->is_task)
            stubs_make_continuation(lowering, entry);
    EACH (IslandGroup *, island_group, lowering->island_groups)
        if (island_group->clone_group->has_tasks)
            resume_make_continuations(lowering, island_group);
    EACH (IslandGroup *, island_group, lowering->island_groups)
        EACH (Island *, island, island_group->islands)
            island_set_dispatch_weights(lowering->ir, island);
}

// The runtime reads these. No limit is more than half of all addresses.
static void define_pool_limits(const Lowering *lowering) {
    const Ir *ir = lowering->ir;
    if (!ir_uses_function(ir, "ns_pool_free"))
        return;
    uint64_t max_limit = LLVMConstIntGetZExtValue(LLVMConstAllOnes(ir->word)) / 2;
    IrValue limits = LLVMConstArray2(
        ir->word, VALUES(ir_const_word(ir, MIN(lowering->settings->pool_limit, max_limit)),
                         ir_const_word(ir, MIN(lowering->settings->task_pool_limit, max_limit))));
    IrValue global = LLVMAddGlobal(ir->module, LLVMTypeOf(limits), "ns_pool_limits");
    LLVMSetInitializer(global, limits);
    LLVMSetGlobalConstant(global, true);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

static void set_optnone(IrValue function, bool on) {
    if (on) {
        ir_add_attribute(function, IR_FUNCTION, "optnone", 0);
        ir_add_attribute(function, IR_FUNCTION, "noinline", 0);
    } else {
        ir_remove_attribute(function, IR_FUNCTION, "optnone");
    }
}

// LLVM's C API runs passes only on a whole module, but they skip what is marked optnone.
static void run_passes_on(Ir *ir, const GPtrArray *functions, const char *pipeline) {
    g_autoptr(GHashTable) chosen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) hidden = g_ptr_array_new();
    EACH (IrValue, function, functions)
        g_hash_table_add(chosen, function);
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && !g_hash_table_contains(chosen, function) &&
            !ir_has_attribute(function, "optnone")) {
            ir_add_attribute(function, IR_FUNCTION, "optnone", 0);
            g_ptr_array_add(hidden, function);
        }
    ir_run_passes(ir, pipeline, false);
    EACH (IrValue, function, hidden)
        set_optnone(function, false);
}

static void optimize_islands(const Lowering *lowering, const GPtrArray *inlining_targets) {
    Ir *ir = lowering->ir;
    g_autoptr(GPtrArray) unoptimized = g_ptr_array_new();
    EACH (IslandGroup *, island_group, lowering->island_groups)
        EACH (Island *, island, island_group->islands)
            if (ir_has_attribute(island->function, "optnone")) {
                set_optnone(island->function, false);
                g_ptr_array_add(unoptimized, island->function);
            }
    ir_run_passes(ir, "function(mem2reg)", false);
    EACH (IrValue, function, unoptimized)
        set_optnone(function, true);
    if (lowering->settings->verify)
        ir_verify(ir, "the lowering");
    if (lowering->settings->portable)
        return;
    g_autoptr(GPtrArray) resumes = ir_list_calls_to(ir, "ns_resume");
    g_autoptr(GPtrArray) schedulers = g_ptr_array_new();
    EACH (IrValue, call, resumes)
        g_ptr_array_add(schedulers, ir_get_parent_function(call));
    ir_run_passes(ir, "always-inline,function(simplifycfg)", false);
    // Where a resumer has been inlined, its outcome is a constant on each path.
    if (!lowering->settings->hosted)
        run_passes_on(ir, schedulers, "function(jump-threading)");
    // A resume has a switch on its state to thread through. Without one, that only costs flash.
    bool for_size =
        strchr("sz", lowering->settings->level) && !g_hash_table_size(lowering->program->tasks);
    run_passes_on(
        ir, inlining_targets,
        for_size ? "function(sroa,simplifycfg<sink-common-insts;hoist-common-insts>,adce)"
                 : "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,jump-threading,"
                   "simplifycfg,dse,adce)");
    ir_run_passes(ir, "globaldce", false);
}

static Lowering *new_lowering(const ProgramLayout *layout) {
    const IrProgram *program = layout->program;
    Arena *arena = program->ir->arena;
    Lowering *lowering = ARENA_NEW(arena, Lowering, 1);
    *lowering = (Lowering){.ir = program->ir,
                           .settings = program->settings,
                           .program = program,
                           .layout = layout,
                           .functions = ARENA_NEW(arena, LoweredFunction, program->functions->len),
                           .sites = ARENA_NEW(arena, LoweredSite, program->sites->len),
                           .returns = ARENA_NEW(arena, LoweredReturns, program->return_groups->len),
                           .island_groups = arena_new_list(arena),
                           .entries = ARENA_NEW(arena, Continuation *, program->entries->len),
                           .cycle_descriptions = ARENA_NEW(arena, IrValue, program->cycles->len)};
    EACH (const CloneGroup *, clone_group, program->clone_groups) {
        IslandGroup *island_group = ARENA_NEW(arena, IslandGroup, 1);
        *island_group = (IslandGroup){
            .clone_group = clone_group,
            .islands = arena_new_list(arena),
            .reserved_bytes = MAX(trace_get_reserved_bytes(lowering),
                                  clone_group->uses_work_pool ? program->ir->word_bytes : 0)};
        g_ptr_array_add(lowering->island_groups, island_group);
    }
    return lowering;
}

const EntryBlock *lower_program(const ProgramLayout *layout) {
    Lowering *lowering = new_lowering(layout);
    Ir *ir = lowering->ir;
    g_autoptr(GPtrArray) inlining_targets = g_ptr_array_new();
    estimate_frequencies(lowering);
    lower_functions(lowering);
    stubs_fill(lowering, inlining_targets);
    resume_define(lowering, inlining_targets);
    tasks_define(lowering);
    EACH (const PlannedFunction *, function, lowering->program->functions) {
        LLVMDeleteFunction(function->body);
    }
    define_pool_limits(lowering);
    trace_faults(lowering);
    markers_finish(ir);
    EACH_FUNCTION (llvm_function, ir)
        if (LLVMGetSubprogram(llvm_function) && !LLVMIsDeclaration(llvm_function))
            debug_fill_locations(ir, llvm_function);
    optimize_islands(lowering, inlining_targets);
    ASSERT(!ir_uses_function(ir, POOL_MARKER) && !ir_uses_function(ir, RECORDS_MARKER));
    EntryBlock *blocks = ARENA_NEW(ir->arena, EntryBlock, lowering->program->entries->len);
    EACH (const ProgramEntry *, entry, lowering->program->entries)
        blocks[entry->index] = activation_get_block(lowering, entry);
    return blocks;
}
