// A linked ELF file as the processor sees it: memory, and its symbols.
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdint.h>

// AVR has separate address spaces, which its ELF files place side by side.
constexpr int IMAGE_AVR_RAM = 0x800000;
constexpr int IMAGE_AVR_RAM_END = 0x810000;

// A section that takes memory when the program runs.
typedef struct {
    const char *name;
    uint32_t address, size;
    uint32_t load_address; // where its first contents are kept, which for .data is in flash
    const uint8_t *bytes;  // nullptr if the file holds none, as for .bss
    bool writable, executable;
    bool in_ram;
    bool for_stack; // space that the linker script sets aside for the stack
} ImageSection;

typedef enum {
    SYMBOL_FUNCTION,
    SYMBOL_OBJECT,
    SYMBOL_LABEL
} ImageSymbolKind;

typedef struct {
    const char *name;
    const char *file;       // the source of a static symbol, or nullptr
    uint32_t address, size; // without the Thumb bit
    ImageSymbolKind kind;
    bool weak;
} ImageSymbol;

typedef struct {
    GMappedFile *file;
    Elf *elf;
    unsigned machine, flags; // from the ELF header
    unsigned pointer_size;
    uint32_t entry;
    bool has_functions;      // false once the file is stripped
    GArray *sections;        // ImageSection, by address
    GArray *symbols;         // ImageSymbol, by address; the best name for an address comes first
    GPtrArray *functions;    // const ImageSymbol, one for each address, by address
    GArray *mapping_symbols; // ARM's mapping symbols, by address: bit 0 is set where data starts
    GHashTable *named;       // name -> const ImageSymbol
    GHashTable *imports;     // address of a slot -> name of the shared library's symbol in it
    GHashTable *relocated;   // address of a slot -> the address that the loader puts in it
    struct Dwarf *dwarf;     // opened when the first line is asked for
} Image;

// Returns nullptr and says why if the file is no linked little-endian ELF program, or is damaged.
Image *image_open(const char *path, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

// The contents of any section, whether it takes memory or not, or nullptr.
const uint8_t *image_get_contents(const Image *image, const char *name, size_t *size);

const ImageSection *image_find_section(const Image *image, uint32_t address);

// Reads a number of up to 8 bytes as it is at start-up. Fails if the file does not hold it.
bool image_read(const Image *image, uint32_t address, unsigned size, uint32_t *value);

// The index of the first symbol at or after an address.
size_t image_find_symbol_index(const Image *image, uint32_t address);
const ImageSymbol *image_find_symbol_at(const Image *image, uint32_t address);
const ImageSymbol *image_find_symbol_named(const Image *image, const char *name);
const ImageSymbol *image_find_function_containing(const Image *image, uint32_t address);

// Whether the file marks an address among the code as data, such as a literal pool.
bool image_marks_as_data(const Image *image, uint32_t address);

// "file:line" from the debug information, or nullptr. The caller frees it.
char *image_get_source_line(Image *image, uint32_t address);
