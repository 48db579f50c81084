#include "modfold/Target/X86Registers.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::x86 {

/// The modifier H adds 8, so there is a displacement for this one to join.
static std::string wordOf(unsigned Operand, int Index) {
  return itostr(8 * Index - 8) + "+${" + utostr(Operand) + ":H}";
}

Registers::Registers(const Program &P, ArrayRef<Operation> Operations,
                     unsigned Count, ArrayRef<Word> InFrame,
                     ArrayRef<unsigned> Arrays)
    : P(P), Operations(Operations), Uses(P.Words.size()), Holds(Count),
      Pinned(Count) {
  for (auto [Index, O] : enumerate(Operations))
    for (Word W : O.In)
      Uses[W].push_back(Index);
  for (Word W : P.Result)
    Uses[W].push_back(Operations.size());
  for (Word W : InFrame)
    Out.SlotsIn[W] = Out.NumSlots++;
  Out.Arrays.assign(Arrays.begin(), Arrays.end());
  for (auto [Number, Operand] : enumerate(Arrays))
    for (auto [Index, W] : enumerate(P.Operands[Operand]))
      InArrays[W] = wordOf(Count + 1 + Number, Index);
}

unsigned Registers::nextUse(Word W) const {
  const auto *Next = upper_bound(Uses[W], Now);
  return Next == Uses[W].end() ? Never : *Next;
}

std::optional<unsigned> Registers::find(Word W) const {
  const auto *Found = llvm::find(Holds, W);
  if (Found == Holds.end())
    return std::nullopt;
  return Found - Holds.begin();
}

void Registers::advance() {
  for (std::optional<Word> &W : Holds)
    if (W && isDying(*W))
      W.reset();
  for (Word W : Operations[Now].In)
    if (isDying(W) && Slots.contains(W)) {
      FreeSlots.push_back(Slots[W]);
      Slots.erase(W);
    }
  Pinned.reset();
  ++Now;
}

Assembly Registers::finish() {
  for (Word W : P.Result) {
    if (P.isConstant(W))
      continue;
    if (std::optional<unsigned> Register = locate(W))
      Out.RegistersOut[W] = *Register;
    else
      Out.SlotsOut[W] = Slots[W];
  }
  return std::move(Out);
}

std::string Registers::name(unsigned Register, char Size) {
  return "${" + utostr(Register) + ':' + Size + '}';
}

void Registers::write(StringRef Mnemonic, ArrayRef<std::string> Operands) {
  Out.Text += Out.Text.empty() ? "" : "\n\t";
  Out.Text += Mnemonic.str() + ' ' + join(Operands, ", ");
}

unsigned Registers::pin(unsigned Register) {
  Pinned.set(Register);
  return Register;
}

unsigned Registers::newSlot() {
  return FreeSlots.empty() ? Out.NumSlots++ : FreeSlots.pop_back_val();
}

std::string Registers::slot(Word W) const {
  return InArrays.contains(W) ? InArrays.at(W)
                              : wordOf(Holds.size(), Slots.at(W));
}

/// An operand word gets its place when it is first read. It must have been
/// there from the start, so that place is one that nothing has used yet.
std::optional<unsigned> Registers::locate(Word W) {
  if (!P.isConstant(W) && !isPlaced(W)) {
    assert(any_of(P.Operands, [&](auto &N) { return is_contained(N, W); }) &&
           "a word was lost");
    if (Out.SlotsIn.contains(W))
      Slots[W] = Out.SlotsIn[W];
    else if (Out.NumRegisters < Holds.size())
      define(Out.RegistersIn[W] = Out.NumRegisters++, W);
    else
      Slots[W] = Out.SlotsIn[W] = Out.NumSlots++;
  }
  return find(W);
}

std::string Registers::source(Word W, bool AllowImmediate) {
  if (AllowImmediate && P.isConstant(W) && isInt<32>(P.max(W)))
    return "$$" + itostr(P.max(W));
  if (std::optional<unsigned> Register = locate(W))
    return name(pin(*Register));
  if (!P.isConstant(W))
    return slot(W);
  if (!is_contained(Out.Constants, P.max(W)))
    Out.Constants.push_back(P.max(W));
  size_t Index = llvm::find(Out.Constants, P.max(W)) - Out.Constants.begin();
  return "${" + utostr(Holds.size() + 1 + Out.Arrays.size() + Index) +
         ":p}(%rip)";
}

