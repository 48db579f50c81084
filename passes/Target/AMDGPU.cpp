// AMD GPUs take the portable lowering, on words of 32 bits.

#include "modfold/Target/Barriers.h"
#include "modfold/Target/Targets.h"

using namespace llvm;

namespace modfold {

namespace {

class AMDGPU : public Target {
public:
  AMDGPU() : Target("amdgpu", {32, Scanning::Columns}) {}

  /// An ordinary register is shared by all threads.
  Value *opaque(IRBuilderBase &B, Value *Word) const override {
    return barrier(B, Word, 'v');
  }
};

} // namespace

const Target &amdgpuTarget() {
  static const AMDGPU Instance;
  return Instance;
}

} // namespace modfold
