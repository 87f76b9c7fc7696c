// Formatted output that waits. The C library's printf cannot wait, so it is given one number at a
// time. Only the owner of ns_uart_mutex prints, so the state is static and not in a task.
#include "uart_internal.h"

#include <stdio.h>
#include <string.h>

static struct {
    const char *format;
    const char *text; // the piece to send, and the spaces around it
    size_t size, spaces_before, spaces_after;
    int total;
    char digits[40];
} printer;

typedef struct {
    char flags[6];
    int width, precision; // a negative width pads on the right; a negative precision is none
    char length[3], specifier;
} conversion_spec;

static void read_characters(char *buffer, size_t size, const char *accepted) {
    for (; *printer.format && strchr(accepted, *printer.format); printer.format++)
        if (strlen(buffer) < size - 1)
            buffer[strlen(buffer)] = *printer.format;
}

static int read_count(va_list *arguments) {
    if (*printer.format == '*')
        return printer.format++, va_arg(*arguments, int);
    int count = 0;
    while (*printer.format >= '0' && *printer.format <= '9')
        count = count * 10 + *printer.format++ - '0';
    return count;
}

static void read_conversion(conversion_spec *parsed, va_list *arguments) {
    read_characters(parsed->flags, sizeof parsed->flags, "-+ #0");
    parsed->width = read_count(arguments);
    if (parsed->width > 0 && strchr(parsed->flags, '-'))
        parsed->width = -parsed->width;
    parsed->precision = *printer.format == '.' ? (printer.format++, read_count(arguments)) : -1;
    read_characters(parsed->length, sizeof parsed->length, "hljzt");
    parsed->specifier = *printer.format++;
}

// Spaces are added here, so that a field may be of any width; zeros are the library's to add.
static int format_number(const conversion_spec *parsed, va_list *arguments) {
    char format[32], width[8] = "", precision[8] = "";
    if (parsed->width > 0 && strchr(parsed->flags, '0'))
        snprintf(width, sizeof width, "%d", parsed->width);
    if (parsed->precision >= 0)
        snprintf(precision, sizeof precision, ".%d", parsed->precision);
    snprintf(format, sizeof format, "%%%s%s%s%s%c", parsed->flags, width, precision, parsed->length,
             parsed->specifier);
#define FORMAT_AS(type)                                                                            \
    snprintf(printer.digits, sizeof printer.digits, format, va_arg(*arguments, type))
    if (strchr("aAeEfFgG", parsed->specifier))
        return FORMAT_AS(double);
    if (parsed->specifier == 'p')
        return FORMAT_AS(void *);
    if (!strchr("diouxXc", parsed->specifier))
        return -1;
    if (parsed->length[0] == 'j' || parsed->length[1] == 'l')
        return FORMAT_AS(long long);
    if (parsed->length[0] == 'l')
        return FORMAT_AS(long);
    if (parsed->length[0] == 'z' || parsed->length[0] == 't')
        return FORMAT_AS(size_t);
    return FORMAT_AS(int);
}

static bool format_conversion(va_list *arguments) {
    conversion_spec parsed = {};
    read_conversion(&parsed, arguments);
    if (!parsed.specifier || (parsed.length[0] && strchr("cs", parsed.specifier)))
        return false;
    if (parsed.specifier == '%') {
        printer.text = "%";
        printer.size = 1;
    } else if (parsed.specifier == 's') {
        printer.text = va_arg(*arguments, const char *);
        printer.text = printer.text ? printer.text : "(null)";
        for (printer.size = 0;
             printer.size != (size_t)parsed.precision && printer.text[printer.size];)
            printer.size++;
    } else {
        printer.text = printer.digits;
        if ((printer.size = (size_t)format_number(&parsed, arguments)) >= sizeof printer.digits)
            return false;
    }
    size_t width = parsed.width < 0 ? -(size_t)parsed.width : (size_t)parsed.width;
    if (width > printer.size)
        *(parsed.width < 0 ? &printer.spaces_after : &printer.spaces_before) = width - printer.size;
    return true;
}

static bool format_next_piece(va_list *arguments) {
    if (*printer.format == '%')
        return printer.format++, format_conversion(arguments);
    for (printer.text = printer.format; *printer.format && *printer.format != '%'; printer.format++)
        printer.size++;
    return true;
}

// Returns the next bytes to send, or nullptr.
static const char *get_next_bytes(va_list *arguments, size_t *size) {
    while (!printer.spaces_before && !printer.size && !printer.spaces_after) {
        if (!*printer.format)
            return nullptr;
        if (!format_next_piece(arguments)) {
            printer.total = -1;
            return nullptr;
        }
    }
    if (!printer.spaces_before && printer.size) {
        *size = printer.size;
        printer.size = 0;
        return printer.text;
    }
    --*(printer.spaces_before ? &printer.spaces_before : &printer.spaces_after);
    *size = 1;
    return " ";
}

static int print_all(const char *format, va_list *arguments) {
    NS_LOCK(&ns_uart_mutex);
    memset(&printer, 0, sizeof printer);
    printer.format = format;
    for (;;) {
        size_t size;
        const char *bytes = get_next_bytes(arguments, &size);
        if (!bytes)
            return printer.total;
        printer.total += (int)size;
        ns_uart_send(bytes, size, NS_FOREVER);
    }
}

int ns_uart_vprintf(const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int total = print_all(format, &copy);
    va_end(copy);
    return total;
}

int ns_uart_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int total = print_all(format, &arguments);
    va_end(arguments);
    return total;
}
