"""The analysis widens at each of its limits. In each program one call reaches `small` directly and
`big` only beyond a limit, so a truncated result would be complete and too low."""

import pytest

from check_tools import build, check, find_underestimates, measure
from emulation import measure_on_qemu

BIG_FRAME_BYTES = 400
PRELUDE = f"""#include <stdarg.h>
    #include <stdint.h>
    #include <string.h>
    #define OPAQUE __attribute__((noipa))
    typedef int (*Callback)(void);
    volatile int zero, one = 1, two = 2;
    OPAQUE int small(void) {{ return 1; }}
    OPAQUE int big(void) {{ volatile char bytes[{BIG_FRAME_BYTES}]; return bytes[0] = 1; }}
    """
PROGRAMS = {
    "null entry in a table of labels": """
        OPAQUE int interpret(const volatile unsigned char *pc) {
            static const void *const labels[8] = {[0] = &&halt, [1] = &&count, [4] = &&call};
            int sum = 0;
            goto *labels[*pc++];
            count: sum++; goto *labels[*pc++];
            call: sum += big(); goto *labels[*pc++];
            halt: return sum;
        }
        unsigned char code[] = {1, 4, 0};
        int main(void) { return interpret(code); }""",
    "object pointer in a byte queue": """
        const struct operations { Callback run; } small_ops = {small}, big_ops = {big};
        struct device { int id; const struct operations *ops; }
            small_device = {1, &small_ops}, big_device = {2, &big_ops};
        char storage[64];
        struct queue { char *bytes; unsigned size, head, tail; } queue = {storage, sizeof(void *)};
        OPAQUE void send(struct queue *q, const void *item) {
            memcpy(q->bytes + q->head, item, q->size); q->head += q->size; }
        OPAQUE void receive(struct queue *q, void *item) {
            memcpy(item, q->bytes + q->tail, q->size); q->tail += q->size; }
        OPAQUE int run_device(struct device *device) { return device->ops->run() + 1; }
        int main(void) {
            struct device *sent = &big_device, *received;
            send(&queue, &sent);
            receive(&queue, &received);
            return run_device(&small_device) + run_device(received);
        }""",
    "list linked through copied pointers": """
        struct node { struct node *next; Callback run; } first = {0, small}, second = {0, big};
        struct node *copies[2], *originals[2] = {&first, &second};
        OPAQUE void link_nodes(struct node *node, struct node *next) { node->next = next; }
        int main(void) {
            memcpy(copies, originals, two * sizeof *copies);
            link_nodes(copies[0], copies[1]);
            for (struct node *volatile node = &first; node; node = node->next) node->run();
        }""",
    "negative index from the end of an array": """
        Callback before[4] = {small, small, small, small}, table[4] = {small, small, big, small},
            after[4] = {small, small, small, small};
        OPAQUE int call_at(Callback *base, int index) { return base[index]() + 1; }
        int main(void) {
            return call_at(table + 4, -two) + call_at(before, zero) + call_at(after, zero); }""",
    "pointer into an outer activation": """
        struct scope { Callback run; } global;
        OPAQUE struct scope *walk(struct scope *parent, int depth) {
            struct scope scope = {small};
            if (!depth) return parent;
            walk(&scope, depth - 1)->run = big;
            scope.run();
            return parent;
        }
        int main(void) { return !walk(&global, one); }""",
    "setter of integers and functions": """
        volatile struct { Callback run; uintptr_t count; } object = {small};
        volatile uintptr_t key = 0x55;
        OPAQUE void set_field(uintptr_t handle, int index, uintptr_t value) {
            ((uintptr_t *)(handle ^ key))[index] = value; }
        int main(void) {
            set_field((uintptr_t)&object ^ key, 1, 7);
            set_field((uintptr_t)&object ^ key, 0, (uintptr_t)big);
            return object.run() + 1;
        }""",
    "result of four pointers": """
        Callback volatile hook = small, spare;
        struct slots { Callback volatile *first, *second, *third, *fourth; };
        OPAQUE struct slots find_slots(void) {
            return (struct slots){&hook, &spare, &spare, &spare}; }
        int main(void) { *find_slots().first = big; return hook() + 1; }""",
    "pointer in the upper half of 64 bits": """
        Callback volatile hook = small;
        OPAQUE uint64_t pack_pointer(uintptr_t pointer) { return (uint64_t)pointer << 16 * two; }
        OPAQUE uintptr_t unpack_pointer(uint64_t packed) { return packed >> 16 * two; }
        int main(void) {
            *(Callback volatile *)unpack_pointer(pack_pointer((uintptr_t)&hook)) = big;
            return hook() + 1;
        }""",
    "argument larger than the recorded stack slots": """
        struct large { int padding[80]; Callback run; } first = {{1}, small}, second = {{1}, big};
        OPAQUE int run_copy(struct large copy) { return copy.run() + 1; }
        int main(void) { return run_copy(first) + run_copy(second); }""",
    "thirtieth variable argument": """
        OPAQUE void set_all(int count, ...) {
            va_list slots;
            va_start(slots, count);
            while (count--) *va_arg(slots, Callback *) = big;
            va_end(slots);
        }
        Callback spare;
        int main(void) { Callback hook = small; set_all(30, %s&hook); return hook() + 1; }"""
    % ("&spare, " * 29),
}
FACTS = {"pointer into an outer activation": "recursion walk 2"}


@pytest.mark.parametrize("core, level", [("cortex-m3", "-Os"), ("cortex-m0", "-O0"),
                                         ("rv32imac", "-O2"), ("atmega328p", "-Os")])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_bound_includes_a_target_beyond_a_limit(tmp_path, name, core, level):
    elf = build(core, tmp_path / "a.elf", PRELUDE + PROGRAMS[name], flags=[level])
    result = check(elf, facts=FACTS.get(name))
    # On AVR the table of labels is in RAM, and the jump through it is reported as unresolved.
    assert result["complete"] or (name, core) == ("null entry in a table of labels", "atmega328p")
    measurement = measure(core, elf, result)
    assert measurement.total_depth > BIG_FRAME_BYTES
    assert find_underestimates(result, measurement) == []


@pytest.mark.parametrize("statements", [
    "memcpy(copied_tables, tables, 4 * two); *original.vtor = copied_tables[1];",
    "memcpy(&copy, &original, 4 * two); *copy.vtor = copy.table;",
    "write_register(0xe0000000, 0xed08, table);"], ids=["copied value", "copied address", "offset"])
def test_the_bound_includes_a_table_that_reaches_vtor_indirectly(tmp_path, statements):
    elf = build("cortex-m3", tmp_path / "a.elf", PRELUDE + f"""
        enum {{ PEND_SV = 14 }};
        const Callback table[48] __attribute__((aligned(256))) = {{[PEND_SV] = big}};
        struct {{ const void *volatile *vtor, *table; }}
            original = {{(void *)0xe000ed08, table}}, copy;
        const void *tables[2] = {{0, table}}, *copied_tables[2];
        OPAQUE void write_register(uintptr_t base, uintptr_t offset, const void *value) {{
            *(const void *volatile *)(base + offset) = value; }}
        int main(void) {{
            {statements}
            *(volatile uint32_t *)0xe000ed04 = 1 << 28; // pends PendSV
            __asm__ volatile("dsb; isb");
        }}""")
    depth = measure_on_qemu("mps2-an385", elf).total_depth
    assert BIG_FRAME_BYTES < depth <= check(elf, status=0)["stack_bytes"]
