#include "driver/object.h"

#include "driver/frontend.h"
#include "support/diag.h"
#include "support/process.h"

#include <gelf.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

// The suffix is the version of the format, and of the ABI and the headers that the bitcode assumes.
#define SECTION_PREFIX ".nostack.bitcode"
#define SECTION SECTION_PREFIX ".2"
// Each definition refers to this, so that another linker stops, and says why.
#define UNDEFINED_SYMBOL "this_object_must_be_linked_by_nostack_cc"

static void add_symbol(GString *text, IrValue global, const char *section) {
    const char *name = ir_get_name(global);
    LLVMLinkage linkage = LLVMGetLinkage(global);
    // LLVM marks a name from an asm label with a leading 1.
    name += *name == '\1';
    if (ir_is_local(global) || g_str_has_prefix(name, "llvm.") || strpbrk(name, "\"\\\n@"))
        return;
    g_string_append_printf(text, "%s \"%s\"\n", linkage == LLVMExternalLinkage ? ".globl" : ".weak",
                           name);
    if (!LLVMIsDeclaration(global) && linkage != LLVMAvailableExternallyLinkage)
        g_string_append_printf(text, "%s\n\"%s\": .long " UNDEFINED_SYMBOL "\n", section, name);
}

static char *generate_assembly(const char *bitcode) {
    g_autoptr(Ir) ir = ir_read(bitcode);
    g_autofree char *quoted = g_strescape(bitcode, nullptr);
    GString *text = g_string_new("");
    EACH_FUNCTION (function, ir)
        add_symbol(text, function, ".text");
    EACH_ALIAS (alias, ir)
        add_symbol(text, alias, ir_as_function(alias) ? ".text" : ".data");
    EACH_GLOBAL (global, ir)
        add_symbol(text, global, ".data");
    g_string_append_printf(text, ".section " SECTION ",\"\",%%progbits\n.incbin \"%s\"\n", quoted);
    return g_string_free(text, FALSE);
}

static const char *write_scratch_file(const char *like, const char *suffix, const char *bytes,
                                      size_t size) {
    return scratch_write(scratch_make_path_like(like, suffix), bytes, size);
}

bool object_is_bitcode(const char *path) {
    g_autoptr(GMappedFile) file = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(path, FALSE, nullptr)
                                      : nullptr;
    return file && g_mapped_file_get_length(file) > strlen(BITCODE) &&
           !memcmp(g_mapped_file_get_contents(file), BITCODE, strlen(BITCODE));
}

bool object_wrap(const DriverOptions *options, const char *path) {
    g_autofree char *bytes = nullptr;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, nullptr);
    g_autofree char *text = generate_assembly(write_scratch_file(path, ".bc", bytes, size));
    g_autoptr(GPtrArray) command = frontend_new_target_clang_command(options);
    COMMAND_ADD(command, "-c", write_scratch_file(path, ".s", text, strlen(text)), "-o", path);
    if (process_run(command) == 0)
        return true;
    g_unlink(path);
    return false;
}

// Returns the full name of the first section whose name starts with `prefix`, or nullptr.
static const char *find_section(Elf *elf, const char *prefix, GElf_Shdr *header) {
    size_t names_index = 0;
    elf_getshdrstrndx(elf, &names_index);
    for (Elf_Scn *section = nullptr; names_index && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, header) ? elf_strptr(elf, names_index, header->sh_name) : nullptr;
        if (name && g_str_has_prefix(name, prefix))
            return name;
    }
    return nullptr;
}

bool object_unwrap(const char *name, const char **bytes, size_t *size) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)*bytes, *size);
    GElf_Shdr header;
    if (find_section(elf, ".gnu.lto_", &header) &&
        memmem(*bytes, *size, GCC_SLIM_SYMBOL, sizeof GCC_SLIM_SYMBOL))
        diag_fatal(EXIT_REJECTED,
                   "'%s' was compiled by gcc -flto and has no machine code; rebuild it with "
                   "nostack-cc, or with gcc -ffat-lto-objects",
                   name);
    const char *section = find_section(elf, SECTION_PREFIX, &header);
    if (section && !g_str_equal(section, SECTION))
        diag_fatal(EXIT_REJECTED, "'%s' was compiled by another version of nostack; rebuild it",
                   name);
    bool found = section && header.sh_offset <= *size && header.sh_size <= *size - header.sh_offset;
    elf_end(elf);
    if (found) {
        *bytes += header.sh_offset;
        *size = header.sh_size;
    }
    return found;
}
