// List-directed output with gfortran's spacing and digits, which the standard leaves open. The
// front end sends such statements here, and they are forwarded to flang's library as plain text.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// As in ISO_Fortran_binding.h, with flang's codes.
enum {
    INTEGER_1 = 7,
    INTEGER_8 = 10,
    LOGICAL_2 = 13,
    LOGICAL_8 = 15,
    REAL_4 = 27,
    REAL_10 = 29,
    COMPLEX_4 = 34,
    COMPLEX_10 = 36,
    LOGICAL_1 = 39,
    CHARACTER = 40,
    MOST_DIMENSIONS = 15,
    MAX_TEXT = 128,
};

typedef struct {
    const char *base;
    size_t element_size;
    int version;
    unsigned char rank, type, attribute, extra;
    struct {
        ptrdiff_t lowest, count, stride;
    } dimensions[MOST_DIMENSIONS];
} Descriptor;

// A byte of the caller's, for one statement.
typedef enum __attribute__((packed)) {
    LEFT_TO_FLANG,
    AFTER_TEXT,
    NEEDS_SPACE,
} State;

#define FLANG(name) _FortranAio##name
void *FLANG(BeginInquireUnit)(int unit, const char *file, int line);
bool FLANG(InquireCharacter)(void *statement, uint64_t keyword, char *answer, size_t size);
void *FLANG(BeginExternalListOutput)(int unit, const char *file, int line);
void *FLANG(BeginExternalFormattedOutput)(const char *format, size_t length, void *unused, int unit,
                                          const char *file, int line);
void *FLANG(BeginInternalFormattedOutput)(char *text, size_t size, const char *format,
                                          size_t length, void *unused, void *scratch,
                                          size_t scratch_size, const char *file, int line);
void *FLANG(BeginInternalListOutput)(char *text, size_t size, void *scratch, size_t scratch_size,
                                     const char *file, int line);
bool FLANG(OutputAscii)(void *statement, const char *text, size_t length);
bool FLANG(OutputDescriptor)(void *statement, const Descriptor *item);
int FLANG(EndIoStatement)(void *statement);

static const char as_text[] = "(*(A))";

// Whether OPEN chose quotes, a decimal comma, plus signs or a way to round.
static bool has_modes(int unit, const char *file, int line) {
    static const char *const keywords[] = {"DELIM", "DECIMAL", "SIGN", "ROUND"};
    void *inquiry = FLANG(BeginInquireUnit)(unit, file, line);
    bool found = false;
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        uint64_t hash = 1;
        for (const char *letter = keywords[i]; *letter; letter++)
            hash = 26 * hash + (*letter - 'A');
        char answer[] = " ...";
        FLANG(InquireCharacter)(inquiry, hash, answer + 1, 3);
        found |= strstr(" APO QUO COM PLU UP  DOW ZER", answer) != NULL;
    }
    FLANG(EndIoStatement)(inquiry);
    return found;
}

void *nostack_list_BeginExternalListOutput(State *state, int unit, const char *file, int line) {
    *state = has_modes(unit, file, line) ? LEFT_TO_FLANG : NEEDS_SPACE;
    return *state == LEFT_TO_FLANG ? FLANG(BeginExternalListOutput)(unit, file, line)
                                   : FLANG(BeginExternalFormattedOutput)(as_text, strlen(as_text),
                                                                         NULL, unit, file, line);
}

void *nostack_list_BeginInternalListOutput(State *state, char *text, size_t size, void *scratch,
                                           size_t scratch_size, const char *file, int line) {
    *state = NEEDS_SPACE;
    return FLANG(BeginInternalFormattedOutput)(text, size, as_text, strlen(as_text), NULL, scratch,
                                               scratch_size, file, line);
}

typedef struct {
    int width, digits, exponent_digits;
} Precision;

static const Precision precisions[] = {{16, 9, 2}, {25, 17, 3}, {30, 21, 4}};

