// Levels rise along the edges of the data flow in two waves. The first tells
// data from what is public. That shows which remainders reduce a product of
// data, and the second wave starts from those.

#include "modfold/Analysis/Secrecy.h"
#include "modfold/Analysis/Channels.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Primality.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-secrecy"

namespace modfold {

/// How many values a search around one division may visit.
static constexpr unsigned MaxVisited = 64;

uint64_t wordDivisorOf(const Instruction &Division) {
  auto *Known = dyn_cast<ConstantInt>(Division.getOperand(1));
  if (!Known)
    return 0;
  APInt Size =
      isSignedDivision(Division) ? Known->getValue().abs() : Known->getValue();
  return Size.isPowerOf2() ? 0 : Size.tryZExtValue().value_or(0);
}

/// Smaller primes are mostly the sizes of tables.
static bool isLargePrime(uint64_t X) {
  return X > 1024 && isPrime(BigInt::fromUnsigned(APInt(64, X)));
}

/// Counts x - x / m * m too.
static bool givesRemainder(const Instruction &Division) {
  return isRemainder(Division) ||
         any_of(Division.users(), [&](const User *Multiple) {
           return match(Multiple,
                        m_c_Mul(m_Specific(&Division),
                                m_Specific(Division.getOperand(1)))) &&
                  any_of(Multiple->users(), [&](const User *U) {
                    return match(U, m_Sub(m_Specific(Division.getOperand(0)),
                                          m_Specific(Multiple)));
                  });
         });
}

/// Whether \p Remainder only rounds to a multiple, as x - x % m does. That is
/// how LLVM spells x / m * m.
static bool onlyRounds(const Instruction &Remainder) {
  auto Start = [](const Value *V) {
    while (match(V, m_Add(m_Value(), m_Constant())))
      V = cast<User>(V)->getOperand(0);
    return V;
  };
  const Value *X = Start(Remainder.getOperand(0));
  return !Remainder.use_empty() &&
         all_of(Remainder.users(), [&](const User *U) {
           const auto *Sum = dyn_cast<AddOperator>(U->getOperand(0));
           return isa<SubOperator>(U) && U->getOperand(1) == &Remainder &&
                  (Start(U->getOperand(0)) == X ||
                   (Sum &&
                    any_of(Sum->operand_values(), [&](const Value *Term) {
                      return Start(Term) == X;
                    })));
         });
}

/// Leaves out those by a power of two, which are shifts and masks.
static bool isDivision(const Instruction &I) {
  if (!I.isIntDivRem() || !I.getType()->isIntegerTy() ||
      modeOf(*I.getFunction()) == Mode::Off)
    return false;
  return isWide(&I) || (options().WordModuli != WordModuliMode::Off &&
                        (!isa<Constant>(I.getOperand(1)) || wordDivisorOf(I)));
}

bool mayHaveFieldValues(const Module &M) {
  return hasWideArithmetic(M) || any_of(M, [](const Function &F) {
           return any_of(instructions(F), isDivision);
         });
}

static constexpr auto withoutCasts =
    without<ZExtInst, SExtInst, TruncInst, FreezeInst>;

void Secrecy::raise(unsigned Node, Level To) {
  if (HasWideArithmetic && Flow[Node].IsWide)
    To = Level::Field;
  if (Node && Levels[Node] < To) {
    Levels[Node] = To;
    Work.push_back(Node);
  }
}

void Secrecy::spread() {
  while (!Work.empty()) {
    unsigned Node = Work.pop_back_val();
    for (auto [User, Is] : Flow[Node].Users)
      if (Is == DataFlow::Counting ? Levels[Node] == Level::Field
                                   : Is != DataFlow::Guard)
        raise(User, Levels[Node]);
  }
}

/// The loop may be in a caller, since a helper need not be inlined.
bool Secrecy::runsInLoop(const Instruction &I, unsigned Depth) const {
  return Flow[Flow.nodeOf(&I)].IsInLoop ||
         (Depth && any_of(I.getFunction()->users(), [&](const User *U) {
            return isa<CallBase>(U) &&
                   runsInLoop(*cast<CallBase>(U), Depth - 1);
          }));
}

/// Whether the dividend has a product of two variables, which must be data if
/// \p OfData. A product by the divisor is just the offset of a block.
bool Secrecy::reducesProduct(const Instruction &Remainder, bool OfData) const {
  const Value *Divisor = withoutCasts(Remainder.getOperand(1));
  auto IsFactor = [&](Value *V) {
    return !isa<Constant>(V) && withoutCasts(V) != Divisor &&
           (!OfData || of(V) != Level::Public);
  };
  auto IsWidened = [](const Value *V) { return isa<ZExtInst, SExtInst>(V); };
  bool IsFixed = isa<Constant>(Divisor);

  SmallSetVector<unsigned, 16> Parts;
  Parts.insert(Flow.nodeOf(Remainder.getOperand(0)));
  for (unsigned Next = 0; Next < Parts.size() && Next < MaxVisited; ++Next) {
    const DataFlow::Node &Part = Flow[Parts[Next]];
    const auto *Product = dyn_cast_or_null<MulOperator>(Part.V);
    if (Product && all_of(Product->operands(), IsFactor) &&
        (IsFixed || any_of(Product->operands(), IsWidened) ||
         runsInLoop(Remainder)))
      return true;
    for (auto [Source, Is] : Part.Sources) {
      const DataFlow::Node &From = Flow[Source];
      if (Is > DataFlow::Arithmetic)
        continue;
      if (IsFixed || !From.IsMemory) {
        Parts.insert(Source);
        continue;
      }
      // A size, an offset or an interpreter's register is often a product too.
      // So only the function's own stores to private memory count.
      for (auto [Stored, How] : From.Sources)
        if (Value *V = Flow[Stored].V; V && Part.V && !From.IsInput &&
                                       How == DataFlow::Copy &&
                                       functionOf(V) == functionOf(Part.V))
          Parts.insert(Stored);
    }
  }
  return false;
}

/// Makes field values of the result, and of the terms and factors of the
/// operands. A run-time modulus is not one.
void Secrecy::addModularOperation(Instruction &I) {
  SmallSetVector<unsigned, 16> Parts;
  Parts.insert(Flow.nodeOf(&I));
  // The last operand is the modulus, or a kernel's callee.
  for (Value *Operand : drop_end(I.operands()))
    Parts.insert(Flow.nodeOf(Operand));
  for (unsigned Next = 0; Next < Parts.size(); ++Next) {
    const DataFlow::Node &Part = Flow[Parts[Next]];
    if (Levels[Parts[Next]] == Level::Public ||
        (I.isIntDivRem() &&
         withoutCasts(Part.V) == withoutCasts(I.getOperand(1))))
      continue;
    raise(Parts[Next], Level::Field);
    if (Next && Next < MaxVisited &&
        isa<BinaryOperator, CastInst, FreezeInst>(Part.V))
      for (auto [Source, Is] : Part.Sources)
        if (Is <= DataFlow::Arithmetic)
          Parts.insert(Source);
  }
}

/// Whether \p Remainder brings an element of an array into a field that has
/// long transforms, as a file does before it calls one.
static bool reducesElement(const Instruction &Remainder) {
  constexpr uint64_t ShortestTransform = 256;
  return wordDivisorOf(Remainder) % ShortestTransform == 1 &&
         isa<LoadInst>(Remainder.getOperand(0)) &&
         any_of(Remainder.users(), IsaPred<StoreInst>);
}

void Secrecy::findModuli(ArrayRef<Instruction *> Divisions) {
  for (Instruction *I : Divisions) {
    bool TakesAll =
        options().WordModuli == WordModuliMode::All && !isPublic(*I);
    uint64_t Divisor = wordDivisorOf(*I);
    if (!givesRemainder(*I) && !TakesAll)
      continue;
    bool IsPrime = isLargePrime(Divisor);
    bool Multiplies =
        (Divisor || !onlyRounds(*I)) && reducesProduct(*I, /*OfData=*/!IsPrime);
    if (!(isWide(I) || TakesAll || IsPrime || Multiplies ||
          I->getMetadata(TakenMark)))
      continue;
    LLVM_DEBUG(dbgs() << "Reduces a field value:" << *I << "\n");
    Reducing.insert(I);
    if (Divisor)
      Moduli.insert(Divisor);
    // LLVM's own reciprocal is as good for a lone remainder.
    if (Divisor && (TakesAll || Multiplies || I->getMetadata(TakenMark) ||
                    (IsPrime && reducesElement(*I))))
      Planned.insert(Divisor);
  }
  for (Instruction *I : Divisions)
    if (Reducing.contains(I))
      addModularOperation(*I);
}

/// x >= P ? x - P : x is a remainder too, if P is a large modulus.
void Secrecy::addCorrections(Module &M) {
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F)) {
      const APInt *Term;
      if (isa<AddOperator, SubOperator>(I) && I.getType()->isIntegerTy() &&
          match(I.getOperand(1), m_APInt(Term)) && Term->abs().ugt(1024) &&
          Moduli.count(Term->abs().tryZExtValue().value_or(0)))
        addModularOperation(I);
    }
}

