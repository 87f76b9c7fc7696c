// What a convention does at a call. Afterwards, ACC holds the result.
#include "lab/generate/internal.h"

typedef struct {
    Generator *generator;
    const LabCallSite *site;
    const Convention *convention;
    const Linkage *callee; // nullptr through a pointer
    AsmSymbol *back;       // the return address
} CallEmitter;

// Consecutive cells to store into. If `patched`, `cell` holds their address, and each store is
// rewritten before it runs: the basic instructions have no other way to follow a pointer.
typedef struct {
    LabCell cell;
    bool patched;
} StoreTarget;

static const LabArgument *get_argument(const CallEmitter *caller, guint number) {
    return &g_array_index(caller->site->arguments, LabArgument, number);
}

// Points an instruction that comes later at M[pointer] + offset, and returns its label.
static AsmSymbol *emit_operand_patch(const CallEmitter *caller, LabCell pointer, int offset) {
    AsmSymbol *label = generate_label(caller->generator, "patched");
    put_immediate(caller->generator, OP_LOAD, offset);
    put(caller->generator, OP_ADD, AS_WORD, pointer);
    put(caller->generator, OP_STORE, AS_WORD, cell_from_symbol(label, 1));
    return label;
}

static AsmSymbol *begin_store(const CallEmitter *caller, StoreTarget target, int offset) {
    return target.patched ? emit_operand_patch(caller, target.cell, offset) : nullptr;
}

static void end_store(const CallEmitter *caller, StoreTarget target, int offset, AsmSymbol *label,
                      IsaWidth width) {
    if (label)
        assembly_add_label(caller->generator->assembly, label);
    put(caller->generator, OP_STORE, width,
        label ? cell_from_symbol(nullptr, 0) : cell_add_offset(target.cell, offset));
}

static AsmStatement *emit_fetch(const CallEmitter *caller, LabCell cell) {
    if (!caller->convention->basic_only)
        return put(caller->generator, OP_FETCH, AS_WORD, cell);
    put_immediate(caller->generator, OP_LOAD, 0);
    return put(caller->generator, OP_ADD, AS_WORD, cell);
}

static void copy_cells(const CallEmitter *caller, LabCell from, StoreTarget target, int offset,
                       int cells) {
    for (int i = 0; i < cells; i++) {
        AsmSymbol *label = begin_store(caller, target, offset + i);
        emit_fetch(caller, cell_add_offset(from, i));
        end_store(caller, target, offset + i, label, AS_WORD);
    }
}

static void emit_evaluation(const CallEmitter *caller, const GArray *code) {
    const LabStep *first = &g_array_index(code, LabStep, 0);
    if (caller->convention->basic_only && code->len == 1 && first->operation == OP_FETCH &&
        (first->width == AS_WORD || first->width == AS_FLOAT))
        emit_fetch(caller, generate_cell(caller->generator, first->operand))->role = ROLE_WORK;
    else
        generate_code(caller->generator, code);
}

static void store_argument(const CallEmitter *caller, const LabArgument *argument,
                           StoreTarget target, int offset) {
    Generator *generator = caller->generator;
    bool basic = caller->convention->basic_only;
    if (!argument->code) {
        copy_cells(caller, generate_cell(generator, argument->block), target, offset,
                   argument->cells);
    } else if (basic && argument->cells == 2) {
        LabCell halves = frames_reserve_scratch(generator, "result", 2);
        emit_evaluation(caller, argument->code);
        put(generator, OP_STORE, AS_LONG, halves)->role = ROLE_SPILL;
        copy_cells(caller, halves, target, offset, 2);
    } else {
        AsmSymbol *label = begin_store(caller, target, offset);
        emit_evaluation(caller, argument->code);
        generator->comment = "an argument";
        end_store(caller, target, offset, label, basic ? AS_WORD : argument->width);
    }
}

static bool is_in_register(const CallEmitter *caller, guint number) {
    return frames_is_in_register(caller->convention, number, !get_argument(caller, number)->code);
}

