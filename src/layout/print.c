// Prints the frame layout, for --print-after=layout.
#include "layout/layout.h"

#include <inttypes.h>

void layout_print(const ProgramLayout *layout, FILE *stream) {
    static const char *const areas[] = {"work", "task", "pool"};
    EACH (const PlannedFunction *, function, layout->program->functions) {
        const Frame *frame = layout_get_frame(layout, function);
        fprintf(stream, "function %u %s: work %" PRIu64 ", task %" PRIu64 ", pool %" PRIu64 "\n",
                function->index, function->name, frame->uses[AREA_WORK].size,
                frame->uses[AREA_TASK].size, frame->pool_bytes);
        EACH (const FrameSlot *, slot, frame->slots) {
            fprintf(stream, "  %s+%" PRIu64 ", %" PRIu64 " bytes: %s, live", areas[slot->area],
                    slot->offset, slot->size, slot->name);
            for (guint i = 0; i < slot->live->len; i++) {
                Interval interval = g_array_index(slot->live, Interval, i);
                fprintf(stream, " [%" PRIu64 ", %" PRIu64 ")", interval.from, interval.to);
            }
            fputc('\n', stream);
        }
    }
}
