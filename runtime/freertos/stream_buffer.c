// Stream and message buffers. The writer and the reader each own one index, so bytes are copied
// without the lock. One byte of the storage is always free.
#include "kernel.h"

typedef configMESSAGE_BUFFER_LENGTH_TYPE MessageLength;

StreamBufferHandle_t
xStreamBufferGenericCreateStatic(size_t size, size_t trigger_level, BaseType_t type,
                                 uint8_t *storage, StaticStreamBuffer_t *buffer,
                                 [[maybe_unused]] StreamBufferCallbackFunction_t on_send,
                                 [[maybe_unused]] StreamBufferCallbackFunction_t on_receive) {
    configASSERT(storage && buffer && trigger_level <= size);
    *buffer = (StaticStreamBuffer_t){.size = size,
                                     .trigger_level = configMAX(trigger_level, 1),
                                     .storage = storage,
                                     .type = type,
                                     .is_static = true};
#if configUSE_SB_COMPLETED_CALLBACK
    buffer->on_send = on_send;
    buffer->on_receive = on_receive;
#else
    NS_REQUIRE(!on_send && !on_receive, "a callback without configUSE_SB_COMPLETED_CALLBACK");
#endif
    return buffer;
}

#if configSUPPORT_DYNAMIC_ALLOCATION
StreamBufferHandle_t xStreamBufferGenericCreate(size_t size, size_t trigger_level, BaseType_t type,
                                                StreamBufferCallbackFunction_t on_send,
                                                StreamBufferCallbackFunction_t on_receive) {
    StreamBufferHandle_t buffer =
        size < SIZE_MAX / 2 ? pvPortMalloc(sizeof *buffer + size + 1) : nullptr;
    if (buffer)
        xStreamBufferGenericCreateStatic(size + 1, trigger_level, type, (uint8_t *)(buffer + 1),
                                         buffer, on_send, on_receive)
            ->is_static = false;
    return buffer;
}
#endif

BaseType_t xStreamBufferGetStaticBuffers(StreamBufferHandle_t buffer, uint8_t **storage,
                                         StaticStreamBuffer_t **static_buffer) {
    if (!buffer->is_static)
        return pdFALSE;
    *storage = buffer->storage;
    *static_buffer = buffer;
    return pdTRUE;
}

void vStreamBufferDelete([[maybe_unused]] StreamBufferHandle_t buffer) {
#if configSUPPORT_DYNAMIC_ALLOCATION
    if (!buffer->is_static)
        vPortFree(buffer);
#endif
}

BaseType_t xStreamBufferReset(StreamBufferHandle_t buffer) {
    UBaseType_t mask = lock_kernel();
    bool is_idle = !buffer->senders.first && !buffer->receivers.first;
    if (is_idle)
        buffer->read_index = buffer->write_index = 0;
    unlock_kernel(mask);
    return is_idle;
}

BaseType_t xStreamBufferSetTriggerLevel(StreamBufferHandle_t buffer, size_t trigger_level) {
    if (trigger_level >= buffer->size)
        return pdFALSE;
    buffer->trigger_level = configMAX(trigger_level, 1);
    return pdTRUE;
}

static size_t get_header_size(StreamBufferHandle_t buffer) {
    return buffer->type == sbTYPE_MESSAGE_BUFFER ? sizeof(MessageLength) : 0;
}

static size_t wrap_index(StreamBufferHandle_t buffer, size_t index) {
    return index < buffer->size ? index : index - buffer->size;
}

size_t xStreamBufferBytesAvailable(StreamBufferHandle_t buffer) {
    UBaseType_t mask = lock_kernel();
    size_t distance = buffer->write_index + buffer->size - buffer->read_index;
    unlock_kernel(mask);
    return wrap_index(buffer, distance);
}

size_t xStreamBufferSpacesAvailable(StreamBufferHandle_t buffer) {
    return buffer->size - 1 - xStreamBufferBytesAvailable(buffer);
}

BaseType_t xStreamBufferIsEmpty(StreamBufferHandle_t buffer) {
    return !xStreamBufferBytesAvailable(buffer);
}

BaseType_t xStreamBufferIsFull(StreamBufferHandle_t buffer) {
    return xStreamBufferSpacesAvailable(buffer) <= get_header_size(buffer);
}

// These two return the index that follows the bytes.
static size_t write_bytes(StreamBufferHandle_t buffer, size_t index, const void *data,
                          size_t size) {
    size_t first_size = configMIN(size, buffer->size - index);
    __builtin_memcpy(buffer->storage + index, data, first_size);
    __builtin_memcpy(buffer->storage, (const char *)data + first_size, size - first_size);
    portMEMORY_BARRIER();
    return wrap_index(buffer, index + size);
}

static size_t read_bytes(StreamBufferHandle_t buffer, size_t index, void *data, size_t size) {
    size_t first_size = configMIN(size, buffer->size - index);
    __builtin_memcpy(data, buffer->storage + index, first_size);
    __builtin_memcpy((char *)data + first_size, buffer->storage, size - first_size);
    portMEMORY_BARRIER();
    return wrap_index(buffer, index + size);
}

size_t xStreamBufferNextMessageLengthBytes(StreamBufferHandle_t buffer) {
    MessageLength length = 0;
    if (get_header_size(buffer) && xStreamBufferBytesAvailable(buffer))
        read_bytes(buffer, buffer->read_index, &length, sizeof length);
    return length;
}

