// Proves that a masked scan of a table picks at most one entry. However the
// mask is spelt, a search over intervals shows that just one value of some
// variable sets it, and the variable never has that value twice.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr unsigned MaxMaskInstructions = 12, MaxProbes = 300,
                          MaxUnrolledEntries = 64;

namespace {

/// A condition holds only if Variable equals Key.
struct Trigger {
  Value *Variable;
  APInt Key;
};

struct TriggerSearch {
  Value *Condition, *Variable;
  bool Outcome;
  ConstantRange Possible;
  unsigned Probes = 0;
  SmallVector<APInt, 2> Found;

  ConstantRange evaluate(Value *V, const ConstantRange &Assumed) const {
    if (V == Variable)
      return Assumed;
    if (auto *Known = dyn_cast<ConstantInt>(V))
      return {Known->getValue()};
    auto *I = cast<Instruction>(V);
    ConstantRange Left = evaluate(I->getOperand(0), Assumed);
    if (auto *Cast = dyn_cast<CastInst>(I))
      return Left.castOp(Cast->getOpcode(), widthOf(I));
    ConstantRange Right = evaluate(I->getOperand(1), Assumed);
    if (auto *Operation = dyn_cast<BinaryOperator>(I))
      return Left.binaryOp(Operation->getOpcode(), Right);
    auto *Compare = cast<ICmpInst>(I);
    if (Left.icmp(Compare->getPredicate(), Right))
      return {APInt(1, 1)};
    if (Left.icmp(Compare->getInversePredicate(), Right))
      return {APInt(1, 0)};
    return ConstantRange::getFull(1);
  }

  /// Searches [Start, Start + 2^Bits). Returns false on giving up.
  bool search(const APInt &Start, unsigned Bits) {
    unsigned Width = Start.getBitWidth();
    ConstantRange Block =
        ConstantRange::getNonEmpty(Start, Start + APInt(Width, 1).shl(Bits))
            .intersectWith(Possible);
    if (Block.isEmptySet() ||
        evaluate(Condition, Block) == ConstantRange(APInt(1, !Outcome)))
      return true;
    if (!Bits) {
      Found.push_back(Start);
      return Found.size() == 1;
    }
    return ++Probes < MaxProbes && search(Start, Bits - 1) &&
           search(Start | APInt::getOneBitSet(Width, Bits - 1), Bits - 1);
  }
};

} // namespace

static SmallVector<Trigger> findTriggers(Value *Condition, bool Outcome,
                                         const Ranges &R) {
  SmallVector<Trigger> Triggers;
  SmallSetVector<Value *, 4> Frontier;
  Frontier.insert(Condition);
  for (unsigned Step = 0; Step < MaxMaskInstructions && !Frontier.empty();
       ++Step) {
    Value *Latest = *max_element(
        Frontier, [&](Value *A, Value *B) { return R.order(A) < R.order(B); });
    if (!Latest->getType()->isIntegerTy() || (Step && !R.order(Latest)))
      break;
    if (unsigned Bits = widthOf(Latest); Frontier.size() == 1) {
      Interval Range = R.of(Latest);
      TriggerSearch Search{
          Condition, Latest, Outcome,
          ConstantRange::getNonEmpty(Range.Min.toAPInt(Bits),
                                     (Range.Max + 1).toAPInt(Bits))};
      if (Search.search(APInt(Bits, 0), Bits) && !Search.Found.empty())
        Triggers.push_back({Latest, Search.Found[0]});
    }
    if (!isa<BinaryOperator, CastInst, ICmpInst>(Latest))
      break;
    Frontier.remove(Latest);
    for (Value *Operand : cast<Instruction>(Latest)->operands())
      if (!isa<ConstantInt>(Operand))
        Frontier.insert(Operand);
  }
  return Triggers;
}

