// Typed generators: a function yields values from any depth, and its consumer pulls them.
//
//     NS_GENERATOR_TYPE(ints, int);
//     static void walk(ints *out, const tree *t) { ... ints_yield(out, t->value); ... }
//     NS_GENERATOR(in_order, ints, walk, const tree *);
//
//     NS_OPEN(values, in_order, root);
//     for (int value; ints_next(values, &value);) ...
#ifndef NOSTACK_GENERATOR_H
#define NOSTACK_GENERATOR_H

#include <nostack/task.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    ns_task *task;
    bool has_value;
} ns_generator;

__attribute__((noreturn, cold, nothrow)) void ns_generator_stalled(void);

static inline bool ns_generator_next(ns_generator *generator) {
    generator->has_value = false;
    if (!ns_resume(generator->task))
        return false;
    if (!generator->has_value)
        ns_generator_stalled();
    return true;
}

// A suspension that brings no value is a wait, which is passed on to whoever resumes the consumer.
static inline bool ns_generator_await(ns_generator *generator) {
    generator->has_value = false;
    while (ns_resume(generator->task)) {
        if (generator->has_value)
            return true;
        ns_suspend();
    }
    return false;
}

static inline void ns_generator_close(ns_generator *generator) {
    for (bool more = ns_cancel(generator->task); more;)
        more = ns_resume(generator->task);
}

static inline void ns_generator_await_close(ns_generator *generator) {
    for (bool more = ns_cancel(generator->task); more; more = ns_resume(generator->task))
        ns_suspend();
}

// Defines `type`, a stream of `item`, with these functions:
//   void type_yield(type *, item)    hands the consumer a value and waits to be asked again
//   bool type_next(type *, item *)   false once the generator has ended
//   bool type_await(type *, item *)  the same, for a generator that also waits on the scheduler
//   bool type_failed(const type *)   whether it ended by passing its pool limit
#define NS_GENERATOR_TYPE(type, item)                                                              \
    typedef struct type {                                                                          \
        ns_generator generator;                                                                    \
        __typeof__(item) value;                                                                    \
    } type;                                                                                        \
    __attribute__((unused)) static inline void type##_yield(type *out, __typeof__(item) value) {   \
        out->value = value;                                                                        \
        out->generator.has_value = true;                                                           \
        ns_suspend();                                                                              \
    }                                                                                              \
    __attribute__((unused)) static inline bool type##_next(type *in, __typeof__(item) *value) {    \
        return ns_generator_next(&in->generator) && (*value = in->value, true);                    \
    }                                                                                              \
    __attribute__((unused)) static inline bool type##_await(type *in, __typeof__(item) *value) {   \
        return ns_generator_await(&in->generator) && (*value = in->value, true);                   \
    }                                                                                              \
    __attribute__((unused)) static inline bool type##_failed(const type *in) {                     \
        return ns_task_status(in->generator.task) == NS_TASK_FAILED;                               \
    }                                                                                              \
    struct type

// Makes a generator `name` of `void function(type *, argument_type)`. name is the task function,
// for ns_task_size, NS_TASK_MEMORY and NS_TASK_LIMIT. To keep one outside any block, call
//   type *name_start(name_state *, void *memory, argument_type)
// with ns_task_size(name) bytes of memory, and ns_generator_close when done with it.
#define NS_GENERATOR(name, type, function, argument_type)                                          \
    typedef type name##_stream;                                                                    \
    typedef struct name##_state {                                                                  \
        type stream;                                                                               \
        __typeof__(argument_type) argument;                                                        \
    } name##_state;                                                                                \
    static void name(void *state) {                                                                \
        void (*checked)(type *, __typeof__(argument_type)) = (function);                           \
        checked(&((name##_state *)state)->stream, ((name##_state *)state)->argument);              \
    }                                                                                              \
    __attribute__((unused)) static inline type *name##_start(name##_state *state, void *memory,    \
                                                             __typeof__(argument_type) argument) { \
        state->argument = argument;                                                                \
        state->stream.generator.task = ns_task_init_at(memory, 0, name, state);                    \
        return &state->stream;                                                                     \
    }                                                                                              \
    struct name##_state

// Declares `variable`, a started generator that is cancelled when the block is left.
#define NS_OPEN(variable, name, argument) NS_OPEN_WITH(ns_generator_leave, variable, name, argument)

// The same, for a generator whose cleanup handlers wait on the scheduler.
#define NS_OPEN_AWAITED(variable, name, argument)                                                  \
    NS_OPEN_WITH(ns_generator_await_leave, variable, name, argument)

#define NS_OPEN_WITH(leave, variable, name, argument)                                              \
    NS_TASK_MEMORY(variable##_memory, name, 1);                                                    \
    name##_state variable##_state;                                                                 \
    name##_stream *const variable = name##_start(&variable##_state, variable##_memory, argument);  \
    ns_generator *const variable##_scope __attribute__((cleanup(leave), unused)) =                 \
        &variable->generator

static inline void ns_generator_leave(ns_generator *const *generator) {
    ns_generator_close(*generator);
}

static inline void ns_generator_await_leave(ns_generator *const *generator) {
    ns_generator_await_close(*generator);
}

#ifdef __cplusplus
}
#endif

#endif
