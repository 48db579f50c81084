// One reduction serves every modulus. A column that lies outside the limbs, at
// 2^P, is multiplied by the constant 2^P mod M and added back in. For 2^n - c
// each such constant has one small limb, which makes this Crandall's fold.
// Montgomery's division by R puts columns at negative P; their constants are
// inverses, and unlike his quotient digits they do not wait for each other.

#include "modfold/Kernel/LaneBuilder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace modfold::lanes {

/// A layout that needs more passes has too little room above its modulus.
static constexpr unsigned MaxPasses = 7;

BigInt divideByPowerOfTwo(BigInt X, unsigned Exponent, const BigInt &M) {
  if (!Exponent)
    return X % M;
  // Adds the multiple of M that makes X divisible, a word at a time.
  uint64_t Inverse =
      APInt(64, M.lowWord()).multiplicativeInverse().getZExtValue();
  for (unsigned Step = 0; Exponent; Exponent -= Step) {
    Step = std::min(Exponent, 64U);
    X = (X + BigInt(-Inverse * X.lowWord()) * M) >> Step;
  }
  return X % M;
}

SmallVector<BigInt> splitLimbs(BigInt X, const LaneLayout &Layout) {
  SmallVector<BigInt> Limbs;
  for (; Limbs.size() + 1 < Layout.Limbs; X = X >> Layout.Radix)
    Limbs.push_back(X.low(Layout.Radix));
  Limbs.push_back(X);
  return Limbs;
}

LaneValue &ColumnSum::at(int Position) {
  return Columns.try_emplace(Position, B.zero()).first->second;
}

LaneValue ColumnSum::take(int Position) {
  LaneValue X = at(Position);
  Columns.erase(Position);
  return X;
}

bool ColumnSum::isOutside(int Position) const {
  return Position < 0 || Position >= int(Layout.Limbs * Layout.Radix);
}

void ColumnSum::add(LaneValue X, int Position) {
  if (X != B.zero())
    at(Position) = B.add(at(Position), X);
}

void ColumnSum::addProduct(LaneValue X, LaneValue Y, int Position) {
  if (Layout.isFused())
    B.addProduct(at(Position), at(Position + FusedBits), X, Y);
  else
    add(B.multiply(X, Y), Position);
}

/// Moves every value to a multiple of the radix, splitting any that would grow
/// too long.
void ColumnSum::align() {
  int Radix = Layout.Radix;
  for (auto [Position, X] : std::exchange(Columns, {})) {
    int Shift = (Position % Radix + Radix) % Radix, Column = Position - Shift;
    if (Shift && Shift + B.max(X).bits() > LooseBits) {
      add(B.high(X, Radix - Shift), Column + Radix);
      X = B.low(X, Radix - Shift);
    }
    add(B.shiftLeft(X, Shift), Column);
  }
}

/// Brings the columns in [From, To) down to \p Bits bits. Each hands on only
/// its own high part, so no carry waits for another.
void ColumnSum::carry(int From, int To, unsigned Bits) {
  LaneValue Carry = B.zero();
  int Position = From;
  for (; Position < To; Position += Layout.Radix) {
    LaneValue X = take(Position), Next = B.zero();
    if ((B.max(X) + B.max(Carry)).bits() > Bits) {
      Next = B.high(X, Layout.Radix);
      X = B.low(X, Layout.Radix);
    }
    add(B.add(X, Carry), Position);
    Carry = Next;
  }
  add(Carry, Position);
}

/// The limbs of 2^Position mod M.
SmallVector<BigInt> ColumnSum::residueLimbs(int Position) const {
  const BigInt &M = Layout.Modulus;
  return splitLimbs(Position < 0 ? divideByPowerOfTwo(1, -Position, M)
                                 : BigInt::powerOfTwo(Position) % M,
                    Layout);
}

static const BigInt &greatest(ArrayRef<BigInt> Limbs) {
  return *std::max_element(Limbs.begin(), Limbs.end());
}

