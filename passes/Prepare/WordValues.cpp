// Finds the functions whose masks and selects may be on the values of a
// word-size modulus, although they need not divide by it.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/WordModuli.h"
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

/// Whether \p I has a modulus or its half for an operand, as a correction or
/// the decoding of a message does.
static bool mentions(const Instruction &I, const WordSet &Moduli) {
  return isa<BinaryOperator, SelectInst, ICmpInst, PHINode>(I) &&
         any_of(I.operands(), [&](const Value *V) {
           const auto *Known = dyn_cast<ConstantInt>(V);
           if (!Known || !V->getType()->isIntegerTy() ||
               widthOf(V) > NarrowBits)
             return false;
           return any_of(ArrayRef<APInt>{Known->getValue(), -Known->getValue()},
                         [&](const APInt &Size) {
                           uint64_t X = Size.getZExtValue();
                           return Moduli.count(X) || Moduli.count(2 * X + 1) ||
                                  Moduli.count(2 * X - 1);
                         });
         });
}

static bool passesWords(const Function &F) {
  return F.getReturnType()->isIntegerTy() && !F.isDeclaration() &&
         any_of(F.args(),
                [&](const Argument &A) { return A.getType()->isIntegerTy(); });
}

void markWordArithmetic(Module &M) {
  WordSet Moduli = takenConstants(M);
  FunctionSet Marked;
  for (Function &F : functionsOf(M))
    if (isWordArithmetic(F) || any_of(instructions(F), [&](Instruction &I) {
          return dividesWord(I) || (!Moduli.empty() && mentions(I, Moduli));
        }))
      Marked.insert(&F);
  // Values travel through the helpers that take and return words.
  for (unsigned Next = 0; Next < Marked.size(); ++Next) {
    Function &F = *Marked[Next];
    if (modeOf(F) == Mode::Off)
      continue;
    markAsWordArithmetic(F);
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U); Call && passesWords(F))
        Marked.insert(Call->getFunction());
    for (Instruction &I : instructions(F))
      if (Function *Callee = calleeOf(I); Callee && passesWords(*Callee))
        Marked.insert(Callee);
  }
}

} // namespace modfold
