// Gives each variable, return address and link its cell.
#include "lab/generate/internal.h"
#include "layout/frame.h"

static int count_static_cells(const Linkage *linkage) {
    return 1 + linkage->variable_cells + linkage->copy_cells;
}

static bool is_overlaid(const Linkage *linkage) {
    return linkage->has_code && linkage->convention->storage == STORAGE_OVERLAY;
}

// Asks the compiler's planner. Each function's cells are one slot that is live across all its
// calls, so that a cell has one name for as long as the function is active. A forced cycle is
// planned as a single frame.
static int plan_overlay(Generator *generator) {
    g_autoptr(Arena) arena = arena_new();
    Frame **frames = ARENA_NEW(arena, Frame *, generator->unit->functions->len);
    GArray *always = arena_new_array(arena, sizeof(Interval));
    ARRAY_ADD(always, Interval, 0, 3);
    uint64_t cells = 0;
    EACH (GPtrArray *, component, generator->unit->components) {
        Frame *frame = ARENA_NEW(arena, Frame, 1);
        *frame = (Frame){.slots = arena_new_list(arena), .calls = arena_new_list(arena)};
        EACH (LabFunction *, function, component) {
            Linkage *linkage = get_linkage(generator, function);
            FrameSlot *slot = ARENA_NEW(arena, FrameSlot, 1);
            *slot = (FrameSlot){.name = function->name,
                                .size = count_static_cells(linkage),
                                .alignment = 1,
                                .live = always,
                                .value = linkage};
            if (is_overlaid(linkage))
                g_ptr_array_add(frame->slots, slot);
            EACH (LabCallSite *, site, function->calls)
                EACH (LabFunction *, target, site->targets) {
                    FrameCall *call = ARENA_NEW(arena, FrameCall, 1);
                    *call = (FrameCall){.position = 1, .callee = frames[target->index]};
                    if (call->callee)
                        g_ptr_array_add(frame->calls, call);
                }
        }
        GPtrArray *alone = arena_new_list(arena);
        g_ptr_array_add(alone, frame);
        layout_frames(arena, alone);
        EACH (FrameSlot *, slot, frame->slots) {
            ((Linkage *)slot->value)->overlay_offset = MIN(slot->offset, MEMORY_LIMIT);
            cells = MAX(cells, slot->offset + slot->size);
        }
        EACH (LabFunction *, function, component)
            frames[function->index] = frame;
    }
    return MIN(cells, MEMORY_LIMIT);
}

LabCell frames_reserve_scratch(Generator *generator, const char *name, int cells) {
    Assembly *assembly = generator->assembly;
    if (!g_hash_table_contains(generator->scratch, name)) {
        g_hash_table_insert(generator->scratch, (char *)name, GINT_TO_POINTER(assembly->data->len));
        assembly_reserve(assembly, assembly_new_symbol(assembly, "%s", name), cells);
    }
    guint index = GPOINTER_TO_INT(g_hash_table_lookup(generator->scratch, name));
    AsmDatum *datum = &g_array_index(assembly->data, AsmDatum, index);
    datum->cells = MAX(datum->cells, cells);
    return cell_from_symbol(datum->symbol, 0);
}

bool frames_is_in_register(const Convention *convention, int number, bool is_block) {
    return number < convention->register_arguments && !is_block;
}

int frames_count_area_cells(const Linkage *linkage) {
    return AREA_HEADER + linkage->variable_cells + linkage->copy_cells;
}

// Hands out consecutive cells: from `next`, or new static ones if that is nullptr.
static LabCell take_cells(Generator *generator, const LabBody *body, LabCell *next,
                          const char *name, int cells) {
    LabCell taken = next ? *next : cell_from_symbol(nullptr, 0);
    if (next)
        *next = cell_add_offset(*next, cells);
    if (taken.mode != MODE_DIRECT)
        return taken;
    AsmSymbol *symbol = assembly_new_symbol(generator->assembly, "%s.%s", body->prefix, name);
    if (next)
        assembly_add_alias(generator->assembly, symbol, taken.term);
    else
        assembly_reserve(generator->assembly, symbol, cells);
    return cell_from_symbol(symbol, 0);
}

static void name_cell(const LabBody *body, const char *name, AsmRegionKind kind, LabCell cell) {
    ARRAY_ADD(body->instance->regions, AsmRegion, name, kind, nullptr, cell.term, 1, nullptr);
}

static void bind_variable(LabBody *body, const LabVariable *variable, LabCell cell) {
    body->variables[variable->index] = cell;
    ARRAY_ADD(body->instance->regions, AsmRegion, variable->name, variable->kind, variable->type,
              cell.term, variable->cells, variable->pointee_name);
}

