// Writes the blocks of a function. A block with one predecessor is nested at its incoming edge,
// unless it starts or ends a call; the others get labels.
#include "emit/internal.h"
#include "ir/cfg.h"
#include "ir/debug.h"

constexpr int MAX_NESTING = 10;
constexpr int UNLIKELY_RATIO = 100;

typedef struct {
    EmitWriter *writer;
    GHashTable *sizes; // block with no label -> how many blocks are written with it
    GPtrArray *labelled;
    IrBlock next; // the labelled block that follows
    bool has_return;
} BlockWriter;

static unsigned get_nested_size(const BlockWriter *blocks, IrBlock block) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(blocks->sizes, block));
}

static bool is_unreachable(IrBlock block) {
    return LLVMIsAUnreachableInst(LLVMGetFirstInstruction(block));
}

static void note_reads(const EmitBody *body, IrValue value, GHashTable *read) {
    if (g_hash_table_contains(body->folded, value))
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            note_reads(body, LLVMGetOperand(value, i), read);
    else
        g_hash_table_add(read, value);
}

static const GPtrArray *get_edge_copies(const EmitBody *body, IrBlock from, IrBlock to) {
    GHashTable *edges = g_hash_table_lookup(body->copies, to);
    return edges ? g_hash_table_lookup(edges, from) : nullptr;
}

// All phis change at once, so one that a later assignment reads is assigned through a temporary.
static void write_copies(EmitWriter *writer, const GPtrArray *copies) {
    g_autoptr(GHashTable) read = g_hash_table_new(nullptr, nullptr);
    bool *needs_temporary = ARENA_NEW(writer->ir->arena, bool, copies->len + 1);
    for (guint i = copies->len; i > 0; i -= 2) {
        needs_temporary[i - 2] = g_hash_table_contains(read, copies->pdata[i - 2]);
        note_reads(writer->body, copies->pdata[i - 1], read);
    }
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    for (guint i = 0; i < copies->len; i += 2) {
        IrValue phi = copies->pdata[i];
        const char *name = statement_get_variable(writer, phi), *target = name;
        if (needs_temporary[i]) {
            target = statement_new_local(writer, type_get_name(writer, LLVMTypeOf(phi)),
                                         TEXT(writer, "%s next", name));
            g_ptr_array_add(later, TEXT(writer, "%s = %s;", name, target));
        }
        const char *text = express(writer, copies->pdata[i + 1]);
        if (!g_str_equal(text, target))
            statement_printf(writer, "%s = %s;", target, text);
    }
    EACH (const char *, assignment, later)
        statement_printf(writer, "%s", assignment);
}

// Returns the block that is to be written right here, if any.
static IrBlock write_edge(BlockWriter *blocks, IrBlock from, IrBlock to) {
    EmitWriter *writer = blocks->writer;
    if (get_edge_copies(writer->body, from, to))
        write_copies(writer, get_edge_copies(writer->body, from, to));
    if (get_nested_size(blocks, to) && (writer->body->depth <= MAX_NESTING || is_unreachable(to)))
        return to;
    if (get_nested_size(blocks, to))
        g_ptr_array_add(blocks->labelled, to);
    if (to != blocks->next || writer->body->depth > 1 ||
        names_get_hint(writer, LLVMBasicBlockAsValue(to)))
        statement_printf(writer, "goto %s;", names_get_label(writer, to));
    return nullptr;
}

static void write_blocks(BlockWriter *blocks, IrBlock block);

static void write_nested(BlockWriter *blocks, IrBlock from, IrBlock to) {
    EmitBody *body = blocks->writer->body;
    const char *location = body->location;
    body->depth++;
    write_blocks(blocks, write_edge(blocks, from, to));
    body->depth--;
    body->location = location;
}

// The successor that the branch's weights say is hardly ever taken, or nullptr.
static IrBlock find_unlikely_successor(const Ir *ir, IrValue branch) {
    IrValue profile = LLVMGetMetadata(branch, ir_get_metadata_kind(ir, "prof"));
    unsigned count = profile ? LLVMGetMDNodeNumOperands(profile) : 0;
    IrValue operands[4];
    if (count < 3 || count > G_N_ELEMENTS(operands))
        return nullptr;
    LLVMGetMDNodeOperands(profile, operands);
    uint64_t yes = LLVMConstIntGetZExtValue(operands[count - 2]),
             no = LLVMConstIntGetZExtValue(operands[count - 1]);
    return MIN(yes, no) * UNLIKELY_RATIO < MAX(yes, no) ? LLVMGetSuccessor(branch, no < yes)
                                                        : nullptr;
}

