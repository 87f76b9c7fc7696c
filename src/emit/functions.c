// Declares and defines the native functions: the islands, their stubs and whatever stayed native.
#include "emit/internal.h"
#include "lower/lower.h"

#include <inttypes.h>
#include <string.h>

constexpr int LINE_WIDTH = 100;

void functions_append_list(GString *text, const GPtrArray *items, unsigned indent) {
    size_t column = 0;
    while (column < text->len && text->str[text->len - column - 1] != '\n')
        column++;
    EACH_INDEXED (const char *, item, item_index, items) {
        bool is_full = column + strlen(item) + 4 > LINE_WIDTH;
        if (item_index)
            g_string_append_printf(text, ",%s%*s", is_full ? "\n" : "", is_full ? (int)indent : 1,
                                   "");
        g_string_append(text, item);
        column = (item_index && is_full ? indent : column + 2) + strlen(item);
    }
}

// After a longjmp, C vouches only for volatile variables.
void functions_add_local(EmitWriter *writer, const char *type, const char *name) {
    bool is_pointer = g_str_has_suffix(type, "*");
    const char *qualifier = writer->body->kept ? "volatile " : "";
    const char *base = is_pointer ? "char" : TEXT(writer, "%s%s", qualifier, type);
    LocalGroup *found = nullptr;
    EACH (LocalGroup *, locals, writer->body->locals)
        found = g_str_equal(locals->type, base) ? locals : found;
    if (!found) {
        found = ARENA_NEW(writer->ir->arena, LocalGroup, 1);
        *found = (LocalGroup){base, arena_new_list(writer->ir->arena)};
        g_ptr_array_add(writer->body->locals, found);
    }
    g_ptr_array_add(found->declarators,
                    is_pointer ? TEXT(writer, "*%s%s", qualifier, name) : (char *)name);
}

static bool is_main(IrValue function) {
    return !LLVMIsDeclaration(function) && g_str_equal(ir_get_name(function), "main");
}

// Compilers know what the type of main must be.
static const char *format_main_signature(EmitWriter *writer, IrValue function,
                                         const char *const *parameters) {
    unsigned count = LLVMCountParams(function);
    const char *result =
        ir_is_void(LLVMGetReturnType(LLVMGlobalGetValueType(function))) ? "void" : "int";
    const char *list = count ? TEXT(writer, "int %s", parameters ? parameters[0] : "argc") : "void";
    for (unsigned i = 1; i < count; i++)
        list = TEXT(writer, "%s, char **%s", list, parameters ? parameters[i] : "");
    return TEXT(writer, "%s main(%s)", result, list);
}

static const char *format_signature(EmitWriter *writer, IrValue function,
                                    const char *const *parameters) {
    if (is_main(function))
        return format_main_signature(writer, function, parameters);
    // clang may tell of a result in memory only at the calls of a helper.
    IrValue model = function;
    if (names_is_complex_helper(function))
        EACH_USE (use, function)
            if (ir_is_call(LLVMGetUser(use)))
                model = LLVMGetUser(use);
    return type_format_signature(writer, model, call_get_declared_type(function),
                                 names_get(writer, function), parameters);
}

static const char *get_interrupt_kind(EmitWriter *writer, IrValue function) {
    const char *mode = ir_get_string_attribute(writer->ir, function, "interrupt");
    if (ir_get_string_attribute(writer->ir, function, "signal"))
        return "signal";
    return !mode ? nullptr : *mode ? TEXT(writer, "interrupt(\"%s\")", mode) : "interrupt";
}

