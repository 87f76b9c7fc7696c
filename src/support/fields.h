// Reads the fields of JSON objects for printing. A field that is missing reads as empty.
#pragma once

#include "support/array.h"

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static inline long long field_get_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static inline bool field_has_integer(const json_t *object, const char *key) {
    return json_is_integer(json_object_get(object, key));
}

static inline bool field_get_boolean(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline const char *field_get_string(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

// A string from any bytes, or null from nullptr.
json_t *field_from_string(const char *text);

// These visit each element of the array under a key.
#define EACH_IN_FIELD_INDEXED(name, index, object, key)                                            \
    EACH_ELEMENT(json_t *, name, index, field_get_length(object, key),                             \
                 json_array_get(json_object_get(object, key), index))
#define EACH_IN_FIELD(name, object, key) EACH_IN_FIELD_INDEXED (name, UNIQUE_NAME, object, key)

static inline size_t field_get_length(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

// Adds JSON to a page, as an element that its scripts can read. Takes over the reference.
void field_append_as_script(GString *html, const char *id, json_t *json);

// Like fprintf, but control characters other than newlines are shown as `?`: names come from files,
// and must not drive the terminal.
void print_plain(FILE *to, const char *format, ...) G_GNUC_PRINTF(2, 3);
