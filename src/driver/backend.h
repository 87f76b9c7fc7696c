// Runs LLVM's back end through clang, with the optimiser off.
#pragma once

#include "driver/source.h"

// Returns the command that makes machine code of `ir`. The caller adds -c or -S, and the output.
GPtrArray *backend_new_command(const DriverOptions *options, Ir *ir, char level);
// Adds the back end's options for a host, to a command of clang's or lld's.
void backend_tune_for_host(GPtrArray *command, char level);

// Compiles the bitcode of one source file by itself, which checks its inline assembly, and writes
// the stack usage and the listing if they are requested. Changes `ir`. Returns the back end's
// errors, or nullptr if it succeeds.
char *backend_compile_alone(const SourceJob *job, Ir *ir);
// Copies the .su file from beside `object`, in a scratch directory, to the job's side outputs.
bool backend_copy_stack_usage(const SourceJob *job, const char *object);
