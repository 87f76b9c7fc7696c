// Chooses the instructions that are written inside the expression of their user, and lists the
// assignments that stand for the phis.
#include "emit/internal.h"
#include "ir/expression_tree.h"

// Operations in one statement, beyond which a line is hard to read.
constexpr int MAX_EXPRESSION_SIZE = 7;

typedef struct {
    EmitWriter *writer;
    GHashTable *edge_of; // operand of a phi -> the predecessor that supplies it
} FoldContext;

static void list_copies(EmitBody *body, Arena *arena, IrValue phi, GHashTable *edge_of) {
    IrBlock block = LLVMGetInstructionParent(phi);
    GHashTable *edges = g_hash_table_lookup(body->copies, block);
    if (!edges)
        g_hash_table_insert(body->copies, block, edges = arena_new_table(arena));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        IrBlock from = LLVMGetIncomingBlock(phi, i);
        GPtrArray *copies = g_hash_table_lookup(edges, from);
        if (!copies)
            g_hash_table_insert(edges, from, copies = arena_new_list(arena));
        if (LLVMGetIncomingValue(phi, i) == phi ||
            (copies->len && copies->pdata[copies->len - 2] == phi))
            continue;
        g_ptr_array_add(copies, phi);
        g_ptr_array_add(copies, LLVMGetIncomingValue(phi, i));
        g_hash_table_insert(edge_of, LLVMGetIncomingValue(phi, i), from);
    }
}

static bool has_effect(IrValue instruction) {
    if (LLVMIsALoadInst(instruction))
        return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction);
    return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAFenceInst(instruction) ||
           LLVMIsAVAArgInst(instruction) || (ir_is_call(instruction) && !call_is_pure(instruction));
}

static bool is_expression(IrValue instruction) {
    return !has_effect(instruction) && !type_is_aggregate(LLVMTypeOf(instruction)) &&
           !LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction) &&
           !LLVMIsABitCastInst(instruction);
}

// A constant offset from what never changes is the same wherever it is written.
static bool is_fixed_address(IrValue value) {
    if (!LLVMIsAGetElementPtrInst(value))
        return false;
    for (int i = 1; i < LLVMGetNumOperands(value); i++)
        if (!LLVMIsAConstant(LLVMGetOperand(value, i)))
            return false;
    IrValue base = LLVMGetOperand(value, 0);
    return LLVMIsAArgument(base) || LLVMIsAAllocaInst(base) || LLVMIsAConstant(base);
}

// Compilers see through a widening to warn of a comparison that the narrow type decides.
static bool is_widened_for_comparison(IrValue value) {
    if (!LLVMIsAZExtInst(value) && !LLVMIsASExtInst(value))
        return false;
    for (int step = 0; step < MAX_EXPRESSION_SIZE && LLVMGetFirstUse(value); step++) {
        value = LLVMGetUser(LLVMGetFirstUse(value));
        if (!LLVMIsABinaryOperator(value) && !LLVMIsACastInst(value))
            break;
    }
    return LLVMIsAICmpInst(value);
}

// A user that makes an aggregate may name an operand twice.
static IrValue find_host(void *context, IrValue value) {
    const FoldContext *fold = context;
    if (!is_expression(value) || is_fixed_address(value) || is_widened_for_comparison(value))
        return nullptr;
    IrValue user = LLVMGetUser(LLVMGetFirstUse(value));
    IrBlock block = LLVMGetInstructionParent(value);
    IrValue exit = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAPHINode(user))
        return g_hash_table_lookup(fold->edge_of, value) == block && !has_effect(exit) ? exit
                                                                                       : nullptr;
    bool is_source_variable = names_get_hint(fold->writer, value) && !LLVMIsALoadInst(value);
    return !type_is_aggregate(LLVMTypeOf(user)) && !is_source_variable ? user : nullptr;
}

static ExpressionAccess get_access(void *, IrValue instruction) {
    return (ExpressionAccess){.reads = LLVMIsALoadInst(instruction),
                              .writes = has_effect(instruction)};
}

void folding_choose(EmitWriter *writer, Arena *arena) {
    EmitBody *body = writer->body;
    FoldContext context = {writer, arena_new_table(arena)};
    EACH_BLOCK (block, body->function)
        EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAPHINode(instruction))
                list_copies(body, arena, instruction, context.edge_of);
            else if (is_fixed_address(instruction))
                g_hash_table_add(body->folded, instruction);
    ExpressionRules rules = {MAX_EXPRESSION_SIZE, &context, find_host, get_access};
    EACH_BLOCK (block, body->function)
        expression_tree_fold(block, &rules, body->folded);
}
