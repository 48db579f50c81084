#include "modfold/IR/Functions.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

/// These make a function an entry point, which hardware or a host calls.
static constexpr StringLiteral EntryAttributes[] = {
    "cmse_nonsecure_entry", "interrupt", "naked", "signal", "wasm-export-name"};

/// These state a fact about one function's own body or signature, or say how to
/// optimise it.
static constexpr StringLiteral BodyAttributes[] = {
    "aarch64_new_za",
    "aarch64_new_zt0",
    "alignstack",
    "alloc-family",
    "allockind",
    "allocsize",
    "alwaysinline",
    "builtin",
    "cold",
    "convergent",
    "coro_elide_safe",
    "coro_only_destroy_when_complete",
    "dontcall-error",
    "dontcall-warn",
    "function-inline-cost",
    "hot",
    "hybrid_patchable",
    "inlinehint",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "jumptable",
    "loader-replaceable",
    "memory",
    "min-legal-vector-width",
    "minsize",
    WordArithmetic,
    WipesStack,
    ChoosesVersion,
    VersionFor,
    ContractAttribute,
    HoldsAttribute,
    ProofAttribute,
    WiperAttribute,
    "mustprogress",
    "nobuiltin",
    "nocallback",
    "noduplicate",
    "nofree",
    "noinline",
    "nomerge",
    "norecurse",
    "noreturn",
    "nosync",
    "nounwind",
    "optdebug",
    "optnone",
    "optsize",
    "presplitcoroutine",
    "returns_twice",
    "sanitize_realtime",
    "sanitize_realtime_blocking",
    "speculatable",
    "strictfp",
    "thunk",
    "vector-function-abi-variant",
    "willreturn"};

SmallVector<ReturnInst *> returnsOf(Function &F) {
  auto Ends = map_range(F, [](BasicBlock &Block) { return &Block.back(); });
  return only<ReturnInst>(Ends);
}

Function *functionCalledBy(const Value *V) {
  const auto *Call = dyn_cast_or_null<CallBase>(V);
  return Call ? Call->getCalledFunction() : nullptr;
}

Function *bodyCalledBy(const Value *V) {
  Function *Callee = functionCalledBy(V);
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

void bypassAliases(Module &M) {
  for (GlobalAlias &Alias : M.aliases())
    if (auto *Body = dyn_cast<Function>(Alias.getAliasee());
        Body && !Alias.isInterposable() && !Body->isInterposable() &&
        (Alias.hasGlobalUnnamedAddr() ||
         (Alias.isDSOLocal() && Body->isDSOLocal())))
      Alias.replaceUsesWithIf(Body, [](Use &U) {
        return isa<CallBase>(U.getUser()) &&
               cast<CallBase>(U.getUser())->isCallee(&U);
      });
}

SmallVector<CallBase *> callsOf(const Function &F) {
  SmallVector<CallBase *> Calls;
  for (const Use &U : F.uses())
    if (functionCalledBy(U.getUser()) == &F &&
        cast<CallBase>(U.getUser())->isCallee(&U))
      Calls.push_back(cast<CallBase>(U.getUser()));
  return Calls;
}

static StringRef nameOf(Attribute A) {
  return A.isStringAttribute()
             ? A.getKindAsString()
             : Attribute::getNameFromAttrKind(A.getKindAsEnum());
}

Environment environmentOf(const Function &F) {
  AttrBuilder Inherited(F.getContext());
  for (Attribute A : F.getAttributes().getFnAttrs())
    // The names of a function's vector variants begin with _ZGV.
    if (!is_contained(EntryAttributes, nameOf(A)) &&
        !is_contained(BodyAttributes, nameOf(A)) &&
        !nameOf(A).starts_with("_ZGV"))
      Inherited.addAttribute(A);
  return {AttributeSet::get(F.getContext(), Inherited), F.getSection()};
}

static bool isOrdinary(const Function &F) {
  auto MakesEntry = [](Attribute A) {
    return is_contained(EntryAttributes, nameOf(A));
  };
  return !F.isDeclaration() && !F.isVarArg() && !F.isPresplitCoroutine() &&
         none_of(F.getAttributes().getFnAttrs(), MakesEntry) &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken));
}

