#include "modfold/IR/Options.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"
#include <deque>

using namespace llvm;

namespace modfold {
namespace {

struct PositiveParser : cl::parser<unsigned> {
  using parser::parser;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(cl::Option &O, StringRef, StringRef Text, unsigned &Number) {
    return (Text.getAsInteger(10, Number) || !Number) &&
           O.error("'" + Text + "' is not a positive whole number");
  }
};

cl::OptionCategory Category("ModFold options");

struct Switch : cl::opt<bool> {
  Switch(StringRef Name, bool Default, StringRef Help)
      : opt(Name, cl::init(Default), cl::desc(Help), cl::cat(Category)) {}
};

/// For measurements and tests, so -help leaves it out.
struct Ablation : Switch {
  Ablation(StringRef Name, StringRef Help) : Switch(Name, true, Help) {
    setHiddenFlag(cl::Hidden);
  }
};

#ifndef NDEBUG
// A release build of LLVM has no -debug-only.
cl::list<std::string>
    DebugTypes("modfold-debug", cl::Hidden, cl::CommaSeparated,
               cl::cat(Category), cl::desc("Log the decisions of these passes"),
               cl::callback([](const std::string &Type) {
                 static std::deque<std::string> Names;
                 static std::vector<const char *> Types;
                 Types.push_back(Names.emplace_back(Type).c_str());
                 setCurrentDebugTypes(Types.data(), Types.size());
                 DebugFlag = true;
               }));
#endif

// No one can force Strategy::Plain, so it stands for "auto".
cl::opt<Strategy> ForcedStrategy(
    "modfold-strategy", cl::desc("Reduction strategy"), cl::cat(Category),
    cl::init(Strategy::Plain),
    cl::values(clEnumValN(Strategy::Plain, "auto", "The cheapest"),
               clEnumValN(Strategy::Crandall, "crandall", "For 2^n - c"),
               clEnumValN(Strategy::Solinas, "solinas", "For sparse moduli"),
               clEnumValN(Strategy::Montgomery, "montgomery", "For odd moduli"),
               clEnumValN(Strategy::Barrett, "barrett", "For any modulus")));

cl::opt<unsigned, false, PositiveParser>
    MaxFolds("modfold-max-folds", cl::cat(Category), cl::init(0), cl::Hidden,
             cl::desc("Stop after this many Crandall folds and leave a urem"));

Ablation Incomplete("modfold-incomplete",
                    "Leave values partly reduced where only a residue matters");
Ablation AcrossPhis("modfold-across-phis",
                    "Keep values partly reduced across phis, memory and calls");
Ablation ShareReductions("modfold-share-reductions",
                         "Give a sum of products one reduction");
Ablation CommonSubexpressions("modfold-cse",
                              "Compute congruent expressions once");
Ablation CombineTerms("modfold-combine-terms",
                      "Merge additions and small multiples into one kernel");
Ablation Exponentiation("modfold-exponentiation",
                        "Give constant powers a short addition chain");
Ablation Inversion("modfold-inversion",
                   "Compute the power p - 2 modulo a prime p with divsteps");
Ablation Schedule("modfold-schedule", "Order independent kernels for locality");
Ablation Vectorize("modfold-vectorize", "Use vector lanes where they pay");
Ablation Repair("modfold-repair",
                "Take secrets out of branches, addresses and divisions");
Switch Strict("modfold-strict", false,
              "Make a remaining wide division or a fallback an error");

Switch
    Dispatch("modfold-dispatch", false,
             "Compile for several x86-64 processors, and choose at run time");

Switch VariableTime("modfold-variable-time", false,
                    "The code has no secrets: give up constant time for speed");

Ablation
    BinaryFields("modfold-binary-fields",
                 "Recognise products and remainders of polynomials over GF(2)");

cl::opt<WordModuliMode> WordModuli(
    "modfold-word-moduli", cl::desc("Which divisions of a word are taken"),
    cl::cat(Category), cl::init(WordModuliMode::Auto),
    cl::values(clEnumValN(WordModuliMode::Auto, "auto",
                          "Those that reduce products or field values"),
               clEnumValN(WordModuliMode::All, "all", "Every one"),
               clEnumValN(WordModuliMode::Off, "off", "None")));

cl::opt<LoweringMode> Lowering(
    "modfold-lowering", cl::desc("How wide arithmetic is lowered"),
    cl::cat(Category), cl::init(LoweringMode::Auto),
    cl::values(
        clEnumValN(LoweringMode::Auto, "auto", "For each function's CPU"),
        clEnumValN(LoweringMode::Portable, "portable", "To word-size IR"),
        clEnumValN(LoweringMode::None, "none", "Not at all: keep wide IR")));

cl::opt<RISCVMac>
    Mac("modfold-riscv-mac", cl::desc("RV64 multiply-add extension"),
        cl::cat(Category), cl::init(RISCVMac::None),
        cl::values(clEnumValN(RISCVMac::None, "none", "Standard instructions"),
                   clEnumValN(RISCVMac::Full, "full", "maddlu, maddhu, cadd"),
                   clEnumValN(RISCVMac::Reduced, "reduced",
                              "madd57lu, madd57hu, sraiadd")));

cl::opt<LaneCount> Lanes(
    "modfold-lanes", cl::desc("Wide numbers in one vector"), cl::cat(Category),
    cl::init(LaneCount::Auto), cl::Hidden,
    cl::values(clEnumValN(LaneCount::Auto, "auto", "The cost model's choice"),
               clEnumValN(LaneCount::Four, "4", "Four, whatever it costs"),
               clEnumValN(LaneCount::Eight, "8", "Eight, whatever it costs")));

cl::opt<RadixMode> Radix(
    "modfold-radix", cl::desc("Limb size"), cl::cat(Category),
    cl::init(RadixMode::Auto),
    cl::values(clEnumValN(RadixMode::Auto, "auto", "The target's choice"),
               clEnumValN(RadixMode::Full, "full", "Whole words"),
               clEnumValN(RadixMode::Reduced, "reduced", "With spare bits")));

} // namespace

Options options() {
  Options O;
  if (ForcedStrategy != Strategy::Plain)
    O.ForcedStrategy = ForcedStrategy;
  O.MaxFolds = MaxFolds;
  O.Incomplete = Incomplete;
  O.AcrossPhis = AcrossPhis;
  O.BinaryFields = BinaryFields;
  O.WordModuli = WordModuli;
  O.ShareReductions = ShareReductions;
  O.CommonSubexpressions = CommonSubexpressions;
  O.CombineTerms = CombineTerms;
  O.Exponentiation = Exponentiation;
  O.Inversion = Inversion;
  O.Schedule = Schedule;
  O.Vectorize = Vectorize;
  O.Lanes = Lanes;
  O.Lowering = Lowering;
  O.Mac = Mac;
  O.Radix = Radix;
  O.Repair = Repair;
  O.Dispatch = Dispatch;
  O.Strict = Strict;
  O.VariableTime = VariableTime;
  return O;
}

} // namespace modfold
