// An inclusion-based points-to solver. Each value and each memory cell is a node with a set of
// elements, and edges say how elements pass between nodes. Sets only grow, so solving terminates.
//
// Every value other than zero is described by some element, so an integer that reaches a call is in
// the call's set beside its functions. Arithmetic that destroys an address gives an unknown
// integer, and exposes the object: a store through any unknown integer may then reach it.
#pragma once

#include "check/interpret/program.h"
#include "check/points_to/id_map_internal.h"

// The `object` of an element. The first are classes of values whose exact value is not kept.
enum : uint32_t {
    VALUE_SMALL,   // an integer that was at most one byte, with constants added since
    VALUE_UNKNOWN, // any integer, and so any address outside the file's objects
    // The result of an addition, which is not a function. The operands' own elements say where it
    // points, if there are any.
    VALUE_OFFSET,         // a constant was added
    VALUE_SUM,            // a variable was added
    VALUE_EXPOSED,        // an address in any exposed object
    VALUE_EXTERNAL_CODE,  // a constant that may be the address of code outside the file
    VALUE_CONSTANT_DATA,  // the address of constants that contain no pointer
    VALUE_LOAD_ADDRESS,   // the address in flash of the initial contents of RAM
    VALUE_INITIAL_DATA,   // what was read from there
    VALUE_ANY_VECTOR,     // any word of a vector table
    VALUE_RETURN_ADDRESS, //
    OBJECT_ABSOLUTE,      // a constant; its object is looked up when it is used
    FIRST_OBJECT,
};

// The offsets `offset + i * stride`, for `i` from 0 up to `count`, or without end if that is 0.
typedef struct {
    uint32_t offset;
    int16_t stride;
    uint16_t count;
    bool is_unchecked; // `i` may be negative too, and `offset` may have a bias folded into it
} Span;

// As a `count`: the pointer may be anywhere in its object, whatever is added to it.
constexpr uint16_t SPAN_COLLAPSED = UINT16_MAX;

typedef enum : uint8_t {
    POINTER_STRONG,
    // It came by way of accesses that overlap only if one of them leaves its array. Accesses
    // through it may be anywhere in its object, and transfer no integers.
    POINTER_WEAK,
    // Some of its bytes. They are not dereferenced, but loading a word makes them a weak pointer.
    POINTER_FRAGMENT,
} PointerStrength;

typedef struct {
    uint32_t object;
    Span span; // an address, except in a frame or a heap block
    PointerStrength strength;
    uint8_t age; // grows with each constant that is added
} Pointer;

typedef enum {
    OBJECT_STATIC,
    OBJECT_FRAME,
    OBJECT_HEAP,  // the blocks from one call of an allocator
    OBJECT_SPARE, // a region of RAM outside the file's sections
    OBJECT_DEVICE,
} ObjectKind;

typedef struct {
    ObjectKind kind;
    uint32_t address, size;
    const ImageSection *section;
    const ImageSymbol *symbol;
    CodeFunction *function; // OBJECT_FRAME
    bool is_boot_vectors;
    bool is_vector_table; // a variable that VTOR points to the start of

    bool is_exposed;
    bool follows_indexed_end;   // an access at its start may be meant for the array that ends there
    bool has_label;             // a symbol with no size is at its start
    bool is_tracked;            // pointers to it are followed everywhere
    bool is_propagated;         // or at least through registers and calls
    GArray *held_elements;      // HeldElement: pointers to it, while it is not tracked
    GArray *holders;            // uint32_t: objects whose initial contents point to it
    uint32_t variant_counts[2]; // of pointers that additions made; then of those to arguments
    bool is_collapsed;          // its offsets are no longer distinguished
    uint32_t collapsed_id;      // the element that then stands for the pointers into it, or 0
    // OBJECT_STATIC: the node that its first read went to, and whether there was another.
    uint32_t reader;
    bool has_other_reader;
    uint16_t indexed_stride; // of an indexed access, or 0
    GArray *pointer_offsets; // uint32_t: where its initial contents resemble a pointer
    GArray *cells, *strided_cells;
} MemoryObject;

static inline bool object_is_read_only(const MemoryObject *object) {
    return object->section && !object->section->writable && !object->section->in_ram &&
           !object->is_boot_vectors;
}

// What a copy does to the elements, as bits.
typedef enum {
    FILTER_WEAKEN = 1,             // pointers become weak
    FILTER_NO_SMALL = 2,           // VALUE_SMALL and VALUE_OFFSET are dropped
    FILTER_NO_INTEGERS = 4,        // all classes are dropped, except those that may be a pointer
    FILTER_MAKE_SMALL = 8,         // those that FILTER_NO_INTEGERS would drop become VALUE_SMALL
    FILTER_NO_WEAK = 16,           // weak pointers and fragments are dropped
    FILTER_CODE_ONLY = 32,         // pointers to data are dropped
    FILTER_NO_INITIAL = 64,        // VALUE_INITIAL_DATA is dropped
    FILTER_FRAGMENT = 128,         // pointers become fragments
    FILTER_REBUILD = 256,          // fragments become weak pointers
    FILTER_EXPOSE_FRAGMENTS = 512, // only for EDGE_ESCAPE
    FILTER_READ_ONLY = 1024,       // pointers to writable memory are dropped
    FILTER_NO_CLASSES = 2048,      // every class but VALUE_EXPOSED is dropped
    FILTER_WEAK = FILTER_WEAKEN | FILTER_NO_INTEGERS,
} Filter;