/// Whether \p Division only picks an element or ends a loop. Either gives away
/// as much as its divide instruction would, unless the table is scanned.
static bool isOnlyAnIndex(Instruction &Division, Secrecy &Levels) {
  SmallSetVector<Instruction *, 16> Reached;
  Reached.insert(&Division);
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (User *U : Reached[Next]->users()) {
      auto *I = cast<Instruction>(U);
      if (isa<GetElementPtrInst>(I) ? Levels.holdsWideResidues(I)
          : isa<BranchInst>(I)
              ? !Levels.flow().endsLoop(*I->getParent())
              : Next > MaxVisited || !isa<BinaryOperator, CastInst, FreezeInst,
                                          ICmpInst, PHINode, SelectInst>(I))
        return false;
      if (!isa<GetElementPtrInst, BranchInst>(I))
        Reached.insert(I);
    }
  return true;
}

void Secrecy::chooseDivisions(ArrayRef<Instruction *> Divisions) {
  auto IsTakenAtRunTime = [&](Instruction *I) {
    if (isa<Constant>(I->getOperand(1)) || isPublic(*I) ||
        activeBits(withoutCasts(I->getOperand(1)), I->getDataLayout()) >
            NarrowBits)
      return false;
    return Reducing.contains(I) ||
           (givesRemainder(*I) && of(I->getOperand(0)) == Level::Field &&
            !isOnlyAnIndex(*I, *this));
  };
  bool HasRunTimeModulus = any_of(Divisions, IsTakenAtRunTime);
  for (Instruction *I : Divisions) {
    if (isWide(I))
      continue;
    Level Dividend = of(I->getOperand(0));
    // Without secrets, a divide instruction is as good as anything.
    if (isa<Constant>(I->getOperand(1))
            ? Planned.count(wordDivisorOf(*I)) &&
                  (Reducing.contains(I) || Dividend == Level::Field ||
                   wordDivisorOf(*I) > 1024)
            : I->getMetadata(TakenMark) || IsTakenAtRunTime(I) ||
                  (!isPublic(*I) && !isOnlyAnIndex(*I, *this) &&
                   (Dividend == Level::Field ||
                    (HasRunTimeModulus && Dividend != Level::Public))))
      Taken.push_back(I);
  }
}

