// Reads the facts file, and finds the fact about a function.
#include "support/facts.h"

#include "support/diag.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

constexpr int MOST_ERRORS = 20;

struct Facts {
    GPtrArray *all;
    GHashTable *by_name; // "keyword function", with the function as written
    const Facts *first;  // facts that come before these and outrank them, or nullptr
};

static const struct {
    const char *keyword;
    const char *operand; // what follows the function's name
    bool numeric;
    uint64_t least;
} forms[] = {
    [FACT_RECURSION] = {"recursion", " ACTIVATIONS", true, 1},
    [FACT_ALLOCATION] = {"allocation", " BYTES", true, 0},
    [FACT_TARGETS] = {"targets", " TARGET...", false, 0},
    [FACT_STACK] = {"stack", " BYTES", true, 0},
    [FACT_PRIORITY] = {"priority", " LEVEL", true, 0},
    [FACT_INTERRUPT] = {"interrupt", "", false, 0},
    [FACT_UNUSED] = {"unused", "", false, 0},
    [FACT_TASK] = {"task", " BYTES", true, 1},
};

const char *facts_get_keyword(FactKind kind) {
    return forms[kind].keyword;
}

static void fact_free(void *pointer) {
    Fact *fact = pointer;
    g_free(fact->location);
    g_free(fact->function);
    g_strfreev(fact->targets);
    g_free(fact);
}

void facts_free(Facts *facts) {
    if (!facts)
        return;
    g_ptr_array_unref(facts->all);
    g_hash_table_unref(facts->by_name);
    g_free(facts);
}

static char **split_tokens(const char *line) {
    g_autoptr(GString) text = g_string_new_len(line, strcspn(line, "#"));
    g_string_replace(text, NO_BREAK_SPACE, " ", 0);
    char **tokens = g_strsplit_set(text->str, " \t\f\v", -1);
    size_t kept = 0;
    for (size_t i = 0; tokens[i]; i++) {
        if (*tokens[i])
            tokens[kept++] = tokens[i];
        else
            g_free(tokens[i]);
    }
    tokens[kept] = nullptr;
    return tokens;
}

// Each of the parsers below returns what is wrong, or nullptr.

static char *parse_number(Fact *fact, const char *token) {
    bool hexadecimal = g_ascii_strncasecmp(token, "0x", 2) == 0;
    guint64 number;
    if (!g_ascii_string_to_unsigned(token + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10,
                                    forms[fact->kind].least, UINT32_MAX, &number, nullptr))
        return g_strdup_printf("'%s' is not a whole number from %u to %u", token,
                               (unsigned)forms[fact->kind].least, UINT32_MAX);
    fact->number = number;
    return nullptr;
}

static char *parse_targets(Fact *fact, char **tokens) {
    bool none = !tokens[1] && g_ascii_strcasecmp(tokens[0], "none") == 0;
    for (char **token = tokens; *token; token++)
        if (strchr(*token, ','))
            return g_strdup("put spaces between the targets, not commas");
    fact->targets = g_strdupv(tokens + none);
    return nullptr;
}

static char *parse_fact(Fact *fact, char **tokens) {
    while (g_ascii_strcasecmp(tokens[0], forms[fact->kind].keyword) != 0)
        if (++fact->kind == G_N_ELEMENTS(forms))
            return g_strdup_printf(
                "'%s' is no kind of fact; a line starts with recursion, "
                "allocation, targets, stack, priority, interrupt, unused or task",
                tokens[0]);
    unsigned count = g_strv_length(tokens);
    bool numeric = forms[fact->kind].numeric;
    if (fact->kind == FACT_TARGETS ? count < 3 : count != 2U + numeric)
        return g_strdup_printf("expected '%s FUNCTION%s'", forms[fact->kind].keyword,
                               forms[fact->kind].operand);
    fact->function = g_strdup(tokens[1]);
    if (fact->kind == FACT_TARGETS)
        return parse_targets(fact, tokens + 2);
    return numeric ? parse_number(fact, tokens[2]) : nullptr;
}

static char *make_key(FactKind kind, const char *file, const char *function, size_t length) {
    return g_strdup_printf("%s %s%s%.*s", forms[kind].keyword, file ? file : "", file ? ":" : "",
                           (int)length, function);
}

// Only the last part of a path counts: an ELF file's symbols keep no more of it.
static const char *skip_directories(const char *path) {
    for (const char *next; (next = strpbrk(path, "/\\"));)
        path = next + 1;
    return path;
}

