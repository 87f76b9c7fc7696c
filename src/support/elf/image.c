// Answers questions about an opened ELF file: what is at an address, and what it is called.
#include "support/elf/image.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>

// Sets `count` to the number of leading items, of `length` in order, for which `holds` is true.
#define COUNT_LEADING(count, length, predicate)                                                    \
    size_t count = 0;                                                                              \
    for (size_t end = (length); count < end;) {                                                    \
        size_t i = count + (end - count) / 2;                                                      \
        if (predicate)                                                                             \
            count = i + 1;                                                                         \
        else                                                                                       \
            end = i;                                                                               \
    }

const uint8_t *image_get_contents(const Image *image, const char *name, size_t *size) {
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        gelf_getshdr(section, &header);
        if (header.sh_type == SHT_NOBITS ||
            strcmp(name, elf_strptr(image->elf, names, header.sh_name)) != 0)
            continue;
        *size = header.sh_size;
        return (const uint8_t *)g_mapped_file_get_contents(image->file) + header.sh_offset;
    }
    return nullptr;
}

const ImageSection *image_find_section(const Image *image, uint32_t address) {
    const ImageSection *all = (const ImageSection *)image->sections->data;
    COUNT_LEADING(count, image->sections->len, all[i].address <= address);
    return count && address - all[count - 1].address < all[count - 1].size ? &all[count - 1]
                                                                           : nullptr;
}

bool image_read(const Image *image, uint32_t address, unsigned size, uint32_t *value) {
    const ImageSection *section = image_find_section(image, address);
    if (!section || !section->bytes || size > section->size - (address - section->address))
        return false;
    void *relocated;
    if (g_hash_table_size(image->relocated) &&
        g_hash_table_lookup_extended(image->relocated, GUINT_TO_POINTER(address), nullptr,
                                     &relocated)) {
        *value = GPOINTER_TO_UINT(relocated);
        return true;
    }
    *value = 0;
    for (unsigned i = 0; i < MIN(size, 4); i++)
        *value |= (uint32_t)section->bytes[address - section->address + i] << 8 * i;
    return true;
}

size_t image_find_symbol_index(const Image *image, uint32_t address) {
    const ImageSymbol *all = (const ImageSymbol *)image->symbols->data;
    COUNT_LEADING(count, image->symbols->len, all[i].address < address);
    return count;
}

const ImageSymbol *image_find_symbol_at(const Image *image, uint32_t address) {
    size_t index = image_find_symbol_index(image, address);
    if (index == image->symbols->len)
        return nullptr;
    const ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, index);
    return symbol->address == address ? symbol : nullptr;
}

const ImageSymbol *image_find_symbol_named(const Image *image, const char *name) {
    return g_hash_table_lookup(image->named, name);
}

const ImageSymbol *image_find_function_containing(const Image *image, uint32_t address) {
    constexpr int MAX_NESTING = 4; // assembly routines with several entries overlap
    const ImageSymbol **all = (const ImageSymbol **)image->functions->pdata;
    COUNT_LEADING(count, image->functions->len, all[i]->address <= address);
    for (size_t i = count; i > 0 && count - i < MAX_NESTING; i--)
        if (address - all[i - 1]->address < MAX(all[i - 1]->size, 1))
            return all[i - 1];
    return nullptr;
}

bool image_marks_as_data(const Image *image, uint32_t address) {
    const uint64_t *all = (const uint64_t *)image->mapping_symbols->data;
    COUNT_LEADING(count, image->mapping_symbols->len, all[i] >> 1 <= address);
    return count && all[count - 1] & 1;
}

char *image_get_source_line(Image *image, uint32_t address) {
    if (!image->dwarf)
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, nullptr);
    // clang writes no table of address ranges, so each unit is asked in turn. The linker leaves
    // the units of discarded code at address 0, so one that starts elsewhere is preferred.
    char *found = nullptr;
    Dwarf_Die unit;
    for (Dwarf_CU *at = nullptr; image->dwarf && dwarf_get_units(image->dwarf, at, &at, nullptr,
                                                                 nullptr, &unit, nullptr) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            if (address < start || address >= end || (found && start == 0))
                continue;
            Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
            const char *file = line ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
            int number;
            if (!file || dwarf_lineno(line, &number) != 0 || number == 0)
                continue;
            g_free(found);
            found = g_strdup_printf("%s:%d", file, number);
            if (start)
                return found;
        }
    }
    return found;
}
