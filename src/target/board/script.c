// Parses as much of a linker script as nostack needs. lld rejects many that GNU ld accepts.
#include "target/board/script.h"

#include "support/array.h"
#include "support/string_match.h"
#include "target/board/script_lexer.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    ScriptLexer lexer;
    Script *script;
    GHashTable *region_aliases; // alias -> region
} ScriptParser;

static bool is_punctuator(ScriptToken token, const char *characters) {
    return token.kind == SCRIPT_TOKEN_PUNCTUATOR && strchr(characters, *token.text);
}

// Reads a token outside an input section description, and records it if it may be a symbol.
static ScriptToken read_token(ScriptParser *parser) {
    ScriptToken token;
    do
        token = script_lexer_next(&parser->lexer, SCRIPT_MODE_EXPRESSION);
    while (script_lexer_include(&parser->lexer, token));
    if (g_ascii_isalpha(*token.text) || *token.text == '_')
        g_ptr_array_add(parser->script->symbols, (char *)token.text);
    return token;
}

// Reads through the first of `terminators` that is outside nested parentheses.
static void skip_expression(ScriptParser *parser, const char *terminators) {
    for (int depth = 0; script_lexer_peek(&parser->lexer);) {
        ScriptToken token = read_token(parser);
        if (!depth && is_punctuator(token, terminators))
            return;
        depth += is_punctuator(token, "(") - is_punctuator(token, ")");
    }
}

// Whether a parenthesized list has another element. Consumes its separators and its end.
static bool continues_list(ScriptLexer *lexer) {
    script_lexer_accept(lexer, ',');
    return script_lexer_peek(lexer) && !script_lexer_accept(lexer, ')');
}

// A wildcard, after any EXCLUDE_FILE(...) and inside any SORT(...).
static ScriptPattern parse_pattern(ScriptLexer *lexer) {
    GPtrArray *excluded_files = arena_new_list(lexer->arena);
    for (unsigned depth = 0;;) {
        ScriptToken token = script_lexer_next(lexer, SCRIPT_MODE_PATTERN);
        if (g_str_equal(token.text, "EXCLUDE_FILE") && script_lexer_accept(lexer, '(')) {
            while (continues_list(lexer))
                g_ptr_array_add(excluded_files,
                                (char *)script_lexer_next(lexer, SCRIPT_MODE_PATTERN).text);
        } else if (STARTS_WITH(token.text, "SORT", "REVERSE") && script_lexer_accept(lexer, '(')) {
            depth++;
        } else {
            while (depth--)
                script_lexer_accept(lexer, ')');
            return (ScriptPattern){token.text, excluded_files, token.offset};
        }
    }
}

// Consumes `keyword (` if that is next.
static bool accept_call(ScriptLexer *lexer, const char *keyword) {
    size_t offset = lexer->offset;
    if (g_str_equal(script_lexer_next(lexer, SCRIPT_MODE_PATTERN).text, keyword) &&
        script_lexer_accept(lexer, '('))
        return true;
    lexer->offset = offset;
    return false;
}

static void parse_input(ScriptParser *parser) {
    ScriptLexer *lexer = &parser->lexer;
    ScriptInput *input = ARENA_NEW(lexer->arena, ScriptInput, 1);
    input->offset = lexer->offset;
    input->has_keep = accept_call(lexer, "KEEP");
    bool tests_flags = accept_call(lexer, "INPUT_SECTION_FLAGS");
    if (tests_flags)
        skip_expression(parser, ")");
    input->file = parse_pattern(lexer);
    input->sections = arena_new_array(lexer->arena, sizeof(ScriptPattern));
    if (script_lexer_accept(lexer, '(')) {
        while (continues_list(lexer))
            g_array_append_vals(input->sections, (ScriptPattern[]){parse_pattern(lexer)}, 1);
    } else {
        ARRAY_ADD(input->sections, ScriptPattern, "*",
                  .excluded_files = arena_new_list(lexer->arena));
    }
    if (input->has_keep)
        script_lexer_accept(lexer, ')');
    // Section flags are not known before code generation, so the linker alone applies these.
    if (!tests_flags)
        g_ptr_array_add(parser->script->inputs, input);
}

// Consumes an assignment operator, such as = or +=, if one is next.
static bool accept_assignment(ScriptLexer *lexer) {
    script_lexer_peek(lexer);
    lexer->offset += strspn(lexer->text->str + lexer->offset, "+-*/<>&|^");
    return script_lexer_accept(lexer, '=');
}

static void parse_output_section_command(ScriptParser *parser) {
    ScriptLexer *lexer = &parser->lexer;
    ScriptToken first = script_lexer_next(lexer, SCRIPT_MODE_EXPRESSION);
    if (is_punctuator(first, ";,") || script_lexer_include(lexer, first))
        return;
    if (IS_ONE_OF(first.text, "PROVIDE", "PROVIDE_HIDDEN", "HIDDEN", "ASSERT", "FILL", "BYTE",
                  "SHORT", "LONG", "QUAD", "SQUAD") &&
        script_lexer_accept(lexer, '(')) {
        skip_expression(parser, ")");
    } else if (accept_assignment(lexer)) {
        skip_expression(parser, ";,");
    } else {
        lexer->offset = first.offset - (first.kind == SCRIPT_TOKEN_STRING);
        parse_input(parser);
    }
}

