// Watches the elements that reach each indirect call, and adds the functions among them to the
// analysis, until no more appear. Any other element leaves the call unresolved.
#include "check/points_to/points_to.h"

#include "check/points_to/resolver_internal.h"

#include <string.h>

constexpr unsigned MAX_ROUNDS = 32;

uint32_t resolver_watch(Resolver *resolver, uint32_t node, Watcher watcher) {
    uint32_t id = g_array_append_val(resolver->watchers, watcher)->len - 1;
    solver_connect(&resolver->constraints.solver, node, (SolverEdge){EDGE_WATCH, .other = id});
    return id;
}

static void add_target(Resolver *resolver, uint32_t id, CodeFunction *target) {
    Watcher *watcher = resolver_get_watcher(resolver, id);
    if (!id_map_add(&resolver->known_targets, (IdMapKey){id, target->index, 0}))
        return;
    g_ptr_array_add(watcher->call->targets, target);
    binding_add_call(&resolver->constraints,
                     constraints_get_function(&resolver->constraints, watcher->function),
                     watcher->call, target);
}

// Code that is not in the file may call any function that it is given. A `stack` fact covers the
// stack of that, but the analysis still needs its stores.
static void watch_callbacks(Resolver *resolver, FunctionNodes *nodes, CodeCall *call) {
    for (unsigned i = 0; i < resolver->program->isa->argument_count; i++)
        resolver_watch(resolver,
                       constraints_get_node(&resolver->constraints, nodes, call->arguments[i]),
                       (Watcher){WATCH_CALLBACK, nodes->function, call->address, .call = call});
}

static void add_unknown_call(Resolver *resolver, FunctionNodes *nodes, CodeCall *call) {
    binding_add_unknown_call(&resolver->constraints, nodes, call);
    watch_callbacks(resolver, nodes, call);
}

// A kernel passes a task its argument in an exception frame that it builds in memory.
static bool passes_task(const Resolver *resolver, const CodeCall *call) {
    for (size_t i = 0; i < resolver->entries->static_count; i++) {
        const CheckEntry *entry = &g_array_index(resolver->entries->all, CheckEntry, i);
        for (unsigned j = 0;
             entry->kind == ENTRY_TASK && j < resolver->program->isa->argument_count; j++)
            if (call->arguments[j].term == TERM_ADDRESS &&
                program_get_code_address(resolver->program, call->arguments[j].addend) ==
                    entry->function->address)
                return true;
    }
    return false;
}

// Start-up code calls each function in an array that the linker builds, which is most often empty.
// Returns false if the function is no such code.
static bool read_linker_array(CodeProgram *program, const CodeFunction *function,
                              GPtrArray *found) {
    static const char *const arrays[][3] = {
        {"__do_global_ctors", "__ctors_start", "__ctors_end"},
        {"__do_global_dtors", "__dtors_start", "__dtors_end"},
        {"__libc_init_array", "__preinit_array_start", "__preinit_array_end"},
        {"__libc_init_array", "__init_array_start", "__init_array_end"},
        {"__libc_fini_array", "__fini_array_start", "__fini_array_end"},
    };
    bool is_known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        if (strcmp(function->name, arrays[i][0]) != 0)
            continue;
        const ImageSymbol *start = image_find_symbol_named(program->image, arrays[i][1]);
        const ImageSymbol *end = image_find_symbol_named(program->image, arrays[i][2]);
        if (!start || !end)
            return false;
        is_known = true;
        unsigned size = program->isa->pointer_size;
        for (uint32_t at = start->address, pointer;
             at < end->address && image_read(program->image, at, size, &pointer); at += size)
            g_ptr_array_add(
                found, program_get_function(program, program_get_code_address(program, pointer)));
    }
    return is_known;
}

