// Encodes events for page/run.js: a deflated stream of base-128 numbers, in which each event starts
// with its tag + TAG_LIMIT * its first field. A value is stored as its difference from the last one
// of the same instruction and channel, so that loops and recursion give repeating bytes.
#include "lab/record/internal.h"
#include "support/diag.h"

#define ZLIB_CONST
#include <zlib.h>

constexpr int CHUNK_BYTES = 1 << 16;
// The page holds every write, call and block in memory, and applies up to all of them in one move.
constexpr int MAX_STORED_EVENTS = 4'000'000;

typedef enum {
    TAG_STEP,     // 4 * the distance jumped + the AccumulatorType, or 0 if ACC is unchanged; ACC
    TAG_WRITE,    // 0; the address; the value
    TAG_UNKNOWN,  // 0; the address
    TAG_PATCH,    // the address of an instruction; the index of its new text
    TAG_OUTPUT,   // the number of bytes
    TAG_CALL,     // the index of the function instance; its base
    TAG_RETURN,   // the number of activations
    TAG_ALLOCATE, // the number of cells; the address
    TAG_FREE,     // 0; the address
    TAG_WRITER,   // the address of the instruction that predicts what follows
    TAG_SKIP,     // the number of steps that the next one stands for; how many of those are work
    TAG_LIMIT = 16,
} EventTag;

typedef enum {
    CHANNEL_ACC,
    CHANNEL_ADDRESS,
    CHANNEL_VALUE,
    CHANNEL_BASE, // of an activation or a block
    CHANNEL_COUNT,
} ValueChannel;

struct EventEncoder {
    z_stream deflater;
    GString *pending, *compressed;
    int32_t (*previous)[CHANNEL_COUNT]; // by writer
    int writer, code_cells, pc;
    int64_t acc;
    AccumulatorType acc_type;
    int step_count, write_count, stored_count;
    json_t *texts;
    GHashTable *text_indices;
};

static json_t *encode_base64(const void *bytes, size_t size) {
    g_autofree char *text = g_base64_encode(bytes, size);
    return json_string(text);
}

json_t *record_compress(const char *bytes, size_t size) {
    uLongf length = compressBound(size);
    g_autofree Bytef *compressed = g_malloc(length);
    if (compress(compressed, &length, (const Bytef *)bytes, size) != Z_OK)
        diag_fatal(EXIT_REJECTED, "not enough memory to compress %zu bytes", size);
    return encode_base64(compressed, length);
}

