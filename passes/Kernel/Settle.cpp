// A shortest-path search. What can follow a value, and at what cost, depends on
// little but its maximum, so a path is dropped once a cheaper one has reached a
// maximum that is no greater.

#include "modfold/Kernel/Settle.h"
#include "modfold/Kernel/BuildRecipe.h"
#include <functional>
#include <map>

using namespace llvm;

namespace modfold {

SmallVector<BarrettShape> barrettShapes(const BigInt &Max, const BigInt &M,
                                        unsigned LimbBits) {
  unsigned Length = Max.bits(), N = M.bits();
  // Dropping Fine bits loses under M / 2, as does a precision of Length + 1.
  unsigned Fine = std::max(N, 2U) - 2, Aligned = alignDown(Fine, LimbBits);
  // The greatest precision for which mu has no more limbs than it must.
  unsigned Filled = N - 1 + alignTo(Length + 3 - N, LimbBits) - 1;
  SmallVector<BarrettShape> Shapes;
  for (BarrettShape Shape :
       {BarrettShape{Fine, Filled - Fine},
        {Aligned, Filled - Aligned},
        {Aligned, unsigned(alignTo(Length + 1 - Aligned, LimbBits))},
        {N, Length - N}})
    if (!is_contained(Shapes, Shape))
      Shapes.push_back(Shape);
  // For a short quotient, the top word of X times one word is nearly exact.
  if (Length > LimbBits && Length - LimbBits < Fine)
    Shapes.push_back({Length - LimbBits, N - 1 + 2 * LimbBits - Length});
  if (Length > LimbBits)
    return Shapes;
  // Within a word: the least shift that is exact, and a shift by a word.
  auto IsExact = [&](unsigned Shift) {
    BigInt Scale = BigInt::powerOfTwo(Shift);
    return (M - Scale % M) * Max < Scale;
  };
  unsigned Least = 1;
  while (!IsExact(Least))
    ++Least;
  Shapes.push_back({0, Least, /*IsExact=*/true});
  if (Least < LimbBits && IsExact(LimbBits))
    Shapes.push_back({0, LimbBits, /*IsExact=*/true});
  return Shapes;
}

BigInt halving(const BigInt &Max, const BigInt &M) {
  BigInt Below = Max / (2 * M) * M, Above = Below + M;
  return Max - Below < Above - 1 ? Below : Above;
}

namespace {

using Reduction = std::function<unsigned(RecipeBuilder &, unsigned)>;

struct Path {
  const Draft *From;
  SmallVector<Reduction> Reductions;
};

/// Above this many multiples of the modulus, halving is never the cheapest way.
constexpr int64_t FewMultiples = 8;

void addFolds(SmallVectorImpl<Reduction> &List, const BigInt &Max,
              const KernelSpec &Spec, unsigned LimbBits) {
  const BigInt &M = Spec.Modulus;
  unsigned N = M.bits(), Aligned = alignTo(N, LimbBits);
  SmallVector<unsigned> Positions = {N};
  if (Aligned != N)
    Positions.push_back(Aligned);
  if (Max.bits() > 3 * Aligned)
    Positions.push_back(alignTo((Max.bits() + N) / 2, LimbBits));

  for (unsigned Bits : Positions)
    for (bool ByDigits : {false, true})
      if (Bits < Max.bits() &&
          (!ByDigits || (Spec.Method == Strategy::Solinas && Bits <= Aligned)))
        List.push_back([=, &M](RecipeBuilder &B, unsigned X) {
          return B.fold(X, Bits, M, ByDigits);
        });
}

/// Barrett's steps, and the folds that leave one a short quotient to estimate.
void addEstimates(SmallVectorImpl<Reduction> &List, const BigInt &Max,
                  const BigInt &M, unsigned LimbBits) {
  for (BarrettShape Shape : barrettShapes(Max, M, LimbBits))
    List.push_back([Shape, &M](RecipeBuilder &B, unsigned X) {
      return B.barrett(X, M, Shape).first;
    });
  unsigned Aligned = alignTo(M.bits(), LimbBits);
  for (unsigned Bits : {Aligned, Aligned + LimbBits})
    if (Aligned > LimbBits && Max.bits() > Aligned + LimbBits)
      List.push_back([=, &M](RecipeBuilder &B, unsigned X) {
        return B.foldLimbs(X, Bits, M, LimbBits);
      });
}

Reduction subtraction(const BigInt &Amount) {
  return [Amount](RecipeBuilder &B, unsigned X) {
    return B.subtractIfAble(X, Amount).first;
  };
}

SmallVector<Reduction> reductions(const BigInt &Max, const KernelSpec &Spec,
                                  unsigned LimbBits) {
  const BigInt &M = Spec.Modulus;
  SmallVector<Reduction> List;
  if (Spec.Method != Strategy::Barrett)
    addFolds(List, Max, Spec, LimbBits);
  if ((Spec.Method == Strategy::Barrett ||
       Spec.Method == Strategy::Montgomery) &&
      Max >= 2 * M)
    addEstimates(List, Max, M, LimbBits);
  // Under a high limit one subtraction is enough, of a multiple that ends in as
  // many zero limbs as it can.
  if (Spec.Limit > FewMultiples * M && Max < 2 * Spec.Limit) {
    BigInt Unit = M << alignDown((Spec.Limit / M).bits() - 1, LimbBits);
    List.push_back(subtraction(Spec.Limit / Unit * Unit));
  }
  if (Max < FewMultiples * M)
    List.push_back(subtraction(halving(Max, M)));
  return List;
}

} // namespace

Recipe settle(ArrayRef<Draft> Drafts, const KernelSpec &Spec,
              const Pricing &On) {
  BigInt Limit = std::max(Spec.Limit, Spec.Modulus - 1);
  // By cost, and then by maximum.
  std::map<std::pair<unsigned, BigInt>, Path> Queue;
  for (const Draft &D : Drafts) {
    unsigned Cost =
        Drafts.size() == 1 ? 0 : estimateCost(D.Builder.finish(D.Value), On);
    Queue.insert({{Cost, D.Builder.max(D.Value)}, {&D, {}}});
  }

  // A fold, the first Barrett shape or a halving always lowers the maximum.
  for (std::optional<BigInt> Lowest;;) {
    auto Node = Queue.extract(Queue.begin());
    const auto &[Cost, Max] = Node.key();
    if (Max <= Limit) {
      auto [Builder, Value] = *Node.mapped().From;
      for (const Reduction &Reduce : Node.mapped().Reductions)
        Value = Reduce(Builder, Value);
      return Builder.finish(Value);
    }
    if (Lowest && *Lowest <= Max)
      continue;
    Lowest = Max;

    for (const Reduction &Reduce : reductions(Max, Spec, On.LimbBits)) {
      RecipeBuilder Trial(Max);
      unsigned Reduced = Reduce(Trial, 0);
      if (Trial.max(Reduced) >= Max)
        continue;
      Path Longer = Node.mapped();
      Longer.Reductions.push_back(Reduce);
      unsigned Price = estimateCost(Trial.finish(Reduced), On);
      Queue.try_emplace({Cost + Price, Trial.max(Reduced)}, std::move(Longer));
    }
  }
}

} // namespace modfold
