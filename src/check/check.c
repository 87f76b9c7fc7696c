// The stack check from end to end: read the file, interpret its code, resolve pointers, add up.
#include "check/points_to/points_to.h"
#include "check/result_internal.h"
#include "support/diag.h"

#include <inttypes.h>

static void clear_root(void *pointer) {
    g_array_unref(((CheckRoot *)pointer)->vectors);
}

static int compare_reasons(const void *left, const void *right) {
    const CheckReason *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->kind != b->kind || !a->function)
        return (int)a->kind - (int)b->kind;
    return (a->function->address > b->function->address) -
           (a->function->address < b->function->address);
}

// Several paths can meet the same instruction.
static void order_reasons(GArray *reasons) {
    g_array_sort(reasons, compare_reasons);
    size_t kept = 0;
    for (size_t i = 0; i < reasons->len; i++) {
        CheckReason *all = (CheckReason *)reasons->data, reason = all[i];
        if (kept && reason.function && compare_reasons(&all[kept - 1], &reason) == 0)
            continue;
        all[i] = all[kept];
        all[kept++] = reason;
    }
    g_array_set_size(reasons, kept);
}

static bool holds_variables(const Image *image, const ImageSection *section) {
    for (size_t i = image_find_symbol_index(image, section->address); i < image->symbols->len;
         i++) {
        const ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, i);
        if (symbol->address - section->address >= section->size)
            break;
        if (symbol->kind == SYMBOL_OBJECT && symbol->size)
            return true;
    }
    return false;
}

// A section may be named for some other stack, such as a task's or a network's.
static void confirm_stack_sections(Image *image, uint32_t top) {
    for (size_t i = 0; i < image->sections->len; i++) {
        ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        if (section->for_stack && top - 1 - section->address >= section->size)
            section->for_stack = !holds_variables(image, section);
    }
}

// In newlib, __sinit for a thread calls __sfp, which calls __sinit for the global state at most
// once. That marks the state as initialized before it calls __sfp in turn.
static Facts *add_default_facts(const Image *image, const Facts *facts) {
    size_t size = 0;
    const char *own = (const char *)image_get_contents(image, FACTS_SECTION, &size);
    g_autoptr(GString) text = g_string_new_len(own, (gssize)size);
    if (image_find_symbol_named(image, "__sfp") && image_find_symbol_named(image, "__sinit"))
        g_string_append(text, "\nrecursion __sfp 4\n");
    // For an unbuffered stream, __sbprintf calls vfprintf again with a buffered one.
    if (image_find_symbol_named(image, "__sbprintf"))
        g_string_append(text, "\nrecursion __sbprintf 3\n");
    return facts_add_defaults(facts, text->len ? text->str : nullptr, text->len);
}

Check *check_file(const char *path, const Facts *facts, GError **error) {
    g_autoptr(Image) image = image_open(path, error);
    if (!image)
        return nullptr;
    const Isa *isa = isa_select(image, error);
    if (!isa) {
        g_prefix_error(error, "%s: ", path);
        return nullptr;
    }
    Check *check = g_new0(Check, 1);
    check->image = g_steal_pointer(&image);
    check->program = program_new(check->image, isa);
    check->roots = g_array_new(false, false, sizeof(CheckRoot));
    g_array_set_clear_func(check->roots, clear_root);
    check->stacks = g_array_new(false, false, sizeof(CheckStack));
    check->facts = add_default_facts(check->image, facts);
    entries_init(&check->entries, check->program, check->facts ? check->facts : facts);
    indirect_calls_resolve(check->program, &check->entries);
    bounds_init(&check->bounds, &check->entries);
    check_compute_total(check);
    check_find_stacks(check);
    confirm_stack_sections(check->image, check->stack_top);
    order_reasons(check->bounds.reasons);
    return check;
}

void check_free(Check *check) {
    if (!check)
        return;
    g_array_unref(check->roots);
    g_array_unref(check->stacks);
    bounds_clear(&check->bounds);
    entries_clear(&check->entries);
    program_free(check->program);
    image_free(check->image);
    facts_free(check->facts);
    g_free(check);
}

bool check_is_complete(const Check *check) {
    return check->bounds.reasons->len == 0;
}

uint64_t check_get_stack_bytes(const Check *check) {
    return MAX(check->base + check->interrupts, check->stack_extent);
}

uint32_t check_get_stack_top(const Check *check) {
    return check->stack_top;
}

const Image *check_get_image(const Check *check) {
    return check->image;
}

bool check_diagnose_overflows(const Check *check) {
    static const char *const kinds[] = {
        [STACK_MAIN] = "main stack", [STACK_PROCESS] = "process stack", [STACK_OTHER] = "stack"};
    bool has_overflow = false;
    for (size_t i = 0; i < check->stacks->len; i++) {
        const CheckStack *stack = &g_array_index(check->stacks, CheckStack, i);
        if (stack->needed <= stack->provided)
            continue;
        g_autofree char *location = stack->name ? g_strdup_printf("in '%s'", stack->name)
                                                : g_strdup_printf("below 0x%x", stack->top);
        diag_error(nullptr, "the %s %s needs %" PRIu64 " bytes, but has %" PRIu64,
                   kinds[stack->kind], location, stack->needed, stack->provided);
        has_overflow = true;
    }
    for (size_t i = 0; i < check->roots->len; i++) {
        const CheckRoot *root = &g_array_index(check->roots, CheckRoot, i);
        if (root->needed <= root->provided)
            continue;
        diag_error(nullptr, "task %s needs %" PRIu64 " bytes of stack, but has %" PRIu64,
                   root->function->name, root->needed, root->provided);
        has_overflow = true;
    }
    return has_overflow;
}
