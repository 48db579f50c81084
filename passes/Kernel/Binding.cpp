// Works out what a run-time modulus must have set up for a sum, and which of
// the sum's operands are too long for a kernel to reduce.

#include "modfold/Kernel/RunTime.h"

using namespace llvm;

namespace modfold {

/// Up to this length, one product by 1 / m modulo R has less latency than a
/// round for each word.
static constexpr unsigned MaxWholeInverseWords = 2;

static void append(KernelSpec &Spec, Role Is, unsigned Bits) {
  Spec.OperandMax.push_back(BigInt::ones(Bits));
  Spec.Roles.push_back(Is);
}

Binding::Binding(const RingOp &Sum, unsigned WordBits, bool WithoutR)
    : Spec{*Sum.Method, BigInt::powerOfTwo(Sum.ModulusBits)} {
  auto Take = [&](Source From, const Format &Held) -> unsigned {
    if (!is_contained(Sources, From)) {
      Sources.push_back(From);
      Spec.OperandMax.push_back(Held.Max);
      Spec.Roles.push_back(Held.Is);
    }
    return find(Sources, From) - Sources.begin();
  };
  unsigned RatioBits = 0, QuotientBits = 0;
  for (auto [Index, Given] : enumerate(Sum.Terms)) {
    Term &T = Spec.Terms.emplace_back(Term{Given.Coefficient});
    bool HasR = Given.OverR || Given.TimesR;
    if (HasR && WithoutR) {
      T.Factors = {Take({Source::Apart, unsigned(Index)}, Sum.least())};
      continue;
    }
    T.OverR = HasR;
    if (Given.TimesR)
      T.Factors = {Take({Source::Square, 0}, Sum.least())};
    // Beside a residue, Montgomery's product takes any number below R.
    bool HasResidue = Given.TimesR || any_of(Given.Factors, [&](unsigned X) {
                        return Sum.Operands[X].Is != Role::Number;
                      });
    for (unsigned X : Given.Factors) {
      Format Held = Sum.Operands[X];
      bool Fits =
          Held.Is != Role::Number ||
          (HasR ? HasResidue && Held.Max.bits() <= Sum.RBits
                : std::max(Held.Max.bits(), Sum.ModulusBits) <= WordBits);
      if (!Fits)
        Held = Sum.least();
      // A long kernel is too large to have a variant for a short factor.
      else if (HasR && Held.Is == Role::Number &&
               Sum.RBits > MaxTileWords * WordBits)
        Held.Max = BigInt::ones(Sum.RBits);
      HasResidue |= !Fits;
      bool IsShoup = !HasR && Given.Factors.size() == 2;
      if (Held.Is == Role::Factor && !IsShoup &&
          none_of(Sum.Terms, [&](const Term &Other) {
            return !Other.OverR && Other.Factors.size() == 2 &&
                   is_contained(Other.Factors, X);
          }))
        Held.Is = Role::Residue;
      T.Factors.push_back(
          Take({Fits ? Source::Given : Source::Remainder, X}, Held));
      if (unsigned &Bits = IsShoup ? QuotientBits : RatioBits;
          IsShoup || (!HasR && Held.Is == Role::Number))
        Bits = std::max(
            Bits, lengthInWords(std::max(Held.Max.bits(), Sum.ModulusBits),
                                WordBits));
    }
    sort(T.Factors);
  }

  for (auto Left = count(Spec.Roles, Role::Factor); Left; --Left)
    append(Spec, Role::Quotient, QuotientBits);
  if (RatioBits)
    append(Spec, Role::Ratio, RatioBits);
  if (any_of(Spec.Terms, std::mem_fn(&Term::OverR))) {
    Spec.RBits = Sum.RBits;
    if (Spec.RBits <= MaxWholeInverseWords * WordBits)
      append(Spec, Role::Inverse, Spec.RBits);
    else
      append(Spec, Role::NegatedInverse, WordBits);
  }
  append(Spec, Role::Modulus, Sum.ModulusBits);
  Spec.Limit = Sum.Result.Max;
}

KernelSpec quotientKernel(unsigned ModulusBits, unsigned Bits) {
  KernelSpec Spec{Strategy::Barrett, BigInt::powerOfTwo(ModulusBits)};
  append(Spec, Role::Residue, ModulusBits);
  append(Spec, Role::Ratio, 2 * Bits);
  append(Spec, Role::Modulus, ModulusBits);
  Spec.Terms = {{BigInt::powerOfTwo(Bits), {0}}};
  Spec.Limit = BigInt::ones(Bits);
  Spec.Quotient = true;
  return Spec;
}

} // namespace modfold
