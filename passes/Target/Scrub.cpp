#include "modfold/Target/Scrub.h"
#include "modfold/IR/Processor.h"
#include "modfold/Target/Barriers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace modfold {
namespace {

struct Scrubber {
  /// Those that can hold a result come first. The depth goes in the last.
  SmallVector<std::string> General;
  unsigned MaxKept = 0;
  /// Clears a general register.
  const char *Clear = "";
  /// Clears the other registers, then moves the stack pointer down and back,
  /// so that no guard page is skipped.
  std::string Text;
  SmallVector<std::string> Clobbered;

  void repeat(const char *Line, unsigned Begin, unsigned End,
              StringRef Register = "") {
    for (unsigned Index : seq(Begin, End)) {
      Text += formatv(Line, Index).str() + "\n\t";
      if (!Register.empty())
        Clobbered.push_back((Register + Twine(Index)).str());
    }
  }
};

} // namespace

static Scrubber forX86(const Function &F) {
  Scrubber S{{"rax", "rdx", "rcx", "rsi", "rdi", "r8", "r9", "r11", "r10"},
             7,
             "xorq %{0}, %{0}"};
  bool HasAVX = hasFeature(F, "avx"), HasVectors = hasFeature(F, "sse2");
  if (HasAVX)
    S.Text = "vzeroall\n\t";
  if (HasVectors)
    S.repeat(HasAVX ? "# xmm{0}" : "xorps %xmm{0}, %xmm{0}", 0, 16, "xmm");
  if (hasFeature(F, "avx512f")) {
    S.repeat(hasFeature(F, "avx512vl") ? "vpxord %xmm{0}, %xmm{0}, %xmm{0}"
                                       : "vpxord %zmm{0}, %zmm{0}, %zmm{0}",
             16, 32, "xmm");
    S.repeat("kxorw %k{0}, %k{0}, %k{0}", 0, 8, "k");
  }
  if (hasFeature(F, "egpr"))
    S.repeat("xorq %r{0}, %r{0}", 16, 32, "r");
  S.Text += "movq %rsp, %r11\n1:\n\tsubq $$64, %rsp\n\t";
  S.repeat(HasAVX       ? "vmovups %ymm0, 32*{0}(%rsp)"
           : HasVectors ? "movups %xmm0, 16*{0}(%rsp)"
                        : "movq $$0, 8*{0}(%rsp)",
           0,
           HasAVX       ? 2
           : HasVectors ? 4
                        : 8);
  S.Text += "subq $$64, %r10\n\tja 1b\n\tmovq %r11, %rsp";
  return S;
}

static Scrubber forAArch64(const Function &F, const Triple &Machine) {
  Scrubber S{{}, 8, "mov {0}, xzr"};
  bool OwnsX18 = Machine.isOSLinux() && !Machine.isAndroid();
  for (unsigned Index :
       seq(OwnsX18 || Machine.getOS() == Triple::UnknownOS ? 19 : 18))
    if (Index != 17 && !hasFeature(F, "reserve-x" + std::to_string(Index)))
      S.General.push_back("x" + std::to_string(Index));
  S.General.push_back("x17");
  // A callee that uses one of the others clears its top half as it restores it.
  if (hasFeature(F, "fp-armv8") || hasFeature(F, "neon")) {
    S.repeat("fmov d{0}, xzr", 0, 8, "v");
    S.repeat("fmov d{0}, xzr", 16, 32, "v");
  }
  S.Text += "mov x16, sp\n1:\n\t";
  S.repeat("stp xzr, xzr, [sp, #-16]! // {0}", 0, 4);
  S.Text += "subs x17, x17, #64\n\tb.hi 1b\n\tmov sp, x16";
  return S;
}

/// Only what Cortex-M0 has too.
static Scrubber forARM(const Function &F) {
  Scrubber S{{"r0", "r1", "r2", "r3", "r12", "lr", "r4"}, 4, "mov {0}, r5"};
  S.Clobbered = {"r5"};
  S.Text = "movs r5, #0\n\t";
  if (hasFeature(F, "fpregs") && !hasFeature(F, "soft-float")) {
    S.repeat("vmov d{0}, r5, r5", 0, 8, "d");
    if (hasFeature(F, "d32"))
      S.repeat("vmov d{0}, r5, r5", 16, 32, "d");
  }
  S.Text += "mov r12, sp\n1:\n\t";
  S.repeat("push {{r5} @ {0}", 0, 4);
  S.Text += "subs r4, r4, #16\n\tbhi 1b\n\tmov sp, r12";
  return S;
}