bool canDuplicate(const Function &F) {
  // Assembly may define a label or a symbol, unless it only computes or is
  // empty.
  auto IsUnique = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      return false;
    const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    StringRef Text = Assembly ? StringRef(Assembly->getAsmString()) : "";
    return Call->cannotDuplicate() ||
           Call->getIntrinsicID() == Intrinsic::localescape ||
           (!Text.empty() &&
            (Assembly->hasSideEffects() || Text.contains(':')));
  };
  return isOrdinary(F) && none_of(instructions(F), IsUnique);
}

bool canWrap(const Function &F) {
  auto OwnsCallersMemory = [](const Argument &Parameter) {
    return Parameter.hasInAllocaAttr() || Parameter.hasPreallocatedAttr();
  };
  return isOrdinary(F) && !hasMustTailCall(F) && !inspectsFrame(F) &&
         !F.hasFnAttribute(Attribute::ReturnsTwice) &&
         none_of(F.args(), OwnsCallersMemory) &&
         is_contained({CallingConv::C, CallingConv::Fast, CallingConv::Cold,
                       CallingConv::ARM_AAPCS, CallingConv::ARM_AAPCS_VFP,
                       CallingConv::X86_ThisCall, CallingConv::Win64},
                      F.getCallingConv());
}

void makeInternal(Function &F) {
  F.setLinkage(GlobalValue::InternalLinkage);
  F.setDLLStorageClass(GlobalValue::DefaultStorageClass);
  F.setComdat(nullptr);
}

Function *internalCopy(Function &F, ArrayRef<Type *> More,
                       ValueToValueMapTy &Map) {
  assert(canCopy(F) && "the copy would not stand for the function");
  SmallVector<Type *> Types(F.getFunctionType()->params());
  append_range(Types, More);
  Function *Copy = Function::Create(
      FunctionType::get(F.getReturnType(), Types, F.isVarArg()), F.getLinkage(),
      F.getAddressSpace(), F.getName(), F.getParent());
  for (auto [Old, New] : zip_first(F.args(), Copy->args())) {
    New.setName(Old.getName());
    Map[&Old] = &New;
  }
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &F, Map, CloneFunctionChangeType::LocalChangesOnly,
                    Returns);
  makeInternal(*Copy);
  return Copy;
}

CallBase *replaceCall(CallBase &Call, Function &Copy,
                      ArrayRef<Value *> Arguments) {
  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  IRBuilder<> B(&Call);
  CallBase *New;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    New = B.CreateInvoke(&Copy, Invoke->getNormalDest(),
                         Invoke->getUnwindDest(), Arguments, Bundles);
  else
    New = B.CreateCall(&Copy, Arguments, Bundles);
  New->setCallingConv(Call.getCallingConv());
  New->setAttributes(Call.getAttributes());
  New->copyMetadata(Call);
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
  return New;
}

Function *moveBody(Function &F, StringRef Suffix) {
  assert(canWrap(F) && "the body would notice its new caller");
  Function *Body = Function::Create(
      F.getFunctionType(), GlobalValue::InternalLinkage, F.getAddressSpace(),
      F.getName() + Suffix, F.getParent());
  Body->setAttributes(F.getAttributes());
  Body->setCallingConv(F.getCallingConv());
  Body->setSection(F.getSection());
  if (F.hasPersonalityFn())
    Body->setPersonalityFn(F.getPersonalityFn());
  Body->setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  Body->splice(Body->end(), &F);
  for (auto [Old, New] : zip_equal(F.args(), Body->args()))
    Old.replaceAllUsesWith(&New);
  return Body;
}

