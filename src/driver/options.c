#include "driver/options.h"

#include "driver/gcc_options.h"
#include "driver/help.h"
#include "driver/instrument.h"
#include "frontend/fortran/fortran.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_RESPONSE_FILE_DEPTH = 16;

bool options_takes_value(const char *option) {
    return IS_ONE_OF(option, "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-T", "-u", "-e", "-z", "-B",
                     "-MF", "-MT", "-MQ", "-MJ", "-include", "-imacros", "-isystem", "-iquote",
                     "-idirafter", "-isysroot", "-iprefix", "-iwithprefix", "-include-pch",
                     "-Xlinker", "-Xclang", "-Xassembler", "-Xpreprocessor", "-mllvm", "-target",
                     "--sysroot", "--param", "-specs", "--specs", "-rpath", "-dumpdir", "-J", "-A",
                     "-aux-info", "-dumpbase", "-dumpbase-ext", "-imultilib", "-imultiarch",
                     "-iwithprefixbefore", "-wrapper");
}

bool options_has_flag(const DriverOptions *options, const char *flag) {
    return g_ptr_array_find_with_equal_func(options->flags, flag, g_str_equal, nullptr);
}

// gcc's long names, which may be followed by `=VALUE`.
static const char *const long_options[][2] = {
    {"assemble", "-S"},
    {"assert", "-A"},
    {"compile", "-c"},
    {"debug", "-g"},
    {"define-macro", "-D"},
    {"dependencies", "-M"},
    {"dumpbase", "-dumpbase"},
    {"dumpbase-ext", "-dumpbase-ext"},
    {"dumpdir", "-dumpdir"},
    {"imacros", "-imacros"},
    {"include", "-include"},
    {"include-directory", "-I"},
    {"include-directory-after", "-idirafter"},
    {"include-prefix", "-iprefix"},
    {"language", "-x"},
    {"library-directory", "-L"},
    {"no-warnings", "-w"},
    {"optimize", "-O"},
    {"output", "-o"},
    {"pie", "-pie"},
    {"no-pie", "-no-pie"},
    {"preprocess", "-E"},
    {"profile", "-p"},
    {"shared", "-shared"},
    {"static", "-static"},
    {"std", "-std="},
    {"undefine-macro", "-U"},
    {"user-dependencies", "-MM"},
    {"verbose", "-v"},
    {"write-dependencies", "-MD"},
    {"write-user-dependencies", "-MMD"},
};

static char *shorten_option(Arena *arena, char *option) {
    size_t length = strcspn(option, "=");
    for (size_t i = 0; g_str_has_prefix(option, "--") && i < G_N_ELEMENTS(long_options); i++)
        if (strlen(long_options[i][0]) == length - 2 &&
            g_str_has_prefix(option + 2, long_options[i][0]))
            return arena_printf(arena, "%s%s", long_options[i][1],
                                option + length + (option[length] == '='));
    return option;
}

static bool is_linker_option(const char *option) {
    if (g_str_has_prefix(option, "-u"))
        return !g_str_equal(option, "-undef");
    return STARTS_WITH(option, "-l", "-L", "-Wl,", "-T", "-static", "-shared",
                       "--entry=", "-rtlib=", "--rtlib=") ||
           IS_ONE_OF(option, "-Xlinker", "-e", "-z", "-s", "-pie", "-no-pie", "-rdynamic",
                     "-nostdlib", "-nostdlib++", "-nostartfiles", "-nodefaultlibs", "-nolibc",
                     "-nodevicelib", "-rpath", "-r", "-n", "-N", "-t", "-symbolic",
                     "-export-dynamic", "--no-undefined");
}

// The board's gcc gets these with the options that choose the processor.
static bool selects_c_library(const char *option) {
    return STARTS_WITH(option, "-specs", "--specs", "--oslib=", "--crt0=", "--picolibc-");
}

