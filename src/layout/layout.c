#include "layout/layout.h"

#include "ir/debug.h"
#include "layout/internal.h"
#include "support/diag.h"
#include "support/scc.h"
#include "transform/prepare/markers.h"

constexpr int NAMING_DEPTH = 3;
// What a cycle can use on a host before it needs the pool. Every instance of a task pays for its
// first segment, so that holds only a few small activations.
constexpr int FIRST_SEGMENT_BYTES = 1024;
constexpr int TASK_FIRST_SEGMENT_BYTES = 96;

// The binding of a value or, failing that, of what it was plainly made from.
static const DebugBinding *find_binding(const Planner *planner, IrValue value) {
    for (int depth = 0; value && depth < NAMING_DEPTH; depth++) {
        const DebugBinding *binding = g_hash_table_lookup(planner->bindings, value);
        if (binding)
            return binding;
        value =
            LLVMIsACastInst(value) || LLVMIsAFreezeInst(value) ? LLVMGetOperand(value, 0) : nullptr;
    }
    return nullptr;
}

LayoutVariable *planner_add_variable(Planner *planner, IrValue alloca, IrValue holds) {
    Ir *ir = planner->ir;
    const DebugBinding *binding = find_binding(planner, holds);
    const char *name = binding ? debug_get_variable_name(ir, binding) : nullptr;
    FrameSlot *slot = ARENA_NEW(ir->arena, FrameSlot, 1);
    *slot = (FrameSlot){.name = holds == planner->function->return_index ||
                                        holds == planner->function->return_address
                                    ? "(return address)"
                                : name ? name
                                       : "(temporary)",
                        .location = binding ? debug_get_variable_location(ir, binding)
                                            : debug_get_location(ir, holds),
                        .size = MAX(ir_get_alloca_size(ir, alloca), 1),
                        .alignment = LLVMGetAlignment(alloca),
                        .live = arena_new_array(ir->arena, sizeof(Interval)),
                        .value = alloca};
    g_ptr_array_add(planner->frame->slots, slot);
    g_hash_table_insert(planner->slots, alloca, slot);

    Arena *arena = planner->arena;
    LayoutVariable *variable = ARENA_NEW(arena, LayoutVariable, 1);
    *variable = (LayoutVariable){.slot = slot,
                                 .reads = arena_new_list(arena),
                                 .overwrites = arena_new_list(arena),
                                 .starts = arena_new_list(arena),
                                 .ends = arena_new_list(arena),
                                 .derived = arena_new_list(arena),
                                 .holders = arena_new_list(arena)};
    g_ptr_array_add(planner->variables, variable);
    return variable;
}

static void describe_sites(Planner *planner) {
    ProgramLayout *layout = planner->layout;
    EACH (const CallSite *, site, planner->function->sites) {
        CfgBlock *block = cfg_find_parent_block(planner->cfg, site->call);
        planner_get_block(planner, block)->site = site;
        EACH (CfgBlock *, next, block->successors)
            planner_get_block(planner, next)->is_continuation = true;
        layout->site_weights[site->index] = block->frequency;
        layout->calls[site->index] =
            (FrameCall){.callee = site->callee ? &layout->frames[site->callee->index] : nullptr,
                        .is_tail = site->kind == SITE_TAIL};
    }
    EACH (CfgBlock *, block, planner->cfg->blocks) {
        const CallSite *site = planner_get_block(planner, block)->site;
        if (site && site->kind != SITE_SETJMP)
            g_ptr_array_add(planner->frame->calls, &layout->calls[site->index]);
    }
}

static void index_phi_operands(Planner *planner) {
    EACH_BLOCK (block, planner->function->body)
        EACH_INSTRUCTION (phi, block)
            for (unsigned i = 0; LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++)
                g_hash_table_insert(planner->phi_sources, LLVMGetOperandUse(phi, i),
                                    cfg_find_block(planner->cfg, LLVMGetIncomingBlock(phi, i)));
}

static void describe_frame(ProgramLayout *layout, const PlannedFunction *function) {
    const IrProgram *program = layout->program;
    Ir *ir = program->ir;
    g_autoptr(Arena) arena = arena_new();
    Planner planner = {.layout = layout,
                       .frame = &layout->frames[function->index],
                       .ir = ir,
                       .function = function,
                       .arena = arena,
                       .cfg = cfg_build(arena, function->body),
                       .bindings = arena_new_table(arena),
                       .slots = arena_new_table(arena),
                       .phi_sources = arena_new_table(arena),
                       .variables = arena_new_list(arena)};
    planner.facts = ARENA_NEW(arena, PlannerBlock, planner.cfg->blocks->len);
    *planner.frame =
        (Frame){.slots = arena_new_list(ir->arena),
                .calls = arena_new_list(ir->arena),
                .suspends = function->suspends,
                .is_dispatcher = function->is_dispatcher,
                .task_header = function->suspends ? ir_get_size(ir, program->state_type) : 0,
                .cycle = function->cycle ? &layout->cycles[function->cycle->index] : nullptr};
    cfg_estimate_frequencies(ir, planner.cfg);
    cfg_annotate_branches(ir, planner.cfg);
    describe_sites(&planner);
    // The first binding of a value is its own; later ones are those of inlined parameters.
    EACH_BLOCK (block, function->body)
        EACH_INSTRUCTION (instruction, block)
            EACH_DEBUG_RECORD (record, instruction) {
                DebugBinding *binding = ARENA_NEW(arena, DebugBinding, 1);
                *binding = debug_read_binding(ir, record);
                if (!g_hash_table_contains(planner.bindings, binding->value))
                    g_hash_table_insert(planner.bindings, binding->value, binding);
            }
    index_phi_operands(&planner);
    spill_recompute(&planner);
    liveness_find_uses(&planner);
    spill_values(&planner);
    liveness_compute(&planner);
}

