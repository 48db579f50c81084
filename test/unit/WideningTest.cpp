// Shows that the validator of widened loops can fail. Each mutant is a correct
// pair of loops with one change to the vector one.

#include "modfold/Check/Widening.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Triple.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace modfold;

namespace {

/// t = a[2i + 1] * w[i]; a[2i + 1] = a[2i] - t; a[2i] = i; sum += t
constexpr StringLiteral Source = R"(
define void @run(ptr %a, ptr %w, i1 %more) {
entry:
  br label %lanes
lanes:
  %turn = phi i64 [ 0, %entry ], [ %next.turn, %lanes ]
  %sums = phi <2 x i64> [ zeroinitializer, %entry ], [ %next.sums, %lanes ]
  %a.offset = mul i64 %turn, 32
  %w.offset = mul i64 %turn, 16
  %pairs.at = getelementptr i8, ptr %a, i64 %a.offset
  %factors.at = getelementptr i8, ptr %w, i64 %w.offset
  %pairs = load <4 x i64>, ptr %pairs.at
  %factors = load <2 x i64>, ptr %factors.at
  %evens = shufflevector <4 x i64> %pairs, <4 x i64> poison, <2 x i32> <i32 0, i32 2>
  %odds = shufflevector <4 x i64> %pairs, <4 x i64> poison, <2 x i32> <i32 1, i32 3>
  %products = mul <2 x i64> %odds, %factors
  %differences = sub <2 x i64> %evens, %products
  %first = mul i64 %turn, 2
  %lone = insertelement <2 x i64> poison, i64 %first, i64 0
  %firsts = shufflevector <2 x i64> %lone, <2 x i64> poison, <2 x i32> zeroinitializer
  %counters = add <2 x i64> %firsts, <i64 0, i64 1>
  %results = shufflevector <2 x i64> %counters, <2 x i64> %differences, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  store <4 x i64> %results, ptr %pairs.at
  %next.sums = add <2 x i64> %sums, %products
  %last = extractelement <2 x i64> %products, i64 1
  %next.turn = add i64 %turn, 1
  br i1 %more, label %lanes, label %rest
rest:
  br label %scalar
scalar:
  %i = phi i64 [ 0, %rest ], [ %next, %scalar ]
  %sum = phi i64 [ 0, %rest ], [ %next.sum, %scalar ]
  %even.at = getelementptr [2 x i64], ptr %a, i64 %i
  %odd.at = getelementptr i64, ptr %even.at, i64 1
  %factor.at = getelementptr i64, ptr %w, i64 %i
  %even = load i64, ptr %even.at
  %odd = load i64, ptr %odd.at
  %factor = load i64, ptr %factor.at
  %t = mul i64 %odd, %factor
  %difference = sub i64 %even, %t
  store i64 %difference, ptr %odd.at
  store i64 %i, ptr %even.at
  %next.sum = add i64 %sum, %t
  %next = add i64 %i, 1
  br i1 %more, label %scalar, label %exit
exit:
  ret void
}
)";

