// Splits a program into tokens, and drops its comments. A program whose first `begin` is in quotes
// has all its keywords so; then any plain word is an identifier, and spaces in one mean nothing.
#include "frontend/algol/tree_internal.h"

typedef struct {
    AlgolProgram *program;
    const char *at;
    const char *counted; // how far lines have been counted
    int line;
    char quote; // around keywords; or 0
} AlgolScanner;

static const char *const keywords[] = {
    "array", "begin", "boolean", "comment", "do",      "else",  "end",   "false",
    "for",   "go",    "goto",    "if",      "integer", "label", "own",   "procedure",
    "real",  "step",  "string",  "switch",  "then",    "true",  "until", "value",
    "while", "and",   "or",      "not",     "impl",    "equiv", "div",   nullptr};

typedef struct {
    const char *written, *symbol;
} Spelling;

// These are keywords only in quotes.
static const Spelling quoted_words[] = {
    {"less", "<"},    {"notgreater", "<="}, {"equal", "="},    {"notless", ">="},
    {"greater", ">"}, {"notequal", "!="},   {"lt", "<"},       {"le", "<="},
    {"eq", "="},      {"ge", ">="},         {"gt", ">"},       {"ne", "!="},
    {"power", "^"},   {"/", "div"},         {nullptr, nullptr}};

// Longer spellings come before their beginnings.
static const Spelling signs[] = {
    {":=", ":="}, {"<=", "<="}, {">=", ">="},   {"!=", "!="},   {"<>", "!="},      {"¬=", "!="},
    {"~=", "!="}, {"**", "^"},  {"=>", "impl"}, {"->", "impl"}, {"==", "equiv"},   {"≤", "<="},
    {"≥", ">="},  {"≠", "!="},  {"×", "*"},     {"÷", "div"},   {"%", "div"},      {"↑", "^"},
    {"−", "-"},   {"∧", "and"}, {"&", "and"},   {"∨", "or"},    {"|", "or"},       {"¬", "not"},
    {"!", "not"}, {"~", "not"}, {"⊃", "impl"},  {"≡", "equiv"}, {nullptr, nullptr}};

static AlgolToken begin_token(AlgolScanner *scanner, AlgolTokenKind kind) {
    for (; scanner->counted < scanner->at; scanner->counted++)
        scanner->line += *scanner->counted == '\n';
    return (AlgolToken){kind, "", scanner->at, scanner->line};
}

static const char *skip_spaces(const char *at) {
    while (g_unichar_isspace(g_utf8_get_char(at)))
        at = g_utf8_next_char(at);
    return at;
}

static bool skip(AlgolScanner *scanner, const char *text) {
    bool found = strncmp(scanner->at, text, strlen(text)) == 0;
    scanner->at += found ? strlen(text) : 0;
    return found;
}

