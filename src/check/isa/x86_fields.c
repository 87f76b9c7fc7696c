// Finds the prefixes, opcode, operands and length of an x86 instruction.
#include "check/isa/x86_internal.h"

#include <string.h>

// What follows each opcode. m: ModRM; b: a byte; w: two bytes; z: two or four; v: two, four or
// eight; a: an address; e: three bytes; B and Z: ModRM, then b or z; t: ModRM, then more for TEST;
// .: nothing; !: not valid.
static const char one_byte_formats[] = "mmmmbz..mmmmbz.!mmmmbz..mmmmbz.."
                                       "mmmmbz!.mmmmbz!.mmmmbz!.mmmmbz!."
                                       "................................"
                                       "..!m!!!!zZbB....bbbbbbbbbbbbbbbb"
                                       "BZ!Bmmmmmmmmmmmm..........!....."
                                       "aaaa....bz......bbbbbbbbvvvvvvvv"
                                       "BBw.!!BZe.!!.b!.mmmmbb!.mmmmmmmm"
                                       "bbbbbbbbzz!b....!.!!..tt......mm";
static const char two_byte_formats[] = "mmmm!.....!.!m!!mmmmmmmmmmmmmmmm"
                                       "mmmm!!!!mmmmmmmm......!.!!!!!!!!"
                                       "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
                                       "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm"
                                       "...mBm!!...mBmmmmmmmmmmmmmBmmmmm"
                                       "mmBmBBBm........mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

constexpr int MAX_LENGTH = 15;
constexpr int REX_B = 1;
constexpr int REX_X = 2;
constexpr int REX_R = 4;
constexpr int REX_W = 8;

typedef struct {
    uint8_t bytes[3 * MAX_LENGTH]; // padded, so that only the final length needs a check
    unsigned at, rex;
    bool is_64, short_addresses, scales_displacement;
} X86Reader;

static uint32_t read_unsigned(X86Reader *reader, unsigned size) {
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)reader->bytes[reader->at++] << 8 * i;
    return value;
}

static uint32_t read_signed(X86Reader *reader, unsigned size) {
    return sign_extend(read_unsigned(reader, size), 8 * size);
}

static void read_prefixes(X86Reader *reader, X86Fields *fields) {
    for (; reader->at < MAX_LENGTH; reader->at++) {
        unsigned byte = reader->bytes[reader->at];
        if (byte == 0x66) {
            fields->operand_size = 2;
            fields->prefix = fields->prefix ? fields->prefix : byte;
        } else if (byte == 0xf2 || byte == 0xf3) {
            fields->prefix = byte;
        } else if (byte == 0x64 || byte == 0x65) {
            fields->is_thread_local = true;
        } else if (byte == 0x67) {
            reader->short_addresses = true;
        } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
            break;
        }
    }
    fields->has_rex = reader->is_64 && reader->bytes[reader->at] >> 4 == 4;
    if (fields->has_rex)
        reader->rex = read_unsigned(reader, 1);
}

static void read_vex(X86Reader *reader, X86Fields *fields, unsigned escape) {
    constexpr int EVEX = 0x62;
    constexpr int SHORT_VEX = 0xc5;
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned first = read_unsigned(reader, 1),
             last = escape == SHORT_VEX ? first & 0x7f : read_unsigned(reader, 1);
    fields->has_vex = true;
    fields->map = escape == SHORT_VEX ? 1 : get_bits(first, 0, 3);
    fields->prefix = prefixes[last % 4];
    fields->vex_reg = get_bits(~last, 3, reader->is_64 ? 4 : 3);
    fields->vector_size =
        16U << (escape == EVEX ? get_bits(read_unsigned(reader, 1), 5, 2) : get_bits(last, 2, 1));
    reader->scales_displacement = escape == EVEX;
    if (reader->is_64)
        reader->rex = (get_bits(~first, 5, 3) & (escape == SHORT_VEX ? REX_R : 7)) | last >> 7 << 3;
}

