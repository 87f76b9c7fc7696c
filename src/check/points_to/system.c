// Follows the values that reach the system registers which locate handlers and stacks, by whatever
// route, and the values that reach the vector tables that those registers point to.
#include "check/interpret/bits.h"
#include "check/points_to/resolver_internal.h"

#include <string.h>

constexpr uint32_t ARM_VTOR = 0xe000ed08;
constexpr uint32_t TABLE_ALIGNMENT = 64;

static Pointer make_constant(uint32_t value) {
    return (Pointer){OBJECT_ABSOLUTE, .span.offset = value};
}

static bool is_exact_address(const Solver *solver, Pointer pointer) {
    return !pointer_is_class(pointer) && pointer.object < solver->static_end &&
           !pointer.span.stride;
}

static void watch_vectors(Resolver *resolver, Watcher origin, uint32_t object, uint32_t table,
                          uint32_t count) {
    Solver *solver = &resolver->constraints.solver;
    bool is_thumb = resolver->program->isa->architecture == ISA_THUMB;
    for (uint32_t vector = is_thumb ? VECTOR_NMI : 1; vector < MIN(count, MAX_VECTORS); vector++) {

        Watcher watcher = {WATCH_VECTOR, origin.function, origin.address, .index = (int)vector,
                           .ignores_integers = origin.ignores_integers ||
                                               (is_thumb && entries_is_reserved_vector(vector))};
        resolver_watch(
            resolver,
            cells_get_node(solver, object, (Span){.offset = table + 4 * vector}, 4, CELL_LOAD),
            watcher);
    }
}

static void watch_table(Resolver *resolver, Watcher origin, uint32_t table) {
    Solver *solver = &resolver->constraints.solver;
    if (!id_map_add(&resolver->known_tables, (IdMapKey){table, origin.ignores_integers, 0}))
        return;
    uint32_t id = objects_find(solver, table);
    const MemoryObject *object = solver_get_object(solver, id);
    if (object->is_boot_vectors && table == object->address)
        return;
    if (id && object_is_read_only(object) && resolver->program->isa->architecture == ISA_THUMB) {
        entries_read_vector_table(resolver->entries, table);
    } else if (id) {
        uint32_t size = object->size - (table - object->address);
        watch_vectors(resolver, origin, id, table, size / 4);
        // The device's vectors may be a variable of their own, after the core's.
        uint32_t next = size <= TABLE_ALIGNMENT ? objects_find(solver, table + size) : 0;
        origin.ignores_integers = true;
        if (next && !object->is_boot_vectors)
            watch_vectors(resolver, origin, next, table,
                          (size + solver_get_object(solver, next)->size) / 4);
    } else {
        // What such a table holds is known only if the program fills it.
        uint32_t region = objects_get_region(solver, table);
        watch_vectors(resolver, origin, region, table, MAX_VECTORS);
        resolver_watch(
            resolver,
            cells_get_node(solver, region, (Span){table, 4, MAX_VECTORS, false}, 4, CELL_LOAD),
            (Watcher){WATCH_VECTOR, origin.function, origin.address, .index = NO_VECTOR,
                      .ignores_integers = true});
    }
}

void resolver_add_boot_vectors(Resolver *resolver) {
    Solver *solver = &resolver->constraints.solver;
    const CheckEntries *entries = resolver->entries;
    CodeFunction *start = g_array_index(entries->all, CheckEntry, 0).function;
    resolver->vector_base = solver_new_node(solver);
    solver_add_class(solver,
                     constraints_get_system_node(&resolver->constraints, SYSTEM_TRAP_ARGUMENTS),
                     VALUE_UNKNOWN);
    if (!solver->boot_vectors) {
        solver_add_class(solver, resolver->vector_base, VALUE_UNKNOWN);
        return;
    }
    solver_add(solver, resolver->vector_base,
               (Pointer){solver->boot_vectors, .span.offset = entries->table});
    // The table may be in RAM, and longer than the file's part of it.
    for (uint32_t vector = VECTOR_NMI; vector < MAX_VECTORS; vector++)
        resolver_watch(resolver,
                       cells_get_node(solver, solver->boot_vectors,
                                      (Span){.offset = entries->table + 4 * vector}, 4,
                                      CELL_OWN_LOAD),
                       (Watcher){WATCH_VECTOR, start, start->address, .index = (int)vector,
                                 .is_boot_vector = true});
}

