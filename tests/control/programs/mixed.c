// With mixed.cpp: each language's exceptions pass through the other's frames.
#include "expect.h"

#include <nostack/control.h>

int through_cxx(void (*inner)(void));
void throw_in_cxx(void);
int catch_in_cxx(void (*inner)(void));

static int finished;

static void throw_in_c(void) {
    NS_THROW(long, 42);
}

static void through_c(void) {
    NS_TRY {
        throw_in_cxx();
    }
    NS_CATCH_ANY {
        EXPECT(0);
    }
    NS_FINALLY {
        NS_TRY {
            throw_in_c();
        }
        NS_CATCH_ANY {
            finished++;
        }
        NS_END_TRY;
    }
    NS_END_TRY;
}

int main(void) {
    NS_TRY {
        through_cxx(throw_in_c);
    }
    NS_CATCH(long, number) {
        EXPECT(number == 42 && through_cxx(NULL) == 3);
        finished++;
    }
    NS_END_TRY;
    EXPECT(catch_in_cxx(through_c) == 7 && finished == 2);
    puts("ok");
}

void throw_and_catch_in_c(void) {
    NS_TRY {
        NS_THROW(long, 1);
    }
    NS_CATCH_ANY {
    }
    NS_END_TRY;
}
