// Connects a call to its callee. The C library's memory and arithmetic functions are modelled by
// their specified effect, so that the arguments of one call are not merged with those of all
// others.
#include "check/points_to/constraints_internal.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    MODEL_NONE,
    MODEL_COPY,
    MODEL_COPY_FROM_FLASH,
    MODEL_COPY_STRING,
    MODEL_ALLOCATE,
    MODEL_REALLOCATE,
    MODEL_RETURN_ARGUMENT,
    MODEL_SEARCH,
    MODEL_INTEGER,
    MODEL_ARITHMETIC,
    MODEL_THREAD_POINTER,
} LibraryModel;

static LibraryModel find_model(const char *name) {
    static const struct {
        const char *names;
        LibraryModel model;
    } models[] = {
        {" memcpy memmove __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8 __aeabi_memmove "
         "__aeabi_memmove4 __aeabi_memmove8 ",
         MODEL_COPY},
        {" memcpy_P ", MODEL_COPY_FROM_FLASH},
        {" strcpy strncpy stpcpy strcat strncat mempcpy ", MODEL_COPY_STRING},
        {" malloc calloc aligned_alloc memalign _malloc_r _calloc_r pvPortMalloc _Znwj _Znaj _Znwm "
         "_Znam ",
         MODEL_ALLOCATE},
        {" realloc _realloc_r ", MODEL_REALLOCATE},
        {" memset bzero __aeabi_memset __aeabi_memset4 __aeabi_memset8 __aeabi_memclr "
         "__aeabi_memclr4 __aeabi_memclr8 ",
         MODEL_RETURN_ARGUMENT},
        {" memchr strchr strrchr strstr ", MODEL_SEARCH},
        {" memcmp strcmp strncmp strlen strnlen free cfree _free_r ", MODEL_INTEGER},
        {" __aeabi_read_tp ", MODEL_THREAD_POINTER},
    };
    static const char *const arithmetic[] = {
        "__aeabi_d*", "__aeabi_f*",   "__aeabi_*2?", "__aeabi_*div*", "__aeabi_l???", "__*sf2",
        "__*sf3",     "__*df2",       "__*df3",      "__fix*f?i",     "__float*i?f",  "__*div*i3",
        "__*mod?i3",  "__*divmod?i4", "__mul?i3",    "__?sh??i3"};
    for (size_t i = 0; name[0] == '_' && i < G_N_ELEMENTS(arithmetic); i++)
        if (g_pattern_match_simple(arithmetic[i], name))
            return MODEL_ARITHMETIC;
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        for (const char *at = models[i].names; (at = strstr(at + 1, name));)
            if (at[-1] == ' ' && at[length] == ' ')
                return models[i].model;
    return MODEL_NONE;
}

// The printf family turns its variable arguments into text. Its code for `%n` would otherwise store
// through every pointer that is left in an argument register. MAX_ARGUMENTS for other functions.
static unsigned count_named_arguments(const char *name) {
    static const char *const names[][5] = {{"printf", "iprintf"},
                                           {"fprintf", "fiprintf", "sprintf", "siprintf"},
                                           {"snprintf", "sniprintf"}};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strv_contains(names[i], name))
            return i + 1;
    return MAX_ARGUMENTS;
}

// The offset in a callee's frame of its first argument on the stack.
static int32_t get_arguments_offset(const Isa *isa) {
    return isa->return_address_size + isa->has_byte_registers;
}

static const StackSlot *find_call_slot(const CodeFunction *caller, const CodeCall *call,
                                       int32_t offset) {
    for (uint32_t i = 0; i < call->slot_count; i++) {
        const StackSlot *slot = &g_array_index(caller->call_slots, StackSlot, call->first_slot + i);
        if (slot->offset == offset)
            return slot;
    }
    return nullptr;
}

