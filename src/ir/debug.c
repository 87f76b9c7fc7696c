#include "ir/debug.h"

#include "ir/build.h"

#include <dwarf.h>
#include <string.h>

// Operand indices in LLVM's DebugInfoMetadata.h.
constexpr int FILE_NAME = 0;
constexpr int VARIABLE_NAME = 1;
constexpr int SCOPE_PARENT = 1;
constexpr int SUBPROGRAM_NAME = 2;
constexpr int SUBPROGRAM_TYPE = 4;
constexpr int SUBPROGRAM_UNIT = 5;
constexpr int TYPE_BASE = 5; // in a subroutine type, the list of its result and parameter types

// Where nostack's own code is. From code with no line, gdb would step until the island returns.
#define OWN_FILE "<nostack>"
constexpr int OWN_LINE = 1;

static IrValue get_operand(const Ir *ir, LLVMMetadataRef node, unsigned index) {
    IrValue value = LLVMMetadataAsValue(ir->context, node);
    // The C API gives the list !{null}, the type of a `void f(void)`, as an empty one.
    unsigned count = LLVMGetMDNodeNumOperands(value);
    g_autofree IrValue *operands = g_new(IrValue, count);
    LLVMGetMDNodeOperands(value, operands);
    return index < count ? operands[index] : nullptr;
}

static const char *get_string_operand(const Ir *ir, LLVMMetadataRef node, unsigned index) {
    IrValue string = get_operand(ir, node, index);
    unsigned length = 0;
    const char *text = string ? LLVMGetMDString(string, &length) : nullptr;
    return length ? arena_printf(ir->arena, "%.*s", (int)length, text) : nullptr;
}

static const char *format_location(const Ir *ir, LLVMMetadataRef file, unsigned line) {
    if (!file || !line)
        return nullptr;
    unsigned length;
    const char *name = LLVMDIFileGetFilename(file, &length);
    return arena_printf(ir->arena, "%.*s:%u", (int)length, name, line);
}

static const char *format_debug_location(const Ir *ir, LLVMMetadataRef location) {
    return format_location(ir, LLVMDIScopeGetFile(LLVMDILocationGetScope(location)),
                           LLVMDILocationGetLine(location));
}

const char *debug_find_text(const Ir *ir, const char *needle) {
    unsigned count = LLVMGetNamedMetadataNumOperands(ir->module, "llvm.dbg.cu"), length;
    IrValue *units = ARENA_NEW(ir->arena, IrValue, count + 1);
    LLVMGetNamedMetadataOperands(ir->module, "llvm.dbg.cu", units);
    for (unsigned i = 0; i < count; i++) {
        LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMValueAsMetadata(units[i]));
        const char *name = LLVMDIFileGetFilename(file, &length);
        g_autofree char *path = g_strndup(name, length), *text = nullptr;
        const char *found =
            g_file_get_contents(path, &text, nullptr, nullptr) ? strstr(text, needle) : nullptr;
        unsigned line = 1;
        for (const char *at = text; found && at < found; at++)
            line += *at == '\n';
        if (found)
            return format_location(ir, file, line);
    }
    return nullptr;
}

const char *debug_get_variable_name(const Ir *ir, const DebugBinding *binding) {
    return get_string_operand(ir, binding->variable, VARIABLE_NAME);
}

const char *debug_get_variable_location(const Ir *ir, const DebugBinding *binding) {
    return format_location(ir, LLVMDIVariableGetFile(binding->variable),
                           LLVMDIVariableGetLine(binding->variable));
}

const char *debug_get_location(const Ir *ir, IrValue value) {
    if (LLVMIsAGlobalVariable(value)) {
        unsigned length = 0, line = LLVMGetDebugLocLine(value);
        const char *file = LLVMGetDebugLocFilename(value, &length);
        return line ? arena_printf(ir->arena, "%.*s:%u", (int)length, file, line) : nullptr;
    }
    if (LLVMIsAFunction(value)) {
        LLVMMetadataRef subprogram = LLVMGetSubprogram(value);
        return subprogram ? format_location(ir, LLVMDIScopeGetFile(subprogram),
                                            LLVMDISubprogramGetLine(subprogram))
                          : nullptr;
    }
    LLVMMetadataRef location =
        LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : nullptr;
    return location ? format_debug_location(ir, location) : nullptr;
}

const char *debug_get_function_name(const Ir *ir, IrValue function) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    const char *name = subprogram ? get_string_operand(ir, subprogram, SUBPROGRAM_NAME) : nullptr;
    return name ? name : arena_printf(ir->arena, "%s", ir_get_name(function));
}

void debug_set_function_name(Ir *ir, IrValue function, const char *name) {
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(ir->context, LLVMGetSubprogram(function)),
                                 SUBPROGRAM_NAME,
                                 LLVMMDStringInContext2(ir->context, name, strlen(name)));
}

bool debug_returns_void_pointer(const Ir *ir, IrValue function) {
    LLVMMetadataRef node = LLVMGetSubprogram(function);
    const unsigned path[] = {SUBPROGRAM_TYPE, TYPE_BASE, 0};
    for (size_t i = 0; node && i < G_N_ELEMENTS(path); i++) {
        IrValue operand = get_operand(ir, node, path[i]);
        node = operand ? LLVMValueAsMetadata(operand) : nullptr;
    }
    return node && LLVMGetDINodeTag(node) == DW_TAG_pointer_type &&
           !get_operand(ir, node, TYPE_BASE);
}

