// Opens an ELF file, rejects a damaged or foreign one, and collects its sections and symbols.
#include "support/elf/image.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>

G_GNUC_PRINTF(2, 3)
static bool reject(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_INVAL, format, arguments));
    va_end(arguments);
    return false;
}

static bool reject_corrupt(GError **error, const char *what) {
    return reject(error, "the file is truncated or corrupt: %s", what);
}

static bool is_in_file(const Image *image, uint64_t offset, uint64_t size) {
    size_t length = g_mapped_file_get_length(image->file);
    return offset <= length && size <= length - offset;
}

static bool read_header(Image *image, GError **error) {
    char *start = g_mapped_file_get_contents(image->file);
    size_t length = g_mapped_file_get_length(image->file);
    if (length < SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
        return reject(error, "this is not an ELF file; give the linker's output, not a source "
                             "file, an archive or a .bin or .hex image");
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    image->elf = elf_memory(start, length);
    if (!image->elf || !gelf_getehdr(image->elf, &header))
        return reject_corrupt(error, "its header cannot be read");
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return reject(error, "this is not a linked program%s",
                      header.e_type == ET_REL ? " but an object file; link it first" : "");
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return reject(error, "big-endian programs are not supported");
    if (header.e_shoff == 0)
        return reject(error, "the file has no section headers; give it as the linker wrote it");
    if (!is_in_file(image, header.e_shoff, (uint64_t)MAX(header.e_shnum, 1) * header.e_shentsize))
        return reject_corrupt(error, "its section headers lie beyond its end");
    image->machine = header.e_machine;
    image->flags = header.e_flags;
    image->entry = header.e_entry;
    image->pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    if (image->machine == EM_AVR)
        image->pointer_size = 2;
    return true;
}

static uint32_t get_load_address(const Image *image, const GElf_Shdr *section) {
    GElf_Phdr segment;
    for (int i = 0; section->sh_type != SHT_NOBITS && gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && section->sh_offset - segment.p_offset < segment.p_filesz)
            return segment.p_paddr + (section->sh_offset - segment.p_offset);
    return section->sh_addr;
}

static void add_section(Image *image, const GElf_Shdr *header, const char *name) {
    const uint8_t *start = (const uint8_t *)g_mapped_file_get_contents(image->file);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    ImageSection section = {
        .name = name,
        .address = header->sh_addr,
        .size = header->sh_size,
        .load_address = get_load_address(image, header),
        .bytes = header->sh_type == SHT_NOBITS ? nullptr : start + header->sh_offset,
        .writable = header->sh_flags & SHF_WRITE,
        .executable = header->sh_flags & SHF_EXECINSTR,
        .for_stack = strstr(lower, "stack") && !strstr(lower, "nostack"),
    };
    // On a board, a section with contents is in RAM only if start-up code copies it there.
    bool on_host = image->machine != EM_ARM && image->machine != EM_RISCV;
    bool named_data = strstr(lower, "data") && !strstr(lower, "rodata");
    section.in_ram =
        section.load_address != section.address ||
        (section.writable &&
         (on_host || named_data || section.address >> 24 != image->entry >> 24 || !section.bytes));
    if (image->machine == EM_AVR)
        section.in_ram = section.address >= IMAGE_AVR_RAM && section.address < IMAGE_AVR_RAM_END;
    g_array_append_val(image->sections, section);
}

static int compare_sections(const void *left, const void *right) {
    const ImageSection *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static bool order_sections(Image *image, GError **error) {
    g_array_sort(image->sections, compare_sections);
    for (size_t i = 1; i < image->sections->len; i++) {
        ImageSection *section = &g_array_index(image->sections, ImageSection, i),
                     *before = section - 1;
        if (section->address - before->address >= before->size)
            continue;
        if (before->bytes)
            return reject(error,
                          "two sections overlap at 0x%x; the file is corrupt, or has "
                          "overlays, which are not supported",
                          section->address);
        before->size = section->address - before->address;
    }
    return image->sections->len > 0 || reject_corrupt(error, "it has nothing to load");
}

static bool read_sections(Image *image, GError **error) {
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return reject_corrupt(error, "its sections have no names");
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return reject_corrupt(error, "a section header cannot be read");
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        bool empty = header.sh_type == SHT_NOBITS;
        if (!name || (!empty && !is_in_file(image, header.sh_offset, header.sh_size)))
            return reject_corrupt(error, "a section lies beyond its end");
        if (!(header.sh_flags & SHF_ALLOC) || !header.sh_size ||
            (empty && header.sh_flags & SHF_TLS))
            continue;
        if (header.sh_addr > UINT32_MAX || header.sh_size > UINT32_MAX - header.sh_addr)
            return reject(error, "a section lies above 4 GiB, which is not supported");
        add_section(image, &header, name);
    }
    return order_sections(image, error);
}

static void add_symbol(Image *image, const GElf_Sym *entry, const char *name, const char *file) {
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (name[0] == '$') {
        // To a Cortex-M, code in the 32-bit ARM instruction set is no more than data.
        uint64_t mark = (entry->st_value & UINT32_MAX) << 1 | (name[1] == 'd' || name[1] == 'a');
        if (image->machine == EM_ARM)
            g_array_append_val(image->mapping_symbols, mark);
        return;
    }
    ImageSymbol symbol = {
        .name = name,
        .file = GELF_ST_BIND(entry->st_info) == STB_LOCAL ? file : nullptr,
        .address = entry->st_value,
        .size = entry->st_size,
        .kind = type == STT_OBJECT ? SYMBOL_OBJECT : SYMBOL_LABEL,
        .weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
    };
    const ImageSection *section = image_find_section(image, symbol.address);
    if (type == STT_FUNC || type == STT_GNU_IFUNC ||
        (type == STT_NOTYPE && symbol.size && section && section->executable)) {
        symbol.kind = SYMBOL_FUNCTION;
        symbol.address &= image->machine == EM_ARM ? ~1U : ~0U;
    }
    g_array_append_val(image->symbols, symbol);
}

// The value of a symbol in debug information is an offset there, and may look like any address.
static bool is_in_memory(const Image *image, const GElf_Sym *entry) {
    GElf_Shdr header;
    return entry->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(image->elf, entry->st_shndx), &header) &&
           header.sh_flags & SHF_ALLOC;
}

