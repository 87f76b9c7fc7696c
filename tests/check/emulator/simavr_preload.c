// Preloaded into a program that uses libsimavr, this leaves a copy of the firmware and its edges
// in $TRACE_DIRECTORY, as PID.elf and PID.edges.
#include "edges.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

static typeof(avr_run) *original_run;

int elf_read_firmware(const char *file, elf_firmware_t *firmware) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.elf", getenv("TRACE_DIRECTORY"), getpid());
    int input = open(file, O_RDONLY), output = creat(path, 0644);
    if (input < 0 || output < 0 || sendfile(output, input, nullptr, INT_MAX) < 0)
        err(2, "cannot copy %s to %s", file, path);
    close(input);
    close(output);
    snprintf(path, sizeof path, "%s/%d.edges", getenv("TRACE_DIRECTORY"), getpid());
    edges_open(path);
    original_run = dlsym(RTLD_NEXT, "avr_run");
    typeof(elf_read_firmware) *original_read = dlsym(RTLD_NEXT, "elf_read_firmware");
    return original_read(file, firmware);
}

int avr_run(avr_t *core) {
    edges_record(core->pc);
    return original_run(core);
}