CallInst *callWithOwnArguments(IRBuilderBase &B, Function &Callee) {
  Function &F = *B.GetInsertBlock()->getParent();
  assert(F.getFunctionType() == Callee.getFunctionType() &&
         "the two have one signature");
  CallInst *Call =
      B.CreateCall(&Callee, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setCallingConv(Callee.getCallingConv());
  Call->setAttributes(
      Callee.getAttributes().removeFnAttributes(F.getContext()));
  return Call;
}

void returnResultOf(IRBuilderBase &B, CallInst &Call) {
  B.Insert(ReturnInst::Create(B.getContext(),
                              Call.getType()->isVoidTy() ? nullptr : &Call));
}

static FunctionSet withCallers(Function &F) {
  FunctionSet Functions;
  Functions.insert(&F);
  addCallers(Functions);
  return Functions;
}

void forgetMemoryEffects(Function &Changed) {
  for (Function *F : withCallers(Changed)) {
    F->removeFnAttr(Attribute::Memory);
    for (CallBase *Call : only<CallBase>(F->users()))
      Call->removeFnAttr(Attribute::Memory);
  }
}

void forgetAccessPatterns(Function &Changed) {
  AttributeMask Patterns;
  for (Attribute::AttrKind Kind :
       {Attribute::WriteOnly, Attribute::Initializes})
    Patterns.addAttribute(Kind);
  for (Function *F : withCallers(Changed)) {
    MemoryEffects Effects = F->getMemoryEffects();
    for (IRMemLocation Place : MemoryEffects::locations())
      if (isModSet(Effects.getModRef(Place)))
        Effects = Effects.getWithModRef(Place, ModRefInfo::ModRef);
    if (Effects != F->getMemoryEffects())
      F->setMemoryEffects(Effects);
    for (Argument &Parameter : F->args()) {
      if (!Parameter.getType()->isPointerTy())
        continue;
      Parameter.removeAttrs(Patterns);
      for (CallBase *Call : callsOf(*F))
        Call->removeParamAttrs(Parameter.getArgNo(), Patterns);
    }
  }
}

void forgetRestrict(Function &Changed) {
  for (Function *F : withCallers(Changed)) {
    for (Argument &Parameter : F->args())
      if (!Parameter.hasPointeeInMemoryValueAttr())
        Parameter.removeAttr(Attribute::NoAlias);
    // This is what an inlined restrict has become.
    for (Instruction &I : instructions(*F))
      if (I.hasMetadata(LLVMContext::MD_noalias)) {
        std::optional<Tag> Said = tagOf(I);
        I.setMetadata(LLVMContext::MD_noalias, nullptr);
        if (Said)
          setTag(I, *Said);
      }
  }
}

bool isWipe(const CallBase &Call) {
  static constexpr StringLiteral Names[] = {"explicit_bzero",
                                            "__explicit_bzero_chk",
                                            "memset_explicit",
                                            "__memset_explicit_chk",
                                            "memset_s",
                                            "explicit_memset",
                                            "sodium_memzero",
                                            "OPENSSL_cleanse",
                                            "mbedtls_platform_zeroize",
                                            "memzero_explicit"};
  const Function *Callee = Call.getCalledFunction();
  return (isa<MemSetInst>(Call) && Call.isVolatile()) ||
         (Callee && is_contained(Names, Callee->getName()));
}

Routine routineOf(const CallBase &Call) {
  if (isa<MemTransferInst, MemSetInst>(Call))
    return isa<MemSetInst>(Call) ? Routine::Fill : Routine::Copy;
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return Routine::Unknown;
  StringRef Name = Callee->getName();
  auto IsOneOf = [&](std::initializer_list<StringRef> Names) {
    return is_contained(Names, Name);
  };
  if (Call.arg_size() >= 3 && Call.getArgOperand(0)->getType()->isPointerTy()) {
    if (IsOneOf({"memcpy", "memmove", "__memcpy_chk", "__memmove_chk"}))
      return Routine::Copy;
    if (IsOneOf({"memset", "__memset_chk"}))
      return Routine::Fill;
    if (IsOneOf({"memcmp", "bcmp"}))
      return Routine::Compare;
  }
  // The mangled names are those of operators new and delete. A new with other
  // parameters is an arena's, which has its own ways.
  Name.consume_back("RKSt9nothrow_t");
  Name.consume_back("St11align_val_t");
  if (IsOneOf({"malloc", "calloc", "aligned_alloc", "_Znwm", "_Znam", "_Znwj",
               "_Znaj", "_Znwy", "_Znay"}))
    return Routine::Allocate;
  return Name == "free" || Name.starts_with("_ZdlPv") ||
                 Name.starts_with("_ZdaPv")
             ? Routine::Free
             : Routine::Unknown;
}

bool isFollowed(const Function &F) {
  return !F.isDeclaration() && !F.isInterposable() && !F.isVarArg() &&
         !F.hasFnAttribute(Attribute::Naked);
}

std::string sourceNameOf(const Function &F) {
  // A copy has a suffix.
  std::string Name = F.getName().split('.').first.str();
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Name.c_str()) || !Parts.isFunction())
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Text(
      Parts.getFunctionName(nullptr, nullptr), std::free);
  return Text.get();
}

void dropLifetime(Value *Slot) {
  if (isa<Constant>(Slot))
    return;
  for (User *U : make_early_inc_range(Slot->users()))
    if (cast<Instruction>(U)->isLifetimeStartOrEnd())
      cast<Instruction>(U)->eraseFromParent();
}

