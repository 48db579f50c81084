// modfold-powers: finds powers with a constant exponent and modulus, however
// they are written, and computes them a cheaper way.
//
//   for (r = 1, e = E; e; e >>= 1, x = x * x % P)      r = a short chain for E
//     if (e & 1)                                  ->   or, if P is prime and E
//       r = r * x % P;                                 is P - 2, divsteps
//
// Only code that would then be deleted counts as saved.

#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/Math/Primality.h"
#include "modfold/Prepare/Passes.h"
#include "modfold/Prepare/Powers/Emit.h"
#include "modfold/Target/Target.h"

#include "modfold/Math/Binary.h"
#include "modfold/Prepare/Powers/Evaluation.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include <cmath>
#include <map>

using namespace llvm;

#define DEBUG_TYPE "modfold-powers"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumPowers, "Constant powers computed afresh");
DEBUG_COUNTER(Counter, DEBUG_TYPE,
              "Which functions have their powers rewritten");

namespace {

/// Work that each of the three stages may spend on a function, and more for
/// each that it contains.
constexpr int64_t BaseBudget = 1 << 19, BudgetPerInstruction = 32;
/// Shorter exponents leave nothing to save, and longer primes take seconds to
/// test.
constexpr unsigned MinExponentBits = 8, MaxPrimeBits = 4096;
/// x^-k is worth an inversion for k up to this length.
constexpr unsigned MaxInversePowerBits = 16;
/// A rewrite must save one part in this many.
constexpr unsigned Margin = 16;
/// How often a loop is supposed to run.
constexpr double LoopWeight = 8;

/// How to compute one power: an optional inversion, then a chain.
struct Method {
  Power Goal;
  bool Inverts = false;
  AdditionChain Chain;
  /// In modular products.
  unsigned Cost = 0;
  SmallVector<Instruction *, 1> Results;
};

/// A unit whose results might be computed afresh.
struct Candidate {
  const Unit *Where;
  SmallVector<Method, 1> Methods;
  SmallVector<Instruction *, 1> Constants;
  unsigned Cost = 0, Position = 0;
};

class Rewriter {
public:
  explicit Rewriter(Diagnostics &Report) : Report(Report) {}
  void run(Function &F);

private:
  bool isKnownPrime(const BigInt &M);
  std::optional<Method> methodFor(const Power &P, const Function &F);
  std::optional<Candidate> candidateFor(const Unit &U, const Evaluation &E);
  std::vector<Candidate> findCandidates(const Evaluation &E, int64_t Budget);

  Value *emit(IRBuilderBase &B, const Method &How);
  void replace(const Candidate &C, const Evaluation &E);

  Diagnostics &Report;
  std::map<BigInt, bool> Primality;
  Helpers Inversions;
};

} // namespace

/// The short k > 0 with x^Exponent = x^-k if the modulus is prime, or nothing.
static std::optional<BigInt> inversePower(const Power &P) {
  BigInt Order = P.Modulus - 1, K = Order - P.Exponent % Order;
  if (P.Binary || P.Exponent.bits() < Order.bits() - 1 ||
      K.bits() > MaxInversePowerBits)
    return std::nullopt;
  return K;
}

bool Rewriter::isKnownPrime(const BigInt &M) {
  auto [Entry, IsNew] = Primality.try_emplace(M);
  if (IsNew)
    Entry->second = M.isOdd() && M.bits() <= MaxPrimeBits && isPrime(M);
  return Entry->second;
}

std::optional<Method> Rewriter::methodFor(const Power &P, const Function &F) {
  std::optional<Method> Best;
  if (options().Exponentiation) {
    AdditionChain Chain = findChain(P.Exponent);
    Best = {P, false, Chain, Chain.length()};
  }
  if (std::optional<BigInt> K = inversePower(P);
      K && options().Inversion && Target::of(F).inliningLimits().AllowsCalls) {
    AdditionChain Chain = findChain(*K);
    unsigned Cost =
        inversionCost(P.Modulus, Target::of(F).wordBits()) + Chain.length();
    if ((!Best || Cost < Best->Cost) && isKnownPrime(P.Modulus))
      Best = {P, true, Chain, Cost};
  }
  return Best;
}

