#include "modfold/Kernel/WordBuilder.h"

using namespace llvm;

namespace modfold::word {

using Double = __uint128_t;

unsigned Builder::wordsFor(const BigInt &Max) const {
  return divideCeil(Max.bits(), P.LimbBits);
}

BigInt Builder::max(ArrayRef<Word> N) const {
  APInt Bits(N.size() * P.WordBits + 1, 0);
  for (auto [Index, W] : enumerate(N))
    Bits.insertBits(P.max(W), Index * P.WordBits, P.WordBits);
  return BigInt::fromUnsigned(Bits);
}

Word Builder::newWord(uint64_t Max) {
  P.Words.push_back({Max, false});
  return P.Words.size() - 1;
}

Word Builder::constant(uint64_t Value) {
  assert(Value <= allOnes() && "a constant fits a word");
  Word &W = Constants[Value];
  if (Value && W == Zero) {
    W = newWord(Value);
    P.Words[W].IsConstant = true;
  }
  return W;
}

Number Builder::constantNumber(const BigInt &Value) {
  assert(!Value.isNegative() && "numbers in words are unsigned");
  Number N(wordsFor(Value));
  APInt Bits = Value.toAPInt(N.size() * P.WordBits + 1);
  for (auto [Index, W] : enumerate(N))
    W = constant(Bits.extractBitsAsZExtValue(P.LimbBits, Index * P.LimbBits));
  return N;
}

Number Builder::operand(const BigInt &Max) {
  Number N(wordsFor(Max));
  for (Word &W : N)
    W = newWord(maskTrailingOnes<uint64_t>(P.LimbBits));
  bound(N, Max);
  return P.Operands.emplace_back(N);
}

void Builder::bound(Number &N, const BigInt &Max) {
  unsigned Size = wordsFor(Max);
  N.resize(Size, Zero);
  if (Size && !P.isConstant(N.back())) {
    uint64_t &Top = P.Words[N.back()].Max;
    Top = std::min(Top, (Max >> (Size - 1) * P.LimbBits).lowWord());
  }
  while (!N.empty() && N.back() == Zero)
    N.pop_back();
}

Pair Builder::append(Opcode Op, std::array<Word, 4> In, uint64_t LowMax,
                     std::optional<uint64_t> HighMax, Place At,
                     unsigned Shift) {
  assert(all_of(In, [&](Word W) { return W < P.Words.size(); }) &&
         "a word is defined before it is used");
  Word Low = newWord(std::min(LowMax, At.LowMax));
  Word High = HighMax ? newWord(std::min(*HighMax, At.HighMax)) : Zero;
  P.Operations.push_back({Op, In, Low, High, Shift, Step, At.Total, At.Column});
  return {P.max(Low) ? Low : Zero, P.max(High) ? High : Zero};
}

Pair Builder::add(Word A, Word B, Word Carry, Place At) {
  if (A == Zero)
    std::swap(A, B);
  if (A == Zero)
    return {Carry};
  if (B == Zero && Carry == Zero)
    return {A};
  Double Max = Double(P.max(A)) + P.max(B) + P.max(Carry);
  return append(Opcode::Add, {A, B, Carry}, std::min<Double>(Max, allOnes()),
                Max >> P.WordBits, At);
}

Pair Builder::subtract(Word A, Word B, Word Borrow) {
  if (B == Zero && Borrow == Zero)
    return {A};
  bool Fits = P.isConstant(A) && Double(P.max(B)) + P.max(Borrow) <= P.max(A);
  return append(Opcode::Subtract, {A, B, Borrow}, Fits ? P.max(A) : allOnes(),
                !Fits);
}

Pair Builder::multiply(Word A, Word B, Word C, Word D, Place At) {
  if (P.isConstant(A))
    std::swap(A, B);
  if (A == Zero || B == Zero)
    return add(C, D, Zero, At);
  if (C == Zero)
    std::swap(C, D);
  if (D == Zero && P.isConstant(B) && P.max(B) == 1)
    return add(A, C, Zero, At);
  Double Max = Double(P.max(A)) * P.max(B) + P.max(C) + P.max(D);
  return append(Opcode::Multiply, {A, B, C, D},
                std::min<Double>(Max, allOnes()), Max >> P.WordBits, At);
}

Pair Builder::multiplyLimbs(Word A, Word B, Word C, Word D) {
  if (A == Zero || B == Zero)
    return {C, D};
  Double Max = Double(P.max(A)) * P.max(B);
  return append(Opcode::MultiplyLimbs, {A, B, C, D},
                std::min<Double>(Max, maskTrailingOnes<uint64_t>(P.LimbBits)) +
                    P.max(C),
                (Max >> P.LimbBits) + P.max(D), {}, P.LimbBits);
}

Word Builder::lowBits(Word A, unsigned Bits) {
  uint64_t Mask = maskTrailingOnes<uint64_t>(Bits);
  if (P.max(A) <= Mask)
    return A;
  if (!Bits)
    return Zero;
  return append(Opcode::LowBits, {A}, Mask, std::nullopt, {}, Bits).Low;
}

Word Builder::extract(Word Low, Word High, unsigned Shift) {
  assert(Shift < P.WordBits && "the result starts in the low word");
  if (!Shift)
    return Low;
  if (!(P.max(Low) >> Shift))
    Low = Zero;
  if (Low == Zero && High == Zero)
    return Zero;
  uint64_t Kept = std::min(P.max(High), maskTrailingOnes<uint64_t>(Shift));
  uint64_t Max = Kept << (P.WordBits - Shift) | P.max(Low) >> Shift;
  return append(Opcode::Extract, {Low, High}, Max, std::nullopt, {}, Shift).Low;
}

Word Builder::select(Word Condition, Word IfSet, Word IfClear) {
  assert(P.max(Condition) <= 1 && "a condition is a bit");
  if (Condition == Zero || IfSet == IfClear)
    return IfClear;
  if (P.isConstant(Condition))
    return IfSet;
  return append(Opcode::Select, {IfSet, IfClear, Condition},
                std::max(P.max(IfSet), P.max(IfClear)), std::nullopt)
      .Low;
}

Word Builder::exclusiveOr(Word A, Word B) {
  if (A == Zero || B == Zero || A == B)
    return A ^ B;
  uint64_t Max = maskTrailingOnes<uint64_t>(bit_width(P.max(A) | P.max(B)));
  return append(Opcode::ExclusiveOr, {A, B}, Max, std::nullopt).Low;
}

Pair Builder::multiplyCarryless(Word A, Word B) {
  if (A == Zero || B == Zero)
    return {};
  Double Max =
      (Double(1) << (bit_width(P.max(A)) + bit_width(P.max(B)) - 1)) - 1;
  return append(Opcode::MultiplyCarryless, {A, B},
                std::min<Double>(Max, allOnes()), Max >> P.WordBits);
}

Word Builder::multiplyInField(Word A, Word B, Word Tail) {
  return append(Opcode::MultiplyInField, {A, B, Tail}, allOnes(), std::nullopt)
      .Low;
}

} // namespace modfold::word
