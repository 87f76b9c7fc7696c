// The C library, as services of the machine. A service is one instruction under every convention,
// so the figures count only the program's own calls. runtime/language/lab declares these functions.
#include "lab/machine/internal.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

constexpr int STREAM_OUTPUT = 2;
constexpr int STREAM_ERROR = 3;
constexpr int INPUT_CHUNK = 4096;

// Each run reads the same input, and stdin is touched only when one of them needs more.
static ssize_t read_shared_input(void *cookie, char *buffer, size_t size) {
    LabMachine *machine = cookie;
    GString *input = machine->options.input->text;
    size_t *position = &machine->library.input_position;
    if (*position == input->len && !machine->options.input->is_complete) {
        fflush(stdout);
        ssize_t count = read(STDIN_FILENO, buffer, MIN(size, INPUT_CHUNK));
        g_string_append_len(input, buffer, MAX(count, 0));
        machine->options.input->is_complete = count <= 0;
    }
    size = MIN(size, input->len - *position);
    memcpy(buffer, input->str + *position, size);
    *position += size;
    return size;
}

void library_init(LabMachine *machine) {
    MachineLibrary *library = &machine->library;
    library->input = fopencookie(machine, "r", (cookie_io_functions_t){.read = read_shared_input});
    library->arrays = g_array_new(false, false, sizeof(int));
    initstate_r(1, (char *)library->random_state, sizeof library->random_state, &library->random);
}

void library_destroy(LabMachine *machine) {
    fclose(machine->library.input);
    g_array_unref(machine->library.arrays);
}

int32_t library_take_int(LabMachine *machine) {
    if (machine->library.next_argument == SERVICE_CELLS)
        machine_fault(machine, "the format asks for more arguments than a service can have");
    return machine->registers[REGISTER_A + machine->library.next_argument++];
}

int64_t library_take_long(LabMachine *machine) {
    uint32_t low = library_take_int(machine);
    return (int64_t)((uint64_t)library_take_int(machine) << 32 | low);
}

uint32_t library_take_pointer(LabMachine *machine) {
    return isa_pointer_to_bytes(library_take_int(machine));
}

static GString *take_string(LabMachine *machine) {
    return machine_read_string(machine, library_take_pointer(machine), SIZE_MAX);
}

// Takes over the text, and returns its length.
static int64_t write_stream(LabMachine *machine, uint32_t stream, GString *text) {
    g_autoptr(GString) owned = text;
    if (stream != STREAM_OUTPUT && stream != STREAM_ERROR)
        machine_fault(machine, "the lab can write only to stdout and stderr");
    machine_report(machine,
                   (MachineEvent){.kind = stream == STREAM_OUTPUT ? EVENT_OUTPUT : EVENT_ERROR,
                                  .size = owned->len,
                                  .text = owned->str});
    return owned->len;
}

static int64_t run_printf(LabMachine *machine) {
    return write_stream(machine, STREAM_OUTPUT, format_print(machine));
}

static int64_t run_fprintf(LabMachine *machine) {
    uint32_t stream = library_take_pointer(machine);
    return write_stream(machine, stream, format_print(machine));
}

static int64_t print_into(LabMachine *machine, uint32_t buffer, size_t capacity) {
    g_autoptr(GString) text = format_print(machine);
    int64_t length = text->len;
    if (capacity) {
        g_string_truncate(text, capacity - 1);
        machine_write_bytes(machine, buffer, text->str, text->len + 1);
    }
    return length;
}

static int64_t run_sprintf(LabMachine *machine) {
    return print_into(machine, library_take_pointer(machine), SIZE_MAX);
}

static int64_t run_snprintf(LabMachine *machine) {
    uint32_t buffer = library_take_pointer(machine);
    return print_into(machine, buffer, (uint32_t)library_take_int(machine));
}

static int64_t run_puts(LabMachine *machine) {
    GString *text = take_string(machine);
    return write_stream(machine, STREAM_OUTPUT, g_string_append_c(text, '\n'));
}

static int64_t run_fputs(LabMachine *machine) {
    GString *text = take_string(machine);
    write_stream(machine, library_take_pointer(machine), text);
    return 1;
}

static int64_t put_character(LabMachine *machine, bool names_stream) {
    uint8_t byte = library_take_int(machine);
    write_stream(machine, names_stream ? library_take_pointer(machine) : STREAM_OUTPUT,
                 g_string_new_len((char *)&byte, 1));
    return byte;
}

