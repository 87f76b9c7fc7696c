// Calling conventions, as descriptions that the code generator reads.
#pragma once

#include "lab/translate/unit.h"

// Where the return address goes.
typedef enum {
    LINK_NONE, // there is no call
    LINK_CELL, // a hidden cell of the callee
    LINK_REGISTER,
    LINK_PATCH,      // the callee's last jump
    LINK_FIRST_WORD, // the cell at the callee's entry
    LINK_STACK,
} ConventionLink;

// Where arguments and locals are.
typedef enum {
    STORAGE_CALLER,
    STORAGE_STATIC,
    STORAGE_OVERLAY,
    STORAGE_AREA,
    STORAGE_STACK,
} ConventionStorage;

constexpr int VARIANT_WHOLE_JUMP = 1;
constexpr int VARIANT_BEFORE_ENTRY = 2;
constexpr int VARIANT_PER_LEVEL = 4;
constexpr int VARIANT_STATIC_AREA = 8;
constexpr int VARIANT_LEFT_TO_RIGHT = 16;
constexpr int VARIANT_STACK_RESULT = 32;

typedef struct {
    const char *name; // with its variants, as the user writes it
    ConventionLink link;
    ConventionStorage storage;
    int register_arguments;
    bool callee_removes;
    bool basic_only; // calls use only the course's eight instructions
    unsigned possible_variants, variants;
    const char *summary;
} Convention;

// Reads "name" or "name,variant,...". On failure, returns nullptr and explains in `error_message`.
const Convention *convention_parse(const char *text, char **error_message);
// The ten; with `variants`, each followed by every combination of its variants.
GPtrArray *convention_list_all(bool variants);
bool convention_equal(const Convention *left, const Convention *right);

// Whether all activations of a function use the same cells.
static inline bool convention_is_static(const Convention *convention) {
    return convention->storage < STORAGE_AREA || convention->variants & VARIANT_STATIC_AREA;
}

// A convention for one function, or for the calls that match; what is nullptr or 0 matches
// anything.
typedef struct {
    const char *text; // as the user wrote it
    bool is_call;
    const char *caller, *function;
    int line;
    const Convention *convention;
} ConventionOverride;

typedef struct {
    const Convention *convention;
    GArray *overrides;
    bool force;
    int memory; // cells; 0 for enough
} ConventionChoice;

// Returns nullptr, with the reason, if the program cannot run so.
Assembly *generate_assembly(const LabUnit *unit, const ConventionChoice *choice, char **reason);
// The first override that matches nothing, or nullptr.
const ConventionOverride *choice_find_unused(const LabUnit *unit, const ConventionChoice *choice);
