#include "modfold/Timing/Proof.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Processor.h"
#include "modfold/Timing/Instructions.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include <set>

using namespace llvm;

#define DEBUG_TYPE "modfold-proof"

namespace modfold::timing {
namespace {

class Prover {
public:
  Prover(const MachineFunction &MF, Diagnostics &Report);
  void run();

private:
  bool isSecret(const MachineOperand &Use) const;
  void set(Register Reg, bool IsSecret);
  void define(const MachineInstr &MI,
              function_ref<bool(const MachineOperand &)> IsSecret);
  void refuse(const MachineInstr &MI, const Twine &Why);
  std::string mnemonicOf(const MachineInstr &MI) const;

  std::optional<int> slotOf(const MachineMemOperand &Access) const;
  unsigned bitOf(int Slot) const {
    return Units + Slot - Frame.getObjectIndexBegin();
  }
  bool isSecret(const MachineMemOperand &Read) const;
  bool isVector(Register Reg) const;
  bool isData(const MachineInstr &MI, const MachineOperand &Use) const;
  SmallVector<const MachineMemOperand *> inOrder(const MachineInstr &MI) const;

  bool mayBeSkipped(const MachineInstr &MI) const {
    return TII.isPredicated(MI) && !Assumed;
  }
  void stepBothWays(const MachineInstr &MI);
  void rejoin();
  void step(const MachineInstr &MI);
  void compute(const MachineInstr &MI);
  void call(const MachineInstr &MI);
  void assemble(const MachineInstr &MI);

  const MachineFunction &MF;
  const MachineFrameInfo &Frame;
  const MachineRegisterInfo &Registers;
  const TargetRegisterInfo &TRI;
  const TargetInstrInfo &TII;
  const Triple &Machine;
  Diagnostics &Report;
  std::unique_ptr<MCInstPrinter> Printer;
  const unsigned Units;
  Register StackPointer;
  DenseMap<const Value *, int> Variables;
  /// What is secret now: a bit for each register unit, then for each slot.
  BitVector Secret;
  /// The units that a callee or a caller may have left a secret in.
  BitVector Allocatable;
  /// On Arm, the public condition that Secret takes to hold, and what is secret
  /// if it does not.
  std::optional<int64_t> Assumed;
  BitVector Otherwise;
  /// Whether a call through a register may be one of the back end's own.
  bool HoldsRoutines = false;
  bool IsSettled = false;
};

} // namespace

Prover::Prover(const MachineFunction &MF, Diagnostics &Report)
    : MF(MF), Frame(MF.getFrameInfo()), Registers(MF.getRegInfo()),
      TRI(*MF.getSubtarget().getRegisterInfo()),
      TII(*MF.getSubtarget().getInstrInfo()),
      Machine(MF.getTarget().getTargetTriple()), Report(Report),
      Printer(MF.getTarget().getTarget().createMCInstPrinter(
          Machine, 0, *MF.getTarget().getMCAsmInfo(), TII, TRI)),
      Units(TRI.getNumRegUnits()),
      StackPointer(MF.getSubtarget()
                       .getTargetLowering()
                       ->getStackPointerRegisterToSaveRestore()),
      Secret(Units + Frame.getNumObjects()) {
  BitVector Free = TRI.getAllocatableSet(MF);
  for (unsigned Reg : Free.set_bits())
    set(Reg, true);
  set(StackPointer, false);
  Allocatable = Secret;
  Secret.set(Units, Secret.size());
  HoldsRoutines = hasFeature(MF.getFunction(), "long-calls");
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &MI : Block.instrs())
      HoldsRoutines |=
          !MI.isCall() && !MI.isInlineAsm() &&
          any_of(MI.operands(), std::mem_fn(&MachineOperand::isSymbol));
  for (int Slot = 0; Slot < Frame.getObjectIndexEnd(); ++Slot)
    if (const Value *Variable = Frame.getObjectAllocation(Slot))
      Variables[Variable] = Slot;
}

