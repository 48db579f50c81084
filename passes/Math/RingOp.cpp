#include "modfold/Math/RingOp.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

bool LimbFormat::contains(const LimbFormat &Other) const {
  return Radix == Other.Radix &&
         std::equal(Limbs.begin(), Limbs.end(), Other.Limbs.begin(),
                    Other.Limbs.end(), std::mem_fn(&Interval::contains));
}

LimbFormat LimbFormat::hull(const LimbFormat &Other) const {
  LimbFormat Both{Radix, {}};
  for (auto [A, B] : zip_equal(Limbs, Other.Limbs))
    Both.Limbs.push_back(A.hull(B));
  return Both;
}

BigInt LimbFormat::max() const {
  BigInt Max;
  for (const Interval &Limb : reverse(Limbs))
    Max = (Max << Radix) + Limb.Max;
  return Max;
}

bool Format::contains(const Format &Other) const {
  if (InLanes.Radix || Other.InLanes.Radix)
    return InLanes.contains(Other.InLanes);
  if (Other.Max > Max || (Other.Bound == Open && Bound != Open))
    return false;
  // A bound of 2^n - 1 belongs to a looped modulus, which may be much less.
  bool IsLooped = Bound != AtMost && (Max + 1).isPowerOfTwo();
  return !IsLooped || Other.Bound != AtMost || Other.Max.isZero();
}

RingOp RingOp::of(const KernelSpec &Spec) {
  RingOp Op{Sum, Spec.Method, /*Planned=*/true, Spec.Modulus,
            0,   Spec.RBits,  Spec.Terms,       Spec.Quotient};
  for (const BigInt &Max : Spec.OperandMax)
    Op.Operands.push_back({Max});
  Op.Result = {Spec.Limit};
  return Op;
}

KernelSpec RingOp::kernel() const {
  bool Divides = any_of(Terms, std::mem_fn(&Term::OverR));
  KernelSpec Spec{Method.value_or(Strategy::Barrett),
                  Modulus,
                  Divides ? RBits : 0,
                  {},
                  Terms,
                  Result.Max,
                  Quotient};
  for (const Format &Operand : Operands)
    Spec.OperandMax.push_back(Operand.Max);
  return Spec;
}

Format RingOp::least(Format::Kind Bound) const {
  if (LoopedBits)
    return {BigInt::ones(LoopedBits), 0, Bound};
  return {Modulus - 1, 0, Bound == Format::Open ? Bound : Format::AtMost};
}

unsigned RingOp::resultBits() const {
  if (Is == Enter)
    return EnteringBits;
  return Lanes ? 64 * Result.InLanes.Limbs.size()
               : std::max(Result.Max.bits(), 1U);
}

static constexpr StringLiteral KindNames[] = {"enter", "sum", "leave"};

static raw_ostream &operator<<(raw_ostream &OS, const Format &F) {
  if (F.InLanes.Radix)
    OS << F.InLanes.Radix;
  else if (F.Bound == Format::AtMost)
    OS << F.Max;
  else
    OS << (F.Bound == Format::Open ? "open" : "least");
  for (const Interval &Limb : F.InLanes.Limbs)
    OS << ',' << Limb.Min << ".." << Limb.Max;
  if (F.Scale)
    OS << '@' << F.Scale;
  return OS;
}

std::string RingOp::str() const {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << KindNames[Is] << (Method && !Planned ? " for " : " ")
     << (Method ? strategyName(*Method) : "any") << ' ';
  ListSeparator Plus("+ ");
  for (const Term &T : Terms) {
    OS << Plus << T.Coefficient;
    for (unsigned Factor : T.Factors)
      OS << "*x" << Factor;
    OS << (T.OverR ? "/R " : T.TimesR ? "*R " : " ");
  }
  OS << (Quotient ? "div " : "mod ");
  LoopedBits ? OS << 'i' << LoopedBits : OS << Modulus;
  for (auto [Label, Number] :
       {std::pair(" rbits ", RBits), {" lanes ", Lanes}, {" i", EnteringBits}})
    if (Number)
      OS << Label << Number;
  OS << " max";
  for (const Format &Operand : Operands)
    OS << ' ' << Operand;
  OS << " limit " << Result;
  return Text;
}

static bool parseNumber(StringRef Text, BigInt &Number) {
  std::optional<BigInt> Parsed = BigInt::parse(Text);
  Number = Parsed.value_or(0);
  return Parsed.has_value();
}

