// Message buffers: stream buffers that store a length before each message.
#ifndef FREERTOS_MESSAGE_BUFFER_H
#define FREERTOS_MESSAGE_BUFFER_H

#include "stream_buffer.h"

typedef StreamBufferHandle_t MessageBufferHandle_t;

#define xMessageBufferCreate(size)                                                                 \
    xStreamBufferGenericCreate(size, 0, sbTYPE_MESSAGE_BUFFER, NULL, NULL)
#define xMessageBufferCreateStatic(size, storage, buffer)                                          \
    xStreamBufferGenericCreateStatic(size, 0, sbTYPE_MESSAGE_BUFFER, storage, buffer, NULL, NULL)
#define xMessageBufferCreateWithCallback(size, on_send, on_receive)                                \
    xStreamBufferGenericCreate(size, 0, sbTYPE_MESSAGE_BUFFER, on_send, on_receive)
#define xMessageBufferCreateStaticWithCallback(size, storage, buffer, on_send, on_receive)         \
    xStreamBufferGenericCreateStatic(size, 0, sbTYPE_MESSAGE_BUFFER, storage, buffer, on_send,     \
                                     on_receive)
#define vMessageBufferDelete vStreamBufferDelete
#define xMessageBufferGetStaticBuffers xStreamBufferGetStaticBuffers
#define xMessageBufferReset xStreamBufferReset
#define xMessageBufferResetFromISR xStreamBufferResetFromISR
#define xMessageBufferSend xStreamBufferSend
#define xMessageBufferSendFromISR xStreamBufferSendFromISR
#define xMessageBufferReceive xStreamBufferReceive
#define xMessageBufferReceiveFromISR xStreamBufferReceiveFromISR
#define xMessageBufferSendCompletedFromISR xStreamBufferSendCompletedFromISR
#define xMessageBufferReceiveCompletedFromISR xStreamBufferReceiveCompletedFromISR
#define xMessageBufferSpacesAvailable xStreamBufferSpacesAvailable
#define xMessageBufferIsEmpty xStreamBufferIsEmpty
#define xMessageBufferIsFull xStreamBufferIsFull
#define xMessageBufferSpaceAvailable xStreamBufferSpacesAvailable
#define xMessageBufferNextLengthBytes xStreamBufferNextMessageLengthBytes

#endif
