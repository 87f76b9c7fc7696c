// The heap, which grows up from the end of the data towards the stack. It serves malloc and save
// areas. Its metadata is kept outside the machine's memory, so a block costs only its own cells.
#include "lab/machine/internal.h"

static int compare_addresses(const void *left, const void *right, void *) {
    return GPOINTER_TO_INT(left) - GPOINTER_TO_INT(right);
}

void heap_init(LabMachine *machine) {
    machine->heap = (MachineHeap){
        .top = machine->assembly->code_cells + machine->assembly->data_cells,
        .blocks = g_tree_new_full(compare_addresses, nullptr, nullptr, g_free),
        .free_list =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref),
    };
}

void heap_destroy(LabMachine *machine) {
    g_tree_unref(machine->heap.blocks);
    g_hash_table_unref(machine->heap.free_list);
}

// Large sizes are rounded up by at most an eighth, so that freed blocks are reused.
static int get_size_class(int cells) {
    int step = 1;
    while (cells > 32 && cells / step >= 16)
        step *= 2;
    return (cells + step - 1) / step * step;
}

static GArray *get_free_list(MachineHeap *heap, int cells) {
    void *key = GINT_TO_POINTER(get_size_class(cells));
    GArray *free_list = g_hash_table_lookup(heap->free_list, key);
    if (!free_list)
        g_hash_table_insert(heap->free_list, key,
                            free_list = g_array_new(false, false, sizeof(int)));
    return free_list;
}

static int take_cells(LabMachine *machine, uint64_t cells, bool is_area) {
    MachineHeap *heap = &machine->heap;
    GArray *free_list = cells < (uint64_t)machine->size ? get_free_list(heap, cells) : nullptr;
    if (free_list && free_list->len) {
        int address = g_array_index(free_list, int, free_list->len - 1);
        g_array_set_size(free_list, free_list->len - 1);
        return address;
    }
    if (!free_list ||
        heap->top + get_size_class(cells) > MIN(machine->registers[REGISTER_SP], machine->size))
        machine_fault(machine,
                      "overflow: not enough memory for %s of %" PRIu64 " cells; "
                      "--memory enlarges it",
                      is_area ? "a save area" : "a block", cells);
    heap->top += get_size_class(cells);
    return heap->top - get_size_class(cells);
}

int heap_allocate(LabMachine *machine, uint64_t cells, bool is_area) {
    MachineHeap *heap = &machine->heap;
    MachineCosts *costs = &machine->costs;
    cells = MAX(cells, 1);
    int address = take_cells(machine, cells, is_area);
    HeapBlock *block = g_new(HeapBlock, 1);
    *block = (HeapBlock){.address = address, .cells = cells, .is_area = is_area};
    if (machine->statement)
        block->allocated_at = machine->statement->source;
    g_tree_insert(heap->blocks, GINT_TO_POINTER(address), block);
    memset(machine->flags + address, 0, cells);
    if (is_area) {
        heap->area_cells += cells;
        costs->peak_stack = MAX(costs->peak_stack, heap->area_cells);
    } else {
        machine->flags[address] = CELL_BLOCK;
        heap->program_cells += cells;
        machine_report(machine,
                       (MachineEvent){.kind = EVENT_ALLOCATE, .address = address, .size = cells});
    }
    return address;
}

HeapBlock *heap_get_block(LabMachine *machine, int64_t address) {
    bool inside = address >= 0 && address < machine->heap.top;
    HeapBlock *block =
        inside ? g_tree_lookup(machine->heap.blocks, GINT_TO_POINTER(address)) : nullptr;
    if (!block)
        machine_fault(machine, "bad address: %s",
                      inside && machine->flags[address] & CELL_FREED
                          ? "this block has been freed already"
                          : "this is not the start of an allocated block");
    return block;
}

void heap_release(LabMachine *machine, int64_t address) {
    MachineHeap *heap = &machine->heap;
    HeapBlock *block = heap_get_block(machine, address);
    g_array_append_val(get_free_list(heap, block->cells), block->address);
    if (block->is_area) {
        heap->area_cells -= block->cells;
    } else {
        heap->program_cells -= block->cells;
        memset(machine->flags + address, CELL_FREED, block->cells);
        machine_report(machine, (MachineEvent){.kind = EVENT_FREE, .address = address});
    }
    g_tree_remove(heap->blocks, GINT_TO_POINTER(address));
}

// Conservative: every cell whose value lies in a block counts as a pointer.
static void mark_reachable(LabMachine *machine, int first, int cells, GPtrArray *reached) {
    for (int cell = MAX(first, 0); cell < MIN(first + cells, machine->cell_count); cell++) {
        int target = isa_pointer_to_bytes(machine->cells[cell]) / CELL_BYTES;
        if (!target || target >= machine->heap.top)
            continue;
        GTree *blocks = machine->heap.blocks;
        GTreeNode *node = g_tree_upper_bound(blocks, GINT_TO_POINTER(target));
        node = node ? g_tree_node_previous(node) : g_tree_node_last(blocks);
        HeapBlock *block = node ? g_tree_node_value(node) : nullptr;
        if (block && !block->reached && target < block->address + block->cells) {
            block->reached = true;
            g_ptr_array_add(reached, block);
        }
    }
}

static void mark_reachable_from_regions(LabMachine *machine, const GArray *regions,
                                        const LabActivation *activation, GPtrArray *reached) {
    for (guint i = 0; i < regions->len; i++) {
        const AsmRegion *region = &g_array_index(regions, AsmRegion, i);
        if (region->kind <= REGION_LOCAL || region->kind == REGION_GLOBAL)
            mark_reachable(machine, region_get_address(region, activation), region->cells, reached);
    }
}

// What main still held when it returned is not reported: the program is over by then.
void heap_report_leaks(LabMachine *machine) {
    if (!machine->heap.program_cells || !machine->assembly->compiled)
        return;
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    mark_reachable_from_regions(machine, machine->assembly->globals, &machine->checker.outermost,
                                reached);
    mark_reachable_from_regions(machine, machine->checker.outermost.instance->regions,
                                &machine->checker.outermost, reached);
    for (guint i = 0; i < machine->checker.activations->len; i++) {
        const LabActivation *activation =
            &g_array_index(machine->checker.activations, LabActivation, i);
        mark_reachable_from_regions(machine, activation->instance->regions, activation, reached);
    }
    for (guint i = 0; i < reached->len; i++) {
        const HeapBlock *block = reached->pdata[i];
        mark_reachable(machine, block->address, block->cells, reached);
    }
    for (GTreeNode *node = g_tree_node_first(machine->heap.blocks); node;
         node = g_tree_node_next(node)) {
        const HeapBlock *block = g_tree_node_value(node);
        if (!block->reached && block->holder)
            machine_warn_at(machine, block->holder_site,
                            "leak: '%s' of %s goes with its frame, but the block it points to, "
                            "allocated at line %d, is never freed",
                            block->holder->name, block->holder_instance->name,
                            block->allocated_at.line);
    }
}
