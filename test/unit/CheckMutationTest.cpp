// Shows that the checker can fail. Each mutant of a small kernel runs on every
// input, and the checker must reject it if any result or bound is wrong.

#include "CheckSupport.h"
#include "modfold/Kernel/BuildRecipe.h"
#include <gtest/gtest.h>
#include <map>
#include <random>

using namespace modfold;
using namespace modfold::test;
using namespace modfold::word;

namespace {

class Mutation : public testing::Test {
protected:
  static constexpr unsigned Bits = 3;

  static std::vector<KernelSpec> specs() {
    std::vector<KernelSpec> Specs;
    for (Strategy Method : Strategies)
      for (int64_t M : {16, 29, 57, 90})
        llvm::append_range(Specs, smallSpecs(Method, M, Bits));
    return Specs;
  }

  void judge(const char *Kind, bool IsRight, const check::Flaw &Found) {
    Tally &T = Tallies[Kind];
    ++T.Mutants;
    T.Wrong += !IsRight;
    T.Rejected += Found.has_value();
    EXPECT_TRUE(IsRight || Found) << "a wrong mutant passed: " << Kind;
  }

  void TearDown() override {
    for (const auto &[Kind, T] : Tallies) {
      EXPECT_GT(T.Wrong, 0U) << Kind;
      std::printf("%-26s %6u mutants, %6u wrong, %6u rejected\n", Kind.c_str(),
                  T.Mutants, T.Wrong, T.Rejected);
    }
  }

  void mutateRecipe(const KernelSpec &Spec, const Recipe &R);
  void mutateProgram(const KernelSpec &Spec, const Recipe &R, const Program &P);

private:
  struct Tally {
    unsigned Mutants = 0, Wrong = 0, Rejected = 0;
  };
  unsigned below(unsigned End) { return Engine() % End; }

  std::map<std::string, Tally> Tallies;
  std::mt19937 Engine;
};

} // namespace

static bool isRight(const KernelSpec &Spec, const Recipe &R) {
  return forAllOperands(Spec, [&](llvm::ArrayRef<BigInt> Operands) {
    std::vector<BigInt> Values = R.evaluate(Operands);
    for (unsigned V = 0; V < Values.size(); ++V)
      if (!R.Ranges[V].contains(Interval::point(Values[V])))
        return false;
    return Values[R.Result] <= R.ResultMax &&
           isRight(Spec, Operands, Values[R.Result]);
  });
}

void Mutation::mutateRecipe(const KernelSpec &Spec, const Recipe &R) {
  auto Try = [&](const char *Kind, auto Change) {
    KernelSpec S = Spec;
    Recipe M = R;
    Change(S, M);
    judge(Kind, isRight(S, M), check::checkRecipe(S, M));
  };
  for (unsigned I = 0; I < R.Steps.size(); ++I) {
    auto TryStep = [&](const char *Kind, auto Change) {
      Try(Kind, [&](KernelSpec &, Recipe &M) { Change(M.Steps[I]); });
    };
    const Step &Old = R.Steps[I];
    unsigned Earlier = below(std::max(Old.Out, 1U));
    for (unsigned T = 0; T < Old.Terms.size(); ++T) {
      TryStep("change a constant",
              [&](Step &S) { S.Terms[T].Coefficient += 1; });
      TryStep("drop a term", [&](Step &S) { S.Terms[T].Coefficient = 0; });
      if (!Old.Terms[T].Factors.empty())
        TryStep("swap an operand",
                [&](Step &S) { S.Terms[T].Factors[0] = Earlier; });
    }
    if (Old.Op == Step::Montgomery || Old.Op == Step::Difference)
      TryStep("change a constant", [](Step &S) { S.Constant += 2; });
    if (Old.Op == Step::Montgomery || Old.Op == Step::Split)
      TryStep("change a constant", [](Step &S) { ++S.Bits; });
    if (Old.Op == Step::Split || Old.Op == Step::Difference)
      TryStep("swap an operand", [&](Step &S) { S.X = Earlier; });
    if (Old.Op == Step::Difference)
      TryStep("swap an operand", [](Step &S) { std::swap(S.X, S.Y); });
  }
  for (unsigned V = 0; V < R.Ranges.size(); ++V) {
    Try("understate a range",
        [&](KernelSpec &, Recipe &M) { M.Ranges[V].Max -= 1; });
    Try("understate a range",
        [&](KernelSpec &, Recipe &M) { M.Ranges[V].Min += 1; });
    Try("return another value", [&](KernelSpec &, Recipe &M) { M.Result = V; });
  }
  for (unsigned V = 0; V < R.NumOperands; ++V)
    Try("loosen an operand's bound", [&](KernelSpec &S, Recipe &M) {
      M.Ranges[V].Max = S.OperandMax[V] += (S.OperandMax[V] >> 2) + 1;
    });
  Try("lower the limit",
      [](KernelSpec &S, Recipe &M) { S.Limit = M.ResultMax -= 1; });
}

