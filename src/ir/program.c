#include "ir/program.h"

#include "ir/build.h"
#include "support/diag.h"

IrValue program_build_pool_call(const IrProgram *program, const char *name, IrType result,
                                IrValue *arguments, unsigned count) {
    IrValue call = ir_build_named_call(program->ir, name, result, arguments, count);
    LLVMSetInstructionCallConv(call, program->settings->target->pool_convention);
    LLVMSetFunctionCallConv(ir_get_callee(call), program->settings->target->pool_convention);
    return call;
}

// A single-thread fence generates no instruction.
IrValue program_build_crash_fence(const IrProgram *program) {
    return program->reports_crashes
               ? LLVMBuildFence(program->ir->builder, LLVMAtomicOrderingSequentiallyConsistent,
                                true, "")
               : nullptr;
}

static void print_function(const PlannedFunction *function, FILE *stream) {
    static const char *const kinds[] = {"call", "tail call", "suspend", "setjmp"};
    fprintf(stream, "; function %u %s: clone group %u, return group %u%s%s%s\n", function->index,
            function->name, function->clone_group->index, function->return_group->index,
            function->cycle ? ", recursive" : "", function->suspends ? ", suspends" : "",
            function->unwinds ? ", unwinds" : "");
    EACH (const CallSite *, site, function->sites)
        fprintf(stream, ";   site %u: %s%s%s\n", site->index, kinds[site->kind],
                site->callee ? " of " : "", site->callee ? site->callee->name : "");
}

void program_print(const IrProgram *program, FILE *stream) {
    EACH (const FunctionSymbol *, symbol, program->symbols)
        fprintf(stream, "; %s is %s: %s\n", symbol->name, symbol->is_planned ? "planned" : "native",
                symbol->reason);
    EACH (const ProgramEntry *, entry, program->entries)
        fprintf(stream, "; %s %s: function %u\n", entry->is_task ? "task" : "entry",
                entry->symbol->name, entry->function->index);
    EACH (const PlannedFunction *, function, program->functions)
        print_function(function, stream);
    ir_print(program->ir, stream);
}

void program_assert_valid(const IrProgram *program) {
    EACH (const FunctionSymbol *, symbol, program->symbols)
        ASSERT(symbol->is_planned == (bool)LLVMIsDeclaration(symbol->function));
    EACH (const CallSite *, site, program->sites) {
        ASSERT(LLVMIsATerminatorInst(LLVMGetNextInstruction(site->call)));
        ASSERT(!site->callee == (site->kind == SITE_SUSPEND || site->kind == SITE_SETJMP));
        ASSERT(!site->callee || site->callee->clone_group == site->caller->clone_group);
        ASSERT(site->caller->suspends ||
               !(site->kind == SITE_SUSPEND || (site->callee && site->callee->suspends)));
    }
}
