// Stops with a message when the host is another major version of LLVM. This
// runs before the plugin's static constructors, which would crash in it.

#include "llvm/Config/llvm-config.h"
#include <cstdio>
#include <cstdlib>

// The C API has had the first since LLVM 16, and had the second until then.
extern "C" [[gnu::weak]] void LLVMGetVersion(unsigned *Major, unsigned *Minor,
                                             unsigned *Patch);
extern "C" [[gnu::weak]] void LLVMBuildLoad();

[[gnu::constructor(101)]] static void checkHostVersion() {
  unsigned Major = LLVMBuildLoad ? 15 : LLVM_VERSION_MAJOR;
  if (LLVMGetVersion)
    LLVMGetVersion(&Major, nullptr, nullptr);
  if (Major == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "error: this ModFold was built for LLVM %d, but was loaded into "
               "LLVM %u%s\n",
               LLVM_VERSION_MAJOR, Major, LLVMGetVersion ? "" : " or older");
  std::_Exit(EXIT_FAILURE);
}