static bool read_symbols(Image *image, Elf_Data *data, size_t names, GError **error) {
    const char *file = nullptr;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(image->elf, names, entry.st_name);
        unsigned type = GELF_ST_TYPE(entry.st_info);
        if (!name)
            return reject_corrupt(error, "a symbol has no name");
        if (type == STT_FILE)
            file = *name ? name : nullptr;
        else if (*name && type != STT_SECTION && type != STT_TLS && !g_str_has_prefix(name, ".L") &&
                 is_in_memory(image, &entry))
            add_symbol(image, &entry, name, file);
    }
    return true;
}

static void add_relocation(Image *image, const GElf_Rela *entry, bool has_addend, size_t table) {
    void *slot = GUINT_TO_POINTER((uint32_t)entry->r_offset);
    Elf_Scn *symbols = elf_getscn(image->elf, table);
    GElf_Shdr header;
    GElf_Sym symbol;
    // The two x86 targets give RELATIVE and COPY the same numbers.
    unsigned type = GELF_R_TYPE(entry->r_info);
    if (type == R_X86_64_RELATIVE) {
        if (has_addend)
            g_hash_table_insert(image->relocated, slot, GUINT_TO_POINTER(entry->r_addend));
    } else if (GELF_R_SYM(entry->r_info) == 0) {
        if (type == R_X86_64_IRELATIVE || type == R_386_IRELATIVE)
            g_hash_table_insert(image->imports, slot, "ifunc");
    } else if (gelf_getshdr(symbols, &header) &&
               gelf_getsym(elf_getdata(symbols, nullptr), (int)GELF_R_SYM(entry->r_info),
                           &symbol)) {
        char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && type != R_X86_64_COPY)
            g_hash_table_insert(image->relocated, slot,
                                GUINT_TO_POINTER(symbol.st_value + entry->r_addend));
        else if (name)
            g_hash_table_insert(image->imports, slot, name);
    }
}

