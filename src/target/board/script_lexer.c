#include "target/board/script_lexer.h"

#include "support/array.h"

#include <string.h>

constexpr unsigned MAX_INCLUDE_DEPTH = 10; // as in GNU ld

static char *read_script(const char *path, const GPtrArray *directories) {
    char *text = nullptr;
    g_file_get_contents(path, &text, nullptr, nullptr);
    EACH (const char *, directory, directories) {
        g_autofree char *candidate = g_build_filename(directory, path, nullptr);
        if (!text)
            g_file_get_contents(candidate, &text, nullptr, nullptr);
    }
    return text;
}

static void free_string(void *string) {
    g_string_free(string, true);
}

ScriptLexer script_lexer_open(Arena *arena, const char *path, GPtrArray *directories) {
    g_autofree char *text = read_script(path, directories);
    return (ScriptLexer){.arena = arena,
                         .text = arena_adopt(arena, g_string_new(text), free_string),
                         .directories = directories,
                         .include_ends = arena_new_array(arena, sizeof(size_t))};
}

char script_lexer_peek(ScriptLexer *lexer) {
    for (;;) {
        const char *next = lexer->text->str + lexer->offset;
        if (g_str_has_prefix(next, "/*")) {
            const char *end = strstr(next + 2, "*/");
            lexer->offset += end ? (size_t)(end + 2 - next) : strlen(next);
        } else if (*next == '#') {
            lexer->offset += strcspn(next, "\n");
        } else if (g_ascii_isspace(*next)) {
            lexer->offset++;
        } else {
            return *next;
        }
    }
}

bool script_lexer_accept(ScriptLexer *lexer, char punctuator) {
    bool is_next = script_lexer_peek(lexer) == punctuator;
    lexer->offset += is_next;
    return is_next;
}

static bool is_name_character(char character, ScriptMode mode) {
    if (mode == SCRIPT_MODE_PATTERN)
        return character && !g_ascii_isspace(character) && !strchr("(){};,\"", character);
    return g_ascii_isalnum(character) || (character && strchr("_.$", character));
}

ScriptToken script_lexer_next(ScriptLexer *lexer, ScriptMode mode) {
    bool is_string = script_lexer_accept(lexer, '"');
    ScriptToken token = {is_string ? SCRIPT_TOKEN_STRING : SCRIPT_TOKEN_NAME,
                         .offset = lexer->offset};
    const char *start = lexer->text->str + lexer->offset;
    size_t length = is_string ? strcspn(start, "\"") : 0;
    while (!is_string && is_name_character(start[length], mode))
        length++;
    if (!is_string && !length) {
        token.kind = *start ? SCRIPT_TOKEN_PUNCTUATOR : SCRIPT_TOKEN_END;
        length = *start != 0;
    }
    lexer->offset += length + (is_string && start[length]);
    token.text = arena_adopt(lexer->arena, g_strndup(start, length), g_free);
    return token;
}

// Returns false from the first INCLUDE that nests too deeply, so that a cycle ends at once.
static bool enter_file(ScriptLexer *lexer) {
    GArray *ends = lexer->include_ends;
    size_t remaining = lexer->text->len - lexer->offset;
    while (ends->len && g_array_index(ends, size_t, ends->len - 1) > remaining)
        g_array_set_size(ends, ends->len - 1);
    g_array_append_val(ends, remaining);
    lexer->has_include_cycle |= ends->len > MAX_INCLUDE_DEPTH;
    return !lexer->has_include_cycle;
}

bool script_lexer_include(ScriptLexer *lexer, ScriptToken token) {
    if (token.kind != SCRIPT_TOKEN_NAME || !g_str_equal(token.text, "INCLUDE"))
        return false;
    g_autofree char *text =
        read_script(script_lexer_next(lexer, SCRIPT_MODE_PATTERN).text, lexer->directories);
    // The linker reports a missing file or a cycle.
    if (!text || !enter_file(lexer))
        return true;
    g_autofree char *lines = g_strconcat(text, "\n", nullptr);
    g_string_erase(lexer->text, (gssize)token.offset, (gssize)(lexer->offset - token.offset));
    g_string_insert(lexer->text, (gssize)token.offset, lines);
    lexer->offset = token.offset;
    return true;
}
