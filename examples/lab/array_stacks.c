// Recursion as BASIC programmers wrote it. GOSUB stacks only return addresses, so the program keeps
// its own stack for each variable, and no local is needed after a call.
//     nostack lab array_stacks.c --convention return-stack
#include <stdio.h>

int disks[8], from[8], to[8];
int top;

void hanoi(int count, int source, int target) {
    if (count == 0)
        return;
    top++;
    disks[top] = count;
    from[top] = source;
    to[top] = target;
    hanoi(disks[top] - 1, from[top], 6 - from[top] - to[top]);
    printf("disk %d from %d to %d\n", disks[top], from[top], to[top]);
    hanoi(disks[top] - 1, 6 - from[top] - to[top], to[top]);
    top--;
}

int main(void) {
    hanoi(3, 1, 3);
    return 0;
}
