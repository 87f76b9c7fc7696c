// Runs the JavaScript in its argument on Duktape, and prints the result or the error.
#include <duktape.h>
#include <stdio.h>

int main(int argc, char **argv) {
    duk_context *context = duk_create_heap_default();
    for (int i = 1; i < argc; i++) {
        int failed = duk_peval_string(context, argv[i]);
        printf("%d %s\n", failed, duk_safe_to_string(context, -1));
    }
    duk_destroy_heap(context);
    return 0;
}
