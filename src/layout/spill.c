// No register survives a call site, so a value that is live across one gets a slot. It is saved on
// the cheapest cut between its definition and the call sites, and reloaded on the cheapest cut
// between their continuations and its uses. Afterwards no SSA value crosses a call site, and so
// functions can be merged without LLVM ever seeing a return to the wrong caller as a path along
// which values live.
#include "ir/build.h"
#include "ir/debug.h"
#include "layout/internal.h"
#include "layout/min_cut.h"

// The blocks in which a value is live. The first defines it; it is live into all the others.
typedef struct {
    IrValue value;
    GPtrArray *blocks;
    unsigned used; // blocks 1 to this one use it
    bool crosses;
} LiveRange;

static CfgBlock *get_defining_block(const Planner *planner, IrValue value) {
    return LLVMIsAArgument(value) ? planner->cfg->blocks->pdata[0]
                                  : cfg_find_parent_block(planner->cfg, value);
}

static void extend_range(Planner *planner, LiveRange *range, CfgBlock *block) {
    PlannerBlock *facts = block ? planner_get_block(planner, block) : nullptr;
    if (!facts || facts->visit == planner->visits)
        return;
    facts->visit = planner->visits;
    facts->vertex = range->blocks->len;
    range->crosses |= facts->is_continuation && facts->vertex > 0;
    g_ptr_array_add(range->blocks, block);
}

static void find_range(Planner *planner, IrValue value, LiveRange *range) {
    planner->visits++;
    g_ptr_array_set_size(range->blocks, 0);
    *range = (LiveRange){.value = value, .blocks = range->blocks};
    extend_range(planner, range, get_defining_block(planner, value));
    EACH_USE (use, value) {
        IrValue user = LLVMGetUser(use);
        extend_range(planner, range,
                     LLVMIsAPHINode(user) ? g_hash_table_lookup(planner->phi_sources, use)
                                          : cfg_find_parent_block(planner->cfg, user));
    }
    range->used = range->blocks->len - 1;
    for (guint i = 1; i < range->blocks->len; i++)
        EACH (CfgBlock *, from, ((CfgBlock *)range->blocks->pdata[i])->predecessors)
            extend_range(planner, range, from);
}

// The block's vertex in the range found last, if the value is live into it; otherwise 0.
static unsigned get_live_in_vertex(const Planner *planner, const CfgBlock *block) {
    const PlannerBlock *facts = planner_get_block(planner, block);
    return facts->visit == planner->visits ? facts->vertex : 0;
}

// Every copy costs code, and one that runs often costs time too.
static int64_t get_copy_cost(const Planner *planner, const CfgBlock *block) {
    double frequency = MIN(block->frequency, 1e6);
    return ir_has_attribute(planner->function->body, "optsize")
               ? 64 + (int64_t)MIN(frequency * 8, 48)
               : 1 + (int64_t)(frequency * 256);
}

static bool is_clobbered_after(const Planner *planner, const CfgBlock *block) {
    if (planner_get_block(planner, block)->site)
        EACH (CfgBlock *, next, block->successors)
            if (get_live_in_vertex(planner, next))
                return true;
    return false;
}

static MinCut *choose_saves(const Planner *planner, const LiveRange *range) {
    MinCut *cut = cut_new(range->blocks->len);
    EACH_INDEXED (CfgBlock *, block, block_index, range->blocks) {
        bool lost = is_clobbered_after(planner, block);
        cut_add_vertex(cut, block_index, get_copy_cost(planner, block), block_index == 0, lost);
        EACH (CfgBlock *, next, block->successors)
            if (!lost && get_live_in_vertex(planner, next))
                cut_add_edge(cut, block_index, get_live_in_vertex(planner, next));
    }
    cut_solve(cut);
    return cut;
}

// Marks the blocks that the value can enter before it has been saved.
static bool *find_unsaved(const Planner *planner, const LiveRange *range, const MinCut *saves) {
    bool *unsaved = g_new0(bool, range->blocks->len);
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, range->blocks->pdata[0]);
    EACH (CfgBlock *, block, reached) {
        if (cut_contains(saves, planner_get_block(planner, block)->vertex))
            continue;
        EACH (CfgBlock *, next, block->successors)
            if (get_live_in_vertex(planner, next) && !unsaved[get_live_in_vertex(planner, next)]) {
                unsaved[get_live_in_vertex(planner, next)] = true;
                g_ptr_array_add(reached, next);
            }
    }
    return unsaved;
}

// The graph is reversed, so that of equal choices the latest is taken.
static MinCut *choose_reloads(const Planner *planner, const LiveRange *range, const MinCut *saves) {
    g_autofree bool *unsaved = find_unsaved(planner, range, saves);
    MinCut *cut = cut_new(range->blocks->len);
    for (unsigned i = 1; i < range->blocks->len; i++) {
        CfgBlock *block = range->blocks->pdata[i];
        const PlannerBlock *facts = planner_get_block(planner, block);
        bool needed = i <= range->used || cut_contains(saves, i);
        cut_add_vertex(cut, i, unsaved[i] ? CUT_INFINITE : get_copy_cost(planner, block), needed,
                       facts->is_continuation);
        EACH (CfgBlock *, next, block->successors)
            if (!needed && !facts->site && get_live_in_vertex(planner, next))
                cut_add_edge(cut, get_live_in_vertex(planner, next), i);
    }
    cut_solve(cut);
    return cut;
}

