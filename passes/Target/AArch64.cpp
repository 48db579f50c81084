// mul and umulh leave the flags alone, so a row is one chain of adcs for the
// low halves and another for the high.

#include "modfold/Target/AArch64.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace modfold {
namespace {

class AArch64 : public Target {
public:
  AArch64() : Target("aarch64", 64, Scanning::Rows) {}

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
