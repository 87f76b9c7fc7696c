// Decides the convention of each function and call, and whether the program can run with them.
#include "lab/generate/internal.h"

constexpr int MAX_STEPS = 200000;
constexpr int MAX_NAMES = 6;

static bool matches_name(const char *expected, const LabFunction *function) {
    return !expected || (function && g_str_equal(expected, function->name));
}

static bool matches_call(const LabUnit *unit, const ConventionOverride *override,
                         const LabCallSite *site) {
    if (!override->is_call || site->caller == unit->start ||
        !matches_name(override->caller, site->caller))
        return false;
    if (override->line)
        return override->line == site->source.line;
    EACH (LabFunction *, target, site->targets)
        if (matches_name(override->function, target))
            return true;
    return false;
}

static bool matches_function(const LabUnit *unit, const ConventionOverride *override,
                             const LabFunction *function) {
    return !override->is_call && function != unit->start &&
           matches_name(override->function, function);
}

static bool matches_any(const LabUnit *unit, const ConventionOverride *override) {
    EACH (LabFunction *, function, unit->functions) {
        if (matches_function(unit, override, function))
            return true;
        EACH (LabCallSite *, site, function->calls)
            if (matches_call(unit, override, site))
                return true;
    }
    return false;
}

const ConventionOverride *choice_find_unused(const LabUnit *unit, const ConventionChoice *choice) {
    for (guint i = 0; i < choice->overrides->len; i++)
        if (!matches_any(unit, &g_array_index(choice->overrides, ConventionOverride, i)))
            return &g_array_index(choice->overrides, ConventionOverride, i);
    return nullptr;
}

// What cannot be copied in, as the target of a pointer cannot, is called like a static function.
static const Convention *get_out_of_line_convention(const Convention *convention) {
    return convention->link == LINK_NONE ? convention_parse("static", nullptr) : convention;
}

static const Convention *get_requested_convention(const Generator *generator,
                                                  const LabCallSite *site) {
    const GArray *overrides = generator->choice->overrides;
    for (guint i = overrides->len; i-- > 0;)
        if (matches_call(generator->unit, &g_array_index(overrides, ConventionOverride, i), site))
            return g_array_index(overrides, ConventionOverride, i).convention;
    return site->targets->len ? get_linkage(generator, site->targets->pdata[0])->chosen
                              : generator->choice->convention;
}

const Convention *choose_for_call(const Generator *generator, const LabCallSite *site) {
    const Convention *requested = get_requested_convention(generator, site);
    if (requested->link != LINK_NONE || (site->callee && !site->callee->cycle))
        return requested;
    return site->targets->len ? get_linkage(generator, site->targets->pdata[0])->convention
                              : get_out_of_line_convention(requested);
}

static void choose_for_function(Generator *generator, const LabFunction *function) {
    Linkage *linkage = get_linkage(generator, function);
    const GArray *overrides = generator->choice->overrides;
    linkage->chosen = generator->choice->convention;
    for (guint i = 0; i < overrides->len; i++)
        if (matches_function(generator->unit, &g_array_index(overrides, ConventionOverride, i),
                             function))
            linkage->chosen = g_array_index(overrides, ConventionOverride, i).convention;
    bool is_start = function == generator->unit->start;
    linkage->convention = is_start ? convention_parse("static", nullptr)
                                   : get_out_of_line_convention(linkage->chosen);
    linkage->has_code = function->address_taken || is_start;
    int64_t cells = 0;
    EACH (LabVariable *, variable, function->variables)
        cells += variable->cells;
    linkage->variable_cells = MIN(cells, MEMORY_LIMIT);
}

static int64_t count_steps(const LabFunction *function) {
    int64_t count = function->code->len;
    EACH (LabCallSite *, site, function->calls)
        count += site->argument_cells;
    return count;
}

