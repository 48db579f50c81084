#include "modfold/Lower/Storage.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Split.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

Storage::Storage(Function &F, WordBuilder &W, const CallSet &Outlined,
                 unsigned VectorBits)
    : W(W), Outlined(Outlined), Lanes(VectorBits / W.Bits),
      MayReuse(!callsSetjmp(F)) {
  if (Lanes > 1 && none_of(Outlined, IsaPred<SelectInst>) &&
      F.getParent()->getDataLayout().isLittleEndian() &&
      !F.hasFnAttribute(Attribute::NoImplicitFloat))
    Scans = findScans(F, W.Bits);
}

SmallVector<Type *> Storage::pieceTypes(const Value *V) const {
  SmallVector<Type *> Types;
  for (unsigned Left = W.count(widthOf(V)); Left;) {
    unsigned Size = isScan(V) ? bit_floor(std::min(Left, Lanes)) : 1;
    Types.push_back(Size > 1 ? (Type *)FixedVectorType::get(W.Word, Size)
                             : W.Word);
    Left -= Size;
  }
  return Types;
}

WordValues Storage::words(Value *V) {
  if (auto Found = Slots.find(V); Found != Slots.end())
    return W.load(Found->second.Array, W.count(widthOf(V)));
  return Pieces.contains(V) ? wordsAtDefinition(V) : W.split(V);
}

WordValues Storage::wordsAtDefinition(Value *V) {
  auto Found = Pieces.find(V);
  if (Found == Pieces.end())
    return words(V);
  WordValues X;
  for (Value *Piece : Found->second) {
    auto *Vector = dyn_cast<FixedVectorType>(Piece->getType());
    for (unsigned I = 0; I < (Vector ? Vector->getNumElements() : 1); ++I)
      X.push_back(Vector ? W.B.CreateExtractElement(Piece, I) : Piece);
  }
  return X;
}

WordValues Storage::pieces(Value *V, const Value *Like) {
  if (!isScan(Like))
    return words(V);
  if (isScan(V))
    return Pieces.lookup(V);
  WordValues All = words(V), Packed;
  Value **Next = All.begin();
  for (Type *Ty : pieceTypes(Like)) {
    Value *&Piece =
        Packed.emplace_back(Ty->isVectorTy() ? PoisonValue::get(Ty) : *Next++);
    for (unsigned Lane = 0;
         Ty->isVectorTy() && Lane < cast<FixedVectorType>(Ty)->getNumElements();
         ++Lane)
      Piece = W.B.CreateInsertElement(Piece, *Next++, Lane);
  }
  return Packed;
}

AllocaInst *Storage::takeArray(unsigned Count) {
  SmallVector<AllocaInst *> &Spare = Free[Count];
  return Spare.empty() ? W.allocate(Count) : Spare.pop_back_val();
}

void Storage::giveBack(AllocaInst *Array) {
  // InstCombine's time is quadratic in the uses of an array.
  constexpr unsigned MaxUses = 128;
  if (MayReuse && !Array->hasNUsesOrMore(MaxUses))
    Free[Array->getAllocatedType()->getArrayNumElements()].push_back(Array);
}

Value *Storage::array(Value *V, unsigned Count) {
  if (auto Found = Slots.find(V);
      Found != Slots.end() && Count <= W.count(widthOf(V)))
    return Found->second.Array;
  WordValues X = words(V);
  X.resize(Count, W.Zero);
  if (Count > MaxUnrolledBits / W.Bits && isa<ConstantInt>(V)) {
    GlobalVariable *&Global = Constants[{V, Count}];
    if (!Global) {
      SmallVector<Constant *> All(
          map_range(X, [](Value *Word) { return cast<Constant>(Word); }));
      Constant *Contents =
          ConstantArray::get(ArrayType::get(W.Word, Count), All);
      Global = addConstant(*W.B.GetInsertBlock()->getModule(), Contents,
                           "modfold_constant");
    }
    return Global;
  }
  Temporaries.push_back(takeArray(Count));
  W.store(Temporaries.back(), X);
  return Temporaries.back();
}

Value *Storage::defineInMemory(Instruction &I) {
  unsigned Count = W.count(widthOf(&I));
  bool IsLocal = !I.isUsedOutsideOfBlock(I.getParent()) &&
                 none_of(I.users(), IsaPred<PHINode>);
  // A slot that outlives its block must be new: a loop may lead back to the
  // blocks that have used the spare ones.
  Slot S = IsLocal ? Slot{takeArray(Count), I.getNumUses()}
                   : Slot{W.allocate(Count), 0};
  return (Slots[&I] = S).Array;
}

bool Storage::feedsCall(const Instruction &I) const {
  return any_of(I.users(), [&](const User *U) { return Outlined.contains(U); });
}

/// Whether every use of \p Load comes soon, and before anything is written.
static bool staysInMemory(LoadInst &Load) {
  unsigned Uses = Load.getNumUses(), Patience = 200;
  for (Instruction *I = Load.getNextNode();
       I && Uses && Patience-- && !I->mayWriteToMemory(); I = I->getNextNode())
    Uses -= count(I->operands(), &Load);
  return !Uses;
}

bool Storage::readInPlace(LoadInst &Load) {
  const DataLayout &DL = Load.getModule()->getDataLayout();
  // A sanitizer checks the program's loads, and would not check a kernel's.
  auto IsChecked = [&](Attribute::AttrKind Sanitizer) {
    return Load.getFunction()->hasFnAttribute(Sanitizer);
  };
  if (!feedsCall(Load) || isScan(&Load) || DL.isBigEndian() ||
      widthOf(&Load) % W.Bits || Load.getAlign() < DL.getABITypeAlign(W.Word) ||
      Load.getPointerAddressSpace() != DL.getAllocaAddrSpace() ||
      IsChecked(Attribute::SanitizeAddress) ||
      IsChecked(Attribute::SanitizeHWAddress) ||
      IsChecked(Attribute::SanitizeMemory) ||
      IsChecked(Attribute::SanitizeThread) || !staysInMemory(Load))
    return false;
  Slots[&Load] = {Load.getPointerOperand(), 0};
  return true;
}

void Storage::define(Instruction &I, WordValues Defined) {
  Pieces[&I] = std::move(Defined);
  if (!feedsCall(I))
    return;
  Value *Array = defineInMemory(I);
  unsigned Index = 0;
  for (Value *Piece : Pieces[&I]) {
    W.B.CreateAlignedStore(Piece, W.address(Array, Index),
                           I.getDataLayout().getABITypeAlign(W.Word));
    Index += Piece->getType()->getPrimitiveSizeInBits() / W.Bits;
  }
}

void Storage::release(Instruction &User) {
  for (Value *Operand : User.operands())
    if (auto Found = Slots.find(Operand); Found != Slots.end()) {
      Slot &S = Found->second;
      if (S.UsesLeft == 1)
        giveBack(cast<AllocaInst>(S.Array));
      S.UsesLeft -= S.UsesLeft > 0;
    }
  while (!Temporaries.empty())
    giveBack(Temporaries.pop_back_val());
}

} // namespace modfold
