// Results, and conversions between ticks and milliseconds.
#ifndef PROJDEFS_H
#define PROJDEFS_H

typedef void (*TaskFunction_t)(void *argument);

#define pdFALSE ((BaseType_t)0)
#define pdTRUE ((BaseType_t)1)
#define pdFAIL pdFALSE
#define pdPASS pdTRUE
#define errQUEUE_EMPTY pdFALSE
#define errQUEUE_FULL pdFALSE
#define errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY (-1)

#ifndef pdMS_TO_TICKS
#define pdMS_TO_TICKS(milliseconds)                                                                \
    ((TickType_t)((uint64_t)(milliseconds) * (configTICK_RATE_HZ) / 1000U))
#endif
#ifndef pdTICKS_TO_MS
#define pdTICKS_TO_MS(ticks) ((TickType_t)((uint64_t)(ticks) * 1000U / (configTICK_RATE_HZ)))
#endif

#endif
