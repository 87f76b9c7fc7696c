// The parts of the report that the linked file gives: its variables, its stack and its RAM regions.
#include "frontend/fortran/fortran.h"
#include "report/internal.h"
#include "support/elf/ram.h"

#include <gelf.h>
#include <string.h>

// Separate RAMs of one chip differ in the top byte of their addresses.
constexpr int REGION_SHIFT = 24;

// What the sections take, and the addresses that are reserved for the stack, which they leave out.
typedef struct {
    RamRegion ram;
    uint64_t stack_limit, stack_top;
} StaticMemory;

static StaticMemory measure_static_memory(const Image *image, const Check *check) {
    g_autoptr(GArray) regions = ARRAY_OF(RamRegion);
    ARRAY_ADD(regions, RamRegion, .size = RAM_ALL_ADDRESSES);
    uint32_t top = check ? check_get_stack_top(check) : 0;
    uint64_t limit = ram_measure(image, regions, top);
    return (StaticMemory){g_array_index(regions, RamRegion, 0), limit, top};
}

// How many of the `size` bytes at `address` are not reserved for the stack.
static uint64_t count_static_bytes(const StaticMemory *memory, uint64_t address, uint64_t size) {
    uint64_t start = MAX(address, memory->stack_limit),
             end = MIN(address + size, memory->stack_top);
    return size - (start < end ? end - start : 0);
}

static const char *get_use(const json_t *uses, const ImageSymbol *symbol,
                           const ImageSection *section) {
    const char *use = symbol ? field_get_string(uses, symbol->name) : "";
    return strcmp(use, "frames") == 0 || strcmp(use, "tasks") == 0 ? use
           : section->bytes                                        ? "data"
                                                                   : "bss";
}

static void add_bytes(json_t *sums, const char *key, json_int_t bytes) {
    json_object_set_new(sums, key, json_integer(field_get_integer(sums, key) + bytes));
}

static int compare_sizes(const void *left, const void *right) {
    const ImageSymbol *a = *(const ImageSymbol *const *)left,
                      *b = *(const ImageSymbol *const *)right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name, b->name);
}

static bool is_counted(const ImageSection *section) {
    return section && section->in_ram && !section->for_stack;
}

static GPtrArray *list_variables_by_size(const Image *image, const StaticMemory *memory) {
    GPtrArray *variables = g_ptr_array_new();
    uint64_t end = 0; // aliases, and the parts of a merged variable, count once
    for (size_t i = 0; i < image->symbols->len; i++) {
        ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, i);
        if (symbol->kind != SYMBOL_OBJECT ||
            !count_static_bytes(memory, symbol->address, symbol->size) || symbol->address < end ||
            !is_counted(image_find_section(image, symbol->address)))
            continue;
        end = (uint64_t)symbol->address + symbol->size;
        g_ptr_array_add(variables, symbol);
    }
    g_ptr_array_sort(variables, compare_sizes);
    return variables;
}

static void add_globals(json_t *report, const Image *image, const StaticMemory *memory,
                        const json_t *uses) {
    json_t *sums = json_pack("{sI sI si si}", "data", (json_int_t)memory->ram.data_bytes, "bss",
                             (json_int_t)memory->ram.bss_bytes, "frames", 0, "tasks", 0);
    json_t *globals = json_array();
    g_autoptr(GPtrArray) variables = list_variables_by_size(image, memory);
    bool has_fortran = image_find_symbol_named(image, FORTRAN_START);
    EACH (const ImageSymbol *, symbol, variables) {
        g_autofree char *name =
            has_fortran ? fortran_demangle_variable(symbol->name) : g_strdup(symbol->name);
        const ImageSection *section = image_find_section(image, symbol->address);
        const char *use = get_use(uses, symbol, section);
        add_bytes(sums, get_use(uses, nullptr, section), -(json_int_t)symbol->size);
        add_bytes(sums, use, symbol->size);
        if (!name)
            continue;
        json_array_append_new(globals,
                              json_pack("{so sI ss so sI}", "name", field_from_string(name),
                                        "bytes", (json_int_t)symbol->size, "use", use, "section",
                                        field_from_string(section->name), "address",
                                        (json_int_t)symbol->address));
    }
    json_object_set_new(report, "ram", sums);
    json_object_set_new(report, "globals", globals);
}

static void add_stack(json_t *report, const Check *check, json_int_t static_bytes) {
    json_object_set_new(report, "stack", check ? check_build_summary_json(check) : json_null());
    bool is_known = check && check_is_complete(check);
    json_int_t stack = is_known ? (json_int_t)check_get_stack_bytes(check) : 0;
    json_object_set_new(json_object_get(report, "ram"), "stack",
                        is_known ? json_integer(stack) : json_null());
    if (is_known)
        json_object_set_new(report, "ram_bytes", json_integer(static_bytes + stack));
}

static void add_stack_part(json_t *parts, const char *entry, const char *name, json_int_t bytes) {
    if (bytes > 0)
        json_array_append_new(
            parts, json_pack("{ss ss sI}", "entry", entry, "function", name, "bytes", bytes));
}

