// Fortran, for which flang is the front end.
#pragma once

#include <glib.h>

// Whether only flang knows the option, so that clang must not see it.
bool fortran_owns_option(const char *option);

// Compiles a file to bitcode that needs no executable data, and makes that the input of a clang
// command. Of `flags`, flang gets those that concern it; `unit` is the file's UNIT_ATTRIBUTE.
// Exits if the file is rejected.
void fortran_add_source(GPtrArray *command, const char *path, const GPtrArray *flags,
                        const char *unit);

// A symbol of every program whose main program is in Fortran.
#define FORTRAN_START "_FortranAProgramStart"

// For such a program: what the source calls the variable with this symbol, such as "module::x" or
// "/block/", or else the symbol itself. The caller frees it. nullptr for one of flang's own
// library, whose many small variables would bury the program's.
char *fortran_demangle_variable(const char *symbol);

// The arguments that link flang's runtime library, ended by nullptr. Exits if it is not installed.
const char *const *fortran_get_libraries(void);
