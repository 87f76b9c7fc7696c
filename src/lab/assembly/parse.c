// The assembler. Like the course's, it reads a stream of tokens in which line breaks mean nothing,
// except that they end a `push`, `pop` or `halt` that has no operand.
#include "lab/assembly/assembly.h"
#include "support/diag.h"

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_PUNCTUATOR, // any other one character
} AsmTokenKind;

typedef struct {
    AsmTokenKind kind;
    const char *text;
    int line, column;
} AsmToken;

typedef struct {
    AsmSymbol *symbol;
    AsmToken token;
} SymbolReference;

typedef struct {
    const char *path;
    GArray *tokens;
    guint next;
    GArray *references; // of symbols, to find those that are never defined
    Assembly *assembly;
    int (*find_service)(const char *name);
    jmp_buf failure;
} AsmParser;

[[noreturn]] G_GNUC_PRINTF(3, 4) static void fail(AsmParser *parser, AsmToken token,
                                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *location = g_strdup_printf("%s:%d:%d", parser->path, token.line, token.column);
    diag_error(location, "%s", text);
    g_free(location);
    g_free(text);
    longjmp(parser->failure, 1);
}

static bool is_name_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '.';
}

static void tokenize(AsmParser *parser, const char *at, const char *end) {
    if (end - at >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0)
        at += 3;
    const char *line_start = at;
    int line = 1;
    while (at < end) {
        const char *start = at++;
        AsmToken token = {TOKEN_PUNCTUATOR, nullptr, line, start - line_start + 1};
        if (*start == '\n' || (*start == '\r' && (at == end || *at != '\n'))) {
            line++;
            line_start = at;
        } else if (*start == ';') {
            while (at < end && *at != '\n' && *at != '\r')
                at++;
        } else if (g_ascii_isgraph(*start)) {
            if (is_name_character(*start))
                token.kind = g_ascii_isdigit(*start) ? TOKEN_NUMBER : TOKEN_NAME;
            while (token.kind != TOKEN_PUNCTUATOR && at < end && is_name_character(*at))
                at++;
            token.text = g_strndup(start, at - start);
            g_array_append_val(parser->tokens, token);
        } else if (!g_ascii_isspace(*start)) {
            fail(parser, token, "byte 0x%02X is not allowed outside a comment", (guchar)*start);
        }
    }
    AsmToken last = {TOKEN_END, "the end of the file", line, at - line_start + 1};
    g_array_append_val(parser->tokens, last);
}

static AsmToken peek(const AsmParser *parser, guint ahead) {
    return g_array_index(parser->tokens, AsmToken,
                         MIN(parser->next + ahead, parser->tokens->len - 1));
}

static AsmToken take(AsmParser *parser) {
    AsmToken token = peek(parser, 0);
    parser->next++;
    return token;
}

static bool token_is(AsmToken token, const char *text) {
    return g_ascii_strcasecmp(token.text, text) == 0;
}

static bool accept(AsmParser *parser, const char *text) {
    bool found = token_is(peek(parser, 0), text);
    parser->next += found;
    return found;
}

// What is missing at the end of a line is that line's fault, not the next one's.
[[noreturn]] static void fail_expecting(AsmParser *parser, const char *expected) {
    AsmToken found = peek(parser, 0);
    AsmToken before = g_array_index(parser->tokens, AsmToken, parser->next ? parser->next - 1 : 0);
    if (parser->next && (found.line != before.line || found.kind == TOKEN_END))
        fail(parser, before, "expected %s after '%.40s'", expected, before.text);
    fail(parser, found, "expected %s, found '%.40s'", expected, found.text);
}

static bool is_at_sign(const AsmParser *parser) {
    return token_is(peek(parser, 0), "-") || token_is(peek(parser, 0), "+");
}

