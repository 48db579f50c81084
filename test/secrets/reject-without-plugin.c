// A program with marks does not build without the plugin, unless it says that it may go unchecked.
//
// RUN: %marked -std=c23 -O2 %s -o %t
// RUN: %unchecked -std=c23 -O2 %s -o %t
// RUN: not %clang -I%root/include -std=c23 -O2 %s -o %t 2>&1 | FileCheck %s --ignore-case
// CHECK: {{(error|undefined).*modfold}}

#include <modfold.h>

int low_bit(MODFOLD_SECRET int key) { return modfold_declassify(key & 1); }
int main(int count, char **) { return low_bit(2 * count); }