static const char *get_enclosing_function_name(const Ir *ir, LLVMMetadataRef location) {
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = LLVMValueAsMetadata(get_operand(ir, scope, SCOPE_PARENT));
    return get_string_operand(ir, scope, SUBPROGRAM_NAME);
}

const char *debug_get_source_function_name(const Ir *ir, IrValue instruction) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    const char *name = location ? get_enclosing_function_name(ir, location) : nullptr;
    return name ? name : debug_get_function_name(ir, ir_get_parent_function(instruction));
}

SourcePosition debug_get_position(const Ir *ir, LLVMMetadataRef node) {
    bool is_location = LLVMGetMetadataKind(node) == LLVMDILocationMetadataKind;
    LLVMMetadataRef file = LLVMDIScopeGetFile(is_location ? LLVMDILocationGetScope(node) : node);
    const char *name = is_location ? get_enclosing_function_name(ir, node)
                                   : get_string_operand(ir, node, SUBPROGRAM_NAME);
    return (SourcePosition){
        name ? name : "?", file ? get_string_operand(ir, file, FILE_NAME) : nullptr,
        is_location ? LLVMDILocationGetLine(node) : LLVMDISubprogramGetLine(node)};
}

void debug_append_inline_chain(const Ir *ir, IrValue instruction, GPtrArray *chain) {
    gint start = (gint)chain->len;
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (!location)
        g_ptr_array_add(chain,
                        (char *)debug_get_function_name(ir, ir_get_parent_function(instruction)));
    for (; location; location = LLVMDILocationGetInlinedAt(location)) {
        const char *name = get_enclosing_function_name(ir, location),
                   *source_location = format_debug_location(ir, location);
        g_ptr_array_insert(chain, start,
                           arena_printf(ir->arena, "%s (%s)", name ? name : "?",
                                        source_location ? source_location : "no line"));
    }
}

void debug_add_subprogram(Ir *ir, IrValue function, LLVMMetadataRef beside, const char *name) {
    LLVMDIBuilderRef builder = ir->debug_builder;
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, OWN_FILE, strlen(OWN_FILE), "", 0);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, nullptr, 0, 0);
    LLVMMetadataRef subprogram =
        LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), "", 0, file, 0, type, true,
                                    true, 0, LLVMDIFlagArtificial, true);
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(ir->context, subprogram), SUBPROGRAM_UNIT,
                                 LLVMValueAsMetadata(get_operand(ir, beside, SUBPROGRAM_UNIT)));
    LLVMDIBuilderFinalizeSubprogram(builder, subprogram);

    LLVMSetSubprogram(function, subprogram);
}

// `moved` maps nullptr to the new outermost call, and remembers each location that has been moved.
static LLVMMetadataRef nest_location(Ir *ir, GHashTable *moved, LLVMMetadataRef location) {
    LLVMMetadataRef nested = g_hash_table_lookup(moved, location);
    if (!nested) {
        nested = LLVMDIBuilderCreateDebugLocation(
            ir->context, LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location),
            LLVMDILocationGetScope(location),
            nest_location(ir, moved, LLVMDILocationGetInlinedAt(location)));
        g_hash_table_insert(moved, location, nested);
    }
    return nested;
}

void debug_mark_inlined(Ir *ir, IrValue into, IrValue from, unsigned index) {
    g_autoptr(GHashTable) moved = g_hash_table_new(nullptr, nullptr);
    g_hash_table_insert(moved, nullptr,
                        LLVMDIBuilderCreateDebugLocation(ir->context, OWN_LINE + index, 0,
                                                         LLVMGetSubprogram(into), nullptr));
    EACH_BLOCK (block, from)
        EACH_INSTRUCTION (instruction, block) {
            LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
            if (location)
                LLVMInstructionSetDebugLoc(instruction, nest_location(ir, moved, location));
            g_autoptr(GArray) bindings = debug_take_bindings(ir, instruction);
            for (guint i = 0; bindings && i < bindings->len; i++) {
                DebugBinding binding = g_array_index(bindings, DebugBinding, i);
                binding.location = nest_location(ir, moved, binding.location);
                debug_insert_binding(ir, binding, instruction);
            }
        }
}

// A block's leading instructions take the location that follows them. Stores do not: they save
// arguments and the return address, and a breakpoint must come after them.
static void fill_block(IrBlock block, LLVMMetadataRef own) {
    LLVMMetadataRef near = nullptr;
    EACH_INSTRUCTION (instruction, block) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
        if (!location)
            LLVMInstructionSetDebugLoc(instruction, near ? near : own);
        if (!location || !LLVMDILocationGetLine(location))
            continue;
        for (IrValue before = instruction;
             !near && (before = LLVMGetPreviousInstruction(before)) && !LLVMIsAStoreInst(before);)
            if (LLVMInstructionGetDebugLoc(before) == own)
                LLVMInstructionSetDebugLoc(before, location);
        near = location;
    }
}

void debug_fill_locations(Ir *ir, IrValue function) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    bool is_own =
        !g_strcmp0(get_string_operand(ir, LLVMDIScopeGetFile(subprogram), FILE_NAME), OWN_FILE);
    LLVMMetadataRef own = LLVMDIBuilderCreateDebugLocation(ir->context, is_own ? OWN_LINE : 0, 0,
                                                           subprogram, nullptr);
    EACH_BLOCK (block, function)
        fill_block(block, own);
}
