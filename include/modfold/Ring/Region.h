// A connected computation modulo one modulus, as a graph of ring operations.
// It says what is computed, and nothing yet of forms, bounds or reductions.

#ifndef MODFOLD_RING_REGION_H
#define MODFOLD_RING_REGION_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Math/RingOp.h"
#include "modfold/Math/Scalars.h"
#include "modfold/Ring/Worth.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

class Target;
namespace check {
struct Rewrite;
} // namespace check

/// What the vectoriser is given, to write its part of a plan.
struct Handover {
  llvm::IRBuilderBase &B;
  /// A sum of that plan with no terms, whose result is that of the node.
  RingOp Blank;
  /// The node's factors, in order.
  llvm::SmallVector<std::pair<llvm::Value *, Format>> Operands;
  check::Rewrite &Change;
};

/// Where code goes, and how often it runs there.
struct Site {
  llvm::Instruction *Before = nullptr;
  llvm::DebugLoc Location;
  double Frequency = 0;
};

struct Node {
  enum Kind {
    /// An ordinary integer that enters the region.
    Leaf,
    /// An output of a channel that carries residues.
    Join,
    /// The sum of Terms, whose factors are earlier nodes.
    Sum,
    /// What Write makes of the factors of Terms, at their scale.
    Packed,
  };

  Kind Is;
  Site At;
  /// The value behind a leaf or a join.
  llvm::Value *Source = nullptr;
  /// A leaf is Source + Bias, in [0, Max]. A packed value has that bound too.
  BigInt Bias, Max;
  /// Whether a leaf is known to be below a run-time modulus.
  bool IsLeast = false;
  const Channel *Via = nullptr;
  /// For the first join of a slot, what its initial contents mean.
  std::vector<BigInt> Initial;
  llvm::SmallVector<Term, 2> Terms;
  /// Whether the source took a remainder here.
  bool Reduced = false;
  /// A sum of products that stays at double length. Its users reduce it,
  /// together with others.
  bool Deferred = false;
  /// One of so many such sums, or their users, that their kernels must be few.
  /// Products, additions and the reduction are then apart, with round bounds.
  bool IsStaged = false;
  /// A loop's phi, or the sum that adds products to it, which may stay at
  /// double length. It is then reduced at AfterLoop, if anything reads it
  /// there.
  bool Accumulates = false;
  unsigned Phi = 0;
  std::optional<Site> AfterLoop;
  std::function<llvm::Value *(const Handover &)> Write;

  /// A sum with no factor in it.
  std::optional<BigInt> constant() const;
  unsigned products() const;
  bool hasProduct() const { return products(); }
};

/// A use of a node from outside the graph.
struct Sink {
  unsigned From;
  Site At;
  /// The input of a channel, which takes a residue.
  llvm::Use *Input = nullptr;
  const Channel *Into = nullptr;
  /// Otherwise a stand-in for the exact value, which is the least residue.
  llvm::Instruction *StandIn = nullptr;
};

struct Region {
  llvm::Value *Modulus;
  Scalars Ring;
  /// How often the modulus is computed.
  double ModulusFrequency = 0;
  /// Each after its factors.
  std::vector<Node> Nodes;
  std::vector<Sink> Sinks;
  /// The values of the source that the region replaces.
  std::vector<llvm::Value *> Replaces;
  /// The first of those that is a remainder or a sum.
  llvm::Instruction *Remainder = nullptr;
  /// The strategy that its ring operations are labelled with.
  std::optional<Strategy> Label;
  /// Whether values may be other than the least residue.
  bool Lazy = false;
  /// Whether every remainder may take a time that depends on its operands.
  bool Public = true;
  /// Whether most of its work is in loops that the vectoriser has given lanes.
  bool IsInLanes = false;

  /// Sorts \p Terms, collects like ones and makes each coefficient least in
  /// size.
  void normalise(llvm::SmallVectorImpl<Term> &Terms) const;
  /// The modulus, unless it is left for run time.
  std::optional<BigInt> kernelModulus() const;
  /// What its least residues are below, whatever its value at run time.
  BigInt bound() const;
  /// RingOp::RBits for a run-time modulus.
  unsigned runTimeRadix() const;
  /// The target to plan for.
  const Target &target() const;
  /// A ring operation with this modulus, and nothing else.
  RingOp blankOp() const;
  Format formatOf(const Node &Leaf) const {
    return Leaf.IsLeast ? blankOp().least() : Format{Leaf.Max};
  }
};

/// Values with one modulus share a region if this gives both the same pointer.
using Neighbours = llvm::function_ref<const void *(llvm::Value *)>;

/// Builds the regions of \p M. Each exact use of a residue is redirected to a
/// stand-in, which copies the source's value until a region replaces it.
std::vector<Region> findRegions(llvm::Module &M,
                                llvm::ModuleAnalysisManager &AM,
                                const Reductions &Found,
                                Neighbours GroupOf = nullptr);

void mergeEqualSums(Region &G, llvm::FunctionAnalysisManager &FAM);
/// Substitutes sums into their only user, so that they share its reduction.
/// Unless \p AcrossRemainders, it keeps each reduction of the source.
void inlineSums(Region &G, bool AcrossRemainders);

/// Does both, as far as the options allow.
void combine(Region &G, llvm::FunctionAnalysisManager &FAM);

void findAccumulators(Region &G, llvm::FunctionAnalysisManager &FAM);

/// Marks the sums of products whose users need fewer reductions than they do.
/// Returns whether there are any.
bool deferProducts(Region &G);

} // namespace modfold

#endif
