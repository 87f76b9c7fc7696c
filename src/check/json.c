// The result of a check as JSON. The text and the report are made from this.
#include "check/result_internal.h"

constexpr int FORMAT_VERSION = 1;

static json_t *build_optional_integer(bool is_known, uint64_t bytes) {
    return is_known ? json_integer((json_int_t)bytes) : json_null();
}

static json_t *build_chain_json(const Check *check, const CodeFunction *function) {
    json_t *chain = json_array();
    for (bool by_pointer = false; function;) {
        const StackBound *bound = &check->bounds.of[function->index];
        json_t *link = json_pack("{ss sI sb}", "function", function->name, "bytes",
                                 (json_int_t)bound->own, "by_pointer", by_pointer);
        if (bound->activations)
            json_object_set_new(link, "activations", json_integer((json_int_t)bound->activations));
        if (bound->stated)
            json_object_set_new(link, "stated", json_true());
        json_array_append_new(chain, link);
        by_pointer = bound->by_pointer;
        function = bound->next;
    }
    return chain;
}

static json_t *build_root_json(const Check *check, const CheckRoot *root) {
    static const char *const kinds[] = {"start", "interrupt", "task"};
    json_t *entry =
        json_pack("{ss ss sb so sI so}", "kind", kinds[root->kind], "function",
                  root->function->name, "complete", root->is_complete, "stack_bytes",
                  build_optional_integer(root->is_complete, root->bytes), "known_bytes",
                  (json_int_t)root->bytes, "chain", build_chain_json(check, root->chain));
    json_object_set_new(entry, "address", json_integer(root->function->address));
    if (root->kind == ENTRY_INTERRUPT) {
        json_t *vectors = json_array();
        for (size_t i = 0; i < root->vectors->len; i++)
            json_array_append_new(vectors, json_integer(g_array_index(root->vectors, int, i)));
        json_object_update_new(
            entry, json_pack("{so so sb}", "vectors", vectors, "priority",
                             build_optional_integer(root->priority,
                                                    root->priority ? root->priority->number : 0),
                             "restarts_stack", root->restarts_stack));
        json_object_set_new(entry, "counted_bytes", json_integer((json_int_t)root->counted));
    } else if (root->kind == ENTRY_TASK) {
        json_object_update_new(entry,
                               json_pack("{so sI}", "needed_bytes",
                                         build_optional_integer(root->is_complete, root->needed),
                                         "provided_bytes", (json_int_t)root->provided));
    }
    return entry;
}

static json_t *build_reason_json(const Check *check, const CheckReason *reason) {
    g_autofree char *text = reason_format_message(reason),
                    *location = reason_format_location(check, reason);
    g_autofree char *fact = reason_format_fact(check, reason),
                    *other = reason_format_other_fact(check, reason);
    return json_pack("{ss ss? sI ss ss ss? ss*}", "kind", reason_get_keyword(reason), "function",
                     reason->function ? reason->function->name : nullptr, "address",
                     (json_int_t)reason->address, "place", location, "message", text, "fact", fact,
                     "other_fact", other);
}

static json_t *build_function_json(const CodeFunction *function, const StackBound *bound) {
    json_t *targets = json_array();
    g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < function->calls->len; i++) {
        const GPtrArray *found = g_array_index(function->calls, CodeCall, i).targets;
        for (size_t j = 0; found && j < found->len; j++)
            if (g_hash_table_add(listed, found->pdata[j]))
                json_array_append_new(targets,
                                      json_string(((const CodeFunction *)found->pdata[j])->name));
    }
    return json_pack("{ss sI sI so so}", "name", function->name, "address",
                     (json_int_t)function->address, "frame_bytes", (json_int_t)function->frame,
                     "stack_bytes",
                     build_optional_integer(bound->is_complete && !bound->new_stacks, bound->bytes),
                     "pointer_targets", targets);
}