static void watch_system_write(Resolver *resolver, FunctionNodes *nodes, const SystemWrite *write,
                               WatcherKind kind) {
    Solver *solver = &resolver->constraints.solver;
    uint32_t node = solver_new_node(solver);
    if (value_is_constant(write->value)) // a local label has no symbol to make it worth keeping
        solver_add(solver, node, make_constant(write->value.addend));
    else
        solver_add_copy(solver, constraints_get_node(&resolver->constraints, nodes, write->value),
                        node, 0);
    solver_add_copy(solver, node,
                    constraints_get_system_node(&resolver->constraints, write->number), 0);
    resolver_watch(resolver, node,
                   (Watcher){kind, nodes->function, write->address, .index = (int)write->number});
    resolver->has_pointer_table |= kind == WATCH_VECTOR_TABLE;
    resolver->has_vector_table_register |= kind <= WATCH_TRAP_VECTOR;
}

void resolver_add_system_writes(Resolver *resolver, FunctionNodes *nodes) {
    Constraints *constraints = &resolver->constraints;
    const CodeFunction *function = nodes->function;
    for (size_t i = 0; i < function->system_writes->len; i++) {
        const SystemWrite *write = &g_array_index(function->system_writes, SystemWrite, i);
        uint32_t number = write->number;
        for (unsigned bit = 0; (number == RISCV_MIE || number == RISCV_SIE) && bit < 32; bit++)
            if (bit_trace(function, write, 1U << bit, nullptr) & (BIT_ONE | BIT_INVERTED))
                resolver->enabled_causes |= 1U << bit;
        if (number == RISCV_MTVEC || number == RISCV_STVEC)
            watch_system_write(resolver, nodes, write, WATCH_TRAP_VECTOR);
        else if (number == RISCV_MTVT)
            watch_system_write(resolver, nodes, write, WATCH_VECTOR_TABLE);
        else if (resolver->program->isa->architecture == ISA_THUMB &&
                 (number == ARM_MSP ||
                  (number == ARM_PSP && (value_is_constant(write->value) ||
                                         !entries_has_fact(resolver->entries, FACT_TASK)))))
            watch_system_write(resolver, nodes, write, WATCH_STACK_TOP);
        else if ((number == RISCV_MEPC || number == RISCV_SEPC) && !function->follows_trap_return)
            watch_system_write(resolver, nodes, write, WATCH_TRAP_RETURN);
        else
            solver_connect(&constraints->solver,
                           constraints_get_node(constraints, nodes, write->value),
                           (SolverEdge){EDGE_ESCAPE,
                                        .other = constraints_get_system_node(constraints, number)});
    }
}

// Register arrays end before the next register, so an index with no range check adds nothing.
static bool reaches_register(Span span, unsigned size, uint32_t first, uint32_t last) {
    int64_t end = span.offset + (int64_t)span.stride * (MAX(span.count, 1) - 1);
    return MIN(span.offset, end) <= last && MAX(span.offset, end) + size > first;
}

static void store_system_register(Resolver *resolver, Span span, const SolverEdge *edge,
                                  bool is_weak) {
    static const struct {
        uint32_t first, last;
        CodeEffect effect;
    } effects[] = {
        {0xe000e380, 0xe000e3bf, EFFECT_ENTERS_NON_SECURE}, // NVIC_ITNS
        {0xe000e400, 0xe000e5ef, EFFECT_SETS_PRIORITY},     // NVIC_IPR
        {0xe000ed14, 0xe000ed23, EFFECT_SETS_PRIORITY},     // SHPR, with the bias that CMSIS uses
        {0xe000ed88, 0xe000ed8b, EFFECT_ENABLES_FLOAT},     // CPACR
        {0xe000ef34, 0xe000ef37, EFFECT_CONFIGURES_FLOAT},  // FPCCR
    };
    StoreSite site = g_array_index(resolver->constraints.store_sites, StoreSite, edge->partner);
    if (resolver->program->isa->architecture == ISA_AVR) {
        if (!is_weak && !span.stride)
            resolver_watch(resolver, NO_NODE,
                           (Watcher){WATCH_STACK_TOP, site.function, site.address,
                                     .index = (uint16_t)span.offset, .is_unresolved = true});
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(effects); i++)
        if (reaches_register(span, edge->size, effects[i].first, effects[i].last))
            site.function->effects |= effects[i].effect;
    bool is_vtor = reaches_register(span, edge->size, ARM_VTOR, ARM_VTOR + 3) && !is_weak;
    if (!is_vtor && !(edge->size == 4 && (span.stride ? !span.count : span.offset == ARM_VTOR)))
        return;
    resolver->has_vector_table_register = true;

    resolver_watch(
        resolver, edge->other,
        (Watcher){WATCH_VECTOR_TABLE, site.function, site.address, .ignores_integers = !is_vtor});
}

