// The functions of <string.h>, on the machine's memory. Addresses here count bytes.
#include "lab/machine/internal.h"

static uint32_t take_size(LabMachine *machine) {
    return library_take_int(machine);
}

static int64_t copy_bytes(LabMachine *machine, uint32_t to, uint32_t from, size_t count) {
    g_autoptr(GString) bytes = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++)
        g_string_append_c(bytes, machine_read_byte(machine, from + i));
    machine_write_bytes(machine, to, bytes->str, count);
    return isa_bytes_to_pointer(to);
}

static void fill_bytes(LabMachine *machine, uint32_t to, uint8_t byte, size_t count) {
    const uint8_t cell[CELL_BYTES] = {byte, byte, byte, byte};
    for (size_t done = 0; done < count; done += CELL_BYTES)
        machine_write_bytes(machine, to + done, cell, MIN(count - done, CELL_BYTES));
}

static int64_t run_memmove(LabMachine *machine) {
    uint32_t to = library_take_pointer(machine), from = library_take_pointer(machine);
    return copy_bytes(machine, to, from, take_size(machine));
}

static int64_t run_memset(LabMachine *machine) {
    uint32_t to = library_take_pointer(machine), byte = library_take_int(machine);
    fill_bytes(machine, to, byte, take_size(machine));
    return isa_bytes_to_pointer(to);
}

static int64_t compare_bytes(LabMachine *machine, bool counted, bool ends_at_zero) {
    uint32_t left = library_take_pointer(machine), right = library_take_pointer(machine);
    size_t count = counted ? take_size(machine) : SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        int first = machine_read_byte(machine, left + i);
        int difference = first - machine_read_byte(machine, right + i);
        if (difference || (ends_at_zero && !first))
            return difference;
    }
    return 0;
}

static int64_t run_memcmp(LabMachine *machine) {
    return compare_bytes(machine, true, false);
}

static int64_t run_strcmp(LabMachine *machine) {
    return compare_bytes(machine, false, true);
}

static int64_t run_strncmp(LabMachine *machine) {
    return compare_bytes(machine, true, true);
}

static int64_t run_strlen(LabMachine *machine) {
    return machine_measure_string(machine, library_take_pointer(machine), SIZE_MAX);
}

static int64_t run_strnlen(LabMachine *machine) {
    uint32_t text = library_take_pointer(machine);
    return machine_measure_string(machine, text, take_size(machine));
}

static int64_t copy_string(LabMachine *machine, uint32_t to, uint32_t from, size_t maximum) {
    size_t length = machine_measure_string(machine, from, maximum);
    fill_bytes(machine, to + length, 0, 1);
    return copy_bytes(machine, to, from, length);
}

static int64_t run_strcpy(LabMachine *machine) {
    uint32_t to = library_take_pointer(machine);
    return copy_string(machine, to, library_take_pointer(machine), SIZE_MAX);
}

static int64_t run_strncpy(LabMachine *machine) {
    uint32_t to = library_take_pointer(machine), from = library_take_pointer(machine);
    size_t count = take_size(machine), length = machine_measure_string(machine, from, count);
    fill_bytes(machine, to + length, 0, count - length);
    return copy_bytes(machine, to, from, length);
}

static int64_t run_strxfrm(LabMachine *machine) {
    uint32_t to = library_take_pointer(machine), from = library_take_pointer(machine);
    size_t length = machine_measure_string(machine, from, SIZE_MAX), capacity = take_size(machine);
    copy_bytes(machine, to, from, MIN(length + 1, capacity));
    return length;
}

static int64_t append_string(LabMachine *machine, bool counted) {
    uint32_t to = library_take_pointer(machine), from = library_take_pointer(machine);
    copy_string(machine, to + machine_measure_string(machine, to, SIZE_MAX), from,
                counted ? take_size(machine) : SIZE_MAX);
    return isa_bytes_to_pointer(to);
}

static int64_t run_strcat(LabMachine *machine) {
    return append_string(machine, false);
}

static int64_t run_strncat(LabMachine *machine) {
    return append_string(machine, true);
}

static int64_t duplicate_string(LabMachine *machine, bool counted) {
    uint32_t from = library_take_pointer(machine);
    size_t length = machine_measure_string(machine, from, counted ? take_size(machine) : SIZE_MAX);
    int block = heap_allocate(machine, length / CELL_BYTES + 1, false);
    return copy_string(machine, block * CELL_BYTES, from, length);
}

static int64_t run_strdup(LabMachine *machine) {
    return duplicate_string(machine, false);
}

