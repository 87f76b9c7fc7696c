// Writes the report as one page that holds its own style, script and data.
#include "report/report.h"
#include "support/html.h"

static const char report_page_html[] = {
#embed "page/page.html"
    , 0};
static const char report_page_css[] = {
#embed "page/page.css"
    , 0};
static const char report_page_js[] = {
#embed "../support/page/dom.js" suffix(, )
#embed "page/data.js" suffix(, )
#embed "page/table.js" suffix(, )
#embed "page/listings.js" suffix(, )
#embed "page/regions.js" suffix(, )
#embed "page/overlay.js" suffix(, )
#embed "page/graph.js" suffix(, )
#embed "page/main.js" suffix(, )
    0};

void report_write_page(json_t *report, const char *path) {
    g_autoptr(GString) html = html_begin("nostack report", report_page_css, report_page_html);
    field_append_as_script(html, "report", json_incref(report));
    html_write(html, (const char *[]){report_page_js, nullptr}, path);
}
