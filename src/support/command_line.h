// What the commands that read one linked program have in common.
#pragma once

#include <glib.h>
#include <jansson.h>

// Reads the options of `nostack COMMAND`, and returns the path of the program. Exits if they are
// wrong.
const char *command_line_parse(const char *command, const char *summary,
                               const GOptionEntry *entries, int argc, char **argv);

void command_line_print_json(const json_t *json);

// Exits if any of the output could not be written.
void command_line_finish(void);
