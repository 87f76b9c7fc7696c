// Stops other compilers with a clear message. Editors and linters that are built on clang make no
// code, so they read the headers without one.
#ifndef NOSTACK_COMPILER_H
#define NOSTACK_COMPILER_H

#if defined(__NOSTACK__)
#define NS_ONLY_NOSTACK_
#elif defined(__clang__)
#define NS_ONLY_NOSTACK_                                                                           \
    __attribute__((error("this needs the nostack compiler: build with 'nostack cc' or "            \
                         "CC=nostack-cc")))
#else
#error "this header needs the nostack compiler: build with 'nostack cc' or CC=nostack-cc"
#endif

#endif