void resolver_access_system(Resolver *resolver, const SolverEvent *access) {
    Solver *solver = &resolver->constraints.solver;
    const SolverEdge *edge = &access->edge;
    unsigned filter = !pointer_is_strong(access->pointer) ? FILTER_WEAK : 0;
    if (edge->kind == EDGE_STORE)
        store_system_register(resolver, access->pointer.span, edge,
                              !pointer_is_strong(access->pointer));
    else if (access->pointer.span.offset == ARM_VTOR)
        solver_add_copy(solver, resolver->vector_base, edge->other, filter);
    else
        solver_add_filtered(solver, edge->other, (Pointer){.object = VALUE_UNKNOWN}, filter);
    resolver->reads_vtor |= edge->kind != EDGE_STORE && access->pointer.span.offset == ARM_VTOR;
}

static void see_vector(Resolver *resolver, Watcher *watcher, Pointer pointer) {
    const Solver *solver = &resolver->constraints.solver;
    uint32_t constant = pointer.span.offset | resolver->program->isa->code_tag;
    if (pointer.object == OBJECT_ABSOLUTE && !pointer.span.stride &&
        constant_is_function(solver, constant)) {
        watcher->has_target = true;
        uint32_t address = program_get_code_address(resolver->program, constant);
        if (watcher->index != NO_VECTOR)
            entries_add_handler(resolver->entries, address, watcher->index);
    } else if (pointer.object == VALUE_ANY_VECTOR) {
        watcher->has_target = true;
    } else if (!watcher->ignores_integers && pointer_is_strong(pointer)) {
        // A copy of a table brings the initial SP with it, which is even.
        watcher->is_unresolved |= pointer_is_class(pointer) || !resolver->program->isa->code_tag ||
                                  pointer.span.offset % 2;
    }
}

static void see_table(Resolver *resolver, Watcher *watcher, Pointer pointer) {
    Solver *solver = &resolver->constraints.solver;
    bool is_certain = !watcher->ignores_integers && pointer_is_strong(pointer);
    if (!watcher->ignores_integers || (pointer_is_strong(pointer) && !pointer_is_class(pointer)))
        solver_add(solver, resolver->vector_base, pointer);
    // A weak pointer has lost its offset, and may be the start of its object.
    if (!pointer_is_strong(pointer) &&
        (!watcher->ignores_integers ||
         object_is_read_only(solver_get_object(solver, pointer.object))))
        pointer.span.stride = 0;
    if (!is_exact_address(solver, pointer) || pointer.span.offset % TABLE_ALIGNMENT) {
        watcher->is_unresolved |= !watcher->ignores_integers && pointer.object != VALUE_OFFSET;
        return;
    }
    MemoryObject *object = solver_get_object(solver, pointer_find_object(solver, pointer));
    object->is_vector_table |= is_certain && object->symbol && object->section->writable &&
                               object->address == pointer.span.offset &&
                               object->size <= 4 * MAX_VECTORS &&
                               resolver->program->isa->architecture == ISA_THUMB;
    watcher->has_target |= pointer_is_strong(pointer);
    Watcher origin = *watcher;
    origin.ignores_integers = !is_certain;
    watch_table(resolver, origin, pointer.span.offset);
}

void resolver_see_system_value(Resolver *resolver, uint32_t id, Pointer pointer) {
    const Solver *solver = &resolver->constraints.solver;
    Watcher *watcher = resolver_get_watcher(resolver, id);
    if (pointer.object == VALUE_EXPOSED && watcher->kind != WATCH_VECTOR_TABLE)
        return; // as a weak pointer would be
    if (watcher->kind == WATCH_VECTOR) {
        see_vector(resolver, watcher, pointer);
    } else if (watcher->kind == WATCH_VECTOR_TABLE) {
        see_table(resolver, watcher, pointer);
    } else if (watcher->kind == WATCH_TRAP_RETURN) {
        watcher->is_unresolved |= pointer.object == OBJECT_ABSOLUTE && pointer_is_strong(pointer) &&
                                  constant_is_function(solver, pointer.span.offset);
    } else if (!is_exact_address(solver, pointer)) {
        watcher->is_unresolved |= pointer_is_strong(pointer) && pointer.object != VALUE_OFFSET;
    } else if (watcher->kind == WATCH_STACK_TOP) {
        watcher->has_target = true;
        entries_add_stack(resolver->entries, pointer.span.offset, watcher->index == ARM_PSP);
    } else if (pointer_is_strong(pointer) || constant_is_code(solver, pointer.span.offset)) {
        watcher->has_target = true;
        g_array_append_val(resolver->trap_vectors, ((TrapVector){pointer.span.offset, id}));
    }
}

