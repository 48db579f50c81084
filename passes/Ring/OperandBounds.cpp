// The planner works on its own graph and takes each phi's bound as given. This
// check reads the new IR, and finds the bounds of loops by a fixpoint.

#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Lift.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// Marks the calls of an earlier lift, whose entering bounds are gone.
static constexpr StringLiteral Confirmed = "modfold.confirmed";

void checkOperandBounds(Module &M, FunctionAnalysisManager &FAM,
                        Diagnostics &Report, ProvedBounds Entering) {
  Channels Flow(M);
  Ranges R(M, Flow, FAM, std::move(Entering));
  SmallVector<CallInst *> Unproved;
  for (Function &F : M)
    if (std::optional<KernelSpec> Spec =
            F.use_empty() ? std::nullopt : kernelSpec(F.user_back()))
      for (User *U : F.users()) {
        auto *Call = cast<CallInst>(U);
        if (Call->getMetadata(Confirmed))
          continue;
        Call->setMetadata(Confirmed, MDNode::get(M.getContext(), {}));
        for (auto [Operand, Max] : zip(Call->args(), Spec->OperandMax))
          if (R.isReached(Operand) && R.unsignedOf(Operand).Max > Max) {
            Unproved.push_back(Call);
            break;
          }
      }

  for (CallInst *Call : Unproved) {
    Report.fallback(*Call, "could not confirm the bounds of a kernel's "
                           "operands, so it now accepts any");
    KernelSpec Spec = *kernelSpec(Call);
    for (auto [Operand, Max] : zip(Call->args(), Spec.OperandMax))
      Max = BigInt::ones(widthOf(Operand));
    // A tight limit relied on the old bounds.
    Spec.Limit = Spec.Quotient ? Spec.evaluate(Spec.OperandMax)
                               : std::max(Spec.Limit, Spec.Modulus - 1);
    IRBuilder<> B(Call);
    Call->replaceAllUsesWith(B.CreateZExtOrTrunc(
        createKernel(B, Spec, SmallVector<Value *>(Call->args())),
        Call->getType()));
    Call->eraseFromParent();
  }
}

} // namespace modfold
