#include "../plain.h"

#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

void set_up(void) {
}

uint32_t work(void) {
    float sum = 0;
    for (int i = 0; i < ITEMS / 20; i++) {
        float x = random_below(1000) / 64.0F, y = i / 16.0F;
        sum += stb_perlin_fbm_noise3(x, y, 0.5F, 2, 0.5F, 4) +
               stb_perlin_ridge_noise3(x, y, 1.5F, 2, 0.5F, 1, 4) +
               stb_perlin_turbulence_noise3(x, y, 2.5F, 2, 0.5F, 4);
    }
    return (int32_t)(sum * 1000);
}
