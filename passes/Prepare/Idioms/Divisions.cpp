// Puts divisions into the forms that the lift takes, and finds those that are
// spelt as conditional corrections.

#include "modfold/Analysis/Correction.h"
#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

static Value *emitRemainder(Instruction &I, const RunTimeCorrection &Found) {
  IRBuilder<> B(&I);
  Type *Ty = B.getIntNTy(std::max(widthOf(Found.Modulus), NarrowBits) + 2);
  Value *Total = nullptr;
  for (bool Negative : {false, true})
    for (const Monomial &M : Found.Dividend.Monomials) {
      if (M.Coefficient.isZero() || M.Coefficient.isNegative() != Negative)
        continue;
      Value *X = B.CreateZExtOrTrunc(M.Factors[0], Ty);
      if (M.Coefficient.abs() != 1)
        X = B.CreateMul(X, constantOf(Ty, M.Coefficient.abs()));
      Total = !Total     ? X
              : Negative ? B.CreateSub(Total, X)
                         : B.CreateAdd(Total, X);
    }
  return B.CreateZExtOrTrunc(
      B.CreateURem(Total, B.CreateZExt(Found.Modulus, Ty)), I.getType());
}

Value *simplifyCorrection(Instruction &I, const Ranges &R,
                          FunctionAnalysisManager &FAM) {
  if (ICmpInst *Compare = correctingCompare(&I);
      !Compare || !isWide(Compare->getOperand(0)))
    return nullptr;
  if (std::optional<RunTimeCorrection> Found = findRunTimeCorrection(I, R);
      Found &&
      isNonZeroAt(Found->Modulus, &I,
                  FAM.getResult<DominatorTreeAnalysis>(*I.getFunction())))
    return emitRemainder(I, *Found);
  std::optional<Correction> Found = findCorrection(I, R);
  if (!Found)
    return nullptr;
  BigInt M = (Found->IfTrue - Found->IfFalse).abs();
  if (M.isZero() || M.isPowerOfTwo() || Found->Range.Max >= M)
    return nullptr;
  // The source has no such remainder for a forced strategy to refuse.
  if (auto Forced = options().ForcedStrategy; Forced && obstacle(*Forced, M))
    return nullptr;

  BigInt Least = Found->Difference.Min;
  BigInt Added = (Least + Found->IfTrue) % M - Least;
  IRBuilder<> B(&I);
  Type *Ty = B.getIntNTy(std::max(widthOf(Found->Left), M.bits()) + 2);
  auto Widen = [&](Value *V) { return B.CreateIntCast(V, Ty, Found->Signed); };
  Value *Dividend =
      B.CreateAdd(Widen(Found->Left),
                  B.CreateSub(constantOf(Ty, Added), Widen(Found->Right)));
  return B.CreateZExtOrTrunc(B.CreateURem(Dividend, constantOf(Ty, M)),
                             I.getType());
}

static Value *divideUnsigned(IRBuilderBase &B, bool Remainder, Value *X,
                             Value *Divisor) {
  std::optional<BigInt> Known = constantValue(Divisor);
  if (!Known || !Known->isPowerOfTwo())
    return Remainder ? B.CreateURem(X, Divisor) : B.CreateUDiv(X, Divisor);
  return Remainder ? B.CreateAnd(X, constantOf(X->getType(), *Known - 1))
                   : B.CreateLShr(X, Known->trailingZeros());
}

/// Divides the magnitudes, and restores the sign.
static Value *divideSigned(Instruction &I, const APInt &Divisor) {
  IRBuilder<> B(&I);
  bool Remainder = I.getOpcode() == Instruction::SRem;
  Value *X = B.CreateFreeze(I.getOperand(0)), *Negative = B.CreateIsNeg(X);
  auto Flip = [&](Value *V) {
    return B.CreateSelect(Negative, B.CreateNeg(V), V);
  };
  Value *Result =
      Flip(divideUnsigned(B, Remainder, Flip(X), B.getInt(Divisor.abs())));
  return !Remainder && Divisor.isNegative() ? B.CreateNeg(Result) : Result;
}

