// a calls b, b calls c, and c calls b. The second call overwrites b's return address, and then b
// and c return to each other for ever.
//     nostack lab static_recursion.c --convention static --force
#include <stdio.h>

void b(int again);

void c(void) {
    b(0);
}

void b(int again) {
    if (again)
        c();
}

void a(void) {
    b(1);
    puts("back in a");
}

int main(void) {
    a();
    return 0;
}
