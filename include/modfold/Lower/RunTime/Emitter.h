// An IRBuilder for numbers made of whole words, held in IR values or in arrays.
//
// An array is a pointer to the least significant end of an integer in memory,
// which on a big-endian target is the address just past it.

#ifndef MODFOLD_LOWER_RUNTIME_EMITTER_H
#define MODFOLD_LOWER_RUNTIME_EMITTER_H

#include "modfold/IR/Helpers.h"
#include "modfold/Math/KernelSpec.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {
class Target;
} // namespace modfold

namespace modfold::dynamic {

using Values = llvm::SmallVector<llvm::Value *, 6>;

/// Cuts a number into equal tiles, each small enough for one kernel.
struct Tiling {
  static constexpr unsigned MaxTileWords = 8;

  explicit Tiling(unsigned Words)
      : Tiles(llvm::divideCeil(Words, MaxTileWords)),
        TileWords(llvm::divideCeil(Words, Tiles)) {}
  /// The length with padding.
  unsigned words() const { return Tiles * TileWords; }
  std::string str() const;

  unsigned Tiles, TileWords;
};

/// The arrays of one function.
class Frame {
public:
  Frame(llvm::Function &F, const Target &T, Helpers &Shared)
      : F(F), T(T), Shared(Shared) {}

  /// Lets the back end overlay the arrays that are used in one block only.
  void markLifetimes();

private:
  friend class Emitter;
  struct Home {
    llvm::Value *Array;
    unsigned Words;
  };

  llvm::Function &F;
  const Target &T;
  Helpers &Shared;
  llvm::SmallVector<llvm::AllocaInst *> Arrays;
  /// An array that is written where a value is defined, and nowhere else.
  llvm::DenseMap<llvm::Value *, Home> Homes;
};

class Emitter : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  Emitter(Frame &Owner, llvm::Instruction *Before);

  Frame &frame() const { return Owner; }
  const llvm::Function &function() const { return Owner.F; }
  const Target &target() const { return Owner.T; }
  const unsigned WordBits;

  // Numbers in values. Nothing here branches.

  unsigned wordsOf(const Value *V) const;
  llvm::IntegerType *wordsTy(unsigned Words) {
    return getIntNTy(Words * WordBits);
  }
  Value *number(const BigInt &X, unsigned Words = 1);
  /// Zero-extends or truncates.
  Value *fit(Value *V, unsigned Words) {
    return CreateZExtOrTrunc(V, wordsTy(Words));
  }
  Value *slice(Value *V, unsigned FirstWord, unsigned Words);
  Value *join(Value *Low, Value *High);
  Value *bit(Value *V, unsigned Position);
  /// \p V, which is a divisor's length or parity. A secret divisor gets this
  /// far only if those are fixed.
  Value *disclose(Value *V);
  /// Shifts by a variable amount, with no routine.
  Value *shift(llvm::Instruction::BinaryOps Direction, Value *V, Value *Amount);
  /// \p Y has no more words than \p X.
  Value *less(Value *X, Value *Y);
  Value *choose(Value *Bit, Value *IfSet, Value *IfClear);
  /// The low \p Words of a sum of terms, from a Plain kernel.
  Value *kernel(unsigned Words, llvm::ArrayRef<Term> Terms,
                llvm::ArrayRef<Value *> Operands);
  /// The low \p Words of X * Y plus the addends.
  Value *multiply(unsigned Words, Value *X, Value *Y,
                  llvm::ArrayRef<Value *> Addends = {});
  /// A result as long as \p X, and the i1 carry or borrow out of it.
  std::pair<Value *, Value *> add(Value *X, Value *Y, Value *Carry = nullptr);
  std::pair<Value *, Value *> subtract(Value *X, Value *Y,
                                       Value *Borrow = nullptr);
  /// Rounds a count up, with no divide instruction at any optimisation level.
  Value *divideCount(Value *Count, unsigned By);

  // Numbers in arrays. Offsets and counts are words.

  Value *allocate(unsigned Words);
  Value *at(Value *Array, Value *Index, unsigned Stride = 1);
  Value *at(Value *Array, unsigned Index) { return at(Array, number(Index)); }
  Value *load(Value *Array, unsigned Words = 1);
  void store(Value *Array, Value *V);
  /// Zeroes elements [Begin, End) of \p Stride words each.
  void clear(Value *Array, Value *Begin, Value *End, unsigned Stride = 1);
  /// A read-only array of at least \p Words that holds \p V.
  Value *arrayOf(Value *V, unsigned Words);
  /// The number in \p Array, which must be below 2^Bits. Nothing else
  /// may write to the array, so that arrayOf() can return it.
  Value *result(Value *Array, unsigned Words, unsigned Bits);

  // Control flow, which must never depend on a secret.

  /// Runs \p Body for each index in [Begin, End). It updates the state.
  Values loop(Value *Begin, Value *End, Values State,
              llvm::function_ref<void(Value *Index, Values &State)> Body);
  void loop(Value *Begin, Value *End,
            llvm::function_ref<void(Value *Index)> Body);
  /// The arms both return a value or both return null. \p Likely is laid out
  /// as the common case.
  Value *branch(Value *Condition, llvm::function_ref<Value *()> Likely,
                llvm::function_ref<Value *()> Unlikely);
  void when(Value *Condition, llvm::function_ref<void()> Body);
  /// Calls an internal function, which \p Body defines on first use. The name
  /// must settle the body.
  void callHelper(const llvm::Twine &Name, llvm::ArrayRef<Value *> Arguments,
                  llvm::function_ref<void(Emitter &, const Values &)> Body);

private:
  unsigned branchFreeWords(const Value *V) const;
  bool isBigEndian() const;
  Value *lowestAddress(Value *Array, unsigned Words);
  Value *constantArray(llvm::Constant *C);
  std::pair<Value *, Value *> addSigned(int Sign, Value *X, Value *Y,
                                        Value *Carry);

  Frame &Owner;
};

/// The narrowest existing value that equals \p V as an unsigned integer.
llvm::Value *stripZeroExtensions(llvm::Value *V);
/// \p V without the leading bits that are known to be zero.
llvm::Value *narrow(Emitter &B, llvm::Value *V);
} // namespace modfold::dynamic

#endif