static int64_t run_putchar(LabMachine *machine) {
    return put_character(machine, false);
}

static int64_t run_fputc(LabMachine *machine) {
    return put_character(machine, true);
}

// Output leaves the machine at once.
static int64_t run_fflush(LabMachine *) {
    return 0;
}

static int64_t run_scanf(LabMachine *machine) {
    return format_scan(machine, machine->library.input);
}

static int64_t run_sscanf(LabMachine *machine) {
    g_autoptr(GString) text = take_string(machine);
    FILE *input = fmemopen(text->str, text->len, "r");
    int assigned = format_scan(machine, input);
    fclose(input);
    return assigned;
}

static int64_t run_getchar(LabMachine *machine) {
    return getc(machine->library.input);
}

static int64_t run_fgets(LabMachine *machine) {
    uint32_t buffer = library_take_pointer(machine);
    int capacity = library_take_int(machine), byte = 0;
    g_autoptr(GString) line = g_string_new(nullptr);
    while ((int)line->len + 1 < capacity && byte != '\n' &&
           (byte = getc(machine->library.input)) != EOF)
        g_string_append_c(line, byte);
    if (capacity < 1 || (byte == EOF && !line->len))
        return 0;
    machine_write_bytes(machine, buffer, line->str, line->len + 1);
    return isa_bytes_to_pointer(buffer);
}

static int allocate_bytes(LabMachine *machine, uint64_t bytes) {
    return heap_allocate(machine, (bytes + CELL_BYTES - 1) / CELL_BYTES, false);
}

static int64_t run_malloc(LabMachine *machine) {
    return allocate_bytes(machine, (uint32_t)library_take_int(machine));
}

static int64_t run_calloc(LabMachine *machine) {
    uint64_t count = (uint32_t)library_take_int(machine);
    int address = allocate_bytes(machine, count * (uint32_t)library_take_int(machine));
    for (int i = heap_get_block(machine, address)->cells; i-- > 0;)
        machine_write(machine, address + i, 0);
    return address;
}

static int64_t run_realloc(LabMachine *machine) {
    int old = library_take_int(machine), kept = old ? heap_get_block(machine, old)->cells : 0;
    uint32_t bytes = library_take_int(machine);
    int address = old && !bytes ? 0 : allocate_bytes(machine, bytes);
    kept = address ? MIN(kept, heap_get_block(machine, address)->cells) : 0;
    for (int i = 0; i < kept; i++)
        machine_write(machine, address + i, machine->cells[old + i]);
    if (old)
        heap_release(machine, old);
    return address;
}

static int64_t run_free(LabMachine *machine) {
    int address = library_take_int(machine);
    if (address)
        heap_release(machine, address);
    return 0;
}

// LabVariable-length arrays are blocks, so that they exist under every convention.
static int64_t run_array_new(LabMachine *machine) {
    int address = run_malloc(machine);
    g_array_append_val(machine->library.arrays, address);
    return address;
}

static int64_t run_array_mark(LabMachine *machine) {
    return machine->library.arrays->len;
}

static int64_t run_array_release(LabMachine *machine) {
    GArray *arrays = machine->library.arrays;
    for (guint mark = library_take_int(machine); arrays->len > mark;) {
        heap_release(machine, g_array_index(arrays, int, arrays->len - 1));
        g_array_set_size(arrays, arrays->len - 1);
    }
    return 0;
}

static int64_t run_exit(LabMachine *machine) {
    machine->status = library_take_int(machine) & 0xFF;
    machine->halted = true;
    return machine->acc;
}

static int64_t run_abort(LabMachine *machine) {
    machine_fault(machine, "the program called abort");
}

static int64_t run_fault(LabMachine *machine) {
    machine_fault(machine, "%s", format_print(machine)->str);
}

static int64_t run_abs(LabMachine *machine) {
    return (int32_t)llabs(library_take_int(machine));
}

static int64_t run_llabs(LabMachine *machine) {
    int64_t number = library_take_long(machine);
    return number < 0 ? (int64_t)-(uint64_t)number : number;
}

static int64_t run_atoi(LabMachine *machine) {
    g_autoptr(GString) text = take_string(machine);
    return (int32_t)strtoll(text->str, nullptr, 10);
}

