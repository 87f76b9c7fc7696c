// Picks the instruction set of an ELF file.
#include "check/isa/isa.h"

#include <string.h>

// Arm's build attributes, from "Addenda to the ABI for the Arm Architecture".
enum {
    TAG_CPU_RAW_NAME = 4,
    TAG_CPU_NAME,
    TAG_CPU_ARCH,
    TAG_COMPATIBILITY = 32,
    TAG_MVE_ARCH = 48,
};
enum {
    ARM_V6_M = 11,
    ARM_V6S_M,
    ARM_V8_M_BASELINE = 16,
    ARM_V8_M_MAINLINE,
    ARM_V8_1_M_MAINLINE = 21,
};

// Architecture numbers in the flags of an AVR file.
constexpr unsigned AVR_6 = 6;
constexpr unsigned AVR_TINY = 100;
constexpr unsigned AVR_ARCHITECTURE_MASK = 0x7f;

static unsigned read_uleb128(const uint8_t *bytes, size_t size, size_t *offset) {
    unsigned value = 0;
    for (unsigned shift = 0; *offset < size && shift < 32; shift += 7) {
        value |= (bytes[*offset] & 0x7fU) << shift;
        if (bytes[(*offset)++] < 0x80)
            break;
    }
    return value;
}

// Returns 0, the default of every numeric attribute, if the file has no `requested_tag`.
static unsigned get_arm_attribute(const Image *image, unsigned requested_tag) {
    constexpr size_t HEADER_SIZE = sizeof "A....aeabi" + 5;
    size_t size = 0;
    const uint8_t *bytes = image_get_contents(image, ".ARM.attributes", &size);
    for (size_t offset = HEADER_SIZE; offset < size;) {
        unsigned tag = read_uleb128(bytes, size, &offset);
        bool is_string =
            tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME || (tag > TAG_COMPATIBILITY && tag % 2);
        unsigned value = is_string ? 0 : read_uleb128(bytes, size, &offset);
        if (tag == requested_tag)
            return value;
        if (is_string || tag == TAG_COMPATIBILITY)
            offset += strnlen((const char *)bytes + offset, size - offset) + 1;
    }
    return 0;
}

bool isa_is_baseline(const Image *image) {
    unsigned version = get_arm_attribute(image, TAG_CPU_ARCH);
    return version == ARM_V6_M || version == ARM_V6S_M || version == ARM_V8_M_BASELINE;
}

bool isa_has_security_extension(const Image *image) {
    unsigned version = get_arm_attribute(image, TAG_CPU_ARCH);
    return version == ARM_V8_M_BASELINE || version == ARM_V8_M_MAINLINE ||
           version == ARM_V8_1_M_MAINLINE;
}

bool isa_has_mve(const Image *image) {
    return get_arm_attribute(image, TAG_MVE_ARCH) != 0;
}

// `prefix` starts an item of the architecture string, such as "_zcmp" in "rv32i2p1_zcmp1p0".
static bool has_riscv_extension(const Image *image, const char *prefix) {
    size_t size = 0;
    const uint8_t *bytes = image_get_contents(image, ".riscv.attributes", &size);
    return bytes && memmem(bytes, size, prefix, strlen(prefix));
}

// avr-libc's start-up code records the size in a note. Without it, the architecture gives the size
// at which the linker wraps: 8 KiB on the cores that have no JMP.
static uint32_t get_avr_flash_size(const Image *image) {
    constexpr size_t FLASH_SIZE_OFFSET = 20;
    static const uint8_t without_jmp[] = {1, 2, 25, 4};
    size_t size = 0;
    const uint8_t *note = image_get_contents(image, ".note.gnu.avr.deviceinfo", &size);
    uint32_t flash_size = 0;
    if (note && size >= FLASH_SIZE_OFFSET + sizeof flash_size)
        memcpy(&flash_size, note + FLASH_SIZE_OFFSET, sizeof flash_size);
    if (flash_size)
        return GUINT32_FROM_LE(flash_size);
    return memchr(without_jmp, (int)(image->flags & AVR_ARCHITECTURE_MASK), sizeof without_jmp)
               ? 8192
               : UINT32_MAX;
}

static const Isa *reject_processor(GError **error, const char *processor) {
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "this is a program for %s; the stack check reads Cortex-M, RV32, classic AVR, "
                "x86-64 and i386",
                processor);
    return nullptr;
}

static const Isa *select_riscv(const Image *image, GError **error) {
    if (image->pointer_size != 4)
        return reject_processor(error, "RV64");
    // These make the floating-point encodings write integer registers.
    if (has_riscv_extension(image, "_zfinx") || has_riscv_extension(image, "_zclsd"))
        return reject_processor(error, "RISC-V with Zfinx or Zclsd");
    if (has_riscv_extension(image, "_zcmp") || has_riscv_extension(image, "_zcmt"))
        return &isa_riscv_zcmp;
    bool has_double = has_riscv_extension(image, "_d2p") ||
                      (image->flags & EF_RISCV_FLOAT_ABI) >= EF_RISCV_FLOAT_ABI_DOUBLE;
    return has_double ? &isa_riscv_zcd : &isa_riscv;
}

const Isa *isa_select(const Image *image, GError **error) {
    unsigned architecture = image->flags & AVR_ARCHITECTURE_MASK;
    switch (image->machine) {
    case EM_ARM: {
        // With no entry named, the linker gives the start of the code, which is even.
        const ImageSymbol *first = image_find_symbol_at(image, image->entry);
        if (first && first->kind == SYMBOL_FUNCTION &&
            !image_find_symbol_named(image, "Reset_Handler") && strcmp(first->name, "_start") == 0)
            return reject_processor(error, "the 32-bit ARM instruction set");
        return &isa_thumb;
    }
    case EM_RISCV:
        return select_riscv(image, error);
    case EM_AVR:
        if (architecture >= AVR_TINY)
            return reject_processor(error, "an XMEGA or reduced AVR core");
        return architecture == AVR_6 ? &isa_avr_large : isa_get_avr(get_avr_flash_size(image));
    case EM_386:
        return &isa_i386;
    case EM_X86_64:
        return image->pointer_size == 8 ? &isa_x86_64 : reject_processor(error, "x32");
    default:
        return reject_processor(error,
                                image->machine == EM_AARCH64 ? "AArch64" : "another processor");
    }
}