static void bind_from(Generator *generator, LabBody *body, guint first, LabCell *next) {
    for (guint i = first; i < body->function->variables->len; i++) {
        const LabVariable *variable = body->function->variables->pdata[i];
        bind_variable(body, variable,
                      take_cells(generator, body, next, variable->name, variable->cells));
    }
}

static LabBody new_body(Generator *generator, const LabFunction *function,
                        const Convention *convention, const char *prefix) {
    FunctionInstance *instance = g_new(FunctionInstance, 1);
    *instance = (FunctionInstance){
        .index = generator->assembly->instances->len,
        .name = function->name,
        .source = function->source,
        .convention = function == generator->unit->start ? nullptr : convention->name,
        .regions = ARRAY_OF(AsmRegion),
        .shares_cells = convention_is_static(convention),
        .live_variable_name =
            function->live_after_recursion ? function->live_after_recursion->name : nullptr};
    g_ptr_array_add(generator->assembly->instances, instance);
    return (LabBody){.function = function,
                     .instance = instance,
                     .prefix = prefix,
                     .variables = g_new0(LabCell, function->variables->len),
                     .labels = g_new0(AsmSymbol *, function->label_names->len)};
}

LabBody frames_allocate_copy(Generator *generator, const LabCallSite *site) {
    const LabBody *host = generator->body;
    char *prefix = g_strdup_printf("%s.%d", site->callee->name, ++generator->serial);
    LabBody body = new_body(generator, site->callee, choose_for_call(generator, site), prefix);
    body.instance->copied_into = host->instance;
    body.instance->copied_at = site->source;
    body.instance->base = host->instance->base;
    body.instance->shares_cells = host->instance->shares_cells;
    body.copies = host->copies;
    bind_from(generator, &body, 0, &body.copies);
    return body;
}

static void allocate_stack_frame(Linkage *linkage) {
    LabBody *body = &linkage->body;
    const LabFunction *function = body->function;
    unsigned variants = linkage->convention->variants;
    body->instance->base = MODE_SP;
    body->instance->frame_cells =
        linkage->variable_cells - function->argument_cells + linkage->copy_cells;
    if (variants & VARIANT_STACK_RESULT && function->result_cells)
        ARRAY_ADD(body->instance->regions, AsmRegion, "result", REGION_RESULT, nullptr,
                  {nullptr, FRAME_ARGUMENTS + function->argument_cells}, function->result_cells,
                  nullptr);
    for (int i = 0; i < function->argument_count; i++) {
        const LabVariable *argument = function->variables->pdata[i];
        int offset = variants & VARIANT_LEFT_TO_RIGHT
                         ? function->argument_cells - argument->offset - argument->cells
                         : argument->offset;
        bind_variable(body, argument, cell_from_base(MODE_FP, FRAME_ARGUMENTS + offset));
    }
    name_cell(body, "return address", REGION_RETURN_ADDRESS, cell_from_base(MODE_FP, FRAME_RETURN));
    name_cell(body, "saved FP", REGION_SAVED_FP, cell_from_base(MODE_FP, FRAME_SAVED_FP));
    int offset = 0;
    EACH (LabVariable *, variable, function->variables)
        if (variable->kind != REGION_ARGUMENT)
            bind_variable(body, variable, cell_from_base(MODE_FP, offset -= variable->cells));
    body->copies = cell_from_base(MODE_FP, -body->instance->frame_cells);
}

static void allocate_area(Generator *generator, Linkage *linkage) {
    LabBody *body = &linkage->body;
    body->instance->base = MODE_Y;
    name_cell(body, "back link", REGION_BACK_LINK, cell_from_base(MODE_AREA, AREA_BACK));
    name_cell(body, "forward link", REGION_FORWARD_LINK, cell_from_base(MODE_AREA, AREA_FORWARD));
    name_cell(body, "return address", REGION_RETURN_ADDRESS, cell_from_base(MODE_AREA, AREA_LR));
    name_cell(body, "saved R1", REGION_SAVED_REGISTER, cell_from_base(MODE_AREA, AREA_R1));
    name_cell(body, "saved R2", REGION_SAVED_REGISTER, cell_from_base(MODE_AREA, AREA_R2));
    body->copies = cell_from_base(MODE_AREA, AREA_HEADER);
    bind_from(generator, body, 0, &body->copies);
    if (linkage->convention->variants & VARIANT_STATIC_AREA)
        linkage->area =
            take_cells(generator, body, nullptr, "area", frames_count_area_cells(linkage))
                .term.symbol;
}

