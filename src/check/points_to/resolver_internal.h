// The state of one run of the points-to analysis, for the files that act on what it finds.
#pragma once

#include "check/entries/entries.h"
#include "check/points_to/constraints_internal.h"

typedef enum {
    WATCH_CALL,
    WATCH_CALLBACK,     // an argument of a call of unknown code
    WATCH_VECTOR_TABLE, // VTOR or mtvt
    WATCH_TRAP_VECTOR,  // mtvec or stvec
    WATCH_VECTOR,       // one word of a vector table
    WATCH_STACK_TOP,    // PSP, or MSP while PSP is in use
    WATCH_TRAP_RETURN,  // mepc or sepc
} WatcherKind;

// Acts on each element that reaches a node.
typedef struct {
    WatcherKind kind;
    CodeFunction *function;
    uint32_t address; // of the instruction
    CodeCall *call;
    int index;      // WATCH_VECTOR: the vector. Otherwise the system register
    bool is_stated; // a fact or the linker gives the targets
    bool calls_vectors, ignores_integers, is_boot_vector;
    bool has_target;    // something that the analysis can use has arrived
    bool is_unresolved; // something else has
} Watcher;

typedef struct {
    uint32_t value, watcher;
} TrapVector;

typedef struct {
    Constraints constraints;
    CodeProgram *program;
    CheckEntries *entries;
    GArray *watchers;
    GPtrArray *relabelled; // functions with labels that their interpretation did not know of
    IdMap known_targets, known_tables;
    size_t added_entry_count;
    uint32_t vector_base; // a node: what VTOR holds
    GArray *trap_vectors;
    uint32_t enabled_causes; // the bits of mie that may be set
    bool has_vector_table_register, reads_vtor;
    bool has_pointer_table; // the program writes mtvt
} Resolver;

static inline Watcher *resolver_get_watcher(const Resolver *resolver, size_t id) {
    return &g_array_index(resolver->watchers, Watcher, id);
}

uint32_t resolver_watch(Resolver *resolver, uint32_t node, Watcher watcher);

// system.c: the registers that locate handlers and stacks.
void resolver_add_boot_vectors(Resolver *resolver);
void resolver_add_system_writes(Resolver *resolver, FunctionNodes *nodes);
void resolver_access_system(Resolver *resolver, const SolverEvent *access);
void resolver_see_system_value(Resolver *resolver, uint32_t watcher, Pointer pointer);

// Runs when nothing else changes. Returns whether it added anything.
bool resolver_add_late_vectors(Resolver *resolver);
void resolver_report_system_value(Resolver *resolver, const Watcher *watcher);
