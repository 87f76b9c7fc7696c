// The report as aligned text.
#include "report/report.h"
#include "support/array.h"

#include <string.h>

constexpr int MAX_ROWS = 12;
constexpr int MAX_COLUMNS = 5;
constexpr int MAX_COLUMN_WIDTH = 40; // a longer cell pushes its own row aside, and no other

typedef struct {
    FILE *to;
    bool all;
    GPtrArray *rows; // GStrv: the cells of the next table
    bool is_summed;  // the first column of that table sums to its heading
} ReportPrinter;

#define ROW(printer, ...) add_row(printer, (char *[]){__VA_ARGS__, nullptr})

// Takes the cells over.
static void add_row(ReportPrinter *printer, char **cells) {
    g_ptr_array_add(printer->rows, g_memdup2(cells, (g_strv_length(cells) + 1) * sizeof *cells));
}

static char *format_number(const json_t *object, const char *key) {
    return field_has_integer(object, key) ? g_strdup_printf("%lld", field_get_integer(object, key))
                                          : g_strdup("-");
}

static char *format_text(const json_t *object, const char *key) {
    return g_strdelimit(g_strdup(field_get_string(object, key)), "\n", '?');
}

static char *join_strings(const json_t *object, const char *key, const char *separator) {
    GString *all = g_string_new(nullptr);
    EACH_IN_FIELD_INDEXED (name, name_index, object, key)
        g_string_append_printf(all, "%s%s", name_index ? separator : "",
                               json_is_string(name) ? json_string_value(name) : "");
    return g_string_free(all, false);
}

static void print_rows(ReportPrinter *printer, unsigned numeric_column_count) {
    guint shown =
        printer->all || printer->rows->len <= MAX_ROWS + 1 ? printer->rows->len : MAX_ROWS;
    long widths[MAX_COLUMNS] = {8};
    for (guint i = 0; i < shown; i++)
        for (char **row = printer->rows->pdata[i], **cell = row; *cell; cell++)
            widths[cell - row] =
                MAX(widths[cell - row], MIN(g_utf8_strlen(*cell, -1), MAX_COLUMN_WIDTH));
    for (guint i = 0; i < shown; i++) {
        g_autoptr(GString) line = g_string_new(nullptr);
        for (char **row = printer->rows->pdata[i], **cell = row; *cell; cell++) {
            int padding = (int)MAX(widths[cell - row] - g_utf8_strlen(*cell, -1), 0);
            bool is_number = cell - row < numeric_column_count;
            g_string_append_printf(line, "  %*s%s%*s", is_number ? padding : 0, "", *cell,
                                   is_number ? 0 : padding, "");
        }
        print_plain(printer->to, "%s\n", g_strchomp(line->str));
    }
    unsigned long long omitted_bytes = 0;
    for (guint i = shown; i < printer->rows->len; i++)
        omitted_bytes += g_ascii_strtoull(*(char **)printer->rows->pdata[i], nullptr, 10);
    g_autofree char *sum =
        printer->is_summed ? g_strdup_printf("%llu", omitted_bytes) : g_strdup("");
    if (shown < printer->rows->len)
        fprintf(printer->to, "%10s  and %u more; --all lists them\n", sum,
                printer->rows->len - shown);
    printer->is_summed = false;
    g_ptr_array_set_size(printer->rows, 0);
}

static void print_section(ReportPrinter *printer, const char *title,
                          unsigned numeric_column_count) {
    if (printer->rows->len)
        fprintf(printer->to, "\n%s\n", title);
    print_rows(printer, numeric_column_count);
}

static void print_total(ReportPrinter *printer, const json_t *report) {
    const json_t *ram = json_object_get(report, "ram"), *stack = json_object_get(report, "stack");
    fprintf(printer->to, "RAM: %lld data + %lld bss + %lld frames + %lld tasks + ",
            field_get_integer(ram, "data"), field_get_integer(ram, "bss"),
            field_get_integer(ram, "frames"), field_get_integer(ram, "tasks"));
    if (field_has_integer(report, "ram_bytes"))
        fprintf(printer->to, "%lld stack = %lld bytes\n", field_get_integer(ram, "stack"),
                field_get_integer(report, "ram_bytes"));
    else
        fprintf(printer->to, "a stack with no proven bound (%s)\n",
                json_is_object(stack) ? "'nostack check' says why"
                                      : "'nostack check' does not read this processor");
}

static int compare_bytes(const void *left, const void *right) {
    long long a = field_get_integer(*(json_t *const *)left, "bytes"),
              b = field_get_integer(*(json_t *const *)right, "bytes");
    return (a < b) - (a > b);
}

static GPtrArray *list_by_size(const json_t *object, const char *key) {
    GPtrArray *items = g_ptr_array_new();
    EACH_IN_FIELD (item, object, key)
        g_ptr_array_add(items, item);
    g_ptr_array_sort(items, compare_bytes);
    return items;
}

