// The lowering that suits every processor. Carries come from overflow
// intrinsics and choices from masks, because a comparison or a select of wide
// values can become a branch.

#include "modfold/Target/Barriers.h"
#include "modfold/Target/Carryless.h"
#include "modfold/Target/Targets.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {

static bool isZero(const Value *V) {
  const auto *C = dyn_cast<Constant>(V);
  return C && C->isNullValue();
}

/// At most one of the two operations overflows.
static ValuePair chain(IRBuilderBase &B, Intrinsic::ID Id, Value *X, Value *Y,
                       Value *Carry) {
  Value *Overflow = nullptr;
  for (Value *Operand : {Y, Carry}) {
    if (isZero(Operand))
      continue;
    Value *Both = B.CreateIntrinsic(Id, X->getType(), {X, Operand});
    X = B.CreateExtractValue(Both, 0);
    Value *Bit = B.CreateExtractValue(Both, 1);
    Overflow = Overflow ? B.CreateOr(Overflow, Bit) : Bit;
  }
  return {X, B.CreateZExt(Overflow ? Overflow : B.getFalse(), X->getType())};
}

ValuePair Target::add(IRBuilderBase &B, Value *X, Value *Y,
                      Value *Carry) const {
  return chain(B, Intrinsic::uadd_with_overflow, X, Y, Carry);
}

ValuePair Target::subtract(IRBuilderBase &B, Value *X, Value *Y,
                           Value *Borrow) const {
  return chain(B, Intrinsic::usub_with_overflow, X, Y, Borrow);
}

ValuePair Target::multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                           Value *D) const {
  Type *Double = B.getIntNTy(2 * WordBits);
  Value *WideX = B.CreateZExt(X, Double);
  Value *Sum = B.CreateNUWMul(WideX, B.CreateZExt(Y, Double));
  for (Value *Addend : {C, D})
    if (!isZero(Addend))
      Sum = B.CreateNUWAdd(Sum, B.CreateZExt(Addend, Double));
  return {B.CreateTrunc(Sum, X->getType()),
          B.CreateTrunc(B.CreateLShr(Sum, WordBits), X->getType())};
}

Value *Target::multiplyLow(IRBuilderBase &B, Value *X, Value *Y,
                           bool AreShort) const {
  return B.CreateMul(X, Y);
}

ValuePair Target::multiplyLimbs(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                                Value *D) const {
  // Shifting the limb puts the product's high part in a word of its own, and
  // all products with that limb share the shift.
  Value *Zero = B.getIntN(WordBits, 0);
  Value *High =
      Y == B.getIntN(WordBits, 1)
          ? B.CreateLShr(X, LimbBits)
          : multiply(B, X, B.CreateShl(Y, WordBits - LimbBits), Zero, Zero)
                .second;
  Value *Low =
      B.CreateAnd(B.CreateMul(X, Y), maskTrailingOnes<uint64_t>(LimbBits));
  return {B.CreateAdd(Low, C), B.CreateAdd(High, D)};
}

WordValues assemble(IRBuilderBase &B, const Twine &Text,
                    const Twine &Constraints, ArrayRef<Value *> Operands,
                    unsigned Count) {
  // A word program's order needs few registers, and LLVM's scheduler would
  // trade that for spills.
  return resultsOf(B, callAssembly(B, Text, Constraints, Operands,
                                   Operands.front()->getType(), Count,
                                   /*KeepsOrder=*/true));
}

const Target &portableTarget(unsigned WordBits) {
  static const Target Short("portable", {32, Scanning::Columns, WithoutFlags}),
      Long("portable", {64, Scanning::Columns, WithoutFlags});
  return WordBits == 32 ? Short : Long;
}

Value *Target::opaque(IRBuilderBase &B, Value *Word) const {
  return barrier(B, Word, 'r');
}

Value *Target::leadingZeros(IRBuilderBase &B, Value *Word) const {
  return B.CreateBinaryIntrinsic(Intrinsic::ctlz, Word, B.getTrue());
}

Value *Target::mask(IRBuilderBase &B, Value *Bit) const {
  Type *WordTy = B.getIntNTy(WordBits);
  Value *Mask = B.CreateNeg(B.CreateZExt(Bit, WordTy));
  return isa<Constant>(Mask) ? Mask : opaque(B, Mask);
}

WordValues Target::select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                          ArrayRef<Value *> IfClear) const {
  Value *Mask = mask(B, Bit);
  WordValues Chosen;
  for (auto [Set, Clear] : zip_equal(IfSet, IfClear))
    Chosen.push_back(
        isZero(Clear)
            ? B.CreateAnd(Mask, Set)
            : B.CreateXor(B.CreateAnd(Mask, B.CreateXor(Set, Clear)), Clear));
  return Chosen;
}

WordValues Target::selectApart(IRBuilderBase &B, Value *Bit,
                               ArrayRef<Value *> IfSet,
                               ArrayRef<Value *> IfClear) const {
  auto Freeze = [&](Value *V) {
    return isa<ConstantInt>(V) ? V : B.CreateFreeze(V);
  };
  WordValues Set(map_range(IfSet, Freeze));
  return select(B, Bit, Set, WordValues(map_range(IfClear, Freeze)));
}