static int64_t parse_number(AsmParser *parser, const char *expected) {
    bool negative = is_at_sign(parser) && token_is(take(parser), "-");
    if (peek(parser, 0).kind != TOKEN_NUMBER)
        fail_expecting(parser, expected);
    AsmToken token = take(parser);
    char *end;
    errno = 0;
    uint64_t magnitude = g_ascii_strtoull(token.text, &end, 10);
    if (*end)
        fail(parser, token, "'%.40s' is not a whole decimal number", token.text);
    uint64_t maximum = parser->assembly->bits == 32 ? UINT32_MAX : (uint64_t)INT64_MAX + negative;
    if (errno || magnitude > maximum)
        fail(parser, token, "%.40s does not fit in a cell of %d bits", token.text,
             parser->assembly->bits);
    return (int64_t)(negative ? -magnitude : magnitude);
}

static int parse_count(AsmParser *parser, const char *expected, int minimum, int maximum) {
    AsmToken token = peek(parser, 0);
    int64_t count = parse_number(parser, expected);
    if (count < minimum || count > maximum)
        fail(parser, token, "%s must be from %d to %d", expected, minimum, maximum);
    return count;
}

// A name that starts the next line and is followed by more than an operand could be is no operand.
static bool is_at_next_statement(const AsmParser *parser) {
    AsmToken name = peek(parser, 0), after = peek(parser, 1);
    AsmToken before = g_array_index(parser->tokens, AsmToken, parser->next - 1);
    return token_is(after, ":") || (name.line != before.line && after.line == name.line &&
                                    after.kind != TOKEN_END && after.kind != TOKEN_PUNCTUATOR);
}

static AsmTerm parse_value(AsmParser *parser, const char *expected) {
    if (peek(parser, 0).kind != TOKEN_NAME)
        return (AsmTerm){nullptr, parse_number(parser, expected)};
    if (is_at_next_statement(parser))
        fail_expecting(parser, expected);
    AsmToken name = take(parser);
    SymbolReference reference = {assembly_intern_symbol(parser->assembly, name.text), name};
    g_array_append_val(parser->references, reference);
    return (AsmTerm){reference.symbol, is_at_sign(parser) ? parse_number(parser, "a number") : 0};
}

static AsmSymbol *parse_new_name(AsmParser *parser) {
    AsmToken name = take(parser);
    AsmSymbol *symbol = assembly_intern_symbol(parser->assembly, name.text);
    if (symbol->defined)
        fail(parser, name, "'%.40s' is defined twice", name.text);
    return symbol;
}

static void parse_datum(AsmParser *parser) {
    AsmToken name = peek(parser, 0);
    if (name.kind != TOKEN_NAME)
        fail(parser, name, "expected 'name size initial', found '%.40s'", name.text);
    AsmSymbol *symbol = parse_new_name(parser);
    if (accept(parser, "=")) {
        AsmTerm cells = parse_value(parser, "a name");
        if (!cells.symbol || !cells.symbol->defined)
            fail(parser, name, "'=' must be followed by a name that is defined above");
        assembly_add_alias(parser->assembly, symbol, cells);
        return;
    }
    int cells = parse_count(parser, "the size", 1, MEMORY_LIMIT);
    GArray *values = assembly_reserve(parser->assembly, symbol, cells)->values;
    do {
        AsmTerm value = parse_value(parser, "the initial value");
        g_array_append_val(values, value);
    } while (accept(parser, ","));
    if (values->len > (guint)cells)
        fail(parser, name, "'%.40s' has %u values but only %d cells", name.text, values->len,
             cells);
    AsmRegion region = {symbol->name, REGION_GLOBAL, nullptr, {symbol, 0}, cells, nullptr};
    g_array_append_val(parser->assembly->globals, region);
}

