// The command line of `nostack lab`.
#include "lab/command.h"

#include "lab/generate/convention.h"
#include "lab/simulation.h"
#include "support/command_line.h"
#include "support/diag.h"
#include "support/html.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

constexpr int DEFAULT_STEP_LIMIT = 100000000;
constexpr int MAX_FILE_BYTES = 64 << 20;

typedef struct {
    const char *path;
    char *convention, *html, **functions, **calls, **defines, **includes;
    gboolean listing, trace, force, variants, protect_stack;
    gint64 steps, record_step;
    int memory;
} LabOptions;

static const char description[] =
    "Conventions, with their variants:\n"
    "  inline   static   overlay   return-stack\n"
    "  link-register[,per-level]      self-modifying[,whole-jump]\n"
    "  first-word[,before-entry]      save-area[,static]\n"
    "  cdecl[,left-to-right][,stack-result]   stdcall[,left-to-right][,stack-result]\n";

static LabOptions parse_options(int argc, char **argv) {
    constexpr int UNSET = -1;
    LabOptions arguments = {.steps = UNSET, .memory = UNSET};
    const GOptionArg flag = G_OPTION_ARG_NONE, list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"convention", 'c', 0, G_OPTION_ARG_FILENAME, &arguments.convention,
         "Run under one convention, and print the program's output", "NAME"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &arguments.html,
         "Write a page that steps through the runs", "FILE"},
        {"record-step", 0, 0, G_OPTION_ARG_INT64, &arguments.record_step,
         "Include this step of a long run in the page", "STEP"},
        {"listing", 0, 0, flag, &arguments.listing, "Print the assembly instead of running it",
         nullptr},
        {"trace", 0, 0, flag, &arguments.trace, "Print each instruction as it runs", nullptr},
        {"variants", 0, 0, flag, &arguments.variants, "Add the variants to the table and the page",
         nullptr},
        {"function", 0, 0, list, &arguments.functions, "Give one function its own convention",
         "FUNCTION=NAME"},
        {"call", 0, 0, list, &arguments.calls,
         "Make the calls on a LINE, or from CALLER:CALLEE, with another convention", "WHERE=NAME"},
        {"force", 0, 0, flag, &arguments.force, "Run a program that would be rejected", nullptr},
        {"protect-stack", 0, 0, flag, &arguments.protect_stack, "Mark the stack as not executable",
         nullptr},
        {"memory", 0, 0, G_OPTION_ARG_INT, &arguments.memory, "The size of memory (1000000)",
         "CELLS"},
        {"steps", 0, 0, G_OPTION_ARG_INT64, &arguments.steps, "The step limit (100000000)",
         "COUNT"},
        {"define", 'D', 0, list, &arguments.defines, "Define a macro", "MACRO[=TEXT]"},
        {"include-directory", 'I', 0, list, &arguments.includes, "Add a header search directory",
         "DIRECTORY"},
        {},
    };
    // As with cc, -D and -I may be joined to their argument.
    g_autoptr(GStrvBuilder) split = g_strv_builder_new();
    for (int i = 0; i < argc; i++) {
        bool joined =
            (g_str_has_prefix(argv[i], "-D") || g_str_has_prefix(argv[i], "-I")) && argv[i][2];
        if (joined)
            g_strv_builder_add(split, argv[i][1] == 'D' ? "-D" : "-I");
        g_strv_builder_add(split, argv[i] + (joined ? 2 : 0));
    }
    char **rest = g_strv_builder_end(split);
    g_set_prgname("nostack lab");
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_option_context_set_summary(context, "Runs a program on a small accumulator machine, and "
                                          "prints what each calling convention costs.");
    g_option_context_set_description(context, description);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse_strv(context, &rest, &error))
        diag_fatal(EXIT_USAGE, "%s; see 'nostack lab --help'", error->message);
    if (g_strv_length(rest) != 2)
        diag_fatal(EXIT_USAGE, "the lab takes one file; see 'nostack lab --help'");
    if (arguments.steps != UNSET && arguments.steps < 1)
        diag_fatal(EXIT_USAGE, "--steps must be at least 1");
    if (arguments.memory != UNSET && (arguments.memory < 8 || arguments.memory > MEMORY_LIMIT))
        diag_fatal(EXIT_USAGE, "--memory must be from 8 to %d", MEMORY_LIMIT);
    if (arguments.listing && (arguments.trace || arguments.html))
        diag_fatal(EXIT_USAGE, "--listing runs nothing, so it cannot go with --trace or --html");
    if (arguments.record_step < 0 || (arguments.record_step && !arguments.html))
        diag_fatal(EXIT_USAGE, "--record-step needs --html and a positive step");
    arguments.steps = MAX(arguments.steps, 0);
    arguments.memory = MAX(arguments.memory, 0);
    arguments.path = rest[1];
    return arguments;
}

