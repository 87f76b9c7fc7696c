// Boost.Context in its leanest form: bare fcontext switches on pooled 1 KiB stacks.
#include "pool.h"

#include <boost/context/detail/fcontext.hpp>

using namespace boost::context::detail;

static fcontext_t resumer;

#define SUSPEND() (resumer = jump_fcontext(resumer, &resumer).fctx)
#include "blocking.h"

struct fiber {
    fcontext_t context;
    void *argument;
    unsigned char stack[1024];
};
using handle = fiber *;

template <void fn(void *)> static void enter(transfer_t from) {
    resumer = from.fctx;
    fn(static_cast<fiber *>(from.data)->argument);
    jump_fcontext(resumer, nullptr);
}

template <void fn(void *)> static handle start(void *argument) {
    auto task = static_cast<fiber *>(pool_take(sizeof(fiber)));
    task->argument = argument;
    task->context = make_fcontext(task->stack + sizeof task->stack, sizeof task->stack, enter<fn>);
    return task;
}

static inline bool resume(handle task) {
    transfer_t back = jump_fcontext(task->context, task);
    task->context = back.fctx;
    return back.data;
}

static inline void destroy(handle task) {
    pool_give(task, sizeof *task);
}

#define START(fn, argument) start<fn>(argument)
#include "drive.h"
