// Wires up the markers of <nostack/control.h>. To clang, the clauses of a try are the arms of an
// if-else chain, and each arm but the finally holds a guard variable with a cleanup. Here:
//
//     the body's cleanup, while unwinding    becomes a jump to the rest of the chain
//     every other cleanup                    becomes a jump to the finally arm, and back
#include "ir/debug.h"
#include "ir/program.h"
#include "support/diag.h"
#include "transform/exceptions/internal.h"

// The variable that a try's markers name, and what is known of it.
typedef struct {
    IrValue mark;
    SavedException saved;
    IrBlock handlers, finally;
    IrBlock unwind_target;   // where unwinding continues if no handler matches
    IrValue stack;           // the top of the variable-length arrays, at the start
    IrValue return_selector; // a variable: which cleanup led to the finally
    IrValue choice;          // the switch on it; nullptr if the finally never ends
    IrValue destination;     // keeps clang's own variable for the same purpose
} TryStatement;

typedef struct {
    const ExceptionContext *context;
    Arena *arena;
    SavedException current;
    GHashTable *statements;  // mark -> TryStatement
    GHashTable *exceptional; // the markers that run while unwinding
    IrValue destination;
    bool has_arrays;
} TryRewriter;

static bool is_marker(IrValue instruction, const char *name) {
    return ir_get_callee(instruction) && g_str_equal(ir_get_name(ir_get_callee(instruction)), name);
}

static uint64_t get_constant_operand(IrValue call, unsigned operand) {
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, operand));
}

// clang passes the symbol through the variable of a statement expression. nullptr is a jump's type.
static IrValue get_type_symbol(IrValue type) {
    if (LLVMIsALoadInst(type))
        EACH_USE (use, LLVMGetOperand(type, 0))
            if (LLVMIsAStoreInst(LLVMGetUser(use)))
                return ir_as_function(LLVMGetOperand(LLVMGetUser(use), 0));
    return ir_as_function(type);
}

// The marker's operands from `first` on are a type and its size.
static unsigned get_exception_id(const ExceptionContext *context, IrValue marker, unsigned first) {
    IrValue symbol = get_type_symbol(LLVMGetOperand(marker, first));
    if (!symbol)
        return EXCEPTION_JUMP;
    char *key = g_strdup_printf("%s %" G_GUINT64_FORMAT, ir_get_name(symbol),
                                get_constant_operand(marker, first + 1));
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(context->types, key));
    unsigned exception = known ? known : EXCEPTION_FIRST_TYPE + g_hash_table_size(context->types);
    g_hash_table_insert(context->types, key, GUINT_TO_POINTER(exception));
    return exception;
}

static uint64_t get_thrown_bytes(const Ir *ir, uint64_t value_bytes) {
    return align_up(ir->word_bytes + value_bytes, LLVMABIAlignmentOfType(ir->layout, ir->pointer));
}

bool try_assign_type_ids(ExceptionContext *context) {
    Ir *ir = context->ir;
    static const char *const names[] = {"ns_try_throw", "ns_try_matches"};
    for (unsigned first = 0; first < G_N_ELEMENTS(names); first++) {
        g_autoptr(GPtrArray) markers = ir_list_calls_to(ir, names[first]);
        EACH (IrValue, marker, markers) {
            context->exception_buffer_bytes =
                MAX(context->exception_buffer_bytes,
                    get_thrown_bytes(ir, get_constant_operand(marker, first + 1)));
            if (get_exception_id(context, marker, first) < EXCEPTION_FIRST_NATIVE)
                continue;
            diag_error(debug_get_location(ir, marker),
                       "a program can throw and catch at most %d types",
                       EXCEPTION_FIRST_NATIVE - EXCEPTION_FIRST_TYPE);
            return false;
        }
    }
    return true;
}

// The first operand of a marker is a mark, or a guard that points to one.
static TryStatement *find_statement(const TryRewriter *rewriter, IrValue marker) {
    IrValue variable = LLVMGetOperand(marker, 0);
    TryStatement *statement = g_hash_table_lookup(rewriter->statements, variable);
    EACH_USE (use, variable)
        if (!statement && LLVMIsAStoreInst(LLVMGetUser(use)))
            statement =
                g_hash_table_lookup(rewriter->statements, LLVMGetOperand(LLVMGetUser(use), 0));
    return statement;
}

