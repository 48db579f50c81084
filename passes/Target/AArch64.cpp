// mul and umulh leave the flags alone, so a row is one chain of adcs for the
// low halves and another for the high.

#include "modfold/Target/Targets.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

class AArch64 : public Target {
public:
  AArch64() : Target("aarch64", {64, Scanning::Rows}) {}

  /// Each 16 bits that are not all alike take an instruction.
  bool isCostly(uint64_t Constant) const override {
    unsigned Parts = 0;
    for (; Constant; Constant >>= 16)
      Parts += uint16_t(Constant) != 0 && uint16_t(Constant) != UINT16_MAX;
    return Parts > 2;
  }

  /// In assembly, because LLVM starts too many products at once.
  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    if (!match(C, m_Zero()) || !match(D, m_Zero()))
      return Target::multiply(B, X, Y, C, D);
    WordValues Product = assemble(B, "mul $0, $2, $3\n\tumulh $1, $2, $3",
                                  "=&r,=r,r,r", {X, Y}, 2);
    return {Product[0], Product[1]};
  }

  /// In assembly, because LLVM may turn its own selects into branches.
  WordValues select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                    ArrayRef<Value *> IfClear) const override {
    // Longer groups share a comparison, but hold three registers for each word.
    constexpr size_t GroupSize = 4;
    Bit = B.CreateZExt(Bit, B.getInt64Ty());
    WordValues Chosen;
    for (size_t First = 0; First < IfSet.size(); First += GroupSize) {
      size_t Count = std::min(GroupSize, IfSet.size() - First);
      std::string Text = formatv("cmp ${0}, #0", Count), Outputs, Inputs = "r";
      WordValues Operands = {Bit};
      for (size_t I = 0; I < Count; ++I) {
        size_t Set = Count + Operands.size();
        Text += formatv("\n\tcsel ${0}, ${1}, ${2}, ne", I, Set, Set + 1);
        Outputs += I + 1 < Count ? "=&r," : "=r,";
        Inputs += ",r,r";
        Operands.append({IfSet[First + I], IfClear[First + I]});
      }
      Chosen.append(
          assemble(B, Text, Outputs + Inputs + ",~{cc}", Operands, Count));
    }
    return Chosen;
  }
};

} // namespace

const Target &aarch64Target() {
  static const AArch64 Instance;
  return Instance;
}

} // namespace modfold
