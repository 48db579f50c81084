#include "modfold/Vector/Loops/Lookahead.h"
#include "modfold/IR/Compat.h"

using namespace llvm;

namespace modfold {

Lookahead::Lookahead(const Nest &Loops, PredicatedScalarEvolution &Evolution)
    : SE(*Evolution.getSE()), Loops(Loops), Evolution(Evolution),
      Before(Loops.Outer->getLoopPreheader()->getTerminator()),
      Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "ahead")) {}

bool Lookahead::isPossible() {
  auto IsSafe = [&](const SCEV *Formula) {
    return Expander.isSafeToExpandAt(Formula, Before);
  };
  return IsSafe(Loops.Trips) &&
         all_of(make_second_range(Loops.Moving),
                [&](const Progression &P) {
                  return IsSafe(P.Origin) && IsSafe(P.Stride);
                }) &&
         all_of(Loops.Outer->getHeader()->phis(), [&](PHINode &Phi) {
           const SCEV *Walk = Loops.Evolutions.lookup(&Phi);
           return !Walk || all_of(Walk->operands(), IsSafe);
         });
}

Value *Lookahead::of(const SCEV *Formula) {
  Value *&V = Known[Formula];
  if (!V) {
    assert(Before && "the expander's analyses are still valid");
    V = Expander.expandCodeFor(Formula, nullptr, Before);
    Formulas[V] = Formula;
  }
  return V;
}

/// What \p F touches in the first \p Trips iterations.
Swath Lookahead::extent(IRBuilderBase &B, const Family &F, const SCEV *Trips) {
  int Least = INT_MAX, Most = INT_MIN;
  for (ArrayRef<int> Elements : make_second_range(F.Accesses))
    for (int Index : Elements.take_front(Loops.InnerTrips)) {
      Least = std::min(Least, Index);
      Most = std::max(Most, Index + 1);
    }
  const SCEV *Zero = SE.getZero(B.getInt64Ty());
  const SCEV *Way = SE.getMulExpr(
      F.Stride,
      SE.getMinusSCEV(
          F.IsPeriodic ? SE.getConstant(B.getInt64(Loops.InnerTrips)) : Trips,
          SE.getOne(B.getInt64Ty())));
  bool Rises = SE.isKnownNonNegative(F.Stride);
  auto At = [&](int Index, const SCEV *Moved) {
    return of(SE.getAddExpr(
        F.Origin, Moved,
        SE.getConstant(B.getInt64(int64_t(Index) * F.elementSize()))));
  };
  Value *Begin = At(Least, Rises ? Zero : SE.getSMinExpr(Way, Zero));
  return {Begin, At(Most, Rises ? Way : SE.getSMaxExpr(Way, Zero))};
}

Value *Lookahead::guard(IRBuilderBase &B, const Layout &Memory) {
  Value *Holds = B.getTrue();
  // An address that the loop would not have used may be poison, which must not
  // outvote a condition that is false.
  auto Require = [&](Value *Condition) {
    if (!isa<ConstantInt>(Condition))
      Condition = B.CreateFreeze(Condition);
    Holds = Holds == B.getTrue() ? Condition : B.CreateAnd(Holds, Condition);
  };
  Require(B.CreateNot(
      Expander.expandCodeForPredicate(&Evolution.getPredicate(), Before)));
  for (auto [Condition, IsTrue] : Loops.Assumed)
    Require(B.CreateICmpEQ(Condition, B.getInt1(IsTrue)));
  for (const Family &F : Memory.Families)
    if (F.IsWritten && !F.IsRegular)
      Require(B.CreateICmpUGE(of(SE.getAbsExpr(F.Stride, /*IsNSW=*/false)),
                              B.getInt64(F.elementSize())));
  for (auto [First, Second, Trails] : Memory.Overlaps) {
    const Family &One = Memory.Families[First],
                 &Other = Memory.Families[Second];
    // The turns keep their order, so arrays that keep their distance need be
    // apart only within a turn.
    const SCEV *Trips = One.IsRegular && One.Stride == Other.Stride
                            ? SE.getConstant(B.getInt64(Memory.Together))
                            : Loops.Trips;
    Swath X = extent(B, One, Trips), Y = extent(B, Other, Trips);
    Value *IsSafe = areApart(B, X, Y);
    // An array that is not used to its end may seem to wrap round.
    if (One.IsMasked || Other.IsMasked)
      for (Swath Used : {X, Y})
        Require(B.CreateICmpULE(Used.Begin, Used.End));
    if (Trails) {
      Value *Low = of(Trails->Low);
      IsSafe = B.CreateOr(IsSafe, B.CreateICmpULE(Low, of(Trails->High)));
    }
    Require(IsSafe);
  }
  return Holds;
}

DenseMap<Value *, const SCEV *> Lookahead::finish() {
  Expander.clear();
  Before = nullptr;
  return std::move(Formulas);
}

} // namespace modfold
