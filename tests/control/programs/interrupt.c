// An interrupt handler throws and catches at every moment of the main line's doing the same.
#include "../../boards/storm_timer.h"
#include "expect.h"

#include <nostack/control.h>

static volatile unsigned interrupts, mistakes;

static void touch(const unsigned *word) {
    if (!*word)
        mistakes++;
}

APART static void send(unsigned word) {
    unsigned kept __attribute__((cleanup(touch))) = word;
    NS_THROW(unsigned, word);
}

static void round_trip(unsigned word) {
    NS_TRY {
        send(word);
    }
    NS_CATCH(unsigned, caught) {
        if (caught != word)
            mistakes++;
    }
    NS_END_TRY;
}

TIMER_HANDLER {
    timer_stop();
    round_trip(1);
    interrupts++;
}

int main(void) {
    for (unsigned turn = 0; turn < 400; turn++) {
        timer_start(turn + 20);
        while (interrupts == turn)
            round_trip(2);
    }
    EXPECT(!mistakes);
    puts("ok");
}
