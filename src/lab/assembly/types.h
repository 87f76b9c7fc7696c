// What the lab knows of a C type: enough to show a variable as the source declares it.
#pragma once

#include <glib.h>

typedef enum {
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_CHARACTER,
    TYPE_REAL,
    TYPE_POINTER,
    TYPE_FUNCTION_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD,
} SourceTypeKind;

typedef struct SourceType SourceType;

typedef struct {
    const char *name;
    const SourceType *type;
    int bit_offset;
    int bit_count; // of a bit-field; otherwise 0
} SourceMember;

struct SourceType {
    SourceTypeKind kind;
    int bytes;
    const SourceType *element; // of an array, or a pointer's target, which may be nullptr
    GArray *members;           // of SourceMember
    bool has_bit_fields;       // at any depth
};

typedef struct {
    const char *file;
    int line;
} SourceLine;
