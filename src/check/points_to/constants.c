// Classifies a constant: as the address of code, of an object or of a system register, or as a
// class of values whose exact value does not matter.
#include "check/points_to/solver_internal.h"

constexpr uint32_t MAX_SPARE_RAM = 1 << 20;
constexpr uint32_t MIN_LARGE_CONSTANT = 0x10000;

uint32_t constant_get_data_address(const Solver *solver, uint32_t constant) {
    return solver->program->isa->has_byte_registers ? (constant & UINT16_MAX) + IMAGE_AVR_RAM
                                                    : constant;
}

// avr-gcc's start-up code runs on from each of its parts to the next.
static bool is_fragment_name(const char *name) {
    static const char *const start_up[] = {"__do_copy_data", "__do_clear_bss", "__do_global_ctors",
                                           "__do_global_dtors", nullptr};
    return program_is_helper_name(name) || g_strv_contains(start_up, name);
}

bool constant_is_function(const Solver *solver, uint32_t constant) {
    const CodeProgram *program = solver->program;
    const Isa *isa = program->isa;
    if ((constant & isa->code_tag) != isa->code_tag)
        return false;
    uint32_t address = program_get_code_address(program, constant);
    const ImageSymbol *symbol = image_find_symbol_at(program->image, address);
    // Data among the code has labels too. One that is used as code would be jumped to by name.
    bool is_named = symbol && (symbol->kind == SYMBOL_FUNCTION ||
                               (symbol->kind == SYMBOL_LABEL && !isa->has_byte_registers &&
                                symbol->name[0] != '_' &&
                                !image_find_function_containing(program->image, address)));
    return (is_named || !program->image->has_functions) && program_is_code(program, address) &&
           !(symbol && is_fragment_name(symbol->name));
}

bool constant_is_code(const Solver *solver, uint32_t constant) {
    const CodeProgram *program = solver->program;
    uint32_t address = program_get_code_address(program, constant);
    const ImageSection *section = image_find_section(program->image, address);
    if (!section || !section->bytes)
        return false;
    // The Thumb bit may be added later, and a trap vector carries its mode in its low bits.
    if (constant_is_function(solver, constant | program->isa->code_tag) ||
        (program->isa->architecture == ISA_RISCV && constant % 2 &&
         constant_is_function(solver, constant & ~3U)))
        return true;
    const ImageSymbol *container = image_find_function_containing(program->image, address);
    const CodeFunction *function =
        container ? g_hash_table_lookup(program->function_at, GUINT_TO_POINTER(container->address))
                  : nullptr;
    return function && function->has_indirect_jump && program_is_code(program, address);
}

bool constant_is_system(const Solver *solver, uint32_t constant) {
    constexpr uint32_t CONTROL_SPACE = 0xe000e000;
    constexpr uint32_t PRIVATE_BUS = 0xe0000000; // a register may be given as an offset from it
    constexpr uint32_t NON_SECURE_ALIAS = 0x20000;
    constexpr uint32_t AVR_SP_LOW = 0x5d;
    if (solver->program->isa->architecture == ISA_AVR)
        return (uint16_t)constant - AVR_SP_LOW < 3; // and SREG
    return solver->program->isa->architecture == ISA_THUMB &&
           ((constant & ~NON_SECURE_ALIAS) - CONTROL_SPACE < 0x1000 || constant == PRIVATE_BUS);
}

bool constant_is_spare_ram(const Solver *solver, uint32_t constant) {
    const CodeProgram *program = solver->program;
    uint32_t address = constant_get_data_address(solver, constant);
    if (program->isa->architecture == ISA_X86 || image_find_section(program->image, address))
        return false;
    for (size_t i = 0; i < program->image->sections->len; i++) {
        const ImageSection *section = &g_array_index(program->image->sections, ImageSection, i);
        if (section->in_ram &&
            (program->isa->has_byte_registers ? address == section->address + section->size
                                              : address + MAX_SPARE_RAM - section->address <=
                                                        2 * MAX_SPARE_RAM + section->size &&
                                                    address >> 24 == section->address >> 24))
            return true;
    }
    return false;
}

