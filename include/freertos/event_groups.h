// Event groups. The low 24 bits of a group are the application's.
#ifndef EVENT_GROUPS_H
#define EVENT_GROUPS_H

#include "timers.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EventGroupDef_t *EventGroupHandle_t;
typedef TickType_t EventBits_t;

EventGroupHandle_t xEventGroupCreate(void);
EventGroupHandle_t xEventGroupCreateStatic(StaticEventGroup_t *group);
BaseType_t xEventGroupGetStaticBuffer(EventGroupHandle_t group, StaticEventGroup_t **buffer);
void vEventGroupDelete(EventGroupHandle_t group);

EventBits_t xEventGroupWaitBits(EventGroupHandle_t group, EventBits_t bits, BaseType_t clears,
                                BaseType_t needs_all, TickType_t timeout);
EventBits_t xEventGroupSync(EventGroupHandle_t group, EventBits_t bits_to_set, EventBits_t bits,
                            TickType_t timeout);
EventBits_t xEventGroupSetBits(EventGroupHandle_t group, EventBits_t bits);
EventBits_t xEventGroupClearBits(EventGroupHandle_t group, EventBits_t bits);
EventBits_t xEventGroupGetBitsFromISR(EventGroupHandle_t group);
#define xEventGroupGetBits(group) xEventGroupGetBitsFromISR(group)

// The timer task makes these changes.
BaseType_t xEventGroupSetBitsFromISR(EventGroupHandle_t group, EventBits_t bits, BaseType_t *woken);
BaseType_t xEventGroupClearBitsFromISR(EventGroupHandle_t group, EventBits_t bits);

UBaseType_t uxEventGroupGetNumber(void *group);
void vEventGroupSetNumber(void *group, UBaseType_t number);

#ifdef __cplusplus
}
#endif

#endif
