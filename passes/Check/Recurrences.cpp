// The values that a widened loop carries from turn to turn. Its lanes work on
// them in another order than the source, which must not matter.

#include "modfold/Analysis/Ranges.h"
#include "modfold/Check/Widening.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::check {

Value *nextOf(PHINode &Phi) {
  return stripExtensions(Phi.getIncomingValueForBlock(Phi.getParent()));
}

static Value *startOf(PHINode &Phi, const Loop &L) {
  return Phi.getIncomingValue(L.contains(Phi.getIncomingBlock(0)));
}

namespace {

/// The step of a running product is associative modulo M. So whatever is made
/// by such steps is described by how often it holds the factor.
class PowerRun {
public:
  PowerRun(const RunningProduct &Source, PHINode &Vector)
      : Source(Source), Vector(Vector), Old(*kernelSpec(Source.Step)) {}

  /// Lane i must start i steps after \p First, and move on by \p Lanes.
  bool isRight(Value *First, unsigned Lanes) const {
    return all_of(Vector.incoming_values(), [&](const Use &Input) {
      bool IsNext = Vector.getIncomingBlock(Input) == Vector.getParent();
      return all_of(seq(Lanes), [&](unsigned Lane) {
        return IsNext ? steps(Input, Lane, &Vector) == Lanes
                      : steps(Input, Lane, First) == Lane;
      });
    });
  }

private:
  /// The source's kernel, with room for any value or power in either operand.
  bool isStep(Value *V) const {
    const KernelSpec *New = kernelInEachLane(V);
    if (!New || New->OperandMax.size() != 2)
      return false;
    KernelSpec Narrowed = *New;
    Narrowed.OperandMax = Old.OperandMax;
    return Narrowed.str() == Old.str() &&
           *min_element(New->OperandMax) >=
               std::max(Old.Limit, *max_element(Old.OperandMax));
  }

  /// The power of the factor by which a lane of \p V is a multiple of \p Start.
  /// Without a start, the power that the lane is.
  std::optional<unsigned> steps(Value *V, unsigned Lane, Value *Start) const {
    V = stripExtensions(V);
    Value *Same = getSplatValue(V);
    if (Start ? V == Start || Same == Start : Same == Source.Factor)
      return !Start;
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(V);
        Shuffle && Shuffle->isSelect())
      return steps(
          Shuffle->getOperand(Shuffle->getMaskValue(Lane) != int(Lane)), Lane,
          Start);
    if (!isStep(V))
      return std::nullopt;
    std::optional<unsigned> X = steps(cast<User>(V)->getOperand(0), Lane,
                                      Start),
                            Y = steps(cast<User>(V)->getOperand(1), Lane,
                                      nullptr);
    return X && Y ? std::optional(*X + *Y) : std::nullopt;
  }

  const RunningProduct &Source;
  PHINode &Vector;
  const KernelSpec &Old;
};

} // namespace

/// The one term of \p Spec that has operand \p Place, if it is linear in it.
static const Term *onlyTerm(const KernelSpec &Spec, unsigned Place) {
  const Term *Found = nullptr;
  unsigned Reads = 0;
  for (const Term &T : Spec.Terms)
    if (unsigned Times = count(T.Factors, Place)) {
      Reads += Times;
      Found = &T;
    }
  return Reads == 1 && Spec.Method != Strategy::Plain && !Spec.Quotient
             ? Found
             : nullptr;
}

/// Whether \p Spec is its operand \p Place plus terms that lack that operand.
static bool addsTo(const KernelSpec &Spec, unsigned Place) {
  const Term *T = onlyTerm(Spec, Place);
  return T && T->Coefficient == 1 && !T->OverR && T->Factors.size() == 1;
}

