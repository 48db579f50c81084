// Constructors are aliases, virtual functions have their addresses taken, and
// an exception passes through the choice.
//
// RUN: %dispatch --driver-mode=g++ -std=c++20 -O2 %s -o %t
// RUN: llvm-nm %t | FileCheck %s --check-prefix=SYMBOL
// RUN: %t | FileCheck %s
// RUN: qemu-x86_64 -cpu qemu64 %t | FileCheck %s
// RUN: qemu-x86_64 -cpu Broadwell %t | FileCheck %s

#include <cstdio>

using Word = unsigned _BitInt(256);
using Wide = unsigned _BitInt(512);
constexpr Word P = (Word(1) << 255) - 19;

struct Element {
  explicit Element(Word Root);
  virtual Word times(Word Factor) const {
    if (Limit-- == 0)
      throw 7;
    return Wide(Value) * Factor % P;
  }
  Word Value;
  mutable int Limit = 1;
};

// SYMBOL-DAG: ElementC2{{.*}}.avx2
// SYMBOL-DAG: Element5times{{.*}}.avx2
[[gnu::noinline]] Element::Element(Word Root) : Value(Wide(Root) * Root % P) {}

int main(int Count, char **) {
  Element Own(P - 2 - Count);
  Element *volatile Hidden = &Own;
  try {
    // CHECK: 45
    // CHECK-NEXT: caught 7
    for (;;)
      std::printf("%d\n", int(P - Hidden->times(P - 5)));
  } catch (int Code) {
    std::printf("caught %d\n", Code);
  }
}
