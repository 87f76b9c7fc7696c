#pragma once

int report_command(int argc, char **argv);
