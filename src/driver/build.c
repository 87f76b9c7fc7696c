// The pipeline.
#include "driver/build.h"

#include "driver/frontend.h"

#include "driver/link.h"
#include "driver/progress.h"
#include "emit/emit.h"
#include "ir/debug.h"
#include "layout/layout.h"
#include "lower/lower.h"
#include "report/record.h"
#include "support/diag.h"
#include "transform/canonicalize/canonicalize.h"
#include "transform/prepare/prepare.h"

#include <stdlib.h>

typedef struct {
    const ProgramLayout *layout;
    const EntryBlock *entry_blocks;
} PipelineResult;

static bool prints_after(const Settings *settings, const char *pass) {
    return !g_strcmp0(settings->print_after, pass);
}

static PipelineResult run_passes(Ir *ir, Settings *settings, RtosPlan *tasks, json_t *record) {
    prepare_settings(ir, settings);
    if (settings->sanitizes_addresses && settings->portable)
        diag_fatal(EXIT_USAGE,
                   "-fsanitize=address cannot be written as C; give it to the compiler of that C");
    progress_reach(STEP_OPTIMISE);
    if (!prepare_and_optimize(ir, settings))
        exit(EXIT_REJECTED);
    if (prints_after(settings, "prepare"))
        ir_print(ir, stderr);

    progress_reach(STEP_PLAN);
    const CallGraph *graph = graph_build(ir);
    if (prints_after(settings, "call-graph"))
        graph_print(ir, graph, stderr);
    record_graph(record, ir, graph);

    const IrProgram *program = canonicalize_program(ir, settings, graph);
    if (!program)
        exit(EXIT_REJECTED);
    if (prints_after(settings, "canonicalize"))
        program_print(program, stderr);

    const ProgramLayout *layout = layout_program(program);
    if (!layout)
        exit(EXIT_REJECTED);
    if (prints_after(settings, "layout"))
        layout_print(layout, stderr);
    record_plan(record, layout);
    if (tasks)
        rtos_add_frames(tasks, layout);

    bool strips = !settings->debug && !settings->portable;
    if (strips && !program->is_traced)
        LLVMStripModuleDebugInfo(ir->module);
    if (settings->portable && !emit_before_lowering(ir))
        exit(EXIT_REJECTED);
    progress_reach(STEP_LOWER);
    const EntryBlock *entry_blocks = lower_program(layout);
    if (strips && program->is_traced)
        LLVMStripModuleDebugInfo(ir->module);
    if (settings->sanitizes_addresses)
        ir_run_passes(ir, "asan", false);
    if (settings->verify)
        ir_verify(ir, "optimizing the islands");
    if (prints_after(settings, "lower"))
        ir_print(ir, stderr);
    return (PipelineResult){layout, entry_blocks};
}

static void name_memory(Cross *cross, const ProgramLayout *layout) {
    cross_count_as_frames(cross, STATIC_FRAMES);
    EACH (const StaticTaskMemory *, memory, layout->static_memories)
        cross_count_as_tasks(cross, memory->name);
}

static void build_c(DriverOptions *options, const Inputs *inputs, const char *output) {
    g_autoptr(Ir) ir = link_resolve_for_c(options, inputs);
    if (!ir)
        diag_fatal(EXIT_REJECTED, "there is nothing to emit: no input was compiled by nostack");
    emit_prepare(ir, &options->settings, link_wanted(options));
    g_autoptr(json_t) record = json_object();
    run_passes(ir, &options->settings, nullptr, record);
    if (options->cross)
        avr_prepare_for_linker(ir);
    if (!emit_c(ir, &options->settings, link_runtime(options), options->keeps_assembly, output))
        exit(EXIT_REJECTED);
}

static void build(DriverOptions *options, const char *output) {
    frontend_compile_for_link(options);
    progress_reach(STEP_RESOLVE);
    Inputs inputs = inputs_sort(options);
    if (options->goal == GOAL_EMIT_C) {
        build_c(options, &inputs, output);
        return;
    }
    options->settings.main_exits =
        options->goal == GOAL_PROGRAM && options->cross && cross_starts_program(options->cross);
    options->settings.is_part = options->goal == GOAL_EMIT_OBJECT;
    g_autoptr(Ir) ir = link_resolve(options, &inputs);
    if (!ir && options->goal != GOAL_PROGRAM)
        diag_fatal(EXIT_REJECTED, "there is nothing to emit: no input was compiled by nostack");
    g_autoptr(json_t) record = json_object();
    RtosPlan *tasks = ir ? rtos_plan_tasks(ir) : nullptr;
    PipelineResult result =
        ir ? run_passes(ir, &options->settings, tasks, record) : (PipelineResult){};
    if (options->goal == GOAL_EMIT_LLVM) {
        ir_write(ir, output, true);
        return;
    }
    if (ir)
        record_embed(record, result.layout, result.entry_blocks);
    if (ir && options->cross)
        name_memory(options->cross, result.layout);
    progress_reach(STEP_LINK);
    link_finish(options, &inputs, ir, tasks, output);
}

void build_program(DriverOptions *options, const char *output) {
    progress_start();
    build(options, output);
    progress_end();
}