bool Prover::isSecret(const MachineOperand &Use) const {
  return Use.isReg() && Use.isUse() && Use.getReg() && !Use.isUndef() &&
         !Registers.isConstantPhysReg(Use.getReg()) &&
         any_of(TRI.regunits(Use.getReg()),
                [&](auto Unit) { return Secret[unsigned(Unit)]; });
}

void Prover::set(Register Reg, bool IsSecret) {
  for (auto Unit : TRI.regunits(Reg))
    Secret[unsigned(Unit)] = IsSecret;
}

void Prover::define(const MachineInstr &MI,
                    function_ref<bool(const MachineOperand &)> IsSecret) {
  SmallVector<std::pair<Register, bool>, 4> Written;
  for (const MachineOperand &Def : MI.all_defs()) {
    // Part of such a register may keep its old contents.
    bool IsPartial =
        mayBeSkipped(MI) ||
        (Def.isImplicit() && !Machine.isX86() && isVector(Def.getReg()) &&
         any_of(MI.defs(), [&](const MachineOperand &Part) {
           return Part.isReg() &&
                  TRI.isSubRegister(Def.getReg(), Part.getReg()) &&
                  (!Machine.isAArch64() ||
                   StringRef(TRI.getName(Def.getReg())).contains('_'));
         }));
    if (Def.getReg() && (IsSecret(Def) || !IsPartial))
      Written.emplace_back(Def.getReg(), IsSecret(Def));
    // AArch64 clears the upper half, which LLVM need not list.
    if (Def.getReg() && Machine.isAArch64() && !MI.isInlineAsm() &&
        TRI.getName(Def.getReg())[0] == 'W')
      for (MCPhysReg Whole : TRI.superregs(Def.getReg()))
        if (TRI.getName(Whole)[0] == 'X' &&
            !StringRef(TRI.getName(Whole)).contains('_'))
          Written.emplace_back(Whole, IsSecret(Def));
  }
  for (bool Turn : {false, true})
    for (auto [Reg, IsNowSecret] : Written)
      if (IsNowSecret == Turn)
        set(Reg, Turn);
}

void Prover::refuse(const MachineInstr &MI, const Twine &Why) {
  const Function &F = MF.getFunction();
  LLVM_DEBUG(if (IsSettled) dbgs() << "Refused: " << MI);
  if (!IsSettled || !Report.error(F, MI.getDebugLoc(),
                                  "the machine code of '" + sourceNameOf(F) +
                                      "' may leak a secret: " + Why))
    return;
  auto [Rest, Column] =
      F.getFnAttribute(ProofAttribute).getValueAsString().rsplit(':');
  auto [File, Line] = Rest.rsplit(':');
  SourcePlace Place{File};
  if (!File.empty() && !Line.getAsInteger(10, Place.Line) &&
      !Column.getAsInteger(10, Place.Column))
    Report.note(F.getContext(), Place,
                "this function handles the secret that is marked here");
}

/// A pseudo-instruction has only its opcode's name.
std::string Prover::mnemonicOf(const MachineInstr &MI) const {
  MCInst Bare;
  Bare.setOpcode(MI.getOpcode());
  const char *Text =
      MI.isPseudo() ? nullptr
                    : Printer->getMnemonic(MODFOLD_MNEMONIC_OF(Bare)).first;
  StringRef Name = StringRef(Text ? Text : "").trim().take_until(isSpace);
  return (Name.empty() ? TII.getName(MI.getOpcode()) : Name).str();
}

std::optional<int> Prover::slotOf(const MachineMemOperand &Access) const {
  if (const auto *Fixed = dyn_cast_or_null<FixedStackPseudoSourceValue>(
          Access.getPseudoValue()))
    return Fixed->getFrameIndex();
  auto Found = Variables.find(Access.getValue());
  return Found == Variables.end() ? std::nullopt : std::optional(Found->second);
}

