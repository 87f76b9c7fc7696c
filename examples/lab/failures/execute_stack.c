// Code and data share one memory, so an array on the stack can be run, unless that is forbidden.
//     nostack lab execute_stack.c --convention cdecl
//     nostack lab execute_stack.c --convention cdecl --protect-stack
int secret = 42;

int main(void) {
    enum {
        PRINT = 1,
        HALT = 7
    };
    void *code[4] = {0, &secret, 0, 0};
    int *cells = (int *)code;
    cells[0] = PRINT;
    cells[2] = HALT;
    void (*run)(void) = (void (*)(void))code;
    run();
    return 0;
}
