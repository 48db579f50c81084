; RUN: %opt -passes='print<secrecy>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

target triple = "x86_64-unknown-linux-gnu"

@kept = internal global i32 0

define internal i32 @reduce(i32 %x) {
; CHECK-LABEL: Secrecy in reduce:
; CHECK: %x: field
; CHECK: %r: field, taken
  %r = urem i32 %x, 251
  ret i32 %r
}

define void @multiply(i32 %a, i32 %b) {
; CHECK-LABEL: Secrecy in multiply:
; CHECK: %residue: field
  %product = mul i32 %a, %b
  %residue = call i32 @reduce(i32 %product)
  store i32 %residue, ptr @kept
  ret void
}

; The level follows a value through memory.
define i32 @round(i32 %by) {
; CHECK-LABEL: Secrecy in round:
; CHECK: %by: unmarked
; CHECK: %back: field
; CHECK: %high: field, taken
  %back = load i32, ptr @kept
  %high = udiv i32 %back, %by
  ret i32 %high
}

; A counter is public although its bound is not, so its square is no field's.
define void @probe(ptr %table, i32 %size) {
; CHECK-LABEL: Secrecy in probe:
; CHECK: %size: unmarked
; CHECK: %i: public
; CHECK: %slot: unmarked
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul i32 %i, %i
  %slot = urem i32 %square, %size
  %at = getelementptr i8, ptr %table, i32 %slot
  store i8 0, ptr %at
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %size
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
