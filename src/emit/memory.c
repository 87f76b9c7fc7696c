// Addresses, loads, stores and atomic operations.
#include "emit/internal.h"
#include "lower/lower.h"

#include <inttypes.h>

// An index that is known only at run time, or the named offset of a slot.
typedef struct {
    IrValue index;
    uint64_t stride;
} AddressTerm;

bool memory_is_element(IrValue value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

static int64_t split_offset(const EmitWriter *writer, IrValue element, GArray *terms) {
    const Ir *ir = writer->ir;
    IrType type = LLVMGetGEPSourceElementType(element);
    uint64_t offset = 0;
    for (int i = 1; i < LLVMGetNumOperands(element); i++) {
        IrValue index = LLVMGetOperand(element, i);
        uint64_t number = LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : 0;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += LLVMOffsetOfElement(ir->layout, type, number);
            type = type_get_member(type, number);
            continue;
        }
        type = i > 1 ? type_get_member(type, 0) : type;
        offset += number * ir_get_size(ir, type);
        if (!LLVMIsAConstantInt(index) && terms)
            ARRAY_ADD(terms, AddressTerm, index, ir_get_size(ir, type));
    }
    return LLVMConstIntGetSExtValue(LLVMConstInt(ir->word, offset, false));
}

int64_t memory_get_constant_offset(const EmitWriter *writer, IrValue element) {
    return split_offset(writer, element, nullptr);
}

IrValue memory_get_slot(IrValue index) {
    IrValue symbol = LLVMIsAConstantExpr(index) && LLVMGetConstOpcode(index) == LLVMPtrToInt
                         ? LLVMGetOperand(index, 0)
                         : nullptr;
    return symbol && g_str_has_prefix(ir_get_name(symbol), SLOT_SYMBOL) ? symbol : nullptr;
}

// Whether `value` is a folded getelementptr with constant indices.
static bool is_constant_element(const EmitWriter *writer, IrValue value) {
    if (!memory_is_element(value) ||
        !(LLVMIsAConstant(value) || g_hash_table_contains(writer->body->folded, value)))
        return false;
    for (int i = 1; i < LLVMGetNumOperands(value); i++)
        if (!LLVMIsAConstantInt(LLVMGetOperand(value, i)))
            return false;
    return true;
}

static bool stays_inside(const EmitWriter *writer, IrValue base, int64_t offset) {
    return offset >= 0 &&
           (uint64_t)offset <= (LLVMIsAGlobalVariable(base)
                                    ? ir_get_size(writer->ir, LLVMGlobalGetValueType(base))
                                : ir_is_fixed_alloca(base) ? ir_get_alloca_size(writer->ir, base)
                                                           : 0);
}

static const char *format_term(EmitWriter *writer, AddressTerm term, bool is_signed) {
    const char *index =
        memory_get_slot(term.index) || (!is_signed && LLVMTypeOf(term.index) == writer->ir->word)
            ? express_operand(writer, term.index)
            : express_signed(writer, term.index);
    if (LLVMTypeOf(term.index) != writer->ir->word)
        index = TEXT(writer, "(%sintptr_t)%s", is_signed ? "" : "u", index);
    return term.stride == 1 ? index : TEXT(writer, "%s * %" PRIu64, index, term.stride);
}

