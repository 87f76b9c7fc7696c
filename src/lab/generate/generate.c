// Turns a translated program into assembly, under the conventions that were chosen.
#include "lab/generate/internal.h"
#include "lab/machine/machine.h"

constexpr int DEFAULT_MEMORY = 1000000;

static AsmStatement begin_statement(Generator *generator) {
    AsmStatement model = {.role = ROLE_CALLING,
                          .marks = generator->marks,
                          .source = generator->source,
                          .comment = g_steal_pointer(&generator->comment),
                          .instance = generator->body->instance};
    generator->marks = 0;
    return model;
}

AsmStatement *put(Generator *generator, IsaOperation operation, IsaWidth width, LabCell cell) {
    AsmStatement statement = begin_statement(generator);
    statement.operation = operation;
    statement.width = width;
    statement.mode = cell.mode;
    statement.operand = cell.term;
    return assembly_add(generator->assembly, statement);
}

void put_immediate(Generator *generator, IsaOperation operation, int64_t number) {
    IsaMode mode = isa_get_operand_use(operation) == TAKES_VALUE ? MODE_IMMEDIATE : MODE_DIRECT;
    put(generator, operation, AS_WORD, cell_from_base(mode, number));
}

void put_push(Generator *generator, IsaWidth width) {
    assembly_push(generator->assembly, begin_statement(generator), width);
}

void put_move_stack(Generator *generator, int cells) {
    assembly_move_stack(generator->assembly, begin_statement(generator), cells);
}

AsmStatement *put_jump_through(Generator *generator, IsaOperation operation, int width,
                               LabCell cell) {
    cell.mode = cell.mode == MODE_DIRECT ? MODE_INDIRECT : cell.mode;
    return put(generator, operation, width, cell);
}

AsmSymbol *generate_label(Generator *generator, const char *purpose) {
    return assembly_new_symbol(generator->assembly, "%s.%d", purpose, ++generator->serial);
}

static AsmSymbol *get_label_symbol(Generator *generator, int label) {
    LabBody *body = generator->body;
    if (!body->labels[label])
        body->labels[label] =
            assembly_new_symbol(generator->assembly, "%s.%s", body->prefix,
                                (char *)body->function->label_names->pdata[label]);
    return body->labels[label];
}

static AsmSymbol *new_service_symbol(const char *name) {
    AsmSymbol service = {.name = (char *)name, .address = library_find(name)};
    return g_memdup2(&service, sizeof service);
}

LabCell generate_cell(Generator *generator, LabOperand operand) {
    const LabVariable *variable = operand.variable;
    const Linkage *linkage = operand.function ? get_linkage(generator, operand.function) : nullptr;
    if (operand.kind == OPERAND_REGISTER)
        return cell_from_register(generator, operand.number);
    if (operand.kind == OPERAND_LABEL)
        return cell_from_symbol(get_label_symbol(generator, operand.number), 0);
    if (operand.kind == OPERAND_SERVICE)
        return cell_from_symbol(new_service_symbol(operand.service), 0);
    if (linkage)
        return (LabCell){operand.mode,
                         {linkage->descriptor ? linkage->descriptor : linkage->entry, 0}};
    if (variable && variable->kind <= REGION_TEMPORARY)
        return cell_add_offset(generator->body->variables[variable->index], operand.number);
    return (LabCell){operand.mode,
                     {variable ? generator->globals[variable->index] : nullptr, operand.number}};
}

static void generate_instruction(Generator *generator, const LabStep *step) {
    LabCell cell = generate_cell(generator, step->operand);
    const LabVariable *variable = step->operand.variable;
    bool fixed_address = step->operation == OP_ADDRESS && cell.mode == MODE_DIRECT;
    AsmStatement *statement =
        put(generator, fixed_address ? OP_LOAD : step->operation, step->width, cell);
    statement->role = ROLE_WORK;
    statement->marks |= step->marks;
    // An operand that is counted from a register does not show the variable's name.
    if (variable && variable->kind <= REGION_TEMPORARY &&
        !(cell.term.symbol && cell.term.symbol->defined))
        statement->comment = variable->name;
    else if (variable)
        statement->comment = variable->comment;
}

