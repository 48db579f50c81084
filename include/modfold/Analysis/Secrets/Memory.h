// What is known of the bytes of each value and of each object, at one point in
// one call of a function.

#ifndef MODFOLD_ANALYSIS_SECRETS_MEMORY_H
#define MODFOLD_ANALYSIS_SECRETS_MEMORY_H

#include "modfold/Analysis/Secrets/Span.h"
#include "modfold/IR/Marks.h"
#include <memory>

namespace modfold::secrets {

struct Pointer {
  /// Constants are all in object zero.
  unsigned Object = 0;
  /// Where its member starts, and where it is in that member.
  Span Member, Inner;
  /// The size of that member, which no index leaves. Zero if there is none.
  int64_t Room = 0;
  /// The mark of the declaration that it came through.
  const Mark *View = nullptr;
  /// Whether that is the member that it points to.
  bool IsMember = false;

  Span offset() const { return Member + Inner; }
  /// The same, free to go anywhere in its object.
  Pointer loose(Span Offset) const { return {Object, {}, Offset, 0, View}; }
  auto key() const {
    return std::tuple(Object, Member, Inner, Room, View, IsMember);
  }
  bool operator==(const Pointer &Other) const { return key() == Other.key(); }
};

/// Describes a value, or a run of bytes. With no flag set, it is public.
struct Fact {
  /// A mark that the secret comes from.
  const Mark *Secret = nullptr;
  /// Which bytes of a value are secret. The last bit stands for the rest.
  uint64_t Bytes = 0;
  bool IsUnmarked = false;
  /// Whether memory is public in spite of its mark.
  bool IsDeclassified = false;
  /// One for each object that it may point into, in their order.
  llvm::SmallVector<Pointer, 1> To;
  /// The length in bits of a number that is odd, and whose length is fixed.
  /// Otherwise zero.
  unsigned OddBits = 0;

  static Fact secret(const Mark *From) { return {From, From ? ~0ULL : 0}; }
  static Fact unmarked() { return {nullptr, 0, /*IsUnmarked=*/true}; }
  static Fact pointingAt(const Pointer &P) {
    return {nullptr, 0, false, false, {P}};
  }

  bool operator==(const Fact &Other) const {
    return Secret == Other.Secret && Bytes == Other.Bytes &&
           IsUnmarked == Other.IsUnmarked &&
           IsDeclassified == Other.IsDeclassified && To == Other.To &&
           OddBits == Other.OddBits;
  }
  /// Adds what it is computed from. Returns whether that changed it.
  bool join(const Fact &Other, bool Widens = false);
  /// Adds what it may be instead.
  bool merge(const Fact &Other, bool Widens = false) {
    bool Differs = OddBits && OddBits != Other.OddBits;
    OddBits = Differs ? 0 : OddBits;
    return join(Other, Widens) || Differs;
  }
  /// The same, with only these bytes secret.
  Fact withBytes(uint64_t Kept) const;
  /// The same, with every byte as secret as the most secret one.
  Fact smeared() const { return withBytes(~0ULL); }
  /// The same, pointing nowhere.
  Fact number() const { return {Secret, Bytes, IsUnmarked}; }
};

/// The bits of Fact::Bytes from \p Begin to \p End.
uint64_t bytesBetween(int64_t Begin, int64_t End);

struct Object {
  const Shape *Layout = nullptr;
  int64_t Size = Far;
  /// Whether it stands for one object, so that a store replaces what was there.
  bool IsSingle = false;
  const llvm::GlobalVariable *Global = nullptr;
};

struct Extent {
  int64_t Begin, End;
};

/// The bytes that an access of up to \p Size bytes through \p P may touch.
llvm::SmallVector<Extent, 1> extentsOf(const Pointer &P, int64_t Size,
                                       const Object &Target);

/// The bytes of one object. Copies share their storage.
class Contents {
public:
  struct Run {
    int64_t Begin, End;
    Fact Is;
    bool operator==(const Run &Other) const {
      return Begin == Other.Begin && Is == Other.Is;
    }
  };

  explicit Contents(const Fact &Everywhere = {});

  llvm::ArrayRef<Run> runs() const { return *Runs; }
  /// Those that meet \p Range, cut to fit.
  llvm::SmallVector<Run, 2> runsIn(Extent Range) const;
  /// Replaces what is in \p Range, or else joins it.
  void write(Extent Range, const Fact &New, bool Replaces);
  /// Returns whether that changed it.
  bool join(const Contents &Other, bool Widens = false);
  Contents transformed(llvm::function_ref<Fact(Fact)> Change) const;

private:
  void assign(std::vector<Run> New);

  std::shared_ptr<const std::vector<Run>> Runs;
};

/// The contents of each object. One that is past the end is still empty.
using State = std::vector<Contents>;
bool join(State &Into, const State &Other, bool Widens = false);

/// \p F, with each object under its new number.
Fact renumbered(const Fact &F, llvm::function_ref<unsigned(unsigned)> Number);
Contents renumbered(const Contents &C,
                    llvm::function_ref<unsigned(unsigned)> Number);

} // namespace modfold::secrets

#endif
