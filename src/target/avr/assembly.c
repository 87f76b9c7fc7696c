// Rewrites the inline assembly operands that avr-gcc accepts and LLVM does not:
//
//   - a register operand wider than 16 bits becomes one operand for each register pair;
//   - a memory operand with a constant address becomes that address, as `lds` and `sts` need;
//   - the modifiers %i (an I/O address) and %x (an address without gs()) are expanded.
#include "ir/build.h"
#include "target/avr/internal.h"

#include <string.h>

constexpr unsigned PAIR_BYTES = 2;

typedef struct {
    const char *constraint;
    IrType type;
    IrValue argument; // nullptr for an output in registers
    unsigned argument_index;
    unsigned pair_count; // 0 if the operand is not split
    bool is_address;     // it becomes an immediate
    unsigned new_index;  // of its first operand after the rewrite
} AsmOperand;

typedef struct {
    Ir *ir;
    IrValue call;
    GPtrArray *operands;                               // AsmOperand
    GPtrArray *constraints, *result_types, *arguments; // of the new call
} AsmRewriter;

static unsigned count_pairs(const AsmRewriter *rewriter, const AsmOperand *operand) {
    const char *constraint = operand->constraint;
    if (g_ascii_isdigit(*constraint))
        return ((AsmOperand *)rewriter->operands->pdata[strtoul(constraint, nullptr, 10)])
            ->pair_count;
    uint64_t size = ir_get_size(rewriter->ir, operand->type);
    bool is_in_registers = strpbrk(constraint, "adlrw") && !strpbrk(constraint, "*{");
    return is_in_registers && size > PAIR_BYTES ? size / PAIR_BYTES : 0;
}

// clang turns the constraint "p" into "r". Only a use such as `lo8(%1)` then shows that the next
// operand is an address.
static bool is_relocated(const AsmRewriter *rewriter, const char *template) {
    return strstr(template, arena_printf(rewriter->ir->arena, "8($%u)", rewriter->operands->len));
}

// Returns whether any operand needs a change.
static bool read_operands(AsmRewriter *rewriter, const char *template, char **constraints) {
    IrType result_type = LLVMTypeOf(rewriter->call);
    bool has_results = LLVMGetTypeKind(result_type) == LLVMStructTypeKind, needs_change = false;
    for (unsigned result_count = 0, argument_count = 0; *constraints && **constraints != '~';
         constraints++) {
        AsmOperand *operand = ARENA_NEW(rewriter->ir->arena, AsmOperand, 1);
        const char *constraint = operand->constraint = *constraints;
        if (*constraint == '=' && !strchr(constraint, '*')) {
            operand->type =
                has_results ? LLVMStructGetTypeAtIndex(result_type, result_count++) : result_type;
        } else {
            operand->argument_index = argument_count;
            operand->argument = LLVMGetOperand(rewriter->call, argument_count++);
            operand->type = LLVMTypeOf(operand->argument);
            operand->is_address =
                LLVMIsAConstant(operand->argument) &&
                (g_str_has_suffix(constraint, "*m") || is_relocated(rewriter, template));
        }
        operand->pair_count = count_pairs(rewriter, operand);
        needs_change |= operand->pair_count || operand->is_address;
        g_ptr_array_add(rewriter->operands, operand);
    }
    return needs_change;
}

static IrType get_wide_type(const Ir *ir, const AsmOperand *operand) {
    return LLVMIntTypeInContext(ir->context, 8 * PAIR_BYTES * operand->pair_count);
}

static IrValue extract_pair(Ir *ir, const AsmOperand *operand, unsigned pair) {
    IrType type = get_wide_type(ir, operand);
    IrValue bits = ir_build_coercion(ir, operand->argument, type, false);
    bits =
        LLVMBuildLShr(ir->builder, bits, LLVMConstInt(type, 8ULL * PAIR_BYTES * pair, false), "");
    return LLVMBuildTrunc(ir->builder, bits, ir->word, "");
}

