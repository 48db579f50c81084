#include "modfold/Lower/RunTime/LargeKernels.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold::dynamic {

static bool isTooLarge(const KernelSpec &Spec) {
  // A lazy residue is a little longer than its modulus.
  constexpr unsigned MaxFactorBits = MaxUnrolledBits + NarrowBits;
  bool Reduces = Spec.Method != Strategy::Plain;
  auto HasLargeFactor = [&](const Term &T) {
    bool IsProduct = T.Factors.size() == 2 ||
                     (!T.Factors.empty() && T.Coefficient.bits() > NarrowBits);
    if (!IsProduct && !Reduces)
      return false;
    unsigned Limit = IsProduct ? MaxFactorBits : 2 * MaxFactorBits;
    return T.Coefficient.bits() > Limit || any_of(T.Factors, [&](unsigned I) {
             return Spec.OperandMax[I].bits() > Limit;
           });
  };
  return (Reduces && Spec.Modulus.bits() > MaxUnrolledBits) ||
         any_of(Spec.Terms, HasLargeFactor);
}

void expandLargeKernels(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    if (!F.isDeclaration() || F.use_empty())
      continue;
    std::optional<KernelSpec> Spec = kernelSpec(F.user_back());
    if (!Spec || !isTooLarge(*Spec))
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto &Call = cast<CallInst>(*U);
      IRBuilder<> B(&Call);
      Call.replaceAllUsesWith(spellOut(
          B, *Spec, SmallVector<Value *>(Call.args()), Call.getType()));
      Call.eraseFromParent();
    }
    F.eraseFromParent();
  }
}

} // namespace modfold::dynamic
