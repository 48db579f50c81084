// The facts of instructions other than stores and calls.

#include "modfold/Analysis/Secrets/Interpreter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::secrets {

Fact Interpreter::factOf(Value *V) {
  if (!isa<Constant>(V))
    return Values.lookup(V);
  if (isa<ConstantData>(V))
    return {};
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return addressOf(*GEP, nullptr);
  SetVector<const GlobalVariable *> Named;
  addGlobals(*cast<Constant>(V), Named);
  Fact All = Named.empty() ? Fact::pointingAt({}) : Fact();
  for (auto [Index, Each] : enumerate(Objects))
    if (Each.Global && Named.contains(Each.Global)) {
      Findings.MeetsMark |= Each.Layout != nullptr;
      All.join(Fact::pointingAt({unsigned(Index),
                                 {},
                                 V == Each.Global ? Span() : Span::any(),
                                 0,
                                 Each.Layout ? Each.Layout->Whole : nullptr}));
    }
  return All;
}

static void move(Pointer &P, Span By) {
  P.Inner = P.Inner + By;
  // This is how container_of leaves a member.
  if (P.Room && (P.Inner.Hi < 0 || P.Inner.Lo > P.Room))
    P = P.loose(P.offset());
}

/// Whether \p GEP undoes the constant step of its operand.
static bool stepsBack(GEPOperator &GEP, const DataLayout &DL) {
  auto *Inner = dyn_cast<GEPOperator>(GEP.getPointerOperand());
  APInt Sum(DL.getIndexTypeSizeInBits(GEP.getType()), 0);
  return Inner && Inner->accumulateConstantOffset(DL, Sum) &&
         Sum.isNegative() && GEP.accumulateConstantOffset(DL, Sum) &&
         Sum.isZero();
}

Fact Interpreter::addressOf(GEPOperator &GEP, const BasicBlock *At) {
  bool StaysPut = stepsBack(GEP, DL);
  Value *Base = GEP.getPointerOperand();
  Fact Address = factOf(StaysPut ? cast<User>(Base)->getOperand(0) : Base);
  Type *Outer = nullptr;
  for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It) {
    Value *Index = It.getOperand();
    Address.join(factOf(Index).number().smeared());
    auto *Array =
        dyn_cast_or_null<ArrayType>(std::exchange(Outer, It.getIndexedType()));
    auto *Fixed = dyn_cast<ConstantInt>(Index);
    Span By = Span::any();
    int64_t Room = 0;
    if (StructType *Struct = It.getStructTypeOrNull(); Struct && Fixed) {
      By = Span::exactly(int64_t(
          DL.getStructLayout(Struct)->getElementOffset(Fixed->getZExtValue())));
      // An array of one element may really be longer.
      if (Shared.IsSource &&
          !(Outer->isArrayTy() && Outer->getArrayNumElements() <= 1))
        Room = int64_t(DL.getTypeAllocSize(Outer).getKnownMinValue());
    } else if (!Struct && !Outer->isScalableTy() && (At || Fixed)) {
      By = Fixed ? Span::exactly(Fixed->getValue().trySExtValue().value_or(Far))
                 : Spans.of(Index, *At);
      if (Shared.IsSource && !Fixed && Array && Array->getNumElements() > 1)
        By =
            By.within(0, int64_t(Array->getNumElements()) -
                             any_of(GEP.users(), IsaPred<LoadInst, StoreInst>));
      By = By * int64_t(It.getSequentialElementStride(DL).getFixedValue());
    }
    for (Pointer &P : Address.To) {
      if (!P.Object)
        continue;
      if (!StaysPut)
        move(P, By);
      // A parameter may point to an array of structs, of which only the first
      // shows its members' marks.
      if (const Shape *Each = Objects[P.Object].Layout;
          It == gep_type_begin(GEP) && Outer->isStructTy() && By.Lo > 0 &&
          Each && Each->IsRecord && !Each->Whole &&
          Each->Size == int64_t(DL.getTypeAllocSize(Outer)) &&
          any_of(Each->Parts, std::mem_fn(&Shape::Part::Is)))
        P.Member = P.Member.join(P.Member + Span::exactly(-By.Lo));
      if (Room) {
        P.Member = P.Member + (P.Room ? P.Inner.within(0, P.Room) : P.Inner);
        P.Inner = {};
        P.Room = Room;
      }
    }
  }
  return Address;
}

