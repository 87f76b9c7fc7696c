// The locks that picolibc and newlib take around their allocator and other shared state. A level
// cannot wait for the code that it has pre-empted, so no level starts while a lock is held.
// Interrupts stay enabled. The definitions are weak, because a project may have its own.
#include "board.h"

// A pre-empting context restores the value that it found, so an update need not be atomic.
static volatile uint8_t lock_depth;
static volatile bool has_deferred_level;

bool ns_libc_defer_level(void) {
    if (!lock_depth)
        return false;
    has_deferred_level = true;
    return true;
}

// A program with no levels must not link their file, which brings the clock and its handler.
NS_HOOK void ns_level_pend_all(void) {
}

static void acquire_lock(void) {
    lock_depth++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void release_lock(void) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (--lock_depth || !has_deferred_level)
        return;
    has_deferred_level = false;
    ns_level_pend_all();
}

struct _reent;

NS_HOOK void __malloc_lock(struct _reent *) {
    acquire_lock();
}

NS_HOOK void __malloc_unlock(struct _reent *) {
    release_lock();
}

#if __has_include(<picolibc.h>)
// One member of the archive defines all of these, so replacing any means replacing all.
NS_HOOK struct __lock {
    char unused;
} __lock___libc_recursive_mutex;

#define DEFINE_LOCK_FUNCTIONS(suffix)                                                              \
    NS_HOOK void __retarget_lock_init##suffix(struct __lock **) {                                  \
    }                                                                                              \
    NS_HOOK void __retarget_lock_close##suffix(struct __lock *) {                                  \
    }                                                                                              \
    NS_HOOK void __retarget_lock_acquire##suffix(struct __lock *) {                                \
        acquire_lock();                                                                            \
    }                                                                                              \
    NS_HOOK int __retarget_lock_try_acquire##suffix(struct __lock *) {                             \
        acquire_lock();                                                                            \
        return 1;                                                                                  \
    }                                                                                              \
    NS_HOOK void __retarget_lock_release##suffix(struct __lock *) {                                \
        release_lock();                                                                            \
    }

DEFINE_LOCK_FUNCTIONS()
DEFINE_LOCK_FUNCTIONS(_recursive)
#endif