/// Whether \p V differs in each iteration of \p L.
static bool neverRepeats(Value *V, const Loop &L, ScalarEvolution &SE) {
  Value *A, *B;
  if (match(V, m_ZExtOrSExt(m_Value(A))))
    return neverRepeats(A, L, SE);
  if (match(V, m_Xor(m_Value(A), m_Value(B))))
    return L.isLoopInvariant(A)
               ? neverRepeats(B, L, SE)
               : L.isLoopInvariant(B) && neverRepeats(A, L, SE);
  const auto *Counter = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V));
  if (!Counter || Counter->getLoop() != &L)
    return false;
  const auto *Step = dyn_cast<SCEVConstant>(Counter->getStepRecurrence(SE));
  const auto *Trips =
      dyn_cast<SCEVConstant>(SE.getConstantMaxBackedgeTakenCount(&L));
  return Step && Trips &&
         (BigInt::fromSigned(Step->getAPInt()).abs() *
          BigInt::fromUnsigned(Trips->getAPInt()))
                 .bits() <= widthOf(V);
}

static bool firesOnce(const Trigger &T, const Loop &L, ScalarEvolution &SE) {
  auto *Compare = dyn_cast<ICmpInst>(T.Variable);
  if (!Compare)
    return neverRepeats(T.Variable, L, SE);
  if (Compare->getPredicate() !=
          (T.Key.isOne() ? ICmpInst::ICMP_EQ : ICmpInst::ICMP_NE) ||
      !Compare->getOperand(0)->getType()->isIntegerTy())
    return false;
  return any_of(seq(2), [&](int Side) {
    return L.isLoopInvariant(Compare->getOperand(Side)) &&
           neverRepeats(Compare->getOperand(!Side), L, SE);
  });
}

static bool excludes(ArrayRef<Trigger> These, ArrayRef<Trigger> Those) {
  return any_of(These, [&](const Trigger &A) {
    return any_of(Those, [&](const Trigger &B) {
      return A.Variable == B.Variable && A.Key != B.Key;
    });
  });
}

bool isEmptyWhenChosen(Value *Total, Instruction &Next, Value *Condition,
                       bool Outcome, const Ranges &R,
                       FunctionAnalysisManager &FAM) {
  Total = lowBitsOf(Total).Source;
  if (!isa<PHINode, SelectInst>(Total) && widthOf(Total) != 1)
    return false;
  SmallVector<Trigger> Triggers = findTriggers(Condition, Outcome, R);

  if (auto *Phi = dyn_cast<PHINode>(Total)) {
    Function &F = *Next.getFunction();
    const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Next.getParent());
    auto Continues = [&](const Use &Input) {
      return L->contains(Phi->getIncomingBlock(Input))
                 ? lowBitsOf(Input).Source == &Next
                 : match(Input.get(), m_Zero());
    };
    return L && L->getHeader() == Phi->getParent() &&
           all_of(Phi->incoming_values(), Continues) &&
           any_of(Triggers, [&](const Trigger &T) {
             return firesOnce(T, *L, FAM.getResult<ScalarEvolutionAnalysis>(F));
           });
  }

  // In an unrolled scan, follow the arms that this outcome forces.
  for (unsigned Entry = 0; Entry < MaxUnrolledEntries; ++Entry) {
    auto *Earlier = dyn_cast<SelectInst>(Total);
    if (!Earlier)
      break;
    Value *Other = Earlier->getCondition();
    if (excludes(Triggers, findTriggers(Other, true, R)))
      Total = lowBitsOf(Earlier->getFalseValue()).Source;
    else if (excludes(Triggers, findTriggers(Other, false, R)))
      Total = lowBitsOf(Earlier->getTrueValue()).Source;
    else
      break;
  }
  // LLVM spells c ? 1 : 0 as an extension of c.
  return match(Total, m_Zero()) ||
         (widthOf(Total) == 1 &&
          excludes(Triggers, findTriggers(Total, true, R)));
}

} // namespace modfold