bool Prover::isSecret(const MachineMemOperand &Read) const {
  // No pointer leads to a slot of these two kinds.
  if (std::optional<int> Slot = slotOf(Read))
    return !(Frame.isSpillSlotObjectIndex(*Slot) ||
             (Frame.hasStackProtectorIndex() &&
              *Slot == Frame.getStackProtectorIndex())) ||
           Secret[bitOf(*Slot)];
  if (const PseudoSourceValue *Table = Read.getPseudoValue())
    return !(Table->isGOT() || Table->isConstantPool() || Table->isJumpTable());
  // The stack protector's canary, or the thread's own address.
  const Value *Place = Read.getValue();
  return !(isa_and_nonnull<Constant>(Place) &&
           (Read.getAddrSpace() || Place->getName() == "__stack_chk_guard" ||
            Place->getName() == "__guard_local"));
}

bool Prover::isVector(Register Reg) const {
  StringRef Name = TRI.getName(Reg);
  if (Machine.isRISCV())
    return !Name.starts_with("X");
  return Name.size() > 1 && isDigit(Name[1]) &&
         StringRef("BHSDQ").contains(Name[0]);
}

/// Whether a load or a store only moves or combines \p Use. Whatever is not
/// known to be data counts as part of the address.
bool Prover::isData(const MachineInstr &MI, const MachineOperand &Use) const {
  StringRef Opcode = TII.getName(MI.getOpcode());
  unsigned Index = Use.getOperandNo();
  if (Machine.isX86()) {
    StringRef Name = TRI.getName(Use.getReg());
    if (Opcode.contains("MOVS") && !Opcode.contains("rm") &&
        !Opcode.contains("mr"))
      return false;
    if (Opcode.contains("STOS"))
      return Name.contains('A');
    // A mask chooses which bytes are touched. The back end adds one of its own
    // accord to the read of a constant or a spill, which is in one cache line.
    bool ReadsOwn =
        !MI.mayStore() &&
        (any_of(MI.operands(), std::mem_fn(&MachineOperand::isCPI)) ||
         (MI.hasOneMemOperand() && MI.memoperands().front()->getPseudoValue()));
    if ((Name.starts_with("K") && !Opcode.starts_with("KMOV") && !ReadsOwn) ||
        (Opcode.contains("MASKMOV") &&
         !(Opcode.ends_with("mr") &&
           Index + 1 == MI.getNumExplicitOperands())) ||
        (Opcode.contains("GATHER") && !Opcode.contains('Z')) ||
        (Opcode.starts_with("BT") && Opcode.ends_with("mr")))
      return false;
    return Index >= MI.getDesc().getNumOperands() ||
           MI.getDesc().operands()[Index].OperandType != MCOI::OPERAND_MEMORY;
  }
  if (isVector(Use.getReg()))
    return true;
  if (Use.isImplicit())
    return Registers.isAllocatable(Use.getReg());
  // A list of registers follows its base.
  if (MI.getDesc().isVariadic())
    return Index + 1 >= MI.getDesc().getNumOperands();
  if (!MI.mayStore() || Opcode.starts_with("VST"))
    return false;
  // AArch64's STRD stores one register of 64 bits.
  bool IsPair = Machine.isAArch64()
                    ? Opcode.starts_with("STP") || Opcode.starts_with("STNP")
                    : Opcode.contains("STRD");
  return Index < MI.getNumExplicitDefs() + (IsPair ? 2 : 1);
}

/// The accesses by rising address, if that is known. Otherwise none.
SmallVector<const MachineMemOperand *>
Prover::inOrder(const MachineInstr &MI) const {
  SmallVector<const MachineMemOperand *> All(MI.memoperands());
  if (Machine.isX86() || All.size() < 2 ||
      !all_of(All, [&](auto *Each) { return slotOf(*Each).has_value(); }))
    return {};
  auto OffsetOf = [&](const MachineMemOperand *Each) {
    return Frame.getObjectOffset(*slotOf(*Each)) + Each->getOffset();
  };
  sort(All, [&](auto *A, auto *B) { return OffsetOf(A) < OffsetOf(B); });
  // Two accesses that were merged from different paths are not side by side.
  for (auto [Low, High] : zip(All, drop_begin(All)))
    if (!Low->getSize().hasValue() ||
        OffsetOf(Low) + int64_t(Low->getSize().getValue()) != OffsetOf(High))
      return {};
  return All;
}

