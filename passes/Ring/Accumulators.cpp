// Finds the sums of products that can go round their loop at double length,
// and be reduced once when it ends.
//
//   for (...) s += a[i] * b[i];

#include "modfold/IR/Options.h"
#include "modfold/Ring/Region.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace modfold {

/// Marks the phi \p Held and the sum that \p Back feeds to it, unless anything
/// else in the loop reads them.
static void mark(Region &G, unsigned Held, const Sink &Back, const Loop &L,
                 ArrayRef<SmallVector<const Site *, 2>> Reads) {
  Node &Next = G.Nodes[Back.From];
  BasicBlock *Exit = L.getExitBlock();
  auto IsCarried = [&](const Term &T) {
    return T.Coefficient == 1 && equal(T.Factors, ArrayRef(Held));
  };
  if (!Next.hasProduct() || none_of(Next.Terms, IsCarried) || !Exit ||
      !Exit->getSinglePredecessor() || Exit->isEHPad())
    return;

  auto IsInside = [&](const Site *At) { return L.contains(At->Before); };
  if (count_if(Reads[Held], IsInside) != 1 ||
      count_if(Reads[Back.From], IsInside) != 1 || !IsInside(&Next.At))
    return;
  for (unsigned Index : {Held, Back.From}) {
    Node &N = G.Nodes[Index];
    N.Accumulates = true;
    N.Phi = Held;
    for (const Site *At : Reads[Index])
      if (!IsInside(At) &&
          (!N.AfterLoop || At->Frequency < N.AfterLoop->Frequency))
        N.AfterLoop = {&*Exit->getFirstInsertionPt(), At->Location,
                       At->Frequency};
  }
}

void findAccumulators(Region &G, FunctionAnalysisManager &FAM) {
  if (!G.Lazy || !G.kernelModulus() || G.Ring.IsBinary ||
      !options().ShareReductions)
    return;
  std::vector<SmallVector<const Site *, 2>> Reads(G.Nodes.size());
  DenseMap<const Channel *, unsigned> Phis;
  for (auto [Index, N] : enumerate(G.Nodes)) {
    N.Accumulates = false;
    for (const Term &T : N.Terms)
      for (unsigned Factor : T.Factors)
        Reads[Factor].push_back(&N.At);
    if (N.Via && isa<PHINode>(N.Source))
      Phis[N.Via] = Index;
  }
  for (const Sink &S : G.Sinks)
    Reads[S.From].push_back(&S.At);

  for (const Sink &S : G.Sinks) {
    if (!Phis.contains(S.Into))
      continue;
    auto *Phi = cast<PHINode>(S.Into->leader());
    const Loop *L = FAM.getResult<LoopAnalysis>(*Phi->getFunction())
                        .getLoopFor(Phi->getParent());
    if (L && L->getHeader() == Phi->getParent() &&
        L->getLoopLatch() == Phi->getIncomingBlock(*S.Input))
      mark(G, Phis[S.Into], S, *L, Reads);
  }
}

} // namespace modfold
