#include "modfold/Kernel/WordModulus.h"
#include "modfold/Kernel/WordBuilder.h"

namespace modfold::word {

Program modularProgram(Modular Operation, unsigned WordBits) {
  Program P;
  P.WordBits = P.LimbBits = WordBits;
  Builder B(P);
  auto Operand = [&] { return B.operand(BigInt::ones(WordBits)).front(); };
  Word X = Operand(), Y = Operation == Modular::Remainder ? Zero : Operand();
  Word M = Operand();
  auto Subtract = [&](Word From, Word Amount) {
    auto [Difference, Borrow] = B.subtract(From, Amount);
    return B.select(Borrow, B.add(Difference, M).Low, Difference);
  };

  switch (Operation) {
  case Modular::Add:
    P.Result = {Subtract(X, B.subtract(M, Y).Low)};
    break;
  case Modular::Subtract:
    P.Result = {Subtract(X, Y)};
    break;
  case Modular::Remainder: {
    // Barrett's estimate is short by at most one.
    Word Quotient = B.multiply(X, Operand()).High;
    Word Rough = B.subtract(X, B.multiply(Quotient, M).Low).Low;
    auto [Less, Borrow] = B.subtract(Rough, M);
    P.Result = {B.select(Borrow, Rough, Less)};
    break;
  }
  case Modular::Product: {
    // Both products have the same low word, and high words below m.
    auto [Low, High] = B.multiply(X, Y);
    Word Digit = B.multiply(Low, Operand()).Low;
    P.Result = {Subtract(High, B.multiply(Digit, M).High)};
    break;
  }
  }
  return P;
}

} // namespace modfold::word