static char read_opcode(X86Reader *reader, X86Fields *fields) {
    unsigned byte = read_unsigned(reader, 1);
    if ((byte == 0xc4 || byte == 0xc5 || byte == 0x62) &&
        (reader->is_64 || reader->bytes[reader->at] >= 0xc0)) {
        read_vex(reader, fields, byte);
        byte = read_unsigned(reader, 1);
        if (fields->map == 0)
            return '!';
    } else if (byte == 0x0f) {
        byte = read_unsigned(reader, 1);
        fields->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        byte = fields->map > 1 ? read_unsigned(reader, 1) : byte;
    }
    fields->opcode = byte;
    if (fields->map > 1)
        return fields->map == 3 ? 'B' : 'm';
    return (fields->map ? two_byte_formats : one_byte_formats)[byte];
}

static void read_operands(X86Reader *reader, X86Fields *fields) {
    unsigned byte = read_unsigned(reader, 1), mode = byte >> 6, base = byte % 8;
    unsigned high_base = reader->rex & REX_B ? 8 : 0;
    fields->reg = get_bits(byte, 3, 3) + (reader->rex & REX_R ? 8 : 0);
    fields->rm = base + high_base;
    fields->in_memory = mode != 3;
    if (!fields->in_memory)
        return;
    bool has_index_byte = base == SP;
    if (has_index_byte) {
        byte = read_unsigned(reader, 1);
        unsigned index = get_bits(byte, 3, 3) + (reader->rex & REX_X ? 8 : 0);
        fields->index = index == SP ? NO_REGISTER : index;
        fields->scale = 1U << (byte >> 6);
        base = byte % 8;
    }
    bool absolute = mode == 0 && base == BP;
    fields->base = absolute ? NO_REGISTER : base + high_base;
    fields->is_rip_relative = absolute && !has_index_byte && reader->is_64;
    if (mode == 1)
        fields->displacement =
            read_signed(reader, 1) * (reader->scales_displacement ? fields->vector_size : 1);
    else if (mode == 2 || absolute)
        fields->displacement = read_unsigned(reader, 4);
}

static void read_immediate(X86Reader *reader, X86Fields *fields, char format) {
    if (format == 't' && fields->reg % 8 < 2)
        format = fields->opcode % 2 ? 'z' : 'b';
    bool is_eight = format == 'a' ? reader->is_64 && !reader->short_addresses
                                  : format == 'v' && fields->operand_size == 8;
    if (format == 'b' || format == 'B')
        fields->immediate = read_signed(reader, 1);
    else if (format == 'w' || format == 'e')
        fields->immediate = read_unsigned(reader, format == 'w' ? 2 : 3);
    else if (strchr("zZva", format))
        fields->immediate = read_signed(reader, format == 'a' ? 4 : MIN(fields->operand_size, 4));
    fields->huge_immediate = is_eight && read_unsigned(reader, 4) != -(fields->immediate >> 31);
}

bool x86_parse_fields(const uint8_t *bytes, size_t available, bool is_64, X86Fields *fields) {
    X86Reader reader = {.is_64 = is_64};
    memcpy(reader.bytes, bytes, MIN(available, MAX_LENGTH));
    *fields = (X86Fields){
        .operand_size = 4, .vector_size = 16, .base = NO_REGISTER, .index = NO_REGISTER};
    read_prefixes(&reader, fields);
    char format = read_opcode(&reader, fields);
    if (reader.rex & REX_W)
        fields->operand_size = 8;
    fields->reg = fields->opcode % 8 + (reader.rex & REX_B ? 8 : 0);
    if (format == 'm' || format == 'B' || format == 'Z' || format == 't')
        read_operands(&reader, fields);
    read_immediate(&reader, fields, format);
    fields->length = reader.at;
    return format != '!' && reader.at <= MIN(available, MAX_LENGTH) &&
           (is_64 || !reader.short_addresses || !fields->in_memory);
}