/// Follows the operands and results of wide remainders in both directions.
void Secrecy::findResidues() {
  auto Reach = [&](unsigned Node) {
    if (Node && !Residues[Node]) {
      Residues.set(Node);
      Work.push_back(Node);
    }
  };
  auto IsWide = [&](unsigned Node) {
    return Flow[Node].V && Flow[Node].IsWide;
  };
  auto IsLogic = [&](unsigned Node) {
    return match(Flow[Node].V, m_BitwiseLogic(m_Value(), m_Value()));
  };
  for (unsigned Node : seq(Flow.size()))
    if (auto *I = dyn_cast_or_null<Instruction>(Flow[Node].V);
        I && (isKernel(I) || (Reducing.contains(I) && isWide(I)))) {
      Reach(Node);
      for (Value *Operand : drop_end(I->operands()))
        Reach(Flow.nodeOf(Operand));
    }
  while (!Work.empty()) {
    unsigned Node = Work.pop_back_val();
    for (auto [Other, Is] :
         concat<const DataFlow::Edge>(Flow[Node].Sources, Flow[Node].Users))
      if (Is == DataFlow::Copy ||
          (IsWide(Node) && IsWide(Other) &&
           (Is == DataFlow::Arithmetic || IsLogic(Node) || IsLogic(Other))))
        Reach(Other);
  }
}

/// A word is a field value from its remainder on. These are the copies of it
/// that came before.
void Secrecy::findOperands() {
  for (unsigned Node : seq(Flow.size()))
    if (Levels[Node] == Level::Field && !Flow[Node].IsWide)
      Work.push_back(Node);
  while (!Work.empty())
    for (auto [Source, Is] : Flow[Work.pop_back_val()].Sources)
      if (Is == DataFlow::Copy && Levels[Source] == Level::Unmarked &&
          !Operands[Source]) {
        Operands.set(Source);
        Work.push_back(Source);
      }
}

