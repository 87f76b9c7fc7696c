// Bounded queues. Receivers wait only while the queue is empty and senders only while it is full,
// so an item for a waiting receiver goes straight to it.
#include "scheduler.h"

void ns_queue_init(ns_queue *queue, void *items, ns_count item_size, ns_count capacity) {
    *queue = (ns_queue){.items = items, .item_size = item_size, .capacity = capacity};
}

// Most items are a word, and a small C library's memcpy goes byte by byte.
NS_INLINE static inline void copy_item(const ns_queue *queue, void *to, const void *from) {
    if (queue->item_size == sizeof(uint32_t))
        __builtin_memcpy(to, from, sizeof(uint32_t));
    else
        __builtin_memcpy(to, from, queue->item_size);
}

static void *get_item_address(const ns_queue *queue, ns_count index) {
    return (char *)queue->items + (size_t)index * queue->item_size;
}

static void push_item(ns_queue *queue, const void *item, bool to_front) {
    ns_count before_wrap = queue->capacity - queue->head;
    ns_count index;
    if (to_front)
        index = queue->head = (queue->head ? queue->head : queue->capacity) - 1;
    else
        index =
            queue->count < before_wrap ? queue->head + queue->count : queue->count - before_wrap;
    queue->count++;
    copy_item(queue, get_item_address(queue, index), item);
}

static void drop_oldest(ns_queue *queue) {
    queue->count--;
    if (++queue->head == queue->capacity)
        queue->head = 0;
}

NS_HOOK void ns_wake_peekers(ns_queue *, const void *, ns_critical) {
}

bool ns_queue_put(ns_queue *queue, const void *item, bool to_front, ns_critical saved_state) {
    ns_wake_peekers(queue, item, saved_state);
    ns_waiter *receiver = ns_first_waiter(&queue->receivers);
    if (receiver) {
        copy_item(queue, receiver->data, item);
        ns_wake(receiver, NS_GRANTED);
        return true;
    }
    if (queue->count == queue->capacity)
        return false;
    push_item(queue, item, to_front);
    return true;
}

NS_INLINE bool ns_queue_copy_head(const ns_queue *queue, void *item) {
    ns_waiter *sender = ns_first_waiter(&queue->senders);
    if (!queue->count && !sender)
        return false;
    copy_item(queue, item, queue->count ? get_item_address(queue, queue->head) : sender->data);
    return true;
}

bool ns_queue_get(ns_queue *queue, void *item) {
    ns_waiter *sender = ns_first_waiter(&queue->senders);
    if (!ns_queue_copy_head(queue, item))
        return false;
    if (queue->count) {
        drop_oldest(queue);
        if (sender)
            push_item(queue, sender->data, sender->state == NS_SENDING_FRONT);
    }
    if (sender)
        ns_wake(sender, NS_GRANTED);
    return true;
}

NS_INLINE static inline bool send(ns_queue *queue, const void *item, unsigned state,
                                  ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    if (!ns_queue_put(queue, item, state == NS_SENDING_FRONT, saved_state))
        return ns_wait(&queue->senders, (void *)item, state, deadline, saved_state);
    ns_critical_exit(saved_state);
    return true;
}

static bool try_send(ns_queue *queue, const void *item, bool to_front) {
    ns_critical saved_state = ns_critical_enter();
    bool is_done = ns_queue_put(queue, item, to_front, saved_state);
    ns_critical_exit(saved_state);
    return is_done;
}

bool ns_queue_send(ns_queue *queue, const void *item, ns_deadline deadline) {
    return send(queue, item, NS_SENDING, deadline);
}

bool ns_queue_send_front(ns_queue *queue, const void *item, ns_deadline deadline) {
    return send(queue, item, NS_SENDING_FRONT, deadline);
}

bool ns_queue_receive(ns_queue *queue, void *item, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    if (!ns_queue_get(queue, item))
        return ns_wait(&queue->receivers, item, NS_RECEIVING, deadline, saved_state);
    ns_critical_exit(saved_state);
    return true;
}

bool ns_queue_try_send(ns_queue *queue, const void *item) {
    return try_send(queue, item, false);
}

bool ns_queue_try_send_front(ns_queue *queue, const void *item) {
    return try_send(queue, item, true);
}

bool ns_queue_try_receive(ns_queue *queue, void *item) {
    ns_critical saved_state = ns_critical_enter();
    bool is_done = ns_queue_get(queue, item);
    ns_critical_exit(saved_state);
    return is_done;
}

void ns_queue_overwrite(ns_queue *queue, const void *item) {
    ns_critical saved_state = ns_critical_enter();
    if (!ns_queue_put(queue, item, false, saved_state) && queue->count) {
        drop_oldest(queue);
        push_item(queue, item, false);
    }
    ns_critical_exit(saved_state);
}

ns_count ns_queue_count(const ns_queue *queue) {
    ns_critical saved_state = ns_critical_enter();
    ns_count count = queue->count;
    ns_critical_exit(saved_state);
    return count;
}