static const char *resolve_region(const ScriptParser *parser, const char *name) {
    const char *region = g_hash_table_lookup(parser->region_aliases, name);
    return region ? region : name;
}

// Reads the `>region AT>region` after an output section, whose inputs start at `first_index`.
static void parse_regions(ScriptParser *parser, guint first_index, bool has_load_address) {
    ScriptLexer *lexer = &parser->lexer;
    const char *region =
        script_lexer_accept(lexer, '>') ? resolve_region(parser, read_token(parser).text) : nullptr;
    size_t offset = lexer->offset;
    has_load_address |= g_str_equal(script_lexer_next(lexer, SCRIPT_MODE_EXPRESSION).text, "AT");
    lexer->offset = offset;
    for (guint i = first_index; i < parser->script->inputs->len; i++) {
        ScriptInput *input = parser->script->inputs->pdata[i];
        input->region = region;
        input->has_load_address = has_load_address;
    }
}

// Reads the rest of the braces of SECTIONS, or of an OVERLAY in them.
static void parse_output_sections(ScriptParser *parser, bool is_in_overlay) {
    ScriptLexer *lexer = &parser->lexer;
    bool is_overlay = false, has_load_address = false;
    while (script_lexer_peek(lexer)) {
        ScriptToken token = read_token(parser);
        if (is_punctuator(token, "}"))
            return;
        is_overlay |= !is_in_overlay && g_str_equal(token.text, "OVERLAY");
        has_load_address |= g_str_equal(token.text, "AT") && script_lexer_peek(lexer) == '(';
        if (!is_punctuator(token, "{"))
            continue;
        guint first_index = parser->script->inputs->len;
        if (is_overlay)
            parse_output_sections(parser, true);
        while (!is_overlay && script_lexer_peek(lexer) && !script_lexer_accept(lexer, '}'))
            parse_output_section_command(parser);
        parse_regions(parser, first_index, has_load_address);
        is_overlay = has_load_address = false;
    }
}

static void parse_command(ScriptParser *parser) {
    ScriptLexer *lexer = &parser->lexer;
    const char *keyword = read_token(parser).text;
    if (g_str_equal(keyword, "SECTIONS") && script_lexer_accept(lexer, '{')) {
        parse_output_sections(parser, false);
    } else if (g_str_equal(keyword, "SEARCH_DIR") && script_lexer_accept(lexer, '(')) {
        g_ptr_array_add(lexer->directories,
                        (char *)script_lexer_next(lexer, SCRIPT_MODE_PATTERN).text);
    } else if (g_str_equal(keyword, "REGION_ALIAS") && script_lexer_accept(lexer, '(')) {
        const char *alias = read_token(parser).text;
        script_lexer_accept(lexer, ',');
        g_hash_table_insert(parser->region_aliases, (char *)alias,
                            (char *)resolve_region(parser, read_token(parser).text));
    }
}

Script *script_read(Arena *arena, const char *name, const GPtrArray *directories) {
    g_autoptr(GPtrArray) search_path = g_ptr_array_copy((GPtrArray *)directories, nullptr, nullptr);
    g_autoptr(GHashTable) region_aliases = g_hash_table_new(g_str_hash, g_str_equal);
    Script *script = ARENA_NEW(arena, Script, 1);
    *script = (Script){name, .symbols = arena_new_list(arena), .inputs = arena_new_list(arena)};
    ScriptParser parser = {script_lexer_open(arena, name, search_path), script, region_aliases};
    while (script_lexer_peek(&parser.lexer))
        parse_command(&parser);
    script->text = parser.lexer.text->str;
    return script;
}

// `archive:member` matches a member, and an empty half matches any. A pattern with no colon matches
// a member or a plain file.
static bool matches_file(const char *wildcard, const char *archive, const char *file) {
    const char *colon = strchr(wildcard, ':');
    if (!colon)
        return fnmatch(wildcard, file, 0) == 0;
    g_autofree char *archive_wildcard = g_strndup(wildcard, colon - wildcard);
    return (*archive_wildcard ? archive && fnmatch(archive_wildcard, archive, 0) == 0 : !archive) &&
           (!colon[1] || fnmatch(colon + 1, file, 0) == 0);
}

static bool excludes_file(const ScriptPattern *pattern, const char *archive, const char *file) {
    EACH (const char *, wildcard, pattern->excluded_files)
        if (matches_file(wildcard, archive, file) || (archive && !fnmatch(wildcard, archive, 0)))
            return true;
    return false;
}

static bool selects_file(const ScriptInput *input, const char *archive, const char *file) {
    return matches_file(input->file.wildcard, archive, file) &&
           !excludes_file(&input->file, archive, file);
}

bool script_matches(const ScriptInput *input, const char *archive, const char *file,
                    const char *section) {
    for (guint i = 0; i < input->sections->len; i++) {
        const ScriptPattern *pattern = &g_array_index(input->sections, ScriptPattern, i);
        if (fnmatch(pattern->wildcard, section, 0) == 0 && !excludes_file(pattern, archive, file))
            return selects_file(input, archive, file);
    }
    return false;
}

bool script_distinguishes_files(const ScriptInput *input, const char *archive, const char *file,
                                const char *other_file) {
    for (guint i = 0; i < input->sections->len; i++)
        if (excludes_file(&g_array_index(input->sections, ScriptPattern, i), archive, file))
            return true;
    return selects_file(input, archive, file) != selects_file(input, nullptr, other_file);
}
