// A misplaced mark is an error, and so is a secret where there is no promise.
//
// RUN: not %marked -std=c23 -DMISPLACED -fsyntax-only %s 2>&1 | FileCheck %s
// RUN: not %marked --target=i686-linux-gnu -std=c23 -c %s -o %t 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: modfold: secrets cannot be kept constant time on this target
// RUN: not %marked -std=c23 -DUNBOUNDED -c %s -o %t 2>&1 | FileCheck %s --check-prefix=STACK
// STACK: error: modfold: secrets may be left in the stack that this takes
//
// A secret overrules the option for code without secrets.
// RUN: %marked -std=c23 -O2 -mllvm -modfold-variable-time -Rpass=modfold -c %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PROVED
// PROVED-DAG: remark: parity is constant time{{( in its final IR.*)?}} [
// PROVED-DAG: remark: only_in_passing is constant time{{( in its final IR.*)?}} [
// PROVED-DAG: remark: length is constant time: it handles no secret
//
// Without machine code, the remark says how far the check went.
// RUN: %marked -std=c23 -O2 -Rpass=modfold -S -emit-llvm %s -o %t 2>&1 | FileCheck %s --check-prefix=IR
// RUN: %marked -std=c23 -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='function(sroa),modfold' -pass-remarks=modfold %t.ll -o %t 2>&1 | FileCheck %s --check-prefix=IR
// IR: parity is constant time in its final IR, which is all that was checked
//
// IR from a Clang without the plugin has lost some of its marks.
// RUN: %clang -I%root/include -std=c23 -S -emit-llvm %s -o %t.ll
// RUN: not %opt -passes=modfold %t.ll -o %t 2>&1 | FileCheck %s --check-prefix=FRONT
// FRONT: error: modfold: the marks of modfold.h need the plugin's front end

#include <modfold.h>

unsigned parity(MODFOLD_SECRET unsigned key, unsigned size) {
#ifdef UNBOUNDED
  volatile unsigned copies[size];
  copies[0] = key;
#endif
  if (key > 9)
    key /= size | 1;
  return key % 3;
}

unsigned length(MODFOLD_PUBLIC const unsigned *header) { return header[1]; }

void draw(MODFOLD_SECRET char key[32]);
void only_in_passing(void) {
  char key[32];
  draw(key);
}

#ifdef MISPLACED
// CHECK: :[[@LINE+1]]:{{.*}} error: modfold: no indirect call can see this mark
typedef void (*generator)(MODFOLD_SECRET char *);
// CHECK: :[[@LINE+1]]:{{.*}} error: modfold: a mark goes before a parameter
typedef MODFOLD_SECRET int key_t;
struct flags {
  // CHECK: :[[@LINE+1]]:{{.*}} error: modfold: a bit-field shares its bytes
  MODFOLD_SECRET int bit : 1;
};
// CHECK: :[[@LINE+1]]:{{.*}} error: modfold: a mark on a function is for its result
MODFOLD_SECRET void nothing(void);
void both(MODFOLD_PUBLIC int x);
// CHECK: :[[@LINE+1]]:{{.*}} error: modfold: this is marked both secret and public
void both(MODFOLD_SECRET int x);
#endif
