// Turns a region into kernel calls under one policy. Limits flow backwards from
// the sinks, and then the bounds that kernels really reach flow forwards. A
// loop needs no fixpoint: its phis are given a limit, and their inputs meet it.

#include "modfold/Ring/Plan.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Math/Recipe.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-plan"

namespace modfold {

/// Rounds a bound up a little, so that similar operations share a kernel.
static BigInt roundBound(const BigInt &Max, const BigInt &M) {
  if (Max < M)
    return M - 1;
  // What a fold leaves is just above a power of two, which saves a carry later.
  BigInt Power = BigInt::powerOfTwo(Max.bits() - 1);
  unsigned ExcessBits = alignTo((Max - Power).bits() + 1, 16);
  BigInt Quarters = Max * 4 / M + 1;
  unsigned Dropped = std::max(Quarters.bits(), 4U) - 4;
  Quarters = (Quarters + BigInt::ones(Dropped)) >> Dropped << Dropped;
  return std::min({Power + BigInt::powerOfTwo(ExcessBits),
                   (Quarters * M + 3) / 4 - 1, BigInt::ones(Max.bits())});
}

const KernelCosts::Entry &KernelCosts::lookup(const KernelSpec &Spec,
                                              const Target &T) {
  auto [It, IsNew] = Known[&T].try_emplace(Spec.str());
  if (IsNew) {
    Recipe Steps = buildRecipe(Spec, T.pricing());
    It->second = {Spec, estimateCost(Steps, T.pricing())};
    LLVM_DEBUG(dbgs() << Spec.str() << " costs "
                      << estimateCost(Steps, T.pricing()) << " on " << T.name()
                      << "\n");
    It->second.Spec.Limit =
        Spec.Method == Strategy::Plain
            ? Steps.ResultMax
            : std::min(Spec.Limit, roundBound(Steps.ResultMax, Spec.Modulus));
  }
  return It->second;
}

/// With a looped modulus, costs count products in Montgomery form.
static constexpr double Product = 1, HalfProduct = 0.5;

/// A loop repays the preparation of a one-word modulus, which makes one word
/// quick to divide and two words slow. Lanes want words of the modulus's size.
static double divisionCost(const Region &G, const Site &At, bool Multiplies) {
  unsigned Bits = widthOf(G.Modulus);
  // For a few words, the set-up of each long division costs as much as its
  // digits. Montgomery form avoids it, if the modulus outlasts the loop.
  if (Bits > NarrowBits)
    return Bits <= 8 * G.target().wordBits() &&
                   At.Frequency > G.ModulusFrequency
               ? 2
               : 1;
  if (At.Frequency <= 1)
    return 1;
  return Multiplies && (2 * Bits > G.target().wordBits() || G.MayBeWidened)
             ? 3
             : 0.7;
}

double costOfDividing(const Region &G) {
  double Cost = 0;
  bool Multiplies = any_of(G.Nodes, std::mem_fn(&Node::hasProduct));
  for (const Node &N : G.Nodes)
    Cost += N.At.Frequency * (N.Reduced * divisionCost(G, N.At, Multiplies) +
                              N.hasProduct() * HalfProduct);
  return Cost;
}

static double loopedCost(const Region &G, const Plan &P,
                         const Plan::Item &Sum) {
  double Cost = 0;
  bool Divides = false;
  for (const Term &T : Sum.Spec->Terms) {
    bool Multiplies = T.Factors.size() == 2;
    if (T.Factors.empty() && P.Followed)
      continue;
    if (T.TimesR || (Multiplies && T.OverR))
      Cost += Product;
    else if (T.OverR || Multiplies)
      Cost += HalfProduct;
    if (!T.TimesR && !T.OverR)
      Divides |=
          T.Factors.size() != 1 ||
          P.Items[Sum.Operands[T.Factors[0]]].Held.Bound == Format::AtMost;
  }
  return Sum.At.Frequency *
         (Cost + Divides * divisionCost(G, Sum.At, Sum.Spec->multiplies()));
}

/// Gives \p Sum the operands \p Items of one more term.
static void addFactors(Term &T, ArrayRef<unsigned> Items,
                       SmallVectorImpl<unsigned> &Operands) {
  for (unsigned Item : Items) {
    if (!is_contained(Operands, Item))
      Operands.push_back(Item);
    T.Factors.push_back(find(Operands, Item) - Operands.begin());
  }
  sort(T.Factors);
}

namespace {

class Planner {
public:
  Planner(const Region &G, const Policy &P, KernelCosts &Costs)
      : G(G), P(P), T(G.target()), IsLooped(!G.kernelModulus()), M(G.bound()),
        LimbBits(T.limbBits()), Costs(Costs), Held(G.Nodes.size()),
        Wanted(G.Nodes.size()) {
    if (P.Method == Strategy::Montgomery) {
      assert((IsLooped || M.isOdd()) && "R must have an inverse");
      RBits = alignTo(M.bits(), LimbBits);
      R = BigInt::powerOfTwo(RBits) % M;
    }
  }
  Plan run(const ChannelLimits &Limits);

private:
  /// The index of an item.
  using Form = unsigned;
  struct ScaledTerm {
    BigInt Coefficient;
    SmallVector<Form, 2> Factors;
  };

