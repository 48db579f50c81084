// Puts divisions into the forms that the lift takes, and finds those that are
// spelt as conditional corrections.

#include "modfold/Analysis/Correction.h"
#include "modfold/Analysis/Reduction.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Target/Target.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static Value *emitRemainder(Instruction &I, const RunTimeCorrection &Found) {
  IRBuilder<> B(&I);
  Type *Ty = B.getIntNTy(std::max(widthOf(Found.Modulus), NarrowBits) + 2);
  SmallVector<Term> Terms;
  SmallVector<Value *> Factors;
  for (bool Negative : {false, true})
    for (const Monomial &M : Found.Dividend.Monomials)
      if (!M.Coefficient.isZero() && M.Coefficient.isNegative() == Negative) {
        Terms.push_back({M.Coefficient, {unsigned(Factors.size())}});
        Factors.push_back(M.Factors[0]);
      }
  Value *Total = emitSum(B, Terms, Factors, Ty);
  return B.CreateZExtOrTrunc(
      B.CreateURem(Total, B.CreateZExt(Found.Modulus, Ty)), I.getType());
}

static BigInt stepOf(const Correction &Found) {
  return (Found.IfTrue - Found.IfFalse).abs();
}

/// Goes back past earlier corrections by the same step, which change no
/// residue.
static Correction skipEarlierCorrections(Correction Last, const Ranges &R) {
  auto *Left = dyn_cast<Instruction>(Last.Left);
  auto *Right = dyn_cast<ConstantInt>(Last.Right);
  std::optional<Correction> Earlier =
      Left && Right ? findCorrection(*Left, R) : std::nullopt;
  if (!Earlier || stepOf(*Earlier) != stepOf(Last) ||
      !(Last.Signed ? Interval::signedBits
                    : Interval::unsignedBits)(widthOf(Left))
           .contains(Earlier->Range))
    return Last;
  BigInt Added =
      Last.IfTrue - (Last.Signed ? BigInt::fromSigned
                                 : BigInt::fromUnsigned)(Right->getValue());
  Earlier->IfTrue += Added;
  Earlier->IfFalse += Added;
  return skipEarlierCorrections(*Earlier, R);
}

Value *simplifyCorrection(Instruction &I, const Ranges &R, const WordSet &Taken,
                          FunctionAnalysisManager &FAM) {
  ICmpInst *Compare = correctingCompare(&I);
  bool OnWords = Compare && !isWide(Compare->getOperand(0));
  if (!Compare || (OnWords && !isGuarded(I)))
    return nullptr;
  if (std::optional<RunTimeCorrection> Found = findRunTimeCorrection(I, R);
      Found &&
      isNonZeroAt(Found->Modulus, &I,
                  FAM.getResult<DominatorTreeAnalysis>(*I.getFunction())))
    return emitRemainder(I, *Found);
  std::optional<Correction> Found = findCorrection(I, R);
  if (!Found)
    return nullptr;
  BigInt M = stepOf(*Found);
  // A centred residue is a remainder less this.
  BigInt Below = std::max<BigInt>(-Found->Range.Min, 0);
  if (M.isZero() || M.isPowerOfTwo() || Found->Range.Max + Below >= M ||
      (OnWords && (M.bits() > NarrowBits || !Taken.count(M.lowWord()))))
    return nullptr;
  // The source has no such remainder for a forced strategy to refuse.
  if (auto Forced = options().ForcedStrategy; Forced && obstacle(*Forced, M))
    return nullptr;

  Found = skipEarlierCorrections(*Found, R);
  BigInt Least = Found->Difference.Min;
  BigInt Added = (Least + Found->IfTrue + Below) % M - Least;
  IRBuilder<> B(&I);
  Type *Ty =
      B.getIntNTy(std::max({widthOf(Found->Left), M.bits(), NarrowBits}) + 2);
  auto Widen = [&](Value *V) { return B.CreateIntCast(V, Ty, Found->Signed); };
  Value *Dividend =
      B.CreateAdd(Widen(Found->Left),
                  B.CreateSub(constantOf(Ty, Added), Widen(Found->Right)));
  Value *Remainder = B.CreateZExtOrTrunc(
      B.CreateURem(Dividend, constantOf(Ty, M)), I.getType());
  return Below.isZero()
             ? Remainder
             : B.CreateSub(Remainder, constantOf(I.getType(), Below));
}

