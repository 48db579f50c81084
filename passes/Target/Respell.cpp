#include "modfold/Target/Respell.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/LaneField.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The back end sees one block at a time.
static void maskShortFactors(Instruction &I) {
  if (!isa<MulOperator>(I) || !I.getType()->isIntOrIntVectorTy(64))
    return;
  for (Use &Factor : I.operands())
    if (auto *Made = dyn_cast<Instruction>(Factor);
        Made && Made->getParent() != I.getParent() && !isa<ZExtInst>(Made) &&
        activeBits(Made, Made->getDataLayout()) <= lanes::HalfWordBits)
      Factor = IRBuilder<>(&I).CreateAnd(Made, UINT32_MAX);
}

/// A part of a product's high half, as that half and then a shift.
static Value *exposeHighHalf(Instruction &I) {
  Value *Product, *Factor;
  const APInt *Distance;
  if (!match(&I, m_Shr(m_Value(Product), m_APInt(Distance))) ||
      !match(Product, m_c_Mul(m_ZExtOrSExt(m_Value(Factor)), m_Value())))
    return nullptr;
  unsigned Half = Factor->getType()->getScalarSizeInBits();
  if (Distance->getBitWidth() != 2 * Half || Distance->ule(Half) ||
      Distance->uge(2 * uint64_t(Half)))
    return nullptr;
  IRBuilder<> B(&I);
  auto Shift = [&](Value *V, uint64_t By) {
    return B.CreateBinOp(Instruction::BinaryOps(I.getOpcode()), V,
                         ConstantInt::get(V->getType(), By));
  };
  // The freeze keeps the back end from joining the shifts again.
  Value *High =
      B.CreateFreeze(B.CreateTrunc(Shift(Product, Half), Factor->getType()));
  return B.CreateIntCast(Shift(High, Distance->getZExtValue() - Half),
                         I.getType(), I.isArithmeticShift());
}

/// The sign of a number, taken before its lanes are widened.
static Value *narrowSign(Instruction &I) {
  Value *X;
  if (!match(&I, m_Shr(m_SExt(m_Value(X)),
                       m_SpecificInt(I.getType()->getScalarSizeInBits() - 1))))
    return nullptr;
  IRBuilder<> B(&I);
  Value *Top =
      ConstantInt::get(X->getType(), X->getType()->getScalarSizeInBits() - 1);
  return B.CreateIntCast(B.CreateFreeze(B.CreateBinOp(
                             Instruction::BinaryOps(I.getOpcode()), X, Top)),
                         I.getType(), I.isArithmeticShift());
}

/// Whether a + c - b is negative, without widening the lanes of a and b.
static Value *narrowComparison(Instruction &I) {
  Value *Less, *More;
  const APInt *Added;
  if (!match(&I, m_SpecificICmp(ICmpInst::ICMP_ULT,
                                m_NUWAdd(m_ZExt(m_Value(Less)), m_APInt(Added)),
                                m_ZExt(m_Value(More)))) ||
      Less->getType() != More->getType() ||
      !Added->isIntN(Less->getType()->getScalarSizeInBits()))
    return nullptr;
  IRBuilder<> B(&I);
  Type *Ty = Less->getType();
  return B.CreateICmpULT(
      Less, B.CreateBinaryIntrinsic(
                Intrinsic::usub_sat, More,
                ConstantInt::get(Ty, Added->trunc(Ty->getScalarSizeInBits()))));
}

// x86 has no instructions for arrays of structs, and the back end builds each
// member from all the registers. Taking two registers at a time shares the
// work.

/// Whether \p Members vectors like \p Ty are worth that.
static bool takesStages(const Function &F, unsigned Members, Type *Ty) {
  return hasFeature(F, "avx2") && Members >= 4 && isPowerOf2_32(Members) &&
         is_contained({256U, 512U}, Ty->getPrimitiveSizeInBits()) &&
         Ty->getScalarSizeInBits() >= 32;
}

