// Usage: compare ISA SEED SAMPLE_COUNT
// Decodes every 16-bit encoding, and SAMPLE_COUNT 32-bit ones, with nostack and with LLVM. Prints
// "OPCODE PROPERTY ENCODING" for each difference, and "OPCODE compared ENCODING" once
// for each of LLVM's opcodes that occurred.
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <glib.h>
#include <map>
#include <print>
#include <random>
#include <set>

extern "C" {
#include "check/isa/isa.h"
}

namespace {

using namespace llvm;

constexpr uint32_t ADDRESS = 0x10000;
constexpr unsigned THUMB_SP = 13;
constexpr unsigned THUMB_PC = 15;

struct Configuration {
    const Isa *isa;
    const char *triple, *processor, *features;
};

// What both decoders say about an instruction. Registers are bit masks.
struct Effects {
    uint64_t size = 0, written = 0, read = 0;
    bool stores = false, calls = false, jumps = false, uses_float = false;
    std::optional<uint32_t> target;
    bool may_be_unpredictable = false; // LLVM accepts SP and PC where the architecture does not
};

std::optional<Effects> decode_with_nostack(const Isa *isa, ArrayRef<uint8_t> bytes) {
    IsaInstruction instruction = {.address = ADDRESS};
    if (!isa->decode(isa, bytes.data(), bytes.size(), &instruction))
        return {};
    // The pools and temporaries have no counterpart, and RISC-V's index 0 holds mepc.
    uint64_t compared = isa->architecture == ISA_THUMB ? 0x7fff
                        : isa->architecture == ISA_AVR ? 0xffffffff
                                                       : 0xfffffffe;
    auto get_mask = [&](unsigned number) { return number < 64 ? 1ULL << number & compared : 0; };
    Effects effects = {.size = instruction.size, .uses_float = instruction.uses_float};
    for (const MicroOp &op : ArrayRef(instruction.ops, instruction.op_count)) {
        effects.written |= get_mask(op.to) | (op.kind == UOP_SPLIT ? get_mask(op.to + 1) : 0);
        effects.read |= get_mask(op.a.reg) | get_mask(op.b.reg);
        effects.stores |= op.kind == UOP_STORE;
    }
    effects.calls = instruction.flow == FLOW_CALL;
    effects.jumps =
        !effects.calls && instruction.flow != FLOW_NEXT && instruction.flow != FLOW_TRAP;
    if (effects.calls)
        effects.written |= get_mask(instruction.link);
    if (effects.calls || effects.jumps)
        effects.read |= get_mask(instruction.target.reg);
    if ((effects.calls || effects.jumps) && instruction.target.reg == NO_REGISTER)
        effects.target = instruction.target.addend;
    return effects;
}

// LLVM has none for AVR.
struct AvrAnalysis : MCInstrAnalysis {
    using MCInstrAnalysis::MCInstrAnalysis;

    bool evaluateBranch(const MCInst &instruction, uint64_t address, uint64_t size,
                        uint64_t &target) const override {
        StringRef name = Info->getName(instruction.getOpcode());
        if (!name.ends_with("k")) // LLVM's name for a code address operand
            return false;
        target = std::prev(instruction.end())->getImm() + (size == 2 ? address + size : 0);
        return true;
    }
};

class Reference {
  public:
    explicit Reference(const Configuration &configuration)
        : triple(configuration.triple), target(TargetRegistry::lookupTarget(triple, error)),
          registers(target->createMCRegInfo(triple)),
          assembly(target->createMCAsmInfo(*registers, triple, {})),
          subtarget(target->createMCSubtargetInfo(triple, configuration.processor,
                                                  configuration.features)),
          opcodes(target->createMCInstrInfo()),
          analysis(triple.getArch() == Triple::avr ? new AvrAnalysis(opcodes.get())
                                                   : target->createMCInstrAnalysis(opcodes.get())),
          context(triple, assembly.get(), registers.get(), subtarget.get()),
          emitter(target->createMCCodeEmitter(*opcodes, context)) {
    }

