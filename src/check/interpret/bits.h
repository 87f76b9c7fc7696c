// Traces one bit of an abstract value back to constants and to reads of a system register.
#pragma once

#include "check/interpret/program.h"

// The values that the bit may have, as a set.
typedef enum {
    BIT_ZERO = 1,
    BIT_ONE = 2,
    BIT_SAVED = 4,    // as it was in the system register when that was read
    BIT_INVERTED = 8, // the opposite of that
    BIT_UNKNOWN = BIT_ZERO | BIT_ONE,
} BitValue;

typedef struct {
    const CodeFunction *caller;
    const CodeCall *call;
} MachineCallSite;

// Traces the bit `mask` of the value of `write`, which is one of `function`. `call_sites` maps a
// CodeFunction to a GArray of all its CallSites. The arguments of any other function are unknown,
// as are all arguments and results if `call_sites` is nullptr.
unsigned bit_trace(const CodeFunction *function, const SystemWrite *write, uint32_t mask,
                   GHashTable *call_sites);