static Value *divideUnsigned(IRBuilderBase &B, bool Remainder, Value *X,
                             Value *Divisor) {
  std::optional<BigInt> Known = constantValue(Divisor);
  if (!Known || !Known->isPowerOfTwo())
    return Remainder ? B.CreateURem(X, Divisor) : B.CreateUDiv(X, Divisor);
  return Remainder ? B.CreateAnd(X, constantOf(X->getType(), *Known - 1))
                   : B.CreateLShr(X, Known->trailingZeros());
}

/// Whether \p X is negative, and its magnitude as a \p Wide. A product of words
/// takes both from its factors, whose words are shorter.
static std::pair<Value *, Value *> splitSign(IRBuilderBase &B, Value *X,
                                             Type *Wide, bool OnWords) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  while (OnWords && isa<SExtInst>(X))
    X = cast<SExtInst>(X)->getOperand(0);
  auto *Product = OnWords ? dyn_cast<MulOperator>(X) : nullptr;
  if (Product &&
      ComputeMaxSignificantBits(Product->getOperand(0), DL) +
              ComputeMaxSignificantBits(Product->getOperand(1), DL) <=
          widthOf(X)) {
    auto [First, Left] = splitSign(B, Product->getOperand(0), Wide, OnWords);
    auto [Second, Right] = splitSign(B, Product->getOperand(1), Wide, OnWords);
    return {B.CreateXor(First, Second), B.CreateMul(Left, Right)};
  }
  if (OnWords && computeKnownBits(X, DL).isNonNegative())
    return {B.getFalse(), B.CreateZExt(X, Wide)};
  bool IsWord = OnWords && !isWide(X) && !isa<Constant>(X);
  // A factor that is fixed for a loop is then prepared outside it.
  IRBuilderBase::InsertPointGuard Restore(B);
  if (auto *Source = dyn_cast<Instruction>(X);
      IsWord && Source && !Source->isTerminator())
    if (auto After = Source->getInsertionPointAfterDef())
      B.SetInsertPoint(*After);
  if (IsWord && isa<Argument>(X))
    B.SetInsertPointPastAllocas(cast<Argument>(X)->getParent());
  if (!isa<ConstantInt>(X))
    X = B.CreateFreeze(X);
  Value *Negative = B.CreateIsNeg(X);
  // The ring would reduce both sides of a select.
  Value *Size = IsWord
                    ? B.CreateBinaryIntrinsic(Intrinsic::abs, X, B.getFalse())
                    : negateIf(B, Negative, X);
  return {Negative, B.CreateZExt(Size, Wide)};
}

/// Whether \p I can be divided with its sign, in one word.
static bool dividesInWord(const Instruction &I) {
  return Target::of(*I.getFunction()).wordBits() == 64 &&
         isSignedWordDivision(I);
}

/// Divides the magnitudes, and restores the sign.
static Value *divideMagnitudes(Instruction &I) {
  const APInt &Divisor = cast<ConstantInt>(I.getOperand(1))->getValue();
  IRBuilder<> B(&I);
  bool Remainder = I.getOpcode() == Instruction::SRem;
  bool OnWords = isWordArithmetic(*I.getFunction());
  auto [Negative, Size] = splitSign(B, I.getOperand(0), I.getType(), OnWords);
  Value *Result = divideUnsigned(B, Remainder, Size, B.getInt(Divisor.abs()));
  // A short result gets its sign in a short word, which suits lanes.
  if (uint64_t Bits =
          PowerOf2Ceil(std::max(Divisor.abs().getActiveBits() + 1, 16U));
      OnWords && Remainder && Bits <= NarrowBits)
    Result = B.CreateTrunc(Result, B.getIntNTy(Bits));
  Result = B.CreateSExt(negateIf(B, Negative, Result), I.getType());
  return !Remainder && Divisor.isNegative() ? B.CreateNeg(Result) : Result;
}

Value *simplifyDivision(Instruction &I, const Ranges &R) {
  bool Remainder = isRemainder(I);
  Value *X = I.getOperand(0), *Divisor = I.getOperand(1);
  auto *Known = dyn_cast<ConstantInt>(Divisor);
  IRBuilder<> B(&I);
  if (!isSignedDivision(I))
    return Known && Known->getValue().isPowerOf2()
               ? divideUnsigned(B, Remainder, X, Divisor)
               : nullptr;
  if (!R.signedOf(X).hull(R.signedOf(Divisor)).Min.isNegative())
    return divideUnsigned(B, Remainder, X, Divisor);
  // A signed remainder may yet turn out to be needed only as a residue.
  if (!Known || Known->isZero() || modulusOf(&I))
    return nullptr;
  // A quotient's loop may yet be widened, which a barrier would prevent.
  return dividesInWord(I) ? divideSignedWord(I) : divideMagnitudes(I);
}

