// C's remainder has the sign of its dividend, and the sign of a product follows
// from those of its factors. So in a chain of signed products by a run-time
// modulus, the signs go their own way, and the magnitudes are residues.
//
//   r = a * b % m    =>    |r| = |a| * |b| % |m|,  sign(r) = sign(a) ^ sign(b)

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {
namespace {

/// Zero may have either sign.
struct Signed {
  Value *IsNegative;
  /// Of the number's own type.
  Value *Magnitude;
  /// The number fits in this many bits, with its sign.
  unsigned Bits;
};

class SignSplitter {
public:
  explicit SignSplitter(Function &F) : F(F), B(F.getContext()) {}
  bool run();

private:
  unsigned signedBits(Value *V) const {
    return ComputeMaxSignificantBits(V, F.getDataLayout());
  }
  bool isSignedProduct(Instruction &I) const;
  bool carries(Instruction &I) const;
  Value *negateIf(Value *IsNegative, Value *X);
  Signed partsOf(Use &U);
  std::optional<Signed> split(Instruction &I);
  void replaceOriginals();

  Function &F;
  IRBuilder<> B;
  /// The remainders, and the casts, phis and selects that their results reach.
  SetVector<Value *> Carriers;
  MapVector<Value *, Signed> Split;
  DenseMap<Value *, Signed> Leaves;
};

} // namespace

/// Whether code fits between a definition and this use of it.
static bool hasRoom(Use &U) {
  return pointOfUse(U) != U && !pointOfUse(U)->isEHPad();
}

bool SignSplitter::isSignedProduct(Instruction &I) const {
  if (I.getOpcode() != Instruction::SRem || !isWide(&I) ||
      isa<Constant>(I.getOperand(1)) || isDividedByLLVM(I) ||
      !all_of(I.uses(), hasRoom))
    return false;
  auto *Product = dyn_cast<MulOperator>(I.getOperand(0));
  return Product && signedBits(Product->getOperand(0)) +
                            signedBits(Product->getOperand(1)) <=
                        widthOf(&I);
}

bool SignSplitter::carries(Instruction &I) const {
  return isa<SExtInst, TruncInst, FreezeInst, PHINode, SelectInst>(I) &&
         I.getType()->isIntegerTy() && widthOf(&I) > 1 && pointAfter(&I) &&
         all_of(I.operands(), hasRoom) && all_of(I.uses(), hasRoom);
}

/// Only a wide select is lowered without a branch.
Value *SignSplitter::negateIf(Value *IsNegative, Value *X) {
  Value *Wide =
      B.CreateZExt(X, B.getIntNTy(std::max(widthOf(X), NarrowBits + 1)));
  return B.CreateTrunc(B.CreateSelect(IsNegative, B.CreateNeg(Wide), Wide),
                       X->getType());
}

Signed SignSplitter::partsOf(Use &U) {
  if (auto *Known = Split.find(U); Known != Split.end())
    return Known->second;
  if (auto Known = Leaves.find(U); Known != Leaves.end())
    return Known->second;
  IRBuilder<>::InsertPointGuard Guard(B);
  Instruction *Home = pointAfter(U);
  B.SetInsertPoint(Home ? Home : pointOfUse(U));
  Signed Parts{B.getFalse(), U, signedBits(U)};
  if (!computeKnownBits(U, F.getDataLayout()).isNonNegative()) {
    Value *X = isa<ConstantInt>(U) ? U.get() : B.CreateFreeze(U);
    X = B.CreateTrunc(X, B.getIntNTy(Parts.Bits));
    // A narrow comparison is a branch on some processors.
    Parts.IsNegative = B.CreateIsNeg(
        B.CreateSExt(X, B.getIntNTy(std::max(Parts.Bits, NarrowBits + 1))));
    Parts.Magnitude = B.CreateZExt(negateIf(Parts.IsNegative, X), U->getType());
  }
  return Home ? Leaves[U] = Parts : Parts;
}

/// A phi gets its inputs later.
std::optional<Signed> SignSplitter::split(Instruction &I) {
  B.SetInsertPoint(&I);
  if (isa<PHINode>(I))
    return Signed{B.CreatePHI(B.getInt1Ty(), 2), B.CreatePHI(I.getType(), 2),
                  signedBits(&I)};
  auto Operand = [&](Value *Of, unsigned Index) {
    return partsOf(cast<User>(Of)->getOperandUse(Index));
  };
  if (I.isIntDivRem()) {
    Signed X = Operand(I.getOperand(0), 0), Y = Operand(I.getOperand(0), 1),
           M = Operand(&I, 1);
    return Signed{
        B.CreateXor(X.IsNegative, Y.IsNegative),
        B.CreateURem(B.CreateMul(X.Magnitude, Y.Magnitude), M.Magnitude),
        M.Bits};
  }
  if (isa<SelectInst>(I)) {
    Signed X = Operand(&I, 1), Y = Operand(&I, 2);
    Value *Takes = B.CreateFreeze(I.getOperand(0));
    Value *Flips = B.CreateAnd(Takes, B.CreateXor(X.IsNegative, Y.IsNegative));
    return Signed{B.CreateXor(Y.IsNegative, Flips),
                  B.CreateSelect(I.getOperand(0), X.Magnitude, Y.Magnitude),
                  std::max(X.Bits, Y.Bits)};
  }
  Signed X = Operand(&I, 0);
  if (X.Bits > widthOf(&I))
    return std::nullopt;
  X.Magnitude = B.CreateZExtOrTrunc(X.Magnitude, I.getType());
  return X;
}

/// Joins the parts at each use that is left, which may be after a loop.
void SignSplitter::replaceOriginals() {
  SmallVector<WeakTrackingVH> Unused;
  for (Value *Old : make_first_range(Split))
    for (Use &Operand : cast<Instruction>(Old)->operands())
      Unused.emplace_back(Operand.get());
  for (Value *Old : make_first_range(Split))
    cast<Instruction>(Old)->dropAllReferences();
  for (auto &[Old, Parts] : Split) {
    SmallDenseMap<Instruction *, Value *> Joined;
    for (Use &U : make_early_inc_range(Old->uses())) {
      B.SetInsertPoint(pointOfUse(U));
      Value *&Whole = Joined[pointOfUse(U)];
      if (!Whole)
        Whole = negateIf(Parts.IsNegative, Parts.Magnitude);
      U = Whole;
    }
  }
  for (Value *Old : make_first_range(Split))
    cast<Instruction>(Old)->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

bool SignSplitter::run() {
  ReversePostOrderTraversal<Function *> Blocks(&F);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (isSignedProduct(I))
        Carriers.insert(&I);
  for (unsigned Next = 0; Next < Carriers.size(); ++Next)
    for (User *U : Carriers[Next]->users())
      if (carries(*cast<Instruction>(U)))
        Carriers.insert(U);

  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (std::optional<Signed> Parts =
              Carriers.contains(&I) ? split(I) : std::nullopt)
        Split.insert({&I, *Parts});
  for (auto &[Old, Parts] : Split)
    if (auto *Phi = dyn_cast<PHINode>(Old))
      for (auto [From, Input] : zip(Phi->blocks(), Phi->incoming_values())) {
        // A switch may have several edges to one block, and they must agree.
        auto *Sign = cast<PHINode>(Parts.IsNegative),
             *Size = cast<PHINode>(Parts.Magnitude);
        int Twin = Sign->getBasicBlockIndex(From);
        Signed X = Twin < 0 ? partsOf(Input)
                            : Signed{Sign->getIncomingValue(Twin),
                                     Size->getIncomingValue(Twin), 0};
        Sign->addIncoming(X.IsNegative, From);
        Size->addIncoming(X.Magnitude, From);
      }
  replaceOriginals();
  return !Split.empty();
}

bool splitSigns(Function &F) { return SignSplitter(F).run(); }

} // namespace modfold
