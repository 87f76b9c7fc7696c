// Global variables. Code reaches them by byte offsets, so each is declared as its contents suggest:
// a scalar, an array, or a struct of those whose members are named after their offsets.
#include "emit/internal.h"
#include "lower/lower.h"

#include <inttypes.h>
#include <string.h>

// ISO C allows a compiler to reject a longer string.
constexpr int MAX_STRING_LENGTH = 4095;
constexpr int STRING_PER_LINE = 72;

// Elements of one type that lie side by side. Any that are not listed, at its end, are zero.
typedef struct {
    IrType type; // nullptr for the addresses of functions
    uint64_t offset, count;
    GPtrArray *elements; // IrValue
    GString *bytes;      // replaces `elements` if the type is a byte
} ElementRun;

typedef struct {
    GPtrArray *runs;
    uint64_t size;
    const char *type; // of a scalar, of an array's element, or the struct
    bool is_array, is_declared, is_literal;
} GlobalLayout;

static GlobalLayout *get_layout(const EmitWriter *writer, IrValue global) {
    return g_hash_table_lookup(writer->layouts, global);
}

static uint64_t get_element_size(const EmitWriter *writer, IrType type) {
    return type ? ir_get_size(writer->ir, type) : writer->ir->word_bytes;
}

static ElementRun *extend_layout(EmitWriter *writer, GlobalLayout *layout, IrType type,
                                 uint64_t count) {
    Arena *arena = writer->ir->arena;
    ElementRun *run = layout->runs->len ? layout->runs->pdata[layout->runs->len - 1] : nullptr;
    if (!run || run->type != type) {
        run = ARENA_NEW(arena, ElementRun, 1);
        *run = (ElementRun){type, layout->size, 0, arena_new_list(arena), nullptr};
        g_ptr_array_add(layout->runs, run);
    }
    run->count += count;
    layout->size += count * get_element_size(writer, type);
    return run;
}

static void free_string(gpointer string) {
    g_string_free(string, TRUE);
}

static void add_bytes(EmitWriter *writer, GlobalLayout *layout, const char *bytes, size_t count) {
    ElementRun *run = extend_layout(writer, layout, writer->ir->byte, count);
    if (!run->bytes)
        run->bytes = arena_adopt(writer->ir->arena, g_string_new(""), free_string);
    while (run->bytes->len < run->count - count)
        g_string_append_c(run->bytes, 0);
    g_string_append_len(run->bytes, bytes, (gssize)count);
}

static void add_element(EmitWriter *writer, GlobalLayout *layout, IrType type, IrValue element) {
    ElementRun *run = extend_layout(writer, layout, type, 1);
    while (run->elements->len < run->count - 1)
        g_ptr_array_add(run->elements, LLVMConstNull(type));
    g_ptr_array_add(run->elements, element);
}

