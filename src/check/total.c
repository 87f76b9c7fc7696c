// Adds the interrupts to the main line, nested as deeply as the core and the facts allow.
#include "check/interpret/bits.h"
#include "check/result_internal.h"

#include <stdlib.h>

constexpr unsigned BASIC_FRAME = 32;
constexpr unsigned FLOAT_CONTEXT = 72;
constexpr unsigned SECURE_FLOAT_CONTEXT = 64; // s16 to s31, if FPCCR.TS is set
constexpr unsigned SECURE_CONTEXT = 40; // r4 to r11 and a signature, before a Non-secure handler
constexpr unsigned FRAME_PADDING = 4;
constexpr unsigned BASELINE_LEVELS = 4;
constexpr unsigned MAINLINE_LEVELS = 128;

static bool is_thumb(const Check *check) {
    return check->program->isa->architecture == ISA_THUMB;
}

// Code that the analysis does not see can use the FPU or MVE if the program enables them.
static unsigned merge_effects(const Check *check) {
    const GPtrArray *functions = check->program->functions;
    unsigned effects = effects_merge(functions);
    for (size_t i = 0; effects & EFFECT_ENABLES_FLOAT && i < functions->len; i++)
        if (((const CodeFunction *)functions->pdata[i])->unresolved->len)
            effects |= EFFECT_USES_FLOAT;
    return effects;
}

static unsigned get_hardware_frame(const Check *check) {
    if (!is_thumb(check))
        return check->program->isa->return_address_size;
    bool uses_float = check->effects & EFFECT_USES_FLOAT;
    unsigned secure = isa_has_security_extension(check->image) ? check->effects : 0;
    bool may_set_ts = secure & (EFFECT_CONFIGURES_FLOAT | EFFECT_ENTERS_NON_SECURE);
    return BASIC_FRAME + FRAME_PADDING + (uses_float ? FLOAT_CONTEXT : 0) +
           (uses_float && may_set_ts ? SECURE_FLOAT_CONTEXT : 0) +
           (secure & EFFECT_ENTERS_NON_SECURE ? SECURE_CONTEXT : 0);
}

// The registers that a kernel puts on a task's stack when it switches to another.
static unsigned get_context_bytes(const Check *check) {
    const Isa *isa = check->program->isa;
    if (is_thumb(check))
        return 9 * 4 + (check->effects & EFFECT_USES_FLOAT ? 16 * 4 : 0);
    return isa->has_byte_registers ? 35 + isa->return_address_size : 32 * isa->pointer_size;
}

// A write to CONTROL does not select a stack in a handler, or once privilege has been dropped.
static bool must_merge_process_stack(const Check *check) {
    constexpr uint32_t CONTROL_NPRIV = 1;
    const CodeProgram *program = check->program;
    if (!(check->effects & EFFECT_SELECTS_PROCESS_STACK))
        return false;
    unsigned write_count = 0, privileges = 0, handler_effects = 0;
    for (size_t i = 0; i < program->functions->len; i++) {
        CodeFunction *function = program->functions->pdata[i];
        for (size_t j = 0; j < function->system_writes->len; j++) {
            const SystemWrite *write = &g_array_index(function->system_writes, SystemWrite, j);
            write_count += write->number == ARM_CONTROL;
            if (write->number == ARM_CONTROL)
                privileges |= bit_trace(function, write, CONTROL_NPRIV, nullptr);
        }
        if (function->is_handler) {
            g_autoptr(GPtrArray) reached = effects_find_reachable(program, function, 0);
            handler_effects |= effects_merge(reached);
        }
    }
    return check->effects & EFFECT_CHANGES_CALLER_STACK ||
           handler_effects & EFFECT_SELECTS_PROCESS_STACK ||
           (write_count > 1 && privileges & (BIT_ONE | BIT_INVERTED));
}

// Follows a root through each setting of SP. Another stack than the first counts on top of it.
static void follow_new_stacks(Check *check, CheckRoot *root, const StackBound *first) {
    g_autoptr(GPtrArray) switches = first->new_stacks
                                        ? g_ptr_array_copy(first->new_stacks, nullptr, nullptr)
                                        : g_ptr_array_new();
    uint64_t other_stack_bytes = 0;
    for (size_t i = 0; i < switches->len; i++) {
        const CodeCall *call = switches->pdata[i];
        const StackBound *bound = bounds_compute(&check->bounds, call->callee);
        uint32_t top = effects_get_stack_top(check->program, call);
        check->stack_top = check->stack_top ? check->stack_top : top;
        root->is_complete &= bound->is_complete;
        if (bound->bytes > root->bytes) {
            root->bytes = bound->bytes;
            root->chain = call->callee;
        }
        if (top == check->stack_top) {
            root->restarts_stack = root->kind == ENTRY_INTERRUPT;
            check->base = MAX(check->base, bound->bytes);
        } else {
            other_stack_bytes += bound->bytes;
        }
        for (size_t j = 0; bound->new_stacks && j < bound->new_stacks->len; j++)
            if (!g_ptr_array_find(switches, bound->new_stacks->pdata[j], nullptr))
                g_ptr_array_add(switches, bound->new_stacks->pdata[j]);
    }
    root->nesting += other_stack_bytes;
}

