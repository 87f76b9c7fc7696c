// Finds Cortex-M's vector tables and their extent. A table need not have a symbol or a size, and
// may be in several parts, so it continues up to something that cannot be a part of it.
#include "check/entries/vector_tables_internal.h"

#include <string.h>

constexpr uint32_t SYSTEM_VECTORS = 16;

bool entries_is_reserved_vector(uint32_t vector) {
    return (vector >= 7 && vector <= 10) || vector == 13; // vendors keep checksums there
}

static bool is_code_pointer(const CodeProgram *program, uint32_t pointer) {
    return pointer % 2 && program_is_code(program, pointer - 1);
}

// A vector table starts with the initial SP and the reset handler. 2 if that is the file's entry.
static int score_vector_table(const CodeProgram *program, uint32_t address) {
    uint32_t top, reset;
    if (address % 4 || !image_read(program->image, address, 4, &top) ||
        !image_read(program->image, address + 4, 4, &reset) || top == 0 || top % 4 ||
        image_find_function_containing(program->image, top - 1) || !is_code_pointer(program, reset))
        return 0;
    if (reset == (program->image->entry | 1))
        return 2;
    return image_find_symbol_at(program->image, reset - 1) || !program->image->has_functions;
}

static bool find_boot_table(CheckEntries *entries) {
    const Image *image = entries->program->image;
    int best = 0;
    for (size_t i = 0; i < image->sections->len + image->symbols->len && best < 2; i++) {
        bool is_section = i < image->sections->len;
        uint32_t address =
            is_section
                ? g_array_index(image->sections, ImageSection, i).address
                : g_array_index(image->symbols, ImageSymbol, i - image->sections->len).address;
        int score = score_vector_table(entries->program, address);
        if (score > best && (is_section || score == 2)) {
            best = score;
            entries->table = address;
        }
    }
    return best > 0;
}

static bool is_instruction(const Image *image, uint32_t address) {
    const ImageSection *section = image_find_section(image, address);
    return image_find_function_containing(image, address) ||
           (section && section->executable && image->mapping_symbols->len &&
            !image_marks_as_data(image, address) &&
            g_array_index(image->mapping_symbols, uint64_t, 0) >> 1 <= address);
}

// Whether the variable or section at `start` has only handlers and unused vectors, and a handler.
static bool may_continue_table(const CodeProgram *program, uint32_t start, uint32_t size) {
    const ImageSection *section = image_find_section(program->image, start);
    bool has_handler = false;
    for (uint32_t at = start, pointer; at - start < size && !is_instruction(program->image, at) &&
                                       image_read(program->image, at, 4, &pointer);
         at += 4) {
        has_handler |= is_code_pointer(program, pointer);
        if (pointer && pointer != UINT32_MAX && !is_code_pointer(program, pointer))
            return has_handler && start == section->address && size == section->size;
    }
    return has_handler && !g_str_has_suffix(section->name, "_array");
}

uint32_t entries_read_vector_table(CheckEntries *entries, uint32_t table) {
    constexpr uint32_t CORTEX_M_DEVICES = 0x40000000;
    const CodeProgram *program = entries->program;
    const Image *image = program->image;
    const ImageSymbol *symbol = image_find_symbol_at(image, table);
    uint64_t declared_end = (uint64_t)table + (symbol ? symbol->size : 0), first_code = UINT32_MAX;
    uint32_t size = 0, pointer;
    for (uint32_t vector = 1; vector < MAX_VECTORS; vector++) {
        uint32_t at = table + 4 * vector;
        const ImageSection *section = image_find_section(image, at);
        if (!image_read(image, at, 4, &pointer))
            continue;
        if (at >= declared_end) {
            if (at >= first_code || is_instruction(image, at))
                break;
            const ImageSymbol *part = image_find_symbol_at(image, at);
            uint32_t part_size = part && part->size ? part->size
                                 : at == section->address || at == declared_end
                                     ? section->size - (at - section->address)
                                     : 0;
            if (part_size && vector >= SYSTEM_VECTORS &&
                !may_continue_table(program, at, part_size))
                break;
            declared_end = part && part->size ? (uint64_t)at + part->size : declared_end;
        }
        bool is_handler = is_code_pointer(program, pointer);
        size = is_handler || at < declared_end || vector < SYSTEM_VECTORS ? 4 * (vector + 1) : size;
        if (is_handler && pointer > at)
            first_code = MIN(first_code, pointer - 1);
        // Any other odd address may be of a handler that is not in the file, which is reported.
        if (vector > 1 && (entries_is_reserved_vector(vector)
                               ? is_handler && image_find_symbol_at(image, pointer - 1)
                               : is_handler || (pointer % 2 && pointer < CORTEX_M_DEVICES)))
            entries_add_handler(entries, pointer - 1, (int)vector);
    }
    return size;
}

static bool has_table_by_name(const Image *image) {
    for (size_t i = 0; i < image->sections->len; i++)
        if (strcasestr(g_array_index(image->sections, ImageSection, i).name, "vector"))
            return true;
    return image_find_symbol_named(image, "Reset_Handler");
}

void entries_read_cortex_m_vectors(CheckEntries *entries) {
    const Image *image = entries->program->image;
    uint32_t reset;
    if (!find_boot_table(entries)) {
        CodeFunction *start = program_get_function(entries->program, image->entry & ~1U);
        if (has_table_by_name(image))
            entries_add_unresolved_vectors(entries, start, start->address);
        return;
    }
    image_read(image, entries->table, 4, &entries->stack_top);
    image_read(image, entries->table + 4, 4, &reset);
    entries_add_start(entries, reset - 1);
    entries->table_size = entries_read_vector_table(entries, entries->table);
}