static Scrubber forRISCV(const Function &F, const Triple &Machine) {
  Scrubber S{{"x10", "x11", "x12", "x13", "x14", "x15", "x7"}, 6, "li {0}, 0"};
  if (!hasFeature(F, "e"))
    S.General.append({"x16", "x17", "x28", "x29", "x30", "x31"});
  auto IsReserved = [&](StringRef Name) {
    return hasFeature(F, ("reserve-" + Name).str());
  };
  erase_if(S.General, IsReserved);
  S.General.append({"x6", "x5"});
  // The wrapper needs these two, and a frame pointer.
  S.MaxKept = IsReserved("x5") || IsReserved("x6") || IsReserved("x8")
                  ? 0
                  : std::min<unsigned>(S.MaxKept, S.General.size() - 2);
  if (hasFeature(F, "f"))
    for (auto [Begin, End] : {std::pair(0, 8), {10, 18}, {28, 32}})
      S.repeat("fmv.w.x f{0}, zero", Begin, End, "f");
  if (hasFeature(F, "zve32x")) {
    S.Text += "vsetvli x6, zero, e8, m1, ta, ma\n\t";
    S.repeat("vmv.v.i v{0}, 0", 0, 32, "v");
  }
  S.Text += "mv x6, sp\n1:\n\taddi sp, sp, -32\n\t";
  S.repeat(Machine.isArch64Bit() ? "sd zero, 8*{0}(sp)" : "sw zero, 4*{0}(sp)",
           0, Machine.isArch64Bit() ? 4 : 8);
  S.Text += "addi x5, x5, -32\n\tbgtz x5, 1b\n\tmv sp, x6";
  return S;
}

static Scrubber scrubberFor(const Function &F) {
  Triple Machine(F.getParent()->getTargetTriple());
  return Machine.getArch() == Triple::x86_64    ? forX86(F)
         : Machine.isAArch64()                  ? forAArch64(F, Machine)
         : Machine.isARM() || Machine.isThumb() ? forARM(F)
         : Machine.isRISCV()                    ? forRISCV(F, Machine)
                                                : Scrubber();
}

bool canScrub(const Function &F, unsigned ResultWords) {
  unsigned MaxKept = scrubberFor(F).MaxKept;
  // These two keep frames elsewhere than below the stack pointer.
  return MaxKept && ResultWords <= MaxKept &&
         !F.hasFnAttribute("split-stack") &&
         !F.hasFnAttribute(Attribute::SafeStack);
}

void scrub(IRBuilderBase &B, Value *Depth, MutableArrayRef<Value *> Kept) {
  Scrubber S = scrubberFor(*B.GetInsertBlock()->getParent());
  SmallVector<Value *> Operands(Kept.begin(), Kept.end());
  Operands.push_back(Depth);
  SmallVector<std::string> Constraints;
  for (unsigned Index : seq<unsigned>(Kept.size()))
    Constraints.push_back("={" + S.General[Index] + "}");
  Constraints.push_back("={" + S.General.back() + "}");
  for (unsigned Index : seq<unsigned>(Operands.size()))
    Constraints.push_back(std::to_string(Index));
  for (const std::string &Register : drop_begin(S.General, Kept.size())) {
    S.Text += "\n\t" + formatv(S.Clear, Register).str();
    if (&Register != &S.General.back())
      S.Clobbered.push_back(Register);
  }
  S.Clobbered.append({"cc", "memory"});
  for (const std::string &Register : S.Clobbered)
    Constraints.push_back("~{" + Register + "}");

  SmallVector<Type *> Types(map_range(Operands, std::mem_fn(&Value::getType)));
  Type *Result =
      Kept.empty() ? Types[0] : StructType::get(B.getContext(), Types);
  Value *Call = B.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Types, false),
                     inOwnSyntax(*B.GetInsertBlock()->getModule(), S.Text),
                     join(Constraints, ","), /*hasSideEffects=*/true),
      Operands);
  for (auto [Index, Word] : enumerate(Kept))
    Word = B.CreateExtractValue(Call, Index);
}

} // namespace modfold
