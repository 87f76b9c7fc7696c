// The processor families, and the clang options that select the core which gcc has selected.
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"
#include "target/board/internal.h"

#include <string.h>

// The operand of a directive in gcc's assembly, or nullptr.
static const char *find_directive(const Cross *cross, const char *directive) {
    const char *start = strstr(cross->assembly, directive);
    if (!start)
        return nullptr;
    start += strlen(directive);
    return arena_printf(cross->arena, "%.*s", (int)strcspn(start, "\"\r\n"), start);
}

// The modifiers of -mcpu or -march that match gcc's optional Armv8-M extensions.
static void append_arm_extensions(const GccPreprocessor *gcc, const char *architecture,
                                  GString *option) {
    constexpr unsigned COPROCESSOR_COUNT = 8;
    if (!g_str_has_suffix(architecture, "-m.main"))
        return;
    g_string_append(option, gcc_get_macro(gcc, "__ARM_FEATURE_DSP") ? "+dsp" : "+nodsp");
    for (unsigned i = 0; i < COPROCESSOR_COUNT; i++)
        if (gcc_get_integer_macro(gcc, "__ARM_FEATURE_CDE_COPROC") >> i & 1)
            g_string_append_printf(option, "+cdecp%u", i);
    if (g_str_equal(architecture, "armv8-m.main"))
        return;
    // Bit 0 is integer MVE, and bit 1 floating-point MVE.
    long mve = gcc_get_integer_macro(gcc, "__ARM_FEATURE_MVE");
    g_string_append(option, mve & 2 ? "+mve.fp" : mve ? "+mve+nomve.fp" : "+nomve");
    g_string_append(option, gcc_get_macro(gcc, "__ARM_FEATURE_PAUTH") ? "+pacbti" : "");
}

static const char *get_arm_fpu(const Cross *cross) {
    const char *fpu = find_directive(cross, "\t.fpu ");
    if (!gcc_get_integer_macro(&cross->preprocessor, "__ARM_FP") || !fpu)
        return "none";
    // clang has other names for the FPUs that have half-precision arithmetic.
    if (gcc_get_macro(&cross->preprocessor, "__ARM_FEATURE_FP16_SCALAR_ARITHMETIC"))
        return strstr(fpu, "-sp-") ? "fp-armv8-fullfp16-sp-d16" : "fp-armv8-fullfp16-d16";
    return fpu;
}

