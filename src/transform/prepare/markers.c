#include "transform/prepare/markers.h"

#include "ir/build.h"
#include "ir/debug.h"
#include "support/diag.h"

#include <string.h>

// Until it is sized, the memory is larger than any access that the optimizer could think wrong.
static uint64_t get_placeholder_bytes(const Ir *ir) {
    return ir->word_bytes > 2 ? 1 << 30 : (1 << 15) - 1;
}

static bool is_annotation(IrValue text, const char *name) {
    size_t length;
    return LLVMIsAGlobalVariable(text) &&
           strcmp(LLVMGetAsString(LLVMGetInitializer(text), &length), name) == 0;
}

static IrValue get_argument(IrValue arguments, unsigned number) {
    return LLVMGetAggregateElement(LLVMGetInitializer(arguments), number);
}

static IrValue resize_memory(Ir *ir, IrValue memory, uint64_t size, unsigned alignment) {
    IrType type = LLVMArrayType2(ir->byte, size);
    alignment = MAX(alignment, LLVMGetAlignment(memory));
    if (LLVMIsAAllocaInst(memory)) {
        ir_position_before(ir, memory);
        IrValue local = LLVMBuildAlloca(ir->builder, type, "");
        LLVMSetAlignment(local, alignment);
        ir_replace(memory, local);
        return local;
    }
    g_autofree char *name = g_strdup(ir_get_name(memory));
    ir_set_name(memory, "");
    IrValue global = LLVMAddGlobal(ir->module, type, name);
    LLVMSetInitializer(global, LLVMConstNull(type));
    LLVMSetLinkage(global, LLVMGetLinkage(memory));
    LLVMSetVisibility(global, LLVMGetVisibility(memory));
    LLVMSetThreadLocalMode(global, LLVMGetThreadLocalMode(memory));
    LLVMSetSection(global, LLVMGetSection(memory) ? LLVMGetSection(memory) : "");
    LLVMSetAlignment(global, alignment);
    LLVMReplaceAllUsesWith(memory, global);
    LLVMDeleteGlobal(memory);
    return global;
}

static void mark_task_memory(Ir *ir, IrValue memory, IrValue arguments) {
    IrValue function = get_argument(arguments, 0);
    IrValue marker = ir_build_named_call(ir, TASK_MEMORY_MARKER, ir->void_type,
                                         VALUES(memory, function, get_argument(arguments, 1)));
    ir_add_attribute(marker, IR_FUNCTION, "nomerge", 0);
    resize_memory(ir, memory, get_placeholder_bytes(ir), 1);
}

static void set_number(IrValue function, const char *attribute, uint64_t number) {
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    ir_set_string_attribute(function, attribute, text);
}

void markers_set_bound(IrValue function, const char *attribute, uint64_t number) {
    set_number(function, attribute, number);
    ir_remove_attribute(function, IR_FUNCTION, "alwaysinline");
    ir_add_attribute(function, IR_FUNCTION, "noinline", 0);
}

static void read_global_annotation(Ir *ir, const Settings *settings, IrValue row) {
    IrValue subject = LLVMGetOperand(row, 0), text = LLVMGetOperand(row, 1);
    IrValue arguments = LLVMGetOperand(row, 4), function = ir_as_function(subject);
    if (is_annotation(text, "ns_task_memory")) {
        IrValue holder = LLVMGetNamedFunction(ir->module, STATIC_MARKERS);
        if (!holder) {
            holder =
                ir_new_function(ir, STATIC_MARKERS, LLVMFunctionType(ir->void_type, nullptr, 0, 0));
            LLVMSetLinkage(holder, LLVMExternalLinkage);
            LLVMBuildRetVoid(ir->builder);
        }
        ir_position_at_start(ir, LLVMGetEntryBasicBlock(holder));
        mark_task_memory(ir, subject, arguments);
    } else if (is_annotation(text, "ns_task_limit") && ir_as_function(get_argument(arguments, 0))) {
        set_number(ir_as_function(get_argument(arguments, 0)), TASK_LIMIT_ATTRIBUTE,
                   LLVMConstIntGetZExtValue(get_argument(arguments, 1)));
    } else if (function && !settings->hosted && is_annotation(text, "ns_max_depth")) {
        markers_set_bound(function, DEPTH_ATTRIBUTE,
                          LLVMConstIntGetZExtValue(get_argument(arguments, 0)));
    } else if (function && !settings->hosted && is_annotation(text, "ns_max_array_bytes")) {
        markers_set_bound(function, ARRAY_BYTES_ATTRIBUTE,
                          LLVMConstIntGetZExtValue(get_argument(arguments, 0)));
    }
}

