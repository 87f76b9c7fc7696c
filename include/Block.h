// Blocks, with -fblocks. A block lives in the frame of the function that makes it. Block_copy gives
// a closure on the heap, which outlives that frame and shares its __block variables.
#ifndef NOSTACK_BLOCK_H
#define NOSTACK_BLOCK_H

#ifdef __cplusplus
extern "C" {
#endif

// NULL if there is no memory. Copying a copy only counts one more reference to it.
void *_Block_copy(const void *block);
void _Block_release(const void *block);

#define Block_copy(...) ((__typeof__(__VA_ARGS__))_Block_copy((const void *)(__VA_ARGS__)))
#define Block_release(...) _Block_release((const void *)(__VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif
