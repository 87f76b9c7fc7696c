// The default heap: first fit over a list of free blocks in address order, which merge when freed.
// It runs with the scheduler suspended, and never masks interrupts for longer than other calls.
#include "kernel.h"

#if configSUPPORT_DYNAMIC_ALLOCATION && defined configTOTAL_HEAP_SIZE
#define NS_WEAK __attribute__((weak))

typedef struct HeapBlock {
    struct HeapBlock *next; // the block itself while it is allocated
    size_t size;            // with this header
} HeapBlock;

#if configAPPLICATION_ALLOCATED_HEAP
extern uint8_t ucHeap[configTOTAL_HEAP_SIZE];
#else
static uint8_t ucHeap[configTOTAL_HEAP_SIZE] __attribute__((aligned(portBYTE_ALIGNMENT)));
#endif

static struct {
    HeapBlock *first_free;
    size_t free_bytes, min_free_bytes, allocation_count, free_count;
    bool is_initialized;
} heap;

static void lock_heap(void) {
    vTaskSuspendAll();
    if (heap.is_initialized)
        return;
    size_t padding = -(uintptr_t)ucHeap % sizeof(HeapBlock);
    heap.free_bytes = heap.min_free_bytes = (sizeof ucHeap - padding) & -sizeof(HeapBlock);
    heap.first_free = (HeapBlock *)(ucHeap + padding);
    *heap.first_free = (HeapBlock){nullptr, heap.free_bytes};
    heap.is_initialized = true;
}

static HeapBlock *get_block_at(HeapBlock *block, size_t offset) {
    return (HeapBlock *)((char *)block + offset);
}

static void *allocate_block(size_t size) {
    HeapBlock **link = &heap.first_free, *block;
    while ((block = *link) && block->size < size)
        link = &block->next;
    if (!block)
        return nullptr;
    *link = block->next;
    if (block->size > size + sizeof *block) {
        *link = get_block_at(block, size);
        **link = (HeapBlock){block->next, block->size - size};
        block->size = size;
    }
    block->next = block;
    heap.free_bytes -= block->size;
    heap.min_free_bytes = configMIN(heap.min_free_bytes, heap.free_bytes);
    heap.allocation_count++;
    return block + 1;
}

NS_WEAK void *pvPortMalloc(size_t size) {
    lock_heap();
    void *memory = size && size < sizeof ucHeap
                       ? allocate_block((size + 2 * sizeof(HeapBlock) - 1) & -sizeof(HeapBlock))
                       : nullptr;
    xTaskResumeAll();
#if configUSE_MALLOC_FAILED_HOOK
    if (!memory)
        vApplicationMallocFailedHook();
#endif
    return memory;
}

static void merge_with_next(HeapBlock *block) {
    if (block->next && get_block_at(block, block->size) == block->next)
        *block = (HeapBlock){block->next->next, block->size + block->next->size};
}

NS_WEAK void vPortFree(void *memory) {
    if (!memory)
        return;
    HeapBlock *block = (HeapBlock *)memory - 1, *previous = nullptr, **link = &heap.first_free;
    NS_REQUIRE(block->next == block, "vPortFree");
    if (configHEAP_CLEAR_MEMORY_ON_FREE)
        __builtin_memset(memory, 0, block->size - sizeof *block);
    lock_heap();
    for (; *link && *link < block; link = &previous->next)
        previous = *link;
    heap.free_bytes += block->size;
    heap.free_count++;
    block->next = *link;
    *link = block;
    merge_with_next(block);
    if (previous)
        merge_with_next(previous);
    xTaskResumeAll();
}

NS_WEAK void *pvPortCalloc(size_t count, size_t size) {
    void *memory = __builtin_mul_overflow(count, size, &size) ? nullptr : pvPortMalloc(size);
    return memory ? __builtin_memset(memory, 0, size) : nullptr;
}

NS_WEAK void vPortGetHeapStats(HeapStats_t *statistics) {
    lock_heap();
    size_t count = 0, smallest = SIZE_MAX, largest = 0;
    for (HeapBlock *block = heap.first_free; block; block = block->next, count++) {
        smallest = configMIN(smallest, block->size);
        largest = configMAX(largest, block->size);
    }
    *statistics =
        (HeapStats_t){heap.free_bytes,       largest,        smallest, count, heap.min_free_bytes,
                      heap.allocation_count, heap.free_count};
    xTaskResumeAll();
}

NS_WEAK size_t xPortGetFreeHeapSize(void) {
    lock_heap();
    xTaskResumeAll();
    return heap.free_bytes;
}

NS_WEAK size_t xPortGetMinimumEverFreeHeapSize(void) {
    lock_heap();
    xTaskResumeAll();
    return heap.min_free_bytes;
}

NS_WEAK void xPortResetHeapMinimumEverFreeHeapSize(void) {
    lock_heap();
    heap.min_free_bytes = heap.free_bytes;
    xTaskResumeAll();
}
#endif
