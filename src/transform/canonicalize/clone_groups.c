// Finds the entries, and partitions them into clone groups, each with its own copy of what it jumps
// to.
//
// On a host, a small task or callback has its own group, so that it becomes one function. On a
// board, the entries of each region have one, and so do the tasks of each nesting level.
#include "ir/debug.h"
#include "transform/canonicalize/internal.h"

#include <string.h>

// In instructions.
constexpr int SMALL_TASK = 1500;
constexpr int SMALL_CALLBACK = 150;
constexpr int CLONING_BUDGET = 12000;

static ProgramEntry *add_entry(const Canonicalizer *canonicalizer, const GraphNode *node,
                               bool is_task) {
    IrProgram *program = canonicalizer->program;
    ProgramEntry *entry = ARENA_NEW(program->ir->arena, ProgramEntry, 1);
    *entry =
        (ProgramEntry){.symbol = canonicalize_get_symbol(canonicalizer, node),
                       .function = g_hash_table_lookup(canonicalizer->by_function, node->function),
                       .is_task = is_task};
    entry->is_static = !is_task && !node->address_taken && !node->callers->len &&
                       g_str_equal(ir_get_name(node->function), "main");
    g_ptr_array_add(program->entries, entry);
    if (is_task)
        g_hash_table_insert(program->tasks, node->function, entry);
    return entry;
}

static CloneGroup *new_clone_group(IrProgram *program) {
    Arena *arena = program->ir->arena;
    CloneGroup *clone_group = ARENA_NEW(arena, CloneGroup, 1);
    *clone_group =
        (CloneGroup){.entries = arena_new_list(arena), .functions = arena_new_list(arena)};
    g_ptr_array_add(program->clone_groups, clone_group);
    return clone_group;
}

static CloneGroup *get_level_group(IrProgram *program, GPtrArray *clone_groups, unsigned level) {
    if (level >= clone_groups->len)
        g_ptr_array_set_size(clone_groups, (gint)level + 1);
    if (!clone_groups->pdata[level])
        clone_groups->pdata[level] = new_clone_group(program);
    CloneGroup *clone_group = clone_groups->pdata[level];
    clone_group->level = level;
    return clone_group;
}

// Lists what the entries reach, and returns its size. Gives up soon after passing the limit.
static uint64_t collect_reachable(ProgramEntry **entries, unsigned count, uint64_t limit,
                                  GPtrArray *reached) {
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    for (unsigned i = 0; i < count; i++)
        if (g_hash_table_add(seen, entries[i]->function))
            g_ptr_array_add(reached, entries[i]->function);
    uint64_t size = 0;
    EACH (PlannedFunction *, function, reached) {
        size += function->size;
        if (size > limit)
            break;
        EACH (PlannedFunction *, callee, function->callees)
            if (g_hash_table_add(seen, callee))
                g_ptr_array_add(reached, callee);
    }
    return size;
}

// A second copy would define the label twice.
static bool defines_assembly_label(const PlannedFunction *function) {
    EACH_BLOCK (block, function->body)
        EACH_INSTRUCTION (instruction, block) {
            IrValue callee = ir_is_call(instruction) ? LLVMGetCalledValue(instruction) : nullptr;
            size_t length;
            if (LLVMIsAInlineAsm(callee) && strchr(LLVMGetInlineAsmAsmString(callee, &length), ':'))
                return true;
        }
    return false;
}

static bool should_clone(const IrProgram *program, ProgramEntry *entry, uint64_t *budget) {

    if (program->settings->level == '0' || entry->is_static ||
        !(entry->is_task || entry->symbol->escapes))
        return false;
    uint64_t limit = MIN(*budget, entry->is_task ? SMALL_TASK : SMALL_CALLBACK);
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    uint64_t size = collect_reachable(&entry, 1, limit, reached);
    if (size > limit)
        return false;
    EACH (PlannedFunction *, function, reached)
        if (defines_assembly_label(function))
            return false;
    *budget -= size;
    return true;
}

static PlannedFunction *clone_function(IrProgram *program, const PlannedFunction *original) {
    Ir *ir = program->ir;
    IrValue body = LLVMAddFunction(ir->module, "", LLVMGlobalGetValueType(original->body));
    ir_inherit_attributes(body, original->body);
    for (unsigned i = 1; i <= LLVMCountParams(body); i++)
        ir_copy_attributes(body, i, original->body, i);
    LLVMSetSubprogram(body, LLVMGetSubprogram(original->body));
    ir_clone_blocks(ir, body, original->body);
    PlannedFunction *copy =
        canonicalize_add_function(program, body, original->name, original->location);
    copy->size = original->size;
    copy->suspends = original->suspends;
    copy->is_dispatcher = original->is_dispatcher;
    g_ptr_array_extend(copy->callees, original->callees, nullptr, nullptr);
    g_hash_table_insert(program->by_body, body, copy);
    return copy;
}