/// \p V + \p Extra, with no partial sum in common. Those of \p V are needed
/// exactly, and these need not be.
static Value *copySum(IRBuilderBase &B, Value *V, const BigInt &Extra,
                      unsigned Depth = 3) {
  if (!Depth || !isa<AddOperator, SubOperator>(V) || isa<Constant>(V))
    return Extra.isZero() ? V : B.CreateAdd(V, constantOf(V->getType(), Extra));
  auto &Sum = *cast<BinaryOperator>(V);
  Value *Left = copySum(B, Sum.getOperand(0), Extra, Depth - 1);
  return B.CreateBinOp(Sum.getOpcode(), Left,
                       copySum(B, Sum.getOperand(1), 0, Depth - 1));
}

/// One if \p V, a short sum of words, is negative. That takes only operations
/// on words, which lanes have. Null if it is no such sum.
static Value *signOfWords(IRBuilderBase &B, Value *V, const Ranges &R) {
  // The low bits are added apart, which leaves the others room for their sum.
  constexpr unsigned Low = 4, MaxWords = 3;
  Polynomial Sum;
  R.addExpanded(Sum, V, 1, /*Depth=*/4);
  if (Sum.Monomials.size() > MaxWords || Sum.Constant.isNegative() ||
      Sum.Constant.bits() > NarrowBits + 1 ||
      !all_of(Sum.Monomials, [&](const Monomial &M) {
        return M.Factors.size() == 1 && M.Coefficient.abs() == 1 &&
               widthOf(M.Factors[0]) == NarrowBits &&
               Interval::unsignedBits(NarrowBits).contains(R.of(M.Factors[0]));
      }))
    return nullptr;
  Value *High = B.getInt64((Sum.Constant >> Low).lowWord() - MaxWords),
        *Rest = B.getInt64(Sum.Constant.low(Low).lowWord() + (MaxWords << Low));
  for (const Monomial &M : Sum.Monomials) {
    auto Op = M.Coefficient.isNegative() ? Instruction::Sub : Instruction::Add;
    High = B.CreateBinOp(Op, High, B.CreateLShr(M.Factors[0], Low));
    Rest = B.CreateBinOp(Op, Rest, B.CreateAnd(M.Factors[0], maxUIntN(Low)));
  }
  return B.CreateLShr(B.CreateAdd(High, B.CreateLShr(Rest, Low)),
                      NarrowBits - 1);
}

Value *simplifyWrappedDifference(Instruction &I, const Ranges &R,
                                 FunctionAnalysisManager &FAM) {
  BigInt M = constantValue(I.getOperand(1)).value_or(0);
  Value *X = stripExtensions(I.getOperand(0));
  Interval Range = R.of(X);
  unsigned Half = widthOf(X) / 2;
  if (I.getOpcode() != Instruction::URem || M.isZero() || M.bits() > Half ||
      !Range.Min.isNegative() || (Range.Max - Range.Min).bits() > Half + 4)
    return nullptr;
  IRBuilder<> B(&I);
  Type *Ty = X->getType();
  BigInt Excess = BigInt::powerOfTwo(widthOf(X)) % M;
  Value *Wrap = nullptr;
  if (Half == MaxLaneBits) {
    Wrap = B.CreateZExt(
        B.CreateAnd(B.CreateTrunc(B.CreateAShr(X, 63), B.getInt32Ty()),
                    Excess.lowWord()),
        Ty);
  } else if (Half == NarrowBits && VectorUnit::of(*I.getFunction()) &&
             FAM.getResult<LoopAnalysis>(*I.getFunction())
                 .getLoopFor(I.getParent())) {
    if (Value *Sign = signOfWords(B, X, R))
      Wrap = B.CreateMul(B.CreateZExt(Sign, Ty), constantOf(Ty, Excess));
  }
  if (!Wrap)
    return nullptr;
  Value *Sum = B.CreateAdd(copySum(B, X, (Range.Min.abs() / M + 1) * M), Wrap);
  return B.CreateURem(B.CreateZExt(Sum, I.getType()), I.getOperand(1));
}

