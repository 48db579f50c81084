#include "modfold/Lower/Lanes/Loose.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/LaneBuilder.h"
#include "modfold/Target/Barriers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace modfold::lanes;

namespace modfold {

/// \p Name settles the kernel.
const LaneKernel &LooseField::checked(const Twine &Name, Builder Build) {
  auto [Entry, IsNew] = Kernels.try_emplace(Name.str());
  MaybeKernel &Kernel = Entry->second;
  if (!IsNew)
    return *Kernel;
  Kernel = Build();
  if (check::Flaw Flaw = Kernel ? check::checkLanes(Kernel->Claim, Kernel->Code)
                                : "it has no kernel") {
    Library.Report.error(*B.GetInsertPoint(),
                         "the checker rejected a sum in lanes, because " +
                             *Flaw + "; -modfold-vectorize=false avoids them");
    Kernel = LaneKernel{{0, 0, {}, {}, Tight}};
    Kernel->Code.Result.resize(Layout.Limbs);
  }
  return *Kernel;
}

LooseLimbs LooseField::run(const LaneKernel &Kernel,
                           ArrayRef<WordValues> Inputs) {
  return {looseTarget(*B.GetInsertBlock()->getParent())
              .emit(B, Kernel.Code,
                    Inputs.take_front(Kernel.Code.Operands.size()),
                    lanesIn(Inputs[0][0])),
          Kernel.result()};
}

/// The same for a product, in a function of its own.
LooseLimbs LooseField::call(const LaneKernel &Kernel,
                            ArrayRef<WordValues> Inputs) {
  WordValues Arguments;
  for (const WordValues &Number : Inputs)
    Arguments.append(Number);
  auto Define = [&](Function &F) {
    // This convention passes and returns up to 16 vectors in registers.
    if (hasFeature(F, "avx"))
      F.setCallingConv(CallingConv::X86_RegCall);
    F.addFnAttr("min-legal-vector-width", "0");
    admitVectors(F, lanesIn(Arguments[0]));
    IRBuilder<> Body(BasicBlock::Create(F.getContext(), "", &F));
    SmallVector<WordValues> Given(Inputs.size());
    for (Argument &Limb : F.args())
      Given[Limb.getArgNo() / Layout.Limbs].push_back(&Limb);
    WordValues Limbs =
        LooseField(Body, Layout, Library).run(Kernel, Given).Parts;
    Body.CreateAggregateRet(Limbs.data(), Limbs.size());
  };
  Type *Result = StructType::get(
      B.getContext(),
      SmallVector<Type *>(Layout.Limbs, Arguments[0]->getType()));
  Function *Helper = Library.helpers().get(
      *B.GetInsertBlock()->getParent(),
      Inputs.size() == 1 ? "lanes_square" : "lanes_multiply",
      typeFor(Arguments, Result), Define,
      formatv("{0} {1} {2}", Layout.Modulus.str(), Layout.RBits,
              Kernel.Claim.Terms[0].OverR)
          .str());
  CallInst *Product = B.CreateCall(Helper, Arguments);
  Product->setCallingConv(Helper->getCallingConv());
  return {resultsOf(B, Product), Kernel.result()};
}

LooseLimbs LooseField::enter(ArrayRef<Value *> Words, unsigned Bits) {
  // The arm that a select does not take may be poison.
  WordValues Frozen(map_range(Words, [&](Value *Word) {
    return isa<ConstantData>(Word) ? Word : B.CreateFreeze(Word);
  }));
  auto Build = [&] {
    MaybeKernel Own = buildEntry(Layout, Bits);
    return Own ? Own : buildEntry(Layout, longestEntry(Layout));
  };
  assert(Bits <= longestEntry(Layout) && "a longer operand takes a recipe");
  return run(checked("enter " + Twine(Bits), Build), Frozen);
}

static std::string nameOf(const LimbFormat &Format) {
  std::string Name;
  for (const Interval &Limb : Format.Limbs)
    Name += "," + Limb.Max.str();
  return Name;
}

LooseLimbs LooseField::tighten(const LooseLimbs &X) {
  if (Tight.contains(X.Format))
    return X;
  auto Build = [&] {
    MaybeKernel Own = buildCarries(Layout, X.Format);
    return Own ? Own : buildCarries(Layout, loosestFormat(Layout));
  };
  assert(loosestFormat(Layout).contains(X.Format) && "no kernel returns more");
  return run(checked("carry" + nameOf(X.Format), Build), X.Parts);
}

Digits LooseField::leave(const LooseLimbs &X) {
  const LaneKernel &Exit = checked("leave" + nameOf(X.Format),
                                   [&] { return buildExit(Layout, X.Format); });
  return {run(Exit, X.Parts).Parts, 64, X.Format.max().bits()};
}

LooseLimbs LooseField::add(SmallVector<Scaled> Terms) {
  SmallVector<Summand> Summands;
  std::string Name = "sum";
  for (const auto &[Number, Coefficients] : Terms) {
    Interval Range{*min_element(Coefficients), *max_element(Coefficients)};
    Summands.push_back({Number.Format, Range});
    Name +=
        " " + Range.Min.str() + " " + Range.Max.str() + nameOf(Number.Format);
  }
  size_t Fitting = Terms.size();
  while (Fitting && !Kernels.contains(Name) &&
         !buildSum(Layout, ArrayRef(Summands).take_front(Fitting)))
    --Fitting;
  if (Fitting < Terms.size()) {
    // Those that fit are added and carried, which leaves room for the rest.
    Scaled First = Terms[0];
    if (Fitting > 1) {
      First.first = add(to_vector(ArrayRef(Terms).take_front(Fitting)));
      First.second.assign(First.second.size(), 1);
    }
    Terms.erase(Terms.begin(), Terms.begin() + std::max<size_t>(Fitting, 1));
    Terms.emplace_back(tighten(First.first), First.second);
    return add(std::move(Terms));
  }
  SmallVector<WordValues> Inputs;
  for (const auto &[Number, Coefficients] : Terms) {
    Value *Factor = ConstantDataVector::get(
        B.getContext(), to_vector_of<uint64_t>(Coefficients));
    Inputs.push_back({all_equal(Coefficients) ? Factor : hideLanes(B, Factor)});
    Inputs.push_back(Number.Parts);
  }
  return run(checked(Name, [&] { return buildSum(Layout, Summands); }), Inputs);
}

std::optional<int64_t> LooseField::smallResidue(const BigInt &X) const {
  BigInt Raised = (X + MaxCoefficient) % Layout.Modulus;
  if (Raised > 2 * MaxCoefficient)
    return std::nullopt;
  return int64_t(Raised.lowWord()) - MaxCoefficient;
}

/// Empty unless all the lanes of \p V are congruent to small constants.
SmallVector<int64_t, 8> LooseField::coefficientsIn(Value *V) const {
  SmallVector<int64_t, 8> Coefficients;
  for (unsigned Lane : seq(lanesIn(V))) {
    std::optional<BigInt> Known =
        isa<Constant>(V) && !isa<ConstantExpr>(V)
            ? constantValue(cast<Constant>(V)->getAggregateElement(Lane))
            : std::nullopt;
    std::optional<int64_t> Small = Known ? smallResidue(*Known) : std::nullopt;
    if (!Small)
      return {};
    Coefficients.push_back(*Small);
  }
  return Coefficients;
}

const LaneKernel &LooseField::productFor(const Term &T) {
  bool IsSquare = T.Factors[0] == T.Factors[1];
  return checked("product " + Twine(2 * IsSquare + T.OverR),
                 [&] { return buildProduct(Layout, IsSquare, T.OverR); });
}

LooseLimbs LooseField::constant(const BigInt &X, unsigned Lanes) {
  LooseLimbs Each{{}, {Layout.Radix, {}}};
  for (const BigInt &Limb : splitLimbs(X, Layout)) {
    Each.Parts.push_back(
        B.CreateVectorSplat(Lanes, B.getInt64(Limb.lowWord())));
    Each.Format.Limbs.push_back({0, Limb});
  }
  return Each;
}

LooseLimbs LooseField::multiple(const LooseLimbs &X, const BigInt &Weight) {
  WordValues Number = tighten(X).Parts;
  if (MaybeKernel Kernel = buildMultiple(Layout, Weight))
    return run(checked("times " + Weight.str(), [&] { return Kernel; }),
               Number);
  return run(productFor({1, {0, 1}}),
             {Number, constant(Weight, lanesIn(Number[0])).Parts});
}

LooseField::Scaled LooseField::term(CallInst &Sum, const Term &T,
                                    Operands LimbsOf, bool Outlines) {
  auto Factor = [&](unsigned Place) {
    return Sum.getArgOperand(T.Factors[Place]);
  };
  auto Times = [&](LooseLimbs X, int64_t Coefficient) {
    return Scaled(std::move(X),
                  SmallVector<int64_t, 8>(lanesIn(&Sum), Coefficient));
  };
  BigInt Weight = divideByPowerOfTwo(
      T.Coefficient % Layout.Modulus,
      T.OverR && T.Factors.size() < 2 ? Layout.RBits : 0, Layout.Modulus);
  if (T.Factors.empty())
    return Times(constant(Weight, lanesIn(&Sum)), 1);
  LooseLimbs X;
  std::optional<int64_t> Small = smallResidue(Weight);
  if (T.Factors.size() == 1) {
    X = LimbsOf(Factor(0), /*IsTight=*/!Small);
  } else if (auto Each = coefficientsIn(Factor(0));
             !Each.empty() && Small == 1 && !T.OverR) {
    return {LimbsOf(Factor(1), /*IsTight=*/false), Each};
  } else {
    SmallVector<WordValues> Inputs = {
        LimbsOf(Factor(0), /*IsTight=*/true).Parts};
    if (T.Factors[0] != T.Factors[1])
      Inputs.push_back(LimbsOf(Factor(1), /*IsTight=*/true).Parts);
    X = Outlines ? call(productFor(T), Inputs) : run(productFor(T), Inputs);
  }
  return Small ? Times(X, *Small) : Times(multiple(X, Weight), 1);
}

/// Takes from \p Terms the plain products, if they can share a reduction.
std::optional<LooseLimbs> LooseField::products(CallInst &Sum,
                                               SmallVectorImpl<Term> &Terms,
                                               Operands LimbsOf) {
  auto IsPlain = [&](const Term &T) {
    return T.Factors.size() == 2 && T.Coefficient == 1 &&
           !isa<Constant>(Sum.getArgOperand(T.Factors[0]));
  };
  SmallVector<Term> Shared;
  SmallVector<Value *> Factors;
  std::string Name = "products";
  for (const Term &T : make_filter_range(Terms, IsPlain)) {
    unsigned First = Factors.size();
    Shared.push_back({1, {First, First + 1}, T.OverR});
    for (unsigned Factor : T.Factors)
      Factors.push_back(Sum.getArgOperand(Factor));
    Name += T.OverR ? " /R" : " 1";
  }
  MaybeKernel Kernel =
      Shared.size() > 1 ? buildProducts(Layout, Shared) : std::nullopt;
  if (!Kernel)
    return std::nullopt;
  erase_if(Terms, IsPlain);
  SmallVector<WordValues> Inputs;
  for (Value *Factor : Factors)
    Inputs.push_back(LimbsOf(Factor, /*IsTight=*/true).Parts);
  return run(checked(Name, [&] { return Kernel; }), Inputs);
}

LooseLimbs LooseField::sum(CallInst &Sum, Operands LimbsOf, bool Outlines) {
  SmallVector<Scaled> Terms;
  SmallVector<Term, 2> Rest = liveTerms(Sum);
  if (auto Shared = Outlines ? std::nullopt : products(Sum, Rest, LimbsOf))
    Terms.emplace_back(*Shared, SmallVector<int64_t, 8>(lanesIn(&Sum), 1));
  for (const Term &T : Rest)
    Terms.push_back(term(Sum, T, LimbsOf, Outlines));
  if (Terms.empty())
    Terms.push_back(term(Sum, {0}, LimbsOf, Outlines));
  if (Terms.size() == 1 &&
      all_of(Terms[0].second, [](int64_t C) { return C == 1; }))
    return Terms[0].first;
  // One pass of carries here saves one in each sum that has no room for it.
  LooseLimbs Total = add(std::move(Terms));
  return any_of(
             Total.Format.Limbs,
             [](const Interval &Limb) { return Limb.Max.bits() > LooseBits; })
             ? tighten(Total)
             : Total;
}

LimbFormat LooseField::formatAfter(const RingOp &Sum) {
  return Sum.Terms.size() == 1 && Sum.Terms[0].Factors.size() == 2
             ? Tight.hull(productFor(Sum.Terms[0]).result())
             : Tight;
}

unsigned LooseField::sizeOf(const CallInst &Sum) {
  unsigned Size = 0;
  for (const Term &T : ringOp(&Sum)->Terms)
    if (T.Factors.size() == 2 && !isa<Constant>(Sum.getOperand(T.Factors[0])))
      Size += productFor(T).Code.Words.size();
    else if (T.Factors.size() == 1 && T.Coefficient.bits() > Layout.Radix)
      Size += productFor({1, {0, 1}}).Code.Words.size();
  return Size;
}

} // namespace modfold