Value *simplifyDivision(Instruction &I, const Ranges &R) {
  unsigned Opcode = I.getOpcode();
  bool Remainder = Opcode == Instruction::URem || Opcode == Instruction::SRem;
  Value *X = I.getOperand(0), *Divisor = I.getOperand(1);
  auto *Known = dyn_cast<ConstantInt>(Divisor);
  IRBuilder<> B(&I);
  if (Opcode == Instruction::URem || Opcode == Instruction::UDiv)
    return Known && Known->getValue().isPowerOf2()
               ? divideUnsigned(B, Remainder, X, Divisor)
               : nullptr;
  if (!R.signedOf(X).hull(R.signedOf(Divisor)).Min.isNegative())
    return divideUnsigned(B, Remainder, X, Divisor);
  // A signed remainder may yet turn out to be needed only as a residue.
  if (!Known || Known->isZero() || modulusOf(&I))
    return nullptr;
  return divideSigned(I, Known->getValue());
}

bool expandSignedRemainders(Module &M) {
  bool Changed = false;
  for (Function &F : functionsOf(M))
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (I.getOpcode() == Instruction::SRem && modulusOf(&I)) {
        I.replaceAllUsesWith(
            divideSigned(I, cast<ConstantInt>(I.getOperand(1))->getValue()));
        I.eraseFromParent();
        Changed = true;
      }
  return Changed;
}

/// Equal for the copies of one value that LLVM has made in several widths.
static LowBits significantBits(Value *V, const DataLayout &DL) {
  LowBits Low = lowBitsOf(V);
  Low.Bits = std::min(activeBits(Low.Source, DL), Low.Bits);
  return Low;
}

static void raiseLoad(LoadInst &Load, AAResults &Aliases) {
  SmallVector<Instruction *> Moving = {&Load};
  Instruction *Top = &Load;
  for (Instruction *I = Load.getPrevNode(); I; I = I->getPrevNode()) {
    bool IsNeeded = any_of(Moving, [&](Instruction *User) {
      return is_contained(User->operands(), I);
    });
    if (IsNeeded && isa<GetElementPtrInst>(I))
      Moving.push_back(I);
    else if (IsNeeded || isa<PHINode, AllocaInst>(I) || I->isEHPad() ||
             !isGuaranteedToTransferExecutionToSuccessor(I) ||
             isModSet(Aliases.getModRefInfo(I, MemoryLocation::get(&Load))))
      break;
    else if (auto *Store = dyn_cast<StoreInst>(I);
             Store && isWide(Store->getValueOperand()))
      Top = I;
  }
  for (Instruction *I : reverse(Moving))
    if (Top->comesBefore(I))
      I->moveBefore(*Top->getParent(), Top->getIterator());
}

void raiseModuli(Function &F, AAResults &Aliases) {
  SmallSetVector<LoadInst *, 4> Loads;
  for (Instruction &I : instructions(F))
    if (I.getOpcode() == Instruction::URem && isWide(&I))
      if (auto *Load = dyn_cast<LoadInst>(lowBitsOf(I.getOperand(1)).Source);
          Load && Load->isSimple())
        Loads.insert(Load);
  for (LoadInst *Load : Loads)
    raiseLoad(*Load, Aliases);
}

void unifyModuli(Function &F) {
  const DataLayout &DL = F.getParent()->getDataLayout();
  MapVector<std::pair<Value *, unsigned>, Value *> Moduli;
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction &I : instructions(F)) {
    if (I.getOpcode() != Instruction::URem || !isWide(&I))
      continue;
    auto [Source, Bits] = significantBits(I.getOperand(1), DL);
    if (pointAfter(Source))
      Moduli.insert({{Source, Bits}, nullptr});
  }
  if (Moduli.empty())
    return;

  SmallVector<Instruction *> Copies;
  for (Instruction &I : instructions(F))
    if (isWide(&I) && !I.use_empty() && lowBitsOf(&I).Source != &I)
      Copies.push_back(&I);
  for (Instruction *I : Copies) {
    auto [Source, Bits] = significantBits(I, DL);
    auto *It = Moduli.find({Source, Bits});
    if (It == Moduli.end())
      continue;
    IRBuilder<> B(pointAfter(Source));
    if (!It->second)
      It->second = B.CreateTrunc(Source, B.getIntNTy(Bits));
    B.SetInsertPoint(I);
    I->replaceAllUsesWith(B.CreateZExt(It->second, I->getType()));
    Unused.emplace_back(I);
  }
  // A source with leading zeros is itself such a copy.
  for (auto [Key, Modulus] : Moduli)
    if (auto [Source, Bits] = Key;
        Modulus && Modulus != Source && Bits == activeBits(Source, DL)) {
      Value *Whole = IRBuilder<>(pointAfter(Modulus))
                         .CreateZExt(Modulus, Source->getType());
      Source->replaceUsesWithIf(
          Whole, [](Use &U) { return !isa<TruncInst>(U.getUser()); });
      Unused.emplace_back(Whole);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

} // namespace modfold
