#include "modfold/Math/KernelSpec.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

KernelSpec KernelSpec::plain(unsigned Bits, ArrayRef<BigInt> OperandMax,
                             ArrayRef<Term> Terms) {
  KernelSpec Spec;
  Spec.Modulus = BigInt::powerOfTwo(Bits);
  Spec.OperandMax.assign(OperandMax.begin(), OperandMax.end());
  Spec.Terms.assign(Terms.begin(), Terms.end());
  Spec.Limit = BigInt::ones(Bits);
  return Spec;
}

BigInt KernelSpec::evaluate(ArrayRef<BigInt> Operands) const {
  BigInt Sum, SumOverR;
  for (const Term &T : Terms) {
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Operands[Factor];
    (T.OverR ? SumOverR : Sum) += Product;
  }
  if (!SumOverR.isZero())
    Sum += SumOverR * *inverseModulo(BigInt::powerOfTwo(RBits), Modulus);
  return Quotient ? Sum / Modulus : Sum % Modulus;
}

bool KernelSpec::multiplies() const {
  return any_of(Terms, [](const Term &T) {
    return T.OverR || T.Factors.size() == 2 ||
           (T.Factors.size() == 1 && T.Coefficient.abs().bits() > 64);
  });
}

std::string KernelSpec::str() const {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << strategyName(Method) << ' ';
  ListSeparator Plus(" + ");
  for (const Term &T : Terms) {
    OS << Plus << T.Coefficient;
    for (unsigned Factor : T.Factors)
      OS << "*x" << Factor;
    OS << (T.OverR ? "/R" : "");
  }
  OS << (Quotient ? " div " : " mod ") << Modulus;
  if (RBits)
    OS << " rbits " << RBits;
  OS << " max";
  for (const BigInt &Max : OperandMax)
    OS << ' ' << Max;
  OS << " limit " << Limit;
  return Text;
}

static bool parseNumber(StringRef Text, BigInt &Number) {
  std::optional<BigInt> Parsed = BigInt::parse(Text);
  Number = Parsed.value_or(0);
  return Parsed.has_value();
}

static bool parseTerm(StringRef Text, Term &T) {
  T.OverR = Text.consume_back("/R");
  SmallVector<StringRef> Parts;
  Text.split(Parts, "*x");
  return Parts.size() <= 3 && parseNumber(Parts.front(), T.Coefficient) &&
         all_of(drop_begin(Parts), [&](StringRef Part) {
           return to_integer(Part, T.Factors.emplace_back());
         });
}

static bool isWellFormed(const KernelSpec &Spec) {
  auto IsValid = [&](const Term &T) {
    return is_sorted(T.Factors) &&
           (T.Factors.empty() || T.Factors.back() < Spec.OperandMax.size()) &&
           (!T.OverR || (Spec.RBits && Spec.Method == Strategy::Montgomery)) &&
           !(Spec.Quotient && T.Coefficient.isNegative());
  };
  return !obstacle(Spec.Method, Spec.Modulus) && all_of(Spec.Terms, IsValid) &&
         none_of(Spec.OperandMax, std::mem_fn(&BigInt::isNegative)) &&
         !Spec.Limit.isNegative() &&
         (!Spec.Quotient || Spec.Method == Strategy::Barrett);
}

std::optional<KernelSpec> KernelSpec::parse(StringRef Text) {
  auto Next = [&] {
    StringRef Word;
    std::tie(Word, Text) = Text.split(' ');
    return Word;
  };
  KernelSpec Spec;
  std::optional<Strategy> Method = parseStrategy(Next());
  if (!Method)
    return std::nullopt;
  Spec.Method = *Method;
  do {
    if (!parseTerm(Next(), Spec.Terms.emplace_back()))
      return std::nullopt;
  } while (Text.consume_front("+ "));
  Spec.Quotient = Text.consume_front("div ");
  if ((!Spec.Quotient && Next() != "mod") ||
      !parseNumber(Next(), Spec.Modulus) ||
      (Text.consume_front("rbits ") && !to_integer(Next(), Spec.RBits)) ||
      Next() != "max")
    return std::nullopt;
  while (!Text.consume_front("limit "))
    if (!parseNumber(Next(), Spec.OperandMax.emplace_back()))
      return std::nullopt;
  if (!parseNumber(Text, Spec.Limit) || !isWellFormed(Spec))
    return std::nullopt;
  return Spec;
}

} // namespace modfold
