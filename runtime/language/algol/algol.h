// What the C that is made from an Algol 60 program needs. It includes no header, so that the
// program's names meet few of the library's; src/frontend/algol/names.c lists those that are used
// here.
#pragma once

// These leave no call and no line of their own, even in unoptimised code.
#define ALGOL_INLINE static inline __attribute__((always_inline, nodebug, unused))
#define ALGOL_HIDDEN __attribute__((nodebug))
#define ALGOL_TEXT(number) #number
#define ALGOL_LINE(number) ALGOL_TEXT(number)

typedef __SIZE_TYPE__ algol_size;
int printf(const char *format, ...);
int snprintf(char *buffer, algol_size size, const char *format, ...);
int scanf(const char *format, ...);
int getchar(void);
void *calloc(algol_size count, algol_size size);
void free(void *block);
_Noreturn void exit(int status);
algol_size strlen(const char *text);
char *strchr(const char *text, int wanted);
double sqrt(double), sin(double), cos(double), atan(double), log(double), exp(double);
double fabs(double), floor(double), pow(double, double);

// A procedure or thunk takes ALGOL_CALLER after its other parameters, and is given ALGOL_CALL. A
// check takes ALGOL_LOCATION, and is given ALGOL_HERE or passes its own on as ALGOL_THERE. They
// carry the backtrace, except on the lab's machine, which keeps its own.
#ifdef __NOSTACK_LAB__
#define ALGOL_CALLER
#define ALGOL_CALL
#define ALGOL_LOCATION
#define ALGOL_HERE
#define ALGOL_THERE
#define ALGOL_START
#define ALGOL_VERSION_LOOPS 0 // a listing shows each loop once

_Noreturn void __lab_fault(const char *format, ...);
#define ALGOL_FAULT __lab_fault

// The machine itself points out overflow.
#define algol_add(left, right) ((left) + (right))
#define algol_subtract(left, right) ((left) - (right))
#define algol_multiply(left, right) ((left) * (right))
#define algol_quotient(left, right) ((left) / (right))
#else
struct algol_call {
    const char *location;
    const struct algol_call *caller;
};

#define ALGOL_WHERE ALGOL_PROCEDURE " at " __FILE__ ":" ALGOL_LINE(__LINE__)
#define ALGOL_CALLER , const struct algol_call *algol_caller
#define ALGOL_CALL                                                                                 \
    , &(const struct algol_call) {                                                                 \
        ALGOL_WHERE, algol_caller                                                                  \
    }
#define ALGOL_LOCATION , const char *algol_location, const struct algol_call *algol_caller
#define ALGOL_HERE , ALGOL_WHERE, algol_caller
#define ALGOL_THERE , algol_location, algol_caller
#define ALGOL_START const struct algol_call *algol_caller = 0;
#define ALGOL_VERSION_LOOPS 1

int dprintf(int file, const char *format, ...);
int fflush(void *stream);
static char algol_message[200];

__attribute__((cold, noinline, unused)) static _Noreturn void
algol_report(int status ALGOL_LOCATION) {
    enum {
        END_LINES = 8
    };
    long depth = 0;
    for (const struct algol_call *call = algol_caller; call; call = call->caller)
        depth++;
    fflush(0);
    dprintf(2, "error: %s\n    in %s\n", algol_message, algol_location);
    for (long i = 0; algol_caller; algol_caller = algol_caller->caller, i++)
        if (i < END_LINES || i >= depth - END_LINES)
            dprintf(2, "    called from %s\n", algol_caller->location);
        else if (i == END_LINES)
            dprintf(2, "    ... %ld more calls\n", depth - 2 * END_LINES);
    exit(status);
}

#define ALGOL_FAULT(...)                                                                           \
    (snprintf(algol_message, sizeof algol_message, __VA_ARGS__), algol_report(1 ALGOL_THERE))

#define ALGOL_CHECKED(name, builtin)                                                               \
    ALGOL_INLINE int name(int left, int right ALGOL_LOCATION) {                                    \
        int result;                                                                                \
        if (builtin(left, right, &result))                                                         \
            ALGOL_FAULT("integer overflow");                                                       \
        return result;                                                                             \
    }