static void add_indirect_call(Resolver *resolver, FunctionNodes *nodes, CodeCall *call) {
    CheckEntries *entries = resolver->entries;
    g_clear_pointer(&call->targets, g_ptr_array_unref);
    call->targets = g_ptr_array_new();
    call->is_unresolved = call->is_external;
    if (call->is_external) {
        add_unknown_call(resolver, nodes, call);
        return;
    }
    const Fact *fact = entries_find_fact(entries, FACT_TARGETS, nodes->function);
    g_autoptr(GPtrArray) stated = g_ptr_array_new();
    bool is_array = !fact && read_linker_array(resolver->program, nodes->function, stated);
    uint32_t id = resolver_watch(
        resolver,
        is_array || (fact && call->kind == CALL_PLAIN)
            ? NO_NODE
            : constraints_get_node(&resolver->constraints, nodes, call->pointer),
        (Watcher){WATCH_CALL, nodes->function, call->address, call, .is_stated = fact || is_array});
    for (char **name = fact ? fact->targets : nullptr; name && *name; name++)
        if (!entries_find_named(entries, *name, stated) &&
            !g_ptr_array_find(entries->unknown_facts, fact, nullptr))
            g_ptr_array_add(entries->unknown_facts, (Fact *)fact);
    for (size_t i = 0; i < stated->len; i++)
        add_target(resolver, id, stated->pdata[i]);
}

// The C library's start-up code is outside a dynamically linked file, but is known to call main.
static void add_call_of_main(CodeProgram *program, CodeFunction *start) {
    const ImageSymbol *main = image_find_symbol_named(program->image, "main");
    if (main && start->calls->len == 0)
        g_array_append_val(start->calls,
                           ((CodeCall){.address = start->address,
                                       .callee = program_get_function(program, main->address)}));
}

static void add_function(Resolver *resolver, FunctionNodes *nodes) {
    CodeFunction *function = nodes->function;
    if (function->is_import && strcmp(function->name, "__libc_start_main") == 0)
        add_call_of_main(resolver->program, function);
    constraints_add_stores(&resolver->constraints, nodes);
    resolver_add_system_writes(resolver, nodes);
    for (size_t i = 0; i < function->calls->len; i++) {
        CodeCall *call = &g_array_index(function->calls, CodeCall, i);
        if (call->by_pointer) {
            add_indirect_call(resolver, nodes, call);
            continue;
        }
        binding_add_call(&resolver->constraints, nodes, call, call->callee);
        if (passes_task(resolver, call))
            watch_callbacks(resolver, nodes, call);
        if (call->callee->is_import)
            add_unknown_call(resolver, nodes, call);
    }
}

// The arguments of a function that is entered from outside the analysis.
static void add_outside_caller(Resolver *resolver, CodeFunction *function, uint32_t from) {
    Constraints *constraints = &resolver->constraints;
    const Isa *isa = resolver->program->isa;
    FunctionNodes *nodes = constraints_get_function(constraints, function);
    for (unsigned i = 0; i < isa->argument_count; i++) {
        uint32_t parameter = constraints_get_node(
            constraints, nodes, (AbstractValue){TERM_ENTRY + isa->arguments[i], 0});
        solver_add_class(&constraints->solver, parameter, VALUE_UNKNOWN);
        if (!function->is_handler)
            solver_add_class(&constraints->solver, parameter, VALUE_EXPOSED);
        solver_add_copy(&constraints->solver, from, parameter, FILTER_WEAK);
    }
}

static void add_label(Resolver *resolver, CodeFunction *function, uint32_t address) {
    for (size_t i = 0; i < function->labels->len; i++)
        if (g_array_index(function->labels, uint32_t, i) == address)
            return;
    g_array_append_val(function->labels, address);
    if (!g_ptr_array_find(resolver->relabelled, function, nullptr))
        g_ptr_array_add(resolver->relabelled, function);
}

static void mark_unresolved(Resolver *resolver, uint32_t id) {
    Watcher *watcher = resolver_get_watcher(resolver, id);
    if (watcher->is_unresolved || watcher->is_stated)
        return;
    watcher->is_unresolved = true;
    add_unknown_call(resolver, constraints_get_function(&resolver->constraints, watcher->function),
                     watcher->call);
}

