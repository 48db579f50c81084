// Where an access lies, and how much memory around it may be touched without
// the source's asking.

#ifndef MODFOLD_PREPARE_REPAIR_OBJECTS_H
#define MODFOLD_PREPARE_REPAIR_OBJECTS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueMap.h"

namespace llvm {
class ScalarEvolution;
} // namespace llvm

namespace modfold {

struct LoopFacts;

/// The bytes from Begin to End around a pointer.
struct Extent {
  int64_t Begin = 0, End = 0;
  /// Whether they may be read even if the source reads none of them, unless
  /// their allocation has failed.
  bool IsValid = false;
  /// Whether they may then be written too: they are a local variable's or a
  /// fresh allocation's, and no unknown code has their address.
  bool IsOwned = false;
  /// Whether the source stays within them.
  bool IsWhole = false;
  /// Whether that is only said by a declarator such as table[16], which C lets
  /// an index overrun.
  bool IsDeclared = false;
  /// For a row of an array, the size of its elements. A pointer with other
  /// steps, such as one to the row itself, may go on to the next row.
  int64_t RowElement = 0;
  /// Of the pointer.
  llvm::Align Alignment;
};

/// A constant number of bytes, and then an index.
struct PathStep {
  int64_t Bytes = 0;
  llvm::Value *V = nullptr;
  int64_t Stride = 0;
  /// Zero in pointer arithmetic, which names no array.
  int64_t Count = 0;
  int64_t RowElement = 0;
  /// The size of the steps that make up Bytes: zero for none, and one for
  /// several.
  int64_t Unit = 0;

  void add(int64_t Size, int64_t Steps) {
    Bytes += Size * Steps;
    Unit = !Steps ? Unit : !Unit || Unit == Size ? Size : 1;
  }
};

/// Moves \p Pointer back to its base. The last step has no index.
std::optional<llvm::SmallVector<PathStep, 3>>
stepsTo(llvm::Value *&Pointer, const llvm::DataLayout &DL);

/// A pointer, as a way through arrays of known size.
struct Address {
  struct Index {
    /// Where the array starts, in the element before.
    int64_t Lead;
    /// The position in the array is V + Shift.
    llvm::WeakTrackingVH V;
    int64_t Shift;
    int64_t Stride, Count;
    /// Whether only pointer arithmetic moves within the element before, as with
    /// a pointer to bytes, and might go on into the next.
    bool MayOverrun = false;
    /// Whether that element is a row of such steps, in which C keeps an index.
    bool IsRow = false;
    /// Whether the object also holds a part of an element that is not counted.
    bool IsCut = false;
  };

  llvm::WeakTrackingVH Base;
  llvm::SmallVector<Index, 2> Indices;
  /// Where the pointer is in the last element.
  int64_t Tail = 0;
  /// As in an Extent, for every position in every array.
  bool IsValid = false, IsOwned = false;
  /// If the last element is itself an array, the size of its elements.
  int64_t RowElement = 0;
  /// Of the pointer, for every position too.
  llvm::Align Alignment;

  /// The least and the greatest distance of the pointer from Base.
  std::pair<int64_t, int64_t> reach() const;
  /// Whether every index is known to be within its array when the source
  /// reaches \p At.
  bool isInside(llvm::ScalarEvolution &SE, const llvm::Instruction &At) const;
  /// Whether Base is no failed allocation when the source reaches \p At.
  bool isAllocated(LoopFacts &Facts, llvm::Instruction &At) const;
  /// The position in each array. What overruns an element is carried to the
  /// index before, unless that would make a public index depend on a secret
  /// one.
  llvm::SmallVector<llvm::Value *>
  positions(llvm::IRBuilderBase &B,
            llvm::ArrayRef<llvm::WeakTrackingVH> Secrets = {}) const;
  /// The pointer, if its indices had these positions.
  llvm::Value *at(llvm::IRBuilderBase &B,
                  llvm::ArrayRef<llvm::Value *> Positions) const;
};

class Objects {
public:
  /// With \p IsSource, addresses are spelt as Clang wrote them.
  explicit Objects(bool IsSource = false) : IsSource(IsSource) {}

  Extent extentOf(llvm::Value *Base);
  /// Nothing if an array on the way has no known size, or the bytes from
  /// \p Begin to \p End around \p Pointer may lie outside its element.
  std::optional<Address> locate(llvm::Value *Pointer, int64_t Begin,
                                int64_t End);

  /// Notes that a repair failed for want of knowing what \p Pointer points to.
  /// A scan \p NeedsSize, and not just room.
  void ask(llvm::Value *Pointer, bool NeedsSize);
  /// Answers from the callers, where they know. Those that give different
  /// answers get different copies. Returns whether anything was learnt.
  bool consultCallers(llvm::Module &M);

private:
  bool keepsRow(const PathStep &Step, int64_t Element) const;
  bool isFreed(llvm::Argument &Reference);
  Extent extentOfArgument(llvm::CallBase &Call, unsigned Index,
                          LoopFacts &Caller);
  bool consultCallersOf(llvm::Function &F);

  bool IsSource;
  llvm::ValueMap<llvm::Value *, Extent> Known;
  llvm::ValueMap<llvm::Value *, bool> Freed;
  llvm::MapVector<llvm::Argument *, bool> Asked;
};

/// Whether \p Object's address is in no memory, and known to no unknown code.
/// Unless it \p MayCompare, no code may test that address or return it either.
bool isUnshared(llvm::Value *Object, bool MayCompare = true);

/// Whether a caller may be writing the same memory through a restrict pointer.
/// That is legal as long as the source skips the access, but not once it runs.
bool mayBeRestricted(const llvm::Value *Pointer);

} // namespace modfold

#endif
