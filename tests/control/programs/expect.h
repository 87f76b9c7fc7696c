#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
