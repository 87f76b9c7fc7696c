// Groups the functions of a clone group into islands, along the calls that are likely to run most.
#include "ir/debug.h"
#include "layout/layout.h"
#include "lower/internal.h"

#include <string.h>

// In instructions. The back end's time is superlinear in a function's size, and a transfer is cheap
// only where it is a tail jump. The extra time is proportional to the clone group's size times its
// islands' size, so a small clone group can have larger islands.
constexpr int MAX_EXTRA_TIME = 250000000;
constexpr int ISLAND_WITH_JUMPS = 4000;
constexpr int ISLAND_WITH_LOOP = 20000;

typedef struct Cluster {
    struct Cluster *parent;
    const char *merge_key;
    uint64_t size;
    Island *island;
} Cluster;

static Cluster *find_root(Cluster *cluster) {
    while (cluster->parent) {
        if (cluster->parent->parent)
            cluster->parent = cluster->parent->parent;
        cluster = cluster->parent;
    }
    return cluster;
}

static bool merge_clusters(Cluster *a, Cluster *b, uint64_t limit) {
    a = find_root(a);
    b = find_root(b);
    if (a != b && a->size + b->size <= limit && g_str_equal(a->merge_key, b->merge_key)) {
        b->parent = a;
        a->size += b->size;
    }
    return find_root(b) == a;
}