static bool is_plain_scalar(IrType type) {
    return type_get_bits(type) ? type_get_bits(type) == 1 ||
                                     (type_get_bits(type) == type_get_container_bits(type) &&
                                      type_get_bits(type) <= 64)
                               : type_is_real(type) || LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static bool is_aligned_scalar(const EmitWriter *writer, const GlobalLayout *layout, IrType type) {
    return is_plain_scalar(type) &&
           layout->size % LLVMABIAlignmentOfType(writer->ir->layout, type) == 0;
}

static void add_zeros(EmitWriter *writer, GlobalLayout *layout, IrType type) {
    uint64_t size = ir_get_size(writer->ir, type);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = type_get_member(type, 0);
    type = is_aligned_scalar(writer, layout, type) ? type : writer->ir->byte;
    extend_layout(writer, layout, type, size / ir_get_size(writer->ir, type));
}

static void add_address(EmitWriter *writer, GlobalLayout *layout, IrValue address) {
    bool is_cast =
        LLVMIsAConstantExpr(address) && (LLVMGetConstOpcode(address) == LLVMPtrToInt ||
                                         LLVMGetConstOpcode(address) == LLVMAddrSpaceCast);
    IrValue pointer = is_cast ? LLVMGetOperand(address, 0) : address;
    if (!ir_is_pointer(pointer) ||
        ir_get_size(writer->ir, LLVMTypeOf(address)) != writer->ir->word_bytes) {
        emit_reject(writer, "an initial value that is computed from an address");
        add_zeros(writer, layout, LLVMTypeOf(address));
        return;
    }
    if (!is_aligned_scalar(writer, layout, writer->ir->pointer))
        emit_reject(writer, "an initial address in a packed struct");
    add_element(writer, layout, LLVMIsAFunction(pointer) ? nullptr : writer->ir->pointer, pointer);
}

static void pad_layout(EmitWriter *writer, GlobalLayout *layout, uint64_t offset) {
    if (layout->size < offset)
        extend_layout(writer, layout, writer->ir->byte, offset - layout->size);
}

static void flatten_constant(EmitWriter *writer, GlobalLayout *layout, IrValue constant) {
    Ir *ir = writer->ir;
    IrType type = LLVMTypeOf(constant);
    uint64_t start = layout->size, size = ir_get_size(ir, type);
    if (!size)
        return;
    if (LLVMIsNull(constant) || LLVMIsUndef(constant)) {
        add_zeros(writer, layout, type);
    } else if (LLVMIsAConstantDataArray(constant) && LLVMIsConstantString(constant)) {
        size_t length;
        const char *bytes = LLVMGetAsString(constant, &length);
        add_bytes(writer, layout, bytes, length);
    } else if (type_is_aggregate(type)) {
        for (unsigned i = 0; i < type_count_members(type); i++) {
            if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
                pad_layout(writer, layout, start + LLVMOffsetOfElement(ir->layout, type, i));
            flatten_constant(writer, layout, LLVMGetAggregateElement(constant, i));
        }
    } else if (!LLVMIsAConstantInt(constant) && !LLVMIsAConstantFP(constant)) {
        add_address(writer, layout, constant);
    } else if (type != ir->byte && is_aligned_scalar(writer, layout, type) &&
               constant_format_literal(writer, constant)) {
        add_element(writer, layout, type, constant);
    } else {
        g_autoptr(GString) bytes = g_string_new("");
        constant_append_bytes(writer, constant, bytes);
        add_bytes(writer, layout, bytes->str, bytes->len);
    }
    pad_layout(writer, layout, start + size);
}

// It ends in a zero, and most of its other bytes can be read.
static bool is_text(const ElementRun *run) {
    if (!run->bytes || run->bytes->len > MAX_STRING_LENGTH || run->count < 2)
        return false;
    size_t readable = 0;
    for (size_t i = 0; i < run->bytes->len; i++)
        readable += g_ascii_isprint(run->bytes->str[i]) || g_ascii_isspace(run->bytes->str[i]);
    return 2 * readable >= run->bytes->len &&
           (run->bytes->len < run->count || !run->bytes->str[run->count - 1]);
}

static const char *get_run_type(EmitWriter *writer, const ElementRun *run) {
    return !run->type     ? helper_require(writer, "code_address", nullptr)
           : is_text(run) ? "char"
                          : type_get_name(writer, run->type);
}

// Equal literals need not be one object, so only a string whose address means nothing is one.
static bool can_be_literal(IrValue global, const ElementRun *run) {
    if (!ir_is_local(global) || !LLVMIsGlobalConstant(global) || !LLVMGetUnnamedAddress(global) ||
        LLVMGetSection(global) || LLVMGetAlignment(global) > 1 || !is_text(run) ||
        run->bytes->len != run->count || run->count > STRING_PER_LINE)
        return false;
    EACH_USE (use, global) {
        IrValue user = LLVMGetUser(use), callee = ir_get_callee(user);
        bool is_alone = use == LLVMGetFirstUse(global) && !LLVMGetNextUse(use);
        if (!callee ||
            !(is_alone || g_regex_match_simple("printf$|^f?puts$|^ns_", ir_get_name(callee), 0, 0)))
            return false;
    }
    return true;
}

static const char *declare_struct(EmitWriter *writer, IrValue global, const GlobalLayout *layout) {
    const char *name =
        TEXT(writer, "struct %s",
             names_new_global(writer, TEXT(writer, "%s layout", names_get(writer, global))));
    g_autoptr(GString) text = g_string_new("");
    unsigned alignment = 1;
    EACH (ElementRun *, run, layout->runs) {
        const char *member =
            run->count > 1 ? TEXT(writer, "at%" PRIu64 "[%" PRIu64 "]", run->offset, run->count)
                           : TEXT(writer, "at%" PRIu64, run->offset);
        g_string_append_printf(text, "    %s;\n",
                               type_declare(writer, get_run_type(writer, run), member));
        alignment =
            MAX(alignment, LLVMABIAlignmentOfType(writer->ir->layout,
                                                  run->type ? run->type : writer->ir->pointer));
    }
    g_string_append_printf(writer->parts[PART_DATA],
                           "%s {\n%s};\n_Static_assert(sizeof(%s) == %" PRIu64
                           ", \"made for other padding\");\n",
                           name, text->str, name, align_up(layout->size, alignment));
    return name;
}

static void compute_layout(EmitWriter *writer, IrValue global) {
    GlobalLayout *layout = ARENA_NEW(writer->ir->arena, GlobalLayout, 1);
    layout->runs = arena_new_list(writer->ir->arena);
    g_hash_table_insert(writer->layouts, global, layout);
    IrType type = LLVMGlobalGetValueType(global);
    if (LLVMIsDeclaration(global)) {
        layout->is_array = !is_plain_scalar(type);
        layout->type = layout->is_array ? "char" : type_get_name(writer, type);
        return;
    }
    flatten_constant(writer, layout, LLVMGetInitializer(global));
    pad_layout(writer, layout, 1);
    const ElementRun *first = layout->runs->pdata[0];
    layout->is_array = layout->runs->len == 1 && (first->count > 1 || type_is_aggregate(type));
    layout->is_literal = layout->runs->len == 1 && can_be_literal(global, first);
    layout->type = layout->runs->len == 1 ? get_run_type(writer, first)
                                          : declare_struct(writer, global, layout);
}

bool data_is_plain(const EmitWriter *writer, IrValue pointer, IrType type) {
    const GlobalLayout *layout = get_layout(writer, pointer);
    return layout && LLVMGlobalGetValueType(pointer) == type && is_plain_scalar(type) &&
           !layout->is_array && !LLVMIsGlobalConstant(pointer) &&
           (!layout->runs->len || ((ElementRun *)layout->runs->pdata[0])->type == type);
}

const char *data_format_address(EmitWriter *writer, IrValue global) {
    const char *helper_name = LLVMIsAFunction(global) ? call_get_library_helper(global) : nullptr;
    if (LLVMIsAFunction(global))
        return TEXT(writer, "(char *)(uintptr_t)%s",
                    helper_name && LLVMIsDeclaration(global)
                        ? helper_require(writer, helper_name, nullptr)
                        : names_get(writer, global));
    const GlobalLayout *layout = get_layout(writer, global);
    if (!layout)
        return emit_reject(writer, "the alias '%s'", ir_get_name(global));
    if (layout->is_literal) {
        const GString *bytes = ((ElementRun *)layout->runs->pdata[0])->bytes;
        return constant_format_string(writer, bytes->str, bytes->len - 1);
    }
    return TEXT(writer, "(char *)%s%s", layout->is_array ? "" : "&", names_get(writer, global));
}

static bool is_listed(const EmitWriter *writer, IrValue global, const char *list) {
    IrValue table = LLVMGetNamedGlobal(writer->ir->module, list);
    EACH_USE (use, global)
        if (table && LLVMGetUser(use) == LLVMGetInitializer(table))
            return true;
    return false;
}

const char *data_format_qualifiers(EmitWriter *writer, IrValue global) {
    GString *text = g_string_new("");
    const char *section = LLVMGetSection(global);
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (section && *section && !LLVMIsDeclaration(global))
        g_string_append_printf(text, "%s(%s) ", helper_require(writer, "NS_SECTION", nullptr),
                               constant_format_string(writer, section, strlen(section)));
    if (linkage == LLVMExternalWeakLinkage || linkage == LLVMWeakAnyLinkage)
        g_string_append_printf(text, "%s ", helper_require(writer, "NS_WEAK", nullptr));
    if (ir_is_local(global) &&
        (is_listed(writer, global, "llvm.used") || is_listed(writer, global, "llvm.compiler.used")))
        g_string_append_printf(text, "%s ", helper_require(writer, "NS_USED", nullptr));
    g_string_append(text, ir_is_local(global) ? "static " : "");
    return arena_adopt(writer->ir->arena, g_string_free(text, FALSE), g_free);
}

static const char *format_declaration(EmitWriter *writer, IrValue global, bool defines) {
    GlobalLayout *layout = get_layout(writer, global);
    const ElementRun *first = layout->runs->len ? layout->runs->pdata[0] : nullptr;
    const char *name = names_get(writer, global), *alignment = "";
    if (layout->is_array)
        name = first ? TEXT(writer, "%s[%" PRIu64 "]", name, first->count)
                     : TEXT(writer, "%s[]", name);
    unsigned natural = 1,
             requested = MAX(LLVMGetAlignment(global),
                             LLVMGetAlignment(global)
                                 ? 1
                                 : LLVMPreferredAlignmentOfGlobal(writer->ir->layout, global));
    EACH (ElementRun *, run, layout->runs)
        natural = MAX(natural, LLVMABIAlignmentOfType(writer->ir->layout,
                                                      run->type ? run->type : writer->ir->pointer));
    if (first && requested > natural)
        alignment = TEXT(writer, "_Alignas(%u) ", requested);
    layout->is_declared = true;
    bool is_pointer = g_str_has_suffix(layout->type, "*"),
         is_constant = LLVMIsGlobalConstant(global);
    return TEXT(
        writer, "%s%s%s%s%s%s", data_format_qualifiers(writer, global),
        defines || ir_is_local(global) ? "" : "extern ",
        LLVMIsThreadLocal(global) ? "_Thread_local " : "", alignment,
        is_constant && !is_pointer ? "const " : "",
        type_declare(writer, layout->type,
                     TEXT(writer, "%s%s", is_constant && is_pointer ? "const " : "", name)));
}

// An address constant of C is an object's address plus a number.
static const char *format_initial_address(EmitWriter *writer, IrValue address) {
    int64_t offset = 0;
    for (; LLVMIsAConstantExpr(address) && LLVMGetConstOpcode(address) == LLVMGetElementPtr;
         address = LLVMGetOperand(address, 0))
        offset += memory_get_constant_offset(writer, address);
    const GlobalLayout *layout = get_layout(writer, address);
    if (layout && !layout->is_declared)
        g_string_append_printf(writer->parts[PART_DATA], "%s;\n",
                               format_declaration(writer, address, false));
    if (LLVMIsNull(address) && offset)
        return TEXT(writer, "(char *)%" PRId64, offset);
    const char *text = constant_format(writer, address);
    return offset ? TEXT(writer, "%s + %" PRId64, text, offset) : text;
}

static void append_run(EmitWriter *writer, const ElementRun *run, bool is_array, unsigned indent,
                       GString *text) {
    if (is_text(run)) {
        size_t length = run->bytes->len - !run->bytes->str[run->bytes->len - 1];
        for (size_t at = 0; at < MAX(length, 1); at += STRING_PER_LINE)
            g_string_append_printf(text, "%s%*s%s", at ? "\n" : "", at ? indent : 0, "",
                                   constant_format_string(writer, run->bytes->str + at,
                                                          MIN(length - at, STRING_PER_LINE)));
        return;
    }
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = 0; run->bytes && i < run->bytes->len; i++)
        g_ptr_array_add(items, TEXT(writer, "%u", (guchar)run->bytes->str[i]));
    EACH (IrValue, element, run->elements) {
        const char *helper_name =
            run->type || !LLVMIsDeclaration(element) ? nullptr : call_get_library_helper(element);
        const char *item = !run->type
                               ? TEXT(writer, "(%s)%s", get_run_type(writer, run),
                                      helper_name ? helper_require(writer, helper_name, nullptr)
                                                  : names_get(writer, element))
                           : ir_is_pointer(element) ? format_initial_address(writer, element)
                                                    : constant_format_literal(writer, element);
        g_ptr_array_add(items, (char *)item);
    }
    g_string_append(text, is_array ? "{" : "");
    functions_append_list(text, items, indent);
    g_string_append_printf(text, "%s%s", items->len ? "" : "0", is_array ? "}" : "");
}

