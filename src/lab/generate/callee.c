// What a convention adds at the start and the end of a function. At the end, ACC holds the result.
#include "lab/generate/internal.h"

static void emit_move(Generator *generator, const char *comment, IsaWidth width, LabCell from,
                      LabCell to) {
    generator->comment = comment;
    put(generator, OP_FETCH, width, from);
    put(generator, OP_STORE, width, to);
}

static void begin_stack_frame(Generator *generator, const Linkage *linkage) {
    LabCell frame = cell_from_register(generator, REGISTER_FP),
            top = cell_from_register(generator, REGISTER_SP);
    emit_move(generator, "save the caller's FP", AS_WORD, frame, cell_from_base(MODE_SP, 0));
    emit_move(generator, "FP marks the new frame", AS_WORD, top, frame);
    generator->comment = "reserve cells for the locals";
    put_immediate(generator, OP_SUBTRACT, linkage->body.instance->frame_cells + 1);
    put(generator, OP_STORE, AS_WORD, top);
}

static const struct {
    IsaRegister which;
    int cell;
} saved_registers[] = {{REGISTER_LR, AREA_LR}, {REGISTER_R1, AREA_R1}, {REGISTER_R2, AREA_R2}};

// The caller has left the new area's address in Y.
static void begin_area(Generator *generator) {
    LabCell area = cell_from_register(generator, REGISTER_AREA);
    for (size_t i = 0; i < G_N_ELEMENTS(saved_registers); i++)
        emit_move(generator, i ? nullptr : "save the registers", AS_WORD,
                  cell_from_register(generator, saved_registers[i].which),
                  cell_from_base(MODE_Y, saved_registers[i].cell));
    emit_move(generator, "link back to the caller's area", AS_WORD, area,
              cell_from_base(MODE_Y, AREA_BACK));
    emit_move(generator, "and forward from it", AS_WORD, cell_from_register(generator, REGISTER_Y),
              cell_from_base(MODE_AREA, AREA_FORWARD));
    put(generator, OP_STORE, AS_WORD, area);
}

static bool is_register(LabCell cell) {
    return !cell.term.symbol->defined;
}

static void save_registers(Generator *generator, const Linkage *linkage) {
    const LabFunction *function = linkage->body.function;
    if (!is_register(linkage->link))
        emit_move(generator, "it calls others, so it saves LR", AS_WORD,
                  cell_from_register(generator, REGISTER_LR), linkage->link);
    for (int i = 0; i < function->argument_count; i++) {
        const LabVariable *argument = function->variables->pdata[i];
        LabCell storage = linkage->body.variables[i];
        if (frames_is_in_register(linkage->convention, i, argument->is_block) &&
            !is_register(storage))
            emit_move(generator, "save an argument", argument->cells == 2 ? AS_LONG : AS_WORD,
                      cell_from_register(generator, i ? REGISTER_R2 : REGISTER_R1), storage);
    }
}

void callee_begin(Generator *generator, const Linkage *linkage) {
    const Convention *convention = linkage->convention;
    if (convention->link == LINK_FIRST_WORD) {
        assembly_add_label(generator->assembly, linkage->link.term.symbol);
        generator->comment = "the return address";
        put_immediate(generator, OP_CELL, 0);
    }
    if (linkage->link.term.symbol != linkage->entry)
        assembly_add_label(generator->assembly, linkage->entry);
    if (convention->storage == STORAGE_STACK)
        begin_stack_frame(generator, linkage);
    else if (convention->storage == STORAGE_AREA)
        begin_area(generator);
    else if (convention->link == LINK_REGISTER)
        save_registers(generator, linkage);
}

// Undoing a frame needs ACC, so the result waits in RV meanwhile.
static void transfer_result(Generator *generator, const LabFunction *function,
                            IsaOperation operation) {
    generator->comment = operation == OP_STORE ? "put the result aside" : "the result";
    if (function->result_cells)
        put(generator, operation, function->result, cell_from_register(generator, REGISTER_RV));
}