static const char *format_condition(EmitWriter *writer, IrValue branch, IrBlock taken) {
    IrBlock rare = writer->is_for_speed ? find_unlikely_successor(writer->ir, branch) : nullptr;
    bool holds = (rare ? rare : taken) == LLVMGetSuccessor(branch, 0);
    const char *text = (holds ? express : express_negated)(writer, LLVMGetCondition(branch));
    return rare ? TEXT(writer, "%s%s(%s)", rare == taken ? "" : "!",
                       helper_require(writer, "NS_RARELY", nullptr), text)
                : text;
}

// The smaller successor is nested, which keeps the depth small.
static IrBlock write_branch(BlockWriter *blocks, IrValue branch) {
    EmitWriter *writer = blocks->writer;
    IrBlock from = LLVMGetInstructionParent(branch), yes = LLVMGetSuccessor(branch, 0);
    if (!LLVMIsConditional(branch) || yes == LLVMGetSuccessor(branch, 1))
        return write_edge(blocks, from, yes);
    IrBlock no = LLVMGetSuccessor(branch, 1);
    bool inverts = get_nested_size(blocks, yes) > get_nested_size(blocks, no) ||
                   (yes == blocks->next && !get_nested_size(blocks, no));
    IrBlock nested = inverts ? no : yes;
    const GPtrArray *copies = get_edge_copies(writer->body, from, nested);
    bool needs_braces = get_nested_size(blocks, nested) || (copies && copies->len);
    statement_printf(writer, "if (%s)%s", format_condition(writer, branch, nested),
                     needs_braces ? " {" : "");
    write_nested(blocks, from, nested);
    if (needs_braces)
        statement_printf(writer, "}");
    return write_edge(blocks, from, inverts ? yes : no);
}

// If the default is unreachable, the last case becomes the default.
static IrBlock write_switch(BlockWriter *blocks, IrValue choice) {
    EmitWriter *writer = blocks->writer;
    IrBlock from = LLVMGetInstructionParent(choice), otherwise = LLVMGetSuccessor(choice, 0);
    IrValue selector = LLVMGetOperand(choice, 0);
    unsigned count = LLVMGetNumSuccessors(choice);
    bool is_full = count > 1 && is_unreachable(otherwise);
    otherwise = is_full ? LLVMGetSuccessor(choice, count - 1) : otherwise;
    if (type_get_bits(LLVMTypeOf(selector)) > 64)
        emit_reject(writer, "a switch on more than 64 bits");
    statement_printf(
        writer, "switch (%s%s) {", type_get_bits(LLVMTypeOf(selector)) == 1 ? "(int)" : "",
        (type_get_bits(LLVMTypeOf(selector)) == 1 ? express_operand : express)(writer, selector));
    for (unsigned i = 1; i < count - is_full; i++) {
        IrBlock to = LLVMGetSuccessor(choice, i);
        if (to == otherwise)
            continue;
        statement_printf(writer,
                         "case %s:", constant_format(writer, LLVMGetSwitchCaseValue(choice, i)));
        if (i + 1 == count || LLVMGetSuccessor(choice, i + 1) != to)
            write_nested(blocks, from, to);
    }
    if (is_full) {
        statement_printf(writer, "default:");
        write_nested(blocks, from, otherwise);
    }
    statement_printf(writer, "}");
    return is_full ? nullptr : write_edge(blocks, from, otherwise);
}

// Each successor gets a label of its own, where its phis can be assigned.
static void write_assembly_jump(BlockWriter *blocks, IrValue jump) {
    EmitWriter *writer = blocks->writer;
    IrBlock from = LLVMGetInstructionParent(jump);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(" ");
    for (unsigned i = 1; i < LLVMGetNumSuccessors(jump); i++)
        g_ptr_array_add(labels, (char *)names_new_label(writer, "from assembly"));
    functions_append_list(list, labels, 8);
    assembly_write(writer, jump, list->str);
    write_nested(blocks, from, LLVMGetSuccessor(jump, 0));
    EACH_INDEXED (const char *, label, label_index, labels) {
        statement_printf(writer, "%s:", label);
        write_nested(blocks, from, LLVMGetSuccessor(jump, label_index + 1));
    }
}

static void write_return(EmitWriter *writer, IrValue exit) {
    const char *result = writer->body->result;
    if (!result && LLVMGetNumOperands(exit))
        result = express(writer, LLVMGetOperand(exit, 0));
    statement_printf(writer, "return%s%s;", result ? " " : "", result ? result : "");
}

