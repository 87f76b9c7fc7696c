// Divides memory into objects, and finds the pointers in their initial contents.
#include "check/points_to/solver_internal.h"

static void add_object(Solver *solver, const ImageSection *section, const ImageSymbol *symbol,
                       uint32_t start, uint32_t end) {
    if (start < end)
        g_array_append_val(
            solver->objects,
            ((MemoryObject){
                .address = start, .size = end - start, .section = section, .symbol = symbol}));
}

// Variables have symbols. What lies between them and the functions is split at labels.
static void divide_range(Solver *solver, const ImageSection *section, uint32_t at, uint32_t end) {
    const Image *image = solver->program->image;
    for (size_t i = image_find_symbol_index(image, at); i < image->symbols->len; i++) {
        const ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, i);
        if (symbol->address >= end)
            break;
        uint32_t after = symbol->address + MIN(symbol->size, end - symbol->address);
        if (symbol->address >= at) {
            add_object(solver, section, nullptr, at, symbol->address);
            if (symbol->kind != SYMBOL_FUNCTION)
                add_object(solver, section, symbol, symbol->address, after);
            at = after;
        } else if (symbol->kind == SYMBOL_FUNCTION) {
            at = MAX(at, after);
        }
    }
    add_object(solver, section, nullptr, at, end);
}

// Start-up code uses these to initialize memory. They do not make one array of it.
static bool is_segment_label(const char *name) {
    static const char *const names[] = {
        "data_start", "data_start__", "sdata",     "data",       "bss_start", "bss_start__",
        "sbss",       "bss",          "data_end",  "data_end__", "edata",     "tls_base",
        "text_end",   "etext",        "srelocate", "szero",      nullptr};
    return g_strv_contains(names, name + strspn(name, "_"));
}

void objects_divide(Solver *solver, uint32_t boot_vectors, uint32_t boot_vectors_size) {
    const GArray *sections = solver->program->image->sections;
    g_array_set_size(solver->objects, FIRST_OBJECT);
    for (size_t i = 0; i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        uint32_t start = section->address;
        if (boot_vectors_size && boot_vectors - start < section->size) {
            divide_range(solver, section, start, boot_vectors);
            start = boot_vectors + MIN(boot_vectors_size, section->size - (boot_vectors - start));
            add_object(solver, section, nullptr, boot_vectors, start);
            solver->boot_vectors = solver->objects->len - 1;
            solver_get_object(solver, solver->boot_vectors)->is_boot_vectors = true;
        }
        divide_range(solver, section, start, section->address + section->size);
    }
    solver->static_end = solver->objects->len;
    objects_new(solver, OBJECT_HEAP, nullptr); // so that each static object has one after it
    const GArray *symbols = solver->program->image->symbols;
    for (size_t i = 0; i < symbols->len; i++) {
        const ImageSymbol *symbol = &g_array_index(symbols, ImageSymbol, i);
        MemoryObject *object = solver_get_object(solver, objects_find(solver, symbol->address));
        object->has_label |= symbol->size == 0 && object->size &&
                             object->address == symbol->address && !is_segment_label(symbol->name);
    }
}

uint32_t objects_new(Solver *solver, ObjectKind kind, CodeFunction *function) {

    g_array_append_val(solver->objects, ((MemoryObject){.kind = kind, .function = function}));
    return solver->objects->len - 1;
}