void Prover::compute(const MachineInstr &MI) {
  bool Touches = MI.mayLoadOrStore(), Takes = false;
  SmallVector<const MachineOperand *, 4> Data, Results;
  for (const MachineOperand &Use : MI.all_uses()) {
    // An instruction that may be skipped lists the old value of its result.
    if (!Use.getReg() || (Assumed && TII.isPredicated(MI) && Use.isImplicit() &&
                          Registers.isAllocatable(Use.getReg()) &&
                          MI.definesRegister(Use.getReg(), &TRI)))
      continue;
    if (Touches && !isData(MI, Use)) {
      if (isSecret(Use))
        refuse(MI, "the address of '" + mnemonicOf(MI) + "' depends on it");
      continue;
    }
    Takes |= isSecret(Use);
    if (!Use.isImplicit())
      Data.push_back(&Use);
  }
  // An address from a table of the linker's has no memory operand.
  bool IsLiteral = any_of(MI.operands(), [](const MachineOperand &Each) {
    return Each.isCPI() || Each.isJTI() ||
           ((Each.isGlobal() || Each.isSymbol()) && Each.getTargetFlags());
  });
  // For size, x86 loads a small constant with a push and a pop.
  const MachineInstr *Before = MI.getPrevNode();
  while (Before && Before->isMetaInstruction())
    Before = Before->getPrevNode();
  IsLiteral |= Before && TII.getName(MI.getOpcode()) == "POP64r" &&
               TII.getName(Before->getOpcode()).starts_with("PUSH64i");
  Takes |= MI.mayLoad() &&
           (MI.memoperands_empty()
                ? !IsLiteral
                : any_of(MI.memoperands(), [&](const MachineMemOperand *Each) {
                    return Each->isLoad() && isSecret(*Each);
                  }));
  // Each register of a list is only moved.
  bool OnlyMoves =
      Touches && (MI.getDesc().isVariadic() ||
                  TII.getName(MI.getOpcode()).contains("REP_MOVS") ||
                  TII.getName(MI.getOpcode()).contains("REP_STOS"));
  // A prologue signs its return address, which counts as unknown.
  bool IsFrame = MI.getFlag(MachineInstr::FrameSetup) ||
                 MI.getFlag(MachineInstr::FrameDestroy);
  if (Takes && IsSettled && !OnlyMoves && !IsFrame &&
      !takesSecrets(Machine, mnemonicOf(MI)))
    refuse(MI, "it enters '" + mnemonicOf(MI) +
                   "', which is not known to take the same time for all "
                   "operands");

  // An address that is written back stays public.
  auto IsAddress = [&](const MachineOperand &Def) {
    return Touches &&
           (Def.getReg() == StackPointer ||
            (Def.isTied() && !isData(MI, MI.getOperand(MI.findTiedOperandIdx(
                                             Def.getOperandNo())))));
  };
  for (const MachineOperand &Def : MI.all_defs())
    if (!Def.isImplicit() && !IsAddress(Def))
      Results.push_back(&Def);
  SmallVector<const MachineMemOperand *> Parts = inOrder(MI);
  SmallVector<std::pair<unsigned, bool>, 2> Stored;
  for (const MachineMemOperand *Each : MI.memoperands())
    if (std::optional<int> Slot =
            Each->isStore() ? slotOf(*Each) : std::nullopt) {
      bool IsPaired = Parts.size() == Data.size() && !Parts.empty();
      bool IsWhole = (IsPaired || MI.hasOneMemOperand()) &&
                     !Each->getOffset() && !mayBeSkipped(MI);
      Stored.emplace_back(
          bitOf(*Slot),
          (IsPaired ? isSecret(*Data[find(Parts, Each) - Parts.begin()])
                    : Takes) ||
              (!IsWhole && (Takes || !MI.mayLoad()) && Secret[bitOf(*Slot)]));
    }
  // A spill loses its memory operand only if it is merged with another store.
  if (MI.mayStore() && MI.memoperands_empty() && Takes && Data.size() > 1 &&
      !MI.getFlag(MachineInstr::FrameSetup) &&
      !MI.definesRegister(StackPointer, &TRI) &&
      (MI.readsRegister(StackPointer, &TRI) ||
       MI.readsRegister(TRI.getFrameRegister(MF), &TRI)))
    Secret.set(Units, Secret.size());
  define(MI, [&](const MachineOperand &Def) {
    if (MI.mayLoad() && Parts.size() == Results.size() &&
        is_contained(Results, &Def))
      return isSecret(*Parts[find(Results, &Def) - Results.begin()]);
    return Takes && !IsAddress(Def);
  });
  for (auto [Bit, IsSecret] : Stored)
    Secret[Bit] = IsSecret;
}

