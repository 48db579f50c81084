// An array of long long may hold any numbers, whose products have no place in
// lanes, and one of int may hold negative ones. A function without secrets can
// look first. If all the elements are as short as the modulus, it takes a
// version of the loop that knows so.

#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Interval.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Versions/Sweep.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumTested, "Loops that test their elements first");

/// A product of two such numbers, and a sum beside it, fit a signed word.
static constexpr unsigned MaxBits = 31;
/// Fewer iterations do not repay the tests.
static constexpr unsigned MinTrips = 16;

/// Adds the loads and the fixed values of which \p V is a polynomial, if they
/// may be long or negative.
static void addInputs(Value *V, const Loop &L, SetVector<Value *> &Seen,
                      SetVector<Value *> &Inputs) {
  if (isa<Constant>(V) || !V->getType()->isIntegerTy() || !Seen.insert(V))
    return;
  if (L.isLoopInvariant(V) || isa<LoadInst>(V)) {
    if (widthOf(V) == 64 ||
        (widthOf(V) == 32 && any_of(V->users(), IsaPred<SExtInst>)))
      Inputs.insert(V);
  } else if (isa<ZExtInst, SExtInst, TruncInst, AddOperator, SubOperator,
                 MulOperator>(V) ||
             modulusOf(V)) {
    for (Value *Part : cast<User>(V)->operands())
      addInputs(Part, L, Seen, Inputs);
  }
}

/// A guess at the range of \p V, if all that it is made from has \p Bits bits.
static Interval rangeOf(Value *V, unsigned Bits, unsigned Depth = 16) {
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return Interval::point(BigInt::fromSigned(Known->getValue()));
  if (!Depth)
    return Interval::unsignedBits(Bits);
  auto Of = [&](unsigned Place) {
    return rangeOf(cast<User>(V)->getOperand(Place), Bits, Depth - 1);
  };
  switch (Operator::getOpcode(V)) {
  case Instruction::SExt:
  case Instruction::Trunc:
    return Of(0);
  case Instruction::Add:
    return Of(0) + Of(1);
  case Instruction::Sub:
    return Of(0) - Of(1);
  case Instruction::Mul:
    return Of(0) * Of(1);
  case Instruction::SRem:
    return {Of(0).Min.isNegative() ? 1 - Of(1).Max : 0, Of(1).Max - 1};
  default:
    return Interval::unsignedBits(Bits);
  }
}

