// Algebra on a region, so that fewer kernels do the same work.
//
//   t = a * b     u = c * d     s = t - u     r = s + s
// becomes the one sum r = 2*a*b - 2*c*d, which needs one reduction.

#include "modfold/IR/Options.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Region.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include <map>

using namespace llvm;

namespace modfold {

/// Larger kernels run out of registers and are rarely shared.
static constexpr unsigned MaxTerms = 8, MaxProducts = 4;
static constexpr unsigned MaxBinaryTerms = 17, MaxBinaryBits = 4400;
/// With more products than this in a group of long sums, a kernel for each sum
/// would be too much code.
static constexpr int MaxFusedProducts = 8;
/// A product may be scaled by a number this long without a second reduction.
static constexpr unsigned MaxScaleBits = 8;
/// Stands for every sink among the users of a node.
static constexpr unsigned Outside = INT_MAX;

using UserSets = std::vector<SmallSetVector<unsigned, 2>>;

/// The users of each node that a sink depends on.
static UserSets findUsers(const Region &G) {
  UserSets Users(G.Nodes.size());
  for (const Sink &S : G.Sinks)
    Users[S.From].insert(Outside);
  for (unsigned User : reverse(seq<unsigned>(G.Nodes.size())))
    if (!Users[User].empty())
      for (const Term &T : G.Nodes[User].Terms)
        for (unsigned Factor : T.Factors)
          Users[Factor].insert(User);
  return Users;
}

/// Replaces each node by the one that \p Pick names, which is never later.
static void substitute(Region &G, function_ref<unsigned(unsigned)> Pick) {
  std::vector<unsigned> Picked;
  for (Node &N : G.Nodes) {
    for (Term &T : N.Terms)
      for (unsigned &Factor : T.Factors)
        Factor = Picked[Factor];
    G.normalise(N.Terms);
    Picked.push_back(Pick(Picked.size()));
  }
  for (Sink &S : G.Sinks)
    S.From = Picked[S.From];
}

static void removeDeadNodes(Region &G) {
  UserSets Users = findUsers(G);
  unsigned Kept = 0;
  substitute(G, [&](unsigned Index) {
    if (Users[Index].empty() && G.Nodes[Index].Is != Node::Join)
      return 0U;
    if (Kept != Index)
      G.Nodes[Kept] = std::move(G.Nodes[Index]);
    return Kept++;
  });
  G.Nodes.resize(Kept);
}

void mergeEqualSums(Region &G, FunctionAnalysisManager &FAM) {
  using Key = std::vector<std::pair<SmallVector<unsigned, 2>, BigInt>>;
  std::map<Key, unsigned> Latest;
  UserSets Users = findUsers(G);
  substitute(G, [&](unsigned Index) {
    const Node &N = G.Nodes[Index];
    if (N.Is != Node::Sum || N.constant() || Users[Index].empty())
      return Index;
    Key Terms;
    for (const Term &T : N.Terms)
      Terms.emplace_back(T.Factors, T.Coefficient);
    auto [It, IsNew] = Latest.try_emplace(std::move(Terms), Index);
    Instruction *Earlier = G.Nodes[It->second].At.Before, *Here = N.At.Before;
    if (IsNew || Earlier == Here ||
        (Earlier->getFunction() == Here->getFunction() &&
         (Earlier->getParent() == Here->getParent()
              ? Earlier->comesBefore(Here)
              : FAM.getResult<DominatorTreeAnalysis>(*Here->getFunction())
                    .dominates(Earlier->getParent(), Here->getParent()))))
      return It->second;
    return It->second = Index;
  });
  removeDeadNodes(G);
}

/// The term of \p User that is a multiple of node \p Index, if that is the only
/// way in which it uses it.
static const Term *linearUse(const Node &User, unsigned Index) {
  const Term *Found = nullptr;
  for (const Term &T : User.Terms)
    if (is_contained(T.Factors, Index)) {
      if (T.Factors.size() != 1)
        return nullptr;
      Found = &T;
    }
  return Found;
}

static bool isTooLarge(ArrayRef<Term> Terms, const Region &G) {
  unsigned ModulusBits = residueBits(G.Modulus);
  // Without carries a total takes few registers. A long product is better
  // reduced before it is scaled, unless that is a shift.
  if (G.Ring.IsBinary)
    return Terms.size() > std::clamp(MaxBinaryBits / (2 * ModulusBits), 2U,
                                     MaxBinaryTerms) ||
           (ModulusBits > NarrowBits && any_of(Terms, [&](const Term &T) {
              return T.Factors.size() == 2 &&
                     !binary::logarithm(T.Coefficient, G.Ring.Modulus);
            }));
  unsigned Products = 0;
  for (const Term &T : Terms)
    if (T.Factors.size() == 2
            ? ++Products > MaxProducts ||
                  T.Coefficient.abs().bits() > MaxScaleBits
            : T.Coefficient.abs().bits() > std::max(ModulusBits, NarrowBits))
      return true;
  return Terms.size() > MaxTerms;
}

void inlineSums(Region &G, bool AcrossRemainders) {
  Options Opts = options();
  UserSets Users = findUsers(G);
  for (unsigned Index : reverse(seq<unsigned>(G.Nodes.size()))) {
    const Node &N = G.Nodes[Index];
    bool MayShare = AcrossRemainders &&
                    (N.hasProduct() ? Opts.ShareReductions : Opts.CombineTerms);
    if (N.Is != Node::Sum || Users[Index].size() != 1 ||
        Users[Index][0] == Outside || (N.Reduced && !MayShare))
      continue;
    unsigned UserIndex = Users[Index][0];
    Node &User = G.Nodes[UserIndex];
    const Term *Scale = linearUse(User, Index);
    if (!Scale || User.At.Before->getParent() != N.At.Before->getParent())
      continue;

    SmallVector<Term, 2> Terms;
    for (const Term &T : User.Terms)
      if (&T != Scale)
        Terms.push_back(T);
    for (const Term &T : N.Terms)
      Terms.push_back(
          {G.Ring.multiply(T.Coefficient, Scale->Coefficient), T.Factors});
    G.normalise(Terms);
    if (isTooLarge(Terms, G))
      continue;
    if (N.hasProduct() && !User.hasProduct())
      User.At.Location = N.At.Location;
    User.Terms = std::move(Terms);
    for (const Term &T : N.Terms)
      for (unsigned Factor : T.Factors) {
        Users[Factor].remove(Index);
        Users[Factor].insert(UserIndex);
      }
  }
  removeDeadNodes(G);
}

bool deferProducts(Region &G) {
  UserSets Users = findUsers(G);
  BitVector CanDefer(G.Nodes.size());
  auto IsLong = [&](const Term &T) {
    return T.Coefficient.abs().bits() <= MaxScaleBits &&
           (T.Factors.size() == 2 ||
            (T.Factors.size() == 1 && CanDefer[T.Factors[0]]));
  };
  // Products that share users stand or fall together.
  IntEqClasses Groups(G.Nodes.size());
  SetVector<unsigned> Members;
  for (auto [Index, N] : enumerate(G.Nodes)) {
    auto OnlyAdds = [&, Index = Index, &N = N](unsigned User) {
      const Term *Scale = User == Outside || G.Nodes[User].Is == Node::Packed
                              ? nullptr
                              : linearUse(G.Nodes[User], Index);
      return Scale && Scale->Coefficient.abs().bits() <= MaxScaleBits &&
             G.Nodes[User].At.Frequency <= N.At.Frequency;
    };
    if (N.Terms.empty() || N.Accumulates || !all_of(N.Terms, IsLong) ||
        !all_of(Users[Index], OnlyAdds))
      continue;
    CanDefer.set(Index);
    Members.insert(Index);
    for (unsigned User : Users[Index]) {
      Groups.join(Index, User);
      Members.insert(User);
    }
  }

  DenseMap<unsigned, int> Saved, Products;
  for (unsigned Index : Members) {
    const Node &N = G.Nodes[Index];
    Saved[Groups.findLeader(Index)] += N.hasProduct() - !CanDefer[Index];
    Products[Groups.findLeader(Index)] += N.products();
  }
  bool Any = false;
  for (unsigned Index : Members) {
    Node &N = G.Nodes[Index];
    unsigned Group = Groups.findLeader(Index);
    if (Saved[Group] <= 0)
      continue;
    Any = true;
    N.Deferred = CanDefer[Index];
    N.IsStaged = Products[Group] > MaxFusedProducts && all_of(N.Terms, IsLong);
  }
  return Any;
}

} // namespace modfold
