#include "support/html.h"

#include "support/diag.h"

#include <sys/stat.h>

static const char page_head_html[] = {
#embed "page/head.html"
    , 0};

GString *html_begin(const char *title, const char *style, const char *body) {
    GString *html = g_string_new(page_head_html);
    g_string_append_printf(html, "<title>%s</title>\n<style>\n%s</style>\n%s", title, style, body);
    return html;
}

void html_write(GString *html, const char *const *scripts, const char *path) {
    g_string_append(html, "<script>\n");
    for (; *scripts; scripts++)
        g_string_append(html, *scripts);
    g_string_append(html, "</script>\n");
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents(path, html->str, (gssize)html->len, &error))
        diag_fatal(EXIT_REJECTED, "cannot write the page: %s", error->message);
}

void html_protect_input(const char *input, const char *page) {
    struct stat a, b;
    if (input && page && stat(input, &a) == 0 && stat(page, &b) == 0 && a.st_dev == b.st_dev &&
        a.st_ino == b.st_ino)
        diag_fatal(EXIT_USAGE, "the page would overwrite '%s'", input);
}
