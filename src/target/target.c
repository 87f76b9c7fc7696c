#include "target/target.h"

#include <glib.h>
#include <string.h>

constexpr int CONVENTION_C = 0;
constexpr int CONVENTION_FAST = 8;
constexpr int CONVENTION_PRESERVE_MOST = 14;
constexpr int CONVENTION_PRESERVE_NONE =
    21; // no register is saved, so a jump between islands costs no push

// LLVM's address spaces for x86 segments.
constexpr int SEGMENT_GS = 256;
constexpr int SEGMENT_FS = 257;

// Boards use the dispatch loop even where a tail jump exists: their islands are few, and the
// machine code then shows no cycle.
static const TargetAbi targets[] = {
    {"x86_64", VARARGS_X86_64, true, CONVENTION_PRESERVE_NONE, 8, "rbx", 64, 16,
     CONVENTION_PRESERVE_MOST, SEGMENT_FS, 0x28},
    {"aarch64", VARARGS_AARCH64, true, CONVENTION_PRESERVE_NONE, 8, "x19", 176, 16,
     CONVENTION_PRESERVE_MOST, 0, 0},
    {"i386", VARARGS_I386, true, CONVENTION_FAST, 0, "esi", 24, 16, CONVENTION_C, SEGMENT_GS, 0x14},
    {"i686", VARARGS_I386, true, CONVENTION_FAST, 0, "esi", 24, 16, CONVENTION_C, SEGMENT_GS, 0x14},
    {"thumb", VARARGS_ALIGNED, false, CONVENTION_C, 0, "r4", 40, 8, CONVENTION_C, 0, 0},
    {"riscv32", VARARGS_ALIGNED, false, CONVENTION_C, 0, "x9", 56, 8, CONVENTION_C, 0, 0},
    {"avr", VARARGS_PACKED, false, CONVENTION_C, 0, "r17r16", 23, 1, CONVENTION_C, 0, 0},
};

const TargetAbi *target_find(const char *triple) {
    // These start as a known one does, but lay out their variable arguments otherwise.
    if (g_str_has_suffix(triple, "x32") || g_str_has_suffix(triple, "ilp32") ||
        g_str_has_prefix(triple, "aarch64_"))
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_str_has_prefix(triple, targets[i].prefix))
            return &targets[i];
    return nullptr;
}

TargetAbi target_make_portable(const TargetAbi *target, unsigned word_bytes) {
    return (TargetAbi){.prefix = target->prefix,
                       .varargs = target->varargs,
                       .island_convention = CONVENTION_C,
                       .jump_buffer_bytes = 2 * word_bytes,
                       .malloc_alignment = target->malloc_alignment};
}

unsigned target_get_va_list_bytes(const TargetAbi *target, unsigned word_bytes) {
    return target->varargs == VARARGS_X86_64    ? 24
           : target->varargs == VARARGS_AARCH64 ? 32
                                                : word_bytes;
}

bool target_is_hosted(const char *triple) {
    return strstr(triple, "linux") != nullptr;
}