Value *funnel(IRBuilderBase &B, Value *High, Value *Low, unsigned Shift) {
  Type *WordTy = Low->getType();
  assert(Shift <= WordTy->getScalarSizeInBits() && "a shift of at most a word");
  if (Shift % WordTy->getScalarSizeInBits() == 0)
    return Shift ? High : Low;
  if (isZero(High))
    return B.CreateLShr(Low, Shift);
  if (isZero(Low))
    return B.CreateShl(High, WordTy->getScalarSizeInBits() - Shift);
  return B.CreateIntrinsic(Intrinsic::fshr, WordTy,
                           {High, Low, ConstantInt::get(WordTy, Shift)});
}

std::vector<Value *> Target::initialValues(IRBuilderBase &B, const Program &P,
                                           ArrayRef<WordValues> Operands,
                                           unsigned Lanes) const {
  Type *Ty = B.getIntNTy(WordBits);
  if (Lanes)
    Ty = FixedVectorType::get(Ty, Lanes);
  std::vector<Value *> Values;
  Values.reserve(P.Words.size());
  for (const WordInfo &Info : P.Words)
    Values.push_back(ConstantInt::get(Ty, Info.IsConstant ? Info.Max : 0));
  for (auto [Words, Given] : zip_equal(P.Operands, Operands))
    for (auto [W, V] : zip(Words, Given))
      Values[W] = V;
  return Values;
}

WordValues Target::emit(IRBuilderBase &B, const Program &P,
                        ArrayRef<WordValues> Operands, unsigned Lanes) const {
  assert(P.WordBits == WordBits && "the program was written for these words");
  SmallVector<WordValues> Paired(Operands);
  if (!Lanes && prefersPairs(*B.GetInsertBlock()->getParent(), P))
    for (WordValues &Number : Paired)
      Number = Number.size() > 1 ? inPairs(B, Number) : Number;
  std::vector<Value *> Values = initialValues(B, P, Paired, Lanes);
  BitVector Live = P.liveWords();
  for (Word W : Live.set_bits())
    if (P.isConstant(W) && isCostly(P.max(W)))
      Values[W] = opaque(B, Values[W]);
  for (ArrayRef<Operation> Rest = P.Operations; !Rest.empty();) {
    // Neighbouring selects on one condition go together.
    const Operation &O = Rest.front();
    ArrayRef<Operation> Run =
        O.Op != Opcode::Select ? O : Rest.take_while([&](const Operation &N) {
          return N.Op == Opcode::Select && N.In[2] == O.In[2] &&
                 N.Step == O.Step && N.In[0] < O.Low && N.In[1] < O.Low;
        });
    Rest = Rest.drop_front(Run.size());
    if (none_of(Run, [&](auto &N) { return Live[N.Low] || Live[N.High]; }))
      continue;

    Value *X = Values[O.In[0]], *Y = Values[O.In[1]], *C = Values[O.In[2]];
    Value *D = Values[O.In[3]], *Unused = nullptr;
    auto Out = std::tie(Values[O.Low], Live[O.High] ? Values[O.High] : Unused);
    bool OneWord = !Live[O.High] && O.In[2] == Zero && O.In[3] == Zero;
    uint64_t Longest = P.max(O.In[0]) | P.max(O.In[1]);
    switch (O.Op) {
    case Opcode::Add:
      Out = OneWord ? ValuePair(B.CreateAdd(X, Y), nullptr) : add(B, X, Y, C);
      break;
    case Opcode::Subtract:
      Out = OneWord ? ValuePair(B.CreateSub(X, Y), nullptr)
            : O.In[2] == Zero && !(Longest >> (WordBits - 1))
                ? subtractShort(B, X, Y, C)
                : subtract(B, X, Y, C);
      break;
    case Opcode::Multiply:
      Out = OneWord
                ? ValuePair(multiplyLow(B, X, Y, !(Longest >> WordBits / 2)),
                            nullptr)
                : multiply(B, X, Y, C, D);
      break;
    case Opcode::MultiplyLimbs:
      Out = multiplyLimbs(B, X, Y, C, D);
      break;
    case Opcode::ExclusiveOr:
      Values[O.Low] = exclusiveOr(B, X, Y);
      break;
    case Opcode::MultiplyCarryless:
      Out = multiplyCarryless(B, *this, X, bit_width(P.max(O.In[0])), Y,
                              bit_width(P.max(O.In[1])));
      break;
    case Opcode::MultiplyInField:
      Values[O.Low] = multiplyBytes(B, X, Y, P.max(O.In[2]));
      break;
    case Opcode::LowBits:
      Values[O.Low] = B.CreateAnd(X, maskTrailingOnes<uint64_t>(O.Shift));
      break;
    case Opcode::Extract:
      Values[O.Low] = funnel(B, Y, X, O.Shift);
      break;
    case Opcode::Select: {
      WordValues IfSet, IfClear;
      for (const Operation &N : Run) {
        IfSet.push_back(Values[N.In[0]]);
        IfClear.push_back(Values[N.In[1]]);
      }
      WordValues Chosen = select(B, C, IfSet, IfClear);
      for (auto [N, V] : zip_equal(Run, Chosen))
        Values[N.Low] = V;
      break;
    }
    }
  }

  WordValues Result;
  for (Word W : P.Result)
    Result.push_back(Values[W]);
  return Result;
}

} // namespace modfold
