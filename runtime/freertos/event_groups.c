// Event groups. Interrupt handlers only read them, so a suspended scheduler guards their waiters.
#include "kernel.h"

// The high bits of a waiter's `event_bits`.
constexpr EventBits_t EVENT_CLEARS = 1 << 24, EVENT_NEEDS_ALL = 1 << 25,
                      EVENT_IS_SATISFIED = 1 << 26;
constexpr EventBits_t EVENT_BITS = EVENT_CLEARS - 1;

EventGroupHandle_t xEventGroupCreateStatic(StaticEventGroup_t *group) {
    *group = (StaticEventGroup_t){.is_static = true};
    return group;
}

#if configSUPPORT_DYNAMIC_ALLOCATION
EventGroupHandle_t xEventGroupCreate(void) {
    EventGroupHandle_t group = pvPortMalloc(sizeof *group);
    if (group)
        *group = (StaticEventGroup_t){};
    return group;
}
#endif

BaseType_t xEventGroupGetStaticBuffer(EventGroupHandle_t group, StaticEventGroup_t **buffer) {
    if (group->is_static)
        *buffer = group;
    return group->is_static;
}

static void wake_with_bits(Task *task, EventBits_t bits) {
    UBaseType_t mask = lock_kernel();
    task->data.event_bits = bits | EVENT_IS_SATISFIED;
    wake_task(task, nullptr);
    unlock_kernel(mask);
}

void vEventGroupDelete(EventGroupHandle_t group) {
    vTaskSuspendAll();
    while (group->waiters.first)
        wake_with_bits(get_first_task(&group->waiters), 0);
    xTaskResumeAll();
#if configSUPPORT_DYNAMIC_ALLOCATION
    if (!group->is_static)
        vPortFree(group);
#endif
}

static bool satisfies_request(EventBits_t bits, EventBits_t request) {
    return request & EVENT_NEEDS_ALL ? !(request & EVENT_BITS & ~bits) : request & bits;
}

// Every waiter sees the new bits before any is cleared.
EventBits_t xEventGroupSetBits(EventGroupHandle_t group, EventBits_t bits) {
    configASSERT(group && bits <= EVENT_BITS);
    vTaskSuspendAll();
    bits |= group->bits;
    EventBits_t remaining = bits;
    for (ns_rtos_link *link = group->waiters.first, *next; link; link = next) {
        next = get_next_link(&group->waiters, link);
        EventBits_t request = ((Task *)link)->data.event_bits;
        if (!satisfies_request(bits, request))
            continue;
        remaining &= request & EVENT_CLEARS ? ~request : EVENT_BITS;
        wake_with_bits((Task *)link, bits);
    }
    group->bits = remaining;
    xTaskResumeAll();
    return remaining;
}

EventBits_t xEventGroupClearBits(EventGroupHandle_t group, EventBits_t bits) {
    configASSERT(group && bits <= EVENT_BITS);
    UBaseType_t mask = lock_kernel();
    EventBits_t previous = group->bits;
    group->bits = previous & ~bits;
    unlock_kernel(mask);
    return previous;
}

EventBits_t xEventGroupGetBitsFromISR(EventGroupHandle_t group) {
    portMEMORY_BARRIER();
    return group->bits;
}

// Returns the result of the wait, or BLOCKED with the lock held.
static EventBits_t try_wait_for_bits(EventGroupHandle_t group, EventBits_t bits_to_set,
                                     EventBits_t request, TickType_t timeout) {
    configASSERT(group && (request & EVENT_BITS));
    bool can_block = !kernel.suspension_depth;
    vTaskSuspendAll();
    EventBits_t bits = group->bits | bits_to_set;
    if (bits_to_set)
        xEventGroupSetBits(group, bits_to_set);
    if (satisfies_request(bits, request)) {
        group->bits &= request & EVENT_CLEARS ? ~request : EVENT_BITS;
    } else if (timeout) {
        UBaseType_t mask = lock_kernel();
        NS_REQUIRE(can_block && !mask, BLOCKING_MISUSE);
        kernel.current->data.event_bits = request;
        block_current(&group->waiters, timeout);
        resume_scheduler(0);
        return BLOCKED;
    } else {
        bits = group->bits;
    }
    xTaskResumeAll();
    return bits;
}

static EventBits_t wait_for_bits(EventGroupHandle_t group, EventBits_t bits_to_set,
                                 EventBits_t request, TickType_t timeout) {
    EventBits_t bits = try_wait_for_bits(group, bits_to_set, request, timeout);
    if (bits != (EventBits_t)BLOCKED)
        return bits;
    ns_rtos_switch(0);
    bits = kernel.current->data.event_bits;
    return bits & EVENT_IS_SATISFIED ? bits & EVENT_BITS : try_wait_for_bits(group, 0, bits, 0);
}

EventBits_t xEventGroupWaitBits(EventGroupHandle_t group, EventBits_t bits, BaseType_t clears,
                                BaseType_t needs_all, TickType_t timeout) {
    configASSERT(bits <= EVENT_BITS);
    return wait_for_bits(
        group, 0, bits | (clears ? EVENT_CLEARS : 0) | (needs_all ? EVENT_NEEDS_ALL : 0), timeout);
}

EventBits_t xEventGroupSync(EventGroupHandle_t group, EventBits_t bits_to_set, EventBits_t bits,
                            TickType_t timeout) {
    configASSERT(bits <= EVENT_BITS);
    return wait_for_bits(group, bits_to_set, bits | EVENT_CLEARS | EVENT_NEEDS_ALL, timeout);
}

#if configUSE_TIMERS
static void set_pended_bits(void *group, uint32_t bits) {
    xEventGroupSetBits(group, bits);
}

static void clear_pended_bits(void *group, uint32_t bits) {
    xEventGroupClearBits(group, bits);
}

BaseType_t xEventGroupSetBitsFromISR(EventGroupHandle_t group, EventBits_t bits,
                                     BaseType_t *woken) {
    return xTimerPendFunctionCallFromISR(set_pended_bits, group, bits, woken);
}

BaseType_t xEventGroupClearBitsFromISR(EventGroupHandle_t group, EventBits_t bits) {
    return xTimerPendFunctionCallFromISR(clear_pended_bits, group, bits, nullptr);
}
#endif

#if configUSE_TRACE_FACILITY
UBaseType_t uxEventGroupGetNumber(void *group) {
    return group ? ((EventGroupHandle_t)group)->number : 0;
}

void vEventGroupSetNumber(void *group, UBaseType_t number) {
    ((EventGroupHandle_t)group)->number = number;
}
#endif
