// C's remainder has the sign of its dividend, and the sign of a product follows
// from those of its factors. So in a chain of signed products by a run-time
// modulus, the signs go their own way, and the magnitudes are residues.
//
//   r = a * b % m    =>    |r| = |a| * |b| % |m|,  sign(r) = sign(a) ^ sign(b)
//
// A sum within such a chain adds or subtracts the magnitudes. Only its sign
// needs their exact values, to compare them.

#include "modfold/IR/Signs.h"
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
  bool isProduct(Value *V) const;
  bool isSum(Value *V) const;
  void findCarriers();
  bool carries(Instruction &I) const;
  Signed partsOf(Use &U);
  Signed termOf(Use &U);
  Signed sum(Instruction &Sum, const Signed &M);
  std::optional<Signed> split(Instruction &I);
  void replaceOriginals();

  Function &F;
  IRBuilder<> B;
  /// The remainders, and the casts, phis and selects that their results reach.
  SetVector<Value *> Carriers;
  MapVector<Value *, Signed> Split;
  DenseMap<Value *, Signed> Leaves;
  /// No part makes poison of its own, so freezing the inputs does the work of
  /// any freeze among the carriers.
  bool FreezesInputs = false;
};

} // namespace

static bool isRunTimeRemainder(Value *V) {
  auto *I = dyn_cast<BinaryOperator>(V);
  return I && I->getOpcode() == Instruction::SRem && isWide(I) &&
         !isa<Constant>(I->getOperand(1)) && !isDividedByLLVM(*I) &&
         all_of(I->uses(), hasRoom);
}

/// One that cannot wrap.
bool SignSplitter::isProduct(Value *V) const {
  auto *I = dyn_cast<MulOperator>(V);
  return I && I->getType()->isIntegerTy() &&
         signedBits(I->getOperand(0)) + signedBits(I->getOperand(1)) <=
             widthOf(I);
}

/// A sum or a difference that cannot wrap.
bool SignSplitter::isSum(Value *V) const {
  if (!isa<AddOperator, SubOperator>(V))
    return false;
  BigInt Most;
  for (Value *X : cast<User>(V)->operands()) {
    auto *Product = isProduct(X) ? cast<User>(X) : nullptr;
    Most +=
        BigInt::powerOfTwo(Product ? signedBits(Product->getOperand(0)) +
                                         signedBits(Product->getOperand(1)) - 2
                                   : signedBits(X) - 1);
  }
  return Most.bits() < widthOf(V);
}

bool SignSplitter::carries(Instruction &I) const {
  return isa<SExtInst, TruncInst, FreezeInst, PHINode, SelectInst>(I) &&
         I.getType()->isIntegerTy() && widthOf(&I) > 1 && pointAfter(&I) &&
         all_of(I.operands(), hasRoom) && all_of(I.uses(), hasRoom);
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
    Parts.Magnitude =
        B.CreateZExt(negateIf(B, Parts.IsNegative, X), U->getType());
  } else if (FreezesInputs && !isGuaranteedNotToBeUndefOrPoison(U)) {
    Type *Used = B.getIntNTy(activeBits(U, F.getDataLayout()));
    Parts.Magnitude =
        B.CreateZExt(B.CreateTrunc(B.CreateFreeze(U), Used), U->getType());
  }
  return Home ? Leaves[U] = Parts : Parts;
}

Signed SignSplitter::termOf(Use &U) {
  if (!isProduct(U))
    return partsOf(U);
  Signed X = partsOf(cast<User>(U)->getOperandUse(0)),
         Y = partsOf(cast<User>(U)->getOperandUse(1));
  return {B.CreateXor(X.IsNegative, Y.IsNegative),
          B.CreateMul(X.Magnitude, Y.Magnitude), X.Bits + Y.Bits};
}

