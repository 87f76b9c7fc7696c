// What each entry may do to the processor's state, with all that it can call.
#pragma once

#include "check/entries/entries.h"

// The functions that `root` can reach. A `stack` fact hides none, but code that moves SP to
// `stack_top` starts the program again, and is left out. The caller frees the array.
GPtrArray *effects_find_reachable(const CodeProgram *program, CodeFunction *root,
                                  uint32_t stack_top);

// The union of the CodeEffects of `functions`.
unsigned effects_merge(const GPtrArray *functions);

// Whether the handler that reaches `functions` may enable interrupts on AVR or RISC-V.
bool effects_enable_interrupts(const CodeProgram *program, const GPtrArray *functions);

// The address above the stack that a CALL_NEW_STACK moves to.
uint32_t effects_get_stack_top(const CodeProgram *program, const CodeCall *call);