static void parse_operand(AsmParser *parser, AsmStatement *statement) {
    if (!accept(parser, "[")) {
        statement->mode = accept(parser, "#") ? MODE_IMMEDIATE : MODE_DIRECT;
        statement->operand = parse_value(parser, "an operand");
        return;
    }
    AsmToken first = peek(parser, 0);
    AsmSymbol *own = g_hash_table_lookup(parser->assembly->symbols, first.text);
    statement->mode = MODE_INDIRECT;
    for (IsaMode mode = MODE_SP; mode < MODE_COUNT; mode++)
        if (!(own && own->defined) && token_is(first, isa_get_base_name(mode)))
            statement->mode = mode;
    if (statement->mode == MODE_INDIRECT) {
        statement->operand = parse_value(parser, "an address");
        if (statement->operand.symbol && statement->operand.offset)
            fail(parser, first,
                 "only the machine's SP, FP, AREA, X, Y and ACC take an offset in brackets");
    } else {
        take(parser);
        statement->operand.offset = is_at_sign(parser) ? parse_number(parser, "a number") : 0;
    }
    if (!accept(parser, "]"))
        fail_expecting(parser, "']'");
}

static bool has_more_on_line(const AsmParser *parser, AsmToken mnemonic) {
    return peek(parser, 0).kind != TOKEN_END && peek(parser, 0).line == mnemonic.line;
}

static void add_checked(AsmParser *parser, AsmToken mnemonic, AsmStatement statement) {
    int64_t opcode = isa_encode(statement.operation, statement.mode, statement.width);
    if (statement.mode != MODE_DIRECT && isa_decode(opcode).operation == OP_CELL)
        fail(parser, mnemonic, "'%s' does not take an operand %s", mnemonic.text,
             statement.mode == MODE_IMMEDIATE ? "with '#'" : "in brackets");
    if (opcode == OP_CELL || opcode > OP_LOAD)
        parser->assembly->course = false;
    assembly_add(parser->assembly, statement);
}

static void parse_stack_sequence(AsmParser *parser, AsmToken mnemonic, AsmStatement model) {
    AsmStatement clear = model, operand = model, top = model;
    clear.operation = OP_LOAD;
    bool named = has_more_on_line(parser, mnemonic), push = token_is(mnemonic, "push");
    if (named)
        parse_operand(parser, &operand);
    operand.operation = push ? OP_ADD : OP_STORE;
    top.operation = OP_ADD;
    top.mode = MODE_SP;
    parser->assembly->course = false;
    if (!push)
        assembly_move_stack(parser->assembly, model, 1);
    if (named || !push)
        assembly_add(parser->assembly, clear);
    if (!push)
        assembly_add(parser->assembly, top);
    if (named)
        add_checked(parser, mnemonic, operand);
    if (push)
        assembly_push(parser->assembly, model, AS_WORD);
}

static bool find_operation(const char *text, AsmStatement *statement) {
    for (IsaOperation operation = 0; operation < OP_COUNT; operation++) {
        const char *mnemonic = isa_get_mnemonic(operation);
        bool has_prefix = g_ascii_strncasecmp(text, mnemonic, strlen(mnemonic)) == 0;
        for (int width = 0; width < LINK_REGISTERS && has_prefix; width++)
            if (isa_get_suffix(operation, width) &&
                g_ascii_strcasecmp(text + strlen(mnemonic), isa_get_suffix(operation, width)) ==
                    0) {
                statement->operation = operation;
                statement->width = width;
                return true;
            }
    }
    return false;
}

static AsmTerm parse_service(AsmParser *parser) {
    if (peek(parser, 0).kind != TOKEN_NAME)
        fail_expecting(parser, "the name of a service");
    AsmToken name = take(parser);
    AsmSymbol service = {.name = (char *)name.text, .address = parser->find_service(name.text)};
    if (service.address < 0)
        fail(parser, name, "there is no service '%.40s'", name.text);
    return (AsmTerm){g_memdup2(&service, sizeof service), 0};
}