Signed SignSplitter::sum(Instruction &Sum, const Signed &M) {
  Signed X = termOf(Sum.getOperandUse(0)), Y = termOf(Sum.getOperandUse(1));
  if (isa<SubOperator>(Sum))
    Y.IsNegative = B.CreateNot(Y.IsNegative);
  auto Reduce = [&](Value *V) { return B.CreateURem(V, M.Magnitude); };
  auto ComplementIf = [&](Value *Condition, Value *Residue) {
    return B.CreateSelect(Condition, Reduce(B.CreateSub(M.Magnitude, Residue)),
                          Residue);
  };
  Value *Differ = B.CreateFreeze(B.CreateXor(X.IsNegative, Y.IsNegative));
  Value *Total = Reduce(
      B.CreateAdd(X.Magnitude, ComplementIf(Differ, Reduce(Y.Magnitude))));
  // A product that is compared must be exact, so it is a second one.
  Value *Left = termOf(Sum.getOperandUse(0)).Magnitude,
        *Right = termOf(Sum.getOperandUse(1)).Magnitude;
  Value *Flips = B.CreateAnd(Differ, B.CreateICmpULT(Left, Right));
  return {B.CreateXor(X.IsNegative, Flips), ComplementIf(Flips, Total), M.Bits};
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
    Signed M = Operand(&I, 1);
    if (isSum(I.getOperand(0)))
      return sum(*cast<Instruction>(I.getOperand(0)), M);
    Signed X = termOf(I.getOperandUse(0));
    return Signed{X.IsNegative, B.CreateURem(X.Magnitude, M.Magnitude), M.Bits};
  }
  if (isa<SelectInst>(I)) {
    Signed X = Operand(&I, 1), Y = Operand(&I, 2);
    Value *Takes = B.CreateFreeze(I.getOperand(0));
    Value *Flips = B.CreateAnd(Takes, B.CreateXor(X.IsNegative, Y.IsNegative));
    return Signed{B.CreateXor(Y.IsNegative, Flips),
                  B.CreateSelect(FreezesInputs ? Takes : I.getOperand(0),
                                 X.Magnitude, Y.Magnitude),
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
        Whole = negateIf(B, Parts.IsNegative, Parts.Magnitude);
      U = Whole;
    }
  }
  for (Value *Old : make_first_range(Split))
    cast<Instruction>(Old)->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

static constexpr auto unextended = without<SExtInst, ZExtInst>;

void SignSplitter::findCarriers() {
  // One word is as quick to divide as to take out of Montgomery form.
  auto AddRemainders = [&](User *Sum) {
    for (User *U : Sum->users())
      if (isRunTimeRemainder(U) && U->getOperand(0) == Sum && isSum(Sum) &&
          signedBits(U->getOperand(1)) > NarrowBits + 1)
        Carriers.insert(U);
  };
  auto IsPhi = [](Value *V) { return isa<PHINode>(unextended(V)); };

  // A chain has a product that is reduced, or that goes round a loop in a sum.
  SmallVector<Instruction *> Starts;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (isProduct(&I) && any_of(I.operand_values(), IsPhi))
        for_each(I.users(), AddRemainders);
      else if (isRunTimeRemainder(&I) && isProduct(I.getOperand(0)))
        Carriers.insert(&I);
      else if (isRunTimeRemainder(&I) && !isSum(I.getOperand(0)))
        Starts.push_back(&I);
  SmallPtrSet<Value *, 4> Moduli;
  for (Value *Remainder : Carriers)
    Moduli.insert(unextended(cast<User>(Remainder)->getOperand(1)));
  for (Instruction *I : Starts)
    if (Moduli.contains(unextended(I->getOperand(1))))
      Carriers.insert(I);

  for (unsigned Next = 0; Next < Carriers.size(); ++Next)
    for (User *U : Carriers[Next]->users()) {
      if (carries(*cast<Instruction>(U)))
        Carriers.insert(U);
      else if (isProduct(U))
        for_each(U->users(), AddRemainders);
      else
        AddRemainders(U);
    }
}

bool SignSplitter::run() {
  findCarriers();
  FreezesInputs = any_of(Carriers, IsaPred<FreezeInst>);
  ReversePostOrderTraversal<Function *> Blocks(&F);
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
