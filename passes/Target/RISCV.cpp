// RV64 has no carry flag, so a carry costs a comparison and an addition. This
// file has the standard instructions, and the two extensions of Cheng et al.,
// "RISC-V Instruction Set Extensions for Multi-Precision Integer Arithmetic"
// (DAC 2024). docs/targets.md defines their instructions. LLVM knows neither,
// so they are written with .insn.

#include "modfold/Target/Targets.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

constexpr unsigned ReducedBits = 57;
constexpr word::Prices WithMultiplyAdd = {
    /*HighHalf=*/1,      /*Addend=*/1, /*Carry=*/1,
    /*CarryAsNumber=*/0, /*Select=*/2, /*LimbProduct=*/1};

/// An instruction's funct2 field.
enum Selector { MADDLU = 0, MADDHU = 1, CADD = 2, MADD57LU = 2, MADD57HU = 3 };

Value *execute(IRBuilderBase &B, Selector Which, Value *X, Value *Y, Value *Z) {
  // J and z turn the constant 0 into the zero register.
  return assemble(B,
                  ".insn r4 0x7b, 7, " + Twine(unsigned(Which)) +
                      ", $0, ${1:z}, ${2:z}, ${3:z}",
                  "=r,rJ,rJ,rJ", {X, Y, Z})
      .front();
}

class Standard : public Target {
public:
  Standard() : Target("riscv64", {64, Scanning::FusedRows, WithoutFlags}) {}

  /// In assembly, because LLVM puts off the carries and spills their inputs.
  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    std::string Text = "mul $0, $3, $4\n\tmulhu $1, $3, $4";
    std::string Constraints = "=&r,=&r,=&r,r,r";
    WordValues Operands = {X, Y};
    for (Value *Addend : {C, D}) {
      if (match(Addend, m_Zero()))
        continue;
      Text +=
          formatv("\n\tadd $0, $0, ${0}\n\tsltu $2, $0, ${0}\n\tadd $1, $1, $2",
                  3 + Operands.size());
      Constraints += ",r";
      Operands.push_back(Addend);
    }
    WordValues Sum = assemble(B, Text, Constraints, Operands, 3);
    return {Sum[0], Sum[1]};
  }
};

class StandardReduced : public Target {
public:
  StandardReduced() : Target("riscv64", {64, ReducedBits, WithoutFlags}) {}

  /// The portable sequence, as assembly so that it stays in one piece.
  ValuePair multiplyLimbs(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                          Value *D) const override {
    if (match(Y, m_One()) || match(C, m_Zero()) || match(D, m_Zero()))
      return Target::multiplyLimbs(B, X, Y, C, D);
    WordValues Sum =
        assemble(B,
                 "mul $2, $3, $4\n\tand $2, $2, $6\n\tadd $0, $0, $2\n\t"
                 "mulhu $2, $3, $5\n\tadd $1, $1, $2",
                 "=&r,=r,=&r,r,r,r,r,0,1",
                 {X, Y, B.CreateShl(Y, 64 - ReducedBits),
                  B.getInt64(maskTrailingOnes<uint64_t>(ReducedBits)), C, D},
                 3);
    return {Sum[0], Sum[1]};
  }
};

class FullRadixMac : public Target {
public:
  FullRadixMac()
      : Target("riscv-mac-full", {64, Scanning::FusedRows, WithMultiplyAdd}) {}

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    if (any_of(ArrayRef{X, Y, Carry},
               [](Value *V) { return match(V, m_Zero()); }))
      return Target::add(B, X, Y, Carry);
    return accumulate(B, Target::add(B, X, Y, B.getInt64(0)), Carry);
  }

  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    if (match(C, m_Zero()))
      std::swap(C, D);
    if (match(C, m_Zero()))
      return Target::multiply(B, X, Y, C, D);
    return accumulate(
        B, {execute(B, MADDLU, X, Y, C), execute(B, MADDHU, X, Y, C)}, D);
  }

private:
  /// Adds a word to a pair that has room for it.
  static ValuePair accumulate(IRBuilderBase &B, ValuePair Sum, Value *Word) {
    if (match(Word, m_Zero()))
      return Sum;
    Value *High = execute(B, CADD, Sum.first, Word, Sum.second);
    return {B.CreateAdd(Sum.first, Word), High};
  }
};

class ReducedRadixMac : public Target {
public:
  ReducedRadixMac()
      : Target("riscv-mac-reduced", {64, ReducedBits, WithMultiplyAdd}) {}

  ValuePair multiplyLimbs(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                          Value *D) const override {
    if (!match(Y, m_One()))
      return {execute(B, MADD57LU, X, Y, C), execute(B, MADD57HU, X, Y, D)};
    // A carry. The shift in sraiadd is arithmetic, but X's top bit is clear.
    ValuePair Plain = Target::multiplyLimbs(B, X, Y, C, D);
    if (match(D, m_Zero()))
      return Plain;
    return {Plain.first, assemble(B, ".insn r 0x2b, 7, 64 + 57, $0, $1, $2",
                                  "=r,r,r", {D, X})
                             .front()};
  }
};

} // namespace

const Target &riscvTarget(RISCVMac Extension, RadixMode Radix) {
  static const Standard Full;
  static const StandardReduced Reduced;
  static const FullRadixMac FullMac;
  static const ReducedRadixMac ReducedMac;
  if (Extension == RISCVMac::Full)
    return FullMac;
  if (Extension == RISCVMac::Reduced)
    return ReducedMac;
  if (Radix == RadixMode::Reduced)
    return Reduced;
  return Full;
}

} // namespace modfold
