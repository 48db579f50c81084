// What keeps the iterations of a loop from running side by side.

#ifndef MODFOLD_ANALYSIS_OBSTACLE_H
#define MODFOLD_ANALYSIS_OBSTACLE_H

#include "llvm/IR/Instruction.h"
#include <optional>

namespace modfold {

enum class Obstacle {
  Length,
  Branch,
  Call,
  Access,
  Carried,
  Index,
  Operation,
  Dependence,
  Overlaps,
  InnerLength,
  InnerStore,
  Large,
  Short,
  Unbounded,
  Slower,
};

/// Finishes "this loop stays scalar, because ", with what to change.
llvm::StringRef explain(Obstacle Why);

/// For an instruction whose effects must stay in order.
Obstacle obstacleIn(const llvm::Instruction &I);

/// A result, or the obstacle to it.
template <typename T> class Attempt : public std::optional<T> {
public:
  Attempt(T Result) : std::optional<T>(std::move(Result)) {}
  Attempt(Obstacle Why) : Why(Why) {}
  Obstacle obstacle() const {
    assert(!*this && "the attempt has failed");
    return Why;
  }

private:
  Obstacle Why{};
};

} // namespace modfold

#endif
