// Sums in loose limbs. Each kernel is built for the bounds that its operands'
// limbs have reached, and is checked before it is emitted.

#ifndef MODFOLD_LOWER_LANES_LOOSE_H
#define MODFOLD_LOWER_LANES_LOOSE_H

#include "modfold/Lower/Lanes/Programs.h"
#include "modfold/Lower/Words.h"

namespace modfold {

/// One vector for each limb. Only the residue of each number is right.
struct LooseLimbs {
  WordValues Parts;
  LimbFormat Format;
};

class LooseField {
public:
  LooseField(llvm::IRBuilderBase &B, const lanes::LaneLayout &Layout,
             KernelLibrary &Library)
      : Layout(Layout), Tight(lanes::tightFormat(Layout)), B(B),
        Library(Library) {}

  LooseLimbs enter(llvm::ArrayRef<llvm::Value *> Words, unsigned Bits);
  /// Carries, unless \p X can enter the multiplier already.
  LooseLimbs tighten(const LooseLimbs &X);
  Digits leave(const LooseLimbs &X);

  using Operands = llvm::function_ref<LooseLimbs(llvm::Value *, bool IsTight)>;
  /// With \p Outlines, products are calls.
  LooseLimbs sum(llvm::CallInst &Sum, Operands LimbsOf, bool Outlines);
  /// What that usually returns for a lone product, or else for any sum.
  LimbFormat formatAfter(const RingOp &Sum);
  /// The instructions that the products of \p Sum take.
  unsigned sizeOf(const llvm::CallInst &Sum);

  const lanes::LaneLayout &Layout;
  const LimbFormat Tight;

private:
  using Builder = llvm::function_ref<lanes::MaybeKernel()>;
  const lanes::LaneKernel &checked(const llvm::Twine &Name, Builder Build);
  const lanes::LaneKernel &productFor(const Term &T);
  LooseLimbs run(const lanes::LaneKernel &Kernel,
                 llvm::ArrayRef<WordValues> Inputs);
  LooseLimbs call(const lanes::LaneKernel &Kernel,
                  llvm::ArrayRef<WordValues> Inputs);

  LooseLimbs constant(const BigInt &X, unsigned Lanes);
  LooseLimbs multiple(const LooseLimbs &X, const BigInt &Weight);

  /// A number, and a small coefficient for each lane.
  using Scaled = std::pair<LooseLimbs, llvm::SmallVector<int64_t, 8>>;
  std::optional<int64_t> smallResidue(const BigInt &X) const;
  llvm::SmallVector<int64_t, 8> coefficientsIn(llvm::Value *V) const;
  Scaled term(llvm::CallInst &Sum, const Term &T, Operands LimbsOf,
              bool Outlines);
  std::optional<LooseLimbs> products(llvm::CallInst &Sum,
                                     llvm::SmallVectorImpl<Term> &Terms,
                                     Operands LimbsOf);
  LooseLimbs add(llvm::SmallVector<Scaled> Terms);

  llvm::IRBuilderBase &B;
  KernelLibrary &Library;
  llvm::StringMap<lanes::MaybeKernel> Kernels;
};

} // namespace modfold

#endif