ALGOL_CHECKED(algol_add, __builtin_add_overflow)
ALGOL_CHECKED(algol_subtract, __builtin_sub_overflow)
ALGOL_CHECKED(algol_multiply, __builtin_mul_overflow)

ALGOL_INLINE int algol_quotient(int left, int right ALGOL_LOCATION) {
    if (right == 0)
        ALGOL_FAULT("division by zero");
    return right == -1 ? algol_subtract(0, left ALGOL_THERE) : left / right;
}
#endif

// Arithmetic

ALGOL_INLINE double algol_divide(double left, double right ALGOL_LOCATION) {
    if (right == 0)
        ALGOL_FAULT("division by zero");
    return left / right;
}

ALGOL_INLINE int algol_entier(double x ALGOL_LOCATION) {
    if (!(x >= -0x1p31 && x < 0x1p31))
        ALGOL_FAULT("%g is too large for an integer", x);
    return (int)x - (x < (int)x);
}

ALGOL_INLINE int algol_round(double x ALGOL_LOCATION) {
    return algol_entier(x + 0.5 ALGOL_THERE);
}

ALGOL_INLINE double algol_real_power(double base, double exponent ALGOL_LOCATION) {
    if (base < 0 || (base == 0 && exponent <= 0))
        ALGOL_FAULT("%g to the real power %g is undefined", base, exponent);
    return pow(base, exponent);
}

ALGOL_INLINE double algol_whole_power(double base, int exponent ALGOL_LOCATION) {
    if (base == 0 && exponent <= 0)
        ALGOL_FAULT("0 to the power %d is undefined", exponent);
    return pow(base, exponent);
}

ALGOL_INLINE int algol_integer_power(int base, int exponent ALGOL_LOCATION) {
    if (exponent < 0)
        ALGOL_FAULT("the integer %d to the power %d is undefined", base, exponent);
    return algol_round(algol_whole_power(base, exponent ALGOL_THERE) ALGOL_THERE);
}

// Whether a for statement continues.
#define ALGOL_WITHIN(name, type)                                                                   \
    ALGOL_INLINE int name(type value, type limit, type step) {                                     \
        return step > 0 ? value <= limit : step == 0 || value >= limit;                            \
    }
ALGOL_WITHIN(algol_integer_within, int)
ALGOL_WITHIN(algol_real_within, double)

// Arrays. The bounds are long so that the optimiser knows that no store to an element changes them.

struct algol_bounds {
    long lowest, count;
};

// Allocates the elements, all zero. An upper bound below the lower one makes the array empty.
ALGOL_INLINE void *algol_new_array(const struct algol_bounds *bounds, int dimensions,
                                   algol_size size ALGOL_LOCATION) {
    double count = 1;
    for (int i = 0; i < dimensions; i++)
        count *= bounds[i].count;
    void *cells = count < 0x1p31 ? calloc((algol_size)count + !count, size) : 0;
    if (!cells)
        ALGOL_FAULT("there is not enough memory for an array of %.0f elements", count);
    return cells;
}

ALGOL_INLINE void algol_set_bounds(struct algol_bounds *bounds, int lowest,
                                   int highest ALGOL_LOCATION) {
    bounds->lowest = lowest;
    bounds->count = highest < lowest
                        ? 0
                        : algol_add(algol_subtract(highest, lowest ALGOL_THERE), 1 ALGOL_THERE);
}

ALGOL_INLINE long long algol_iterations_to_overflow(int counter, int step) {
    return step > 0 ? __INT_MAX__ - (long long)counter : (long long)counter + __INT_MAX__;
}

// No more than `most`, and only as many as a subscript that moves by `step` stays in its bounds.
ALGOL_INLINE long long algol_iterations_within(long long maximum, const struct algol_bounds *bounds,
                                               long long subscript, int step) {
    long long offset = subscript - bounds->lowest;
    if (offset < 0 || offset >= bounds->count)
        return 0;
    long long rounds = step > 0   ? (bounds->count - 1 - offset) / step + 1
                       : step < 0 ? offset / -step + 1
                                  : maximum;
    return rounds < maximum ? rounds : maximum;
}

