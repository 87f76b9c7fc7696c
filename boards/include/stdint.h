/* clang's freestanding header makes each fast type the same as the least one, and gcc's does not.
 */
#if !__STDC_HOSTED__ && defined(__NOSTACK_GCC_STDINT__)
#include __NOSTACK_GCC_STDINT__
#else
#include_next <stdint.h>
#endif
