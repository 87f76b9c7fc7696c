// Keeps the list of functions, and reads their instructions.
#include "check/interpret/program.h"

#include <string.h>

// Real code takes a few steps for each instruction. The limit keeps anything else from hanging.
constexpr int STEPS_PER_BYTE = 100;
constexpr int MIN_STEPS = 1000000;

static void clear_call(void *pointer) {
    g_clear_pointer(&((CodeCall *)pointer)->targets, g_ptr_array_unref);
}

void function_reset(CodeFunction *function) {
    GArray *records[] = {function->calls,      function->stores,     function->system_writes,
                         function->transfers,  function->unresolved, function->call_slots,
                         function->phi_inputs, function->returned};
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        g_array_set_size(records[i], 0);
    terms_clear(&function->terms);
    function->progress = FUNCTION_NEW;
    function->frame = 0;
}

void function_add_unresolved(CodeFunction *function, uint32_t address, UnresolvedKind kind,
                             int64_t detail) {
    g_array_append_val(function->unresolved, ((Unresolved){0, address, kind, detail}));
}

static void function_free(void *pointer) {
    CodeFunction *function = pointer;
    GArray *arrays[] = {function->calls,      function->stores,     function->system_writes,
                        function->transfers,  function->unresolved, function->call_slots,
                        function->phi_inputs, function->returned,   function->labels};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    terms_clear(&function->terms);
    g_free(function->name);
    g_free(function);
}

CodeProgram *program_new(Image *image, const Isa *isa) {
    CodeProgram *program = g_new0(CodeProgram, 1);
    program->image = image;
    program->isa = isa;
    program->functions = g_ptr_array_new_with_free_func(function_free);
    program->function_at = g_hash_table_new(nullptr, nullptr);
    program->table_starts = g_hash_table_new(nullptr, nullptr);
    program->leaders = g_new0(uint8_t *, image->sections->len);
    program->steps_left = MIN_STEPS;
    for (size_t i = 0; i < image->sections->len; i++) {
        const ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        program->steps_left += section->bytes ? (uint64_t)STEPS_PER_BYTE * section->size : 0;
    }
    return program;
}

void program_free(CodeProgram *program) {
    if (!program)
        return;
    for (size_t i = 0; i < program->image->sections->len; i++)
        g_free(program->leaders[i]);
    g_free(program->leaders);
    g_ptr_array_unref(program->functions);
    g_hash_table_unref(program->function_at);
    g_hash_table_unref(program->table_starts);
    g_free(program);
}

static CodeFunction *add_function(CodeProgram *program, uint32_t address) {
    CodeFunction *function = g_new0(CodeFunction, 1);
    function->address = address;
    function->index = program->functions->len;
    function->calls = g_array_new(false, false, sizeof(CodeCall));
    g_array_set_clear_func(function->calls, clear_call);
    function->stores = g_array_new(false, false, sizeof(CodeStore));
    function->unresolved = g_array_new(false, false, sizeof(Unresolved));
    function->phi_inputs = g_array_new(false, false, sizeof(PhiInput));
    function->returned = g_array_new(false, false, sizeof(AbstractValue));
    function->system_writes = g_array_new(false, false, sizeof(SystemWrite));
    function->transfers = g_array_new(false, false, sizeof(CodeTransfer));
    function->call_slots = g_array_new(false, false, sizeof(StackSlot));
    function->labels = g_array_new(false, false, sizeof(uint32_t));
    function->returns = true;
    function->arguments_offset =
        program->isa->return_address_size + program->isa->has_byte_registers;
    function->preserved = program->isa->callee_saved;
    g_ptr_array_add(program->functions, function);
    g_hash_table_insert(program->function_at, GUINT_TO_POINTER(address), function);
    return function;
}

