// A longjmp can leave an entry's activation without running its exit code. A later pool whose word
// has the same address proves that the activation has ended, and frees its chunks.
#include "internal.h"

#include <stdatomic.h>

constexpr unsigned RECORD_BITS = 12;
constexpr unsigned RECORD_COUNT = 1 << RECORD_BITS;
constexpr unsigned MAX_PROBES = 8;

struct PoolRecord {
    _Atomic uintptr_t pool_address; // 0 if the record is unused
    Chunk *first;
};

static PoolRecord records[RECORD_COUNT];

static PoolRecord *get_record(const ns_pool *pool, unsigned probe) {
    uint32_t hash = (uint32_t)((uintptr_t)pool >> 3) * 2654435761U;
    return &records[((hash >> (32 - RECORD_BITS)) + probe) % RECORD_COUNT];
}

static uintptr_t get_pool_address(const PoolRecord *record) {
    return atomic_load_explicit(&record->pool_address, memory_order_acquire);
}

PoolRecord *ns_pool_register(const ns_pool *pool, Chunk *first) {
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        PoolRecord *record = get_record(pool, probe);
        if (atomic_compare_exchange_strong(&record->pool_address, &(uintptr_t){},
                                           (uintptr_t)pool)) {
            record->first = first;
            return record;
        }
    }
    return nullptr;
}

void ns_pool_unregister(PoolRecord *record) {
    record->first = nullptr;
    atomic_store_explicit(&record->pool_address, 0, memory_order_release);
}

// A large work area lies in a pool of its own, and holds the words of the activation's other pools.
static void free_record(PoolRecord *record) {
    Chunk *first = record->first;
    if (!first) {
        ns_pool_unregister(record);
        return;
    }
    for (PoolRecord *inner = records; inner < records + RECORD_COUNT; inner++)
        if (get_pool_address(inner) - (uintptr_t)first < (size_t)(first->end - (char *)first))
            free_record(inner);
    ns_pool_free_chunks(first, false);
}

void ns_pool_free_abandoned(const ns_pool *pool) {
    for (unsigned probe = 0; probe < MAX_PROBES; probe++)
        if (get_pool_address(get_record(pool, probe)) == (uintptr_t)pool)
            free_record(get_record(pool, probe));
}