static char *format_suspension(const json_t *slot) {
    const json_t *wait = json_object_get(slot, "kept_by");
    if (!json_is_object(wait))
        return g_strdup("");
    return g_strdup_printf("kept across %s%s%s", field_get_string(wait, "call"),
                           *field_get_string(wait, "place") ? " at " : "",
                           field_get_string(wait, "place"));
}

// `rest` is what the entry takes beyond its variables.
static void print_area(ReportPrinter *printer, const json_t *area, long long bytes,
                       const char *rest) {
    g_autofree char *chain = join_strings(area, "chain", " > ");
    if (field_get_length(area, "chain") > 1)
        print_plain(printer->to, "  deepest chain: %s\n", chain);
    g_autoptr(GPtrArray) slots = list_by_size(area, "deepest");
    unsigned long long left = bytes;
    EACH (json_t *, slot, slots) {
        ROW(printer, format_number(slot, "bytes"), format_text(slot, "name"),
            format_text(slot, "function"), format_text(slot, "place"), format_suspension(slot));
        left -= field_get_integer(slot, "bytes");
    }
    printer->is_summed = true;
    print_rows(printer, 1);
    if ((long long)left > 0)
        fprintf(printer->to, "%10llu  (%s)\n", left, rest);
}

static void print_entry(ReportPrinter *printer, const json_t *entry) {
    const char *kind = field_get_string(entry, "kind");
    bool is_task = strcmp(kind, "task") == 0;
    print_plain(printer->to, "\n%s %s: %lld bytes %s; plan %lld, floor %lld\n",
                is_task ? "task" : "work area of", field_get_string(entry, "name"),
                field_get_integer(entry, "bytes"),
                is_task                       ? "each"
                : strcmp(kind, "static") == 0 ? "of static frames"
                                              : "of the stack while it runs",
                field_get_integer(entry, "planned"), field_get_integer(entry, "floor"));
    print_area(printer, entry, field_get_integer(entry, "bytes"),
               is_task ? "its state, and padding" : "values in transit, and padding");
    const json_t *other = json_object_get(entry, "other_area");
    if (!json_is_object(other))
        return;
    fprintf(printer->to, "  %s: %lld bytes, floor %lld\n",
            is_task ? "work area, which tasks share" : "of that, in functions that can suspend",
            field_get_integer(other, "planned"), field_get_integer(other, "floor"));
    print_area(printer, other, field_get_integer(other, "planned"), "padding");
}

static void print_entries(ReportPrinter *printer, const json_t *report) {
    g_autoptr(GPtrArray) entries = list_by_size(report, "entries");
    unsigned shown = 0, omitted_count = 0;
    for (int tasks = 1; tasks >= 0; tasks--, shown = 0)
        EACH (json_t *, entry, entries) {
            if ((strcmp(field_get_string(entry, "kind"), "task") == 0) != tasks ||
                (!printer->all && !field_get_integer(entry, "bytes")))
                continue;
            if (printer->all || shown++ < MAX_ROWS)
                print_entry(printer, entry);
            else
                omitted_count++;
        }
    if (omitted_count)
        fprintf(printer->to, "\nand %u smaller tasks and entries; --all lists them\n",
                omitted_count);
}

static void print_rtos_tasks(ReportPrinter *printer, const json_t *report) {
    EACH_IN_FIELD (task, report, "rtos_tasks")
        ROW(printer, format_text(task, "name"), format_text(task, "memory"));
    print_section(printer, "FreeRTOS tasks", 0);
}

static void print_globals(ReportPrinter *printer, const json_t *report) {
    const json_t *ram = json_object_get(report, "ram");
    long long total = field_get_integer(ram, "data") + field_get_integer(ram, "bss") +
                      field_get_integer(ram, "frames") + field_get_integer(ram, "tasks");
    fprintf(printer->to, "\nglobals: %lld bytes\n", total);
    EACH_IN_FIELD (global, report, "globals") {
        ROW(printer, format_number(global, "bytes"), format_text(global, "name"),
            format_text(global, "use"));
        total -= field_get_integer(global, "bytes");
    }
    printer->is_summed = true;
    print_rows(printer, 1);
    if (total > 0)
        fprintf(printer->to, "%10lld  (unnamed data, and padding)\n", total);
}

static void print_stack(const ReportPrinter *printer, const json_t *report) {
    if (!field_has_integer(report, "ram_bytes"))
        return;
    ReportPrinter uncut = *printer;
    uncut.all = true;
    fprintf(printer->to, "\nnative stack: %lld bytes in the worst case\n",
            field_get_integer(json_object_get(report, "ram"), "stack"));
    const char *entry = "";
    EACH_IN_FIELD_INDEXED (part, index, report, "stack_parts") {
        bool starts_interrupt = index && *field_get_string(part, "entry") &&
                                !g_str_equal(entry, field_get_string(part, "entry"));
        entry = field_get_string(part, "entry");
        ROW(&uncut, format_number(part, "bytes"), format_text(part, "function"),
            starts_interrupt ? g_strconcat("in the interrupt ", entry, nullptr) : g_strdup(""));
    }
    print_rows(&uncut, 1);
}

