// An annotation changes the function that has it, and no other.
//
// DEFINE: %{compile} = %modfold -std=c23 -S %s -o -
// RUN: %{compile} -O2 | FileCheck %s
// RUN: %{compile} -O1 | FileCheck %s
// RUN: %{compile} -O2 -mllvm -modfold-variable-time | FileCheck %s --check-prefix=ALL
//
// A linker with the plugin keeps the modes.
// RUN: %modfold -std=c23 -O2 -flto -fuse-ld=lld -shared -fPIC -fvisibility=protected %s \
// RUN:   -Wl,--load-pass-plugin=%plugin -Wl,--lto-emit-asm -o %t
// RUN: grep -c __umodti3 %t.lto.s | grep -x 1
// RUN: grep -c __udivti3 %t.lto.s | grep -x 3
//
// RUN: not %{compile} -DMISSPELT 2>&1 | FileCheck %s --check-prefix=MISSPELT

#define PUBLIC [[clang::annotate("modfold.variable_time")]]
#define OFF [[clang::annotate("modfold.off")]]
typedef unsigned __int128 u128;

static u128 secret_remainder(u128 x, u128 m) { return x % m; }
PUBLIC static u128 public_quotient(u128 x, u128 m) { return x / m; }
OFF static u128 off_quotient(u128 x) { return x / 1000003; }

// CHECK-LABEL: {{^}}public_alone:
// CHECK: __umodti3
PUBLIC u128 public_alone(u128 x, u128 m) { return x % m; }

// CHECK-LABEL: {{^}}public_caller:
// CHECK-NOT: __umodti3
// CHECK: __udivti3
// CHECK-NOT: __umodti3
PUBLIC u128 public_caller(u128 x, u128 y, u128 m) {
  return secret_remainder(x, m) + y / m;
}

// CHECK-LABEL: {{^}}secret_caller:
// CHECK-NOT: __umodti3
// CHECK: __udivti3
// CHECK-NOT: __umodti3
// ALL-LABEL: {{^}}secret_caller:
// ALL: __umodti3
u128 secret_caller(u128 x, u128 y, u128 m) { return x % m + public_quotient(y, m); }

// CHECK-LABEL: {{^}}off_caller:
// CHECK-NOT: __umodti3
// CHECK: secret_remainder
// CHECK-NOT: __umodti3
OFF u128 off_caller(u128 x, u128 m) { return secret_remainder(x, m) + 1; }



// CHECK-LABEL: {{^}}off_callee:
// CHECK-NOT: __umodti3
// CHECK: {{(call|jmp).*}} off_quotient
// CHECK-LABEL: {{^}}off_quotient:
// CHECK: __udivti3
u128 off_callee(u128 x) { return off_quotient(x % 1000000007); }

#ifdef MISSPELT
// MISSPELT: error: modfold: 'misspelt' has the annotation 'modfold.variable-time'
[[clang::annotate("modfold.variable-time")]] void misspelt(void) {}
#endif
