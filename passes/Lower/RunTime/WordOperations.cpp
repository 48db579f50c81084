#include "modfold/Lower/RunTime/WordOperations.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Targets.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral Names[] = {"word-add", "word-subtract",
                                          "word-remainder", "word-product"};

Value *createWordOperation(IRBuilderBase &B, word::Modular Operation,
                           unsigned WordBits, ArrayRef<Value *> Operands) {
  Type *Word = B.getIntNTy(WordBits);
  SmallVector<Value *> Words;
  for (Value *X : Operands)
    Words.push_back(B.CreateZExtOrTrunc(X, Word));
  return createPseudoCall(B, nameOf(Operation, WordBits), Word, Words);
}

std::string nameOf(word::Modular Operation, unsigned WordBits) {
  return (Names[unsigned(Operation)] + ".i" + Twine(WordBits)).str();
}

std::optional<word::Modular> wordOperation(StringRef Name) {
  const auto *Found = find(Names, Name.split('.').first);
  if (Found == std::end(Names))
    return std::nullopt;
  return word::Modular(Found - Names);
}

void lowerWordOperations(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    std::optional<word::Modular> Operation = wordOperation(pseudoCallName(&I));
    if (!Operation)
      continue;
    IRBuilder<> B(&I);
    const Target &Own = Target::of(F);
    const Target &T = Own.wordBits() == widthOf(&I) ? Own : portableTarget(32);
    SmallVector<WordValues> Operands;
    for (Value *X : cast<CallInst>(I).args())
      Operands.push_back({X});
    I.replaceAllUsesWith(
        T.emit(B, word::modularProgram(*Operation, T.wordBits()), Operands)
            .front());
    I.eraseFromParent();
  }
}

} // namespace modfold
