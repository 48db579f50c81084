#include "modfold/Lower/RunTime/Montgomery.h"
#include "modfold/Kernel/LaneField.h"
#include "modfold/Lower/Lanes/Long.h"

using namespace llvm;

namespace modfold::loops {

using List = WordBuilder::List;

/// R is the least power of 2^Unit that has room for the words in use, and in
/// lanes for one bit more.
static unsigned radixUnit(const Function &F, Tiling Shape) {
  return fillsLanes(F, Shape.words())
             ? lanes::FusedBits
             : Shape.TileWords * Target::of(F).wordBits();
}

unsigned radixBits(const Function &F, Tiling Shape, unsigned Length) {
  return alignTo(Length * Target::of(F).wordBits() +
                     fillsLanes(F, Shape.words()),
                 radixUnit(F, Shape));
}

static Value *limbsIn(ArrayBuilder &W, const DivisorTable &Table) {
  Value *Bits = W.B.CreateMul(Table.words(W), W.number(W.Bits));
  return W.divideCount(W.B.CreateAdd(Bits, W.number(1)), lanes::FusedBits);
}

static bool usesVectors(ArrayBuilder &W, Tiling Shape) {
  return fillsLanes(*W.B.GetInsertBlock()->getParent(), Shape.words());
}

static Value *parityOf(ArrayBuilder &W, Value *M) {
  return disclose(W.B, W.B.CreateAnd(W.word(M, W.Zero), 1));
}

void squareRadix(ArrayBuilder &W, Value *Out, Value *M,
                 const DivisorTable &Table) {
  IRBuilderBase &B = W.B;
  Value *Units =
      usesVectors(W, Table.Shape) ? limbsIn(W, Table) : Table.tiles(W);
  Value *Twice = B.CreateMul(
      Units,
      W.number(2L * radixUnit(*B.GetInsertBlock()->getParent(), Table.Shape)));
  Value *Length =
      B.CreateAdd(B.CreateLShr(Twice, Log2_32(W.Bits)), W.number(1));
  Value *Exponent = B.CreateMul(Twice, parityOf(W, M));
  // R exceeds the padded modulus by less than a word.
  unsigned MaxLength = 2 * Table.Shape.words() + 2;
  Value *Power = W.allocate(MaxLength);
  W.clear(Power, W.Zero, Length);
  Value *Bit = B.CreateShl(W.number(1), B.CreateAnd(Exponent, W.Bits - 1));
  W.store(W.at(Power, B.CreateLShr(Exponent, Log2_32(W.Bits))), Bit);
  Table.divide(W, nullptr, Out, Power, Length, MaxLength);
}

/// For tiles, returns Q below R and the exact quotient (Low + Q * M) / R, which
/// is at most M. With digits below W the running value stays below R, since
/// R - 1 + (W - 1)(R - 1) < WR. Halves of a long tile stay in registers.
static std::pair<WordValues, WordValues> cancel(ArrayBuilder &W, WordValues Low,
                                                List M, Value *Inverse) {
  size_t N = M.size(), Step = N == MaxTileWords ? N / 2 : 1;
  WordValues Q;
  while (Q.size() < N) {
    WordValues Digit(List(Low).take_front(Step)), Carry;
    if (Step > 1) {
      std::tie(Digit, Carry) = cancel(W, Digit, M.take_front(Step), Inverse);
      Low = W.product(N, M.drop_front(Step), Digit,
                      {Carry, WordValues(drop_begin(Low, Step))});
    } else {
      Digit = {W.B.CreateMul(Digit[0], Inverse)};
      Low = W.product(N + 1, M, Digit, Low);
      Low.erase(Low.begin());
    }
    Q.append(Digit);
  }
  return {Q, Low};
}

/// Writes X + Y modulo M, for a sum below 2M. This destroys Y.
static void addModulo(ArrayBuilder &W, Value *Out, Value *X, Value *Y,
                      const TiledArray &M) {
  unsigned N = M.TileWords;
  auto Tile = [&](Value *Array, Value *I) {
    return W.load(W.at(Array, I, N), N);
  };
  WordValues Flags = W.loop(
      W.Zero, M.Tiles, {W.Zero, W.Zero}, [&](Value *I, WordValues &Carries) {
        WordValues Left = Tile(X, I);
        WordValues Sum = W.chain(Left, 1, Tile(Y, I), Carries[0]);
        W.store(W.at(Out, I, N), Sum);
        WordValues Less = W.chain(Sum, -1, M.tile(W, I), Carries[1]);
        W.store(W.at(Y, I, N), Less);
      });
  // A sum that carries is below R + M, so its subtraction borrows.
  Value *IsBelow = W.B.CreateXor(Flags[0], Flags[1]);
  W.loop(W.Zero, M.Tiles, [&](Value *I) {
    WordValues Sum = Tile(Out, I);
    Sum = W.T.select(W.B, IsBelow, Sum, Tile(Y, I));
    W.store(W.at(Out, I, N), Sum);
  });
}

/// Writes T / R modulo M, for T below M * R. This destroys T.
static void reduce(ArrayBuilder &W, Value *Out, Value *T, const TiledArray &M,
                   Value *Inverse) {
  // Row I cancels tile I. Its carry belongs in the high half, which no later
  // row takes a digit from, so it waits in the cancelled tile.
  unsigned N = M.TileWords;
  W.loop(W.Zero, M.Tiles, [&](Value *I) {
    Value *Row = W.at(T, I, N);
    WordValues Low = W.load(Row, N);
    auto [Q, Carry] = cancel(W, Low, M.tile(W, W.Zero), Inverse);
    W.store(Row, addRow(W, Row, M, W.number(1), Q, Carry));
  });
  addModulo(W, Out, W.at(T, M.Tiles, N), T, M);
}

/// f(out, product, modulus, table, inverse), which squares and products share.
static void defineReduce(ArrayBuilder &W, Tiling Shape, List Arguments) {
  Value *Out = Arguments[0], *Product = Arguments[1];
  DivisorTable Table = {Arguments[3], Shape};
  TiledArray M = {Arguments[2], Shape.TileWords, Table.tiles(W)};
  auto Divide = [&] {
    Table.divide(W, nullptr, Out, Product, W.B.CreateShl(Table.words(W), 1),
                 2 * Shape.words());
  };
  // The vectors have dealt with an odd modulus already.
  if (usesVectors(W, Shape))
    return Divide();
  W.branch(
      W.B.CreateIsNotNull(parityOf(W, M.Array)),
      [&] {
        reduce(W, Out, Product, M, W.word(Arguments[4], W.Zero));
        W.clear(Out, M.Tiles, W.number(Shape.Tiles), Shape.TileWords);
      },
      Divide);
}

void multiplyResidues(ArrayBuilder &W, Value *Out, Value *X, Value *Y, Value *M,
                      const DivisorTable &Table, Value *Inverse) {
  Tiling Shape = Table.Shape;
  auto InTiles = [&] {
    Value *Product = W.allocate(2 * Shape.words()), *Tiles = Table.tiles(W);
    multiplyArrays(W, Product, {X, Shape.TileWords, Tiles, Shape.Tiles},
                   {Y, Shape.TileWords, Tiles});
    W.call("reduce_" + Shape.str(), {Out, Product, M, Table.Array, Inverse},
           [&](ArrayBuilder &W, List Arguments) {
             defineReduce(W, Shape, Arguments);
           });
  };
  if (!usesVectors(W, Shape))
    return InTiles();
  W.branch(
      W.B.CreateIsNotNull(parityOf(W, M)),
      [&] {
        Value *Limbs = limbsIn(W, Table);
        multiplyInLanes(W, Out, X, Y, M, Shape.words(), Limbs,
                        W.word(Inverse, W.Zero));
      },
      InTiles);
}

} // namespace modfold::loops