uint32_t objects_find_next(const Solver *solver, uint32_t address) {
    uint32_t low = FIRST_OBJECT, high = solver->static_end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (solver_get_object(solver, middle)->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t objects_find(const Solver *solver, uint32_t address) {
    uint32_t id = objects_find_next(solver, address) - 1;
    const MemoryObject *object = solver_get_object(solver, id);
    return address - object->address < object->size ? id : 0;
}

uint32_t objects_get_region(Solver *solver, uint32_t address) {
    bool is_ram = constant_is_spare_ram(solver, address);
    uint32_t *id = id_map_insert(&solver->regions, (IdMapKey){address >> 24, is_ram, 0});
    if (!*id) {
        *id = objects_new(solver, is_ram ? OBJECT_SPARE : OBJECT_DEVICE, nullptr);
        solver_get_object(solver, *id)->address = address & ~0xffffffU;
    }
    return *id;
}

// Strings point nowhere that matters, and many small integers equal the address of one.
static bool resembles_pointer(const Solver *solver, uint32_t value) {
    const Image *image = solver->program->image;
    uint32_t address = constant_get_data_address(solver, value);
    const ImageSection *section = image_find_section(image, address);
    const MemoryObject *object = solver_get_object(solver, objects_find(solver, address));
    return value &&
           (constant_is_code(solver, value) || constant_is_system(solver, value) ||
            (section && (section->writable || object->symbol || value > UINT16_MAX)) ||
            (solver->program->isa->has_byte_registers
                 ? solver_get_object(solver, objects_find(solver, value))->symbol != nullptr
                 : constant_is_spare_ram(solver, value)));
}

const GArray *objects_get_pointer_offsets(Solver *solver, uint32_t id) {
    const CodeProgram *program = solver->program;
    MemoryObject *object = solver_get_object(solver, id);
    if (object->pointer_offsets)
        return object->pointer_offsets;
    object->pointer_offsets = g_array_new(false, false, sizeof(uint32_t));
    unsigned size = program->isa->pointer_size;
    for (uint32_t offset = 0, value;
         (uint64_t)offset + size <= object->size &&
         image_read(program->image, object->address + offset, size, &value);
         offset++) {
        // Parts of neighbouring words often resemble a pointer to data, but seldom one to code.
        bool is_aligned = size == 2 || (object->address + offset) % 4 == 0;
        if (value &&
            (is_aligned || (value > UINT16_MAX && image_find_section(program->image, value))
                 ? resembles_pointer(solver, value)
                 : constant_is_function(solver, value)))
            g_array_append_val(object->pointer_offsets, offset);
    }
    return object->pointer_offsets;
}

uint32_t objects_get_string_size(const MemoryObject *object, uint32_t address) {
    const ImageSection *section = object->section;
    const uint8_t *bytes =
        section && section->bytes ? section->bytes + (address - section->address) : nullptr;
    uint32_t length = 0, capacity = bytes ? object->size - (address - object->address) : 0;
    while (length < capacity && (g_ascii_isprint(bytes[length]) || g_ascii_isspace(bytes[length]) ||
                                 bytes[length] == '\b'))
        length++;
    return length < capacity && bytes[length] == 0 ? length + 1 : 0;
}

// A constant structure may have only null pointers, which are not unknown.
static bool may_hold_null(const Solver *solver, const MemoryObject *object) {
    constexpr uint32_t MAX_STRUCTURE_SIZE = 128;
    unsigned size = solver->program->isa->pointer_size;
    for (uint32_t offset = 0, value;
         object->symbol && object->size <= MAX_STRUCTURE_SIZE && offset + size <= object->size;
         offset += size)
        if (image_read(solver->program->image, object->address + offset, size, &value) && !value)
            return true;
    return false;
}

bool objects_may_hold_pointers(Solver *solver, uint32_t id) {
    const MemoryObject *object = solver_get_object(solver, id);
    // AVR's string constants are in RAM.
    if (object->size > 2 && object->size < 256 && solver->program->isa->has_byte_registers &&
        objects_get_string_size(object, object->address) == object->size)
        return false;
    return object->kind != OBJECT_STATIC || object->section->writable || object->is_boot_vectors ||
           objects_get_pointer_offsets(solver, id)->len > 0 || may_hold_null(solver, object);
}

Span objects_get_span(const Solver *solver, uint32_t id) {
    const MemoryObject *object = solver_get_object(solver, id);
    uint32_t start =
        object->function ? (uint32_t)MIN(object->function->lowest_escape, 0) : object->address;
    if (object->section && solver->program->isa->has_byte_registers)
        start &= UINT16_MAX;
    return (Span){start, 1, .is_unchecked = true};
}

Pointer objects_get_collapsed(const Solver *solver, uint32_t id) {
    Pointer pointer = {id, .span = objects_get_span(solver, id)};
    pointer.span.count = SPAN_COLLAPSED;
    return pointer;
}
