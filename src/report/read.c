// Makes the report: the recorded plan, the variables in the file, and the stack that `check`
// proves.
#include "report/internal.h"
#include "report/record.h"
#include "support/diag.h"

#include <string.h>

static json_t *read_record(const Image *image, const char *path) {
    size_t size = 0;
    const char *text = (const char *)image_get_contents(image, RECORD_SECTION, &size);
    // gcc compiled every file.
    if (!text && image_get_contents(image, NATIVE_SECTION, &size))
        return json_pack("{s[] s[] s[] s[] s[] s[]}", "entries", "cycles", "pointer_calls",
                         "native", "loops", "functions");
    if (!text)
        diag_fatal(EXIT_REJECTED,
                   "%s holds no plan: nostack did not compile it, or it was stripped; "
                   "'nostack check' reads any ELF",
                   path);
    size_t length = strnlen(text, size);
    json_t *record = json_loadb(text, length, 0, nullptr);
    if (!field_has_integer(record, "version"))
        diag_fatal(EXIT_REJECTED, "the plan in %s is corrupt", path);
    if (field_get_integer(record, "version") != RECORD_VERSION)
        diag_fatal(EXIT_REJECTED, "%s was built by another version of nostack; build it again",
                   path);
    if (size > length + 1)
        diag_warning(nullptr, "%s holds several plans, and only the first is shown", path);
    return record;
}

// The section holds pairs of strings: a name, and the value of `key`.
static json_t *add_named_rows(json_t *rows, const Image *image, const char *section,
                              const char *key) {
    size_t size = 0;
    const char *text = (const char *)image_get_contents(image, section, &size);
    const char *name = nullptr;
    for (size_t offset = 0, length; text && offset < size; offset += length + 1) {
        length = strnlen(text + offset, size - offset);
        if (!name) {
            name = length ? text + offset : nullptr;
            continue;
        }
        g_autofree char *value = g_strndup(text + offset, length);
        json_array_append_new(rows, json_pack("{so so}", "name", field_from_string(name), key,
                                              field_from_string(value)));
        name = nullptr;
    }
    return rows;
}

// The functions of the linked file with their stack use, and then those of shared libraries.
static json_t *list_linked_functions(const Image *image, const Check *check) {
    g_autoptr(json_t) result = check ? check_build_json(check) : nullptr;
    g_autoptr(GHashTable) bounds = g_hash_table_new(nullptr, nullptr);
    EACH_IN_FIELD (bound, result, "functions")
        g_hash_table_insert(bounds, GUINT_TO_POINTER(field_get_integer(bound, "address")), bound);
    json_t *functions = json_array();
    EACH (const ImageSymbol *, symbol, image->functions) {
        const json_t *bound = g_hash_table_lookup(bounds, GUINT_TO_POINTER(symbol->address));
        json_array_append_new(functions,
                              json_pack("{so sO? sO?}", "name", field_from_string(symbol->name),
                                        "frame_bytes", json_object_get(bound, "frame_bytes"),
                                        "stack_bytes", json_object_get(bound, "stack_bytes")));
    }
    g_autoptr(GList) imports =
        g_list_sort(g_hash_table_get_values(image->imports), (GCompareFunc)strcmp);
    for (const GList *import = imports; import; import = import->next)
        if (!import->prev || strcmp(import->prev->data, import->data) != 0)
            json_array_append_new(functions,
                                  json_pack("{so sn sn}", "name", field_from_string(import->data),
                                            "frame_bytes", "stack_bytes"));
    return functions;
}

// A planned function that is listed more than once was cloned.
static json_t *list_clones(const json_t *report) {
    g_autoptr(json_t) originals = json_object();
    json_t *clones = json_array();
    EACH_IN_FIELD (function, report, "functions") {
        if (!*field_get_string(function, "place"))
            continue;
        g_autofree char *key = g_strjoin("\n", field_get_string(function, "name"),
                                         field_get_string(function, "place"), nullptr);
        json_t *clone = json_object_get(originals, key);
        if (!clone) {
            json_object_set_new(originals, key,
                                json_pack("{ss ss si si}", "name",
                                          field_get_string(function, "name"), "place",
                                          field_get_string(function, "place"), "copies", 1,
                                          "added_instructions", 0));
            continue;
        }
        if (field_get_integer(clone, "copies") == 1)
            json_array_append(clones, clone);
        json_integer_set(json_object_get(clone, "copies"), field_get_integer(clone, "copies") + 1);
        json_integer_set(json_object_get(clone, "added_instructions"),
                         field_get_integer(clone, "added_instructions") +
                             (uint32_t)field_get_integer(function, "instructions"));
    }
    return clones;
}

json_t *report_read(const char *path, const Facts *facts) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(Image) image = image_open(path, &error);
    if (!image)
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    g_autoptr(json_t) record = read_record(image, path);
    json_t *report =
        json_pack("{si so sn sI}", "version", RECORD_VERSION, "program", field_from_string(path),
                  "ram_bytes", "frame_bytes", field_get_integer(record, "frame_bytes"));
    g_autoptr(Check) check = check_file(path, facts, nullptr);
    report_add_memory(report, check ? check_get_image(check) : image, check,
                      json_object_get(record, "symbol_uses"));
    static const char *const lists[] = {"entries", "cycles", "pointer_calls",
                                        "native",  "loops",  "functions"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!json_is_array(json_object_get(record, lists[i])))
            diag_fatal(EXIT_REJECTED, "the plan in %s is corrupt", path);
        json_object_set(report, lists[i], json_object_get(record, lists[i]));
    }
    // A record from 0.1.0 has neither of these.
    static const char *const optional_lists[] = {"planned", "inlined"};
    for (size_t i = 0; i < G_N_ELEMENTS(optional_lists); i++) {
        json_t *list = json_object_get(record, optional_lists[i]);
        json_object_set_new(report, optional_lists[i],
                            json_is_array(list) ? json_incref(list) : json_array());
    }
    add_named_rows(json_object_get(report, "native"), image, NATIVE_SECTION, "reason");
    json_object_set_new(report, "rtos_tasks",
                        add_named_rows(json_array(), image, RTOS_TASKS_SECTION, "memory"));
    json_object_set_new(report, "linked_functions", list_linked_functions(image, check));
    json_object_set_new(report, "clones", list_clones(report));
    return report;
}
