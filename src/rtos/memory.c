// Gives each stack the size that `check` proves, and each frame that of its plan.
#include "check/check.h"
#include "report/record.h"
#include "rtos/internal.h"
#include "support/diag.h"
#include "support/process.h"

#include <inttypes.h>

constexpr uint64_t MEMORY_ALIGNMENT = 8;
constexpr uint64_t STACK_HEADER_BYTES = 8; // the kernel's `Stack`
// What a stack with no bound gets for its saved context, besides the application's request.
constexpr uint64_t MAX_CONTEXT_BYTES = 208;

static bool is_symbol_used(const Ir *ir, const char *name) {
    IrValue symbol = LLVMGetNamedGlobal(ir->module, name);
    return symbol && LLVMGetFirstUse(symbol);
}

void rtos_add_frames(RtosPlan *plan, const ProgramLayout *layout) {
    EACH (TaskMemory *, memory, plan->memories) {
        memory->bytes = MEMORY_ALIGNMENT;
        EACH (const ProgramEntry *, entry, layout->program->entries)
            if (entry->is_task && g_str_equal(ir_get_name(entry->symbol->function), memory->symbol))
                memory->bytes = align_up(layout_get_task(layout, entry).size, MEMORY_ALIGNMENT);
    }
    for (guint i = plan->buffers->len; i-- > 0;)
        if (!is_symbol_used(plan->ir, ((TaskBuffer *)plan->buffers->pdata[i])->symbol))
            g_ptr_array_remove_index(plan->buffers, i);
}

static uint64_t get_bytes(const TaskMemory *memory, uint64_t requested_bytes) {
    return align_up(memory->bytes + (memory->is_unbounded ? requested_bytes : 0), MEMORY_ALIGNMENT);
}

static uint64_t get_buffer_bytes(const TaskBuffer *buffer) {
    uint64_t bytes = 0;
    EACH (const TaskMemory *, memory, buffer->memories)
        bytes = MAX(bytes, get_bytes(memory, buffer->requested_bytes));
    return bytes;
}

static uint64_t get_shared_stack_bytes(const RtosPlan *plan) {
    uint64_t requested_bytes = 0;
    EACH (const TaskCreation *, creation, plan->creations)
        if (!creation->private_reason)
            requested_bytes = MAX(requested_bytes, creation->requested_bytes);
    return get_bytes(plan->shared_stack, requested_bytes);
}

static char *describe_memory(const RtosPlan *plan, const TaskCreation *creation) {
    const TaskMemory *memory = creation->memory;
    if (!memory)
        return g_strdup("a private stack, of the size that the function in the variable needs");
    if (memory->is_frame)
        return g_strdup_printf("a frame of %" PRIu64
                               " bytes, and the shared stack of priority %" PRIu64 ", of %" PRIu64
                               " bytes",
                               memory->bytes, creation->priority, get_shared_stack_bytes(plan));
    return g_strdup_printf("a private stack of %" PRIu64 " bytes, since %s",
                           get_bytes(memory, creation->requested_bytes), creation->private_reason);
}

static void append_description(GString *text, const RtosPlan *plan, const TaskCreation *creation) {
    g_autofree char *description = describe_memory(plan, creation);
    g_autofree char *escaped_name = g_strescape(creation->name, nullptr);
    g_autofree char *escaped_description = g_strescape(description, nullptr);
    g_string_append_printf(text, ".section " RTOS_TASKS_SECTION ",\"\"\n.asciz \"%s\", \"%s\"\n",
                           escaped_name, escaped_description);
}

static void append_size(GString *text, const char *symbol, uint64_t bytes) {
    g_string_append_printf(text, ".global %s_bytes\n.set %s_bytes, %" PRIu64 "\n", symbol, symbol,
                           bytes);
}

static void append_variable(GString *text, const char *symbol, uint64_t bytes) {
    g_string_append_printf(text,
                           ".bss\n.balign %" PRIu64
                           "\n.global %s\n.type %s, %%object\n%s: .space %" PRIu64
                           "\n.size %s, . - %s\n",
                           MEMORY_ALIGNMENT, symbol, symbol, symbol, bytes, symbol, symbol);
}

// The facts make each stack's entry a root of `check`, in the final file too.
const char *rtos_write_memory(const RtosPlan *plan) {
    g_autoptr(GString) text = g_string_new("");
    EACH (const TaskMemory *, memory, plan->memories) {
        append_size(text, memory->symbol,
                    memory == plan->shared_stack ? get_shared_stack_bytes(plan)
                                                 : memory->bytes + memory->is_unbounded);
        if (!memory->is_frame)
            g_string_append_printf(
                text, ".section " FACTS_SECTION ",\"\"\n.ascii \"task %s %" PRIu64 "\\n\"\n",
                memory->symbol, MAX(memory->bytes - STACK_HEADER_BYTES, 1));
    }
    EACH (const TaskBuffer *, buffer, plan->buffers) {
        append_size(text, buffer->symbol, get_buffer_bytes(buffer));
        append_variable(text, buffer->symbol, buffer->count * get_buffer_bytes(buffer));
    }
    EACH (const char *, symbol, plan->shared_stacks)
        append_variable(text, symbol, get_shared_stack_bytes(plan));
    EACH (const TaskCreation *, creation, plan->creations)
        append_description(text, plan, creation);
    g_string_append(text, ".section .note.GNU-stack,\"\",%progbits\n");
    return scratch_write(scratch_get_path("tasks.s"), text->str, text->len);
}