// A split block keeps only its end, so its start is recorded as a branch to it.
static IrBlock add_branch_block(Ir *ir, IrBlock target) {
    ir_position_at_end(ir, LLVMInsertBasicBlockInContext(ir->context, target, ""));
    return LLVMGetInstructionParent(LLVMBuildBr(ir->builder, target));
}

// Gives the marker's `if` a fixed outcome, and returns the arm that is no longer reached.
static IrBlock fix_condition(Ir *ir, IrValue marker, bool outcome) {
    IrBlock other = LLVMGetSuccessor(LLVMGetUser(LLVMGetFirstUse(marker)), outcome);
    LLVMReplaceAllUsesWith(marker, LLVMConstInt(ir->bit, outcome, false));
    return add_branch_block(ir, other);
}

// Ends the block before a marker, and returns the block that now starts with it.
static IrBlock split_before(Ir *ir, IrValue marker) {
    ir_split_before(ir, marker);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(marker));
    return LLVMGetInstructionParent(marker);
}

static void begin_try(TryRewriter *rewriter, IrValue marker) {
    Ir *ir = rewriter->context->ir;
    TryStatement *statement = ARENA_NEW(rewriter->arena, TryStatement, 1);
    ir_position_before(ir, marker);
    *statement = (TryStatement){.mark = LLVMGetOperand(marker, 0),
                                .saved = saved_exception_new(rewriter->context)};
    // clang frees no array while it unwinds.
    if (rewriter->has_arrays) {
        statement->stack = ir_new_alloca(ir, ir->pointer, 0);
        ir_build_store(ir, ir_build_intrinsic_call(ir, "llvm.stacksave", ir->pointer, nullptr, 0),
                       statement->stack);
    }
    statement->handlers = fix_condition(ir, marker, true);
    g_hash_table_insert(rewriter->statements, statement->mark, statement);
}

static void open_finally(TryRewriter *rewriter, IrValue marker) {
    Ir *ir = rewriter->context->ir;
    TryStatement *statement = find_statement(rewriter, marker);
    ir_position_before(ir, marker);
    statement->finally = fix_condition(ir, marker, false);
    statement->return_selector = ir_new_alloca(ir, ir->word, 0);
    statement->destination = rewriter->destination ? ir_new_alloca(ir, ir->int32, 0) : nullptr;
}

static void close_finally(TryRewriter *rewriter, IrValue marker) {
    Ir *ir = rewriter->context->ir;
    TryStatement *statement = find_statement(rewriter, marker);
    split_before(ir, marker);
    statement->choice =
        ir_build_exhaustive_switch(ir, ir_build_load(ir, ir->word, statement->return_selector));
}

static void save_or_restore(const TryRewriter *rewriter, const TryStatement *statement,
                            bool unwinding, bool restoring) {
    Ir *ir = rewriter->context->ir;
    SavedException saved[] = {statement->saved, rewriter->current};
    IrValue destination[] = {statement->destination, rewriter->destination};
    if (unwinding)
        saved_exception_copy(rewriter->context, saved[restoring], saved[!restoring]);
    else if (rewriter->destination)
        ir_build_store(ir, ir_build_load(ir, ir->int32, destination[!restoring]),
                       destination[restoring]);
}

static void leave_scope(TryRewriter *rewriter, IrValue marker) {
    Ir *ir = rewriter->context->ir;
    TryStatement *statement = find_statement(rewriter, marker);
    bool unwinding = g_hash_table_contains(rewriter->exceptional, marker);
    if (unwinding && is_marker(marker, "ns_try_leave_body")) {
        IrBlock rest = split_before(ir, marker);
        saved_exception_copy(rewriter->context, statement->saved, rewriter->current);
        if (statement->stack)
            ir_build_intrinsic_call(ir, "llvm.stackrestore", ir->pointer,
                                    VALUES(ir_build_load(ir, ir->pointer, statement->stack)));
        LLVMBuildBr(ir->builder, statement->handlers);
        statement->unwind_target = add_branch_block(ir, rest);
    } else if (statement->finally) {
        IrBlock rest = split_before(ir, marker);
        unsigned case_index = statement->choice ? LLVMGetNumSuccessors(statement->choice) : 0;
        save_or_restore(rewriter, statement, unwinding, false);
        ir_build_store(ir, ir_const_word(ir, case_index), statement->return_selector);
        LLVMBuildBr(ir->builder, statement->finally);
        if (statement->choice) {
            ir_add_case(ir, statement->choice, case_index);
            save_or_restore(rewriter, statement, unwinding, true);
            LLVMBuildBr(ir->builder, rest);
        }
    }
}