static void check_files(const LabOptions *arguments) {
    struct stat source;
    if (stat(arguments->path, &source) != 0)
        diag_fatal(EXIT_REJECTED, "cannot read '%s': %s", arguments->path, g_strerror(errno));
    if (!S_ISREG(source.st_mode) || source.st_size > MAX_FILE_BYTES)
        diag_fatal(EXIT_REJECTED, "'%s' is not a file of at most %d MiB", arguments->path,
                   MAX_FILE_BYTES >> 20);
    html_protect_input(arguments->path, arguments->html);
}

static const Convention *require_convention(const char *text) {
    char *error_message;
    const Convention *convention = convention_parse(text, &error_message);
    if (!convention)
        diag_fatal(EXIT_USAGE, "%s", error_message);
    return convention;
}

static void add_overrides(GArray *overrides, char **texts, bool is_call) {
    for (; texts && *texts; texts++) {
        char **sides = g_strsplit(*texts, "=", 2);
        char **names = g_strv_length(sides) == 2 ? g_strsplit(sides[0], ":", 2) : nullptr;
        guint64 line = 0;
        bool by_line = is_call && names &&
                       g_ascii_string_to_unsigned(sides[0], 10, 1, INT_MAX, &line, nullptr);
        if (!by_line && (!names || g_strv_length(names) != 1u + is_call))
            diag_fatal(EXIT_USAGE, "'%s' is not %s=CONVENTION", *texts,
                       is_call ? "LINE=CONVENTION or CALLER:CALLEE" : "FUNCTION");
        ARRAY_ADD(overrides, ConventionOverride, .text = *texts, .is_call = is_call,
                  .caller = is_call && !by_line ? names[0] : nullptr,
                  .function = by_line ? nullptr : names[is_call], .line = line,
                  .convention = require_convention(sides[1]));
    }
}

static MachineOptions get_machine_options(const LabOptions *arguments) {
    return (MachineOptions){
        .step_limit = arguments->steps ? arguments->steps : DEFAULT_STEP_LIMIT,
        .limit_chosen = arguments->steps,
        .protect_stack = arguments->protect_stack,
        .survive_overflow = arguments->force,
        .input = g_memdup2(&(SharedInput){.text = g_string_new(nullptr)}, sizeof(SharedInput))};
}

static int get_exit_status(const Simulation *simulation) {
    return simulation->faulted ? EXIT_REJECTED : simulation->status;
}

static int run_assembly(const LabOptions *arguments) {
    if (arguments->convention || arguments->functions || arguments->calls || arguments->variants)
        diag_fatal(EXIT_USAGE, "hand-written assembly has its own calling convention");
    if (arguments->memory)
        diag_fatal(EXIT_USAGE, "assembly sets its memory itself: start the file with 'memory: %d'",
                   arguments->memory);
    g_autofree char *text = nullptr;
    gsize length;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(arguments->path, &text, &length, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    Simulation simulation = {"assembly", "Written by hand.",
                             .assembly =
                                 assembly_parse(arguments->path, text, length, library_find)};
    if (!simulation.assembly)
        return EXIT_REJECTED;
    if (arguments->listing) {
        listing_write(simulation.assembly, stdout);
        return 0;
    }
    simulation_run(&simulation, get_machine_options(arguments),
                   arguments->trace ? ECHO_TRACE : ECHO_OUTPUT);
    fflush(stdout);
    fprintf(stderr, "%" PRId64 " cycles, %d code cells, %d data cells, peak stack %d\n",
            simulation.costs.steps, simulation.assembly->code_cells,
            simulation.assembly->data_cells, simulation.costs.peak_stack);
    g_autoptr(GPtrArray) simulations = g_ptr_array_new();
    g_ptr_array_add(simulations, &simulation);
    if (arguments->html)
        page_write(arguments->html, arguments->path, simulations, simulation.name,
                   arguments->record_step);
    return get_exit_status(&simulation);
}

static LabUnit *compile_source(const LabOptions *arguments) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **macro = arguments->defines; macro && *macro; macro++)
        g_strv_builder_add_many(builder, "-D", *macro, nullptr);
    for (char **directory = arguments->includes; directory && *directory; directory++)
        g_strv_builder_add_many(builder, "-I", *directory, nullptr);
    g_auto(GStrv) options = g_strv_builder_end(builder);
    return unit_compile(arguments->path, options);
}