static int64_t offsetOf(Type *Whole, ArrayRef<unsigned> Indices,
                        const DataLayout &DL) {
  int64_t Offset = 0;
  for (unsigned Index : Indices) {
    auto *Struct = dyn_cast<StructType>(Whole);
    Whole = ExtractValueInst::getIndexedType(Whole, Index);
    Offset +=
        int64_t(Struct ? DL.getStructLayout(Struct)->getElementOffset(Index)
                       : Index * DL.getTypeAllocSize(Whole));
  }
  return Offset;
}

/// The secret bytes of \p I, if it only moves bytes or keeps them apart. A
/// length and a key may travel in one register.
std::optional<uint64_t> Interpreter::movedBytes(Instruction &I) {
  auto SizeOf = [&](const Value *V) {
    return int64_t(DL.getTypeStoreSize(V->getType()).getKnownMinValue());
  };
  auto IsSmall = [&](const Value *V) {
    Type *Ty = V->getType();
    return Ty->isSized() && !Ty->isScalableTy() && SizeOf(V) <= 64 &&
           !(Ty->isVectorTy() && Ty->getScalarSizeInBits() % 8);
  };
  if (DL.isBigEndian() || !IsSmall(&I) || !all_of(I.operand_values(), IsSmall))
    return std::nullopt;
  auto Of = [&](unsigned Index) {
    Value *V = I.getOperand(Index);
    return factOf(V).Bytes & bytesBetween(0, SizeOf(V));
  };
  auto Put = [&](int64_t At) {
    return (Of(0) & ~bytesBetween(At, At + SizeOf(I.getOperand(1)))) |
           Of(1) << At;
  };
  bool IsVector = I.getType()->isVectorTy();
  auto Lane = int64_t(DL.getTypeStoreSize(I.getType()->getScalarType()));
  uint64_t N;
  const APInt *Kept;
  if (isa<BitCastInst, FreezeInst>(I) ||
      (!IsVector && isa<ZExtInst, TruncInst, PtrToIntInst, IntToPtrInst>(I)))
    return Of(0);
  if (!IsVector && match(&I, m_And(m_Value(), m_APInt(Kept)))) {
    uint64_t Bytes = Of(0);
    for (unsigned Byte : seq<unsigned>(SizeOf(&I)))
      if (Kept->lshr(8 * Byte).getLoBits(std::min(8U, Kept->getBitWidth())) ==
          0)
        Bytes &= ~(1ULL << Byte);
    return Bytes;
  }
  if (I.isBitwiseLogicOp())
    return Of(0) | Of(1);
  // A carry only moves up.
  if (!IsVector && match(&I, m_Mul(m_Value(), m_APInt(Kept))) &&
      !Kept->isZero())
    return (Of(0) | -Of(0)) << Kept->countr_zero() / 8;
  if (uint64_t Bytes =
          isa<AddOperator, SubOperator, MulOperator>(I) ? Of(0) | Of(1) : 0;
      Bytes && !IsVector)
    return Bytes | -Bytes;
  if (isa<SelectInst>(I) && !Of(0))
    return Of(1) | Of(2);
  if (!IsVector && match(&I, m_LogicalShift(m_Value(), m_ConstantInt(N))) &&
      N < 8 * 63)
    return isa<ShlOperator>(I) ? Of(0) << N / 8 | Of(0) << (N + 7) / 8
                               : Of(0) >> N / 8 | Of(0) >> (N + 7) / 8;
  if (auto *Get = dyn_cast<ExtractValueInst>(&I))
    return Of(0) >> offsetOf(I.getOperand(0)->getType(), Get->getIndices(), DL);
  if (auto *Set = dyn_cast<InsertValueInst>(&I))
    return Put(offsetOf(I.getType(), Set->getIndices(), DL));
  if (match(&I, m_ExtractElt(m_Value(), m_ConstantInt(N))) && N * Lane < 64)
    return Of(0) >> N * Lane;
  if (match(&I, m_InsertElt(m_Value(), m_Value(), m_ConstantInt(N))) &&
      N * Lane < 64)
    return Put(int64_t(N) * Lane);
  auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I);
  if (!Shuffle && !(IsVector && isa<BinaryOperator>(I)))
    return std::nullopt;
  uint64_t Bytes = 0;
  int64_t Count = SizeOf(I.getOperand(0)) / Lane;
  for (int64_t To = 0; To * Lane < SizeOf(&I); ++To)
    if (int64_t From = Shuffle ? Shuffle->getMaskValue(To) : To;
        From >= 0 &&
        ((Shuffle ? Of(From >= Count) : Of(0) | Of(1)) >> From % Count * Lane) &
            bytesBetween(0, Lane))
      Bytes |= bytesBetween(To * Lane, (To + 1) * Lane);
  return Bytes;
}

