// Warnings and faults, each with its instruction, its cause and a backtrace.
#include "lab/machine/internal.h"
#include "support/diag.h"

constexpr int BACKTRACE_END_LINES = 8;
constexpr int MAX_WARNINGS = 20;

static const AsmRegion *find_region(const GArray *regions, const LabActivation *activation,
                                    int64_t address) {
    for (guint i = 0; i < regions->len; i++) {
        const AsmRegion *region = &g_array_index(regions, AsmRegion, i);
        int first = activation ? region_get_address(region, activation)
                               : assembly_evaluate_term(region->where);
        if (address >= first && address < first + region->cells)
            return region;
    }
    return nullptr;
}

char *machine_describe_cell(const LabMachine *machine, int64_t address) {
    const GArray *activations = machine->checker.activations;
    for (guint i = activations->len; i-- > 0;) {
        const LabActivation *activation = &g_array_index(activations, LabActivation, i);
        const AsmRegion *region = find_region(activation->instance->regions, activation, address);
        if (region)
            return g_strdup_printf(region->kind <= REGION_TEMPORARY ? "'%s' of %s" : "the %s of %s",
                                   region->name, activation->instance->name);
    }
    const AsmRegion *global = find_region(machine->assembly->globals, nullptr, address);
    int code = machine->assembly->code_cells;
    if (global)
        return g_strdup_printf("'%s'", global->name);
    return g_strdup(address < code                                   ? "the code"
                    : address < code + machine->assembly->data_cells ? "the data"
                    : address < machine->heap.top                    ? "the heap"
                                                                     : "the stack");
}

static void add_call(GPtrArray *lines, const char *name, SourceLine source) {
    g_ptr_array_add(lines, source.line
                               ? g_strdup_printf("%s at %s:%d", name, source.file, source.line)
                               : g_strdup(name));
}

static GPtrArray *build_backtrace(const LabMachine *machine, SourceLine source) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const GArray *activations = machine->checker.activations;
    int depth = activations->len;
    for (int i = depth - 1; i >= 0; i--) {
        const LabActivation *activation = &g_array_index(activations, LabActivation, i);
        if (i < BACKTRACE_END_LINES || i >= depth - BACKTRACE_END_LINES)
            add_call(lines, activation->instance->name, source);
        else if (i == BACKTRACE_END_LINES)
            g_ptr_array_add(lines,
                            g_strdup_printf("... %d more calls", depth - 2 * BACKTRACE_END_LINES));
        source = activation->called_at;
    }
    if (depth == 0)
        add_call(lines, "the program", source);
    return lines;
}

// Outside the program's instructions, the last known source location is the innermost call site.
static SourceLine get_source_line(const LabMachine *machine, int address) {
    const AsmStatement *statement = machine_get_statement(machine, address);
    if (!statement)
        statement = machine_get_statement(machine, machine->checker.previous_pc);
    const GArray *activations = machine->checker.activations;
    if (!statement && activations->len)
        return g_array_index(activations, LabActivation, activations->len - 1).called_at;
    return statement ? statement->source : (SourceLine){};
}

DiagnosticSite machine_get_read_site(const LabMachine *machine, int cell) {
    return (DiagnosticSite){machine->costs.steps, machine->pc, cell, false};
}

DiagnosticSite machine_get_write_site(const LabMachine *machine, int cell) {
    return (DiagnosticSite){machine->costs.steps, machine->pc, cell, true};
}

G_GNUC_PRINTF(4, 0)
static const MachineDiagnostic *add_diagnostic(LabMachine *machine, DiagnosticSite site, bool fatal,
                                               const char *format, va_list arguments) {
    MachineDiagnostic *diagnostic = g_new(MachineDiagnostic, 1);
    *diagnostic = (MachineDiagnostic){.site = site,
                                      .source = get_source_line(machine, site.address),
                                      .instruction = machine_disassemble(machine, site.address),
                                      .text = g_strdup_vprintf(format, arguments),
                                      .fatal = fatal};
    diagnostic->backtrace =
        !machine->halted ? build_backtrace(machine, diagnostic->source) : g_ptr_array_new();
    g_ptr_array_add(machine->diagnostics, diagnostic);
    machine_report(machine, (MachineEvent){.kind = EVENT_DIAGNOSTIC});
    return diagnostic;
}

void machine_fault(LabMachine *machine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    machine->fault =
        add_diagnostic(machine, machine_get_read_site(machine, -1), true, format, arguments);
    va_end(arguments);
    longjmp(machine->stop, 1);
}

void machine_fault_at(LabMachine *machine, DiagnosticSite site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    machine->fault = add_diagnostic(machine, site, true, format, arguments);
    va_end(arguments);
    longjmp(machine->stop, 1);
}

static GSList *get_reported_formats(const LabMachine *machine, int address) {
    return g_hash_table_lookup(machine->checker.reported, GINT_TO_POINTER(address));
}

bool machine_has_warned(const LabMachine *machine, const char *format) {
    return machine->diagnostics->len >= MAX_WARNINGS ||
           g_slist_find(get_reported_formats(machine, machine->pc), format);
}

G_GNUC_PRINTF(3, 0)
static void warn(LabMachine *machine, DiagnosticSite site, const char *format, va_list arguments) {
    GSList *formats = get_reported_formats(machine, site.address);
    if (machine->diagnostics->len >= MAX_WARNINGS || g_slist_find(formats, format))
        return;
    g_hash_table_insert(machine->checker.reported, GINT_TO_POINTER(site.address),
                        g_slist_prepend(g_slist_copy(formats), (char *)format));
    add_diagnostic(machine, site, false, format, arguments);
}

void machine_warn(LabMachine *machine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    warn(machine, machine_get_read_site(machine, -1), format, arguments);
    va_end(arguments);
}

void machine_warn_at(LabMachine *machine, DiagnosticSite site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    warn(machine, site, format, arguments);
    va_end(arguments);
}

void diagnostic_free(void *diagnostic) {
    MachineDiagnostic *own = diagnostic;
    g_ptr_array_unref(own->backtrace);
    g_free(own->instruction);
    g_free(own->text);
    g_free(own);
}

void diagnostic_print(const MachineDiagnostic *diagnostic) {
    SourceLine source = diagnostic->source;
    g_autofree char *location =
        source.line ? g_strdup_printf("%s:%d", source.file, source.line) : nullptr;
    (diagnostic->fatal ? diag_error : diag_warning)(location, "%s", diagnostic->text);
    fprintf(stderr, "    step %" PRId64 ", cell %d: %s\n", diagnostic->site.step + 1,
            diagnostic->site.address, diagnostic->instruction);
    for (guint i = 0; i < diagnostic->backtrace->len; i++) {
        const char *line = diagnostic->backtrace->pdata[i];
        fprintf(stderr, "    %s%s\n", *line == '.' ? "" : i ? "called from " : "in ", line);
    }
}
