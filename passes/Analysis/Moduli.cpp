#include "modfold/Analysis/Moduli.h"
#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace modfold {

Value *modulusOf(const Value *V) {
  if (const RingOp *Op = ringOp(V)) {
    bool ReducesBinary = isBinaryKernel(V) &&
                         Op->least().Max == Op->Result.Max &&
                         !kernelSpec(V)->isExactProduct();
    if ((Op->Planned && !ReducesBinary) || Op->Is == RingOp::Enter)
      return nullptr;
    // A run-time modulus may have turned out to be a short constant.
    Value *Modulus = ringModulus(*cast<CallInst>(V));
    return Op->ModulusBits && isa<Constant>(Modulus) &&
                   Op->ModulusBits <= MaxUnrolledBits
               ? nullptr
               : Modulus;
  }
  const auto *I = dyn_cast<BinaryOperator>(V);
  if (!I || !isWide(I) || !isRemainder(*I))
    return nullptr;
  bool Signed = I->getOpcode() == Instruction::SRem;
  Value *Divisor = I->getOperand(1);
  if (auto *Known = dyn_cast<ConstantInt>(Divisor)) {
    APInt M = Signed ? Known->getValue().abs() : Known->getValue();
    if (M.isZero() || M.isPowerOf2() || M.getActiveBits() > MaxOperandBits ||
        isQuickInLLVM(*I))
      return nullptr;
    return ConstantInt::get(I->getContext(), M.trunc(M.getActiveBits()));
  }
  Divisor = stripExtensions(Divisor);
  return Signed || isQuickInLLVM(*I) || isa<Constant>(Divisor) ||
                 widthOf(Divisor) > MaxOperandBits
             ? nullptr
             : Divisor;
}

bool isNonZeroAt(Value *Modulus, Instruction *At, const DominatorTree &DT) {
  return isa<Constant>(Modulus) || any_of(Modulus->users(), [&](User *Next) {
           return isa<ZExtInst>(Next)
                      ? isNonZeroAt(Next, At, DT)
                      : isa<BinaryOperator>(Next) && modulusOf(Next) &&
                            Next->getOperand(1) == Modulus &&
                            DT.dominates(Next, At);
         });
}

unsigned residueBits(const Value *Modulus) {
  return Modulus->getType()->isIntegerTy()
             ? widthOf(Modulus)
             : binary::degree(scalarsOf(Modulus).Modulus);
}

std::string describeModulus(const Value *Modulus) {
  if (Scalars Known = scalarsOf(Modulus); !Known.Modulus.isZero())
    return (Known.IsBinary ? binary::readable : readable)(Known.Modulus);
  return Modulus->hasName() ? ("%" + Modulus->getName()).str()
                            : "a run-time modulus";
}

} // namespace modfold
