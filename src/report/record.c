// Writes the plan down in the names of the source.
#include "report/record.h"

#include "layout/layout.h"
#include "lower/lower.h"
#include "support/diag.h"
#include "support/process.h"

#include <string.h>

static const char *const area_names[] = {"work", "task", "pool"};

typedef struct {
    const IrProgram *program;
    const ProgramLayout *layout;
} RecordWriter;

static bool is_cycle_block(const RecordWriter *writer, const PlannedFunction *function,
                           const FrameSlot *slot) {
    return function->cycle && slot == &layout_get_cycle(writer->layout, function->cycle)->block;
}

static bool is_live_across(const RecordWriter *writer, const FrameSlot *slot,
                           const CallSite *site) {
    return site->kind != SITE_TAIL &&
           layout_is_live_at(slot, layout_get_call(writer->layout, site)->position);
}

static bool may_suspend(const CallSite *site) {
    return site->kind == SITE_SUSPEND || (site->callee && site->callee->suspends);
}

static json_t *describe_wait(const RecordWriter *writer, const CallSite *site) {
    Origin origin = record_find_origin(writer->program->ir, site->call);
    const char *call = origin.inlined_call           ? origin.inlined_call
                       : !site->callee               ? "ns_suspend"
                       : site->callee->is_dispatcher ? "a call through a pointer"
                                                     : site->callee->name;
    return json_pack("{so so}", "call", field_from_string(call), "place",
                     record_location(origin.location ? origin.location : site->location));
}

// `first` is the call site to name if it can suspend.
static json_t *describe_suspension(const RecordWriter *writer, const PlannedFunction *function,
                                   const FrameSlot *slot, const CallSite *first) {
    if (slot->area != AREA_TASK || is_cycle_block(writer, function, slot))
        return json_null();
    if (first && may_suspend(first))
        return describe_wait(writer, first);
    EACH (CallSite *, site, function->sites)
        if (may_suspend(site) && is_live_across(writer, slot, site))
            return describe_wait(writer, site);
    return json_null();
}

static json_t *describe_slot(const RecordWriter *writer, const PlannedFunction *function,
                             const FrameSlot *slot, const CallSite *site) {
    bool is_block = is_cycle_block(writer, function, slot);
    return json_pack("{so so ss sI sI so}", "name",
                     field_from_string(is_block ? "(activations of the cycle)" : slot->name),
                     "place", record_location(is_block ? function->location : slot->location),
                     "area", area_names[slot->area], "offset", (json_int_t)slot->offset, "bytes",
                     (json_int_t)slot->size, "kept_by",
                     describe_suspension(writer, function, slot, site));
}

// The indices of the slots that are live at a position. The block of a cycle comes after the rest.
static json_t *list_live_slots(const RecordWriter *writer, const PlannedFunction *function,
                               uint64_t position, uint64_t *bytes) {
    json_t *live = json_array();
    *bytes = 0;
    EACH_INDEXED (FrameSlot *, slot, slot_index, layout_get_frame(writer->layout, function)->slots)
        if (layout_is_live_at(slot, position)) {
            json_array_append_new(live, json_integer(slot_index));
            *bytes += slot->size;
        }
    if (function->cycle && layout_get_cycle(writer->layout, function->cycle)->block.size)
        json_array_append_new(live,
                              json_integer(layout_get_frame(writer->layout, function)->slots->len));
    return live;
}

// Each callee is listed once, with what is live across the call of it that keeps the most.
static json_t *describe_calls(const RecordWriter *writer, const PlannedFunction *function) {
    json_t *calls = json_array();
    g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
    EACH (CallSite *, site, function->sites) {
        if (site->kind == SITE_SETJMP)
            continue;
        json_t *call = g_hash_table_lookup(listed, site->callee);
        if (!call) {
            call = json_pack("{so si}", "function",
                             site->callee ? json_integer((json_int_t)site->callee->index)
                                          : json_null(),
                             "bytes", -1);
            json_array_append_new(calls, call);
            g_hash_table_insert(listed, site->callee, call);
        }
        uint64_t bytes;
        g_autoptr(json_t) live = list_live_slots(
            writer, function,
            site->kind == SITE_TAIL ? UINT64_MAX : layout_get_call(writer->layout, site)->position,
            &bytes);
        if ((json_int_t)bytes > field_get_integer(call, "bytes"))
            json_object_update_new(call,
                                   json_pack("{sI sO}", "bytes", (json_int_t)bytes, "live", live));
    }
    return calls;
}

static int compare_changes(const void *left, const void *right) {
    const int64_t *a = left, *b = right;
    return a[0] != b[0] ? (a[0] > b[0]) - (a[0] < b[0]) : (a[1] > b[1]) - (a[1] < b[1]);
}

