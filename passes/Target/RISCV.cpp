// The two extensions of Cheng et al., "RISC-V Instruction Set Extensions for
// Multi-Precision Integer Arithmetic" (DAC 2024). docs/targets.md defines their
// instructions. LLVM knows neither, so they are written with .insn.

#include "modfold/Target/RISCV.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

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

class FullRadixMac : public Target {
public:
  FullRadixMac() : Target("riscv-mac-full", 64, Scanning::FusedRows) {}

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
  ReducedRadixMac() : Target("riscv-mac-reduced", 64, /*LimbBits=*/57) {}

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

const Target &riscvTarget(RISCVMac Extension) {
  static const FullRadixMac Full;
  static const ReducedRadixMac Reduced;
  if (Extension == RISCVMac::Full)
    return Full;
  return Reduced;
}

} // namespace modfold