unsigned Interpreter::oddBitsOf(Instruction &I) {
  if (isa<ZExtInst, TruncInst, FreezeInst>(I)) {
    unsigned Bits = factOf(I.getOperand(0)).OddBits;
    return Bits <= I.getType()->getIntegerBitWidth() ? Bits : 0;
  }
  if (I.getOpcode() != Instruction::Or || !isa<Constant>(I.getOperand(1)))
    return 0;
  KnownBits Known = computeKnownBits(&I, DL);
  unsigned Bits = Known.One.getActiveBits();
  return Known.One[0] && Known.countMaxActiveBits() == Bits ? Bits : 0;
}

Fact Interpreter::compute(Instruction &I) {
  auto SizeOf = [&](Type *Ty) {
    return Ty->isScalableTy() ? Far : int64_t(DL.getTypeStoreSize(Ty));
  };
  if (auto *Slot = dyn_cast<AllocaInst>(&I)) {
    std::optional<TypeSize> Size = Slot->getAllocationSize(DL);
    Fact Address = Fact::pointingAt({objectFor(I, 0, [&] {
      return add({Own.Described.lookup(&I),
                  Size && Size->isFixed() ? int64_t(*Size) : Far,
                  Slot->isStaticAlloca()});
    })});
    Address.join(factOf(Slot->getArraySize()).number());
    return Address;
  }
  if (auto *GEP = dyn_cast<GEPOperator>(&I))
    return addressOf(*GEP, I.getParent());

  Fact Result;
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    Fact Address = pointerAt(I.getOperand(0), I);
    Value *Stored =
        isa<LoadInst>(I) ? &I : I.getOperand(I.getNumOperands() - 1);
    Result = load(I, Address, SizeOf(Stored->getType()));
    if (Stored != &I) {
      Result = Result.smeared();
      for (Value *Given : drop_begin(I.operand_values()))
        Result.join(factOf(Given).smeared());
      write(I, Address, SizeOf(Stored->getType()), Result, /*IsCertain=*/false);
    }
  } else {
    for (Use &U : I.operands())
      Result.join(isa<CmpInst>(I) || (isa<SelectInst>(I) && !U.getOperandNo())
                      ? factOf(U).number()
                      : factOf(U));
    Result.IsUnmarked |= I.isEHPad() || isa<VAArgInst>(I);
    if (Result.Secret)
      Result = Result.withBytes(movedBytes(I).value_or(~0ULL) &
                                bytesBetween(0, SizeOf(I.getType())));
    if (Shared.IsSource && I.getType()->isIntegerTy())
      Result.OddBits = oddBitsOf(I);
    if (isa<BinaryOperator>(I))
      for (Pointer &P : Result.To)
        P = P.Object ? P.loose(Span::any()) : P;
  }
  // Nothing is known of where this leads.
  if (I.getType()->isPointerTy() && Result.To.empty() &&
      (Result.IsUnmarked || isa<IntToPtrInst>(I)))
    Result.To = {{objectFor(I, 0, [&] { return addOutside(nullptr, false); })}};
  if (I.getType()->isPointerTy() && !isa<SelectInst, IntToPtrInst>(I))
    Result.IsUnmarked = false;
  return Result;
}

} // namespace modfold::secrets
