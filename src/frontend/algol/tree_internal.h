// A program's tokens and tree, and the passes over them.
#pragma once

#include "frontend/algol/algol.h"
#include "support/arena.h"
#include "support/array.h"

constexpr int ALGOL_MAX_DEPTH = 200; // the most that statements and expressions may nest

typedef enum {
    TOKEN_END_OF_FILE,
    TOKEN_IDENTIFIER,
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_STRING,
    TOKEN_SYMBOL, // a keyword or a sign, in one spelling
} AlgolTokenKind;

typedef struct {
    AlgolTokenKind kind;
    const char *text;
    const char *start; // in the source
    int line;
} AlgolToken;

// The first five are in the order of runtime/language/algol/algol.h.
typedef enum {
    UNTYPED,
    INTEGER,
    REAL,
    BOOLEAN,
    LABEL,
    STRING,
} AlgolType;

typedef enum {
    SIMPLE, // a variable, a label or a string
    ARRAY,
    PROCEDURE, // a switch is a procedure of type LABEL, with a subscript for its parameter
} AlgolForm;

typedef struct AlgolEntity AlgolEntity;
typedef struct AlgolScope AlgolScope;

typedef enum {
    NODE_CONSTANT,
    NODE_NAME,      // entity
    NODE_SUBSCRIPT, // entity[parts]
    NODE_CALL,      // entity(parts)
    NODE_OPERATOR,  // the token, on one or two parts
    NODE_IF,        // condition, then, and perhaps else: of expressions or statements
    NODE_ASSIGN,    // the left parts, then the value
    NODE_GOTO,
    NODE_FOR,      // the variable, the elements, the body
    NODE_STEP,     // from, step, until
    NODE_WHILE,    // value, condition
    NODE_LABELLED, // entity: statement
    NODE_BLOCK,    // a compound statement has no scope
    NODE_SWITCH,   // the body of a switch: its designators
} AlgolNodeKind;

typedef struct {
    AlgolNodeKind kind;
    AlgolToken token;
    GPtrArray *children;
    int depth;
    AlgolEntity *entity;
    AlgolScope *scope;
    AlgolType type;
    bool bracketed;              // so that it is no variable
    const char *unchecked;       // the C of a subscript that is checked before its loop
    const char *thunk, *locator; // their names, once they are written
} AlgolNode;

// Something that a program declares.
struct AlgolEntity {
    AlgolToken name;
    AlgolForm form;
    AlgolType type;
    AlgolScope *scope;
    bool is_formal, by_value, is_own;
    bool is_captured; // by an inner procedure or a thunk, so that it lies in the record
    const char *c_name;
    // Of an array.
    int dimensions;    // 0 for a parameter that is never subscripted
    GPtrArray *bounds; // AlgolNode: lower, upper, and so on
    // Of a label that is reached from another procedure.
    int number;
    // Of a procedure.
    GPtrArray *formals;
    AlgolNode *body;
    AlgolEntity *result;
    GPtrArray *scopes; // all of its own
    bool has_record;
    bool is_standard, assigns_last; // such as inreal
    const char *adapter, *thunk;    // the names of its entries for calls through a parameter
};

struct AlgolScope {
    AlgolScope *outer;
    AlgolEntity *procedure;
    GHashTable *by_name;
    GPtrArray *entities;
};

typedef struct {
    Arena *arena;
    const char *path, *source;
    GArray *tokens;
    AlgolScope *standard;
    GPtrArray *procedures;    // those that the program declares, outermost first
    int nonlocal_label_count; // how many are reached from other procedures
    GHashTable *global_names; // that the C uses
} AlgolProgram;

// algol.c
[[noreturn]] void algol_fail(const AlgolProgram *program, AlgolToken at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void algol_warn(const AlgolProgram *program, AlgolToken at, const char *message);

void algol_scan(AlgolProgram *program);
void algol_parse(AlgolProgram *program);
void algol_check(AlgolProgram *program);
char *algol_write(AlgolProgram *program);

// names.c
AlgolScope *algol_new_scope(AlgolProgram *program, AlgolScope *outer, AlgolEntity *procedure);
AlgolEntity *algol_declare(AlgolProgram *program, AlgolScope *scope, AlgolToken name,
                           AlgolForm form, AlgolType type);
AlgolEntity *algol_look_up(AlgolProgram *program, const AlgolScope *scope, AlgolToken name);
void algol_declare_standard(AlgolProgram *program);
void algol_choose_c_names(AlgolProgram *program);
const char *algol_new_global_name(AlgolProgram *program, const char *hint);

static inline AlgolNode *algol_get_child(const AlgolNode *node, int index) {
    return node->children->pdata[index < 0 ? node->children->len + index : (guint)index];
}

static inline bool algol_is(AlgolToken token, const char *symbol) {
    return token.kind == TOKEN_SYMBOL && g_str_equal(token.text, symbol);
}

static inline bool algol_is_number(AlgolType type) {
    return type == INTEGER || type == REAL;
}

// Whether a formal parameter is passed as a plain C value, and not as a description.
static inline bool algol_is_plain(const AlgolEntity *formal) {
    return formal->form == SIMPLE &&
           (formal->type == STRING || (formal->by_value && formal->type != LABEL));
}

// Whether a formal parameter stands for an expression that is evaluated at each use.
static inline bool algol_is_by_name(const AlgolEntity *entity) {
    return entity->is_formal && entity->form == SIMPLE && !entity->by_value &&
           entity->type != STRING;
}

// Such a parameter, as an argument, needs no thunk of its own. `formal` is nullptr if it is not
// known.
static inline bool algol_is_passed_on(const AlgolNode *actual, const AlgolEntity *formal) {
    return actual->kind == NODE_NAME && !actual->bracketed && algol_is_by_name(actual->entity) &&
           (!formal || formal->type == actual->entity->type);
}
