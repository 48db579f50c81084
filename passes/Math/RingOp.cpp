#include "modfold/Math/RingOp.h"
#include "modfold/Math/Scalars.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

bool Format::contains(const Format &Other) const {
  if (Other.Max > Max || (Other.Is == Role::Open && Is != Role::Open))
    return false;
  return (Is == Role::Open ? !IsRelative : Is == Role::Number) ||
         Other.Is != Role::Number || Other.Max.isZero();
}

RingOp RingOp::of(const KernelSpec &Spec) {
  RingOp Op{Sum, Spec.Method, /*Planned=*/true, Spec.Modulus,
            0,   Spec.RBits,  Spec.Terms,       Spec.Quotient};
  for (const BigInt &Max : Spec.OperandMax)
    Op.Operands.push_back({Max});
  Op.Result = {Spec.Limit};
  if (Spec.isRunTime()) {
    Op.ModulusBits = std::exchange(Op.Modulus, 0).trailingZeros();
    Op.IsReady = true;
    Op.Operands.pop_back();
    for (auto [Operand, Is] : zip_first(Op.Operands, Spec.Roles))
      Operand.Is = Is;
    Op.Result.Is = Spec.Quotient ? Role::Quotient : Role::Residue;
  }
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
  if (IsReady) {
    Spec.Modulus = BigInt::powerOfTwo(ModulusBits);
    Spec.OperandMax.push_back(Spec.Modulus - 1);
    for (const Format &Operand : Operands)
      Spec.Roles.push_back(Operand.Is);
    Spec.Roles.push_back(Role::Modulus);
  }
  return Spec;
}

Format RingOp::least(Role Is) const {
  if (ModulusBits)
    return {BigInt::ones(ModulusBits), 0, Is, /*IsRelative=*/true};
  return {Scalars{Modulus, Method == Strategy::Carryless}.bound() - 1, 0,
          Is == Role::Open ? Is : Role::Number};
}

unsigned RingOp::resultBits() const {
  return Is == Enter ? EnteringBits : std::max(Result.Max.bits(), 1U);
}

RingOp RingOp::inLanes(unsigned Count) const {
  RingOp Each = *this;
  Each.Lanes = Count;
  Each.IsLoose &= Count != 0;
  return Each;
}

static constexpr StringLiteral KindNames[] = {"enter", "sum", "leave"};

static constexpr StringLiteral RoleNames[] = {"",        "open",        "least",
                                              "factor",  "quotient",    "ratio",
                                              "inverse", "minusinverse"};

static void print(raw_ostream &OS, const Format &F, const RingOp &Op) {
  OS << ' ';
  if (F.Is == Role::Number)
    OS << F.Max;
  else if (F.Is == Role::Residue && F.Max.bits() > Op.ModulusBits)
    OS << ((F.Max + 1) >> Op.ModulusBits) << 'm';
  else
    OS << RoleNames[unsigned(F.Is)];
  if (F.Is > Role::Factor)
    OS << F.Max.bits();
  if (F.Scale)
    OS << '@' << F.Scale;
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
  ModulusBits ? OS << 'i' << ModulusBits : OS << Modulus;
  OS << (IsReady ? " ready" : "") << (IsLoose ? " loose" : "");
  for (auto [Label, Number] :
       {std::pair(" rbits ", RBits), {" lanes ", Lanes}, {" i", EnteringBits}})
    if (Number)
      OS << Label << Number;
  if (!Bias.isZero())
    OS << " plus " << Bias;
  OS << " max";
  for (const Format &Operand : Operands)
    print(OS, Operand, *this);
  OS << " limit";
  print(OS, Result, *this);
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
  StringRef Word = Bound.take_while(isAlpha);
  if (const auto *Named = find(drop_begin(RoleNames), Word);
      Named != std::end(RoleNames)) {
    auto Is = Role(Named - RoleNames);
    unsigned Bits = 0;
    if (Is > Role::Factor ? !to_integer(Bound.substr(Word.size()), Bits)
                          : Bound != Word)
      return false;
    F = Is > Role::Factor ? Format{BigInt::ones(Bits), 0, Is} : Op.least(Is);
  } else if (Op.ModulusBits && Bound.consume_back("m")) {
    if (!parseNumber(Bound, F.Max) || F.Max < 1)
      return false;
    F = {(F.Max << Op.ModulusBits) - 1, 0, Role::Residue};
  } else if (!parseNumber(Bound, F.Max) || F.Max.isNegative()) {
    return false;
  }
  return Scale.empty() || to_integer(Scale, F.Scale);
}