static Simulation *new_simulation(const LabUnit *unit, ConventionChoice choice,
                                  const Convention *convention) {
    Simulation *simulation = g_new(Simulation, 1);
    *simulation = (Simulation){.name = convention->name, .summary = convention->summary};
    choice.convention = convention;
    simulation->assembly = generate_assembly(unit, &choice, &simulation->reason);
    return simulation;
}

static Simulation *require_simulation(const LabUnit *unit, ConventionChoice choice) {
    Simulation *simulation = new_simulation(unit, choice, choice.convention);
    if (simulation->assembly)
        return simulation;
    diag_error(unit->path, "%s cannot run this program: %s", simulation->name, simulation->reason);
    choice.force = true;
    if (new_simulation(unit, choice, choice.convention)->assembly)
        diag_note(nullptr, "--force runs it anyway, and shows where it goes wrong");
    exit(EXIT_REJECTED);
}

// `chosen`, which may be nullptr, has run already.
static GPtrArray *run_all(const LabOptions *arguments, const LabUnit *unit, ConventionChoice choice,
                          MachineOptions options, Simulation *chosen) {
    GPtrArray *simulations = g_ptr_array_new();
    g_autoptr(GPtrArray) conventions = convention_list_all(arguments->variants);
    EACH (const Convention *, convention, conventions) {
        bool known = chosen && convention_equal(convention, choice.convention);
        Simulation *simulation =
            known ? g_steal_pointer(&chosen) : new_simulation(unit, choice, convention);
        if (simulation->assembly && !known)
            simulation_run(simulation, options, ECHO_NOTHING);
        g_ptr_array_add(simulations, simulation);
    }
    if (chosen)
        g_ptr_array_add(simulations, chosen);
    return simulations;
}

// Reports one convention's diagnostics: those of the last that faulted, or that had any.
static int report_table(const GPtrArray *simulations) {
    const Simulation *reported = nullptr;
    bool any_ran = false;
    table_print(simulations);
    EACH (const Simulation *, simulation, simulations) {
        any_ran |= simulation->assembly != nullptr;
        if (simulation->assembly && simulation->diagnostics->len &&
            (!reported || simulation->faulted >= reported->faulted))
            reported = simulation;
    }
    if (!reported)
        return any_ran ? 0 : EXIT_REJECTED;
    diag_note(nullptr, "under %s:", reported->name);
    EACH (const MachineDiagnostic *, diagnostic, reported->diagnostics)
        diagnostic_print(diagnostic);
    return reported->faulted ? EXIT_REJECTED : 0;
}

static int run_program(const LabOptions *arguments) {
    ConventionChoice choice = {
        .convention = require_convention(arguments->convention ? arguments->convention : "cdecl"),
        .overrides = ARRAY_OF(ConventionOverride),
        .force = arguments->force,
        .memory = arguments->memory};
    add_overrides(choice.overrides, arguments->functions, false);
    add_overrides(choice.overrides, arguments->calls, true);
    LabUnit *unit = compile_source(arguments);
    const ConventionOverride *unused = choice_find_unused(unit, &choice);
    if (unused)
        diag_fatal(EXIT_USAGE, "'%s' matches no %s that the program uses", unused->text,
                   unused->is_call ? "call" : "function");
    if (arguments->listing) {
        listing_write(require_simulation(unit, choice)->assembly, stdout);
        return 0;
    }
    MachineOptions options = get_machine_options(arguments);
    Simulation *chosen =
        arguments->convention || arguments->trace ? require_simulation(unit, choice) : nullptr;
    if (chosen)
        simulation_run(chosen, options, arguments->trace ? ECHO_TRACE : ECHO_OUTPUT);
    if (chosen && !arguments->html)
        return get_exit_status(chosen);
    g_autoptr(GPtrArray) simulations = run_all(arguments, unit, choice, options, chosen);
    if (arguments->html)
        page_write(arguments->html, arguments->path, simulations, choice.convention->name,
                   arguments->record_step);
    return chosen ? get_exit_status(chosen) : report_table(simulations);
}

int lab_command(int argc, char **argv) {
    LabOptions arguments = parse_options(argc, argv);
    check_files(&arguments);
    g_autofree char *lower = g_ascii_strdown(arguments.path, -1);
    if (!g_regex_match_simple("\\.(c|a60|asm)$", lower, 0, 0))
        diag_fatal(EXIT_REJECTED, "'%s' is not named as C (.c), Algol 60 (.a60) or assembly (.asm)",
                   arguments.path);
    int status =
        g_str_has_suffix(lower, ".asm") ? run_assembly(&arguments) : run_program(&arguments);
    command_line_finish();
    return status;
}
