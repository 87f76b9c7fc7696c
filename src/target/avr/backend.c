// Works around the faults of LLVM's back end for AVR.
#include "ir/build.h"
#include "target/avr/internal.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

constexpr int ARGUMENT_REGISTERS = 18;
constexpr int INSTRUCTIONS_PER_LABEL = 100;
constexpr unsigned PROGRAM_ADDRESS_SPACE = 1; // __flash; __flash1 and the other banks follow it
constexpr unsigned RAMPZ_IO_ADDRESS = 0x3b;

static bool passes_on_stack(const Ir *ir, IrValue call) {
    if (!ir_is_call(call) || LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ||
        ir_calls_prefix(call, "llvm."))
        return false;
    uint64_t bytes = 0;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        bytes += align_up(ir_get_size(ir, LLVMTypeOf(LLVMGetOperand(call, i))), 2);
    return bytes > ARGUMENT_REGISTERS || LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call));
}

// If a select or a shift comes between the stores of a call's arguments, the later ones go through
// the frame pointer, even in a function that has none. An alloca forces one.
static void force_frame_pointer(Ir *ir, IrValue function) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            if (passes_on_stack(ir, instruction)) {
                ir_position_at_start(ir, LLVMGetEntryBasicBlock(function));
                LLVMBuildAlloca(ir->builder, ir->byte, "");
                return;
            }
}

// The back end emits an alias's address in bytes, and a function's in words.
static void resolve_function_alias(IrValue alias) {
    if (ir_as_function(alias) && LLVMGetLinkage(alias) != LLVMWeakAnyLinkage)
        LLVMReplaceAllUsesWith(alias, ir_as_function(alias));
}

// The back end assumes that rjmp reaches two bytes further back than it does. It counts four bytes
// for a label in inline assembly, so occasional labels make it overestimate every long distance.
static void overestimate_branch_distances(Ir *ir, IrValue function) {
    static const char label[] = "0:";
    IrType type = LLVMFunctionType(ir->void_type, nullptr, 0, false);
    unsigned instruction_count = 0;
    EACH_BLOCK (block, function) {
        EACH_INSTRUCTION (instruction, block)
            instruction_count++;
        if (instruction_count < INSTRUCTIONS_PER_LABEL || ir_has_attribute(function, "naked"))
            continue;
        instruction_count = 0;
        ir_position_before(ir, LLVMGetBasicBlockTerminator(block));
        LLVMBuildCall2(ir->builder, type,
                       LLVMGetInlineAsm(type, label, strlen(label), "", 0, true, false,
                                        LLVMInlineAsmDialectATT, false),
                       nullptr, 0, "");
    }
}

static IrValue replace_parameters(Ir *ir, IrValue function, GPtrArray *types) {
    IrType old = LLVMGlobalGetValueType(function);
    const char *name = arena_printf(ir->arena, "%s", ir_get_name(function));
    ir_set_name(function, "");
    IrValue padded =
        LLVMAddFunction(ir->module, name,
                        LLVMFunctionType(LLVMGetReturnType(old), (IrType *)types->pdata, types->len,
                                         LLVMIsFunctionVarArg(old)));
    ir_copy_attributes(padded, IR_FUNCTION, function, IR_FUNCTION);
    LLVMSetLinkage(padded, LLVMGetLinkage(function));
    LLVMSetComdat(padded, LLVMGetComdat(function));
    LLVMSetFunctionCallConv(padded, LLVMGetFunctionCallConv(function));
    LLVMSetSubprogram(padded, LLVMGetSubprogram(function));
    if (LLVMGetSection(function))
        LLVMSetSection(padded, LLVMGetSection(function));
    ir_move_blocks(padded, function);
    LLVMReplaceAllUsesWith(function, padded);
    return padded;
}

