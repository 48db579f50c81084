#include "modfold/Ring/Explain.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static void explainWrap(Instruction &Wraps, const std::string &Modulus,
                        Diagnostics &Report) {
  bool Subtracts =
      Wraps.getOpcode() == Instruction::Sub ||
      match(&Wraps, m_c_Add(m_Sub(m_Value(), m_Value()), m_Value()));
  StringRef Kind = Subtracts                               ? "difference"
                   : Wraps.getOpcode() == Instruction::Add ? "sum"
                                                           : "product";
  Report.noticed(Wraps, "Wrap",
                 "this " + Kind + " can wrap at " + Twine(widthOf(&Wraps)) +
                     " bits before it is reduced modulo " + Modulus +
                     ", and the wrap is kept; if it is not meant, " +
                     (Subtracts ? "reduce the subtracted value first"
                                : "cast an operand to a wider type"));
}

/// What finally uses \p StandIn, past the casts that fit it to its user, and an
/// offset that centres it.
static Instruction *finalUser(Instruction *StandIn) {
  auto *User = cast<Instruction>(StandIn->user_back());
  while (User->getType()->isIntegerTy() &&
         (lowBitsOf(User).Source != User ||
          match(User, m_Sub(m_Value(), m_ConstantInt()))) &&
         !User->use_empty())
    User = cast<Instruction>(User->user_back());
  return User;
}

/// The call for which \p User stores an argument, or else \p User.
static const Instruction *throughArgument(const Instruction *User) {
  if (const auto *Store = dyn_cast<StoreInst>(User);
      Store && isa<AllocaInst>(Store->getPointerOperand()))
    for (const Use &U : Store->getPointerOperand()->uses())
      if (const auto *Call = dyn_cast<CallBase>(U.getUser());
          Call && Call->isArgOperand(&U) && !isa<IntrinsicInst>(Call) &&
          !(Call->getCalledFunction() && isPrivate(*Call->getCalledFunction())))
        return Call;
  return User;
}

static StringRef exactUse(const Instruction *User, const Channels &Flow) {
  auto IsPrivate = [&](const Use &U) {
    const Channel *Into = isWide(U) ? Flow.fedBy(U) : nullptr;
    return Into && !(Into->Memory && Into->Memory->Exposed);
  };
  if (isa<PHINode, SelectInst>(User) || any_of(User->operands(), IsPrivate))
    return "it is merged with a value that may not be reduced, such as its "
           "first value; reduce that one too, with a %";
  if (!pseudoCallName(User).empty())
    return "it enters arithmetic that has another modulus";
  User = throughArgument(User);
  if (const auto *Call = dyn_cast<CallBase>(User);
      Call && Call->getCalledFunction() && !isa<IntrinsicInst>(Call) &&
      Call->getCalledFunction()->isDeclaration())
    return "it passes to a function in another file; define that function in "
           "this file, or compile with -flto and link with -flto -fuse-ld=lld "
           "-Wl,--load-pass-plugin=libModFold.so";
  if (isa<StoreInst>(User))
    return "it is stored where other code may read it, or read as another "
           "type; work in a local variable and store it at the end";
  if (isa<CallBase, ReturnInst>(User))
    return "it passes to or from a function that other code may call; make the "
           "function static";
  if (isa<ICmpInst>(User))
    return "it is compared; compare outside the loop if you can";
  return "its bits are used, or it enters arithmetic that can wrap or has "
         "another modulus";
}

void explainWraps(const Region &G, const Ranges &R, Diagnostics &Report) {
  if (G.Ring.IsBinary)
    return;
  std::string Modulus = describeModulus(G.Modulus);
  for (const Node &N : G.Nodes) {
    auto *Wraps = dyn_cast_or_null<BinaryOperator>(N.Source);
    if (N.Is != Node::Leaf || !Wraps || !isWide(Wraps) ||
        !is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul},
                      Wraps->getOpcode()))
      continue;
    bool IsNegative =
        R.of(Wraps).Min.isNegative() && any_of(Wraps->users(), [](User *U) {
          return match(U, m_URem(m_Value(), m_Value()));
        });
    // A signed overflow is undefined, so the user has promised there is none.
    if (IsNegative || (!R.definition(Wraps) && !Wraps->hasNoSignedWrap()))
      explainWrap(*Wraps, Modulus, Report);
  }
}

void explainExits(const Region &G, const Channels &Flow,
                  FunctionAnalysisManager &FAM, Diagnostics &Report) {
  std::string Modulus = describeModulus(G.Modulus);
  // With no product, a full reduction is all that the source asks for.
  if (none_of(G.Nodes, std::mem_fn(&Node::hasProduct)))
    return;
  for (const Sink &S : G.Sinks) {
    if (!S.StandIn || S.StandIn->use_empty() ||
        !FAM.getResult<LoopAnalysis>(*S.StandIn->getFunction())
             .getLoopFor(S.StandIn->getParent()))
      continue;
    Instruction *User = finalUser(S.StandIn);
    // A phi has no line of its own.
    bool HasLine = User->getDebugLoc() && User->getDebugLoc().getLine();
    Report.missed(HasLine ? *User : *G.Remainder, "Exact",
                  "a value is fully reduced modulo " + Modulus +
                      " inside a loop because " + exactUse(User, Flow));
  }
}

} // namespace modfold
