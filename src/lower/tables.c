// Writes the plan into a traced program, in the form that runtime/core/tables.h describes.
#include "lower/tables_internal.h"

#include "ir/debug.h"
#include "layout/layout.h"

#include <string.h>

struct Tables {
    Lowering *lowering;
    GArray *points, *functions, *locations, *spans;
    GString *texts;
    GHashTable *text_offsets, *location_indices, *point_indices; // by a text that describes the row
    GHashTable *by_location;
};

constexpr int NO_POINTERS = 1; // the empty list of spans

static unsigned look_up_index(GHashTable *table, const void *key) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static unsigned get_function_row(const PlannedFunction *function) {
    return function ? function->index + 1 : 0;
}

static unsigned add_row(GArray *table, const void *row) {
    return g_array_append_vals(table, row, 1)->len - 1;
}

// Adds the row, unless there is one like it.
static unsigned intern_row(GArray *table, GHashTable *numbers, const void *row) {
    GBytes *key = g_bytes_new(row, g_array_get_element_size(table));
    unsigned index = look_up_index(numbers, key);
    index = index ? index : add_row(table, row);
    g_hash_table_insert(numbers, key, GUINT_TO_POINTER(index));
    return index;
}

static unsigned intern_string(Tables *tables, const char *text) {
    unsigned offset = text ? look_up_index(tables->text_offsets, text) : 0;
    if (text && !offset) {
        offset = tables->texts->len;
        g_string_append_len(tables->texts, text, (gssize)strlen(text) + 1);
        g_hash_table_insert(tables->text_offsets, (char *)text, GUINT_TO_POINTER(offset));
    }
    return offset;
}

static unsigned add_location(Tables *tables, SourcePosition position, unsigned outer) {
    ns_location row = {intern_string(tables, position.function),
                       intern_string(tables, position.file), position.line, outer};
    return intern_row(tables->locations, tables->location_indices, &row);
}

static unsigned intern_debug_location(Tables *tables, LLVMMetadataRef location) {
    unsigned row = look_up_index(tables->by_location, location);
    if (location && !row) {
        row = add_location(tables, debug_get_position(tables->lowering->ir, location),
                           intern_debug_location(tables, LLVMDILocationGetInlinedAt(location)));
        g_hash_table_insert(tables->by_location, location, GUINT_TO_POINTER(row));
    }
    return row;
}

static unsigned intern_function_location(Tables *tables, IrValue function, const char *name) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    return add_location(tables,
                        subprogram ? debug_get_position(tables->lowering->ir, subprogram)
                                   : (SourcePosition){.function = name},
                        0);
}

static unsigned intern_instruction_location(Tables *tables, const PlannedFunction *function,
                                            IrValue instruction) {
    if (function && (function->is_dispatcher || g_str_has_prefix(function->name, "ns.")))
        return 0;
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    IrValue llvm_function = ir_get_parent_function(instruction);
    return location
               ? intern_debug_location(tables, location)
               : intern_function_location(tables, llvm_function,
                                          function ? function->name : ir_get_name(llvm_function));
}

static ns_span get_span(const FrameSlot *slot) {
    static const unsigned areas[] = {
        [AREA_WORK] = NS_AREA_WORK, [AREA_TASK] = NS_AREA_TASK, [AREA_POOL] = NS_AREA_POOL};
    return (ns_span){areas[slot->area], slot->offset, slot->size};
}

// The optimizer copies pointers as integers and as bytes, and a union has its first member's type.
static bool may_hold_pointer(const Ir *ir, IrType type) {
    if (ir_get_size(ir, type) < ir->word_bytes)
        return false;
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
           LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || type == ir->byte ||
           (kind == LLVMIntegerTypeKind && ir_get_size(ir, type) >= ir->word_bytes);
}

static unsigned end_list(Tables *tables, unsigned first) {
    if (first == tables->spans->len)
        return NO_POINTERS;
    add_row(tables->spans, &(ns_span){});
    return first;
}

static unsigned list_pointers(Tables *tables, const CallSite *site) {
    const Lowering *lowering = tables->lowering;
    unsigned first = tables->spans->len;
    if (lowering->program->walks_pointers)
        EACH (const FrameSlot *, slot, layout_get_frame(lowering->layout, site->caller)->slots) {
            ns_span span = get_span(slot);
            if (layout_is_live_at(slot, layout_get_call(lowering->layout, site)->position) &&
                may_hold_pointer(lowering->ir, LLVMGetAllocatedType(slot->value)))
                add_row(tables->spans, &span);
        }
    return end_list(tables, first);
}

static ns_point make_call_site_point(Tables *tables, const CallSite *site) {
    const Lowering *lowering = tables->lowering;
    const PlannedFunction *function = site->caller;
    return (ns_point){
        call_site_is_recursive(site) ? NS_POINT_RECURSIVE : NS_POINT_PLAIN,
        get_function_row(function), intern_instruction_location(tables, function, site->call),
        layout_get_call(lowering->layout, site)->pool_bytes, list_pointers(tables, site)};
}

static void describe_states(Tables *tables) {
    const Lowering *lowering = tables->lowering;
    g_array_set_size(tables->points, lowering->program->state_count);
    EACH (const PlannedFunction *, function, lowering->program->functions)
        EACH (const CallSite *, site, function->sites)
            if (site->state)
                g_array_index(tables->points, ns_point, site->state) =
                    make_call_site_point(tables, site);
    EACH (const ProgramEntry *, entry, lowering->program->entries) {
        if (!entry->is_task)
            continue;
        ns_span argument = {NS_AREA_TASK, layout_get_task_argument_offset(lowering->program),
                            lowering->ir->word_bytes};
        g_array_index(tables->points, ns_point, entry->state) = (ns_point){
            NS_POINT_ALONE, get_function_row(entry->function),
            intern_function_location(tables, entry->function->body, entry->function->name), 0,
            end_list(tables, add_row(tables->spans, &argument))};
    }
}

