// Lets facts cross calls. One outside caller, or one pointer to outside memory,
// would otherwise make a function's values canonical for all its callers.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// With more remainders than this, a function spends little of its time on
/// canonical values, and a copy costs much.
static constexpr unsigned MaxRemainders = 48;
/// In bytes.
static constexpr unsigned MaxCopiedTable = 1 << 16;

Function *calleeOf(Instruction &I) {
  Function *Callee = bodyCalledBy(&I);
  return Callee && !Callee->isInterposable() && !Callee->hasOptNone() &&
                 modeOf(*Callee) != Mode::Off &&
                 !cast<CallBase>(I).isMustTailCall()
             ? Callee
             : nullptr;
}

namespace {

class CallPatterns {
public:
  explicit CallPatterns(FunctionAnalysisManager &FAM) : FAM(FAM) {}
  void run(Module &M);

private:
  /// For each argument: itself if a wide constant, the parameter if it points
  /// to wide values in local memory, and otherwise null.
  using Pattern = std::vector<Value *>;

  bool holdsWideValues(Value *Pointer);
  bool repaysCopy(CallBase &Call);
  Pattern patternOf(CallBase &Call);
  void redirect(CallBase &Call, Function &Callee);

  FunctionAnalysisManager &FAM;
  DenseMap<Function *, unsigned> Remainders;
  DenseMap<Value *, bool> Holds;
  DenseSet<const Value *> LocalParameters;
  Specialiser<Pattern> Copies{Specialiser<Pattern>::Few};
  std::vector<Function *> Work;
};

} // namespace

bool CallPatterns::holdsWideValues(Value *Pointer) {
  if (auto [It, IsNew] = Holds.try_emplace(Pointer, false); !IsNew)
    return It->second;
  bool Result = any_of(Pointer->uses(), [&](Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    if (isa<LoadInst, StoreInst>(User))
      return isWide(isa<LoadInst>(User) ? User : User->getOperand(0));
    if (isa<GetElementPtrInst, PHINode, SelectInst>(User))
      return holdsWideValues(User);
    if (auto *Copy = dyn_cast<MemTransferInst>(User)) {
      Value *Other = getUnderlyingObject(Copy->getOperand(!U.getOperandNo()));
      return isa<AllocaInst, Argument>(Other) && holdsWideValues(Other);
    }
    Function *Callee = calleeOf(*User);
    return Callee && U.getOperandNo() < Callee->arg_size() &&
           holdsWideValues(Callee->getArg(U.getOperandNo()));
  });
  return Holds[Pointer] = Result;
}

/// Whether local memory is reason enough for another copy of the callee.
bool CallPatterns::repaysCopy(CallBase &Call) {
  auto [Known, IsNew] = Remainders.try_emplace(Call.getCalledFunction());
  if (IsNew)
    Known->second = countRemainders(*Known->first);
  return Known->second <= MaxRemainders ||
         FAM.getResult<LoopAnalysis>(*Call.getFunction())
             .getLoopFor(Call.getParent());
}

CallPatterns::Pattern CallPatterns::patternOf(CallBase &Call) {
  auto IsLocal = [&](const Value *Object) {
    const auto *Global = dyn_cast<GlobalVariable>(Object);
    return isa<AllocaInst>(Object) || LocalParameters.contains(Object) ||
           (Global && Global->hasLocalLinkage());
  };
  Pattern Result;
  for (auto [Given, Parameter] :
       zip(Call.args(), Call.getCalledFunction()->args())) {
    Value *&Entry = Result.emplace_back();
    if (isa<ConstantInt>(Given) && widthOf(Given) >= NarrowBits &&
        cast<ConstantInt>(Given)->getValue().getSignificantBits() > 32)
      Entry = Given;
    if (!Given->getType()->isPointerTy() || !holdsWideValues(&Parameter))
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Given, Objects);
    if (all_of(Objects, IsLocal) && repaysCopy(Call))
      Entry = &Parameter;
  }
  return Result;
}

void CallPatterns::redirect(CallBase &Call, Function &Callee) {
  Pattern Key = patternOf(Call);
  bool PassesWideValues = isWide(&Call) || any_of(Call.args(), isWide) ||
                          any_of(Callee.args(), [&](Argument &P) {
                            return Key[P.getArgNo()] == &P;
                          });
  if (!PassesWideValues)
    return;
  auto Adapt = [&](Function &Copy, ValueToValueMapTy &) {
    for (auto [Entry, Parameter] : zip(Key, Copy.args()))
      if (isa_and_nonnull<Argument>(Entry))
        LocalParameters.insert(&Parameter);
      else if (Entry)
        Parameter.replaceAllUsesWith(Entry);
    Work.push_back(&Copy);
  };
  if (Function *Copy = Copies.copyFor(Callee, Key, Adapt))
    Call.setCalledFunction(Copy);
}

void CallPatterns::run(Module &M) {
  // Callers come first, so that a function is known to be dead before its own
  // calls would ask for copies.
  DenseSet<Function *> Queued;
  for (Function &F : functionsOf(M))
    if ((isCalledFromOutside(F) || isCalledFromOff(F)) &&
        Queued.insert(&F).second)
      Work.push_back(&F);
  for (size_t Index = 0; Index < Work.size(); ++Index)
    for (Instruction &I : instructions(*Work[Index])) {
      Function *Callee = calleeOf(I);
      if (!Callee)
        continue;
      auto &Call = cast<CallBase>(I);
      Call.setCalledFunction(Callee = &Copies.originalOf(*Callee));
      redirect(Call, *Callee);
      if (Call.getCalledFunction() == Callee && Queued.insert(Callee).second)
        Work.push_back(Callee);
    }
  Copies.eraseOriginals(FAM);
}

/// Whether \p Address leads only to loads of what may be field values.
static bool isOnlyReadAsFields(const Use &Address) {
  auto *I = dyn_cast<Instruction>(Address.getUser());
  if (isa_and_nonnull<GetElementPtrInst>(I))
    return all_of(I->uses(), isOnlyReadAsFields);
  return isa_and_nonnull<LoadInst>(I) && cast<LoadInst>(I)->isSimple() &&
         isGuarded(*I) && modeOf(*I->getFunction()) != Mode::Off;
}

/// The entries of a private table can take another form. LLVM merges a copy
/// that stays as it was.
static void copyExportedTables(Module &M) {
  for (GlobalVariable *Table : to_vector(make_pointer_range(M.globals()))) {
    if (Table->hasLocalLinkage() || !Table->isConstant() ||
        !Table->hasDefinitiveInitializer() || Table->hasSection() ||
        Table->hasAttributes() || Table->isThreadLocal() ||
        M.getDataLayout().getTypeAllocSize(Table->getValueType()) >
            MaxCopiedTable ||
        none_of(Table->uses(), isOnlyReadAsFields))
      continue;
    auto *Copy = new GlobalVariable(
        M, Table->getValueType(), /*isConstant=*/true,
        GlobalValue::InternalLinkage, Table->getInitializer(), Table->getName(),
        nullptr, GlobalValue::NotThreadLocal, Table->getAddressSpace());
    Copy->setAlignment(Table->getAlign());
    Copy->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    Table->replaceUsesWithIf(Copy, isOnlyReadAsFields);
  }
}

void specializeCalls(Module &M, FunctionAnalysisManager &FAM) {
  CallPatterns(FAM).run(M);
  copyExportedTables(M);
}

} // namespace modfold