void Mutation::mutateProgram(const KernelSpec &Spec, const Recipe &R,
                             const Program &P) {
  auto Try = [&](const char *Kind, auto Change) {
    Program M = P;
    Change(M);
    judge(Kind, isRight(Spec, M), check::checkProgram(R, M));
  };
  // A sample of the places keeps the test quick.
  for (unsigned Round = 0; Round < 6 && !P.Operations.empty(); ++Round) {
    unsigned I = below(P.Operations.size());
    auto TryOp = [&](const char *Kind, auto Change) {
      Try(Kind, [&](Program &M) { Change(M.Operations[I]); });
    };
    const Operation &Old = P.Operations[I];
    bool Carries = Old.Op == Opcode::Add || Old.Op == Opcode::Subtract;
    for (unsigned In = 0; In < Old.In.size(); ++In) {
      Word W = Old.In[In];
      if (W == Zero)
        continue;
      TryOp(Carries && In == 2 ? "drop a carry" : "drop an input",
            [&](Operation &Op) { Op.In[In] = Zero; });
      TryOp("swap an operand",
            [&](Operation &Op) { Op.In[In] = below(Op.Low); });
      if (P.isConstant(W))
        Try("change a constant", [&](Program &M) { M.Words[W].Max ^= 1; });
    }
    TryOp("swap an operand",
          [](Operation &Op) { std::swap(Op.In[0], Op.In[1]); });
    if (Carries)
      TryOp("change an opcode", [](Operation &Op) {
        Op.Op = Op.Op == Opcode::Add ? Opcode::Subtract : Opcode::Add;
      });
    if (Old.Shift)
      TryOp("change a constant",
            [](Operation &Op) { Op.Shift = Op.Shift % (Bits - 1) + 1; });
    for (Word W : {Old.Low, Old.High}) {
      if (!P.max(W))
        continue;
      Try("understate a bound", [&](Program &M) { --M.Words[W].Max; });
      // This is what a generator does with a bound that it wrongly takes for 0.
      Try("believe a false hint", [&](Program &M) {
        M.Operations[I].Total = 1 + below(3);
        M.Operations[I].Column = below(6);
        M.Words[W].Max = 0;
        for (Operation &Op : M.Operations)
          std::replace(Op.In.begin(), Op.In.end(), W, Zero);
      });
    }
  }
  if (!P.Result.empty())
    Try("drop a limb", [&](Program &M) {
      M.Result.pop_back();
      M.Values[R.Result].pop_back();
    });

  // The old code against the recipe for larger operands, where the two match.
  KernelSpec Loose = Spec;
  Loose.OperandMax[0] += (Loose.OperandMax[0] >> 3) + 1;
  Recipe LooseRecipe = buildRecipe(Loose, P.LimbBits);
  judge("loosen an operand's bound", isRight(Loose, P),
        check::checkProgram(LooseRecipe, P));
}

TEST_F(Mutation, OfRecipes) {
  for (const KernelSpec &Spec : specs()) {
    SCOPED_TRACE(Spec.str());
    mutateRecipe(Spec, buildRecipe(Spec, Bits));
  }
}

TEST_F(Mutation, OfWordPrograms) {
  for (const KernelSpec &Spec : specs()) {
    SCOPED_TRACE(Spec.str());
    Recipe R = buildRecipe(Spec, Bits);
    for (const Program &P : representations(R, Bits))
      mutateProgram(Spec, R, P);
  }
}
