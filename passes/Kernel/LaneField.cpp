#include "modfold/Kernel/LaneField.h"
#include "modfold/Kernel/LaneBuilder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace modfold::lanes {

/// What a layout may leave free in its top limb, for sums to grow into.
static constexpr unsigned Headroom = 8;

static LaneLimbs tighten(ColumnSum &Sum, const LaneLayout &Layout) {
  return Sum.reduce(Layout.Radix + 1, Layout.Radix + 1);
}

/// Reduces a product, but leaves its carries to the sum that uses it.
static LaneLimbs loosen(ColumnSum &Sum, const LaneLayout &Layout) {
  bool HasHeadroom = Layout.TopBits < Layout.Radix;
  // One more pass of carries must be enough.
  unsigned Bits = std::min(LooseBits, 2 * Layout.Radix - Headroom);
  return Sum.reduce(Bits, HasHeadroom ? Layout.TopBits + 1 : Bits);
}

LimbFormat tightFormat(const LaneLayout &Layout) {
  LimbFormat Tight{Layout.Radix, {}};
  Tight.Limbs.assign(Layout.Limbs, Interval::unsignedBits(Layout.Radix + 1));
  return Tight;
}

LimbFormat loosestFormat(const LaneLayout &Layout) {
  return {Layout.Radix,
          SmallVector<Interval, 0>(Layout.Limbs, Interval::unsignedBits(63))};
}

MaybeKernel buildEntry(const LaneLayout &Layout, unsigned Bits) {
  LimbFormat Words{64, {}};
  for (unsigned Position = 0; Position < Bits; Position += 64)
    Words.Limbs.push_back(
        Interval::unsignedBits(std::min(64U, Bits - Position)));
  LaneBuilder B(Layout, Words, Term{1, {0}});

  // Cut the words where limbs end. The top limb may use its spare bit.
  ColumnSum Sum(B, Layout);
  unsigned Radix = Layout.Radix, End = Layout.Limbs * Radix;
  for (auto [I, Word] : enumerate(B.operand(0))) {
    LaneValue Rest = Word;
    for (unsigned Position = 64 * I; Rest != B.zero();) {
      unsigned Length = Radix - Position % Radix;
      Length += Position + Length == End && Bits == End + 1;
      Sum.add(B.low(Rest, Length), Position);
      Rest = B.high(Rest, Length);
      Position += Length;
    }
  }
  return B.finish(Radix, tighten(Sum, Layout));
}

MaybeKernel buildCarries(const LaneLayout &Layout, const LimbFormat &Number) {
  LaneBuilder B(Layout, Number, Term{1, {0}});
  ColumnSum Sum(B, Layout);
  for (auto [I, Limb] : enumerate(B.operand(0)))
    Sum.add(Limb, I * Layout.Radix);
  return B.finish(Layout.Radix, tighten(Sum, Layout));
}

static void addProduct(LaneBuilder &B, ColumnSum &Sum, const LaneLayout &Layout,
                       const Term &T) {
  bool IsSquare = T.Factors[0] == T.Factors[1];
  LaneLimbs X = B.operand(T.Factors[0]), Y = B.operand(T.Factors[1]),
            Doubled = X;
  SmallVector<std::pair<unsigned, unsigned>> Pairs;
  for (unsigned I = Layout.Limbs; I--;)
    for (unsigned J = Layout.Limbs; J-- > (IsSquare ? I : 0);)
      Pairs.emplace_back(I, J);
  // Half a word has room for a doubled limb.
  if (!Layout.isFused())
    for (LaneValue &Limb : drop_end(Doubled, IsSquare ? 1 : X.size()))
      Limb = B.add(Limb, Limb);
  // Few columns are open at a time, to spare registers. Fused products wait for
  // their column, so they need several.
  unsigned Open = Layout.isFused() ? 4 : 1;
  sort(Pairs, [&](auto A, auto B) {
    return std::pair((A.first + A.second) / Open, A) >
           std::pair((B.first + B.second) / Open, B);
  });
  for (auto [I, J] : Pairs) {
    bool IsTwice = IsSquare && I != J;
    Sum.addProduct(IsTwice ? Doubled[I] : X[I], Y[J],
                   (I + J) * Layout.Radix + (IsTwice && Layout.isFused()) -
                       T.OverR * Layout.RBits);
  }
}

MaybeKernel buildProducts(const LaneLayout &Layout, ArrayRef<Term> Terms) {
  unsigned Operands = 0;
  for (const Term &T : Terms)
    Operands = std::max(Operands, T.Factors.back() + 1);
  LaneBuilder B(Layout, SmallVector<LimbFormat>(Operands, tightFormat(Layout)),
                Terms);
  ColumnSum Sum(B, Layout);
  for (const Term &T : Terms)
    addProduct(B, Sum, Layout, T);
  return B.finish(Layout.Radix, loosen(Sum, Layout));
}

