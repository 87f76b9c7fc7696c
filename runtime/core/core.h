// What the code that nostack generates calls. This is compiled as native code.
#pragma once

#include <nostack/fault.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// These save every register that they use, so that the common path around them need save none.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define NS_KEEPS_REGISTERS __attribute__((preserve_most))
#else
#define NS_KEEPS_REGISTERS
#endif

// A pool is one word. Until it has memory, the word holds only flags.
typedef uintptr_t ns_pool;
enum {
    NS_POOL_OF_TASK = 1,       // passing the limit gives nullptr, so that the task can fail alone
    NS_POOL_OF_ACTIVATION = 2, // a longjmp may abandon it
    NS_POOL_FLAGS = 3,
};

// The compiler defines these: for an entry, and for a task.
extern const size_t ns_pool_limits[2];

NS_KEEPS_REGISTERS void *ns_pool_allocate(ns_pool *pool, size_t bytes, size_t alignment,
                                          const char *name);
NS_KEEPS_REGISTERS void *ns_pool_mark(const ns_pool *pool);
NS_KEEPS_REGISTERS void ns_pool_release(ns_pool *pool, void *mark);
NS_KEEPS_REGISTERS void ns_pool_free(ns_pool pool);
// Unmaps the memory that is cached for reuse, as far as the calling thread can.
void ns_pool_trim(void);

typedef struct {
    size_t limit_offset;     // from the base of its area, just before which lies the pool
    size_t bytes, alignment; // of the largest activation
    const char *name;
} ns_cycle;

// Starts a segment of activations, and sets the limit to its end. Leaving returns the pointer.
NS_KEEPS_REGISTERS void *ns_pool_enter(char *base, void *pointer, uintptr_t return_index,
                                       const ns_cycle *cycle);
NS_KEEPS_REGISTERS void *ns_pool_leave(void *pointer);

// A stack that a task borrows for one native call, `function(argument)`.
typedef struct ns_stack ns_stack;
ns_stack *ns_stack_new(void (*function)(void *), void *argument, size_t bytes);
// Runs the call until it ends or suspends. Returns whether it has suspended.
int ns_stack_resume(ns_stack *stack);
// Makes the pending ns_stack_suspend return 1.
void ns_stack_cancel(ns_stack *stack);
void ns_stack_free(ns_stack *stack);
// These run on the borrowed stack. `name` is for the fault if there is none.
int ns_stack_suspend(const char *name);
[[noreturn]] void ns_stack_abandon(void);
// Frees the borrowed stacks that a longjmp has left.
void ns_stack_unwind(void);

// An exception below this is one of nostack's own, and no address.
constexpr uintptr_t NS_FIRST_NATIVE_EXCEPTION = 4096;

// Tries one catch clause of C++, unless an earlier one has set the selector. nullptr catches
// anything.
int ns_exception_select(int selector, void *exception, const void *type, int clause_selector);
// Propagates an exception through native code.
[[noreturn]] void ns_exception_rethrow(void *exception);
[[noreturn]] void ns_exception_terminate(void *exception);
// These do all that `throw object;` and `throw;` do before they unwind, and return the exception.
void *ns_exception_start(void *object, const void *type, void *destructor);
void *ns_exception_again(void *exception_buffer, size_t bytes);
// Makes one of nostack's own exceptions catchable by a C++ handler. Any other is returned as it is.
void *ns_exception_adopt(void *exception, const void *exception_buffer, size_t bytes);
// Exchanges two words with the thread's record of the exceptions that it is handling.
void ns_exception_swap(void *state);

// Never 0.
uintptr_t ns_jump_fingerprint(const unsigned char *buffer, size_t bytes);

#pragma GCC visibility pop