// A static function that calls itself would overwrite arguments that it has yet to read.
static bool needs_staging(const CallEmitter *caller) {
    const LabCallSite *site = caller->site;
    return site->arguments->len > 1 && convention_is_static(caller->convention) &&
           g_ptr_array_find(site->targets, site->caller, nullptr);
}

static void store_arguments(const CallEmitter *caller, StoreTarget target) {
    const LabCallSite *site = caller->site;
    bool staged = needs_staging(caller);
    StoreTarget first = target;
    if (staged)
        first = (StoreTarget){
            frames_reserve_scratch(caller->generator, "staging", site->argument_cells), false};
    for (guint i = 0, offset = 0; i < site->arguments->len;
         offset += get_argument(caller, i++)->cells) {
        StoreTarget wide_register = {
            cell_from_register(caller->generator, i ? REGISTER_R2 : REGISTER_R1), false};
        // A direct call names each argument's own cell, for the listing's sake.
        StoreTarget own = first;
        if (caller->callee && !staged && caller->convention->storage != STORAGE_AREA)
            own.cell = cell_add_offset(caller->callee->body.variables[i], -(int)offset);
        bool direct = is_in_register(caller, i);
        store_argument(caller, get_argument(caller, i), direct ? wide_register : own,
                       direct ? 0 : offset);
    }
    for (guint i = 0, offset = 0; staged && i < site->arguments->len;
         offset += get_argument(caller, i++)->cells)
        if (!is_in_register(caller, i))
            copy_cells(caller, cell_add_offset(first.cell, offset), target, offset,
                       get_argument(caller, i)->cells);
}

// The jump itself: to the callee's entry, or to the address in `holder`.
static void emit_call_jump(const CallEmitter *caller, IsaOperation operation, int width,
                           LabCell holder, int pushed) {
    Generator *generator = caller->generator;
    generator->comment = "call";
    AsmStatement *statement =
        caller->callee
            ? put(generator, operation, width, cell_from_symbol(caller->callee->entry, 0))
            : put_jump_through(generator, operation, width, holder);
    statement->marks |= MARK_ENTER;
    statement->pushed = pushed;
}

static void load_return_address(CallEmitter *caller) {
    if (!caller->back)
        caller->back = generate_label(caller->generator, "back");
    caller->generator->comment = "the return address";
    put(caller->generator, OP_LOAD, AS_WORD, cell_from_symbol(caller->back, 0));
}

static void emit_return_label(const CallEmitter *caller) {
    if (caller->back)
        assembly_add_label(caller->generator->assembly, caller->back);
}

static void take_descriptor(const CallEmitter *caller, LabCell holder) {
    emit_evaluation(caller, caller->site->pointer);
    caller->generator->comment = "the callee's descriptor";
    put(caller->generator, OP_STORE, AS_WORD, holder)->marks |= MARK_DESCRIPTOR;
}

static void call_copy(const CallEmitter *caller) {
    Generator *generator = caller->generator;
    LabBody *host = generator->body, copy = frames_allocate_copy(generator, caller->site);
    for (guint i = 0; i < caller->site->arguments->len; i++)
        store_argument(caller, get_argument(caller, i), (StoreTarget){copy.variables[i], false}, 0);
    generator->assembly->has_copies = true;
    generator->body = &copy;
    generate_code(generator, copy.function->code);
    generator->body = host;
    g_free(copy.variables);
    g_free(copy.labels);
}

static void push_argument(const CallEmitter *caller, const LabArgument *argument) {
    Generator *generator = caller->generator;
    for (int left = argument->code ? 1 : argument->cells; left-- > 0;) {
        if (argument->code)
            emit_evaluation(caller, argument->code);
        else
            emit_fetch(caller, cell_add_offset(generate_cell(generator, argument->block), left));
        generator->comment = "push an argument";
        put_push(generator, argument->width);
    }
}

