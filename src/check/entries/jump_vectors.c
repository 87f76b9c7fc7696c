// Reads the vector tables of AVR and RISC-V, whose slots hold instructions. Most are jumps, but a
// slot may hold a return or the start of its handler.
#include "check/entries/vector_tables_internal.h"

static bool is_direct_jump(const CodeProgram *program, uint32_t address, IsaInstruction *jump) {
    return program_is_code(program, address) && program_decode(program, address, false, jump) &&
           jump->flow == FLOW_JUMP && jump->target.reg == NO_REGISTER;
}

// Filler is not run: a no-op leads into the next slot, which counts by itself.
static bool is_filler(const CodeProgram *program, uint32_t address) {
    IsaInstruction in;
    uint32_t code;
    return !program_is_code(program, address) ||
           (image_read(program->image, address, 2, &code) && code == UINT16_MAX) || // erased flash
           (program_decode(program, address, false, &in) &&
            (in.is_padding || in.flow == FLOW_TRAP));
}

// The number of vectors that avr-libc's start-up code declares, or 0 for any other table.
static uint32_t count_declared_vectors(const Image *image) {
    uint32_t count = 1;
    if (!image_find_symbol_named(image, "__bad_interrupt"))
        return 0;
    for (uint32_t vector = 1; vector < 128; vector++) {
        g_autofree char *name = g_strdup_printf("__vector_%u", vector);
        count = image_find_symbol_named(image, name) ? vector + 1 : count;
    }
    return count;
}

static bool starts_other_data(const ImageSymbol *symbol) {
    return symbol &&
           (symbol->kind == SYMBOL_OBJECT || g_str_equal(symbol->name, "__trampolines_start"));
}

void entries_read_avr_vectors(CheckEntries *entries) {
    constexpr uint32_t MAX_AVR_VECTORS = 128;
    constexpr uint32_t SHORT_VECTOR_FLASH = 8192;
    const CodeProgram *program = entries->program;
    const Image *image = program->image;
    const ImageSymbol *symbol = image_find_symbol_named(image, "__vectors");
    uint32_t table = symbol ? symbol->address : image->entry, end = UINT32_MAX;
    IsaInstruction jump;
    entries_add_start(entries, table);
    if (!is_direct_jump(program, table, &jump))
        return;
    // A linker may have shortened the jump in a long vector, and padded it.
    uint32_t slot_size = jump.size == 4 || program->isa->flash_size > SHORT_VECTOR_FLASH ||
                                 is_filler(program, table + 2)
                             ? 4
                             : 2;
    uint32_t declared_end = table + slot_size * count_declared_vectors(image);
    for (uint32_t at = table; at < end && at < table + slot_size * MAX_AVR_VECTORS;) {
        const ImageSymbol *here = at > table ? image_find_symbol_at(image, at) : nullptr;
        int vector = (int)((at - table) / slot_size);
        if (is_direct_jump(program, at, &jump) && !starts_other_data(here)) {
            if (at > table)
                entries_add_handler(entries, jump.target.addend, vector);
            end = jump.target.addend > at ? MIN(end, jump.target.addend) : end;
            at += jump.size;
        } else if (is_filler(program, at) && !here) {
            at += 2;
        } else if (at >= declared_end && (declared_end > table || starts_other_data(here))) {
            break;
        } else {
            entries_add_handler(entries, at, vector);
            at = table + (vector + 1) * slot_size;
        }
    }
}

void entries_add_traps(CheckEntries *entries, uint32_t mtvec, uint32_t enabled_causes,
                       bool is_supervisor) {
    constexpr uint32_t MAX_CAUSES = 256;
    constexpr uint32_t STANDARD_CAUSES = 0xaaa;
    const CodeProgram *program = entries->program;
    uint32_t table = mtvec & ~3U;
    const CodeFunction *container = program_get_function(entries->program, table);
    bool has_size = container->symbol && container->symbol->size > 4;
    uint32_t end = has_size ? container->end : UINT32_MAX;
    int first_vector = is_supervisor ? FIRST_SUPERVISOR_VECTOR : 0;
    for (uint32_t cause = 0; cause < MAX_CAUSES && (cause == 0 || mtvec % 4 == 1); cause++) {
        uint32_t at = table + 4 * cause;
        bool is_enabled = cause < 32 ? enabled_causes >> cause & 1 : enabled_causes == UINT32_MAX;
        IsaInstruction jump;
        bool is_jump = is_direct_jump(program, at, &jump);
        // The table ends where its handlers start. A cause that is enabled leads past that end too.
        if (at >= container->end && !is_jump && !is_filler(program, at))
            end = MIN(end, at);
        bool is_used =
            cause == 0 ||
            (at < end ? is_jump || (is_enabled && !is_filler(program, at))
                      : cause < 32 && is_enabled && !is_filler(program, at) &&
                            (enabled_causes != UINT32_MAX || STANDARD_CAUSES >> cause & 1));
        if (is_used)
            entries_add_handler(entries, is_jump ? jump.target.addend : at,
                                first_vector + (int)cause);
        if (is_jump && at < end && jump.target.addend > at)
            end = MIN(end, jump.target.addend);
    }
}