typedef enum : uint8_t {
    EDGE_COPY,
    EDGE_ADD,     // adds `span`; an integer passes only if the node `partner`, if any, has one too
    EDGE_AND,     // with `span.offset`
    EDGE_OR,      //
    EDGE_DESTROY, // any other arithmetic
    // To another function or to memory. Drops pointers into the frame `partner`. With a `filter`, a
    // fragment of a pointer to data, which is most often text, becomes VALUE_EXPOSED.
    EDGE_ESCAPE,
    EDGE_LOAD, // `other` gets the `size` bytes at the pointer plus `span.offset`
    EDGE_LOAD_FLASH,
    EDGE_STORE, // those get what `other` holds; `partner` is the constraints' id of the instruction
    EDGE_DEMAND, // a tracked element or a function makes `other`, where it is stored, demanded
    EDGE_WATCH,  // reports the element; `other` is the id of the watcher
} EdgeKind;

typedef struct {
    EdgeKind kind;
    uint8_t size;
    uint16_t filter;
    uint32_t other, partner;
    Span span;
} SolverEdge;

static inline bool edge_is_access(const SolverEdge *edge) {
    return edge->kind >= EDGE_LOAD && edge->kind <= EDGE_STORE;
}

typedef struct {
    uint32_t node, index;
} EdgeReference;

typedef struct {
    uint32_t node, element;
} HeldElement;

typedef struct {
    uint32_t *elements;
    uint64_t *bits; // the same set, once it is no longer short
    SolverEdge *edges;
    EdgeReference *sources; // the edges into it, until it is demanded
    uint32_t word_count, element_count, edge_count, source_count;
    uint32_t object;           // of a cell
    uint32_t propagated_count; // elements that have been sent along the edges
    uint16_t classes;          // a bit for each class, and OBJECT_ABSOLUTE's for any strong pointer
    bool is_queued, is_demanded, is_store_cell;
} SolverNode;

// An access by an index that has no range check.
typedef struct {
    Span span;
    SolverEdge edge;
    uint32_t object; // that `span.offset` lies in, or 0
    unsigned tried;  // the widest class of other objects that it has been applied to
} UncheckedAccess;

typedef struct {
    enum {
        EVENT_WATCHED,       // `pointer` reached the watcher `edge.other`
        EVENT_SYSTEM_ACCESS, // `edge` accesses Cortex-M's system control space at `pointer`
        EVENT_FRAME_READ,    // the cell `edge.other` reads `edge.size` bytes at `pointer`
    } kind;
    Pointer pointer;
    SolverEdge edge;
} SolverEvent;

typedef struct {
    uint32_t id, filter, result;
} FilterResult;

constexpr uint32_t FILTER_CACHE_SIZE = 4096;
constexpr uint32_t NO_NODE = 0;

typedef struct {
    CodeProgram *program;
    GArray *nodes, *elements, *objects;
    uint32_t static_end;       // objects from FIRST_OBJECT up to this are static, in address order
    uint32_t boot_vectors;     // the object, or 0
    uint32_t exposed_stores;   // a node: the functions and constant tables stored through integers
    uint32_t exposed_contents; // a node: the functions that exposed objects hold
    GArray *
        exposed_values; // uint32_t: nodes that are stored through integers, until they are examined
    uint32_t exposed_pointers; // a node whose pointers are exposed
    IdMap element_ids, cell_nodes, known_edges, regions;
    GArray *element_objects; // uint32_t: the object that each element points into, or 0
    GArray *newly_demanded, *newly_tracked;

    GArray *queue;
    size_t queue_head;
    GArray *unchecked_accesses, *events;
    FilterResult filter_cache[FILTER_CACHE_SIZE];
    bool has_system_pointer;
    bool exposes_all;   // a store goes through a pointer whose origin is not followed
    int64_t steps_left; // once they run out nothing is propagated, and no set can be trusted
} Solver;

void solver_init(Solver *solver, CodeProgram *program, uint32_t boot_vectors,
                 uint32_t boot_vectors_size);
void solver_clear(Solver *solver);
uint32_t solver_new_node(Solver *solver);
void solver_add(Solver *solver, uint32_t node, Pointer pointer);
void solver_add_filtered(Solver *solver, uint32_t node, Pointer pointer, unsigned filter);
bool solver_has_element(const Solver *solver, Pointer pointer);
bool solver_contains(const Solver *solver, uint32_t node, Pointer pointer);
void solver_connect(Solver *solver, uint32_t from, SolverEdge edge);
void solver_add_copy(Solver *solver, uint32_t from, uint32_t to, unsigned filter);
void solver_replay_edge(Solver *solver, EdgeReference edge);
void solver_replay_element(Solver *solver, HeldElement held);
void solver_solve(Solver *solver);

