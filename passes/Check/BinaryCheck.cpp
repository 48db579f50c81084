// Over GF(2), shifts and masks are linear and a product adds degrees. So a
// program's degree is plain to see, and random trials then settle the rest.

#include "modfold/Analysis/Polynomial.h"
#include "modfold/Check/Binary.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include <map>

using namespace llvm;
using namespace modfold::word;

namespace modfold::check {

static Flaw checkDegree(const Program &P) {
  constexpr unsigned Undefined = 3;
  std::vector<unsigned> Degree;
  Degree.reserve(P.Words.size());
  for (const WordInfo &Info : P.Words)
    Degree.push_back(Info.IsConstant ? 0 : Undefined);
  for (const Number &Operand : P.Operands)
    for (Word W : Operand)
      Degree[W] = 1;
  for (const Operation &Op : P.Operations) {
    bool Multiplies =
        Op.Op == Opcode::MultiplyCarryless || Op.Op == Opcode::MultiplyInField;
    if (!Multiplies &&
        !is_contained({Opcode::ExclusiveOr, Opcode::LowBits, Opcode::Extract},
                      Op.Op))
      return "an operation has carries";
    unsigned A = Degree[Op.In[0]], B = Degree[Op.In[1]];
    unsigned Result = Multiplies ? A + B : std::max(A, B);
    if (Result > 2 || Degree[Op.In[2]])
      return "a word is undefined, or of a degree above two";
    Degree[Op.Low] = Result;
    if (Op.High != Zero)
      Degree[Op.High] = Result;
  }
  return std::nullopt;
}

Flaw checkBinary(const KernelSpec &Spec, const Program &P) {
  if (P.Operands.size() != Spec.OperandMax.size())
    return "the word program is malformed";
  if (Flaw Found = checkDegree(P))
    return Found;
  std::mt19937_64 Source(P.Words.size() + Spec.Modulus.lowWord());
  for (unsigned Trial = 0; Trial < binary::Trials; ++Trial) {
    SmallVector<BigInt> Operands;
    for (const BigInt &Max : Spec.OperandMax)
      Operands.push_back(binary::random(Source, Max.bits()));
    if (P.run(Operands) != Spec.evaluate(Operands))
      return "the result is not that of the specification";
    // Emitters rely on the lengths of words, and each bit is such a map too.
    for (auto [Value, Info] : zip_equal(P.trace(Operands), P.Words))
      if (bit_width(Value) > bit_width(Info.Max))
        return "a word may pass its bound";
  }
  return std::nullopt;
}

namespace {

/// Evaluates code in GF(2^127), on random unknowns and with no reduction of its
/// own. Two polynomials that agree there are the same in every ring.
class Fingerprints {
public:
  Fingerprints(const CallInst &New, const SmallPtrSetImpl<Value *> &Opened)
      : DL(New.getDataLayout()), Modulus(kernelSpec(&New)->Modulus),
        Opened(Opened) {}

  BigInt of(Value *V, unsigned Bits) {
    auto [Source, Kept] = lowBitsOf(V);
    Bits = std::min({Bits, Kept, activeBits(Source, DL)});
    auto Known = Values.find({Source, Bits});
    return Known == Values.end()
               ? Values[{Source, Bits}] = compute(Source, Bits)
               : Known->second;
  }

private:
  BigInt compute(Value *V, unsigned Bits) {
    auto *I = dyn_cast<Instruction>(V);
    if (I && I->getOpcode() == Instruction::Xor)
      return binary::add(of(I->getOperand(0), Bits),
                         of(I->getOperand(1), Bits));
    const KernelSpec *Spec = Opened.contains(V) ? kernelSpec(V) : nullptr;
    if (!Spec || Bits < widthOf(V) ||
        (Spec->Modulus != Modulus && !Spec->isExactProduct()))
      return binary::random(Source, 127);
    KernelSpec Unreduced = *Spec;
    Unreduced.Modulus = BigInt::powerOfTwo(127) + 3;
    SmallVector<BigInt> Operands;
    for (auto [Operand, Max] :
         zip_equal(cast<CallInst>(I)->args(), Spec->OperandMax))
      Operands.push_back(of(Operand, Max.bits()));
    return Unreduced.evaluate(Operands);
  }

  const DataLayout &DL;
  const BigInt &Modulus;
  const SmallPtrSetImpl<Value *> &Opened;
  std::map<std::pair<Value *, unsigned>, BigInt> Values;
  std::mt19937_64 Source;
};

} // namespace

/// Two congruent polynomials of less than the modulus's degree are equal.
Flaw validateBinary(Instruction &Old, CallInst &New,
                    const SmallPtrSetImpl<Value *> &Opened) {
  if (activeBits(&Old, Old.getDataLayout()) > widthOf(&New) ||
      widthOf(&Old) < widthOf(&New))
    return "an old result may not be the least residue";
  Fingerprints Values(New, Opened);
  if (Values.of(&Old, UINT_MAX) != Values.of(&New, UINT_MAX))
    return "a result is not congruent to the old one";
  return std::nullopt;
}

} // namespace modfold::check