static IrBlock write_terminator(BlockWriter *blocks, IrValue terminator) {
    EmitWriter *writer = blocks->writer;
    IrValue last = LLVMGetPreviousInstruction(terminator);
    switch (LLVMGetInstructionOpcode(terminator)) {
    case LLVMBr:
        return write_branch(blocks, terminator);
    case LLVMSwitch:
        return write_switch(blocks, terminator);
    case LLVMRet:
        write_return(writer, terminator);
        blocks->has_return = true;
        return nullptr;
    case LLVMUnreachable:
        if (!ir_get_callee(last) || !call_never_returns(last))
            statement_printf(writer, "for (;;) {} // never reached");
        return nullptr;
    case LLVMCallBr:
        write_assembly_jump(blocks, terminator);
        return nullptr;
    default:
        emit_reject(writer, "unwinding by a native exception");
        return nullptr;
    }
}

static void write_blocks(BlockWriter *blocks, IrBlock block) {
    EmitWriter *writer = blocks->writer;
    while (block) {
        IrBlock following = nullptr;
        EACH_INSTRUCTION (instruction, block) {
            const char *location =
                writer->settings->debug ? debug_get_location(writer->ir, instruction) : nullptr;
            writer->body->location = location ? location : writer->body->location;
            writer->subject = instruction;
            if (LLVMIsATerminatorInst(instruction))
                following = write_terminator(blocks, instruction);
            else if (!g_hash_table_contains(writer->body->folded, instruction))
                statement_write(writer, instruction);
        }
        block = following;
    }
}

static unsigned count_predecessors(IrBlock block) {
    unsigned count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use && count < 2;
         use = LLVMGetNextUse(use))
        count += LLVMIsAInstruction(LLVMGetUser(use)) != nullptr; // not a label's old address
    return count;
}

static gint compare_positions(gconstpointer left, gconstpointer right, gpointer positions) {
    return GPOINTER_TO_INT(g_hash_table_lookup(positions, *(IrBlock const *)left)) -
           GPOINTER_TO_INT(g_hash_table_lookup(positions, *(IrBlock const *)right));
}

// The lowering adds its own blocks at the end, so one goes where the first of its followers was.
static void choose_labelled(BlockWriter *blocks, Arena *arena) {
    IrValue function = blocks->writer->body->function;
    GHashTable *positions = arena_new_table(arena);
    EACH_BLOCK (block, function)
        g_hash_table_insert(positions, block, GUINT_TO_POINTER(g_hash_table_size(positions)));
    const Cfg *flow = cfg_build(arena, function);
    for (guint i = flow->blocks->len; i-- > 0;) {
        const CfgBlock *own = flow->blocks->pdata[i];
        bool is_named = names_get_hint(blocks->writer, LLVMBasicBlockAsValue(own->block));
        unsigned size = 1;
        EACH (CfgBlock *, next, own->successors) {
            size += get_nested_size(blocks, next->block);
            if (get_nested_size(blocks, next->block) && !is_named && !is_unreachable(next->block) &&
                compare_positions(&next->block, &own->block, positions) < 0)
                g_hash_table_insert(positions, own->block,
                                    g_hash_table_lookup(positions, next->block));
        }
        if (i && (is_unreachable(own->block) || (count_predecessors(own->block) == 1 && !is_named)))
            g_hash_table_insert(blocks->sizes, own->block, GUINT_TO_POINTER(size));
        else
            g_ptr_array_add(blocks->labelled, own->block);
    }
    g_ptr_array_sort_with_data(blocks->labelled, compare_positions, positions);
}

void flow_write(EmitWriter *writer, Arena *arena) {
    BlockWriter blocks = {
        .writer = writer, .sizes = arena_new_table(arena), .labelled = arena_new_list(arena)};
    choose_labelled(&blocks, arena);
    EACH_INDEXED (IrBlock, block, block_index, blocks.labelled) {
        blocks.next = block_index + 1 < blocks.labelled->len
                          ? blocks.labelled->pdata[block_index + 1]
                          : nullptr;
        bool is_named = names_get_hint(writer, LLVMBasicBlockAsValue(block));
        if (block_index)
            g_string_append_printf(writer->body->text, "%s%s:\n", is_named ? "\n" : "",
                                   names_get_label(writer, block));
        write_blocks(&blocks, block);
    }
    // gcc asks for one, even in a function that never ends.
    IrType type = LLVMGetReturnType(LLVMGlobalGetValueType(writer->body->function));
    if (!blocks.has_return && (writer->body->result || !ir_is_void(type)))
        statement_printf(writer, "return %s;",
                         writer->body->result ? writer->body->result
                                              : constant_format(writer, LLVMConstNull(type)));
}