static void read_relocations(Image *image, Elf_Data *data, const GElf_Shdr *header) {
    GElf_Rela with;
    GElf_Rel without;
    for (int i = 0; header->sh_type == SHT_RELA && gelf_getrela(data, i, &with); i++)
        add_relocation(image, &with, true, header->sh_link);
    for (int i = 0; header->sh_type == SHT_REL && gelf_getrel(data, i, &without); i++)
        add_relocation(image, &(GElf_Rela){without.r_offset, without.r_info, 0}, false,
                       header->sh_link);
}

static bool read_tables(Image *image, GError **error) {
    bool is_x86 = image->machine == EM_X86_64 || image->machine == EM_386;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        gelf_getshdr(section, &header);
        bool is_relocations = is_x86 && header.sh_flags & SHF_ALLOC &&
                              (header.sh_type == SHT_RELA || header.sh_type == SHT_REL);
        if (header.sh_type != SHT_SYMTAB && !is_relocations)
            continue;
        // libelf hands out tables in place, so one at an odd offset would be misaligned.
        Elf_Data *data = elf_getdata(section, nullptr);
        if (!data || header.sh_offset % MAX(image->pointer_size, 4))
            return reject_corrupt(error, "a table of symbols or relocations cannot be read");
        if (is_relocations)
            read_relocations(image, data, &header);
        else if (!read_symbols(image, data, header.sh_link, error))
            return false;
    }
    return true;
}

static int compare_symbols(const void *left, const void *right) {
    const ImageSymbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->weak != b->weak)
        return a->weak - b->weak;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    int underscores = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
    return underscores ? underscores : strcmp(a->name, b->name);
}

static int compare_marks(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left ^ 1, b = *(const uint64_t *)right ^ 1;
    return (a > b) - (a < b);
}

static void index_symbols(Image *image) {
    g_array_sort(image->symbols, compare_symbols);
    g_array_sort(image->mapping_symbols, compare_marks);
    for (size_t i = 0; i < image->symbols->len; i++) {
        ImageSymbol *symbol = &g_array_index(image->symbols, ImageSymbol, i);
        if (!symbol->file || !g_hash_table_contains(image->named, symbol->name))
            g_hash_table_insert(image->named, (char *)symbol->name, symbol);
        if (symbol->kind == SYMBOL_FUNCTION && (i == 0 || symbol[-1].address != symbol->address))
            g_ptr_array_add(image->functions, symbol);
    }
    image->has_functions = image->functions->len > 0;
}

static bool map_file(Image *image, const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return reject(error, g_file_test(path, G_FILE_TEST_EXISTS) ? "this is not a regular file"
                                                                   : "no such file");
    image->file = g_mapped_file_new(path, false, error);
    return image->file != nullptr;
}

Image *image_open(const char *path, GError **error) {
    Image *image = g_new0(Image, 1);
    image->sections = g_array_new(false, false, sizeof(ImageSection));
    image->symbols = g_array_new(false, false, sizeof(ImageSymbol));
    image->mapping_symbols = g_array_new(false, false, sizeof(uint64_t));
    image->functions = g_ptr_array_new();
    image->named = g_hash_table_new(g_str_hash, g_str_equal);
    image->imports = g_hash_table_new(nullptr, nullptr);
    image->relocated = g_hash_table_new(nullptr, nullptr);
    if (!map_file(image, path, error) || !read_header(image, error) ||
        !read_sections(image, error) || !read_tables(image, error)) {
        g_prefix_error(error, "%s: ", path);
        image_free(image);
        return nullptr;
    }
    index_symbols(image);
    return image;
}

void image_free(Image *image) {
    if (!image)
        return;
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    g_clear_pointer(&image->file, g_mapped_file_unref);
    g_array_unref(image->sections);
    g_array_unref(image->symbols);
    g_array_unref(image->mapping_symbols);
    g_ptr_array_unref(image->functions);
    g_hash_table_unref(image->named);
    g_hash_table_unref(image->imports);
    g_hash_table_unref(image->relocated);
    g_free(image);
}
