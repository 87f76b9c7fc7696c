// The driver's part of --rtos=freertos. The kernel depends on the project's FreeRTOSConfig.h, which
// a link may be unable to find, so it is compiled into the object that calls vTaskStartScheduler.
#pragma once

#include "driver/source.h"
#include "rtos/rtos.h"

// Returns false, after an error, if the source is a file of FreeRTOS's own kernel.
bool rtos_kernel_check_source(const SourceJob *job);

// Adds the kernel to the job's bitcode, if that starts the scheduler. Returns whether it succeeded.
bool rtos_kernel_add(const SourceJob *job);

// Links with `arguments` until the stacks have their sizes, and adds the tasks' memory to them.
void rtos_kernel_reserve_memory(const DriverOptions *options, RtosPlan *plan, GPtrArray *arguments);
