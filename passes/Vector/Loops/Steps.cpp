#include "modfold/Vector/Loops/Steps.h"

using namespace llvm;

namespace modfold {

RingOp mergerOf(const Accumulator &Sum, RingOp Last) {
  if (Sum.IsProduct)
    Last.Terms = {{1, {0, 1}, /*OverR=*/Last.RBits != 0}};
  else
    Last.Terms = {{1, {0}}, {1, {1}}};
  Format Total = Last.Result;
  if (Sum.Skips && Sum.Held.Max > Total.Max)
    Total.Max = Sum.Held.Max;
  Last.Operands = {Total, Total};
  return Last;
}

RingOp stepperOf(RingOp Step) {
  Step.Operands.assign(2, {std::max({Step.Result.Max, Step.Operands[0].Max,
                                     Step.Operands[1].Max})});
  return Step;
}

RingOp advancerOf(const Accumulator &Sum, RingOp Step, const RingOp &Last) {
  unsigned Place = Sum.Scaling->Place;
  Term T = *find_if(Step.Terms, [&](const Term &Each) {
    return is_contained(Each.Factors, Place);
  });
  BigInt Max = std::max(Sum.Held.Max, Last.Result.Max);
  if (T.Factors.size() == 2)
    Max = std::max(Max, Step.Operands[T.Factors[T.Factors[0] == Place]].Max);
  else
    T.Coefficient = 1;
  // The powers are long, even if the factor is not.
  if (Step.Method == Strategy::Montgomery && !T.OverR)
    Step.Method = Strategy::Barrett;
  Step.Terms = {{T.Coefficient, {0, 1}, T.OverR}, {1, {2}}};
  Step.Operands.assign(3, {Max});
  Step.Result = Last.Result;
  return Step;
}

} // namespace modfold
