#include "modfold/Lower/Loops/Estimate.h"
#include "modfold/IR/Operations.h"
#include "modfold/Lower/Loops/Widen.h"

using namespace llvm;

namespace modfold {

Attempt<Estimate> Estimate::of(const Nest &Loops, LanePrograms &Programs) {
  Estimate Work(Programs);
  if (!all_of(Loops.Body,
              [&](Instruction *I) {
                return !Loops.Needed.contains(I) || Work.add(*I);
              }) ||
      any_of(Loops.Accumulators,
             [&](const Accumulator &Sum) {
               return isKernel(Sum.Sum) &&
                      !Programs.of(mergerOf(Sum), *Sum.Sum);
             }) ||
      any_of(Loops.Products,
             [&](const check::RunningProduct &Product) {
               return !Programs.of(stepperOf(Product), *Product.Step);
             }) ||
      !Work.Longest)
    return Obstacle::Slower;
  Function &F = *Loops.Outer->getHeader()->getParent();
  if (Work.Scalar > Target::of(F).inliningLimits().Loop)
    return Obstacle::Large;
  return Work;
}

bool Estimate::add(Instruction &I, double Times) {
  unsigned Bits = I.getType()->getScalarSizeInBits();
  if (!isKernel(&I)) {
    if (isa<ZExtInst, TruncInst, FreezeInst, PHINode>(I))
      return true;
    Scalar += Times * std::max(Bits / 64, 1U);
    LaneBits += isa<LoadInst>(I) ? 0 : Times * Bits;
    return true;
  }
  const std::optional<LaneProgram> &InLanes =
      Programs->of(pseudoCallName(&I), I);
  if (!InLanes)
    return false;
  Function &F = *I.getFunction();
  Scalar +=
      Times * Programs->Library.build(*kernelSpec(&I), Target::of(F), F).Cost;
  Bits = InLanes->On->wordBits();
  LaneBits += Times * InLanes->Cost * Bits;
  Shortest = std::min(Shortest, Bits);
  Longest = std::max(Longest, Bits);
  if (InLanes->On->limbBits() < Bits)
    LeastBits = 256;
  return true;
}

void Estimate::addTransfer(unsigned Bytes, bool IsScattered, double Times) {
  (IsScattered ? Scattered : Shuffled) += Times * divideCeil(Bytes, 8);
}

void Estimate::addTransfers(const Layout &Memory) {
  for (const Family &Each : Memory.Families)
    addTransfer(Each.elementSize(), Each.Runs.empty(), Each.Accesses.size());
}

/// The longest lanes may take two registers, unless they are IFMA's.
unsigned Estimate::mostLanes() const {
  return Programs->Unit.Bits /
         (LeastBits > 128 ? 64 : std::max(Shortest, Longest / 2));
}

double Estimate::gain(unsigned Lanes) const {
  assert(fills(Lanes) && "there is a kernel, and a vector for it");
  const VectorUnit &Unit = Programs->Unit;
  // A word takes a shuffle or two on its way between memory and its lane.
  return Scalar -
         Unit.price() * (LaneBits / std::min(Unit.Bits, vectorBits(Lanes)) +
                         2 * Shuffled / Lanes + Scattered);
}

} // namespace modfold