/// a[i] = w; w = w * step % 97
constexpr StringLiteral Powers = R"(
declare i8 @"modfold.sum barrett 1*x0*x1 mod 0x61 max 0x60 0x7f limit 0x60"(...)
declare <2 x i8> @"modfold.sum barrett 1*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(...)
declare <2 x i8> @"modfold.sum barrett 1*x0*x1 mod 0x61 lanes 2 max 0x60 0x7f limit 0x60"(...)
declare <2 x i8> @"modfold.sum barrett 2*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(...)
define void @run(ptr %a, i8 %step, i1 %more) {
entry:
  %lone = insertelement <2 x i8> poison, i8 %step, i64 0
  %steps = shufflevector <2 x i8> %lone, <2 x i8> poison, <2 x i32> zeroinitializer
  %second = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(<2 x i8> <i8 1, i8 1>, <2 x i8> %steps)
  %firsts = shufflevector <2 x i8> <i8 1, i8 1>, <2 x i8> %second, <2 x i32> <i32 0, i32 3>
  %squares = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(<2 x i8> %steps, <2 x i8> %steps)
  br label %lanes
lanes:
  %turn = phi i64 [ 0, %entry ], [ %next.turn, %lanes ]
  %products = phi <2 x i8> [ %firsts, %entry ], [ %next.products, %lanes ]
  %offset = mul i64 %turn, 2
  %pair.at = getelementptr i8, ptr %a, i64 %offset
  store <2 x i8> %products, ptr %pair.at
  %next.products = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(<2 x i8> %products, <2 x i8> %squares)
  %next.turn = add i64 %turn, 1
  br i1 %more, label %lanes, label %rest
rest:
  br label %scalar
scalar:
  %i = phi i64 [ 0, %rest ], [ %next, %scalar ]
  %product = phi i8 [ 1, %rest ], [ %next.product, %scalar ]
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 %product, ptr %at
  %next.product = call i8 (...) @"modfold.sum barrett 1*x0*x1 mod 0x61 max 0x60 0x7f limit 0x60"(i8 %product, i8 %step)
  %next = add i64 %i, 1
  br i1 %more, label %scalar, label %exit
exit:
  ret void
}
)";

/// hash = (hash * factor + a[i]) % 97
constexpr StringLiteral Horner = R"(
declare i8 @"modfold.sum barrett 1*x0*x1 + 1*x2 mod 97 max 255 255 255 limit 96"(...)
declare i8 @"modfold.sum barrett 1*x0*x0 mod 97 max 255 limit 96"(...)
declare i8 @"modfold.sum barrett 2*x0*x0 mod 97 max 255 limit 96"(...)
declare <2 x i8> @"modfold.sum barrett 1*x0*x1 + 1*x2 mod 97 lanes 2 max 255 255 255 limit 96"(...)
define void @run(ptr %a, i8 %factor, i8 %other, i1 %more) {
entry:
  %lone = insertelement <2 x i8> poison, i8 %factor, i64 0
  %square = call i8 (...) @"modfold.sum barrett 1*x0*x0 mod 97 max 255 limit 96"(i8 %factor)
  %lone.square = insertelement <2 x i8> poison, i8 %square, i64 0
  %squares = shufflevector <2 x i8> %lone.square, <2 x i8> poison, <2 x i32> zeroinitializer
  br label %lanes
lanes:
  %turn = phi i64 [ 0, %entry ], [ %next.turn, %lanes ]
  %hashes = phi <2 x i8> [ zeroinitializer, %entry ], [ %next.hashes, %lanes ]
  %offset = mul i64 %turn, 2
  %pair.at = getelementptr i8, ptr %a, i64 %offset
  %pair = load <2 x i8>, ptr %pair.at
  %first = insertelement <2 x i8> poison, i8 %factor, i64 0
  %factors = shufflevector <2 x i8> %first, <2 x i8> poison, <2 x i32> zeroinitializer
  %added = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 + 1*x2 mod 97 lanes 2 max 255 255 255 limit 96"(<2 x i8> zeroinitializer, <2 x i8> %factors, <2 x i8> %pair)
  %next.hashes = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 + 1*x2 mod 97 lanes 2 max 255 255 255 limit 96"(<2 x i8> %hashes, <2 x i8> %squares, <2 x i8> %added)
  %next.turn = add i64 %turn, 1
  br i1 %more, label %lanes, label %rest
rest:
  br label %scalar
scalar:
  %i = phi i64 [ 0, %rest ], [ %next, %scalar ]
  %hash = phi i8 [ 0, %rest ], [ %next.hash, %scalar ]
  %at = getelementptr i8, ptr %a, i64 %i
  %byte = load i8, ptr %at
  %next.hash = call i8 (...) @"modfold.sum barrett 1*x0*x1 + 1*x2 mod 97 max 255 255 255 limit 96"(i8 %hash, i8 %factor, i8 %byte)
  %next = add i64 %i, 1
  br i1 %more, label %scalar, label %exit
exit:
  ret void
}
)";