unsigned layout_get_task_argument_offset(const IrProgram *program) {
    const Ir *ir = program->ir;
    return align_up(ir_get_size(ir, program->state_type),
                    LLVMABIAlignmentOfType(ir->layout, ir->pointer));
}

TaskLayout layout_get_task(const ProgramLayout *layout, const ProgramEntry *entry) {
    const IrProgram *program = layout->program;
    const Ir *ir = program->ir;
    const CloneGroup *clone_group = entry->function->clone_group;
    const FrameFootprint *slots = &layout_get_frame(layout, entry->function)->uses[AREA_TASK];
    unsigned given = program->settings->target->malloc_alignment;
    int words =
        clone_group->tasks_keep_jumps ? -TASK_RECORDS_WORD
        : clone_group->tasks_use_pool || (!entry->is_task && entry->function->uses_pool[AREA_TASK])
            ? -TASK_POOL_WORD
            : 0;
    TaskLayout task_layout = {
        .alignment = MAX(slots->alignment, LLVMABIAlignmentOfType(ir->layout, ir->pointer))};
    task_layout.realigns = task_layout.alignment > given;
    unsigned granule = MIN(task_layout.alignment, given);
    task_layout.prefix = align_up((uint64_t)words * ir->word_bytes, granule);
    task_layout.size =
        task_layout.prefix + task_layout.alignment - granule +
        align_up(MAX(slots->size, layout_get_task_argument_offset(program) + ir->word_bytes),
                 granule);
    return task_layout;
}

// Functions are laid out after their callees, and after the tasks whose memory they hold.
typedef struct {
    PlannedFunction *function;
    GPtrArray *dependencies; // LayoutJob
    GPtrArray *markers;      // of its NS_TASK_MEMORY
} LayoutJob;

static const GPtrArray *get_dependencies(void *job) {
    return ((LayoutJob *)job)->dependencies;
}

static IrValue size_task_memory(const ProgramLayout *layout, IrValue marker) {
    const IrProgram *program = layout->program;
    TaskMemoryMarker memory = markers_get_task_memory(marker);
    TaskLayout task_layout =
        layout_get_task(layout, g_hash_table_lookup(program->tasks, memory.function));
    return markers_size_task_memory(
        program->ir, &memory, task_layout.size * memory.count,
        MIN(task_layout.alignment, program->settings->target->malloc_alignment));
}

static bool lay_out_component(ProgramLayout *layout, const GPtrArray *jobs) {
    const IrProgram *program = layout->program;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    EACH (LayoutJob *, job, jobs) {
        EACH (IrValue, marker, job->markers) {
            ProgramEntry *task =
                g_hash_table_lookup(program->tasks, markers_get_task_memory(marker).function);
            if (!layout_get_frame(layout, task->function)->uses[AREA_TASK].intervals) {
                diag_error(debug_get_location(program->ir, marker),
                           "this memory for '%s' is part of that same task, so it has no size; "
                           "take it from malloc, or use an array of ns_task_size(%s) bytes",
                           task->symbol->name, task->symbol->name);
                return false;
            }
            size_task_memory(layout, marker);
        }
        describe_frame(layout, job->function);
        g_ptr_array_add(frames, &layout->frames[job->function->index]);
    }
    layout_frames(program->ir->arena, frames);
    return true;
}

