// Stream buffers, for one writer and one reader.
#ifndef STREAM_BUFFER_H
#define STREAM_BUFFER_H

#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct StreamBufferDef_t *StreamBufferHandle_t;
typedef void (*StreamBufferCallbackFunction_t)(StreamBufferHandle_t buffer,
                                               BaseType_t is_in_interrupt, BaseType_t *woken);

#define sbTYPE_STREAM_BUFFER ((BaseType_t)0)
#define sbTYPE_MESSAGE_BUFFER ((BaseType_t)1)
#define sbTYPE_STREAM_BATCHING_BUFFER ((BaseType_t)2)

StreamBufferHandle_t xStreamBufferGenericCreate(size_t size, size_t trigger_level, BaseType_t type,
                                                StreamBufferCallbackFunction_t on_send,
                                                StreamBufferCallbackFunction_t on_receive);
StreamBufferHandle_t xStreamBufferGenericCreateStatic(size_t size, size_t trigger_level,
                                                      BaseType_t type, uint8_t *storage,
                                                      StaticStreamBuffer_t *buffer,
                                                      StreamBufferCallbackFunction_t on_send,
                                                      StreamBufferCallbackFunction_t on_receive);
#define xStreamBufferCreate(size, trigger_level)                                                   \
    xStreamBufferGenericCreate(size, trigger_level, sbTYPE_STREAM_BUFFER, NULL, NULL)
#define xStreamBufferCreateStatic(size, trigger_level, storage, buffer)                            \
    xStreamBufferGenericCreateStatic(size, trigger_level, sbTYPE_STREAM_BUFFER, storage, buffer,   \
                                     NULL, NULL)
#define xStreamBufferCreateWithCallback(size, trigger_level, on_send, on_receive)                  \
    xStreamBufferGenericCreate(size, trigger_level, sbTYPE_STREAM_BUFFER, on_send, on_receive)
#define xStreamBufferCreateStaticWithCallback(size, trigger_level, storage, buffer, on_send,       \
                                              on_receive)                                          \
    xStreamBufferGenericCreateStatic(size, trigger_level, sbTYPE_STREAM_BUFFER, storage, buffer,   \
                                     on_send, on_receive)
#define xStreamBatchingBufferCreate(size, trigger_level)                                           \
    xStreamBufferGenericCreate(size, trigger_level, sbTYPE_STREAM_BATCHING_BUFFER, NULL, NULL)
#define xStreamBatchingBufferCreateStatic(size, trigger_level, storage, buffer)                    \
    xStreamBufferGenericCreateStatic(size, trigger_level, sbTYPE_STREAM_BATCHING_BUFFER, storage,  \
                                     buffer, NULL, NULL)
#define xStreamBatchingBufferCreateWithCallback(size, trigger_level, on_send, on_receive)          \
    xStreamBufferGenericCreate(size, trigger_level, sbTYPE_STREAM_BATCHING_BUFFER, on_send,        \
                               on_receive)
#define xStreamBatchingBufferCreateStaticWithCallback(size, trigger_level, storage, buffer,        \
                                                      on_send, on_receive)                         \
    xStreamBufferGenericCreateStatic(size, trigger_level, sbTYPE_STREAM_BATCHING_BUFFER, storage,  \
                                     buffer, on_send, on_receive)
BaseType_t xStreamBufferGetStaticBuffers(StreamBufferHandle_t buffer, uint8_t **storage,
                                         StaticStreamBuffer_t **static_buffer);
void vStreamBufferDelete(StreamBufferHandle_t buffer);
BaseType_t xStreamBufferReset(StreamBufferHandle_t buffer);
#define xStreamBufferResetFromISR xStreamBufferReset

size_t xStreamBufferSend(StreamBufferHandle_t buffer, const void *data, size_t size,
                         TickType_t timeout);
size_t xStreamBufferSendFromISR(StreamBufferHandle_t buffer, const void *data, size_t size,
                                BaseType_t *woken);
size_t xStreamBufferReceive(StreamBufferHandle_t buffer, void *data, size_t size,
                            TickType_t timeout);
size_t xStreamBufferReceiveFromISR(StreamBufferHandle_t buffer, void *data, size_t size,
                                   BaseType_t *woken);
BaseType_t xStreamBufferSendCompletedFromISR(StreamBufferHandle_t buffer, BaseType_t *woken);
BaseType_t xStreamBufferReceiveCompletedFromISR(StreamBufferHandle_t buffer, BaseType_t *woken);

size_t xStreamBufferBytesAvailable(StreamBufferHandle_t buffer);
size_t xStreamBufferSpacesAvailable(StreamBufferHandle_t buffer);
size_t xStreamBufferNextMessageLengthBytes(StreamBufferHandle_t buffer);
BaseType_t xStreamBufferIsEmpty(StreamBufferHandle_t buffer);
BaseType_t xStreamBufferIsFull(StreamBufferHandle_t buffer);
BaseType_t xStreamBufferSetTriggerLevel(StreamBufferHandle_t buffer, size_t trigger_level);

#ifdef __cplusplus
}
#endif

#endif
