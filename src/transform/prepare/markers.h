// The marks that nostack's headers leave in a program: memory for tasks, limits and bounds.
#pragma once

#include "ir/ir.h"
#include "target/settings.h"

// Turns annotations into forms that survive the optimizer. False after printing errors.
bool markers_prepare(Ir *ir, const Settings *settings);

// An NS_TASK_MEMORY, whose size is not known before the plan.
typedef struct {
    IrValue memory; // an alloca or a global
    IrValue marker; // the call that says so
    IrValue function;
    uint64_t count;
} TaskMemoryMarker;

// Holds the markers of static memory. It is never called, but external so that the optimizer keeps
// it.
#define STATIC_MARKERS "ns.static_markers"
TaskMemoryMarker markers_get_task_memory(IrValue marker);
// Gives the memory its real size, and removes the marker. Returns the new alloca or global.
IrValue markers_size_task_memory(Ir *ir, const TaskMemoryMarker *memory, uint64_t size,
                                 unsigned alignment);

// The function attribute that NS_TASK_LIMIT sets.
#define TASK_LIMIT_ATTRIBUTE "nostack-task-limit"

// Declares a bound, and keeps the function from being inlined, so that the bound has a meaning.
void markers_set_bound(IrValue function, const char *attribute, uint64_t number);
// The number in a function attribute, or 0.
uint64_t markers_get_number(const Ir *ir, IrValue function, const char *attribute);
// Removes the function that holds the markers of static memory, once they are all sized.
void markers_finish(Ir *ir);
