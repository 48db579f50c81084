; n < 64 ? x + (1ul << n) : c is c for a large n, even when the linker learns n: poison in the arm
; that is not selected must not reach the result.
;
; REQUIRES: x86_64
; RUN: split-file %s %t
; RUN: %modfold %wide -O2 -flto -Wno-override-module -c %t/choose.ll -o %t/choose.o
; RUN: %clang -O2 -flto -fuse-ld=lld %t/main.c %t/choose.o -o %t/main
; RUN: %t/main | FileCheck %s
; CHECK: result 123456789{{$}}

;--- choose.ll
target triple = "x86_64-pc-linux-gnu"

define void @choose(ptr %p, i64 %n) {
  %x = load i256, ptr %p, align 8
  %valid = icmp ult i64 %n, 64
  %bit = shl i64 1, %n
  %wide = zext i64 %bit to i256
  %arm = add i256 %x, %wide
  %result = select i1 %valid, i256 %arm, i256 123456789
  store i256 %result, ptr %p, align 8
  ret void
}

;--- main.c
#include <stdio.h>

void choose(unsigned long *p, unsigned long n);
volatile unsigned long seed = 5;

int main(void) {
  unsigned long x[] = {seed, seed, seed, seed};
  choose(x, 70);
  printf("result %lu\n", x[0]);
}