static void add_transfer(json_t *transfers, const CodeFunction *function, uint32_t address,
                         json_t *targets, bool is_complete) {
    json_array_append_new(transfers,
                          json_pack("{sI ss so sb}", "address", (json_int_t)address, "function",
                                    function->name, "targets", targets, "complete", is_complete));
}

static void add_transfers(json_t *transfers, const CodeFunction *function) {
    for (size_t i = 0; i < function->calls->len; i++) {
        const CodeCall *call = &g_array_index(function->calls, CodeCall, i);
        if (!call->by_pointer)
            continue;
        json_t *targets = json_array();
        for (size_t j = 0; j < call_count_callees(call); j++)
            json_array_append_new(targets, json_integer(call_get_callee(call, j)->address));
        add_transfer(transfers, function, call->instruction, targets, !call->is_unresolved);
    }
    json_t *targets = nullptr;
    for (size_t i = 0; i < function->transfers->len; i++) {
        const CodeTransfer *transfer = &g_array_index(function->transfers, CodeTransfer, i);
        if (i == 0 || transfer[-1].address != transfer->address)
            add_transfer(transfers, function, transfer->address, targets = json_array(), true);
        json_array_append_new(targets, json_integer(transfer->target));
    }
}

static json_t *build_stacks_json(const Check *check) {
    static const char *const kinds[] = {
        [STACK_MAIN] = "main", [STACK_PROCESS] = "process", [STACK_OTHER] = "other"};
    json_t *stacks = json_array();
    for (size_t i = 0; i < check->stacks->len; i++) {
        const CheckStack *stack = &g_array_index(check->stacks, CheckStack, i);
        g_autofree char *name = stack->name ? g_utf8_make_valid(stack->name, -1) : nullptr;
        json_array_append_new(
            stacks,
            json_pack("{ss ss? sI so so}", "kind", kinds[stack->kind], "name", name, "top",
                      (json_int_t)stack->top, "needed_bytes",
                      build_optional_integer(check_is_complete(check), stack->needed),
                      "provided_bytes",
                      build_optional_integer(stack->provided != NO_LIMIT, stack->provided)));
    }
    return stacks;
}

json_t *check_build_summary_json(const Check *check) {
    bool complete = check_is_complete(check);
    json_t *entries = json_array(), *reasons = json_array();
    for (size_t i = 0; i < check->roots->len; i++)
        json_array_append_new(entries,
                              build_root_json(check, &g_array_index(check->roots, CheckRoot, i)));
    for (size_t i = 0; i < check->bounds.reasons->len; i++)
        json_array_append_new(
            reasons,
            build_reason_json(check, &g_array_index(check->bounds.reasons, CheckReason, i)));
    return json_pack(
        "{si ss sb so sI sI sI si si sI so so so}", "version", FORMAT_VERSION, "instruction_set",
        check->program->isa->name, "complete", complete, "stack_bytes",
        build_optional_integer(complete, check_get_stack_bytes(check)), "known_bytes",
        (json_int_t)check_get_stack_bytes(check), "main_line_bytes", (json_int_t)check->base,
        "interrupt_bytes", (json_int_t)check->interrupts, "nested_interrupts", check->levels,
        "hardware_frame_bytes", check->hardware_frame, "priorities_would_save_bytes",
        (json_int_t)(check->interrupts - MIN(check->flat_interrupts, check->interrupts)), "entries",
        entries, "unknown", reasons, "stacks", build_stacks_json(check));
}

json_t *check_build_json(const Check *check) {
    json_t *json = check_build_summary_json(check), *functions = json_array();
    for (size_t i = 0; i < check->bounds.count; i++)
        if (check->bounds.of[i].order)
            json_array_append_new(
                functions,
                build_function_json(check->program->functions->pdata[i], &check->bounds.of[i]));
    json_object_set_new(json, "functions", functions);
    json_t *transfers = json_array();
    for (size_t i = 0; i < check->program->functions->len; i++)
        add_transfers(transfers, check->program->functions->pdata[i]);
    json_object_set_new(json, "indirect_transfers", transfers);
    return json;
}
