// Reads the files that the lab shows.
#include "lab/assembly/source.h"

GStrv source_read_lines(const char *path) {
    g_autofree char *bytes = nullptr;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, nullptr))
        return g_new0(char *, 1);
    g_autofree char *text = g_utf8_make_valid(bytes, length);
    size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    return g_regex_split_simple("\r\n|\r|\n", text + mark, 0, 0);
}
