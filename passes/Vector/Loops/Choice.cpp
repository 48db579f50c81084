#include "modfold/Vector/Loops/Choice.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/Target/LaneMasks.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-widen"

namespace modfold {

bool isCandidate(const Loop &L) {
  return L.isInnermost() && allowsLanes(L) &&
         any_of(codeOf(L),
                [](Instruction *I) { return sumIn(*I).has_value(); });
}

Loop *partnerOf(Loop &L, FunctionAnalysisManager &AM) {
  Loop *Parent = L.getParentLoop();
  return Parent && allowsLanes(*Parent) &&
                 AM.getResult<ScalarEvolutionAnalysis>(
                       *L.getHeader()->getParent())
                     .getSmallConstantTripCount(&L)
             ? Parent
             : nullptr;
}

Attempt<LaneChoice> LaneChoice::of(Loop &L,
                                   PredicatedScalarEvolution &Evolution,
                                   LanePrograms &Programs,
                                   FunctionAnalysisManager &AM,
                                   unsigned MaxLanes) {
  ScalarEvolution &SE = *Evolution.getSE();
  Attempt<Nest> Found = Nest::find(L, Evolution);
  if (!Found)
    return Found.obstacle();
  Attempt<Estimate> Work = Estimate::of(*Found, Programs);
  if (!Work)
    return Work.obstacle();
  unsigned Lanes = std::min(Work->mostLanes(), MaxLanes);
  if (!Work->fills(Lanes))
    return Obstacle::Slower;
  uint64_t Most = SE.getSmallConstantMaxTripCount(&L);
  if (Most)
    Lanes = std::min<uint64_t>(Lanes, bit_floor(Most * Found->InnerTrips));
  if (!Work->fills(Lanes) || Lanes % Found->InnerTrips ||
      Lanes == Found->InnerTrips)
    return Obstacle::Short;
  Attempt<Layout> Memory =
      Layout::of(*Found, Lanes, SE, AM.getResult<AAManager>(Programs.F));
  if (!Memory)
    return Memory.obstacle();
  for (const Family &F : Memory->Families)
    if (F.IsMasked &&
        !hasMaskedAccesses(AM.getResult<TargetIRAnalysis>(Programs.F),
                           FixedVectorType::get(F.Element, Lanes), F.Alignment,
                           F.Origin->getType()->getPointerAddressSpace()))
      return Obstacle::Branch;
  Work->addTransfers(*Memory);
  LLVM_DEBUG(dbgs() << Lanes << " lanes save " << Work->gain(Lanes) << " of "
                    << Work->scalarCost() << " in " << L);
  if (Work->isLoose() && options().Lanes != LaneCount::Auto)
    return LaneChoice{std::move(*Found), std::move(*Memory), *Work, 1};
  if (Work->gain(Lanes) <= 0)
    return Obstacle::Slower;

  constexpr double Entry = 12, Overlap = 8;
  double Around = Entry + Overlap * Memory->Overlaps.size() +
                  Entry * (Found->Accumulators.size() + Found->Products.size());
  // With a constant length, all that is folded away but the powers.
  if (isa<SCEVConstant>(Found->Trips))
    Around = 0;
  unsigned Turns = std::max(std::ceil((Around + Work->costOfPowers(Lanes)) /
                                      (Lanes * Work->gain(Lanes))),
                            1.0);
  if (Most && Work->costOfPowers(Lanes) && Most < uint64_t(Turns) * Lanes)
    return Obstacle::Short;
  return LaneChoice{std::move(*Found), std::move(*Memory), *Work, Turns};
}

void Verdicts::record(const DebugLoc &At, Attempt<unsigned> Lanes) {
  auto Key = At ? std::tuple(At.getScope(), At.getLine(), At.getCol())
                : std::tuple<MDNode *, unsigned, unsigned>();
  Attempt<unsigned> &Known =
      Best.insert({Key, {At, Lanes}}).first->second.second;
  if (Lanes.value_or(0) > Known.value_or(0))
    Known = Lanes;
}

/// Whether \p L loads words that may be far longer than its modulus.
static bool reducesWholeWords(const Loop &L) {
  auto LoadsWord = [](Instruction &I) {
    return isa<LoadInst>(I) && I.getType()->isIntegerTy(NarrowBits);
  };
  auto ShortensWord = [](Instruction &I) {
    std::optional<RingOp> Sum = sumIn(I);
    return Sum && Sum->Result.Max.bits() <= NarrowBits / 2 &&
           any_of(Sum->Operands, [](const Format &Each) {
             return Each.Max.bits() >= NarrowBits;
           });
  };
  return hasInstruction(L, LoadsWord) && hasInstruction(L, ShortensWord);
}

void Verdicts::recordFailure(const Loop &L, const DebugLoc &At, Obstacle Why) {
  // It is the call that makes the length unknown, as with push_back.
  if (Why == Obstacle::Length && hasInstruction(L, [](Instruction &I) {
        return I.mayWriteToMemory() && obstacleIn(I) == Obstacle::Call;
      }))
    Why = Obstacle::Call;
  Estimate Work(Programs);
  bool HasPrograms = true;
  for (Instruction *I : codeOf(L))
    if (std::optional<RingOp> Sum = sumIn(*I)) {
      // Nobody expects lanes of long numbers.
      if (Sum->Result.Max.bits() > NarrowBits)
        return;
      HasPrograms &= Work.add(*I);
    }
  if (HasPrograms && Work.fills(Work.mostLanes()) &&
      Work.gain(Work.mostLanes()) > 0)
    record(At, Why);
  else if (Why == Obstacle::Slower && reducesWholeWords(L))
    record(L.getStartLoc(), Obstacle::Unbounded);
  else
    record(L.getStartLoc(), Obstacle::Slower);
}

void Verdicts::report(bool OnlyFailures) const {
  Diagnostics &Report = Programs.Library.Report;
  for (const auto &[At, Lanes] : make_second_range(Best))
    if (!Lanes)
      Report.onLoop(Programs.F, At, /*IsWidened=*/false,
                    "this loop stays scalar, because " +
                        explain(Lanes.obstacle()));
    else if (*Lanes && !OnlyFailures)
      Report.onLoop(Programs.F, At, /*IsWidened=*/true,
                    "this loop runs in " + Twine(*Lanes) + " lanes");
}

} // namespace modfold
