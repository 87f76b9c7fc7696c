// Input: the program and its frame layout. Result: a module in which the planned functions are
// merged into islands, where calls and returns are jumps and slots are constant offsets, and in
// which each stub runs its islands.
#pragma once

#include "layout/layout.h"

// The parameters of an island. If it is inlined into its stub, the transfer buffer follows the
// words.
enum {
    ISLAND_WORK,
    ISLAND_TASK,
    ISLAND_LABEL,
    ISLAND_WORDS,
    MAX_ISLAND_PARAMETERS = 12,
};

// The static block of `main`, as the linker sees it.
#define STATIC_FRAMES "ns.frames"

// Portable C names each slot, so its offset is the address of a symbol: this prefix, the number of
// bytes, a space and the name.
#define SLOT_SYMBOL "ns.slot "
// It has no registers either, so calls of these put a value in the kept one, and take it back.
#define KEEP_MARKER "ns.keep"
#define KEPT_MARKER "ns.kept"

// The memory that one activation of an entry takes, or one resume of a task:
//
//     [transfer values] [pool] | [work slots] [prefix] | [task slots]
//                              ^ work                  ^ task, if it suspends outside a task
typedef struct {
    uint64_t work, task, size;
    unsigned alignment;
    bool is_mapped; // too large for the native stack of a host
} EntryBlock;

// Returns the block of each entry, by its index.
const EntryBlock *lower_program(const ProgramLayout *layout);
