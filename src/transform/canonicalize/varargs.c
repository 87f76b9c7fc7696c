// Builds a va_list in the caller's frame, laid out as the target's own calls would leave it, so
// that va_arg and the C library read it unchanged:
//
//     [va_list] [general registers] [vector registers] [what would be on the stack]
#include "transform/canonicalize/internal.h"

#include <string.h>

typedef enum {
    GENERAL,
    VECTOR,
    STACK,
} Bank;

constexpr int GENERAL_BYTES = 8;
constexpr int VECTOR_BYTES = 16;
constexpr int VECTOR_REGISTERS = 8;

typedef struct {
    IrValue value;
    IrType by_value; // the value points to one of these, to be copied
    bool indirect;   // a pointer to a copy is passed instead
    bool is_named;
    Bank bank;
    unsigned registers;
    bool even; // its registers start at an even number
    uint64_t size, alignment, offset;
} VariadicArgument;

typedef struct {
    const Ir *ir;
    Varargs abi;
    unsigned general_registers;
    uint64_t used[3]; // registers of each bank, and bytes of the stack
} Assignment;

// RV32E aligns its stack, and so its arguments, to one word only.
static unsigned get_max_alignment(const Ir *ir) {
    return strstr(LLVMGetDataLayoutStr(ir->module), "-S32") ? 4 : 8;
}

static void classify_argument(const Assignment *assignment, IrValue call, unsigned index,
                              VariadicArgument *argument) {
    const Ir *ir = assignment->ir;
    IrType type = argument->by_value ? argument->by_value : LLVMTypeOf(argument->value);
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    LLVMTypeKind kind = LLVMGetTypeKind(is_array ? LLVMGetElementType(type) : type);
    bool is_integer = kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind;
    argument->size = ir_get_size(ir, type);
    argument->alignment = argument->by_value ? ir_get_byval_alignment(ir, call, index)
                                             : LLVMABIAlignmentOfType(ir->layout, type);
    argument->bank = argument->by_value ? STACK : is_integer ? GENERAL : VECTOR;
    argument->registers = is_integer ? align_up(argument->size, GENERAL_BYTES) / GENERAL_BYTES
                          : is_array ? LLVMGetArrayLength2(type)
                                     : 1;
    LLVMAttributeRef stack_alignment = ir_get_attribute(call, index + 1, "alignstack");
    switch (assignment->abi) {
    case VARARGS_X86_64:
        // A wide vector takes a register only if it is named.
        if (kind == LLVMX86_FP80TypeKind || (argument->size > VECTOR_BYTES && !argument->is_named))
            argument->bank = STACK;
        return;
    case VARARGS_AARCH64:
        argument->even = is_integer && argument->alignment == 16;
        if (stack_alignment)
            argument->alignment = LLVMGetEnumAttributeValue(stack_alignment);
        argument->alignment = MIN(argument->alignment, 16);
        return;
    case VARARGS_ALIGNED:
        argument->indirect = !argument->by_value && kind == LLVMFP128TypeKind;
        argument->size = argument->indirect ? ir->word_bytes : argument->size;
        argument->alignment =
            argument->indirect ? 1 : MIN(argument->alignment, get_max_alignment(ir));
        break;
    case VARARGS_I386:
        if (!argument->by_value && kind != LLVMFP128TypeKind &&
            (kind != LLVMVectorTypeKind || argument->alignment < 16))
            argument->alignment = 1;
        break;
    case VARARGS_PACKED:
        argument->alignment = 1;
        break;
    }
    argument->bank = STACK;
}

static void assign_argument(Assignment *assignment, VariadicArgument *argument) {
    uint64_t *used = &assignment->used[argument->bank];
    if (argument->bank != STACK) {
        unsigned available =
            argument->bank == GENERAL ? assignment->general_registers : VECTOR_REGISTERS;
        *used = align_up(*used, argument->even ? 2 : 1);
        if (*used + argument->registers <= available) {
            argument->offset = *used * (argument->bank == GENERAL ? GENERAL_BYTES : VECTOR_BYTES);
            *used += argument->registers;
            return;
        }
        if (assignment->abi == VARARGS_AARCH64)
            *used = available;
        argument->bank = STACK;
    }
    unsigned slot = assignment->abi == VARARGS_PACKED ? 1 : assignment->ir->word_bytes;
    argument->offset = align_up(assignment->used[STACK], MAX(argument->alignment, slot));
    assignment->used[STACK] = argument->offset + align_up(argument->size, slot);
}