// The slots at the position where most bytes of the function's own are live.
static json_t *list_peak_slots(const RecordWriter *writer, const PlannedFunction *function) {
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(int64_t[2]));
    EACH (FrameSlot *, slot, layout_get_frame(writer->layout, function)->slots)
        for (guint i = 0; i < slot->live->len; i++) {
            Interval span = g_array_index(slot->live, Interval, i);
            int64_t both[2][2] = {{span.from, slot->size}, {MIN(span.to, INT64_MAX), -slot->size}};
            g_array_append_vals(changes, both, 2);
        }
    g_array_sort(changes, compare_changes);
    int64_t now = 0, peak = 0;
    uint64_t position = UINT64_MAX, bytes;
    for (guint i = 0; i < changes->len; i++) {
        const int64_t *change = &g_array_index(changes, int64_t, 2 * i);
        now += change[1];
        position = now > peak ? (uint64_t)change[0] : position;
        peak = MAX(peak, now);
    }
    return list_live_slots(writer, function, position, &bytes);
}

static const char *get_name(const PlannedFunction *function) {
    return function->is_dispatcher ? "(pointer)" : function->name;
}

// A slot in a task's memory may be live across several suspensions. `kept_by` names only one.
static void add_waits(const RecordWriter *writer, const PlannedFunction *function,
                      const FrameSlot *slot, json_t *json) {
    constexpr int MAX_LISTED_WAITS = 8;
    json_t *waits = json_array();
    int count = 0;
    EACH (CallSite *, site, function->sites)
        if (may_suspend(site) && is_live_across(writer, slot, site) && ++count <= MAX_LISTED_WAITS)
            json_array_append_new(waits, describe_wait(writer, site));
    json_object_update_new(json, json_pack("{so si}", "waits", waits, "wait_count", count));
}

static json_t *describe_function(const RecordWriter *writer, const PlannedFunction *function) {
    json_t *slots = json_array();
    EACH (FrameSlot *, slot, layout_get_frame(writer->layout, function)->slots) {
        json_t *json = describe_slot(writer, function, slot, nullptr);
        if (slot->area == AREA_TASK)
            add_waits(writer, function, slot, json);
        json_array_append_new(slots, json);
    }
    if (function->cycle && layout_get_cycle(writer->layout, function->cycle)->block.size)
        json_array_append_new(
            slots,
            describe_slot(writer, function,
                          &layout_get_cycle(writer->layout, function->cycle)->block, nullptr));
    return json_pack(
        "{so sI so sb so sI sI so so so}", "name", field_from_string(get_name(function)),
        "instructions", (json_int_t)function->size, "place", record_location(function->location),
        "suspends", function->suspends, "cycle",
        function->cycle ? json_integer((json_int_t)function->cycle->index) : json_null(),
        "work_bytes", (json_int_t)layout_get_frame(writer->layout, function)->uses[AREA_WORK].size,
        "task_bytes", (json_int_t)layout_get_frame(writer->layout, function)->uses[AREA_TASK].size,
        "slots", slots, "fullest", list_peak_slots(writer, function), "calls",
        describe_calls(writer, function));
}

static json_t *describe_area(const RecordWriter *writer, const PlannedFunction *function,
                             FrameArea area) {
    json_t *slots = json_array(), *names = json_array();
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    g_autoptr(GArray) live_slots = layout_find_worst_case(writer->layout, function, area, chain);
    for (guint i = 0; i < live_slots->len; i++) {
        LiveSlot live = g_array_index(live_slots, LiveSlot, i);
        json_t *slot = describe_slot(writer, live.function, live.slot, live.site);
        json_object_set_new(slot, "function", field_from_string(get_name(live.function)));
        json_array_append_new(slots, slot);
    }
    EACH (PlannedFunction *, link, chain)
        if (link == function || layout_get_frame(writer->layout, link)->uses[area].floor)
            json_array_append_new(names, field_from_string(get_name(link)));
    const FrameFootprint *use = &layout_get_frame(writer->layout, function)->uses[area];
    return json_pack("{ss sI sI so so}", "area", area_names[area], "planned", (json_int_t)use->size,
                     "floor", (json_int_t)use->floor, "chain", names, "deepest", slots);
}

static json_t *describe_entry(const RecordWriter *writer, const ProgramEntry *entry) {
    FrameArea area = entry->is_task ? AREA_TASK : AREA_WORK, other = AREA_TASK - area;
    json_t *json =
        json_pack("{so ss so sI}", "name", field_from_string(entry->symbol->name), "kind",
                  entry->is_task     ? "task"
                  : entry->is_static ? "static"
                                     : "entry",
                  "place", record_location(entry->function->location), "function",
                  (json_int_t)entry->function->index);
    json_object_update_new(json, describe_area(writer, entry->function, area));
    bool uses_other = layout_get_frame(writer->layout, entry->function)->uses[other].floor > 0;
    json_object_set_new(json, "other_area",
                        uses_other ? describe_area(writer, entry->function, other) : json_null());
    return json;
}