/// Whether anything but the next product of its chain uses the power \p V.
static bool escapes(const Value *V, const Evaluation &E) {
  return any_of(V->users(), [&](const User *U) {
    const Power *Next = E.powerOf(U);
    return !Next ||
           (!E.UnitOf.lookup(U)->Products && !isa<PHINode>(U) && escapes(U, E));
  });
}

std::optional<Candidate> Rewriter::candidateFor(const Unit &U,
                                                const Evaluation &E) {
  if (!U.Products && !isa<LoadInst>(U.Entry))
    return std::nullopt;
  Candidate C{&U};
  bool Promising = false;
  for (Instruction *I : U.Body) {
    auto IsOutside = [&](User *Use) { return E.UnitOf.lookup(Use) != &U; };
    if (!isReplaceable(E, I) || none_of(I->users(), IsOutside))
      continue;
    const Power *P = E.powerOf(I);
    if (!P) {
      C.Constants.push_back(I);
      Promising |= U.Products > 1 && options().Exponentiation;
      continue;
    }
    bool Wanted = P->Exponent.bits() >= MinExponentBits &&
                  (U.Products > 1 || inversePower(*P) || escapes(I, E));
    if (!Wanted && !U.Exit)
      return std::nullopt;
    Promising |= Wanted;

    Method *Same = find_if(C.Methods, [&](const Method &Other) {
      return Other.Goal.hasBaseOf(*P) && Other.Goal.Modulus == P->Modulus &&
             Other.Goal.Exponent == P->Exponent &&
             Other.Goal.Binary == P->Binary;
    });
    if (Same == C.Methods.end()) {
      std::optional<Method> New = methodFor(*P, *I->getFunction());
      if (!New)
        return std::nullopt;
      C.Cost += New->Cost;
      Same = &C.Methods.emplace_back(std::move(*New));
    }
    Same->Results.push_back(I);
  }
  if (!Promising)
    return std::nullopt;
  return C;
}

/// Cheapest first, so that an inversion comes before the powers that lead to it
/// or follow it.
std::vector<Candidate> Rewriter::findCandidates(const Evaluation &E,
                                                int64_t Budget) {
  std::vector<Candidate> Candidates;
  for (const Unit &U : E.Units) {
    std::optional<Candidate> C = candidateFor(U, E);
    if (!C)
      continue;
    Budget -= C->Cost;
    if (Budget < 0)
      break;
    C->Position = Candidates.size();
    Candidates.push_back(std::move(*C));
  }
  sort(Candidates, [](const Candidate &A, const Candidate &B) {
    return std::tie(A.Cost, A.Position) < std::tie(B.Cost, B.Position);
  });
  return Candidates;
}

/// Takes each candidate in turn if the function then does less work.
static Liveness choose(Function &F, const Evaluation &E,
                       ArrayRef<Candidate> Candidates, int64_t Budget) {
  auto Weight = [](const Unit &U) { return std::pow(LoopWeight, U.Depth); };
  auto Work = [&](const Liveness &Live) {
    double Sum = 0;
    for (const Unit &U : E.Units)
      Sum += Live.Kept.contains(&U) ? U.Products * Weight(U) : 0;
    for (const Candidate &C : Candidates)
      Sum += Live.Replaced.contains(C.Where) ? C.Cost * Weight(*C.Where) : 0;
    return Sum;
  };

  Liveness Best = findLiveUnits(F, E, {});
  for (const Candidate &C : Candidates) {
    if (!Best.Kept.contains(C.Where))
      continue;
    Budget -= F.getInstructionCount();
    if (Budget < 0)
      break;
    UnitSet Cuts = Best.Replaced;
    Cuts.insert(C.Where);
    Liveness Trial = findLiveUnits(F, E, Cuts);
    unsigned LeastSaving = 1 + C.Cost / Margin;
    if (Work(Best) - Work(Trial) > LeastSaving * Weight(*C.Where))
      Best = std::move(Trial);
  }
  return Best;
}

