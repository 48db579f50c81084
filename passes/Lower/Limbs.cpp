// A spread integer has one limb in each word, and zeros in the spare bits.
// Phis, selects, extensions and truncations treat it as they do the packed one,
// so those that a kernel feeds only change their types. With 57-bit limbs:
//
//   %x = phi i255 [%a, ...], [%y, ...]     %x = phi i283 [spread(%a), ...], ...
//   %y = call i255 @kernel(%x)         ->  %y = call i283 @kernel(%x)
//   store i255 %y                          store i255 pack(%y)

#include "modfold/Lower/Limbs.h"
#include "modfold/Analysis/Channels.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Split.h"
#include "modfold/Lower/Words.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {
namespace {

bool passesLimbsOn(const Instruction &I) {
  if (!isWide(&I) || widthOf(&I) > MaxOperandBits)
    return false;
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    return canSplit(*Phi);
  return isa<SelectInst, ZExtInst, TruncInst, FreezeInst>(I);
}

class Spreader {
public:
  explicit Spreader(Function &F)
      : F(F), B(F.getContext()), W(B, Target::of(F)), LimbBits(W.T.limbBits()) {
  }

  void run() {
    for (Instruction &I : instructions(F))
      if (isKernel(&I) && !isBinaryKernel(&I))
        Held[&I] = widthOf(&I);
    for (unsigned Next = 0; Next < Held.size(); ++Next)
      for (User *U : Held.begin()[Next].first->users())
        if (auto *I = cast<Instruction>(U); passesLimbsOn(*I))
          Held.insert({I, widthOf(I)});

    SmallVector<Use *> Entries, Exits;
    for (auto [I, Width] : Held) {
      for (Use &U : I->operands())
        if (U->getType()->isIntegerTy() && !isHeld(U))
          Entries.push_back(&U);
      for (Use &U : I->uses())
        if (!isHeld(U.getUser()))
          Exits.push_back(&U);
      I->mutateType(B.getIntNTy(spreadWidth(Width)));
      I->dropPoisonGeneratingFlags();
    }
    for (Use *U : Entries)
      U->set(spread(*U));
    for (Use *U : Exits)
      U->set(pack(*U));
  }

private:
  bool isHeld(Value *V) const { return Held.count(dyn_cast<Instruction>(V)); }

  unsigned spreadWidth(unsigned Width) const {
    return Width + (Width - 1) / LimbBits * (W.Bits - LimbBits);
  }

  /// At the definition, which may be outside the loop that uses it.
  Value *spread(const Use &U) {
    auto *I = dyn_cast<Instruction>(U.get());
    bool AtUse = I && (I->isTerminator() || !I->getInsertionPointAfterDef());
    Value *&Spread = Converted[{U.get(), AtUse ? pointOfUse(U) : nullptr}];
    if (Spread)
      return Spread;
    B.SetInsertPoint(AtUse ? pointOfUse(U)
                     : I   ? &**I->getInsertionPointAfterDef()
                           : &*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    unsigned Width = widthOf(U.get());
    return Spread = W.join(inRadix(U.get(), Width, W.Bits, LimbBits),
                           spreadWidth(Width));
  }

  /// At the use, which may be outside the loop that defines it.
  Value *pack(const Use &U) {
    Value *&Packed = Converted[{U.get(), pointOfUse(U)}];
    if (Packed)
      return Packed;
    B.SetInsertPoint(pointOfUse(U));
    unsigned Width = Held.lookup(cast<Instruction>(U.get()));
    return Packed = W.join(inRadix(U.get(), Width, LimbBits, W.Bits), Width);
  }

  /// \p Width bits, of which \p V has \p From in each word, with \p To in each.
  WordValues inRadix(Value *V, unsigned Width, unsigned From, unsigned To) {
    return regroup(B, {W.split(V), From, Width}, To, divideCeil(Width, To),
                   W.Word);
  }

  Function &F;
  IRBuilder<> B;
  WordBuilder W;
  unsigned LimbBits;
  /// The instructions whose results become spread, with their packed widths.
  MapVector<Instruction *, unsigned> Held;
  /// By value and place.
  DenseMap<std::pair<Value *, Instruction *>, Value *> Converted;
};

} // namespace

void spreadIntoLimbs(Function &F) {
  if (const Target &T = Target::of(F); T.limbBits() < T.wordBits())
    Spreader(F).run();
}

} // namespace modfold