// This counts from SP, as most real code does, so that a mistake in SP is not masked.
static LabCell end_stack_frame(Generator *generator, const Linkage *linkage) {
    const LabFunction *function = linkage->body.function;
    bool in_acc = !(linkage->convention->variants & VARIANT_STACK_RESULT);
    int removed = linkage->convention->callee_removes ? function->argument_cells : 0;
    if (in_acc) {
        transfer_result(generator, function, OP_STORE);
    } else if (function->result_cells) {
        generator->comment = "the result";
        put(generator, OP_STORE, function->result,
            cell_from_base(MODE_FP, FRAME_ARGUMENTS + function->argument_cells));
    }
    generator->comment = removed ? "pop the frame and the arguments" : "pop the frame";
    put_move_stack(generator, linkage->body.instance->frame_cells + FRAME_ARGUMENTS + removed);
    emit_move(generator, "restore the caller's FP", AS_WORD, cell_from_base(MODE_SP, -1 - removed),
              cell_from_register(generator, REGISTER_FP));
    if (in_acc)
        transfer_result(generator, function, OP_FETCH);
    return cell_from_base(MODE_SP, -removed);
}

static LabCell end_area(Generator *generator, const Linkage *linkage) {
    LabCell area = cell_from_register(generator, REGISTER_AREA),
            old = cell_from_register(generator, REGISTER_Y);
    transfer_result(generator, linkage->body.function, OP_STORE);
    for (size_t i = 0; i < G_N_ELEMENTS(saved_registers); i++)
        emit_move(generator, i ? nullptr : "restore the registers", AS_WORD,
                  cell_from_base(MODE_AREA, saved_registers[i].cell),
                  cell_from_register(generator, saved_registers[i].which));
    if (!linkage->area)
        emit_move(generator, nullptr, AS_WORD, area, old);
    emit_move(generator, "back to the caller's area", AS_WORD, cell_from_base(MODE_AREA, AREA_BACK),
              area);
    if (!linkage->area)
        put(generator, OP_RELEASE, AS_WORD, old);
    transfer_result(generator, linkage->body.function, OP_FETCH);
    return cell_from_register(generator, REGISTER_LR);
}

static LabCell pop_return_address(Generator *generator, const LabFunction *function) {
    transfer_result(generator, function, OP_STORE);
    generator->comment = "pop the return address";
    put_move_stack(generator, 1);
    transfer_result(generator, function, OP_FETCH);
    return cell_from_base(MODE_SP, 0);
}

// The course's only jump depends on ACC, so the result has to go through memory.
static void end_with_patched_jump(Generator *generator, const Linkage *linkage) {
    const LabFunction *function = linkage->body.function;
    bool wide = function->result_cells == 2;
    if (function->result_cells)
        put(generator, OP_STORE, wide ? AS_LONG : AS_WORD,
            frames_reserve_scratch(generator, "result", function->result_cells))
            ->role = wide ? ROLE_SPILL : ROLE_CALLING;
    put_immediate(generator, OP_LOAD, 0);
    assembly_add_label(generator->assembly, linkage->exit);
    generator->comment = "return: each call rewrites this";
    generator->marks |= MARK_LEAVE;
    put_immediate(generator, linkage->convention->variants & VARIANT_WHOLE_JUMP ? OP_HALT : OP_JUMP,
                  0);
}

void callee_end(Generator *generator, const Linkage *linkage) {
    const Convention *convention = linkage->convention;
    if (convention->link == LINK_PATCH) {
        end_with_patched_jump(generator, linkage);
        return;
    }
    LabCell link = convention->storage == STORAGE_STACK  ? end_stack_frame(generator, linkage)
                   : convention->storage == STORAGE_AREA ? end_area(generator, linkage)
                   : convention->link == LINK_STACK
                       ? pop_return_address(generator, linkage->body.function)
                       : linkage->link;
    generator->comment = "return";
    put_jump_through(generator, OP_GOTO, 0, link)->marks |= MARK_LEAVE;
}