static bool versionOnElements(Loop &L, LoopVersions &Versions) {
  SetVector<Value *> Seen, Inputs;
  unsigned Bits = 0;
  for (Instruction *I : codeOf(L))
    if (Value *Modulus = modulusOf(I)) {
      if (!isa<Constant>(Modulus) || scalarsOf(Modulus).IsBinary)
        return false;
      Bits = std::max(Bits, residueBits(Modulus));
      addInputs(I, L, Seen, Inputs);
    }
  SmallVector<LoadInst *> Loads;
  for (Value *V : Inputs)
    if (!L.isLoopInvariant(V))
      Loads.push_back(cast<LoadInst>(V));
  std::optional<Sweep> S =
      Bits <= MaxBits && !Loads.empty() && mayGainFromLanes(L, Versions.FAM)
          ? Sweep::alone(L, Versions)
          : std::nullopt;
  auto IsElement = [&](Instruction *Access) {
    return S->alwaysAccesses(*Access) &&
           S->canBound(*Access, L.getLoopPreheader()->getTerminator()) &&
           S->isDense(*Access);
  };
  // A sign would cost more than the lanes save.
  auto NeedsSign = [&](StoreInst *Store) {
    return rangeOf(Store->getValueOperand(), Bits).Min.isNegative();
  };
  if (!S || !all_of(Loads, IsElement) || !all_of(S->Stores, IsElement) ||
      any_of(S->Stores, NeedsSign))
    return false;
  ScalarEvolution &SE = Versions.get<ScalarEvolutionAnalysis>();
  Value *Trips = expandTrips(L, SE);
  if (!Trips)
    return false;

  ++NumTested;
  // What is read must be what was tested, so no store may get there first. One
  // that follows the load at its pace does not.
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  S->Holds.push_back(B.CreateICmpUGE(Trips, B.getInt64(MinTrips)));
  auto StepOf = [&](Instruction *Access) {
    return cast<SCEVAddRecExpr>(SE.getSCEV(getLoadStorePointerOperand(Access)))
        ->getStepRecurrence(SE);
  };
  SmallVector<Value *> Arrays;
  for (LoadInst *Load : Loads) {
    Swath Read = S->extent(B, *Load);
    Arrays.push_back(Read.Begin);
    for (StoreInst *Store : S->Stores) {
      Swath Written = S->extent(B, *Store);
      Value *IsSafe = areApart(B, Read, Written);
      if (const SCEV *Step = StepOf(Load);
          Step == StepOf(Store) &&
          Versions.get<DominatorTreeAnalysis>().dominates(Load, Store)) {
        bool Falls = SE.isKnownNegative(Step);
        IsSafe = B.CreateOr(
            IsSafe, B.CreateICmp(Falls ? CmpInst::ICMP_ULE : CmpInst::ICMP_UGE,
                                 Read.Begin, Written.Begin));
      }
      S->Holds.push_back(IsSafe);
    }
  }
  Value *MayLook = B.CreateAnd(S->Holds);
  BranchInst *Branch = Versions.add(L);
  // Negative numbers may be the rule in an array of int, and lanes can take
  // them.
  if (any_of(Loads, [](LoadInst *Load) { return widthOf(Load) == 64; }))
    Versions.keepScalar(*Branch);

  uint64_t Mask = maxUIntN(Bits);
  B.SetInsertPoint(Branch);
  Value *Fits = MayLook;
  IRBuilder<> Entry(L.getLoopPreheader()->getTerminator());
  for (Value *V : Inputs)
    if (L.isLoopInvariant(V)) {
      Fits = B.CreateAnd(Fits, B.CreateFreeze(B.CreateICmpULE(
                                   V, ConstantInt::get(V->getType(), Mask))));
      V->replaceUsesWithIf(Entry.CreateAnd(V, Mask), [&](Use &U) {
        return Seen.contains(U.getUser()) && !L.isLoopInvariant(U.getUser());
      });
    }
  for (LoadInst *Load : Loads) {
    Entry.SetInsertPoint(Load->getNextNode());
    Entry.CreateAssumption(
        Entry.CreateICmpULT(Load, ConstantInt::get(Load->getType(), Mask + 1)));
  }
  // LLVM vectorises this loop.
  Value *All = emitCountedLoop(
      B, B.CreateSelect(Fits, Trips, B.getInt64(0)), {B.getInt64(0)},
      [&](Value *Index, const LoopState &Before) -> LoopState {
        B.GetInsertBlock()->getTerminator()->setMetadata(LLVMContext::MD_loop,
                                                         nullptr);
        Value *Sum = Before[0];
        for (auto [Load, Array] : zip_equal(Loads, Arrays))
          Sum = B.CreateOr(
              Sum, B.CreateZExt(B.CreateAlignedLoad(
                                    Load->getType(),
                                    B.CreateGEP(Load->getType(), Array, Index),
                                    commonAlignment(Load->getAlign(),
                                                    widthOf(Load) / 8)),
                                Sum->getType()));
        return {Sum};
      })[0];
  Branch->setCondition(B.CreateAnd(
      Fits, B.CreateFreeze(B.CreateICmpULE(All, B.getInt64(Mask)))));
  return true;
}

bool versionOnElements(Function &F, FunctionAnalysisManager &FAM) {
  if (modeOf(F) != Mode::VariableTime || !isWordArithmetic(F) ||
      !VectorUnit::of(F))
    return false;
  return forEachLoop(F, FAM, [](Loop &L, LoopVersions &Versions) {
    return L.isInnermost() && versionOnElements(L, Versions);
  });
}

} // namespace modfold
