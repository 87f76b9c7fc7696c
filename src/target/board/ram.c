// Adds up each region of RAM in linked firmware, with the stack that `check` proves.
#include "support/elf/ram.h"

#include "check/check.h"
#include "support/array.h"
#include "support/diag.h"
#include "target/board/internal.h"

#include <inttypes.h>
#include <string.h>

typedef enum : unsigned char {
    USE_DATA,
    USE_BSS,
    USE_FRAMES,
    USE_TASKS,
    USE_STACK,
    USE_COUNT,
} RamUse;

static const char *const use_names[USE_COUNT] = {"data", "bss", "frames", "tasks", "stack"};

// Attributes are written as in `xrw !i`, where those after the `!` are negated.
static bool is_read_only(const char *attributes) {
    return attributes && *attributes && *attributes != '!' && !strchr(attributes, 'w');
}

// GNU ld's map lists the script's regions, and then `*default*`, which spans all addresses.
static GArray *read_regions(const Cross *cross, const char *map) {
    GArray *regions = arena_new_array(cross->arena, sizeof(RamRegion));
    g_autofree char *text = nullptr;
    char *end =
        g_file_get_contents(map, &text, nullptr, nullptr) ? strstr(text, "\n*default*") : nullptr;
    if (end) {
        *end = 0;
        g_auto(GStrv) lines = g_strsplit(g_strrstr(text, "\n\n"), "\n", -1);
        for (char **line = lines; *line; line++) {
            g_auto(GStrv) fields = g_regex_split_simple("\\s+", *line, 0, 0);
            if (g_strv_length(fields) >= 3 && g_str_has_prefix(fields[1], "0x"))
                ARRAY_ADD(regions, RamRegion, .name = arena_printf(cross->arena, "%s", fields[0]),
                          .start = g_ascii_strtoull(fields[1], nullptr, 16),
                          .size = g_ascii_strtoull(fields[2], nullptr, 16),
                          .is_read_only = is_read_only(fields[3]));
        }
    }
    ARRAY_ADD(regions, RamRegion, .name = "RAM", .size = RAM_ALL_ADDRESSES);
    return regions;
}

// Moves the named variables of `region` from data or bss to `use`.
static void count_symbols(const Image *image, GArray *regions, const RamRegion *region,
                          const GPtrArray *names, RamUse use, uint64_t bytes[USE_COUNT]) {
    EACH (const char *, name, names) {
        const ImageSymbol *symbol = image_find_symbol_named(image, name);
        const ImageSection *section = symbol ? image_find_section(image, symbol->address) : nullptr;
        if (!section || ram_find_region(regions, section->address) != region)
            continue;
        uint64_t *section_bytes = &bytes[section->bytes ? USE_DATA : USE_BSS];
        uint64_t size = MIN(symbol->size, *section_bytes);
        *section_bytes -= size;
        bytes[use] += size;
    }
}

static bool is_stack_bounded(const Cross *cross, const Check *check) {
    return check_is_complete(check) && !cross->guarded_functions->len;
}

// Returns the region's total.
static uint64_t print_region(const Cross *cross, const Check *check, GArray *regions,
                             const RamRegion *region, bool has_stack) {
    uint64_t bytes[USE_COUNT] = {region->data_bytes, region->bss_bytes,
                                 [USE_STACK] = has_stack ? check_get_stack_bytes(check) : 0};
    uint64_t total = region->data_bytes + region->bss_bytes + bytes[USE_STACK];
    if (!total && !has_stack)
        return 0;
    count_symbols(check_get_image(check), regions, region, cross->frame_symbols, USE_FRAMES, bytes);
    count_symbols(check_get_image(check), regions, region, cross->task_symbols, USE_TASKS, bytes);
    const char *qualifier = has_stack && !is_stack_bounded(cross, check) ? "at least " : "";
    fprintf(stderr, "%s:", region->name);
    for (RamUse use = 0; use < USE_COUNT; use++)
        fprintf(stderr, " %s%s%" PRIu64 " %s", use ? "+ " : "", use == USE_STACK ? qualifier : "",
                bytes[use], use_names[use]);
    fprintf(stderr, " = %s%" PRIu64, qualifier, total);
    if (region->size != RAM_ALL_ADDRESSES)
        fprintf(stderr, " of %" PRIu64, region->size);
    fputs(" bytes\n", stderr);
    return total;
}

// If the file does not give the stack's top, the stack is assumed to follow the last section.
static const RamRegion *find_stack_region(const Check *check, GArray *regions) {
    const GArray *sections = check_get_image(check)->sections;
    uint32_t top = check_get_stack_top(check);
    return ram_find_region(
        regions, top ? top - 1 : g_array_index(sections, ImageSection, sections->len - 1).address);
}