// Functions of one kind can be compiled as one function.
static const char *get_merge_key(const Ir *ir, Arena *arena, IrValue body) {
    static const char *const keys[] = {
        "target-cpu",      "target-features", "denormal-fp-math",       "unsafe-fp-math",
        "no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"};
    GString *merge_key = g_string_new(LLVMGetSection(body));
    g_string_append_printf(merge_key, " %d %d", ir_has_attribute(body, "optnone"),
                           ir_has_attribute(body, "strictfp"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_string_append_printf(
            merge_key, " %p",
            (void *)LLVMGetStringAttributeAtIndex(body, IR_FUNCTION, keys[i], strlen(keys[i])));
    // Wide vectors are passed to native functions in a way that depends on this.
    const char *width = ir_get_string_attribute(ir, body, "min-legal-vector-width");
    if (width && g_ascii_strtoull(width, nullptr, 10) > 256)
        g_string_append(merge_key, width);
    return arena_adopt(arena, g_string_free(merge_key, FALSE), g_free);
}

static gint compare_frequencies(gconstpointer left, gconstpointer right, gpointer lowering) {
    double a = lowering_get_frequency(lowering, *(CallSite *const *)left);
    double b = lowering_get_frequency(lowering, *(CallSite *const *)right);
    return (a < b) - (a > b);
}

static void inherit_from_members(Island *island) {
    bool for_size = true, for_least_size = true;
    EACH (PlannedFunction *, function, island->functions) {
        for_size &= ir_has_attribute(function->body, "optsize");
        for_least_size &= ir_has_attribute(function->body, "minsize");
        if (ir_has_attribute(function->body, "null_pointer_is_valid"))
            ir_add_attribute(island->function, IR_FUNCTION, "null_pointer_is_valid", 0);
    }
    ir_inherit_attributes(island->function, ((PlannedFunction *)island->functions->pdata[0])->body);
    if (!for_size)
        ir_remove_attribute(island->function, IR_FUNCTION, "optsize");
    if (!for_least_size)
        ir_remove_attribute(island->function, IR_FUNCTION, "minsize");
}

static IrValue new_island_function(Lowering *lowering, const IslandGroup *island_group,
                                   const char *name) {
    IrValue function = ir_new_function(lowering->ir, name, island_group->signature);
    if (!island_group->is_inlined)
        LLVMSetFunctionCallConv(function, lowering->settings->target->island_convention);
    if (!lowering->settings->native_unwinding)
        ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
    return function;
}

static void open_island(Lowering *lowering, Island *island) {
    Ir *ir = lowering->ir;
    const IslandGroup *island_group = island->island_group;
    const PlannedFunction *largest = island->functions->pdata[0];
    EACH (PlannedFunction *, function, island->functions)
        if (largest->is_dispatcher || (!function->is_dispatcher && function->size > largest->size))
            largest = function;
    IrValue llvm_function = island->function = new_island_function(
        lowering, island->island_group, arena_printf(ir->arena, "ns.island.%s", largest->name));
    inherit_from_members(island);
    if (island_group->is_inlined)
        ir_add_attribute(llvm_function, IR_FUNCTION, "alwaysinline", 0);
    island->transfer = island_group->is_inlined ? LLVMGetLastParam(llvm_function)
                                                : island_get_base(island, AREA_WORK);
    EACH (PlannedFunction *, function, island->functions)
        if (LLVMGetSubprogram(function->body) && !LLVMGetSubprogram(llvm_function))
            debug_add_subprogram(ir, llvm_function, LLVMGetSubprogram(function->body),
                                 ir_get_name(llvm_function));
    bool has_cells = LLVMGetSubprogram(llvm_function) && lowering->settings->debug &&
                     !lowering->settings->portable;
    for (FrameArea area = AREA_WORK; has_cells && area <= AREA_POOL; area++) {
        island->cells[area] = ir_new_alloca(ir, ir->pointer, 0);
        if (area != AREA_POOL)
            LLVMSetVolatile(ir_build_store(ir, island_get_base(island, area), island->cells[area]),
                            true);
    }
    // Unless the island's index is masked out, `check` takes it for part of the jump table's
    // address.
    IrValue label = LLVMGetParam(llvm_function, ISLAND_LABEL);
    island->masks_index = island->index && !lowering->settings->hosted;
    if (island->masks_index)
        label = LLVMBuildAnd(
            ir->builder, label,
            LLVMConstInt(island_group->label_type, (1ULL << island_group->label_bits) - 1, false),
            "");
    island->dispatch = ir_build_exhaustive_switch(ir, label);
}

static void describe_transfer(Lowering *lowering, IslandGroup *island_group) {
    Ir *ir = lowering->ir;

    const PlannedFunction *any = island_group->clone_group->functions->pdata[0];
    island_group->is_inlined = island_group->islands->len == 1 &&
                               !island_group->clone_group->calls_setjmp &&
                               (island_group->clone_group->entries->len == 1 ||
                                !island_group->clone_group->has_native_entries) &&
                               !ir_has_attribute(any->body, "optnone");
    island_group->target = lowering->settings->target;
    island_group->words = island_group->is_inlined ? 0 : island_group->target->island_words;
    island_group->label_type = ir->integer;
    island_group->label_bits =
        LLVMGetIntTypeWidth(island_group->label_type) - g_bit_storage(island_group->islands->len);
    island_group->setjmps = arena_new_list(ir->arena);
    IrType types[MAX_ISLAND_PARAMETERS] = {ir->pointer, ir->pointer, island_group->label_type};
    unsigned count = ISLAND_WORDS;
    while (count < ISLAND_WORDS + island_group->words)
        types[count++] = ir->word;
    if (island_group->is_inlined)
        types[count++] = ir->pointer;
    island_group->signature = LLVMFunctionType(island_group->label_type, types, count, false);
}

static void form_clusters(Lowering *lowering, const IslandGroup *island_group,
                          GHashTable *clusters) {
    const Settings *settings = lowering->settings;
    bool jumps = settings->target->tail_jumps;
    uint64_t total = 0;
    EACH (PlannedFunction *, function, island_group->clone_group->functions)
        total += function->size;
    uint64_t affordable = CLAMP(MAX_EXTRA_TIME / (total + 1), ISLAND_WITH_JUMPS, ISLAND_WITH_LOOP);
    uint64_t limit = settings->island_size ? settings->island_size
                     : jumps               ? affordable
                                           : ISLAND_WITH_LOOP;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    EACH (PlannedFunction *, function, island_group->clone_group->functions)
        EACH (CallSite *, site, function->sites)
            if (site->callee)
                g_ptr_array_add(sites, site);
    g_ptr_array_sort_with_data(sites, compare_frequencies, lowering);
    EACH (CallSite *, site, sites)
        merge_clusters(g_hash_table_lookup(clusters, site->caller),
                       g_hash_table_lookup(clusters, site->callee), limit);
    if (jumps)
        return;
    g_autoptr(GHashTable) filling = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (PlannedFunction *, function, island_group->clone_group->functions) {
        Cluster *own = g_hash_table_lookup(clusters, function);
        Cluster *open = g_hash_table_lookup(filling, own->merge_key);
        if (!open || !merge_clusters(open, own, limit))
            g_hash_table_insert(filling, (char *)own->merge_key, own);
    }
}

void islands_form(Lowering *lowering, IslandGroup *island_group) {
    Ir *ir = lowering->ir;
    g_autoptr(Arena) arena = arena_new();
    GHashTable *clusters = arena_new_table(arena);
    EACH (PlannedFunction *, function, island_group->clone_group->functions) {
        Cluster *own = ARENA_NEW(arena, Cluster, 1);
        *own = (Cluster){.merge_key = get_merge_key(ir, arena, function->body),
                         .size = function->size};
        g_hash_table_insert(clusters, function, own);
    }
    form_clusters(lowering, island_group, clusters);
    EACH (PlannedFunction *, function, island_group->clone_group->functions) {
        Cluster *root = find_root(g_hash_table_lookup(clusters, function));
        if (!root->island) {
            root->island = ARENA_NEW(ir->arena, Island, 1);
            *root->island = (Island){
                .island_group = island_group,
                .functions = arena_new_list(ir->arena),
                .labelled = arena_new_list(ir->arena),
                .index = island_group->islands->len,
                .label_count = MAX(island_group->clone_group->end_state, STATE_FIRST_WAITING)};
            g_ptr_array_add(island_group->islands, root->island);
        }
        lowering->functions[function->index].island = root->island;
        g_ptr_array_add(root->island->functions, function);
    }

    describe_transfer(lowering, island_group);
    EACH (Island *, island, island_group->islands)
        open_island(lowering, island);
}

IrValue island_get_base(const Island *island, FrameArea area) {
    return LLVMGetParam(island->function, area == AREA_WORK ? ISLAND_WORK : ISLAND_TASK);
}

IrValue island_get_pool(Ir *ir, const Island *island, FrameArea area) {
    return ir_build_offset(ir, island_get_base(island, area),
                           (int64_t)TASK_POOL_WORD * ir->word_bytes);
}

static void build_dispatcher(Lowering *lowering, const IslandGroup *island_group,
                             IrValue dispatcher) {
    Ir *ir = lowering->ir;
    IrValue arguments[MAX_ISLAND_PARAMETERS];
    LLVMGetParams(dispatcher, arguments);
    IrBlock start = ir_get_insert_block(ir), again = ir_new_block(ir), done = ir_new_block(ir);
    ir_build_join(ir, again);
    IrValue label = LLVMBuildPhi(ir->builder, island_group->label_type, "");
    LLVMAddIncoming(label, &arguments[ISLAND_LABEL], &start, 1);
    arguments[ISLAND_LABEL] = label;
    IrValue shift = LLVMConstInt(island_group->label_type, island_group->label_bits, false);
    IrValue choice = ir_build_exhaustive_switch(ir, LLVMBuildLShr(ir->builder, label, shift, ""));
    ir_position_at_end(ir, done);
    IrValue next = LLVMBuildPhi(ir->builder, island_group->label_type, "");
    IrValue is_outcome =
        LLVMBuildICmp(ir->builder, LLVMIntULE, next,
                      LLVMConstInt(island_group->label_type, OUTCOME_SETJMP, false), "");
    IrBlock continue_block = ir_build_if(ir, is_outcome);
    LLVMBuildRet(ir->builder, next);
    ir_position_at_end(ir, continue_block);
    LLVMBuildBr(ir->builder, again);
    LLVMAddIncoming(label, &next, &continue_block, 1);
    EACH (Island *, island, island_group->islands) {
        ir_add_case(ir, choice, island->index);
        IrValue call = ir_build_call(ir, island->function, arguments, LLVMCountParams(dispatcher));
        if (lowering->settings->target->tail_jumps) {
            LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
            LLVMBuildRet(ir->builder, call);
        } else {
            LLVMAddIncoming(next, &call, &(IrBlock){ir_get_insert_block(ir)}, 1);
            LLVMBuildBr(ir->builder, done);
        }
    }
}

IrValue islands_get_dispatcher(Lowering *lowering, IslandGroup *island_group) {
    const Island *first = island_group->islands->pdata[0];
    if (island_group->islands->len == 1)
        return first->function;
    if (!island_group->dispatcher) {
        IrBlock caller = ir_get_insert_block(lowering->ir);
        island_group->dispatcher = new_island_function(lowering, island_group, "ns.dispatch");
        ir_inherit_attributes(
            island_group->dispatcher,
            ((ProgramEntry *)island_group->clone_group->entries->pdata[0])->function->body);
        build_dispatcher(lowering, island_group, island_group->dispatcher);
        ir_position_at_end(lowering->ir, caller);
    }
    return island_group->dispatcher;
}
