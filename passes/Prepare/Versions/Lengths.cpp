// A modulus of one word that is odd and has bits to spare becomes a value of a
// shorter type, with its lowest bit set.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Versions/Versions.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold {

/// The lengths of modulus that get a version. With the first, a product fits a
/// word. The second leaves room for sums of up to four residues.
static constexpr unsigned ShortBits = 31, LongBits = 62;

/// The length of modulus for which \p Remainder gains, or zero. A sum or a
/// product of residues then cannot wrap, and Shoup's method has its spare bit.
static unsigned lengthThatHelps(Instruction &Remainder, const Loop &L) {
  auto *Dividend =
      dyn_cast<BinaryOperator>(stripExtensions(Remainder.getOperand(0)));
  if (!Dividend || !isa<OverflowingBinaryOperator>(Dividend))
    return 0;
  bool IsProduct = Dividend->getOpcode() == Instruction::Mul;
  if (widthOf(Dividend) > NarrowBits)
    return IsProduct && any_of(Dividend->operands(),
                               [&](Value *Factor) {
                                 return L.isLoopInvariant(Factor);
                               })
               ? LongBits
               : 0;
  IsProduct |= any_of(Dividend->operands(), IsaPred<MulOperator>);
  if (Dividend->hasNoUnsignedWrap() || widthOf(Dividend) <= ShortBits ||
      (IsProduct && widthOf(Dividend) < 2 * ShortBits))
    return 0;
  return IsProduct || widthOf(Dividend) < LongBits ? ShortBits : LongBits;
}

static bool versionOnLength(Loop &L, LoopVersions &Versions) {
  const DataLayout &DL = Versions.F.getDataLayout();
  LoopInfo &Loops = Versions.get<LoopAnalysis>();
  MapVector<std::pair<Value *, unsigned>, unsigned> Lengths;
  for (Instruction *I : codeOf(L))
    if (I->getOpcode() == Instruction::URem && isWide(I) &&
        !isDividedByLLVM(*I)) {
      auto [Source, Bits] = significantBits(I->getOperand(1), DL);
      unsigned Wanted = lengthThatHelps(*I, *Loops.getLoopFor(I->getParent()));
      if (Wanted && Wanted < Bits && Bits <= NarrowBits &&
          !isa<Constant>(Source) && L.isLoopInvariant(Source)) {
        unsigned &Length =
            Lengths.insert({{Source, Bits}, Wanted}).first->second;
        Length = std::min(Length, Wanted);
      }
    }
  if (Lengths.empty() || !Versions.prepare(L))
    return false;

  BranchInst *Branch = Versions.add(L);
  IRBuilder<> Test(Branch), Entry(L.getLoopPreheader()->getTerminator());
  Value *Fit = Test.getTrue();
  for (auto [Modulus, Length] : Lengths) {
    auto [Source, Bits] = Modulus;
    Value *Telling =
        Test.CreateAnd(Test.CreateTrunc(Source, Test.getIntNTy(Bits)),
                       APInt::getBitsSetFrom(Bits, Length) | 1);
    Fit =
        Test.CreateAnd(Test.CreateICmpEQ(Telling, Test.getIntN(Bits, 1)), Fit);
    Value *Short =
        Entry.CreateOr(Entry.CreateTrunc(Source, Entry.getIntNTy(Length)), 1);
    Versions.Unshortened[Short] = {Source, Bits};
    for (Instruction *I : codeOf(L))
      for (Use &U : I->operands())
        if (U->getType()->isIntegerTy() && L.isLoopInvariant(U))
          if (LowBits Own = significantBits(U, DL);
              Own.Source == Source && Own.Bits == Bits)
            U = Entry.CreateZExt(Short, U->getType());
  }
  Branch->setCondition(Test.CreateFreeze(Fit));
  return true;
}

bool versionOnLengths(LoopVersions &Versions) {
  SmallVector<Loop *> Done;
  for (Loop *L : Versions.loops())
    if (none_of(Done, [&](Loop *Outer) { return Outer->contains(L); }) &&
        versionOnLength(*L, Versions))
      Done.push_back(L);
  return !Done.empty();
}

} // namespace modfold