/// The source maps h to h * w plus what it would make of zero. So a turn must
/// multiply \p Vector by w to the power of \p Lanes, and add that.
static bool takesPower(const Scaling &Source, PHINode &Vector, unsigned Lanes,
                       const Loop &L) {
  const KernelSpec &Old = *kernelSpec(Source.Step);
  const Term *T = onlyTerm(Old, Source.Place);
  if (!T || Old.isRunTime() || !L.isLoopInvariant(Source.Factor))
    return false;
  Scalars Ring{Old.Modulus, Old.isBinary()};
  BigInt Weight = 1, FactorMax = Ring.reduce(T->Coefficient);
  if (T->Factors.size() == 2) {
    unsigned Other = T->Factors[T->Factors[0] == Source.Place];
    Weight = T->Coefficient;
    FactorMax = Old.OperandMax[Other];
    if (Source.Step->getOperand(Other) != Source.Factor)
      return false;
  } else if (constantValue(Source.Factor) != FactorMax) {
    return false;
  }
  // Such products are associative.
  auto Multiplies = [&](const KernelSpec *New, unsigned Second) {
    return New && New->Modulus == Old.Modulus &&
           New->isBinary() == Old.isBinary() && !New->Quotient &&
           New->RBits == (T->OverR ? Old.RBits : 0) &&
           New->Terms.size() == Second + 1 && New->Terms[0].OverR == T->OverR &&
           New->Terms[0].Coefficient == Weight &&
           equal(New->Terms[0].Factors, ArrayRef({0U, Second})) &&
           *min_element(New->OperandMax) >= std::max(New->Limit, FactorMax);
  };
  auto *Next = dyn_cast<CallInst>(nextOf(Vector));
  const KernelSpec *Advance = Next ? kernelInEachLane(Next) : nullptr;
  if (!Multiplies(Advance, 1) || !addsTo(*Advance, 2) ||
      Next->getOperand(0) != &Vector)
    return false;
  Value *Power = getSplatValue(Next->getOperand(1));
  for (; Lanes > 1; Lanes /= 2) {
    if (!Power || !Multiplies(kernelSpec(Power), 0) ||
        kernelSpec(Power)->Limit > Advance->OperandMax[1])
      return false;
    Power = cast<User>(Power)->getOperand(0);
  }
  return Power == Source.Factor;
}

/// Whether the iterations may add to \p Phi in any order: all that depends on
/// it is one chain of like additions or of products, which leads back to it. If
/// it is \p Scaled, that is a step of the chain too. Otherwise the chain may
/// have forks, at which iterations skip some steps.
static bool commutes(const LoopTrace &Old, const WidenedLoop &New, PHINode &Phi,
                     const std::optional<Scaling> &Scaled) {
  SmallVector<Value *> Chain{&Phi};
  const Instruction *First = nullptr;
  bool Adds = true, Multiplies = !Scaled, Skips = false;
  const KernelSpec *Last = nullptr;
  BigInt Max;
  auto AreAlike = [](const Instruction &X, const Instruction &Y) {
    if (isKernel(&X) && isKernel(&Y))
      return ringModulus(cast<CallInst>(X)) == ringModulus(cast<CallInst>(Y));
    return X.isSameOperationAs(&Y) &&
           (!isa<CallInst>(X) || cast<CallInst>(X).getCalledOperand() ==
                                     cast<CallInst>(Y).getCalledOperand());
  };
  for (Instruction *I : Old.Body) {
    auto IsPartial = [&](Value *V) { return is_contained(Chain, V); };
    auto Reads = make_filter_range(I->operands(), IsPartial);
    SmallVector<Value *, 2> Ways = Old.alternativesOf(*I);
    if (any_of(Ways, IsPartial)) {
      if (!all_of(Ways, IsPartial) ||
          (isa<SelectInst>(I) && IsPartial(I->getOperand(0))) ||
          (Scaled && !equal(Ways, ArrayRef(Chain.back()))))
        return false;
      Skips |= Ways.size() > 1;
      Chain.push_back(I);
      continue;
    }
    if (isa<PHINode>(I) || Reads.empty())
      continue;
    if (!hasSingleElement(Reads) || (Scaled && *Reads.begin() != Chain.back()))
      return false;
    Chain.push_back(I);
    if (isa<ZExtInst, TruncInst>(I))
      continue;
    First = First ? First : I;
    unsigned Place = Reads.begin()->getOperandNo();
    if (!AreAlike(*First, *I))
      return false;
    Adds &= Scaled && I == Scaled->Step ? Place == Scaled->Place
            : isKernel(I) ? addsTo(*kernelSpec(I), Place)
                          : I->getType() == Phi.getType() &&
                                I->isAssociative() && I->isCommutative();
    Multiplies &= isKernel(I) && kernelSpec(I)->Terms.size() == 1 &&
                  onlyTerm(*kernelSpec(I), Place);
    Last = kernelSpec(I);
    if (Last && I == First)
      Max = Last->isRunTime() && Last->Roles[Place] != Role::Residue
                ? Last->Limit + 1
                : Last->OperandMax[Place];
  }
  unsigned Kept = !First            ? 0
                  : isKernel(First) ? kernelSpec(First)->Limit.bits()
                                    : widthOf(First);
  // The merging reduces even a total that no step has touched. That must not
  // show where the source's totals are plain numbers.
  if (Skips && Last && Max > Last->Limit &&
      (Last->isRunTime() || Last->Limit < Last->Modulus))
    return false;
  if (Skips)
    Kept = widthOf(&Phi);
  return (Adds || Multiplies) &&
         (!Scaled || is_contained(Chain, Scaled->Step)) &&
         Chain.back() ==
             Phi.getIncomingValueForBlock(Old.Outer->getLoopLatch()) &&
         all_of(Chain, [&](Value *V) {
           return (!isa<TruncInst>(V) || widthOf(V) >= Kept) &&
                  !is_contained(make_first_range(New.Lasts), V) &&
                  none_of(make_first_range(New.Delays), [&](PHINode *Delay) {
                    return is_contained(Delay->incoming_values(), V);
                  });
         });
}