// Arguments are split as gcc splits them: at white space, outside quotes, with backslashes.
static void expand_argument(const DriverOptions *options, GPtrArray *arguments,
                            const char *argument, unsigned depth) {
    Arena *arena = options->arena;
    if (argument[0] != '@') {
        g_ptr_array_add(arguments, arena_printf(arena, "%s", argument));
        return;
    }
    g_autofree char *text = nullptr;
    g_autoptr(GError) error = nullptr;
    if (depth == MAX_RESPONSE_FILE_DEPTH)
        diag_fatal(EXIT_USAGE, "the response file '%s' includes itself", argument + 1);
    if (!g_file_get_contents(argument + 1, &text, nullptr, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    g_ptr_array_add(options->response_files, arena_printf(arena, "%s", argument + 1));
    g_autoptr(GString) found = g_string_new("");
    char quote = 0;
    for (const char *at = text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0);; at++) {
        if (!*at || (!quote && g_ascii_isspace(*at))) {
            if (found->len)
                expand_argument(options, arguments, found->str, depth + 1);
            g_string_truncate(found, 0);
            if (!*at)
                return;
        } else if (*at == quote || (!quote && (*at == '"' || *at == '\''))) {
            quote = quote ? 0 : *at;
        } else {
            g_string_append_c(found, *at == '\\' && at[1] ? *++at : *at);
        }
    }
}

static uint64_t parse_bytes(const char *option, const char *text) {
    char *end;
    uint64_t number = g_ascii_strtoull(text, &end, g_str_has_prefix(text, "0x") ? 16 : 10);
    static const char units[] = "KMG";
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : nullptr;
    unsigned shift = unit ? 10 * (unit - units + 1) : 0;
    if (!g_ascii_isdigit(*text) || !number || end[unit != nullptr] ||
        number > UINT64_MAX >> (shift + 1))
        diag_fatal(EXIT_USAGE, "'%s' needs a number above 0, such as 2048 or 64K", option);
    return number << shift;
}

static unsigned parse_port(const char *option, const char *text) {
    guint64 port;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &port, nullptr))
        diag_fatal(EXIT_USAGE, "'%s' needs a port, as in --gdb=1234", option);
    return port;
}

static unsigned parse_choice(const char *option, const char *text, const char *choices) {
    g_auto(GStrv) names = g_strsplit(choices, ", ", -1);
    for (unsigned i = 0; names[i]; i++)
        if (g_str_equal(text, names[i]))
            return i;
    diag_fatal(EXIT_USAGE, "'%s' is not known; the choices are %s", option, choices);
}

// A processor with the same sizes stands in, but the program must not take it for its own.
static const char *const *const data_models[] = {
    (const char *[]){"--target=avr", "-Wno-avr-rtlib-linking-quirks", "-U__AVR__", "-U__AVR",
                     "-UAVR", nullptr},
    (const char *[]){"--target=thumbv7m-none-eabi", "-U__arm__", "-U__arm", "-U__thumb__",
                     "-U__thumb2__", "-U__ARM_ARCH", nullptr},
};

static bool parse_nostack_option(DriverOptions *options, const char *argument) {
    Settings *settings = &options->settings;
    g_autofree char *name = g_strndup(argument, strcspn(argument, "="));
    const char *value = argument + strlen(name) + (argument[strlen(name)] == '=');
    if (g_str_equal(name, "--stack"))
        settings->stack_mode = parse_choice(argument, value, STACK_MODE_NAMES);
    else if (g_str_equal(name, "--print-after"))
        settings->print_after = (parse_choice(argument, value, PASS_NAMES), value);
    else if (g_str_equal(name, "--recursion"))
        settings->forbid_recursion = parse_choice(argument, value, "allow, forbid");
    else if (g_str_equal(name, "--emit"))
        options->goal = GOAL_EMIT_OBJECT + parse_choice(argument, value, "obj, llvm, c");
    else if (g_str_equal(name, "--data-model"))
        options->data_model = data_models[parse_choice(argument, value, "ip16, ilp32")];
    else if (g_str_equal(argument, "--keep-asm"))
        options->keeps_assembly = true;
    else if (g_str_equal(name, "--rtos"))
        options->uses_freertos = !parse_choice(argument, value, "freertos");
    else if (g_str_equal(argument, "--list-tasks"))
        options->lists_tasks = true;
    else if (g_str_equal(name, "--board"))
        options->board = board_find(value);
    else if (g_str_equal(name, "--max-ram"))
        options->max_ram = parse_bytes(argument, value);
    else if (g_str_equal(name, "--pool-limit"))
        settings->pool_limit = parse_bytes(argument, value);
    else if (g_str_equal(name, "--task-pool-limit"))
        settings->task_pool_limit = parse_bytes(argument, value);
    else if (g_str_equal(name, "--borrowed-stack-size"))
        settings->borrowed_stack_bytes = parse_bytes(argument, value);
    else if (g_str_equal(name, "--island-size"))
        settings->island_size = MIN(parse_bytes(argument, value), G_MAXUINT);
    else if (g_str_equal(argument, "--backtrace"))
        settings->backtrace = true;
    else if (g_str_equal(name, "--gdb"))
        options->gdb_port = parse_port(argument, value);
    else if (g_str_equal(argument, "--no-crash-report"))
        settings->no_crash_report = true;
    else if (g_str_equal(argument, "--verify"))
        settings->verify = true;
    else if (IS_ONE_OF(name, "--facts", "--frame-section") && !*value)
        diag_fatal(EXIT_USAGE, "'%s' needs a name after '='", name);
    else if (g_str_equal(name, "--facts"))
        options->facts_path = value;
    else if (g_str_equal(name, "--frame-section"))
        settings->frame_section = value;
    else
        return false;
    return true;
}

