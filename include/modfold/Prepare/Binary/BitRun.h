// Runs code on unknown bits, which gives one circuit for all that it does.

#ifndef MODFOLD_PREPARE_BINARY_BITRUN_H
#define MODFOLD_PREPARE_BINARY_BITRUN_H

#include "modfold/Prepare/Binary/Fit.h"
#include "modfold/Prepare/Interpreter.h"
#include <map>

namespace modfold::binary {

/// Enough for a product and its remainder in a field of 1,088 bits.
constexpr size_t MaxIterations = 2304;

/// Whether a run may be able to follow \p I.
bool isGateWork(const llvm::Instruction &I);
inline bool isXor(const llvm::Instruction &I) {
  return I.getOpcode() == llvm::Instruction::Xor;
}

/// The block where all the ways out of \p L meet, and nothing else does, or
/// null. Each may pass through an empty block, as Clang writes a break.
llvm::BasicBlock *commonExit(const llvm::Loop &L);

struct Match {
  /// The words of one polynomial, lowest first.
  llvm::SmallVector<llvm::Instruction *, 2> Results;
  std::vector<Part> Parts;
  llvm::SmallVector<llvm::Value *, 2> Inputs;
  llvm::DebugLoc Location;
};

using BitFrame = std::map<llvm::Value *, Bits>;

class BitRun : Interpreter<BitFrame> {
public:
  /// With fewer exclusive ors, the source is as quick as a kernel.
  static constexpr unsigned MinSteps = 6;

  /// These return false if they cannot follow.
  bool step(llvm::Instruction &I) { return execute(I, Values); }
  bool runLoop(const llvm::Loop &Whole,
               llvm::ArrayRef<llvm::Instruction *> Read);
  std::optional<Match> match(llvm::ArrayRef<llvm::Instruction *> Words);

  /// Why the last run or match failed.
  llvm::StringRef Why = "its length is not fixed, or an operation in it is no "
                        "shift, mask or choice";

private:
  bool spend() override { return Budget-- > 0; }
  bool execute(llvm::Instruction &I, BitFrame &) override;
  std::optional<Bits> incoming(llvm::PHINode &Phi, llvm::BasicBlock &From,
                               BitFrame &) override;
  llvm::ConstantInt *numberOf(llvm::Value *V, BitFrame &) override;
  std::optional<Edge> leave(llvm::BasicBlock &Block, BitFrame &) override;

  const Bits &bitsOf(llvm::Value *V);
  std::optional<Edge> takeBothWays(llvm::BranchInst &Branch, Bit Condition);
  bool mayGoOn(Bit Ends);
  bool keepsResults();
  bool isPastProducts(llvm::Instruction &Result);

  const llvm::Loop *L = nullptr;
  llvm::ArrayRef<llvm::Instruction *> Results;
  int64_t Budget = 0;
  Circuit Gates;
  BitFrame Values;
  llvm::SmallVector<llvm::Value *, 2> Inputs;
  unsigned Steps = 0;
  /// The second way into the next block, which is taken unless Chooses is set.
  llvm::BasicBlock *Other = nullptr;
  Bit Chooses = True;
  /// When the loop last could have ended: why it would have, and its results.
  std::vector<Bits> Reasons;
  std::vector<Bits> Early;
};

} // namespace modfold::binary

#endif
