// Translates calls: of the library into services, and of the program's own functions into call
// sites, which a convention expands later.
#include "lab/machine/machine.h"
#include "lab/translate/internal.h"

static const struct {
    const char *prefix, *service;
    unsigned arguments;
} intrinsics[] = {
    {"llvm.memcpy.", "memcpy", 3},
    {"llvm.memmove.", "memmove", 3},
    {"llvm.memset.", "memset", 3},
    {"llvm.stacksave", "array.mark", 0},
    {"llvm.stackrestore", "array.release", 1},
    {"llvm.trap", "abort", 0},
};

static void call_service(Translator *translator, IrValue call, const char *name) {
    unsigned count = LLVMGetNumArgOperands(call);
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++)
        if (g_str_has_prefix(name, intrinsics[i].prefix)) {
            name = intrinsics[i].service;
            count = intrinsics[i].arguments;
        }
    if (library_find(name) < 0)
        translator_reject(translator, "a call of '%s', which is neither defined nor in its library",
                          name);
    int cell = 0;
    for (unsigned i = 0; i < count; i++) {
        IrValue argument = LLVMGetOperand(call, i);
        IsaWidth width = data_get_width(translator, LLVMTypeOf(argument));
        if (cell + isa_count_cells(width) > SERVICE_CELLS)
            translator_reject(translator, "a library call with more than %d cells of arguments",
                              SERVICE_CELLS);
        expression_evaluate(translator, argument);
        emit_instruction(translator, OP_STORE, width, operand_register(REGISTER_A + cell));
        cell += isa_count_cells(width);
    }
    emit_instruction(translator, OP_SERVICE, AS_WORD, operand_service(g_intern_string(name)));
}

static GArray *translate_argument(Translator *translator, IrValue value) {
    GArray *outer = translator->code, *code = translator->code = ARRAY_OF(LabStep);
    translator->in_acc = nullptr;
    expression_evaluate(translator, value);
    translator->code = outer;
    return code;
}

// A convention copies a struct from a variable, so one that lies elsewhere goes to a temporary.
static LabArgument translate_block_argument(Translator *translator, IrValue pointer, IrType type) {
    int cells = data_count_cells(translator, type);
    LabAddress location = data_locate(translator, pointer);
    if (location.variable && location.bytes % CELL_BYTES == 0)
        return (LabArgument){.block =
                                 operand_variable(location.variable, location.bytes / CELL_BYTES),
                             .cells = cells};
    LabOperand copy = operand_variable(expression_new_temporary(translator, cells), 0);
    expression_evaluate(translator, pointer);
    emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_A + 1));
    emit_instruction(translator, OP_ADDRESS, AS_WORD, copy);
    emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_A));
    emit_instruction(translator, OP_LOAD, AS_WORD,
                     operand_number(MODE_DIRECT, ir_get_size(translator->ir, type)));
    emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_A + 2));
    emit_instruction(translator, OP_SERVICE, AS_WORD, operand_service("memcpy"));
    return (LabArgument){.block = copy, .cells = cells};
}

LabCallSite *call_new(Translator *translator, const LabFunction *callee) {
    LabCallSite *site = g_new(LabCallSite, 1);
    *site = (LabCallSite){.source = translator->source,
                          .caller = translator->function,
                          .callee = callee,
                          .targets = g_ptr_array_new(),
                          .arguments = ARRAY_OF(LabArgument)};
    if (callee)
        g_ptr_array_add(site->targets, (LabFunction *)callee);
    g_ptr_array_add(translator->function->calls, site);
    return site;
}

static void add_arguments(Translator *translator, IrValue call, LabCallSite *site) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        IrValue value = LLVMGetOperand(call, i);
        IrType block = ir_get_byval_type(call, i);
        IsaWidth width = data_get_width(translator, LLVMTypeOf(value));
        LabArgument argument = block ? translate_block_argument(translator, value, block)
                                     : (LabArgument){.code = translate_argument(translator, value),
                                                     .width = width,
                                                     .cells = isa_count_cells(width)};
        g_array_append_val(site->arguments, argument);
        site->argument_cells += argument.cells;
    }
}

void call_translate(Translator *translator, IrValue instruction) {
    IrValue callee = ir_get_callee(instruction), pointer = LLVMGetCalledValue(instruction);
    if (LLVMIsAInlineAsm(pointer))
        translator_reject(translator, "inline assembly");
    if (callee && LLVMIsDeclaration(callee)) {
        call_service(translator, instruction, ir_get_name(callee));
        return;
    }
    IrType type = LLVMGetCalledFunctionType(instruction);
    if (callee && type != LLVMGlobalGetValueType(callee))
        translator_reject(translator, "a call that does not match the definition of '%s'",
                          ir_get_name(callee));
    if (LLVMIsFunctionVarArg(type))
        translator_reject(translator, "a call with variable arguments through a pointer");
    LabCallSite *site = call_new(translator, g_hash_table_lookup(translator->functions, callee));
    add_arguments(translator, instruction, site);
    if (!callee) {
        site->pointer = translate_argument(translator, pointer);
        const GraphCall *known = g_hash_table_lookup(translator->graph_calls, instruction);
        EACH (GraphNode *, target, known->targets)
            g_ptr_array_add(site->targets,
                            g_hash_table_lookup(translator->functions, target->function));
    }
    if (!ir_is_void(LLVMTypeOf(instruction))) {
        site->result = data_get_width(translator, LLVMTypeOf(instruction));
        site->result_cells = isa_count_cells(site->result);
        site->result_used = LLVMGetFirstUse(instruction);
    }
    LabStep *step = emit_instruction(translator, OP_CELL, AS_WORD, (LabOperand){});
    step->kind = STEP_CALL;
    step->call = site;
}