// The back end assumes a return address of two bytes, and so reads stack arguments one byte too
// low. The function gets a padding parameter for that byte, which its callers do not pass.
static void skip_third_return_address_byte(Ir *ir, IrValue function) {
    bool is_variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    unsigned count = LLVMCountParams(function), in_registers = 0;
    uint64_t bytes = 0;
    for (; !is_variadic && in_registers < count; in_registers++) {
        uint64_t size =
            align_up(ir_get_size(ir, LLVMTypeOf(LLVMGetParam(function, in_registers))), 2);
        if (bytes + size > ARGUMENT_REGISTERS)
            break;
        bytes += size;
    }
    if (!is_variadic && in_registers == count)
        return;
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(types, LLVMTypeOf(LLVMGetParam(function, i)));
    // Further padding parameters first fill the remaining argument registers.
    unsigned added = 1 + (is_variadic ? 0 : (ARGUMENT_REGISTERS - bytes) / 2);
    for (unsigned i = 0; i < added; i++)
        g_ptr_array_insert(types, (gint)in_registers, ir->byte);
    IrValue padded = replace_parameters(ir, function, types);
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(function, i),
                               LLVMGetParam(padded, i < in_registers ? i : i + added));
    LLVMDeleteFunction(function);
}

static bool is_in_initializer(IrValue constant) {
    EACH_USE (use, constant) {
        IrValue user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user)
                ? !g_str_has_prefix(ir_get_name(user), "llvm.")
                : LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user) && is_in_initializer(user))
            return true;
    }
    return false;
}

// In an initializer, the back end emits the address of a __flash variable in words, like that of a
// function. Its uses are redirected to a declaration of the same symbol in the data address space.
static void use_byte_address(Ir *ir, IrValue variable) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != PROGRAM_ADDRESS_SPACE ||
        !is_in_initializer(variable))
        return;
    if (LLVMGetLinkage(variable) == LLVMPrivateLinkage)
        LLVMSetLinkage(variable, LLVMInternalLinkage);
    // The prefix \1 marks a name that is emitted as it is.
    const char *name = ir_get_name(variable);
    IrValue declaration = LLVMAddGlobal(
        ir->module, ir->byte, *name == '\1' ? name + 1 : arena_printf(ir->arena, "\1%s", name));
    LLVMReplaceAllUsesWith(variable, LLVMConstIntToPtr(LLVMConstPtrToInt(declaration, ir->word),
                                                       LLVMTypeOf(variable)));
}

static bool may_write_rampz(IrValue function) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            if (LLVMIsALoadInst(instruction)
                    ? LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(instruction, 0))) >
                          PROGRAM_ADDRESS_SPACE
                    : ir_is_call(instruction) && !ir_calls_prefix(instruction, "llvm."))
                return true;
    return false;
}

// The back end's handlers do not preserve RAMPZ, which selects the bank for far reads of flash.
static void preserve_rampz(Ir *ir, IrValue function, AvrPart part) {
    bool is_handler = ir_get_string_attribute(ir, function, "signal") ||
                      ir_get_string_attribute(ir, function, "interrupt");
    if (!is_handler || ir_has_attribute(function, "naked") || !may_write_rampz(function))
        return;
    IrValue rampz =
        LLVMConstIntToPtr(ir_const_word(ir, part.io_offset + RAMPZ_IO_ADDRESS), ir->pointer);
    ir_position_after_allocas(ir, function);
    IrValue saved = ir_build_load(ir, ir->byte, rampz);
    LLVMSetVolatile(saved, true);
    EACH_BLOCK (block, function)
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block))) {
            ir_position_before(ir, LLVMGetBasicBlockTerminator(block));
            LLVMSetVolatile(ir_build_store(ir, saved, rampz), true);
        }
}

void avr_prepare_for_backend(Ir *ir, AvrPart part) {
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            g_ptr_array_add(functions, function);
    if (part.has_3_byte_pc)
        EACH (IrValue, function, functions)
            skip_third_return_address_byte(ir, function);
    EACH_ALIAS (alias, ir)
        resolve_function_alias(alias);
    avr_prepare_for_linker(ir);
    EACH_GLOBAL (variable, ir)
        use_byte_address(ir, variable);
    EACH_FUNCTION (function, ir) {
        if (part.has_rampz)
            preserve_rampz(ir, function, part);
        avr_rewrite_assembly(ir, function, part);
        force_frame_pointer(ir, function);
        overestimate_branch_distances(ir, function);
        // The machine passes that this enables save about a tenth of the flash at -O0.
        ir_remove_attribute(function, IR_FUNCTION, "optnone");
    }
    // The back end crashes on some vector operations, for which AVR has no instructions anyway.
    ir_run_passes(ir, "function(scalarizer)", false);
    if (part.has_32_bit_double)
        avr_alias_math_functions(ir);
}