// A handler that enables interrupts or raises its own exception can nest in itself, unless the
// facts say otherwise.
static void limit_reentry(Check *check, CheckRoot *root) {
    const Fact *fact = entries_find_fact(&check->entries, FACT_RECURSION, root->function);
    if (fact) {
        root->nesting = MIN(root->nesting, UINT32_MAX) * fact->number;
    } else if (!root->priority) {
        root->is_complete = false;
        bounds_add_reason(&check->bounds, UNRESOLVED_NESTING, root->function,
                          root->function->address);
    }
}

static bool is_exception_handler(const Check *check, const CodeFunction *function) {
    for (size_t i = 0;
         check->program->isa->architecture == ISA_RISCV && i < check->entries.all->len; i++) {
        const CheckEntry *entry = &g_array_index(check->entries.all, CheckEntry, i);
        if (entry->function == function && entry->vector % FIRST_SUPERVISOR_VECTOR == 0)
            return true;
    }
    return false;
}

static void complete_handler(Check *check, CheckRoot *root) {
    g_autoptr(GPtrArray) reached =
        effects_find_reachable(check->program, root->function, check->stack_top);
    root->effects = effects_merge(reached);
    root->priority = entries_find_fact(&check->entries, FACT_PRIORITY, root->function);
    root->nesting += check->hardware_frame;
    root->is_preemptible = effects_enable_interrupts(check->program, reached);
    if (root->is_preemptible ||
        (root->effects & EFFECT_RAISES_EXCEPTION && is_exception_handler(check, root->function)))
        limit_reentry(check, root);
    root->is_preemptible |= is_thumb(check);
    if (root->effects & EFFECT_WRITES_PSP && root->is_complete &&
        !entries_has_fact(&check->entries, FACT_TASK)) {
        root->is_complete = false;
        bounds_add_reason(&check->bounds, UNRESOLVED_CONTEXT_SWITCH, root->function,
                          root->function->address);
    }
}

static CheckRoot make_root(Check *check, const CheckEntry *entry) {
    const StackBound *bound = bounds_compute(&check->bounds, entry->function);
    CheckRoot root = {.kind = entry->kind,
                      .function = entry->function,
                      .chain = entry->function,
                      .vectors = g_array_new(false, false, sizeof(int)),
                      .bytes = bound->bytes,
                      .nesting = bound->bytes,
                      .is_complete = bound->is_complete,
                      .is_installed =
                          (size_t)(entry - (const CheckEntry *)check->entries.all->data) >=
                          check->entries.static_count,

                      .provided = entry->fact ? entry->fact->number : 0};
    follow_new_stacks(check, &root, bound);
    if (root.kind == ENTRY_INTERRUPT)
        complete_handler(check, &root);
    return root;
}

static int compare_numbers(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void find_roots(Check *check) {
    g_autoptr(GHashTable) number_of = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < check->entries.all->len; i++) {
        const CheckEntry *entry = &g_array_index(check->entries.all, CheckEntry, i);
        void *key = GSIZE_TO_POINTER(4 * (size_t)entry->function->index + entry->kind);
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(number_of, key));
        if (!number) {
            CheckRoot root = make_root(check, entry);
            number = g_array_append_val(check->roots, root)->len;
            g_hash_table_insert(number_of, key, GSIZE_TO_POINTER(number));
        }
        if (entry->vector != NO_VECTOR)
            g_array_append_val(g_array_index(check->roots, CheckRoot, number - 1).vectors,
                               entry->vector);
    }
    for (size_t i = 0; i < check->roots->len; i++)
        g_array_sort(g_array_index(check->roots, CheckRoot, i).vectors, compare_numbers);
}

// Handlers of which at most one is active at a time: those of one vector, or of one priority.
typedef struct {
    CheckRoot *open, *closed; // the deepest that is preemptible, and the deepest that is not
    bool is_fixed;            // NMI and HardFault, which outrank all that can be given a priority
} PriorityLevel;

static uint64_t get_nesting(const CheckRoot *root) {
    return root ? root->nesting : 0;
}

static void add_to_level(GArray *levels, GHashTable *numbers, int64_t key, CheckRoot *root,
                         bool is_fixed) {
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(key)));
    if (!number) {
        number = g_array_append_val(levels, ((PriorityLevel){.is_fixed = is_fixed}))->len;
        g_hash_table_insert(numbers, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(number));
    }
    PriorityLevel *level = &g_array_index(levels, PriorityLevel, number - 1);
    // Any machine-mode handler can interrupt one of supervisor mode.
    bool is_supervisor =
        root->vectors->len &&
        g_array_index(root->vectors, int, root->vectors->len - 1) >= FIRST_SUPERVISOR_VECTOR;
    CheckRoot **deepest = root->is_preemptible || is_supervisor ? &level->open : &level->closed;
    if (root->nesting > get_nesting(*deepest))
        *deepest = root;
}

