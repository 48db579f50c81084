; In an unreachable block an instruction may use itself. The search for word moduli still ends.
;
; RUN: timeout 10 %opt -passes=modfold -S %s | FileCheck %s
; RUN: timeout 10 %opt -passes='default<O0>' -S %s | FileCheck %s
; CHECK: ret i32 %a

target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %a, i32 %b) {
  ret i32 %a
dead:
  %m = freeze i32 %m
  %p = mul i32 %a, %b
  %r = urem i32 %p, %m
  ret i32 %r
}
