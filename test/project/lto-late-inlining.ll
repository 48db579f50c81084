; A full link lowers first, and LLVM inlines after that. The choice must still lose its select.
;
; RUN: %opt -passes='modfold-link<O0>,inline,modfold-harden' -S %s | FileCheck %s
; CHECK-NOT: select i1
; CHECK: cmov
; CHECK-NOT: select i1

target triple = "x86_64-unknown-linux-gnu"

define internal void @step(ptr %p, i16 %k, i1 %c) {
  %a = load i16, ptr %p
  %x = zext i16 %a to i32
  %y = zext i16 %k to i32
  %product = mul i32 %x, %y
  %rest = urem i32 %product, 3329
  %b = trunc i32 %rest to i16
  %other = xor i16 %b, %k
  %chosen = select i1 %c, i16 %other, i16 %k
  store i16 %chosen, ptr %p
  ret void
}

define void @caller(ptr %p, i16 %k, i1 %c) {
  call void @step(ptr %p, i16 %k, i1 %c)
  ret void
}
