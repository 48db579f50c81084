; Two users share the exit of a residue. One is in a loop that is seldom entered,
; and the other in the block before that loop. The exit must come before both.
;
; RUN: %opt -passes=modfold-prepare,modfold-lift,incomplete-reduction -S %s | FileCheck %s
; CHECK-LABEL: {{^}}between:
; CHECK:       modfold.leave
; CHECK:       and i128
; CHECK-LABEL: {{^}}second:

define i128 @run(i128 %start, i32 %n, ptr %out) {
entry:
  %first = urem i128 %start, 2305843009213693951
  br label %loop
loop:
  %x = phi i128 [ %first, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %square = mul i128 %x, %x
  %next = urem i128 %square, 2305843009213693951
  %i.next = add i32 %i, 1
  %again = icmp ne i32 %i.next, %n
  br i1 %again, label %loop, label %between
between:
  %odd = and i128 %next, 1
  br label %second
second:
  %j = phi i32 [ 0, %between ], [ %j.next, %second ]
  store volatile i128 %next, ptr %out
  %j.next = add i32 %j, 1
  %more = icmp ne i32 %j.next, %n
  br i1 %more, label %second, label %exit
exit:
  ret i128 %odd
}
