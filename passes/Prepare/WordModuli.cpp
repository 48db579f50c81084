#include "modfold/Prepare/WordModuli.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Capture.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

bool dividesWord(const Instruction &I) {
  return I.isIntDivRem() && isWide(&I) &&
         options().WordModuli != WordModuliMode::Off &&
         all_of(I.operands(), [&](const Value *V) {
           return ComputeMaxSignificantBits(V, I.getDataLayout()) <=
                  NarrowBits + 1;
         });
}

WordSet takenConstants(Module &M) {
  WordSet Taken;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (dividesWord(I) && wordDivisorOf(I))
        Taken.insert(wordDivisorOf(I));
  return Taken;
}

static void widen(Instruction &Division) {
  IRBuilder<> B(&Division);
  auto Wide = [&](unsigned Index) {
    return B.CreateIntCast(Division.getOperand(Index),
                           B.getIntNTy(2 * NarrowBits),
                           isSignedDivision(Division));
  };
  Value *Dividend = Wide(0);
  Instruction *Result = B.Insert(BinaryOperator::Create(
      Instruction::BinaryOps(Division.getOpcode()), Dividend, Wide(1)));
  if (isPublic(Division))
    markPublic(*Result);
  Division.replaceAllUsesWith(B.CreateTrunc(Result, Division.getType()));
  Division.eraseFromParent();
}

/// The divisions, with the remainder that x - x / m * m spells.
static SmallVector<Instruction *>
withRemainders(ArrayRef<Instruction *> Divisions) {
  SmallVector<Instruction *> All(Divisions);
  SmallVector<WeakVH> Subtractions;
  for (Instruction *Division : Divisions)
    for (User *Multiple : Division->users())
      if (isa<MulOperator>(Multiple))
        append_range(Subtractions, Multiple->users());
  for (Value *V : Subtractions)
    if (Instruction *Remainder =
            V ? spellRemainder(*cast<Instruction>(V)) : nullptr)
      All.push_back(Remainder);
  return All;
}

void takeWordModuli(ArrayRef<Instruction *> Divisions, Stage Now,
                    Diagnostics &Report) {
  WordSet Named;
  for (Instruction *Division : withRemainders(Divisions)) {
    markAsWordArithmetic(*Division->getFunction());
    uint64_t Modulus = wordDivisorOf(*Division);
    // The casts of a wide division would put the inliner off.
    if (Now == Stage::Source) {
      Division->setMetadata(TakenMark, MDNode::get(Division->getContext(), {}));
      continue;
    }
    if (!Modulus || Named.insert(Modulus).second)
      Report.applied(*Division, "WordModulus",
                     "took " +
                         (Modulus ? Twine(Modulus) : Twine("this divisor")) +
                         " as a modulus");
    widen(*Division);
  }
}

} // namespace modfold
