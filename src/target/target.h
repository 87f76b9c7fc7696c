// What nostack needs to know about each processor, beyond LLVM's data layout.
#pragma once

// How a va_list finds the arguments.
typedef enum {
    VARARGS_X86_64,  // a register save area, then the stack
    VARARGS_AARCH64, // two register save areas, then the stack
    VARARGS_ALIGNED, // one pointer; an argument is aligned to a word or, if it needs it, to two
    VARARGS_I386,    // one pointer; only vectors are aligned to more than a word
    VARARGS_PACKED,  // one pointer; no padding
} Varargs;

typedef struct {
    const char *prefix; // of the triple
    Varargs varargs;
    bool tail_jumps;            // one island can jump straight to another
    unsigned island_convention; // LLVM's calling convention id
    unsigned island_words;      // values that cross between islands in registers
    const char *kept_register;  // one that setjmp saves as it is; nullptr in portable C
    unsigned jump_buffer_bytes; // that every kind of setjmp fills
    unsigned malloc_alignment;
    unsigned pool_convention; // as NS_KEEPS_REGISTERS in the runtime
    // x86 keeps the stack protector's guard at an offset in a segment; 0 for __stack_chk_guard.
    unsigned guard_address_space, guard_offset;
} TargetAbi;

// nullptr for a processor that nostack does not know.
const TargetAbi *target_find(const char *triple);
// The same sizes and layouts, without the features that C cannot express.
TargetAbi target_make_portable(const TargetAbi *target, unsigned word_bytes);
unsigned target_get_va_list_bytes(const TargetAbi *target, unsigned word_bytes);
// Whether the triple has an operating system, as opposed to being a board's.
bool target_is_hosted(const char *triple);