static bool lay_out_all(ProgramLayout *layout) {
    const IrProgram *program = layout->program;
    g_autoptr(Arena) arena = arena_new();
    GHashTable *job_of = arena_new_table(arena);
    GPtrArray *jobs = arena_new_list(arena), *elsewhere = arena_new_list(arena);
    EACH (PlannedFunction *, function, program->functions) {
        LayoutJob *job = ARENA_NEW(arena, LayoutJob, 1);
        *job = (LayoutJob){function, arena_new_list(arena), arena_new_list(arena)};
        g_hash_table_insert(job_of, function->body, job);
        g_ptr_array_add(jobs, job);
    }
    EACH (LayoutJob *, job, jobs)
        EACH (PlannedFunction *, callee, job->function->callees)
            g_ptr_array_add(job->dependencies, g_hash_table_lookup(job_of, callee->body));
    g_autoptr(GPtrArray) markers = ir_list_calls_to(program->ir, TASK_MEMORY_MARKER);
    EACH (IrValue, marker, markers) {
        ProgramEntry *task =
            g_hash_table_lookup(program->tasks, markers_get_task_memory(marker).function);
        if (!task) {
            diag_error(debug_get_location(program->ir, marker),
                       "NS_TASK_MEMORY needs a function of the program's own, compiled by nostack");
            return false;
        }
        LayoutJob *job = g_hash_table_lookup(job_of, ir_get_parent_function(marker));
        g_ptr_array_add(job ? job->markers : elsewhere, marker);
        if (job)
            g_ptr_array_add(job->dependencies, g_hash_table_lookup(job_of, task->function->body));
    }
    GPtrArray *components = scc_find(arena, jobs, get_dependencies);
    EACH (GPtrArray *, component, components)
        if (!lay_out_component(layout, component))
            return false;
    EACH (IrValue, marker, elsewhere) {
        ProgramEntry *task =
            g_hash_table_lookup(program->tasks, markers_get_task_memory(marker).function);
        IrValue memory = size_task_memory(layout, marker);
        if (!LLVMIsAGlobalVariable(memory))
            continue;
        StaticTaskMemory *named = ARENA_NEW(program->ir->arena, StaticTaskMemory, 1);
        *named =
            (StaticTaskMemory){arena_printf(program->ir->arena, "%s", ir_get_name(memory)), task};
        g_ptr_array_add(layout->static_memories, named);
        const char *section = LLVMGetSection(memory);
        if (program->settings->frame_section && !(section && *section))
            LLVMSetSection(memory, program->settings->frame_section);
    }
    return true;
}

static bool check_task_limit(const ProgramLayout *layout, const ProgramEntry *task) {
    const IrProgram *program = layout->program;
    uint64_t limit = markers_get_number(program->ir, task->symbol->function, TASK_LIMIT_ATTRIBUTE);
    uint64_t size = layout_get_task(layout, task).size;
    if (!limit || size <= limit)
        return true;
    diag_error(task->function->location,
               "the task '%s' takes %" G_GUINT64_FORMAT
               " bytes, and its limit is %" G_GUINT64_FORMAT,
               task->symbol->name, size, limit);
    g_autoptr(GArray) live_slots =
        layout_find_worst_case(layout, task->function, AREA_TASK, nullptr);
    for (guint i = 0; i < live_slots->len; i++) {
        LiveSlot live = g_array_index(live_slots, LiveSlot, i);
        const char *wait = live.site ? live.site->location : nullptr;
        diag_note(live.slot->location ? live.slot->location : live.function->location,
                  "%" G_GUINT64_FORMAT " bytes for '%s' in '%s'%s%s", live.slot->size,
                  live.slot->name, live.function->name, wait ? ", kept across the wait at " : "",
                  wait ? wait : "");
    }
    return false;
}

// The header holds the pool pointer while control is outside the cycle and, on a host, its limit.
static CycleLayout describe_cycle(const IrProgram *program, const CallCycle *cycle) {
    const Ir *ir = program->ir;
    const PlannedFunction *member = cycle->members->pdata[0];
    return (CycleLayout){
        .depth = cycle->max_depth,
        .header_bytes = (uint64_t)ir->word_bytes * (program->settings->hosted ? 2 : 1),
        .initial_bytes = member->suspends ? TASK_FIRST_SEGMENT_BYTES : FIRST_SEGMENT_BYTES,
        .block = {.name = cycle->name,
                  .alignment = LLVMABIAlignmentOfType(ir->layout, ir->pointer)}};
}

const ProgramLayout *layout_program(const IrProgram *program) {
    Arena *arena = program->ir->arena;
    ProgramLayout *layout = ARENA_NEW(arena, ProgramLayout, 1);
    *layout =
        (ProgramLayout){.program = program,
                        .frames = ARENA_NEW(arena, Frame, program->functions->len),
                        .cycles = ARENA_NEW(arena, CycleLayout, program->cycles->len),
                        .calls = ARENA_NEW(arena, FrameCall, program->sites->len),
                        .site_weights = ARENA_NEW(arena, double, program->sites->len),
                        .task_work = ARENA_NEW(arena, FrameFootprint, program->clone_groups->len),
                        .static_memories = arena_new_list(arena)};
    EACH (const CallCycle *, cycle, program->cycles)
        layout->cycles[cycle->index] = describe_cycle(program, cycle);
    if (!lay_out_all(layout))
        return nullptr;
    bool is_within_limits = true;
    EACH (const ProgramEntry *, entry, program->entries)
        if (entry->is_task) {
            is_within_limits &= check_task_limit(layout, entry);
            FrameFootprint *largest = &layout->task_work[entry->function->clone_group->index];
            const FrameFootprint *own = &layout_get_frame(layout, entry->function)->uses[AREA_WORK];
            largest->size = MAX(largest->size, own->size);
            largest->alignment = MAX(largest->alignment, own->alignment);
        }
    layout_assert_valid(layout);
    return is_within_limits ? layout : nullptr;
}
