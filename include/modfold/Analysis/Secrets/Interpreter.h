// Runs one function on facts, until nothing changes.

#ifndef MODFOLD_ANALYSIS_SECRETS_INTERPRETER_H
#define MODFOLD_ANALYSIS_SECRETS_INTERPRETER_H

#include "modfold/Analysis/Secrets/Memory.h"
#include "modfold/Analysis/Secrets/Secrets.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include <map>
#include <set>

namespace modfold::secrets {

/// What all contexts of a function share.
struct Outline {
  explicit Outline(llvm::Function &F);

  LoopFacts Facts;
  /// Each block after those that lead to it, and each loop in one piece.
  std::vector<llvm::BasicBlock *> Order;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Position;
  /// The branch whose two ways meet in a block.
  llvm::DenseMap<const llvm::BasicBlock *, llvm::Value *> Chooser;
  llvm::DenseMap<const llvm::Value *, const Shape *> Described;
  bool IsRunning = false;
};

/// Some objects, with their contents.
struct Scene {
  std::vector<Object> Objects = {Object()};
  State Now = {Contents()};

  unsigned add(const Object &New, const Contents &Initial = Contents());
  /// Adds memory that code outside has filled, as \p Layout describes it.
  unsigned addOutside(const Shape *Layout, bool IsSingle);
  /// The contents that \p Layout promises. This adds what they point to.
  Contents promised(const Shape *Layout);
  /// The objects that \p Start leads to, in the order in which they are found.
  llvm::SetVector<unsigned> reachedFrom(llvm::ArrayRef<unsigned> Start) const;
  const Mark *secretIn(llvm::ArrayRef<unsigned> Start) const;
};

/// How a call ends. Its first objects are those that it was given.
struct Outcome {
  Context *Findings;
  std::vector<Object> Objects;
  Fact Result;
  std::optional<State> Returned, Thrown;
};

/// Keeps what has been worked out, for a whole module.
class Engine {
public:
  Engine(std::deque<Context> &Storage, bool IsSource)
      : IsSource(IsSource), Storage(Storage) {}

  /// Runs \p F, or finds that it has run on the same facts. \p Given gets the
  /// objects of \p Caller that it can reach.
  const Outcome &call(llvm::Function &F, const Scene &Caller,
                      llvm::ArrayRef<Fact> Arguments,
                      llvm::ArrayRef<Span> Numbers,
                      llvm::SetVector<unsigned> &Given);
  Outline &outlineOf(llvm::Function &F);
  /// Those that \p F and its callees name, apart from plain constants.
  llvm::ArrayRef<const llvm::GlobalVariable *> globalsOf(llvm::Function &F);

  /// Notes what a call through a pointer, or from another file, may leave
  /// behind.
  void expect(const llvm::GlobalVariable &Global, const Contents &Left);
  void expect(llvm::FunctionType *Callee, const Mark *Given);
  /// Whether there was news since the last time. All calls must then run again.
  bool startAgain();

  const bool IsSource;
  std::map<const llvm::GlobalVariable *, Contents> LeftByOthers;
  llvm::DenseMap<llvm::FunctionType *, const Mark *> GivenByOthers;

private:
  std::deque<Context> &Storage;
  std::map<llvm::Function *, Outline> Outlines;
  std::map<llvm::Function *, std::vector<const llvm::GlobalVariable *>> Globals;
  std::map<std::vector<int64_t>, Outcome> Outcomes;
  bool HasNews = false;
};

/// Whether \p Global needs no object of its own.
bool isPlainConstant(const llvm::GlobalVariable &Global);
/// Adds the other variables that \p C mentions.
void addGlobals(const llvm::Constant &C,
                llvm::SetVector<const llvm::GlobalVariable *> &Into);

class Interpreter : Scene {
public:
  Interpreter(Engine &Shared, Context &Findings, Scene Start,
              llvm::ArrayRef<Span> Numbers);
  Outcome run(llvm::ArrayRef<Fact> Arguments);

private:
  // Interpreter.cpp
  void runBlock(llvm::BasicBlock &Block);
  void follow(llvm::BasicBlock &From, llvm::BasicBlock &To, State Memory);
  void define(llvm::Value &V, Fact New, bool Widens = false);
  void breach(llvm::Instruction &At, const Breach &What);
  /// The object that \p At makes, where \p Which tells several apart.
  unsigned objectFor(llvm::Instruction &At, uintptr_t Which,
                     llvm::function_ref<unsigned()> Make);

  // Values.cpp
  Fact factOf(llvm::Value *V);
  Fact addressOf(llvm::GEPOperator &GEP, const llvm::BasicBlock *At);
  std::optional<uint64_t> movedBytes(llvm::Instruction &I);
  unsigned oddBitsOf(llvm::Instruction &I);
  Fact compute(llvm::Instruction &I);

  // Accesses.cpp
  /// As factOf, with the offsets that a loop's bounds allow at \p User.
  Fact pointerAt(llvm::Value *V, const llvm::Instruction &User);
  bool isExact(const Fact &Address) const;
  /// The runs that \p At reads, as their marks make them. Their places count
  /// from the pointer if that is exact.
  llvm::SmallVector<Contents::Run, 2> read(llvm::Instruction &At,
                                           const Fact &Address, int64_t Size);
  Fact load(llvm::Instruction &At, const Fact &Address, int64_t Size);
  void write(llvm::Instruction &At, const Fact &Address, int64_t Size,
             const Fact &New, bool IsCertain);
  void store(llvm::Instruction &At, const Fact &Address, llvm::Value *V);
  void copy(llvm::CallBase &Call);
  void overwrite(const llvm::Loop &L);
  int64_t lengthOf(llvm::CallBase &Call, unsigned Index, bool &IsCertain);

  // Calls.cpp
  /// Returns whether \p Call may return.
  bool call(llvm::CallBase &Call);
  bool callBody(llvm::CallBase &Call, llvm::Function &Callee);
  bool callLibrary(llvm::CallBase &Call);
  void callOperation(llvm::CallBase &Call);
  void callOutside(llvm::CallBase &Call);
  Fact fromOutside(llvm::CallBase &Call, const Shape::Link *Link,
                   const Mark *Secret);
  void checkPublicParameters(llvm::CallBase &Call,
                             llvm::MutableArrayRef<Fact> Arguments);
  void mayThrow(llvm::CallBase &Call, const State &Memory);
  struct Lent {
    Pointer Address;
    const Shape *Layout;
    int64_t Size;
    bool IsConst;
  };
  void lend(const Fact &Address, const Shape::Link *Link, int64_t Size,
            llvm::SmallVectorImpl<Lent> &Into);
  llvm::SmallVector<Contents::Run, 2> runsOf(const Lent &Memory);

  Engine &Shared;
  Context &Findings;
  Outline &Own;
  const llvm::DataLayout &DL;
  SpanFinder Spans;
  llvm::DenseMap<llvm::Value *, Fact> Values;
  llvm::DenseMap<std::pair<llvm::Instruction *, uintptr_t>, unsigned> Made;
  /// The contents that an object has before anything is written to it.
  State Pristine;
  std::vector<std::optional<State>> Entries;
  std::set<unsigned> Pending;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Circled;
  Outcome End;
};

} // namespace modfold::secrets

#endif
