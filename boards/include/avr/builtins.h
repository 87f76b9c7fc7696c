/* Every file has these functions already, from avr-gcc-builtins.h, and avr-libc's prototypes of
 * them have other parameter types. */
