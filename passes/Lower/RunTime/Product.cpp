#include "modfold/Lower/RunTime/Product.h"

using namespace llvm;

namespace modfold::loops {

WordValues addRow(ArrayBuilder &W, Value *Sum, const TiledArray &X,
                  Value *First, const WordValues &Factor,
                  const WordValues &Carry) {
  unsigned Low = X.TileWords;
  // (P - 1)(Q - 1) + (P - 1) + (Q - 1) = PQ - 1, so no step overflows.
  return W.loop(First, X.Tiles, Carry, [&](Value *I, WordValues &Carried) {
    Value *Place = W.at(Sum, I, Low);
    WordValues Tile = X.tile(W, I);
    // The first addend starts the total, so the carry stays in registers.
    WordValues Total = W.product(Low + Factor.size(), Tile, Factor,
                                 {Carried, W.load(Place, Low)});
    W.store(Place, ArrayRef(Total).take_front(Low));
    Carried.assign(Total.begin() + Low, Total.end());
  });
}

/// Extends a square by one tile at a time. With L the tiles below x, and P
/// their radix, (L + xP)^2 = L^2 + 2L xP + x^2 P^2.
static void squareArray(ArrayBuilder &W, Value *Out, const TiledArray &X) {
  unsigned Words = X.TileWords;
  Value *Twice = W.allocate(Words * X.MaxTiles);
  W.loop(W.Zero, X.Tiles, {W.Zero}, [&](Value *I, WordValues &Before) {
    WordValues Carry = addRow(W, W.at(Out, I, Words), {Twice, Words, I}, W.Zero,
                              X.tile(W, I), WordValues(Words, W.Zero));
    // The tiles of 2L lack its top bit.
    Value *HasTop = W.T.opaque(W.B, W.B.CreateAShr(Before[0], W.Bits - 1));
    WordValues Tile = X.tile(W, I), Missing, Doubled;
    for (Value *Word : Tile) {
      Missing.push_back(W.B.CreateAnd(Word, HasTop));
      Doubled.push_back(
          funnel(W.B, Word, std::exchange(Before[0], Word), W.Bits - 1));
    }
    W.store(W.at(Twice, I, Words), Doubled);
    Carry = W.sum(Words + 1, {{1, {0}}, {1, {1}}}, {Carry, Missing});
    W.store(W.at(Out, I, 2 * Words),
            W.sum(2 * Words, {{1, {0, 0}}, {1, {1}}}, {X.tile(W, I), Carry}));
  });
}

void multiplyArrays(ArrayBuilder &W, Value *Out, const TiledArray &X,
                    const TiledArray &Y, std::optional<unsigned> WantedWords) {
  if (X.Array == Y.Array && !WantedWords)
    return squareArray(W, Out, X);

  IRBuilderBase &B = W.B;
  W.clear(Out, W.Zero, X.Tiles, X.TileWords);
  W.loop(W.Zero, Y.Tiles, [&](Value *I) {
    TiledArray Part = X;
    if (WantedWords) {
      Value *Left = B.CreateSub(W.number(*WantedWords),
                                B.CreateMul(I, W.number(Y.TileWords)));
      Part.Tiles = B.CreateBinaryIntrinsic(Intrinsic::umin, X.Tiles,
                                           W.divideCount(Left, X.TileWords));
    }
    Value *Row = W.at(Out, I, Y.TileWords);
    WordValues Carry = addRow(W, Row, Part, W.Zero, Y.tile(W, I),
                              WordValues(Y.TileWords, W.Zero));
    W.store(W.at(Row, Part.Tiles, X.TileWords), Carry);
  });
}

void multiplyLong(ArrayBuilder &W, Value *Out, unsigned Words, Value *X,
                  Tiling ShapeX, Value *Y, Tiling ShapeY) {
  TiledArray Left{X, ShapeX.TileWords, W.number(ShapeX.Tiles), ShapeX.Tiles},
      Right{Y, ShapeY.TileWords, W.number(ShapeY.Tiles)};
  unsigned All = ShapeX.words() + ShapeY.words();
  if (Words == All)
    return multiplyArrays(W, Out, Left, Right);
  // The last tile of a row may reach past the result.
  Value *Work = W.allocate(All);
  multiplyArrays(W, Work, Left, Right, Words);
  W.loop(W.Zero, W.number(Words),
         [&](Value *I) { W.store(W.at(Out, I), W.word(Work, I)); });
}

} // namespace modfold::loops
