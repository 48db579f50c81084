// Regions whose modulus is known only at run time, or is too long to unroll.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Rewrite.h"
#include "modfold/Target/Target.h"
#include <map>

using namespace llvm;

namespace modfold {

/// Longer coefficients are multiplied in, and shorter ones made by doubling.
static constexpr unsigned MaxDoublings = 4;

bool isDynamicWorthwhile(const Region &G) {
  // In units of one product in Montgomery form.
  constexpr double Division = 1, Entry = 1, Exit = 0.5, Product = 1,
                   PlainProduct = 0.5;
  // The divide instruction is about as quick, and needs no set-up.
  if (isPublic(*G.Remainder) &&
      widthOf(G.Modulus) <= Target::of(*G.Remainder->getFunction()).wordBits())
    return false;
  double Saved = 0;
  for (const Node &N : G.Nodes) {
    double Each = N.Reduced * Division - (N.Is == Node::Leaf) * Entry;
    if (N.hasProduct())
      Each += PlainProduct - Product;
    Saved += Each * N.At.Frequency;
  }
  for (const Sink &S : G.Sinks)
    if (S.StandIn)
      Saved -= Exit * S.At.Frequency;
  return Saved > 0;
}

void Rewriter::emitDynamic(const Region &G) {
  Value *M = G.Modulus, *Zero = Constant::getNullValue(M->getType());
  auto Apply = [&](DynamicOp Op, Value *X, Value *Y) -> Value * {
    if (Op == DynamicOp::Add && X == Zero)
      return Y;
    return createDynamicOp(B, Op, {M, X, Y});
  };

  // A constant enters once, as soon as the modulus is known.
  std::map<std::pair<Function *, BigInt>, Value *> Constants;
  auto Enter = [&](const BigInt &X) {
    Function *F = B.GetInsertBlock()->getParent();
    Value *&Entered = Constants[{F, X}];
    if (!Entered) {
      IRBuilderBase::InsertPointGuard Guard(B);
      if (isa<Constant>(M))
        B.SetInsertPointPastAllocas(F);
      else
        B.SetInsertPoint(pointAfter(M));
      Entered = createDynamicOp(B, DynamicOp::Enter,
                                {M, constantOf(B.getIntNTy(X.bits()), X)});
    }
    return Entered;
  };
  auto Scale = [&](Value *X, const BigInt &By) {
    if (By.bits() > MaxDoublings + 1)
      return Apply(DynamicOp::Multiply, X, Enter(By));
    Value *Total = X;
    for (unsigned Bit = By.bits() - 1; Bit--;) {
      Total = Apply(DynamicOp::Add, Total, Total);
      if ((By >> Bit).isOdd())
        Total = Apply(DynamicOp::Add, Total, X);
    }
    return Total;
  };

  std::vector<Value *> Values;
  auto Evaluate = [&](ArrayRef<Term> Terms) {
    Value *Total = Zero;
    for (bool Negative : {false, true})
      for (const Term &T : Terms) {
        if (T.Coefficient.isNegative() != Negative)
          continue;
        Value *X = T.Factors.empty() ? nullptr : Values[T.Factors[0]];
        if (T.Factors.size() == 2)
          X = Apply(DynamicOp::Multiply, X, Values[T.Factors[1]]);
        X = X ? Scale(X, T.Coefficient.abs()) : Enter(T.Coefficient.abs());
        Total =
            Apply(Negative ? DynamicOp::Subtract : DynamicOp::Add, Total, X);
      }
    return Total;
  };

  for (const Node &N : G.Nodes) {
    Value *Source = nullptr;
    if (N.Is != Node::Sum)
      Source = N.Via ? openJoin(N, widthOf(M)) : readLeaf(N);
    moveTo(N.At);
    if (N.Is == Node::Leaf)
      Values.push_back(createDynamicOp(B, DynamicOp::Enter, {M, Source}));
    else if (N.Is == Node::Join)
      Values.push_back(B.CreateZExtOrTrunc(Source, M->getType()));
    else
      Values.push_back(Evaluate(N.Terms));
  }
  for (const Sink &S : G.Sinks) {
    moveTo(S.At);
    Value *Result = Values[S.From];
    feed(S, S.StandIn ? createDynamicOp(B, DynamicOp::Leave, {M, Result})
                      : Result);
  }
  retire(G);
}

} // namespace modfold