// Adds rows that sum to `bytes`: the frames of the deepest chain of `entry`, and then `rest_name`.
static void add_chain(json_t *parts, const json_t *entry, json_int_t bytes, const char *rest_name) {
    const char *entry_name = field_get_string(entry, "function");
    EACH_IN_FIELD (link, entry, "chain") {
        json_int_t frame_bytes = MIN(field_get_integer(link, "bytes"), bytes);
        add_stack_part(parts, entry_name, field_get_string(link, "function"), frame_bytes);
        bytes -= frame_bytes;
    }
    add_stack_part(parts, entry_name, rest_name, bytes);
}

// The worst case as a list of frames that sums to `known_bytes`.
static json_t *list_stack_parts(const json_t *stack) {
    json_t *parts = json_array();
    json_int_t main_bytes = field_get_integer(stack, "main_line_bytes");
    json_int_t interrupt_bytes = field_get_integer(stack, "interrupt_bytes"), counted_bytes = 0;
    const json_t *deepest = nullptr;
    EACH_IN_FIELD (entry, stack, "entries")
        if (g_str_equal(field_get_string(entry, "kind"), "start") &&
            (!deepest ||
             field_get_integer(entry, "known_bytes") > field_get_integer(deepest, "known_bytes")))
            deepest = entry;
    add_chain(parts, deepest, main_bytes, "(further activations)");
    EACH_IN_FIELD (entry, stack, "entries") {
        add_chain(parts, entry, field_get_integer(entry, "counted_bytes"), "(saved on interrupt)");
        counted_bytes += field_get_integer(entry, "counted_bytes");
    }
    add_stack_part(parts, "", "(interrupts)", interrupt_bytes - counted_bytes);
    add_stack_part(parts, "", "(other stacks)",
                   field_get_integer(stack, "known_bytes") - main_bytes - interrupt_bytes);
    return parts;
}

// Adds a part to the region that contains `address`, which is created if it is new.
static void add_region_part(json_t *regions, const char *name, const char *use, json_int_t address,
                            json_int_t bytes) {
    json_t *region = nullptr, *each;
    size_t index;
    json_array_foreach (regions, index, each)
        if (field_get_integer(each, "address") >> REGION_SHIFT == address >> REGION_SHIFT)
            region = each;
    if (!region)
        json_array_append_new(
            regions, region = json_pack("{sI sn s[]}", "address", address, "capacity", "parts"));
    json_array_append_new(json_object_get(region, "parts"),
                          json_pack("{so ss sI sI}", "name", field_from_string(name), "use", use,
                                    "address", address, "bytes", bytes));
}

// The value of a constant of the linker script, which Image does not list; or -1.
static json_int_t find_script_symbol(const Image *image, const char *name) {
    GElf_Shdr table;
    GElf_Sym symbol;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &table) && table.sh_type == SHT_SYMTAB)
            for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol); i++)
                if (!g_strcmp0(elf_strptr(image->elf, table.sh_link, symbol.st_name), name))
                    return (uint32_t)symbol.st_value;
    return -1;
}

// The scripts of picolibc, of avr-libc and of the built-in boards state the size of their RAM.
static void add_capacity(json_t *regions, const Image *image) {
    bool is_avr = image->machine == EM_AVR;
    json_int_t start = find_script_symbol(image, is_avr ? "__DATA_REGION_ORIGIN__" : "__ram");
    json_int_t size = find_script_symbol(image, is_avr ? "__DATA_REGION_LENGTH__" : "__ram_size");
    size_t index;
    json_t *region;
    json_array_foreach (regions, index, region)
        if (size > 0 &&
            start >> REGION_SHIFT == field_get_integer(region, "address") >> REGION_SHIFT)
            json_object_set_new(region, "capacity", json_integer(size));
}

static json_t *list_regions(const Image *image, const Check *check, const StaticMemory *memory) {
    json_t *regions = json_array();
    json_int_t padding = memory->ram.data_bytes + memory->ram.bss_bytes, end = 0;
    for (size_t i = 0; i < image->sections->len; i++) {
        const ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        json_int_t bytes = count_static_bytes(memory, section->address, section->size);
        if (!is_counted(section) || !bytes)
            continue;
        add_region_part(regions, section->name, get_use(nullptr, nullptr, section),
                        section->address, bytes);
        padding -= bytes;
        end = section->address + bytes;
    }
    if (padding > 0)
        add_region_part(regions, "(padding)", "bss", end, padding);
    json_int_t top = memory->stack_top;
    if (top && image->machine == EM_AVR)
        top |= IMAGE_AVR_RAM;
    if (check && check_is_complete(check)) {
        json_int_t bytes = check_get_stack_bytes(check);
        add_region_part(regions, "stack", "stack", top ? MAX(top - bytes, 0) : end, bytes);
    }
    add_capacity(regions, image);
    return regions;
}

void report_add_memory(json_t *report, const Image *image, const Check *check, const json_t *uses) {
    StaticMemory memory = measure_static_memory(image, check);
    add_globals(report, image, &memory, uses);
    add_stack(report, check, memory.ram.data_bytes + memory.ram.bss_bytes);
    json_object_set_new(report, "stack_parts", list_stack_parts(json_object_get(report, "stack")));
    json_object_set_new(report, "regions", list_regions(image, check, &memory));
}
