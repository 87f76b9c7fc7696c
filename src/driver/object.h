// What -c writes: an ELF object that holds a file's bitcode and lists its symbols. Build systems
// run whichever ar and nm they find, and those of another LLVM reject bare bitcode.
#pragma once

#include "driver/options.h"

#define BITCODE "BC\xC0\xDE"
// A symbol of each object that gcc -flto writes with no machine code.
#define GCC_SLIM_SYMBOL "__gnu_lto_slim"

bool object_is_bitcode(const char *path);
// Replaces a file of bitcode by such an object. Returns false, leaving no file, if that fails.
bool object_wrap(const DriverOptions *options, const char *path);
// If the bytes are such an object, narrows them to its bitcode and returns true. Exits, citing
// `name`, if they are an object of another version of nostack, or one with only gcc's LTO code.
bool object_unwrap(const char *name, const char **bytes, size_t *size);