static void add_input(DriverOptions *options, DriverInput input) {
    DriverInput *copy = ARENA_NEW(options->arena, DriverInput, 1);
    *copy = input;
    g_ptr_array_add(options->inputs, copy);
}

// As g++ does, nostack-c++ compiles a .c file as C++.
static void add_file(DriverOptions *options, const char *path, const char *language) {
    if (!language && options->is_cxx && g_str_has_suffix(path, ".c"))
        language = "c++";
    add_input(options, (DriverInput){path, true, language});
}

static void record_option(DriverOptions *options, const char *option) {
    if (IS_ONE_OF(option, "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only") &&
        options->goal == GOAL_PROGRAM)
        options->goal = GOAL_OBJECTS;
    else if (STARTS_WITH(option, "-print-", "--print-", "-dumpversion", "-dumpmachine",
                         "-dumpfullversion", "-dumpspecs", "-###") ||
             g_str_equal(option, "-Wl,--version"))
        options->goal = GOAL_QUERY;
    else if (g_str_has_prefix(option, "-O"))
        options->level = !option[2] || option[2] == 'g' ? '1'
                         : strchr("012sz", option[2])   ? option[2]
                                                        : '3';
    else if (g_regex_match_simple(
                 "^-g(gdb|lldb)?[0-3]?$|^-gdwarf(-.)?$|^-g(line-|stabs|x?coff|vms)", option, 0, 0))
        options->debug = !g_str_has_suffix(option, "0");
    else if (IS_ONE_OF(option, "-fexceptions", "-fno-exceptions"))
        options->exceptions = option[2] == 'e';
    else if (IS_ONE_OF(option, "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-nolibc"))
        options->settings.no_crash_report = true; // which needs the C library
    else if (g_str_equal(option, "-shared"))
        options->settings.is_shared = true;
}

// Returns the number of arguments consumed.
static unsigned parse_option(DriverOptions *options, char **arguments, const char **language) {
    arguments[0] = shorten_option(options->arena, arguments[0]);
    const char *option = arguments[0],
               *value = options_takes_value(option) ? arguments[1] : nullptr;
    if (options_takes_value(option) && !value)
        diag_fatal(EXIT_USAGE, "'%s' needs a value after it", option);
    unsigned count = value ? 2 : 1;
    record_option(options, option);
    if (g_str_has_prefix(option, "-o") && !g_str_has_prefix(option, "-obj")) {
        options->output = value ? value : option + 2;
    } else if (g_str_has_prefix(option, "-x")) {
        *language = value ? value : option + 2;
        *language = g_str_equal(*language, "none") ? nullptr : *language;
    } else if (g_str_equal(option, "-v")) {
        process_show_commands(options->is_verbose = true);
    } else if (!STARTS_WITH(option, "-flto", "-fno-lto", "-fuse-ld=", "-ffat-lto", "-fno-fat-lto",
                            "-fuse-linker-plugin", "-fno-use-linker-plugin", "-fwhole-program")) {
        for (unsigned i = 0; i < count; i++) {
            g_ptr_array_add(options->user_options, arguments[i]);
            if (is_linker_option(option))
                add_input(options, (DriverInput){arguments[i], false, nullptr});
        }
        if (!is_linker_option(option) && !selects_c_library(option) &&
            !fortran_owns_option(option)) {
            DriverOption *copy = ARENA_NEW(options->arena, DriverOption, 1);
            *copy = (DriverOption){option, value};
            g_ptr_array_add(options->compile_options, copy);
        }
    }
    return count;
}

