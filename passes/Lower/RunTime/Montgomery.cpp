#include "modfold/Lower/RunTime/Montgomery.h"

using namespace llvm;

namespace modfold::dynamic {

/// Up to this length, one multiplication by 1 / M modulo R has less latency
/// than a round for each word.
static constexpr unsigned MaxWholeInverseWords = 2;

Value *montgomeryInverse(Emitter &B, Value *M) {
  // 3M xor 2 is right to five bits, and Newton's step doubles that.
  Value *Low = B.fit(M, 1);
  Value *X = B.CreateXor(B.CreateMul(Low, B.number(3)), 2);
  for (unsigned Correct = 5; Correct < B.WordBits; Correct *= 2)
    X = B.CreateMul(X, B.CreateSub(B.number(2), B.CreateMul(Low, X)));

  // Digits of two words halve the rounds, each of which waits for the last.
  // Above four words the multiplier is the limit, and they only add work.
  unsigned N = B.wordsOf(M);
  if (N == 2 || N == 4) {
    Value *Error = B.multiply(2, B.fit(M, 2), X);
    X = B.multiply(2, X, B.CreateSub(B.number(2, 2), Error));
  }
  return N > MaxWholeInverseWords ? B.CreateNeg(X) : X;
}

/// Returns Q below R and the exact quotient (Low + Q * M) / R, which is at most
/// M. With digits below W the running value stays below R, since
/// R - 1 + (W - 1)(R - 1) < WR. Halves of a long tile stay in registers.
static std::pair<Value *, Value *> cancel(Emitter &B, Value *Low, Value *M,
                                          Value *Inverse,
                                          bool InHalves = false) {
  unsigned N = B.wordsOf(M);
  unsigned Step = InHalves ? N / 2 : B.wordsOf(Inverse);
  Value *Q = nullptr;
  for (unsigned Done = 0; Done < N; Done += Step) {
    Value *Digit = B.fit(Low, Step), *Carry;
    if (InHalves) {
      std::tie(Digit, Carry) = cancel(B, Digit, B.fit(M, Step), Inverse);
      Value *Upper = B.slice(M, Step, Step);
      Low = B.multiply(N, Upper, Digit, {Carry, B.slice(Low, Step, Step)});
    } else {
      Digit = B.multiply(Step, Digit, Inverse);
      Low = B.slice(B.multiply(N + Step, M, Digit, {Low}), Step, N);
    }
    Q = Q ? B.join(Q, Digit) : Digit;
  }
  return {Q, Low};
}

Value *addModulo(Emitter &B, Value *X, Value *Y, Value *M) {
  unsigned N = B.wordsOf(M);
  Value *Sum = B.kernel(N + 1, {{1, {0}}, {1, {1}}}, {X, Y});
  Value *Less = B.kernel(N, {{1, {0}}, {-1, {1}}}, {B.fit(Sum, N), M});
  return B.choose(B.less(Sum, M), B.fit(Sum, N), Less);
}

Value *subtractModulo(Emitter &B, Value *X, Value *Y, Value *M) {
  unsigned N = B.wordsOf(M);
  Value *Difference = B.kernel(N, {{1, {0}}, {-1, {1}}}, {X, Y});
  return B.choose(B.less(X, Y), B.CreateAdd(Difference, M), Difference);
}

Value *montgomeryReduce(Emitter &B, Value *T, Value *M, Value *Inverse) {
  unsigned N = B.wordsOf(M);
  Value *Low = B.fit(T, N), *High = B.slice(T, N, N);
  if (N > MaxWholeInverseWords)
    return addModulo(B, High, cancel(B, Low, M, Inverse).second, M);
  // T and Q * M have the same low half, and both high halves are below M.
  Value *Q = B.multiply(N, Low, Inverse);
  return subtractModulo(B, High, B.slice(B.multiply(2 * N, Q, M), N, N), M);
}

void addModulo(Emitter &B, Value *Out, Value *X, Value *Y, const TiledArray &M,
               Value *Scratch) {
  unsigned N = M.TileWords;
  Value *Zero = B.number(0);
  auto Tile = [&](Value *Array, Value *I) {
    return B.load(B.at(Array, I, N), N);
  };
  Values Flags = B.loop(
      Zero, M.Tiles, {B.getFalse(), B.getFalse()}, [&](Value *I, Values &In) {
        Value *Left = Tile(X, I);
        auto [Sum, Carry] = B.add(Left, Tile(Y, I), In[0]);
        B.store(B.at(Out, I, N), Sum);
        auto [Less, Borrow] = B.subtract(Sum, M.tile(B, I), In[1]);
        B.store(B.at(Scratch, I, N), Less);
        In = {Carry, Borrow};
      });
  // A sum that carries is below R + M, so its subtraction borrows.
  Value *BelowM = B.CreateXor(Flags[0], Flags[1]);
  B.loop(Zero, M.Tiles, [&](Value *I) {
    Value *Sum = Tile(Out, I);
    B.store(B.at(Out, I, N), B.choose(BelowM, Sum, Tile(Scratch, I)));
  });
}

void subtractModulo(Emitter &B, Value *Out, Value *X, Value *Y,
                    const TiledArray &M, Value *Scratch) {
  unsigned N = M.TileWords;
  B.loop(B.number(0), M.Tiles, {B.getFalse()}, [&](Value *I, Values &In) {
    Value *Tile = M.tile(B, I);
    auto [Negated, Borrow] = B.subtract(Tile, B.load(B.at(Y, I, N), N), In[0]);
    B.store(B.at(Scratch, I, N), Negated);
    In[0] = Borrow;
  });
  addModulo(B, Out, X, Scratch, M, Scratch);
}

void montgomeryReduce(Emitter &B, Value *Out, Value *T, const TiledArray &M,
                      Value *Inverse) {
  // Row I cancels tile I. Its carry belongs in the high half, which no later
  // row takes a digit from, so it waits in the cancelled tile.
  unsigned N = M.TileWords;
  B.loop(B.number(0), M.Tiles, [&](Value *I) {
    Value *Row = B.at(T, I, N), *Low = B.load(Row, N);
    auto [Q, Carry] = cancel(B, Low, M.tile(B, B.number(0)), Inverse,
                             /*InHalves=*/N == Tiling::MaxTileWords);
    B.store(Row, addRow(B, Row, M, B.number(1), Q, Carry));
  });
  addModulo(B, Out, B.at(T, M.Tiles, N), T, M, T);
}

} // namespace modfold::dynamic