// The last clone group that needs a function gets the original. `user_counts` counts those
// remaining.
static void assign_functions(IrProgram *program, CloneGroup *clone_group, GHashTable *user_counts) {
    g_autoptr(GHashTable) own = g_hash_table_new(nullptr, nullptr);
    EACH_INDEXED (PlannedFunction *, original, original_index, clone_group->functions) {
        guint others = GPOINTER_TO_UINT(g_hash_table_lookup(user_counts, original)) - 1;
        g_hash_table_insert(user_counts, original, GUINT_TO_POINTER(others));
        PlannedFunction *function = others ? clone_function(program, original) : original;
        function->clone_group = clone_group;
        g_hash_table_insert(own, original, function);
        clone_group->functions->pdata[original_index] = function;
    }
    EACH (ProgramEntry *, entry, clone_group->entries)
        entry->function = g_hash_table_lookup(own, entry->function);
    EACH (PlannedFunction *, function, clone_group->functions) {
        EACH_INDEXED (PlannedFunction *, callee, callee_index, function->callees)
            function->callees->pdata[callee_index] = g_hash_table_lookup(own, callee);
        EACH_BLOCK (block, function->body)
            EACH_INSTRUCTION (call, block) {
                PlannedFunction *callee =
                    g_hash_table_lookup(own, program_find_callee(program, call));
                if (callee)
                    ir_set_callee(call, callee->body);
            }
    }
}

static void drop_unreached(IrProgram *program) {
    guint kept = 0;
    EACH (PlannedFunction *, function, program->functions) {
        if (function->clone_group) {
            program->functions->pdata[kept++] = function;
            continue;
        }
        g_hash_table_remove(program->by_body, function->body);
        LLVMReplaceAllUsesWith(function->body, LLVMGetPoison(LLVMTypeOf(function->body)));
        LLVMDeleteFunction(function->body);
    }
    g_ptr_array_set_size(program->functions, (gint)kept);
}

static CloneGroup *get_region_group(const Canonicalizer *canonicalizer, GHashTable *groups,
                                    const GraphNode *node) {
    const void *region = canonicalizer->regions ? canonicalizer->regions[node->index] : nullptr;
    CloneGroup *group = region ? g_hash_table_lookup(groups, region) : nullptr;
    if (!group)
        g_hash_table_insert(groups, (void *)region,
                            group = new_clone_group(canonicalizer->program));
    return group;
}

void form_clone_groups(const Canonicalizer *canonicalizer) {
    IrProgram *program = canonicalizer->program;
    const CallGraph *graph = canonicalizer->graph;
    EACH (const GraphNode *, node, graph->nodes) {
        if (!canonicalize_get_symbol(canonicalizer, node)->is_planned)
            continue;
        if (node->is_task)
            add_entry(canonicalizer, node, true);
        if (regions_is_called_natively(canonicalizer, node))
            add_entry(canonicalizer, node, false);
        else if (program->settings->hosted && program->settings->debug &&
                 !program->settings->portable && !node->suspends &&
                 ir_has_attribute(node->function, "optnone"))
            add_entry(canonicalizer, node, false)->is_for_debugger = true;
    }
    const unsigned *levels =
        program->settings->hosted ? nullptr : graph_compute_task_levels(program->ir, graph);
    g_autoptr(GPtrArray) level_groups = g_ptr_array_new();
    g_autoptr(GHashTable) region_groups = g_hash_table_new(nullptr, nullptr);
    uint64_t budget = CLONING_BUDGET;
    EACH (ProgramEntry *, entry, program->entries) {
        const GraphNode *node = graph_find_node(graph, entry->symbol->function);
        CloneGroup *clone_group;
        if (program->settings->hosted)
            clone_group = should_clone(program, entry, &budget)
                              ? new_clone_group(program)
                              : get_level_group(program, level_groups, 0);
        else
            clone_group = entry->is_task
                              ? get_level_group(program, level_groups, levels[node->index])
                              : get_region_group(canonicalizer, region_groups, node);
        g_ptr_array_add(clone_group->entries, entry);
        clone_group->has_tasks |= entry->is_task;
        clone_group->has_native_entries |= !entry->is_task;
    }
    g_autoptr(GHashTable) user_counts = g_hash_table_new(nullptr, nullptr);
    EACH (CloneGroup *, clone_group, program->clone_groups) {
        collect_reachable((ProgramEntry **)clone_group->entries->pdata, clone_group->entries->len,
                          UINT64_MAX, clone_group->functions);
        EACH (PlannedFunction *, function, clone_group->functions)
            g_hash_table_insert(
                user_counts, function,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(user_counts, function)) + 1));
    }
    EACH (CloneGroup *, clone_group, program->clone_groups)
        assign_functions(program, clone_group, user_counts);
    drop_unreached(program);
}