    // Fails for encodings that are undefined or unpredictable.
    std::optional<Effects> decode(ArrayRef<uint8_t> bytes, std::string &opcode_name) {
        // A disassembler keeps the state of IT and VPT blocks, so each encoding gets a new one.
        std::unique_ptr<MCDisassembler> disassembler(
            target->createMCDisassembler(*subtarget, context));
        MCInst instruction;
        Effects effects;
        if (disassembler->getInstruction(instruction, effects.size, bytes, ADDRESS, nulls()) !=
                MCDisassembler::Success ||
            !is_canonical(instruction, bytes.take_front(effects.size)))
            return {};
        opcode_name = opcodes->getName(instruction.getOpcode());
        const MCInstrDesc &description = opcodes->get(instruction.getOpcode());
        add_registers(instruction, description, effects);
        uint64_t pc = triple.isThumb() ? 1 << THUMB_PC : 0, address = 0;
        effects.stores = description.mayStore() && !description.hasUnmodeledSideEffects();
        effects.calls = analysis->isCall(instruction);
        effects.jumps = !effects.calls && (analysis->isBranch(instruction) ||
                                           analysis->isReturn(instruction) || effects.written & pc);
        effects.uses_float =
            triple.isThumb() && (opcode_name.starts_with("V") || opcode_name.starts_with("MVE_V"));
        if ((effects.calls || effects.jumps) &&
            analysis->evaluateBranch(instruction, ADDRESS, effects.size, address))
            effects.target = address;
        uint64_t operands = effects.written | effects.read;
        effects.may_be_unpredictable =
            triple.isThumb() &&
            (operands & pc || (description.isVariadic() && operands >> THUMB_SP & 1));
        effects.written &= ~pc;
        effects.read &= ~pc;
        return effects;
    }

  private:
    // LLVM's Thumb disassembler ignores some bits that should be zero, or equal to others.
    bool is_canonical(const MCInst &instruction, ArrayRef<uint8_t> bytes) const {
        if (!triple.isThumb() || bytes.size() == 2 || analysis->isBranch(instruction) ||
            analysis->isCall(instruction))
            return true;
        SmallVector<char> encoded;
        SmallVector<MCFixup> fixups;
        emitter->encodeInstruction(instruction, encoded, fixups, *subtarget);
        return std::ranges::equal(encoded, bytes, {}, [](char byte) { return uint8_t(byte); });
    }

    uint64_t get_mask(MCRegister whole) const {
        static const std::map<StringRef, unsigned> thumb = {{"SP", 13}, {"LR", 14}, {"PC", 15}};
        uint64_t mask = 0;
        for (MCRegister part : registers->subregs_inclusive(whole)) {
            StringRef name = registers->getName(part);
            unsigned number = 0;
            if (triple.isThumb() && thumb.contains(name))
                mask |= 1ULL << thumb.at(name);
            else if (name != "X0" && name.consume_front(triple.isRISCV() ? "X" : "R") &&
                     !name.getAsInteger(10, number))
                mask |= 1ULL << number;
        }
        return mask;
    }

    void add_registers(const MCInst &instruction, const MCInstrDesc &description,
                       Effects &effects) const {
        for (unsigned i = 0; i < instruction.size(); i++) {
            const MCOperand &operand = instruction.getOperand(i);
            bool is_definition =
                i < description.getNumDefs() ||
                (description.variadicOpsAreDefs() && i + 1 >= description.getNumOperands());
            if (operand.isReg() && operand.getReg())
                (is_definition ? effects.written : effects.read) |= get_mask(operand.getReg());
        }
        for (MCPhysReg implicit : description.implicit_defs())
            effects.written |= get_mask(implicit);
    }

