// Loops over arrays of words, whose steps are kernels that multiply and add.

#ifndef MODFOLD_LOWER_RUNTIME_ARRAYS_H
#define MODFOLD_LOWER_RUNTIME_ARRAYS_H

#include "modfold/Kernel/RunTime.h"
#include "modfold/Lower/Kernels.h"
#include "modfold/Lower/Words.h"

namespace modfold::loops {

/// Cuts a number into equal tiles, each small enough for one kernel.
struct Tiling {
  explicit Tiling(unsigned Words)
      : Tiles(llvm::divideCeil(Words, MaxTileWords)),
        TileWords(llvm::divideCeil(Words, Tiles)) {}
  /// The length with padding.
  unsigned words() const { return Tiles * TileWords; }
  std::string str() const {
    return std::to_string(Tiles) + "x" + std::to_string(TileWords);
  }

  unsigned Tiles, TileWords;
};

/// Indices and counts are words, and must never depend on a secret.
class ArrayBuilder : public WordBuilder {
public:
  using Value = llvm::Value;
  using Definition = llvm::function_ref<void(ArrayBuilder &, List Parameters)>;

  /// As Helpers::get.
  static llvm::Function *helper(llvm::Function &Caller, const llvm::Twine &Name,
                                llvm::FunctionType *Type,
                                KernelLibrary &Library, Definition Define,
                                llvm::StringRef Variant = {});
  void call(const llvm::Twine &Name, List Arguments, Definition Define);

  Value *number(int64_t X) { return llvm::ConstantInt::getSigned(Word, X); }
  /// Rounds a count up, with no divide instruction at any optimisation level.
  Value *divideCount(Value *Count, unsigned By);
  Value *at(Value *Array, Value *Index, unsigned Stride = 1);
  Value *word(Value *Array, Value *Index) {
    return load(at(Array, Index), 1)[0];
  }
  /// Zeroes elements [Begin, End) of \p Stride words each.
  void clear(Value *Array, Value *Begin, Value *End, unsigned Stride = 1);

  /// The low \p Count words of a sum of terms. A \p Carry, which is 0 or 1,
  /// comes after the operands.
  WordValues sum(unsigned Count, llvm::ArrayRef<Term> Terms,
                 llvm::ArrayRef<WordValues> Operands, Value *Carry = nullptr);
  /// The low \p Count words of X * Y plus the addends.
  WordValues product(unsigned Count, List X, List Y,
                     llvm::ArrayRef<WordValues> Addends = {});
  /// X + Sign * (Y + Carry), with the next carry or borrow in place of \p
  /// Carry.
  WordValues chain(List X, int Sign, List Y, Value *&Carry);

  /// Runs \p Body for each index in [Begin, End). It updates the state.
  WordValues
  loop(Value *Begin, Value *End, WordValues State,
       llvm::function_ref<void(Value *Index, WordValues &State)> Body);
  void loop(Value *Begin, Value *End,
            llvm::function_ref<void(Value *Index)> Body);
  /// \p Then is laid out as the common case.
  void branch(Value *Condition, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else);

  KernelLibrary &Library;

private:
  ArrayBuilder(llvm::IRBuilderBase &B, KernelLibrary &Library);
};

} // namespace modfold::loops

#endif
