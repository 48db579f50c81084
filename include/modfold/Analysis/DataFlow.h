// What each value is computed from, through SSA, memory, calls and branches.
//
// Memory is followed by field, as in Storage.h, but also where it escapes. The
// graph ignores the order of instructions, and joins all calls of a function.

#ifndef MODFOLD_ANALYSIS_DATAFLOW_H
#define MODFOLD_ANALYSIS_DATAFLOW_H

#include "modfold/Analysis/Pointers.h"
#include "llvm/IR/IntrinsicInst.h"

namespace llvm {
class DominatorTree;
class LoopInfo;
} // namespace llvm

namespace modfold {

/// The accesses that start at one offset.
struct Cell {
  unsigned Node = 0;
  int64_t Size = 0;
  /// That of the longest access.
  llvm::Type *Ty = nullptr;
};

struct FollowedMemory : PointerClass<Cell> {
  /// Whether code that is not followed may write to it.
  bool Escapes = false;
  /// Whether it is part of a large web of pointers, where all would meet all.
  bool IsTangled = false;
  unsigned Accesses = 0;

  void absorb(const FollowedMemory &Other) { Escapes |= Other.Escapes; }
};

class DataFlow : PointerClasses<FollowedMemory> {
public:
  enum Kind : uint8_t {
    /// The same number, perhaps in another width or place.
    Copy,
    /// A term or a factor.
    Arithmetic,
    /// Any other operand, or the condition of a branch that chooses the value.
    Influence,
    /// An index in an address.
    Index,
    /// Whether a function that writes memory is called at all.
    Guard,
    /// The start or the step of a loop's counter.
    Counting,
  };
  struct Edge {
    unsigned Other;
    Kind Is;
  };
  struct Node {
    /// Null for memory, for a function's result and for control flow.
    llvm::Value *V = nullptr;
    llvm::SmallVector<Edge, 2> Sources, Users;
    /// Whether it may also come from outside the graph.
    bool IsInput = false;
    bool IsMemory = false, IsWide = false, IsInLoop = false;
  };

  explicit DataFlow(llvm::Module &M);

  const Node &operator[](unsigned Index) const { return Nodes[Index]; }
  unsigned size() const { return Nodes.size(); }
  /// Node zero has no edges. It stands for every constant.
  unsigned nodeOf(const llvm::Value *V) const { return Indices.lookup(V); }
  bool endsLoop(const llvm::BasicBlock &Block) const {
    return LoopExits.contains(&Block);
  }

  /// The cells of all the memory that \p Pointer may reach.
  auto cellsNear(llvm::Value *Pointer) {
    return llvm::make_second_range(place(Pointer).Group.Fields);
  }
  /// Visits those that start in the \p Size bytes at \p Pointer, with their
  /// distances from it.
  template <typename Visitor>
  void visitCells(llvm::Value *Pointer, int64_t Size, Visitor Visit) {
    auto [Group, Offset] = place(Pointer);
    Group.visit(Offset, Size, Visit);
  }

private:
  static bool isPointer(const llvm::Value *V);
  static bool isConstantTable(const llvm::Value *V);
  void describe(llvm::Value *Pointer, FollowedMemory &Alone) override;
  void groupPointers(llvm::Instruction &I);
  void groupArguments(llvm::CallBase &Call);
  void groupStoredPointers();
  unsigned addCell(llvm::Value *Pointer, int64_t Distance, llvm::Type *Ty,
                   bool IsWide);
  void addWideMembers(llvm::MemTransferInst &Copy);
  void addCells();
  llvm::SmallVector<unsigned> cellsWrittenBy(llvm::Instruction &I);

  unsigned addNode(llvm::Value *V = nullptr);
  unsigned node(llvm::Value *V);
  void connect(unsigned From, unsigned To, Kind Is);
  void connectAccess(llvm::Instruction &Access);
  void connectWrite(llvm::Instruction &I, std::array<unsigned, 2> Runs);
  void connectCall(llvm::CallBase &Call);
  void connectOperands(llvm::Instruction &I);
  bool connectCounter(llvm::PHINode &Phi, const llvm::LoopInfo &Loops);
  unsigned choiceAt(llvm::BasicBlock &Block);
  /// For each block, a node for whether it runs, and another that leaves out
  /// the choices that no local variable outlives.
  using RunNodes = llvm::DenseMap<llvm::BasicBlock *, std::array<unsigned, 2>>;
  RunNodes connectControl(llvm::Function &F, const llvm::DominatorTree &DT);
  void connectFunction(llvm::Function &F);

  std::vector<Node> Nodes;
  llvm::DenseMap<const llvm::Value *, unsigned> Indices;
  llvm::DenseMap<const llvm::Function *, unsigned> Results, Entries;
  /// What the functions of one type give, if a pointer may lead to them.
  llvm::DenseMap<const llvm::FunctionType *, unsigned> IndirectResults;
  llvm::DenseSet<const llvm::BasicBlock *> LoopExits;
  llvm::SmallVector<llvm::Instruction *, 0> Accesses;
  llvm::SmallVector<llvm::MemTransferInst *, 0> Copies;
  llvm::DenseMap<const llvm::Instruction *, unsigned> CellOf;
};

/// The condition on which \p Block ends in a branch or a switch, or null.
llvm::Value *conditionOf(const llvm::BasicBlock &Block);

} // namespace modfold

#endif
