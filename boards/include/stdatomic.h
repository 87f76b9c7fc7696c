/* gcc uses its own header. clang defers to newlib's, which needs these types but omits the include.
 */
#include <stdint.h>

#include_next <stdatomic.h>
