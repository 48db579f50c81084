; Valid IR that C rarely gives. It must come out valid and compile, and a second
; run of the pipeline must do no harm.
;
; RUN: %opt -modfold-strict=false -passes=modfold -S %s | FileCheck %s --implicit-check-not='@"modfold.'
; RUN: %opt -modfold-strict=false -passes=modfold,verify,modfold %s | llc -o /dev/null
; RUN: %opt -modfold-strict=false -passes='default<O2>,default<O2>' %s | llc -o /dev/null
; RUN: %opt -modfold-strict=false -passes=modfold-lower %s | llc -O0 -o /dev/null

target triple = "x86_64-unknown-linux-gnu"

declare i256 @source()
declare void @sink(i256)
declare i32 @personality(...)

; CHECK-LABEL: @undefined(
define void @undefined(i256 %a, i1 %c) {
  %product = mul i256 %a, undef
  %residue = urem i256 %product, 1000000000000000000000000000057
  %chosen = select i1 %c, i256 %residue, i256 poison
  %shifted = shl i256 %chosen, 300
  %other = urem i256 poison, 1000000000000000000000000000057
  %unknown = urem i256 %a, undef
  call void @sink(i256 %chosen)
  call void @sink(i256 %shifted)
  call void @sink(i256 %other)
  call void @sink(i256 %unknown)
  ret void
}

; CHECK-LABEL: @other_types_in_a_loop(
define void @other_types_in_a_loop(ptr %p, ptr %q, <2 x i64> %v, i64 %m, i64 %n) {
entry:
  %modulus = zext i64 %m to i128
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %x = load i64, ptr %at
  %wide = zext i64 %x to i128
  %square = mul i128 %wide, %wide
  %residue = urem i128 %square, %modulus
  %word = trunc i128 %residue to i64
  store i64 %word, ptr %at
  %squares = mul <2 x i64> %v, %v
  %other = getelementptr <2 x i64>, ptr %q, i64 %i
  store <2 x i64> %squares, ptr %other
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @by_zero_and_one(
define void @by_zero_and_one(i256 %a) {
  %r = urem i256 %a, 0
  %q = sdiv i256 %a, 0
  %one = urem i256 %a, 1
  %minus = srem i256 %a, -1
  %none = mul i256 %a, 0
  %known = mul i256 3, 5
  call void @sink(i256 %r)
  call void @sink(i256 %q)
  call void @sink(i256 %one)
  call void @sink(i256 %minus)
  call void @sink(i256 %none)
  call void @sink(i256 %known)
  ret void
}

; CHECK-LABEL: @vectors(
; CHECK: urem <2 x i256>
define i256 @vectors(<2 x i256> %a, i256 %b) {
  %sum = add i256 %b, %b
  %mixed = insertelement <2 x i256> %a, i256 %sum, i32 0
  %residues = urem <2 x i256> %mixed, %a
  %lane = extractelement <2 x i256> %residues, i32 1
  %bits = bitcast <2 x i256> %residues to i512
  %low = trunc i512 %bits to i256
  %result = sub i256 %lane, %low
  ret i256 %result
}

; CHECK-LABEL: @unreachable_cycle(
; CHECK-NOT: urem
define i256 @unreachable_cycle(i256 %a) {
entry:
  br label %exit
dead:
  %self = add i256 %residue, %self
  %residue = urem i256 %self, 1000000000000000000000000000057
  br i1 poison, label %dead, label %exit
exit:
  %result = phi i256 [ %a, %entry ], [ %residue, %dead ]
  ret i256 %result
}

; CHECK-LABEL: @irreducible(
; CHECK-NOT: urem
define i256 @irreducible(i256 %a, i32 %n) {
entry:
  %start = urem i256 %a, 1000000000000000000000000000057
  switch i32 %n, label %left [ i32 1, label %right
                               i32 2, label %right ]
left:
  %x = phi i256 [ %start, %entry ], [ %v, %right ]
  %square = mul i256 %x, %x
  %u = urem i256 %square, 1000000000000000000000000000057
  %done = icmp ult i256 %u, 1000
  br i1 %done, label %exit, label %right
right:
  %y = phi i256 [ %start, %entry ], [ %start, %entry ], [ %u, %left ]
  %next = add i256 %y, 1
  %v = urem i256 %next, 1000000000000000000000000000057
  switch i256 %v, label %left [ i256 5, label %exit ]
exit:
  %result = phi i256 [ %u, %left ], [ %v, %right ]
  ret i256 %result
}

; CHECK-LABEL: @invoke_into_phi(
; CHECK-NOT: urem
define i256 @invoke_into_phi(i256 %a) personality ptr @personality {
entry:
  %double = add i256 %a, %a
  %got = invoke i256 @source() to label %join unwind label %pad
pad:
  %kept = phi i256 [ %double, %entry ]
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %join
join:
  %x = phi i256 [ %got, %entry ], [ %kept, %pad ]
  %result = urem i256 %x, 1000000000000000000000000000057
  ret i256 %result
}

; CHECK-LABEL: @foreign_uses(
define double @foreign_uses(i256 %a, double %f, ptr %p) {
  %whole = fptoui double %f to i256
  %address = add i256 %whole, ptrtoint (ptr @sink to i256)
  %sum = add i256 %address, %a
  %at = getelementptr i8, ptr %p, i256 %sum
  %pair = insertvalue { i256, i8 } zeroinitializer, i256 %sum, 0
  store { i256, i8 } %pair, ptr %at
  %back = uitofp i256 %sum to double
  ret double %back
}
