#include "modfold/IR/Signs.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold {

Value *negateIf(IRBuilderBase &B, Value *Sign, Value *X) {
  if (Sign == Constant::getNullValue(Sign->getType()))
    return X;
  if (!Sign->getType()->isIntegerTy(1))
    return B.CreateSub(B.CreateXor(X, Sign), Sign);
  // Elsewhere, only a wide select is lowered without a branch.
  if (isWordArithmetic(*B.GetInsertBlock()->getParent()))
    return B.CreateSelect(Sign, B.CreateNeg(X), X);
  Value *Wide =
      B.CreateZExt(X, B.getIntNTy(std::max(widthOf(X), NarrowBits + 1)));
  return B.CreateTrunc(B.CreateSelect(Sign, B.CreateNeg(Wide), Wide),
                       X->getType());
}

} // namespace modfold
