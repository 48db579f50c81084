// Turns a region into kernel calls under one policy. Limits flow backwards from
// the sinks, and then the bounds that kernels really reach flow forwards. A
// loop needs no fixpoint: its phis are given a limit, and their inputs meet it.

#include "modfold/Ring/Plan.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Math/Recipe.h"

using namespace llvm;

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
                                              unsigned LimbBits) {
  auto [It, IsNew] = Known.try_emplace(Spec.str() + char(LimbBits));
  if (IsNew) {
    Recipe Steps = buildRecipe(Spec, LimbBits);
    It->second = {Spec, estimateCost(Steps, LimbBits)};
    It->second.Spec.Limit =
        Spec.Method == Strategy::Plain
            ? Steps.ResultMax
            : std::min(Spec.Limit, roundBound(Steps.ResultMax, Spec.Modulus));
  }
  return It->second;
}

namespace {

class Planner {
public:
  Planner(const Region &G, const Policy &P, unsigned LimbBits,
          KernelCosts &Costs)
      : G(G), P(P), M(*G.kernelModulus()), LimbBits(LimbBits), Costs(Costs),
        Held(G.Nodes.size()), Wanted(G.Nodes.size()) {
    if (P.Method == Strategy::Montgomery) {
      RBits = alignTo(M.bits(), LimbBits);
      R = BigInt::powerOfTwo(RBits) % M;
    }
  }
  Plan run(const ChannelLimits &Limits);

private:
  /// An item that holds a node's value times R^Scale.
  struct Form {
    unsigned Item = 0;
    int Scale = 0;
  };
  struct ScaledTerm {
    BigInt Coefficient;
    SmallVector<Form, 2> Factors;
  };

  void setLimits(const ChannelLimits &Limits);
  void addJoin(unsigned Index);
  void addSum(unsigned Index);
  void addDeferredProduct(unsigned Index);
  void addAccumulator(unsigned Index);
  SmallVector<Form, 2> factors(const Term &T);
  Form operand(unsigned Index, int Scale);
  unsigned result(const Sink &S);
  Form combine(ArrayRef<ScaledTerm> Terms, int Scale, const BigInt &Limit,
               const Site &At, bool StaysLong = false);
  unsigned call(KernelSpec Spec, ArrayRef<unsigned> Operands, const Site &At);
  unsigned add(Plan::Item I);

  BigInt timesR(BigInt X, int Power) const;
  const BigInt &maxOf(Form F) const { return Out.Items[F.Item].Max; }
  bool isSmall(const BigInt &X) const {
    return X.abs().bits() <= std::min(LimbBits, M.bits() / 2);
  }

  /// The scale of a product that is not reduced.
  int longScale() const { return RBits ? P.Scale + 1 : 0; }
  /// Has room for the sum of many such products.
  BigInt longLimit() const {
    return BigInt::ones(2 * alignTo(M.bits(), LimbBits) + LimbBits / 2);
  }

  const Region &G;
  const Policy &P;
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
  DenseSet<const Channel *> LongPhis;
  DenseMap<const Channel *, SmallVector<unsigned, 2>> Inputs;
};

} // namespace