/// x = w[i]; a[i] = x - old; old = x
constexpr StringLiteral Delayed = R"(
define void @run(ptr %a, ptr %w, i1 %more) {
entry:
  br label %lanes
lanes:
  %turn = phi i64 [ 0, %entry ], [ %next.turn, %lanes ]
  %older = phi <2 x i8> [ <i8 7, i8 7>, %entry ], [ %xs, %lanes ]
  %offset = mul i64 %turn, 2
  %pair.at = getelementptr i8, ptr %a, i64 %offset
  %xs.at = getelementptr i8, ptr %w, i64 %offset
  %xs = load <2 x i8>, ptr %xs.at
  %olds = shufflevector <2 x i8> %older, <2 x i8> %xs, <2 x i32> <i32 1, i32 2>
  %steps = sub <2 x i8> %xs, %olds
  store <2 x i8> %steps, ptr %pair.at
  %next.turn = add i64 %turn, 1
  br i1 %more, label %lanes, label %rest
rest:
  br label %scalar
scalar:
  %i = phi i64 [ 0, %rest ], [ %next, %scalar ]
  %delay = phi i8 [ 7, %rest ], [ %x, %scalar ]
  %at = getelementptr i8, ptr %a, i64 %i
  %x.at = getelementptr i8, ptr %w, i64 %i
  %x = load i8, ptr %x.at
  %step = sub i8 %x, %delay
  store i8 %step, ptr %at
  %next = add i64 %i, 1
  br i1 %more, label %scalar, label %exit
exit:
  ret void
}
)";

/// if (!(w[i] & 1)) a[i] = a[i] * w[i] % 97
constexpr StringLiteral Masked = R"(
declare i8 @"modfold.sum barrett 1*x0*x1 mod 97 max 255 254 limit 96"(...)
declare <2 x i8> @"modfold.sum barrett 1*x0*x1 mod 97 lanes 2 max 255 254 limit 96"(...)
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>)
define void @run(ptr %a, ptr %w, i1 %more) {
entry:
  br label %lanes
lanes:
  %turn = phi i64 [ 0, %entry ], [ %next.turn, %lanes ]
  %offset = mul i64 %turn, 2
  %pair.at = getelementptr i8, ptr %a, i64 %offset
  %factors.at = getelementptr i8, ptr %w, i64 %offset
  %factors = load <2 x i8>, ptr %factors.at
  %odds = trunc <2 x i8> %factors to <2 x i1>
  %edge = select <2 x i1> %odds, <2 x i1> zeroinitializer, <2 x i1> <i1 1, i1 1>
  %evens = select <2 x i1> %edge, <2 x i1> <i1 1, i1 1>, <2 x i1> zeroinitializer
  %pair = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %pair.at, i32 1, <2 x i1> %evens, <2 x i8> zeroinitializer)
  %x = select <2 x i1> %evens, <2 x i8> %pair, <2 x i8> zeroinitializer
  %y = select <2 x i1> %evens, <2 x i8> %factors, <2 x i8> zeroinitializer
  %products = call <2 x i8> (...) @"modfold.sum barrett 1*x0*x1 mod 97 lanes 2 max 255 254 limit 96"(<2 x i8> %x, <2 x i8> %y)
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %products, ptr %pair.at, i32 1, <2 x i1> %evens)
  %next.turn = add i64 %turn, 1
  br i1 %more, label %lanes, label %rest
rest:
  br label %scalar
scalar:
  %i = phi i64 [ 0, %rest ], [ %next, %latch ]
  %factor.at = getelementptr i8, ptr %w, i64 %i
  %factor = load i8, ptr %factor.at
  %odd = trunc i8 %factor to i1
  br i1 %odd, label %latch, label %arm