/// The last lane is the newest, so it starts with what the source's first sum
/// reads of \p Phi. The others start with zero.
static bool startsInLastLane(const LoopTrace &Old, PHINode &Phi,
                             PHINode &Vector) {
  unsigned Bits = widthOf(&Phi), Last = lanesIn(&Vector) - 1;
  Value *Read = &Phi;
  for (Instruction *I : Old.Body)
    if (Old.Merged.lookup(I) == Read ||
        (isa<ZExtInst, TruncInst>(I) && I->getOperand(0) == Read)) {
      Read = I;
      Bits = std::min(Bits, widthOf(I));
    }
  Value *First = startOf(Phi, *Old.Outer),
        *All = Vector.getIncomingValue(Vector.getIncomingBlock(0) ==
                                       Vector.getParent());
  return all_of(seq(Last + 1), [&](unsigned Lane) {
    Value *X = findScalarElement(All, Lane);
    if (std::optional<BigInt> Known = Lane < Last ? 0 : constantValue(First))
      return X && constantValue(X) == Known->low(Bits);
    return X && (Bits == widthOf(First)
                     ? X == First
                     : match(X, m_ZExt(m_Trunc(m_Specific(First)))) &&
                           widthOf(cast<User>(X)->getOperand(0)) == Bits);
  });
}

Flaw validateRecurrences(const LoopTrace &Old, const WidenedLoop &New) {
  for (const auto &[Phi, Vector, Scaled] : New.Phis) {
    if (!commutes(Old, New, *Phi, Scaled))
      return "it reorders a recurrence that is no sum";
    if (Scaled && !takesPower(*Scaled, *Vector, New.Together, *Old.Outer))
      return "it takes other powers";
    if (Scaled && !startsInLastLane(Old, *Phi, *Vector))
      return "it starts from other values";
  }
  for (auto [Each, Vector] : New.Products) {
    PHINode &Phi = *Each.Phi;
    Value *First = startOf(Phi, *Old.Outer);
    if (!PowerRun(Each, *Vector).isRight(First, New.Together))
      return "it takes other powers";
  }
  return std::nullopt;
}

} // namespace modfold::check
