// Montgomery's method needs an odd modulus. For an even one R is 1, and the
// terms that have it are divided apart. Loops take those terms apart for any
// modulus.
//
//   sum x*y/R + z mod m   =>   m odd ? kernel x*y/R + z (x, y, z, 1/m, m)
//                                    : kernel t + z (x * y % m, z, m)

#include "modfold/Lower/RunTime/Sums.h"
#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/LaneField.h"
#include "modfold/Kernel/RunTime.h"
#include "modfold/Lower/Lanes/Long.h"
#include "modfold/Lower/RunTime/Setup.h"
#include "modfold/Lower/RunTime/Sharing.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {
namespace {

class Binder {
public:
  Binder(CallInst &Sum, bool KeepsWide)
      : Sum(Sum), Op(*ringOp(&Sum)), M(ringModulus(Sum)), B(&Sum, KeepsWide) {}
  Value *run();
  std::string describe() const;

private:
  Value *operand(unsigned Index) {
    Value *X = Sum.getArgOperand(Index);
    return B.CreateTrunc(
        X,
        B.getIntNTy(std::clamp(Op.Operands[Index].Max.bits(), 1U, widthOf(X))),
        "", /*IsNUW=*/true);
  }
  Value *least(unsigned Index) {
    return Op.least().contains(Op.Operands[Index])
               ? operand(Index)
               : B.remainder(operand(Index), M);
  }
  Value *apart(const Term &T);
  Value *kernel(bool WithoutR);

  CallInst &Sum;
  const RingOp &Op;
  Value *M;
  RunTimeBuilder B;
};

} // namespace

Value *Binder::apart(const Term &T) {
  unsigned First = T.Factors.front(), Last = T.Factors.back();
  bool InLoops = !Op.RBits && !B.KeepsWide;
  if (!InLoops && T.Factors.size() == 1)
    return least(First);
  Value *X = InLoops ? least(First) : operand(First);
  Value *Y = T.Factors.size() == 1 ? (T.TimesR ? nullptr : B.getTrue())
             : First == Last       ? X
             : InLoops             ? least(Last)
                                   : operand(Last);
  // An even modulus is too rare to have a long square of its own.
  if (!InLoops && X == Y && widthOf(X) > MaxTileWords * B.T.wordBits())
    Y = B.CreateFreeze(X);
  return InLoops ? B.multiplyResidues(X, Y, M)
                 : B.remainder(B.multiply(X, Y, UINT_MAX), M);
}

Value *Binder::kernel(bool WithoutR) {
  Binding How(Op, B.T.wordBits(), WithoutR);
  SmallVector<Value *> Operands;
  for (auto [Is, Index] : How.Sources)
    Operands.push_back(Is == Binding::Source::Given ? Sum.getArgOperand(Index)
                       : Is == Binding::Source::Remainder ? least(Index)
                       : Is == Binding::Source::Apart ? apart(Op.Terms[Index])
                                                      : B.square(M, Op.RBits));
  const KernelSpec &Spec = How.Spec;
  // The copy that makes a factor marks the place for its quotient.
  if (Spec.Roles.size() == 2 && Spec.Terms.size() == 1 &&
      Spec.Terms[0].Coefficient == 1 && Spec.OperandMax[0] <= Spec.Limit &&
      Op.Result.Is != Role::Factor)
    return B.CreateZExtOrTrunc(Operands[0], Sum.getType());
  return B.kernel(Spec, Operands, M);
}

Value *Binder::run() {
  bool HasR =
      any_of(Op.Terms, [](const Term &T) { return T.OverR || T.TimesR; });
  Value *Given = isCopy(M) ? cast<User>(M)->getOperand(0) : M;
  if (!HasR || !Op.RBits || computeKnownBits(Given, Sum.getDataLayout()).One[0])
    return kernel(/*WithoutR=*/!Op.RBits);

  Instruction *Ends[2];
  SplitBlockAndInsertIfThenElse(
      B.isOdd(M), &Sum, &Ends[0], &Ends[1],
      MDBuilder(B.getContext()).createBranchWeights(15, 1));
  PHINode *Result = IRBuilder<>(&Sum).CreatePHI(Sum.getType(), 2);
  for (bool IsEven : {false, true}) {
    moveTo(B, Ends[IsEven]);
    Result->addIncoming(kernel(IsEven), Ends[IsEven]->getParent());
  }
  for (Instruction &I : *Ends[1]->getParent())
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !pseudoCallName(Call).empty() &&
        !all_of(Call->args(),
                [&](Value *V) { return stripExtensions(V) == M; }))
      Call->addFnAttr(Attribute::Cold);
  return Result;
}

std::string Binder::describe() const {
  std::optional<BigInt> Known = constantValue(M);
  bool HasR = any_of(Op.Terms, std::mem_fn(&Term::OverR));
  std::string Method =
      !HasR ? "a run-time modulus with Shoup's quotient"
      : !Known
          ? "a run-time modulus by montgomery, or by division if it is even,"
          : readable(*Known) +
                (Known->isOdd() ? " by montgomery" : " by division");
  bool InVectors =
      !Op.RBits &&
      loops::fillsLanes(
          *Sum.getFunction(),
          loops::Tiling(divideCeil(Op.ModulusBits, B.T.wordBits())).words());
  return "reduced modulo " + Method +
         describeLimbs(Op.ModulusBits,
                       InVectors ? lanes::FusedBits : B.T.wordBits(),
                       InVectors ? "AVX-512 IFMA" : B.T.name());
}

static bool isUnbound(const Instruction &I) {
  return ringOp(&I) && ringOp(&I)->ModulusBits && !ringOp(&I)->IsReady;
}

void bindSums(Function &F, bool KeepsWide, Diagnostics &Report) {
  if (none_of(instructions(F), isUnbound))
    return;
  EliminateUnreachableBlocks(F);
  for (Instruction &I : instructions(F))
    if (isUnbound(I)) {
      Use &Modulus = I.getOperandUse(ringOp(&I)->Operands.size());
      Modulus = RunTimeBuilder(&I).copy(Modulus, ringOp(&I)->ModulusBits);
    }
  // A sum that has its branch can no longer move.
  shareSetup(F);
  SmallVector<Instruction *> Sums(
      make_pointer_range(make_filter_range(instructions(F), isUnbound)));
  for (Instruction *I : Sums) {
    Binder Each(*cast<CallInst>(I), KeepsWide);
    if (any_of(ringOp(I)->Terms,
               [](const Term &T) { return T.Factors.size() == 2; })) {
      Report.applied(*I, "RunTimeModulus", Each.describe());
      if (ringOp(I)->ModulusBits <= NarrowBits && !isPublic(*I))
        Report.costlyConstantTime(*I,
                                  "this remainder takes no divide instruction");
    }
    I->replaceAllUsesWith(Each.run());
    I->eraseFromParent();
  }
}

} // namespace modfold