/// Whether a planned sum with a run-time modulus has a way to reduce \p T.
static bool canReduce(const Term &T, const RingOp &Op) {
  auto Has = [&](Role Wanted) {
    return any_of(T.Factors,
                  [&](unsigned X) { return Op.Operands[X].Is == Wanted; });
  };
  if (T.Factors.empty() ||
      (T.Factors.size() == 2 && (T.TimesR || (!T.OverR && !Has(Role::Factor)))))
    return false;
  if (!Op.IsReady)
    return true;
  KernelSpec Spec = Op.kernel();
  auto IsGiven = [&](Role Wanted) { return is_contained(Spec.Roles, Wanted); };
  if (T.OverR)
    return (Has(Role::Residue) || Has(Role::Factor)) &&
           (IsGiven(Role::Inverse) || IsGiven(Role::NegatedInverse));
  return !T.TimesR &&
         (T.Factors.size() == 2
              ? count(Spec.Roles, Role::Quotient) ==
                    count(Spec.Roles, Role::Factor)
              : (!Op.Quotient && !Has(Role::Number)) || IsGiven(Role::Ratio));
}

static bool isWellFormed(const RingOp &Op) {
  if (Op.Lanes)
    return Op.inLanes(0).isKernel() && isWellFormed(Op.inLanes(0));
  bool HasR =
      Op.Planned &&
      (Op.Method == Strategy::Carryless ||
       (Op.Method == Strategy::Montgomery && (Op.RBits || Op.ModulusBits)));
  auto IsValid = [&](const Term &T) {
    return is_sorted(T.Factors) &&
           (T.Factors.empty() || T.Factors.back() < Op.Operands.size()) &&
           (!T.OverR || HasR) && (!T.TimesR || (HasR && Op.ModulusBits)) &&
           (Op.Method != Strategy::Carryless || !T.Coefficient.isNegative()) &&
           (Op.Method != Strategy::Carryless || !Op.Planned ||
            (!T.Factors.empty() && T.Coefficient > 0 &&
             T.OverR == (Op.RBits != 0))) &&
           !(Op.Quotient && T.Coefficient.isNegative()) &&
           (!Op.ModulusBits || !Op.Planned || canReduce(T, Op));
  };
  return (Op.ModulusBits ||
          !obstacle(Op.Method.value_or(Strategy::Barrett), Op.Modulus)) &&
         all_of(Op.Terms, IsValid) &&
         (Op.Is == RingOp::Sum || Op.Operands.size() == 1) &&
         (Op.Is == RingOp::Enter) == (Op.EnteringBits != 0) &&
         (!Op.IsReady || (Op.ModulusBits && Op.isKernel())) &&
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
  if ((!Op.Quotient && Next() != "mod") || !Option("i", Op.ModulusBits) ||
      (!Op.ModulusBits && !parseNumber(Next(), Op.Modulus)))
    return std::nullopt;
  Op.IsReady = Text.consume_front("ready ");
  Op.IsLoose = Text.consume_front("loose ");
  if (!Option("rbits ", Op.RBits) || !Option("lanes ", Op.Lanes) ||
      !Option("i", Op.EnteringBits) ||
      (Text.consume_front("plus ") && !parseNumber(Next(), Op.Bias)) ||
      Next() != "max")
    return std::nullopt;
  while (!Text.consume_front("limit "))
    if (!parseFormat(Next(), Op, Op.Operands.emplace_back()))
      return std::nullopt;
  if (!parseFormat(Text, Op, Op.Result) || !isWellFormed(Op))
    return std::nullopt;
  return Op;
}

} // namespace modfold
