// The frequency of an Arduino's core.
#include <stdint.h>

const uint32_t ns_core_hertz = 16000000;
