#include "../plain.h"

#define STB_RECT_PACK_IMPLEMENTATION
#include <stb/stb_rect_pack.h>

void set_up(void) {
}

uint32_t work(void) {
    enum {
        COUNT = ITEMS / 4,
        SIDE = 256
    };
    static stbrp_rect boxes[COUNT];
    static stbrp_node nodes[SIDE];
    for (int i = 0; i < COUNT; i++)
        boxes[i] = (stbrp_rect){.id = i, .w = 2 + random_below(14), .h = 2 + random_below(14)};
    stbrp_context packer;
    stbrp_init_target(&packer, SIDE, SIDE, nodes, SIDE);
    uint32_t sum = stbrp_pack_rects(&packer, boxes, COUNT);
    for (int i = 0; i < COUNT; i++)
        sum = mix(mix(sum, boxes[i].x), boxes[i].y);
    return sum;
}