arm:
  %at = getelementptr i8, ptr %a, i64 %i
  %old = load i8, ptr %at
  %new = call i8 (...) @"modfold.sum barrett 1*x0*x1 mod 97 max 255 254 limit 96"(i8 %old, i8 %factor)
  store i8 %new, ptr %at
  br label %latch
latch:
  %next = add i64 %i, 1
  br i1 %more, label %scalar, label %exit
exit:
  ret void
}
)";

check::Flaw validate(StringRef Text) {
  LLVMContext Context;
  SMDiagnostic Error;
  std::unique_ptr<Module> M = parseAssemblyString(Text, Error, Context);
  if (!M)
    return Error.getMessage().str();
  Function &F = *M->getFunction("run");
  TargetLibraryInfoImpl Functions{Triple()};
  TargetLibraryInfo Library(Functions);
  AssumptionCache Assumptions(F);
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  ScalarEvolution SE(F, Library, Assumptions, DT, Loops);
  auto Named = [&](StringRef Name) {
    return F.getValueSymbolTable()->lookup(Name);
  };
  auto Phi = [&](StringRef Name) { return cast<PHINode>(Named(Name)); };

  check::LoopTrace Old;
  Old.Outer = Loops.getLoopFor(Phi("i")->getParent());
  Old.Evolutions[Phi("i")] = SE.getSCEV(Phi("i"));
  for (Instruction &I : instructions(F)) {
    if (!Old.Outer->contains(&I))
      continue;
    Old.Body.push_back(&I);
    if (Value *Address = getLoadStorePointerOperand(&I))
      Old.Evolutions[&I] = SE.getSCEV(Address);
  }
  check::WidenedLoop New;
  New.Turn = Phi("turn");
  New.Together = 2;
  for (Argument &Given : F.args())
    if (Given.getType()->isPointerTy())
      New.Formulas[&Given] = SE.getSCEV(&Given);
  if (Named("sum")) {
    New.Counters.insert(Named("counters"));
    New.Phis.push_back({Phi("sum"), Phi("sums")});
    New.Lasts.emplace_back(Named("t"), Named("last"));
  } else if (Named("hash")) {
    New.Phis.push_back({Phi("hash"), Phi("hashes"),
                        check::Scaling{cast<Instruction>(Named("next.hash")), 0,
                                       Named("factor")}});
  } else if (Named("delay")) {
    New.Delays.emplace_back(Phi("delay"), Phi("older"));
  } else if (Named("arm")) {
    Old.Arms.insert(cast<BasicBlock>(Named("arm")));
  } else {
    New.Products.push_back(
        {{Phi("product"), cast<Instruction>(Named("next.product")),
          Named("step")},
         Phi("products")});
  }
  return check::validateWidening(Old, New, SE);
}

/// The validator's verdict, once \p Right is replaced by \p Wrong.
std::string verdictOn(StringRef Right, StringRef Wrong,
                      StringRef Text = Source) {
  EXPECT_EQ(Text.count(Right), 1U) << Right.str();
  auto [Before, After] = Text.split(Right);
  return validate((Before + Wrong + After).str()).value_or("accepted");
}

constexpr const char *WrongStores = "it stores other values",
                     *WrongSums = "it adds other values";

TEST(Widening, AcceptsTheOriginal) {
  EXPECT_EQ(validate(Source), std::nullopt);
  EXPECT_EQ(validate(Powers), std::nullopt);
  EXPECT_EQ(validate(Horner), std::nullopt);
  EXPECT_EQ(validate(Masked), std::nullopt);
  EXPECT_EQ(validate(Delayed), std::nullopt);
}

TEST(Widening, RejectsWrongDelays) {
  EXPECT_EQ(verdictOn("<i32 1, i32 2>", "<i32 0, i32 2>", Delayed),
            WrongStores);
  EXPECT_EQ(verdictOn("<i8 7, i8 7>", "<i8 7, i8 0>", Delayed), WrongStores);
  EXPECT_EQ(verdictOn("[ %xs,", "[ %steps,", Delayed),
            "it ends with other values");
}

