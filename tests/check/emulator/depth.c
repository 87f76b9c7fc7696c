// Usage: depth CORE ELF EDGES STOP FUNCTION...   with decimal addresses, the functions' ascending.
// Runs a program until it reaches STOP, and writes its edges to the file EDGES. For each function
// that ran, prints its address and the maximum depth of SP below its value on entry. The last line
// has the lowest SP of the run.
#include "depth.h"
#include "edges.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_ACTIVATIONS = 4096;

typedef struct {
    uint32_t address, depth;
    bool has_run;
} Function;

typedef struct {
    Function *function;
    uint32_t sp, link, lowest;
} Activation;

static Function *functions;
static size_t function_count, activation_count, instruction_count;
static Activation activations[MAX_ACTIVATIONS];
static uint32_t stop, lowest = UINT32_MAX;

static int compare_addresses(const void *key, const void *function) {
    uint32_t a = *(const uint32_t *)key, b = ((const Function *)function)->address;
    return (a > b) - (a < b);
}

static void pop_activation(void) {
    const Activation *last = &activations[--activation_count];
    if (last->sp - last->lowest > last->function->depth)
        last->function->depth = last->sp - last->lowest;
    if (activation_count && last->lowest < activations[activation_count - 1].lowest)
        activations[activation_count - 1].lowest = last->lowest;
}

static void push_activation(Function *function, uint32_t sp, uint32_t link) {
    for (size_t i = activation_count; i && activations[i - 1].sp == sp; i--)
        if (activations[i - 1].function == function) // a loop, or a cycle of tail calls
            return;
    function->has_run = true;
    activations[activation_count++] = (Activation){function, sp, link, sp};
}

static bool has_returned(uint32_t pc, uint32_t sp) {
    for (size_t i = activation_count; i && activations[i - 1].sp <= sp; i--)
        if (sp > activations[i - 1].sp || (pc && pc == activations[i - 1].link))
            return true;
    return false;
}

bool observe_instruction(uint32_t pc, uint32_t sp, uint32_t link) {
    while (has_returned(pc, sp))
        pop_activation();
    if (activation_count && sp < activations[activation_count - 1].lowest)
        activations[activation_count - 1].lowest = sp;
    if (sp && sp < lowest)
        lowest = sp;
    Function *function =
        bsearch(&pc, functions, function_count, sizeof *functions, compare_addresses);
    if (function && sp)
        push_activation(function, sp, link);
    return pc != stop && ++instruction_count < MAX_INSTRUCTIONS &&
           activation_count < MAX_ACTIVATIONS;
}

uint32_t load_segments(const char *path, SegmentWriter *write, void *context) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(open(path, O_RDONLY), ELF_C_READ_MMAP, nullptr);
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!gelf_getehdr(elf, &header))
        exit(EXIT_USAGE);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            write(context, segment.p_paddr, elf_rawfile(elf, nullptr) + segment.p_offset,
                  segment.p_filesz);
    return header.e_entry;
}

int main(int argc, char **argv) {
    if (argc < 5)
        return EXIT_USAGE;
    edges_open(argv[3]);
    stop = strtoul(argv[4], nullptr, 10);
    function_count = argc - 5;
    functions = calloc(function_count + 1, sizeof *functions);
    for (size_t i = 0; i < function_count; i++)
        functions[i].address = strtoul(argv[5 + i], nullptr, 10);
    bool is_avr = strncmp(argv[1], "atmega", strlen("atmega")) == 0;
    if (!(is_avr ? run_on_simavr : run_on_unicorn)(argv[1], argv[2]))
        return EXIT_CRASHED;
    while (activation_count)
        pop_activation();
    for (size_t i = 0; i < function_count; i++)
        if (functions[i].has_run)
            printf("function %u %u\n", functions[i].address, functions[i].depth);
    printf("lowest %u\n", lowest);
}
