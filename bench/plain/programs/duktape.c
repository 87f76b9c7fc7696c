#include "../plain.h"

#include <duktape.h>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
    "var items = [];\n"
    "for (var i = 0; i < 300; i++) items.push({name: 'item' + i * 7919 % 300, size: fib(i % "
    "10)});\n"
    "items.sort(function (a, b) { return a.name < b.name ? -1 : 1; });\n"
    "var text = JSON.stringify(items).replace(/m(\\d+)/g, function (all, n) { return n * 2; });\n"
    "try { null.x; } catch (error) { text += error.name; }\n"
    "text + JSON.parse(text.slice(0, -9)).length;\n";

void set_up(void) {
}

uint32_t work(void) {
    duk_context *context = duk_create_heap_default();
    require(duk_peval_string(context, script) == 0);
    const char *result = duk_get_string(context, -1);
    uint32_t sum = digest(result, strlen(result));
    duk_destroy_heap(context);
    return sum;
}
