// Takes the linked, unoptimized module. Rejects what the source alone shows to be wrong, protects
// what LLVM's optimizer would otherwise get wrong for a program with tasks, and optimizes.
#pragma once

#include "analysis/call_graph.h"
#include "ir/ir.h"
#include "target/settings.h"

// Fills in the settings that come from the module.
void prepare_settings(Ir *ir, Settings *settings);
// Returns false after printing errors.
bool prepare_and_optimize(Ir *ir, const Settings *settings);

// The steps.
void prepare_symbols(Ir *ir, const Settings *settings);
void prepare_undefined(Ir *ir);
void prepare_jumps(Ir *ir, const Settings *settings);
void prepare_apply_facts(Ir *ir, const Facts *facts);
void prepare_devirtualize(Ir *ir);
void prepare_borrow_stacks(Ir *ir, const Settings *settings);
void prepare_contain_handlers(Ir *ir);
// `unwinds` says whether the program has tasks or throws.
void prepare_mark_what_cannot_unwind(Ir *ir, bool unwinds);
void prepare_mark_what_can_fail(Ir *ir, const CallGraph *graph);
void prepare_hide_thread_addresses(Ir *ir);
void prepare_optimize(Ir *ir, const Settings *settings);
void prepare_unroll_recursion(Ir *ir);
void prepare_reveal_thread_addresses(Ir *ir);
void prepare_drop_failure_marks(Ir *ir);
