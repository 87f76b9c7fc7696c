// Writes the instructions that are not folded into others, a statement each.
#include "emit/internal.h"
#include "ir/debug.h"

#include <stdarg.h>
#include <string.h>

static void write_line_directive(EmitWriter *writer) {
    EmitBody *body = writer->body;
    const char *colon = strrchr(body->location, ':');
    g_string_append_printf(body->text, "#line %s %s\n", colon + 1,
                           constant_format_string(writer, body->location, colon - body->location));
}

void statement_printf(EmitWriter *writer, const char *format, ...) {
    EmitBody *body = writer->body;
    if (body->location && *format != '}')
        write_line_directive(writer);
    g_string_append_printf(body->text, "%*s", 4 * (int)body->depth, "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(body->text, format, arguments);
    va_end(arguments);
    g_string_append_c(body->text, '\n');
}

const char *statement_new_local(EmitWriter *writer, const char *type, const char *hint) {
    const char *name = names_new_local(writer, hint);
    functions_add_local(writer, type, name);
    return name;
}

const char *statement_get_variable(EmitWriter *writer, IrValue instruction) {
    if (!names_get(writer, instruction)) {
        const char *hint = names_get_hint(writer, instruction);
        const char *name = statement_new_local(
            writer, type_get_name(writer, LLVMTypeOf(instruction)), hint ? hint : "t");
        g_hash_table_insert(writer->names, instruction, (char *)name);
    }
    return names_get(writer, instruction);
}

static void write_insertion(EmitWriter *writer, IrValue insertion) {
    const char *name = statement_get_variable(writer, insertion), *member = name;
    if (LLVMIsAInsertElementInst(insertion))
        member =
            TEXT(writer, "%s.m%llu", name, LLVMConstIntGetZExtValue(LLVMGetOperand(insertion, 2)));
    else
        for (unsigned i = 0; i < LLVMGetNumIndices(insertion); i++)
            member = TEXT(writer, "%s.m%u", member, LLVMGetIndices(insertion)[i]);
    statement_printf(writer, "%s = %s;", name, express(writer, LLVMGetOperand(insertion, 0)));
    statement_printf(writer, "%s = %s;", member, express(writer, LLVMGetOperand(insertion, 1)));
}

static bool is_whole_bytes(IrType type) {
    IrType scalar = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? type_get_member(type, 0) : type;
    return !type_get_bits(scalar) || type_get_bits(scalar) == type_get_container_bits(scalar) ||
           (scalar == type && type_get_bits(type) % 8 == 0);
}

static void write_reinterpretation(EmitWriter *writer, IrValue cast) {
    IrValue from = LLVMGetOperand(cast, 0);
    if (!is_whole_bytes(LLVMTypeOf(from)) || !is_whole_bytes(LLVMTypeOf(cast)))
        emit_reject(writer, "a vector of bits");
    const char *name = statement_get_variable(writer, cast);
    const char *both = statement_new_local(
        writer,
        TEXT(writer, "union { %s; %s; }",
             type_declare(writer, type_get_name(writer, LLVMTypeOf(from)), "from"),
             type_declare(writer, type_get_name(writer, LLVMTypeOf(cast)), "to")),
        "bits");
    statement_printf(writer, "%s.from = %s;", both, express(writer, from));
    const char *text = TEXT(writer, "%s.to", both);
    if (type_is_wide(LLVMTypeOf(cast)))
        text = TEXT(writer, "%s(%s)", helper_require(writer, "wide_trim", LLVMTypeOf(cast)), text);
    else if (type_has_spare_bits(LLVMTypeOf(cast)))
        text = express_converted(writer, LLVMTypeOf(cast), text);
    statement_printf(writer, "%s = %s;", name, text);
}

void statement_write(EmitWriter *writer, IrValue instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI:
        return;
    case LLVMAlloca:
        if (!ir_is_fixed_alloca(instruction))
            emit_reject(writer, "an array of variable length on the native stack");
        return;
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        memory_write(writer, instruction);
        return;
    case LLVMInsertValue:
    case LLVMInsertElement:
        write_insertion(writer, instruction);
        return;
    case LLVMBitCast:
        write_reinterpretation(writer, instruction);
        return;
    case LLVMVAArg:
        call_write_va_arg(writer, instruction);
        return;
    case LLVMLandingPad:
        return;
    default:
        break;
    }
    if (LLVMIsACallInst(instruction) && !call_is_pure(instruction)) {
        call_write(writer, instruction);
        return;
    }
    const char *text = express_compute(writer, instruction);
    if (LLVMGetFirstUse(instruction))
        statement_printf(writer, "%s = %s;", statement_get_variable(writer, instruction), text);
    else
        statement_printf(writer, "(void)%s;", express_group(writer, text));
}
