// A kernel that the checker rejects in lanes is never dropped in silence.

#include "LiftedModule.h"
#include "modfold/IR/Operations.h"
#include "modfold/Lower/Lanes/Programs.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace modfold;

TEST(Lanes, WarnsOfARejectedKernel) {
  test::LiftedModule Test(R"(
    target datalayout = "e-p:64:64-n8:16:32:64"
    target triple = "x86_64-unknown-linux-gnu"
    define void @f() "target-features"="+sse2,+avx2" { ret void })");
  const Instruction &At = Test.M->getFunction("f")->front().front();
  Diagnostics Report;
  KernelLibrary Library(Report);
  LanePrograms Programs(*Test.M->getFunction("f"), Library);
  auto Product = [](const BigInt &Limit) {
    return RingOp::of(
        {Strategy::Barrett, 3329, 0, {3328, 3328}, {{1, {0, 1}}}, Limit});
  };
  EXPECT_TRUE(Programs.of(Product(3328), At));
  EXPECT_EQ(Test.warnings(), 0U);
  // No recipe can leave out the greatest residue.
  EXPECT_FALSE(Programs.of(Product(3327), At));
  EXPECT_EQ(Test.warnings(), 1U);
}
