#include "../plain.h"

#include <libiberty/demangle.h>

static const char *const names[] = {
    "_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE10_M_replaceEmmPKcm",
    "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc",
    "_ZNKSt8_Rb_treeIiSt4pairIKiPFvdEESt10_Select1stIS4_ESt4lessIiESaIS4_EE4findERS1_",
    "_ZZ4mainENKUlRA4_iE_clES0_",
};

void set_up(void) {
}

static void add_piece(const char *piece, size_t size, void *sum) {
    *(uint32_t *)sum = mix(*(uint32_t *)sum, digest(piece, size));
}

uint32_t work(void) {
    uint32_t sum = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        require(cplus_demangle_v3_callback(names[i], DMGL_PARAMS | DMGL_TYPES, add_piece, &sum));
    return sum;
}
