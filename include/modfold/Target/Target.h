// How word programs become LLVM IR on one kind of processor. This class is the
// portable lowering, and a target overrides what it can do better. Nothing that
// it emits branches on a value.

#ifndef MODFOLD_TARGET_TARGET_H
#define MODFOLD_TARGET_TARGET_H

#include "modfold/IR/Diagnostics.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/FullRadix.h"
#include "modfold/Math/Assembly.h"

namespace llvm {
class ConstantInt;
class Function;
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace modfold {

/// IR values of the target's word type, lowest first.
using WordValues = llvm::SmallVector<llvm::Value *, 10>;
/// The Low and High of a word operation, both of the word type.
using ValuePair = std::pair<llvm::Value *, llvm::Value *>;

/// How much code is inlined, in the units of word::Program::cost, which come to
/// about five bytes each.
struct InliningLimits {
  /// A kernel this small is no larger than a call with its copies.
  unsigned Call = 24;
  /// A product this small is inlined wherever an addition would be.
  unsigned SmallProduct = 60;
  /// A sum this large is inlined only where a product would be.
  unsigned LargeSum = 120;
  /// Above this, a call is a negligible part of the kernel's time.
  unsigned LargeProduct = 400;
  /// For the kernels of one loop.
  unsigned Loop = 2400;
  /// For the products of one function, and for its additions.
  unsigned Products = 3600, Additions = 4000;
  /// False for a processor on which a call costs more than any code size.
  bool AllowsCalls = true;
};

/// What a machine with no carry flag and no conditional move pays.
constexpr word::Prices WithoutFlags = {
    /*HighHalf=*/1,      /*Addend=*/3, /*Carry=*/1,
    /*CarryAsNumber=*/0, /*Select=*/2, /*LimbProduct=*/4};

class Target {
public:
  /// Goes by the module's triple, the function's features and the options.
  /// Targets are immutable and live for ever, so their addresses compare.
  static const Target &of(const llvm::Function &F);

  Target(llvm::StringRef Name, const Pricing &Costs)
      : Name(Name), Costs(Costs), WordBits(Costs.WordBits),
        LimbBits(Costs.LimbBits) {}
  virtual ~Target() = default;

  llvm::StringRef name() const { return Name; }
  unsigned wordBits() const { return WordBits; }
  /// The limb size to build recipes for.
  unsigned limbBits() const { return LimbBits; }
  const Pricing &pricing() const { return Costs; }
  virtual InliningLimits inliningLimits() const { return {}; }

  virtual word::Program represent(const Recipe &R) const {
    return Costs.represent(R);
  }
  virtual bool canRun(const word::Program &P) const { return true; }
  /// The whole of \p P as one block of assembly, where that is better than IR.
  /// \p IsAlone in a function of its own, whose operands are arrays.
  virtual std::optional<Assembly> assemblyFor(const word::Program &P,
                                              bool IsAlone) const {
    return std::nullopt;
  }

  /// Emits the live operations of \p P at the builder's position, and adds no
  /// block. An operand's surplus words are ignored and its missing words are
  /// zero. Returns as many words as P.Result has, which may be none. With
  /// \p Lanes, each word is a vector.
  WordValues emit(llvm::IRBuilderBase &B, const word::Program &P,
                  llvm::ArrayRef<WordValues> Operands,
                  unsigned Lanes = 0) const;
  /// The same, with what assemblyFor gave. If the block is alone, \p Arrays
  /// hold the operands.
  virtual WordValues emitAssembly(llvm::IRBuilderBase &B,
                                  const word::Program &P, const Assembly &Block,
                                  llvm::ArrayRef<WordValues> Operands,
                                  llvm::ArrayRef<llvm::Value *> Arrays) const {
    return emit(B, P, Operands);
  }

  /// \p Word, with all that the optimiser knew of it forgotten.
  virtual llvm::Value *opaque(llvm::IRBuilderBase &B, llvm::Value *Word) const;

  /// A word of ones if \p Bit is 1 and zero if it is 0, which the optimiser
  /// cannot turn back into a condition. \p Bit is an i1 or a word.
  virtual llvm::Value *mask(llvm::IRBuilderBase &B, llvm::Value *Bit) const;
  /// Chooses between two lists of equal length. \p Bit is an i1 or a word.
  virtual WordValues select(llvm::IRBuilderBase &B, llvm::Value *Bit,
                            llvm::ArrayRef<llvm::Value *> IfSet,
                            llvm::ArrayRef<llvm::Value *> IfClear) const;

  /// The same, but poison in the list that is not chosen does not spread, as it
  /// would through a mask.
  virtual WordValues selectApart(llvm::IRBuilderBase &B, llvm::Value *Bit,
                                 llvm::ArrayRef<llvm::Value *> IfSet,
                                 llvm::ArrayRef<llvm::Value *> IfClear) const;

  /// The number of zeros above the highest set bit of \p Word, which is not
  /// zero.
  virtual llvm::Value *leadingZeros(llvm::IRBuilderBase &B,
                                    llvm::Value *Word) const;

  /// False if the back end cannot take the calls, frames and assembly that the
  /// lowering makes.
  virtual bool canLower() const { return true; }
  /// Whether LLVM multiplies integers of two words without a routine.
  virtual bool multipliesPairs() const { return true; }
  /// Whether it branches even to choose between two constants.
  virtual bool alwaysBranches() const { return false; }

  /// Whether reloading a constant is cheaper than building it at each use.
  virtual bool isCostly(uint64_t Constant) const { return false; }

  /// The operations of word::Opcode. Carries are words that hold 0 or 1, and an
  /// absent input is the constant 0.
  virtual ValuePair add(llvm::IRBuilderBase &B, llvm::Value *X, llvm::Value *Y,
                        llvm::Value *Carry) const;
  virtual ValuePair subtract(llvm::IRBuilderBase &B, llvm::Value *X,
                             llvm::Value *Y, llvm::Value *Borrow) const;
  /// For words whose top bits are clear.
  virtual ValuePair subtractShort(llvm::IRBuilderBase &B, llvm::Value *X,
                                  llvm::Value *Y, llvm::Value *NoBorrow) const {
    return subtract(B, X, Y, NoBorrow);
  }
  virtual ValuePair multiply(llvm::IRBuilderBase &B, llvm::Value *X,
                             llvm::Value *Y, llvm::Value *C,
                             llvm::Value *D) const;
  /// Only the low word. \p AreShort if both factors fit half a word.
  virtual llvm::Value *multiplyLow(llvm::IRBuilderBase &B, llvm::Value *X,
                                   llvm::Value *Y, bool AreShort) const;
  virtual ValuePair multiplyLimbs(llvm::IRBuilderBase &B, llvm::Value *X,
                                  llvm::Value *Y, llvm::Value *C,
                                  llvm::Value *D) const;

protected:
  /// A value for each word of \p P, right for its constants and operands.
  std::vector<llvm::Value *> initialValues(llvm::IRBuilderBase &B,
                                           const word::Program &P,
                                           llvm::ArrayRef<WordValues> Operands,
                                           unsigned Lanes = 0) const;

private:
  llvm::StringRef Name;
  Pricing Costs;
  unsigned WordBits, LimbBits;
};

/// Whether \p Division is public, and LLVM's code for it is the quickest: a
/// routine around a divide instruction.
bool isDividedByLLVM(const llvm::Instruction &Division);

/// Whether \p I divides words that are not public by constants, and the back
/// end would use a divide instruction or a routine for it.
bool isLeftToDivide(const llvm::Instruction &I);
/// Whether \p I is a comparison, a long shift or a long product for which a
/// 32-bit processor may branch.
bool mayBranchOnShortWords(const llvm::Instruction &I);

/// Whether the processor of \p F is one on which constant time is promised.
bool keepsConstantTime(const llvm::Function &F);
/// Whether \p F asks for that too, and repairs are on.
bool getsRepairs(const llvm::Function &F);
/// Warns, once, if \p F should be constant time and its processor is not known
/// to keep it so.
void checkConstantTime(const llvm::Function &F, Diagnostics &Report);

/// Inline assembly that only computes its results, which are \p Count values of
/// the first operand's type. It stays in the order of emission.
WordValues assemble(llvm::IRBuilderBase &B, const llvm::Twine &Text,
                    const llvm::Twine &Constraints,
                    llvm::ArrayRef<llvm::Value *> Operands, unsigned Count = 1);

/// The low word of High:Low >> Shift, for a shift of at most a word.
llvm::Value *funnel(llvm::IRBuilderBase &B, llvm::Value *High, llvm::Value *Low,
                    unsigned Shift);

/// Reports an error, and returns false, if the options do not fit the module's
/// target.
bool checkTargetOptions(llvm::Module &M);

} // namespace modfold

#endif
