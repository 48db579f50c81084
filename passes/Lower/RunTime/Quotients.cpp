#include "modfold/Lower/RunTime/Quotients.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/Setup.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include <map>

using namespace llvm;

namespace modfold {

/// The narrowest existing value that equals \p V as an unsigned integer.
static Value *stripZeroExtensions(Value *V) {
  if (!isa<ZExtInst, TruncInst>(V))
    return V;
  Value *Source = stripZeroExtensions(cast<CastInst>(V)->getOperand(0));
  return widthOf(Source) <= widthOf(V) ? Source : V;
}

namespace {

/// An operand without its extensions.
struct Operand {
  Operand(const Instruction &I, unsigned Index)
      : Root(I.getOperand(Index)),
        MayBeNegative(
            isSignedDivision(I) &&
            !computeKnownBits(Root, I.getDataLayout()).isNonNegative()) {
    if (!MayBeNegative)
      Root = stripZeroExtensions(Root);
    else if (auto *Extension = dyn_cast<SExtInst>(Root))
      Root = Extension->getOperand(0);
    Bits = MayBeNegative ? ComputeMaxSignificantBits(Root, I.getDataLayout())
                         : activeBits(Root, I.getDataLayout());
  }
  Value *narrowed(IRBuilderBase &B) const {
    return B.CreateTrunc(Root, B.getIntNTy(Bits), "", /*IsNUW=*/!MayBeNegative);
  }
  /// From the narrowed operand, its magnitude and whether it is negative.
  std::pair<Value *, Value *> split(IRBuilderBase &B, Value *X) const {
    Value *IsNegative =
        MayBeNegative ? B.CreateTrunc(B.CreateLShr(X, Bits - 1), B.getInt1Ty())
                      : B.getFalse();
    return {negateIf(B, IsNegative, X), IsNegative};
  }

  Value *Root;
  bool MayBeNegative;
  unsigned Bits;
};

} // namespace

static bool needsProcedure(const Instruction &I) {
  if (!isWide(&I))
    return false;
  if (I.isIntDivRem())
    return !isDividedByLLVM(I);
  return I.getOpcode() == Instruction::Mul &&
         any_of(I.operands(), [&](const Value *V) {
           return widthOf(V) > MaxUnrolledBits &&
                  activeBits(V, I.getDataLayout()) > MaxUnrolledBits;
         });
}

static bool isQuotient(const Instruction *I) {
  return is_contained({Instruction::UDiv, Instruction::SDiv}, I->getOpcode());
}

static void multiply(Instruction &I, Diagnostics &Report) {
  Report.applied(I, "LoopedProduct", "multiplication done in loops");
  RunTimeBuilder B(&I);
  Operand X(I, 0), Y(I, 1);
  Value *First = X.narrowed(B);
  Value *Product =
      B.multiply(First, X.Root == Y.Root ? First : Y.narrowed(B), widthOf(&I));
  I.replaceAllUsesWith(B.CreateZExtOrTrunc(Product, I.getType()));
}

/// The \p Divisions have the same operands, and the first dominates the rest.
static void divide(ArrayRef<Instruction *> Divisions, Diagnostics &Report) {
  RunTimeBuilder B(Divisions.front());
  Operand X(*Divisions.front(), 0), D(*Divisions.front(), 1);
  auto [Dividend, IsNegative] = X.split(B, X.narrowed(B));
  auto [Divisor, DividesByNegative] = D.split(B, B.copy(D.Root, D.Bits));
  bool WantsQuotient = any_of(Divisions, isQuotient);
  Value *Signed =
      X.MayBeNegative && !WantsQuotient
          ? B.signedRemainder(X.narrowed(B), Divisor, D.MayBeNegative)
          : nullptr;
  Division Results =
      Signed ? Division() : B.divide(Dividend, Divisor, WantsQuotient);
  for (Instruction *I : Divisions) {
    Report.applied(*I, "LongDivision", "division done a word at a time");
    // LLVM would use a divide instruction, or the quotient may be short, as in
    // Euclid's algorithm.
    if (!isPublic(*I) &&
        (widthOf(I) <= 2 * NarrowBits || widthOf(X.Root) <= widthOf(D.Root)))
      Report.costlyConstantTime(
          *I, "this division takes no divide instruction and no early exit");
    B.SetInsertPoint(I);
    if (Signed) {
      I->replaceAllUsesWith(B.CreateSExt(Signed, I->getType()));
      continue;
    }
    // The magnitude of a signed remainder leaves room for its sign.
    Value *Result = isQuotient(I) ? Results.Quotient : Results.Remainder;
    bool IsShort = !isQuotient(I) && D.MayBeNegative;
    Result = negateIf(B,
                      isQuotient(I) ? B.CreateXor(IsNegative, DividesByNegative)
                                    : IsNegative,
                      IsShort ? Result : B.CreateZExt(Result, I->getType()));
    I->replaceAllUsesWith(B.CreateSExt(Result, I->getType()));
  }
}

void callProcedures(Function &F, Diagnostics &Report) {
  if (none_of(instructions(F), needsProcedure))
    return;
  EliminateUnreachableBlocks(F);
  DominatorTree DT(F);
  SmallVector<SmallVector<Instruction *, 2>> Groups;
  std::map<std::tuple<Value *, bool, Value *, bool>, size_t> Latest;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : make_filter_range(*Block, needsProcedure)) {
      size_t Own = Groups.size();
      if (I.isIntDivRem()) {
        Operand X(I, 0), D(I, 1);
        auto [Same, IsNew] = Latest.try_emplace(
            {X.Root, X.MayBeNegative, D.Root, D.MayBeNegative});
        if (IsNew || !DT.dominates(Groups[Same->second].front(), &I))
          Same->second = Own;
        Own = Same->second;
      }
      Groups.resize(std::max(Groups.size(), Own + 1));
      Groups[Own].push_back(&I);
    }

  SmallVector<WeakTrackingVH> Replaced;
  for (ArrayRef<Instruction *> Group : Groups) {
    if (Group.front()->isIntDivRem())
      divide(Group, Report);
    else
      multiply(*Group.front(), Report);
    Replaced.append(Group.begin(), Group.end());
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

} // namespace modfold