static BaseType_t wake_stream_waiter(ns_rtos_ring *wait_queue, BaseType_t *woken) {
    UBaseType_t mask = lock_kernel();
    bool has_waiter = wait_queue->first;
    wake_first_waiter(wait_queue, woken);
    unlock_kernel(mask);
    return has_waiter;
}

BaseType_t xStreamBufferSendCompletedFromISR(StreamBufferHandle_t buffer, BaseType_t *woken) {
    return wake_stream_waiter(&buffer->receivers, woken);
}

BaseType_t xStreamBufferReceiveCompletedFromISR(StreamBufferHandle_t buffer, BaseType_t *woken) {
    return wake_stream_waiter(&buffer->senders, woken);
}

// A buffer's callback, or a macro of the configuration, replaces the wake-up.
#if configUSE_SB_COMPLETED_CALLBACK
// The link makes this call direct.
bool ns_rtos_call_completion(StreamBufferCallbackFunction_t callback, StreamBufferHandle_t buffer,
                             BaseType_t *woken) {
    if (callback)
        callback(buffer, woken != PREEMPT, woken == PREEMPT ? nullptr : woken);
    return callback;
}

#define CALL_BACK(callback, buffer, woken)                                                         \
    ns_rtos_call_completion((buffer)->callback, buffer, woken)
#else
#define CALL_BACK(callback, buffer, woken) false
#endif
#ifndef sbSEND_COMPLETED
#define sbSEND_COMPLETED(buffer) wake_stream_waiter(&(buffer)->receivers, PREEMPT)
#endif
#ifndef sbSEND_COMPLETE_FROM_ISR
#define sbSEND_COMPLETE_FROM_ISR xStreamBufferSendCompletedFromISR
#endif
#ifndef sbRECEIVE_COMPLETED
#define sbRECEIVE_COMPLETED(buffer) wake_stream_waiter(&(buffer)->senders, PREEMPT)
#endif
#ifndef sbRECEIVE_COMPLETED_FROM_ISR
#define sbRECEIVE_COMPLETED_FROM_ISR xStreamBufferReceiveCompletedFromISR
#endif

// Writes all of a message or nothing, and as much of a stream as fits.
size_t xStreamBufferSendFromISR(StreamBufferHandle_t buffer, const void *data, size_t size,
                                BaseType_t *woken) {
    size_t space = xStreamBufferSpacesAvailable(buffer), index = buffer->write_index;
    MessageLength length = size;
    if (!get_header_size(buffer))
        size = configMIN(size, space);
    else if (length != size || space < sizeof length || size > space - sizeof length)
        return 0;
    if (!size)
        return 0;
    index = write_bytes(buffer, index, &length, get_header_size(buffer));
    buffer->write_index = write_bytes(buffer, index, data, size);
    if (xStreamBufferBytesAvailable(buffer) < buffer->trigger_level ||
        CALL_BACK(on_send, buffer, woken))
        return size;
    if (woken == PREEMPT) {
        sbSEND_COMPLETED(buffer);
    } else {
        sbSEND_COMPLETE_FROM_ISR(buffer, woken);
    }
    return size;
}

// Returns true, with the lock held, if the task has blocked.
static bool block_for_space(StreamBufferHandle_t buffer, size_t size, TickType_t timeout) {
    size_t capacity = buffer->size - 1, header_size = get_header_size(buffer);
    if (header_size && size > capacity - header_size)
        return false;
    UBaseType_t mask = lock_kernel();
    bool has_space =
        xStreamBufferSpacesAvailable(buffer) >= configMIN(header_size + size, capacity);
    return block_or_fail(&buffer->senders, has_space ? 0 : timeout, mask);
}

size_t xStreamBufferSend(StreamBufferHandle_t buffer, const void *data, size_t size,
                         TickType_t timeout) {
    while (block_for_space(buffer, size, timeout))
        timeout = wait_for_wakeup(timeout);
    return xStreamBufferSendFromISR(buffer, data, size, PREEMPT);
}

// A message that does not fit in `size` stays in the buffer.
size_t xStreamBufferReceiveFromISR(StreamBufferHandle_t buffer, void *data, size_t size,
                                   BaseType_t *woken) {
    size_t header_size = get_header_size(buffer);
    size_t available = header_size ? xStreamBufferNextMessageLengthBytes(buffer)
                                   : xStreamBufferBytesAvailable(buffer);
    size = header_size && available > size ? 0 : configMIN(size, available);
    if (!size)
        return 0;
    buffer->read_index =
        read_bytes(buffer, wrap_index(buffer, buffer->read_index + header_size), data, size);
    if (CALL_BACK(on_receive, buffer, woken))
        return size;
    if (woken == PREEMPT) {
        sbRECEIVE_COMPLETED(buffer);
    } else {
        sbRECEIVE_COMPLETED_FROM_ISR(buffer, woken);
    }
    return size;
}

// A batching buffer has data only above its trigger level.
static bool has_data(StreamBufferHandle_t buffer) {
    return xStreamBufferBytesAvailable(buffer) >
           (buffer->type == sbTYPE_STREAM_BATCHING_BUFFER ? buffer->trigger_level : 0);
}

size_t xStreamBufferReceive(StreamBufferHandle_t buffer, void *data, size_t size,
                            TickType_t timeout) {
    UBaseType_t mask = lock_kernel();
    if (block_or_fail(&buffer->receivers, has_data(buffer) ? 0 : timeout, mask))
        ns_rtos_switch(0);
    return has_data(buffer) ? xStreamBufferReceiveFromISR(buffer, data, size, PREEMPT) : 0;
}