  void setLimits(const ChannelLimits &Limits);
  void findFactors();
  int scaleFor(const Channel *C) const {
    return P.Scale || Factors.contains(C);
  }
  void addJoin(unsigned Index);
  void addSum(unsigned Index);
  Form rounded(Form Long);
  Form product(const Term &T, const Node &N);
  Form longSum(const Node &N);
  void addAccumulator(unsigned Index);
  SmallVector<Form, 2> factors(const Term &T, int Scale);
  Form operand(unsigned Index, int Scale);
  unsigned result(const Sink &S);
  Form combine(ArrayRef<ScaledTerm> Terms, int Scale, const BigInt &Limit,
               const Site &At, bool StaysLong = false);
  Form call(KernelSpec Spec, ArrayRef<Form> Operands, int Scale,
            const Site &At);
  Form add(Plan::Item I);
  Format within(const BigInt &Max, int Scale) const {
    return {Max, Scale, IsLooped ? Format::Least : Format::AtMost};
  }
  int scaleOf(Form F) const { return Out.Items[F].Held.Scale; }
  /// Nothing says that a leaf is below a looped modulus.
  bool isWithin(Form F, const BigInt &Limit) const {
    return within(Limit, 0).contains(Out.Items[F].Held);
  }
  bool isLong(const Channel *Into) const {
    return P.Accumulates && Into && Phis.contains(Into) &&
           G.Nodes[Phis.at(Into)].Accumulates;
  }

  BigInt timesR(BigInt X, int Power) const;
  const BigInt &maxOf(Form F) const { return Out.Items[F].Held.Max; }
  bool isSmall(const BigInt &X) const {
    // A multiple that spills from one short word into two is as dear as any.
    unsigned Room = M.bits() <= LimbBits && LimbBits < NarrowBits
                        ? std::max(LimbBits - M.bits(), 2U)
                        : LimbBits;
    return !IsLooped && X.abs().bits() <= std::min(Room, M.bits() / 2);
  }

  /// Whether \p Coefficient takes no full product.
  bool isCheap(const BigInt &Coefficient) const {
    return isSmall(Coefficient) || (!IsLooped && halvingsIn(Coefficient, M));
  }

  /// The scale of a product that is not reduced.
  int longScale() const { return RBits ? P.Scale + 1 : 0; }
  /// Has room for the sum of many such products.
  BigInt longLimit() const {
    // Two short words fill a lane, and a spare bit keeps their sum in it.
    if (2 * M.bits() < NarrowBits - 1)
      return BigInt::ones(2 * std::min(LimbBits, NarrowBits / 2) - 1);
    return BigInt::ones(2 * alignTo(M.bits(), LimbBits) + LimbBits / 2);
  }

  const Region &G;
  const Policy &P;
  const Target &T;
  bool IsLooped;
  BigInt M, R = 1;
  unsigned RBits = 0, LimbBits;
  KernelCosts &Costs;

