// Stacks that tasks borrow for native calls. Each has a guard page below it, and its header on top.
#define _GNU_SOURCE
#include "../trace.h"
#include "stack_switch.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEFINE_FUNCTION(name, body)                                                                \
    __asm__(".pushsection .text." #name ",\"ax\",%progbits\n.balign 16\n.type " #name              \
            ", %function\n" #name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " #name          \
            ", . - " #name "\n.popsection")
DEFINE_FUNCTION(ns_switch_stack, SWITCH_ASSEMBLY);
DEFINE_FUNCTION(ns_start_stack, START_ASSEMBLY);

constexpr int CACHE_CAPACITY = 16;

typedef struct {
    const void *bottom;
    size_t bytes;
} StackRange;

struct ns_stack {
    alignas(16) void *resumer_pointer; // first, where ns_start_stack's unwind information reads it
    void *pointer;
    void (*function)(void *);
    void *argument;
    ns_stack *outer; // the borrowed stack that it was resumed from
    StackRange range, resumer_range;
    // In a traced program, the ends of the list of activations on this stack.
    const ns_activation *innermost, *resumer_activation;
    bool is_suspended, is_cancelled;
};

static _Atomic(ns_stack *) cache[CACHE_CAPACITY];
static thread_local ns_stack *current;

[[gnu::weak]] void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                  size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                   size_t *bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static void announce_switch(void **fake_stack, StackRange target) {
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(fake_stack, target.bottom, target.bytes);
}

static void finish_switch(void *fake_stack, StackRange *origin) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, origin ? &origin->bottom : nullptr,
                                        origin ? &origin->bytes : nullptr);
}

static size_t get_page_bytes(void) {
    return (size_t)getpagesize();
}

static void unmap_stack(const ns_stack *stack) {
    munmap((char *)stack->range.bottom - get_page_bytes(), stack->range.bytes + get_page_bytes());
}

static ns_stack *obtain_stack(size_t bytes) {
    for (int i = 0; i < CACHE_CAPACITY; i++) {
        ns_stack *stack = atomic_load_explicit(&cache[i], memory_order_relaxed)
                              ? atomic_exchange(&cache[i], nullptr)
                              : nullptr;
        if (stack && stack->range.bytes >= bytes)
            return stack;
        if (stack)
            unmap_stack(stack);
    }
    size_t page = get_page_bytes();
    bytes = (bytes + page - 1) / page * page;
    char *mapping = mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, page, PROT_NONE))
        ns_fault(NS_FAULT_NO_MEMORY, "a borrowed stack");
    ns_stack *stack = (ns_stack *)(mapping + page + bytes) - 1;
    stack->range = (StackRange){mapping + page, bytes};
    return stack;
}

static void release_stack(ns_stack *stack) {
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(stack->range.bottom, stack->range.bytes);
    for (int i = 0; i < CACHE_CAPACITY; i++) {
        ns_stack *empty = nullptr;
        if (atomic_compare_exchange_strong(&cache[i], &empty, stack))
            return;
    }
    unmap_stack(stack);
}

ns_stack *ns_stack_new(void (*function)(void *), void *argument, size_t bytes) {
    ns_stack *stack = obtain_stack(bytes);
    void **registers = (void **)stack - SWITCH_WORDS;
    registers[CONTEXT_WORD] = stack;
    registers[RETURN_WORD] = (void *)ns_start_stack;
    stack->pointer = registers;
    stack->function = function;
    stack->argument = argument;
    stack->innermost = stack->resumer_activation = nullptr;
    stack->is_suspended = true;
    stack->is_cancelled = false;
    return stack;
}

// The resumer's activation is elsewhere at each resume.
static void link_activations(ns_stack *stack) {
    const ns_activation **link = &stack->innermost;
    while (*link != stack->resumer_activation)
        link = (const ns_activation **)&(*link)->outer;
    *link = stack->resumer_activation = ns_innermost;
    ns_innermost = stack->innermost;
}

int ns_stack_resume(ns_stack *stack) {
    if (!stack->is_suspended)
        return false;
    stack->is_suspended = false;
    stack->outer = current;
    current = stack;
    link_activations(stack);
    void *fake_stack = nullptr;
    announce_switch(&fake_stack, stack->range);
    ns_switch_stack(&stack->resumer_pointer, stack->pointer);
    finish_switch(fake_stack, nullptr);
    return stack->is_suspended;
}

// Nothing after the switch may use a thread-local: the stack may be resumed on another thread.
static void return_to_resumer(ns_stack *stack, bool is_suspended) {
    stack->is_suspended = is_suspended;
    stack->innermost = ns_innermost;
    ns_innermost = stack->resumer_activation;
    current = stack->outer;
    void *fake_stack = nullptr;
    announce_switch(is_suspended ? &fake_stack : nullptr, stack->resumer_range);
    ns_switch_stack(&stack->pointer, stack->resumer_pointer);
    finish_switch(fake_stack, &stack->resumer_range);
}

// An exception or a longjmp has left the innermost stack without a switch.
static ns_stack *pop_stack(void) {
    ns_stack *stack = current;
    current = stack->outer;
    announce_switch(nullptr, stack->resumer_range);
    finish_switch(nullptr, nullptr);
    return stack;
}

// Not inlined, so that it reads the thread-local of the thread that it runs on.
[[gnu::noinline]] void ns_stack_unwind(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    while (current && here - (uintptr_t)current->range.bottom >= current->range.bytes)
        release_stack(pop_stack());
}

[[gnu::noinline]] void ns_stack_abandon(void) {
    ns_stack_unwind();
    return_to_resumer(current, false);
    __builtin_unreachable();
}

[[gnu::used]] static void ns_stack_main(ns_stack *stack) {
    finish_switch(nullptr, &stack->resumer_range);
    stack->function(stack->argument);
    ns_stack_abandon();
}

int ns_stack_suspend(const char *name) {
    ns_stack_unwind();
    ns_stack *stack = current;
    if (!stack)
        ns_fault(NS_FAULT_NOT_IN_TASK, name);
    return_to_resumer(stack, true);
    bool is_cancelled = stack->is_cancelled;
    stack->is_cancelled = false;
    return is_cancelled;
}

void ns_stack_cancel(ns_stack *stack) {
    stack->is_cancelled = true;
}

void ns_stack_free(ns_stack *stack) {
    release_stack(stack == current ? pop_stack() : stack);
}
