// Dispatchers: functions that take the callee and the arguments of an indirect call, compare the
// callee with known targets, and make a direct tail call.
#pragma once

#include "ir/ir.h"

// Starts a dispatcher for `call`, and leaves the builder in it. The functions below continue it.
IrValue dispatch_new_function(Ir *ir, IrValue call);
// Calls `callee` as `call` would have, and returns the result.
void dispatch_forward(Ir *ir, IrValue call, IrValue callee);
// Forwards to `target` if that is the callee.
void dispatch_add_target(Ir *ir, IrValue call, IrValue target);
// Calls ns_fault with the name of the source function that makes `call`.
void dispatch_add_fault(Ir *ir, IrValue call);

// Replaces `call` by a call of the dispatcher.
void dispatch_replace_call(Ir *ir, IrValue call, IrValue dispatcher);
// Appends a text that is equal for two calls only if they pass their arguments alike.
void dispatch_describe_signature(IrValue call, GString *text);

// Replaces `call` by an inline dispatch among `targets`. Any other callee is still called if
// `is_open`, and is otherwise a fault.
void dispatch_restrict_call(Ir *ir, IrValue call, const GPtrArray *targets, bool is_open);