// Code with no size of its own runs on to the next function.
static void find_extent(const Image *image, CodeFunction *function) {
    const ImageSymbol *symbol = function->symbol;
    const ImageSection *section = image_find_section(image, function->address);
    function->start = function->end = function->address;
    if (symbol && symbol->size) {
        function->start = symbol->address;
        function->end = symbol->address + symbol->size;
    } else if (section) {
        function->start = image->has_functions ? function->address : section->address;
        function->end = section->address + section->size;
        for (size_t i = image_find_symbol_index(image, function->address + 1);
             image->has_functions && i < image->symbols->len; i++) {
            const ImageSymbol *next = &g_array_index(image->symbols, ImageSymbol, i);
            if (next->kind != SYMBOL_LABEL) {
                function->end = MIN(function->end, next->address);
                break;
            }
        }
    }
}

bool program_is_helper_name(const char *name) {
    static const char *const prefixes[] = {"OUTLINED_FUNCTION",  "__tablejump",
                                           "__prologue_saves__", "__epilogue_restores__",
                                           "__riscv_save_",      "__riscv_restore_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

CodeFunction *program_get_function(CodeProgram *program, uint32_t address) {
    CodeFunction *function = g_hash_table_lookup(program->function_at, GUINT_TO_POINTER(address));
    if (function)
        return function;
    function = add_function(program, address);
    function->symbol = image_find_function_containing(program->image, address);
    find_extent(program->image, function);
    const ImageSymbol *named = image_find_symbol_at(program->image, address);
    named = named ? named : function->symbol;
    function->name = named ? g_utf8_make_valid(named->name, -1) : g_strdup_printf("0x%x", address);
    function->is_helper = program_is_helper_name(function->name);
    return function;
}

CodeFunction *program_get_import(CodeProgram *program, uint32_t slot, const char *name) {
    static const char *const noreturn_names[] = {"abort",         "exit",
                                                 "_exit",         "_Exit",
                                                 "quick_exit",    "longjmp",
                                                 "_longjmp",      "siglongjmp",
                                                 "__longjmp_chk", "__stack_chk_fail",
                                                 "err",           "errx",
                                                 "__assert_fail", "_Unwind_Resume",
                                                 "__cxa_throw",   "__libc_start_main",
                                                 "pthread_exit",  nullptr};
    CodeFunction *function = g_hash_table_lookup(program->function_at, GUINT_TO_POINTER(slot));
    if (function)
        return function;
    function = add_function(program, slot);
    function->name = g_utf8_make_valid(name, -1);
    function->is_import = true;
    function->returns = !g_strv_contains(noreturn_names, name);
    function->progress = FUNCTION_DONE;
    terms_init(&function->terms, program->isa);
    function_add_unresolved(function, slot, UNRESOLVED_IMPORT, 0);
    return function;
}

bool program_is_code(const CodeProgram *program, uint32_t address) {
    const ImageSection *section = image_find_section(program->image, address);
    return section && section->bytes &&
           (section->executable || image_find_function_containing(program->image, address)) &&
           !image_marks_as_data(program->image, address);
}

bool program_decode(const CodeProgram *program, uint32_t address, bool in_it_block,
                    IsaInstruction *into) {
    const ImageSection *section = image_find_section(program->image, address);
    memset(into, 0, offsetof(IsaInstruction, ops));
    into->address = address;
    into->in_it_block = in_it_block;
    if (!section || !section->bytes)
        return false;
    uint32_t offset = address - section->address;
    return program->isa->decode(program->isa, section->bytes + offset, section->size - offset,
                                into);
}

uint32_t program_get_code_address(const CodeProgram *program, uint32_t pointer) {
    const Isa *isa = program->isa;
    uint32_t address = (pointer & ~(uint32_t)isa->code_tag) << isa->code_shift;
    if (isa != &isa_avr_large)
        return address;
    const ImageSymbol *start = image_find_symbol_named(program->image, "__trampolines_start");
    const ImageSymbol *end = image_find_symbol_named(program->image, "__trampolines_end");
    IsaInstruction jump;
    if (start && end && address >= start->address && address < end->address &&
        (address - start->address) % 4 == 0 && program_decode(program, address, false, &jump) &&
        jump.flow == FLOW_JUMP)
        return jump.target.addend;
    return address;
}