// The optimiser computes addresses ahead of their tests, so C's own arithmetic on pointers is safe
// only for one that is known to be good.
const char *memory_format_address(EmitWriter *writer, IrValue element, bool is_accessed) {
    g_autoptr(GArray) terms = ARRAY_OF(AddressTerm);
    int64_t offset = split_offset(writer, element, terms);
    IrValue base = LLVMGetOperand(element, 0);
    for (; is_constant_element(writer, base); base = LLVMGetOperand(base, 0))
        offset = (int64_t)((uint64_t)offset + (uint64_t)memory_get_constant_offset(writer, base));
    bool is_slot = terms->len == 1 && memory_get_slot(g_array_index(terms, AddressTerm, 0).index);
    bool is_in_bounds = is_slot || (!terms->len && stays_inside(writer, base, offset)) ||
                        (is_accessed && (!terms->len || LLVMIsInBounds(element)));
    is_in_bounds &= !LLVMIsNull(base) && !LLVMIsUndef(base);
    const char *start = is_in_bounds && is_accessed && memory_is_element(base) &&
                                LLVMIsAInstruction(base) &&
                                g_hash_table_contains(writer->body->folded, base) &&
                                LLVMIsInBounds(element) && LLVMIsInBounds(base)
                            ? memory_format_address(writer, base, true)
                            : express_operand(writer, base);
    g_autoptr(GString) sum = g_string_new("");
    for (guint i = 0; i < terms->len; i++)
        g_string_append_printf(
            sum, " + %s", format_term(writer, g_array_index(terms, AddressTerm, i), is_in_bounds));
    if (offset)
        g_string_append_printf(sum, " %c %" PRIu64 "%s", offset < 0 ? '-' : '+',
                               offset < 0 ? -(uint64_t)offset : (uint64_t)offset,
                               offset == INT64_MIN ? "u" : "");
    if (is_in_bounds || !sum->len)
        return TEXT(writer, "%s%s", start, sum->str);
    return TEXT(writer, "%s(%s, %s%s)", helper_require(writer, "NS_AT", nullptr), start,
                sum->str[1] == '-' ? "-" : "", sum->str + 3);
}

static const char *format_accessed_address(EmitWriter *writer, IrValue pointer) {
    // AVR's flash, and the segments of x86.
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)))
        return emit_reject(writer, "memory in another address space");
    return memory_is_element(pointer) && g_hash_table_contains(writer->body->folded, pointer)
               ? memory_format_address(writer, pointer, true)
               : express(writer, pointer);
}

static const char *format_atomic_address(EmitWriter *writer, IrValue instruction, IrType type,
                                         IrValue pointer) {
    helper_require(writer, "atomics", nullptr);
    if (type_is_wide(type))
        return emit_reject(writer, "an atomic integer of more than 64 bits");
    const char *target =
        type_declare(writer, type_get_name(writer, type),
                     LLVMGetVolatile(instruction) ? "volatile _Atomic" : "_Atomic");
    return TEXT(writer, "(%s *)(uintptr_t)%s", target,
                express_group(writer, format_accessed_address(writer, pointer)));
}

static const char *get_order_name(LLVMAtomicOrdering order) {
    return order == LLVMAtomicOrderingAcquire                  ? "memory_order_acquire"
           : order == LLVMAtomicOrderingRelease                ? "memory_order_release"
           : order == LLVMAtomicOrderingAcquireRelease         ? "memory_order_acq_rel"
           : order == LLVMAtomicOrderingSequentiallyConsistent ? "memory_order_seq_cst"
                                                               : "memory_order_relaxed";
}

// The access as something that can be read or assigned, or nullptr if it needs a helper.
static const char *format_lvalue(EmitWriter *writer, IrValue access, IrType type, IrValue pointer) {
    if (!LLVMGetVolatile(access))
        return data_is_plain(writer, pointer, type) ? names_get(writer, pointer) : nullptr;
    bool is_aligned = LLVMGetAlignment(access) >= LLVMABIAlignmentOfType(writer->ir->layout, type);
    if (!is_aligned || type_has_spare_bits(type) || type_is_wide(type))
        return nullptr;
    const char *macro = helper_require(writer, "NS_VOLATILE", nullptr),
               *name = type_get_name(writer, type);
    return TEXT(writer, "%s(%s, %s)", macro, name, format_accessed_address(writer, pointer));
}

static const char *require_accessor(EmitWriter *writer, const char *verb, IrValue access,
                                    IrType type) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind && type_get_bits(type_get_member(type, 0)) % 8)
        return emit_reject(writer, "a vector of bits");
    if (type_is_wide(type) && !LLVMGetVolatile(access))
        return helper_require(writer, LLVMIsALoadInst(access) ? "wide_load" : "store_bits", type);
    if (LLVMGetVolatile(access) || type_has_spare_bits(type))
        return helper_require(
            writer, TEXT(writer, "%s_%s", verb, LLVMGetVolatile(access) ? "volatile" : "bits"),
            type);
    return helper_require_access(writer, verb, type, LLVMGetAlignment(access));
}

