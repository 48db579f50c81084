// Integer code, bit by bit, as gates over GF(2). Each bit comes with a bound on
// its degree as a polynomial in the inputs.

#ifndef MODFOLD_PREPARE_BINARY_CIRCUIT_H
#define MODFOLD_PREPARE_BINARY_CIRCUIT_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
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

/// Some output bits as a polynomial in the input bits, of degree at most two. A
/// coefficient has one bit for each output.
class Expansion {
public:
  /// Zero stands for the constant 1.
  using Variable = unsigned;

  Variable variable(unsigned Input, unsigned Place) const {
    return Firsts[Input] + Place;
  }
  /// Of X * Y, which is X if they are the same. Null may stand for zero.
  const llvm::APInt *coefficient(Variable X, Variable Y) const;
  /// How many coefficients are not zero in these bits.
  size_t count(unsigned First, unsigned Bits) const;

private:
  friend class Circuit;
  void add(Variable X, Variable Y, const llvm::APInt &Coefficient);

  llvm::SmallVector<Variable> Firsts;
  llvm::DenseMap<std::pair<Variable, Variable>, llvm::APInt> Terms;
};

class Circuit {
public:
  static Bits constant(const llvm::APInt &X);
  static std::optional<llvm::APInt> valueOf(const Bits &X);
  /// Inputs are numbered in the order in which they are made.
  Bits input(unsigned Width);
  /// Nothing for an instruction that has no small circuit, or gives poison.
  std::optional<Bits> apply(const llvm::Instruction &I,
                            llvm::ArrayRef<const Bits *> Operands);

  Bit choose(Bit Condition, Bit IfTrue, Bit IfFalse);

  size_t size() const { return Gates.size(); }
  /// Three stands for any higher degree too.
  unsigned degree(Bit X) const { return Gates[X / 2].Degree; }
  /// Sorted sets of bits. If \p X is true, then all of one set are false.
  std::vector<Bits> zerosBehind(Bit X) const;
  /// Whether \p X is plainly false when all of \p Zeros are.
  bool vanishes(Bit X, llvm::ArrayRef<Bit> Zeros, unsigned Depth = 3) const;
  /// Whether \p Later is then plainly \p Earlier.
  bool agreeIfZero(Bit Earlier, Bit Later, llvm::ArrayRef<Bit> Zeros) const;
  /// For each input, how many of its low bits \p Output depends on.
  llvm::SmallVector<unsigned, 2> widthsBehind(const Bits &Output) const;

  /// No bit of \p Output has a degree above two. Nothing if it is far more work
  /// than a field's product.
  std::optional<Expansion> expand(const Bits &Output) const;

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
  /// The carry comes last.
  Bits add(const Bits &X, const Bits &Y, bool Subtracts);
  std::optional<Bits> multiply(const Bits &X, const Bits &Y);
  Bit compare(unsigned Predicate, Bits X, Bits Y);

  std::vector<Gate> Gates = {{Gate::Xor, 0, False, False}};
  unsigned Inputs = 0;
};

} // namespace modfold::binary

#endif