TEST(Widening, RejectsWrongMasks) {
  std::pair<StringRef, StringRef> Edits[] = {
      {"%evens)", "%odds)"},
      {"%evens)", "<i1 1, i1 1>)"},
      {"1, <2 x i1> %evens,", "1, <2 x i1> <i1 1, i1 1>,"},
      {"zeroinitializer, <2 x i1> <i1 1, i1 1>",
       "<i1 1, i1 1>, <2 x i1> zeroinitializer"},
      {"<2 x i8> %y)", "<2 x i8> %factors)"}};
  for (auto [Right, Wrong] : Edits)
    EXPECT_EQ(verdictOn(Right, Wrong, Masked), WrongStores) << Wrong.str();
}

TEST(Widening, RejectsWrongShuffles) {
  EXPECT_EQ(verdictOn("<i32 0, i32 2>", "<i32 0, i32 3>"), WrongStores);
  EXPECT_EQ(verdictOn("<i32 1, i32 3>", "<i32 3, i32 1>"), WrongStores);
  EXPECT_EQ(verdictOn("i32 2, i32 1,", "i32 1, i32 2,"), WrongStores);
  EXPECT_EQ(verdictOn("i32 2, i32 1,", "i32 poison, i32 1,"), WrongStores);
}

TEST(Widening, RejectsWrongAddresses) {
  EXPECT_EQ(verdictOn("i8, ptr %w", "i8, ptr %a"), WrongStores);
  EXPECT_EQ(verdictOn("%results, ptr %pairs.at", "%results, ptr %factors.at"),
            WrongStores);
  // These are right in the first turn.
  EXPECT_EQ(verdictOn("%turn, 16", "%turn, 8"), WrongStores);
  EXPECT_EQ(verdictOn("%turn, 32", "%turn, 64"), WrongStores);
}

TEST(Widening, RejectsDroppedAndExtraStores) {
  constexpr StringLiteral Store = "store <4 x i64> %results, ptr %pairs.at";
  EXPECT_EQ(verdictOn(Store, ""), WrongStores);
  // Even an unchanged value must not be written: the array may be constant.
  EXPECT_EQ(
      verdictOn(Store,
                (Store + "\nstore <2 x i64> %factors, ptr %factors.at").str()),
      WrongStores);
}

TEST(Widening, RejectsChangedOperations) {
  EXPECT_EQ(verdictOn("sub <2 x i64>", "add <2 x i64>"), WrongStores);
  EXPECT_EQ(verdictOn("%evens, %products", "%products, %evens"), WrongStores);
}

TEST(Widening, RejectsWrongCounters) {
  EXPECT_EQ(verdictOn("<i64 0, i64 1>", "<i64 0, i64 2>"), WrongStores);
  EXPECT_EQ(verdictOn("%turn, 2", "%turn, 1"), WrongStores);
}

TEST(Widening, RejectsWrongSums) {
  EXPECT_EQ(verdictOn("%sums, %products", "%sums, %differences"), WrongSums);
  EXPECT_EQ(verdictOn("[ %next.sums,", "[ %products,"), WrongSums);
}

TEST(Widening, RejectsWrongLastValues) {
  EXPECT_EQ(verdictOn("%products, i64 1", "%products, i64 0"),
            "it ends with other values");
}

