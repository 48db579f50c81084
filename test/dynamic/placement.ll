; RUN: %opt -passes=modfold-lower -S %s | FileCheck %s --implicit-check-not='{{ [us](div|rem) }}' --implicit-check-not='mod i'

target triple = "x86_64-linux-gnu"

; CHECK-LABEL: @invariant_divisor(
; CHECK: call void @modfold_prepare_1x4(
; CHECK: outer:
; CHECK-NOT: @modfold_prepare
; CHECK: inner:
; CHECK-NOT: @modfold_prepare
; CHECK: call void @modfold_divide_1x4
define void @invariant_divisor(ptr %p, i256 %m) {
  br label %outer
outer:
  br label %inner
inner:
  %x = load volatile i512, ptr %p
  %wide = zext i256 %m to i512
  %r = urem i512 %x, %wide
  store volatile i512 %r, ptr %p
  %again = load volatile i1, ptr %p
  br i1 %again, label %inner, label %outer
}

; CHECK-LABEL: @divisor_of_the_outer_loop(
; CHECK: outer:
; CHECK: load i64
; CHECK: call void @modfold_prepare_1x4(
; CHECK: inner:
; CHECK-NOT: @modfold_prepare
; CHECK: call void @modfold_divide_1x4
define void @divisor_of_the_outer_loop(ptr %p) {
  br label %outer
outer:
  %m = load i256, ptr %p
  br label %inner
inner:
  %x = load volatile i256, ptr %p
  %r = urem i256 %x, %m
  store volatile i256 %r, ptr %p
  %again = load volatile i1, ptr %p
  br i1 %again, label %inner, label %outer
}

; CHECK-LABEL: @quotient_and_remainder(
; CHECK: call void @modfold_divide_1x4
; CHECK-NOT: @modfold_divide
; CHECK: ret
define i256 @quotient_and_remainder(i256 %x, i256 %m) {
  %r = srem i256 %x, %m
  %q = sdiv i256 %x, %m
  %both = xor i256 %q, %r
  ret i256 %both
}

; CHECK-LABEL: @neither_dominates(
; CHECK: call void @modfold_prepare_1x4(
; CHECK-NOT: @modfold_prepare
; CHECK: call void @modfold_divide_1x4
; CHECK-NOT: @modfold_prepare
; CHECK: call void @modfold_divide_1x4
define i256 @neither_dominates(i256 %x, i256 %m, i1 %which) {
  br i1 %which, label %left, label %right
left:
  %r = urem i256 %x, %m
  ret i256 %r
right:
  %q = udiv i256 %x, %m
  ret i256 %q
}

; Known zeros leave two words by one, which needs no helper.
; CHECK-LABEL: @leading_zeros(
; CHECK-NOT: call void
; CHECK: ret
define i1024 @leading_zeros(i1024 %x, i1024 %m) {
  %short = lshr i1024 %x, 900
  %word = and i1024 %m, 65535
  %r = urem i1024 %short, %word
  ret i1024 %r
}

; The product goes to the division without a copy.
; CHECK-LABEL: @large(
; CHECK: call void @modfold_product_4x8(ptr [[PRODUCT:%[a-z0-9]+]],
; CHECK: call void @modfold_divide_4x8{{[.0-9]*}}(ptr %{{[a-z0-9]+}}, ptr [[PRODUCT]],
define i2048 @large(i2048 %a, i2048 %b, i2048 %m) {
  %x = zext i2048 %a to i4096
  %y = zext i2048 %b to i4096
  %wide = zext i2048 %m to i4096
  %p = mul i4096 %x, %y
  %r = urem i4096 %p, %wide
  %short = trunc i4096 %r to i2048
  ret i2048 %short
}

; CHECK-LABEL: @power(
; CHECK: call void @modfold_prepare_4x8(
; CHECK: call void @modfold_radix_4x8(
; CHECK: call void @modfold_modmultiply_4x8(
; CHECK: loop:
; CHECK-NOT: call void @modfold
; CHECK: call void @modfold_modsquare_4x8(ptr [[SQUARE:%[a-z0-9]+]],
; CHECK: call void @modfold_modmultiply_4x8({{.*}}, ptr [[SQUARE]],
define void @power(ptr %p, i2048 %base, i2048 %m) {
  br label %loop
loop:
  %r = phi i2048 [ 0, %0 ], [ %next, %loop ]
  %b = call i2048 (...) @"modfold.sum montgomery 1*x0*R mod i2048 max least limit least@1"(i2048 %base, i2048 %m)
  %square = call i2048 (...) @"modfold.sum montgomery 1*x0*x0/R mod i2048 max least@1 limit least@1"(i2048 %r, i2048 %m)
  %next = call i2048 (...) @"modfold.sum montgomery 1*x0*x1/R mod i2048 max least@1 least@1 limit least@1"(i2048 %square, i2048 %b, i2048 %m)
  br label %loop
}

; CHECK-LABEL: @constant_modulus(
; CHECK-NOT: {{@modfold_(prepare|radix)}}
; CHECK: call void @modfold_modmultiply_4x8(ptr %{{[a-z0-9]+}}, ptr @modfold_constant{{[.0-9]*}}, ptr @modfold_constant
define i2048 @constant_modulus(i2048 %x) {
  %r = call i2048 (...) @"modfold.sum montgomery 1*x0*R mod i2048 max least limit least@1"(i2048 %x, i2048 -1557)
  ret i2048 %r
}

; CHECK-LABEL: @odd_inputs(
define i256 @odd_inputs(i256 %x) {
  %zero = urem i256 %x, 0
  %undefined = sdiv i256 %zero, undef
  %poisoned = udiv i256 poison, %undefined
  ret i256 %poisoned
unreachable:
  %self = urem i256 %self, %self
  br label %unreachable
}

declare i2048 @"modfold.sum montgomery 1*x0*R mod i2048 max least limit least@1"(...) memory(none)
declare i2048 @"modfold.sum montgomery 1*x0*x1/R mod i2048 max least@1 least@1 limit least@1"(...) memory(none)
declare i2048 @"modfold.sum montgomery 1*x0*x0/R mod i2048 max least@1 limit least@1"(...) memory(none)
