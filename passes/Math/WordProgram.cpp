#include "modfold/Math/WordProgram.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold::word {

BitVector Program::liveWords() const {
  BitVector Live(Words.size());
  auto Use = [&](ArrayRef<Word> Used) {
    for (Word W : Used)
      if (W != Zero)
        Live.set(W);
  };
  Use(Result);
  for (const Operation &O : reverse(Operations))
    if (Live[O.Low] || Live[O.High])
      Use(O.In);
  return Live;
}

unsigned Program::cost(const Prices &Each) const {
  BitVector Live = liveWords(), InFlag(Words.size());
  unsigned Cost = 0, Funnels = 0;
  for (const Operation &O : Operations) {
    if (!Live[O.Low] && !Live[O.High])
      continue;
    auto [A, B, C, D] = O.In;
    // Using a carry as a number takes an instruction of its own.
    Cost += 1 + Each.CarryAsNumber * (InFlag[A] + InFlag[B]);
    switch (O.Op) {
    case Opcode::Add:
    case Opcode::Subtract:
      InFlag[O.High] = true;
      Cost += Each.Carry *
              ((C != Zero) + Live[O.High] + (C != Zero && Live[O.High]));
      break;
    case Opcode::Multiply:
      Cost += Each.LowHalf + Each.HighHalf * Live[O.High] +
              Each.Addend * ((C != Zero) + (D != Zero));
      break;
    case Opcode::Extract:
      Funnels += A != Zero && B != Zero;
      break;
    case Opcode::Select:
      Cost += Each.Select + Each.Mask * (B == Zero);
      break;
    case Opcode::MultiplyLimbs:
      Cost += Each.LimbProduct;
      break;
    case Opcode::MultiplyCarryless:
    case Opcode::MultiplyInField:
      Cost += Each.Carryless;
      break;
    case Opcode::LowBits:
    case Opcode::ExclusiveOr:
      break;
    }
  }
  return Cost + Funnels * (Funnels > 2 ? Each.FunnelInRun : 2);
}

std::vector<uint64_t> Program::trace(ArrayRef<BigInt> Arguments) const {
  using Double = __uint128_t;
  uint64_t Ones = UINT64_MAX >> (64 - WordBits);
  std::vector<uint64_t> Trace;
  Trace.reserve(Words.size());
  for (const WordInfo &Info : Words)
    Trace.push_back(Info.IsConstant ? Info.Max : 0);
  for (auto [Operand, Argument] : zip_equal(Operands, Arguments))
    for (auto [Index, W] : enumerate(Operand))
      Trace[W] = (Argument >> Index * LimbBits).low(LimbBits).lowWord();

  for (const Operation &O : Operations) {
    Double A = Trace[O.In[0]], B = Trace[O.In[1]], C = Trace[O.In[2]];
    Double Both = 0;
    switch (O.Op) {
    case Opcode::Add:
      Both = A + B + C;
      break;
    case Opcode::Subtract:
      Both = ((A - B - C) & Ones) | Double(A < B + C) << WordBits;
      break;
    case Opcode::Multiply:
      Both = A * B + C + Trace[O.In[3]];
      break;
    case Opcode::LowBits:
      Both = A & maskTrailingOnes<uint64_t>(O.Shift);
      break;
    case Opcode::Extract:
      Both = (B << WordBits | A) >> O.Shift;
      break;
    case Opcode::Select:
      Both = C ? A : B;
      break;
    case Opcode::MultiplyLimbs:
      Both = (A * B & maskTrailingOnes<uint64_t>(O.Shift)) + C +
             (((A * B >> O.Shift) + Trace[O.In[3]]) << WordBits);
      break;
    case Opcode::ExclusiveOr:
      Both = A ^ B;
      break;
    case Opcode::MultiplyCarryless:
    case Opcode::MultiplyInField:
      for (uint64_t Rest = B; Rest; Rest &= Rest - 1)
        Both ^= A << countr_zero(Rest);
      for (unsigned Bit = WordBits; O.Op == Opcode::MultiplyInField && Bit--;)
        Both ^= (Both >> (WordBits + Bit) & 1) * ((C + Ones + 1) << Bit);
      break;
    }
    Trace[O.Low] = Both & Ones;
    if (O.High != Zero)
      Trace[O.High] = Both >> WordBits;
  }
  return Trace;
}

BigInt Program::run(ArrayRef<BigInt> Arguments) const {
  std::vector<uint64_t> Trace = trace(Arguments);
  BigInt Value;
  for (Word W : reverse(Result))
    Value = (Value << LimbBits) + BigInt::fromUnsigned(APInt(64, Trace[W]));
  return Value;
}

void Program::print(raw_ostream &OS) const {
  static constexpr StringLiteral Names[] = {
      "add",    "subtract",      "multiply", "lowbits",   "extract",
      "select", "multiplylimbs", "xor",      "carryless", "field"};
  auto Hex = [&](Word W) { return "0x" + utohexstr(max(W), true); };
  auto List = [&](ArrayRef<Word> List, bool WithBounds) {
    for (Word W : List) {
      OS << ' ' << (isConstant(W) ? Hex(W) : "w" + utostr(W));
      if (WithBounds && max(W) != UINT64_MAX >> (64 - WordBits))
        OS << "<=" << Hex(W);
    }
  };
  auto Used = [](ArrayRef<Word> List) {
    while (!List.empty() && List.back() == Zero)
      List = List.drop_back();
    return List;
  };

  for (const Number &Operand : Operands) {
    OS << "operand";
    List(Operand, /*WithBounds=*/true);
    OS << '\n';
  }
  for (const Operation &O : Operations) {
    OS << "step " << O.Step << ':';
    List(Used({O.Low, O.High}), /*WithBounds=*/true);
    OS << " = " << Names[unsigned(O.Op)];
    List(Used(O.In), /*WithBounds=*/false);
    if (O.Shift)
      OS << " at " << O.Shift;
    OS << '\n';
  }
  OS << "result";
  List(Result, /*WithBounds=*/false);
  OS << '\n';
}

} // namespace modfold::word