static bool continues_word(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

// If a keyword starts here, moves past it and returns its symbol.
static const char *scan_keyword(AlgolScanner *scanner) {
    constexpr int MAX_KEYWORD_LENGTH = 12;
    const char *at = scanner->at;
    g_autoptr(GString) word = g_string_new(nullptr);
    if (scanner->quote && *at++ != scanner->quote)
        return nullptr;
    for (; word->len <= MAX_KEYWORD_LENGTH &&
           (continues_word(*at) || (scanner->quote && (*at == ' ' || *at == '/')));
         at++)
        if (*at != ' ')
            g_string_append_c(word, g_ascii_tolower(*at));
    if (scanner->quote && *at++ != scanner->quote)
        return nullptr;
    const char *symbol = nullptr;
    for (const char *const *keyword = keywords; *keyword; keyword++)
        symbol = g_str_equal(word->str, *keyword) ? *keyword : symbol;
    for (const Spelling *spelling = quoted_words; scanner->quote && spelling->written; spelling++)
        symbol = g_str_equal(word->str, spelling->written) ? spelling->symbol : symbol;
    if (g_strcmp0(symbol, "go") == 0) {
        at = skip_spaces(at) + (scanner->quote && *skip_spaces(at));
        if (g_ascii_strncasecmp(at, "to", 2) != 0 ||
            (scanner->quote ? at[2] != scanner->quote : continues_word(at[2])))
            return nullptr;
        at += 2 + !!scanner->quote;
        symbol = "goto";
    }
    scanner->at = symbol ? at : scanner->at;
    return symbol;
}

// What follows `end` is a comment, up to the next semicolon, `end` or `else`.
static void skip_end_comment(AlgolScanner *scanner) {
    bool warned = false;
    while (*scanner->at && *scanner->at != ';') {
        const char *start = scanner->at, *keyword = scan_keyword(scanner);
        scanner->at = start;
        if (g_strcmp0(keyword, "end") == 0 || g_strcmp0(keyword, "else") == 0)
            return;
        if (!warned && (*start == '(' || strncmp(start, ":=", 2) == 0)) {
            algol_warn(scanner->program, begin_token(scanner, TOKEN_SYMBOL),
                       "this is part of the comment after 'end'; is a ';' missing?");
            warned = true;
        }
        do
            scanner->at++;
        while (continues_word(*start) && continues_word(*scanner->at));
    }
}

static AlgolToken finish_token(const AlgolScanner *scanner, AlgolToken token, GString *text) {
    token.text = arena_adopt(scanner->program->arena, g_string_free(text, false), g_free);
    return token;
}

static AlgolToken scan_identifier(AlgolScanner *scanner) {
    AlgolToken token = begin_token(scanner, TOKEN_IDENTIFIER);
    GString *text = g_string_new(nullptr);
    while (continues_word(*scanner->at)) {
        g_string_append_c(text, *scanner->at++);
        if (scanner->quote)
            scanner->at += strspn(scanner->at, " \t");
    }
    return finish_token(scanner, token, text);
}

static void scan_digits(AlgolScanner *scanner, GString *text) {
    while (g_ascii_isdigit(*scanner->at))
        g_string_append_c(text, *scanner->at++);
}

static bool scan_exponent_marker(AlgolScanner *scanner, bool after_digits) {
    const char *start = scanner->at;
    bool found = skip(scanner, "#") || skip(scanner, "⏨") || skip(scanner, "₁₀") ||
                 (after_digits && (skip(scanner, "e") || skip(scanner, "E")));
    if (found && g_ascii_isdigit(scanner->at[*scanner->at == '+' || *scanner->at == '-']))
        return true;
    scanner->at = start;
    return false;
}

// The text of the token is a C constant; it is empty if no number starts here.
static AlgolToken scan_number(AlgolScanner *scanner) {
    AlgolToken token = begin_token(scanner, TOKEN_INTEGER);
    GString *text = g_string_new(nullptr);
    scan_digits(scanner, text);
    if (*scanner->at == '.' && g_ascii_isdigit(scanner->at[1])) {
        token.kind = TOKEN_REAL;
        g_string_append_c(text, *scanner->at++);
        scan_digits(scanner, text);
    }
    if (scan_exponent_marker(scanner, text->len)) {
        token.kind = TOKEN_REAL;
        g_string_append(text, text->len ? "e" : "1e");
        g_string_append_c(text, *scanner->at++);
        scan_digits(scanner, text);
    }
    token = finish_token(scanner, token, text);
    double value = g_ascii_strtod(token.text, nullptr);
    if (value > (token.kind == TOKEN_INTEGER ? G_MAXINT32 : G_MAXDOUBLE))
        algol_fail(scanner->program, token, "this is larger than %s",
                   token.kind == TOKEN_INTEGER ? "maxint, 2147483647" : "maxreal");
    // C would take a leading zero for octal.
    while (token.kind == TOKEN_INTEGER && token.text[0] == '0' && token.text[1])
        token.text++;
    return token;
}

static AlgolToken scan_string(AlgolScanner *scanner, AlgolToken token, const char *open,
                              const char *close) {
    GString *text = g_string_new(nullptr);
    for (int depth = 1; *scanner->at;) {
        const char *start = scanner->at;
        if (skip(scanner, close) && --depth == 0)
            return finish_token(scanner, token, text);
        if (scanner->at == start && skip(scanner, open))
            depth++;
        if (scanner->at > start)
            g_string_append_len(text, start, scanner->at - start);
        else if (skip(scanner, "\\n"))
            g_string_append_c(text, '\n');
        else if (skip(scanner, "\\t"))
            g_string_append_c(text, '\t');
        else if (skip(scanner, "\\\\") || skip(scanner, "\\\""))
            g_string_append_c(text, start[1]);
        else
            g_string_append_c(text, *scanner->at++);
    }
    algol_fail(scanner->program, finish_token(scanner, token, text),
               "this string has no closing %s", close);
}

static AlgolToken scan_token(AlgolScanner *scanner) {
    static const char *const quotes[][2] = {{"'('", "')'"}, {"\"", "\""}, {"`", "'"},
                                            {"‘", "’"},     {"“", "”"},   {"'", "'"}};
    AlgolToken token = begin_token(scanner, TOKEN_SYMBOL);
    if ((token.text = scan_keyword(scanner)))
        return token;
    if (g_ascii_isalpha(*scanner->at))
        return scan_identifier(scanner);
    AlgolToken number = scan_number(scanner);
    if (*number.text)
        return number;
    if (scanner->quote == '\'' && *scanner->at == '\'' && g_ascii_isalpha(scanner->at[1]))
        algol_fail(scanner->program, token, "this is not a keyword");
    for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++)
        if (skip(scanner, quotes[i][0]))
            return scan_string(scanner, (AlgolToken){TOKEN_STRING, "", token.start, token.line},
                               quotes[i][0], quotes[i][1]);
    for (const Spelling *sign = signs; sign->written; sign++)
        if (skip(scanner, sign->written)) {
            token.text = sign->symbol;
            return token;
        }
    if (!strchr("+-*/^<>=()[],;:", *scanner->at))
        algol_fail(scanner->program, token, "this character is not part of Algol 60");
    token.text = arena_printf(scanner->program->arena, "%c", *scanner->at++);
    return token;
}

// Looks at what comes first, after any labels.
static char find_quote(const char *at) {
    for (;;) {
        at = skip_spaces(at);
        const char *end = at;
        while (continues_word(*end))
            end++;
        if (end == at || *skip_spaces(end) != ':')
            return *at == '\'' || *at == '"' ? *at : 0;
        at = skip_spaces(end) + 1;
    }
}

void algol_scan(AlgolProgram *program) {
    AlgolScanner scanner = {program, program->source, program->source, 1,
                            find_quote(program->source)};
    while (*(scanner.at = skip_spaces(scanner.at))) {
        AlgolToken token = scan_token(&scanner);
        if (algol_is(token, "comment")) {
            if (!(scanner.at = strchr(scanner.at, ';')))
                algol_fail(program, token, "this comment has no closing ';'");
            scanner.at++;
            continue;
        }
        g_array_append_val(program->tokens, token);
        if (algol_is(token, "end"))
            skip_end_comment(&scanner);
    }
    // An error at the end points just past the last thing written.
    AlgolToken last = {TOKEN_END_OF_FILE, "the end of the file", scanner.at,
                       begin_token(&scanner, 0).line};
    for (; last.start > program->source && g_ascii_isspace(last.start[-1]); last.start--)
        last.line -= last.start[-1] == '\n';
    g_array_append_val(program->tokens, last);
}
