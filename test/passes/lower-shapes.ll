; RUN: %opt -passes=modfold-lower -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @odd_width(
; CHECK-NOT: i130
; CHECK: load i8, ptr {{.*}}, align 8
; CHECK-NOT: i130
; CHECK: store i8
; CHECK-NEXT: ret void
define void @odd_width(ptr %p) {
  %a = load i130, ptr %p, align 8
  %b = add i130 %a, %a
  store i130 %b, ptr %p, align 8
  ret void
}

; CHECK-LABEL: @special_accesses(
; CHECK: load volatile i256
; CHECK: load atomic i128
; CHECK-NOT: add i256
; CHECK: store volatile i256
define void @special_accesses(ptr %p, ptr %q) {
  %a = load volatile i256, ptr %p
  %b = load atomic i128, ptr %q acquire, align 16
  %c = zext i128 %b to i256
  %d = add i256 %a, %c
  store volatile i256 %d, ptr %p
  ret void
}

; One bit of a scalar needs one word.
; CHECK-LABEL: @scalar_bit(
; CHECK-NOT: {{fshr|select|alloca}}
; CHECK: lshr i64
; CHECK-NOT: {{fshr|select|lshr}}
; CHECK: ret i32
define i32 @scalar_bit(ptr %p, i32 %t) {
  %k = load i256, ptr %p
  %amount = zext i32 %t to i256
  %moved = lshr i256 %k, %amount
  %bit = and i256 %moved, 1
  %result = trunc i256 %bit to i32
  ret i32 %result
}

; CHECK-LABEL: @two_words(
; CHECK: mul i128
; CHECK: add i128
define i128 @two_words(i128 %a, i128 %b) {
  %product = mul i128 %a, %b
  %sum = add i128 %product, %a
  ret i128 %sum
}

; CHECK-LABEL: @scan(
; CHECK-COUNT-2: phi <2 x i64>
; CHECK-NOT: select
; CHECK-COUNT-2: store <2 x i64>
define void @scan(ptr %table, i64 %index, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i256 [ 0, %entry ], [ %kept, %loop ]
  %at = getelementptr i256, ptr %table, i64 %i
  %value = load i256, ptr %at
  %hit = icmp eq i64 %i, %index
  %kept = select i1 %hit, i256 %value, i256 %found
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %exit
exit:
  store i256 %kept, ptr %out
  ret void
}

; Products in a row share one function, and hand each other their slots.
; CHECK-LABEL: @chain(
; CHECK: call void @[[PRODUCT:modfold_plain[.0-9]*]](ptr [[FIRST:%[a-z0-9]+]],
; CHECK-NEXT: call void @[[PRODUCT]](ptr {{%[a-z0-9]+}}, ptr [[FIRST]],
define i512 @chain(i512 %a, ptr %p) {
  %b = load i512, ptr %p
  %x = mul i512 %a, %b
  %y = mul i512 %x, %b
  ret i512 %y
}

; CHECK-LABEL: @hot(
; CHECK-NOT: @modfold_
; CHECK: br i1 {{.*}}, !llvm.loop ![[LOOP:[0-9]+]]
define i384 @hot(i384 %a, i384 %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i384 [ %a, %entry ], [ %z, %loop ]
  %y = mul i384 %x, %b
  %z = mul i384 %y, %x
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i384 %z
}

; CHECK-LABEL: @small(
; CHECK: call void @[[PRODUCT]](
define i512 @small(i512 %a, i512 %b) optsize {
  %x = mul i512 %a, %b
  ret i512 %x
}

; CHECK: define internal void @[[PRODUCT]](
; CHECK-NOT: define
; CHECK: ![[LOOP]] = distinct !{![[LOOP]], ![[DISABLE:[0-9]+]]}
; CHECK: ![[DISABLE]] = !{!"llvm.loop.unroll.disable"}
