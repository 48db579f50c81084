#include "modfold/Kernel/LaneBuilder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::lanes {

LaneBuilder::LaneBuilder(const LaneLayout &Layout,
                         ArrayRef<LimbFormat> Operands, ArrayRef<Term> Terms) {
  Kernel.Claim.Modulus = Layout.Modulus;
  Kernel.Claim.RBits = Layout.RBits;
  append_range(Kernel.Claim.Terms, Terms);
  Kernel.Code.LimbBits = Layout.MultiplierBits;
  for (const LimbFormat &Operand : Operands) {
    Kernel.Claim.Operands.push_back(Operand);
    Kernel.Code.Operands.emplace_back(map_range(
        Operand.Limbs, [&](const Interval &Limb) { return newWord(Limb); }));
  }
}

LaneValue LaneBuilder::newWord(const Interval &Range) {
  Failed |= Range.Max.bits() > 64;
  Kernel.Code.Words.push_back(
      {Range.Min.isNegative() ? UINT64_MAX : Range.Max.lowWord()});
  Ranges.push_back(Range);
  return Ranges.size() - 1;
}

LaneValue LaneBuilder::append(Opcode Op, LaneValue A, LaneValue B,
                              const Interval &Range, unsigned Shift) {
  return Kernel.Code.Operations
      .emplace_back(Operation{Op, {A, B}, newWord(Range), Zero, Shift})
      .Low;
}

LaneValue LaneBuilder::constant(const BigInt &X) {
  Failed |= X.bits() > 64;
  auto [Known, IsNew] = Constants.try_emplace(X.lowWord());
  if (IsNew) {
    Known->second = newWord(Interval::point(X));
    Kernel.Code.Words.back().IsConstant = true;
  }
  return Known->second;
}

LaneValue LaneBuilder::add(LaneValue A, LaneValue B) {
  if (A == Zero || B == Zero)
    return A == Zero ? B : A;
  return append(Opcode::Add, A, B, Ranges[A] + Ranges[B]);
}

LaneValue LaneBuilder::multiply(LaneValue A, LaneValue B) {
  if (A == Zero || B == Zero)
    return Zero;
  if (Ranges[B] == Interval::point(1))
    return A;
  return append(Opcode::Multiply, A, B, Ranges[A] * Ranges[B]);
}

LaneValue LaneBuilder::shiftLeft(LaneValue A, unsigned Bits) {
  return Bits ? multiply(A, constant(BigInt::powerOfTwo(Bits))) : A;
}

LaneValue LaneBuilder::low(LaneValue A, unsigned Bits) {
  if (max(A).bits() <= Bits)
    return A;
  return append(Opcode::LowBits, A, Zero, Interval::unsignedBits(Bits), Bits);
}

LaneValue LaneBuilder::high(LaneValue A, unsigned Bits) {
  if (max(A).bits() <= Bits)
    return Zero;
  return append(Opcode::Extract, A, Zero, {0, max(A) >> Bits}, Bits);
}

void LaneBuilder::addProduct(LaneValue &Low, LaneValue &High, LaneValue A,
                             LaneValue B) {
  Failed |= std::max(max(A).bits(), max(B).bits()) > FusedBits;
  BigInt Product = max(A) * max(B);
  if (Product.isZero())
    return;
  bool IsShort = Product.bits() <= FusedBits;
  Operation O{Opcode::MultiplyLimbs, {A, B, Low, IsShort ? Zero : High}};
  O.Low = Low =
      newWord({0, max(Low) + std::min(Product, BigInt::ones(FusedBits))});
  O.High = newWord({0, max(O.In[3]) + (Product >> FusedBits)});
  O.Shift = FusedBits;
  Kernel.Code.Operations.push_back(O);
  if (!IsShort)
    High = O.High;
}

MaybeKernel LaneBuilder::finish(unsigned Radix, const LaneLimbs &Outputs) {
  if (Failed)
    return std::nullopt;
  Kernel.Code.Result = Outputs;
  Kernel.Claim.Result.Radix = Radix;
  for (LaneValue Output : Outputs)
    Kernel.Claim.Result.Limbs.push_back({0, max(Output)});
  return std::move(Kernel);
}

} // namespace modfold::lanes