static const char *get_new_constraint(const AsmRewriter *rewriter, const AsmOperand *operand,
                                      unsigned pair) {
    const char *constraint = operand->constraint;
    if (operand->is_address)
        return "i";
    if (g_ascii_isdigit(*constraint)) {
        const AsmOperand *output = rewriter->operands->pdata[strtoul(constraint, nullptr, 10)];
        return arena_printf(rewriter->ir->arena, "%u", output->new_index + pair);
    }
    // One pair of an output must not share its registers with another pair of an input.
    if (operand->pair_count && *constraint == '=' && constraint[1] != '&')
        return arena_printf(rewriter->ir->arena, "=&%s", constraint + 1);
    return constraint;
}

static void add_operand(AsmRewriter *rewriter, AsmOperand *operand) {
    Ir *ir = rewriter->ir;
    operand->new_index = rewriter->constraints->len;
    for (unsigned pair = 0; pair < MAX(operand->pair_count, 1); pair++) {
        g_ptr_array_add(rewriter->constraints, (char *)get_new_constraint(rewriter, operand, pair));
        if (!operand->argument)
            g_ptr_array_add(rewriter->result_types, operand->pair_count ? ir->word : operand->type);
        else
            g_ptr_array_add(rewriter->arguments, operand->pair_count
                                                     ? extract_pair(ir, operand, pair)
                                                     : operand->argument);
    }
}

static void append_reference(GString *text, const AsmOperand *operand, char modifier,
                             AvrPart part) {
    unsigned index = operand->new_index;
    if (operand->pair_count && g_ascii_isupper(modifier)) {
        unsigned byte = modifier - 'A';
        index += MIN(byte / PAIR_BYTES, operand->pair_count - 1);
        modifier = (char)('A' + byte % PAIR_BYTES);
    }
    if (modifier == 'i')
        g_string_append_printf(text, "(${%u}-%u)", index, part.io_offset);
    else if (modifier && modifier != 'x')
        g_string_append_printf(text, "${%u:%c}", index, modifier);
    else
        g_string_append_printf(text, "${%u}", index);
}

// An operand is written `$0` or `${0:A}`, and a dollar sign `$$`.
static const char *rewrite_template(const AsmRewriter *rewriter, const char *template,
                                    AvrPart part) {
    GString *text = g_string_new("");
    while (*template) {
        bool has_braces = g_str_has_prefix(template, "${");
        if (*template != '$' || !g_ascii_isdigit(template[1 + has_braces])) {
            gssize length = g_str_has_prefix(template, "$$") ? 2 : 1;
            g_string_append_len(text, template, length);
            template += length;
            continue;
        }
        char *end;
        unsigned long index = strtoul(template + 1 + has_braces, &end, 10);
        append_reference(text, rewriter->operands->pdata[index],
                         has_braces && *end == ':' ? end[1] : '\0', part);
        template = has_braces ? strchr(end, '}') + 1 : end;
    }
    return arena_adopt(rewriter->ir->arena, g_string_free(text, false), g_free);
}

static IrValue build_call(const AsmRewriter *rewriter, const char *template) {
    Ir *ir = rewriter->ir;
    const GPtrArray *results = rewriter->result_types, *arguments = rewriter->arguments;
    g_autofree IrType *types = g_new(IrType, arguments->len);
    EACH_INDEXED (IrValue, argument, index, arguments)
        types[index] = LLVMTypeOf(argument);
    IrType result_type =
        results->len > 1
            ? LLVMStructTypeInContext(ir->context, (IrType *)results->pdata, results->len, false)
        : results->len ? results->pdata[0]
                       : ir->void_type;
    IrType type = LLVMFunctionType(result_type, types, arguments->len, false);
    g_autofree char *constraints = g_strjoinv(",", (char **)rewriter->constraints->pdata);
    IrValue assembly =
        LLVMGetInlineAsm(type, template, strlen(template), constraints, strlen(constraints),
                         LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(rewriter->call)), false,
                         LLVMInlineAsmDialectATT, false);
    IrValue call = LLVMBuildCall2(ir->builder, type, assembly, (IrValue *)arguments->pdata,
                                  arguments->len, "");
    ir_copy_attributes(call, IR_FUNCTION, rewriter->call, IR_FUNCTION);
    // A memory operand needs its `elementtype`. Outputs in registers have no argument.
    EACH (AsmOperand *, operand, rewriter->operands)
        if (strchr(operand->constraint, '*') && !operand->is_address) {
            unsigned index = operand->new_index;
            for (unsigned i = 0; i < operand->new_index; i++)
                index -= *(char *)rewriter->constraints->pdata[i] == '=' &&
                         !strchr(rewriter->constraints->pdata[i], '*');
            ir_copy_attributes(call, index + 1, rewriter->call, operand->argument_index + 1);
        }
    unsigned source_location = ir_get_metadata_kind(ir, "srcloc");
    LLVMSetMetadata(call, source_location, LLVMGetMetadata(rewriter->call, source_location));
    return call;
}