/// The remainder of the same operands as \p Quotient, moved before it.
static Instruction *remainderBeside(Instruction &Quotient,
                                    const DominatorTree &DT) {
  for (User *U : Quotient.getOperand(0)->users()) {
    auto *I = dyn_cast<BinaryOperator>(U);
    if (!I || I->getOpcode() != Instruction::URem || !modulusOf(I) ||
        I->use_empty() || !equal(I->operands(), Quotient.operands()))
      continue;
    if (I->getParent() == Quotient.getParent() && Quotient.comesBefore(I))
      I->moveBefore(*I->getParent(), Quotient.getIterator());
    if (DT.dominates(I, &Quotient))
      return I;
  }
  return nullptr;
}

Value *simplifyQuotient(Instruction &I, const Ranges &R,
                        FunctionAnalysisManager &FAM) {
  std::optional<BigInt> D = constantValue(I.getOperand(1));
  Value *X = I.getOperand(0);
  if (I.getOpcode() != Instruction::UDiv || !D || isa<Constant>(X))
    return nullptr;
  Instruction *Remainder = remainderBeside(
      I, FAM.getResult<DominatorTreeAnalysis>(*I.getFunction()));
  if (!Remainder)
    return nullptr;
  // What is left divides exactly, which takes only the low half of a product.
  IRBuilder<> B(&I);
  unsigned Shift = D->trailingZeros();
  unsigned Bits = std::max((R.unsignedOf(X).Max / *D).bits(), 1U);
  Type *Low = B.getIntNTy(std::min(Bits + Shift, widthOf(&I)));
  Value *Multiple =
      B.CreateSub(B.CreateTrunc(X, Low), B.CreateTrunc(Remainder, Low));
  Value *Odd = B.CreateTrunc(Shift ? B.CreateLShr(Multiple, Shift) : Multiple,
                             B.getIntNTy(Bits));
  APInt Inverse = (*D >> Shift).toAPInt(Bits).multiplicativeInverse();
  // LLVM calls a library for a narrow product that is longer than a word.
  unsigned Width = Bits > Target::of(*I.getFunction()).wordBits()
                       ? std::max(Bits, NarrowBits + 1)
                       : Bits;
  Value *Product = B.CreateMul(B.CreateZExt(Odd, B.getIntNTy(Width)),
                               B.getInt(Inverse.zext(Width)));
  return B.CreateZExt(B.CreateTrunc(Product, Odd->getType()), I.getType());
}

/// The length of the lanes in which LLVM's own code is best for \p I, or zero.
/// Short lanes have a signed product, as scalars do, but the magnitudes of two
/// factors fit lanes that are shorter still.
static unsigned laneBitsFor(Instruction &I, LazyValueInfo &Values) {
  if (!I.isIntDivRem() || !I.getType()->isIntegerTy() || !wordDivisorOf(I) ||
      (isWide(&I) ? !dividesInWord(I) : widthOf(&I) <= 16))
    return 0;
  ConstantRange Both =
      Values.getConstantRangeAtUse(I.getOperandUse(0), /*UndefAllowed=*/false)
          .unionWith(cast<ConstantInt>(I.getOperand(1))->getValue());
  unsigned Bits =
      isSignedDivision(I) ? Both.getMinSignedBits() : Both.getActiveBits();
  bool IsProduct = isa<MulOperator>(without<SExtInst>(I.getOperand(0)));
  return Bits <= 16                                       ? 16
         : isWide(&I) && dividesHalfWord(I) && !IsProduct ? 32
                                                          : 0;
}

bool expandSignedRemainders(Module &M, FunctionAnalysisManager &FAM) {
  // Zero bits stand for a magnitude and a sign.
  SmallVector<std::pair<Instruction *, unsigned>> Divisions;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F)) {
      if (!I.isIntDivRem())
        continue;
      bool IsInLanes =
          runsInLanes(FAM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent()));
      unsigned Bits =
          IsInLanes ? laneBitsFor(I, FAM.getResult<LazyValueAnalysis>(F)) : 0;
      // The others wait for the lowering, since they show their range till
      // then.
      if (Bits || (I.getOpcode() == Instruction::SRem && modulusOf(&I) &&
                   (IsInLanes || !dividesInWord(I))))
        Divisions.emplace_back(&I, Bits);
    }
  for (auto [I, Bits] : Divisions)
    replaceSignedDivision(
        *I, Bits ? narrowDivision(*I, Bits, /*IsForLanes=*/isWide(I))
                 : divideMagnitudes(*I));
  return !Divisions.empty();
}

} // namespace modfold