// clang defines the first three for Armv8-M Baseline, which has no such instructions. gcc gives
// Armv8.1-M the macro of Armv8-M, which CMSIS tests, and counts integer MVE as soft
// floating point.
static void correct_arm_macros(const GccPreprocessor *gcc, GPtrArray *clang) {
    static const char *const names[] = {"__ARM_FEATURE_CLZ",    "__ARM_FEATURE_SAT",
                                        "__ARM_FEATURE_QBIT",   "__ARM_ARCH_8_1M_MAIN__",
                                        "__ARM_ARCH_8M_MAIN__", "__SOFTFP__"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        command_addf(clang, "-%c%s", gcc_get_macro(gcc, names[i]) ? 'D' : 'U', names[i]);
}

static void add_arm_flags(const Cross *cross, GPtrArray *clang) {
    const GccPreprocessor *gcc = &cross->preprocessor;
    const char *architecture = find_directive(cross, "\t.arch ");
    const char *cpu =
        cross_find_option(cross, "-march=") ? nullptr : cross_find_option(cross, "-mcpu=");
    if (!architecture)
        diag_fatal(EXIT_REJECTED, "%s reports no architecture", cross->processor->gcc);
    g_autoptr(GString) option = g_string_new("");
    if (cpu)
        g_string_printf(option, "-mcpu=%.*s", (int)strcspn(cpu, "+."), cpu);
    else
        g_string_printf(option, "-march=%s", architecture);
    append_arm_extensions(gcc, architecture, option);
    bool uses_fp_registers =
        gcc_get_macro(gcc, "__ARM_FP") || gcc_get_macro(gcc, "__ARM_FEATURE_MVE");
    COMMAND_ADD(clang, option->str, "-mthumb", "-ftls-model=local-exec",
                gcc_get_macro(gcc, "__ARM_PCS_VFP") ? "-mfloat-abi=hard"
                : uses_fp_registers                 ? "-mfloat-abi=softfp"
                                                    : "-mfloat-abi=soft",
                gcc_get_macro(gcc, "__ARM_FEATURE_UNALIGNED") ? "-munaligned-access"
                                                              : "-mno-unaligned-access");
    command_addf(clang, "-mfpu=%s", get_arm_fpu(cross));
    correct_arm_macros(gcc, clang);
    // The back end then calls memcpy, as gcc does, and not __aeabi_memcpy.
    COMMAND_ADD(clang, "-meabi", "gnu");
    if (gcc_get_integer_macro(gcc, "__ARM_SIZEOF_MINIMAL_ENUM") == 1)
        COMMAND_ADD(clang, "-fshort-enums");
    // Addresses come from literal pools, as in gcc, unless code is not readable.
    if (!cross_find_option(cross, "-mpure-code"))
        COMMAND_ADD(clang, "-mno-movt");
}

static void add_riscv_flags(const Cross *cross, GPtrArray *clang) {
    const GccPreprocessor *gcc = &cross->preprocessor;
    const char *isa = find_directive(cross, "\t.attribute arch, \"");
    // clang accepts only one version of each extension.
    g_autoptr(GRegex) version = g_regex_new("\\d+p\\d+", 0, 0, nullptr);
    g_autofree char *extensions = g_regex_replace_literal(
        version, isa ? isa : cross_find_option(cross, "-march="), -1, 0, "", 0, nullptr);
    command_addf(clang, "-march=%s", extensions);
    COMMAND_ADD(clang, "-ftls-model=local-exec",
                gcc_get_macro(gcc, "__riscv_abi_rve")            ? "-mabi=ilp32e"
                : gcc_get_macro(gcc, "__riscv_float_abi_double") ? "-mabi=ilp32d"
                : gcc_get_macro(gcc, "__riscv_float_abi_single") ? "-mabi=ilp32f"
                                                                 : "-mabi=ilp32",
                gcc_get_macro(gcc, "__riscv_cmodel_medany") ? "-mcmodel=medany"
                                                            : "-mcmodel=medlow");
}

// clang has no progmem attribute, and would leave such data in RAM. Its bitcode for a prefetch
// is malformed, and an AVR has no cache.
static void add_avr_flags(const Cross *cross, GPtrArray *clang) {
    command_addf(clang, "-mmcu=%s", cross_find_option(cross, "-mmcu="));
    COMMAND_ADD(clang, "-D__progmem__=__section__(\".progmem.data\")", "-Dprogmem=__progmem__",
                "-D__builtin_prefetch(address,...)=((void)(address))",
                "-Wno-avr-rtlib-linking-quirks", "-Wno-unknown-attributes");
    // LLVM would turn pow(2, x) and pow(10, x) into these, which avr-libc lacks.
    COMMAND_ADD(clang, "-fno-builtin-exp2f", "-fno-builtin-exp10f");
    // clang defines these for some XMEGA cores that gcc does not. gcc's own definitions follow.
    COMMAND_ADD(clang, "-U__AVR_HAVE_ELPM__", "-U__AVR_HAVE_ELPMX__", "-U__AVR_2_BYTE_PC__",
                "-U__AVR_HAVE_JMP_CALL__");
}

const Processor processor_cortex_m = {
    .name = "cortex-m",
    .triple = "arm-none-eabi",
    .gcc = "arm-none-eabi-gcc",
    .gxx = "arm-none-eabi-g++",
    .gcc_package = "gcc-arm-none-eabi",
    .libc_package = "picolibc-arm-none-eabi",
    .add_clang_flags = add_arm_flags,
    .emulator = "qemu-system-arm",
    .emulator_package = "qemu-system-arm",
    .aggregate_alignment = 4,
    .has_picolibc = true,
};

const Processor processor_riscv = {
    .name = "riscv",
    .triple = "riscv32-unknown-elf",
    .gcc = "riscv64-unknown-elf-gcc",
    .gxx = "riscv64-unknown-elf-g++",
    .gcc_package = "gcc-riscv64-unknown-elf",
    .libc_package = "picolibc-riscv64-unknown-elf",
    .add_clang_flags = add_riscv_flags,
    .emulator = "qemu-system-riscv32",
    .emulator_package = "qemu-system-misc",
    .emulator_options = {"-bios", "none"},
    .aggregate_alignment = 4,
    .aligns_static_data_for_size = true,
    .has_picolibc = true,
};

const Processor processor_avr = {
    .name = "avr",
    .triple = "avr",
    .gcc = "avr-gcc",
    .gxx = "avr-g++",
    .gcc_package = "gcc-avr",
    .libc_package = "avr-libc",
    .add_clang_flags = add_avr_flags,
    .emulator_package = "libsimavr-dev",
    .aggregate_alignment = 1,
};

const Processor *processor_find_by_option(const char *flag) {
    if (STARTS_WITH(flag, "-mcpu=cortex-m", "-mcpu=star-mc") ||
        g_regex_match_simple("^-march=armv[0-9.]+[es]?-m", flag, 0, 0))
        return &processor_cortex_m;
    if (g_str_has_prefix(flag, "-march=rv32"))
        return &processor_riscv;
    return g_str_has_prefix(flag, "-mmcu=") ? &processor_avr : nullptr;
}
