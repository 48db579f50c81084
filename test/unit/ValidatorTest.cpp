// Shows that the validator can fail. Each mutant is a real plan with one change
// that alters the program's result, and must leave the old region in place.

#include "LiftedModule.h"
#include "modfold/Check/Rewrite.h"
#include "modfold/Ring/Strategies.h"
#include "modfold/Ring/Worth.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Verifier.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace modfold;

namespace {

/// x = x * x * table[i] - 3 * y, round a loop and through a call.
constexpr StringLiteral Source = R"(
@table = internal constant [3 x i128] [i128 5, i128 77, i128 12345678901234567890123456789012345678]

define internal i128 @step(i128 %x, i128 %entry, i128 %y) {
  %a = zext i128 %x to i256
  %b = zext i128 %entry to i256
  %c = zext i128 %y to i256
  %square = mul i256 %a, %a
  %s = urem i256 %square, MODULUS
  %product = mul i256 %s, %b
  %p = urem i256 %product, MODULUS
  %negated = sub i256 MODULUS, %c
  %thrice = mul i256 %negated, 3
  %sum = add i256 %p, %thrice
  %r = urem i256 %sum, MODULUS
  %result = trunc i256 %r to i128
  ret i128 %result
}

define i128 @run(i128 %first, i128 %second, i64 %count) {
entry:
  %start = urem i128 %first, MODULUS
  %y = urem i128 %second, MODULUS
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i128 [ %start, %entry ], [ %stepped, %loop ]
  %index = urem i64 %i, 3
  %place = getelementptr inbounds [3 x i128], ptr @table, i64 0, i64 %index
  %listed = load i128, ptr %place
  %stepped = call i128 @step(i128 %x, i128 %listed, i128 %y)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %exit
exit:
  ret i128 %stepped
}
)";

/// x = x * x * y - y, modulo an argument.
constexpr StringLiteral RunTimeSource = R"(
define i128 @run(i128 %first, i128 %second, i128 %m, i1 %more) {
entry:
  %start = urem i128 %first, %m
  %y = urem i128 %second, %m
  %modulus = zext i128 %m to i256
  %b = zext i128 %y to i256
  br label %loop
loop:
  %x = phi i128 [ %start, %entry ], [ %stepped, %loop ]
  %a = zext i128 %x to i256
  %square = mul i256 %a, %a
  %s = urem i256 %square, %modulus
  %product = mul i256 %s, %b
  %p = urem i256 %product, %modulus
  %negated = sub i256 %modulus, %b
  %sum = add i256 %p, %negated
  %r = urem i256 %sum, %modulus
  %stepped = trunc i256 %r to i128
  br i1 %more, label %loop, label %exit
exit:
  ret i128 %stepped
}
)";

/// x = x * y + x * z in GF(2^8), round a loop.
constexpr StringLiteral BinarySource = R"(
declare i8 @"modfold.sum carryless 1*x0*x1 mod 283 max 255 255 limit 255"(...) memory(none)

define i8 @run(i8 %first, i8 %y, i8 %z, i1 %more) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %first, %entry ], [ %sum, %loop ]
  %xy = call i8 (...) @"modfold.sum carryless 1*x0*x1 mod 283 max 255 255 limit 255"(i8 %x, i8 %y)
  %xz = call i8 (...) @"modfold.sum carryless 1*x0*x1 mod 283 max 255 255 limit 255"(i8 %x, i8 %z)
  %sum = xor i8 %xy, %xz
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %sum
}
)";

struct Subject {
  StringRef Text, Modulus;
  Strategy Method;
};
const Subject Subjects[] = {
    {Source, "170141183460469231731687303715884105703", Strategy::Crandall},
    {Source, "147808829414345923316083210206383297601", Strategy::Montgomery},
    {Source, "147808829414345923316083210206383297602", Strategy::Barrett},
    {RunTimeSource, "", Strategy::Montgomery},
    {BinarySource, "", Strategy::Carryless}};

/// Offers every possible change to a plan, and makes only the chosen one.
struct Mutator {
  int Remaining;
  StringRef Kind;

  bool takes(StringRef Name) {
    if (Remaining--)
      return false;
    Kind = Name;
    return true;
  }
  void mutateTerm(Term &T, const Region &G, const Plan &P);
  void mutate(Region &G, Plan &P);
};

