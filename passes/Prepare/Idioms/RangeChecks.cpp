// A value that has passed a range check is its own remainder. Saying so lets
// the analyses, which know nothing of branches, use the check.
//
//   if (x >= P) return; use(x);   =>   if (x >= P) return; use(x % P);
//
// A lower bound does as well. If a power of two lies between it and P, a mask
// says the same for less.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include <set>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr unsigned MaxComparisons = 64;

/// Values, each with a number that it is below.
using Bounds = SmallVector<std::pair<Value *, BigInt>>;

/// Adds what follows when \p Condition equals \p Outcome.
static void collectBounds(Value *Condition, bool Outcome, Bounds &Found,
                          unsigned &Budget) {
  Value *A, *B;
  if (!Budget)
    return;
  --Budget;
  if (match(Condition, m_Not(m_Value(A))))
    return collectBounds(A, !Outcome, Found, Budget);
  if (Outcome ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
              : match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
    collectBounds(A, Outcome, Found, Budget);
    collectBounds(B, Outcome, Found, Budget);
    return;
  }
  auto *Compare = dyn_cast<ICmpInst>(Condition);
  const APInt *Limit, *Added;
  if (!Compare || !isWide(Compare->getOperand(0)) ||
      !match(Compare->getOperand(1), m_APInt(Limit)))
    return;
  ConstantRange Range = ConstantRange::makeExactICmpRegion(
      Outcome ? Compare->getPredicate() : Compare->getInversePredicate(),
      *Limit);
  // LLVM spells 0 < x && x < P as x - 1 < P - 1.
  Value *X = Compare->getOperand(0);
  if (match(X, m_Add(m_Value(A), m_APInt(Added)))) {
    X = A;
    Range = Range.subtract(*Added);
  }
  if (!isa<Constant>(X) && !Range.isEmptySet() && !Range.isFullSet())
    Found.emplace_back(X, BigInt::fromUnsigned(Range.getUnsignedMax()) + 1);
}

/// Whether \p U, past one phi, reads no more than \p Bits low bits.
static bool readsLowBits(User *U, unsigned Bits) {
  auto Cuts = [&](User *Cut) {
    const APInt *Mask;
    return (isa<TruncInst>(Cut) && widthOf(Cut) <= Bits &&
            !cast<TruncInst>(Cut)->hasNoSignedWrap()) ||
           (match(Cut, m_And(m_Value(), m_APInt(Mask))) && Mask->isIntN(Bits));
  };
  return isa<PHINode>(U) ? all_of(U->users(), Cuts) : Cuts(U);
}

/// What is left of an arm that has lost its branch: the instructions that
/// matter only if \p Select takes its operand \p Side, last first.
static SmallSetVector<Instruction *, 8> armOf(SelectInst &Select,
                                              unsigned Side) {
  SmallSetVector<Instruction *, 8> Arm;
  auto IsInArm = [&](Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    return Arm.contains(I) || (isa<SelectInst>(I) && U.getOperandNo() == Side &&
                               I->getOperand(0) == Select.getCondition());
  };
  for (Instruction *I = &Select; (I = I->getPrevNode());)
    if (!I->use_empty() && !I->mayReadOrWriteMemory() && !isa<PHINode>(I) &&
        isSafeToSpeculativelyExecuteWithVariableReplaced(I) &&
        all_of(I->uses(), IsInArm))
      Arm.insert(I);
  return Arm;
}

/// Changes those uses of \p X that \p IsLater accepts, which come after \p At.
static bool reduceAfter(Instruction &At, Value *X, const BigInt &M,
                        function_ref<bool(Use &)> IsLater) {
  SmallVector<Use *> Later;
  for (Use &U : X->uses())
    if (IsLater(U))
      Later.push_back(&U);
  // An odd-sized value is often carried in the wider type that it was loaded
  // in.
  if (auto *Cut = dyn_cast<TruncInst>(X);
      Cut && !isa<Constant>(Cut->getOperand(0)))
    for (Use &U : Cut->getOperand(0)->uses())
      if (IsLater(U) && readsLowBits(U.getUser(), widthOf(X)))
        Later.push_back(&U);
  if (Later.empty())
    return false;

  IRBuilder<> B(&At);
  Value *Remainder = M.isPowerOfTwo()
                         ? B.CreateAnd(X, constantOf(X->getType(), M - 1))
                         : B.CreateURem(X, constantOf(X->getType(), M));
  Value *Wider = B.CreateZExt(Remainder, Later.back()->get()->getType());
  for (Use *U : Later)
    U->set(U->get() == X ? Remainder : Wider);
  return true;
}

static bool useChecks(Function &F, const std::set<BigInt> &Moduli) {
  auto Proved = [&](Value *Condition, bool Outcome) {
    Bounds Found;
    unsigned Budget = MaxComparisons;
    collectBounds(Condition, Outcome, Found, Budget);
    erase_if(Found, [&](auto &Each) {
      auto &[X, Bound] = Each;
      auto Next = Moduli.lower_bound(Bound);
      if (Next == Moduli.end())
        return true;
      Bound = std::min(*Next, BigInt::powerOfTwo((Bound - 1).bits()));
      return Bound.bits() > widthOf(X) ||
             (Bound != *Next && Bound.bits() <= NarrowBits);
    });
    return Found;
  };

  DominatorTree DT(F);
  SmallVector<std::pair<Instruction *, Bounds>, 0> Places;
  SmallVector<SelectInst *> Selects;
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    if (Value *Assumed;
        match(I, m_Intrinsic<Intrinsic::assume>(m_Value(Assumed))))
      Places.emplace_back(I, Proved(Assumed, true));
    if (isa<SelectInst>(I) && isWide(I))
      Selects.push_back(cast<SelectInst>(I));
    auto *Branch = dyn_cast<BranchInst>(I);
    if (!Branch || !Branch->isConditional())
      continue;
    for (unsigned Side : {0, 1})
      if (Bounds Found = Proved(Branch->getCondition(), Side == 0);
          !Found.empty()) {
        SplitCriticalEdge(Branch, Side, &DT);
        BasicBlock *Next = Branch->getSuccessor(Side);
        if (Next->getSinglePredecessor())
          Places.emplace_back(&*Next->getFirstInsertionPt(), Found);
      }
  }

  bool Changed = false;
  for (const auto &[At, Found] : Places)
    for (const auto &[X, M] : Found)
      Changed |= reduceAfter(*At, X, M, [&, Start = At](Use &U) {
        return U.getUser() == Start || DT.dominates(Start, U);
      });
  for (SelectInst *Select : Selects)
    for (unsigned Side : {1, 2})
      for (const auto &[X, M] : Proved(Select->getCondition(), Side == 1)) {
        auto Arm = armOf(*Select, Side);
        Arm.remove_if([&, Checked = X](Instruction *I) {
          return !DT.dominates(Checked, I);
        });
        // Any other arm may be half of a correction, which must stay as it is.
        if (any_of(Arm, [](Instruction *I) { return modulusOf(I); }))
          Changed |= reduceAfter(*Arm.back(), X, M, [&](Use &U) {
            return Arm.contains(cast<Instruction>(U.getUser()));
          });
      }
  return Changed;
}

bool useRangeChecks(Module &M) {
  std::set<BigInt> Moduli;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (Value *Modulus = modulusOf(&I))
        if (std::optional<BigInt> Known = constantValue(Modulus))
          Moduli.insert(*Known);
  bool Changed = false;
  for (Function &F : functionsOf(M))
    Changed |= !F.hasOptNone() && useChecks(F, Moduli);
  return Changed;
}

} // namespace modfold
