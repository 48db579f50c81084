#include "modfold/Prepare/Repair/Writes.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr unsigned MaxPieces = 64, MaxWordBytes = 8;

static Type *bitsOf(IRBuilderBase &B, Type *Ty) {
  return B.getIntNTy(B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(Ty));
}

Value *choose(IRBuilderBase &B, Value *Condition, Value *IfTrue,
              Value *IfFalse) {
  if (IfTrue == IfFalse || isa<UndefValue>(IfFalse))
    return IfTrue;
  if (isa<UndefValue>(IfTrue))
    return IfFalse;
  Type *Ty = IfTrue->getType();
  if (Ty->isAggregateType()) {
    Value *Whole = PoisonValue::get(Ty);
    for (unsigned Index :
         seq<unsigned>(Ty->isArrayTy() ? Ty->getArrayNumElements()
                                       : Ty->getStructNumElements())) {
      Value *Part = B.CreateExtractValue(IfTrue, Index);
      Part = choose(B, Condition, Part, B.CreateExtractValue(IfFalse, Index));
      Whole = B.CreateInsertValue(Whole, Part, Index);
    }
    return Whole;
  }
  // Where one side chooses between the other side and something else, the
  // source had && or ||, and gets it back.
  Value *Inner, *Other;
  if (match(IfFalse,
            m_Select(m_Value(Inner), m_Specific(IfTrue), m_Value(Other))) &&
      Inner->getType() == Condition->getType())
    return B.CreateSelect(B.CreateLogicalOr(Condition, Inner), IfTrue, Other);
  if (match(IfTrue,
            m_Select(m_Value(Inner), m_Value(Other), m_Specific(IfFalse))) &&
      Inner->getType() == Condition->getType())
    return B.CreateSelect(B.CreateLogicalAnd(Condition, Inner), Other, IfFalse);
  return B.CreateSelect(Condition, IfTrue, IfFalse);
}

static Value *addressOf(IRBuilderBase &B, Value *Block, uint64_t Offset) {
  return Offset ? B.CreateConstGEP1_64(B.getInt8Ty(), Block, Offset) : Block;
}

Value *Piece::load(IRBuilderBase &B, Value *Block, MaybeAlign Alignment) const {
  return B.CreateAlignedLoad(Ty, addressOf(B, Block, Offset),
                             commonAlignment(Alignment.valueOrOne(), Offset));
}

void Piece::store(IRBuilderBase &B, Value *V, Value *Block,
                  MaybeAlign Alignment) const {
  B.CreateAlignedStore(V, addressOf(B, Block, Offset),
                       commonAlignment(Alignment.valueOrOne(), Offset));
}

Value *Piece::choose(IRBuilderBase &B, Value *Condition, Value *IfTrue,
                     Value *IfFalse) const {
  Type *Bits = Ty->isIntOrPtrTy() ? bitsOf(B, Ty) : nullptr;
  if (IsField || !Bits || Bits->getIntegerBitWidth() > NarrowBits ||
      B.GetInsertBlock()->getDataLayout().isNonIntegralPointerType(Ty))
    return modfold::choose(B, Condition, IfTrue, IfFalse);
  Value *Mask = createMask(B, B.CreateSExt(B.CreateFreeze(Condition), Bits));
  // Hardening would not undo a select of pointers that LLVM made of this.
  if (Ty->isPointerTy())
    Mask = B.CreateXor(Mask, createHiddenZero(B, Bits, 0));
  Value *Set = B.CreateFreeze(B.CreateBitOrPointerCast(IfTrue, Bits));
  Value *Clear = B.CreateFreeze(B.CreateBitOrPointerCast(IfFalse, Bits));
  return B.CreateBitOrPointerCast(
      B.CreateXor(B.CreateAnd(B.CreateXor(Set, Clear), Mask), Clear), Ty);
}

static uint64_t lengthOf(const MemIntrinsic &Block) {
  return cast<ConstantInt>(Block.getLength())->getZExtValue();
}

/// The longest word that starts a gap of \p Bytes.
static Type *filler(LLVMContext &Context, uint64_t Bytes) {
  return Type::getIntNTy(
      Context, 8 * bit_floor(std::min<uint64_t>(Bytes, MaxWordBytes)));
}

static void recordPieces(MemIntrinsic &Block, Secrecy &Levels) {
  LLVMContext &Context = Block.getContext();
  uint64_t Length = lengthOf(Block), Done = 0;
  SmallVector<Metadata *> Pieces;
  auto Add = [&](Type *Ty, bool IsField) {
    Pieces.push_back(ConstantAsMetadata::get(
        IsField ? PoisonValue::get(Ty) : Constant::getNullValue(Ty)));
    Done += Block.getDataLayout().getTypeStoreSize(Ty);
  };
  auto FillUpTo = [&](uint64_t End) {
    while (Done < End && Pieces.size() <= MaxPieces)
      Add(filler(Context, End - Done), /*IsField=*/false);
  };
  Levels.flow().visitCells(
      Block.getRawDest(), Length, [&](uint64_t Distance, const Cell &Member) {
        if (Distance >= Done && Distance + Member.Size <= Length) {
          FillUpTo(Distance);
          Add(Member.Ty->isPointerTy()
                  ? Member.Ty
                  : Type::getIntNTy(Context, 8 * Member.Size),
              !Member.Ty->isPointerTy() && Levels.of(Member) == Level::Field);
        }
        return Pieces.size() <= MaxPieces;
      });
  FillUpTo(Length);
  Block.setMetadata(PiecesMark, Pieces.size() <= MaxPieces
                                    ? MDNode::get(Context, Pieces)
                                    : nullptr);
}