// What a callee finds at `offset` in its frame.
static uint32_t get_stack_argument(Constraints *constraints, Binding binding, uint32_t offset,
                                   unsigned size) {
    Solver *solver = &constraints->solver;
    FunctionNodes *caller = binding.caller;
    Span span = {.offset = offset - binding.call->depth};
    const StackSlot *slot = find_call_slot(caller->function, binding.call, (int32_t)span.offset);
    if (!slot || slot->size != size || solver->program->isa->has_byte_registers)
        return cells_get_node(solver, caller->frame, span, size, CELL_LOAD);
    uint32_t node = solver_new_node(solver);
    solver_add_copy(solver, constraints_get_node(constraints, caller, slot->value), node, 0);
    if (function_may_alias_slot(caller->function, slot->offset))
        solver_add_copy(solver, cells_get_node(solver, caller->frame, span, size, CELL_OWN_LOAD),
                        node, 0);
    return node;
}

// Outgoing arguments lie below the caller's variables and below whatever it reads back, except that
// a processor which pushes them may pop them again.
static int32_t find_arguments_end(Binding binding, int32_t start) {
    const TermTable *terms = &binding.caller->function->terms;
    int32_t end = MIN(binding.caller->function->lowest_escape, 0);
    for (uint32_t i = 0; terms->isa->link != NO_REGISTER && i < terms->count; i++) {
        const AbstractTerm *term = &terms->all[i];
        AbstractValue at = term->kind == TERM_RELOAD ? term->b : term->a;
        if ((term->kind == TERM_RELOAD || term_is_load(term)) && at.term == TERM_STACK &&
            (int32_t)at.addend >= start)
            end = MIN(end, (int32_t)at.addend);
    }
    return end;
}

// The rest of the caller's frame passes weakly, in case a variable argument is a structure that it
// filled through a pointer.
static void pass_stack_arguments(Constraints *constraints, Binding binding,
                                 const SolverEvent *read) {
    Solver *solver = &constraints->solver;
    const Isa *isa = solver->program->isa;
    Span span = read->pointer.span;
    if (binding.is_formatted) {
        solver_add_class(solver, read->edge.other, VALUE_UNKNOWN);
        return;
    }
    if (!span.stride) {
        solver_add_copy(solver,
                        get_stack_argument(constraints, binding, span.offset, read->edge.size),
                        read->edge.other, 0);
        return;
    }
    int32_t stride = abs(span.stride), first = get_arguments_offset(isa);
    bool is_definite = stride >= isa->pointer_size || span.count;
    first += (((int32_t)span.offset - first) % stride + stride) % stride;
    span = (Span){first - (uint32_t)binding.call->depth, .stride = (int16_t)stride};
    solver_add_copy(solver,
                    cells_get_node(solver, binding.caller->frame, span, read->edge.size, CELL_LOAD),
                    read->edge.other, binding.call->depth ? FILTER_WEAK : 0);
    int64_t end = MIN(find_arguments_end(binding, (int32_t)span.offset),
                      (int64_t)(int32_t)span.offset + INT16_MAX);
    span.count = (MAX(end - (int32_t)span.offset, 0) + stride - 1) / stride;
    solver->steps_left -= binding.caller->function->terms.count / 8;
    if (span.count && is_definite)
        solver_add_copy(
            solver, cells_get_node(solver, binding.caller->frame, span, read->edge.size, CELL_LOAD),
            read->edge.other, 0);
}

// An array in the frame ends below the return address. A function with variable arguments instead
// puts its argument registers above that, and steps from those to the caller's.
static bool reads_arguments(const CodeFunction *function, Span span) {
    const Isa *isa = function->terms.isa;
    int64_t offset = (int32_t)span.offset;
    if (span.stride <= 0)
        return offset >= get_arguments_offset(isa);
    // A leaf saves no return address, and a loop may start one step before its first argument.
    bool is_leaf = function->arguments_offset == 0 && function->calls->len == 0;
    return offset >= (is_leaf ? -4 * MIN(isa->argument_count, 9)
                              : function->arguments_offset - (span.stride > 1 ? span.stride : 0));
}

