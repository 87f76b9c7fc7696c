#include "core.h"

uintptr_t ns_jump_fingerprint(const unsigned char *buffer, size_t bytes) {
    uintptr_t hash = 0;
    for (size_t i = 0; i < bytes; i++)
        hash = hash * 65599U + buffer[i];
    return hash | 1;
}
