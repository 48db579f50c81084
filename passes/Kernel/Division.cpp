#include "modfold/Kernel/Division.h"
#include "modfold/Kernel/WordBuilder.h"

using namespace llvm;

namespace modfold::word {

static Program blankProgram(unsigned WordBits) {
  Program P;
  P.WordBits = P.LimbBits = WordBits;
  return P;
}

Program reciprocalProgram(unsigned WordBits, unsigned Words) {
  Program P = blankProgram(WordBits);
  Builder B(P);
  Number D = B.operand(BigInt::ones(Words * WordBits));
  Word Top = D.back(), Next = Words == 2 ? D.front() : Zero;
  Word Ones = B.constant(B.allOnes());
  auto Not = [&](Word X) { return B.subtract(Ones, X).Low; };

  // With s = 1 - (Top + 1) / W, the reciprocal is (1 + s)(1 + s^2)(1 + s^4)...
  // The squares do not wait for the products, and every rounding is downwards.
  Word V = Not(Top), Power = V;
  for (unsigned Correct = 2; Correct < WordBits; Correct *= 2) {
    Power = B.multiply(Power, Power).High;
    Word Gain = B.multiply(V, Power).High;
    V = B.add(B.add(V, Power).Low, Gain).Low;
  }

  // W^3 - 1 - D (W + V) is below 24 D, so its leading bits give the last step.
  Pair Product = B.multiply(Top, V, B.multiply(Next, V).High, Next);
  Word Left = B.extract(Not(Product.Low), Not(B.add(Product.High, Top).Low),
                        WordBits - 5);
  Word Estimate =
      B.add(B.extract(V, Zero, WordBits - 6), B.constant(1 << 6)).Low;
  Pair Step = B.multiply(B.lowBits(Left, 10), Estimate);
  Word Last = B.extract(B.extract(Step.Low, Step.High, 6), Zero, 5);
  P.Result = {B.add(V, Last).Low};
  return P;
}

/// Returns the borrow.
static Word subtract(Builder &B, Number &X, ArrayRef<Word> Y) {
  Word Borrow = Zero;
  for (auto [Index, W] : enumerate(X)) {
    Pair Difference = B.subtract(W, Index < Y.size() ? Y[Index] : Zero, Borrow);
    W = Difference.Low;
    Borrow = Difference.High;
  }
  return Borrow;
}

Program digitProgram(unsigned WordBits, unsigned Words) {
  Program P = blankProgram(WordBits);
  Builder B(P);
  Number Left = B.operand(BigInt::ones((Words + 1) * WordBits));
  Number D = B.operand(BigInt::ones(Words * WordBits));
  Word V = B.operand(BigInt::ones(WordBits)).front();

  // Too small by at most two.
  Word Guess =
      B.add(B.multiply(V, Left[Words], Left[Words - 1]).High, Left[Words]).Low;
  Number Multiple = {Zero}, Double = {Zero};
  for (Word W : D) {
    Pair Product = B.multiply(W, Guess, Multiple.pop_back_val());
    Multiple.append({Product.Low, Product.High});
  }
  for (Word W : D) {
    Pair Sum = B.add(W, W, Double.pop_back_val());
    Double.append({Sum.Low, Sum.High});
  }
  subtract(B, Left, Multiple);
  Number Once = Left, Twice = Left;
  Word Below = subtract(B, Once, D), BelowTwice = subtract(B, Twice, Double);

  Word Missing =
      B.subtract(B.subtract(B.constant(2), Below).Low, BelowTwice).Low;
  auto [Quotient, Overflow] = B.add(Guess, Missing);
  for (unsigned Index : seq(Words))
    Once[Index] = B.select(BelowTwice, Once[Index], Twice[Index]);
  for (unsigned Index : seq(Words))
    P.Result.push_back(B.select(Below, Left[Index], Once[Index]));
  P.Result.push_back(
      Words == 1 ? Quotient
                 : B.select(Overflow, B.constant(B.allOnes()), Quotient));
  return P;
}

} // namespace modfold::word
