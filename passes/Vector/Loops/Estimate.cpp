#include "modfold/Vector/Loops/Estimate.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/RunTime.h"
#include "modfold/Vector/Loops/Steps.h"

using namespace llvm;

namespace modfold {

/// Gives an unplanned sum the strategy that such a modulus usually gets.
static RingOp withUsualPlan(RingOp Sum) {
  // Any dense number stands for a run-time modulus.
  if (unsigned Bits = std::exchange(Sum.ModulusBits, 0))
    Sum.Modulus = BigInt::powerOfTwo(Bits) / 7 * 3 * 2 + 1;
  unsigned Bits = Sum.Modulus.bits();
  Sum.Planned = true;
  if (Sum.Method != Strategy::Carryless)
    Sum.Method = Bits > 32 && !obstacle(Strategy::Crandall, Sum.Modulus)
                     ? Strategy::Crandall
                 : Sum.Modulus.isOdd() ? Strategy::Montgomery
                                       : Strategy::Barrett;
  if (Sum.Method == Strategy::Montgomery)
    Sum.RBits = Bits < 16 ? 16 : lengthInWords(Bits, NarrowBits);
  Sum.Result = Sum.least(Role::Number);
  for (Format &Operand : Sum.Operands)
    Operand = {Operand.Is == Role::Number ? Operand.Max : Sum.Result.Max};
  erase_if(Sum.Terms, [](const Term &T) { return T.Factors.empty(); });
  for (Term &T : Sum.Terms)
    T.OverR = Sum.RBits && T.Factors.size() == 2;
  return Sum;
}

/// A division by a constant that has yet to become a sum. A signed one is
/// priced as if it took the magnitudes of its factors.
static RingOp divisionAsSum(const Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  bool IsSigned = isSignedDivision(I);
  const APInt &Divisor = cast<ConstantInt>(I.getOperand(1))->getValue();
  RingOp Sum{RingOp::Sum, Strategy::Barrett, /*Planned=*/true,
             BigInt::fromUnsigned(IsSigned ? Divisor.abs() : Divisor)};
  Value *X = I.getOperand(0);
  while (isa<SExtInst>(X))
    X = cast<SExtInst>(X)->getOperand(0);
  SmallVector<Value *, 2> Factors = {X};
  if (IsSigned && isa<MulOperator>(X))
    Factors.assign(cast<User>(X)->op_begin(), cast<User>(X)->op_end());
  Sum.Terms = {{1, to_vector<2>(seq<unsigned>(Factors.size()))}};
  for (Value *Factor : Factors)
    Sum.Operands.push_back({BigInt::ones(
        IsSigned ? ComputeMaxSignificantBits(Factor, DL) : activeBits(X, DL))});
  if (IsSigned)
    return withUsualPlan(Sum);
  Sum.Quotient = true;
  Sum.Result = {Sum.Operands[0].Max / Sum.Modulus};
  return Sum;
}

std::optional<RingOp> sumIn(const Instruction &I) {
  if (const RingOp *Op = ringOp(&I)) {
    if (Op->Is != RingOp::Sum || Op->Lanes || Op->Operands.empty() ||
        (Op->Planned ? !Op->isKernel()
                     : Op->ModulusBits > MaxTileWords * NarrowBits))
      return std::nullopt;
    if (Op->Planned)
      return *Op;
    // A long number that enters the ring ahead of the loop can be reduced
    // there.
    RingOp Open = *Op;
    for (auto [Given, Operand] : zip(I.operands(), Open.Operands))
      if (Operand.Max.bits() > 2 * Op->Modulus.bits() && !Op->ModulusBits &&
          ringOp(Given) &&
          cast<Instruction>(Given)->getParent() != I.getParent())
        Operand = Op->least(Role::Open);
    return withUsualPlan(Open);
  }
  bool Divides =
      isSignedWordDivision(I) || isNarrowedDivision(I) ||
      (isWide(&I) && I.getOpcode() == Instruction::UDiv &&
       constantValue(I.getOperand(1)).value_or(0) > 1 && !isQuickInLLVM(I) &&
       activeBits(I.getOperand(0), I.getDataLayout()) <= 2 * NarrowBits);
  return Divides ? std::optional(divisionAsSum(I)) : std::nullopt;
}

Attempt<Estimate> Estimate::of(const Nest &Loops, LanePrograms &Programs) {
  Estimate Work(Programs);
  auto CanMerge = [&](const Accumulator &Sum) {
    return !ringOp(Sum.Sum) || Work.addMerging(Sum);
  };
  auto CanStep = [&](const check::RunningProduct &Product) {
    return Work.add(stepperOf(*sumIn(*Product.Step)), *Product.Step, 0);
  };
  auto CanDo = [&](Instruction *I) {
    double Before = Work.Scalar;
    if (Loops.Needed.contains(I) && !Work.add(*I))
      return false;
    // Scalar code runs an arm half the time.
    if (Loops.isInArm(*I))
      Work.Scalar = (Before + Work.Scalar) / 2;
    return true;
  };
  if (!all_of(Loops.Body, CanDo) || !all_of(Loops.Accumulators, CanMerge) ||
      !all_of(Loops.Products, CanStep) || !Work.Longest)
    return Obstacle::Slower;
  if (Work.Scalar > Target::of(Programs.F).inliningLimits().Loop)
    return Obstacle::Large;
  // A total waits for its own last step, so two vectors of them take no longer.
  // Short lanes are so many already that more would leave too long a rest.
  if (Work.Longest >= 32 && !Work.isLoose() &&
      any_of(Loops.Accumulators,
             [](const Accumulator &Sum) { return ringOp(Sum.Sum); }))
    Work.Shortest = std::min(Work.Shortest, Work.Longest / 2);
  return Work;
}

bool Estimate::add(const RingOp &Sum, Instruction &At, double Times) {
  const LaneProgram *InLanes = Programs->of(Sum, At);
  if (!InLanes)
    return false;
  if (InLanes->Loose)
    LooseLimbs = std::max(LooseLimbs, InLanes->Loose->Limbs);
  LaneBits += Times * InLanes->Cost * InLanes->LaneBits;
  Shortest = std::min(Shortest, InLanes->LaneBits);
  Longest = std::max(Longest, InLanes->LaneBits);
  LeastLanes = std::max(LeastLanes, InLanes->LeastLanes);
  return true;
}

bool Estimate::add(Instruction &I, double Times) {
  std::optional<RingOp> Sum = sumIn(I);
  if (!Sum) {
    if (isa<ZExtInst, TruncInst, FreezeInst, PHINode>(I) || ringOp(&I) ||
        (isa<SExtInst>(I) && isWide(&I)))
      return true;
    unsigned Bits = I.getType()->getScalarSizeInBits();
    Scalar += Times * std::max(Bits / 64, 1U);
    LaneBits += isa<LoadInst>(I) ? 0 : Times * Bits;
    // Loose limbs are cut from words, and are dear to make exact again.
    if (isa<LoadInst, StoreInst>(I) &&
        I.getAccessType()->getScalarSizeInBits() > NarrowBits)
      PerLooseLimb += Times * 64 * (isa<LoadInst>(I) ? 2 : 24);
    return true;
  }
  if (!add(*Sum, I, Times))
    return false;
  const LaneProgram &InLanes = *Programs->of(*Sum, I);
  if (isSignedDivision(I)) {
    // A scalar keeps its sign through a product by a reciprocal.
    constexpr unsigned SignedRemainder = 8, Signs = 5;
    LaneBits += Times * Signs * InLanes.LaneBits;
    // Whole words gain little in lanes, and the iterations that are left over
    // lose by taking magnitudes too.
    Scalar += Sum->Operands[0].Max.bits() > 32 ? 0 : Times * SignedRemainder;
    return true;
  }
  // Scalar code would divide so short a product in one word.
  if (const RingOp *Open = ringOp(&I); Open && !Open->Planned &&
                                       !Open->ModulusBits && Sum->RBits &&
                                       Sum->RBits <= 32) {
    Sum->Method = Strategy::Barrett;
    Sum->RBits = 0;
    for (Term &T : Sum->Terms)
      T.OverR = false;
  }
  Function &F = Programs->F;
  // On x86, scalar code waits for its carries, as loose limbs do not.
  Scalar +=
      Times * (InLanes.Loose && Unit.Bits > 128 ? 4.0 / 3 : 1) *
      Programs->Library.build(*kernelNamed(Sum->str()), Target::of(F), F).Cost;
  return true;
}

/// Each halving of the lanes waits for the one before.
bool Estimate::addMerging(const Accumulator &Sum) {
  constexpr double Waiting = 2;
  Instruction &At = Sum.Scaling ? *Sum.Scaling->Step : *Sum.Sum;
  RingOp Merger = Sum.Scaling ? advancerOf(Sum, *sumIn(At), *sumIn(*Sum.Sum))
                              : mergerOf(Sum, *sumIn(At));
  const LaneProgram *InLanes = Programs->of(Merger, At);
  if (!InLanes)
    return false;
  if (Sum.Scaling || Sum.IsProduct)
    PerDoubling += Waiting * Unit.price() * InLanes->Cost;
  // Even after the loop, its multiplier limits the lanes.
  return add(Merger, *Sum.Phi, Sum.Scaling ? 1 : 0);
}

void Estimate::addTransfer(unsigned Bytes, bool IsScattered, double Times) {
  (IsScattered ? Scattered : Shuffled) += Times * divideCeil(Bytes, 8);
}

void Estimate::addTransfers(const Layout &Memory) {
  for (const Family &Each : Memory.Families)
    addTransfer(Each.elementSize(), Each.isScattered() && !Each.IsPeriodic,
                Each.Accesses.size());
}

/// The longest lanes may take two registers.
unsigned Estimate::mostLanes() const {
  return Unit.Bits / (LeastLanes ? Longest : std::max(Shortest, Longest / 2));
}

double Estimate::gain(unsigned Lanes) const {
  assert(fills(Lanes) && "there is a kernel, and a vector for it");
  // A word takes a shuffle or two on its way between memory and its lane.
  return Scalar - Unit.price() * ((LaneBits + LooseLimbs * PerLooseLimb) /
                                      std::min(Unit.Bits, vectorBits(Lanes)) +
                                  2 * Shuffled / Lanes + Scattered);
}

} // namespace modfold
