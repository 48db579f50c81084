// The differences between the supported versions of LLVM.

#ifndef MODFOLD_SUPPORT_COMPAT_H
#define MODFOLD_SUPPORT_COMPAT_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#define MODFOLD_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
#else
#define MODFOLD_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#endif

#endif