// A call through a vector table may reach any handler. Returns whether it added a target.
static bool add_vector_targets(Resolver *resolver) {
    const GArray *entries = resolver->entries->all;
    size_t before = resolver->known_targets.count;
    for (size_t id = 0; id < resolver->watchers->len; id++)
        for (size_t i = 0; resolver_get_watcher(resolver, id)->calls_vectors && i < entries->len;
             i++)
            add_target(resolver, id, g_array_index(entries, CheckEntry, i).function);
    return resolver->known_targets.count > before;
}

// A call of an even address faults on Cortex-M, so it is no call of data.
static bool may_call_data(const Isa *isa, Pointer pointer) {
    return pointer_is_strong(pointer) &&
           (!isa->code_tag || pointer.span.offset % 2 || pointer.span.stride % 2);
}

static void see_call_target(Resolver *resolver, uint32_t id, Pointer pointer) {
    const Solver *solver = &resolver->constraints.solver;
    CodeProgram *program = resolver->program;
    Watcher *watcher = resolver_get_watcher(resolver, id);
    CodeFunction *function = watcher->function;
    CallKind kind = watcher->call->kind;
    if (pointer_is_class(pointer)) {
        if (pointer.object == VALUE_ANY_VECTOR && !watcher->is_stated)
            watcher->calls_vectors = true;
        else if (pointer.object != VALUE_EXPOSED &&
                 (pointer.object != VALUE_RETURN_ADDRESS || !watcher->call->may_return))
            mark_unresolved(resolver, id);
        return;
    }
    bool is_constant = pointer.object == OBJECT_ABSOLUTE && !pointer.span.stride;
    uint32_t constant =
        pointer.span.offset | (!pointer_is_strong(pointer) ? program->isa->code_tag : 0);
    uint32_t address = program_get_code_address(program, constant);
    bool is_function = is_constant && constant_is_function(solver, constant);
    if (is_constant && kind != CALL_PLAIN && address > function->start && address < function->end &&
        (!is_function || kind == CALL_JUMP_IN_FRAME) && program_is_code(program, address)) {
        watcher->has_target = true;
        add_label(resolver, function, address);
    } else if (is_function && !watcher->is_stated) {
        add_target(resolver, id, program_get_function(program, address));
        if (kind == CALL_JUMP_IN_FRAME &&
            pointer_is_strong(pointer)) // where it returns to is not known
            mark_unresolved(resolver, id);
    } else if (may_call_data(program->isa, pointer)) {
        mark_unresolved(resolver, id);
    }
}

static void see_callback(Resolver *resolver, uint32_t id, Pointer pointer) {
    Constraints *constraints = &resolver->constraints;
    CodeProgram *program = resolver->program;
    Watcher watcher = *resolver_get_watcher(resolver, id);
    if (pointer.object != OBJECT_ABSOLUTE || !pointer_is_strong(pointer) ||
        !constant_is_function(&constraints->solver, pointer.span.offset))
        return;
    CodeFunction *callback =
        program_get_function(program, program_get_code_address(program, pointer.span.offset));
    FunctionNodes *caller = constraints_get_function(constraints, watcher.function);
    for (unsigned i = 0; i < program->isa->argument_count; i++)
        add_outside_caller(resolver, callback,
                           constraints_get_node(constraints, caller, watcher.call->arguments[i]));
}

static void handle_event(Resolver *resolver, SolverEvent event) {
    if (event.kind == EVENT_FRAME_READ) {
        binding_add_frame_read(&resolver->constraints, &event);
    } else if (event.kind == EVENT_SYSTEM_ACCESS) {
        resolver_access_system(resolver, &event);
    } else {
        WatcherKind kind = resolver_get_watcher(resolver, event.edge.other)->kind;
        (kind == WATCH_CALL ? see_call_target
         : kind == WATCH_CALLBACK
             ? see_callback
             : resolver_see_system_value)(resolver, event.edge.other, event.pointer);
    }
}

static void add_entry(Resolver *resolver, CheckEntry entry) {
    Constraints *constraints = &resolver->constraints;
    add_outside_caller(resolver, entry.function,
                       constraints_get_system_node(constraints, SYSTEM_TRAP_ARGUMENTS));
}

