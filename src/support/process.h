// Runs other programs, and finds the directories that nostack keeps things in.
#pragma once

#include <glib.h>

// A command is a list of arguments that it owns.
GPtrArray *command_new(const char *program);
GPtrArray *command_copy(const GPtrArray *command);
// Appends copies of the arguments.
#define COMMAND_ADD(command, ...)                                                                  \
    command_add_arguments(command, (const char *[]){__VA_ARGS__, nullptr})
void command_add_arguments(GPtrArray *command, const char *const *arguments);
void command_add_all(GPtrArray *command, const GPtrArray *arguments);
void command_addf(GPtrArray *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Exits, naming the Debian package, unless the program is on the PATH.
void process_require(const char *program, const char *package);
// Whether to print each command before it runs.
void process_show_commands(bool shows);
// Returns the exit status, or 128 plus the signal that ended it. The streams are nostack's own.
int process_run(const GPtrArray *command);
// The same for a program that may run for ever: it ends when nostack does, however that ends.
int process_run_tied(const GPtrArray *command);
// Runs as many at once as there are processors. Returns whether all succeeded.
bool process_run_all(const GPtrArray *commands);
// What the command printed, which the caller frees; nullptr if it failed.
char *process_capture_output(const GPtrArray *command);
// As process_run, but `errors`, which the caller frees, gets the standard error stream.
int process_capture_errors(const GPtrArray *command, char **errors);

// A path in a directory that is removed when nostack exits. It stays valid until then.
const char *scratch_get_path(const char *name);
// A new scratch path for what is made from a file: it has the file's name, but for the suffix.
const char *scratch_make_path_like(const char *path, const char *suffix);
// Writes a file at such a path, and returns the path.
const char *scratch_write(const char *path, const char *bytes, size_t size);
// A path in the user's cache for something made from the inputs that `key` describes, or a scratch
// path if there is no cache. Write to another name and rename, since builds run side by side.
char *cache_get_path(const char *key, const char *name);
// A path in the directory that holds include/, runtime/ and boards/.
char *share_get_path(const char *name);