  Plan Out;
  std::vector<Form> Held;
  /// The least limit among a node's sinks.
  std::vector<std::optional<BigInt>> Wanted;
  DenseMap<std::pair<unsigned, int>, Form> Converted;
  /// The accumulators at double length, and their phis.
  DenseMap<unsigned, Form> Long;
  DenseMap<const Channel *, unsigned> Phis;
  /// The channels that hold only factors, and the sums that feed them.
  SmallPtrSet<const Channel *, 4> Factors;
  DenseSet<unsigned> FeedsFactor;
  ChannelLimits ChannelMax;
  DenseMap<const Channel *, SmallVector<unsigned, 2>> Inputs;
};

} // namespace

Planner::Form Planner::add(Plan::Item I) {
  Out.Items.push_back(std::move(I));
  return Out.Items.size() - 1;
}

/// X * R^Power, as the residue of least size.
BigInt Planner::timesR(BigInt X, int Power) const {
  for (; Power > 0; --Power)
    X *= R;
  X = X % M;
  return X > M >> 1 ? X - M : X;
}

/// \p Spec names its factors by their places in \p Operands.
Planner::Form Planner::call(KernelSpec Spec, ArrayRef<Form> Operands, int Scale,
                            const Site &At) {
  Plan::Item Sum{nullptr, At,      within(Spec.Limit, Scale),
                 false,   nullptr, SmallVector<Form, 2>(Operands)};
  for (Form Operand : Operands)
    Spec.OperandMax.push_back(maxOf(Operand));
  if (IsLooped) {
    Sum.Spec = &Out.Specs.emplace_back(std::move(Spec));
    Out.Cost += loopedCost(G, Out, Sum);
  } else {
    const KernelCosts::Entry &Kernel = Costs.lookup(Spec, T);
    Sum.Spec = &Kernel.Spec;
    Sum.Held.Max = Kernel.Spec.Limit;
    Out.Cost += At.Frequency * Kernel.Cost;
  }
  return add(std::move(Sum));
}

Planner::Form Planner::combine(ArrayRef<ScaledTerm> Terms, int Scale,
                               const BigInt &Limit, const Site &At,
                               bool StaysLong) {
  KernelSpec Spec{P.Method, M};
  Spec.Limit = Limit;
  SmallVector<Form> Operands;
  for (const ScaledTerm &Given : Terms) {
    Term &T = Spec.Terms.emplace_back(Term{Given.Coefficient});
    addFactors(T, Given.Factors, Operands);
    int Missing = Scale;
    unsigned Large = 0;
    for (Form Factor : Given.Factors) {
      Missing -= scaleOf(Factor);
      Large += !isSmall(maxOf(Factor));
    }
    if (IsLooped) {
      T.OverR = Missing < 0;
      T.TimesR = Missing > 0;
      continue;
    }

    // Montgomery's method reduces a full product only by dividing it by R.
    T.Coefficient = timesR(Given.Coefficient, Missing);
    T.OverR = Missing < 0 ||
              (RBits && !StaysLong && Large + !isCheap(T.Coefficient) > 1);
    if (T.OverR) {
      T.Coefficient = timesR(Given.Coefficient, Missing + 1);
      Spec.RBits = RBits;
    }
    if (!isSmall(T.Coefficient))
      T.Coefficient = T.Coefficient % M;
  }
  BigInt Constant = Terms.empty() ? 0 : Spec.Terms[0].Coefficient;
  if (Operands.empty() && (!IsLooped || Constant.isZero()))
    return add({nullptr, At, {Constant % M, Scale}, /*IsConstant=*/true});
  return call(std::move(Spec), Operands, Scale, At);
}

/// Node \p Index in a form fit for arithmetic, converted at most once.
Planner::Form Planner::operand(unsigned Index, int Scale) {
  const Node &N = G.Nodes[Index];
  Form Own = Held[Index];
  if (N.Deferred || (scaleOf(Own) == Scale && isWithin(Own, P.SumLimit)))
    return Own;
  auto [It, IsNew] = Converted.try_emplace({Index, Scale});
  if (IsNew)
    It->second =
        combine({{1, {Own}}}, Scale, std::min(P.ProductLimit, P.RestLimit),
                Long.contains(Index) ? *N.AfterLoop : N.At);
  return It->second;
}

SmallVector<Planner::Form, 2> Planner::factors(const Term &T, int Scale) {
  auto IsSmall = [&](unsigned Index) { return isSmall(maxOf(Held[Index])); };
  SmallVector<unsigned, 2> Order(T.Factors);
  // If one factor must be converted, let it be the one made less often.
  auto Effort = [&](unsigned Index) {
    return P.ScalesFactors && scaleOf(Held[Index])
               ? 0
               : G.Nodes[Index].At.Frequency;
  };
  if (Order.size() == 2 && Effort(Order[1]) < Effort(Order[0]))
    std::swap(Order[0], Order[1]);
  bool NeedsR = RBits && Order.size() == 2 && none_of(Order, IsSmall);
  SmallVector<Form, 2> Forms;
  for (unsigned Index : Order) {
    bool IsLeaf = G.Nodes[Index].Is == Node::Leaf;
    // The sum reduces a long leaf along with everything else. Beside a residue,
    // a looped product takes any factor that fits.
    bool IsTakenRaw = Order.size() == 1 ? !isWithin(Held[Index], P.SumLimit)
                                        : IsLooped && !Forms.empty() &&
                                              maxOf(Held[Index]) < M;
    if (IsLeaf && (IsSmall(Index) || (!Scale && IsTakenRaw)))
      Forms.push_back(Held[Index]);
    else
      Forms.push_back(operand(Index, NeedsR && Forms.empty() ? 1 : Scale));
  }
  return Forms;
}

void Planner::addSum(unsigned Index) {
  const Node &N = G.Nodes[Index];
  bool Multiplies = any_of(N.Terms, [&](const Term &T) {
    return T.Factors.size() == 2 ||
           (!T.Factors.empty() &&
            (!isCheap(T.Coefficient) || G.Nodes[T.Factors[0]].Deferred));
  });
  int Scale = P.Scale || (FeedsFactor.contains(Index) && !N.IsStaged);
  SmallVector<ScaledTerm> Terms;
  if (N.IsStaged)
    Terms.push_back({1, {rounded(longSum(N))}});
  else
    for (const Term &T : N.Terms)
      Terms.push_back({T.Coefficient, factors(T, Scale)});
  const BigInt &Limit = Multiplies ? P.ProductLimit : P.SumLimit;
  Held[Index] = combine(Terms, Scale,
                        std::min(Limit, Wanted[Index].value_or(Limit)), N.At);
}

/// Raises the bound of a sum, so that its users are like those of others.
Planner::Form Planner::rounded(Form Long) {
  BigInt &Max = Out.Items[Long].Held.Max;
  Max = BigInt::ones(alignTo(Max.bits(), LimbBits / 4));
  return Long;
}

/// The exact product of the two factors of \p T, a term of \p N.
Planner::Form Planner::product(const Term &T, const Node &N) {
  SmallVector<Form, 2> Both = factors(T, P.Scale), Operands;
  Term Product{1};
  addFactors(Product, Both, Operands);
  unsigned Bits = (maxOf(Both[0]) * maxOf(Both[1])).bits() + LimbBits;
  Form Whole = call(KernelSpec::plain(Bits, {}, Product), Operands,
                    scaleOf(Both[0]) + scaleOf(Both[1]), N.At);
  return N.IsStaged ? rounded(Whole) : Whole;
}

/// Each product has a kernel of its own, so that they can all share its code.
Planner::Form Planner::longSum(const Node &N) {
  SmallVector<ScaledTerm> Terms;
  for (const Term &T : N.Terms)
    Terms.push_back(
        {T.Coefficient,
         {T.Factors.size() == 2 ? product(T, N) : Held[T.Factors[0]]}});
  if (Terms.size() == 1 && Terms[0].Coefficient == 1)
    return Terms[0].Factors[0];
  return combine(Terms, longScale(), longLimit(), N.At, /*StaysLong=*/true);
}

void Planner::addAccumulator(unsigned Index) {
  const Node &N = G.Nodes[Index];
  SmallVector<ScaledTerm> Terms;
  for (const Term &T : N.Terms) {
    bool IsCarried = equal(T.Factors, ArrayRef(N.Phi));
    Terms.push_back(
        {T.Coefficient, IsCarried ? SmallVector<Form, 2>{Long.at(T.Factors[0])}
                                  : factors(T, P.Scale)});
  }
  Form Own = Long[Index] = N.Via ? add({&N, N.At, {longLimit(), longScale()}})
                                 : combine(Terms, longScale(), longLimit(),
                                           N.At, /*StaysLong=*/true);
  if (N.AfterLoop)
    Held[Index] =
        combine({{1, {Own}}}, P.Scale,
                std::min(P.ProductLimit, Wanted[Index].value_or(P.RestLimit)),
                *N.AfterLoop);
}

void Planner::addJoin(unsigned Index) {
  const Node &N = G.Nodes[Index];
  BigInt &Max = ChannelMax[N.Via];
  // A select's inputs come first, so it can be exactly as large as they are.
  if (isa<SelectInst>(N.Source)) {
    BigInt Largest = M - 1;
    for (unsigned Input : Inputs[N.Via]) {
      Out.Results[Input] = result(G.Sinks[Input]);
      Largest = std::max(Largest, maxOf(Out.Results[Input]));
    }
    Max = Largest;
  }
  Held[Index] = add({&N, N.At, within(Max, scaleFor(N.Via))});
}

unsigned Planner::result(const Sink &S) {
  const Node &N = G.Nodes[S.From];
  if (isLong(S.Into) && N.Accumulates && G.Nodes[N.Phi].Via == S.Into)
    return Long.at(S.From);
  int Scale = isLong(S.Into) ? longScale() : S.Into ? scaleFor(S.Into) : 0;
  BigInt Limit = S.Into ? ChannelMax[S.Into] : M - 1;
  if (std::optional<BigInt> Known = N.constant())
    return combine({{*Known}}, Scale, Limit, S.At);
  Form Value = Held[S.From];
  if (N.Is == Node::Leaf && S.Into && !isLong(S.Into))
    Value = operand(S.From, Scale);
  if (scaleOf(Value) == Scale && isWithin(Value, Limit))
    return Value;
  return combine({{1, {Value}}}, Scale, Limit, S.At);
}

void Planner::findFactors() {
  for (const Node &N : G.Nodes)
    if (N.Via && !N.Accumulates)
      Factors.insert(N.Via);
  for (const Node &N : G.Nodes)
    for (const Term &T : N.Terms)
      if (T.Factors.size() == 1 && isCheap(T.Coefficient))
        Factors.erase(G.Nodes[T.Factors[0]].Via);
  for (const Sink &S : G.Sinks)
    if (Factors.contains(S.Into))
      FeedsFactor.insert(S.From);
}

void Planner::setLimits(const ChannelLimits &Limits) {
  auto Want = [&](unsigned Index, const BigInt &Limit) {
    Wanted[Index] = std::min(Limit, Wanted[Index].value_or(Limit));
  };
  for (auto [Index, S] : enumerate(G.Sinks)) {
    if (S.Into)
      Inputs[S.Into].push_back(Index);
    else if (!P.Scale && S.At.Frequency >= G.Nodes[S.From].At.Frequency)
      Want(S.From, M - 1);
  }
  auto Limit = [&](const Channel *C, const BigInt &Max) {
    ChannelMax[C] = Max;
    for (unsigned Input : Inputs[C])
      Want(G.Sinks[Input].From, Max);
  };
  for (auto [Index, N] : enumerate(G.Nodes))
    if (N.Via && !isa<SelectInst>(N.Source) && N.Source == N.Via->leader()) {
      Phis[N.Via] = Index;
      if (isLong(N.Via)) {
        ChannelMax[N.Via] = longLimit();
        continue;
      }
      BigInt Max = Limits.contains(N.Via) ? Limits.at(N.Via) : P.RestLimit;
      Limit(N.Via, N.Via->isRegister()
                       ? Max
                       : std::min(Max, BigInt::ones(widthOf(N.Source))));
    }
  for (unsigned Index : reverse(seq<unsigned>(G.Nodes.size())))
    if (const Node &N = G.Nodes[Index]; N.Via && isa<SelectInst>(N.Source))
      Limit(N.Via, Wanted[Index].value_or(P.SumLimit));
}

Plan Planner::run(const ChannelLimits &Limits) {
  Out.Followed = P;
  Out.RBits = IsLooped ? 0 : RBits;
  Out.Results.resize(G.Sinks.size());
  setLimits(Limits);
  if (P.ScalesFactors)
    findFactors();
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.Is == Node::Leaf)
      Held[Index] = add({&N, N.At, {N.Max}});
    else if (N.Accumulates && P.Accumulates)
      addAccumulator(Index);
    else if (N.Is == Node::Join)
      addJoin(Index);
    else if (N.Deferred)
      Held[Index] = longSum(N);
    else
      addSum(Index);
  }
  for (auto [Index, S] : enumerate(G.Sinks))
    if (!S.Into || !isa<SelectInst>(S.Into->leader()))
      Out.Results[Index] = result(S);
  return std::move(Out);
}

