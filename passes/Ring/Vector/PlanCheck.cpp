// Each kernel is proved for operands in stated formats. This checks that its
// operands really are in them, which around a loop is an induction.

#include "modfold/Ring/Vector/Plan.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace modfold::lanes {

static bool operandsFit(const PackStep &Step, const Plan &P) {
  auto Holds = [&](const LaneFormat &Format, ArrayRef<unsigned> Packs) {
    return all_of(Packs, [&](unsigned Pack) {
      return Format.contains(P.Steps[Pack].Format);
    });
  };
  if (Step.Op == PackStep::Carry)
    return Step.Operands.size() == 2 && Holds(Step.Format, Step.Operands);

  ArrayRef<LaneFormat> Expected = Step.Kernel->Operands;
  for (auto [I, Pack] : enumerate(Step.Operands))
    if (!Holds(Expected[I], Pack))
      return false;
  for (auto [I, G] : enumerate(Step.Gathers)) {
    const Interval &Coefficients = Expected[2 * I].Limbs.front();
    if (!Holds(Expected[2 * I + 1], G.Packs) ||
        !all_of(G.Picks, [&](const Pick &Lane) {
          return Coefficients.contains(Interval::point(Lane.Coefficient));
        }))
      return false;
  }
  return Step.Format.contains(Step.Kernel->Result);
}

std::optional<std::string> findFlaw(const Plan &P) {
  SmallPtrSet<const LaneKernel *, 16> Proved;
  for (auto [Number, Step] : enumerate(P.Steps)) {
    std::optional<std::string> Flaw;
    if (!operandsFit(Step, P))
      Flaw = "a pack may leave its format";
    else if (Step.Kernel && Proved.insert(Step.Kernel.get()).second)
      Flaw = findFlaw(*Step.Kernel);
    if (Flaw)
      return "step " + std::to_string(Number) + ": " + *Flaw;
  }
  return std::nullopt;
}

} // namespace modfold::lanes
