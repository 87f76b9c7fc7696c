#include "../plain.h"

#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

void set_up(void) {
}

uint32_t work(void) {
    uint32_t sum = 0;
    for (int i = 0; i < ITEMS / 10; i++) {
        char line[96];
        int number = random_below(30000);
        sum =
            mix(sum,
                digest(line, stbsp_snprintf(line, sizeof line, "%6d %-8s %#x", number, "item", i)));
        sum = mix(sum, digest(line, stbsp_snprintf(line, sizeof line, "%.3f %g", number / 7.0,
                                                   number * 1e9)));
    }
    return sum;
}
