#include "ir/debug.h"
#include "transform/exceptions/internal.h"

bool exceptions_are_used(const Ir *ir) {
    return ir_uses_function(ir, "ns_try_begin") || ir_uses_function(ir, "ns_try_throw");
}

static void add_exception_buffer(ExceptionContext *context) {
    Ir *ir = context->ir;
    IrType type = LLVMArrayType2(ir->byte, context->exception_buffer_bytes);
    context->exception_buffer = LLVMAddGlobal(ir->module, type, EXCEPTION_BUFFER);
    LLVMSetInitializer(context->exception_buffer, LLVMConstNull(type));
    LLVMSetLinkage(context->exception_buffer, LLVMInternalLinkage);
    LLVMSetAlignment(context->exception_buffer, ir->word_bytes);
}

// The symbols that stood for types are defined nowhere.
static void drop_type_symbols(Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (g_str_has_prefix(ir_get_name(function), "_Z7ns_type") && LLVMIsDeclaration(function))
            LLVMReplaceAllUsesWith(function, LLVMConstNull(LLVMTypeOf(function)));
}

bool exceptions_prepare(Ir *ir, const Settings *settings) {
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    ExceptionContext context = {.ir = ir, .settings = settings, .types = types};
    bool has_tries = exceptions_are_used(ir), has_tasks = ir_uses_function(ir, "ns_task_init");
    bool has_cxx =
        ir_uses_function(ir, "__gxx_personality_v0") || ir_uses_function(ir, "__cxa_throw");
    if (!settings->hosted)
        blocks_prepare_for_board(ir);
    if (!has_tries && !has_cxx)
        return true;
    if (!try_assign_type_ids(&context) || !cxx_is_supported(&context))
        return false;
    if (context.exception_buffer_bytes)
        add_exception_buffer(&context);

    // A program of C++ alone, with no tasks, needs no graph for this.
    const CallGraph *graph = has_tries || has_tasks ? graph_build(ir) : nullptr;
    bool suspends_in_handlers = has_cxx && has_tasks && cxx_suspends_in_handlers(graph);
    EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function))
            continue;
        const GraphNode *node = graph ? graph_find_node(graph, function) : nullptr;
        SavedException current = {};
        if (node && node->needs_frames) {
            current = saved_exception_track(&context, function);
            try_rewrite(&context, function, current);
        }
        if (has_cxx && settings->hosted)
            cxx_rewrite(&context, function, node, current);
    }
    if (suspends_in_handlers)
        cxx_separate_tasks(ir);
    drop_type_symbols(ir);
    if (settings->verify)
        ir_verify(ir, "wiring exceptions");
    return true;
}
