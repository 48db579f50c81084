// A small struct travels in words of 64 bits, each with several coefficients.
// Their residues cannot be followed through the shifts and masks, so each use
// of a field takes the value that was put there, and a word is stored field by
// field.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// A value whose lowest \p Bits are those of \p V from \p First on, or null.
static Value *fieldOf(Value *V, unsigned First, unsigned Bits,
                      const DataLayout &DL, unsigned Depth = 8) {
  unsigned Width = widthOf(V);
  if (First >= Width ||
      (First + Bits <= Width &&
       computeKnownBits(V, DL).extractBits(Bits, First).isZero()))
    return ConstantInt::get(V->getType(), 0);
  if (First + Bits > Width || !Depth)
    return First ? nullptr : V;
  auto From = [&](Value *Source, unsigned Place) {
    return fieldOf(Source, Place, Bits, DL, Depth - 1);
  };
  Value *X, *Y, *Found = nullptr;
  const APInt *C;
  if (match(V, m_ZExt(m_Value(X))) ||
      (match(V, m_And(m_Value(X), m_APInt(C))) &&
       C->extractBits(Bits, First).isAllOnes())) {
    Found = From(X, First);
  } else if (match(V, m_LShr(m_Value(X), m_APInt(C))) && C->ult(Width)) {
    Found = From(X, First + C->getZExtValue());
  } else if (match(V, m_Shl(m_Value(X), m_APInt(C))) && C->ule(First)) {
    Found = From(X, First - C->getZExtValue());
  } else if (match(V, m_Or(m_Value(X), m_Value(Y)))) {
    X = From(X, First), Y = From(Y, First);
    Found = X && match(X, m_Zero()) ? Y : Y && match(Y, m_Zero()) ? X : nullptr;
  }
  return Found || First ? Found : V;
}

/// The value that \p I takes out of a packed word, or null.
static Value *unpack(Instruction &I) {
  Value *Word;
  const APInt *C;
  unsigned First = 0, Bits;
  if (!I.getType()->isIntegerTy())
    return nullptr;
  if (match(&I, m_Trunc(m_Value(Word))))
    Bits = widthOf(&I);
  else if (match(&I, m_And(m_Value(Word), m_APInt(C))) && C->isMask())
    Bits = C->countr_one();
  else if (match(&I, m_LShr(m_Value(Word), m_APInt(C))) && C->ult(widthOf(&I)))
    First = C->getZExtValue(), Bits = widthOf(&I) - First;
  else
    return nullptr;
  Value *Field = widthOf(Word) <= 64 && (Bits == 16 || Bits == 32)
                     ? fieldOf(Word, First, Bits, I.getDataLayout())
                     : nullptr;
  if (!Field || Field == Word)
    return nullptr;
  IRBuilder<> B(&I);
  return B.CreateZExt(B.CreateZExtOrTrunc(Field, B.getIntNTy(Bits)),
                      I.getType());
}

/// Reads the halves apart if nothing needs both, as the stores now write them.
static void splitLoad(LoadInst &Load) {
  if (!Load.isSimple() || !Load.getType()->isIntegerTy(64) ||
      Load.getDataLayout().isBigEndian() || !all_of(Load.users(), [](User *U) {
        return match(U, m_LShr(m_Value(), m_SpecificInt(32))) ||
               match(U, m_And(m_Value(), m_SpecificInt(UINT32_MAX))) ||
               (isa<TruncInst>(U) && widthOf(U) == 32);
      }))
    return;
  IRBuilder<> B(&Load);
  auto Half = [&](uint64_t Offset) {
    return B.CreateZExt(
        B.CreateAlignedLoad(
            B.getInt32Ty(),
            B.CreateConstInBoundsGEP1_64(B.getInt8Ty(),
                                         Load.getPointerOperand(), Offset),
            commonAlignment(Load.getAlign(), Offset)),
        Load.getType());
  };
  Value *Low = Half(0);
  Load.replaceAllUsesWith(B.CreateOr(Low, B.CreateShl(Half(4), 32)));
  Load.eraseFromParent();
}

bool storesPackedWord(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && Store->isSimple() &&
         Store->getAccessType()->isIntegerTy(64) &&
         I.getDataLayout().isLittleEndian() &&
         match(Store->getValueOperand(), m_Or(m_Value(), m_Value()));
}

static bool splitStore(StoreInst &Store, unsigned Bits) {
  Value *Word = Store.getValueOperand();
  const DataLayout &DL = Store.getDataLayout();
  if (!storesPackedWord(Store))
    return false;
  SmallVector<Value *, 4> Fields;
  for (unsigned First = 0; First < 64; First += Bits)
    if (Value *Field = Fields.emplace_back(fieldOf(Word, First, Bits, DL));
        !Field || Field == Word || match(Field, m_Zero()))
      return false;
  IRBuilder<> B(&Store);
  for (auto [Index, Field] : enumerate(Fields))
    B.CreateAlignedStore(B.CreateZExtOrTrunc(Field, B.getIntNTy(Bits)),
                         B.CreateConstInBoundsGEP1_64(B.getInt8Ty(),
                                                      Store.getPointerOperand(),
                                                      Index * Bits / 8),
                         commonAlignment(Store.getAlign(), Index * Bits / 8));
  Store.eraseFromParent();
  return true;
}

void unpackWords(Loop &L) {
  if (hasInstruction(L, storesPackedWord))
    for (Instruction *I : codeOf(L))
      if (auto *Load = dyn_cast<LoadInst>(I))
        splitLoad(*Load);
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction *I : codeOf(L))
    if (auto *Store = dyn_cast<StoreInst>(I)) {
      Unused.emplace_back(Store->getValueOperand());
      if (!splitStore(*Store, 16))
        splitStore(*Store, 32);
    } else if (Value *Field = unpack(*I)) {
      I->replaceAllUsesWith(Field);
      Unused.emplace_back(I);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

} // namespace modfold
