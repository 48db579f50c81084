#include "modfold/Lower/RunTime/Product.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold::dynamic {

Value *addRow(Emitter &B, Value *Sum, const TiledArray &X, Value *First,
              Value *Factor, Value *Carry) {
  unsigned Low = X.TileWords, High = B.wordsOf(Factor);
  // (P - 1)(Q - 1) + (P - 1) + (Q - 1) = PQ - 1, so no step overflows.
  auto Step = [&](Value *I, Values &State) {
    Value *Place = B.at(Sum, I, Low);
    Value *Tile = X.tile(B, I);
    // The first addend starts the total, so the carry stays in registers.
    Value *Total =
        B.multiply(Low + High, Tile, Factor, {State[0], B.load(Place, Low)});
    B.store(Place, B.fit(Total, Low));
    State[0] = B.slice(Total, Low, High);
  };
  return B.loop(First, X.Tiles, {Carry}, Step)[0];
}

/// Adds each product of two different tiles once, then doubles the sum while
/// adding the squares of the tiles.
static void squareArray(Emitter &B, Value *Out, const TiledArray &X) {
  unsigned Words = X.TileWords;
  Value *Zero = B.number(0);
  B.clear(Out, Zero, X.Tiles, Words);
  B.loop(Zero, X.Tiles, [&](Value *I) {
    Value *Row = B.at(Out, I, Words), *Next = B.CreateAdd(I, B.number(1));
    Value *Carry = addRow(B, Row, X, Next, X.tile(B, I), B.number(0, Words));
    B.store(B.at(Row, X.Tiles, Words), Carry);
  });

  Type *CarryTy = B.getIntNTy(2);
  B.loop(Zero, X.Tiles, {Constant::getNullValue(CarryTy)},
         [&](Value *I, Values &Carry) {
           Value *Place = B.at(Out, I, 2 * Words);
           Value *Total =
               B.kernel(2 * Words + 1, {{1, {0, 0}}, {2, {1}}, {1, {2}}},
                        {X.tile(B, I), B.load(Place, 2 * Words), Carry[0]});
           B.store(Place, B.fit(Total, 2 * Words));
           Carry[0] = B.CreateTrunc(B.slice(Total, 2 * Words, 1), CarryTy);
         });
}

void multiplyArrays(Emitter &B, Value *Out, const TiledArray &X,
                    const TiledArray &Y, std::optional<unsigned> WantedWords) {
  if (X.Array == Y.Array && !WantedWords)
    return squareArray(B, Out, X);

  Value *Zero = B.number(0);
  B.clear(Out, Zero, X.Tiles, X.TileWords);
  B.loop(Zero, Y.Tiles, [&](Value *I) {
    TiledArray Part = X;
    if (WantedWords) {
      Value *Left = B.CreateSub(B.number(*WantedWords),
                                B.CreateMul(I, B.number(Y.TileWords)));
      Part.Tiles = B.CreateBinaryIntrinsic(Intrinsic::umin, X.Tiles,
                                           B.divideCount(Left, X.TileWords));
    }
    Value *Row = B.at(Out, I, Y.TileWords);
    Value *Carry =
        addRow(B, Row, Part, Zero, Y.tile(B, I), B.number(0, Y.TileWords));
    B.store(B.at(Row, Part.Tiles, X.TileWords), Carry);
  });
}

Value *multiplyInLoops(Emitter &B, Value *X, Value *Y, unsigned Bits) {
  bool Square = stripZeroExtensions(X) == stripZeroExtensions(Y);
  X = narrow(B, X);
  Y = Square ? X : narrow(B, Y);
  if (widthOf(X) < widthOf(Y))
    std::swap(X, Y);
  Tiling ShapeX(B.wordsOf(X)), ShapeY(B.wordsOf(Y));
  unsigned Words = ShapeX.words() + ShapeY.words();
  unsigned FullBits = widthOf(X) + widthOf(Y);
  std::optional<unsigned> Wanted;
  if (Bits < FullBits)
    Wanted = divideCeil(Bits, B.WordBits);

  std::string Name = (Square ? "square_" : "product_" + ShapeY.str() + "_") +
                     ShapeX.str() +
                     (Wanted ? "_low" + std::to_string(*Wanted) : "");
  Value *Out = B.allocate(Words);
  Values Arguments = {Out, B.arrayOf(X, ShapeX.words())};
  if (!Square)
    Arguments.push_back(B.arrayOf(Y, ShapeY.words()));
  B.callHelper(Name, Arguments, [&](Emitter &B, const Values &A) {
    multiplyArrays(B, A[0], {A[1], ShapeX.TileWords, B.number(ShapeX.Tiles)},
                   {A.back(), ShapeY.TileWords, B.number(ShapeY.Tiles)},
                   Wanted);
  });
  return Wanted ? B.CreateTrunc(B.load(Out, *Wanted), B.getIntNTy(Bits))
                : B.result(Out, Words, FullBits);
}

} // namespace modfold::dynamic
