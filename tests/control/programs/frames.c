// Wanders at random through every kind of call, keeping its own record of the active ones, and of
// the objects that they will use again. The backtrace and the pointer walk must agree with it.
#include "expect.h"

#include <nostack/bounds.h>
#include <nostack/control.h>
#include <nostack/trace.h>
#include <setjmp.h>
#include <string.h>

#ifdef __linux__
enum {
    DEEP = 300,
    ROUNDS = 400
};
#else
enum {
    DEEP = 3,
    ROUNDS = 12
};
#endif
enum {
    MOST = 2 * DEEP + 60
};

typedef struct {
    ns_call calls[MOST];
    unsigned depth;
    char *first; // of its objects: one for each call
} Record;

static char objects[2 * MOST];
static Record outside = {.first = objects}, inside = {.first = objects + MOST}, *record = &outside;
static ns_call found[2 * MOST];
static ns_task *task;
static unsigned fuel, checks;
static jmp_buf *way_out;

static unsigned pick(unsigned count) {
    static unsigned long state = 1;
    state = state * 1103515245 + 12345;
    return (state >> 16 & 0x7FFF) % count;
}

APART static char *push(const char *function, unsigned line) {
    EXPECT(record->depth < MOST);
    record->calls[record->depth] = (ns_call){function, __FILE__, line};
    return record->first + record->depth++;
}

APART static void pop(char *object) {
    EXPECT(object == record->first + --record->depth);
}

// clang-format off
// The object is held in a different way in each: a value, a member, an array of variable length.
#define HERE push(__func__, __LINE__)
#define CALL(...) ({ char *held = HERE; __VA_ARGS__; pop(held); })
#define CALL_WITH_STRUCT(call)                                                                     \
    ({ struct { double d; char *volatile held; } box = {1, HERE}; call; pop(box.held); })
#define CALL_WITH_ARRAY(call)                                                                      \
    ({ char *volatile held[pick(2) + 1]; held[0] = HERE; call; pop(held[0]); })
// clang-format on

static size_t compare_calls(const Record *expected, size_t at) {
    for (unsigned i = expected->depth; i-- > 0; at++) {
        EXPECT(strcmp(found[at].function, expected->calls[i].function) == 0);
        EXPECT(strstr(found[at].file, "frames.c"));
#ifdef __OPTIMIZE__
        if (found[at].line)
#endif
            EXPECT(found[at].line == expected->calls[i].line);
    }
    return at;
}

#ifdef POINTERS
static char seen[sizeof objects];

static void see(void *pointer, void *context) {
    size_t number = (size_t)pointer - (size_t)context;
    if (number < sizeof seen)
        seen[number] = 1;
}

static void compare_objects(const Record *expected) {
    // What is held across a call that never returns is not used again.
    for (unsigned i = 0; i < expected->depth; i++)
        EXPECT(
            seen[expected->first - objects + i] ||
            (i + 1 < expected->depth && strcmp(expected->calls[i + 1].function, "give_up") == 0));
}
#endif

APART static void check(void) {
    size_t count = (HERE, ns_backtrace(found, sizeof objects));
    size_t at = compare_calls(record, 0);
    EXPECT(count == (record == &inside ? compare_calls(&outside, at) : at));
    record->depth--;
    if (task && record == &outside)
        EXPECT(ns_task_backtrace(task, found, MOST) == compare_calls(&inside, 0));
#ifdef POINTERS
    memset(seen, 0, sizeof seen);
    CALL(EXPECT(ns_walk_pointers(see, objects)));
    if (task)
        ns_task_walk_pointers(task, see, objects);
    compare_objects(&outside);
    compare_objects(&inside);
#endif
    checks++;
}

static void inlined(void) {
    CALL(check());
}

static int compare(const void *left, const void *right) {
    CALL(inlined());
    return left != right;
}

APART static _Noreturn void give_up(void) {
    CALL(check());
    NS_THROW(int, 0);
}

static int jump_out(const void *left, const void *right) {
    CALL(check());
    longjmp(*way_out, left == right ? 1 : 2);
}

NS_MAX_ARRAY_BYTES(16) APART static void with_array(void) {
    CALL_WITH_ARRAY(inlined());
}

NS_MAX_DEPTH(40) static void wander(void);

static void descend(unsigned levels) {
    if (levels)
        CALL(descend(levels - 1));
    else
        CALL_WITH_STRUCT(wander());
}

APART static void jump(void) {
    jmp_buf buffer;
    unsigned depth = record->depth;
    way_out = &buffer;
    if (!setjmp(buffer))
        CALL(qsort((char[]){1, 2}, 2, 1, jump_out));
    record->depth = depth;
    CALL(check());
}

static void (*volatile const ways[])(void) = {inlined, with_array, wander, jump};

static void wander(void) {
    unsigned depth = record->depth;
    for (int turn = 0; turn < 3 && fuel && depth < 20 + DEEP; turn++) {
        fuel--;
        switch (pick(6)) {
        case 0:
            CALL(descend(pick(DEEP)));
            break;
        case 1:
            CALL_WITH_STRUCT(qsort((char[]){1, 2}, 2, 1, compare));
            break;
        case 2:
            NS_TRY {
                CALL(give_up());
            }
            NS_CATCH_ANY {
                record->depth = depth;
            }
            NS_END_TRY;
            break;
        case 3:
            if (record == &inside)
                CALL(ns_suspend());
            else
                CALL(record = &inside, ns_resume(task), record = &outside);
            break;
        default:
            CALL(ways[pick(4)]());
        }
    }
}

static void job(void *argument) {
    EXPECT(argument == objects);
    for (;;) {
        CALL(wander());
        CALL(ns_suspend());
    }
}

int main(void) {
    static NS_TASK_MEMORY(memory, job, 1);
    ns_task *made = ns_task_init_at(memory, 0, job, objects);
    EXPECT(ns_task_backtrace(made, found, 1) == 1 && strcmp(found->function, "job") == 0);
#ifdef POINTERS
    ns_task_walk_pointers(made, see, objects);
    EXPECT(seen[0]);
#endif
    CALL(record = &inside, ns_resume(task = made), record = &outside);
    for (int round = 0; round < ROUNDS; round++) {
        fuel = 20;
        CALL(wander());
    }
    EXPECT(checks > ROUNDS && !ns_cancel(task) && ns_task_backtrace(task, found, 1) == 0);
    puts("ok");
}
