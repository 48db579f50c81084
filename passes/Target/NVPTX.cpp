// NVIDIA GPUs take the portable lowering, on words of 32 bits.

#include "modfold/Target/Targets.h"

using namespace llvm;

namespace modfold {

const Target &nvptxTarget() {
  static const Target Instance("nvptx", 32);
  return Instance;
}

} // namespace modfold
