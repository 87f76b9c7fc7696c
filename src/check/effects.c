// What each entry may do to the processor's state, with all that it can call.
#include "check/effects_internal.h"

#include "check/interpret/bits.h"

uint32_t effects_get_stack_top(const CodeProgram *program, const CodeCall *call) {
    return call->stack_top + (program->isa->has_byte_registers ? IMAGE_AVR_RAM + 1 : 0);
}

GPtrArray *effects_find_reachable(const CodeProgram *program, CodeFunction *root,
                                  uint32_t stack_top) {
    GPtrArray *reached = g_ptr_array_new();
    g_autofree bool *is_reached = g_new0(bool, program->functions->len);
    g_ptr_array_add(reached, root);
    is_reached[root->index] = true;
    for (size_t i = 0; i < reached->len; i++) {
        const GArray *calls = ((const CodeFunction *)reached->pdata[i])->calls;
        for (size_t j = 0; j < calls->len; j++) {
            const CodeCall *call = &g_array_index(calls, CodeCall, j);
            if (call->kind == CALL_NEW_STACK && effects_get_stack_top(program, call) == stack_top)
                continue;
            for (size_t k = 0; k < call_count_callees(call); k++) {
                CodeFunction *callee = call_get_callee(call, k);
                if (!is_reached[callee->index])
                    g_ptr_array_add(reached, callee);
                is_reached[callee->index] = true;
            }
        }
    }
    return reached;
}

unsigned effects_merge(const GPtrArray *functions) {
    unsigned effects = 0;
    for (size_t i = 0; i < functions->len; i++)
        effects |= ((const CodeFunction *)functions->pdata[i])->effects;
    return effects;
}

// Returns nullptr if one of the calls is of a function that enables interrupts by returning.
static GHashTable *find_call_sites(const GPtrArray *functions) {
    g_autoptr(GHashTable) sites_of =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < functions->len; i++) {
        const CodeFunction *caller = functions->pdata[i];
        for (size_t j = 0; j < caller->calls->len; j++) {
            MachineCallSite site = {caller, &g_array_index(caller->calls, CodeCall, j)};
            for (size_t k = 0; k < call_count_callees(site.call); k++) {
                CodeFunction *callee = call_get_callee(site.call, k);
                if (callee->effects & EFFECT_RETURNS_ENABLED &&
                    (i || site.call->kind == CALL_PLAIN))
                    return nullptr;
                if (!g_hash_table_contains(sites_of, callee))
                    g_hash_table_insert(sites_of, callee, g_array_new(false, false, sizeof site));
                g_array_append_val(g_hash_table_lookup(sites_of, callee), site);
            }
        }
    }
    return g_steal_pointer(&sites_of);
}

static uint32_t get_enable_bit(const Isa *isa, uint32_t system_register) {
    if (isa->architecture == ISA_AVR)
        return system_register == AVR_SREG ? 0x80 : 0;
    return system_register == RISCV_MSTATUS ? 8 : system_register == RISCV_SSTATUS ? 2 : 0;
}

// A handler starts with interrupts disabled, so a status that it saved itself does not enable them.
bool effects_enable_interrupts(const CodeProgram *program, const GPtrArray *functions) {
    if (program->isa->architecture != ISA_AVR && program->isa->architecture != ISA_RISCV)
        return false;
    g_autoptr(GHashTable) call_sites = find_call_sites(functions);
    for (size_t i = 0; call_sites && i < functions->len; i++) {
        const CodeFunction *function = functions->pdata[i];
        for (size_t j = 0; j < function->system_writes->len; j++) {
            const SystemWrite *write = &g_array_index(function->system_writes, SystemWrite, j);
            uint32_t bit = get_enable_bit(program->isa, write->number);
            if (bit && bit_trace(function, write, bit, call_sites) & (BIT_ONE | BIT_INVERTED))
                return true;
        }
    }
    return !call_sites;
}
