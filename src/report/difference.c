// Compares two reports. Things are matched by their names, since lines and offsets move.
#include "report/report.h"
#include "support/array.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

// Sizes are summed under a key that holds what the thing is, its name and what it is part of.
static void add_size(json_t *rows, const char *side, const char *kind, const char *name,
                     const char *owner, json_t *bytes) {
    g_autofree char *key = g_strjoin("\n", kind, name, owner, nullptr);
    json_t *row = json_object_get(rows, key);
    if (!row) {
        row = json_pack("{ss ss ss? sn sn}", "kind", kind, "name", name, "in", owner, "before",
                        "after");
        json_object_set_new(rows, key, row);
    }
    json_int_t sum;
    if (json_is_integer(bytes) &&
        !ckd_add(&sum, field_get_integer(row, side), json_integer_value(bytes)))
        json_object_set_new(row, side, json_integer(sum));
}

static void add_report(json_t *rows, const char *side, const json_t *report) {
    const char *use;
    json_t *bytes;
    add_size(rows, side, "total", "RAM", nullptr, json_object_get(report, "ram_bytes"));
    json_object_foreach (json_object_get(report, "ram"), use, bytes)
        add_size(rows, side, "total", use, nullptr, bytes);
    EACH_IN_FIELD (entry, report, "entries") {
        const char *name = field_get_string(entry, "name");
        add_size(rows, side,
                 strcmp(field_get_string(entry, "kind"), "task") == 0 ? "task" : "entry", name,
                 nullptr, json_object_get(entry, "bytes"));
        EACH_IN_FIELD (slot, entry, "deepest")
            add_size(rows, side, "variable", field_get_string(slot, "name"), name,
                     json_object_get(slot, "bytes"));
    }
    if (field_has_integer(report, "ram_bytes"))
        EACH_IN_FIELD (part, report, "stack_parts")
            add_size(rows, side, "frame", field_get_string(part, "function"),
                     field_get_string(part, "entry"), json_object_get(part, "bytes"));
    EACH_IN_FIELD (global, report, "globals")
        if (strcmp(field_get_string(global, "use"), "frames") != 0)
            add_size(rows, side, "global", field_get_string(global, "name"), nullptr,
                     json_object_get(global, "bytes"));
}

static bool is_total(const json_t *row) {
    return strcmp(field_get_string(row, "kind"), "total") == 0;
}

static double get_change(const json_t *row) {
    return (double)field_get_integer(row, "after") - (double)field_get_integer(row, "before");
}

static int compare_rows(const void *left, const void *right) {
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    if (is_total(a) || is_total(b))
        return is_total(b) - is_total(a);
    return (ABS(get_change(a)) < ABS(get_change(b))) - (ABS(get_change(a)) > ABS(get_change(b)));
}

json_t *report_difference(const json_t *before, const json_t *after) {
    g_autoptr(json_t) rows = json_object();
    add_report(rows, "before", before);
    add_report(rows, "after", after);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    const char *key;
    json_t *row, *changes = json_array();
    json_object_foreach (rows, key, row)
        if (!json_equal(json_object_get(row, "before"), json_object_get(row, "after")))
            g_ptr_array_add(changed, row);
    g_ptr_array_sort(changed, compare_rows);
    EACH (json_t *, change, changed)
        json_array_append(changes, change);
    return json_pack("{ss so}", "against", field_get_string(before, "program"), "changes", changes);
}
