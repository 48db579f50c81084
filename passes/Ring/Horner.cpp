// modfold-horner: in a loop that multiplies a running value by a fixed one,
// takes several steps at once. Their products wait for nothing but the first,
// and share one reduction.
//
//   for (i...) h = h * r + c[i]    =>    h = h * r^2 + c[i] * r + c[i + 1]
//
// A loop that fills a table of powers is the case without c. There every step
// is read, so each becomes h times a power of r.
//
// LLVM unrolls the loop, and the region is then multiplied out.

#include "modfold/Analysis/Frequencies.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Blocks.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Rewrite.h"
#include "modfold/Target/Carryless.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-horner"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumSplit, "Regions whose loops step by a power");
DEBUG_COUNTER(HornerCounter, DEBUG_TYPE, "Which loops step by a power");

static constexpr unsigned IntegerSteps = 4, BinarySteps = 8;
/// A shorter loop would not repay the powers, nor a longer body its copies.
static constexpr unsigned MinTrips = 4 * IntegerSteps, MaxBody = 48;
/// These repay twice the steps.
static constexpr unsigned LongTrips = 128;
/// Above this, one product keeps the processor busy.
static constexpr unsigned MaxModulusBits = 256;

/// Whether \p U does no more with a value than reduce it, and store it or take
/// it out of the ring.
static bool endsChain(const User *U) {
  const RingOp *Op = ringOp(U);
  if (isa<ZExtInst, TruncInst>(U) ||
      (Op && Op->Terms.size() == 1 && Op->Terms[0].Coefficient == 1 &&
       Op->Terms[0].Factors.size() == 1))
    return all_of(U->users(), endsChain);
  return Op ? Op->Is == RingOp::Leave : isa<StoreInst>(U);
}

/// Whether all the modular arithmetic in \p L is one term.
static bool hasOneTerm(const Loop &L) {
  size_t Terms = 0;
  for (Instruction &I : *L.getHeader())
    if (const RingOp *Op = ringOp(&I); Op && !endsChain(&I))
      Terms += Op->Terms.size();
    else
      Terms += isSignedWordDivision(I);
  return Terms == 1;
}

/// Whether \p Phi goes round \p L through sums that nothing else in it reads,
/// and is multiplied on the way by one value that the loop does not change.
static bool isHorner(PHINode &Phi, const Loop &L, bool IsBinary) {
  bool MayBeRead = !IsBinary && hasOneTerm(L);
  unsigned Products = 0;
  for (Instruction *I = &Phi;;) {
    SmallVector<Use *, 2> Uses;
    for (Use &U : I->uses())
      if (L.contains(cast<Instruction>(U.getUser())) &&
          !(MayBeRead && endsChain(U.getUser())))
        Uses.push_back(&U);
    if (Uses.size() != 1)
      return false;
    I = cast<Instruction>(Uses[0]->getUser());
    if (I == &Phi)
      return Products == 1;
    if (isa<ZExtInst, TruncInst>(I))
      continue;
    const RingOp *Op = ringOp(I);
    if (!Op || Op->Is != RingOp::Sum || Op->Planned ||
        widthOf(I) > MaxModulusBits ||
        !L.isLoopInvariant(ringModulus(*cast<CallInst>(I))))
      return false;
    unsigned Place = Uses[0]->getOperandNo();
    for (const Term &T : Op->Terms)
      if (is_contained(T.Factors, Place) && T.Factors.size() == 2) {
        // Without an instruction for it, one long binary product is work
        // enough.
        if (!L.isLoopInvariant(
                I->getOperand(T.Factors[T.Factors[0] == Place])) ||
            (IsBinary && isWide(I) && !multipliesCarryless(*I->getFunction())))
          return false;
        ++Products;
      } else if (is_contained(T.Factors, Place)) {
        // The powers of a short integer would be dearer than it is.
        Products += IsBinary ? T.Coefficient != 1
                             : isa<Constant>(ringModulus(*cast<CallInst>(I))) &&
                                   2 * T.Coefficient.abs().bits() > widthOf(I);
      }
  }
}

static bool isBinary(const Loop &L) {
  return any_of(*L.getHeader(), [](Instruction &I) {
    return ringOp(&I) && ringOp(&I)->Method == Strategy::Carryless;
  });
}

/// The steps that each such phi takes at once.
using Unrolled = ValueMap<Value *, unsigned>;