// A Cortex-M0 has no VTOR, but some can map RAM over the boot table by a register of the vendor's.
static bool is_remapped_table(Solver *solver, uint32_t id) {
    const MemoryObject *object = solver_get_object(solver, id);
    if (!object->section->in_ram || object->address % 256 || object->size < TABLE_ALIGNMENT)
        return false;
    if (object->symbol && strcasestr(object->symbol->name, "vector"))
        return true;
    uint32_t node = cells_get_node(solver, id, (Span){.offset = object->address + 4}, 4, CELL_LOAD);
    demand_node(solver, node);
    solver_solve(solver);
    uint32_t reset;
    return solver_get_node(solver, node)->classes & 1 << VALUE_ANY_VECTOR ||
           (image_read(solver->program->image,
                       solver_get_object(solver, solver->boot_vectors)->address + 4, 4, &reset) &&
            solver_contains(solver, node, make_constant(reset)));
}

bool resolver_add_late_vectors(Resolver *resolver) {
    Solver *solver = &resolver->constraints.solver;
    CheckEntries *entries = resolver->entries;
    size_t before = entries->all->len + resolver->watchers->len;
    for (size_t i = 0; i < resolver->trap_vectors->len; i++) {
        TrapVector vector = g_array_index(resolver->trap_vectors, TrapVector, i);
        Watcher *watcher = resolver_get_watcher(resolver, vector.watcher);

        watcher->is_unresolved |=
            vector.value % 4 == 2 || (vector.value % 4 == 3 && !resolver->has_pointer_table);
        if (vector.value || program_is_code(resolver->program, 0))
            entries_add_traps(entries, vector.value, resolver->enabled_causes,
                              watcher->index == RISCV_STVEC);
    }
    CodeFunction *start = g_array_index(entries->all, CheckEntry, 0).function;
    for (uint32_t id = FIRST_OBJECT; solver->boot_vectors && id < solver->static_end; id++)
        if (is_remapped_table(solver, id))
            watch_table(
                resolver,
                (Watcher){.function = start, .address = start->address, .ignores_integers = true},
                solver_get_object(solver, id)->address);
    return entries->all->len + resolver->watchers->len > before || solver->events->len;
}

void resolver_report_system_value(Resolver *resolver, const Watcher *watcher) {
    bool is_cut_off = resolver->constraints.solver.steps_left <= 0;
    bool is_empty = !watcher->has_target && !watcher->ignores_integers;
    CodeFunction *function = watcher->function;
    if (watcher->kind == WATCH_STACK_TOP || watcher->kind == WATCH_TRAP_RETURN) {
        if (resolver->program->isa->architecture == ISA_AVR)
            function_add_unresolved(function, watcher->address, UNRESOLVED_SYSTEM_REGISTER,
                                    watcher->index);
        else if (watcher->is_unresolved || is_cut_off)
            function_add_unresolved(function, watcher->address,
                                    watcher->index == ARM_MSP ? UNRESOLVED_STACK_POINTER
                                                              : UNRESOLVED_CONTEXT_SWITCH,
                                    0);
        return;
    }
    // A VTOR of zero selects the boot table, if that is where it is.
    bool is_missing =
        watcher->kind == WATCH_VECTOR
            ? watcher->index == NO_VECTOR && !watcher->has_target
            : is_empty && (!resolver->entries->table_size || resolver->entries->table);
    // Many a bit mask equals the address of a table in flash, which a program finds through VTOR.
    bool is_mask = watcher->is_boot_vector && !resolver->reads_vtor &&
                   !image_find_section(resolver->program->image, resolver->entries->table)->in_ram;
    if ((watcher->is_unresolved && !is_mask) || is_missing)
        entries_add_unresolved_vectors(resolver->entries, function, watcher->address);
}
