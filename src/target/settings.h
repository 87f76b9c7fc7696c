// What the user asked of the whole program.
#pragma once

#include "support/facts.h"
#include "target/target.h"

// Which functions get planned frames, besides those that must have them.
typedef enum : unsigned char {
    STACK_AUTO,   // those that a bound on the native stack requires
    STACK_NONE,   // all of them
    STACK_SHARED, // no others
} StackMode;
#define STACK_MODE_NAMES "auto, none, shared"

#define PASS_NAMES "prepare, call-graph, canonicalize, layout, lower"

typedef struct {
    StackMode stack_mode;
    const char *print_after; // the name of the pass whose result is printed, or nullptr
    bool forbid_recursion;
    bool backtrace; // carry the tables for it, even if nothing in the program reads them
    bool no_crash_report;
    bool is_part;    // of a program that something else links
    bool is_shared;  // a library, for the dynamic linker
    bool main_exits; // the start-up code does nothing with what main returns but pass it to exit
    bool verify;     // check the plan and the lowered module, at some cost in time
    bool portable;   // the lowered program will be written as C
    uint64_t pool_limit, task_pool_limit;
    uint64_t borrowed_stack_bytes; // 0 for the default
    unsigned island_size;          // in instructions; 0 for the default
    const char *frame_section;     // nullptr for .bss
    const Facts *facts;
    GPtrArray *wrapped; // the names given to the linker's --wrap

    // These come from the module, and from the options that its files were compiled with.
    const TargetAbi *target;
    bool hosted;
    char level; // of optimization: 0, 1, 2, 3, s or z
    bool debug;
    bool sanitizes_addresses;
    bool native_unwinding; // native code may unwind through the program's functions
} Settings;

// Function attributes that hold declared bounds.
#define DEPTH_ATTRIBUTE "nostack-depth"
#define ARRAY_BYTES_ATTRIBUTE "nostack-array-bytes"

// A function with this attribute stays native unless it must be planned. Its value is the reason.
#define NATIVE_ATTRIBUTE "nostack-native"

// On a board, recursion with no declared depth faults if SP is less than the margin above the
// floor. The link defines both symbols. The metadata names the functions that make this check.
#define STACK_FLOOR_SYMBOL "ns_stack_floor"
#define STACK_MARGIN_SYMBOL "ns_stack_margin"
#define GUARDED_METADATA "nostack.guarded"

// Each call of this marks an NS_TASK_MEMORY: its memory, its function and its count.
#define TASK_MEMORY_MARKER "ns.task_memory"

// Only a debugger reads this, so the last link is told to keep it.
#define DEBUGGER_SYMBOL "ns_debugger"

// A call of this starts unwinding, with its argument as the exception.
#define UNWIND_MARKER "ns.unwind"
