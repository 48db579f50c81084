#include "modfold/Analysis/Secrets/Span.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include <numeric>

using namespace llvm;

namespace modfold::secrets {

Span Span::of(__int128 Lo, __int128 Hi, __int128 Stride) {
  if (Stride < 1 || Stride > Far)
    Stride = 1;
  if (Lo < -Far)
    Lo += (-Far - Lo + Stride - 1) / Stride * Stride;
  Hi = std::min<__int128>(Hi, Far);
  if (Lo > Hi || Lo > Far / 2 || Hi < -Far / 2)
    return any();
  Hi -= (Hi - Lo) % Stride;
  return {int64_t(Lo), int64_t(Hi), Lo == Hi ? 0 : int64_t(Stride)};
}

Span Span::operator+(const Span &Other) const {
  return of(Lo + Other.Lo, Hi + Other.Hi, std::gcd(Stride, Other.Stride));
}

Span Span::operator*(int64_t Factor) const {
  __int128 First = __int128(Lo) * Factor, Last = __int128(Hi) * Factor;
  return of(std::min(First, Last), std::max(First, Last),
            __int128(Stride) * std::abs(Factor));
}

Span Span::join(const Span &Other, bool Widens) const {
  int64_t Step = std::gcd(std::gcd(Stride, Other.Stride), Lo - Other.Lo);
  __int128 Least = std::min(Lo, Other.Lo);
  if (Widens && Other.Lo < Lo)
    Least -= __int128(Step) * 2 * Far;
  return of(Least, Widens && Other.Hi > Hi ? Far : std::max(Hi, Other.Hi),
            Step);
}

Span Span::within(int64_t Least, int64_t Most) const {
  int64_t First = Lo;
  if (Stride && First < Least)
    First += int64_t(alignTo(Least - First, Stride));
  int64_t Last = std::min(Hi, Most);
  return First < Least || First > Last ? *this : of(First, Last, Stride);
}

static int64_t saturated(const APInt &X) {
  return X.isSignedIntN(41) ? X.getSExtValue() : X.isNegative() ? -Far : Far;
}

Span SpanFinder::turns(const Loop &L, const BasicBlock &At) {
  Span Fewest = Span::of(0, Far);
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting) {
    const SCEV *Count = Facts.Evolution.getExitCount(&L, Block);
    Span Own = isa<SCEVCouldNotCompute>(Count) ? Span::any()
                                               : of(Count, *L.getHeader());
    if (Own.Lo < 0)
      continue;
    // What follows the exit's test misses the last turn.
    int64_t Missed =
        L.contains(&At) && Facts.Dominators.properlyDominates(Block, &At);
    int64_t Most = std::clamp<int64_t>(Own.Hi - Missed, 0, Fewest.Hi);
    Fewest = Span::of(
        Exiting.size() == 1 ? std::clamp<int64_t>(Own.Lo - Missed, 0, Most) : 0,
        Most);
  }
  return Fewest;
}

Span SpanFinder::fromOperands(const SCEV *S, const BasicBlock &At) {
  if (const auto *Leaf = dyn_cast<SCEVUnknown>(S)) {
    const auto *Parameter = dyn_cast<Argument>(Leaf->getValue());
    return Parameter ? Arguments[Parameter->getArgNo()] : Span::any();
  }
  SmallVector<Span, 2> Parts;
  for (const SCEV *Operand : S->operands())
    Parts.push_back(of(Operand, At));
  if (Parts.empty())
    return Span::any();
  bool IsNatural = all_of(Parts, [](const Span &X) { return X.Lo >= 0; });
  if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(S)) {
    if (!Walk->isAffine())
      return Span::any();
    int64_t Turns = turns(*Walk->getLoop(), At).Hi;
    if (Parts[1].isExact())
      return Parts[0] + Span::of(0, Turns) * Parts[1].Lo;
    return Parts[0] + Span::of(std::min<__int128>(Parts[1].Lo, 0) * Turns,
                               std::max<__int128>(Parts[1].Hi, 0) * Turns);
  }
  if (isa<SCEVCastExpr>(S))
    return IsNatural || !isa<SCEVZeroExtendExpr>(S) ? Parts[0] : Span::any();
  Span Total = Parts[0];
  for (const Span &X : drop_begin(Parts)) {
    bool Compares = IsNatural || isa<SCEVSMinExpr, SCEVSMaxExpr>(S);
    if (isa<SCEVAddExpr>(S))
      Total = Total + X;
    else if (isa<SCEVMulExpr>(S) && (Total.isExact() || X.isExact()))
      Total = Total.isExact() ? X * Total.Lo : Total * X.Lo;
    else if (isa<SCEVUDivExpr>(S) && IsNatural && X.Lo)
      Total =
          Span::of(Total.Lo / X.Hi, Total.isBounded() ? Total.Hi / X.Lo : Far);
    else if (isa<SCEVSMaxExpr, SCEVUMaxExpr>(S) && Compares)
      Total = Span::of(std::max(Total.Lo, X.Lo), std::max(Total.Hi, X.Hi));
    else if (isa<SCEVSMinExpr, SCEVUMinExpr, SCEVSequentialUMinExpr>(S) &&
             Compares)
      Total = Span::of(std::min(Total.Lo, X.Lo), std::min(Total.Hi, X.Hi));
    else
      return Span::any();
  }
  return Total;
}

Span SpanFinder::of(const SCEV *S, const BasicBlock &At) {
  if (const auto *Number = dyn_cast<SCEVConstant>(S))
    return Span::exactly(saturated(Number->getAPInt()));
  if (auto Found = Known.find({S, &At}); Found != Known.end())
    return Found->second;
  ScalarEvolution &SE = Facts.Evolution;
  Span Own = fromOperands(S, At);
  // An offset does not wrap, but a narrower number may.
  unsigned Bits = SE.getTypeSizeInBits(S->getType());
  if (Bits < At.getDataLayout().getIndexSizeInBits(0) &&
      !(isIntN(Bits, Own.Lo) && isIntN(Bits, Own.Hi)) &&
      !(isa<SCEVNAryExpr>(S) && cast<SCEVNAryExpr>(S)->hasNoSignedWrap()))
    Own = Span::any();
  ConstantRange Range = SE.getSignedRange(S);
  return Known[{S, &At}] = Own.within(saturated(Range.getSignedMin()),
                                      saturated(Range.getSignedMax()));
}

Span SpanFinder::of(Value *V, const BasicBlock &At) {
  if (!V->getType()->isIntegerTy() || V->getType()->getIntegerBitWidth() > 64)
    return Span::any();
  return of(Facts.Evolution.getSCEVAtScope(V, Facts.Loops.getLoopFor(&At)), At);
}

} // namespace modfold::secrets
