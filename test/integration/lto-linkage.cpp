// Every kind of linkage must survive having two versions of each function.

// DEFINE: %{flags} =
// DEFINE: %{build} = %modfold --driver-mode=g++ -std=c++20 -O2 -g -fuse-ld=lld %{flags} \
// DEFINE:   -Xclang -llvm-verify-each %s %S/Inputs/linkage.cpp -o %t
// DEFINE: %{check} = %{build} && %t | FileCheck %s && \
// DEFINE:   %{build} -Wl,--load-pass-plugin=%plugin && %t | FileCheck %s

// REDEFINE: %{flags} = -flto=thin
// RUN: %{check}
// REDEFINE: %{flags} = -flto
// RUN: %{check}
// REDEFINE: %{flags} = -flto -DVARIADIC
// RUN: %{check}

#include "Inputs/linkage.h"
#include <cstdarg>
#include <cstdio>

static fe cube(fe x) { return multiply(multiply(x, x), x); }
fe (*volatile pointer)(fe) = cube;

extern "C" fe fifth(fe x) { return multiply(cube(x), multiply(x, x)); }
[[gnu::alias("fifth")]] fe aliased(fe x);

// The other file overrides this.
[[gnu::weak]] fe replaced(fe x) { return multiply(x, 2); }

[[gnu::target_clones("default", "avx2")]] static fe cloned(fe x) {
  return (wide)x * x % P;
}

[[gnu::noinline]] static fe throwing(fe x) {
  if (multiply(x, x) != 1)
    throw 7;
  return x;
}

#ifdef VARIADIC
[[gnu::noinline]] static fe scaled(const fe *x, ...) {
  va_list list;
  va_start(list, x);
  int factor = va_arg(list, int);
  va_end(list);
  return multiply(*x, factor);
}
#else
static fe scaled(const fe *x, int factor) { return multiply(*x, factor); }
#endif

int main(int argc, char **) {
  static const fe table[] = {P - 2, P - 3, P - 5};
  fe x = pointer(table[argc]);
  x = replaced(aliased(cloned(x)));
  try {
    throwing(x);
  } catch (int factor) {
    x = scaled(&x, factor);
  }
  std::printf("%016llx %d %d\n", (unsigned long long)x, pointer == cube,
              addressOfMultiply() == &multiply);
  // CHECK: fff0a39af06418c8 1 1
}
