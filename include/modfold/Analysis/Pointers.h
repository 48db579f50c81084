// Groups the pointers that may refer to the same memory, and knows how far
// apart they are.

#ifndef MODFOLD_ANALYSIS_POINTERS_H
#define MODFOLD_ANALYSIS_POINTERS_H

#include "modfold/Analysis/Storage.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include <deque>
#include <map>
#include <numeric>

namespace modfold {

/// Offsets beyond this are taken for arbitrary, so that sums cannot overflow.
constexpr unsigned MaxOffsetBits = 31;

/// A number that divides \p Index, which LLVM may have scaled to bytes.
inline int64_t knownFactor(llvm::Value *Index) {
  using namespace llvm::PatternMatch;
  const llvm::APInt *C;
  if (match(Index, m_Shl(m_Value(), m_APInt(C))) && C->ult(MaxOffsetBits))
    return int64_t(1) << C->getZExtValue();
  if (match(Index, m_NSWMul(m_Value(), m_APInt(C))) && C->isIntN(MaxOffsetBits))
    return C->getSExtValue();
  // It also makes a count of bytes of a pointer that walks from zero.
  auto *Phi = llvm::dyn_cast<llvm::PHINode>(Index);
  for (unsigned Back : {0, 1})
    if (Phi && Phi->getNumIncomingValues() == 2 &&
        match(Phi->getIncomingValue(!Back), m_Zero()) &&
        match(Phi->getIncomingValue(Back),
              m_NSWAdd(m_Specific(Phi), m_APInt(C))) &&
        C->isIntN(MaxOffsetBits))
      return C->getSExtValue();
  return 1;
}

/// A set of pointers, as a node of a union-find forest. Each \p Field holds
/// what is known of the accesses that start at one offset.
template <typename Field> struct PointerClass {
  unsigned Parent = 0;
  /// This pointer minus its parent.
  int64_t Offset = 0;
  /// Offsets are known modulo this, or exactly when it is zero.
  int64_t Stride = 0;
  std::map<int64_t, Field> Fields;

  int64_t wrap(int64_t X) const {
    return Stride ? (X % Stride + Stride) % Stride : X;
  }

  /// Visits the fields that start in [Start, Start + Size), in each period,
  /// with their distance from Start, until \p Visit returns false.
  template <typename Visitor>
  void visit(int64_t Start, int64_t Size, Visitor Visit) {
    Start = wrap(Start);
    auto It = Fields.lower_bound(Start);
    for (int64_t Base = -Start; !Fields.empty(); ++It) {
      if (It == Fields.end() && Stride) {
        It = Fields.begin();
        Base += Stride;
      }
      if (It == Fields.end() || Base + It->first >= Size ||
          !Visit(Base + It->first, It->second))
        return;
    }
  }
};

/// \p Class is a PointerClass, with an absorb() for what else it knows.
template <typename Class> class PointerClasses {
public:
  struct Place {
    Class &Group;
    int64_t Offset;
  };

  explicit PointerClasses(const llvm::Module &M) : DL(M.getDataLayout()) {
    for (const llvm::Function &F : M)
      if (isPrivate(F))
        Private.insert(&F);
  }
  virtual ~PointerClasses() = default;

protected:
  /// Fills in the class of a pointer that is met for the first time.
  virtual void describe(llvm::Value *Pointer, Class &Alone) = 0;

  /// Whether code that is not followed may have \p Pointer from the start.
  bool isFromOutside(const llvm::Value *Pointer) const {
    using namespace llvm;
    if (const auto *Global = dyn_cast<GlobalVariable>(Pointer))
      return !isPrivate(*Global);
    if (const auto *Parameter = dyn_cast<Argument>(Pointer))
      return !Private.contains(Parameter->getParent());
    return !isa<AllocaInst, GEPOperator, PHINode, SelectInst>(Pointer);
  }

  Place place(llvm::Value *Pointer) {
    unsigned Node = node(Pointer), Root = root(Node);
    return {Classes[Root], Classes[Node].Offset};
  }

  /// Returns whether that is news.
  bool unify(llvm::Value *A, llvm::Value *B, int64_t AMinusB = 0) {
    node(A);
    Place Kept = place(B), Merged = place(A);
    int64_t Gap = Kept.Offset + AMinusB - Merged.Offset;
    int64_t &Stride = Kept.Group.Stride;
    if (&Kept.Group == &Merged.Group)
      return std::exchange(Stride, std::gcd(Stride, Gap)) != Stride;
    Merged.Group.Parent = Kept.Group.Parent;
    Merged.Group.Offset = Gap;
    Stride = std::gcd(Stride, Merged.Group.Stride);
    Kept.Group.absorb(Merged.Group);
    return true;
  }

  void unifyWithBase(llvm::GEPOperator &GEP) {
    using namespace llvm;
    int64_t Offset = 0, Stride = 0;
    for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It) {
      auto *Index = dyn_cast<ConstantInt>(It.getOperand());
      if (StructType *Struct = It.getStructTypeOrNull()) {
        Offset += int64_t(DL.getStructLayout(Struct)->getElementOffset(
            Index->getZExtValue()));
        continue;
      }
      TypeSize Size = It.getSequentialElementStride(DL);
      auto Scale = int64_t(Size.getKnownMinValue());
      if (Size.isScalable() || !isUInt<MaxOffsetBits>(Scale))
        Stride = 1;
      else if (!Index)
        Stride = std::gcd(Stride, Scale * knownFactor(It.getOperand()));
      else if (Index->getValue().isSignedIntN(MaxOffsetBits))
        Offset += Scale * Index->getSExtValue();
      else
        Stride = std::gcd(Stride, Scale);
    }
    unify(&GEP, GEP.getPointerOperand(), Offset);
    Class &Group = place(&GEP).Group;
    Group.Stride = std::gcd(Group.Stride, Stride);
  }

  const llvm::DataLayout &DL;
  llvm::DenseSet<const llvm::Function *> Private;
  /// Those that were merged into another have no fields.
  std::deque<Class> Classes;

private:
  unsigned node(llvm::Value *Pointer) {
    auto [It, IsNew] = Nodes.try_emplace(Pointer, Classes.size());
    unsigned Node = It->second;
    if (!IsNew)
      return Node;
    Classes.emplace_back().Parent = Node;
    describe(Pointer, Classes.back());
    if (auto *GEP = llvm::dyn_cast<llvm::GEPOperator>(Pointer);
        llvm::isa_and_nonnull<llvm::Constant>(GEP))
      unifyWithBase(*GEP);
    return Node;
  }

  unsigned root(unsigned Node) {
    while (Classes[Node].Parent != Classes[Classes[Node].Parent].Parent) {
      const Class &Parent = Classes[Classes[Node].Parent];
      Classes[Node].Offset += Parent.Offset;
      Classes[Node].Parent = Parent.Parent;
    }
    return Classes[Node].Parent;
  }

  llvm::DenseMap<llvm::Value *, unsigned> Nodes;
};

} // namespace modfold

#endif