static bool diagnose_misuse(Ir *ir) {
    bool clean = true;
    EACH_FUNCTION (function, ir) {
        bool is_field = g_str_has_prefix(ir_get_name(function), "llvm.ptr.annotation");
        if (!is_field && !g_str_equal(ir_get_name(function), "ns_task_init"))
            continue;
        g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, ir_get_name(function));
        EACH (IrValue, call, calls) {
            IrValue second = LLVMGetNumArgOperands(call) > 1 ? LLVMGetOperand(call, 1) : nullptr;
            IrValue memory = second ? LLVMGetOperand(call, 0) : nullptr;
            if (LLVMIsAGetElementPtrInst(memory))
                memory = LLVMGetOperand(memory, 0);
            bool marked = false;
            if (!is_field && second == ir_const_word(ir, 1))
                EACH_USE (use, memory)
                    marked |= ir_calls_prefix(LLVMGetUser(use), TASK_MEMORY_MARKER);
            if (is_field && is_annotation(second, "ns_task_memory"))
                diag_error(debug_get_location(ir, call),
                           "NS_TASK_MEMORY cannot be a member of a struct, as its size is set at "
                           "link time; keep a pointer to it there");
            else if (marked)
                diag_error(debug_get_location(ir, call),
                           "sizeof does not give the size of "
                           "NS_TASK_MEMORY; use ns_task_size(function)");
            else
                continue;
            clean = false;
        }
    }
    return clean;
}

bool markers_prepare(Ir *ir, const Settings *settings) {
    IrValue table = LLVMGetNamedGlobal(ir->module, "llvm.global.annotations");
    // Replacing a global remakes the constants that name it, so each row is fetched afresh.
    for (int i = 0; table && i < LLVMGetNumOperands(LLVMGetInitializer(table)); i++)
        read_global_annotation(ir, settings, LLVMGetOperand(LLVMGetInitializer(table), i));
    if (table)
        LLVMDeleteGlobal(table);
    EACH_FUNCTION (function, ir) {
        if (!g_str_has_prefix(ir_get_name(function), "llvm.var.annotation"))
            continue;
        g_autoptr(GPtrArray) calls = ir_list_users(function);
        EACH (IrValue, call, calls) {
            if (!is_annotation(LLVMGetOperand(call, 1), "ns_task_memory"))
                continue;
            ir_position_before(ir, call);
            mark_task_memory(ir, LLVMGetOperand(call, 0), LLVMGetOperand(call, 4));
            ir_replace(call, nullptr);
        }
    }
    EACH_GLOBAL (global, ir) {
        const char *section = LLVMGetSection(global);
        if (section && g_str_equal(section, "llvm.metadata") && ir_is_local(global)) {
            LLVMReplaceAllUsesWith(global, LLVMConstNull(LLVMTypeOf(global)));
            LLVMDeleteGlobal(global);
        }
    }

    return diagnose_misuse(ir);
}

TaskMemoryMarker markers_get_task_memory(IrValue marker) {
    return (TaskMemoryMarker){LLVMGetOperand(marker, 0), marker,
                              ir_as_function(LLVMGetOperand(marker, 1)),
                              LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 2))};
}

IrValue markers_size_task_memory(Ir *ir, const TaskMemoryMarker *memory, uint64_t size,
                                 unsigned alignment) {
    ir_replace(memory->marker, nullptr);
    return resize_memory(ir, memory->memory, size, alignment);
}

uint64_t markers_get_number(const Ir *ir, IrValue function, const char *attribute) {
    const char *text = ir_get_string_attribute(ir, function, attribute);
    return text ? g_ascii_strtoull(text, nullptr, 10) : 0;
}

void markers_finish(Ir *ir) {
    IrValue holder = LLVMGetNamedFunction(ir->module, STATIC_MARKERS);
    if (holder)
        LLVMDeleteFunction(holder);
}