/// The analysis has seen the calls of the source. The back end adds its own.
void Prover::call(const MachineInstr &MI) {
  StringRef Routine;
  for (const MachineOperand &Each : MI.explicit_operands()) {
    if (Each.isSymbol())
      Routine = Each.getSymbolName();
    else if (Each.isMCSymbol())
      Routine = Each.getMCSymbol()->getName();
    else if (isSecret(Each))
      refuse(MI, "the target of a call depends on it");
  }
  bool IsIndirect =
      HoldsRoutines &&
      none_of(MI.explicit_operands(), [](const MachineOperand &Each) {
        return Each.isGlobal() || Each.isSymbol() || Each.isMCSymbol();
      });
  unsigned Filler = !Routine.contains("memset")   ? ~0U
                    : Routine.contains("__aeabi") ? 2
                                                  : 1;
  unsigned Index = 0;
  for (const MachineOperand &Use : MI.implicit_operands()) {
    if (!Use.isReg() || !Use.isUse())
      continue;
    // A conditional tail call also lists the parts of live registers.
    bool IsArgument =
        any_of(TRI.superregs_inclusive(Use.getReg()),
               [&](MCPhysReg Whole) { return Registers.isAllocatable(Whole); });
    bool Matters =
        !IsArgument || (Index != Filler && !Routine.empty()) || IsIndirect;
    Index += IsArgument;
    if (Matters && isSecret(Use) && !MI.getFlag(MachineInstr::FrameSetup) &&
        !MI.getFlag(MachineInstr::FrameDestroy))
      refuse(MI, !IsArgument  ? Twine("a call depends on it")
                 : IsIndirect ? Twine("it goes to an unknown function")
                              : "it goes to the routine '" + Routine + "'");
  }
  // What follows a conditional tail call runs only if it is not made.
  if (MI.isReturn())
    return;
  for (const MachineOperand &Mask : MI.operands())
    for (unsigned Unit = 0; Mask.isRegMask() && Unit < Units; ++Unit)
      if (Allocatable[Unit] &&
          Mask.clobbersPhysReg(*MCRegUnitRootIterator(MCRegUnit(Unit), &TRI)))
        Secret.set(Unit);
  define(MI, [&](const MachineOperand &Def) {
    return Registers.isAllocatable(Def.getReg());
  });
}