static void pass_exception(TryRewriter *rewriter, IrValue marker) {
    const TryStatement *statement = find_statement(rewriter, marker);
    if (statement->unwind_target) {
        split_before(rewriter->context->ir, marker);
        LLVMBuildBr(rewriter->context->ir->builder, statement->unwind_target);
    }
}

static void match_exception(TryRewriter *rewriter, IrValue marker) {
    const ExceptionContext *context = rewriter->context;
    Ir *ir = context->ir;
    ir_position_before(ir, marker);
    IrValue exception = ir_build_coercion(
        ir, saved_exception_load(context, find_statement(rewriter, marker)->saved), ir->word,
        false);
    IrValue type =
        LLVMBuildSub(ir->builder, exception, ir_const_word(ir, EXCEPTION_FIRST_TYPE), "");
    LLVMReplaceAllUsesWith(
        marker, is_marker(marker, "ns_try_matches")
                    ? ir_build_equals(ir, exception, get_exception_id(context, marker, 1))
                    : LLVMBuildICmp(ir->builder, LLVMIntULT, type,
                                    ir_const_word(ir, g_hash_table_size(context->types)), ""));
}

static void take_value(TryRewriter *rewriter, IrValue marker) {
    Ir *ir = rewriter->context->ir;
    ir_position_before(ir, marker);
    LLVMBuildMemCpy(
        ir->builder, LLVMGetOperand(marker, 1), 1,
        ir_build_offset(ir, find_statement(rewriter, marker)->saved.thrown, ir->word_bytes), 1,
        LLVMGetOperand(marker, 2));
}

// A step leaves its marker in place. They run in this order, each on all markers that start so.
static const struct {
    const char *prefix;
    void (*step)(TryRewriter *, IrValue marker);
} steps[] = {
    {"ns_try_begin", begin_try},       {"ns_try_finally", open_finally},
    {"ns_try_go_back", close_finally}, {"ns_try_leave", leave_scope},
    {"ns_try_pass", pass_exception},   {"ns_try_matches", match_exception},
    {"ns_try_take", take_value},
};

static void remove_marker(const TryRewriter *rewriter, IrValue marker) {
    const ExceptionContext *context = rewriter->context;
    Ir *ir = context->ir;
    ir_position_before(ir, marker);
    if (is_marker(marker, "ns_try_throw")) {
        uint64_t bytes = get_thrown_bytes(ir, get_constant_operand(marker, 1));
        IrValue thrown = ir_new_bytes(ir, bytes, ir->word_bytes);
        ir_mark_lifetime(ir, "llvm.lifetime.start", thrown);
        ir_build_store(ir, LLVMGetOperand(marker, 2), thrown);
        LLVMBuildMemCpy(ir->builder, ir_build_offset(ir, thrown, ir->word_bytes), 1,
                        LLVMGetOperand(marker, 3), 1, LLVMGetOperand(marker, 1));
        exception_buffer_store(context, thrown, bytes);
        ir_mark_lifetime(ir, "llvm.lifetime.end", thrown);
        IrValue exception = ir_const_word(ir, get_exception_id(context, marker, 0));
        exceptions_replace_with_unwind(ir, marker, LLVMConstIntToPtr(exception, ir->pointer));
    } else if (is_marker(marker, "ns_try_rethrow")) {
        SavedException saved = find_statement(rewriter, marker)->saved;
        exception_buffer_store(context, saved.thrown, context->exception_buffer_bytes);
        exceptions_replace_with_unwind(ir, marker, saved_exception_load(context, saved));
    } else {
        ir_replace(marker, nullptr);
    }
}