// The rows are in the order of the group's return indices.
static void describe_group(Tables *tables, const ReturnGroup *group) {
    const Lowering *lowering = tables->lowering;
    unsigned first = tables->points->len;
    unsigned any = get_function_row(group->members->pdata[0]);
    EACH (const CallSite *, site, lowering->returns[group->index].sites) {
        ns_point point = make_call_site_point(tables, site);
        add_row(tables->points, &point);
    }
    if (group->leaves)
        add_row(tables->points, &(ns_point){.kind = NS_POINT_STUB, .function = any});
    if (group->leaves_segment)
        add_row(tables->points, &(ns_point){.kind = NS_POINT_SEGMENT, .function = any});
    EACH (const PlannedFunction *, member, group->members) {
        ns_function row = {.returns = first,
                           .return_count = tables->points->len - first,
                           .arrays = !member->has_arrays || !lowering->settings->hosted ? NS_AREAS
                                     : member->suspends ? NS_AREA_TASK
                                                        : NS_AREA_WORK};
        EACH (const FrameSlot *, slot, layout_get_frame(lowering->layout, member)->slots)
            if (slot->value == member->return_address)
                row.return_address = get_span(slot);
        if (recursion_get_pointer_type(lowering, member)) {
            row.pool_pointer = get_span(&layout_get_cycle(lowering->layout, member->cycle)->block);
            row.pool_pointer.bytes = lowering->ir->word_bytes;
        }
        g_array_index(tables->functions, ns_function, get_function_row(member)) = row;
    }
}

static GHashTable *new_table_of_rows(Arena *arena) {
    return arena_adopt(
        arena,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr),
        (GDestroyNotify)g_hash_table_unref);
}

static GArray *new_rows(Arena *arena, size_t row_bytes, unsigned count) {
    return g_array_set_size(arena_new_array(arena, row_bytes), count);
}

Tables *tables_new(Lowering *lowering) {
    Arena *arena = lowering->ir->arena;
    Tables *tables = ARENA_NEW(arena, Tables, 1);
    *tables = (Tables){
        .lowering = lowering,
        .points = new_rows(arena, sizeof(ns_point), 0),
        .functions = new_rows(arena, sizeof(ns_function), lowering->program->functions->len + 1),
        .locations = new_rows(arena, sizeof(ns_location), 1),
        .spans = new_rows(arena, sizeof(ns_span), NO_POINTERS + 1),
        .texts = g_string_new_len("", 1),
        .text_offsets = g_hash_table_new(g_str_hash, g_str_equal),
        .location_indices = new_table_of_rows(arena),
        .point_indices = new_table_of_rows(arena),
        .by_location = arena_new_table(arena)};
    g_array_index(tables->functions, ns_function, 0).arrays = NS_AREAS;
    describe_states(tables);
    EACH (const ReturnGroup *, group, lowering->program->return_groups)
        describe_group(tables, group);
    return tables;
}

// Only a selector is sure to hold nothing in registers while native code runs.
unsigned tables_add_point(Tables *tables, const PlannedFunction *function, IrValue instruction) {
    ns_point point = {function ? NS_POINT_PLAIN : NS_POINT_ALONE, get_function_row(function),
                      intern_instruction_location(tables, function, instruction), 0,
                      function && function->is_dispatcher ? NO_POINTERS : 0};
    return intern_row(tables->points, tables->point_indices, &point);
}

unsigned tables_get_first_return(const Tables *tables, const PlannedFunction *function) {
    return g_array_index(tables->functions, ns_function, get_function_row(function)).returns;
}

static void define_symbol(Ir *ir, const char *name, IrValue contents) {
    IrValue global = ir_add_constant(ir, name, contents);
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

static IrValue make_unsigned(const Ir *ir, uint64_t index) {
    return LLVMConstInt(ir->integer, index, false);
}

static void define_rows(Ir *ir, const char *name, GArray *rows) {
    size_t count = (size_t)rows->len * g_array_get_element_size(rows) / sizeof(unsigned);
    IrValue *numbers = ARENA_NEW(ir->arena, IrValue, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = make_unsigned(ir, ((unsigned *)rows->data)[i]);
    define_symbol(ir, name, LLVMConstArray2(LLVMTypeOf(numbers[0]), numbers, count));
}

void tables_define(Tables *tables) {
    const Lowering *lowering = tables->lowering;
    Ir *ir = lowering->ir;
    define_rows(ir, "ns_points", tables->points);
    define_rows(ir, "ns_functions", tables->functions);
    define_rows(ir, "ns_locations", tables->locations);
    define_rows(ir, "ns_spans", tables->spans);
    define_symbol(
        ir, "ns_texts",
        LLVMConstStringInContext2(ir->context, tables->texts->str, tables->texts->len, true));
    define_symbol(ir, "ns_point_count", make_unsigned(ir, tables->points->len));
    define_symbol(ir, "ns_state_count", make_unsigned(ir, lowering->program->state_count));
    define_symbol(ir, "ns_state_bytes",
                  make_unsigned(ir, ir_get_size(ir, lowering->program->state_type)));
    g_string_free(tables->texts, TRUE);
    g_hash_table_unref(tables->text_offsets);
}
