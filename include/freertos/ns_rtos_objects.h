// The kernel's objects, so that static allocation has their sizes. Their members are private.
#ifndef NS_RTOS_OBJECTS_H
#define NS_RTOS_OBJECTS_H

#include "portmacro.h"

#if configUSE_NEWLIB_REENTRANT
#include <reent.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tskTaskControlBlock StaticTask_t;

typedef struct ns_rtos_link {
    struct ns_rtos_link *next, *previous;
} ns_rtos_link;

// A circular list of tasks.
typedef struct {
    ns_rtos_link *first;
} ns_rtos_ring;

struct tskTaskControlBlock {
    ns_rtos_link link; // in a ready ring, in `wait_queue`, or in the ring of deleted tasks
    struct ns_rtos_stack *stack;
    uint8_t priority, base_priority, state, has_timeout;
    uint8_t mutex_count, wake_reason, allocation_flags;
    uint8_t notification_states[configTASK_NOTIFICATION_ARRAY_ENTRIES];
    ns_rtos_ring *wait_queue;
    TickType_t deadline;
    ns_rtos_link timeout_link;
    struct ns_task *frame; // NULL unless the task shares its stack
    union {
        void *argument; // until the task starts
        uint32_t event_bits;
    } data;
    uint32_t notifications[configTASK_NOTIFICATION_ARRAY_ENTRIES];
#if configUSE_TRACE_FACILITY || INCLUDE_xTaskGetHandle
    ns_rtos_link list_link;
#endif
#if configUSE_TRACE_FACILITY
    UBaseType_t creation_index, number;
#endif
#if configGENERATE_RUN_TIME_STATS
    configRUN_TIME_COUNTER_TYPE run_time;
#endif
#if configNUM_THREAD_LOCAL_STORAGE_POINTERS
    void *local_pointers[configNUM_THREAD_LOCAL_STORAGE_POINTERS];
#endif
#if configUSE_APPLICATION_TASK_TAG
    BaseType_t (*tag)(void *);
#endif
#if configUSE_POSIX_ERRNO
    int error_number;
#endif
#if configUSE_NEWLIB_REENTRANT
    struct _reent library_state;
#endif
#if configSUPPORT_STATIC_ALLOCATION
    StackType_t *stack_buffer;
#endif
    char name[configMAX_TASK_NAME_LEN];
};

typedef struct QueueDefinition {
    __extension__ union {
        struct {
            UBaseType_t count, length, item_size;
        };
        UBaseType_t uxDummy4[3]; // CMSIS-RTOS2's adapter reads the same three by this name
    };
    ns_rtos_ring receivers, senders;
    uint8_t type, is_mutex, is_static;
    union {
        struct {
            uint8_t *read, *write, *start, *end;
        } items;
        struct {
            StaticTask_t *holder;
            UBaseType_t depth;
        } mutex;
    } data;
#if configUSE_QUEUE_SETS
    struct QueueDefinition *set;
#endif
#if configUSE_TRACE_FACILITY
    UBaseType_t number;
#endif
} StaticQueue_t, StaticSemaphore_t;

typedef struct EventGroupDef_t {
    TickType_t bits;
    ns_rtos_ring waiters;
    uint8_t is_static;
#if configUSE_TRACE_FACILITY
    UBaseType_t number;
#endif
} StaticEventGroup_t;

typedef struct tmrTimerControl {
    ns_rtos_link link;
    const char *name;
    TickType_t start, period;
    void *id;
    void (*callback)(struct tmrTimerControl *);
    uint8_t is_active, reloads, is_static;
#if configUSE_TRACE_FACILITY
    UBaseType_t number;
#endif
} StaticTimer_t;

typedef struct StreamBufferDef_t {
    volatile size_t read_index, write_index;
    size_t size, trigger_level;
    uint8_t *storage;
    ns_rtos_ring receivers, senders;
    uint8_t type, is_static;
#if configUSE_SB_COMPLETED_CALLBACK
    void (*on_send)(struct StreamBufferDef_t *, BaseType_t, BaseType_t *);
    void (*on_receive)(struct StreamBufferDef_t *, BaseType_t, BaseType_t *);
#endif
} StaticStreamBuffer_t, StaticMessageBuffer_t;

#ifdef __cplusplus
}
#endif

#endif