void ColumnSum::addMultiple(LaneValue X, ArrayRef<BigInt> Limbs) {
  for (auto [I, Limb] : enumerate(Limbs)) {
    if (Limb.isZero())
      continue;
    LaneValue Factor = B.constant(Limb);
    bool IsShift = Limb.isPowerOfTwo() && (B.max(X) * Limb).bits() < LooseBits;
    if (IsShift || B.max(X).bits() > Layout.MultiplierBits)
      add(B.multiply(X, Factor), I * Layout.Radix);
    else
      addProduct(X, Factor, I * Layout.Radix);
  }
}

void ColumnSum::foldOutside() {
  std::map<int, SmallVector<BigInt>> Residues;
  bool FitsUncarried = true;
  for (auto [Position, X] : Columns)
    if (isOutside(Position)) {
      Residues[Position] = residueLimbs(Position);
      FitsUncarried &=
          (B.max(X) * greatest(Residues[Position])).bits() <= LooseBits;
    }
  if (!FitsUncarried) {
    int Lowest = Columns.begin()->first, Highest = Columns.rbegin()->first;
    carry(Lowest, 0, FusedBits);
    carry(Layout.Limbs * Layout.Radix, Highest + 1, FusedBits);
  }
  for (auto [Position, X] : std::map(Columns))
    if (isOutside(Position)) {
      auto Known = Residues.find(Position);
      addMultiple(take(Position), Known != Residues.end()
                                      ? Known->second
                                      : residueLimbs(Position));
    }
}

/// The same where a column fills its word. Each half is a factor as it stands.
void ColumnSum::foldHalves() {
  int End = Layout.Limbs * Layout.Radix;
  if (Columns.begin()->first >= 0 && Columns.rbegin()->first < End)
    carry(End - Layout.Radix, End, Layout.Radix);
  for (auto [Position, X] : std::map(Columns))
    if (isOutside(Position)) {
      addMultiple(B.low(take(Position), HalfWordBits), residueLimbs(Position));
      addMultiple(B.high(X, HalfWordBits),
                  residueLimbs(Position + HalfWordBits));
    }
}

/// Folds all that lies above the layout's top bits, as one value.
void ColumnSum::foldTop(unsigned Bits) {
  int Top = (Layout.Limbs - 1) * Layout.Radix;
  LaneValue X = take(Top), Above = take(Top + Layout.Radix);
  LaneValue Excess = B.add(B.high(X, Layout.TopBits),
                           B.shiftLeft(Above, Layout.Radix - Layout.TopBits));
  add(B.low(X, Layout.TopBits), Top);
  SmallVector<BigInt> Residue = residueLimbs(Top + Layout.TopBits);
  // Products this small fit beside a carried limb, so the two can overlap.
  if ((B.max(Excess) * greatest(Residue)).bits() < Layout.Radix)
    carry(0, Top, Bits);
  addMultiple(Excess, Residue);
}

LaneLimbs ColumnSum::reduce(unsigned Bits, unsigned TopBits) {
  int Radix = Layout.Radix, Top = (Layout.Limbs - 1) * Radix;
  auto Max = [&](int Position) {
    auto Column = Columns.find(Position);
    return Column == Columns.end() ? 0 : B.max(Column->second);
  };
  auto IsTooLong = [&](auto Column) { return Max(Column.first).bits() > Bits; };
  for (unsigned Pass = 0;; ++Pass) {
    align();
    bool IsSpread = !Columns.empty() && (Columns.begin()->first < 0 ||
                                         Columns.rbegin()->first > Top + Radix);
    BigInt Above = Max(Top + Radix), Carry = Max(Top - Radix) >> Radix;
    BigInt Excess = ((Above << Radix) + Max(Top)) >> Layout.TopBits;
    if (Pass == MaxPasses || B.failed()) {
      B.giveUp();
      break;
    }
    if (IsSpread || Excess.bits() > Layout.MultiplierBits)
      Layout.isFused() ? foldOutside() : foldHalves();
    else if (!Above.isZero() || Max(Top).bits() > TopBits ||
             (any_of(Columns, IsTooLong) &&
              (Max(Top) + Carry).bits() > TopBits))
      foldTop(Bits);
    else if (any_of(Columns, IsTooLong))
      carry(0, Top, Bits);
    else
      break;
  }
  LaneLimbs Limbs;
  for (int Position = 0; Position <= Top; Position += Radix)
    Limbs.push_back(take(Position));
  return Limbs;
}

} // namespace modfold::lanes
