; RUN: %opt -passes=modfold-schedule -S %s | FileCheck %s --check-prefixes=CHECK,ON
; RUN: %opt -passes=modfold-schedule -modfold-schedule=false -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,OFF

declare i7 @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(...) memory(none) nounwind willreturn

; CHECK-LABEL: @two_chains(
; CHECK-NEXT: %a1 =
; ON-NEXT: %b1 =
; CHECK-NEXT: %odd =
; CHECK-NEXT: %a2 =
; OFF-NEXT: %b1 =
; CHECK-NEXT: %b2 =
define i7 @two_chains(i7 %a, i7 %b) {
  %a1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %a, i7 %a)
  %odd = or i7 %a1, 1
  %a2 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %odd, i7 %a)
  %b1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b, i7 %b)
  %b2 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b1, i7 %b)
  %r = xor i7 %a2, %b2
  ret i7 %r
}

; CHECK-LABEL: @nothing_crosses_a_store(
; CHECK: %a2 =
; CHECK-NEXT: store
; CHECK-NEXT: %b = load
; CHECK-NEXT: %b1 =
define i7 @nothing_crosses_a_store(i7 %a, ptr %p, ptr %q) {
  %a1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %a, i7 %a)
  %odd = or i7 %a1, 1
  %a2 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %odd, i7 %a)
  store i7 %a2, ptr %p
  %b = load i7, ptr %q
  %b1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b, i7 %b)
  %b2 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b1, i7 %b)
  %r = xor i7 %a2, %b2
  ret i7 %r
}

; CHECK-LABEL: @longest_first(
; OFF-NEXT: %a1 =
; CHECK-NEXT: %b1 =
; ON-NEXT: %a1 =
; CHECK-NEXT: %b2 =
define i7 @longest_first(i7 %a, i7 %b) {
  %a1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %a, i7 %a)
  %b1 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b, i7 %b)
  %b2 = call i7 (...) @"modfold.sum crandall 1*x0*x1 mod 127 max 127 127 limit 127"(i7 %b1, i7 %b)
  %r = xor i7 %a1, %b2
  ret i7 %r
}
