#pragma once

int cc_command(int argc, char **argv);
int run_command(int argc, char **argv);