static bool callsOneOf(const Function &F, ArrayRef<Intrinsic::ID> Intrinsics) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && is_contained(Intrinsics, Call->getIntrinsicID());
  });
}

bool inspectsFrame(const Function &F) {
  return callsOneOf(F,
                    {Intrinsic::returnaddress,
                     Intrinsic::addressofreturnaddress, Intrinsic::frameaddress,
                     Intrinsic::sponentry, Intrinsic::eh_dwarf_cfa});
}

bool callsSetjmp(const Function &F) {
  // __builtin_setjmp lacks the attribute that LLVM looks for.
  return F.callsFunctionThatReturnsTwice() ||
         callsOneOf(F, Intrinsic::eh_sjlj_setjmp);
}

bool hasMustTailCall(const Function &F) {
  return any_of(F, [](const BasicBlock &Block) {
    return Block.getTerminatingMustTailCall();
  });
}

void breakDeadCycles(Function &F) {
  if (F.size() < 2)
    return;
  df_iterator_default_set<BasicBlock *> Reachable;
  for ([[maybe_unused]] BasicBlock *Block : depth_first_ext(&F, Reachable))
    ;
  // Every cycle uses some value before its definition.
  SmallPtrSet<Value *, 16> Defined;
  for (BasicBlock &Block : F)
    if (!Reachable.contains(&Block))
      for (Instruction &I : Block) {
        for (Use &U : I.operands())
          if (auto *Source = dyn_cast<Instruction>(U);
              Source && !isa<PHINode>(I) && !U->getType()->isTokenTy() &&
              !Reachable.contains(Source->getParent()) &&
              !Defined.contains(Source))
            U = PoisonValue::get(U->getType());
        Defined.insert(&I);
      }
}

static bool isWiderThanNarrow(const Value *V) {
  return V->getType()->isIntOrIntVectorTy() &&
         V->getType()->getScalarSizeInBits() > NarrowBits;
}

static bool isWideArithmetic(const Instruction &I) {
  if (!pseudoCallName(&I).empty())
    return !isMask(&I) && !isHiddenZero(&I) && !markOfValue(&I) &&
           !describedMemory(&I);
  if (!I.getNumOperands() || isa<LoadInst, StoreInst, CastInst, PHINode>(I))
    return false;
  if (isa<CallBase>(I))
    return isa<IntrinsicInst>(I) && isWiderThanNarrow(I.getOperand(0));
  if (!isWiderThanNarrow(I.getOperand(I.getNumOperands() - 1)))
    return false;
  if (I.isShift() || I.getOpcode() == Instruction::And)
    return none_of(I.operands(), IsaPred<Constant>);
  return isa<BinaryOperator, ICmpInst, SelectInst>(I) &&
         I.getOpcode() != Instruction::Or;
}

bool hasWideArithmetic(const Function &F) {
  return any_of(instructions(F), isWideArithmetic);
}

bool hasWideArithmetic(const Module &M) {
  return any_of(M, [](const Function &F) { return hasWideArithmetic(F); });
}

bool touchesWideValues(const Function &F) {
  return any_of(instructions(F), [&](const Instruction &I) {
    return isWiderThanNarrow(&I) || any_of(I.operands(), isWiderThanNarrow);
  });
}

bool hasKernels(const Function &F) {
  return any_of(make_pointer_range(instructions(F)), isKernel);
}

void addCallers(FunctionSet &Functions) {
  for (unsigned I = 0; I < Functions.size(); ++I)
    for (CallBase *Call : only<CallBase>(Functions[I]->users()))
      Functions.insert(Call->getFunction());
}

void addCallees(FunctionSet &Functions) {
  for (unsigned Next = 0; Next < Functions.size(); ++Next)
    for (Instruction &I : instructions(*Functions[Next]))
      if (Function *Callee = bodyCalledBy(&I))
        Functions.insert(Callee);
}

SmallVector<Function *> calleesFirst(Module &M, bool WithOff,
                                     FunctionSet *Recursive) {
  SmallVector<Function *> Order;
  CallGraph Calls(M);
  for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group)
    for (CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction();
          F && !F->isDeclaration() && (WithOff || modeOf(*F) != Mode::Off)) {
        Order.push_back(F);
        if (Recursive && Group.hasCycle())
          Recursive->insert(F);
      }
  return Order;
}

} // namespace modfold