void Prover::assemble(const MachineInstr &MI) {
  StringRef Text = MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
  if (Text == CertificateText)
    return define(MI, [](const MachineOperand &) { return false; });
  bool Takes = false, HasInputs = false;
  SmallVector<bool> IsAddress;
  for (unsigned Index = InlineAsm::MIOp_FirstOperand;
       Index < MI.getNumOperands() && MI.getOperand(Index).isImm();) {
    InlineAsm::Flag Kind(MI.getOperand(Index++).getImm());
    bool IsSafe = !Kind.isRegDefKind() && !Kind.isRegDefEarlyClobberKind();
    for (unsigned End = Index + Kind.getNumOperandRegisters(); Index < End;
         ++Index) {
      const MachineOperand &Each = MI.getOperand(Index);
      if (Kind.isMemKind() && isSecret(Each))
        refuse(MI, "an address in inline assembly depends on it");
      Takes |= isSecret(Each);
      IsSafe &= !isSecret(Each) && !(Each.isReg() && Each.getReg() &&
                                     MI.modifiesRegister(Each.getReg(), &TRI));
    }
    HasInputs |= Kind.isRegUseKind() || Kind.isMemKind();
    IsAddress.push_back(IsSafe);
  }
  // It may read memory that it does not declare.
  Takes |= !Text.empty() && HasInputs &&
           (MI.mayLoad() || Text.find_first_of("([") != StringRef::npos);
  if (std::optional<std::string> Why =
          Takes && IsSettled
              ? objectionTo(Machine, Text,
                            [&](unsigned Operand) {
                              return Operand < IsAddress.size() &&
                                     IsAddress[Operand];
                            })
              : std::nullopt)
    refuse(MI, "it enters inline assembly that " + *Why);
  // The register allocator may fold a spill slot into an operand.
  for (const MachineMemOperand *Each : MI.memoperands())
    if (std::optional<int> Slot = slotOf(*Each);
        Slot && Takes && Each->isStore())
      Secret.set(bitOf(*Slot));
  define(MI, [&](const MachineOperand &Def) {
    return Takes && !Registers.isReserved(Def.getReg());
  });
}

void Prover::step(const MachineInstr &MI) {
  // The first keeps the lower halves of what it defines.
  if (TII.getName(MI.getOpcode()) == "VZEROUPPER" || MI.isBundle())
    return;
  if (MI.isMetaInstruction()) {
    // What is left undefined has no part in any result.
    BitVector Before = Secret;
    if (MI.isKill() || MI.isImplicitDef())
      for (const MachineOperand &Def : MI.all_defs())
        set(Def.getReg(), false);
    for (const MachineOperand &Use : MI.all_uses())
      if (MI.isKill() && !Use.isUndef())
        for (auto Unit : TRI.regunits(Use.getReg()))
          Secret[unsigned(Unit)] = Before[unsigned(Unit)];
    return;
  }
  if (MI.isInlineAsm())
    return assemble(MI);
  constexpr auto Alone = MachineInstr::IgnoreBundle;
  if (MI.isCall(Alone))
    return call(MI);
  // Cortex-M0 may pop its return address into a register, and jump there.
  bool Returns =
      MI.isReturn(Alone) ||
      (MI.isBranch(Alone) && MI.getParent()->succ_empty() && MI.getPrevNode() &&
       MI.getPrevNode()->getFlag(MachineInstr::FrameDestroy));
  if (Returns || MI.isBranch(Alone)) {
    for (const MachineOperand &Use : MI.all_uses())
      if (isSecret(Use) && !(Returns && Registers.isAllocatable(Use.getReg())))
        refuse(MI, "a branch depends on it");
    return define(MI, [](const MachineOperand &) { return false; });
  }
  compute(MI);
  if (any_of(TRI.regunits(StackPointer),
             [&](auto Unit) { return Secret[unsigned(Unit)]; }))
    refuse(MI, "the stack pointer depends on it");
}

void Prover::rejoin() {
  if (std::exchange(Assumed, std::nullopt))
    Secret |= Otherwise;
}

