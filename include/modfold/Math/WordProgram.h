// A straight-line program on unsigned machine words, with a bound on each.

#ifndef MODFOLD_MATH_WORDPROGRAM_H
#define MODFOLD_MATH_WORDPROGRAM_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include <array>
#include <vector>

namespace modfold::word {

/// An index into Program::Words. A carry is a word like any other, and a word
/// has one definition.
using Word = unsigned;
/// The constant 0, which also fills the unused places of an operation.
constexpr Word Zero = 0;
/// Lowest word first. Missing high words are zero.
using Number = llvm::SmallVector<Word, 10>;

struct WordInfo {
  /// The word lies in [0, Max].
  uint64_t Max = 0;
  /// Whether it always equals Max.
  bool IsConstant = false;
};

/// Each is an exact equation on the inputs a, b, c, d. B is 2^WordBits, and k
/// is Operation::Shift, with 0 < k < WordBits.
enum class Opcode : uint8_t {
  /// Low + B * High = a + b + c, where c is 0 or 1.
  Add,
  /// Low - B * High = a - b - c, where c is 0 or 1.
  Subtract,
  /// Low + B * High = a * b + c + d.
  Multiply,
  /// Low = a - 2^k * (a >> k).
  LowBits,
  /// Low = (a >> k) + (B / 2^k) * (b - 2^k * (b >> k)): one word of the pair
  /// b:a shifted right. With a zero input it is a plain shift.
  Extract,
  /// Low = c * a + (1 - c) * b, where c is 0 or 1.
  Select,
  /// Low + 2^k * High = a * b + c + 2^k * d, where High = d + (a * b >> k).
  /// Here b is below 2^k, a is below B / 2, and neither output overflows.
  MultiplyLimbs,
  /// The rest read words as polynomials over GF(2). Low = a + b.
  ExclusiveOr,
  /// Low + B * High = a * b.
  MultiplyCarryless,
  /// Low = a * b modulo B + c, where c is a constant.
  MultiplyInField,
};

struct Operation {
  Opcode Op = Opcode::Add;
  std::array<Word, 4> In = {};
  /// Fresh words. High is Zero for the opcodes that define only Low.
  Word Low = Zero, High = Zero;
  unsigned Shift = 0;

  /// The recipe step that this helps to compute. Steps come in order.
  unsigned Step = 0;
  /// A hint that explains bounds. The additions and multiplications that build
  /// one running total share a nonzero Total, and Low stands at word Column of
  /// it. Add up their equations so far, each times B^Column: what is left on
  /// the output side is not negative, so no word there exceeds the maximum of
  /// the input side divided by its own weight.
  unsigned Total = 0, Column = 0;
};

/// About one unit for each machine instruction, beyond the first of an
/// operation.
struct Prices {
  /// The high half of a product, and each word that is added to it.
  unsigned HighHalf = 1, Addend = 2;
  /// Each carry into or out of an addition, and one that is used as a number.
  unsigned Carry = 0, CarryAsNumber = 1;
  unsigned Select = 1, LimbProduct = 1;
  /// What a select costs on top, if it chooses between a word and zero.
  unsigned Mask = 0;
  unsigned LowHalf = 0, Carryless = 2;
  /// A shift across two words, if there are more than two.
  unsigned FunnelInRun = 2;
};

/// A word's bound follows from its operation's inputs, from its running total,
/// or, once a step is complete, from the range of a value that it is a limb of.
/// A word whose bound is 0 is replaced by Zero in later operations.
///
/// A step's words meet its equation modulo 2^(n * LimbBits), where n limbs hold
/// the step's left side at its maximum, so carries out of the top are dropped
/// freely. The low words that a Montgomery step cancels are computed and left
/// unused.
struct Program {
  unsigned WordBits = 64;
  std::vector<WordInfo> Words = {{0, true}};
  /// Includes dead operations, so that every step is complete.
  std::vector<Operation> Operations;
  /// Just enough limbs for their maxima: none for 0.
  llvm::SmallVector<Number, 2> Operands;
  Number Result;

  /// The limbs of each recipe value: limb i has weight 2^(i * LimbBits).
  std::vector<Number> Values;
  unsigned LimbBits = 64;

  uint64_t max(Word W) const { return Words[W].Max; }
  bool isConstant(Word W) const { return Words[W].IsConstant; }

  /// The words that the result depends on. An operation is dead when neither of
  /// its outputs is among them, and Zero never is.
  llvm::BitVector liveWords() const;
  /// Of the live operations.
  unsigned cost(const Prices &Each = {}) const;
  /// The value of every word. Bounds play no part in it.
  std::vector<uint64_t> trace(llvm::ArrayRef<BigInt> Arguments) const;
  BigInt run(llvm::ArrayRef<BigInt> Arguments) const;
  void print(llvm::raw_ostream &OS) const;
};

} // namespace modfold::word

#endif
