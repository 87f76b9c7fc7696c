// Native calls, and the intrinsics that simplify.c has left.
#include "emit/internal.h"
#include "lower/lower.h"
#include "support/string_match.h"

#include <inttypes.h>
#include <string.h>

// "llvm.uadd.sat.i32" gives "uadd_sat". The caller frees it.
static char *get_intrinsic_name(IrValue call) {
    IrValue callee = ir_get_callee(call);
    size_t length;
    unsigned number = callee ? LLVMGetIntrinsicID(callee) : 0;
    if (!number)
        return g_strdup("");
    const char *name = LLVMIntrinsicGetName(number, &length) + strlen("llvm.");
    return g_strdelimit(g_strndup(name, length - strlen("llvm.")), ".", '_');
}

bool call_is_pure(IrValue call) {
    g_autofree char *name = get_intrinsic_name(call);
    return !type_is_aggregate(LLVMTypeOf(call)) && !ir_is_void(LLVMTypeOf(call)) && *name &&
           helper_exists(name);
}

static const char *join_list(EmitWriter *writer, const GPtrArray *items) {
    g_autoptr(GString) text = g_string_new("");
    EACH_INDEXED (const char *, item, item_index, items)
        g_string_append_printf(text, "%s%s", item_index ? ", " : "", item);
    return TEXT(writer, "%s", text->str);
}

// An intrinsic's last argument, if it is a flag, is only a hint.
static const char *call_helper(EmitWriter *writer, const char *name, IrValue call) {
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (!ir_get_attribute(ir_get_callee(call), i + 1, "immarg") ||
            LLVMTypeOf(LLVMGetOperand(call, i)) != writer->ir->bit)
            g_ptr_array_add(items, (char *)express(writer, LLVMGetOperand(call, i)));
    return TEXT(writer, "%s(%s)", name, join_list(writer, items));
}

const char *call_format_pure(EmitWriter *writer, IrValue call) {
    g_autofree char *name = get_intrinsic_name(call);
    if (g_str_equal(name, "is_fpclass") &&
        IS_ONE_OF(TEXT(writer, "%llu", LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)) & 3), "1",
                  "2"))
        return emit_reject(writer, "a test for a signalling NaN");
    return call_helper(writer, helper_require(writer, name, LLVMTypeOf(LLVMGetOperand(call, 0))),
                       call);
}

static void write_checked(EmitWriter *writer, const char *name, IrValue call) {
    const char *pair = statement_get_variable(writer, call);
    IrValue left = LLVMGetOperand(call, 0);
    LLVMOpcode opcode = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    statement_printf(writer, "%s.m0 = %s;", pair,
                     express_arithmetic(writer, opcode, left, LLVMGetOperand(call, 1)));
    statement_printf(writer, "%s.m1 = %s;", pair,
                     call_helper(writer, helper_require(writer, name, LLVMTypeOf(left)), call));
}

static unsigned get_va_list_bytes(const EmitWriter *writer) {
    return target_get_va_list_bytes(writer->settings->target, writer->ir->word_bytes);
}

static void write_va_start(EmitWriter *writer, IrValue call) {
    helper_require_access(writer, "va_list", nullptr, get_va_list_bytes(writer));
    const char *list = names_new_local(writer, "rest");
    g_ptr_array_add(writer->body->objects, TEXT(writer, "va_list %s", list));
    statement_printf(writer, "va_start(%s, %s);", list, writer->body->last_parameter);
    statement_printf(writer, "%s(%s, &%s, sizeof %s);", helper_require(writer, "memcpy", nullptr),
                     express(writer, LLVMGetOperand(call, 0)), list, list);
}

// clang leaves this instruction only where a va_list is one pointer and nothing is padded.
void call_write_va_arg(EmitWriter *writer, IrValue instruction) {
    IrType type = LLVMTypeOf(instruction), pointer = writer->ir->pointer;
    const char *list = statement_new_local(writer, "char *", "list");
    const char *load = helper_require_access(writer, "load", pointer, 1);
    statement_printf(writer, "%s = %s;", list, express(writer, LLVMGetOperand(instruction, 0)));
    if (LLVMGetFirstUse(instruction))
        statement_printf(writer, "%s = %s(%s(%s));", statement_get_variable(writer, instruction),
                         helper_require_access(writer, "load", type, 1), load, list);
    statement_printf(writer, "%s(%s, %s(%s) + %" PRIu64 ");",
                     helper_require_access(writer, "store", pointer, 1), list, load, list,
                     ir_get_size(writer->ir, type));
}