/// Arm turns the two arms of a public branch into instructions with opposite
/// conditions, and those are followed apart until the flags change.
void Prover::stepBothWays(const MachineInstr &MI) {
  if (!Machine.isARM() && !Machine.isThumb())
    return step(MI);
  bool SetsFlags = any_of(MI.all_defs(), [&](const MachineOperand &Def) {
    return Def.getReg() && StringRef(TRI.getName(Def.getReg())) == "CPSR";
  });
  int Place = TII.isPredicated(MI) ? MI.findFirstPredOperandIdx() : -1;
  if (MI.isCall() ||
      (Place < 0 ? MI.isTerminator() : isSecret(MI.getOperand(Place + 1)))) {
    rejoin();
  } else if (Place >= 0) {
    // Opposite conditions differ in their lowest bit.
    int64_t Condition = MI.getOperand(Place).getImm();
    if (Assumed == (Condition ^ 1)) {
      std::swap(Secret, Otherwise);
    } else if (Assumed != Condition) {
      rejoin();
      Otherwise = Secret;
    }
    Assumed = Condition;
  } else if (Assumed) {
    step(MI);
    std::swap(Secret, Otherwise);
    *Assumed ^= 1;
  }
  step(MI);
  if (!SetsFlags || !Assumed)
    return;
  // This is how Arm spells a && b. The condition now holds only if it did.
  if (Place >= 0)
    Otherwise |= Secret;
  else
    rejoin();
}

void Prover::run() {
  ReversePostOrderTraversal<const MachineFunction *> Traversal(&MF);
  std::vector<const MachineBasicBlock *> Order(Traversal.begin(),
                                               Traversal.end());
  std::vector<unsigned> Position(MF.getNumBlockIDs());
  for (auto [Index, Block] : enumerate(Order))
    Position[Block->getNumber()] = Index;
  std::vector<BitVector> Entries(Order.size());
  Entries.front() = Secret;
  auto Run = [&](unsigned Index, std::set<unsigned> &Pending) {
    // A branch may leave before the block's end.
    auto Reach = [&](const MachineBasicBlock *Next) {
      BitVector &Entry = Entries[Position[Next->getNumber()]];
      if (Entry.empty() || Secret.test(Entry))
        Pending.insert(Position[Next->getNumber()]);
      Entry |= Secret;
    };
    const MachineBasicBlock &Block = *Order[Index];
    Secret = Entries[Index];
    for (const MachineInstr &MI : Block.instrs()) {
      stepBothWays(MI);
      bool IsDirect =
          any_of(MI.operands(), std::mem_fn(&MachineOperand::isMBB));
      for (const MachineBasicBlock *Next : Block.successors())
        if (Next->isEHPad() ? MI.isCall()
            : IsDirect      ? any_of(MI.operands(),
                                     [&](const MachineOperand &To) {
                                  return To.isMBB() && To.getMBB() == Next;
                                     })
                            : MI.isTerminator() && !MI.isReturn())
          Reach(Next);
      // What follows runs only if the branch is not taken.
      if (MI.isTerminator() && std::exchange(Assumed, std::nullopt))
        Secret = Otherwise;
    }
    rejoin();
    bool Stops = !Block.empty() && Block.back().isBarrier() &&
                 !TII.isPredicated(Block.back());
    for (const MachineBasicBlock *Next : Block.successors())
      if (Entries[Position[Next->getNumber()]].empty() ||
          (!Stops && Block.isLayoutSuccessor(Next)))
        Reach(Next);
  };
  // Whole sweeps, so that a long chain of loops takes no more of them than one.
  for (std::set<unsigned> Pending = {0}; !Pending.empty();)
    for (auto It = Pending.begin(); It != Pending.end();) {
      unsigned Index = *It;
      Pending.erase(It);
      Run(Index, Pending);
      It = Pending.upper_bound(Index);
    }
  IsSettled = true;
  std::set<unsigned> Ignored;
  for (unsigned Index : seq<unsigned>(Order.size()))
    Run(Index, Ignored);
  assert(Ignored.empty() && "the states had settled");
}

void prove(const MachineFunction &MF, Diagnostics &Report) {
  Prover(MF, Report).run();
}

} // namespace modfold::timing