static bool parseTerm(StringRef Text, Term &T) {
  T.OverR = Text.consume_back("/R");
  T.TimesR = !T.OverR && Text.consume_back("*R");
  SmallVector<StringRef> Parts;
  Text.split(Parts, "*x");
  return Parts.size() <= 3 && parseNumber(Parts.front(), T.Coefficient) &&
         all_of(drop_begin(Parts), [&](StringRef Part) {
           return to_integer(Part, T.Factors.emplace_back());
         });
}

static bool parseFormat(StringRef Text, const RingOp &Op, Format &F) {
  auto [Bound, Scale] = Text.split('@');
  if (Bound == "open" || Bound == "least") {
    F = Op.least(Bound == "open" ? Format::Open : Format::Least);
  } else if (Op.Lanes) {
    SmallVector<StringRef> Parts;
    Bound.split(Parts, ',');
    for (StringRef Range : drop_begin(Parts))
      if (Interval &Limb = F.InLanes.Limbs.emplace_back();
          !parseNumber(Range.split("..").first, Limb.Min) ||
          !parseNumber(Range.split("..").second, Limb.Max))
        return false;
    return to_integer(Parts.front(), F.InLanes.Radix) && Parts.size() > 1;
  } else if (!parseNumber(Bound, F.Max) || F.Max.isNegative()) {
    return false;
  }
  return Scale.empty() || to_integer(Scale, F.Scale);
}

static bool isWellFormed(const RingOp &Op) {
  bool HasR =
      Op.Planned &&
      (Op.Lanes || Op.Method == Strategy::Carryless ||
       (Op.Method == Strategy::Montgomery && (Op.RBits || Op.LoopedBits)));
  auto IsValid = [&](const Term &T) {
    return is_sorted(T.Factors) &&
           (T.Factors.empty() || T.Factors.back() < Op.Operands.size()) &&
           (!T.OverR || HasR) && (!T.TimesR || (HasR && Op.LoopedBits)) &&
           (Op.Method != Strategy::Carryless ||
            (!T.Factors.empty() && T.Coefficient > 0 &&
             T.OverR == (Op.RBits != 0))) &&
           !(Op.Quotient && T.Coefficient.isNegative()) &&
           // A looped product can only be Montgomery's.
           (!Op.LoopedBits || !Op.Planned ||
            (T.Factors.size() == 2 ? T.OverR : !T.OverR || !T.Factors.empty()));
  };
  return (Op.LoopedBits ||
          !obstacle(Op.Method.value_or(Strategy::Barrett), Op.Modulus)) &&
         all_of(Op.Terms, IsValid) &&
         (Op.Is == RingOp::Sum || Op.Operands.size() == 1) &&
         (Op.Is == RingOp::Enter) == (Op.EnteringBits != 0) &&
         (!Op.Quotient || (Op.isKernel() && Op.Method == Strategy::Barrett));
}

std::optional<RingOp> RingOp::parse(StringRef Text) {
  auto Next = [&] {
    StringRef Word;
    std::tie(Word, Text) = Text.split(' ');
    return Word;
  };
  auto Option = [&](StringRef Label, unsigned &Number) {
    return !Text.consume_front(Label) || to_integer(Next(), Number);
  };

  const auto *Is = find(KindNames, Next());
  if (Is == std::end(KindNames))
    return std::nullopt;
  RingOp Op{Kind(Is - KindNames)};
  if (!Text.consume_front("any ")) {
    Op.Planned = !Text.consume_front("for ");
    Op.Method = parseStrategy(Next());
    if (!Op.Method)
      return std::nullopt;
  }
  for (bool More = !Text.starts_with("mod "); More;
       More = Text.consume_front("+ "))
    if (!parseTerm(Next(), Op.Terms.emplace_back()))
      return std::nullopt;
  Op.Quotient = Text.consume_front("div ");
  if ((!Op.Quotient && Next() != "mod") || !Option("i", Op.LoopedBits) ||
      (!Op.LoopedBits && !parseNumber(Next(), Op.Modulus)) ||
      !Option("rbits ", Op.RBits) || !Option("lanes ", Op.Lanes) ||
      !Option("i", Op.EnteringBits) || Next() != "max")
    return std::nullopt;
  while (!Text.consume_front("limit "))
    if (!parseFormat(Next(), Op, Op.Operands.emplace_back()))
      return std::nullopt;
  if (!parseFormat(Text, Op, Op.Result) || !isWellFormed(Op))
    return std::nullopt;
  return Op;
}

} // namespace modfold
