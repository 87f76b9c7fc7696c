#include "../plain.h"

// The BSD interface of libiberty's regex.c, which no installed header declares.
char *xre_comp(const char *pattern);
int xre_exec(const char *text);

static char *text;

void set_up(void) {
    text = make_text();
    for (char *end = text; (end = strchr(end, '\n'));)
        *end++ = 0;
}

uint32_t work(void) {
    uint32_t sum = 0;
    require(!xre_comp("\\(call\\|return\\) +\\([a-z_]+[0-9]* \\)+\\((\\|[0-9.]+\\)"));
    for (const char *line = text; line < text + TEXT_SIZE; line += strlen(line) + 1)
        sum = mix(sum, xre_exec(line));
    return sum;
}