unsigned Planner::add(Plan::Item I) {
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
unsigned Planner::call(KernelSpec Spec, ArrayRef<unsigned> Operands,
                       const Site &At) {
  for (unsigned Operand : Operands)
    Spec.OperandMax.push_back(Out.Items[Operand].Max);
  const KernelCosts::Entry &Kernel = Costs.lookup(Spec, LimbBits);
  Out.Cost += At.Frequency * Kernel.Cost;
  return add({nullptr, At, Kernel.Spec.Limit, false, &Kernel.Spec,
              SmallVector<unsigned, 2>(Operands)});
}

Planner::Form Planner::combine(ArrayRef<ScaledTerm> Terms, int Scale,
                               const BigInt &Limit, const Site &At,
                               bool StaysLong) {
  KernelSpec Spec{P.Method, M};
  Spec.Limit = Limit;
  SmallVector<unsigned> Operands;
  for (const ScaledTerm &Given : Terms) {
    Term &T = Spec.Terms.emplace_back();
    int Missing = Scale;
    unsigned Large = 0;
    for (Form Factor : Given.Factors) {
      if (!is_contained(Operands, Factor.Item))
        Operands.push_back(Factor.Item);
      T.Factors.push_back(find(Operands, Factor.Item) - Operands.begin());
      Missing -= Factor.Scale;
      Large += !isSmall(maxOf(Factor));
    }
    sort(T.Factors);
    // Montgomery's method reduces a full product only by dividing it by R.
    T.Coefficient = timesR(Given.Coefficient, Missing);
    T.OverR = Missing < 0 ||
              (RBits && !StaysLong && Large + !isSmall(T.Coefficient) > 1);
    if (T.OverR) {
      T.Coefficient = timesR(Given.Coefficient, Missing + 1);
      Spec.RBits = RBits;
    }
    if (!isSmall(T.Coefficient))
      T.Coefficient = T.Coefficient % M;
  }
  if (Operands.empty())
    return {add({nullptr, At, Terms.empty() ? 0 : Spec.Terms[0].Coefficient % M,
                 true}),
            Scale};
  return {call(std::move(Spec), Operands, At), Scale};
}

/// Node \p Index in a form fit for arithmetic, converted at most once.
Planner::Form Planner::operand(unsigned Index, int Scale) {
  const Node &N = G.Nodes[Index];
  Form Own = Held[Index];
  if (N.Deferred || (Own.Scale == Scale && maxOf(Own) <= P.SumLimit))
    return Own;
  auto [It, IsNew] = Converted.try_emplace({Index, Scale});
  if (IsNew)
    It->second =
        combine({{1, {Own}}}, Scale, std::min(P.ProductLimit, P.RestLimit),
                Long.contains(Index) ? *N.AfterLoop : N.At);
  return It->second;
}

SmallVector<Planner::Form, 2> Planner::factors(const Term &T) {
  auto IsSmall = [&](unsigned Index) { return isSmall(maxOf(Held[Index])); };
  SmallVector<unsigned, 2> Order(T.Factors);
  // If one factor must be converted, let it be the one made less often.
  if (Order.size() == 2 &&
      G.Nodes[Order[1]].At.Frequency < G.Nodes[Order[0]].At.Frequency)
    std::swap(Order[0], Order[1]);
  bool NeedsR = RBits && Order.size() == 2 && none_of(Order, IsSmall);
  SmallVector<Form, 2> Forms;
  for (unsigned Index : Order) {
    bool IsLeaf = G.Nodes[Index].Is == Node::Leaf;
    // The kernel reduces a long leaf along with everything else.
    if (IsLeaf && (IsSmall(Index) || (Order.size() == 1 && !P.Scale &&
                                      maxOf(Held[Index]) > P.SumLimit)))
      Forms.push_back(Held[Index]);
    else
      Forms.push_back(operand(Index, NeedsR && Forms.empty() ? 1 : P.Scale));
  }
  return Forms;
}

void Planner::addSum(unsigned Index) {
  const Node &N = G.Nodes[Index];
  SmallVector<ScaledTerm> Terms;
  bool Multiplies = false;
  for (const Term &T : N.Terms) {
    Terms.push_back({T.Coefficient, factors(T)});
    Multiplies |= T.Factors.size() == 2 ||
                  (!T.Factors.empty() &&
                   (!isSmall(T.Coefficient) || G.Nodes[T.Factors[0]].Deferred));
  }
  const BigInt &Limit = Multiplies ? P.ProductLimit : P.SumLimit;
  Held[Index] = combine(Terms, P.Scale,
                        std::min(Limit, Wanted[Index].value_or(Limit)), N.At);
}

void Planner::addDeferredProduct(unsigned Index) {
  const Node &N = G.Nodes[Index];
  SmallVector<Form, 2> Factors = factors(N.Terms[0]);
  SmallVector<unsigned, 2> Operands{Factors[0].Item};
  if (Factors[1].Item != Factors[0].Item)
    Operands.push_back(Factors[1].Item);
  unsigned Bits = (maxOf(Factors[0]) * maxOf(Factors[1])).bits() + 1;
  Term Product{1, {0, unsigned(Operands.size() - 1)}};
  Held[Index] = {call(KernelSpec::plain(Bits, {}, Product), Operands, N.At),
                 Factors[0].Scale + Factors[1].Scale};
}

void Planner::addAccumulator(unsigned Index) {
  const Node &N = G.Nodes[Index];
  SmallVector<ScaledTerm> Terms;
  for (const Term &T : N.Terms) {
    bool IsCarried = equal(T.Factors, ArrayRef(N.Phi));
    Terms.push_back(
        {T.Coefficient,
         IsCarried ? SmallVector<Form, 2>{Long.at(T.Factors[0])} : factors(T)});
  }
  Form Own = Long[Index] =
      N.Via
          ? Form{add({&N, N.At, longLimit()}), longScale()}
          : combine(Terms, longScale(), longLimit(), N.At, /*StaysLong=*/true);
  if (N.AfterLoop)
    Held[Index] =
        combine({{1, {Own}}}, P.Scale,
                std::min(P.ProductLimit, Wanted[Index].value_or(P.RestLimit)),
                *N.AfterLoop);
}

void Planner::addJoin(unsigned Index) {
  const Node &N = G.Nodes[Index];
  BigInt &Max = Out.ChannelMax[N.Via];
  // A select's inputs come first, so it can be exactly as large as they are.
  if (isa<SelectInst>(N.Source)) {
    BigInt Largest = M - 1;
    for (unsigned Input : Inputs[N.Via]) {
      Out.Results[Input] = result(G.Sinks[Input]);
      Largest = std::max(Largest, Out.Items[Out.Results[Input]].Max);
    }
    Max = Largest;
  }
  Held[Index] = {add({&N, N.At, Max}), P.Scale};
}

unsigned Planner::result(const Sink &S) {
  const Node &N = G.Nodes[S.From];
  if (LongPhis.contains(S.Into) && N.Accumulates &&
      G.Nodes[N.Phi].Via == S.Into)
    return Long.at(S.From).Item;
  int Scale = LongPhis.contains(S.Into) ? longScale() : S.Into ? P.Scale : 0;
  BigInt Limit = S.Into ? Out.ChannelMax[S.Into] : M - 1;
  if (std::optional<BigInt> Known = N.constant())
    return combine({{*Known}}, Scale, Limit, S.At).Item;
  Form Value = Held[S.From];
  if (N.Is == Node::Leaf && S.Into && !LongPhis.contains(S.Into))
    Value = operand(S.From, Scale);
  if (Value.Scale == Scale && maxOf(Value) <= Limit)
    return Value.Item;
  return combine({{1, {Value}}}, Scale, Limit, S.At).Item;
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
    Out.ChannelMax[C] = Max;
    for (unsigned Input : Inputs[C])
      Want(G.Sinks[Input].From, Max);
  };
  for (const Node &N : G.Nodes)
    if (N.Via && !isa<SelectInst>(N.Source) && N.Source == N.Via->leader()) {
      if (N.Accumulates && P.Accumulates) {
        LongPhis.insert(N.Via);
        Out.ChannelMax[N.Via] = longLimit();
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
  Out.Unit = P.Scale ? R : 1;
  Out.Results.resize(G.Sinks.size());
  setLimits(Limits);
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.Is == Node::Leaf)
      Held[Index] = {add({&N, N.At, N.Max})};
    else if (N.Accumulates && P.Accumulates)
      addAccumulator(Index);
    else if (N.Is == Node::Join)
      addJoin(Index);
    else if (N.Deferred)
      addDeferredProduct(Index);
    else
      addSum(Index);
  }
  for (auto [Index, S] : enumerate(G.Sinks))
    if (!S.Into || !isa<SelectInst>(S.Into->leader()))
      Out.Results[Index] = result(S);
  return std::move(Out);
}

Plan followPolicy(const Region &G, const Policy &P, unsigned LimbBits,
                  KernelCosts &Costs, const ChannelLimits &Limits) {
  return Planner(G, P, LimbBits, Costs).run(Limits);
}

} // namespace modfold
