// Reads the files that the lab shows.
#pragma once

#include "lab/assembly/types.h"

// The lines of a file as valid UTF-8, without their endings. Empty if it cannot be read.
GStrv source_read_lines(const char *path);
