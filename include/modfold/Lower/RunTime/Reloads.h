// A loop that may overwrite its modulus has to load it again. But it need not
// prepare it again, unless a store really went there.

#ifndef MODFOLD_LOWER_RUNTIME_RELOADS_H
#define MODFOLD_LOWER_RUNTIME_RELOADS_H

#include "llvm/Analysis/LoopInfo.h"

namespace llvm {
class AAResults;
class LoadInst;
} // namespace llvm

namespace modfold {

class ReloadedModulus {
public:
  /// Nothing unless \p Modulus comes from a fixed address, in a loop around
  /// \p Place, which is where it is to be prepared.
  static std::optional<ReloadedModulus> find(llvm::Value *Modulus,
                                             llvm::Instruction &Place,
                                             const llvm::LoopInfo &Loops,
                                             llvm::AAResults &Aliases);

  /// Makes each writer note whether it changes the modulus.
  void watchWriters();
  /// Moves \p Place to a block that runs only after such a change.
  void guard(llvm::Instruction &Place);
  /// Keeps what has been computed there since from one iteration to the next.
  void keepResults();

private:
  llvm::LoadInst *Load = nullptr;
  /// The branch into the outermost such loop.
  llvm::Instruction *Entry = nullptr;
  /// With whether their addresses are compared, which would slow another loop.
  llvm::SmallVector<std::pair<llvm::Instruction *, bool>> Writers;
  llvm::AllocaInst *IsStale = nullptr;
  llvm::BasicBlock *First = nullptr, *After = nullptr;
};

} // namespace modfold

#endif