void binding_add_frame_read(Constraints *constraints, const SolverEvent *read) {
    MemoryObject *frame = solver_get_object(&constraints->solver, read->pointer.object);
    FunctionNodes *nodes = constraints_get_function(constraints, frame->function);
    constraints_add_own_stores(constraints, nodes);
    if (!reads_arguments(nodes->function, read->pointer.span))
        return;
    if (nodes->function->is_handler) // the registers that the hardware saved
        solver_add_copy(&constraints->solver,
                        constraints_get_system_node(constraints, SYSTEM_TRAP_ARGUMENTS),
                        read->edge.other, 0);
    g_array_append_val(nodes->argument_reads, *read);
    for (size_t i = 0; i < nodes->callers->len; i++)
        pass_stack_arguments(constraints, g_array_index(nodes->callers, Binding, i), read);
}

static uint32_t get_argument(Constraints *constraints, Binding binding, unsigned index) {
    Solver *solver = &constraints->solver;
    uint32_t node = solver_new_node(solver);
    solver_connect(
        solver,
        solver->program->isa == &isa_i386
            ? get_stack_argument(constraints, binding, 4 + 4 * index, 4)
            : constraints_get_node(constraints, binding.caller, binding.call->arguments[index]),
        (SolverEdge){EDGE_ESCAPE, .other = node});
    return node;
}

static uint32_t get_result(Constraints *constraints, Binding binding, unsigned index) {
    return constraints_get_node(constraints, binding.caller, binding.call->results[index]);
}

// The pointers of `from`, moved on by any number of bytes.
static uint32_t advance(Solver *solver, uint32_t from) {
    uint32_t node = solver_new_node(solver);
    solver_connect(solver, from, (SolverEdge){EDGE_ADD, .other = node, .span.stride = 1});
    return node;
}

static void copy_memory(Constraints *constraints, Binding binding, LibraryModel model) {
    constexpr uint32_t MAX_WORDS = 64;
    Solver *solver = &constraints->solver;
    const Isa *isa = solver->program->isa;
    const CodeCall *call = binding.call;
    uint32_t to = get_argument(constraints, binding, 0),
             from = get_argument(constraints, binding, 1);
    if (isa != &isa_i386 && call->arguments[1].term == TERM_ADDRESS) { // with all of its object
        from = solver_new_node(solver);
        solver_add(solver, from,
                   (Pointer){OBJECT_ABSOLUTE, .span.offset = call->arguments[1].addend});
    }
    uint32_t site = constraints_add_site(constraints, binding.caller->function, call->address);
    uint32_t step = isa->has_byte_registers ? 1 : isa->pointer_size;
    AbstractValue size = value_forward(&binding.caller->function->terms, call->arguments[2]);
    if (isa == &isa_i386 || model == MODEL_COPY_STRING || !value_is_constant(size) ||
        size.addend > MAX_WORDS * step) {
        to = advance(solver, to);
        from = advance(solver, from);
        size.addend = 1;
    }
    for (uint32_t offset = 0; offset < size.addend; offset += step) {
        SolverEdge edge = {model == MODEL_COPY_FROM_FLASH ? EDGE_LOAD_FLASH : EDGE_LOAD,
                           .size = MIN(step, size.addend - offset),
                           .other = solver_new_node(solver), .span.offset = offset};
        solver_connect(solver, from, edge);
        edge.kind = EDGE_STORE;
        edge.partner = site;
        solver_connect(solver, to, edge);
    }
}

static void apply_model(Constraints *constraints, Binding binding, const char *name,
                        LibraryModel model) {
    Solver *solver = &constraints->solver;
    uint32_t result = get_result(constraints, binding, 0);
    if (model <= MODEL_COPY_STRING)
        copy_memory(constraints, binding, model);
    if (model == MODEL_ALLOCATE || model == MODEL_REALLOCATE)
        solver_add(solver, result, (Pointer){.object = objects_new(solver, OBJECT_HEAP, nullptr)});
    // The first operand takes as many registers as a result.
    for (unsigned i = 0; model == MODEL_ARITHMETIC && i < solver->program->isa->result_count; i++) {
        solver_add_class(solver, get_result(constraints, binding, i), VALUE_UNKNOWN);
        for (unsigned j = 0; j < solver->program->isa->result_count; j++)
            solver_connect(
                solver, get_argument(constraints, binding, j),
                (SolverEdge){EDGE_DESTROY, .other = get_result(constraints, binding, i)});
    }
    if (model == MODEL_INTEGER)
        solver_add_class(solver, result, VALUE_UNKNOWN);
    else if (model == MODEL_SEARCH || model == MODEL_COPY_STRING)
        solver_add_copy(solver, advance(solver, get_argument(constraints, binding, 0)), result, 0);
    else if (model != MODEL_ALLOCATE && model != MODEL_ARITHMETIC)
        solver_add_copy(solver, get_argument(constraints, binding, g_str_has_suffix(name, "_r")),
                        result, 0);
}

