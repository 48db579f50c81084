#include "modfold/IR/Initialisers.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include <map>

using namespace llvm;

namespace modfold {

/// The position of the bits that byte \p Index of a stored integer holds.
static unsigned positionOf(const DataLayout &DL, unsigned Index,
                           unsigned Size) {
  return 8 * (DL.isLittleEndian() ? Index : Size - 1 - Index);
}

/// Copies the bytes of \p X, stored at \p Offset, that fall within \p Bytes,
/// which start at \p Begin.
static void store(const DataLayout &DL, const APInt &X, uint64_t Offset,
                  MutableArrayRef<uint8_t> Bytes, uint64_t Begin) {
  unsigned Size = divideCeil(X.getBitWidth(), 8);
  APInt Padded = X.zext(8 * Size);
  for (unsigned I = 0; I < Size; ++I)
    if (Offset + I >= Begin && Offset + I - Begin < Bytes.size())
      Bytes[Offset + I - Begin] =
          Padded.extractBitsAsZExtValue(8, positionOf(DL, I, Size));
}

/// The parts of an initialiser that are neither integers nor blank, by offset.
using OtherParts = std::map<uint64_t, Constant *>;

/// Takes the parts of \p C, which starts at \p Start, that reach into \p Bytes,
/// which start at \p Begin. Integers go there, and the rest to \p Others.
static void flatten(const DataLayout &DL, Constant *C, uint64_t Start,
                    MutableArrayRef<uint8_t> Bytes, uint64_t Begin,
                    OtherParts &Others) {
  Type *Ty = C->getType();
  uint64_t Size = DL.getTypeAllocSize(Ty), End = Begin + Bytes.size();
  if (!Size || Start >= End || Start + Size <= Begin ||
      isa<ConstantAggregateZero, UndefValue>(C))
    return;
  uint64_t Skipped = std::max(Begin, Start) - Start;
  auto Take = [&](unsigned Index, uint64_t Offset) {
    flatten(DL, C->getAggregateElement(Index), Start + Offset, Bytes, Begin,
            Others);
  };
  if (auto *Struct = dyn_cast<StructType>(Ty)) {
    const StructLayout *Layout = DL.getStructLayout(Struct);
    for (unsigned I = Layout->getElementContainingOffset(Skipped);
         I < Struct->getNumElements() &&
         Start + Layout->getElementOffset(I) < End;
         ++I)
      Take(I, Layout->getElementOffset(I));
  } else if (Ty->isArrayTy()) {
    uint64_t Stride = DL.getTypeAllocSize(Ty->getArrayElementType());
    for (uint64_t I = Skipped / Stride;
         I < Ty->getArrayNumElements() && Start + I * Stride < End; ++I)
      Take(I, I * Stride);
  } else if (isa<ConstantInt>(C) && Ty->isIntegerTy()) {
    store(DL, C->getUniqueInteger(), Start, Bytes, Begin);
  } else {
    Others[Start] = C;
  }
}

std::optional<APInt> readInitialiser(const GlobalVariable &Global,
                                     uint64_t Offset, unsigned Bits) {
  const DataLayout &DL = Global.getParent()->getDataLayout();
  SmallVector<uint8_t, 64> Bytes(divideCeil(Bits, 8));
  OtherParts Others;
  flatten(DL, const_cast<Constant *>(Global.getInitializer()), 0, Bytes, Offset,
          Others);
  if (!Others.empty())
    return std::nullopt;
  APInt X(8 * Bytes.size(), 0);
  for (auto [Index, Byte] : enumerate(Bytes))
    X.insertBits(Byte, positionOf(DL, Index, Bytes.size()), 8);
  return X.trunc(Bits);
}

/// A packed struct of bytes, for the integers and the padding, and of
/// everything else as it was.
static Constant *patched(const DataLayout &DL, Constant *Old,
                         const Patches &Changes) {
  SmallVector<uint8_t> Bytes(DL.getTypeAllocSize(Old->getType()));
  OtherParts Kept;
  flatten(DL, Old, 0, Bytes, 0, Kept);
  for (const auto &[Offset, X] : Changes)
    store(DL, X, Offset, Bytes, 0);

  SmallVector<Constant *> Parts;
  uint64_t Done = 0;
  auto AddBytes = [&](uint64_t End) {
    Parts.push_back(ConstantDataArray::get(
        Old->getContext(), ArrayRef(Bytes).slice(Done, End - Done)));
  };
  for (auto [Offset, Part] : Kept) {
    AddBytes(Offset);
    Parts.push_back(Part);
    Done = Offset + DL.getTypeAllocSize(Part->getType());
  }
  AddBytes(Bytes.size());
  return ConstantStruct::getAnon(Parts, /*Packed=*/true);
}

GlobalVariable *addConstant(Module &M, Constant *Contents, const Twine &Name) {
  auto *New = new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                                 GlobalValue::PrivateLinkage, Contents, Name);
  New->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return New;
}

GlobalVariable *addTable(Module &M, uint64_t Size, Align Alignment,
                         const Patches &Contents) {
  Constant *Zeros = Constant::getNullValue(
      ArrayType::get(Type::getInt8Ty(M.getContext()), Size));
  GlobalVariable *Table = addConstant(
      M, patched(M.getDataLayout(), Zeros, Contents), "modfold_table");
  Table->setAlignment(Alignment);
  return Table;
}

void patchInitialiser(GlobalVariable &Global, const Patches &Changes) {
  const DataLayout &DL = Global.getParent()->getDataLayout();
  Constant *Contents = patched(DL, Global.getInitializer(), Changes);
  auto *New = new GlobalVariable(
      *Global.getParent(), Contents->getType(), Global.isConstant(),
      Global.getLinkage(), Contents, "", &Global, Global.getThreadLocalMode(),
      Global.getAddressSpace());
  New->copyAttributesFrom(&Global);
  New->copyMetadata(&Global, 0);
  New->setComdat(Global.getComdat());
  New->setAlignment(DL.getPreferredAlign(&Global));
  New->takeName(&Global);
  Global.replaceAllUsesWith(New);
  Global.eraseFromParent();
}

} // namespace modfold