static void parse_statement(AsmParser *parser) {
    if (peek(parser, 0).kind == TOKEN_NAME && token_is(peek(parser, 1), ":")) {
        assembly_add_label(parser->assembly, parse_new_name(parser));
        take(parser);
        return;
    }
    AsmToken mnemonic = take(parser);
    AsmStatement statement = {.source = {parser->path, mnemonic.line}};
    if (token_is(mnemonic, "push") || token_is(mnemonic, "pop")) {
        parse_stack_sequence(parser, mnemonic, statement);
        return;
    }
    if (!find_operation(mnemonic.text, &statement))
        fail(parser, mnemonic, "'%.40s' is not an instruction", mnemonic.text);
    bool halt_operand = statement.operation == OP_HALT &&
                        (has_more_on_line(parser, mnemonic) || peek(parser, 0).kind > TOKEN_NAME);
    if (statement.operation == OP_SERVICE)
        statement.operand = parse_service(parser);
    else if (isa_get_operand_use(statement.operation) != TAKES_NOTHING || halt_operand)
        parse_operand(parser, &statement);
    add_checked(parser, mnemonic, statement);
}

static bool is_at_heading(const AsmParser *parser, const char *name) {
    return token_is(peek(parser, 0), name) && token_is(peek(parser, 1), ":");
}

static void parse_settings(AsmParser *parser) {
    Assembly *assembly = parser->assembly;
    while (is_at_heading(parser, "bits") || is_at_heading(parser, "memory")) {
        AsmToken name = take(parser);
        take(parser);
        assembly->course = false;
        if (token_is(name, "memory"))
            assembly->memory = parse_count(parser, "the size of memory", 8, MEMORY_LIMIT);
        else if ((assembly->bits = parse_count(parser, "the number of bits", 32, 64)) % 32)
            fail(parser, name, "a cell has 32 or 64 bits");
    }
}

static bool is_at_segment(const AsmParser *parser) {
    return is_at_heading(parser, "segment") &&
           (token_is(peek(parser, 2), "code") || token_is(peek(parser, 2), "data"));
}

// A program's own names come before the registers', so that no course program changes meaning.
static void resolve_references(AsmParser *parser) {
    for (guint i = 0; i < parser->references->len; i++) {
        SymbolReference reference = g_array_index(parser->references, SymbolReference, i);
        if (reference.symbol->defined)
            continue;
        AsmSymbol *found = assembly_find_register(parser->assembly, reference.symbol->name);
        if (!found)
            fail(parser, reference.token, "'%.40s' is not defined", reference.symbol->name);
        reference.symbol->address = found->address;
        parser->assembly->course = false;
    }
}

static void parse_program(AsmParser *parser) {
    Assembly *assembly = parser->assembly;
    parse_settings(parser);
    do {
        if (!is_at_segment(parser))
            fail(parser, peek(parser, 0), "expected 'segment: data' or 'segment: code'");
        bool code = token_is(peek(parser, 2), "code");
        parser->next += 3;
        while (peek(parser, 0).kind != TOKEN_END && !is_at_segment(parser))
            (code ? parse_statement : parse_datum)(parser);
        if (assembly->pending_labels)
            fail_expecting(parser, "an instruction");
    } while (peek(parser, 0).kind != TOKEN_END);

    int64_t cells = assembly_assign_addresses(assembly);
    resolve_references(parser);
    int capacity = assembly->memory - (assembly->course ? 0 : 2);
    if (cells > capacity)
        fail(parser, peek(parser, 0),
             "the program takes %" PRId64 " cells, and memory holds %d; "
             "start the file with 'memory: CELLS' for more",
             cells, capacity);
}

static bool parse_all(AsmParser *parser, const char *text, size_t length) {
    if (setjmp(parser->failure))
        return false;
    tokenize(parser, text, text + length);
    parse_program(parser);
    return true;
}

Assembly *assembly_parse(const char *path, const char *text, size_t length,
                         int (*find_service)(const char *name)) {
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(AsmToken));
    g_autoptr(GArray) references = g_array_new(false, false, sizeof(SymbolReference));
    AsmParser parser = {.path = path,
                        .tokens = tokens,
                        .references = references,
                        .assembly = assembly_new(),
                        .find_service = find_service};
    parser.assembly->course = true;
    return parse_all(&parser, text, length) ? parser.assembly : nullptr;
}
