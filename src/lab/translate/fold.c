// Which variables are private to their function, and which instructions an accumulator machine
// can evaluate inside the expression tree of their user.
#include "analysis/escape.h"
#include "ir/expression_tree.h"
#include "lab/translate/internal.h"

// Bounds the recursion over a tree.
constexpr int MAX_TREE_SIZE = 200;

bool fold_is_private(IrValue pointer) {
    if (!LLVMIsAAllocaInst(pointer))
        return false;
    IrType type = LLVMGetAllocatedType(pointer);
    EACH_USE (use, pointer) {
        IrValue user = LLVMGetUser(use);
        IrValue moved = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : LLVMIsALoadInst(user);
        if (!moved || moved == pointer || LLVMTypeOf(moved) != type)
            return false;
    }
    return true;
}

// Of the lab's library functions, only strtok keeps a pointer, but any may return one.
static CallCapture classify_call(IrValue call, IrValue pointer) {
    IrValue callee = ir_get_callee(call);
    if (!callee || !LLVMIsDeclaration(callee))
        return escape_classify_call(call, pointer);
    return g_str_equal(ir_get_name(callee), "strtok") ? CAPTURE_ANY
           : ir_is_pointer(call)                      ? CAPTURE_RESULT
                                                      : CAPTURE_NONE;
}

bool fold_escapes(IrValue pointer) {
    g_autoptr(Arena) arena = arena_new();
    return escape_analyze(arena, pointer, nullptr, classify_call).is_captured;
}

// A constant offset into a variable needs no code, however often it is used.
bool fold_is_free(const Translator *translator, IrValue instruction) {
    return data_locate(translator, instruction).variable;
}

static bool is_pure(IrValue instruction) {
    return !LLVMIsACallInst(instruction) && !LLVMIsAStoreInst(instruction) &&
           !LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction) &&
           !LLVMIsATerminatorInst(instruction);
}

static bool may_fault(IrValue instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

// The variable that a load or store uses, if nothing else can reach it.
static LabVariable *find_private_variable(const Translator *translator, IrValue pointer) {
    LabVariable *variable = g_hash_table_lookup(translator->variables_by_pointer, pointer);
    return variable && variable->kind <= REGION_TEMPORARY && !variable->address_taken ? variable
                                                                                      : nullptr;
}

static IrValue find_host(void *translator, IrValue value) {
    IrValue user = LLVMGetUser(LLVMGetFirstUse(value));
    return is_pure(value) && !fold_is_free(translator, value) && !LLVMIsAPHINode(user) ? user
                                                                                       : nullptr;
}

// A division counts as a read, so that its fault precedes any later output.
static ExpressionAccess get_access(void *translator, IrValue instruction) {
    bool is_load = LLVMIsALoadInst(instruction), is_store = LLVMIsAStoreInst(instruction);
    IrValue pointer = is_load || is_store ? LLVMGetOperand(instruction, is_store) : nullptr;
    return (ExpressionAccess){.reads = is_load || may_fault(instruction),
                              .writes = is_store || LLVMIsACallInst(instruction),
                              .alias_class = find_private_variable(translator, pointer)};
}

void fold_block(Translator *translator, IrBlock block) {
    ExpressionRules rules = {MAX_TREE_SIZE, translator, find_host, get_access};
    expression_tree_fold(block, &rules, translator->folded);
}