// Here the vectors do just what the source does, which is not enough.
TEST(Widening, RejectsRecurrencesThatAreNoSums) {
  auto With = [](StringRef Vector, StringRef Scalar) {
    auto [Before, After] = Source.split("add <2 x i64> %sums, %products");
    return verdictOn("add i64 %sum, %t", Scalar,
                     (Before + Vector + After).str());
  };
  constexpr const char *NoSum = "it reorders a recurrence that is no sum";
  EXPECT_EQ(With("xor <2 x i64> %sums, %products", "xor i64 %sum, %t"),
            "accepted");
  EXPECT_EQ(With("sub <2 x i64> %products, %sums", "sub i64 %t, %sum"), NoSum);
  EXPECT_EQ(With("add <2 x i64> %sums, %sums", "add i64 %sum, %sum"), NoSum);
  EXPECT_EQ(verdictOn("store i64 %i,", "store i64 %sum,"), NoSum);
}

TEST(Widening, LetsIterationsSkipOnlyWholeSteps) {
  auto With = [](StringRef Other, StringRef Others) {
    auto [Before, After] =
        Source.split("%next.sums = add <2 x i64> %sums, %products");
    return verdictOn(
        "%next.sum = add i64 %sum, %t",
        ("%added = add i64 %sum, %t\n%is = trunc i64 %t to i1\n"
         "%next.sum = select i1 %is, i64 %added, i64 " +
         Other)
            .str(),
        (Before +
         "%adds = add <2 x i64> %sums, %products\n"
         "%are = trunc <2 x i64> %products to <2 x i1>\n"
         "%next.sums = select <2 x i1> %are, <2 x i64> %adds, <2 x i64> " +
         Others + After)
            .str());
  };
  EXPECT_EQ(With("%sum", "%sums"), "accepted");
  EXPECT_EQ(With("%t", "%products"), "it reorders a recurrence that is no sum");
}

TEST(Widening, RejectsWrongPowers) {
  constexpr StringLiteral Step =
      R"(1*x0*x1 mod 0x61 lanes 2 max 0x7f 0x7f limit 0x60"(<2 x i8> %steps,)";
  auto WithKernel = [&](StringRef Head) {
    return (Head + Step.substr(Head.size())).str();
  };
  std::pair<std::string, std::string> Edits[] = {
      {"<i32 0, i32 3>", "<i32 2, i32 1>"},
      {"[ %firsts,", "[ %second,"},
      {"<i8 1, i8 1>, <2 x i8> %second", "<i8 2, i8 2>, <2 x i8> %second"},
      {"<2 x i8> %squares)", "<2 x i8> %steps)"},
      {"[ %next.products,", "[ %products,"},
      {Step.str(), WithKernel("2")},
      {Step.str(), WithKernel("1*x0*x1 mod 0x61 lanes 2 max 0x60")}};
  for (const auto &[Right, Wrong] : Edits)
    EXPECT_EQ(verdictOn(Right, Wrong, Powers), "it takes other powers")
        << Wrong;
}

TEST(Widening, RejectsWrongStepsOfHornersRule) {
  std::pair<StringRef, StringRef> Edits[] = {
      {"poison, i8 %square,", "poison, i8 %factor,"},
      {R"(limit 96"(i8 %factor))", R"(limit 96"(i8 %other))"},
      {R"((...) @"modfold.sum barrett 1*x0*x0)",
       R"((...) @"modfold.sum barrett 2*x0*x0)"},
      {"(<2 x i8> %hashes,", "(<2 x i8> %added,"},
      {"[ %next.hashes,", "[ %added,"},
      {"(i8 %hash, i8 %factor,", "(i8 %hash, i8 %other,"}};
  for (auto [Right, Wrong] : Edits)
    EXPECT_EQ(verdictOn(Right, Wrong, Horner), "it takes other powers")
        << Wrong.str();
  EXPECT_EQ(
      verdictOn("(<2 x i8> zeroinitializer,", "(<2 x i8> %hashes,", Horner),
      WrongSums);
  EXPECT_EQ(verdictOn("%hash = phi i8 [ 0,", "%hash = phi i8 [ 1,", Horner),
            "it starts from other values");
  EXPECT_EQ(verdictOn("i8 %factor, i8 %byte)", "i8 %factor, i8 %hash)", Horner),
            "it reorders a recurrence that is no sum");
}

} // namespace
