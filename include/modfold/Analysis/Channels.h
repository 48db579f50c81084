// The ways in which an integer travels without changing: phis, selects, the
// parameters and results of private functions, and slots of private memory.
// The analyses treat them all alike, which makes them module-wide.

#ifndef MODFOLD_ANALYSIS_CHANNELS_H
#define MODFOLD_ANALYSIS_CHANNELS_H

#include "modfold/Analysis/Storage.h"
#include "modfold/Math/BigInt.h"
#include "llvm/IR/PassManager.h"
#include <deque>

namespace modfold {

/// Each output is one of the inputs or one of the initial values.
struct Channel {
  llvm::SmallVector<llvm::Use *, 2> Inputs;
  llvm::SmallVector<llvm::Value *, 1> Outputs;
  /// Null unless the channel is in memory.
  const Slot *Memory = nullptr;

  /// Stands for all the outputs.
  llvm::Value *leader() const { return Outputs.front(); }
  /// A phi or select: its type is free to change.
  bool isRegister() const {
    return llvm::isa<llvm::PHINode, llvm::SelectInst>(leader());
  }
};

/// What a global holds at one of a slot's Initial places.
BigInt initialValue(const Slot &S, unsigned Index);

class Channels {
public:
  explicit Channels(llvm::Module &M);
  Channels(Channels &&) = default;

  const Channel *behind(const llvm::Value *V) const { return Behind.lookup(V); }
  const Channel *fedBy(const llvm::Use &U) const { return Fed.lookup(&U); }
  llvm::Value *leader(llvm::Value *V) const {
    const Channel *C = behind(V);
    return C ? C->leader() : V;
  }

private:
  void add(Channel C);
  void addSignature(llvm::Function &F);

  PrivateMemory Memory;
  std::deque<Channel> All;
  llvm::DenseMap<const llvm::Value *, const Channel *> Behind;
  llvm::DenseMap<const llvm::Use *, const Channel *> Fed;
};

struct ChannelAnalysis : llvm::AnalysisInfoMixin<ChannelAnalysis> {
  using Result = Channels;
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    return Channels(M);
  }
  static llvm::StringRef name() { return "modfold-channels"; }
  static inline llvm::AnalysisKey Key;
};

/// The instruction before which the value of \p U must be ready.
llvm::Instruction *pointOfUse(const llvm::Use &U);
/// Whether code fits between a definition and this use of it.
bool hasRoom(const llvm::Use &U);
/// The first place where \p V is ready, or null if it has no single one.
llvm::Instruction *pointAfter(llvm::Value *V);
/// Null for a constant.
llvm::Function *functionOf(llvm::Value *V);

} // namespace modfold

#endif
