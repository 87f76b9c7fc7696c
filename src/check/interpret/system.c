// Interprets accesses to system registers and instructions that change the processor's mode. A
// write to a register that is not in the allow-list makes the bound incomplete.
#include "check/interpret/bits.h"
#include "check/interpret/state_internal.h"

constexpr uint32_t ARM_CONTROL_SPSEL = 2;
constexpr uint32_t ARM_NON_SECURE_BANK = 0x80;
constexpr uint32_t AVR_EIND = 0x3c;

typedef struct {
    IsaArchitecture architecture;
    uint16_t first, last;
} RegisterRange;

// Registers that cannot affect stacks, vectors or nesting, or whose effect the analysis models.
static const RegisterRange allowed_registers[] = {
    {ISA_THUMB, 0, 11},        // xPSR, MSP, PSP and their limits
    {ISA_THUMB, 16, 20},       // PRIMASK, BASEPRI, FAULTMASK, CONTROL
    {ISA_THUMB, 0x20, 0x27},   // pointer authentication keys
    {ISA_AVR, 0x3f, 0x3f},     // SREG
    {ISA_RISCV, 0x001, 0x003}, // floating-point status
    {ISA_RISCV, 0x017, 0x017}, // jvt
    {ISA_RISCV, 0x100, 0x100}, // sstatus
    {ISA_RISCV, 0x104, 0x106}, // sie, stvec, scounteren
    {ISA_RISCV, 0x140, 0x144}, // sscratch, sepc, scause, stval, sip
    {ISA_RISCV, 0x300, 0x300}, // mstatus
    {ISA_RISCV, 0x302, 0x307}, // medeleg, mideleg, mie, mtvec, mcounteren, mtvt
    {ISA_RISCV, 0x320, 0x344}, // counter set-up, mscratch, mepc, mcause, mtval, mip
    {ISA_RISCV, 0x347, 0x347}, // mintthresh
    {ISA_RISCV, 0x3a0, 0x3ef}, // physical memory protection
    {ISA_RISCV, 0x7a0, 0x7a5}, // debug triggers
    {ISA_RISCV, 0xb00, 0xb9f}, // counters
};

static bool is_allowed(const Isa *isa, uint32_t number, AbstractValue value) {
    constexpr uint32_t RISCV_SATP = 0x180;
    for (size_t i = 0; i < G_N_ELEMENTS(allowed_registers); i++) {
        const RegisterRange *range = &allowed_registers[i];
        if (range->architecture == isa->architecture && number >= range->first &&
            number <= range->last)
            return true;
    }
    // Start-up code sets these to their reset values.
    return number == (isa->architecture == ISA_AVR ? AVR_EIND : RISCV_SATP) &&
           value_is_constant(value) && value.addend == 0;
}

AbstractValue system_read(Execution *execution, uint32_t number) {
    return value_intern(execution->terms, (AbstractTerm){.kind = TERM_SYSTEM,
                                                         .a = value_number(number),
                                                         .version = execution->in.address});
}

// Code on the process stack is interpreted as if SP had not changed, and is accounted apart.
static void select_stack(Execution *execution, const SystemWrite *control) {
    AbstractState *state = &execution->state;
    AbstractValue *sp = &state->registers[execution->program->isa->sp];
    unsigned *effects = &execution->function->effects;
    unsigned values = bit_trace(execution->function, control, ARM_CONTROL_SPSEL, nullptr);
    if (values == BIT_ONE && sp->term == TERM_STACK) {
        *effects |= EFFECT_SELECTS_PROCESS_STACK;
        if (!state->on_process_stack)
            state->main_sp = (int32_t)sp->addend;
        state->on_process_stack = true;
    } else if (values == BIT_ZERO && state->on_process_stack) {
        *sp = (AbstractValue){TERM_STACK, (uint32_t)state->main_sp};
        state->on_process_stack = false;
        state->main_sp = 0;
    } else if (values != BIT_SAVED || *effects & EFFECT_SELECTS_PROCESS_STACK) {
        *effects |= EFFECT_CHANGES_CALLER_STACK;
        if (values & (BIT_ONE | BIT_INVERTED))
            *effects |= EFFECT_SELECTS_PROCESS_STACK;
    }
}

static const SystemWrite *record_write(Execution *execution, uint32_t number, AbstractValue value) {
    GArray *writes = execution->function->system_writes;
    g_array_append_val(writes,
                       ((SystemWrite){execution->visit, execution->in.address, number, value}));
    return &g_array_index(writes, SystemWrite, writes->len - 1);
}

bool system_write(Execution *execution, uint32_t number, AbstractValue value) {
    const Isa *isa = execution->program->isa;
    bool is_thumb = isa->architecture == ISA_THUMB;
    if (is_thumb && number == ARM_MSP && !execution->state.on_process_stack)
        return execution_set_stack_pointer(execution, value);
    // These take effect only in the Non-secure state, and entering that is reported.
    if (is_thumb && number & ARM_NON_SECURE_BANK)
        return true;
    if (!is_allowed(isa, number, value))
        execution_add_unresolved(execution, UNRESOLVED_SYSTEM_REGISTER, number);
    const SystemWrite *write = record_write(execution, number, value);
    if (is_thumb && number == ARM_CONTROL)
        select_stack(execution, write);
    if (is_thumb && number == ARM_PSP)
        execution->function->effects |= EFFECT_WRITES_PSP;
    return true;
}

// The handler gets the argument registers, and it or a debugger may change them.
static void raise_exception(Execution *execution, bool is_call) {
    const Isa *isa = execution->program->isa;
    if (is_call)
        execution->function->effects |= EFFECT_RAISES_EXCEPTION;
    for (unsigned i = 0; i < MIN(isa->argument_count - 1U, 8); i++) {
        AbstractValue *argument = &execution->state.registers[isa->arguments[i]];
        if (is_call)
            record_write(execution, SYSTEM_TRAP_ARGUMENTS, *argument);
        if (is_call ? i < isa->result_count : i == 0)
            *argument = value_build(execution->terms, TERM_SELECT, 0, *argument,
                                    is_call ? system_read(execution, SYSTEM_TRAP_ARGUMENTS)
                                            : value_unknown(execution->in.address));
    }
    execution->state.epoch = execution->in.address + 1;
}

void system_apply_effects(Execution *execution) {
    constexpr uint32_t THUMB_SVC = 0xdf;
    constexpr uint32_t RISCV_ECALL = 0x73;
    constexpr uint32_t AVR_RETI = 0x9518;
    const IsaInstruction *in = &execution->in;
    IsaArchitecture architecture = execution->program->isa->architecture;
    unsigned *effects = &execution->function->effects;
    *effects |= in->uses_float ? EFFECT_USES_FLOAT : 0;
    if (in->changes_security_state) {
        *effects |= EFFECT_ENTERS_NON_SECURE;
        execution_add_unresolved(execution, UNRESOLVED_NON_SECURE, 0);
    }
    uint32_t code;
    if ((!in->raises_exception && (architecture != ISA_AVR || in->flow != FLOW_RETURN)) ||
        !image_read(execution->program->image, in->address, in->size, &code))
        return;
    if (in->raises_exception)
        raise_exception(execution,
                        architecture == ISA_THUMB ? code >> 8 == THUMB_SVC : code == RISCV_ECALL);
    else if (code == AVR_RETI)
        *effects |= EFFECT_RETURNS_ENABLED;
}
