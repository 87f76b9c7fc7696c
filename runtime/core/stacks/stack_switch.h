// Switches between native stacks on each host.
#pragma once

#include <stdint.h>

// Pushes the callee-saved registers, stores SP in `*save`, and pops them from `target`.
[[gnu::visibility("hidden")]] void ns_switch_stack(void **save, void *target);

// A new stack starts here, with the address of a word in the register at CONTEXT_WORD. It passes
// that to ns_stack_main. The word holds the SP that the resumer saved, and the unwind information
// continues there, so exceptions and debuggers cross the switch.
[[gnu::visibility("hidden")]] void ns_start_stack(void);

// clang-format off
// The escape is DW_CFA_def_cfa_expression: DW_OP_breg(context) 0, DW_OP_deref, DW_OP_plus_uconst.
#if defined(__x86_64__)
enum { SWITCH_WORDS = 7, CONTEXT_WORD = 0, RETURN_WORD = 6 };
#define SWITCH_ASSEMBLY "push %r15; push %r14; push %r13; push %r12; push %rbp; push %rbx\n" \
    "mov %rsp, (%rdi); mov %rsi, %rsp\n" \
    "pop %rbx; pop %rbp; pop %r12; pop %r13; pop %r14; pop %r15\n" \
    "pop %rcx; jmp *%rcx\n"
#define START_ASSEMBLY ".cfi_escape 0x0f, 5, 0x73, 0, 0x06, 0x23, 56\n" \
    ".cfi_offset rbx, -56; .cfi_offset rbp, -48; .cfi_offset r12, -40\n" \
    ".cfi_offset r13, -32; .cfi_offset r14, -24; .cfi_offset r15, -16\n" \
    "nop; mov %rbx, %rdi; call ns_stack_main; ud2\n"
#elif defined(__i386__)
enum { SWITCH_WORDS = 5, CONTEXT_WORD = 0, RETURN_WORD = 4 };
#define SWITCH_ASSEMBLY "mov 4(%esp), %eax; mov 8(%esp), %edx\n" \
    "push %edi; push %esi; push %ebp; push %ebx\n" \
    "mov %esp, (%eax); mov %edx, %esp\n" \
    "pop %ebx; pop %ebp; pop %esi; pop %edi\n" \
    "pop %ecx; jmp *%ecx\n"
#define START_ASSEMBLY ".cfi_escape 0x0f, 5, 0x73, 0, 0x06, 0x23, 20\n" \
    ".cfi_offset ebx, -20; .cfi_offset ebp, -16; .cfi_offset esi, -12; .cfi_offset edi, -8\n" \
    "sub $12, %esp; push %ebx; call ns_stack_main; ud2\n"
#else
enum { SWITCH_WORDS = 20, CONTEXT_WORD = 0, RETURN_WORD = 11 };
#define SWITCH_PAIRS(operation) \
    operation " x19, x20, [sp]\n" operation " x21, x22, [sp, 16]\n" operation " x23, x24, [sp, 32]\n" \
    operation " x25, x26, [sp, 48]\n" operation " x27, x28, [sp, 64]\n" operation " x29, x30, [sp, 80]\n" \
    operation " d8, d9, [sp, 96]\n" operation " d10, d11, [sp, 112]\n" operation " d12, d13, [sp, 128]\n" operation " d14, d15, [sp, 144]\n"
#define SWITCH_ASSEMBLY "sub sp, sp, 160\n" SWITCH_PAIRS("stp") "mov x2, sp; str x2, [x0]; mov sp, x1\n" SWITCH_PAIRS("ldp") "add sp, sp, 160; ret\n"
#define START_ASSEMBLY ".cfi_escape 0x0f, 6, 0x83, 0, 0x06, 0x23, 0xa0, 1\n" \
    ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n.cfi_offset \\n, 8 * (\\n - 19) - 160\n.endr\n" \
    ".irp n, 72, 73, 74, 75, 76, 77, 78, 79\n.cfi_offset \\n, 8 * (\\n - 72) - 64\n.endr\n" \
    "nop; mov x0, x19; bl ns_stack_main; brk 0\n"
#endif
// clang-format on