static void write_intrinsic(EmitWriter *writer, const char *name, IrValue call) {
    if (g_str_has_suffix(name, "with_overflow") &&
        !type_is_wide(LLVMTypeOf(LLVMGetOperand(call, 0)))) {
        write_checked(writer, name, call);
    } else if (IS_ONE_OF(name, "memcpy", "memcpy_inline", "memmove", "memset", "memset_inline")) {
        bool fills = name[3] == 's', is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3));
        const char *helper_name = is_volatile      ? fills ? "fill_volatile" : "copy_volatile"
                                  : fills          ? "fill"
                                  : name[3] == 'c' ? "copy"
                                                   : "move";
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(call, !fills))))
            emit_reject(writer, "memory in another address space");
        statement_printf(writer, "%s;",
                         call_helper(writer, helper_require(writer, helper_name, nullptr), call));
    } else if (g_str_equal(name, "va_start")) {
        write_va_start(writer, call);
    } else if (g_str_equal(name, "va_copy")) {
        const char *to = express(writer, LLVMGetOperand(call, 0));
        statement_printf(writer, "%s(%s, %s, %u);", helper_require(writer, "copy", nullptr), to,
                         express(writer, LLVMGetOperand(call, 1)), get_va_list_bytes(writer));
    } else {
        emit_reject(writer, "the built-in operation '%s'", name);
    }
}

const char *call_get_library_helper(IrValue function) {
    const char *name = ir_get_name(function);
    if (IS_ONE_OF(name, "memcpy", "memmove", "memset"))
        return name;
    return IS_ONE_OF(name, "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk") ? "long_jump"
                                                                                 : nullptr;
}

bool call_never_returns(IrValue call) {
    IrValue callee = ir_get_callee(call);
    return callee && ir_has_attribute(callee, "noreturn") &&
           call_get_declared_type(callee) == LLVMGetCalledFunctionType(call);
}

// Old C declares a function with no parameters, so its calls say what they are.
IrType call_get_declared_type(IrValue function) {
    IrType type = LLVMGlobalGetValueType(function);
    if (LLVMIsDeclaration(function) && LLVMIsFunctionVarArg(type) && !LLVMCountParamTypes(type))
        EACH_USE (use, function)
            if (ir_get_callee(LLVMGetUser(use)) == function)
                return LLVMGetCalledFunctionType(LLVMGetUser(use));
    return type;
}

// Each call has a real jmp_buf of its own, in the frame of the native function.
static void write_setjmp(EmitWriter *writer, IrValue call) {
    const char *landing = names_new_local(writer, "landing"), *kept = writer->body->kept;
    g_ptr_array_add(writer->body->objects, TEXT(writer, "struct ns_landing %s", landing));
    statement_printf(writer, "%s(%s, &%s, %s);", helper_require(writer, "set_jump", nullptr),
                     express(writer, LLVMGetOperand(call, 0)), landing, kept);
    statement_printf(writer, "(void)setjmp(%s.buffer);", landing);
    statement_printf(writer, "%s = %s.kept;", kept, landing);
    if (LLVMGetFirstUse(call))
        statement_printf(writer, "%s = %s.result;", statement_get_variable(writer, call), landing);
}