static IrValue get_block_end(const Planner *planner, const CfgBlock *block) {
    const CallSite *site = planner_get_block(planner, block)->site;
    return site ? site->call : LLVMGetBasicBlockTerminator(block->block);
}

static void position_before_first_use(Planner *planner, const CfgBlock *block,
                                      IrValue in_register) {
    EACH_INSTRUCTION (instruction, block->block)
        if (LLVMIsALoadInst(instruction) && LLVMGetOperand(instruction, 0) == in_register) {
            ir_position_before(planner->ir, instruction);
            return;
        }
    ir_position_at_start(planner->ir, block->block);
}

static void spill_range(Planner *planner, const LiveRange *range) {
    Ir *ir = planner->ir;
    IrValue value = range->value;
    g_autoptr(MinCut) saves = choose_saves(planner, range);
    g_autoptr(MinCut) reloads = choose_reloads(planner, range, saves);
    CfgBlock *defining_block = range->blocks->pdata[0];

    ir_position_at_start(ir, defining_block->block);
    IrValue in_register = ir_new_alloca(ir, LLVMTypeOf(value), 0);

    IrValue in_slot = ir_new_alloca(ir, LLVMTypeOf(value), 0);
    LayoutVariable *variable = planner_add_variable(planner, in_slot, value);
    variable->is_spill = true;
    g_hash_table_insert(planner->slots, value, variable->slot);
    ir_rematerialize_at_uses(ir, value, defining_block->block, ir_load_variable, in_register);
    ir_position_before(ir, get_block_end(planner, defining_block));
    ir_build_store(ir, value, in_register);

    EACH_INDEXED (CfgBlock *, block, block_index, range->blocks) {
        if (cut_contains(saves, block_index)) {
            ir_position_before(ir, get_block_end(planner, block));
            g_ptr_array_add(variable->overwrites,
                            ir_build_store(ir, ir_load_variable(ir, in_register), in_slot));
        }
        if (block_index > 0 && cut_contains(reloads, block_index)) {
            position_before_first_use(planner, block, in_register);
            IrValue reloaded = ir_load_variable(ir, in_slot);
            g_ptr_array_add(variable->reads, reloaded);
            ir_build_store(ir, reloaded, in_register);
        }
    }
}

static bool leaves_its_block(IrValue value) {
    if (LLVMIsAAllocaInst(value))
        return false;
    IrBlock defining_block = LLVMIsAInstruction(value) ? LLVMGetInstructionParent(value) : nullptr;
    EACH_USE (use, value)
        if (LLVMIsAPHINode(LLVMGetUser(use)) ||
            LLVMGetInstructionParent(LLVMGetUser(use)) != defining_block)
            return true;
    return false;
}

// An asm goto defines its outputs on its edges, so they are saved from a block on each edge.
static void take_outputs(Planner *planner, IrValue jump) {
    Ir *ir = planner->ir;
    ir_position_before(ir, jump);
    IrValue outputs = ir_new_alloca(ir, LLVMTypeOf(jump), 0);
    ir_rematerialize_at_uses(ir, jump, nullptr, ir_load_variable, outputs);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        ir_position_at_start(ir, LLVMGetSuccessor(jump, i));
        ir_build_store(ir, jump, outputs);
    }
}

void spill_values(Planner *planner) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (unsigned i = 0; i < LLVMCountParams(planner->function->body); i++)
        g_ptr_array_add(values, LLVMGetParam(planner->function->body, i));
    EACH (CfgBlock *, block, planner->cfg->blocks)
        EACH_INSTRUCTION (instruction, block->block)
            if (leaves_its_block(instruction))
                g_ptr_array_add(values, instruction);
    LiveRange range = {.blocks = arena_new_list(planner->arena)};
    EACH (IrValue, value, values) {
        find_range(planner, value, &range);
        if (range.crosses)
            spill_range(planner, &range);
    }
}

// Its one operand is no larger than it is, and it is next to free.
static bool is_cheap(IrValue instruction) {
    if (LLVMIsAGetElementPtrInst(instruction)) {
        for (int i = 1; i < LLVMGetNumOperands(instruction); i++)
            if (!LLVMIsAConstant(LLVMGetOperand(instruction, i)))
                return false;
        return true;
    }
    return LLVMIsAZExtInst(instruction) || LLVMIsASExtInst(instruction) ||
           LLVMIsAPtrToIntInst(instruction);
}

void spill_recompute(Planner *planner) {
    LiveRange range = {.blocks = arena_new_list(planner->arena)};
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    EACH (CfgBlock *, block, planner->cfg->blocks)
        EACH_INSTRUCTION (instruction, block->block)
            if (is_cheap(instruction) || LLVMIsACallBrInst(instruction))
                g_ptr_array_add(candidates, instruction);
    // Backwards, since recomputing a value makes its operand live for longer.
    while (candidates->len) {
        IrValue value = array_pop(candidates);
        if (!leaves_its_block(value))
            continue;
        find_range(planner, value, &range);
        if (range.crosses && LLVMIsACallBrInst(value))
            take_outputs(planner, value);
        else if (range.crosses)
            ir_rematerialize_at_uses(planner->ir, value, LLVMGetInstructionParent(value),
                                     ir_build_copy, value);
    }
}
