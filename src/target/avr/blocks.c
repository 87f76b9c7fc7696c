// clang's IR for a block that captures anything is invalid on AVR: it bitcasts a function to a data
// pointer, and passes an i32 to the runtime's 16-bit int. LLVM cannot read that back as bitcode, so
// clang writes it as text, which is repaired here.
#include "support/diag.h"
#include "target/avr/avr.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <string.h>

static char *replace_all(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, nullptr);
}

void avr_repair_blocks(const char *path) {
    g_autofree char *original = nullptr;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(path, &original, nullptr, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    // Only instructions are indented, so neither pattern matches inside a string constant.
    g_autofree char *with_casts =
        replace_all(original, "^(  store ptr )bitcast( \\(ptr addrspace)", "\\1addrspacecast\\2");
    g_autofree char *text =
        replace_all(with_casts, "^(  .* @_Block_object_\\w+\\(.*, )i32 ", "\\1i16 ");
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext(context,
                             LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), path),
                             &module, &message))
        diag_internal("clang's IR for blocks is invalid: %s", message);
    if (LLVMWriteBitcodeToFile(module, path))
        diag_fatal(EXIT_REJECTED, "cannot write '%s': %s", path, g_strerror(errno));
    LLVMContextDispose(context);
}
