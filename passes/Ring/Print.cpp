#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/GraphWriter.h"

using namespace llvm;

namespace modfold {

void printStates(Module &M, ModuleAnalysisManager &AM, raw_ostream &OS) {
  const Reductions &Found = AM.getResult<ReductionAnalysis>(M);
  ModuleSlotTracker Names(&M);
  auto Print = [&](Value &V) {
    if (!isWide(&V) && !Found.residueOf(&V))
      return;
    OS << "  ";
    V.printAsOperand(OS, /*PrintType=*/false, Names);
    Demand Asked = Found.demandOn(V);
    OS << ": " << Asked.str();
    if (Asked.Is == Demand::NOTREDUCED && Found.residueOf(&V))
      OS << ", recovered from its residue";
    OS << '\n';
  };
  for (Function &F : functionsOf(M)) {

    Names.incorporateFunction(F);
    OS << "Reduction states of " << F.getName() << ":\n";
    for_each(F.args(), Print);
    for_each(instructions(F), Print);
  }
}

static std::string describeBound(const BigInt &Max, const BigInt &M) {
  if (Max < M)
    return "< M";
  BigInt Tenths = Max * 10 / M + 1;
  if (Tenths.bits() > 16)
    return "< 2^" + std::to_string(Max.bits());
  return "< " + (Tenths / 10).str() + "." + (Tenths % 10).str() + " M";
}

static std::string describeTerms(const KernelSpec &Spec) {
  std::string Text;
  for (const Term &T : Spec.Terms) {
    Text += T.Coefficient.isNegative() ? " - " : Text.empty() ? "" : " + ";
    SmallVector<std::string> Parts;
    if (T.Coefficient.abs() != 1 || T.Factors.empty())
      Parts.push_back(T.Coefficient.bits() > 32 ? "c"
                                                : T.Coefficient.abs().str());
    for (unsigned Factor : T.Factors)
      Parts.push_back("x" + std::to_string(Factor));
    Text += join(Parts, "*") + (T.OverR ? "/R" : "");
  }
  return Text;
}

static std::string describeItem(const Plan::Item &I) {
  if (I.IsConstant)
    return I.Held.Max.bits() > 32 ? "c" : I.Held.Max.str();
  if (I.Spec)
    return describeTerms(*I.Spec) + "\n" + strategyName(I.Spec->Method).str();
  const Value *Source = I.For->Source;
  const auto *Defined = dyn_cast<Instruction>(Source);
  return (Twine(Defined ? Defined->getOpcodeName() : "parameter") + " " +
          Source->getName() + (I.For->Via ? "\nREDUCED(M)" : "\nenters"))
      .str();
}

static void printPlan(const Region &G, const Plan &P, unsigned Number,
                      raw_ostream &OS) {
  BigInt M = G.bound();
  auto Name = [&](char Kind, size_t Index) {
    return Kind + std::to_string(Number) + "_" + std::to_string(Index);
  };
  auto Label = [](const Twine &Text) {
    return "label=\"" + DOT::EscapeString(Text.str()) + "\"";
  };
  OS << "  subgraph cluster" << Number << " {\n    "
     << Label(G.Remainder->getFunction()->getName() +
              ": M = " + describeModulus(G.Modulus))
     << ";\n";
  DenseMap<const Channel *, SmallVector<size_t, 1>> Outputs;
  for (auto [Index, I] : enumerate(P.Items)) {
    OS << "    " << Name('v', Index) << " ["
       << Label(describeItem(I) + "\n" + describeBound(I.Held.Max, M))
       << (I.Spec ? ", shape=box" : "") << "];\n";
    for (auto [Place, Operand] : enumerate(I.Operands))
      OS << "    " << Name('v', Operand) << " -> " << Name('v', Index) << " ["
         << Label("x" + Twine(Place)) << "];\n";
    if (I.For && I.For->Via)
      Outputs[I.For->Via].push_back(Index);
  }
  for (auto [Index, S, From] : enumerate(G.Sinks, P.Results)) {
    for (size_t Output : Outputs.lookup(S.Into))
      OS << "    " << Name('v', From) << " -> " << Name('v', Output)
         << " [style=dashed];\n";
    if (S.StandIn)
      OS << "    " << Name('x', Index) << " [" << Label("NOTREDUCED")
         << ", shape=plain];\n    " << Name('v', From) << " -> "
         << Name('x', Index) << ";\n";
  }
  OS << "  }\n";
}

void printGraphs(Module &M, ModuleAnalysisManager &AM, raw_ostream &OS) {
  std::vector<Region> Regions =
      findRegions(M, AM, findReductions(M, AM, fullReach()));
  KernelCosts Costs;
  OS << "digraph reductions {\n";
  for (auto [Number, G] : enumerate(Regions))
    if (G.kernelModulus() && G.Remainder) {
      G.Lazy = true;
      combine(G, functionAnalyses(M, AM));
      Plan Draft = *cheapestDraft(G, functionAnalyses(M, AM), Costs);
      printPlan(G, refinePlan(G, std::move(Draft), Costs), Number, OS);
    }
  OS << "}\n";
}

} // namespace modfold
