// The validator must multiply a Horner rewrite out, and notice a wrong power.

#include "LiftedModule.h"
#include "modfold/Ring/Rewrite.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace modfold;

namespace {

/// h = ((h * r + a) * r + b) * r, round a loop.
constexpr StringLiteral Source = R"(
define i128 @run(i64 %r, i64 %a, i64 %b, i1 %more) {
entry:
  %r.wide = zext i64 %r to i256
  %a.wide = zext i64 %a to i256
  %b.wide = zext i64 %b to i256
  br label %loop
loop:
  %h = phi i128 [ 0, %entry ], [ %next, %loop ]
  %h0 = zext i128 %h to i256
  %p1 = mul i256 %h0, %r.wide
  %s1 = add i256 %p1, %a.wide
  %h1 = urem i256 %s1, 170141183460469231731687303715884105703
  %p2 = mul i256 %h1, %r.wide
  %s2 = add i256 %p2, %b.wide
  %h2 = urem i256 %s2, 170141183460469231731687303715884105703
  %p3 = mul i256 %h2, %r.wide
  %h3 = urem i256 %p3, 170141183460469231731687303715884105703
  %next = trunc i256 %h3 to i128
  br i1 %more, label %loop, label %exit
exit:
  ret i128 %next
}
)";

/// The powers of r by which h, a and b are multiplied.
using Exponents = std::array<unsigned, 3>;

unsigned nodeNamed(const Region &G, StringRef Name) {
  return find_if(G.Nodes,
                 [&](const Node &N) {
                   return N.Source &&
                          N.Source->getName().split('.').first == Name;
                 }) -
         G.Nodes.begin();
}

/// Sends a sum of powers round the loop, in place of the nested steps.
void stepByPowers(Region &G, const Exponents &Chosen) {
  unsigned Back = G.Nodes.size() - 1;
  while (!G.Nodes[Back].hasProduct())
    --Back;
  Site At = G.Nodes[Back].At;
  auto Add = [&](SmallVector<Term, 2> Terms) {
    G.normalise(Terms);
    G.Nodes.emplace_back(Node{Node::Sum, At}).Terms = std::move(Terms);
    return unsigned(G.Nodes.size() - 1);
  };
  SmallVector<unsigned> Powers = {0, nodeNamed(G, "r")};
  while (Powers.size() <= *max_element(Chosen))
    Powers.push_back(Add({{1, {Powers.back(), Powers[1]}}}));
  const auto Phi =
      find_if(G.Nodes, [](const Node &N) { return N.Is == Node::Join; });
  unsigned Total =
      Add({{1, {unsigned(Phi - G.Nodes.begin()), Powers[Chosen[0]]}},
           {1, {nodeNamed(G, "a"), Powers[Chosen[1]]}},
           {1, {nodeNamed(G, "b"), Powers[Chosen[2]]}}});
  for (Sink &S : G.Sinks)
    if (S.From == Back)
      S.From = Total;
}

bool accepts(const Exponents &Chosen) {
  test::LiftedModule Lifted(Source);
  Module &M = *Lifted.M;
  ModuleAnalysisManager &AM = Lifted.AM;

  static TrackingStatistic Replaced("test", "Replaced", "");
  unsigned Regions = 0;
  rewriteRegions(M, AM, findReductions(M, AM, Reach::Ring), Replaced,
                 [&](Region &G) {
                   ++Regions;
                   stepByPowers(G, Chosen);
                   return leaveUnplanned(G);
                 });
  EXPECT_EQ(Regions, 1U);
  return !Lifted.warnings();
}

TEST(Horner, AcceptsOnlyTheRightPowers) {
  for (unsigned OfH : {1, 2, 3, 4})
    for (unsigned OfA : {1, 2, 3})
      for (unsigned OfB : {1, 2, 3})
        EXPECT_EQ(accepts({OfH, OfA, OfB}), OfH == 3 && OfA == 2 && OfB == 1)
            << "h r^" << OfH << " + a r^" << OfA << " + b r^" << OfB;
}

} // namespace
