#include "modfold/Kernel/LaneBuilder.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace modfold::lanes {

LaneBuilder::LaneBuilder(const LaneLayout &Layout,
                         ArrayRef<LaneFormat> Operands, ArrayRef<Term> Terms) {
  Kernel.Modulus = Layout.Modulus;
  Kernel.RBits = Layout.RBits;
  append_range(Kernel.Operands, Operands);
  append_range(Kernel.Terms, Terms);
  for (const LaneFormat &Operand : Operands)
    for (const Interval &Limb : Operand.Limbs)
      append({LaneOp::Input}, Limb);
  Zero = constant(0);
}

LaneLimbs LaneBuilder::operand(unsigned Number) const {
  unsigned First = 0;
  for (unsigned I = 0; I < Number; ++I)
    First += Kernel.Operands[I].Limbs.size();
  return to_vector(
      seq<LaneValue>(First, First + Kernel.Operands[Number].Limbs.size()));
}

LaneValue LaneBuilder::append(LaneInstruction I, const Interval &Range) {
  Failed |= Range.Max.bits() > 64;
  Kernel.Code.push_back(I);
  Ranges.push_back(Range);
  return Ranges.size() - 1;
}

LaneValue LaneBuilder::constant(const BigInt &X) {
  Failed |= X.bits() > 64;
  auto [Known, IsNew] = Constants.try_emplace(X.lowWord());
  if (IsNew)
    Known->second =
        append({LaneOp::Constant, 0, 0, 0, X.lowWord()}, Interval::point(X));
  return Known->second;
}

LaneValue LaneBuilder::add(LaneValue A, LaneValue B) {
  if (A == Zero || B == Zero)
    return A == Zero ? B : A;
  return append({LaneOp::Add, A, B}, Ranges[A] + Ranges[B]);
}

LaneValue LaneBuilder::multiply(LaneValue A, LaneValue B) {
  if (A == Zero || B == Zero)
    return Zero;
  if (Ranges[B] == Interval::point(1))
    return A;
  return append({LaneOp::Multiply, A, B}, Ranges[A] * Ranges[B]);
}

LaneValue LaneBuilder::shiftLeft(LaneValue A, unsigned Bits) {
  return Bits ? multiply(A, constant(BigInt::powerOfTwo(Bits))) : A;
}

LaneValue LaneBuilder::low(LaneValue A, unsigned Bits) {
  if (max(A).bits() <= Bits)
    return A;
  return append({LaneOp::Low, A, 0, 0, Bits}, Interval::unsignedBits(Bits));
}

LaneValue LaneBuilder::high(LaneValue A, unsigned Bits) {
  if (max(A).bits() <= Bits)
    return Zero;
  return append({LaneOp::High, A, 0, 0, Bits}, {0, max(A) >> Bits});
}

Interval LaneBuilder::productRange(LaneValue A, LaneValue B) {
  Failed |= std::max(max(A).bits(), max(B).bits()) > MultiplierBits;
  return {0, max(A) * max(B)};
}

LaneValue LaneBuilder::addLowProduct(LaneValue Sum, LaneValue A, LaneValue B) {
  BigInt Max = std::min(productRange(A, B).Max, BigInt::ones(MultiplierBits));
  if (Max.isZero())
    return Sum;
  return append({LaneOp::AddLowProduct, A, B, Sum}, {0, max(Sum) + Max});
}

LaneValue LaneBuilder::addHighProduct(LaneValue Sum, LaneValue A, LaneValue B) {
  BigInt Max = productRange(A, B).Max >> MultiplierBits;
  if (Max.isZero())
    return Sum;
  return append({LaneOp::AddHighProduct, A, B, Sum}, {0, max(Sum) + Max});
}

MaybeKernel LaneBuilder::finish(unsigned Radix, const LaneLimbs &Outputs) {
  if (Failed)
    return std::nullopt;
  Kernel.Outputs = Outputs;
  Kernel.Result.Radix = Radix;
  for (LaneValue Output : Outputs)
    Kernel.Result.Limbs.push_back({0, max(Output)});
  return std::move(Kernel);
}

} // namespace modfold::lanes
