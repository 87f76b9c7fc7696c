#include "driver/inputs.h"

#include "driver/object.h"
#include "driver/tools.h"
#include "frontend/fortran/fortran.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"

#include <libelf.h>
#include <stdlib.h>
#include <string.h>

#define HAS_MAGIC(bytes, size, magic)                                                              \
    ((size) >= sizeof(magic) - 1 && memcmp(bytes, magic, sizeof(magic) - 1) == 0)

typedef struct {
    const DriverOptions *options;
    Inputs inputs;
    unsigned copy_count;
    bool has_algol, has_fortran;
} InputClassifier;

// An archive's members, each in a file.
typedef struct {
    const char *path;
    GPtrArray *all, *native;
    bool is_rewritten; // a member was unwrapped, or rewritten for the linker script
} ArchiveMembers;

static unsigned read_bits(const char *bytes, size_t size, size_t position, unsigned width) {
    unsigned value = 0;
    for (unsigned i = 0; i < width && (position + i) / 8 < size; i++)
        value |= (bytes[(position + i) / 8] >> (position + i) % 8 & 1U) << i;
    return value;
}

// Bitcode starts with the name of its producer: a length, then characters of six bits.
static void check_producer(const char *name, const char *bytes, size_t size) {
    static const char alphabet[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const size_t start = 128;
    g_autoptr(GString) producer = g_string_new("");
    for (unsigned i = 1; i <= read_bits(bytes, size, start, 5); i++)
        g_string_append_c(producer, alphabet[read_bits(bytes, size, start + (size_t)6 * i, 6)]);
    if (!g_str_has_prefix(producer->str, "LLVM"))
        diag_fatal(EXIT_REJECTED, "'%s' is corrupt; rebuild it", name);
    if (!g_str_has_prefix(producer->str, "LLVM" G_STRINGIFY(LLVM_VERSION_MAJOR) "."))
        diag_fatal(EXIT_REJECTED,
                   "'%s' is bitcode of LLVM %s, and this nostack reads that of LLVM %d; rebuild it "
                   "with 'nostack cc -c'",
                   name, producer->str + strlen("LLVM"), LLVM_VERSION_MAJOR);
}

static bool contains_text(const char *bytes, size_t size, const char *text) {
    return memmem(bytes, size, text, strlen(text));
}

static bool inspect_bitcode(InputClassifier *classifier, const char *name, const char *bytes,
                            size_t size) {
    if (HAS_MAGIC(bytes, size, ELFMAG) && size < sizeof(Elf32_Ehdr))
        diag_fatal(EXIT_REJECTED, "'%s' is corrupt; rebuild it", name);
    if (!HAS_MAGIC(bytes, size, BITCODE))
        return false;
    check_producer(name, bytes, size);
    classifier->inputs.uses_library |=
        contains_text(bytes, size, "ns_") || contains_text(bytes, size, "_NSConcrete") ||
        contains_text(bytes, size, "_Block_") || contains_text(bytes, size, "avr_delay_cycles");
    classifier->has_algol |= contains_text(bytes, size, "algol_");
    classifier->has_fortran |= contains_text(bytes, size, "_FortranA");
    classifier->inputs.is_cxx |=
        contains_text(bytes, size, "__gxx_personality") || contains_text(bytes, size, "_ZNSt") ||
        contains_text(bytes, size, "_Znw") || contains_text(bytes, size, "_ZTVN10__cxxabi");
    return true;
}

static GMappedFile *map_file(const char *path) {
    g_autoptr(GError) error = nullptr;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        diag_fatal(EXIT_REJECTED, "'%s' is a directory; name the files in it", path);
    GMappedFile *file = g_mapped_file_new(path, FALSE, &error);
    if (!file)
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    return file;
}

// A linker script may pick a file by its name, so a copy keeps the name.
static const char *make_copy_path(InputClassifier *classifier, const char *original) {
    Arena *arena = classifier->options->arena;
    const char *directory =
        scratch_get_path(arena_printf(arena, "copy-%u", classifier->copy_count++));
    g_autofree char *name = g_path_get_basename(original);
    g_mkdir_with_parents(directory, 0700);
    return arena_printf(arena, "%s/%s", directory, name);
}

static const char *make_copy(InputClassifier *classifier, const char *original, const char *bytes,
                             size_t size) {
    return scratch_write(make_copy_path(classifier, original), bytes, size);
}

static void add_member(InputClassifier *classifier, ArchiveMembers *members, const char *name,
                       const char *bytes, size_t size) {
    Cross *cross = classifier->options->cross;
    g_autofree char *full_name = g_strdup_printf("%s(%s)", members->path, name);
    members->is_rewritten |= object_unwrap(full_name, &bytes, &size);
    bool is_bitcode = inspect_bitcode(classifier, full_name, bytes, size);
    const char *copy = make_copy(classifier, name, bytes, size);
    const char *placed = is_bitcode && cross ? cross_place(cross, copy, members->path, name) : copy;
    members->is_rewritten |= placed != copy;
    g_ptr_array_add(members->all, (char *)placed);
    if (!is_bitcode)
        g_ptr_array_add(members->native, (char *)copy);
}

static void read_members(InputClassifier *classifier, ArchiveMembers *members, const char *bytes,
                         size_t size) {
    elf_version(EV_CURRENT);
    Elf *archive = elf_memory((char *)bytes, size), *member;
    for (Elf_Cmd next = ELF_C_READ_MMAP; (member = elf_begin(-1, next, archive)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        size_t offset = elf_getbase(member);
        if (!header || offset + header->ar_size > size)
            diag_fatal(EXIT_REJECTED, "archive '%s' is truncated; rebuild it", members->path);
        if (header->ar_name[0] != '/')
            add_member(classifier, members, header->ar_name, bytes + offset, header->ar_size);
        next = elf_next(member);
    }
    elf_end(archive);
}

static void read_thin_members(InputClassifier *classifier, ArchiveMembers *members) {
    g_autoptr(GPtrArray) command = command_new(ARCHIVER);
    COMMAND_ADD(command, "t", members->path);
    g_autofree char *listing = process_capture_output(command);
    if (!listing)
        exit(EXIT_REJECTED);
    g_auto(GStrv) paths = g_strsplit(g_strchomp(listing), "\n", -1);
    for (char **path = paths; *path; path++) {
        g_autoptr(GMappedFile) file = map_file(*path);
        add_member(classifier, members, *path, g_mapped_file_get_contents(file),
                   g_mapped_file_get_length(file));
    }
}

static const char *make_archive(InputClassifier *classifier, const char *like,
                                const GPtrArray *members) {
    const char *path = make_copy_path(classifier, like);
    g_autoptr(GPtrArray) command = command_new(ARCHIVER);
    COMMAND_ADD(command, "qcs", path);
    command_add_all(command, members);
    if (process_run(command))
        exit(EXIT_REJECTED);
    return path;
}

// Returns false, adding nothing, if the file holds no bitcode.
static bool add_bitcode(InputClassifier *classifier, const char *path) {
    g_autoptr(GMappedFile) file = map_file(path);
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    Cross *cross = classifier->options->cross;
    const char *bare =
        object_unwrap(path, &bytes, &size) ? make_copy(classifier, path, bytes, size) : path;
    if (inspect_bitcode(classifier, path, bytes, size)) {
        g_ptr_array_add(classifier->inputs.all,
                        (char *)(cross ? cross_place(cross, bare, nullptr, path) : bare));
        return true;
    }
    Arena *arena = classifier->options->arena;
    ArchiveMembers members = {path, arena_new_list(arena), arena_new_list(arena), false};
    if (HAS_MAGIC(bytes, size, "!<thin>\n"))
        read_thin_members(classifier, &members);
    else if (HAS_MAGIC(bytes, size, "!<arch>\n") &&
             (contains_text(bytes, size, BITCODE) || contains_text(bytes, size, GCC_SLIM_SYMBOL)))
        read_members(classifier, &members, bytes, size);
    if (members.native->len == members.all->len)
        return false;
    g_ptr_array_add(
        classifier->inputs.all,
        (char *)(members.is_rewritten ? make_archive(classifier, path, members.all) : path));
    if (members.native->len)
        g_ptr_array_add(classifier->inputs.native,
                        (char *)make_archive(classifier, path, members.native));
    return true;
}

// The value of -l or -L at this index of `inputs`, or nullptr.
static const char *get_option_value(const GPtrArray *inputs, guint index, const char *option) {
    const DriverInput *input = inputs->pdata[index];
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every input has a text
    if (input->is_file || strncmp(input->text, option, 2) != 0)
        return nullptr;
    return input->text[2] || index + 1 == inputs->len
               ? input->text + 2
               : ((DriverInput *)inputs->pdata[index + 1])->text;
}

// Only the user's own directories are searched. The linker finds any other library by itself.
static const char *find_archive(const DriverOptions *options, const char *name) {
    bool is_static = options->cross;
    EACH (DriverInput *, input, options->inputs)
        is_static |= g_str_equal(input->text, "-static");
    for (guint i = 0; i < options->inputs->len; i++) {
        const char *directory = get_option_value(options->inputs, i, "-L");
        if (!directory)
            continue;
        if (!is_static && g_file_test(arena_printf(options->arena, "%s/lib%s.so", directory, name),
                                      G_FILE_TEST_EXISTS))
            return nullptr;
        const char *path = *name == ':'
                               ? arena_printf(options->arena, "%s/%s", directory, name + 1)
                               : arena_printf(options->arena, "%s/lib%s.a", directory, name);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
    }
    return nullptr;
}

static void add_native(InputClassifier *classifier, const char *argument) {
    g_ptr_array_add(classifier->inputs.all, (char *)argument);
    g_ptr_array_add(classifier->inputs.native, (char *)argument);
}

Inputs inputs_sort(const DriverOptions *options) {
    if (options->cross && options->is_cxx)
        cross_link_as_cxx(options->cross);
    InputClassifier classifier = {.options = options,
                                  .inputs = {arena_new_list(options->arena),
                                             arena_new_list(options->arena), false,
                                             options->is_cxx}};
    for (guint i = 0; i < options->inputs->len; i++) {
        const DriverInput *input = options->inputs->pdata[i];
        const char *library = get_option_value(options->inputs, i, "-l");
        const char *archive = library ? find_archive(options, library) : nullptr;
        if ((input->is_file || archive) &&
            add_bitcode(&classifier, archive ? archive : input->text)) {
            i += library && !input->text[2];
            continue;
        }
        add_native(&classifier, input->text);
    }
    if (classifier.has_fortran)
        for (const char *const *argument = fortran_get_libraries(); *argument; argument++)
            add_native(&classifier, *argument);
    if (classifier.has_algol)
        add_native(&classifier, "-lm");
    return classifier.inputs;
}
