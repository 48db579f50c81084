#include "modfold/Lower/Lanes/Programs.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/Kernel/BinaryField.h"
#include "modfold/Target/Carryless.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace modfold {

static Value *withoutCasts(Value *V) {
  return isa<ZExtInst, TruncInst>(V)
             ? withoutCasts(cast<User>(V)->getOperand(0))
             : V;
}

SmallVector<Term, 2> liveTerms(const CallInst &Sum) {
  SmallVector<Term, 2> Terms = ringOp(&Sum)->Terms;
  erase_if(Terms, [&](const Term &T) {
    return any_of(T.Factors, [&](unsigned Factor) {
      return PatternMatch::match(withoutCasts(Sum.getArgOperand(Factor)),
                                 PatternMatch::m_Zero());
    });
  });
  return Terms;
}

const LaneProgram *LanePrograms::byRecipe(const RingOp &Sum,
                                          const Instruction &At) {
  auto [Entry, IsNew] = ByRecipe.try_emplace(Sum.inLanes(0).str());
  std::optional<LaneProgram> &Best = Entry->second;
  std::optional<VectorUnit> Unit = IsNew ? VectorUnit::of(F) : std::nullopt;
  if (!Unit)
    return Best ? &*Best : nullptr;
  const KernelSpec &Spec = *kernelNamed(Entry->first());
  unsigned Bits = std::max(Spec.Limit.bits(), Spec.RBits);
  for (const BigInt &Max : Spec.OperandMax)
    Bits = std::max(Bits, Max.bits());

  // A long polynomial takes the part of a register that a multiplier works on.
  if (Spec.isBinary() && Bits > 16) {
    constexpr unsigned PairBits = 128;
    const Target &T = *Unit->targetsFor(NarrowBits).front();
    if (const Kernel *K =
            carrylessLanes(F) > 1 ? Library.buildInLanes(Spec, T, At) : nullptr)
      Best = {&T, K->Code, K->Cost, PairBits, 2};
    return Best ? &*Best : nullptr;
  }
  // A short one must fit its lane at double length, unless it is a byte.
  if (Spec.isBinary())
    Bits = byteProgram(Spec) ? 0 : 2 * Bits;
  for (const Target *On : Unit->targetsFor(Bits)) {
    const Kernel *K = Library.buildInLanes(Spec, *On, At);
    if (!K || !On->canRun(K->Code))
      continue;
    unsigned Cost = K->Code.cost(On->pricing().Each);
    // Limbs are cut from words, and joined again.
    bool IsFused = On->limbBits() < On->wordBits();
    if (IsFused)
      Cost += 2 * (K->Code.Operands.size() + 1) * K->Code.Result.size();
    if (!Best || Cost < Best->Cost)
      Best = {On, K->Code, Cost, On->wordBits(), IsFused ? fusedLanes(F) : 0};
  }
  return Best ? &*Best : nullptr;
}

const LaneProgram *LanePrograms::of(const RingOp &Sum, const Instruction &At) {
  // Such a modulus folds loose limbs with a short constant, and needs no spare
  // limb.
  bool IsLoose =
      Sum.IsLoose ||
      (Sum.Modulus.bits() > NarrowBits && !Sum.Quotient &&
       !is_contained({Strategy::Plain, Strategy::Carryless}, Sum.Method) &&
       !obstacle(Strategy::Crandall, Sum.Modulus));
  const Target &On = looseTarget(F);
  const lanes::LaneLayout *Layout =
      IsLoose ? lanes::chooseLayout(Sum.Modulus, Sum.RBits, On.limbBits())
              : nullptr;
  if (!Layout || any_of(Sum.Operands, [&](const Format &Operand) {
        return Operand.Max.bits() > lanes::longestEntry(*Layout);
      }))
    return Sum.IsLoose ? nullptr : byRecipe(Sum, At);
  std::optional<LaneProgram> &Known = Loose[Sum.inLanes(0).str()];
  if (Known)
    return &*Known;
  // Each term is added, and the total is carried.
  unsigned Cost = (Sum.Terms.size() + 3) * Layout->Limbs;
  SmallVector<Term> Products;
  for (const Term &T : Sum.Terms)
    if (!T.Factors.empty() &&
        (T.Factors.size() == 2 || T.Coefficient.abs() > lanes::MaxCoefficient))
      Products.push_back({1, {0, 1}, T.OverR});
  if (lanes::MaybeKernel Shared = lanes::buildProducts(*Layout, Products))
    Cost += Shared->Code.cost(On.pricing().Each);
  else
    Cost += Products.size() * lanes::buildProducts(*Layout, Products[0])
                                  ->Code.cost(On.pricing().Each);
  return &Known.emplace(LaneProgram{&On,
                                    {},
                                    Cost,
                                    On.wordBits(),
                                    Layout->isFused() ? fusedLanes(F) : 0,
                                    Layout});
}

} // namespace modfold
