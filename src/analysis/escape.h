// Escape analysis within one function: where an address is used, and whether it is captured.
#pragma once

#include "ir/cfg.h"

// What a call may keep of a pointer argument.
typedef enum : unsigned char {
    CAPTURE_NONE,
    CAPTURE_RESULT, // only its result derives from the pointer
    CAPTURE_ANY,
} CallCapture;

typedef CallCapture CallClassifier(IrValue call, IrValue pointer);
// Classifies a call by its attributes and those of its callee.
CallClassifier escape_classify_call;

// A load, store, comparison or call that uses `pointer`, which derives from the address.
typedef struct {
    IrValue user, pointer;
} PointerAccess;

typedef struct {
    GPtrArray *derived; // the address, then the values from which it can be recovered
    GArray *accesses;   // PointerAccess
    GPtrArray *holders; // the objects in which a derived value is stored
    bool is_captured;   // it may be accessed by instructions that `accesses` omits
} EscapeResult;

// If `cfg` is not null, uses in its unreachable blocks are ignored.
EscapeResult escape_analyze(Arena *arena, IrValue address, const Cfg *cfg,
                            CallClassifier *classify);
