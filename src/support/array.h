// Small conveniences over GLib's arrays.
#pragma once

#include <glib.h>

// Iterates `type name` over `element`, an expression of `index`, while `index` is below `count`.
// The inner loop declares `name`; `name##_continues` carries a `break` to the outer one.
#define EACH_ELEMENT(type, name, index, count, element)                                            \
    for (guint index = 0, name##_continues = 1; name##_continues && index < (count); index++)      \
        for (type name = (name##_continues = 0, element); !name##_continues; name##_continues = 1)
#define UNIQUE_NAME G_PASTE(unique_, __COUNTER__)

// These visit each element of a GPtrArray, including those appended during the loop.
#define EACH_INDEXED(type, name, index, array)                                                     \
    EACH_ELEMENT(type, name, index, (array)->len, g_ptr_array_index(array, index))
#define EACH(type, name, array) EACH_INDEXED (type, name, UNIQUE_NAME, array)

#define ARRAY_OF(type) g_array_new(FALSE, TRUE, sizeof(type))
#define ARRAY_ADD(array, type, ...) g_array_append_vals(array, &(type){__VA_ARGS__}, 1)

static inline gpointer array_pop(GPtrArray *array) {
    return g_ptr_array_steal_index(array, array->len - 1);
}

static inline guint64 align_up(guint64 value, guint64 alignment) {
    return (value + alignment - 1) / alignment * alignment;
}