static void unrollLoops(Function &F, FunctionAnalysisManager &FAM,
                        Unrolled &Done) {
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->getNumBlocks() == 1 &&
        L->getHeader()->sizeWithoutDebug() <= MaxBody &&
        !(hasUnrollTransformation(L) & TM_Disable) &&
        any_of(L->getHeader()->phis(),
               [&](PHINode &Phi) { return isHorner(Phi, *L, isBinary(*L)); }))
      Headers.push_back(L->getHeader());
  for (BasicBlock *Header : Headers) {
    Loop &L = *FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    unsigned Most = SE.getSmallConstantMaxTripCount(&L);
    if ((Most && Most < MinTrips) ||
        !SE.hasLoopInvariantBackedgeTakenCount(&L) ||
        !DebugCounter::shouldExecute(HornerCounter))
      continue;
    normalise(*L.getOutermostLoop(), FAM);
    unsigned Count = !isBinary(L) ? IntegerSteps
                     : SE.getSmallConstantTripCount(&L) >= LongTrips
                         ? 2 * BinarySteps
                         : BinarySteps;
    SmallVector<WeakVH> Phis;
    for (PHINode &Phi : Header->phis())
      if (isHorner(Phi, L, isBinary(L)))
        Phis.emplace_back(&Phi);
    if (unroll(L, Count, FAM))
      for (Value *Phi : Phis)
        if (Phi)
          Done[Phi] = Count;
  }
}

namespace {

/// Writes the values that follow from one phi as polynomials in the factor.
class Expander {
public:
  Expander(Region &G, unsigned Phi, const Loop &L, unsigned Steps,
           Frequencies &Often);
  /// Returns the new node for a value.
  std::optional<unsigned> run(unsigned Index);

private:
  bool expand(unsigned Index, const BigInt &Coefficient, unsigned Power);
  unsigned add(SmallVector<Term, 2> Terms, const Site &At);
  unsigned power(unsigned Exponent);

  Region &G;
  unsigned Phi;
  const Loop &L;
  unsigned Steps;
  Site Before;
  BitVector IsCarried;
  /// By exponent. The first is the factor itself.
  SmallDenseMap<unsigned, unsigned> Powers;
  /// The coefficient of every product. It is 1 except in a reflected field.
  std::optional<BigInt> Unit;
  /// What each power of the factor multiplies.
  SmallVector<SmallVector<Term, 2>> ByPower;
};

} // namespace

Expander::Expander(Region &G, unsigned Phi, const Loop &L, unsigned Steps,
                   Frequencies &Often)
    : G(G), Phi(Phi), L(L), Steps(Steps),
      Before{L.getLoopPreheader()->getTerminator(),
             {},
             Often.of(*L.getLoopPreheader())} {
  for (auto [Index, N] : enumerate(G.Nodes))
    IsCarried.push_back(
        Index == Phi || any_of(N.Terms, [&](const Term &T) {
          return any_of(T.Factors, [&](unsigned X) { return IsCarried[X]; });
        }));
}

bool Expander::expand(unsigned Index, const BigInt &Coefficient,
                      unsigned Power) {
  if (Power > Steps)
    return false;
  if (Index == Phi)
    ByPower[Power].push_back({Coefficient, {Phi}});
  return all_of(G.Nodes[Index].Terms, [&](const Term &T) {
    const auto *Carried =
        find_if(T.Factors, [&](unsigned X) { return IsCarried[X]; });
    BigInt Weight = G.Ring.multiply(Coefficient, T.Coefficient);
    if (Carried == T.Factors.end()) {
      ByPower[Power].push_back({Weight, T.Factors});
      return true;
    }
    if (T.Factors.size() == 1)
      return expand(*Carried, Weight, Power);
    unsigned Other = T.Factors[Carried == T.Factors.begin()];
    BigInt Own = G.Ring.IsBinary ? T.Coefficient : 1;
    return std::exchange(Unit, Own).value_or(Own) == Own &&
           Powers.try_emplace(1, Other).first->second == Other &&
           !L.contains(G.Nodes[Other].At.Before) &&
           expand(*Carried, G.Ring.IsBinary ? Coefficient : Weight, Power + 1);
  });
}

unsigned Expander::add(SmallVector<Term, 2> Terms, const Site &At) {
  G.normalise(Terms);
  if (Terms.size() == 1 && Terms[0].Coefficient == 1 &&
      Terms[0].Factors.size() == 1)
    return Terms[0].Factors[0];
  Node &N = G.Nodes.emplace_back(Node{Node::Sum, At});
  N.Terms = std::move(Terms);
  return G.Nodes.size() - 1;
}

