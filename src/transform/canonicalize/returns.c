// Makes the return address a value like any other: a small integer that a function receives on
// entry and uses at each exit. The plan then saves it only on the paths that make a call.
#include "transform/canonicalize/internal.h"

static void merge_groups(ReturnGroup *a, ReturnGroup *b) {
    if (a == b)
        return;
    ReturnGroup *larger = a->members->len >= b->members->len ? a : b,
                *smaller = larger == a ? b : a;
    EACH (PlannedFunction *, member, smaller->members) {
        member->return_group = larger;
        g_ptr_array_add(larger->members, member);
    }
    g_ptr_array_set_size(smaller->members, 0);
}

static void form_groups(IrProgram *program) {
    Arena *arena = program->ir->arena;
    EACH (PlannedFunction *, function, program->functions) {
        function->return_group = ARENA_NEW(arena, ReturnGroup, 1);
        *function->return_group =
            (ReturnGroup){.members = arena_new_list(arena), .sites = arena_new_list(arena)};
        g_ptr_array_add(function->return_group->members, function);
    }
    EACH (PlannedFunction *, function, program->functions)
        EACH (CallSite *, site, function->sites)
            if (site->kind == SITE_TAIL)
                merge_groups(function->return_group, site->callee->return_group);
    EACH (PlannedFunction *, function, program->functions) {
        if (function == function->return_group->members->pdata[0])
            g_ptr_array_add(program->return_groups, function->return_group);
        function->return_group->leaves_segment |= function->cycle && program->settings->hosted;
        EACH (CallSite *, site, function->sites)
            if (site->kind == SITE_CALL && site->returns)
                g_ptr_array_add(site->callee->return_group->sites, site);
    }
    EACH (ProgramEntry *, entry, program->entries)
        entry->function->return_group->leaves = true;
    EACH (ReturnGroup *, group, program->return_groups) {
        unsigned destination_count = group->sites->len + group->leaves + group->leaves_segment;
        group->return_index_type =
            destination_count > 1 ? ir_get_counter_type(program->ir, destination_count) : nullptr;
    }
}

static IrValue use_return_index(Ir *ir, const PlannedFunction *function, IrValue before) {
    ir_position_before(ir, before);
    if (function->return_address && function->sites->len)
        return canonicalize_build_placeholder(
            ir,
            ir_build_load(ir, function->return_group->return_index_type, function->return_address));
    return function->return_index ? canonicalize_build_placeholder(ir, function->return_index)
                                  : nullptr;
}

static void add_exits(const IrProgram *program, PlannedFunction *function) {
    Ir *ir = program->ir;
    if (function->return_group->return_index_type) {
        ir_position_after_allocas(ir, function->body);
        function->return_index = canonicalize_build_placeholder(
            ir, LLVMGetPoison(function->return_group->return_index_type));
        if (program->is_traced)
            trace_keep_return_address(program, function);
    }
    g_autoptr(GHashTable) tails = g_hash_table_new(nullptr, nullptr);
    EACH (CallSite *, site, function->sites)
        if (site->kind == SITE_TAIL) {
            site->return_index = use_return_index(ir, function, site->call);
            g_hash_table_add(tails, call_site_get_block(site));
        }
    EACH_BLOCK (block, function->body) {
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        if (!ir_is_exit(terminator) || g_hash_table_contains(tails, block))
            continue;
        FunctionExit *exit = ARENA_NEW(ir->arena, FunctionExit, 1);
        exit->terminator = terminator;
        if (LLVMIsAReturnInst(terminator) || function->unwinds)
            exit->return_index = use_return_index(ir, function, terminator);
        g_ptr_array_add(function->exits, exit);
    }
}

static IrValue build_records_address(Ir *ir) {
    return ir_build_named_call(ir, RECORDS_MARKER, ir->pointer, nullptr, 0);
}

// A task keeps a list of its records, since each resume must fill their buffers again.
static void list_records(Ir *ir, const PlannedFunction *function) {
    ir_position_after_allocas(ir, function->body);
    IrValue outer = ir_build_load(ir, ir->pointer, build_records_address(ir)), head = outer;
    EACH (CallSite *, site, function->sites) {
        if (!site->record)
            continue;
        IrValue record = LLVMGetOperand(site->record, 0);
        ir_build_store(ir, ir_const_word(ir, 0),
                       ir_build_offset(ir, record, (int64_t)RECORD_FINGERPRINT * ir->word_bytes));
        ir_build_store(ir, head,
                       ir_build_offset(ir, record, (int64_t)RECORD_NEXT * ir->word_bytes));
        head = record;
    }
    ir_build_store(ir, head, build_records_address(ir));
    EACH (CallSite *, site, function->sites)
        if (site->record) {
            ir_position_at_start(ir, call_site_get_successor(site, false));
            ir_build_store(ir, head, build_records_address(ir));
        }
    EACH (FunctionExit *, exit, function->exits) {
        ir_position_before(ir, exit->terminator);
        ir_build_store(ir, outer, build_records_address(ir));
    }
}

void add_return_indices(IrProgram *program) {
    form_groups(program);
    EACH (PlannedFunction *, function, program->functions) {
        add_exits(program, function);
        if (function->calls_setjmp && function->suspends && function->clone_group->tasks_keep_jumps)
            list_records(program->ir, function);
    }
}
