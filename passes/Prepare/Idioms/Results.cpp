// Lets a loop work on residues although its result is not the least one.
//
// A loop may hand on its starting value untouched, and that need not be
// reduced:
//
//   r = 1; for (...) if (bit) r = r * x % m; return r;     // 1 when m is 1
//
// Such a result cannot be recovered from a residue. So a shadow follows r round
// the loop, holding a flag and the raw value while that is what r holds, and
// the result becomes  flag ? raw : r % m.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static constexpr unsigned MaxWebSize = 16;

namespace {

/// The phis and selects of a loop through which Result comes, unchanged, from
/// remainders inside the loop or raw values outside it.
struct Web {
  Instruction *Result;
  const Loop *L;
  Value *Modulus = nullptr;
  SmallSetVector<Instruction *, 4> Members;
  unsigned RawBits = 0;
  /// The uses of Result after the loop.
  SmallVector<Use *, 2> After;
  Value *Shadow = nullptr;
};

} // namespace

static Value *origin(Value *V, const Ranges &R) {
  while (std::optional<Polynomial> Sum = R.definition(V)) {
    if (!Sum->copied())
      break;
    V = Sum->copied();
  }
  return V;
}

static auto inputsOf(Instruction *Member) {
  return drop_begin(Member->operands(), isa<SelectInst>(Member));
}

static bool collect(Web &W, const Channels &Flow, const Ranges &R) {
  SmallVector<Value *> Work{W.Result};
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (R.of(V).Min.isNegative())
      return false;
    Value *From = origin(V, R);
    auto *I = dyn_cast<Instruction>(From);
    if (W.L->isLoopInvariant(From)) {
      if (!isa<ConstantInt>(From) && !pointAfter(From))
        return false;
      W.RawBits = std::max({W.RawBits, R.of(V).Max.bits(), NarrowBits});
    } else if (I->getOpcode() == Instruction::URem && modulusOf(I)) {
      if (W.Modulus && W.Modulus != modulusOf(I))
        return false;
      W.Modulus = modulusOf(I);
    } else if (!isa<PHINode, SelectInst>(I) || !Flow.behind(I) ||
               W.Members.size() > MaxWebSize) {
      return false;
    } else if (W.Members.insert(I)) {
      append_range(Work, inputsOf(I));
    }
  }
  return W.Modulus && W.RawBits && W.L->isLoopInvariant(W.Modulus) &&
         !R.isLeastResidue(W.Result, W.Modulus);
}

static std::optional<Web> outermostWeb(Instruction &Result,
                                       const LoopInfo &Loops,
                                       const Channels &Flow, const Ranges &R) {
  std::optional<Web> Outermost;
  for (const Loop *L = Loops.getLoopFor(Result.getParent()); L;
       L = L->getParentLoop())
    if (Web W{&Result, L}; collect(W, Flow, R))
      Outermost = std::move(W);
  return Outermost;
}

static Value *buildShadow(const Web &W, const Ranges &R) {
  IRBuilder<> B(W.Result);
  IntegerType *Ty = B.getIntNTy(W.RawBits + 1);
  DenseMap<Value *, Instruction *> Shadows;
  DenseMap<Value *, Value *> Flagged;
  for (Instruction *Member : W.Members) {
    B.SetInsertPoint(Member);
    Shadows[Member] = B.Insert(Member->clone());
    Shadows[Member]->mutateType(Ty);
  }
  for (Instruction *Member : W.Members)
    for (Use &Input : inputsOf(Shadows[Member])) {
      Value *From = origin(Input, R), *New = Shadows.lookup(From);
      if (!New)
        New = Flagged.lookup(From);
      if (!New && !W.L->isLoopInvariant(From)) {
        New = Constant::getNullValue(Ty);
      } else if (!New) {
        if (!isa<Constant>(From))
          B.SetInsertPoint(pointAfter(From));
        New = Flagged[From] = B.CreateOr(B.CreateZExtOrTrunc(From, Ty),
                                         APInt::getSignMask(W.RawBits + 1));
      }
      Input.set(New);
    }
  return Shadows[origin(W.Result, R)];
}

/// Those whose result is used after the loop, where the modulus is not zero.
static std::vector<Web> findWebs(Function &F, const Channels &Flow,
                                 const Ranges &R,
                                 FunctionAnalysisManager &FAM) {
  std::vector<Web> Found;
  for (Instruction &I : instructions(F)) {
    if (!R.order(&I) || !isa<PHINode, SelectInst>(origin(&I, R)))
      continue;
    std::optional<Web> W =
        outermostWeb(I, FAM.getResult<LoopAnalysis>(F), Flow, R);
    if (!W)
      continue;
    const DominatorTree &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    for (Use &U : I.uses())
      if (Instruction *At = pointOfUse(U); !W->L->contains(At) &&
                                           !At->isEHPad() &&
                                           isNonZeroAt(W->Modulus, At, DT))
        W->After.push_back(&U);
    if (!W->After.empty())
      Found.push_back(std::move(*W));
  }
  return Found;
}

static Value *recover(const Web &W, Instruction *At) {
  IRBuilder<> B(At);
  Type *Ty = W.Result->getType();
  Type *Wider = B.getIntNTy(
      std::max({widthOf(W.Result), widthOf(W.Modulus), NarrowBits + 1}));
  Value *Reduced = B.CreateURem(B.CreateZExt(W.Result, Wider),
                                B.CreateZExt(W.Modulus, Wider));
  Value *Raw = B.CreateTrunc(W.Shadow, B.getIntNTy(W.RawBits));
  return B.CreateSelect(B.CreateIsNeg(W.Shadow), B.CreateZExtOrTrunc(Raw, Ty),
                        B.CreateTrunc(Reduced, Ty));
}

void recoverResults(Module &M, FunctionAnalysisManager &FAM) {
  Channels Flow(M);
  Ranges R(M, Flow, FAM);
  std::vector<Web> Found;
  for (Function &F : functionsOf(M))
    append_range(Found, findWebs(F, Flow, R, FAM));
  for (Function &F : functionsOf(M))
    recentreResults(F, R, FAM.getResult<LoopAnalysis>(F));
  // Webs may overlap, so all are traced before any use changes.
  for (Web &W : Found)
    W.Shadow = buildShadow(W, R);
  for (const Web &W : Found) {
    DenseMap<Instruction *, Value *> Results;
    for (Use *U : W.After) {
      Value *&Result = Results[pointOfUse(*U)];
      U->set(Result ? Result : Result = recover(W, pointOfUse(*U)));
    }
  }
}

} // namespace modfold