// The index of an element, given that of its row in the dimensions before.
ALGOL_INLINE long algol_unchecked_index(long row, const struct algol_bounds *bounds,
                                        long subscript) {
    return row * bounds->count + (subscript - bounds->lowest);
}

ALGOL_INLINE long algol_index(long row, const struct algol_bounds *bounds, int subscript,
                              const char *name ALGOL_LOCATION) {
    unsigned long offset = (unsigned long)subscript - bounds->lowest;
    if (offset >= (unsigned long)bounds->count)
        ALGOL_FAULT("the subscript %d of %s is outside its bounds %ld:%ld", subscript, name,
                    bounds->lowest, bounds->lowest + bounds->count - 1);
    return algol_unchecked_index(row, bounds, subscript);
}

// Parameters. Any that is not a simple value is described by an algol_argument.

enum {
    ALGOL_UNTYPED,
    ALGOL_INTEGER,
    ALGOL_REAL,
    ALGOL_BOOLEAN,
    ALGOL_LABEL,
    ALGOL_STRING,
    ALGOL_TYPES = 7,
    ALGOL_ARRAY = 8,
    ALGOL_PROCEDURE_OF = 16, // a switch is a procedure of labels
};

// A variable that is passed by name. `locate` is a thunk that gives its address.
struct algol_variable {
    int type;
    void *(*locate)(void *scope ALGOL_CALLER);
    void *scope;
};

// Values cross as doubles, which hold every integer. The thunk of a label starts the jump to it.
struct algol_argument {
    short kind, dimensions;
    void *scope; // the record that the code runs with; or the elements, or the text
    double (*thunk)(void *scope ALGOL_CALLER);
    double (*procedure)(void *access_link, int count,
                        const struct algol_argument *const *arguments ALGOL_CALLER);
    union {
        const struct algol_variable *variable; // NULL if the expression is not one
        const struct algol_bounds *bounds;
    };
};

ALGOL_INLINE const struct algol_variable *algol_variable_of(const struct algol_argument *argument,
                                                            const char *name ALGOL_LOCATION) {
    if (!argument->variable)
        ALGOL_FAULT("%s is assigned to, but its argument is not a variable", name);
    return argument->variable;
}

ALGOL_INLINE void algol_store(int type, void *address, double value ALGOL_LOCATION) {
    if (type == ALGOL_INTEGER)
        *(int *)address = algol_round(value ALGOL_THERE);
    else if (type == ALGOL_REAL)
        *(double *)address = value;
    else
        *(_Bool *)address = value != 0;
}

ALGOL_INLINE double algol_element(const struct algol_argument *array, long index) {
    int type = array->kind & ALGOL_TYPES;
    return type == ALGOL_INTEGER ? ((int *)array->scope)[index]
           : type == ALGOL_REAL  ? ((double *)array->scope)[index]
                                 : ((_Bool *)array->scope)[index];
}

// Makes the copy of an array that is called by value.
ALGOL_INLINE struct algol_argument algol_copy_array(const struct algol_argument *array, int type,
                                                    algol_size size ALGOL_LOCATION) {
    struct algol_argument copy = *array;
    copy.kind = ALGOL_ARRAY | type;
    copy.scope = algol_new_array(array->bounds, array->dimensions, size ALGOL_THERE);
    long count = 1;
    for (int i = 0; i < array->dimensions; i++)
        count *= array->bounds[i].count;
    for (long i = 0; i < count; i++)
        algol_store(type, (char *)copy.scope + i * size, algol_element(array, i) ALGOL_THERE);
    return copy;
}

// The thunk of a subscript that is known already, for a switch that is a parameter.
__attribute__((nodebug, unused)) static double algol_subscript(void *subscript ALGOL_CALLER) {
    return *(int *)subscript;
}

