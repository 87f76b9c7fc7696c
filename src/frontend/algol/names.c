// Scopes, the standard names, and the names that things get in C.
#include "frontend/algol/tree_internal.h"

// A signature is the result, then the parameters: Integer, Real, String, or - for none. A
// parameter in lower case is assigned to.
static const struct {
    const char *name, *signature;
} standard[] = {
    {"abs", "RR"},           {"iabs", "II"},        {"sign", "IR"},
    {"entier", "IR"},        {"sqrt", "RR"},        {"sin", "RR"},
    {"cos", "RR"},           {"arctan", "RR"},      {"ln", "RR"},
    {"exp", "RR"},           {"length", "IS"},      {"stop", "-"},
    {"fault", "-SR"},        {"maxreal", "R"},      {"minreal", "R"},
    {"maxint", "I"},         {"epsilon", "R"},      {"inchar", "-ISi"},
    {"ininteger", "-Ii"},    {"inreal", "-Ir"},     {"outchar", "-ISI"},
    {"outstring", "-IS"},    {"outinteger", "-II"}, {"outreal", "-IR"},
    {"outterminator", "-I"},
};

// C's keywords and macros; the library functions that the runtime or a back end calls; and the
// names that the translation gives to its own variables.
static const char taken[] =
    "asm auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register restrict return short signed sizeof static struct switch typedef "
    "typeof union unsigned void volatile while linux unix i386 defined main "
    "atan calloc cos dprintf exit exp exp2 fabs fflush floor free getchar ldexp log memcpy memmove "
    "memset pow printf putchar puts scanf sin sincos snprintf sqrt strchr strlen "
    "record scope access_link for_step for_real_step for_element";

AlgolScope *algol_new_scope(AlgolProgram *program, AlgolScope *outer, AlgolEntity *procedure) {
    AlgolScope *scope = ARENA_NEW(program->arena, AlgolScope, 1);
    *scope = (AlgolScope){outer, procedure,
                          arena_adopt(program->arena, g_hash_table_new(g_str_hash, g_str_equal),
                                      (GDestroyNotify)g_hash_table_unref),
                          arena_new_list(program->arena)};
    if (procedure)
        g_ptr_array_add(procedure->scopes, scope);
    return scope;
}

AlgolEntity *algol_declare(AlgolProgram *program, AlgolScope *scope, AlgolToken name,
                           AlgolForm form, AlgolType type) {
    const AlgolEntity *earlier = g_hash_table_lookup(scope->by_name, name.text);
    if (earlier)
        algol_fail(program, name, "'%s' is already declared in this block, on line %d", name.text,
                   earlier->name.line);
    AlgolEntity *entity = ARENA_NEW(program->arena, AlgolEntity, 1);
    *entity = (AlgolEntity){.name = name, .form = form, .type = type, .scope = scope};
    g_hash_table_insert(scope->by_name, (char *)name.text, entity);
    g_ptr_array_add(scope->entities, entity);
    return entity;
}

// Case matters, except that a program in capitals may write the standard names so too.
AlgolEntity *algol_look_up(AlgolProgram *program, const AlgolScope *scope, AlgolToken name) {
    AlgolEntity *entity = nullptr;
    for (; scope && !entity; scope = scope->outer)
        entity = g_hash_table_lookup(scope->by_name, name.text);
    char *lower = arena_adopt(program->arena, g_ascii_strdown(name.text, -1), g_free);
    if (!entity && !(entity = g_hash_table_lookup(program->standard->by_name, lower)))
        algol_fail(program, name, "'%s' is not declared", name.text);
    return entity;
}

static AlgolType get_letter_type(char letter) {
    letter = g_ascii_toupper(letter);
    return letter == 'I' ? INTEGER : letter == 'R' ? REAL : letter == 'S' ? STRING : UNTYPED;
}

void algol_declare_standard(AlgolProgram *program) {
    program->standard = algol_new_scope(program, nullptr, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
        const char *letter = standard[i].signature;
        AlgolEntity *procedure =
            algol_declare(program, program->standard, (AlgolToken){.text = standard[i].name},
                          PROCEDURE, get_letter_type(*letter));
        procedure->is_standard = true;
        procedure->c_name = arena_printf(program->arena, "algol_%s", standard[i].name);
        procedure->formals = arena_new_list(program->arena);
        while (*++letter) {
            AlgolEntity *formal = ARENA_NEW(program->arena, AlgolEntity, 1);
            procedure->assigns_last = g_ascii_islower(*letter);
            *formal = (AlgolEntity){.type = get_letter_type(*letter),
                                    .is_formal = true,
                                    .by_value = !procedure->assigns_last};
            g_ptr_array_add(procedure->formals, formal);
        }
    }
}

// `own` maps each name to the last number that was put after it. It may be the file's table.
static const char *make_unique_name(AlgolProgram *program, GHashTable *own, const char *hint) {
    bool ours = g_ascii_strncasecmp(hint, "algol_", strlen("algol_")) == 0;
    char *stem = arena_printf(program->arena, "%s%s", ours ? "the_" : "", hint), *name = stem;
    int number = MAX(GPOINTER_TO_INT(g_hash_table_lookup(own, stem)), 1);
    while (g_hash_table_contains(program->global_names, name) || g_hash_table_contains(own, name))
        name = arena_printf(program->arena, "%s_%d", stem, ++number);
    g_hash_table_insert(own, name, nullptr);
    g_hash_table_insert(own, stem, GINT_TO_POINTER(number));
    return name;
}

const char *algol_new_global_name(AlgolProgram *program, const char *hint) {
    return make_unique_name(program, program->global_names, hint);
}

// All the blocks of a procedure share one C function. Names that are made for the file later on
// must not be hidden by these, so they are added to it in the end.
static void name_locals(AlgolProgram *program, const AlgolEntity *procedure, GPtrArray *all) {
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (AlgolScope *, scope, procedure->scopes)
        EACH (AlgolEntity *, entity, scope->entities)
            if (!entity->c_name) {
                entity->c_name = make_unique_name(program, own, entity->name.text);
                g_ptr_array_add(all, (char *)entity->c_name);
            }
}

void algol_choose_c_names(AlgolProgram *program) {
    Arena *arena = program->arena;
    program->global_names = arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                        (GDestroyNotify)g_hash_table_unref);
    for (char **word = arena_adopt(arena, g_strsplit(taken, " ", 0), (GDestroyNotify)g_strfreev);
         *word; word++)
        g_hash_table_insert(program->global_names, *word, nullptr);
    EACH_INDEXED (AlgolEntity *, procedure, procedure_index, program->procedures) {
        procedure->c_name =
            procedure_index ? algol_new_global_name(program, procedure->name.text) : "main";
        EACH (AlgolScope *, scope, procedure->scopes)
            EACH (AlgolEntity *, entity, scope->entities)
                if (entity->is_own)
                    entity->c_name = algol_new_global_name(program, entity->name.text);
    }
    GPtrArray *locals = arena_new_list(arena);
    EACH (AlgolEntity *, procedure, program->procedures)
        name_locals(program, procedure, locals);
    EACH (char *, name, locals)
        g_hash_table_insert(program->global_names, name, nullptr);
}
