// The kernel's heap. A project may define these functions itself.
#ifndef PORTABLE_H
#define PORTABLE_H

#include "portmacro.h"
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PRIVILEGED_DATA
#define PRIVILEGED_FUNCTION

typedef struct HeapRegion {
    uint8_t *pucStartAddress;
    size_t xSizeInBytes;
} HeapRegion_t;

typedef struct xHeapStats {
    size_t xAvailableHeapSpaceInBytes;
    size_t xSizeOfLargestFreeBlockInBytes;
    size_t xSizeOfSmallestFreeBlockInBytes;
    size_t xNumberOfFreeBlocks;
    size_t xMinimumEverFreeBytesRemaining;
    size_t xNumberOfSuccessfulAllocations;
    size_t xNumberOfSuccessfulFrees;
} HeapStats_t;

void *pvPortMalloc(size_t size);
void *pvPortCalloc(size_t count, size_t size);
void vPortFree(void *memory);
size_t xPortGetFreeHeapSize(void);
size_t xPortGetMinimumEverFreeHeapSize(void);
void xPortResetHeapMinimumEverFreeHeapSize(void);
void vPortGetHeapStats(HeapStats_t *statistics);
void vPortDefineHeapRegions(const HeapRegion_t *regions); // only in a project's own heap

#if configUSE_MALLOC_FAILED_HOOK
void vApplicationMallocFailedHook(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
