// The table of conventions and their variants.
#include "lab/generate/convention.h"

constexpr int STACK_VARIANTS = VARIANT_LEFT_TO_RIGHT | VARIANT_STACK_RESULT;

static const Convention conventions[] = {
    {"inline", LINK_NONE, STORAGE_CALLER, .summary = "The body is copied to each call."},
    {"static", LINK_CELL, STORAGE_STATIC,
     .summary = "Arguments, locals and the return address each have a hidden global."},
    {"overlay", LINK_CELL, STORAGE_OVERLAY,
     .summary = "As static, but functions that are never active together share cells."},
    {"link-register", LINK_REGISTER, STORAGE_STATIC, .register_arguments = 2,
     .possible_variants = VARIANT_PER_LEVEL,
     .summary = "The return address and two arguments arrive in registers; the rest is static."},
    {"self-modifying", LINK_PATCH, STORAGE_STATIC, .basic_only = true,
     .possible_variants = VARIANT_WHOLE_JUMP,
     .summary = "The caller writes the return address into the callee's last jump."},
    {"first-word", LINK_FIRST_WORD, STORAGE_STATIC, .possible_variants = VARIANT_BEFORE_ENTRY,
     .summary = "The call instruction stores the return address in the callee's first cell."},
    {"return-stack", LINK_STACK, STORAGE_STATIC,
     .summary = "Return addresses go on a stack; arguments and locals are static."},
    {"save-area", LINK_REGISTER, STORAGE_AREA, .possible_variants = VARIANT_STATIC_AREA,
     .summary = "Each call gets an area, linked both ways, for registers, arguments and locals."},
    {"cdecl", LINK_STACK, STORAGE_STACK, .possible_variants = STACK_VARIANTS,
     .summary = "Frames are on the stack, and the caller removes the arguments."},
    {"stdcall", LINK_STACK, STORAGE_STACK, .callee_removes = true,
     .possible_variants = STACK_VARIANTS,
     .summary = "Frames are on the stack, and the callee removes the arguments."},
};

// In the order of their bits.
static const char *const variant_names[] = {"whole-jump", "before-entry",  "per-level",
                                            "static",     "left-to-right", "stack-result"};

static char *append_variants(const char *start, unsigned variants, const char *separator) {
    GString *text = g_string_new(start);
    for (size_t i = 0; i < G_N_ELEMENTS(variant_names); i++)
        if (variants >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? separator : "", variant_names[i]);
    return g_string_free(text, false);
}

static Convention *with_variants(const Convention *plain, unsigned variants) {
    Convention *convention = g_memdup2(plain, sizeof *plain);
    convention->variants = variants;
    convention->name = append_variants(plain->name, variants, ",");
    return convention;
}

static const Convention *parse_variants(const Convention *plain, char **tokens,
                                        char **error_message) {
    unsigned variants = 0;
    for (; *tokens; tokens++) {
        unsigned found = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(variant_names); i++)
            found |= g_str_equal(*tokens, variant_names[i]) << i;
        if (!(found & plain->possible_variants)) {
            g_autofree char *known = append_variants("", plain->possible_variants, " and ");
            *error_message = g_strdup_printf("%s has no variant '%s'; it has %s", plain->name,
                                             *tokens, *known ? known : "none");
            return nullptr;
        }
        variants |= found;
    }
    return with_variants(plain, variants);
}

const Convention *convention_parse(const char *text, char **error_message) {
    g_auto(GStrv) tokens = g_strsplit(text, ",", 0);
    g_autoptr(GString) known = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (g_strcmp0(tokens[0], conventions[i].name) == 0)
            return parse_variants(&conventions[i], tokens + 1, error_message);
        g_string_append_printf(known, "%s%s", i ? ", " : "", conventions[i].name);
    }
    *error_message =
        g_strdup_printf("there is no convention '%s'; choose from %s", text, known->str);
    return nullptr;
}

GPtrArray *convention_list_all(bool variants) {
    GPtrArray *list = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        unsigned possible = variants ? conventions[i].possible_variants : 0;
        for (unsigned chosen = 0; chosen <= possible; chosen++)
            if (!(chosen & ~possible))
                g_ptr_array_add(list, with_variants(&conventions[i], chosen));
    }
    return list;
}

bool convention_equal(const Convention *left, const Convention *right) {
    return g_str_equal(left->name, right->name);
}