// Prints the names in the list `key` under their reasons.
static void print_reasons(const ReportPrinter *printer, const json_t *report, const char *key,
                          const char *title) {
    g_autoptr(json_t) groups = json_object();
    EACH_IN_FIELD (function, report, key) {
        const char *reason = field_get_string(function, "reason");
        if (!json_object_get(groups, reason))
            json_object_set_new(groups, reason, json_array());
        json_array_append(json_object_get(groups, reason), function);
    }
    if (json_object_size(groups))
        fprintf(printer->to, "\n%s\n", title);
    const char *reason;
    json_t *functions;
    json_object_foreach (groups, reason, functions) {
        size_t count = json_array_size(functions),
               shown = printer->all ? count : MIN(count, MAX_ROWS);
        print_plain(printer->to, "  %s:\n     ", reason);
        for (size_t i = 0; i < shown; i++)
            print_plain(printer->to, "%s %s", i ? "," : "",
                        field_get_string(json_array_get(functions, i), "name"));
        if (shown < count)
            fprintf(printer->to, " and %zu more; --all lists them", count - shown);
        fputc('\n', printer->to);
    }
}

static void print_calls(ReportPrinter *printer, const json_t *report) {
    EACH_IN_FIELD (cycle, report, "cycles")
        ROW(printer, format_number(cycle, "activation_bytes"),
            join_strings(cycle, "functions", ", "),
            field_has_integer(cycle, "depth") ? g_strdup_printf("at most %lld deep, in %lld bytes",
                                                                field_get_integer(cycle, "depth"),
                                                                field_get_integer(cycle, "bytes"))
                                              : g_strdup("no bound: its pool grows"));
    print_section(printer, "cycles, with the bytes of one activation", 1);
    EACH_IN_FIELD (call, report, "pointer_calls") {
        g_autofree char *targets = join_strings(call, "targets", ", ");
        ROW(printer, format_text(call, "function"), format_text(call, "place"),
            g_strconcat(targets,
                        !field_get_boolean(call, "may_be_native") ? (*targets ? "" : "nothing")
                        : *targets                                ? ", or native code"
                                                                  : "native code",
                        nullptr));
    }
    print_section(printer, "calls through pointers, and what they reach", 0);
    print_reasons(printer, report, "planned", "functions with planned frames");
    print_reasons(printer, report, "native", "functions left native");
    EACH_IN_FIELD (clone, report, "clones")
        ROW(printer, format_number(clone, "added_instructions"), format_text(clone, "name"),
            format_text(clone, "place"),
            g_strdup_printf("%lld copies", field_get_integer(clone, "copies")));
    print_section(printer, "cloned functions, with the LLVM instructions that the copies add", 1);
}

static void print_loops(ReportPrinter *printer, const json_t *report) {
    static const char *const kinds[][2] = {
        {"endless", "never ends, so no other task runs again"},
        {"polls", "waits for volatile or atomic memory, and no other task runs meanwhile"},
        {"computes", "holds up other tasks until it is done"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        EACH_IN_FIELD (loop, report, "loops")
            if (strcmp(field_get_string(loop, "kind"), kinds[i][0]) == 0)
                ROW(printer, format_text(loop, "function"), format_text(loop, "place"),
                    g_strdup(kinds[i][1]));
    print_section(printer, "loops in tasks that can never suspend", 0);
}

void report_print(const json_t *report, bool all, FILE *to) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    ReportPrinter printer = {.to = to, .all = all, .rows = rows};
    print_total(&printer, report);
    print_stack(&printer, report);
    print_entries(&printer, report);
    print_rtos_tasks(&printer, report);
    print_globals(&printer, report);
    print_calls(&printer, report);
    print_loops(&printer, report);
}

void report_print_difference(const json_t *report, FILE *to) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    ReportPrinter printer = {.to = to, .all = true, .rows = rows};
    const json_t *difference = json_object_get(report, "difference");
    bool is_same = field_get_length(difference, "changes") == 0;
    print_plain(to, "%s against %s%s\n", field_get_string(report, "program"),
                field_get_string(difference, "against"), is_same ? ": no size has changed" : "");
    if (!is_same)
        ROW(&printer, g_strdup("before"), g_strdup("after"), g_strdup("change"));
    EACH_IN_FIELD (row, difference, "changes") {
        // A total that is missing is not known. Anything else is not there, and takes nothing.
        bool is_known = strcmp(field_get_string(row, "kind"), "total") != 0 ||
                        (field_has_integer(row, "before") && field_has_integer(row, "after"));
        ROW(&printer, format_number(row, "before"), format_number(row, "after"),
            is_known ? g_strdup_printf("%+.0f", (double)field_get_integer(row, "after") -
                                                    (double)field_get_integer(row, "before"))
                     : g_strdup("unknown"),
            format_text(row, "kind"),
            g_strconcat(field_get_string(row, "name"), *field_get_string(row, "in") ? " in " : "",
                        field_get_string(row, "in"), nullptr));
    }
    print_rows(&printer, 3);
}
