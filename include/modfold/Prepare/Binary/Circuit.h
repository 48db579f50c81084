// Integer code, bit by bit, as gates over GF(2). Each bit comes with a bound on
// its degree as a polynomial in the inputs.

#ifndef MODFOLD_PREPARE_BINARY_CIRCUIT_H
#define MODFOLD_PREPARE_BINARY_CIRCUIT_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/ArrayRef.h"
#include <vector>

namespace llvm {
class Instruction;
} // namespace llvm

namespace modfold::binary {

/// Twice the number of a gate, plus one for its complement.
using Bit = uint32_t;
constexpr Bit False = 0, True = 1;
/// Lowest first.
using Bits = std::vector<Bit>;

class Circuit {
public:
  static Bits constant(const llvm::APInt &X);
  static std::optional<llvm::APInt> valueOf(const Bits &X);
  /// Inputs are numbered in the order in which they are made.
  Bits input(unsigned Width);
  /// Nothing for an instruction that has no small circuit, or gives poison.
  std::optional<Bits> apply(const llvm::Instruction &I,
                            llvm::ArrayRef<const Bits *> Operands);

  size_t size() const { return Gates.size(); }
  /// Three stands for any higher degree too.
  unsigned degree(Bit X) const { return Gates[X / 2].Degree; }
  /// Whether \p Later is plainly \p Earlier when all of \p Zeros are false.
  bool agreeIfZero(Bit Earlier, Bit Later, llvm::ArrayRef<Bit> Zeros) const;
  /// For each input, how many of its low bits \p Output depends on.
  llvm::SmallVector<unsigned, 2> widthsBehind(const Bits &Output) const;

  /// One value for each input.
  using Sample = llvm::SmallVector<BigInt, 2>;
  std::vector<BigInt> run(const Bits &Output,
                          llvm::ArrayRef<Sample> Samples) const;

private:
  struct Gate {
    enum : uint8_t { Input, Xor, And } Is;
    uint8_t Degree;
    /// For an input, its number and the place of the bit.
    Bit Left, Right;
  };

  Bit append(const Gate &G);
  Bit exclusiveOr(Bit X, Bit Y);
  Bit both(Bit X, Bit Y);
  Bit either(Bit X, Bit Y) { return both(X ^ 1, Y ^ 1) ^ 1; }
  Bit choose(Bit Condition, Bit IfTrue, Bit IfFalse);
  /// The carry comes last.
  Bits add(const Bits &X, const Bits &Y, bool Subtracts);
  std::optional<Bits> multiply(const Bits &X, const Bits &Y);
  Bit compare(unsigned Predicate, Bits X, Bits Y);

  std::vector<Gate> Gates = {{Gate::Xor, 0, False, False}};
  unsigned Inputs = 0;
};

} // namespace modfold::binary

#endif