    std::string error;
    Triple triple;
    const Target *target;
    std::unique_ptr<MCRegisterInfo> registers;
    std::unique_ptr<MCAsmInfo> assembly;
    std::unique_ptr<MCSubtargetInfo> subtarget;
    std::unique_ptr<MCInstrInfo> opcodes;
    std::unique_ptr<MCInstrAnalysis> analysis;
    MCContext context;
    std::unique_ptr<MCCodeEmitter> emitter;
};

// `encoding` has the first halfword in its upper half.
void compare(const Isa *isa, Reference &reference, uint32_t encoding) {
    static std::set<std::string> compared;
    const uint8_t bytes[] = {uint8_t(encoding >> 16), uint8_t(encoding >> 24), uint8_t(encoding),
                             uint8_t(encoding >> 8)};
    std::string opcode_name;
    std::optional<Effects> expected = reference.decode(bytes, opcode_name);
    if (!expected)
        return;
    auto report_if = [&](bool differs, const char *property) {
        if (differs)
            std::println("{} {} {:08x}", opcode_name, property, encoding);
    };
    std::optional<Effects> actual = decode_with_nostack(isa, bytes);
    report_if(!actual && !expected->may_be_unpredictable, "undecoded");
    if (!actual)
        return;
    report_if(compared.insert(opcode_name).second, "compared");
    report_if(actual->size != expected->size, "length");
    report_if(actual->calls != expected->calls || actual->jumps != expected->jumps, "flow");
    report_if(expected->target && actual->target != expected->target, "target");
    report_if(expected->written & ~actual->written, "missing-write");
    report_if(actual->written & ~expected->written, "extra-write");
    report_if((expected->written || expected->stores) && expected->read & ~actual->read,
              "missing-read");
    report_if(expected->stores && !actual->stores, "missing-store");
    report_if(expected->uses_float && !actual->uses_float, "float");
}

// Uniform bits would seldom give the fields of all zeros or all ones that select many opcodes.
uint32_t draw_encoding(std::mt19937 &generator) {
    uint32_t encoding = generator();
    for (unsigned shift = 0; shift < 32; shift += 4)
        if (uint32_t choice = generator() % 8; choice < 2)
            encoding = (encoding & ~(0xfU << shift)) | (choice * 0xfU) << shift;
    return encoding;
}

bool is_wide(const Isa *isa, uint32_t first) {
    return isa->architecture == ISA_THUMB ? first >= 0xe800
           : isa->architecture == ISA_AVR ? (first & 0xfc0f) == 0x9000 || (first & 0xfe0c) == 0x940c
                                          : first % 4 == 3;
}

} // namespace

int main(int, char **argv) {
    InitializeAllTargetInfos();
    InitializeAllTargetMCs();
    InitializeAllDisassemblers();
#define RV32_FEATURES "+m,+a,+f,+zca,+zcf,+zcb,+zba,+zbb,+zbc,+zbs,+zbkb,+zicond,+zifencei"
    const std::map<std::string, Configuration> configurations = {
        {"thumb", {&isa_thumb, "thumbv8.1m.main-none-eabi", "cortex-m85", "+8msecext"}},
        {"rv32-zcd", {&isa_riscv_zcd, "riscv32", "", RV32_FEATURES ",+d,+zcd"}},
        {"rv32-zcmp", {&isa_riscv_zcmp, "riscv32", "", RV32_FEATURES ",+zcmp,+zcmt"}},
        {"avr", {&isa_avr_large, "avr", "atmega2560", ""}},
    };
    const Configuration &configuration = configurations.at(argv[1]);
    Reference reference(configuration);
    std::mt19937 generator(std::stoul(argv[2]));
    for (uint32_t first = 0; first <= UINT16_MAX; first++)
        compare(configuration.isa, reference, first << 16);
    for (unsigned long remaining = std::stoul(argv[3]); remaining;) {
        if (uint32_t encoding = draw_encoding(generator);
            is_wide(configuration.isa, encoding >> 16)) {
            compare(configuration.isa, reference, encoding);
            remaining--;
        }
    }
}
