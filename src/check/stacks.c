// Holds each stack that has memory of its own against that memory: Cortex-M's process stack, any
// other that SP is moved to, and the main stack if it is a variable or has another below it.
#include "check/result_internal.h"

static const ImageSymbol *get_symbol(const Image *image, size_t index) {
    return &g_array_index(image->symbols, ImageSymbol, index);
}

// The last variable that starts below `top`.
static const ImageSymbol *find_variable_below(const Image *image, uint32_t top) {
    for (size_t i = image_find_symbol_index(image, top); i-- > 0;)
        if (get_symbol(image, i)->size)
            return get_symbol(image, i);
    return nullptr;
}

// The lowest address that the stack at `top` may use, or 0 if the file does not show it. Sets
// `name` if the stack is in a variable or a section.
static uint32_t find_stack_limit(const Check *check, uint32_t top, const char **name) {
    const Image *image = check->image;
    const ImageSymbol *variable = find_variable_below(image, top);
    uint64_t limit = 0;
    for (size_t i = 0; i < image->sections->len; i++) {
        const ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        uint64_t end = (uint64_t)section->address + section->size;
        if (section->address >= top || section->address >> 24 != (top - 1) >> 24)
            continue;
        limit = end < top ? end : section->address;
        *name = end < top ? nullptr : section->name;
    }
    if (variable && *name && variable->address >= limit) {
        bool is_inside = top - variable->address <= variable->size;
        limit = variable->address + (is_inside ? 0 : variable->size);
        *name = is_inside ? variable->name : *name;
    }
    for (size_t i = 0; i < check->stacks->len; i++) {
        uint32_t other = g_array_index(check->stacks, CheckStack, i).top;
        limit = other < top && other >> 24 == (top - 1) >> 24 ? MAX(limit, other) : limit;
    }
    return limit;
}

static void add_stack(Check *check, StackKind kind, uint32_t top, uint64_t needed) {
    for (size_t i = 0; i < check->stacks->len; i++) {
        CheckStack *stack = &g_array_index(check->stacks, CheckStack, i);
        if (stack->top == top && stack->kind == kind) {
            stack->needed = MAX(stack->needed, needed);
            return;
        }
    }
    g_array_append_val(check->stacks, ((CheckStack){.kind = kind, .top = top, .needed = needed}));
}

// The most that a function uses after it has selected the process stack.
static uint64_t get_process_bytes(Check *check, CodeFunction *function) {
    const Fact *allocation = entries_find_fact(&check->entries, FACT_ALLOCATION, function);
    uint64_t bytes = function->process_frame;
    for (size_t i = 0; i < function->calls->len; i++) {
        const CodeCall *call = &g_array_index(function->calls, CodeCall, i);
        for (size_t j = 0; call->on_process_stack && j < call_count_callees(call); j++) {
            const StackBound *bound = bounds_compute(&check->bounds, call_get_callee(call, j));
            bytes = MAX(bytes,
                        call->process_depth + bound->bytes + (bound->new_stacks ? check->base : 0));
        }
    }
    return bytes + (allocation ? allocation->number + 2 * check->program->isa->alignment : 0);
}

static void add_process_stacks(Check *check, const GPtrArray *functions) {
    uint64_t bytes = check->bounds.merges_process_stack ? check->base : 0;
    CodeFunction *selector = nullptr;
    for (size_t i = 0; i < functions->len; i++) {
        CodeFunction *function = functions->pdata[i];
        if (function->effects & EFFECT_SELECTS_PROCESS_STACK) {
            bytes = MAX(bytes, get_process_bytes(check, function));
            selector = function;
        }
    }
    // Handlers run on the main stack, and leave only the first exception frame on this one.
    bytes += check->interrupts ? check->hardware_frame : 0;
    bool has_top = false;
    for (size_t i = 0; i < check->entries.stack_tops->len; i++) {
        StackTop top = g_array_index(check->entries.stack_tops, StackTop, i);
        has_top |= top.is_process;
        if (!top.is_process)
            add_stack(check, STACK_OTHER, top.address, check->base + check->interrupts);
        else if (selector)
            add_stack(check, STACK_PROCESS, top.address, bytes);
    }
    if (selector && !has_top && !entries_has_fact(&check->entries, FACT_TASK))
        bounds_add_reason(&check->bounds, UNRESOLVED_CONTEXT_SWITCH, selector, selector->address);
}

static void add_new_stacks(Check *check, const GPtrArray *functions) {
    for (size_t i = 0; i < functions->len; i++) {
        const GArray *calls = ((const CodeFunction *)functions->pdata[i])->calls;
        for (size_t j = 0; j < calls->len; j++) {
            const CodeCall *call = &g_array_index(calls, CodeCall, j);
            uint32_t top = effects_get_stack_top(check->program, call);
            if (call->kind != CALL_NEW_STACK || top == check->stack_top)
                continue;
            // If the code that moves SP returns, then its callers continue on the new stack.
            uint64_t bytes = bounds_compute(&check->bounds, call->callee)->bytes;
            add_stack(check, STACK_OTHER, top,
                      (call->callee->returns ? MAX(bytes, check->base) : bytes) +
                          check->interrupts);
        }
    }
}

void check_find_stacks(Check *check) {
    if (check->stack_top)
        add_stack(check, STACK_MAIN, check->stack_top, check->base + check->interrupts);
    add_process_stacks(check, check->program->functions);
    add_new_stacks(check, check->program->functions);
    const ImageSymbol *main_variable = find_variable_below(check->image, check->stack_top);
    for (size_t i = 0; i < check->stacks->len; i++) {
        CheckStack *stack = &g_array_index(check->stacks, CheckStack, i);
        uint32_t limit = find_stack_limit(check, stack->top, &stack->name);
        bool is_below_main = !stack->name && stack->top < check->stack_top &&
                             stack->top >> 24 == (check->stack_top - 1) >> 24;
        // The link holds any other main stack against what is left of RAM.
        bool has_own_memory = stack->kind != STACK_MAIN || check->stacks->len > 1 ||
                              (main_variable && stack->name == main_variable->name);
        stack->provided = limit && has_own_memory ? stack->top - limit : NO_LIMIT;
        if (is_below_main && stack->kind == STACK_PROCESS)
            check->stack_extent =
                MAX(check->stack_extent, check->stack_top - stack->top + stack->needed);
    }
}