// `table` lists a priority and a function in each row.
static void mark_around_main(EmitWriter *writer, const char *table, const char *kind,
                             GHashTable *marks) {
    IrValue global = LLVMGetNamedGlobal(writer->ir->module, table);
    for (int i = 0; global && i < LLVMGetNumOperands(LLVMGetInitializer(global)); i++) {
        IrValue row = LLVMGetOperand(LLVMGetInitializer(global), i),
                function = LLVMGetOperand(row, 1);
        uint64_t priority = LLVMConstIntGetZExtValue(LLVMGetOperand(row, 0));
        const char *earlier = g_hash_table_lookup(marks, function);
        g_hash_table_insert(
            marks, function,
            TEXT(writer, "%s%s(%s%s) ", earlier ? earlier : "",
                 helper_require(writer, "NS_AROUND_MAIN", nullptr), kind,
                 priority < UINT16_MAX ? TEXT(writer, "(%" PRIu64 ")", priority) : ""));
    }
}

static bool is_written_otherwise(IrValue function) {
    return LLVMIsDeclaration(function) &&
           (LLVMGetIntrinsicID(function) || call_get_library_helper(function) ||
            ir_has_attribute(function, "returns_twice") ||
            g_str_has_suffix(ir_get_name(function), "setjmp") ||
            g_str_equal(ir_get_name(function), KEEP_MARKER) ||
            g_str_equal(ir_get_name(function), KEPT_MARKER));
}

static void declare(EmitWriter *writer, IrValue function, const char *marks) {
    const char *interrupt = get_interrupt_kind(writer, function);
    unsigned convention = LLVMGetFunctionCallConv(function);
    if (convention != LLVMCCallConv && convention != LLVMARMAAPCSVFPCallConv &&
        convention != LLVMARMAAPCSCallConv && !ir_is_local(function))
        emit_reject(writer, "a calling convention of its own");
    if (ir_has_attribute(function, "naked"))
        emit_reject(writer, "a naked function");
    if (LLVMIsDeclaration(function))
        helper_require(writer, "library", nullptr);
    if (LLVMIsDeclaration(function) &&
        g_regex_match_simple("printf|scanf|strftime", ir_get_name(function), 0, 0))
        helper_require(writer, "formats", nullptr);
    g_string_append_printf(
        writer->parts[PART_PROTOTYPES], "%s%s%s%s%s%s;\n", marks ? marks : "",
        interrupt
            ? TEXT(writer, "%s(%s) ", helper_require(writer, "NS_INTERRUPT", nullptr), interrupt)
            : "",
        data_format_qualifiers(writer, function),
        ir_has_attribute(function, "noreturn") ? "_Noreturn " : "",
        format_signature(writer, function, nullptr),
        names_is_complex_helper(function) ? TEXT(writer, " __asm__(\"%s\")", ir_get_name(function))
                                          : "");
}

void functions_declare(EmitWriter *writer) {
    g_autoptr(GHashTable) marks = g_hash_table_new(nullptr, nullptr);
    mark_around_main(writer, "llvm.global_ctors", "constructor", marks);
    mark_around_main(writer, "llvm.global_dtors", "destructor", marks);
    EACH_FUNCTION (function, writer->ir)
        if (!is_written_otherwise(function) && (!is_main(function) || LLVMGetFirstUse(function) ||
                                                *data_format_qualifiers(writer, function)))
            declare(writer, writer->subject = function, g_hash_table_lookup(marks, function));
}

// Code knows a parameter by the text that gives it the usual type.
static const char *take_parameter(EmitWriter *writer, IrValue function, unsigned number) {
    IrValue parameter = LLVMGetParam(function, number);
    IrType type = LLVMTypeOf(parameter), result = number ? nullptr : type_get_sret(function);
    const char *hint = names_get_hint(writer, parameter);
    const char *name = names_new_local(writer, result ? "result" : hint ? hint : "p"), *text = name;
    if (result || ir_get_byval_type(function, number))
        text = TEXT(writer, "%s.bytes", name);
    else if (is_main(function) || ir_get_attribute(function, number + 1, "signext"))
        text = TEXT(writer, "(%s)%s", type_get_name(writer, type), name);
    if (result) {
        writer->body->result = name;
        g_ptr_array_add(
            writer->body->objects,
            TEXT(writer, "%s %s",
                 type_get_byte_struct(writer, ir_get_size(writer->ir, result),
                                      LLVMABIAlignmentOfType(writer->ir->layout, result)),
                 name));
    } else if (!LLVMGetFirstUse(parameter)) {
        statement_printf(writer, "(void)%s;", name);
    } else if (writer->body->kept && !ir_get_byval_type(function, number)) {
        const char *copy = statement_new_local(writer, type_get_name(writer, type), name);
        statement_printf(writer, "%s = %s;", copy, text);
        text = copy;
    }
    g_hash_table_insert(writer->names, parameter, (char *)text);
    return writer->body->last_parameter = name;
}

