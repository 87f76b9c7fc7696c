// Writes the page: one file with its style, its scripts and the runs that it replays.
// page/program.js describes the JSON.
#include "lab/assembly/source.h"
#include "lab/record/record.h"
#include "lab/simulation.h"
#include "support/fields.h"
#include "support/html.h"

static const char lab_page_html[] = {
#embed "page/page.html"
    , 0};
static const char lab_page_css[] = {
#embed "page/page.css"
    , 0};
static const char lab_page_js[] = {
#embed "../support/page/dom.js" suffix(, )
#embed "page/program.js" suffix(, )
#embed "page/recording.js" suffix(, )
#embed "page/run.js" suffix(, )
#embed "page/arrows.js" suffix(, )
#embed "page/values.js" suffix(, )
#embed "page/memory.js" suffix(, )
#embed "page/listing.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/pane.js" suffix(, )
#embed "page/chart.js" suffix(, )
#embed "page/main.js" suffix(, )
    0};

// The recordings share what the rest of the page leaves of this.
constexpr size_t MAX_PAGE_BYTES = 4'900'000;

typedef struct {
    const char *source_path;
    json_t *types;
    GHashTable *type_indices;
} LabPage;

static json_t *json_text(const char *text) {
    return field_from_string(text ? text : "");
}

static int intern_type(LabPage *page, const SourceType *type) {
    static const char *const kinds[] = {"signed",  "unsigned", "character", "real",
                                        "pointer", "function", "array",     "record"};
    void *known;
    if (!type || g_hash_table_lookup_extended(page->type_indices, type, nullptr, &known))
        return type ? GPOINTER_TO_INT(known) : -1;
    int number = json_array_size(page->types);
    json_t *members = json_array();
    json_t *entry = json_pack("{s:s, s:i, s:o}", "kind", kinds[type->kind], "bytes", type->bytes,
                              "members", members);
    g_hash_table_insert(page->type_indices, (void *)type, GINT_TO_POINTER(number));
    json_array_append_new(page->types, entry);
    json_object_set_new(entry, "element", json_integer(intern_type(page, type->element)));
    for (guint i = 0; type->members && i < type->members->len; i++) {
        SourceMember member = g_array_index(type->members, SourceMember, i);
        json_array_append_new(members,
                              json_pack("{s:o, s:i, s:i, s:i}", "name", json_text(member.name),
                                        "type", intern_type(page, member.type), "bitOffset",
                                        member.bit_offset, "bitCount", member.bit_count));
    }
    return number;
}

static json_t *describe_regions(LabPage *page, const GArray *regions) {
    static const char *const kinds[] = {"argument", "local",  "temporary", "return",
                                        "savedFP",  "back",   "forward",   "register",
                                        "result",   "global", "constant",  "descriptor"};
    json_t *list = json_array();
    for (guint i = 0; i < regions->len; i++) {
        const AsmRegion *region = &g_array_index(regions, AsmRegion, i);
        json_array_append_new(
            list, json_pack("{s:o, s:s, s:i, s:I, s:b, s:i, s:o}", "name", json_text(region->name),
                            "kind", kinds[region->kind], "type", intern_type(page, region->type),
                            "at", (json_int_t)assembly_evaluate_term(region->where), "relative",
                            !region->where.symbol, "cells", region->cells, "pointeeName",
                            field_from_string(region->pointee_name)));
    }
    return list;
}

static int get_source_line(const LabPage *page, SourceLine source) {
    return g_strcmp0(source.file, page->source_path) == 0 ? source.line : 0;
}