void binding_add_unknown_call(Constraints *constraints, FunctionNodes *caller,
                              const CodeCall *call) {
    Solver *solver = &constraints->solver;
    Binding binding = {caller, .call = call};
    uint32_t unknown = solver_new_node(solver);
    solver_add_class(solver, unknown, VALUE_UNKNOWN);
    for (unsigned i = 0; i < solver->program->isa->argument_count; i++) {
        uint32_t argument = get_argument(constraints, binding, i);
        solver_connect(solver, advance(solver, argument),
                       (SolverEdge){EDGE_STORE, .size = 1, .other = unknown,
                                    .partner = constraints_add_site(constraints, caller->function,
                                                                    call->address)});
        solver_connect(solver, argument, (SolverEdge){EDGE_DESTROY, .other = unknown});
    }
    for (unsigned i = 0; i < solver->program->isa->result_count; i++)
        solver_add_class(solver, get_result(constraints, binding, i), VALUE_UNKNOWN);
}

static bool has_unknown_code(const CodeFunction *function) {
    for (size_t i = 0; i < function->unresolved->len; i++) {
        UnresolvedKind kind = g_array_index(function->unresolved, Unresolved, i).kind;
        if (kind >= UNRESOLVED_UNDECODABLE && kind <= UNRESOLVED_STACK_POINTER)
            return true;
    }
    return function->is_import;
}

void binding_add_call(Constraints *constraints, FunctionNodes *caller, const CodeCall *call,
                      CodeFunction *function) {
    Solver *solver = &constraints->solver;
    const Isa *isa = solver->program->isa;
    Binding binding = {caller, .call = call};
    FunctionNodes *callee = constraints_get_function(constraints, function);
    LibraryModel model = find_model(function->name);
    const ImageSymbol *locals = model == MODEL_THREAD_POINTER
                                    ? image_find_symbol_named(solver->program->image, "__tls_base")
                                    : nullptr;
    if (locals) { // picolibc's only thread; the Arm ABI puts two words before its variables
        solver_add(solver, get_result(constraints, binding, 0),
                   (Pointer){OBJECT_ABSOLUTE, .span.offset = locals->address - 8});
        return;
    }
    if (model != MODEL_NONE && model != MODEL_THREAD_POINTER) {
        apply_model(constraints, binding, function->name, model);
        return;
    }
    unsigned named_count =
        isa->link != NO_REGISTER ? count_named_arguments(function->name) : MAX_ARGUMENTS;
    binding.is_formatted = named_count < MAX_ARGUMENTS;
    for (unsigned i = 0; i < isa->argument_count; i++) {
        uint32_t parameter = constraints_get_node(
            constraints, callee, (AbstractValue){TERM_ENTRY + isa->arguments[i], 0});
        if (i >= named_count)
            solver_add_class(solver, parameter, VALUE_UNKNOWN);
        solver_connect(
            solver, constraints_get_node(constraints, caller, call->arguments[i]),
            i < named_count
                ? (SolverEdge){EDGE_ESCAPE, .filter = FILTER_EXPOSE_FRAGMENTS, .other = parameter}
                : (SolverEdge){EDGE_DESTROY, .other = solver_new_node(solver)});
    }
    g_array_append_val(callee->callers, binding);
    for (size_t i = 0; i < callee->argument_reads->len; i++)
        pass_stack_arguments(constraints, binding,
                             &g_array_index(callee->argument_reads, SolverEvent, i));
    for (unsigned i = 0; i < solver->program->isa->result_count; i++)
        solver_add_copy(solver, callee->results[i], get_result(constraints, binding, i), 0);
    if (has_unknown_code(function))
        binding_add_unknown_call(constraints, caller, call);
}
