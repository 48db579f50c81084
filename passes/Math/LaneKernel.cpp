#include "modfold/Math/LaneKernel.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace modfold::lanes {

bool LaneFormat::contains(const LaneFormat &Other) const {
  return Radix == Other.Radix &&
         std::equal(Limbs.begin(), Limbs.end(), Other.Limbs.begin(),
                    Other.Limbs.end(), std::mem_fn(&Interval::contains));
}

LaneFormat LaneFormat::hull(const LaneFormat &Other) const {
  LaneFormat Both{Radix, {}};
  for (auto [A, B] : zip_equal(Limbs, Other.Limbs))
    Both.Limbs.push_back(A.hull(B));
  return Both;
}

BigInt LaneFormat::max() const {
  BigInt Max;
  for (const Interval &Limb : reverse(Limbs))
    Max = (Max << Radix) + Limb.Max;
  return Max;
}

static uint64_t halfProduct(uint64_t A, uint64_t B, unsigned Half) {
  auto Factor = [](uint64_t X) {
    return APInt(64, X).trunc(MultiplierBits).zext(2 * MultiplierBits);
  };
  return (Factor(A) * Factor(B))
      .extractBitsAsZExtValue(MultiplierBits, Half * MultiplierBits);
}

SmallVector<uint64_t> LaneKernel::run(ArrayRef<uint64_t> Inputs) const {
  std::vector<uint64_t> Values;
  const uint64_t *NextInput = Inputs.begin();
  auto Execute = [&](const LaneInstruction &I) {
    switch (I.Op) {
    case LaneOp::Input:
      return *NextInput++;
    case LaneOp::Constant:
      return I.Immediate;
    case LaneOp::Add:
      return Values[I.A] + Values[I.B];
    case LaneOp::Multiply:
      return Values[I.A] * Values[I.B];
    case LaneOp::Low:
      return Values[I.A] & maskTrailingOnes<uint64_t>(I.Immediate);
    case LaneOp::High:
      return Values[I.A] >> I.Immediate;
    case LaneOp::AddLowProduct:
      return Values[I.C] + halfProduct(Values[I.A], Values[I.B], 0);
    case LaneOp::AddHighProduct:
      return Values[I.C] + halfProduct(Values[I.A], Values[I.B], 1);
    }
    llvm_unreachable("unknown lane operation");
  };
  for (const LaneInstruction &I : Code)
    Values.push_back(Execute(I));
  SmallVector<uint64_t> Limbs;
  for (unsigned Output : Outputs)
    Limbs.push_back(Values[Output]);
  return Limbs;
}

LaneCost estimateCost(const LaneKernel &Kernel) {
  constexpr LaneCost Simple{1, 8}, Product{2, 16};
  LaneCost Total;
  std::vector<unsigned> Ready;
  for (const LaneInstruction &I : Kernel.Code) {
    if (I.Op == LaneOp::Input || I.Op == LaneOp::Constant) {
      Ready.push_back(0);
      continue;
    }
    bool IsSimple =
        I.Op == LaneOp::Add || I.Op == LaneOp::Low || I.Op == LaneOp::High;
    const LaneCost &Cost = IsSimple ? Simple : Product;
    Ready.push_back(std::max({Ready[I.A], Ready[I.B], Ready[I.C]}) +
                    Cost.Latency);
    Total.Work += Cost.Work;
    Total.Latency = std::max(Total.Latency, Ready.back());
  }
  return Total;
}

} // namespace modfold::lanes