// Checks what only the run can: the arguments that a procedure gets through a parameter.
ALGOL_INLINE void algol_require(int holds, const char *complaint ALGOL_LOCATION) {
    if (!holds)
        ALGOL_FAULT("%s", complaint);
}

// A goto that leaves its procedure sets this, and each call returns until the label's own sees it.
struct algol_label {
    void *record;
    int number;
};

static struct algol_label algol_jump __attribute__((unused));

// The standard functions and procedures. All input comes from stdin, and all output goes to stdout.

#define ALGOL_FUNCTION(name, parameter, type, result)                                              \
    ALGOL_INLINE type name(parameter ALGOL_LOCATION) {                                             \
        return result;                                                                             \
    }
ALGOL_FUNCTION(algol_abs, double x, double, fabs(x))
ALGOL_FUNCTION(algol_iabs, int i, int, i < 0 ? algol_subtract(0, i ALGOL_THERE) : i)
ALGOL_FUNCTION(algol_sign, double x, int, (x > 0) - (x < 0))
ALGOL_FUNCTION(algol_sin, double x, double, sin(x))
ALGOL_FUNCTION(algol_cos, double x, double, cos(x))
ALGOL_FUNCTION(algol_arctan, double x, double, atan(x))
ALGOL_FUNCTION(algol_exp, double x, double, exp(x))
ALGOL_FUNCTION(algol_length, const char *text, int, (int)strlen(text))

#define algol_maxreal() __DBL_MAX__
#define algol_minreal() __DBL_MIN__
#define algol_epsilon() __DBL_EPSILON__
#define algol_maxint() __INT_MAX__
#define algol_stop() exit(0)

ALGOL_INLINE double algol_sqrt(double x ALGOL_LOCATION) {
    if (x < 0)
        ALGOL_FAULT("the square root of %g is undefined", x);
    return sqrt(x);
}

ALGOL_INLINE double algol_ln(double x ALGOL_LOCATION) {
    if (x <= 0)
        ALGOL_FAULT("the logarithm of %g is undefined", x);
    return log(x);
}

ALGOL_INLINE void algol_fault(const char *text, double x ALGOL_LOCATION) {
    ALGOL_FAULT("%s %.12g", text, x);
}

ALGOL_INLINE void algol_outstring(int channel, const char *text ALGOL_LOCATION) {
    printf("%s", text);
}

ALGOL_INLINE void algol_outterminator(int channel ALGOL_LOCATION) {
    printf(" ");
}

ALGOL_INLINE void algol_outinteger(int channel, int i ALGOL_LOCATION) {
    printf("%d ", i);
}

ALGOL_INLINE void algol_outreal(int channel, double x ALGOL_LOCATION) {
    printf("%.12g ", x);
}

ALGOL_INLINE void algol_outchar(int channel, const char *text, int position ALGOL_LOCATION) {
    if (position < 1 || (algol_size)position > strlen(text))
        ALGOL_FAULT("the string has no character %d", position);
    printf("%c", text[position - 1]);
}

// These give what the procedure assigns to its last parameter.

ALGOL_INLINE int algol_inchar(int channel, const char *text ALGOL_LOCATION) {
    int character = getchar();
    if (character < 0)
        ALGOL_FAULT("there is no more input");
    const char *found = character ? strchr(text, character) : 0;
    return found ? (int)(found - text) + 1 : 0;
}

// A number ends with a terminator, which is read too.
ALGOL_INLINE double algol_inreal(int channel ALGOL_LOCATION) {
    double x;
    int found = scanf("%lf", &x), terminator = getchar();
    if (found != 1 || (terminator > ' ' && terminator != ';' && terminator != ','))
        ALGOL_FAULT("%s", found < 0 ? "there is no more input" : "the input is not a number");
    return x;
}

ALGOL_INLINE int algol_ininteger(int channel ALGOL_LOCATION) {
    double x = algol_inreal(channel ALGOL_THERE);
    if (x != floor(x))
        ALGOL_FAULT("the input %g is not an integer", x);
    return algol_entier(x ALGOL_THERE);
}