static void solve(Resolver *resolver) {
    Constraints *constraints = &resolver->constraints;
    Solver *solver = &constraints->solver;
    GPtrArray *pending = constraints->pending_functions;
    const GArray *entries = resolver->entries->all;
    do {
        for (size_t i = 0; i < solver->events->len; i++)
            handle_event(resolver, g_array_index(solver->events, SolverEvent, i));
        g_array_set_size(solver->events, 0);
        while (resolver->added_entry_count < entries->len || pending->len) {
            if (pending->len)
                add_function(resolver, g_ptr_array_steal_index_fast(pending, pending->len - 1));
            else
                add_entry(resolver,
                          g_array_index(entries, CheckEntry, resolver->added_entry_count++));
        }
        constraints_define_terms(constraints);
        solver_solve(solver);
    } while (solver->events->len || constraints->pending_terms->len);
}

static void report_call(const Watcher *watcher, bool is_cut_off) {
    CodeCall *call = watcher->call;
    bool has_nowhere_to_go =
        call->kind == CALL_JUMP_IN_FRAME && !call->may_return && !watcher->has_target;
    call->is_unresolved =
        !watcher->is_stated && (watcher->is_unresolved || is_cut_off || has_nowhere_to_go);
    if (call->is_unresolved)
        function_add_unresolved(watcher->function, watcher->address,
                                call->kind == CALL_PLAIN ? UNRESOLVED_CALL : UNRESOLVED_JUMP, 0);
}

static void report_unresolved(Resolver *resolver) {
    const Solver *solver = &resolver->constraints.solver;
    bool is_cut_off = solver->steps_left <= 0 || resolver->relabelled->len;
    for (size_t i = 0; i < resolver->watchers->len; i++) {
        const Watcher *watcher = resolver_get_watcher(resolver, i);
        if (watcher->kind == WATCH_CALL)
            report_call(watcher, is_cut_off);
        else if (watcher->kind != WATCH_CALLBACK)
            resolver_report_system_value(resolver, watcher);
    }
    CodeFunction *start = g_array_index(resolver->entries->all, CheckEntry, 0).function;
    if (is_cut_off && (solver->has_system_pointer || resolver->has_vector_table_register))
        entries_add_unresolved_vectors(resolver->entries, start, start->address);
}

// Returns false if a function turned out to have more labels, and was interpreted again.
static bool run_round(CodeProgram *program, CheckEntries *entries, bool is_last) {
    Resolver resolver = {.program = program,
                         .entries = entries,
                         .watchers = g_array_new(false, false, sizeof(Watcher)),
                         .relabelled = g_ptr_array_new(),
                         .trap_vectors = g_array_new(false, false, sizeof(TrapVector))};
    Solver *solver = &resolver.constraints.solver;
    constraints_init(&resolver.constraints, program, entries->table, entries->table_size);
    // Without such a fact, recursion makes the bound incomplete.
    resolver.constraints.has_recursion = entries_has_fact(entries, FACT_RECURSION);
    resolver_add_boot_vectors(&resolver);
    do
        solve(&resolver);
    while (resolver.relabelled->len == 0 &&
           (resolver_add_late_vectors(&resolver) || add_vector_targets(&resolver) ||
            biases_apply(solver) || memory_apply_zero_bases(solver) ||
            memory_apply_exposed_stores(solver)));
    bool is_done = resolver.relabelled->len == 0 || is_last;
    if (is_done)
        report_unresolved(&resolver);
    for (size_t i = 0; !is_done && i < resolver.relabelled->len; i++) {
        function_reset(resolver.relabelled->pdata[i]);
        program_interpret(program, resolver.relabelled->pdata[i]);
    }
    constraints_clear(&resolver.constraints);
    id_map_clear(&resolver.known_targets);
    id_map_clear(&resolver.known_tables);
    g_array_unref(resolver.watchers);
    g_array_unref(resolver.trap_vectors);
    g_ptr_array_unref(resolver.relabelled);
    return is_done;
}

void indirect_calls_resolve(CodeProgram *program, CheckEntries *entries) {
    for (unsigned round = 1; !run_round(program, entries, round == MAX_ROUNDS);)
        round++;
}