Plan followPolicy(const Region &G, const Policy &P, KernelCosts &Costs,
                  const ChannelLimits &Limits) {
  return Planner(G, P, Costs).run(Limits);
}

Plan leaveUnplanned(const Region &G) {
  Plan Out;
  const Format Least = G.blankOp().least(),
               Loose = G.Lazy ? G.blankOp().least(Format::Open) : Least;
  auto AddSum = [&](ArrayRef<Term> Terms, const Format &Held, const Site &At) {
    Plan::Item Sum{nullptr, At, Held};
    KernelSpec &Spec = Out.Specs.emplace_back();
    for (const Term &T : Terms)
      addFactors(Spec.Terms.emplace_back(Term{T.Coefficient}), T.Factors,
                 Sum.Operands);
    Sum.Spec = &Spec;
    Out.Cost += loopedCost(G, Out, Sum);
    Out.Items.push_back(std::move(Sum));
    return Out.Items.size() - 1;
  };

  BitVector Leaves(G.Nodes.size());
  DenseMap<const Channel *, SmallVector<unsigned, 2>> Inputs;
  for (auto [Index, S] : enumerate(G.Sinks))
    if (S.Into)
      Inputs[S.Into].push_back(Index);
    else
      Leaves.set(S.From);
  std::vector<unsigned> Held;
  auto Feed = [&](unsigned Index) {
    const Sink &S = G.Sinks[Index];
    const Format &Wanted = S.Into ? Loose : Least;
    // Remarks about this sum belong to the source's remainder.
    Site At{S.At.Before, G.Nodes[S.From].At.Location, S.At.Frequency};
    Out.Results[Index] = Wanted.contains(Out.Items[Held[S.From]].Held)
                             ? Held[S.From]
                             : AddSum(Term{1, {Held[S.From]}}, Wanted, At);
  };

  Out.Results.resize(G.Sinks.size());
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.Via && isa<SelectInst>(N.Source))
      for_each(Inputs[N.Via], Feed);
    SmallVector<Term, 2> Terms = N.Terms;
    for (Term &T : Terms)
      for (unsigned &Factor : T.Factors)
        Factor = Held[Factor];
    std::optional<BigInt> Known = N.constant();
    if (N.Is != Node::Sum)
      Out.Items.push_back({&N, N.At, N.Via ? Loose : Format{N.Max}});
    else if (Known && (G.kernelModulus() || Known->isZero()))
      Out.Items.push_back(
          {nullptr, N.At, {*Known % G.bound()}, /*IsConstant=*/true});
    else
      AddSum(Terms, Leaves[Index] ? Least : Loose, N.At);
    Held.push_back(Out.Items.size() - 1);
  }
  for (auto [Index, S] : enumerate(G.Sinks))
    if (!S.Into || !isa<SelectInst>(S.Into->leader()))
      Feed(Index);
  return Out;
}

} // namespace modfold
