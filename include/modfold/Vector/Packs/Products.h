// Restates a stretch of a region as lanes can compute it: as products whose
// factors are small linear sums of earlier products. The new nodes are added to
// the region, where nothing uses them.

#ifndef MODFOLD_VECTOR_PACKS_PRODUCTS_H
#define MODFOLD_VECTOR_PACKS_PRODUCTS_H

#include "modfold/Ring/Region.h"
#include "modfold/Vector/Packs/Stretch.h"
#include "llvm/ADT/BitVector.h"
#include <map>

namespace modfold {

/// Work outside a loop is spread over this many iterations.
constexpr unsigned AssumedIterations = 16;

/// An atom is a node that has a lane of its own, or that chooses between two
/// such nodes. Any other new node is a linear sum of atoms.
class Products {
public:
  enum Kind {
    /// Computed by scalar code.
    Input,
    /// A phi. Its sources are its first value, and an atom that is the next
    /// value of no other phi.
    Carried,
    /// A select. Its sources are its arms, neither of which is a choice.
    Choice,
    /// A linear sum that is worked out once.
    Worked,
    Product,
  };
  struct Atom {
    Kind Is;
    /// For a product, the factors. For a worked sum, that sum.
    llvm::SmallVector<unsigned, 2> Sources;
  };
  /// A node of the stretch that scalar code needs, and its linear sum.
  struct Exit {
    unsigned Node, Sum;
    bool IsAfterLoop;
  };
  using Terms = llvm::SmallVector<Term, 2>;

  /// What becomes of a sum of products that has several users. To repeat its
  /// terms takes more permutes, and to work it out makes the users wait.
  enum Sharing { Repeat, WorkOut };

  Products(Region &G, const Stretch &Code, Sharing Shared);

  const Atom &operator[](unsigned Node) const {
    return Atoms.find(Node)->second;
  }
  Terms termsOf(unsigned Sum) const;
  /// The atoms that \p Node reads in the same iteration.
  llvm::SmallVector<unsigned> operandsOf(unsigned Node) const;
  bool isSquare(unsigned Node) const {
    return llvm::all_equal((*this)[Node].Sources);
  }
  std::optional<BigInt> constantFactor(unsigned Node) const {
    return G.Nodes[(*this)[Node].Sources[1]].constant();
  }

  Region &G;
  Site At;
  /// If the block is a whole loop, the places before and after it.
  std::optional<Site> BeforeLoop, AfterLoop;
  std::vector<Exit> Exits;
  /// The atoms that the exits need, each after its operands.
  std::vector<unsigned> Needed;
  /// The old nodes that scalar code no longer computes.
  llvm::BitVector Replaced;
  /// False if scalar code needs a product before the stretch ends.
  bool IsInOrder = true;
  /// Whether the way of sharing makes any difference.
  bool HasSharedSums = false;

private:
  unsigned append(Terms Sum);
  unsigned constant(const BigInt &X);
  unsigned linear(Terms Sum);
  unsigned worked(unsigned Sum);
  unsigned add(unsigned X, unsigned Y);
  unsigned scale(unsigned X, const BigInt &Factor);
  unsigned multiply(unsigned X, unsigned Y);
  unsigned restated(unsigned Old);
  void restate(unsigned Old);
  void carry(unsigned Phi);
  void findExits();
  void findNeeded();

  llvm::MapVector<unsigned, Atom> Atoms;
  /// For each old node of the stretch.
  llvm::MapVector<unsigned, unsigned> Sums;
  /// Those that depend on a product.
  llvm::DenseSet<unsigned> Late;
  llvm::DenseMap<const Channel *, llvm::SmallVector<const Sink *, 2>> Inputs;
  std::map<std::vector<std::pair<llvm::SmallVector<unsigned, 2>, BigInt>>,
           unsigned>
      Known;
};

/// Sums or products that can be worked out at once, by lane.
using Round = llvm::SmallVector<unsigned, 8>;

/// Orders the needed sums and products, the longest chain first.
std::vector<Round> scheduleRounds(const Products &Work, unsigned Lanes);

} // namespace modfold

#endif
