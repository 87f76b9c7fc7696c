// The programs of LLVM that the driver runs. They must be of the version that it is built with.
#pragma once

#include <glib.h>
#include <llvm/Config/llvm-config.h>

#define NOSTACK_VERSION "0.1.0"

#define LLVM_SUFFIX "-" G_STRINGIFY(LLVM_VERSION_MAJOR)
#define CLANG "clang" LLVM_SUFFIX
#define LLD "ld.lld" LLVM_SUFFIX
#define LLD_PACKAGE "lld" LLVM_SUFFIX
#define ARCHIVER "llvm-ar" LLVM_SUFFIX
#define LLVM_PACKAGE "llvm" LLVM_SUFFIX
