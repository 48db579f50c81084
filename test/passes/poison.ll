; No rewrite may make poison of a value that the source defines.
;
; RUN: %opt -passes=modfold-prepare -S %s | FileCheck %s
; RUN: %opt -passes=modfold -S %s | FileCheck %s --check-prefix=LANES

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The freeze is gone with the signed chain, so its inputs are frozen.
; CHECK-LABEL: @frozen_choice(
; CHECK: [[TAKES:%.*]] = freeze i1 %c
; CHECK-NOT: select i1 %c,
; CHECK: select i1 [[TAKES]], i256
define i256 @frozen_choice(i100 %a, i100 %b, i100 %m, i1 %c) {
  %x = sext i100 %a to i256
  %y = sext i100 %b to i256
  %n = sext i100 %m to i256
  %p = mul i256 %x, %y
  %r = srem i256 %p, %n
  %s = select i1 %c, i256 %r, i256 %x
  %f = freeze i256 %s
  ret i256 %f
}

; The kernel gives only the eight bits that are used, with zeros above them and not the sign.
; CHECK-LABEL: @signed_result(
; CHECK: call {{.*}}carryless
; CHECK-NOT: trunc nsw
; CHECK: ret i8
define i8 @signed_result(i8 %a, i8 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %r = phi i8 [ 0, %entry ], [ %r.next, %loop ]
  %x = phi i8 [ %a, %entry ], [ %x.next, %loop ]
  %y = phi i8 [ %b, %entry ], [ %y.next, %loop ]
  %bit = trunc i8 %y to i1
  %row = select i1 %bit, i8 %x, i8 0
  %r.next = xor i8 %r, %row
  %long = sext i8 %r.next to i32
  %top = icmp slt i8 %x, 0
  %tail = select i1 %top, i8 27, i8 0
  %twice = shl i8 %x, 1
  %x.next = xor i8 %twice, %tail
  %y.next = lshr i8 %y, 1
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i.next, 8
  br i1 %done, label %exit, label %loop
exit:
  %result = trunc nsw i32 %long to i8
  ret i8 %result
}

; The pointer is valid only if %c holds.
; CHECK-LABEL: @conditional_pointer(
; CHECK: br i1 %c
; CHECK: load i256
define i256 @conditional_pointer(ptr dereferenceable(8) align 8 %home, i256 %x, i1 %c) {
entry:
  %sum = add i256 %x, %x
  br i1 %c, label %then, label %exit
then:
  %p = load ptr, ptr %home, !dereferenceable !0, !align !1
  %y = load i256, ptr %p, align 8
  br label %exit
exit:
  %r = phi i256 [ %y, %then ], [ %sum, %entry ]
  ret i256 %r
}

; %b may be poison if %c is false. Each test for the lanes is frozen before they are joined.
; LANES-LABEL: @guarded(
; LANES: or i1
; LANES: [[SAFE:%.*]] = freeze i1
; LANES-NEXT: [[ALL:%.*]] = and i1 {{.*}}, [[SAFE]]
; LANES: br i1 [[ALL]], label %start
define void @guarded(ptr %a, ptr %b, i64 %n, i1 %c) "target-features"="+sse2,+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %to = getelementptr i16, ptr %a, i64 %i
  %x = load i16, ptr %to
  br i1 %c, label %then, label %latch
then:
  %from = getelementptr i16, ptr %b, i64 %i
  %y = load i16, ptr %from
  %x.wide = zext i16 %x to i32
  %y.wide = zext i16 %y to i32
  %product = mul i32 %x.wide, %y.wide
  %rest = urem i32 %product, 3329
  %z = trunc i32 %rest to i16
  store i16 %z, ptr %to
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{i64 32}
!1 = !{i64 8}