MaybeKernel buildMultiple(const LaneLayout &Layout, const BigInt &Factor) {
  LaneBuilder B(Layout, tightFormat(Layout), Term{Factor, {0}});
  ColumnSum Sum(B, Layout);
  BigInt Weight = Factor % Layout.Modulus;
  for (LaneValue Limb : B.operand(0)) {
    Sum.addMultiple(Limb, splitLimbs(Weight, Layout));
    Weight = (Weight << Layout.Radix) % Layout.Modulus;
  }
  return B.finish(Layout.Radix, loosen(Sum, Layout));
}

/// The limbs of a multiple of M, none of them below its limb of \p Least.
static SmallVector<BigInt> multipleAbove(const LimbFormat &Least,
                                         const LaneLayout &Layout) {
  SmallVector<BigInt> Limbs = splitLimbs(-Least.max() % Layout.Modulus, Layout);
  for (auto [Limb, Floor] : zip(Limbs, Least.Limbs))
    Limb += Floor.Max;
  return Limbs;
}

/// Carries from limb to limb, then cuts the bits into 64-bit words.
MaybeKernel buildExit(const LaneLayout &Layout, const LimbFormat &Number) {
  LaneBuilder B(Layout, Number, Term{1, {0}});
  LaneLimbs Limbs = B.operand(0);
  unsigned Radix = Layout.Radix;
  LaneLimbs Words(Limbs.size() * Radix / 64 + 2, B.zero());
  LaneValue Carry = B.zero();
  for (auto [I, Limb] : enumerate(Limbs)) {
    LaneValue X = B.add(Limb, Carry);
    if (I + 1 < Limbs.size()) {
      Carry = B.high(X, Radix);
      X = B.low(X, Radix);
    }
    unsigned Word = I * Radix / 64, Shift = I * Radix % 64;
    Words[Word] = B.add(Words[Word], B.shiftLeft(B.low(X, 64 - Shift), Shift));
    Words[Word + 1] = B.high(X, 64 - Shift);
  }
  while (Words.size() > 1 && Words.back() == B.zero())
    Words.pop_back();
  // The words keep the bound of the limbs, since they are the same number.
  MaybeKernel Kernel = B.finish(64, Words);
  if (Kernel) {
    Kernel->Claim.Modulus = 0;
    Kernel->Claim.RBits = 0;
  }
  return Kernel;
}

MaybeKernel buildSum(const LaneLayout &Layout, ArrayRef<Summand> Summands) {
  SmallVector<LimbFormat> Operands;
  SmallVector<Term> Terms;
  for (const Summand &S : Summands) {
    unsigned First = Operands.size();
    Terms.push_back({1, {First, First + 1}});
    Operands.append({LimbFormat{64, {S.Coefficient}}, S.Number});
  }
  LaneBuilder B(Layout, Operands, Terms);

  SmallVector<LaneLimbs> Scaled;
  LimbFormat Deficit{Layout.Radix, {}};
  Deficit.Limbs.resize(Layout.Limbs);
  for (const Term &T : Terms) {
    LaneValue Coefficient = B.operand(T.Factors[0]).front();
    LaneLimbs Limbs = B.operand(T.Factors[1]);

    for (auto [Limb, Missing] : zip(Limbs, Deficit.Limbs)) {
      Limb = B.multiply(Limb, Coefficient);
      Missing.Max -= std::min<BigInt>(B.range(Limb).Min, 0);
    }
    Scaled.push_back(Limbs);
  }

  // A multiple of M keeps every limb of a difference from going negative.
  LaneLimbs Sum;
  for (const BigInt &Bias : multipleAbove(Deficit, Layout))
    Sum.push_back(B.constant(Bias));
  for (const LaneLimbs &Limbs : Scaled)
    for (auto [Total, Limb] : zip(Sum, Limbs))
      Total = B.add(Total, Limb);
  if (any_of(Sum, [&](LaneValue Limb) { return B.max(Limb).bits() > 63; }))
    B.giveUp();
  return B.finish(Layout.Radix, Sum);
}

MaybeKernel buildRow(unsigned Products, const BigInt &Max) {
  SmallVector<LimbFormat> Operands(
      2 + 2 * Products, {FusedBits, {Interval::unsignedBits(FusedBits)}});
  SmallVector<Term> Terms = {{1, {0}}, {1, {1}}};
  for (unsigned First = 2; First < Operands.size(); First += 2)
    Terms.push_back({1, {First, First + 1}});
  Operands[1].Limbs[0].Max = Max;
  Operands[0].Limbs[0].Max = BigInt::ones(FusedBits + 1);
  LaneBuilder B({}, Operands, Terms);
  LaneValue Low = B.operand(0)[0], High = B.zero();
  for (const Term &T : drop_begin(Terms, 2))
    B.addProduct(Low, High, B.operand(T.Factors[0])[0],
                 B.operand(T.Factors[1])[0]);
  // No product need wait for the running total.
  return B.finish(FusedBits, {B.add(Low, B.operand(1)[0]), High});
}

