// One source file, and the commands that compile it.
#pragma once

#include "driver/options.h"

typedef enum {
    NOT_SOURCE,
    SOURCE_C,
    SOURCE_CXX,
    SOURCE_ASSEMBLY,
    SOURCE_ALGOL,
    SOURCE_FORTRAN,
} SourceLanguage;

typedef struct {
    const DriverOptions *options;
    DriverInput input;
    SourceLanguage language;
    GPtrArray *output_flags;      // name the output and the dependency file, for either compiler
    const char *object;           // nullptr with -E, -S and the like
    const char *side_output_stem; // the path of a side output, without its suffix
    GPtrArray *command;           // for a language other than C and C++
} SourceJob;

SourceLanguage source_get_language(const DriverInput *input);

// Whether the job has written bitcode to a regular file.
bool source_has_bitcode(const SourceJob *job);

// These leave out `output_flags`. `extra_flags`, which may be nullptr, override the user's.
GPtrArray *source_new_clang_command(const SourceJob *job, const GPtrArray *extra_flags);
GPtrArray *source_new_gcc_command(const SourceJob *job);

// Returns the preprocessed text, which the caller frees. It is empty if preprocessing fails.
char *source_preprocess(const SourceJob *job);
// Runs a command that may read the source from standard input, which every compiler must see from
// its start. Returns whether it succeeded, and sets `errors`, freeing the previous value.
bool source_run(const SourceJob *job, const GPtrArray *command, char **errors);