static inline SolverNode *solver_get_node(const Solver *solver, uint32_t id) {
    return &g_array_index(solver->nodes, SolverNode, id);
}

static inline MemoryObject *solver_get_object(const Solver *solver, uint32_t id) {
    return &g_array_index(solver->objects, MemoryObject, id);
}

static inline void solver_add_class(Solver *solver, uint32_t node, uint32_t class) {
    solver_add(solver, node, (Pointer){.object = class});
}

static inline bool pointer_is_class(Pointer pointer) {
    return pointer.object < OBJECT_ABSOLUTE;
}

static inline bool pointer_is_strong(Pointer pointer) {
    return pointer.strength == POINTER_STRONG;
}

// Packs all of a span but its offset into the low 29 bits.
static inline uint32_t span_pack_shape(Span span) {
    return span.count | (span.stride & 0xfffU) << 16 | (uint32_t)span.is_unchecked << 28;
}

// demand.c. These stand for the objects of constants that are outside the file.
constexpr uint32_t TRACKED_SYSTEM = OBJECT_ABSOLUTE;
constexpr uint32_t TRACKED_SPARE_RAM = OBJECT_ABSOLUTE - 1;

void demand_init(Solver *solver);

void demand_node(Solver *solver, uint32_t id);
void demand_object(Solver *solver, uint32_t id);

bool demand_follow_one(Solver *solver); // returns false if there is nothing to do

// arithmetic.c: applies an edge from EDGE_ADD to EDGE_ESCAPE to one element.
void arithmetic_apply_edge(Solver *solver, Pointer pointer, const SolverEdge *edge);
uint32_t pointer_find_object(const Solver *solver, Pointer pointer); // or 0
bool pointer_is_argument(const Solver *solver, Pointer pointer);     // to those on the stack
Pointer pointer_bind(Solver *solver, Pointer constant);
bool pointer_is_code(const Solver *solver, Pointer pointer);
uint32_t compute_gcd(uint32_t a, uint32_t b);
int16_t span_limit_stride(int64_t stride);

// objects.c: the objects of the file.
void objects_divide(Solver *solver, uint32_t boot_vectors, uint32_t boot_vectors_size);
uint32_t objects_new(Solver *solver, ObjectKind kind, CodeFunction *function);
uint32_t objects_find(const Solver *solver, uint32_t address);      // a static one, or 0
uint32_t objects_find_next(const Solver *solver, uint32_t address); // or `static_end`
uint32_t objects_get_region(Solver *solver, uint32_t address);      // for any other address
const GArray *objects_get_pointer_offsets(Solver *solver, uint32_t id);
Span objects_get_span(const Solver *solver, uint32_t id); // all of it
Pointer objects_get_collapsed(const Solver *solver, uint32_t id);
uint32_t objects_get_string_size(const MemoryObject *object, uint32_t address); // or 0
bool objects_may_hold_pointers(Solver *solver, uint32_t id);

// constants.c: what a constant may be.
uint32_t constant_get_data_address(const Solver *solver, uint32_t constant);
bool constant_is_function(const Solver *solver, uint32_t constant);
bool constant_is_code(const Solver *solver, uint32_t constant); // a function or a label
bool constant_is_system(const Solver *solver, uint32_t constant);
bool constant_is_spare_ram(const Solver *solver, uint32_t constant);
bool constant_is_external_code(const Solver *solver, uint32_t constant);
bool constant_is_load_address(const Solver *solver, uint32_t address);
Pointer constant_classify(Solver *solver, AbstractValue constant); // which is not zero

// cells.c. A function's own stores and reloads in its frame do not meet here, because the
// interpreter has already matched them in order.
typedef enum {
    CELL_LOAD,
    CELL_STORE,
    CELL_OWN_LOAD,
    CELL_OWN_STORE
} CellKind;

uint32_t cells_get_node(Solver *solver, uint32_t object, Span span, unsigned size, CellKind kind);

// memory.c: applies a load or a store to one element of its address.
void memory_access(Solver *solver, Pointer pointer, const SolverEdge *edge);

void memory_access_object(Solver *solver, uint32_t id, Span span, const SolverEdge *edge,
                          unsigned filter);
bool memory_is_in_address_space(const Solver *solver, uint32_t id, const SolverEdge *edge);

// biases.c.
bool biases_is_array_of(Solver *solver, uint32_t id, uint32_t stride);
uint32_t biases_find_array(Solver *solver, uint32_t address, uint32_t stride);

// The address of the object has become an integer.
void memory_expose(Solver *solver, uint32_t id);

// These run when nothing else changes, and return whether they added anything.
bool memory_apply_exposed_stores(Solver *solver);
bool biases_apply(Solver *solver);
bool memory_apply_zero_bases(Solver *solver);