Value *Rewriter::emit(IRBuilderBase &B, const Method &How) {
  const Power &P = How.Goal;
  Value *X = B.CreateTrunc(P.Base, B.getIntNTy(P.BaseBits));
  X = P.Binary ? B.CreateZExt(X, B.getIntNTy(P.Max.bits()))
               : emitResidue(B, X, P.Modulus);
  if (How.Inverts)
    X = B.CreateCall(
        inversionFor(P.Modulus, *B.GetInsertBlock()->getParent(), Inversions),
        X);
  return emitChain(B, X, How.Chain, P);
}

/// An instruction that has a source line, unlike the phis that hold results.
static Instruction &sourceOf(const Unit &U) {
  auto *const *Found = find_if(U.Body, [](Instruction *I) {
    return isReduction(*I) || (isa<CallInst>(I) && !I->isDebugOrPseudoInst());
  });
  return Found == U.Body.end() ? *U.Body.front() : **Found;
}

void Rewriter::replace(const Candidate &C, const Evaluation &E) {
  Instruction &At = sourceOf(*C.Where);
  IRBuilder<> B(C.Where->Entry);
  B.SetCurrentDebugLocation(At.getDebugLoc());
  auto Redirect = [&](Instruction *Old, Value *New) {
    Old->replaceUsesWithIf(
        New, [&](Use &U) { return E.UnitOf.lookup(U.getUser()) != C.Where; });
  };
  for (Instruction *I : C.Constants)
    Redirect(I, std::get<ConstantInt *>(E.Facts.at(I)));
  if (C.Methods.empty())
    Report.applied(At, "Exponentiation",
                   "power of a constant computed at compile time");

  for (const Method &How : C.Methods) {
    std::string Modulus = How.Goal.Binary ? binary::readable(How.Goal.Modulus)
                                          : readable(How.Goal.Modulus);
    if (How.Inverts)
      Report.applied(At, "Inversion",
                     "inversion modulo the prime " + Modulus +
                         " uses divsteps");
    else
      Report.applied(At, "Exponentiation",
                     "power " + readable(How.Goal.Exponent) + " modulo " +
                         Modulus + " uses a chain of " + Twine(How.Cost) +
                         " products");
    ++NumPowers;
    Value *New = emit(B, How);
    for (Instruction *I : How.Results)
      Redirect(I, B.CreateZExtOrTrunc(New, I->getType()));
  }
}

void Rewriter::run(Function &F) {
  int64_t Budget = BaseBudget + BudgetPerInstruction * F.getInstructionCount();
  Evaluation E = evaluate(F, Budget);
  SmallVector<const Unit *> Tabulated;
  if (options().Exponentiation)
    Tabulated = tabulate(F, E);
  for (const Unit *U : Tabulated)
    Report.applied(sourceOf(*U), "Table", "table computed at compile time");
  std::vector<Candidate> Candidates = findCandidates(E, Budget);
  Liveness Live = Candidates.empty() && Tabulated.empty()
                      ? Liveness()
                      : choose(F, E, Candidates, Budget);
  for (const Candidate &C : Candidates)
    if (Live.Replaced.contains(C.Where))
      replace(C, E);
  SmallVector<WeakTrackingVH> AddedLoads(E.AddedLoads.begin(),
                                         E.AddedLoads.end());
  if (!Live.Replaced.empty() || !Tabulated.empty())
    eraseDeadUnits(F, E, Live.Kept);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(AddedLoads);
}

PreservedAnalyses PowersPass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!options().Exponentiation && !options().Inversion)
    return PreservedAnalyses::all();

  // Callees come first, so that a shared helper is rewritten once.
  SmallSetVector<Function *, 8> Reducing;
  auto Reduces = [&](Instruction &I) {
    return isReduction(I) ||
           (isa<CallInst>(I) && Reducing.contains(functionCalledBy(&I)));
  };
  for (Function *F : calleesFirst(M))
    if (!F->hasOptNone() && any_of(instructions(*F), Reduces))
      Reducing.insert(F);

  Rewriter R(lasting<Diagnostics>(M, AM));
  for (Function *F : Reducing)
    if (DebugCounter::shouldExecute(Counter))
      R.run(*F);
  return PreservedAnalyses::none();
}

} // namespace modfold