static LabCell allocate_link(Generator *generator, Linkage *linkage, LabCell *next) {
    const Convention *convention = linkage->convention;
    LabBody *body = &linkage->body;
    if (convention->link == LINK_STACK) {
        body->instance->base = MODE_SP;
        return cell_from_base(MODE_SP, 1);
    }
    if (convention->variants & VARIANT_BEFORE_ENTRY)
        return cell_from_symbol(assembly_new_symbol(generator->assembly, "%s.return", body->prefix),
                                0);
    if (convention->link == LINK_FIRST_WORD)
        return cell_from_symbol(linkage->entry, 0);
    if (convention->link == LINK_PATCH) {
        linkage->exit = assembly_new_symbol(generator->assembly, "%s.exit", body->prefix);
        return cell_from_symbol(linkage->exit, 1);
    }
    if (convention->variants & VARIANT_PER_LEVEL)
        return cell_from_register(generator, REGISTER_LR + linkage->level % LINK_REGISTERS);
    if (convention->link == LINK_REGISTER && !body->function->calls->len)
        return cell_from_register(generator, REGISTER_LR);
    return take_cells(generator, body, next, "return", 1);
}

// In a function that calls no other, the first arguments can stay in their registers.
static int keep_in_registers(Generator *generator, Linkage *linkage) {
    const LabFunction *function = linkage->body.function;
    int kept = 0;
    for (; kept < function->argument_count && !function->calls->len; kept++) {
        const LabVariable *argument = function->variables->pdata[kept];
        if (!frames_is_in_register(linkage->convention, kept, argument->is_block) ||
            argument->address_taken)
            break;
        bind_variable(&linkage->body, argument,
                      cell_from_register(generator, kept ? REGISTER_R2 : REGISTER_R1));
    }
    return kept;
}

static void allocate_static(Generator *generator, Linkage *linkage, LabCell *next) {
    LabBody *body = &linkage->body;
    const LabFunction *function = body->function;
    if (function != generator->unit->start) {
        linkage->link = allocate_link(generator, linkage, next);
        name_cell(body, "return address", REGION_RETURN_ADDRESS, linkage->link);
    }
    int first = keep_in_registers(generator, linkage);
    bind_from(generator, body, first, next);
    if (first < function->argument_count)
        linkage->arguments = cell_add_offset(
            body->variables[first], -((LabVariable *)function->variables->pdata[first])->offset);
    if (linkage->copy_cells)
        body->copies = take_cells(generator, body, next, "copies", linkage->copy_cells);
}

static void allocate_descriptor(Generator *generator, Linkage *linkage) {
    Assembly *assembly = generator->assembly;
    bool has_area = linkage->convention->storage == STORAGE_AREA;
    AsmTerm fields[] = {{linkage->entry, 0}, linkage->link.term, linkage->arguments.term};
    if (has_area)
        fields[DESCRIPTOR_AREA] =
            (AsmTerm){linkage->area, linkage->area ? 0 : frames_count_area_cells(linkage)};
    else if (linkage->link.mode != MODE_DIRECT)
        fields[DESCRIPTOR_RETURN] = (AsmTerm){};
    int cells = G_N_ELEMENTS(fields) - has_area;
    linkage->descriptor = assembly_new_symbol(assembly, "%s.descriptor", linkage->body.prefix);
    g_array_append_vals(assembly_reserve(assembly, linkage->descriptor, cells)->values, fields,
                        cells);
    ARRAY_ADD(assembly->globals, AsmRegion, linkage->body.function->name, REGION_DESCRIPTOR,
              nullptr, {linkage->descriptor, 0}, cells, nullptr);
}

void frames_allocate(Generator *generator) {
    int overlay_cells = plan_overlay(generator);
    EACH (LabFunction *, function, generator->unit->functions) {
        Linkage *linkage = get_linkage(generator, function);
        if (!linkage->has_code)
            continue;
        linkage->entry = assembly_new_symbol(generator->assembly, "%s", function->name);
        linkage->body = new_body(generator, function, linkage->convention, linkage->entry->name);
        ConventionStorage storage = linkage->convention->storage;
        if (storage == STORAGE_STACK) {
            allocate_stack_frame(linkage);
        } else if (storage == STORAGE_AREA) {
            allocate_area(generator, linkage);
        } else if (storage == STORAGE_OVERLAY) {
            LabCell all = frames_reserve_scratch(generator, "overlay", overlay_cells);
            LabCell own = cell_add_offset(all, linkage->overlay_offset);
            allocate_static(generator, linkage, &own);
        } else {
            allocate_static(generator, linkage, nullptr);
        }
        if (function->address_taken && storage != STORAGE_STACK)
            allocate_descriptor(generator, linkage);
    }
}
