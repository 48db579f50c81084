// Lowers the code of a widened loop to vectors of words.

#ifndef MODFOLD_LOWER_LOOPS_VECTORWORDS_H
#define MODFOLD_LOWER_LOOPS_VECTORWORDS_H

#include "modfold/Lower/Kernels.h"
#include "modfold/Target/VectorUnit.h"

namespace modfold {

/// How a modular operation is done in lanes.
struct LaneProgram {
  const Target *On;
  word::Program Code;
  /// In instructions on one register.
  unsigned Cost;
};

class LanePrograms {
public:
  LanePrograms(const VectorUnit &Unit, KernelLibrary &Library)
      : Unit(Unit), Library(Library) {}
  /// The cheapest for the pseudo-intrinsic \p Name that the checker accepts.
  /// \p At gets the warning about any that it rejects.
  const std::optional<LaneProgram> &of(llvm::StringRef Name,
                                       const llvm::Instruction &At);

  const VectorUnit Unit;
  KernelLibrary &Library;

private:
  llvm::StringMap<std::optional<LaneProgram>> Chosen;
};

/// Leaves no call and no wide element in \p Code, whose dead parts it deletes.
void lowerVectors(llvm::ArrayRef<llvm::Instruction *> Code,
                  LanePrograms &Programs);

} // namespace modfold

#endif