static int64_t run_atof(LabMachine *machine) {
    g_autoptr(GString) text = take_string(machine);
    return real_to_bits(strtod(text->str, nullptr));
}

static int64_t run_rand(LabMachine *machine) {
    int32_t number;
    random_r(&machine->library.random, &number);
    return number;
}

static int64_t run_srand(LabMachine *machine) {
    return srandom_r(library_take_int(machine), &machine->library.random);
}

static const MachineService services[] = {
    {"exit", run_exit},
    {"abort", run_abort},
    {"__lab_fault", run_fault},
    {"printf", run_printf},
    {"fprintf", run_fprintf},
    {"sprintf", run_sprintf},
    {"snprintf", run_snprintf},
    {"puts", run_puts},
    {"fputs", run_fputs},
    {"putchar", run_putchar},
    {"fputc", run_fputc},
    {"fflush", run_fflush},
    {"scanf", run_scanf},
    {"sscanf", run_sscanf},
    {"getchar", run_getchar},
    {"fgets", run_fgets},
    {"malloc", run_malloc},
    {"calloc", run_calloc},
    {"realloc", run_realloc},
    {"free", run_free},
    {"array.new", run_array_new},
    {"array.mark", run_array_mark},
    {"array.release", run_array_release},
    {"abs", run_abs},
    {"labs", run_abs},
    {"llabs", run_llabs},
    {"atoi", run_atoi},
    {"atol", run_atoi},
    {"atof", run_atof},
    {"rand", run_rand},
    {"srand", run_srand},
};

// Functions that touch no memory are the host's own.
static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
    int (*of_character)(int);
} pure[] = {
#define ONE(name) {#name, name, nullptr, nullptr}
#define TWO(name) {#name, nullptr, name, nullptr}
#define CHARACTER(name) {#name, nullptr, nullptr, name}
    ONE(sqrt),          ONE(cbrt),          ONE(fabs),          ONE(floor),
    ONE(ceil),          ONE(round),         ONE(trunc),         ONE(sin),
    ONE(cos),           ONE(tan),           ONE(asin),          ONE(acos),
    ONE(atan),          ONE(exp),           ONE(log),           ONE(log2),
    ONE(log10),         TWO(pow),           TWO(fmod),          TWO(atan2),
    TWO(hypot),         TWO(fmin),          TWO(fmax),          CHARACTER(isalnum),
    CHARACTER(isalpha), CHARACTER(isdigit), CHARACTER(islower), CHARACTER(isprint),
    CHARACTER(ispunct), CHARACTER(isspace), CHARACTER(isupper), CHARACTER(isxdigit),
    CHARACTER(tolower), CHARACTER(toupper),
};

constexpr int PURE_FIRST = G_N_ELEMENTS(services);
constexpr int STRINGS_FIRST = PURE_FIRST + G_N_ELEMENTS(pure);

static int64_t run_pure(LabMachine *machine, int index) {
    if (pure[index].of_character) {
        int character = library_take_int(machine);
        return pure[index].of_character(character >= -128 && character <= 255 ? character : EOF);
    }
    double first = real_from_bits(library_take_long(machine));
    return real_to_bits(
        pure[index].of_one ? pure[index].of_one(first)
                           : pure[index].of_two(first, real_from_bits(library_take_long(machine))));
}

int library_find(const char *name) {
    for (int number = 0; number < STRINGS_FIRST + string_service_count; number++)
        if (g_str_equal(name, number < PURE_FIRST ? services[number].name
                              : number < STRINGS_FIRST
                                  ? pure[number - PURE_FIRST].name
                                  : string_services[number - STRINGS_FIRST].name))
            return number;
    return -1;
}

bool library_returns_double(int64_t number) {
    if (number < 0 || number >= STRINGS_FIRST)
        return false;
    return number < PURE_FIRST ? services[number].run == run_atof
                               : !pure[number - PURE_FIRST].of_character;
}

void library_call(LabMachine *machine, int64_t number) {
    if (number < 0 || number >= STRINGS_FIRST + string_service_count)
        machine_fault(machine, "there is no service %" PRId64, number);
    machine->library.next_argument = 0;
    machine->acc = number < PURE_FIRST      ? services[number].run(machine)
                   : number < STRINGS_FIRST ? run_pure(machine, number - PURE_FIRST)
                                            : string_services[number - STRINGS_FIRST].run(machine);
}