static json_t *describe_code(const LabPage *page, const Assembly *assembly) {
    json_t *list = json_array();
    for (guint i = 0; i < assembly->code->len; i++) {
        const AsmStatement *statement = &g_array_index(assembly->code, AsmStatement, i);
        g_autofree char *text = listing_format_instruction(statement->operation, statement->mode,
                                                           statement->width, statement->operand);
        json_t *labels = json_array();
        for (const AsmSymbol *label = statement->labels; label; label = label->next_label)
            json_array_append_new(labels, json_string(label->name));
        json_array_append_new(list,
                              json_pack("[i, o, s, o, i, i, i]", statement->address, labels, text,
                                        json_text(statement->comment),
                                        get_source_line(page, statement->source), statement->role,
                                        statement->instance ? statement->instance->index : -1));
    }
    return list;
}

static json_t *describe_diagnostics(const LabPage *page, const GPtrArray *diagnostics) {
    json_t *list = json_array();
    EACH (const MachineDiagnostic *, diagnostic, diagnostics) {
        json_t *backtrace = json_array();
        EACH (const char *, line, diagnostic->backtrace)
            json_array_append_new(backtrace, json_text(line));
        json_array_append_new(list, json_pack("{s:I, s:i, s:b, s:i, s:o, s:o, s:b}", "step",
                                              (json_int_t)diagnostic->site.step, "cell",
                                              diagnostic->site.cell, "overwrites",
                                              diagnostic->site.overwrites_cell, "line",
                                              get_source_line(page, diagnostic->source), "text",
                                              json_text(diagnostic->text), "backtrace", backtrace,
                                              "fatal", diagnostic->fatal));
    }
    return list;
}

static json_t *describe_run(LabPage *page, const Simulation *simulation) {
    const Assembly *assembly = simulation->assembly;
    json_t *instances = json_array(), *registers = json_object();
    EACH (const FunctionInstance *, instance, assembly->instances)
        json_array_append_new(
            instances,
            json_pack("{s:o, s:i, s:s?, s:b, s:b, s:o}", "name", json_text(instance->name), "line",
                      get_source_line(page, instance->source), "convention", instance->convention,
                      "isCopy", !!instance->copied_into, "onStack", instance->base == MODE_SP,
                      "regions", describe_regions(page, instance->regions)));
    for (IsaRegister which = REGISTER_SP; which < REGISTER_A && !assembly->course; which++)
        if (isa_get_register_name(which))
            json_object_set_new(registers, isa_get_register_name(which),
                                json_integer(assembly->memory + which));
    g_autoptr(json_t) run = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:i, s:i, s:i}", "code", describe_code(page, assembly),
        "instances", instances, "globals", describe_regions(page, assembly->globals), "registers",
        registers, "diagnostics", describe_diagnostics(page, simulation->diagnostics), "memory",
        assembly->memory, "addressCount", assembly->memory + REGISTER_END, "codeCells",
        assembly->code_cells);
    g_autofree char *text = json_dumps(run, JSON_COMPACT);
    return record_compress(text, strlen(text));
}

// The index of the first run with the same result as `simulation`.
static int find_result(const GPtrArray *simulations, const Simulation *simulation) {
    EACH_INDEXED (const Simulation *, other, index, simulations)
        if (simulation->assembly && other->assembly && simulation_is_same_result(simulation, other))
            return index;
    return -1;
}

static json_t *describe_simulation(LabPage *page, const GPtrArray *simulations,
                                   const Simulation *simulation) {
    const Assembly *assembly = simulation->assembly;
    MachineCosts costs = simulation->costs;
    bool differs = !simulation->reason &&
                   !simulation_is_same_result(simulation, simulation_find_majority(simulations));
    return json_pack("{s:s, s:s, s:o?, s:o, s:I, s:I, s:i, s:i, s:i, s:i, s:i, s:b}", "name",
                     simulation->name, "summary", simulation->summary, "description",
                     assembly ? describe_run(page, simulation) : nullptr, "reason",
                     json_text(simulation->reason), "steps", (json_int_t)costs.steps, "calling",
                     (json_int_t)costs.calling_steps, "code", assembly ? assembly->code_cells : 0,
                     "data", assembly ? assembly->data_cells : 0, "stack", costs.peak_stack,
                     "status", simulation->status, "result", find_result(simulations, simulation),
                     "differs", differs);
}

