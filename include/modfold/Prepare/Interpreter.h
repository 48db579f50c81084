// Runs IR at compile time, on facts in place of numbers. Counters are known, so
// a loop comes out as what it computes, and how it was spelt no longer shows.

#ifndef MODFOLD_PREPARE_INTERPRETER_H
#define MODFOLD_PREPARE_INTERPRETER_H

#include "modfold/IR/Loops.h"

namespace modfold {

/// Follows control flow. A subclass says what its facts are, and a \p Frame
/// maps the values of one call to them.
template <typename Frame> class Interpreter {
public:
  using Fact = typename Frame::mapped_type;
  struct Edge {
    llvm::BasicBlock *From, *To;
  };

  virtual ~Interpreter() = default;

  /// Runs from \p Next until it leaves \p Within, or else the function. Returns
  /// the last edge, which after a return leads nowhere. Nothing if it got
  /// stuck.
  std::optional<Edge> run(Edge Next, Frame &Facts,
                          const llvm::Loop *Within = nullptr) {
    while (Next.To && (!Within || Within->contains(Next.To))) {
      std::optional<Edge> Onward =
          enter(Next, Facts) ? leave(*Next.To, Facts) : std::nullopt;
      if (!Onward)
        return std::nullopt;
      Next = *Onward;
    }
    return Next;
  }

protected:
  /// Runs all of a block but its terminator.
  bool enter(Edge In, Frame &Facts) {
    llvm::SmallVector<Fact, 4> Incoming;
    for (llvm::PHINode &Phi : In.To->phis()) {
      std::optional<Fact> Known = incoming(Phi, *In.From, Facts);
      if (!Known)
        return false;
      Incoming.push_back(std::move(*Known));
    }
    for (auto [Phi, Known] : llvm::zip(In.To->phis(), Incoming))
      Facts[&Phi] = std::move(Known);
    return llvm::all_of(*In.To, [&](llvm::Instruction &I) {
      return spend() && (llvm::isa<llvm::PHINode>(I) || I.isTerminator() ||
                         isHint(I) || execute(I, Facts));
    });
  }

  /// The way on from \p Block, if its branch is decided.
  virtual std::optional<Edge> leave(llvm::BasicBlock &Block, Frame &Facts) {
    using namespace llvm;
    Instruction &End = *Block.getTerminator();
    if (isa<ReturnInst>(End))
      return Edge{&Block, nullptr};
    if (!isa<BranchInst, SwitchInst>(End))
      return std::nullopt;
    if (End.getNumSuccessors() == 1)
      return Edge{&Block, End.getSuccessor(0)};
    ConstantInt *Number = numberOf(End.getOperand(0), Facts);
    if (!Number)
      return std::nullopt;
    auto *Switch = dyn_cast<SwitchInst>(&End);
    return Edge{&Block, Switch
                            ? Switch->findCaseValue(Number)->getCaseSuccessor()
                            : End.getSuccessor(Number->isZero())};
  }

  /// Counts one instruction. False when there have been too many.
  virtual bool spend() = 0;
  /// Returns false if it cannot follow.
  virtual bool execute(llvm::Instruction &I, Frame &Facts) = 0;
  virtual std::optional<Fact>
  incoming(llvm::PHINode &Phi, llvm::BasicBlock &From, Frame &Facts) = 0;
  /// Null unless \p V is a known number.
  virtual llvm::ConstantInt *numberOf(llvm::Value *V, Frame &Facts) = 0;
};

} // namespace modfold

#endif
