#pragma once

// For the command `cc` or `run`.
void help_print(const char *command);
void help_print_version(void);
void help_print_compiler_version(void);