static gboolean is_same_output(const void *left, const void *right) {
    const CapturedOutput *a = left, *b = right;
    return a->omitted_bytes == b->omitted_bytes && g_string_equal(a->text, b->text);
}

// Each distinct output is stored once, and each summary gets the index of its own.
static json_t *describe_outputs(const GPtrArray *simulations, json_t *summaries) {
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    EACH_INDEXED (Simulation *, simulation, simulation_index, simulations) {
        guint index = distinct->len;
        if (simulation->assembly && !g_ptr_array_find_with_equal_func(distinct, &simulation->output,
                                                                      is_same_output, &index))
            g_ptr_array_add(distinct, &simulation->output);
        json_object_set_new(json_array_get(summaries, simulation_index), "output",
                            json_integer(index));
    }
    json_t *outputs = json_array();
    EACH (CapturedOutput *, output, distinct) {
        simulation_crop_output(output, MAX_CAPTURED_BYTES / distinct->len);
        json_array_append_new(outputs,
                              json_pack("{s:o, s:I, s:I}", "bytes",
                                        record_compress(output->text->str, output->text->len),
                                        "omittedAt", (json_int_t)output->omitted_at, "omittedBytes",
                                        (json_int_t)output->omitted_bytes));
    }
    return outputs;
}

static json_t *record_simulation(const Simulation *simulation, int64_t requested_step,
                                 size_t max_bytes) {
    g_autoptr(GArray) key_steps = ARRAY_OF(int64_t);
    EACH (const MachineDiagnostic *, diagnostic, simulation->diagnostics)
        g_array_append_val(key_steps, diagnostic->site.step);
    if (requested_step)
        ARRAY_ADD(key_steps, int64_t, MIN(requested_step, simulation->costs.steps));
    RecordingRequest request = {simulation->assembly, simulation->options, simulation->costs,
                                key_steps, simulation->output_steps};
    return record_run(&request, max_bytes);
}

static void append_recordings(GString *html, const GPtrArray *simulations, int64_t requested_step) {
    int remaining_count = 0;
    EACH (const Simulation *, simulation, simulations)
        remaining_count += simulation->assembly != nullptr;
    EACH_INDEXED (const Simulation *, simulation, index, simulations) {
        if (!simulation->assembly)
            continue;
        size_t used_bytes = MIN(html->len + sizeof lab_page_js, MAX_PAGE_BYTES);
        g_autofree char *id = g_strdup_printf("recording-%u", index);
        field_append_as_script(
            html, id,
            record_simulation(simulation, requested_step,
                              (MAX_PAGE_BYTES - used_bytes) / remaining_count--));
    }
}

void page_write(const char *path, const char *source_path, const GPtrArray *simulations,
                const char *first_shown, int64_t requested_step) {
    g_autoptr(GHashTable) type_indices = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) html = html_begin("nostack lab", lab_page_css, lab_page_html);
    LabPage page = {source_path, json_array(), type_indices};
    json_t *summaries = json_array(), *lines = json_array();
    EACH (const Simulation *, simulation, simulations)
        json_array_append_new(summaries, describe_simulation(&page, simulations, simulation));
    g_auto(GStrv) source = source_read_lines(source_path);
    for (char **line = source; *line && (**line || line[1]); line++)
        json_array_append_new(lines, json_text(*line));
    g_autofree char *title = g_path_get_basename(source_path);
    json_t *outputs = describe_outputs(simulations, summaries);
    field_append_as_script(html, "program",
                           json_pack("{s:o, s:o, s:o, s:o, s:o, s:s}", "title", json_text(title),
                                     "lines", lines, "types", page.types, "simulations", summaries,
                                     "outputs", outputs, "first", first_shown));
    append_recordings(html, simulations, requested_step);
    html_write(html, (const char *[]){lab_page_js, nullptr}, path);
}
