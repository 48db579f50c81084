// Turns a region into kernel calls under one policy. Limits flow backwards from
// the sinks, and then the bounds that kernels really reach flow forwards. A
// loop needs no fixpoint: its phis are given a limit, and their inputs meet it.

#include "modfold/Ring/Plan.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Divisions.h"

using namespace llvm;

namespace modfold {

namespace {

class Planner {
public:
  Planner(const Region &G, const Policy &P, KernelCosts &Costs)
      : G(G), P(P), T(G.target()), IsRunTime(!G.kernelModulus()), M(G.bound()),
        LimbBits(T.limbBits()), Costs(Costs), Held(G.Nodes.size()),
        Wanted(G.Nodes.size()) {
    if (P.Method == Strategy::Montgomery) {
      assert((IsRunTime || M.isOdd()) && "R must have an inverse");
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
  void addPacked(unsigned Index);
  Form rounded(Form Long);
  Form product(const Term &T, const Node &N);
  Form longSum(const Node &N);
  void addAccumulator(unsigned Index);
  SmallVector<Form, 2> factors(const Term &T, int Scale);
  Form operand(unsigned Index, int Scale);
  Form shoupFactor(unsigned Index);
  ScaledTerm withCheapCoefficient(const ScaledTerm &T, int Scale,
                                  const Site &At);
  unsigned result(const Sink &S);
  Form combine(ArrayRef<ScaledTerm> Terms, int Scale, const BigInt &Limit,
               const Site &At, bool StaysLong = false);
  Form combineBinary(ArrayRef<ScaledTerm> Terms, const BigInt &Limit,
                     const Site &At);
  Form callWithFewFolds(KernelSpec Spec, ArrayRef<Form> Operands,
                        const Site &At);
  Form call(KernelSpec Spec, ArrayRef<Form> Operands, int Scale,
            const Site &At);
  Form add(Plan::Item I);
  Format within(const BigInt &Max, int Scale) const {
    return {Max, Scale, IsRunTime ? Role::Residue : Role::Number};
  }
  int scaleOf(Form F) const { return Out.Items[F].Held.Scale; }
  /// A mere number is not known to be below a run-time modulus.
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
    return !IsRunTime && X.abs().bits() <= std::min(Room, M.bits() / 2);
  }

  /// Whether \p Coefficient takes no full product.
  bool isCheap(const BigInt &Coefficient) const {
    constexpr unsigned MaxDoublings = 4;
    return IsRunTime ? Coefficient.abs().bits() <= MaxDoublings + 1
                     : isSmall(Coefficient) || halvingsIn(Coefficient, M);
  }

  /// The scale of a product that is not reduced.
  int longScale() const { return RBits ? P.Scale + 1 : 0; }
  /// Has room for the sum of many such products.
  BigInt longLimit() const {
    // Products of 32-bit words fill one of 64 bits. To fold the total each time
    // would hold up the next iteration.
    if (!G.IsInLanes && LimbBits == NarrowBits && M.bits() > 16 &&
        M.bits() <= 32)
      return BigInt::ones(2 * LimbBits - 1);
    // Two short words fill a lane, and a spare bit keeps their sum in it.
    if (2 * M.bits() < NarrowBits - 1)
      return BigInt::ones(2 * std::min(LimbBits, NarrowBits / 2) - 1);
    return BigInt::ones(2 * alignTo(M.bits(), LimbBits) + LimbBits / 2);
  }

  const Region &G;
  const Policy &P;
  const Target &T;
  bool IsRunTime;
  BigInt M, R = 1;
  unsigned RBits = 0, LimbBits;
  KernelCosts &Costs;

  Plan Out;
  std::vector<Form> Held;
  /// The least limit among a node's sinks.
  std::vector<std::optional<BigInt>> Wanted;
  DenseMap<std::pair<unsigned, int>, Form> Converted;
  DenseMap<unsigned, Form> ShoupFactors;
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
  std::optional<Binding> Bound;
  if (IsRunTime) {
    RingOp Op = G.blankOp();
    Op.Method = Spec.Method;
    Op.RBits = Out.RBits;
    Op.Terms = Spec.Terms;
    for (Form Operand : Operands)
      Op.Operands.push_back(Out.Items[Operand].Held);
    Op.Result = Sum.Held;
    Bound.emplace(Op, T.wordBits(), /*WithoutR=*/!Op.RBits);
    Out.Cost += At.Frequency * costBeside(*Bound, G, At);
  }
  const KernelCosts::Entry &Kernel =
      Costs.lookup(Bound ? Bound->Spec : Spec, T);
  Sum.Spec = Bound ? &Out.Specs.emplace_back(std::move(Spec)) : &Kernel.Spec;
  Sum.Held.Max = Kernel.Spec.Limit;
  Out.Cost += At.Frequency * Kernel.Cost;
  return add(std::move(Sum));
}

/// A run-time modulus reduces only operands, so a constant becomes one.
Planner::ScaledTerm Planner::withCheapCoefficient(const ScaledTerm &T,
                                                  int Scale, const Site &At) {
  if (!T.Factors.empty() && isCheap(T.Coefficient))
    return T;
  ScaledTerm Cheap{T.Coefficient.isNegative() ? -1 : 1, T.Factors};
  if (!T.Factors.empty()) {
    if (T.Factors.size() == 2 || scaleOf(T.Factors[0]) < Scale)
      Cheap.Factors = {combine({{1, T.Factors}}, Scale, M - 1, At)};
    Scale += 1 - scaleOf(Cheap.Factors[0]);
  }
  // The lowering does this once, with the rest of the set-up.
  Site Once{At.Before, At.Location};
  Form Number =
      add({nullptr, Once, {T.Coefficient.abs()}, /*IsConstant=*/true});
  Cheap.Factors.push_back(combine({{1, {Number}}}, Scale, M - 1, Once));
  return Cheap;
}

/// A binary kernel takes its constants as operands, and has no rival to be
/// priced against.
Planner::Form Planner::combineBinary(ArrayRef<ScaledTerm> Terms,
                                     const BigInt &Limit, const Site &At) {
  auto Constant = [&](const BigInt &X) {
    return add({nullptr, At, {X}, /*IsConstant=*/true});
  };
  if (Terms.empty() || (Terms.size() == 1 && Terms[0].Factors.empty()))
    return Constant(Terms.empty() ? 0 : Terms[0].Coefficient);
  Plan::Item Sum{nullptr, At, {Limit}};
  KernelSpec &Spec =
      Out.Specs.emplace_back(KernelSpec{P.Method, G.Ring.Modulus});
  // What may wait for the last iteration comes last.
  for (bool Waits : {false, true})
    for (const ScaledTerm &T : Terms) {
      if (Waits != any_of(T.Factors, [&](Form X) {
            return Out.Items[X].For && Out.Items[X].For->Via;
          }))
        continue;
      if (T.Factors.empty())
        addFactors(Spec.Terms.emplace_back(Term{1}), Constant(T.Coefficient),
                   Sum.Operands);
      else
        addFactors(Spec.Terms.emplace_back(Term{T.Coefficient}), T.Factors,
                   Sum.Operands);
    }
  Sum.Spec = &Spec;
  return add(std::move(Sum));
}

/// For -modfold-max-folds. What those leave too long is divided.
Planner::Form Planner::callWithFewFolds(KernelSpec Spec,
                                        ArrayRef<Form> Operands,
                                        const Site &At) {
  BigInt Max = M;
  for (const Term &T : Spec.Terms) {
    BigInt Size = T.Coefficient.abs() * (1 + T.Coefficient.isNegative());
    for (unsigned Factor : T.Factors)
      Size *= maxOf(Operands[Factor]);
    Max += Size;
  }
  BigInt Ones = BigInt::ones(M.bits());
  for (unsigned Left = options().MaxFolds; Left && Max >= 2 * M; --Left)
    Max = Ones + (Ones + 1 - M) * (Max >> M.bits());
  if (Max < 2 * M || Max <= Spec.Limit)
    return call(std::move(Spec), Operands, 0, At);
  Spec.Limit = Max;
  Form Folded = call(std::move(Spec), Operands, 0, At);
  return add({nullptr,
              At,
              {M - 1},
              false,
              &Out.Specs.emplace_back(
                  KernelSpec{Strategy::Division, M, 0, {}, {{1, {0}}}}),
              {Folded}});
}

Planner::Form Planner::combine(ArrayRef<ScaledTerm> Terms, int Scale,
                               const BigInt &Limit, const Site &At,
                               bool StaysLong) {
  if (G.Ring.IsBinary)
    return combineBinary(Terms, Limit, At);
  KernelSpec Spec{P.Method, M};
  Spec.Limit = Limit;
  SmallVector<Form> Operands;
  for (ScaledTerm Given : Terms) {
    if (IsRunTime && !Given.Coefficient.isZero())
      Given = withCheapCoefficient(Given, Scale, At);
    Term &T = Spec.Terms.emplace_back(Term{Given.Coefficient});
    addFactors(T, Given.Factors, Operands);
    int Missing = Scale;
    unsigned Large = 0;
    for (Form Factor : Given.Factors) {
      Missing -= scaleOf(Factor);
      Large += !isSmall(maxOf(Factor));
    }
    if (IsRunTime) {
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
  if (Operands.empty())
    return add({nullptr, At, {Constant % M, Scale}, /*IsConstant=*/true});
  if (IsRunTime && Terms.size() == 1 && Operands.size() == 1 && Constant == 1 &&
      Spec.Terms[0].Factors.size() == 1 && scaleOf(Operands[0]) == Scale &&
      isWithin(Operands[0], Limit))
    return Operands[0];
  if (P.Method == Strategy::Crandall && options().MaxFolds)
    return callWithFewFolds(std::move(Spec), Operands, At);
  return call(std::move(Spec), Operands, Scale, At);
}

/// Node \p Index in a form fit for arithmetic, converted at most once.
Planner::Form Planner::operand(unsigned Index, int Scale) {
  const Node &N = G.Nodes[Index];
  Form Own = Held[Index];
  if (N.Deferred || G.Ring.IsBinary ||
      (scaleOf(Own) == Scale && isWithin(Own, P.SumLimit)))
    return Own;
  auto [It, IsNew] = Converted.try_emplace({Index, Scale});
  if (IsNew)
    It->second =
        combine({{1, {Own}}}, Scale, std::min(P.ProductLimit, P.RestLimit),
                Long.contains(Index) ? *N.AfterLoop : N.At);
  return It->second;
}

/// Node \p Index as a least residue that has Shoup's quotient beside it.
Planner::Form Planner::shoupFactor(unsigned Index) {
  auto [It, IsNew] = ShoupFactors.try_emplace(Index);
  if (!IsNew)
    return It->second;
  const Site &At = G.Nodes[Index].At;
  KernelSpec Copy{P.Method, M, 0, {}, {{1, {0}}}, M - 1};
  It->second = call(Copy, combine({{1, {Held[Index]}}}, 0, M - 1, At), 0, At);
  Out.Items[It->second].Held.Is = Role::Factor;
  Out.Cost +=
      At.Frequency *
      Costs.lookup(quotientKernel(M.trailingZeros(), Out.RBits), T).Cost;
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
  if (P.UsesShoup && Order.size() == 2 && Effort(Order[0]) < Effort(Order[1]))
    return {shoupFactor(Order[0]), Held[Order[1]]};
  bool NeedsR = RBits && Order.size() == 2 && none_of(Order, IsSmall);
  SmallVector<Form, 2> Forms;
  for (unsigned Index : Order) {
    bool IsLeaf = G.Nodes[Index].Is == Node::Leaf;
    // The sum reduces a long leaf along with everything else. Beside a residue,
    // a run-time product takes any factor that fits.
    bool IsTakenRaw =
        Order.size() == 1
            ? !IsRunTime && !isWithin(Held[Index], P.SumLimit)
            : IsRunTime && !Forms.empty() && maxOf(Held[Index]) < M;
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
  const BigInt &Usual = Multiplies ? P.ProductLimit : P.SumLimit;
  BigInt Limit = Wanted[Index].value_or(Usual);
  Held[Index] = combine(Terms, Scale,
                        G.Ring.IsBinary ? Limit : std::min(Limit, Usual), N.At);
}

void Planner::addPacked(unsigned Index) {
  const Node &N = G.Nodes[Index];
  Plan::Item Item{&N, N.At, within(N.Max, P.Scale)};
  for (const Term &T : N.Terms)
    Item.Operands.push_back(operand(T.Factors[0], P.Scale));
  Held[Index] = add(std::move(Item));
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
  Out.RBits = IsRunTime ? G.runTimeRadix() : RBits;
  Out.Results.resize(G.Sinks.size());
  setLimits(Limits);
  if (P.ScalesFactors)
    findFactors();
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.Is == Node::Leaf)
      Held[Index] = add({&N, N.At, G.formatOf(N)});
    else if (N.Accumulates && P.Accumulates)
      addAccumulator(Index);
    else if (N.Is == Node::Join)
      addJoin(Index);
    else if (N.Is == Node::Packed)
      addPacked(Index);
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

} // namespace modfold
