// What happens when a program breaks a rule that can be checked only at run time.
#ifndef NOSTACK_FAULT_H
#define NOSTACK_FAULT_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    NS_FAULT_RECURSION,      // a cycle passed its bound, or the pool's limit
    NS_FAULT_ARRAY,          // a variable-length array or an alloca did
    NS_FAULT_NO_MEMORY,      // the system gave no more memory for the pool
    NS_FAULT_NOT_IN_TASK,    // a suspension outside any task, or inside a native callback
    NS_FAULT_TASK_RUNNING,   // a running task was resumed or cancelled
    NS_FAULT_NOT_A_TASK,     // ns_resume was given something that ns_task_init did not make
    NS_FAULT_BAD_POINTER,    // a function pointer led where the analysis proved that it cannot
    NS_FAULT_MAIN_REENTERED, // native code called main while main was running
    NS_FAULT_MISUSE,         // a duration overflowed; on a board, also other misuse of the library
    NS_FAULT_UNCAUGHT        // nothing took an NS_THROW or an NS_GOTO; `where` says which it was
};

// Called before anything is overwritten, with the name of the function or the cycle at fault. The
// default reports the fault and ends the program. A program may define its own, which must not
// return.
__attribute__((noreturn)) void ns_fault(int fault, const char *where);

#ifdef __cplusplus
}
#endif

#endif