void Registers::copy(Word W, unsigned Register) {
  if (!P.isConstant(W))
    write("movq", {source(W), name(Register)});
  else if (isUInt<32>(P.max(W)))
    write("movl", {"$$" + utostr(P.max(W)), name(Register, 'k')});
  else
    write("movq", {"$$" + itostr(P.max(W)), name(Register)});
}

void Registers::evict(unsigned Register) {
  std::optional<Word> W = std::exchange(Holds[Register], std::nullopt);
  if (!W || P.isConstant(*W) || isPlaced(*W))
    return;
  Slots[*W] = newSlot();
  write("movq", {name(Register), slot(*W)});
}

/// Best is a word that needs no store. Next is one that a multiplication or
/// several operations will read, which they can do from memory. Last is part of
/// a running total, which would have to be loaded and stored again.
unsigned Registers::victim() const {
  auto Rank = [&](unsigned Register) {
    Word W = *Holds[Register];
    if (is_contained(Operations[Now].In, W))
      return std::tuple(false, false, Now);
    unsigned Next = nextUse(W);
    return std::tuple(P.isConstant(W) || isInMemory(W),
                      Next >= Operations.size() || Next != Uses[W].back() ||
                          Operations[Next].Op == Opcode::Multiply,
                      Next);
  };
  unsigned Best = RDX;
  for (unsigned Register = RDX + 1; Register < Holds.size(); ++Register)
    if (!Pinned[Register] && (Best == RDX || Rank(Register) > Rank(Best)))
      Best = Register;
  return Best;
}

std::optional<unsigned> Registers::spare() const {
  for (unsigned Register = RDX + 1; Register < Out.NumRegisters; ++Register)
    if (!Holds[Register] && !Pinned[Register])
      return Register;
  return std::nullopt;
}

unsigned Registers::allocate() {
  if (std::optional<unsigned> Register = spare())
    return pin(*Register);
  if (Out.NumRegisters < Holds.size())
    return pin(Out.NumRegisters++);
  unsigned Register = victim();
  evict(Register);
  return pin(Register);
}

void Registers::release(Word W) {
  std::optional<unsigned> Register = find(W);
  if (Register && isDying(W)) {
    Holds[*Register].reset();
    Pinned.reset(*Register);
  }
}

unsigned Registers::load(Word W) {
  if (std::optional<unsigned> Register = locate(W))
    return pin(*Register);
  unsigned Register = allocate();
  copy(W, Register);
  define(Register, W);
  return Register;
}

unsigned Registers::destination(Word W) {
  if (std::optional<unsigned> Register = locate(W)) {
    pin(*Register);
    if (isDying(W) || P.isConstant(W) || isInMemory(W))
      return *Register;
  }
  unsigned Register = allocate();
  copy(W, Register);
  return Register;
}

void Registers::loadRDX(Word W, bool Scratch) {
  pin(RDX);
  bool First = !std::exchange(UsedRDX, true);
  if (First && !P.isConstant(W) && !isPlaced(W))
    define(Out.RegistersIn[W] = RDX, W);
  std::optional<Word> Old = Holds[RDX];
  if (Old == W && (!Scratch || isDying(W)))
    return;

  Holds[RDX].reset();
  if (Old && !P.isConstant(*Old) && !isPlaced(*Old)) {
    std::optional<unsigned> Register = spare();
    if (!Register && Out.NumRegisters < Holds.size())
      Register = Out.NumRegisters++;
    if (Register) {
      write("movq", {name(RDX), name(*Register)});
      define(*Register, *Old);
    } else {
      define(RDX, *Old);
      evict(RDX);
    }
  }
  if (Old != W)
    copy(W, RDX);

  // A multiplier that will not outlast its row needs no second register.
  std::optional<unsigned> Original = find(W);
  auto Displaces = [&](const Operation &O) {
    return O.Op == Opcode::Multiply && !is_contained(O.In, W);
  };
  if (Original && !Scratch &&
      none_of(Operations.take_front(Uses[W].back()).drop_front(Now),
              Displaces)) {
    Holds[*Original].reset();
    Pinned.reset(*Original);
  }
  define(RDX, W);
}

} // namespace modfold::x86
