// Windows exceptions put phis into blocks that can hold no other code, and
// every call in a handler must name its funclet.
//
// RUN: %modfold --target=x86_64-pc-windows-msvc -w -O2 -S -emit-llvm %s -o %t
// RUN: llc %t -o - | FileCheck %s

using Field = unsigned _BitInt(255);
using Wide = unsigned _BitInt(512);

static constexpr Field P = (Wide(1) << 255) - 19;

void mayThrow();
void afterwards(Field *);

// LLVM drops the rest of a handler at a call that it finds implausible.
// CHECK: catch$
// CHECK: callq modfold_
// CHECK: afterwards
void recover(Field *Out, const Field *In) {
  Field X = *In;
  try {
    mayThrow();
    X = Wide(X) * X % P;
    mayThrow();
    X = Wide(X) * X % P;
    mayThrow();
  } catch (...) {
    X = Wide(X) * In[1] % P;
    *Out = X < In[2] ? X >> unsigned(In[3]) : X;
    afterwards(Out);
  }
  *Out = X;
}
