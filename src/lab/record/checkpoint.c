// Collects the net effect of the steps between two windows, which the page applies as one step.
#include "lab/record/internal.h"

typedef struct {
    int cell_count, writer;
} NewBlock;

struct Checkpoint {
    int cells_per_writer;
    MachineCosts start;
    guint start_depth, min_depth;
    int64_t output_bytes;
    int *writers;          // by address: 1 + the address of the last instruction to write it, or 0
    GArray *written;       // int: the addresses that have a writer
    GArray *freed;         // int: the blocks that the page knows and that are gone
    GHashTable *allocated; // address -> NewBlock
};

Checkpoint *checkpoint_new(const LabMachine *machine, int cells_per_writer) {
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint =
        (Checkpoint){.cells_per_writer = cells_per_writer,
                     .writers = g_new0(int, machine->cell_count),
                     .written = ARRAY_OF(int),
                     .freed = ARRAY_OF(int),
                     .allocated = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
    return checkpoint;
}

void checkpoint_free(Checkpoint *checkpoint) {
    g_hash_table_unref(checkpoint->allocated);
    g_array_unref(checkpoint->freed);
    g_array_unref(checkpoint->written);
    g_free(checkpoint->writers);
    g_free(checkpoint);
}

void checkpoint_begin(Checkpoint *checkpoint, const LabMachine *machine) {
    checkpoint->start = machine->costs;
    checkpoint->start_depth = checkpoint->min_depth = machine->checker.activations->len;
    checkpoint->output_bytes = 0;
}

void checkpoint_add(Checkpoint *checkpoint, const LabMachine *machine, MachineEvent event) {
    int writer = MIN(machine->pc, machine->assembly->code_cells);
    void *key = GINT_TO_POINTER(event.address);
    switch (event.kind) {
    case EVENT_WRITE:
        if (!checkpoint->writers[event.address])
            g_array_append_val(checkpoint->written, event.address);
        checkpoint->writers[event.address] = writer + 1;
        break;
    case EVENT_OUTPUT:
    case EVENT_ERROR:
        checkpoint->output_bytes += event.size;
        break;
    case EVENT_RETURN:
        checkpoint->min_depth = MIN(checkpoint->min_depth, machine->checker.activations->len);
        break;
    case EVENT_ALLOCATE:
        g_hash_table_insert(checkpoint->allocated, key,
                            g_memdup2(&(NewBlock){event.size, writer}, sizeof(NewBlock)));
        break;
    case EVENT_FREE:
        if (!g_hash_table_remove(checkpoint->allocated, key))
            g_array_append_val(checkpoint->freed, event.address);
        break;
    default:
        break;
    }
}

static int compare_addresses(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

// Where an instruction wrote too many cells, the lowest and the highest are kept: the ends of an
// array, or the outermost and the innermost frames.
static void encode_cells(Checkpoint *checkpoint, const LabMachine *machine, EventEncoder *encoder) {
    GArray *written = checkpoint->written;
    int code_cells = machine->assembly->code_cells, half = checkpoint->cells_per_writer / 2;
    g_autofree int *before = g_new0(int, code_cells + 1), *after = g_new0(int, code_cells + 1);
    g_array_sort(written, compare_addresses);
    for (guint i = 0; i < written->len; i++)
        after[checkpoint->writers[g_array_index(written, int, i)] - 1]++;
    for (guint i = 0; i < written->len; i++) {
        int address = g_array_index(written, int, i), writer = checkpoint->writers[address] - 1;
        checkpoint->writers[address] = 0;
        encoder_set_writer(encoder, writer);
        if (before[writer] < half || after[writer] <= half)
            encoder_put_write(encoder, machine, address);
        else
            encoder_put_unknown(encoder, address);
        if (address < code_cells)
            encoder_put_patch(encoder, machine, address);
        before[writer]++;
        after[writer]--;
    }
    g_array_set_size(written, 0);
}

static void encode_heap(Checkpoint *checkpoint, EventEncoder *encoder) {
    g_array_sort(checkpoint->freed, compare_addresses);
    for (guint i = 0; i < checkpoint->freed->len; i++)
        encoder_put_free(encoder, g_array_index(checkpoint->freed, int, i));
    g_array_set_size(checkpoint->freed, 0);

    g_autoptr(GArray) addresses = ARRAY_OF(int);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checkpoint->allocated);
    for (void *key; g_hash_table_iter_next(&iterator, &key, nullptr);)
        ARRAY_ADD(addresses, int, GPOINTER_TO_INT(key));
    g_array_sort(addresses, compare_addresses);
    for (guint i = 0; i < addresses->len; i++) {
        int address = g_array_index(addresses, int, i);
        const NewBlock *block =
            g_hash_table_lookup(checkpoint->allocated, GINT_TO_POINTER(address));
        encoder_set_writer(encoder, block->writer);
        encoder_put_allocation(encoder, address, block->cell_count);
    }
    g_hash_table_remove_all(checkpoint->allocated);
}

void checkpoint_encode(Checkpoint *checkpoint, const LabMachine *machine, EventEncoder *encoder) {
    const GArray *activations = machine->checker.activations;
    encode_cells(checkpoint, machine, encoder);
    encode_heap(checkpoint, encoder);
    encoder_put_output(encoder, checkpoint->output_bytes);
    encoder_put_returns(encoder, checkpoint->start_depth - checkpoint->min_depth);
    for (guint i = checkpoint->min_depth; i < activations->len; i++)
        encoder_put_call(encoder, &g_array_index(activations, LabActivation, i));
    encoder_put_skip(encoder, machine->costs.steps - checkpoint->start.steps,
                     machine->costs.work_steps - checkpoint->start.work_steps);
}