static void loadInStages(Instruction &Whole) {
  SmallVector<std::pair<ShuffleVectorInst *, unsigned>> Taken;
  unsigned Lanes = 0, Count = 0;
  for (User *U : Whole.users()) {
    auto *Member = dyn_cast<ShuffleVectorInst>(U);
    if (!Member || Member->getOperand(0) != &Whole)
      return;
    Lanes = Lanes ? Lanes : lanesIn(Member);
    Count = lanesIn(&Whole) / Lanes;
    unsigned Index = Member->getShuffleMask()[0];
    if (Index >= Count || Count * Lanes != lanesIn(&Whole) ||
        !equal(Member->getShuffleMask(), createStrideMask(Index, Count, Lanes)))
      return;
    Taken.emplace_back(Member, Index);
  }
  if (Taken.size() < 2 ||
      !takesStages(*Whole.getFunction(), Count, Taken[0].first->getType()))
    return;
  IRBuilder<> B(Whole.getNextNode());
  SmallVector<Value *> Parts;
  for (unsigned Index : seq(Count))
    Parts.push_back(B.CreateShuffleVector(
        &Whole, createSequentialMask(Index * Lanes, Lanes, 0)));
  for (unsigned Done = 1; Done < Count; Done *= 2) {
    SmallVector<Value *> Next;
    for (unsigned Parity : {0, 1})
      for (unsigned First = 0; First < Count; First += 2)
        Next.push_back(B.CreateFreeze(
            B.CreateShuffleVector(Parts[First], Parts[First + 1],
                                  createStrideMask(Parity, 2, Lanes))));
    Parts = Next;
  }
  for (auto [Member, Index] : Taken)
    Member->replaceAllUsesWith(Parts[Index]);
}

static Value *storeInStages(Instruction &I) {
  auto *Whole = dyn_cast<ShuffleVectorInst>(&I);
  if (!Whole || lanesIn(Whole) != 2 * lanesIn(Whole->getOperand(0)))
    return nullptr;
  // The second lane is the first of the second member.
  int Lanes = Whole->getShuffleMask()[1];
  unsigned Count = Lanes > 0 ? lanesIn(Whole) / Lanes : 0;
  if (!Count ||
      !equal(Whole->getShuffleMask(), createInterleaveMask(Lanes, Count)) ||
      !takesStages(*I.getFunction(), Count,
                   FixedVectorType::get(I.getType()->getScalarType(), Lanes)))
    return nullptr;
  IRBuilder<> B(&I);
  SmallVector<Value *> Parts;
  for (unsigned Index : seq(Count))
    Parts.push_back(
        B.CreateShuffleVector(I.getOperand(0), I.getOperand(1),
                              createSequentialMask(Index * Lanes, Lanes, 0)));
  SmallVector<int, 16> Both = createInterleaveMask(Lanes, 2);
  for (unsigned Done = 1; Done < Count; Done *= 2) {
    SmallVector<Value *> Next;
    for (unsigned First : seq(Count / 2))
      for (int Start : {0, Lanes})
        Next.push_back(B.CreateFreeze(
            B.CreateShuffleVector(Parts[First], Parts[First + Count / 2],
                                  ArrayRef(Both).slice(Start, Lanes))));
    Parts = Next;
  }
  return concatenateVectors(B, Parts);
}

void respellLanes(Function &F) {
  SmallVector<Instruction *> Code;
  for (Instruction &I : instructions(F))
    if (isa<FixedVectorType>(I.getType()) &&
        I.getType()->isIntOrIntVectorTy() && lanesIn(&I) > 1)
      Code.push_back(&I);
  for (Instruction *I : Code) {
    maskShortFactors(*I);
    if (isa<LoadInst, ShuffleVectorInst>(I))
      loadInStages(*I);
    for (auto *Respell :
         {exposeHighHalf, narrowSign, narrowComparison, storeInStages})
      if (Value *Better = Respell(*I))
        I->replaceAllUsesWith(Better);
  }
  SmallVector<WeakTrackingVH> Unused(Code.begin(), Code.end());
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

void keepToNEON(Function &F) {
  auto IsScalable = [](Type *Ty) { return Ty->isScalableTy(); };
  auto MayNeedSVE = [&](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return IsScalable(I.getType()) ||
           any_of(I.operands(),
                  [&](Value *V) { return IsScalable(V->getType()); }) ||
           (Call &&
            Call->getCalledOperand()->getName().starts_with("llvm.aarch64.s"));
  };
  if (hasFeature(F, "sve") &&
      none_of(F.getFunctionType()->subtypes(), IsScalable) &&
      none_of(instructions(F), MayNeedSVE))
    F.addFnAttr(
        "target-features",
        (F.getFnAttribute("target-features").getValueAsString() + ",-sve")
            .str());
}

} // namespace modfold
