// Exceptions, and labels as values. Both are compiled to jumps: they use no setjmp, heap or unwind
// tables, variables need no `volatile`, and `cleanup` handlers run on the way out.
//
//     NS_TRY {
//         NS_THROW(parse_error, .line = 3);
//     } NS_CATCH (parse_error, error) {
//         printf("line %d\n", error.line);
//     } NS_FINALLY {
//         fclose(file);
//     } NS_END_TRY;
#ifndef NOSTACK_CONTROL_H
#define NOSTACK_CONTROL_H

#ifdef __cplusplus
#error "<nostack/control.h> is for C; C++ has try and throw of its own"
#endif

#include <nostack/compiler.h>
#include <stddef.h>

// `return`, `break`, `continue` and `goto` may leave any part of a try.
// clang-format off
#define NS_TRY                                                                                     \
    if (1) {                                                                                       \
        NS_MARK_(ns_attempt);                                                                      \
        enum { ns_in_finally = 0 };                                                                \
        if (ns_try_begin(&ns_attempt)) {                                                           \
            NS_GUARD_(ns_body, ns_try_leave_body, ns_attempt);                                     \
            {

// Takes an exception of this type, and gives it a name. The first clause that fits is taken.
#define NS_CATCH(type, name)                                                                       \
    NS_HANDLER_(ns_try_matches(&ns_attempt, NS_TYPE_(type), sizeof(type)))                         \
        __attribute__((unused)) __typeof_unqual__(type) name;                                      \
        ns_try_take(&ns_attempt, &name, sizeof name);

// Takes any exception. NS_GOTO and the cancelling of a task are not exceptions.
#define NS_CATCH_ANY NS_HANDLER_(ns_try_matches_any(&ns_attempt))

// Runs however the try is left.
#define NS_FINALLY                                                                                 \
    NS_NEXT_CLAUSE_(ns_try_finally(&ns_attempt))                                                   \
        enum { ns_in_finally = 1 };                                                                \
        {

#define NS_END_TRY                                                                                 \
            }                                                                                      \
            if (ns_in_finally)                                                                     \
                ns_try_go_back(&ns_attempt);                                                       \
        } else {                                                                                   \
            NS_GUARD_(ns_handler, ns_try_leave_handler, ns_attempt);                               \
            NS_RETHROW();                                                                          \
        }                                                                                          \
    } else                                                                                         \
        (void)0

// Throws `(type){...}`.
#define NS_THROW(type, ...) NS_THROW_VALUE(type, (__typeof__(type)){__VA_ARGS__})

// Throws a copy of a value that exists already.
#define NS_THROW_VALUE(type, ...)                                                                  \
    NS_SEND_(type, NS_TYPE_(type), "uncaught " #type ", thrown at " NS_HERE_, __VA_ARGS__)

// Inside a catch clause, passes its exception on.
#define NS_RETHROW() ns_try_rethrow(&ns_handler)

// A label, and the activation of its function that made it. It may be passed, returned and stored.
typedef struct {
    const void *frame;
    __UINTPTR_TYPE__ serial; // distinguishes activations that had the same frame
} ns_label;

// For each of up to six labels of this function, declares an ns_label of the same name. They can be
// jumped to until the block that holds this declaration is left.
#define NS_LABELS(...) NS_LABELS_(NS_FIRST_(__VA_ARGS__, ), __VA_ARGS__)

// Goes to a label, from any depth of calls below its function.
#define NS_GOTO(label)                                                                             \
    NS_SEND_(ns_label, NS_JUMP_, "goto to a label that is not active, at " NS_HERE_, label)

// The rest is not for direct use. The compiler replaces each call of ns_try_... by jumps and copies.

#define NS_MARK_(name) char name __attribute__((nodebug))
// clang calls a cleanup on every way out of a scope, which shows the compiler those ways.
#define NS_GUARD_(name, leave, attempt)                                                            \
    char *name __attribute__((cleanup(leave), nodebug, unused)) = &attempt

#define NS_NEXT_CLAUSE_(condition)                                                                 \
        }                                                                                          \
        _Static_assert(!ns_in_finally, "NS_FINALLY must be the last clause");                      \
    } else if (condition) {

#define NS_HANDLER_(condition)                                                                     \
    NS_NEXT_CLAUSE_(condition)                                                                     \
        NS_GUARD_(ns_handler, ns_try_leave_handler, ns_attempt);                                   \
        {

// An overloadable function's symbol spells out its parameter's type, whichever typedef named it.
#define NS_TYPE_(type)                                                                             \
    __extension__({                                                                                \
        __attribute__((overloadable)) extern void ns_type(__typeof_unqual__(type) *);              \
        (void (*)(void))(void (*)(__typeof_unqual__(type) *))ns_type;                              \
    })
#define NS_JUMP_ ((void (*)(void))0)

#define NS_SEND_(type, tag, text, ...)                                                             \
    ns_try_throw(tag, sizeof(type), text, (__typeof_unqual__(type)[1]){(__VA_ARGS__)})

#define NS_LABELS_(first, ...)                                                                     \
    NS_EACH_1_(NS_DECLARE_LABEL_, __VA_ARGS__, )                                                   \
    NS_MARK_(NS_JOIN_(ns_labels_, first));                                                         \
    NS_GUARD_(NS_JOIN_(ns_scope_, first), ns_try_leave_body, NS_JOIN_(ns_labels_, first));         \
    if (ns_try_begin(&NS_JOIN_(ns_labels_, first))) {                                              \
    } else if (ns_try_matches(&NS_JOIN_(ns_labels_, first), NS_JUMP_, sizeof(ns_label))) {         \
        ns_label ns_target;                                                                        \
        ns_try_take(&NS_JOIN_(ns_labels_, first), &ns_target, sizeof ns_target);                   \
        NS_EACH_1_(NS_TRY_LABEL_, __VA_ARGS__, )                                                   \
        ns_try_pass(&NS_JOIN_(ns_labels_, first));                                                 \
    } else                                                                                         \
        ns_try_pass(&NS_JOIN_(ns_labels_, first))

#define NS_DECLARE_LABEL_(name)                                                                    \
    NS_MARK_(ns_frame_##name);                                                                     \
    const ns_label name = {&ns_frame_##name, ++ns_label_serial};
#define NS_TRY_LABEL_(name)                                                                        \
    if (ns_target.frame == name.frame && ns_target.serial == name.serial)                          \
        goto name;

#define NS_EACH_1_(each, name, ...) each(name) __VA_OPT__(NS_EACH_2_(each, __VA_ARGS__))
#define NS_EACH_2_(each, name, ...) each(name) __VA_OPT__(NS_EACH_3_(each, __VA_ARGS__))
#define NS_EACH_3_(each, name, ...) each(name) __VA_OPT__(NS_EACH_4_(each, __VA_ARGS__))
#define NS_EACH_4_(each, name, ...) each(name) __VA_OPT__(NS_EACH_5_(each, __VA_ARGS__))
#define NS_EACH_5_(each, name, ...) each(name) __VA_OPT__(NS_EACH_6_(each, __VA_ARGS__))
#define NS_EACH_6_(each, name, ...)                                                                \
    each(name) __VA_OPT__(_Static_assert(0, "NS_LABELS takes at most six labels");)
// clang-format on

#define NS_FIRST_(first, ...) first
#define NS_JOIN_(left, right) left##right
#define NS_QUOTE_(text) #text
#define NS_LINE_(line) NS_QUOTE_(line)
#define NS_HERE_ __FILE_NAME__ ":" NS_LINE_(__LINE__)

// Labels that are active together have different frames, so an interrupt that races for this does
// no harm.
#ifdef __linux__
__attribute__((weak)) _Thread_local __UINTPTR_TYPE__ ns_label_serial;
#else
__attribute__((weak)) __UINTPTR_TYPE__ ns_label_serial;
#endif

NS_ONLY_NOSTACK_ __attribute__((nothrow)) _Bool ns_try_begin(char *attempt);
__attribute__((nothrow)) _Bool ns_try_matches(char *attempt, void (*type)(void), size_t size);
__attribute__((nothrow)) _Bool ns_try_matches_any(char *attempt);
__attribute__((nothrow)) _Bool ns_try_finally(char *attempt);
__attribute__((nothrow)) void ns_try_take(char *attempt, void *value, size_t size);
__attribute__((nothrow, noreturn)) void ns_try_go_back(char *attempt);
__attribute__((nothrow, noreturn)) void ns_try_pass(char *attempt);
__attribute__((nothrow)) void ns_try_leave_body(char **guard);
__attribute__((nothrow)) void ns_try_leave_handler(char **guard);
__attribute__((noreturn)) void ns_try_rethrow(char **guard);
NS_ONLY_NOSTACK_ __attribute__((noreturn)) void
ns_try_throw(void (*type)(void), size_t size, const char *message, const void *value);

#endif
