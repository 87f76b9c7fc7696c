// The frequency of the core of an MPS2 or MPS3 board.
#include <stdint.h>

#if defined NS_BOARD_MPS2_AN505
uint32_t SystemCoreClock = 20000000;
#elif defined NS_BOARD_MPS3_AN547
uint32_t SystemCoreClock = 32000000;
#else
uint32_t SystemCoreClock = 25000000;
#endif