// Leaving scopes with cleanups, clang notes in one variable where to go afterwards. It has no name
// in the source, is only given constants, and is only switched on.
static bool is_destination(const Ir *ir, IrValue alloca, GHashTable *named) {
    bool is_read = false;
    EACH_USE (use, alloca) {
        IrValue user = LLVMGetUser(use);
        LLVMUseRef read = LLVMIsALoadInst(user) ? LLVMGetFirstUse(user) : nullptr;
        is_read |= read && LLVMIsASwitchInst(LLVMGetUser(read));
        if (!LLVMIsALoadInst(user) &&
            !(LLVMIsAStoreInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 0))))
            return false;
    }
    return is_read && LLVMGetAllocatedType(alloca) == ir->int32 &&
           !g_hash_table_contains(named, alloca);
}

static void collect_markers(TryRewriter *rewriter, IrValue function, GPtrArray *markers) {
    g_autoptr(GHashTable) exceptional = exceptions_find_unwind_blocks(function);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    GHashTable *named = arena_new_table(rewriter->arena);
    EACH (IrValue, instruction, instructions) {
        rewriter->has_arrays |= ir_calls_prefix(instruction, "llvm.stacksave");
        EACH_DEBUG_RECORD (record, instruction)
            g_hash_table_add(named, debug_read_binding(rewriter->context->ir, record).value);
        if (!ir_calls_prefix(instruction, "ns_try_"))
            continue;
        g_ptr_array_add(markers, instruction);
        if (g_hash_table_contains(exceptional, LLVMGetInstructionParent(instruction)))
            g_hash_table_add(rewriter->exceptional, instruction);
    }
    EACH (IrValue, instruction, instructions)
        if (LLVMIsAAllocaInst(instruction) &&
            is_destination(rewriter->context->ir, instruction, named))
            rewriter->destination = instruction;
}

// All exits of a try join in its finally, so a value from one of them, such as that of a `return`,
// would no longer dominate its use.
static void keep_values_in_variables(Ir *ir, IrValue function) {
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    EACH (IrValue, value, instructions) {
        IrBlock home = LLVMGetInstructionParent(value);
        bool leaves = false;
        EACH_USE (use, value)
            leaves |= LLVMGetInstructionParent(LLVMGetUser(use)) != home;
        if (!leaves || home == LLVMGetEntryBasicBlock(function) || LLVMIsACallBrInst(value))
            continue;
        ir_position_before(ir, value);
        IrValue variable = ir_new_alloca(ir, LLVMTypeOf(value), 0);
        ir_rematerialize_at_uses(ir, value, home, ir_load_variable, variable);
        if (LLVMIsAInvokeInst(value))
            ir_position_at_start(ir, LLVMGetNormalDest(value));
        else
            ir_position_after(ir, value);
        ir_build_store(ir, value, variable);
    }
}

// All that still use a mark are its guards and its lifetime.
static void erase_variable(IrValue variable) {
    g_autoptr(GPtrArray) users = ir_list_users(variable);
    EACH (IrValue, user, users) {
        IrValue guard = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == variable
                            ? LLVMGetOperand(user, 1)
                            : nullptr;
        LLVMInstructionEraseFromParent(user);
        if (guard)
            erase_variable(guard);
    }
    LLVMInstructionEraseFromParent(variable);
}

void try_rewrite(const ExceptionContext *context, IrValue function, SavedException current) {
    g_autoptr(Arena) arena = arena_new();
    TryRewriter rewriter = {.context = context,
                            .arena = arena,
                            .current = current,
                            .statements = arena_new_table(arena),
                            .exceptional = arena_new_table(arena)};
    GPtrArray *markers = arena_new_list(arena), *marks = arena_new_list(arena);
    collect_markers(&rewriter, function, markers);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        EACH (IrValue, marker, markers)
            if (ir_calls_prefix(marker, steps[i].prefix))
                steps[i].step(&rewriter, marker);
    bool has_finally = false;
    EACH (IrValue, marker, markers) {
        has_finally |= is_marker(marker, "ns_try_finally");
        if (is_marker(marker, "ns_try_begin"))
            g_ptr_array_add(marks, LLVMGetOperand(marker, 0));
        remove_marker(&rewriter, marker);
    }
    EACH (IrValue, mark, marks)
        erase_variable(mark);
    if (has_finally)
        keep_values_in_variables(context->ir, function);
}