const char *memory_format_load(EmitWriter *writer, IrValue load) {
    IrType type = LLVMTypeOf(load);
    IrValue pointer = LLVMGetOperand(load, 0);
    if (LLVMGetOrdering(load))
        return TEXT(writer, "atomic_load_explicit(%s, %s)",
                    format_atomic_address(writer, load, type, pointer),
                    get_order_name(LLVMGetOrdering(load)));
    const char *text = format_lvalue(writer, load, type, pointer);
    if (text)
        return text;
    text = require_accessor(writer, "load", load, type);
    return TEXT(writer, "%s(%s)", text, format_accessed_address(writer, pointer));
}

static void write_store(EmitWriter *writer, IrValue store) {
    IrValue value = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    IrType type = LLVMTypeOf(value);
    const char *text = express(writer, value), *target;
    if (data_is_plain(writer, pointer, type) && !LLVMGetVolatile(store) &&
        !LLVMGetOrdering(store) && g_str_equal(text, names_get(writer, pointer)))
        return; // clang warns of `x = x`
    if (LLVMGetOrdering(store))
        statement_printf(writer, "atomic_store_explicit(%s, %s, %s);",
                         format_atomic_address(writer, store, type, pointer),
                         express_group(writer, text), get_order_name(LLVMGetOrdering(store)));
    else if ((target = format_lvalue(writer, store, type, pointer)))
        statement_printf(writer, "%s = %s;", target, text);
    else if ((target = require_accessor(writer, "store", store, type)))
        statement_printf(writer, "%s(%s, %s);", target, format_accessed_address(writer, pointer),
                         text);
}

static void write_update(EmitWriter *writer, IrValue update) {
    static const char *const verbs[] = {
        [LLVMAtomicRMWBinOpXchg] = "exchange", [LLVMAtomicRMWBinOpAdd] = "fetch_add",
        [LLVMAtomicRMWBinOpSub] = "fetch_sub", [LLVMAtomicRMWBinOpAnd] = "fetch_and",
        [LLVMAtomicRMWBinOpOr] = "fetch_or",   [LLVMAtomicRMWBinOpXor] = "fetch_xor"};
    LLVMAtomicRMWBinOp verb = LLVMGetAtomicRMWBinOp(update);
    if (verb >= G_N_ELEMENTS(verbs) || !verbs[verb]) {
        emit_reject(writer, "this atomic operation");
        return;
    }
    const char *result = LLVMGetFirstUse(update)
                             ? TEXT(writer, "%s = ", statement_get_variable(writer, update))
                             : "(void)";
    const char *address =
        format_atomic_address(writer, update, LLVMTypeOf(update), LLVMGetOperand(update, 0));
    statement_printf(writer, "%satomic_%s_explicit(%s, %s, %s);", result, verbs[verb], address,
                     express(writer, LLVMGetOperand(update, 1)),
                     get_order_name(LLVMGetOrdering(update)));
}

static void write_exchange(EmitWriter *writer, IrValue exchange) {
    IrValue expected = LLVMGetOperand(exchange, 1);
    const char *pair = statement_get_variable(writer, exchange);
    const char *address =
        format_atomic_address(writer, exchange, LLVMTypeOf(expected), LLVMGetOperand(exchange, 0));
    LLVMAtomicOrdering failure = LLVMGetCmpXchgFailureOrdering(exchange);
    statement_printf(writer, "%s.m0 = %s;", pair, express(writer, expected));
    statement_printf(writer, "%s.m1 = atomic_compare_exchange_%s_explicit(%s, &%s.m0, %s, %s, %s);",
                     pair, LLVMGetWeak(exchange) ? "weak" : "strong", address, pair,
                     express(writer, LLVMGetOperand(exchange, 2)),
                     get_order_name(LLVMGetCmpXchgSuccessOrdering(exchange)),
                     get_order_name(failure));
}

void memory_write(EmitWriter *writer, IrValue instruction) {
    if (LLVMIsAStoreInst(instruction)) {
        write_store(writer, instruction);
    } else if (LLVMIsAAtomicRMWInst(instruction)) {
        write_update(writer, instruction);
    } else if (LLVMIsAAtomicCmpXchgInst(instruction)) {
        write_exchange(writer, instruction);
    } else {
        helper_require(writer, "atomics", nullptr);
        statement_printf(writer, "atomic_%s_fence(%s);",
                         LLVMIsAtomicSingleThread(instruction) ? "signal" : "thread",
                         get_order_name(LLVMGetOrdering(instruction)));
    }
}
