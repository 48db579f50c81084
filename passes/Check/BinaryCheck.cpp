// Over GF(2), shifts and masks are linear and a product adds degrees. So a
// program's degree is plain to see, and random trials then settle the rest.

#include "modfold/Check/Check.h"
#include "modfold/Math/Binary.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::check {

/// Two different maps of degree at most two disagree on a quarter of all
/// inputs. So this many random ones miss that with a chance below 2^-100.
static constexpr unsigned Trials = 256;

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
    // A bit that chooses between a constant and zero multiplies that constant.
    bool Scales = Op.Op == Opcode::Select && Op.In[1] == Zero &&
                  P.isConstant(Op.In[0]) && P.max(Op.In[2]) == 1;
    if (!Multiplies && !Scales &&
        !is_contained({Opcode::ExclusiveOr, Opcode::LowBits, Opcode::Extract},
                      Op.Op))
      return "an operation has carries";
    unsigned A = Degree[Op.In[0]], B = Degree[Op.In[1]];
    unsigned Result = Scales       ? Degree[Op.In[2]]
                      : Multiplies ? A + B
                                   : std::max(A, B);
    if (Result > 2 || (!Scales && Degree[Op.In[2]]))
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
  for (unsigned Trial = 0; Trial < Trials; ++Trial) {
    SmallVector<BigInt> Operands;
    for (const BigInt &Max : Spec.OperandMax)
      Operands.push_back(binary::random(Source, Max.bits()));
    if (BigInt Result = P.run(Operands);
        Result > Spec.Limit ||
        binary::reduce(Result, Spec.Modulus) != Spec.evaluate(Operands))
      return "the result is not that of the specification";
    // Emitters rely on the lengths of words, and each bit is such a map too.
    for (auto [Value, Info] : zip_equal(P.trace(Operands), P.Words))
      if (bit_width(Value) > bit_width(Info.Max))
        return "a word may pass its bound";
  }
  return std::nullopt;
}

} // namespace modfold::check
