#include "support/fields.h"

json_t *field_from_string(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : nullptr;
    return valid ? json_string(valid) : json_null();
}

// With no '<' in it, no text of the user's can end the element that holds it.
void field_append_as_script(GString *html, const char *id, json_t *json) {
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    g_string_append_printf(html, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *at = text; *at; at++)
        if (*at == '<')
            g_string_append(html, "\\u003c");
        else
            g_string_append_c(html, *at);
    g_string_append(html, "</script>\n");
    json_decref(json);
}

void print_plain(FILE *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            *at = '?';
    fputs(text, to);
}
