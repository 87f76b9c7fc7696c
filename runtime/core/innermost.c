// Apart from the cursor, so that a program with no tables can link it.
#include "trace.h"

NS_PER_THREAD const ns_activation *ns_innermost;
