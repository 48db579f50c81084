// Sets of offsets, and those that an index or a pointer can take in its loops.

#ifndef MODFOLD_ANALYSIS_SECRETS_SPAN_H
#define MODFOLD_ANALYSIS_SECRETS_SPAN_H

#include "modfold/IR/Loops.h"

namespace modfold::secrets {

/// No object reaches this far from its start.
constexpr int64_t Far = int64_t(1) << 40;

/// Lo, Lo + Stride and so on, up to Hi.
struct Span {
  int64_t Lo = 0, Hi = 0, Stride = 0;

  /// Cuts the set off at -Far and Far.
  static Span of(__int128 Lo, __int128 Hi, __int128 Stride = 1);
  static Span exactly(int64_t X) { return of(X, X); }
  static Span any() { return {-Far, Far, 1}; }

  bool isExact() const { return Lo == Hi; }
  bool isBounded() const { return Lo > -Far / 2 && Hi < Far / 2; }
  bool operator==(const Span &Other) const {
    return Lo == Other.Lo && Hi == Other.Hi && Stride == Other.Stride;
  }
  Span operator+(const Span &Other) const;
  Span operator*(int64_t Factor) const;
  /// With \p Widens, an end that has to move goes all the way.
  Span join(const Span &Other, bool Widens = false) const;
  /// The members in [Least, Most], or the same set if there are none.
  Span within(int64_t Least, int64_t Most) const;
};

class SpanFinder {
public:
  /// \p Arguments are those of the function, in one call of it.
  SpanFinder(LoopFacts &Facts, llvm::ArrayRef<Span> Arguments)
      : Facts(Facts), Arguments(Arguments) {}

  /// The values of an integer, read as signed, as seen from \p At.
  Span of(llvm::Value *V, const llvm::BasicBlock &At);
  Span of(const llvm::SCEV *S, const llvm::BasicBlock &At);
  /// How often \p L goes round before \p At runs for the last time.
  Span turns(const llvm::Loop &L, const llvm::BasicBlock &At);

private:
  Span fromOperands(const llvm::SCEV *S, const llvm::BasicBlock &At);

  LoopFacts &Facts;
  llvm::ArrayRef<Span> Arguments;
  llvm::DenseMap<std::pair<const llvm::SCEV *, const llvm::BasicBlock *>, Span>
      Known;
};

} // namespace modfold::secrets

#endif
