// Matches a string against a literal list.
#pragma once

#include <glib.h>

static inline bool has_any_prefix(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

#define IS_ONE_OF(text, ...) g_strv_contains((const char *[]){__VA_ARGS__, nullptr}, text)
#define STARTS_WITH(text, ...) has_any_prefix(text, (const char *[]){__VA_ARGS__, nullptr})