static void find_wrapped_symbols(DriverOptions *options) {
    g_autoptr(GString) text = g_string_new("");
    EACH (DriverInput *, input, options->inputs)
        if (!input->is_file && !g_str_equal(input->text, "-Xlinker"))
            g_string_append_printf(text, ",%s",
                                   input->text + (STARTS_WITH(input->text, "-Wl,") ? 4 : 0));
    g_autoptr(GRegex) pattern = g_regex_new(",--?wrap[=,]([^,]+)", 0, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    options->settings.wrapped = arena_new_list(options->arena);
    for (g_regex_match(pattern, text->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr))
        g_ptr_array_add(options->settings.wrapped,
                        arena_adopt(options->arena, g_match_info_fetch(match, 1), g_free));
}

// They come first, so that a kernel's own headers are never mixed with them.
static void add_freertos_headers(DriverOptions *options) {
    DriverOption *option = ARENA_NEW(options->arena, DriverOption, 1);
    *option = (DriverOption){
        "-I", arena_adopt(options->arena, share_get_path("include/freertos"), g_free)};
    g_ptr_array_insert(options->compile_options, 0, option);
}

static void handle_help_option(const char *command, const char *argument, bool is_alone) {
    if (IS_ONE_OF(argument, "--help", "-h", "-help"))
        help_print(command);
    else if (g_str_equal(argument, "--version") || (is_alone && g_str_equal(argument, "-v")))
        help_print_compiler_version();
    else
        return;
    exit(EXIT_SUCCESS);
}

// Some options are only for a board, and some only for a host.
static void check_target_options(const DriverOptions *options, const char *command) {
    if (options->gdb_port && !(options->board && g_str_equal(command, "run")))
        diag_fatal(EXIT_USAGE, "--gdb is for 'nostack run --board=NAME'; on a host, start the "
                               "program from gdb");
    if (options->uses_freertos && options->goal != GOAL_QUERY &&
        (!options->cross || options->goal > GOAL_QUERY))
        diag_fatal(EXIT_USAGE,
                   "--rtos is for firmware; add --board=NAME, or the part's -mcpu, and no --emit");
    if (options->max_ram && !options->cross)
        diag_fatal(EXIT_USAGE, "--max-ram is for firmware; add --board=NAME, or the part's -mcpu");
    EACH (const char *, option, options->user_options) {
        if (!options->cross && selects_c_library(option))
            diag_fatal(EXIT_USAGE,
                       "'%s' is not supported: only a board's gcc reads spec files. Add the part's "
                       "-mcpu, -march or -mmcu",
                       option);
        if (options->cross && g_str_equal(option, "-r"))
            diag_fatal(EXIT_USAGE, "'-r' is not supported: frames are planned for a whole program. "
                                   "Collect the objects with ar, or use --emit=obj");
    }
}

DriverOptions *options_parse(int argc, char **argv) {
    Arena *arena = arena_new();
    DriverOptions *options = ARENA_NEW(arena, DriverOptions, 1);
    *options = (DriverOptions){.arena = arena,
                               .flags = arena_new_list(arena),
                               .user_options = arena_new_list(arena),
                               .compile_options = arena_new_list(arena),
                               .inputs = arena_new_list(arena),
                               .response_files = arena_new_list(arena),
                               .level = '0',
                               .is_cxx = g_str_has_suffix(argv[0], "c++"),
                               .settings = {.pool_limit = 1 << 30, .task_pool_limit = 64 << 20}};
    GPtrArray *arguments = arena_new_list(arena);
    for (int i = 1; i < argc && !options->arguments; i++) {
        if (g_str_equal(argv[i], "--"))
            options->arguments = argv + i + 1;
        else
            expand_argument(options, arguments, argv[i], 0);
    }
    g_ptr_array_add(arguments, nullptr);
    const char *language = nullptr;
    for (char **argument = (char **)arguments->pdata; *argument;) {
        handle_help_option(argv[0], *argument, argc == 2);
        if (**argument != '-' || !(*argument)[1])
            add_file(options, *argument++, language);
        else
            argument += parse_nostack_option(options, *argument)
                            ? 1
                            : parse_option(options, argument, &language);
    }
    find_wrapped_symbols(options);
    if (options->uses_freertos)
        add_freertos_headers(options);
    options->cross = cross_new(options->board, options->user_options);
    options->settings.portable = options->goal == GOAL_EMIT_C;
    if (options->data_model &&
        (options->cross || !(options->settings.portable || options->goal == GOAL_OBJECTS)))
        diag_fatal(EXIT_USAGE, "--data-model needs --emit=c or -c, and no board or processor");
    options->settings.facts = facts_load(options->facts_path);
    check_target_options(options, argv[0]);
    instrument_apply_options(options);
    gcc_options_translate(options);
    return options;
}

void options_free(DriverOptions *options) {
    cross_free(options->cross);
    facts_free((Facts *)options->settings.facts);
    arena_free(options->arena);
}