static void define(EmitWriter *writer, IrValue global) {
    const GlobalLayout *layout = get_layout(writer, global);
    g_autoptr(GString) text =
        g_string_new(format_declaration(writer, global, !LLVMIsDeclaration(global)));
    IrValue contents = LLVMGetInitializer(global);
    if (contents &&
        (LLVMIsGlobalConstant(global) || !(LLVMIsNull(contents) || LLVMIsUndef(contents)))) {
        bool is_struct = layout->runs->len > 1;
        g_string_append(text, is_struct ? " = {" : " = ");
        EACH (ElementRun *, run, layout->runs) {
            g_string_append(text, is_struct ? "\n    " : "");
            append_run(writer, run, is_struct ? run->count > 1 : layout->is_array,
                       4 + 4 * is_struct, text);
            g_string_append(text, is_struct ? "," : "");
        }
        g_string_append(text, is_struct ? "\n}" : "");
    }
    g_string_append_printf(writer->parts[PART_DATA], "%s;\n", text->str);
}

static bool holds_addresses(const GlobalLayout *layout) {
    EACH (ElementRun *, run, layout->runs)
        if (run->elements->len && ir_is_pointer(run->elements->pdata[0]))
            return true;
    return false;
}

void data_write(EmitWriter *writer) {
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    g_autoptr(GPtrArray) globals = g_ptr_array_new();
    EACH_GLOBAL (global, writer->ir) {
        if (g_str_has_prefix(ir_get_name(global), "llvm.") ||
            g_str_has_prefix(ir_get_name(global), SLOT_SYMBOL))
            continue;
        compute_layout(writer, writer->subject = global);
        if (!get_layout(writer, global)->is_literal)
            g_ptr_array_add(holds_addresses(get_layout(writer, global)) ? later : globals, global);
    }
    g_ptr_array_extend(globals, later, nullptr, nullptr);
    EACH (IrValue, global, globals)
        define(writer, writer->subject = global);
}
