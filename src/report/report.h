// The report is one JSON object, and the text and the page are views of it. docs/report.md lists
// its keys.
#pragma once

#include "support/facts.h"
#include "support/fields.h"

// Joins the plan that a program carries to what its file shows. Exits if the file is rejected.
json_t *report_read(const char *path, const Facts *facts);

// What changed from an earlier report, largest change first.
json_t *report_difference(const json_t *before, const json_t *after);

// With `all`, long lists are not cut short.
void report_print(const json_t *report, bool all, FILE *to);
void report_print_difference(const json_t *report, FILE *to);
void report_write_page(json_t *report, const char *path);