static int64_t run_strndup(LabMachine *machine) {
    return duplicate_string(machine, true);
}

static int64_t run_memchr(LabMachine *machine) {
    uint32_t bytes = library_take_pointer(machine);
    uint8_t expected = library_take_int(machine);
    for (size_t i = 0, count = take_size(machine); i < count; i++)
        if (machine_read_byte(machine, bytes + i) == expected)
            return isa_bytes_to_pointer(bytes + i);
    return 0;
}

static int64_t find_character(LabMachine *machine, bool last) {
    uint32_t at = library_take_pointer(machine), found = 0;
    uint8_t expected = library_take_int(machine), byte;
    do
        if ((byte = machine_read_byte(machine, at++)) == expected)
            found = at - 1;
    while (byte && (last || !found));
    return isa_bytes_to_pointer(found);
}

static int64_t run_strchr(LabMachine *machine) {
    return find_character(machine, false);
}

static int64_t run_strrchr(LabMachine *machine) {
    return find_character(machine, true);
}

static int64_t run_strstr(LabMachine *machine) {
    uint32_t start = library_take_pointer(machine);
    g_autoptr(GString) text = machine_read_string(machine, start, SIZE_MAX);
    g_autoptr(GString) expected =
        machine_read_string(machine, library_take_pointer(machine), SIZE_MAX);
    const char *found = strstr(text->str, expected->str);
    return found ? isa_bytes_to_pointer(start + (found - text->str)) : 0;
}

// The address of the first byte that is in the set (or is not), or of the end of the text.
static uint32_t skip_span(LabMachine *machine, uint32_t at, uint32_t set_address, bool members) {
    g_autoptr(GString) set = machine_read_string(machine, set_address, SIZE_MAX);
    for (uint8_t byte; (byte = machine_read_byte(machine, at)); at++)
        if ((strchr(set->str, byte) != nullptr) != members)
            break;
    return at;
}

static int64_t run_strspn(LabMachine *machine) {
    uint32_t text = library_take_pointer(machine);
    return skip_span(machine, text, library_take_pointer(machine), true) - text;
}

static int64_t run_strcspn(LabMachine *machine) {
    uint32_t text = library_take_pointer(machine);
    return skip_span(machine, text, library_take_pointer(machine), false) - text;
}

static int64_t run_strpbrk(LabMachine *machine) {
    uint32_t text = library_take_pointer(machine);
    uint32_t found = skip_span(machine, text, library_take_pointer(machine), false);
    return machine_read_byte(machine, found) ? isa_bytes_to_pointer(found) : 0;
}

static int64_t run_strtok(LabMachine *machine) {
    uint32_t text = library_take_pointer(machine), set = library_take_pointer(machine);
    uint32_t start = skip_span(machine, text ? text : machine->library.token, set, true);
    uint32_t end = skip_span(machine, start, set, false);
    bool more = machine_read_byte(machine, end);
    if (more)
        fill_bytes(machine, end, 0, 1);
    machine->library.token = end + more;
    return end > start ? isa_bytes_to_pointer(start) : 0;
}

static int64_t run_strerror(LabMachine *machine) {
    const char *text = g_strerror(library_take_int(machine));
    int block = heap_allocate(machine, strlen(text) / CELL_BYTES + 1, false);
    heap_get_block(machine, block)->reached = true; // the library keeps it
    machine_write_bytes(machine, block * CELL_BYTES, text, strlen(text) + 1);
    return block;
}

const MachineService string_services[] = {
    {"memchr", run_memchr},   {"memcmp", run_memcmp},     {"memcpy", run_memmove},
    {"memmove", run_memmove}, {"memset", run_memset},     {"strcat", run_strcat},
    {"strchr", run_strchr},   {"strcmp", run_strcmp},     {"strcoll", run_strcmp},
    {"strcpy", run_strcpy},   {"strcspn", run_strcspn},   {"strdup", run_strdup},
    {"strlen", run_strlen},   {"strerror", run_strerror}, {"strncat", run_strncat},
    {"strncmp", run_strncmp}, {"strncpy", run_strncpy},   {"strndup", run_strndup},
    {"strnlen", run_strnlen}, {"strpbrk", run_strpbrk},   {"strrchr", run_strrchr},
    {"strspn", run_strspn},   {"strstr", run_strstr},     {"strtok", run_strtok},
    {"strxfrm", run_strxfrm},
};
const int string_service_count = G_N_ELEMENTS(string_services);