// Its callees outside its own cycle have been measured.
static void measure_function(Generator *generator, const LabFunction *function) {
    Linkage *linkage = get_linkage(generator, function);
    linkage->step_count = count_steps(function);
    EACH (LabCallSite *, site, function->calls) {
        bool copied = choose_for_call(generator, site)->link == LINK_NONE;
        EACH (LabFunction *, target, site->targets) {
            Linkage *callee = get_linkage(generator, target);
            if (!function->cycle || target->cycle != function->cycle)
                linkage->level = MAX(linkage->level, callee->level + 1);
            callee->has_code |= !copied;
            if (!copied)
                continue;
            linkage->step_count = MIN(linkage->step_count + callee->step_count, MEMORY_LIMIT);
            int cells = MIN(callee->variable_cells + callee->copy_cells, MEMORY_LIMIT);
            linkage->copy_cells = MAX(linkage->copy_cells, cells);
        }
    }
}

static char *describe_cycle(const LabFunction *function) {
    if (function->cycle->len == 1)
        return g_strdup_printf("%s calls itself", function->name);
    GString *text = g_string_new(nullptr);
    guint count = function->cycle->len, shown = MIN(count, MAX_NAMES);
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(text, "%s%s",
                               !i               ? ""
                               : i + 1 == count ? " and "
                                                : ", ",
                               ((LabFunction *)function->cycle->pdata[i])->name);
    if (shown < count)
        g_string_append_printf(text, " and %u more", count - shown);
    return g_string_free(g_string_append(text, " call each other"), false);
}

static char *check_function(const Generator *generator, const LabFunction *function) {
    const Linkage *linkage = get_linkage(generator, function);
    const Convention *convention = linkage->convention;
    if (convention->variants & VARIANT_PER_LEVEL && linkage->level >= LINK_REGISTERS)
        return g_strdup_printf("the calls below %s nest %d deep, and there are %d link registers",
                               function->name, linkage->level + 1, LINK_REGISTERS);
    if (!function->cycle || !convention_is_static(convention))
        return nullptr;
    g_autofree char *cycle = describe_cycle(function);
    const LabVariable *live_after_recursion = function->live_after_recursion;
    if (convention->link != LINK_STACK)
        return g_strdup_printf("recursion: %s", cycle);
    if (!live_after_recursion)
        return nullptr;
    g_autofree char *what = live_after_recursion->kind == REGION_TEMPORARY
                                ? g_strdup("a partial result")
                                : g_strdup_printf("'%s'", live_after_recursion->name);
    return g_strdup_printf("recursion: %s, and %s %s %s afterwards", cycle, function->name,
                           live_after_recursion->escapes ? "may need" : "needs", what);
}

static char *check_call(const Generator *generator, const LabCallSite *site) {
    const Convention *assumed = choose_for_call(generator, site);
    if (assumed->link == LINK_NONE)
        return nullptr;
    EACH (LabFunction *, target, site->targets) {
        const Convention *real = get_linkage(generator, target)->convention;
        // Only two stack conventions have enough in common to go wrong at run time.
        bool possible = assumed->storage == STORAGE_STACK && real->storage == STORAGE_STACK;
        if (!convention_equal(assumed, real) && !(possible && generator->choice->force))
            return g_strdup_printf("line %d calls %s as %s, but it is %s%s", site->source.line,
                                   target->name, assumed->name, real->name,
                                   possible ? ""
                                            : ", and only stack conventions can be mismatched");
        if (target->cycle && !generator->choice->force && site->callee &&
            get_requested_convention(generator, site)->link == LINK_NONE)
            return g_strdup_printf("recursion: line %d cannot have a copy of %s", site->source.line,
                                   target->name);
    }
    return nullptr;
}

char *choose_conventions(Generator *generator) {
    const LabUnit *unit = generator->unit;
    EACH (LabFunction *, function, unit->functions)
        choose_for_function(generator, function);
    EACH (GPtrArray *, component, unit->components)
        EACH (LabFunction *, function, component)
            measure_function(generator, function);
    char *reason = nullptr;
    int64_t steps = 0;
    EACH (LabFunction *, function, unit->functions) {
        const Linkage *linkage = get_linkage(generator, function);
        steps += linkage->has_code ? linkage->step_count : 0;
        if (!reason && !generator->choice->force && function != unit->start)
            reason = check_function(generator, function);
    }
    EACH (LabFunction *, function, unit->functions)
        EACH (LabCallSite *, site, function->calls)
            reason = reason ? reason : check_call(generator, site);
    if (!reason && steps > MAX_STEPS)
        reason = g_strdup_printf("the code would have more than %d instructions", MAX_STEPS);
    return reason;
}
