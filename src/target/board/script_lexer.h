// Splits a GNU ld script into tokens. As in ld, the parser says which kind of name it expects.
#pragma once

#include "support/arena.h"

typedef enum : unsigned char {
    SCRIPT_MODE_EXPRESSION, // a name is a symbol, a keyword or a number
    SCRIPT_MODE_PATTERN,    // a name is a path or a wildcard pattern
} ScriptMode;

typedef enum : unsigned char {
    SCRIPT_TOKEN_END,
    SCRIPT_TOKEN_NAME,
    SCRIPT_TOKEN_STRING,
    SCRIPT_TOKEN_PUNCTUATOR, // one character
} ScriptTokenKind;

typedef struct {
    ScriptTokenKind kind;
    const char *text; // without quotation marks
    size_t offset;    // of `text` in the script
} ScriptToken;

typedef struct {
    Arena *arena;
    GString *text; // each INCLUDE that has been read is replaced by its file
    size_t offset;
    GPtrArray *directories; // searched after the current directory
    GArray *include_ends;   // size_t: for each open file, the number of bytes that follow it
    bool has_include_cycle;
} ScriptLexer;

// A script that cannot be read is empty: the linker reports it.
ScriptLexer script_lexer_open(Arena *arena, const char *path, GPtrArray *directories);
ScriptToken script_lexer_next(ScriptLexer *lexer, ScriptMode mode);
// The first character of the next token, or 0 at the end.
char script_lexer_peek(ScriptLexer *lexer);
// Consumes the next character if it is `punctuator`.
bool script_lexer_accept(ScriptLexer *lexer, char punctuator);
// If `token`, the last one read, is INCLUDE, continues in the file that it names.
bool script_lexer_include(ScriptLexer *lexer, ScriptToken token);