static bool has_growing_heap(const Image *image) {
    return image_find_symbol_named(image, "sbrk") || image_find_symbol_named(image, "_sbrk") ||
           image_find_symbol_named(image, "__brkval");
}

static bool meets_limit(const Cross *cross, const Check *check, uint64_t total, uint64_t max_ram) {
    if (total > max_ram)
        diag_error(nullptr, "the program needs %" PRIu64 " bytes of RAM, but --max-ram is %" PRIu64,
                   total, max_ram);
    else if (cross->guarded_functions->len)
        diag_error(nullptr, "--max-ram needs a declared depth for the recursion of '%s'",
                   (char *)cross->guarded_functions->pdata[0]);
    else if (!check_is_complete(check))
        diag_error(nullptr, "--max-ram needs a complete bound on the stack");
    return total <= max_ram && is_stack_bounded(cross, check);
}

// Between two checks of the floor, the stack grows by no more than its bound with two activations
// of each guarded cycle. These facts are not true of the program, so they stay out of its file.
static Facts *add_guard_facts(const Cross *cross, const Facts *facts) {
    g_autoptr(GString) text = g_string_new("");
    EACH (const char *, name, cross->guarded_functions)
        g_string_append_printf(text, "recursion %s 2\n", name);
    EACH (const char *, name, cross->unbounded_tasks)
        g_string_append_printf(text, "task %s %d\n", name, INT32_MAX);
    return facts_add_defaults(facts, text->str, text->len);
}

// A stack with no bound shares the free space with the heap.
static RamLimits divide_free_space(const Cross *cross, const Check *check, uint64_t stack_limit,
                                   uint64_t free_bytes) {
    uint64_t heap_bytes = is_stack_bounded(cross, check) ? free_bytes : free_bytes / 2;
    bool has_heap = has_growing_heap(check_get_image(check));
    if (has_heap)
        diag_note(nullptr,
                  cross->has_custom_startup
                      ? "malloc's heap is not counted: keep it within %" PRIu64
                        " bytes, or use <nostack/heap.h>"
                      : "malloc's heap has the %" PRIu64 " bytes that are left",
                  heap_bytes);
    if (!check_get_stack_top(check))
        return (RamLimits){};
    return (RamLimits){.heap_end = stack_limit + heap_bytes,
                       .stack_floor = stack_limit + (has_heap ? heap_bytes : 0),
                       .stack_margin = check_get_stack_bytes(check)};
}

bool ram_check(const Cross *cross, const char *elf, const char *map, uint64_t max_ram,
               const char *facts_path, RamLimits *limits) {
    g_autoptr(Facts) user_facts = facts_load(facts_path),
                     facts = add_guard_facts(cross, user_facts);
    g_autoptr(GError) error = nullptr;
    g_autoptr(Check) check = check_file(elf, facts ? facts : user_facts, &error);
    if (cross->guarded_functions->len && !(check && check_get_stack_top(check)))
        diag_warning(nullptr,
                     "the stack's position is unknown, so recursion is not checked at run time");
    if (!check) {
        const char *reason =
            error->message + (g_str_has_prefix(error->message, elf) ? strlen(elf) + 2 : 0);
        (max_ram ? diag_error : diag_warning)(nullptr, "RAM cannot be added up: %s", reason);
        return !max_ram;
    }
    if (!check_is_complete(check)) {
        diag_warning(nullptr, "the bound on the stack is not complete:");
        check_print_reasons(check, stderr);
    }
    GArray *regions = read_regions(cross, map);
    if (check_diagnose_overflows(check))
        return false;
    uint32_t stack_top = check_get_stack_top(check);
    uint64_t stack_limit = ram_measure(check_get_image(check), regions, stack_top);
    uint64_t stack_bytes = check_get_stack_bytes(check), total = 0;
    const RamRegion *stack_region = find_stack_region(check, regions);
    for (guint i = 0; i < regions->len; i++) {
        const RamRegion *region = &g_array_index(regions, RamRegion, i);
        total += print_region(cross, check, regions, region, region == stack_region);
    }
    uint64_t capacity =
        stack_top ? stack_top - stack_limit
                  : stack_region->size - stack_region->data_bytes - stack_region->bss_bytes;
    if (stack_bytes > capacity) {
        diag_error(nullptr,
                   "the program does not fit in '%s': the stack needs %" PRIu64
                   " bytes, and %" PRIu64 " are left for it",
                   stack_region->name, stack_bytes, capacity);
        return false;
    }
    if (max_ram && !meets_limit(cross, check, total, max_ram))
        return false;
    *limits =
        divide_free_space(cross, check, stack_limit,
                          MIN(capacity - stack_bytes, max_ram ? max_ram - total : UINT64_MAX));
    return true;
}