bool constant_is_external_code(const Solver *solver, uint32_t constant) {
    constexpr uint32_t CORTEX_M_DEVICES = 0x40000000;
    const CodeProgram *program = solver->program;
    // Masks and small negative numbers are left to the other classes.
    if (constant <= UINT8_MAX || -constant < MIN_LARGE_CONSTANT ||
        (constant & (constant + 1)) == 0 ||
        image_find_section(program->image, program_get_code_address(program, constant)))
        return false;
    if (program->isa->architecture == ISA_X86)
        return false;
    if (program->isa->architecture == ISA_THUMB)
        return constant % 2 && constant < CORTEX_M_DEVICES;
    // Elsewhere nothing distinguishes such an address from an integer, except a boot loader's.
    return constant % 256 == 0 && constant >= 0x1000 && constant & (constant - 1) &&
           (program->isa->has_byte_registers || constant >= MIN_LARGE_CONSTANT);
}

bool constant_is_load_address(const Solver *solver, uint32_t address) {
    const GArray *sections = solver->program->image->sections;
    if (image_find_section(solver->program->image, address))
        return false;
    for (size_t i = 0; i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        if (section->bytes && section->load_address != section->address &&
            address - section->load_address <= section->size)
            return true;
    }
    return false;
}

static bool is_string(Solver *solver, uint32_t address) {
    uint32_t id = objects_find(solver, address);
    const MemoryObject *object = solver_get_object(solver, id);
    return id &&
           (object->symbol ? object->section->writable && !objects_may_hold_pointers(solver, id)
                           : objects_get_string_size(object, address) > 3);
}

// Strings and tables of integers are most of what a program points to. Nameless ones share an
// object with whatever is next to them.
static bool is_near_pointers(Solver *solver, uint32_t address) {
    constexpr uint32_t NEARBY = 64;
    uint32_t id = objects_find(solver, address);
    const MemoryObject *object = solver_get_object(solver, id);
    if (id && object->section->writable && is_string(solver, address))
        return false;
    if (!id || object->symbol || object->section->writable || object->is_boot_vectors)
        return id && objects_may_hold_pointers(solver, id);
    const GArray *offsets = objects_get_pointer_offsets(solver, id);
    size_t low = 0, high = offsets->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (object->address + g_array_index(offsets, uint32_t, middle) + 4 < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < offsets->len &&
           object->address + g_array_index(offsets, uint32_t, low) <= address + NEARBY;
}

static bool is_kept_exactly(Solver *solver, uint32_t constant) {
    uint32_t address = constant_get_data_address(solver, constant);
    return constant_is_code(solver, constant) || constant_is_spare_ram(solver, constant) ||
           is_near_pointers(solver, address) ||
           (!is_string(solver, address) && is_near_pointers(solver, address - 1)) ||
           (solver->program->isa->has_byte_registers &&
            solver_get_object(solver, objects_find(solver, constant))->symbol &&
            is_near_pointers(solver, constant));
}

Pointer constant_classify(Solver *solver, AbstractValue value) {
    const CodeProgram *program = solver->program;
    uint32_t constant = value.addend, address = constant_get_data_address(solver, constant);
    const ImageSection *section = image_find_section(program->image, address);
    bool may_be_address = value.term == TERM_ADDRESS || constant >= MIN_LARGE_CONSTANT ||
                          program->isa->architecture == ISA_X86 || (section && section->writable);
    bool is_system = may_be_address && constant_is_system(solver, constant);
    solver->has_system_pointer |= is_system;
    bool is_small = constant <= UINT8_MAX;
    if (is_system ||
        (may_be_address && (is_small && solver->boot_vectors &&
                                    objects_find(solver, constant - 1) == solver->boot_vectors
                                ? constant_is_code(solver, constant)
                                : is_kept_exactly(solver, constant))))
        return (Pointer){OBJECT_ABSOLUTE, .span.offset = constant};
    if ((may_be_address || program->isa->architecture == ISA_RISCV) &&
        constant_is_load_address(solver, constant))
        return (Pointer){.object = VALUE_LOAD_ADDRESS};
    if (is_small || constant == (program->isa->has_byte_registers ? UINT16_MAX : ~0U))
        return (Pointer){.object = VALUE_SMALL};
    if (constant_is_external_code(solver, constant))
        return (Pointer){.object = VALUE_EXTERNAL_CODE};
    return (Pointer){.object = may_be_address && section && objects_find(solver, address)
                                   ? VALUE_CONSTANT_DATA
                                   : VALUE_UNKNOWN};
}
