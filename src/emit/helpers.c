// Writes the templates of helpers.txt that the program needs, once for each type.
#include "emit/internal.h"
#include "support/diag.h"

#include <inttypes.h>
#include <string.h>

static const char emit_helpers[] = {
#embed "helpers.txt"
    , 0};

typedef struct {
    const char *name;
    IrType type;
    unsigned alignment;
} HelperInstance;

static char *find_helper(const char *helper_name) {
    g_autofree char *heading = g_strdup_printf("\n## %s\n", helper_name);
    const char *start = strstr(emit_helpers, heading);
    if (!start)
        return nullptr;
    start += strlen(heading);
    const char *end = strstr(start, "\n## ");
    return end ? g_strndup(start, end + 1 - start) : g_strdup(start);
}

bool helper_exists(const char *helper_name) {
    g_autofree char *text = find_helper(helper_name);
    return text != nullptr;
}

static const char *get_suffix(EmitWriter *writer, IrType type) {
    if (!type)
        return "";
    if (type_get_bits(type))
        return TEXT(writer, "%u", type_get_bits(type));
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind
               ? " pointer"
               : TEXT(writer, " %s", type_get_name(writer, type));
}

static const char *expand_placeholder(EmitWriter *writer, const HelperInstance *instance,
                                      char letter) {
    IrType type = instance->type;
    LLVMTypeKind kind = type ? LLVMGetTypeKind(type) : LLVMVoidTypeKind;
    switch (letter) {
    case 'F':
        return instance->name;
    case 'A':
        return TEXT(writer, "%u", instance->alignment);
    case 'T':
        return type_get_name(writer, type);
    case 'I':
        return type_get_signed_name(writer, type);
    case 'S':
        return type_get_bits(type) == type_get_container_bits(type)
                   ? TEXT(writer, "(%s)", type_get_signed_name(writer, type))
                   : helper_require(writer, "signed", type);
    case 'N':
        return kind == LLVMX86_FP80TypeKind ? "64"
               : kind == LLVMFP128TypeKind  ? "113"
                                            : TEXT(writer, "%u", type_get_bits(type));
    case 'B':
        return TEXT(writer, "%llu", LLVMStoreSizeOfType(writer->ir->layout, type));
    case 'M':
        return constant_format_mask(writer, type);
    case 'H':
        return constant_format_integer(writer, type, UINT64_C(1) << (type_get_bits(type) - 1),
                                       true);
    case 'K':
        return TEXT(writer, "%u", (type_get_bits(type) + 31) / 32);
    default:
        return kind == LLVMFloatTypeKind ? "FLT" : kind == LLVMDoubleTypeKind ? "DBL" : "LDBL";
    }
}

static void append_line(EmitWriter *writer, const HelperInstance *instance, const char *line,
                        GString *text) {
    for (const char *at = line; *at; at++) {
        if (*at == '$') {
            g_string_append(text, expand_placeholder(writer, instance, *++at));
            at += text->str[text->len - 1] == '*' && at[1] == ' ';
        } else if (*at == '@') {
            const char *end = strchr(at + 1, '@');
            const char *other = helper_require(
                writer, TEXT(writer, "%.*s", (int)(end - at - 1), at + 1), instance->type);
            if (at == line && !end[1])
                return;
            g_string_append(text, other);
            at = end;
        } else {
            g_string_append_c(text, *at);
        }
    }
    g_string_append_c(text, '\n');
}

static const char *instantiate(EmitWriter *writer, const char *helper_name, IrType type,
                               unsigned alignment, const char *variant) {
    g_autofree char *key = g_strdup_printf("%s %p %u", helper_name, (void *)type, alignment);
    const char *name = g_hash_table_lookup(writer->made, key);
    if (name)
        return name;
    g_autofree char *source = find_helper(helper_name);
    if (!source)
        diag_internal("there is no helper '%s'", helper_name);
    if (type && !g_regex_match_simple("\\$[TN]", source, 0, 0))
        return instantiate(writer, helper_name, nullptr, alignment, variant);
    name = strstr(source, "$F") ? names_new_global(writer, TEXT(writer, "%s%s%s", helper_name,
                                                                get_suffix(writer, type), variant))
                                : TEXT(writer, "%s", helper_name);
    g_hash_table_insert(writer->made, TEXT(writer, "%s", key), (char *)name);

    g_autoptr(GString) text = g_string_new("");
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && !(g_str_has_prefix(*line, "#include") &&
                        strstr(writer->parts[PART_HEADERS]->str, *line)))
            append_line(writer, &(HelperInstance){name, type, alignment}, *line, text);
    bool is_header = g_str_has_prefix(source, "#include");
    GString *part = writer->parts[is_header ? PART_HEADERS : PART_HELPERS];
    g_string_append_printf(part, "%s%s", part->len && !is_header ? "\n" : "", text->str);
    return name;
}

const char *helper_require(EmitWriter *writer, const char *helper_name, IrType type) {
    return instantiate(writer, helper_name, type, 0, "");
}

const char *helper_require_access(EmitWriter *writer, const char *helper_name, IrType type,
                                  unsigned alignment) {
    unsigned natural = type ? LLVMABIAlignmentOfType(writer->ir->layout, type) : alignment;
    return instantiate(writer, helper_name, type, MIN(alignment, natural),
                       alignment < natural ? TEXT(writer, " by %u", alignment) : "");
}