static void store_argument(Ir *ir, const VariadicArgument *argument, IrValue address) {
    IrType type = LLVMTypeOf(argument->value);
    if (argument->by_value) {
        LLVMBuildMemCpy(ir->builder, address, 1, argument->value, 1,
                        ir_const_word(ir, argument->size));
    } else if (argument->bank == VECTOR && LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        for (unsigned i = 0; i < argument->registers; i++)
            ir_build_store(ir, LLVMBuildExtractValue(ir->builder, argument->value, i, ""),
                           ir_build_offset(ir, address, (int64_t)i * VECTOR_BYTES));
    } else if (argument->indirect) {
        IrValue copy = ir_new_alloca(ir, type, LLVMABIAlignmentOfType(ir->layout, type));
        ir_build_store(ir, argument->value, copy);
        ir_build_store(ir, copy, address);
    } else {
        ir_build_store(ir, argument->value, address);
    }
}

// `named` is the assignment as it was after the named arguments.
static void store_list(Ir *ir, const Assignment *named, IrValue list, const int64_t *starts) {
    IrValue stack = ir_build_offset(ir, list, starts[STACK]);
    uint64_t general = named->used[GENERAL] * GENERAL_BYTES;
    uint64_t vector = named->used[VECTOR] * VECTOR_BYTES;
    int64_t general_area = (int64_t)named->general_registers * GENERAL_BYTES;
    int64_t vector_area = (int64_t)VECTOR_REGISTERS * VECTOR_BYTES;
    if (named->abi == VARARGS_X86_64) {
        ir_build_store(ir, ir_const_int32(ir, general), list);
        ir_build_store(ir, ir_const_int32(ir, general_area + vector), ir_build_offset(ir, list, 4));
        ir_build_store(ir, stack, ir_build_offset(ir, list, 8));
        ir_build_store(ir, ir_build_offset(ir, list, starts[GENERAL]),
                       ir_build_offset(ir, list, 16));
        return;
    }
    ir_build_store(ir, stack, list);
    if (named->abi == VARARGS_AARCH64) {
        ir_build_store(ir, ir_build_offset(ir, list, starts[GENERAL] + general_area),
                       ir_build_offset(ir, list, 8));
        ir_build_store(ir, ir_build_offset(ir, list, starts[VECTOR] + vector_area),
                       ir_build_offset(ir, list, 16));
        ir_build_store(ir, ir_const_int32(ir, (uint32_t)(general - general_area)),
                       ir_build_offset(ir, list, 24));
        ir_build_store(ir, ir_const_int32(ir, (uint32_t)(vector - vector_area)),
                       ir_build_offset(ir, list, 28));
    }
}

IrValue varargs_build_list(IrProgram *program, IrValue call, unsigned named) {
    Ir *ir = program->ir;
    Varargs abi = program->settings->target->varargs;
    Assignment assignment = {ir,
                             abi,
                             abi == VARARGS_X86_64    ? 6
                             : abi == VARARGS_AARCH64 ? 8
                                                      : 0,
                             {0}};
    Assignment after_named = assignment;
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree VariadicArgument *arguments = g_new0(VariadicArgument, count + 1);
    uint64_t alignment = assignment.general_registers
                             ? VECTOR_BYTES
                             : LLVMABIAlignmentOfType(ir->layout, ir->pointer);
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = (VariadicArgument){.value = LLVMGetOperand(call, i),
                                          .by_value = ir_get_byval_type(call, i),
                                          .is_named = i < named};
        classify_argument(&assignment, call, i, &arguments[i]);
        // AArch64 passes the address of a result in a register of its own.
        if (abi != VARARGS_AARCH64 || !ir_get_attribute(call, i + 1, "sret"))
            assign_argument(&assignment, &arguments[i]);
        if (arguments[i].is_named) {
            assignment.used[STACK] = 0;
            after_named = assignment;
        } else {
            alignment = MAX(alignment, arguments[i].alignment);
        }
    }

    int64_t starts[3] = {[GENERAL] = assignment.general_registers ? 32 : ir->word_bytes};
    starts[VECTOR] = starts[GENERAL] + (int64_t)assignment.general_registers * GENERAL_BYTES;
    starts[STACK] =
        (int64_t)align_up(starts[VECTOR] + assignment.used[VECTOR] * VECTOR_BYTES, alignment);
    IrValue list = ir_new_bytes(ir, starts[STACK] + assignment.used[STACK], alignment);
    ir_mark_lifetime(ir, "llvm.lifetime.start", list);
    store_list(ir, &after_named, list, starts);
    for (unsigned i = named; i < count; i++)
        store_argument(
            ir, &arguments[i],
            ir_build_offset(ir, list, starts[arguments[i].bank] + (int64_t)arguments[i].offset));
    return list;
}

// The list has just been written, and a load wider than those stores would have to wait for them.
void varargs_copy_list(const IrProgram *program, IrValue to, IrValue from) {
    Ir *ir = program->ir;
    unsigned bytes = target_get_va_list_bytes(program->settings->target, ir->word_bytes);
    for (unsigned at = 0; at < bytes; at += ir->word_bytes) {
        IrValue word = ir_build_load(ir, ir->pointer, ir_build_offset(ir, from, at));
        LLVMSetVolatile(word, bytes > ir->word_bytes);
        ir_build_store(ir, word, ir_build_offset(ir, to, at));
    }
}
