#include "../plain.h"

static char text[TEXT_SIZE];

static char *write_expression(char *end, int depth) {
    if (depth == 0 || (depth < 8 && random_below(4) == 0)) {
        *end = '0' + random_below(10);
        return end + 1;
    }
    if (random_below(8) == 0)
        *end++ = '-';
    *end = '(';
    end = write_expression(end + 1, depth - 1);
    *end = "+-*^"[random_below(4)];
    end = write_expression(end + 1, depth - 1);
    *end = ')';
    return end + 1;
}

void set_up(void) {
    write_expression(text, 11);
}

static uint32_t expression(const char **at);

static uint32_t factor(const char **at) {
    char first = *(*at)++;
    if (first == '-')
        return -factor(at);
    if (first != '(')
        return first - '0';
    uint32_t value = expression(at);
    require(*(*at)++ == ')');
    return value;
}

static uint32_t product(const char **at) {
    uint32_t value = factor(at);
    while (**at == '*') {
        ++*at;
        value *= factor(at);
    }
    return value;
}

static uint32_t sum(const char **at) {
    uint32_t value = product(at);
    while (**at == '+' || **at == '-')
        value += *(*at)++ == '+' ? product(at) : -product(at);
    return value;
}

static uint32_t expression(const char **at) {
    uint32_t value = sum(at);
    while (**at == '^') {
        ++*at;
        value ^= sum(at);
    }
    return value;
}

uint32_t work(void) {
    const char *at = text;
    return expression(&at);
}
