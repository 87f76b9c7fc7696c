// What the linker and the start-up code see: aliases, weak symbols, constructors and assembly.
#include <stdio.h>
#include <stdlib.h>

int triple(int x);
int triple(int x) {
    return 3 * x;
}
int thrice(int x) __attribute__((alias("triple")));
extern int absent(int) __attribute__((weak));

int fallback(int x);
__attribute__((weak)) int fallback(int x) {
    return thrice(x) + 1;
}

int never_written;
#ifdef __AVR__
static int counter = 4;
#else
static _Thread_local int counter = 4;
#endif

__attribute__((constructor)) static void first(void) {
    printf("constructor %d\n", triple(counter++));
}

__attribute__((constructor(300))) static void earlier(void) {
    printf("earlier %d\n", counter++);
}

__attribute__((constructor(200))) static void earliest(void) {
    printf("earliest %d\n", counter++);
}

__attribute__((destructor(200))) static void latest(void) {
    printf("latest %d\n", counter);
}

__attribute__((destructor)) static void last(void) {
    printf("destructor %d\n", fallback(counter));
}

static void at_exit(void) {
    printf("atexit %d\n", thrice(counter++));
}

static void leave(const int *value) {
    printf("cleanup %d\n", triple(*value));
}

static int assembly(int x) {
    int through;
    __asm__ volatile("" : "=r"(through) : "0"(x));
    x = triple(x);
    __asm__ goto("" : "+r"(through) : : : other);
    return triple(x) + through;
other:
    return triple(through);
}

#ifdef __i386__
#define STDCALL __attribute__((stdcall))
#define FASTCALL __attribute__((fastcall))
#else
#define STDCALL
#define FASTCALL
#endif

static STDCALL int popping(int a, long long b, int c) {
    return triple(a) + (int)(b >> 32) - c;
}

static FASTCALL int in_registers(int a, int b, int c) {
    return popping(a, (long long)b << 32, c);
}

int main(void) {
    __attribute__((cleanup(leave))) int scoped = 2;
    atexit(at_exit);
    int(STDCALL *volatile pointer)(int, long long, int) = popping;
    int (*volatile alias)(int) = thrice;
    printf("%d %d %d\n", absent ? absent(1) : fallback(1), assembly(scoped), alias(5));
    printf("%d\n", __builtin_constant_p(never_written));
    printf("%d %d\n", pointer(1, 2LL << 32, 3), in_registers(4, 5, 6));
    return 0;
}
