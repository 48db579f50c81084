; !range on a call is true of the source. It must go if the callee comes to return a lazy residue.
;
; REQUIRES: x86_64
; RUN: split-file %s %t
; RUN: %modfold -O2 -Wno-override-module %t/power.ll %t/main.c -o %t/main
; RUN: %t/main

;--- power.ll
target triple = "x86_64-pc-linux-gnu"

define internal i64 @mul(i64 %a, i64 %b) noinline {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul i128 %x, %y
  %r = urem i128 %p, 1152921504606846883
  %t = trunc i128 %r to i64
  ret i64 %t
}

define i64 @power(i64 %a) {
  %x = call i64 @mul(i64 %a, i64 %a), !range !0
  %y = call i64 @mul(i64 %x, i64 %x), !range !0
  %z = call i64 @mul(i64 %y, i64 %x), !range !0
  ret i64 %z
}

!0 = !{i64 0, i64 1152921504606846883}

;--- main.c
unsigned long power(unsigned long);
volatile unsigned long m = 1152921504606846883;

[[clang::annotate("modfold.off")]] int main(void) {
  for (unsigned long i = 0, a = 3; i < 1000; i++, a = a * 6364136223846793005 + 1) {
    unsigned __int128 expected = 1;
    for (int k = 0; k < 6; k++)
      expected = expected * a % m;
    if (power(a) != expected)
      return 1;
  }
}