static void clear_stack(const CallEmitter *caller, int result_cells) {
    Generator *generator = caller->generator;
    const LabCallSite *site = caller->site;
    int removed = caller->convention->callee_removes ? 0 : site->argument_cells;
    bool is_saved = site->result_used && !result_cells;
    if (!removed && !result_cells)
        return;
    LabCell saved_result = cell_from_register(generator, REGISTER_RV);
    if (is_saved) {
        generator->comment = "put the result aside";
        put(generator, OP_STORE, site->result, saved_result);
    }
    generator->comment = removed ? "remove the arguments" : "pop the result";
    put_move_stack(generator, removed + result_cells);
    if (site->result_used) {
        generator->comment = "the result";
        put(generator, OP_FETCH, site->result,
            is_saved ? saved_result : cell_from_base(MODE_SP, 1 - result_cells));
    }
}

static void call_with_stack_frame(CallEmitter *caller) {
    Generator *generator = caller->generator;
    const LabCallSite *site = caller->site;
    unsigned variants = caller->convention->variants, count = site->arguments->len;
    int result_cells = variants & VARIANT_STACK_RESULT ? site->result_cells : 0;
    LabCell holder = cell_from_register(generator, REGISTER_RV);
    if (result_cells) {
        generator->comment = "reserve cells for the result";
        put_move_stack(generator, -result_cells);
    }
    for (guint i = 0; i < count; i++)
        push_argument(caller,
                      get_argument(caller, variants & VARIANT_LEFT_TO_RIGHT ? i : count - 1 - i));
    if (!caller->callee) {
        emit_evaluation(caller, site->pointer);
        put(generator, OP_STORE, AS_WORD, holder);
    }
    load_return_address(caller);
    put_push(generator, AS_WORD);
    emit_call_jump(caller, OP_GOTO, 0, holder, result_cells + site->argument_cells + 1);
    emit_return_label(caller);
    clear_stack(caller, result_cells);
}

static void call_with_area(const CallEmitter *caller) {
    Generator *generator = caller->generator;
    bool is_static = convention_is_static(caller->convention);
    if (!caller->callee)
        take_descriptor(caller, cell_from_register(generator, REGISTER_X));
    generator->comment = "the callee's save area";
    if (!caller->callee)
        put(generator, is_static ? OP_FETCH : OP_ALLOCATE, AS_WORD,
            cell_from_base(MODE_X, DESCRIPTOR_AREA));
    else if (is_static)
        put(generator, OP_LOAD, AS_WORD, cell_from_symbol(caller->callee->area, 0));
    else
        put_immediate(generator, OP_ALLOCATE, frames_count_area_cells(caller->callee));
    put(generator, OP_STORE, AS_WORD, cell_from_register(generator, REGISTER_Y));
    store_arguments(caller, (StoreTarget){cell_from_base(MODE_Y, AREA_HEADER), false});
    emit_call_jump(caller, OP_LINK, 0, cell_from_base(MODE_X, DESCRIPTOR_CODE), 0);
}

// With the basic instructions, the descriptor's address is in a cell; otherwise it is in X.
static LabCell get_descriptor_holder(const CallEmitter *caller) {
    return caller->convention->basic_only
               ? frames_reserve_scratch(caller->generator, "descriptor", 1)
               : cell_from_register(caller->generator, REGISTER_X);
}

static void fetch_field(const CallEmitter *caller, int field) {
    Generator *generator = caller->generator;
    if (!caller->convention->basic_only) {
        put(generator, OP_FETCH, AS_WORD, cell_from_base(MODE_X, field));
        return;
    }
    AsmSymbol *label = emit_operand_patch(caller, get_descriptor_holder(caller), field);
    put_immediate(generator, OP_LOAD, 0);
    assembly_add_label(generator->assembly, label);
    put(generator, OP_ADD, AS_WORD, cell_from_symbol(nullptr, 0));
}

// The callee's own cells, or those that a field of its descriptor points to.
static StoreTarget find_cells(const CallEmitter *caller, int field) {
    Generator *generator = caller->generator;
    if (caller->callee)
        return (StoreTarget){
            field == DESCRIPTOR_RETURN ? caller->callee->link : caller->callee->arguments, false};
    bool basic = caller->convention->basic_only;
    LabCell holder = basic ? frames_reserve_scratch(generator, "cells", 1)
                           : cell_from_register(generator, REGISTER_Y);
    generator->comment = field == DESCRIPTOR_RETURN ? "its return cell" : "its argument cells";
    fetch_field(caller, field);
    put(generator, OP_STORE, AS_WORD, holder);
    return (StoreTarget){basic ? holder : cell_from_base(MODE_Y, 0), basic};
}

