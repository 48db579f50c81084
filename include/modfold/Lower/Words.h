// Constant-time operations on integers that are held as lists of words.

#ifndef MODFOLD_LOWER_WORDS_H
#define MODFOLD_LOWER_WORDS_H

#include "modfold/IR/Helpers.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// An integer of N bits has just enough words, and zeros above bit N.
/// Arithmetic here wraps at the last word, so its result may need resize().
class WordBuilder {
public:
  using List = llvm::ArrayRef<llvm::Value *>;

  /// Only a long variable shift needs \p Shared.
  WordBuilder(llvm::IRBuilderBase &B, const Target &T,
              Helpers *Shared = nullptr)
      : B(B), T(T), Shared(Shared), Bits(T.wordBits()), Word(B.getIntNTy(Bits)),
        Zero(llvm::ConstantInt::get(Word, 0)) {}

  unsigned count(unsigned Width) const { return llvm::divideCeil(Width, Bits); }

  /// These two cost nothing: the back end cancels them.
  WordValues split(llvm::Value *V);
  llvm::Value *join(List X, unsigned Width);

  /// Truncates, or extends with zeros.
  WordValues resize(List X, unsigned Width);
  WordValues signExtend(List X, unsigned From, unsigned To);

  /// Word \p Index of an array in memory.
  llvm::Value *address(llvm::Value *Array, unsigned Index);
  WordValues load(llvm::Value *Array, unsigned Count);
  void store(llvm::Value *Array, List X);
  /// A new array in the function's frame.
  llvm::AllocaInst *allocate(unsigned Count);

  /// \p V, with all that the optimiser knows about it forgotten.
  llvm::Value *hide(llvm::Value *V);
  llvm::Value *bitwise(unsigned Opcode, llvm::Value *X, llvm::Value *Y);

  WordValues add(List X, List Y);
  WordValues multiply(List X, List Y);
  /// The borrow, a word, comes last.
  WordValues subtract(List X, List Y);
  llvm::Value *compare(llvm::CmpInst::Predicate P, WordValues X, WordValues Y,
                       unsigned Width);

  WordValues shiftLeft(List X, unsigned Amount);
  /// \p Fill stands for every word above \p X.
  WordValues shiftRight(List X, unsigned Amount, llvm::Value *Fill);
  /// By a secret amount, which is a word.
  WordValues shiftLeft(List X, llvm::Value *Amount);
  /// Only the low \p Needed bits of the result are right.
  WordValues shiftRight(List X, llvm::Value *Amount, llvm::Value *Fill,
                        unsigned Needed);

  llvm::IRBuilderBase &B;
  const Target &T;
  Helpers *const Shared;
  const unsigned Bits;
  llvm::IntegerType *const Word;
  llvm::Constant *const Zero;

private:
  WordValues dropWords(List X, llvm::Value *Amount, llvm::Value *Fill,
                       unsigned Needed);
  WordValues dropWordsInMemory(List X, llvm::Value *Amount, llvm::Value *Fill);
};

/// A number below 2^Bits, or one in each lane, in digits of Radix bits.
struct Digits {
  WordValues Parts;
  unsigned Radix, Bits;
};

/// The low \p Count digits of \p X in another radix, as values of type \p Ty.
WordValues regroup(llvm::IRBuilderBase &B, const Digits &X, unsigned Radix,
                   unsigned Count, llvm::Type *Ty);

} // namespace modfold

#endif