static IrValue extract_result(const AsmRewriter *rewriter, IrValue call, unsigned index) {
    return rewriter->result_types->len > 1
               ? LLVMBuildExtractValue(rewriter->ir->builder, call, index, "")
               : call;
}

static IrValue join_pairs(const AsmRewriter *rewriter, IrValue call, const AsmOperand *operand,
                          unsigned first_index) {
    Ir *ir = rewriter->ir;
    IrType type = get_wide_type(ir, operand);
    IrValue bits = LLVMConstNull(type);
    for (unsigned pair = 0; pair < operand->pair_count; pair++) {
        IrValue half = LLVMBuildZExt(ir->builder,
                                     extract_result(rewriter, call, first_index + pair), type, "");
        half = LLVMBuildShl(ir->builder, half, LLVMConstInt(type, 8ULL * PAIR_BYTES * pair, false),
                            "");
        bits = LLVMBuildOr(ir->builder, bits, half, "");
    }
    return ir_build_coercion(ir, bits, operand->type, false);
}

// The value that the old call had, from the results of the new `call`.
static IrValue build_result(const AsmRewriter *rewriter, IrValue call) {
    IrValue result = LLVMGetPoison(LLVMTypeOf(rewriter->call));
    unsigned old_index = 0, new_index = 0;
    EACH (AsmOperand *, operand, rewriter->operands) {
        if (operand->argument)
            continue;
        IrValue value = operand->pair_count ? join_pairs(rewriter, call, operand, new_index)
                                            : extract_result(rewriter, call, new_index);
        if (LLVMTypeOf(value) == LLVMTypeOf(result))
            return value;
        result = LLVMBuildInsertValue(rewriter->ir->builder, result, value, old_index++, "");
        new_index += MAX(operand->pair_count, 1);
    }
    return result;
}

static void rewrite_call(Ir *ir, IrValue call, AvrPart part) {
    size_t length;
    const char *template = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    g_auto(GStrv) constraints =
        g_strsplit(LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &length), ",", -1);
    g_autoptr(GPtrArray) operands = g_ptr_array_new(), result_types = g_ptr_array_new(),
                         arguments = g_ptr_array_new(),
                         new_constraints = g_ptr_array_new_null_terminated(1, nullptr, true);
    AsmRewriter rewriter = {ir, call, operands, new_constraints, result_types, arguments};
    if (!read_operands(&rewriter, template, constraints) && !strstr(template, ":i}") &&
        !strstr(template, ":x}"))
        return;
    ir_position_before(ir, call);
    // An immediate is an input, and inputs follow all outputs.
    EACH (AsmOperand *, operand, operands)
        if (!operand->is_address)
            add_operand(&rewriter, operand);
    bool accesses_memory = false;
    EACH (AsmOperand *, operand, operands)
        if (operand->is_address) {
            add_operand(&rewriter, operand);
            accesses_memory |= strchr(operand->constraint, '*') != nullptr;
        }
    for (char **clobber = constraints + operands->len; *clobber; clobber++)
        g_ptr_array_add(new_constraints, *clobber);
    if (accesses_memory)
        g_ptr_array_add(new_constraints, "~{memory}");
    IrValue new_call = build_call(&rewriter, rewrite_template(&rewriter, template, part));
    if (result_types->len)
        LLVMReplaceAllUsesWith(call, build_result(&rewriter, new_call));
    LLVMInstructionEraseFromParent(call);
}

void avr_rewrite_assembly(Ir *ir, IrValue function, AvrPart part) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (call, block)
            if (LLVMIsACallInst(call) && LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
                rewrite_call(ir, call, part);
}