void recordPieces(Module &M, Secrecy &Levels) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Block = dyn_cast<MemIntrinsic>(&I);
          Block && isa<ConstantInt>(Block->getLength()) &&
          isUInt<MaxOffsetBits>(lengthOf(*Block)) &&
          Levels.holdsFieldValues(Block->getRawDest()))
        recordPieces(*Block, Levels);
      else if (isa<StoreInst>(I) && I.getAccessType()->isPointerTy() &&
               !isa<ConstantData>(I.getOperand(0)) &&
               Levels.holdsWideResidues(I.getOperand(0)))
        I.setMetadata(PiecesMark, MDNode::get(M.getContext(), {}));
}

void forgetPieces(Module &M) {
  unsigned Kind = M.getContext().getMDKindID(PiecesMark);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      I.setMetadata(Kind, nullptr);
}

SmallVector<Piece> piecesOf(const MemIntrinsic &Block) {
  SmallVector<Piece> Pieces;
  uint64_t Length = lengthOf(Block), Done = 0;
  auto Add = [&](Type *Ty, bool IsField) {
    Pieces.push_back({Done, Ty, IsField});
    Done += Block.getDataLayout().getTypeStoreSize(Ty);
  };
  if (MDNode *Recorded = Block.getMetadata(PiecesMark))
    for (const MDOperand &Each : Recorded->operands()) {
      auto *Sample = mdconst::extract<Constant>(Each);
      Add(Sample->getType(), isa<PoisonValue>(Sample));
    }
  while (Done < Length && Length <= MaxPieces * MaxWordBytes)
    Add(filler(Block.getContext(), Length - Done), /*IsField=*/false);
  return Pieces;
}

/// All is read before anything is written, as the two blocks may overlap.
static void writePieces(IRBuilderBase &B, MemIntrinsic &Block,
                        ArrayRef<Piece> Pieces, Value *Offset,
                        Value *Condition) {
  auto Moved = [&](Value *Base) {
    return Offset ? B.CreatePtrAdd(Base, Offset) : Base;
  };
  auto Aligned = [&](MaybeAlign Base) {
    return Offset ? commonAlignment(Base.valueOrOne(),
                                    Pieces[0].Ty->getIntegerBitWidth() / 8)
                  : Base;
  };
  auto Fresh = [&](const Piece &Each) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&Block))
      return Each.load(B, Moved(Copy->getRawSource()),
                       Aligned(Copy->getSourceAlign()));
    Type *Bits = bitsOf(B, Each.Ty);
    APInt Ones = APInt::getSplat(Bits->getIntegerBitWidth(), APInt(8, 1));
    return B.CreateBitOrPointerCast(
        B.CreateMul(B.CreateZExt(Block.getOperand(1), Bits), B.getInt(Ones)),
        Each.Ty);
  };
  Value *Dest = Moved(Block.getRawDest());
  SmallVector<Value *> Chosen;
  for (const Piece &Each : Pieces) {
    Value *New = Fresh(Each);
    Chosen.push_back(Each.choose(
        B, Condition, New, Each.load(B, Dest, Aligned(Block.getDestAlign()))));
  }
  for (auto [Each, V] : zip_equal(Pieces, Chosen))
    Each.store(B, V, Dest, Aligned(Block.getDestAlign()));
}

void predicate(Instruction &Write, Value *Condition) {
  IRBuilder<> B(&Write);
  if (auto *Store = dyn_cast<StoreInst>(&Write)) {
    Value *New = Store->getValueOperand();
    Piece Whole{0, New->getType(),
                !New->getType()->isPointerTy() ||
                    Store->getMetadata(PiecesMark)};
    Store->setOperand(0, Whole.choose(B, Condition, New,
                                      Whole.load(B, Store->getPointerOperand(),
                                                 Store->getAlign())));
    return;
  }
  if (!isa<MemIntrinsic>(Write)) {
    CallInst *Fill = B.CreateMemSet(Write.getOperand(0), B.getInt8(0),
                                    Write.getOperand(1), {});
    Write.eraseFromParent();
    return predicate(*Fill, Condition);
  }
  auto &Block = cast<MemIntrinsic>(Write);
  bool IsFixed = isa<ConstantInt>(Block.getLength());
  uint64_t Length = IsFixed ? lengthOf(Block) : 1;
  if (SmallVector<Piece> Pieces =
          IsFixed ? piecesOf(Block) : SmallVector<Piece>();
      !Pieces.empty() || !Length) {
    writePieces(B, Block, Pieces, nullptr, Condition);
  } else {
    assert(!isa<MemMoveInst>(Block) &&
           "a loop needs blocks that are apart or the same");
    uint64_t Size = std::gcd<uint64_t>(Length, MaxWordBytes);
    Piece Word{0, B.getIntNTy(8 * Size), /*IsField=*/false};
    Type *Ty =
        Block.getDataLayout().getIndexType(Block.getRawDest()->getType());
    emitCountedLoop(B,
                    IsFixed ? ConstantInt::get(Ty, Length / Size)
                            : B.CreateZExtOrTrunc(Block.getLength(), Ty),
                    {}, [&](Value *Index, const LoopState &) {
                      writePieces(
                          B, Block, Word,
                          B.CreateMul(Index, ConstantInt::get(Ty, Size)),
                          Condition);
                      return LoopState();
                    });
  }
  Block.eraseFromParent();
}

} // namespace modfold