static char *add_line(Facts *facts, const char *line, const char *location) {
    g_auto(GStrv) tokens = split_tokens(line);
    if (!tokens[0])
        return nullptr;
    Fact *fact = g_new0(Fact, 1);
    fact->location = g_strdup(location);
    g_ptr_array_add(facts->all, fact);
    char *problem = parse_fact(fact, tokens);
    if (problem)
        return problem;
    const char *name = skip_directories(fact->function);
    g_autofree char *key = make_key(fact->kind, nullptr, name, strlen(name));
    const Fact *earlier = g_hash_table_lookup(facts->by_name, key);
    if (earlier)
        return g_strdup_printf("'%s' is already stated at %s; keep one line", key,
                               earlier->location);
    g_hash_table_insert(facts->by_name, g_steal_pointer(&key), fact);
    return nullptr;
}

// Returns nullptr and sets `error` to one "location: message" line for each invalid line.
static Facts *facts_parse(const char *path, const char *text, size_t length, GError **error) {
    if (memchr(text, 0, length)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s: this is not a text file; save it as UTF-8", path);
        return nullptr;
    }
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    Facts *facts = g_new0(Facts, 1);
    facts->all = g_ptr_array_new_with_free_func(fact_free);
    facts->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GString) problems = g_string_new(nullptr);
    const char *next = valid + (g_str_has_prefix(valid, BYTE_ORDER_MARK) ? 3 : 0);
    for (size_t number = 1, errors = 0; *next && errors < MOST_ERRORS; number++) {
        g_autofree char *line = g_strndup(next, strcspn(next, "\r\n"));
        next += strlen(line);
        next += next[0] == '\r' && next[1] == '\n' ? 2 : next[0] != 0;
        g_autofree char *location = g_strdup_printf("%s:%zu", path, number);
        g_autofree char *problem = add_line(facts, line, location);
        if (problem)
            g_string_append_printf(problems, "%s%s: %s", errors++ ? "\n" : "", location, problem);
    }
    if (problems->len == 0)
        return facts;
    facts_free(facts);
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, problems->str);
    return nullptr;
}

static Facts *facts_read(const char *path, GError **error) {
    g_autofree char *text = nullptr;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, error))
        return nullptr;
    return facts_parse(path, text, length, error);
}

Facts *facts_load(const char *path) {
    g_autoptr(GError) error = nullptr;
    Facts *facts = path ? facts_read(path, &error) : nullptr;
    if (!error)
        return facts;
    char **lines = g_strsplit(error->message, "\n", -1);
    for (char **line = lines; *line; line++)
        diag_error(nullptr, "%s", *line);
    g_strfreev(lines);
    g_clear_error(&error);
    exit(EXIT_REJECTED);
}

Facts *facts_add_defaults(const Facts *facts, const char *text, size_t length) {
    Facts *both = text ? facts_parse(FACTS_SECTION, text, length, nullptr) : nullptr;
    if (both)
        both->first = facts;
    return both;
}

size_t facts_get_count(const Facts *facts) {
    return facts ? facts_get_count(facts->first) + facts->all->len : 0;
}

const Fact *facts_get(const Facts *facts, size_t index) {
    size_t before = facts_get_count(facts->first);
    return index < before ? facts_get(facts->first, index) : facts->all->pdata[index - before];
}

// Compilers name their copies of a function by adding a suffix that starts with a dot.
static size_t get_length_without_suffix(const char *function) {
    return *function ? 1 + strcspn(function + 1, ".") : 0;
}

const Fact *facts_find(const Facts *facts, FactKind kind, const char *function,
                       const char *source) {
    const Fact *first = facts ? facts_find(facts->first, kind, function, source) : nullptr;
    if (first)
        return first;
    const char *files[] = {source ? skip_directories(source) : nullptr, nullptr};
    size_t lengths[] = {strlen(function), get_length_without_suffix(function)};
    for (size_t i = 0; facts && i < 4; i++) {
        g_autofree char *key = make_key(kind, files[i % 2], function, lengths[i / 2]);
        const Fact *fact = g_hash_table_lookup(facts->by_name, key);
        if (fact)
            return fact;
    }
    return nullptr;
}

bool facts_name_matches(const char *written, const char *function, const char *source) {
    const char *name = skip_directories(written);
    const char *colon = strrchr(name, ':');
    if (colon) {
        g_autofree char *file = g_strndup(name, colon - name);
        if (!source || strcmp(file, skip_directories(source)) != 0)
            return false;
        name = colon + 1;
    }
    size_t length = get_length_without_suffix(function);
    return strcmp(name, function) == 0 ||
           (strlen(name) == length && strncmp(name, function, length) == 0);
}
