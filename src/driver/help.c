#include "driver/help.h"

#include "driver/tools.h"

#include <stdio.h>
#include <string.h>

void help_print(const char *command) {
    puts(strcmp(command, "run") == 0
             ? "Usage: nostack run [OPTION|FILE]... [-- ARG...]\n"
               "Builds a program, then runs it here or on the board's emulator.\n"
             : "Usage: nostack cc [OPTION|FILE]...\n"
               "Compiles and links as cc does, and plans the call frames at the link.\n");
    puts("  --stack=auto|none|shared which calls become jumps: those that must or that pay\n"
         "                           (the default), all, or those that can suspend\n"
         "  --recursion=forbid       reject every cycle of calls\n"
         "  --board=NAME             build firmware: mps2-an385, mps2-an386, mps2-an505,\n"
         "                           mps3-an547, microbit, rv32-virt, atmega328p or\n"
         "                           atmega2560\n"
         "  --rtos=freertos          provide FreeRTOS's API, in place of its kernel\n"
         "  --list-tasks             with --rtos: print each task's memory\n"
         "  --max-ram=BYTES          fail unless the firmware's proven RAM total fits\n"
         "  --facts=FILE             bounds, pointer targets and interrupt priorities\n"
         "  --frame-section=NAME     the section for frames and tasks (default .bss)\n"
         "  --pool-limit=BYTES       the most that recursion and variable-length arrays\n"
         "                           may take in one thread or callback (default 1G)\n"
         "  --task-pool-limit=BYTES  the same, in one task (default 64M)\n"
         "  --borrowed-stack-size=BYTES\n"
         "                           the stack that a native call borrows if its callback\n"
         "                           can suspend (default 256K)\n"
         "  --emit=c|llvm|obj        stop with the transformed program in that form\n"
         "  --data-model=ip16|ilp32  with --emit=c: for a part that LLVM does not know\n"
         "  --keep-asm               with --emit=c: write inline assembly as GNU C\n"
         "  --island-size=N          the most instructions to merge into one function\n"
         "  --backtrace              carry the tables for backtraces, as -g does on a host\n"
         "  --gdb=PORT               with run --board: wait for gdb on this local port\n"
         "  --no-crash-report        with -g on a host: leave out the backtrace of a crash\n"
         "  --print-after=PASS       print the result of prepare, call-graph, canonicalize,\n"
         "                           layout or lower to standard error\n"
         "  --verify                 check the plan and the generated code\n"
         "  -v                       show the commands that are run\n"
         "  --help, --version\n"
         "\n"
         "BYTES may end in K, M or G. All other options are gcc's or clang's, such as -c, -E,\n"
         "-o, -I, -D, -O2, -g, -l, -L, -pthread, -MD and @FILE.\n"
         "Exit status: 1 if the input is rejected, 2 if the command line is wrong.");
}

void help_print_version(void) {
    puts("nostack " NOSTACK_VERSION " (LLVM " LLVM_VERSION_STRING ")");
}

// Build systems choose their options by the first name and version that they know.
void help_print_compiler_version(void) {
    puts("nostack cc, a driver for clang version " LLVM_VERSION_STRING);
    help_print_version();
}