unsigned Expander::power(unsigned Exponent) {
  if (!Powers.contains(Exponent)) {
    unsigned Node =
        add({{*Unit, {power(Exponent / 2), power(Exponent - Exponent / 2)}}},
            Before);
    Powers[Exponent] = Node;
  }
  return Powers[Exponent];
}

std::optional<unsigned> Expander::run(unsigned Index) {
  ByPower.assign(Steps + 1, {});
  if (Index == Phi || !IsCarried[Index] || !expand(Index, 1, 0))
    return std::nullopt;

  Site Inside = G.Nodes[Index].At;
  Before.Location = Inside.Location;
  SmallVector<Term, 2> Total = ByPower[0], Fixed;
  for (unsigned Power = 1; Power <= Steps; ++Power) {
    // Constants give the same in each iteration.
    for (const Term &T : ByPower[Power])
      if (T.Factors.empty())
        Fixed.push_back(
            {G.Ring.multiply(*Unit, T.Coefficient), {power(Power)}});
    erase_if(ByPower[Power], [](const Term &T) { return T.Factors.empty(); });
    // A long polynomial has a product of its own, which alone must wait for it.
    if (G.Ring.IsBinary && residueBits(G.Modulus) > NarrowBits)
      for (const Term &T : std::exchange(ByPower[Power], {}))
        Total.push_back({*Unit, {add({T}, Inside), power(Power)}});
    if (!ByPower[Power].empty())
      Total.push_back({*Unit, {add(ByPower[Power], Inside), power(Power)}});
  }
  if (!Fixed.empty())
    Total.push_back({1, {add(std::move(Fixed), Before)}});
  return add(std::move(Total), Inside);
}

PreservedAnalyses HornerPass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M) || !options().ShareReductions)
    return PreservedAnalyses::all();
  FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
  Unrolled Steps;
  for (Function &F : functionsOf(M))
    if (!F.hasOptSize() && !F.hasOptNone()) {
      foldBlocks(F, FAM, lasting<Diagnostics>(M, AM));
      unrollLoops(F, FAM, Steps);
    }
  if (Steps.empty())
    return PreservedAnalyses::none();

  freshAnalyses(M, AM);
  Frequencies Often(functionAnalyses(M, AM));
  auto Split = [&](Region &G) -> std::optional<Plan> {
    bool Changed = false;
    for (unsigned Index : seq<unsigned>(G.Nodes.size())) {
      auto *Phi = dyn_cast_or_null<PHINode>(
          G.Nodes[Index].Via ? G.Nodes[Index].Source : nullptr);
      unsigned Count = Phi ? Steps.lookup(Phi) : 0;
      if (!Count)
        continue;
      const Loop &L = *functionAnalyses(M, AM)
                           .getResult<LoopAnalysis>(*Phi->getFunction())
                           .getLoopFor(Phi->getParent());
      if (!L.getLoopPreheader())
        continue;
      Expander Polynomials(G, Index, L, Count, Often);
      SmallDenseMap<unsigned, unsigned> Expanded;
      // The new nodes come last, and a select's inputs must come before it.
      auto Sinks = make_filter_range(G.Sinks, [](const Sink &S) {
        return !S.Into || !isa<SelectInst>(S.Into->leader());
      });
      for (const Sink &S : Sinks)
        if (L.contains(S.At.Before) && !Expanded.contains(S.From))
          if (std::optional<unsigned> New = Polynomials.run(S.From))
            Expanded[S.From] = *New;
      if (Expanded.empty())
        continue;
      for (Sink &S : Sinks)
        if (Expanded.contains(S.From))
          S.From = Expanded[S.From];
      lasting<Diagnostics>(M, AM).applied(
          *G.Nodes.back().At.Before, "Horner",
          "this loop takes " + Twine(Count) +
              " steps at once, with powers of its factor");
      Changed = true;
    }
    if (!Changed)
      return std::nullopt;
    mergeEqualSums(G, functionAnalyses(M, AM));
    return leaveUnplanned(G);
  };
  rewriteRegions(M, AM, findReductions(M, AM, Reach::Ring), NumSplit, Split);
  return PreservedAnalyses::none();
}

} // namespace modfold
