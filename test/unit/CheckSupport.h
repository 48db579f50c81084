// Specifications for the checker's tests, and an oracle in machine integers.

#ifndef MODFOLD_TEST_UNIT_CHECKSUPPORT_H
#define MODFOLD_TEST_UNIT_CHECKSUPPORT_H

#include "modfold/Check/Check.h"
#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/ReducedRadix.h"

namespace modfold::test {

constexpr Strategy Strategies[] = {Strategy::Plain, Strategy::Crandall,
                                   Strategy::Solinas, Strategy::Montgomery,
                                   Strategy::Barrett};

/// Every word program for a recipe on limbs of \p Bits.
inline std::vector<word::Program> representations(const Recipe &R,
                                                  unsigned Bits) {
  std::vector<word::Program> Programs;
  for (Scanning Order :
       {Scanning::Columns, Scanning::Rows, Scanning::InterleavedRows,
        Scanning::FusedRows, Scanning::PairedRows})
    Programs.push_back(fullRadix(R, Bits, Order));
  if (Bits <= 60)
    Programs.push_back(reducedRadix(R, Bits == 57 ? 64 : Bits + 4, Bits));
  return Programs;
}

/// The usual shapes of kernel for one modulus, each with at most a few thousand
/// inputs. Products take moduli of up to 7 bits.
inline std::vector<KernelSpec> smallSpecs(Strategy Method, int64_t M,
                                          unsigned LimbBits) {
  if (obstacle(Method, M))
    return {};
  bool OverR = Method == Strategy::Montgomery;
  unsigned RBits = llvm::alignTo(BigInt(M).bits(), LimbBits);
  std::vector<KernelSpec> Specs;
  auto Add = [&](const llvm::SmallVector<Term, 2> &Terms,
                 const llvm::SmallVector<BigInt, 2> &Max, int64_t Limit) {
    Specs.push_back({Method, M, OverR ? RBits : 0, Max, Terms, Limit});
  };
  Add({{1, {0, 0}, OverR}}, {4 * M - 1}, M - 1);
  Add({{1, {0}, OverR}}, {4095}, M - 1);
  Add({{M / 3 + 1, {0}, OverR}, {-5, {}}}, {2 * M}, 2 * M - 1);
  if (M < 128) {
    Add({{1, {0, 1}, OverR}}, {M - 1, M / 2}, M - 1);
    Add({{1, {0, 1}, OverR}}, {M + 2, 17}, 2 * M - 1);
    Add({{1, {0}}, {-1, {1}}}, {17, M - 1}, M - 1);
    Add({{3, {0, 0}, OverR}, {-1, {0, 1}, OverR}, {2, {1}}}, {M - 1, 11},
        3 * M);
  }
  if (Method == Strategy::Barrett) {
    Add({{1, {0}}}, {4095}, 4095 / M);
    Specs.back().Quotient = true;
  }
  return Specs;
}

/// Whether \p Holds is true of every choice of operands.
inline bool
forAllOperands(const KernelSpec &Spec,
               llvm::function_ref<bool(llvm::ArrayRef<BigInt>)> Holds) {
  llvm::SmallVector<BigInt> Operands(Spec.OperandMax.size());
  while (Holds(Operands)) {
    unsigned I = 0;
    for (; I < Operands.size() && Operands[I] == Spec.OperandMax[I]; ++I)
      Operands[I] = 0;
    if (I == Operands.size())
      return true;
    Operands[I] += 1;
  }
  return false;
}

/// For specifications whose sums fit in 63 bits when multiplied by R.
inline bool isRight(const KernelSpec &Spec, llvm::ArrayRef<BigInt> Operands,
                    const BigInt &Result) {
  if (Result.isNegative() || Result > Spec.Limit)
    return false;
  auto Small = [](const BigInt &X) { return int64_t(X.lowWord()); };
  int64_t R = int64_t(1) << Spec.RBits, M = Small(Spec.Modulus), Sum = 0;
  for (const Term &T : Spec.Terms) {
    int64_t Product = Small(T.Coefficient) * (T.OverR ? 1 : R);
    for (unsigned Factor : T.Factors)
      Product *= Small(Operands[Factor]);
    Sum += Product;
  }
  return Spec.Quotient ? Small(Result) == Sum / M
                       : (Small(Result) * R - Sum) % M == 0;
}

/// Whether \p P is right for all operands, and keeps every word in bounds.
inline bool isRight(const KernelSpec &Spec, const word::Program &P) {
  return forAllOperands(Spec, [&](llvm::ArrayRef<BigInt> Operands) {
    std::vector<uint64_t> Words = P.trace(Operands);
    for (word::Word W = 0; W < Words.size(); ++W)
      if (Words[W] > P.max(W))
        return false;
    int64_t Result = 0;
    for (word::Word Limb : llvm::reverse(P.Result))
      Result = (Result << P.LimbBits) + Words[Limb];
    return isRight(Spec, Operands, Result);
  });
}

} // namespace modfold::test

#endif
