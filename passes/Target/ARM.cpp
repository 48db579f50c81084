// umaal computes a * b + c + d, which is a whole step of a row and needs no
// flag. It has the same syntax in ARM and Thumb-2 code.

#include "modfold/Target/Targets.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

class WithUMAAL : public Target {
public:
  WithUMAAL()
      : Target("arm", {32,
                       Scanning::FusedRows,
                       {/*HighHalf=*/0, /*Addend=*/0, /*Carry=*/0,
                        /*CarryAsNumber=*/1, /*Select=*/2}}) {}

  /// One instruction makes 16 bits, or the complement of a byte.
  bool isCostly(uint64_t Constant) const override {
    return Constant > UINT16_MAX && Constant < UINT32_MAX - UINT8_MAX;
  }

  /// In assembly, because LLVM finds umaal only while the sum keeps its shape.
  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    if (match(C, m_Zero()) && match(D, m_Zero()))
      return Target::multiply(B, X, Y, C, D);
    WordValues Sum =
        assemble(B, "umaal $0, $1, $2, $3", "=r,=r,r,r,0,1", {X, Y, C, D}, 2);
    return {Sum[0], Sum[1]};
  }
};

} // namespace

const Target &armTarget() {
  static const WithUMAAL Instance;
  return Instance;
}

} // namespace modfold
