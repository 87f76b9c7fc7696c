// The core-local interruptor of QEMU's virt machine.
#include "../../runtime/arch/riscv/riscv.h"

const uintptr_t ns_clint_address = 0x02000000;
const uint32_t ns_clint_hertz = 10000000;
