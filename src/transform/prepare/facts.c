// Applies the facts file to the unoptimized module, where each source function is still separate.
#include "ir/build.h"
#include "ir/debug.h"
#include "ir/dispatch.h"
#include "transform/prepare/markers.h"
#include "transform/prepare/prepare.h"

#include <string.h>

typedef struct {
    IrValue function;
    const char *name, *source;
} SourceFunction;

static SourceFunction describe_function(const Ir *ir, IrValue function) {
    const char *location = debug_get_location(ir, function);
    return (SourceFunction){
        function, debug_get_function_name(ir, function),
        location
            ? arena_printf(ir->arena, "%.*s", (int)(strrchr(location, ':') - location), location)
            : nullptr};
}

// C++ functions may be named as in the source, or as in the symbol table.
static const Fact *find_fact(const Facts *facts, FactKind kind, const SourceFunction *function) {
    const Fact *fact = facts_find(facts, kind, function->name, function->source);
    return fact ? fact : facts_find(facts, kind, ir_get_name(function->function), function->source);
}

// Returns false if a target is no function of the module.
static bool find_targets(const Fact *fact, const GArray *functions, GPtrArray *targets) {
    bool is_complete = true;
    for (char **name = fact->targets; *name; name++) {
        guint count = targets->len;
        for (guint i = 0; i < functions->len; i++) {
            const SourceFunction *candidate = &g_array_index(functions, SourceFunction, i);
            if (facts_name_matches(*name, candidate->name, candidate->source) ||
                facts_name_matches(*name, ir_get_name(candidate->function), candidate->source))
                g_ptr_array_add(targets, candidate->function);
        }
        is_complete &= targets->len > count;
    }
    return is_complete;
}

// `check` can apply a fact only to a function that has machine code of its own.
static void keep_separate(IrValue function) {
    ir_remove_attribute(function, IR_FUNCTION, "alwaysinline");
    ir_add_attribute(function, IR_FUNCTION, "noinline", 0);
    ir_set_string_attribute(function, NATIVE_ATTRIBUTE, "a fact names it");
}

// Direct calls hold however the function is inlined or merged, and a false fact is a fault.
static void apply_targets(Ir *ir, IrValue function, const Fact *fact, const GArray *functions) {
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    bool is_complete = find_targets(fact, functions, targets);
    if (!is_complete)
        keep_separate(function);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    EACH (IrValue, call, instructions)
        if (ir_is_call(call) && !ir_get_callee(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
            dispatch_restrict_call(ir, call, targets, !is_complete);
}

void prepare_apply_facts(Ir *ir, const Facts *facts) {
    g_autoptr(GArray) functions = ARRAY_OF(SourceFunction);
    EACH_FUNCTION (function, ir) {
        SourceFunction described = describe_function(ir, function);
        g_array_append_val(functions, described);
    }
    for (guint i = 0; i < functions->len; i++) {
        const SourceFunction *source = &g_array_index(functions, SourceFunction, i);
        const Fact *fact;
        if (LLVMIsDeclaration(source->function))
            continue;
        if ((fact = find_fact(facts, FACT_RECURSION, source)))
            markers_set_bound(source->function, DEPTH_ATTRIBUTE, fact->number);
        if ((fact = find_fact(facts, FACT_ALLOCATION, source)))
            markers_set_bound(source->function, ARRAY_BYTES_ATTRIBUTE, fact->number);
        if ((fact = find_fact(facts, FACT_TARGETS, source)))
            apply_targets(ir, source->function, fact, functions);
        if (find_fact(facts, FACT_STACK, source))
            keep_separate(source->function);
    }
}
