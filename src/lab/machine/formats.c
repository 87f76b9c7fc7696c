// printf and scanf. Each conversion is handed to the host's own, so that the text is the same.
#include "lab/machine/internal.h"

#include <ctype.h>

constexpr int MAX_FIELD_WIDTH = 1 << 20;

typedef struct {
    GString *host; // the conversion for the host, up to its length and letter
    int bytes;     // of an integer operand
    bool has_l;
    int precision; // or -1
    char letter;
} FormatConversion;

static int parse_field(LabMachine *machine, const char **at, bool star_is_argument) {
    int64_t number;
    if (**at == '*' && star_is_argument) {
        ++*at;
        number = library_take_int(machine);
    } else {
        number = g_ascii_isdigit(**at) ? g_ascii_strtoll(*at, (char **)at, 10) : 0;
    }
    if (ABS(number) > MAX_FIELD_WIDTH)
        machine_fault(machine, "the lab takes no field wider than %d", MAX_FIELD_WIDTH);
    return number;
}

static void parse_length(const char **at, FormatConversion *conversion) {
    static const struct {
        const char *text;
        int bytes;
    } lengths[] = {{"hh", 1}, {"h", 2}, {"ll", 8}, {"j", 8}, {"l", 4}, {"z", 4}, {"t", 4}, {"", 4}};
    size_t i = 0;
    while (!g_str_has_prefix(*at, lengths[i].text))
        i++;
    conversion->has_l = **at == 'l';
    conversion->bytes = lengths[i].bytes;
    *at += strlen(lengths[i].text);
    conversion->letter = **at;
    *at += **at != '\0';
}

static bool is_one_of(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

[[noreturn]] static void reject_conversion(LabMachine *machine, const char *function,
                                           FormatConversion conversion) {
    machine_fault(machine, "the lab's %s has no conversion '%%%s%c'", function,
                  conversion.has_l ? "l" : "",
                  g_ascii_isgraph(conversion.letter) ? conversion.letter : '?');
}

// The formats below are built here from checked parts.
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_conversion(LabMachine *machine, FormatConversion conversion, GString *out) {
    GString *host = conversion.host;
    char letter = conversion.letter;
    g_string_append(host, is_one_of(letter, "diuxXo") ? "ll" : "");
    g_string_append_c(host, letter);
    if (is_one_of(letter, "diuxXo")) {
        int dropped = 64 - 8 * conversion.bytes;
        uint64_t top = (uint64_t)(dropped ? library_take_int(machine) : library_take_long(machine))
                       << dropped;
        g_string_append_printf(out, host->str,
                               is_one_of(letter, "di") ? (long long)top >> dropped
                                                       : (long long)(top >> dropped));
    } else if (is_one_of(letter, "fFeEgGaA")) {
        g_string_append_printf(out, host->str, real_from_bits(library_take_long(machine)));
    } else if (letter == 'c' && !conversion.has_l) {
        g_string_append_printf(out, host->str, library_take_int(machine));
    } else if (letter == 's' && !conversion.has_l) {
        g_autoptr(GString) text =
            machine_read_string(machine, library_take_pointer(machine), conversion.precision);
        g_string_append_printf(out, host->str, text->str);
    } else if (letter == 'p') {
        g_string_append_printf(out, host->str, (void *)(uintptr_t)library_take_pointer(machine));
    } else if (letter == '%') {
        g_string_append_c(out, '%');
    } else {
        reject_conversion(machine, "printf", conversion);
    }
}

GString *format_print(LabMachine *machine) {
    g_autoptr(GString) format =
        machine_read_string(machine, library_take_pointer(machine), SIZE_MAX);
    g_autoptr(GString) host = g_string_new(nullptr);
    GString *out = g_string_new(nullptr);
    for (const char *at = format->str; *at;) {
        if (*at++ != '%') {
            g_string_append_c(out, at[-1]);
            continue;
        }
        FormatConversion conversion = {.host = g_string_assign(host, "%"), .precision = -1};
        while (is_one_of(*at, "-+ #0"))
            g_string_append_c(host, *at++);
        int width = parse_field(machine, &at, true);
        if (width)
            g_string_append_printf(host, "%d", width);
        if (*at == '.') {
            at++;
            conversion.precision = parse_field(machine, &at, true);
        }
        if (conversion.precision >= 0)
            g_string_append_printf(host, ".%d", conversion.precision);
        parse_length(&at, &conversion);
        print_conversion(machine, conversion, out);
    }
    return out;
}

// Returns what fscanf does, and leaves the bytes to store in `value`.
static int scan_conversion(LabMachine *machine, FILE *input, FormatConversion conversion, int width,
                           GString *value) {
    GString *host = conversion.host;
    char letter = conversion.letter;
    int found;
    if (is_one_of(letter, "diuxXo")) {
        long long number = 0;
        g_string_append_printf(host, "ll%c", letter);
        found = fscanf(input, host->str, &number);
        g_string_append_len(value, (char *)&number, conversion.bytes);
    } else if (is_one_of(letter, "fFeEgGaA")) {
        double real = 0; // or a float, in its first bytes
        g_string_append(host, conversion.has_l ? "lf" : "f");
        found = fscanf(input, host->str, &real);
        g_string_append_len(value, (char *)&real, conversion.has_l ? 8 : 4);
    } else if (is_one_of(letter, "sc") && !conversion.has_l) {
        char *text = nullptr;
        int start = 0, end = 0;
        g_string_prepend(host, letter == 's' ? " %n" : "%n");
        g_string_append_printf(host, "m%c%%n", letter);
        if ((found = fscanf(input, host->str, &start, &text, &end)) == 1)
            g_string_append_len(value, text,
                                letter == 's' ? end - start + 1 : MIN(end, MAX(width, 1)));
        free(text);
    } else {
        reject_conversion(machine, "scanf", conversion);
    }
    return found;
}

// Returns 1 if the input matches the format character `expected`, and otherwise 0 or EOF.
static int scan_literal(FILE *input, char expected) {
    int next = getc(input);
    bool space = isspace((guchar)expected);
    while ((space || expected == '%') && isspace(next))
        next = getc(input);
    if (space || next != (guchar)expected)
        ungetc(next, input);
    return space || next == (guchar)expected ? 1 : next == EOF ? EOF : 0;
}

int format_scan(LabMachine *machine, FILE *input) {
    g_autoptr(GString) format =
        machine_read_string(machine, library_take_pointer(machine), SIZE_MAX);
    g_autoptr(GString) host = g_string_new(nullptr);
    g_autoptr(GString) value = g_string_new(nullptr);
    int assigned = 0, found = 1;
    for (const char *at = format->str; *at && found == 1;) {
        bool converts = *at == '%' && at[1] != '%';
        at += *at == '%';
        if (!converts) {
            found = scan_literal(input, *at++);
            continue;
        }
        bool skipped = *at == '*';
        at += skipped;
        FormatConversion conversion = {.host = g_string_assign(host, "%")};
        int width = parse_field(machine, &at, false);
        if (width)
            g_string_append_printf(host, "%d", width);
        parse_length(&at, &conversion);
        found = scan_conversion(machine, input, conversion, width, g_string_truncate(value, 0));
        if (found == 1 && !skipped) {
            machine_write_bytes(machine, library_take_pointer(machine), value->str, value->len);
            assigned++;
        }
    }
    return found == EOF && !assigned ? EOF : assigned;
}