void generate_code(Generator *generator, const GArray *code) {
    for (guint i = 0; i < code->len; i++) {
        const LabStep *step = &g_array_index(code, LabStep, i);
        generator->source = step->source;
        if (step->kind == STEP_CALL)
            caller_call(generator, step->call);
        else if (step->kind == STEP_INSTRUCTION)
            generate_instruction(generator, step);
        else if (generator->body->function->label_names->pdata[step->operand.number])
            assembly_add_label(generator->assembly,
                               get_label_symbol(generator, step->operand.number));
    }
}

static void generate_function(Generator *generator, const LabFunction *function) {
    Linkage *linkage = get_linkage(generator, function);
    generator->body = &linkage->body;
    generator->source = function->source;
    callee_begin(generator, linkage);
    generate_code(generator, function->code);
    generator->source = function->end;
    callee_end(generator, linkage);
}

static void generate_start(Generator *generator) {
    const LabFunction *start = generator->unit->start;
    generator->body = &get_linkage(generator, start)->body;
    generator->source = start->source;
    assembly_add_label(generator->assembly, get_linkage(generator, start)->entry);
    EACH (LabFunction *, function, generator->unit->functions)
        if (get_linkage(generator, function)->convention->storage == STORAGE_AREA) {
            generator->comment = "the first area, for main's to link to";
            put(generator, OP_LOAD, AS_WORD,
                frames_reserve_scratch(generator, "first.area", AREA_LR));
            put(generator, OP_STORE, AS_WORD, cell_from_register(generator, REGISTER_AREA));
            break;
        }
    generate_code(generator, start->code);
}

// The program's own data comes last, so that it is what an overflowing stack meets first.
static void generate_globals(Generator *generator) {
    Assembly *assembly = generator->assembly;
    for (AsmRegionKind kind = REGION_CONSTANT; kind >= REGION_GLOBAL; kind--)
        EACH (LabVariable *, global, generator->unit->globals) {
            if (global->kind != kind)
                continue;
            AsmSymbol *symbol = generator->globals[global->index];
            AsmDatum *datum = assembly_reserve(assembly, symbol, global->cells);
            datum->comment = global->comment;
            for (guint i = 0; i < global->initial->len; i++) {
                AsmTerm term =
                    generate_cell(generator, g_array_index(global->initial, LabOperand, i)).term;
                g_array_append_val(datum->values, term);
            }
            // A single value would fill every cell.
            if (datum->values->len == 1 && global->cells > 1)
                g_array_set_size(datum->values, 2);
            ARRAY_ADD(assembly->globals, AsmRegion, global->name, kind, global->type, {symbol, 0},
                      global->cells, nullptr);
        }
}

static char *fit_memory(Assembly *assembly, int memory) {
    int64_t cells = assembly_assign_addresses(assembly);
    int64_t default_size = cells < DEFAULT_MEMORY / 2 ? DEFAULT_MEMORY : cells + DEFAULT_MEMORY;
    assembly->memory = memory ? memory : MIN(default_size, MEMORY_LIMIT);
    assembly_assign_addresses(assembly);
    if (cells < assembly->memory + REGISTER_SP)
        return nullptr;
    return g_strdup_printf("its code and data do not fit in a memory of %d cells",
                           assembly->memory);
}

Assembly *generate_assembly(const LabUnit *unit, const ConventionChoice *choice, char **reason) {
    g_autofree Linkage *linkages = g_new0(Linkage, unit->functions->len);
    g_autofree AsmSymbol **globals = g_new(AsmSymbol *, unit->globals->len);
    g_autoptr(GHashTable) scratch = g_hash_table_new(g_str_hash, g_str_equal);
    Generator generator = {.unit = unit,
                           .choice = choice,
                           .linkages = linkages,
                           .globals = globals,
                           .scratch = scratch};
    if ((*reason = choose_conventions(&generator)))
        return nullptr;
    Assembly *assembly = generator.assembly = assembly_new();
    assembly->compiled = true;
    assembly->bits = 32;
    EACH (LabVariable *, global, unit->globals)
        globals[global->index] = assembly_new_symbol(assembly, "%s", global->name);
    frames_allocate(&generator);
    generate_start(&generator);
    EACH (LabFunction *, function, unit->functions)
        if (function != unit->start && linkages[function->index].has_code)
            generate_function(&generator, function);
    generate_globals(&generator);
    return (*reason = fit_memory(assembly, choice->memory)) ? nullptr : assembly;
}
