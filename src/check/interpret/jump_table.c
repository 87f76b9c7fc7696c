// Reads jump tables. The target of such a jump is `origin + factor * entry`, and the entry is
// loaded from `base + stride * index`.
//
// A compiler that knows the index to be in range checks nothing, so a table's end is found from
// its contents: it stops at the next table, at code, or at an entry that is no label of the
// function. A range check, where there is one, can only make it shorter.
#include "check/interpret/state_internal.h"

#include <string.h>

constexpr int MAX_DEPTH = 8;
constexpr int MAX_ENTRIES = 1 << 16;
constexpr int MAX_SKIPPED_ENTRIES = 256;

// A value in the form `anchor + plus + factor * leaf`. The anchor is a constant that the code
// made whole, as it does the address of a table.
typedef struct {
    AbstractValue leaf;
    uint32_t factor, anchor, addend;
} LinearForm;

static AbstractValue get_base(const TermTable *terms, AbstractValue value) {
    AbstractValue stored = value_as_stored(terms, value);
    return stored.term == TERM_ADDRESS ? stored : value;
}

static LinearForm get_linear_form(const TermTable *terms, AbstractValue value, unsigned depth) {
    // A pointer may have changed an index in its slot, but not the address of a table or an entry.
    AbstractValue stored = value_as_stored(terms, value);
    const AbstractTerm *origin = value_get_term(terms, stored);
    bool is_table_value =
        origin->kind == TERM_INDEXED || origin->kind == TERM_SUM || origin->kind == TERM_SCALED ||
        (origin->kind == TERM_ADDRESS && !terms->isa->has_byte_registers) || depth == 0;
    value = is_table_value ? stored : value_forward(terms, value);
    const AbstractTerm *term = value_get_term(terms, value);
    if (value_is_constant(value))
        return (LinearForm){.anchor = value.addend};
    LinearForm form = {.leaf = value, .factor = 1};
    AbstractValue inner = term->a, other = get_base(terms, term->b);
    if (term->kind == TERM_SUM && !value_is_constant(other)) {
        inner = term->b;
        other = get_base(terms, term->a);
    }
    if (depth == MAX_DEPTH || !value_is_constant(other))
        return form;
    if (term->kind == TERM_INDEXED || term->kind == TERM_SUM) {
        form = get_linear_form(terms, inner, depth + 1);
        form.anchor += other.addend;
    } else if (term->kind == TERM_SCALED) {
        form = get_linear_form(terms, inner, depth + 1);
        form = (LinearForm){form.leaf, form.factor * other.addend, form.anchor * other.addend,
                            form.addend * other.addend};
    } else if (term->kind == TERM_TAGGED && other.addend == terms->isa->code_tag) {
        form = get_linear_form(terms, inner, depth + 1);
    } else {
        return form;
    }
    form.addend += value.addend;
    return form;
}

// Narrows the index to what a range check or a mask allows.
static void limit_index(const Execution *execution, AbstractValue index, uint32_t *lowest,
                        uint32_t *count) {
    const AbstractState *state = &execution->state;
    AbstractValue limited = value_forward(execution->terms, state->limited_value);
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        const AbstractTerm *term = value_get_term(execution->terms, index);
        if (term->kind == TERM_BOUNDED) {
            *lowest = index.addend;
            *count = term->b.addend + 1;
            return;
        }
        if (state->limited && limited.term == index.term && state->limit < MAX_ENTRIES) {
            *lowest = index.addend - limited.addend;
            *count = state->limit + 1;
            return;
        }
        if (term->kind == TERM_MASKED && index.addend == 0 && term->b.addend < MAX_ENTRIES)
            *count = term->b.addend + 1;
        if (term->kind != TERM_EXTENDED || index.addend)
            return;
        index = value_forward(execution->terms, term->a);
    }
}

typedef struct {
    LinearForm target;
    const AbstractTerm *load;
    uint32_t start, stride, count;
    uint32_t unused; // entries at the start that may lie before the table
} JumpTable;

static bool find_table(const Execution *execution, AbstractValue target, JumpTable *table) {
    table->target = get_linear_form(execution->terms, target, 0);
    table->target.addend += table->target.leaf.addend * table->target.factor;
    const AbstractTerm *load = table->load = value_get_term(execution->terms, table->target.leaf);
    if (!term_is_load(load) ||
        (load->kind != TERM_LOAD_FLASH && execution->program->isa->has_byte_registers))
        return false;
    LinearForm at = get_linear_form(execution->terms, load->a, 0);
    if (at.factor == 1 && at.anchor == 0) { // the table's address is the displacement
        at.addend += at.leaf.addend;
        at.leaf.addend = 0;
    }
    uint32_t lowest = 0;
    table->stride = MAX(at.factor, load->size);
    table->count = at.factor ? MAX_ENTRIES : 1;
    if (at.factor == table->stride)
        limit_index(execution, at.leaf, &lowest, &table->count);
    table->start = at.anchor + at.addend + lowest * table->stride;
    // The lowest case may have been subtracted from the address, and not from the index.
    table->unused = table->count == MAX_ENTRIES && ((int32_t)at.addend < 0 || at.anchor == 0)
                        ? MAX_SKIPPED_ENTRIES
                        : 0;
    if (table->unused && at.anchor % 4096 && -at.addend % table->stride == 0) {
        table->start = at.anchor;
        table->unused = 0;
    }
    return table->stride <= 64;
}

