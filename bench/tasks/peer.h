// What each peer implements, and the data that main.c shares with it. The logic of every workload
// is in blocking.h; the other peers say the same in their own terms, and must give the same
// results.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tree {
    const struct tree *left, *right;
    uint64_t value;
} tree;

typedef struct {
    const char *name;
    uint32_t id, reading_count, readings[4];
} record;

extern uint64_t mailbox; // the value that crosses each suspension
extern uint64_t result;
extern uint32_t path; // bit n chooses between the two call sites of level n
extern bool lingers;  // the deepest level keeps yielding
extern bool repeats;  // the task descends again after returning

// These give the sum of what was yielded.
uint64_t run_nested(int depth, uint64_t resumes); // depth is 1, 8 or 16; the task is then ended
uint64_t run_tree(const tree *root);
uint64_t run_writer(const record *records, size_t count);
uint64_t run_lifetimes(uint64_t count);

void run_decoder(const uint8_t *bytes, size_t size);

// The first gives the bytes that each task takes, with its handle.
size_t make_crowd(size_t count);
uint64_t run_crowd(size_t count);

// Hides from the optimiser which task a pointer stands for, so that each resume is a real call.
#define OPAQUE(pointer) __asm__ volatile("" : "+r"(pointer))

#ifdef __cplusplus
}
#endif