static void store_return_address(CallEmitter *caller) {
    StoreTarget link = find_cells(caller, DESCRIPTOR_RETURN);
    if (caller->convention->variants & VARIANT_WHOLE_JUMP) {
        AsmSymbol *label = begin_store(caller, link, -1);
        caller->generator->comment = "the opcode of jump";
        put_immediate(caller->generator, OP_LOAD, OP_JUMP);
        end_store(caller, link, -1, label, AS_WORD);
    }
    AsmSymbol *label = begin_store(caller, link, 0);
    load_return_address(caller);
    end_store(caller, link, 0, label, AS_WORD);
}

// `jump` is taken because ACC holds an address, and the return leaves ACC at zero.
static void call_with_patch(CallEmitter *caller) {
    Generator *generator = caller->generator;
    const LabCallSite *site = caller->site;
    store_return_address(caller);
    if (!caller->callee) {
        AsmSymbol *label = generate_label(generator, "patched");
        fetch_field(caller, DESCRIPTOR_CODE);
        put(generator, OP_STORE, AS_WORD, cell_from_symbol(label, 1));
        assembly_add_label(generator->assembly, label);
    }
    generator->comment = "call";
    put(generator, OP_JUMP, AS_WORD,
        cell_from_symbol(caller->callee ? caller->callee->entry : nullptr, 0))
        ->marks |= MARK_ENTER;
    emit_return_label(caller);
    if (!site->result_used)
        return;
    LabCell result = frames_reserve_scratch(generator, "result", site->result_cells);
    if (site->result_cells == 2)
        put(generator, OP_FETCH, AS_LONG, result)->role = ROLE_SPILL;
    else
        put(generator, OP_ADD, AS_WORD, result);
}

static void call_with_static_frame(CallEmitter *caller) {
    const Convention *convention = caller->convention;
    LabCell code = cell_from_base(MODE_X, DESCRIPTOR_CODE);
    bool per_level = convention->variants & VARIANT_PER_LEVEL, in_memory = false;
    if (!caller->callee)
        take_descriptor(caller, get_descriptor_holder(caller));
    for (guint i = 0; i < caller->site->arguments->len; i++)
        in_memory |= !is_in_register(caller, i);
    store_arguments(caller, in_memory ? find_cells(caller, DESCRIPTOR_ARGUMENTS) : (StoreTarget){});

    if (convention->link == LINK_PATCH) {
        call_with_patch(caller);
    } else if (convention->link == LINK_FIRST_WORD) {
        emit_call_jump(caller, convention->variants & VARIANT_BEFORE_ENTRY ? OP_ENTER_AT : OP_ENTER,
                       0, code, 0);
    } else if (convention->link == LINK_REGISTER && (caller->callee || !per_level)) {
        emit_call_jump(caller, OP_LINK, per_level ? caller->callee->level % LINK_REGISTERS : 0,
                       code, 0);
    } else if (convention->link == LINK_STACK) {
        load_return_address(caller);
        put_push(caller->generator, AS_WORD);
        emit_call_jump(caller, OP_GOTO, 0, code, 1);
        emit_return_label(caller);
    } else {
        store_return_address(caller);
        emit_call_jump(caller, OP_GOTO, 0, code, 0);
        emit_return_label(caller);
    }
}

void caller_call(Generator *generator, const LabCallSite *site) {
    CallEmitter caller = {generator, site, choose_for_call(generator, site),
                          site->callee ? get_linkage(generator, site->callee) : nullptr, nullptr};
    if (caller.convention->link == LINK_NONE) {
        call_copy(&caller);
        return;
    }
    if (caller.convention->storage == STORAGE_STACK)
        call_with_stack_frame(&caller);
    else if (caller.convention->storage == STORAGE_AREA)
        call_with_area(&caller);
    else
        call_with_static_frame(&caller);
    generator->marks |= MARK_AFTER_CALL;
}