void Mutator::mutateTerm(Term &T, const Region &G, const Plan &P) {
  if (!G.Ring.IsBinary && takes("a wrong sign"))
    T.Coefficient = -T.Coefficient;
  if (takes("a wrong coefficient"))
    T.Coefficient += 1;
  if (T.Factors.size() == 2 && T.Factors[0] != T.Factors[1] &&
      takes("a wrong factor"))
    T.Factors[1] = T.Factors[0];
  // A run-time product without R is not even well formed.
  if ((T.OverR || T.TimesR) && (G.kernelModulus() || T.Factors.size() < 2) &&
      takes("a dropped R"))
    T.OverR = T.TimesR = false;
  if (T.OverR && G.kernelModulus() && takes("a doubled R"))
    T.Coefficient *= *inverseModulo(BigInt::powerOfTwo(P.RBits), G.bound());
}

void Mutator::mutate(Region &G, Plan &P) {
  auto IsOperand = [&](const Plan::Item &Item) {
    return any_of(P.Items, [&](const Plan::Item &Sum) {
      return is_contained(Sum.Operands, &Item - P.Items.data());
    });
  };
  for (Plan::Item &Item : P.Items) {
    if (Item.Spec) {
      Item.Spec = &P.Specs.emplace_back(*Item.Spec);
      for (Term &T : P.Specs.back().Terms)
        mutateTerm(T, G, P);
    } else if (Item.For && Item.For->Via && !Item.For->Via->isRegister()) {
      if (P.RBits && takes("another scale across a call or memory"))
        Item.Held.Scale = !Item.Held.Scale;
      if (IsOperand(Item) && takes("a lower bound across a call or memory"))
        Item.Held.Max = 100;
    } else if (Item.For && !Item.For->Via && takes("a lower bound on entry")) {
      Item.Held.Max -= 1;
    }
  }
  for (Node &N : G.Nodes)
    for (BigInt &Entry : N.Initial)
      if (takes("a wrong table entry"))
        Entry += 1;
  for (auto [S, Result] : zip(G.Sinks, P.Results)) {
    Plan::Item &Last = P.Items[Result];
    if (S.StandIn && Last.Operands.size() == 1 &&
        takes("a skipped final reduction"))
      Result = Last.Operands[0];
    if (S.StandIn && G.kernelModulus() && takes("a final result of up to M"))
      Last.Held.Max = G.bound();
  }
}

/// Plans \p S, with a change. Returns whether the validator let it through.
bool accepts(const Subject &S, Mutator &Change) {
  test::LiftedModule Lifted(
      join(to_vector(split(S.Text, "MODULUS")), S.Modulus));
  Module &M = *Lifted.M;
  ModuleAnalysisManager &AM = Lifted.AM;

  static TrackingStatistic Replaced("test", "Replaced", "");
  KernelCosts Costs;
  AM.invalidate(M, rewriteRegions(M, AM, findReductions(M, AM, Reach::Ring),
                                  Replaced, [&](Region &G) {
                                    Plan P = draftPlan(G, S.Method, Costs);
                                    Change.mutate(G, P);
                                    return P;
                                  }));

  EXPECT_FALSE(verifyModule(M, &errs()));
  EXPECT_TRUE(check::verifyRingOps(M, AM));
  bool Stays = hasRingOps(M, [](const RingOp &Op) { return !Op.Planned; });
  EXPECT_EQ(Lifted.warnings(), Stays);
  return !Stays;
}

TEST(Validator, RejectsEveryMutant) {
  std::map<StringRef, unsigned> Tally;
  for (const Subject &S : Subjects)
    for (int Index = 0;; ++Index) {
      Mutator Change{Index};
      bool IsAccepted = accepts(S, Change);
      EXPECT_EQ(IsAccepted, Change.Kind.empty())
          << strategyName(S.Method).str() << ", " << Change.Kind.str() << ", "
          << Index;
      if (Change.Kind.empty())
        break;
      ++Tally[Change.Kind];
    }
  EXPECT_EQ(Tally.size(), 11U);
  for (auto [Kind, Count] : Tally)
    std::printf("%-40s %4u mutants\n", Kind.str().c_str(), Count);
}

} // namespace
