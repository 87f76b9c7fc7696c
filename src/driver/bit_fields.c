#include "driver/bit_fields.h"

#include <stdlib.h>
#include <string.h>

static int read_field(const char *node, const char *label) {
    const char *found = strstr(node, label);
    return found ? (int)strtol(found + strlen(label), nullptr, 10) : -1;
}

// Returns the declared type of each bit-field, as a line of printed debug information: the C API
// cannot follow a base type.
static GPtrArray *list_declared_types(const Ir *ir) {
    char *text = arena_adopt(ir->arena, LLVMPrintModuleToString(ir->module),
                             (GDestroyNotify)LLVMDisposeMessage);
    GHashTable *nodes = arena_new_table(ir->arena);
    GPtrArray *types = arena_new_list(ir->arena);
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line != '!' || !g_ascii_isdigit(line[1]))
            continue;
        g_hash_table_insert(nodes, GINT_TO_POINTER(read_field(line, "!")), line);
        if (strstr(line, "DIFlagBitField"))
            g_ptr_array_add(types, line);
    }
    for (guint i = 0; i < types->len; i++)
        for (char *base; (base = g_hash_table_lookup(
                              nodes, GINT_TO_POINTER(read_field(types->pdata[i], "baseType: !"))));)
            types->pdata[i] = base;
    return types;
}

// The width of an access to a variable in RAM cannot be observed.
static bool may_be_device(IrValue pointer) {
    while (LLVMIsAGetElementPtrInst(pointer) ||
           (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr))
        pointer = LLVMGetOperand(pointer, 0);
    if (LLVMIsAGlobalVariable(pointer))
        return LLVMIsDeclaration(pointer) || LLVMGetSection(pointer);
    return !LLVMIsAAllocaInst(pointer);
}

// gcc uses the declared width by default on RISC-V and Arm. clang does so on Arm alone.
static GPtrArray *list_strict_loads(const DriverOptions *options, const Ir *ir) {
    const char *triple = LLVMGetTarget(ir->module), *option = options->volatile_bit_field_option;
    GPtrArray *loads = arena_new_list(ir->arena);
    if (g_str_has_prefix(triple, "thumb") ||
        (option ? g_str_has_prefix(option, "-fno-") : !g_str_has_prefix(triple, "riscv")))
        return loads;
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (load, block)
                if (LLVMIsALoadInst(load) && LLVMGetVolatile(load) &&
                    g_str_has_prefix(ir_get_name(load), "bf.load") &&
                    may_be_device(LLVMGetOperand(load, 0)))
                    g_ptr_array_add(loads, load);
    return loads;
}

const char *bit_fields_find_divergence(const DriverOptions *options, const Ir *ir) {
    const GPtrArray *loads = list_strict_loads(options, ir);
    if (!loads->len && !options->has_unsigned_bit_fields)
        return nullptr;
    const GPtrArray *types = list_declared_types(ir);
    EACH (const char *, type, types)
        if (options->has_unsigned_bit_fields && strstr(type, "DW_ATE_signed"))
            return "clang does not implement '-funsigned-bitfields'";
    EACH (IrValue, load, loads) {
        bool has_declared_width = true;
        EACH (const char *, type, types)
            has_declared_width &=
                read_field(type, "size: ") == (int)LLVMGetIntTypeWidth(LLVMTypeOf(load));
        if (!has_declared_width)
            return "clang does not access a volatile bit-field with its declared width "
                   "(-fstrict-volatile-bitfields)";
    }
    return nullptr;
}
