// Runs the passes of clang's LTO, with the inliner settings that nostack's calls and bounds need.
#include "transform/prepare/markers.h"
#include "transform/prepare/prepare.h"

#include <llvm-c/Support.h>
#include <string.h>

static bool has_depth(const Ir *ir, IrValue function) {
    return markers_get_number(ir, function, DEPTH_ATTRIBUTE) > 0;
}

// A declared depth counts the functions of the source, so those of its cycle are not merged.
static void keep_bounded_cycles_apart(Ir *ir) {
    bool any = false;
    EACH_FUNCTION (function, ir)
        any |= has_depth(ir, function);
    if (!any)
        return;
    const CallGraph *graph = graph_build(ir);
    EACH (GPtrArray *, component, graph->components) {
        bool is_bounded = false;
        EACH (GraphNode *, node, component)
            is_bounded |= has_depth(ir, node->function);
        EACH (GraphNode *, node, component)
            if (is_bounded && !ir_has_attribute(node->function, "alwaysinline"))
                ir_add_attribute(node->function, IR_FUNCTION, "noinline", 0);
    }
}

static void guide_inliner(Ir *ir, const Settings *settings) {
    keep_bounded_cycles_apart(ir);
    // On a board, the tasks' code can be inlined into a single call of it.
    if (!settings->hosted && ir_uses_function(ir, "ns_resume"))
        ir_add_attribute(LLVMGetNamedFunction(ir->module, "ns_resume"), IR_FUNCTION, "noduplicate",
                         0);
    if (settings->hosted)
        return;
    // A call costs more flash than LLVM assumes, and much more if it must save every live value.
    bool plans_all = settings->stack_mode == STACK_NONE;
    const char *options[] = {"nostack",
                             plans_all ? "-inline-call-penalty=45" : "-inline-call-penalty=15",
                             "-inline-max-stacksize=64"};
    // An inlined callee's arrays would stay in a native frame during the caller's other calls.
    bool conserves_stack = !plans_all && strchr("sz", settings->level);
    LLVMParseCommandLineOptions(G_N_ELEMENTS(options) - !conserves_stack, options, "");
}

// __builtin_constant_p is answered early, as it would be for one file: no variable counts as
// constant only because the whole program never writes it.
static GPtrArray *expose_variables(Ir *ir) {
    GPtrArray *exposed = g_ptr_array_new();
    bool asks = false;
    EACH_FUNCTION (function, ir)
        asks |= g_str_has_prefix(ir_get_name(function), "llvm.is.constant");
    EACH_GLOBAL (global, ir)
        if (asks && LLVMGetLinkage(global) == LLVMInternalLinkage &&
            !LLVMIsGlobalConstant(global)) {
            LLVMSetLinkage(global, LLVMExternalLinkage);
            g_ptr_array_add(exposed, global);
        }
    return exposed;
}

void prepare_optimize(Ir *ir, const Settings *settings) {
    guide_inliner(ir, settings);
    char level = settings->level;
    // At -O0 the user's functions are left alone: the passes are for the runtime library.
    if (level == '0') {
        ir_run_passes(
            ir, "always-inline,elim-avail-extern,function(sroa,simplifycfg,instsimplify),globaldce",
            false);
        return;
    }
    g_autofree char *first = g_strdup_printf("lto-pre-link<O%c>", level);
    g_autofree char *second = g_strdup_printf("lto<O%c>", strchr("sz", level) ? '2' : level);
    g_autoptr(GPtrArray) exposed = expose_variables(ir);
    ir_run_passes(ir, first, strchr("23s", level));
    EACH (IrValue, global, exposed)
        LLVMSetLinkage(global, LLVMInternalLinkage);
    if (settings->portable && settings->hosted && settings->stack_mode != STACK_SHARED &&
        strchr("23", level))
        prepare_unroll_recursion(ir);
    ir_run_passes(ir, second, strchr("23s", level));
    // Shorter live ranges need fewer spills and saved registers.
    if (!settings->hosted && strchr("sz", level))
        ir_run_passes(ir, "function(sink)", false);
}