static json_t *describe_cycle(const RecordWriter *writer, const CallCycle *cycle) {
    json_t *names = json_array();
    EACH (PlannedFunction *, member, cycle->members)
        if (!member->is_dispatcher)
            json_array_append_new(names, field_from_string(member->name));
    const CycleLayout *layout = layout_get_cycle(writer->layout, cycle);
    return json_pack("{so so sI sI}", "functions", names, "depth",
                     layout->depth ? json_integer((json_int_t)layout->depth) : json_null(),
                     "activation_bytes", (json_int_t)layout->largest_frame, "bytes",
                     (json_int_t)layout->block.size);
}

// For the gdb extension: for each function, the slots that are live across each of its calls.
static json_t *describe_call_sites(const RecordWriter *writer) {
    json_t *functions = json_array();
    EACH (const PlannedFunction *, function, writer->program->functions) {
        json_t *sites = json_array();
        uint64_t bytes;
        EACH (const CallSite *, site, function->sites)
            json_array_append_new(
                sites, json_pack("[o o]", record_location(site->location),
                                 list_live_slots(writer, function,
                                                 layout_get_call(writer->layout, site)->position,
                                                 &bytes)));
        json_array_append_new(functions, sites);
    }
    return functions;
}

static bool is_listed(const ProgramEntry *entry) {
    return entry->is_task || entry->symbol->escapes;
}

void record_plan(json_t *record, const ProgramLayout *layout) {
    const IrProgram *program = layout->program;
    RecordWriter writer = {program, layout};
    json_t *entries = json_array(), *cycles = json_array(), *natives = json_array();
    json_t *functions = json_array(), *planned = json_array();
    EACH (const CallCycle *, cycle, program->cycles)
        json_array_append_new(cycles, describe_cycle(&writer, cycle));
    EACH (PlannedFunction *, function, program->functions)
        json_array_append_new(functions, describe_function(&writer, function));
    EACH (ProgramEntry *, entry, program->entries)
        if (is_listed(entry))
            json_array_append_new(entries, describe_entry(&writer, entry));
    EACH (const FunctionSymbol *, symbol, program->symbols)
        if (!g_str_has_prefix(symbol->name, "ns."))
            json_array_append_new(symbol->is_planned ? planned : natives,
                                  json_pack("{so ss}", "name", field_from_string(symbol->name),
                                            "reason", symbol->reason));
    json_object_update_new(record,
                           json_pack("{so so so so so}", "planned", planned, "entries", entries,
                                     "cycles", cycles, "native", natives, "functions", functions));
    if (program->settings->debug)
        json_object_set_new(record, "call_sites", describe_call_sites(&writer));
}

static void add_sizes(json_t *record, const ProgramLayout *layout, const EntryBlock *blocks) {
    const IrProgram *program = layout->program;
    uint64_t frame_bytes = 0;
    size_t listed = 0;
    EACH (ProgramEntry *, entry, program->entries) {
        uint64_t block = blocks[entry->index].size;
        frame_bytes += entry->is_static ? block : 0;
        if (is_listed(entry))
            json_object_set_new(
                json_array_get(json_object_get(record, "entries"), listed++), "bytes",
                json_integer(
                    (json_int_t)(entry->is_task ? layout_get_task(layout, entry).size : block)));
    }
    json_t *uses = json_pack("{ss}", STATIC_FRAMES, "frames");
    EACH (const StaticTaskMemory *, memory, layout->static_memories)
        json_object_set_new(uses, memory->name, json_string("tasks"));
    json_object_update_new(record, json_pack("{si sI so}", "version", RECORD_VERSION, "frame_bytes",
                                             (json_int_t)frame_bytes, "symbol_uses", uses));
}

void record_embed(json_t *record, const ProgramLayout *layout, const EntryBlock *blocks) {
    const IrProgram *program = layout->program;
    add_sizes(record, layout, blocks);
    const char *path = scratch_get_path("record.json");
    if (json_dump_file(record, path, JSON_COMPACT))
        diag_fatal(EXIT_REJECTED, "cannot write '%s'", path);
    g_autofree char *quoted = g_strescape(path, nullptr);
    const char *assembly = arena_printf(program->ir->arena,
                                        ".pushsection " RECORD_SECTION
                                        ",\"\",%%progbits\n.incbin \"%s\"\n.byte 0\n.popsection",
                                        quoted);
    LLVMAppendModuleInlineAsm(program->ir->module, assembly, strlen(assembly));
}