std::optional<LaneCost> costOfTightSum(const LaneLayout &Layout,
                                       ArrayRef<Summand> Summands) {
  MaybeKernel Sum = buildSum(Layout, Summands);
  MaybeKernel Carries =
      Sum ? buildCarries(Layout, Sum->result()) : std::nullopt;
  if (!Carries)
    return std::nullopt;
  LaneCost First = estimateCost(*Sum), Second = estimateCost(*Carries);
  return {{First.Work + Second.Work, First.Latency + Second.Latency}};
}

/// The time of a typical round: two small sums, and their product.
static std::optional<unsigned> roundCost(const LaneLayout &Layout) {
  MaybeKernel Product = buildProduct(Layout, /*IsSquare=*/false, Layout.RBits);
  if (!Product)
    return std::nullopt;
  const LimbFormat &X = Product->result();
  std::optional<LaneCost> OfSum =
      costOfTightSum(Layout, {{X, {1, 1}}, {X, {-1, 1}}, {X, {0, 3}}});
  if (!OfSum)
    return std::nullopt;
  LaneCost OfProduct = estimateCost(*Product);
  return 2 * OfSum->Work + OfSum->Latency + OfProduct.Work + OfProduct.Latency;
}

/// Whether it has the kernels that a typical round lacks.
static bool isComplete(const LaneLayout &Layout) {
  Summand Heavy{tightFormat(Layout), {-MaxCoefficient, MaxCoefficient}};
  return buildProduct(Layout, /*IsSquare=*/true, Layout.RBits) &&
         (!Layout.RBits ||
          (buildProduct(Layout, /*IsSquare=*/false, /*OverR=*/false) &&
           buildProduct(Layout, /*IsSquare=*/true, /*OverR=*/false))) &&
         buildSum(Layout, {Heavy, Heavy}) &&
         buildCarries(Layout, loosestFormat(Layout)) &&
         buildEntry(Layout, longestEntry(Layout));
}

static std::optional<LaneLayout>
cheapestLayout(const BigInt &Modulus, unsigned RBits, unsigned MultiplierBits) {
  // A tight limb has one spare bit, so one parallel carry pass restores it.
  // Whole products must also leave room for their sum.
  bool IsFused = MultiplierBits == FusedBits;
  unsigned MinRadix = IsFused ? 40 : 22, MaxRadix = IsFused ? 51 : 29;
  unsigned Bits = Modulus.bits(), Fewest = divideCeil(Bits, MaxRadix);
  std::multimap<unsigned, LaneLayout> ByCost;
  for (unsigned Limbs = Fewest;
       Limbs < Fewest + (ByCost.empty() ? 5 : 1 + IsFused); ++Limbs)
    for (unsigned Radix = MinRadix; Radix <= MaxRadix; ++Radix)
      for (unsigned TopBits : {Radix, Radix - Headroom}) {
        LaneLayout Layout{Modulus, RBits,   Limbs,
                          Radix,   TopBits, MultiplierBits};
        if ((Limbs - 1) * Radix + TopBits >= Bits &&
            (IsFused || TopBits == Radix))
          if (std::optional<unsigned> Cost = roundCost(Layout))
            ByCost.emplace(*Cost, Layout);
      }
  for (const LaneLayout &Layout : make_second_range(ByCost))
    if (isComplete(Layout))
      return Layout;
  return std::nullopt;
}

const LaneLayout *chooseLayout(const BigInt &Modulus, unsigned RBits,
                               unsigned MultiplierBits) {
  static thread_local std::map<std::tuple<BigInt, unsigned, unsigned>,
                               std::optional<LaneLayout>>
      Chosen;
  auto [Known, IsNew] = Chosen.try_emplace({Modulus, RBits, MultiplierBits});
  if (IsNew)
    Known->second = cheapestLayout(Modulus, RBits, MultiplierBits);
  return Known->second ? &*Known->second : nullptr;
}

LaneCost estimateCost(const LaneKernel &Kernel) {
  constexpr LaneCost Simple{1, 8}, Product{2, 16};
  LaneCost Total;
  std::vector<unsigned> Ready(Kernel.Code.Words.size());
  for (const word::Operation &O : Kernel.Code.Operations) {
    bool Multiplies =
        O.Op == word::Opcode::Multiply || O.Op == word::Opcode::MultiplyLimbs;
    const LaneCost &Cost = Multiplies ? Product : Simple;
    // Each half of a product is an instruction, with its own addend.
    for (auto [Out, Addend] : {std::pair(O.Low, O.In[2]), {O.High, O.In[3]}})
      if (Kernel.Code.max(Out)) {
        Ready[Out] = std::max({Ready[O.In[0]], Ready[O.In[1]], Ready[Addend]}) +
                     Cost.Latency;
        Total.Work += Cost.Work;
        Total.Latency = std::max(Total.Latency, Ready[Out]);
      }
  }
  return Total;
}

} // namespace modfold::lanes
