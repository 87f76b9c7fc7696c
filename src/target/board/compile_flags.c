// The options that make clang compile as the part's gcc would. They precede the user's options,
// which override them.
#include "support/array.h"
#include "support/process.h"
#include "support/string_match.h"
#include "target/board/internal.h"

#include <string.h>

// gcc's macros that the C library builds types from or tests, and that clang defines differently or
// not at all. int32_t is a long in gcc, for instance, and int_fast8_t may be an int.
static bool is_imported_macro(const char *definition) {
    return STARTS_WITH(definition, "__INT32_", "__UINT32_", "__INT_LEAST32_", "__UINT_LEAST32_",
                       "__INT_FAST", "__UINT_FAST", "__WINT_", "__SIG_ATOMIC_", "__WCHAR_MIN__",
                       "__SCHAR_WIDTH__", "__LONG_LONG_WIDTH__", "__FLOAT_WORD_ORDER__",
                       "__REGISTER_PREFIX__", "__USES_INITFINI__", "__AVR_", "__FLASH",
                       "__WITH_AVRLIBC__") ||
           g_regex_match_simple("^__BUILTIN_AVR_(NOP|SEI|CLI|SLEEP|WDR|SWAP|FMUL|INSERT|DELAY)",
                                definition, 0, 0);
}

static void add_macros(const Cross *cross, GPtrArray *clang) {
    const GccPreprocessor *gcc = &cross->preprocessor;
    EACH (const char *, definition, gcc->definitions) {
        if (!is_imported_macro(definition))
            continue;
        int head_length = (int)strcspn(definition, " ");
        command_addf(clang, "-U%.*s", (int)strcspn(definition, " ("), definition);
        command_addf(clang, "-D%.*s=%s", head_length, definition,
                     definition + head_length + (definition[head_length] == ' '));
    }
    command_addf(clang, "-fgnuc-version=%ld.%ld.%ld", gcc_get_integer_macro(gcc, "__GNUC__"),
                 gcc_get_integer_macro(gcc, "__GNUC_MINOR__"),
                 gcc_get_integer_macro(gcc, "__GNUC_PATCHLEVEL__"));
    if (cross->board) {
        g_autofree char *name = g_strdelimit(g_ascii_strup(cross->board->name, -1), "-", '_');
        command_addf(clang, "-DNS_BOARD_%s", name);
    }
}

// The wrappers come before clang's own headers, and the C library's after them.
static void add_include_directories(const Cross *cross, GPtrArray *clang) {
    COMMAND_ADD(clang, "-nostdlibinc");
    if (cross_has_flag(cross, "-nostdinc"))
        return;
    g_autofree char *wrapper_directory = share_get_path("boards/include");
    command_addf(clang, "-isystem%s", wrapper_directory);
    if (cross->preprocessor.compiler_directory)
        command_addf(clang, "-D__NOSTACK_GCC_STDINT__=\"%s/stdint.h\"",
                     cross->preprocessor.compiler_directory);
    EACH (const char *, directory, cross->preprocessor.include_directories)
        command_addf(clang, "-idirafter%s", directory);
}

void cross_add_compile_flags(const Cross *cross, GPtrArray *clang) {
    command_addf(clang, "--target=%s", cross->processor->triple);
    cross->processor->add_clang_flags(cross, clang);
    COMMAND_ADD(clang, "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer",
                gcc_get_macro(&cross->preprocessor, "__CHAR_UNSIGNED__") ? "-funsigned-char"
                                                                         : "-fsigned-char");
    add_include_directories(cross, clang);
    add_macros(cross, clang);
}

static void add_c_flags(const Cross *cross, GPtrArray *clang) {
    const GccPreprocessor *gcc = &cross->preprocessor;
    long version = gcc_get_integer_macro(gcc, "__STDC_VERSION__");
    COMMAND_ADD(clang,
                version > 201710   ? "-std=gnu23"
                : version > 201112 ? "-std=gnu17"
                : version > 199901 ? "-std=gnu11"
                                   : "-std=gnu89",
                strstr(cross->assembly, "\t.comm") ? "-fcommon" : "-fno-common");
    // These are errors in clang, and in gcc from version 14.
    if (gcc_get_integer_macro(gcc, "__GNUC__") < 14 && !cross_has_flag(cross, "-Werror"))
        COMMAND_ADD(clang, "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int",
                    "-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types",
                    "-Wno-error=return-mismatch");
}

static void add_cxx_flags(const Cross *cross, GPtrArray *clang) {
    GccPreprocessor gcc = gcc_query_preprocessor(cross, true);
    long version = gcc_get_integer_macro(&gcc, "__cplusplus");
    // Each value of __cplusplus starts with the year of its standard, but that of C++98.
    command_addf(clang, "-std=gnu++%02ld", version < 201103 ? 98 : version / 100 % 100);
    COMMAND_ADD(clang, gcc_get_macro(&gcc, "__GXX_RTTI") ? "-frtti" : "-fno-rtti",
                "-Wno-error=register", "-Wno-error=c++11-narrowing");
    // Destructors still run when a task is cancelled, but headers must not assume an unwinder.
    if (!gcc_get_macro(&gcc, "__EXCEPTIONS") && !cross_has_flag(cross, "-fexceptions"))
        COMMAND_ADD(clang, "-U__EXCEPTIONS", "-U__cpp_exceptions");
    EACH (const char *, directory, gcc.include_directories)
        if (!cross_has_flag(cross, "-nostdinc") && !cross_has_flag(cross, "-nostdinc++") &&
            !g_ptr_array_find_with_equal_func(cross->preprocessor.include_directories, directory,
                                              g_str_equal, nullptr))
            COMMAND_ADD(clang, "-cxx-isystem", directory);
}

void cross_add_language_flags(const Cross *cross, bool is_cxx, GPtrArray *clang) {
    (is_cxx ? add_cxx_flags : add_c_flags)(cross, clang);
    // The definitions stay out of preprocessed output. When that is compiled, clang ignores the
    // first -include and applies the second.
    if (cross->processor == &processor_avr && !cross_has_flag(cross, "-E")) {
        g_autofree char *builtins = share_get_path("boards/include/avr-gcc-builtins.h");
        COMMAND_ADD(clang, "-include", builtins, "-Xclang", "-include", "-Xclang", builtins);
    }
}

bool cross_needs_block_repair(const Cross *cross) {
    return cross->processor == &processor_avr && cross_has_flag(cross, "-fblocks");
}
