// On a board nothing grows, so recursion and variable-length arrays need a declared bound. Passing
// one at run time calls ns_fault. Hosts ignore these: their pools grow.
#ifndef NOSTACK_BOUNDS_H
#define NOSTACK_BOUNDS_H

// Put either one before the function's first declaration: its prototype, if it has one.

// The maximum number of activations, of all its functions together, in the cycle that holds this
// function.
#define NS_MAX_DEPTH(activations) __attribute__((annotate("ns_max_depth", (activations) + 0ULL)))

// The maximum bytes that the function's variable-length arrays and allocas take at once.
#define NS_MAX_ARRAY_BYTES(bytes) __attribute__((annotate("ns_max_array_bytes", (bytes) + 0ULL)))

// At file scope, states a line of a facts file for `nostack check`, and keeps it in the program.
#define NS_CHECK_FACT(line)                                                                        \
    __asm__(".pushsection .nostack.facts,\"\"\n.ascii \"" line "\\n\"\n.popsection")

#endif