EventEncoder *encoder_new(const Assembly *assembly) {
    EventEncoder *encoder = g_new(EventEncoder, 1);
    *encoder = (EventEncoder){
        .pending = g_string_new(nullptr),
        .compressed = g_string_new(nullptr),
        .previous = g_malloc0_n(assembly->code_cells + 1, sizeof *encoder->previous),
        .code_cells = assembly->code_cells,
        .acc_type = ACC_INTEGER,
        .texts = json_array(),
        .text_indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    if (deflateInit(&encoder->deflater, Z_DEFAULT_COMPRESSION) != Z_OK)
        diag_fatal(EXIT_REJECTED, "not enough memory to compress the recording");
    return encoder;
}

static void deflate_pending(EventEncoder *encoder, int flush) {
    z_stream *deflater = &encoder->deflater;
    deflater->next_in = (const Bytef *)encoder->pending->str;
    deflater->avail_in = encoder->pending->len;
    do {
        Bytef chunk[CHUNK_BYTES];
        deflater->next_out = chunk;
        deflater->avail_out = sizeof chunk;
        deflate(deflater, flush);
        g_string_append_len(encoder->compressed, (char *)chunk, sizeof chunk - deflater->avail_out);
    } while (!deflater->avail_out);
    g_string_truncate(encoder->pending, 0);
}

static void put_number(EventEncoder *encoder, uint64_t number) {
    for (; number >= 128; number >>= 7)
        g_string_append_c(encoder->pending, number | 128);
    g_string_append_c(encoder->pending, number);
}

static uint64_t encode_zigzag(int32_t number) {
    return number < 0 ? 2 * -(int64_t)number - 1 : 2 * (int64_t)number;
}

// In halves, which JavaScript's numbers hold exactly. The upper one is usually only the sign.
static void put_value(EventEncoder *encoder, ValueChannel channel, int64_t value) {
    int32_t *previous = &encoder->previous[encoder->writer][channel];
    bool is_wide = value != (int32_t)value;
    put_number(encoder, 2 * encode_zigzag((uint32_t)value - (uint32_t)*previous) + is_wide);
    if (is_wide)
        put_number(encoder, encode_zigzag(value >> 32));
    *previous = value;
}

static void put_event(EventEncoder *encoder, EventTag tag, uint64_t field) {
    if (encoder->pending->len >= CHUNK_BYTES)
        deflate_pending(encoder, Z_NO_FLUSH);
    put_number(encoder, tag + TAG_LIMIT * field);
    encoder->write_count += tag == TAG_WRITE || tag == TAG_UNKNOWN;
    encoder->stored_count += tag != TAG_STEP && tag != TAG_WRITER && tag != TAG_RETURN;
}

void encoder_set_writer(EventEncoder *encoder, int address) {
    if (address != encoder->writer)
        put_event(encoder, TAG_WRITER, encoder->writer = address);
}

void encoder_put_step(EventEncoder *encoder, const LabMachine *machine, AccumulatorType type) {
    bool has_changed = machine->acc != encoder->acc || type != encoder->acc_type;
    put_event(encoder, TAG_STEP,
              4 * encode_zigzag(machine->pc - encoder->pc - 2) + (has_changed ? type : 0));
    if (has_changed)
        put_value(encoder, CHANNEL_ACC, machine->acc);
    encoder->acc = machine->acc;
    encoder->acc_type = type;
    encoder->pc = machine->pc;
    encoder->writer = MIN(machine->pc, encoder->code_cells);
    encoder->step_count++;
}

void encoder_put_skip(EventEncoder *encoder, int64_t step_count, int64_t work_count) {
    put_event(encoder, TAG_SKIP, step_count);
    put_number(encoder, work_count);
}

void encoder_put_write(EventEncoder *encoder, const LabMachine *machine, int address) {
    put_event(encoder, TAG_WRITE, 0);
    put_value(encoder, CHANNEL_ADDRESS, address);
    put_value(encoder, CHANNEL_VALUE, machine->cells[address]);
}

void encoder_put_unknown(EventEncoder *encoder, int address) {
    put_event(encoder, TAG_UNKNOWN, 0);
    put_value(encoder, CHANNEL_ADDRESS, address);
}

void encoder_put_patch(EventEncoder *encoder, const LabMachine *machine, int address) {
    address -= !machine_get_statement(machine, address);
    char *text = machine_disassemble(machine, address);
    void *index;
    if (!g_hash_table_lookup_extended(encoder->text_indices, text, nullptr, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(encoder->texts));
        json_array_append_new(encoder->texts, json_string(text));
    }
    g_hash_table_insert(encoder->text_indices, text, index);
    put_event(encoder, TAG_PATCH, address);
    put_number(encoder, GPOINTER_TO_SIZE(index));
}

void encoder_put_output(EventEncoder *encoder, int64_t byte_count) {
    put_event(encoder, TAG_OUTPUT, byte_count);
}

void encoder_put_call(EventEncoder *encoder, const LabActivation *activation) {
    put_event(encoder, TAG_CALL, activation->instance->index);
    put_value(encoder, CHANNEL_BASE, activation->base);
}

void encoder_put_returns(EventEncoder *encoder, int count) {
    put_event(encoder, TAG_RETURN, count);
}

void encoder_put_allocation(EventEncoder *encoder, int address, int cell_count) {
    put_event(encoder, TAG_ALLOCATE, cell_count);
    put_value(encoder, CHANNEL_BASE, address);
}

void encoder_put_free(EventEncoder *encoder, int address) {
    put_event(encoder, TAG_FREE, 0);
    put_value(encoder, CHANNEL_BASE, address);
}

bool encoder_is_full(const EventEncoder *encoder, size_t max_bytes) {
    return encoder->compressed->len > max_bytes || encoder->stored_count > MAX_STORED_EVENTS;
}

json_t *encoder_finish(EventEncoder *encoder) {
    deflate_pending(encoder, Z_FINISH);
    deflateEnd(&encoder->deflater);
    json_t *recording =
        json_pack("{s:o, s:o, s:i, s:i}", "stream",
                  encode_base64(encoder->compressed->str, encoder->compressed->len), "texts",
                  encoder->texts, "positions", encoder->step_count, "writes", encoder->write_count);
    g_hash_table_unref(encoder->text_indices);
    g_string_free(encoder->pending, true);
    g_string_free(encoder->compressed, true);
    g_free(encoder->previous);
    g_free(encoder);
    return recording;
}
