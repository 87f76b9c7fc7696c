// Cortex-M: the urgent level, on PendSV at the lowest priority.
#include "nvic.h"

#define SYSTEM_PRIORITIES NS_REGISTER(0xe000ed20)
#define PENDSV_LOWEST (0xffU << 16)

static ns_level urgent;

void PendSV_Handler(void);

ns_scheduler *ns_urgent(void) {
    SYSTEM_PRIORITIES |= PENDSV_LOWEST;
    return ns_level_add(&urgent, NS_PENDSV);
}

void PendSV_Handler(void) {
    ns_level_run(&urgent);
}