GPtrArray *rtos_list_memory_symbols(const RtosPlan *plan) {
    GPtrArray *symbols = arena_new_list(plan->ir->arena);
    g_ptr_array_extend(symbols, plan->shared_stacks, nullptr, nullptr);
    EACH (const TaskBuffer *, buffer, plan->buffers)
        g_ptr_array_add(symbols, (char *)buffer->symbol);
    return symbols;
}

// The kernel gets each entry's address negated. It stores that in the heap, where the analyses
// would take a plain address for a target of any pointer that comes from there.
void rtos_add_link_options(const RtosPlan *plan, GPtrArray *command) {
    EACH (const TaskMemory *, memory, plan->memories)
        if (!memory->is_frame)
            command_addf(command, "-Wl,--undefined=%s,--defsym=%s_start=0-(ABSOLUTE(%s)|1)",
                         memory->symbol, memory->symbol, memory->symbol);
}

static json_t *find_task_entry(json_t *summary, const char *symbol) {
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(summary, "entries"), index, entry)
        if (!g_strcmp0(json_string_value(json_object_get(entry, "function")), symbol))
            return entry;
    return nullptr;
}

static bool are_handlers_bounded(const json_t *summary) {
    EACH_IN_FIELD (entry, summary, "entries")
        if (g_str_equal(field_get_string(entry, "kind"), "interrupt") &&
            !field_has_integer(entry, "stack_bytes"))
            return false;
    EACH_IN_FIELD (reason, summary, "unknown")
        if (g_str_equal(field_get_string(reason, "kind"), "vectors"))
            return false;
    return true;
}

bool rtos_grow_stacks(RtosPlan *plan, const char *elf, const Facts *facts) {
    g_autoptr(Check) check = check_file(elf, facts, nullptr);
    json_t *summary = check ? check_build_summary_json(check) : nullptr;
    bool has_grown = false;
    // On RISC-V, interrupt handlers run on a task's stack.
    bool holds_handlers = g_str_has_prefix(LLVMGetTarget(plan->ir->module), "riscv");
    uint64_t context_bytes =
        MAX_CONTEXT_BYTES + (holds_handlers ? field_get_integer(summary, "interrupt_bytes") : 0);
    EACH (TaskMemory *, memory, plan->memories) {
        if (memory->is_frame)
            continue;
        json_t *entry = find_task_entry(summary, memory->symbol);
        json_t *needed = json_object_get(entry, "needed_bytes");
        bool is_unbounded =
            !json_is_integer(needed) || (holds_handlers && !are_handlers_bounded(summary));
        uint64_t bytes =
            is_unbounded ? json_integer_value(json_object_get(entry, "known_bytes")) + context_bytes
                         : (uint64_t)json_integer_value(needed);
        bytes = align_up(bytes + STACK_HEADER_BYTES, MEMORY_ALIGNMENT);
        has_grown |= bytes > memory->bytes || is_unbounded > memory->is_unbounded;
        memory->bytes = MAX(memory->bytes, bytes);
        memory->is_unbounded |= is_unbounded;
    }
    json_decref(summary);
    return has_grown;
}

GPtrArray *rtos_list_unbounded_entries(const RtosPlan *plan) {
    GPtrArray *symbols = arena_new_list(plan->ir->arena);
    EACH (const TaskMemory *, memory, plan->memories)
        if (memory->is_unbounded)
            g_ptr_array_add(symbols, (char *)memory->symbol);
    return symbols;
}

void rtos_print_plan(const RtosPlan *plan, bool lists_tasks) {
    EACH (const TaskMemory *, memory, plan->memories)
        if (memory->is_unbounded)
            diag_warning(nullptr,
                         "the stack of %s%s has no bound, so it gets the %" PRIu64
                         " bytes that are known, plus the depth that the application requests",
                         memory == plan->shared_stack ? "the tasks that share one" : "the task ",
                         memory == plan->shared_stack ? "" : memory->function_name, memory->bytes);
    EACH (const TaskCreation *, creation, plan->creations) {
        g_autofree char *description = describe_memory(plan, creation);
        if (lists_tasks)
            fprintf(stderr, "task '%s': %s\n", creation->name, description);
    }
}
