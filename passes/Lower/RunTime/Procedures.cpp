#include "modfold/Lower/RunTime/Procedures.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/Division.h"
#include "modfold/Lower/RunTime/Montgomery.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral Names[] = {
    "prepare_short", "prepare", "divide_short", "divide",
    "product",       "radix",   "modmultiply"};

std::optional<Procedure> Procedure::of(const Value *V) {
  auto [Name, Lengths] = pseudoCallName(V).split('.');
  const auto *Known = find(Names, Name);
  if (Known == std::end(Names))
    return std::nullopt;
  Procedure Found{Kind(Known - Names)};
  for (StringRef Length : split(Lengths, '.'))
    if (!to_integer(Length, Found.Words.emplace_back()))
      return std::nullopt;
  return Found;
}

Value *Procedure::create(IRBuilderBase &B, Kind Is, unsigned ResultWords,
                         ArrayRef<Value *> Operands) {
  unsigned WordBits = Target::of(*B.GetInsertBlock()->getParent()).wordBits();
  std::string Name = Names[Is].str();
  for (Value *V : Operands)
    Name += "." + utostr(divideCeil(widthOf(V), WordBits));
  return createPseudoCall(B, Name + "." + Twine(ResultWords),
                          B.getIntNTy(ResultWords * WordBits), Operands);
}

WordValues Procedure::emit(WordBuilder &W,
                           ArrayRef<WordValues> Operands) const {
  assert(isShort() && "the others work on arrays");
  WordValues Result = Is == PrepareShort
                          ? loops::prepareShort(W, Operands[0])
                          : loops::divideShort(W, Operands[0], Operands[1]);
  Result.truncate(Words.back());
  return Result;
}

Function *Procedure::outlined(CallInst &Call, FunctionType *Type,
                              KernelLibrary &Library) const {
  using namespace loops;
  auto Define = [&](ArrayBuilder &W, ArrayRef<Value *> Arrays) {
    Value *Out = Arrays.front();
    ArrayRef<Value *> In = Arrays.drop_front();
    SmallVector<WordValues> Operands;
    switch (Is) {
    case PrepareShort:
    case DivideShort:
      for (auto [Array, Count] : zip_first(In, Words))
        Operands.push_back(W.load(Array, Count));
      return W.store(Out, emit(W, Operands));
    case Prepare:
      return DivisorTable{Out, Tiling(Words[0])}.prepare(W, In[0]);
    case Divide: {
      DivisorTable Table{In[1], Tiling(Words[1] - DivisorTable::Header)};
      unsigned Rest = Table.Shape.words();
      return Table.divide(W, Words[2] > Rest ? W.address(Out, Rest) : nullptr,
                          Out, In[0], W.number(Words[0]), Words[0]);
    }
    case Multiply:
      return multiplyLong(W, Out, Words.back(), In.front(),
                          Tiling(Words.front()), In.back(),
                          Tiling(Words.end()[-2]));
    case Radix:
      return squareRadix(W, Out, In[0], {In[1], Tiling(Words[0])});
    case Montgomery:
      return multiplyResidues(W, Out, In[3], In.back(), In[0],
                              {In[1], Tiling(Words[0])}, In[2]);
    }
  };
  // The lengths help to read a profile.
  bool IsSquare = Is == Montgomery && Words.size() == 5;
  std::string Name = IsSquare ? "modsquare" : Names[Is].str();
  if (!isShort())
    Name +=
        "_" +
        Tiling(Is == Divide ? Words[1] - DivisorTable::Header : Words[0]).str();
  return ArrayBuilder::helper(*Call.getFunction(), Name, Type, Library, Define,
                              Call.getCalledFunction()->getName());
}

} // namespace modfold