/// A digit that picks a field value deserves the same care as the value. The
/// search stops at the index of a table that is never scanned, and at memory
/// that holds no operand. It goes through one private buffer, such as that of
/// the limbs of a number, but not on into the hash that filled it.
void Secrecy::findFeeders() {
  for (unsigned Node : seq(Flow.size()))
    if (Levels[Node] == Level::Field && (Flow[Node].V || Flow[Node].IsMemory)) {
      Feeds.set(Node);
      Work.push_back(Node);
    }
  SmallVector<unsigned, 0> Buffers;
  auto Search = [&] {
    while (!Work.empty()) {
      unsigned Node = Work.pop_back_val();
      for (auto [Source, Is] : Flow[Node].Sources) {
        if (Feeds[Source] || Is == DataFlow::Counting ||
            (Levels[Source] == Level::Public && Is != DataFlow::Guard) ||
            (Is == DataFlow::Index && !holdsWideResidues(Flow[Node].V)))
          continue;
        Feeds.set(Source);
        if (!Flow[Source].IsMemory || Operands[Source])
          Work.push_back(Source);
        else if (!Flow[Source].IsInput)
          Buffers.push_back(Source);
      }
    }
  };
  Search();
  Work = Buffers;
  Search();
}

Level Secrecy::of(const Value *V) const {
  Level Marked = Marks ? Marks->of(V).Is : Level::Unmarked;
  return Marked == Level::Unmarked ? Levels[Flow.nodeOf(V)] : Marked;
}

Secrecy::Secrecy(Module &M, const Secrets *Given)
    : Flow(M), HasWideArithmetic(hasWideArithmetic(M)), Levels(Flow.size()),
      Feeds(Flow.size()), Residues(Flow.size()), Operands(Flow.size()) {
  for (unsigned Node : seq(Flow.size()))
    if (Flow[Node].IsInput)
      raise(Node, Level::Unmarked);
  spread();

  SmallVector<Instruction *> Divisions, Kernels;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (Flow.nodeOf(&I) && (isKernel(&I) || isDivision(I)))
        (isKernel(&I) ? Kernels : Divisions).push_back(&I);
  findModuli(Divisions);
  for (Instruction *Kernel : Kernels)
    addModularOperation(*Kernel);
  if (!Moduli.empty())
    addCorrections(M);
  spread();

  findResidues();
  findOperands();
  findFeeders();
  chooseDivisions(Divisions);

  // Which moduli are worth taking does not depend on the marks.
  Marks = Given;
  DenseSet<Instruction *> Chosen(Taken.begin(), Taken.end());
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (Marks && I.isIntDivRem() && I.getType()->isIntegerTy() &&
          !isWide(&I) && !isa<Constant>(I.getOperand(1)) &&
          Marks->isSecret(&I) && !Chosen.contains(&I) && options().Repair)
        Taken.push_back(&I);
}

bool Secrecy::holdsFieldValues(Value *Pointer) {
  return any_of(Flow.cellsNear(Pointer), [&](const Cell &Each) {
    return of(Each) == Level::Field ||
           (HasWideArithmetic && Flow[Each.Node].IsWide);
  });
}

bool Secrecy::holdsOperands(Value *Pointer) {
  return any_of(Flow.cellsNear(Pointer),
                [&](const Cell &Each) { return Operands[Each.Node]; });
}

bool Secrecy::holdsWideResidues(Value *Pointer) {
  return any_of(Flow.cellsNear(Pointer), [&](const Cell &Each) {
    return Residues[Each.Node] && Flow[Each.Node].IsWide;
  });
}

void printSecrecy(Module &M, raw_ostream &OS) {
  static constexpr StringLiteral Names[] = {"public", "unmarked", "field",
                                            "secret"};
  std::optional<Secrets> Marks;
  if (hasMarks(M))
    Marks.emplace(M, /*IsSource=*/false);
  Secrecy Levels(M, Marks ? &*Marks : nullptr);
  ModuleSlotTracker Slots(&M);
  auto Print = [&](Value &V) {
    if (!V.getType()->isIntegerTy())
      return;
    OS << "  ";
    V.printAsOperand(OS, /*PrintType=*/false, Slots);
    OS << ": " << Names[unsigned(Levels.of(&V))]
       << (is_contained(Levels.takenDivisions(), &V) ? ", taken\n" : "\n");
  };
  for (Function &F : functionsOf(M)) {
    Slots.incorporateFunction(F);
    OS << "Secrecy in " << F.getName() << ":\n";
    for_each(F.args(), Print);
    for_each(instructions(F), Print);
  }
}

} // namespace modfold