static GArray *find_levels(const Check *check, bool is_flat) {
    enum {
        BY_VECTOR,
        BY_PRIORITY,
        BY_ITSELF,
        KINDS
    };
    GArray *levels = g_array_new(false, false, sizeof(PriorityLevel));
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < check->roots->len; i++) {
        CheckRoot *root = &g_array_index(check->roots, CheckRoot, i);
        for (size_t j = 0; root->kind == ENTRY_INTERRUPT && j < MAX(root->vectors->len, 1); j++) {
            int vector = root->vectors->len ? g_array_index(root->vectors, int, j) : NO_VECTOR;
            // A handler with a priority that is found in many vectors is not taken to be in these.
            bool is_fixed =
                is_thumb(check) && (vector == VECTOR_NMI || vector == VECTOR_HARD_FAULT) &&
                !(root->is_installed && (root->priority || is_flat) && root->vectors->len > 2);
            int64_t key =
                vector == NO_VECTOR ? KINDS * (int64_t)i + BY_ITSELF : KINDS * vector + BY_VECTOR;
            if (!is_fixed && (root->priority || is_flat))
                key = KINDS * (is_flat ? 0 : (int64_t)root->priority->number) + BY_PRIORITY;
            add_to_level(levels, numbers, key, root, is_fixed);
        }
    }
    return levels;
}

static int compare_levels(const void *left, const void *right) {
    uint64_t a = get_nesting(((const PriorityLevel *)left)->open),
             b = get_nesting(((const PriorityLevel *)right)->open);
    return (a < b) - (a > b);
}

// On RISC-V an exception is taken inside any handler, whether interrupts are enabled or not.
static CheckRoot *find_nested_exception(const Check *check) {
    CheckRoot *deepest = nullptr;
    for (size_t i = 0; i < check->roots->len; i++) {
        CheckRoot *root = &g_array_index(check->roots, CheckRoot, i);
        if (root->kind == ENTRY_INTERRUPT && root->nesting > get_nesting(deepest) &&
            is_exception_handler(check, root->function))
            deepest = root;
    }
    return deepest;
}

// Handlers that change priorities can nest more deeply than there are priority levels.
static unsigned count_priority_levels(const Check *check) {
    for (size_t i = 0; i < check->roots->len; i++)
        if (g_array_index(check->roots, CheckRoot, i).effects & EFFECT_SETS_PRIORITY)
            return UINT32_MAX;
    return !is_thumb(check)                ? UINT32_MAX
           : isa_is_baseline(check->image) ? BASELINE_LEVELS
                                           : MAINLINE_LEVELS;
}

// The handlers that are active in the worst case. The caller frees the array.
static GPtrArray *find_deepest_nesting(const Check *check, bool is_flat) {
    g_autoptr(GArray) levels = find_levels(check, is_flat);
    g_array_sort(levels, compare_levels);
    GPtrArray *active = g_ptr_array_new();
    unsigned capacity = count_priority_levels(check);
    const PriorityLevel *top = nullptr;
    uint64_t top_gain = 0;
    for (size_t i = 0; i < levels->len; i++) {
        const PriorityLevel *level = &g_array_index(levels, PriorityLevel, i);
        if (level->open && (level->is_fixed || capacity > 0)) {
            capacity -= !level->is_fixed;
            g_ptr_array_add(active, level->open);
        }
        // One handler that is not preemptible can come on top, in place of another of its level.
        if (get_nesting(level->closed) > get_nesting(level->open) + top_gain) {
            top_gain = level->closed->nesting - get_nesting(level->open);
            top = level;
        }
    }
    if (top) {
        g_ptr_array_remove(active, top->open);
        g_ptr_array_add(active, top->closed);
    }
    if (find_nested_exception(check))
        g_ptr_array_add(active, find_nested_exception(check));
    return active;
}

static void add_interrupts(Check *check) {
    g_autoptr(GPtrArray) active = find_deepest_nesting(check, false),
                         flat = find_deepest_nesting(check, true);
    check->levels = active->len;
    for (size_t i = 0; i < active->len; i++) {
        CheckRoot *root = active->pdata[i];
        root->counted += root->nesting;
        check->interrupts += root->nesting;
    }
    for (size_t i = 0; i < flat->len; i++)
        check->flat_interrupts += get_nesting(flat->pdata[i]);
}

void check_compute_total(Check *check) {
    check->effects = merge_effects(check);
    check->bounds.merges_process_stack = must_merge_process_stack(check);
    check->hardware_frame = get_hardware_frame(check);
    check->stack_top = check->entries.stack_top;
    find_roots(check);
    const CheckRoot *start = &g_array_index(check->roots, CheckRoot, 0);
    uint64_t first = check->bounds.of[start->function->index].bytes;
    check->base = MAX(check->base, first) + (start->nesting - first);
    add_interrupts(check);
    // Cortex-M handlers run on a stack of their own, and leave one frame on the task's.
    uint64_t on_tasks = is_thumb(check) ? check->hardware_frame : check->interrupts;
    for (size_t i = 0; i < check->roots->len; i++) {
        CheckRoot *root = &g_array_index(check->roots, CheckRoot, i);
        if (root->kind == ENTRY_TASK)
            root->needed = root->nesting + get_context_bytes(check) + on_tasks;
    }
}
