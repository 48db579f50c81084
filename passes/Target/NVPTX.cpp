// NVIDIA GPUs take the portable lowering, on words of 32 bits.

#include "modfold/Target/Targets.h"

using namespace llvm;

namespace modfold {

namespace {

class NVPTX : public Target {
public:
  NVPTX() : Target("nvptx", {32, Scanning::Columns}) {}

  /// A call would move its operands through local memory.
  InliningLimits inliningLimits() const override {
    return InliningLimits::none();
  }
};

} // namespace

const Target &nvptxTarget() {
  static const NVPTX Instance;
  return Instance;
}

} // namespace modfold
