// `nostack report`.
#include "report/command.h"

#include "report/report.h"
#include "support/command_line.h"
#include "support/html.h"

typedef struct {
    gboolean json, all;
    char *page, *against, *facts;
} ReportOptions;

static const char *parse_options(ReportOptions *options, int argc, char **argv) {
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print the report as JSON", nullptr},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options->page, "Write the report as one page",
         "FILE"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &options->all, "Do not cut long lists short", nullptr},
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &options->against,
         "Show what has changed since this earlier build", "PROGRAM"},
        {"facts", 0, 0, G_OPTION_ARG_FILENAME, &options->facts,
         "The facts file for the bound on the native stack", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    return command_line_parse("report", "Shows where the RAM goes in a program that nostack built.",
                              entries, argc, argv);
}

int report_command(int argc, char **argv) {
    ReportOptions options = {};
    const char *path = parse_options(&options, argc, argv);
    g_autofree char *page = options.page, *against = options.against, *facts_path = options.facts;
    html_protect_input(path, page);
    html_protect_input(against, page);
    html_protect_input(facts_path, page);
    g_autoptr(Facts) facts = facts_load(facts_path);
    g_autoptr(json_t) report = report_read(path, facts);
    if (against) {
        g_autoptr(json_t) before = report_read(against, facts);
        json_object_set_new(report, "difference", report_difference(before, report));
    }
    if (page)
        report_write_page(report, page);
    if (options.json) {
        command_line_print_json(report);
    } else if (!page && against) {
        report_print_difference(report, stdout);
    } else if (!page) {
        report_print(report, options.all, stdout);
    }
    command_line_finish();
    return 0;
}
