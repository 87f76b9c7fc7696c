#include "support/process.h"

#include "support/array.h"
#include "support/diag.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

constexpr int SIGNALLED = 128;

// One process has one of each.
static bool showing;
static char *scratch;
static GStringChunk *scratch_names;

GPtrArray *command_new(const char *program) {
    GPtrArray *command = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(command, g_strdup(program));
    return command;
}

GPtrArray *command_copy(const GPtrArray *command) {
    return g_ptr_array_copy((GPtrArray *)command, (GCopyFunc)(void (*)(void))g_strdup, nullptr);
}

void command_add_arguments(GPtrArray *command, const char *const *arguments) {
    for (; *arguments; arguments++)
        g_ptr_array_add(command, g_strdup(*arguments));
}

void command_add_all(GPtrArray *command, const GPtrArray *arguments) {
    EACH (const char *, argument, arguments)
        g_ptr_array_add(command, g_strdup(argument));
}

void command_addf(GPtrArray *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(command, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void process_require(const char *program, const char *package) {
    g_autofree char *found = g_find_program_in_path(program);
    if (!found)
        diag_fatal(EXIT_REJECTED, "'%s' is not on the PATH; install it with 'apt install %s'",
                   program, package);
}

void process_show_commands(bool shows) {
    showing = shows;
}

// CMake finds the system's libraries by reading the linker's command, if that is not quoted.
static void show_command(const GPtrArray *command) {
    if (!showing)
        return;
    EACH_INDEXED (const char *, argument, word_index, command) {
        g_autofree char *quoted = g_shell_quote(argument);
        bool is_plain =
            g_regex_match_simple("^[\\w@%+=:,./-]+$", argument, G_REGEX_DOLLAR_ENDONLY, 0);
        fprintf(stderr, "%s%c", is_plain ? argument : quoted,
                word_index + 1 < command->len ? ' ' : '\n');
    }
}

static pid_t start_process(const GPtrArray *command) {
    show_command(command);
    pid_t child;
    int error =
        posix_spawnp(&child, command->pdata[0], nullptr, nullptr, (char **)command->pdata, environ);
    if (error)
        diag_fatal(EXIT_REJECTED, "cannot run '%s': %s", (char *)command->pdata[0],
                   g_strerror(error));
    return child;
}

static int get_exit_status(int status) {
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

static int wait_for_process(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return get_exit_status(status);
}

int process_run(const GPtrArray *command) {
    return wait_for_process(start_process(command));
}

static void end_with_parent(void *unused) {
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

int process_run_tied(const GPtrArray *command) {
    g_autoptr(GError) error = nullptr;
    int status;
    show_command(command);
    if (!g_spawn_sync(nullptr, (char **)command->pdata, nullptr,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, end_with_parent, nullptr,
                      nullptr, nullptr, &status, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    return get_exit_status(status);
}

bool process_run_all(const GPtrArray *commands) {
    unsigned running = 0, failures = 0;
    EACH (GPtrArray *, command, commands) {
        if (running == g_get_num_processors())
            failures += wait_for_process(-1) != 0;
        else
            running++;
        start_process(command);
    }
    while (running--)
        failures += wait_for_process(-1) != 0;
    return failures == 0;
}

int process_capture_errors(const GPtrArray *command, char **errors) {
    show_command(command);
    g_autoptr(GError) error = nullptr;
    int status;
    if (!g_spawn_sync(nullptr, (char **)command->pdata, nullptr,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                          G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      nullptr, nullptr, nullptr, errors, &status, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    return get_exit_status(status);
}

char *process_capture_output(const GPtrArray *command) {
    show_command(command);
    char *output = nullptr;
    int status;
    if (g_spawn_sync(nullptr, (char **)command->pdata, nullptr, G_SPAWN_SEARCH_PATH, nullptr,
                     nullptr, &output, nullptr, &status, nullptr) &&
        g_spawn_check_wait_status(status, nullptr))
        return output;
    g_free(output);
    return nullptr;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    // NOLINTNEXTLINE(bugprone-signal-handler): after a signal, the process ends here anyway
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch_and_die(int number) {
    remove_scratch();
    signal(number, SIG_DFL);
    raise(number);
}

const char *scratch_get_path(const char *name) {
    if (!scratch) {
        g_autoptr(GError) error = nullptr;
        scratch = g_dir_make_tmp("nostack-XXXXXX", &error);
        if (!scratch)
            diag_fatal(EXIT_REJECTED, "%s; set TMPDIR to a directory that can be written",
                       error->message);
        scratch_names = g_string_chunk_new(256);
        atexit(remove_scratch);
        signal(SIGINT, remove_scratch_and_die);
        signal(SIGTERM, remove_scratch_and_die);
    }
    g_autofree char *path = g_build_filename(scratch, name, nullptr);
    return g_string_chunk_insert(scratch_names, path);
}

const char *scratch_make_path_like(const char *path, const char *suffix) {
    g_autofree char *directory = g_strdup(scratch_get_path("XXXXXX")),
                    *name = g_path_get_basename(path);
    if (!g_mkdtemp(directory))
        diag_fatal(EXIT_REJECTED, "cannot make '%s': %s", directory, g_strerror(errno));
    const char *dot = strrchr(name, '.');
    int stem = dot ? (int)(dot - name) : (int)strlen(name);
    g_autofree char *like = g_strdup_printf("%s/%.*s%s", directory, stem, name, suffix);
    return g_string_chunk_insert(scratch_names, like);
}

const char *scratch_write(const char *path, const char *bytes, size_t size) {
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                  &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    return path;
}

char *cache_get_path(const char *key, const char *name) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    g_autofree char *file = g_strdup_printf("%.24s-%s", hash, name);
    g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "nostack", nullptr);
    if (g_mkdir_with_parents(directory, 0700) || g_access(directory, W_OK))
        return g_strdup(scratch_get_path(file));
    return g_build_filename(directory, file, nullptr);
}

// The directory is share/ beside the compiler.
char *share_get_path(const char *name) {
    g_autofree char *compiler = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *directory = g_path_get_dirname(compiler);
    return g_build_filename(directory, "share", name, nullptr);
}