// A volatile pointer keeps the memory out of the registers that a longjmp would restore.
static void declare_memory(EmitWriter *writer, IrValue alloca) {
    EmitBody *body = writer->body;
    const char *name = names_new_local(writer, "memory");
    const char *array = body->kept ? names_new_local(writer, "memory") : name;
    unsigned alignment = LLVMGetAlignment(alloca);
    g_hash_table_insert(writer->names, alloca, (char *)name);
    g_ptr_array_add(body->objects,
                    TEXT(writer, "%schar %s[%" PRIu64 "]",
                         alignment > 1 ? TEXT(writer, "_Alignas(%u) ", alignment) : "", array,
                         MAX(ir_get_alloca_size(writer->ir, alloca), 1)));
    if (body->kept)
        g_ptr_array_add(body->objects, TEXT(writer, "char *volatile %s = %s", name, array));
}

static void scan_function(EmitWriter *writer, IrValue function) {
    EmitBody *body = writer->body;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (call, block)
            if (!body->kept && ir_is_call(call) && ir_has_attribute(call, "returns_twice"))
                body->kept = names_new_local(writer, "kept");
    if (body->kept)
        g_ptr_array_add(body->objects, TEXT(writer, "char *volatile %s = NULL", body->kept));
    EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(function))
        if (ir_is_fixed_alloca(alloca))
            declare_memory(writer, alloca);
}

static void define(EmitWriter *writer, IrValue function) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    EmitBody body = {.function = function,
                     .taken = taken,
                     .labels = labels,
                     .folded = arena_new_table(arena),
                     .copies = arena_new_table(arena),
                     .locals = arena_new_list(arena),
                     .objects = arena_new_list(arena),
                     .text = text,
                     .depth = 1};
    writer->body = &body;
    scan_function(writer, function);
    const char **parameters = ARENA_NEW(arena, const char *, LLVMCountParams(function) + 1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        parameters[i] = take_parameter(writer, function, i);
    const char *heading = format_signature(writer, function, parameters);
    folding_choose(writer, arena);
    flow_write(writer, arena);
    writer->body = nullptr;

    GString *code = writer->parts[PART_CODE];
    g_string_append_printf(code, "%s%s%s%s {\n", code->len ? "\n" : "",
                           writer->is_for_speed && !ir_has_attribute(function, "cold")
                               ? TEXT(writer, "%s ", helper_require(writer, "NS_HOT", nullptr))
                               : "",
                           ir_is_local(function) ? "static " : "", heading);
    EACH (const char *, object, body.objects)
        g_string_append_printf(code, "    %s;\n", object);
    EACH (LocalGroup *, locals, body.locals) {
        g_string_append_printf(code, "    %s ", locals->type);
        functions_append_list(code, locals->declarators, 8);
        g_string_append(code, ";\n");
    }
    g_string_append_printf(code, "%s%s}\n", body.objects->len + body.locals->len ? "\n" : "",
                           text->str);
}

void functions_define(EmitWriter *writer) {
    EACH_FUNCTION (function, writer->ir)
        if (!LLVMIsDeclaration(function))
            define(writer, writer->subject = function);
}
