// Copied blocks. The heap is a fixed one, so that the test can see that all is given back.
#include "expect.h"

#include <Block.h>
#include <errno.h>
#include <nostack/bounds.h>
#include <nostack/control.h>
#include <nostack/heap.h>
#include <nostack/task.h>

NS_HEAP(heap, 8000);
NS_HEAP_AS_MALLOC(heap);

typedef int (^Step)(int);

APART static void make_pair(Step *add, Step *read) {
    __block int total = 1;
    *add = Block_copy(^(int more) {
      return total += more;
    });
    *read = Block_copy(^(int scale) {
      return total * scale;
    });
    total += 10;
}

APART static Step compose(Step outer, Step inner) {
    return Block_copy(^NS_MAX_DEPTH(12)(int x) {
      return outer(inner(x));
    });
}

APART static void abandon(void) {
    __block int shared = 0;
    Block_release(Block_copy(^{
      shared++;
    }));
    NS_THROW(int, shared);
}

static void task(void *result) {
    __block int turns = 0;
    Step wait = ^(int times) {
      for (; turns < times; turns++)
          ns_suspend();
      return turns;
    };
    *(int *)result = wait(2) + wait(3);
}

int main(void) {
    Step add, read;
    make_pair(&add, &read);
    EXPECT(add(4) == 15 && read(2) == 30 && Block_copy(read) == read);
    Block_release(add);
    Block_release(read);
    EXPECT(read(1) == 15);

    int step = read(1);
    Step global = ^(int x) {
      return x + 1;
    };
    Step first = compose(read,
                         ^(int x) {
                           return x + step;
                         }),
         second = compose(global, first);
    Block_release(read);
    Block_release(first);
    EXPECT(Block_copy(global) == global && second(1) == 15 * 16 + 1);
    Block_release(second);
    Block_release(global);

    NS_TRY {
        abandon();
    }
    NS_CATCH_ANY {
    }
    NS_END_TRY;

    int result = 0, resumes = 0;
    NS_TASK_MEMORY(memory, task, 1);
    for (ns_task *running = ns_task_init_at(memory, 0, task, &result); ns_resume(running);)
        resumes++;
    EXPECT(result == 5 && resumes == 3);

    ns_heap_usage usage = ns_heap_measure(&heap);
    EXPECT(usage.high_water > 0 && usage.used == 0);
    puts("ok");
}