// Returns the blanks that follow it in place of an exponent.
static int write_real(char *text, const char *at, int kind, bool is_part) {
    Precision precision = precisions[kind];
    long double value = kind == 0   ? *(const float *)at
                        : kind == 1 ? *(const double *)at
                                    : *(const long double *)at;
    if (!isfinite(value)) {
        snprintf(text, MAX_TEXT, "%s", isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return 0;
    }
    snprintf(text, MAX_TEXT, "%.*LE", precision.digits - 1, value);
    int exponent = (int)strtol(strchr(text, 'E') + 1, NULL, 10);
    if (exponent >= -1 && exponent < precision.digits) {
        snprintf(text, MAX_TEXT, "%#.*Lf", precision.digits - 1 - exponent, value);
        return precision.exponent_digits + 2;
    }
    if (is_part) // of a complex number, which has a digit more
        snprintf(text, MAX_TEXT, "%.*LE", precision.digits, value);
    char *mark = strchr(text, 'E');
    snprintf(mark, MAX_TEXT / 2, "E%+0*ld", precision.exponent_digits + 1,
             strtol(mark + 1, NULL, 10));
    return 0;
}

static long long read_integer(const char *at, size_t size) {
    return size == 1   ? *(const int8_t *)at
           : size == 2 ? *(const int16_t *)at
           : size == 4 ? *(const int32_t *)at
                       : *(const int64_t *)at;
}

// Returns the length of the text.
static int write_number(char *text, const Descriptor *item, const char *at) {
    static const int integer_widths[] = {4, 6, 11, 20};
    char first[MAX_TEXT], second[MAX_TEXT];
    int type = item->type;
    if (type >= INTEGER_1 && type <= INTEGER_8)
        return snprintf(text, MAX_TEXT, "%*lld", integer_widths[type - INTEGER_1],
                        read_integer(at, item->element_size));
    if (type == LOGICAL_1 || (type >= LOGICAL_2 && type <= LOGICAL_8))
        return snprintf(text, MAX_TEXT, "%c", read_integer(at, item->element_size) ? 'T' : 'F');
    if (type >= REAL_4 && type <= REAL_10) {
        int blanks = write_real(first, at, type - REAL_4, false);
        return snprintf(text, MAX_TEXT, "%*s%*s", precisions[type - REAL_4].width - blanks, first,
                        blanks, "");
    }
    if (type >= COMPLEX_4 && type <= COMPLEX_10) {
        write_real(first, at, type - COMPLEX_4, true);
        write_real(second, at + item->element_size / 2, type - COMPLEX_4, true);
        int padding =
            2 * precisions[type - COMPLEX_4].width - (int)(strlen(first) + strlen(second));
        return snprintf(text, MAX_TEXT, "%*s(%s,%s)", padding > 0 ? padding : 0, "", first, second);
    }
    // Kinds that C does not have keep flang's digits.
    void *statement = FLANG(BeginInternalListOutput)(text, MAX_TEXT, NULL, 0, __FILE__, __LINE__);
    FLANG(OutputDescriptor)(statement, &(Descriptor){at, item->element_size, .type = item->type});
    FLANG(EndIoStatement)(statement);
    int length = MAX_TEXT;
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

static bool write_element(State *state, void *statement, const Descriptor *item, const char *at) {
    bool is_text = item->type >= CHARACTER, needs_space = !is_text || *state == NEEDS_SPACE;
    *state = is_text ? AFTER_TEXT : NEEDS_SPACE;
    if (needs_space && !FLANG(OutputAscii)(statement, " ", 1))
        return false;
    char text[MAX_TEXT];
    return is_text ? FLANG(OutputDescriptor)(
                         statement, &(Descriptor){at, item->element_size, .type = item->type})
                   : FLANG(OutputAscii)(statement, text, write_number(text, item, at));
}

bool nostack_list_OutputDescriptor(State *state, void *statement, const Descriptor *item) {
    if (*state == LEFT_TO_FLANG)
        return FLANG(OutputDescriptor)(statement, item);
    ptrdiff_t count = 1;
    for (int i = 0; i < item->rank; i++)
        count *= item->dimensions[i].count;
    for (ptrdiff_t element = 0; element < count; element++) {
        const char *at = item->base;
        for (ptrdiff_t i = 0, rest = element; i < item->rank; rest /= item->dimensions[i++].count)
            at += rest % item->dimensions[i].count * item->dimensions[i].stride;
        if (!write_element(state, statement, item, at))
            return false;
    }
    return true;
}

#define SCALAR(name, code, address, size, ...)                                                     \
    bool nostack_list_Output##name(State *state, void *statement, __VA_ARGS__) {                   \
        return nostack_list_OutputDescriptor(                                                      \
            state, statement, &(Descriptor){(const char *)(address), size, .type = (code)});       \
    }
SCALAR(Integer8, INTEGER_1, &value, sizeof value, int8_t value)
SCALAR(Integer16, INTEGER_1 + 1, &value, sizeof value, int16_t value)
SCALAR(Integer32, INTEGER_1 + 2, &value, sizeof value, int32_t value)
SCALAR(Integer64, INTEGER_8, &value, sizeof value, int64_t value)
SCALAR(Logical, LOGICAL_1, &value, sizeof value, bool value)
SCALAR(Real32, REAL_4, &value, sizeof value, float value)
SCALAR(Real64, REAL_4 + 1, &value, sizeof value, double value)
SCALAR(Complex32, COMPLEX_4, ((float[]){x, y}), 2 * sizeof x, float x, float y)
SCALAR(Complex64, COMPLEX_4 + 1, ((double[]){x, y}), 2 * sizeof x, double x, double y)
SCALAR(Ascii, CHARACTER, text, length, const char *text, size_t length)