static bool read_entry(const Execution *execution, const JumpTable *table, uint32_t at,
                       uint32_t *label) {
    const Image *image = execution->program->image;
    const CodeFunction *function = execution->function;
    const ImageSection *section = image_find_section(image, at);
    uint32_t entry, size = table->load->size;
    bool is_inline = at - function->start < function->end - function->start && image->has_functions;
    if (!image_read(image, at, size, &entry) || (section->writable && !section->executable) ||
        (is_inline && image->mapping_symbols->len && !image_marks_as_data(image, at)))
        return false;
    if (table->load->kind == TERM_LOAD_SIGNED && size < 4)
        entry = size == 1 ? (uint32_t)(int8_t)entry : (uint32_t)(int16_t)entry;
    *label =
        program_get_code_address(execution->program, table->target.anchor + table->target.addend +
                                                         table->target.factor * entry);
    return true;
}

// The first half of a wide Thumb instruction has its top bits set, and so may the second.
static bool splits_instruction(const Execution *execution, uint32_t address) {
    constexpr int WIDE = 0xe800;
    bool splits = false;
    for (uint32_t at = address - 2, half;
         execution->program->isa->architecture == ISA_THUMB && at >= execution->function->start &&
         at < address && program_is_code(execution->program, at) &&
         image_read(execution->program->image, at, 2, &half) && half >= WIDE;
         at -= 2)
        splits = !splits;
    return splits && execution->program->image->mapping_symbols->len;
}

static bool is_label(const Execution *execution, uint32_t address) {
    const CodeFunction *function = execution->function;
    if (splits_instruction(execution, address))
        return false;
    if (address - function->start <= function->end - function->start)
        return address != function->start;
    // gcc moves unlikely cases out to `name.cold`, and code that was jumped into has tables too.
    const ImageSymbol *container =
        image_find_function_containing(execution->program->image, address);
    return container && ((g_str_has_prefix(container->name, function->name) &&
                          strstr(container->name, ".cold")) ||
                         (address != container->address &&
                          container == image_find_function_containing(execution->program->image,
                                                                      execution->in.address)));
}

// clang's Thumb-2 code may jump into a row of `b.w` instructions that follows the jump.
static bool find_branches(const Execution *execution, AbstractValue target, GArray *labels) {
    const uint32_t mask = 0xd000f800, branch = 0x9000f000;
    LinearForm form = get_linear_form(execution->terms, target, 0);
    uint32_t at = program_get_code_address(execution->program, form.anchor + form.addend), word;
    if (execution->program->isa->architecture != ISA_THUMB || form.factor != 4 ||
        at - (execution->in.address + execution->in.size) > 2)
        return false;
    for (; image_read(execution->program->image, at, 4, &word) && (word & mask) == branch; at += 4)
        g_array_append_val(labels, at);
    return labels->len > 0;
}

bool jump_table_find_labels(Execution *execution, AbstractValue target, GArray *labels,
                            GArray *entries) {
    if (find_branches(execution, target, labels))
        return true;
    JumpTable table;
    if (!find_table(execution, target, &table))
        return false;
    // A table that is a variable, as for a computed goto, has a size and may have null entries.
    const ImageSymbol *variable = image_find_symbol_at(execution->program->image, table.start);
    uint32_t size = variable && variable->kind == SYMBOL_OBJECT ? variable->size : 0;
    uint32_t first_code = UINT32_MAX, label;
    bool started = false, loops = false;
    for (uint32_t i = 0, at = table.start; i < table.count && at + table.load->size <= first_code;
         i++, at += table.stride) {
        if (started && table.count == MAX_ENTRIES &&
            g_hash_table_contains(execution->program->table_starts, GUINT_TO_POINTER(at)))
            break;
        bool is_read = read_entry(execution, &table, at, &label);
        if (is_read && label == execution->function->start && (started || !table.unused)) {
            loops = true;
            continue;
        }
        if (!is_read || !is_label(execution, label)) {
            if (started ? at - table.start >= size : i >= table.unused)
                break;
            continue;
        }
        if (!started && table.count > 1)
            g_hash_table_add(execution->program->table_starts, GUINT_TO_POINTER(at));
        if (started && table.count == MAX_ENTRIES)
            g_array_append_val(entries, at);
        started = true;
        // Cases that cannot happen lead to the end of the code, and padding into the table itself.
        if (label == execution->function->end || (label >= table.start && label <= at) ||
            !program_is_code(execution->program, label))
            continue;
        first_code = label > at ? MIN(first_code, label) : first_code;
        g_array_append_val(labels, label);
    }
    if (loops && labels->len)
        g_array_append_val(labels, execution->function->start);
    return labels->len > 0;
}