static const char *format_argument(EmitWriter *writer, IrValue call, unsigned number) {
    IrValue value = LLVMGetOperand(call, number);
    IrType copied = ir_get_byval_type(call, number);
    if (copied) {
        uint64_t size = ir_get_size(writer->ir, copied);
        const char *copy = names_new_local(writer, "argument");
        g_ptr_array_add(writer->body->objects,
                        TEXT(writer, "%s %s",
                             type_get_byte_struct(writer, size,
                                                  ir_get_byval_alignment(writer->ir, call, number)),
                             copy));
        statement_printf(writer, "%s(&%s, %s, %" PRIu64 ");",
                         helper_require(writer, "memcpy", nullptr), copy, express(writer, value),
                         size);
        return copy;
    }
    bool is_unnamed = number >= LLVMCountParamTypes(LLVMGetCalledFunctionType(call));
    if (is_unnamed && ir_is_pointer(value) && (LLVMIsNull(value) || LLVMIsUndef(value)))
        return "(char *)NULL";
    // It is part of a struct, and C would make a double of it.
    if (is_unnamed && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMFloatTypeKind)
        return TEXT(writer, "(struct { float part; }){%s}", express(writer, value));
    if (type_get_bits(LLVMTypeOf(value)) > 1 && ir_get_attribute(call, number + 1, "signext"))
        return express_signed(writer, value);
    return express(writer, value);
}

// A call may disagree with the declaration, as old C and casts allow. A volatile pointer then hides
// the function from the C compiler.
static const char *format_callee(EmitWriter *writer, IrValue call) {
    IrValue callee = LLVMGetCalledValue(call);
    IrType type = LLVMGetCalledFunctionType(call);
    const char *helper_name = LLVMIsAFunction(callee) && LLVMIsDeclaration(callee)
                                  ? call_get_library_helper(callee)
                                  : nullptr;
    if (helper_name)
        return helper_require(writer, helper_name, nullptr);
    if (LLVMIsAFunction(callee) && call_get_declared_type(callee) == type)
        return names_get(writer, callee);
    const char *address = express_operand(writer, callee);
    if (LLVMIsAConstant(callee)) {
        const char *hidden = names_new_local(writer, "callee");
        g_ptr_array_add(writer->body->objects, TEXT(writer, "char *volatile %s", hidden));
        statement_printf(writer, "%s = %s;", hidden, address);
        address = hidden;
    }
    return TEXT(writer, "((%s)(uintptr_t)%s)",
                type_format_signature(writer, call, type, "(*)", nullptr), address);
}

static void write_native(EmitWriter *writer, IrValue call) {
    IrType in_memory = type_get_sret(call);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (unsigned i = in_memory != nullptr; i < LLVMGetNumArgOperands(call); i++)
        g_ptr_array_add(items, (char *)format_argument(writer, call, i));
    const char *text =
        TEXT(writer, "%s(%s)", format_callee(writer, call), join_list(writer, items));
    if (in_memory) {
        uint64_t size = ir_get_size(writer->ir, in_memory);
        const char *result = names_new_local(writer, "result"),
                   *target = statement_new_local(writer, "char *", "t");
        g_ptr_array_add(
            writer->body->objects,
            TEXT(writer, "%s %s",
                 type_get_byte_struct(writer, size,
                                      LLVMABIAlignmentOfType(writer->ir->layout, in_memory)),
                 result));
        statement_printf(writer, "%s = %s;", target, express(writer, LLVMGetOperand(call, 0)));
        statement_printf(writer, "%s = %s;", result, text);
        statement_printf(writer, "%s(%s, &%s, %" PRIu64 ");",
                         helper_require(writer, "memcpy", nullptr), target, result, size);
    } else if (LLVMGetFirstUse(call)) {
        statement_printf(writer, "%s = %s;", statement_get_variable(writer, call), text);
    } else {
        statement_printf(writer, "%s;", text);
    }
}

void call_write(EmitWriter *writer, IrValue call) {
    g_autofree char *intrinsic = get_intrinsic_name(call);
    if (*intrinsic)
        write_intrinsic(writer, intrinsic, call);
    else if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        assembly_write(writer, call, nullptr);
    else if (ir_calls_prefix(call, KEEP_MARKER))
        statement_printf(writer, "%s = %s;", writer->body->kept,
                         express(writer, LLVMGetOperand(call, 0)));
    else if (ir_calls_prefix(call, KEPT_MARKER))
        statement_printf(writer, "%s = %s;", statement_get_variable(writer, call),
                         writer->body->kept);
    else if (ir_has_attribute(call, "returns_twice"))
        write_setjmp(writer, call);
    else if (ir_calls_prefix(call, "__pthread_register_cancel"))
        emit_reject(writer, "pthread_cleanup_push");
    else
        write_native(writer, call);
}
