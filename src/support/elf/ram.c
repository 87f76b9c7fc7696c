// Section flags do not tell RAM from flash: .init_array is writable and may lie in flash, and code
// may lie in RAM. So sections are grouped into banks, each in one memory, and a bank is classified
// by all that it holds. Doubtful cases count as RAM.
#include "support/elf/ram.h"

#include "support/array.h"
#include "support/string_match.h"

#include <gelf.h>
#include <string.h>

// Where no region says otherwise, a larger gap separates two memories.
constexpr uint64_t MAX_INFERRED_PADDING = 0x10000;
// The initial stack pointer may be aligned down from the end of the stack's array.
constexpr uint64_t MAX_STACK_ALIGNMENT = 16;

typedef struct {
    const ImageSection *first, *end;
    RamRegion *region;
} RamBank;

RamRegion *ram_find_region(GArray *regions, uint64_t address) {
    RamRegion *region = &g_array_index(regions, RamRegion, 0);
    while (address - region->start >= region->size)
        region++;
    return region;
}

static uint64_t get_end(const ImageSection *section) {
    return (uint64_t)section->address + section->size;
}

// Whether `next_address` is `address` rounded up to some power of two.
static bool is_padding(uint64_t address, uint64_t next_address) {
    return next_address - address < (next_address & -next_address);
}

static RamBank find_bank(const Image *image, GArray *regions, const ImageSection *first) {
    const ImageSection *last =
        &g_array_index(image->sections, ImageSection, image->sections->len - 1);
    RamBank bank = {first, first + 1, ram_find_region(regions, first->address)};
    for (; bank.end <= last && ram_find_region(regions, bank.end->address) == bank.region;
         bank.end++) {
        uint64_t previous_end = get_end(bank.end - 1);
        if (bank.region->size == RAM_ALL_ADDRESSES &&
            (bank.end->address - previous_end >= MAX_INFERRED_PADDING ||
             !is_padding(previous_end, bank.end->address)))
            break;
    }
    return bank;
}

static bool is_ram(const Image *image, RamBank bank, uint32_t stack_top) {
    if (image->machine == EM_AVR)
        return bank.first->address >= IMAGE_AVR_RAM && bank.first->address < IMAGE_AVR_RAM_END;
    bool is_copied = false, has_bss = false, is_writable = false, has_code = false;
    for (const ImageSection *section = bank.first; section < bank.end; section++) {
        is_copied |= section->load_address != section->address;
        has_bss |= section->writable && !section->bytes;
        is_writable |= section->writable;
        has_code |= section->executable && !section->writable;
    }
    bool has_stack = bank.region->size != RAM_ALL_ADDRESSES &&
                     stack_top - 1 - bank.region->start < bank.region->size;
    return is_copied || (stack_top && has_stack) ||
           (!bank.region->is_read_only && (has_bss || (is_writable && !has_code)));
}

// Whether the program can address the section: by a symbol other than the C library's `end`, where
// malloc's heap starts.
static bool has_symbols(const Image *image, const ImageSection *section) {
    GElf_Shdr table, header;
    for (Elf_Scn *scan = nullptr; (scan = elf_nextscn(image->elf, scan));) {
        if (!gelf_getshdr(scan, &table) || table.sh_type != SHT_SYMTAB)
            continue;
        GElf_Sym symbol;
        for (int i = 1; gelf_getsym(elf_getdata(scan, nullptr), i, &symbol); i++) {
            const char *name = elf_strptr(image->elf, table.sh_link, symbol.st_name);
            if (gelf_getshdr(elf_getscn(image->elf, symbol.st_shndx), &header) &&
                header.sh_addr == section->address && header.sh_size && name && *name &&
                !IS_ONE_OF(name, "end", "_end", "__end", "__end__", "$d"))
                return true;
        }
        return false;
    }
    return true;
}

// A variable can also end at the end of RAM, and leave no stack at all.
static bool is_stack_array(const ImageSymbol *symbol, const RamRegion *region, uint32_t stack_top) {
    uint64_t end = (uint64_t)symbol->address + symbol->size;
    return end - stack_top < MAX_STACK_ALIGNMENT &&
           (end != region->start + region->size || strcasestr(symbol->name, "stack"));
}

// The start of the stack's space in the section that contains its top.
static uint64_t find_stack_start(const Image *image, const ImageSection *section,
                                 const RamRegion *region, uint32_t stack_top) {
    uint64_t start = section->address;
    for (size_t i = image_find_symbol_index(image, section->address); i < image->symbols->len;
         i++) {
        const ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, i);
        if (symbol->address >= stack_top)
            break;
        uint64_t size = is_stack_array(symbol, region, stack_top) ? 0 : symbol->size;
        start = MAX(start, symbol->address + size);
    }
    return MIN(start, stack_top);
}

// The stack may use the space reserved for it, and sections below that which nothing can address.
static uint64_t find_stack_limit(const Image *image, const RamRegion *region, uint32_t stack_top) {
    for (guint i = image->sections->len; i--;) {
        const ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        if (section->address >= stack_top)
            continue;
        if (section->address < region->start)
            break;
        if (get_end(section) >= stack_top && has_symbols(image, section))
            return find_stack_start(image, section, region, stack_top);
        if (section->bytes || has_symbols(image, section))
            return MIN(get_end(section), stack_top);
    }
    return region->start;
}

static void count_bank(const Image *image, RamBank bank, uint64_t stack_limit, uint32_t stack_top) {
    bool has_origin = bank.region->size != RAM_ALL_ADDRESSES && image->machine != EM_AVR;
    uint64_t previous_end = has_origin ? bank.region->start : bank.first->address;
    for (const ImageSection *section = bank.first; section < bank.end; section++) {
        uint64_t start =
            is_padding(previous_end, section->address) ? previous_end : section->address;
        previous_end = get_end(section);
        uint64_t stack_start = MAX(start, stack_limit), stack_end = MIN(previous_end, stack_top);
        *(section->bytes ? &bank.region->data_bytes : &bank.region->bss_bytes) +=
            previous_end - start - (stack_start < stack_end ? stack_end - stack_start : 0);
    }
}

uint64_t ram_measure(const Image *image, GArray *regions, uint32_t stack_top) {
    uint64_t stack_limit =
        stack_top ? find_stack_limit(image, ram_find_region(regions, stack_top - 1), stack_top) : 0;
    const ImageSection *first = &g_array_index(image->sections, ImageSection, 0);
    for (RamBank bank = {.end = first}; bank.end < first + image->sections->len;) {
        bank = find_bank(image, regions, bank.end);
        if (is_ram(image, bank, stack_top))
            count_bank(image, bank, stack_limit, stack_top);
    }
    return stack_limit;
}

uint64_t ram_get_static_bytes(const Image *image, uint32_t stack_top) {
    g_autoptr(GArray) regions = ARRAY_OF(RamRegion);
    ARRAY_ADD(regions, RamRegion, .size = RAM_ALL_ADDRESSES);
    ram_measure(image, regions, stack_top);
    const RamRegion *region = &g_array_index(regions, RamRegion, 0);
    return region->data_bytes + region->bss_bytes;
}
