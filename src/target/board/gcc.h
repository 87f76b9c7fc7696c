// What the part's gcc reports for the options that select the part. The answers are cached.
#pragma once

#include "target/board/board.h"

// The preprocessor's configuration for one language.
typedef struct {
    GPtrArray *definitions;         // "NAME VALUE" or "NAME(PARAMETERS) VALUE"
    GPtrArray *include_directories; // in search order, without the compiler's own
    const char *compiler_directory; // of gcc's own headers, or nullptr
} GccPreprocessor;

// These exit if gcc rejects the options.
GccPreprocessor gcc_query_preprocessor(const Cross *cross, bool is_cxx);
// The assembly for a file that holds a tentative definition and a function.
const char *gcc_query_assembly(const Cross *cross);
bool gcc_has_library(const Cross *cross, const char *file_name);

// The value of a predefined macro, or nullptr.
const char *gcc_get_macro(const GccPreprocessor *preprocessor, const char *name);
// The same as an integer; 0 if it is not defined.
long gcc_get_integer_macro(const GccPreprocessor *preprocessor, const char *name);
