; RUN: %opt -passes='print<reduction-analysis>' -disable-output %s 2>&1 | FileCheck %s

; The modulus is 2^127 - 1 unless a test says otherwise.

; CHECK-LABEL: Reduction states of chain:
; CHECK-NEXT: %a: REDUCED(2^127 - 1)
; CHECK-NEXT: %unused: UNDEF
; CHECK-NEXT: %x: REDUCED(2^127 - 1)
; CHECK-NEXT: %square: REDUCED(2^127 - 1)
; CHECK-NEXT: %r: REDUCED(2^127 - 1)
; CHECK-NEXT: %twice: REDUCED(2^127 - 1)
; CHECK-NEXT: %sum: REDUCED(2^127 - 1)
; CHECK-NEXT: %difference: REDUCED(2^127 - 1)
; CHECK-NEXT: %s: NOTREDUCED
define i256 @chain(i127 %a, i127 %unused) {
  %x = zext i127 %a to i256
  %square = mul i256 %x, %x
  %r = urem i256 %square, u0x7fffffffffffffffffffffffffffffff
  %twice = shl i256 %r, 1
  %sum = add i256 %twice, u0x7fffffffffffffffffffffffffffffff
  %difference = sub i256 %sum, %x
  %s = urem i256 %difference, u0x7fffffffffffffffffffffffffffffff
  ret i256 %s
}

; The product's bits are what is reduced, so its factors must be exact.
; CHECK-LABEL: Reduction states of wrapping_product:
; CHECK: %r: NOTREDUCED
; CHECK-NEXT: %product: REDUCED
define i128 @wrapping_product(i128 %a) {
  %r = urem i128 %a, u0x7fffffffffffffffffffffffffffffff
  %product = mul nuw i128 %r, %r
  %s = urem i128 %product, u0x7fffffffffffffffffffffffffffffff
  ret i128 %s
}

; CHECK-LABEL: Reduction states of wrapping_difference:
; CHECK: %r: NOTREDUCED
define i256 @wrapping_difference(i256 %a, i128 %b) {
  %r = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %y = zext i128 %b to i256
  %sum = add i256 %r, u0x7fffffffffffffffffffffffffffffff
  %difference = sub i256 %sum, %y
  %s = urem i256 %difference, u0x7fffffffffffffffffffffffffffffff
  ret i256 %s
}

; CHECK-LABEL: Reduction states of truncations:
; CHECK: %kept: REDUCED
; CHECK: %cut: NOTREDUCED
define i127 @truncations(i256 %a, i256 %b, ptr %out) {
  %kept = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %whole = trunc i256 %kept to i127
  %r = urem i127 %whole, u0x7fffffffffffffffffffffffffffffff
  %cut = urem i256 %b, u0x7fffffffffffffffffffffffffffffff
  %part = trunc i256 %cut to i126
  %wide = zext i126 %part to i256
  %s = urem i256 %wide, u0x7fffffffffffffffffffffffffffffff
  store i256 %s, ptr %out
  ret i127 %r
}

; CHECK-LABEL: Reduction states of two_moduli:
; CHECK: %x: NOTREDUCED
; CHECK-NEXT: %square: NOTREDUCED
define i256 @two_moduli(i127 %a) {
  %x = zext i127 %a to i256
  %square = mul i256 %x, %x
  %r = urem i256 %square, u0x7fffffffffffffffffffffffffffffff
  %s = urem i256 %square, u0x1ffffffffffffffffffffff
  %both = xor i256 %r, %s
  ret i256 %both
}

; One comparison makes its own edge exact, and not the loop.
; CHECK-LABEL: Reduction states of loop:
; CHECK: %start: REDUCED
; CHECK-NEXT: %z: NOTREDUCED, recovered from its residue
; CHECK-NEXT: %square: REDUCED
; CHECK-NEXT: %next: REDUCED
define void @loop(i256 %a) {
entry:
  %start = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  br label %body
body:
  %z = phi i256 [ %start, %entry ], [ %next, %body ]
  %square = mul i256 %z, %z
  %next = urem i256 %square, u0x7fffffffffffffffffffffffffffffff
  %done = icmp eq i256 %z, 0
  br i1 %done, label %exit, label %body
exit:
  ret void
}

; CHECK-LABEL: Reduction states of masked_swap:
; CHECK: %x: REDUCED
; CHECK: %y: REDUCED
; CHECK: %first: REDUCED
; CHECK: %second: REDUCED
define i256 @masked_swap(i256 %a, i256 %b, i8 %byte) {
  %x = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %y = urem i256 %b, u0x7fffffffffffffffffffffffffffffff
  %bit = and i8 %byte, 1
  %wide = zext i8 %bit to i256
  %mask = sub i256 0, %wide
  %xor = xor i256 %x, %y
  %change = and i256 %xor, %mask
  %first = xor i256 %x, %change
  %second = xor i256 %y, %change
  %twice = shl i256 %first, 1
  %sum = add i256 %twice, %second
  %r = urem i256 %sum, u0x7fffffffffffffffffffffffffffffff
  ret i256 %r
}

; Negating a byte does not make a mask.
; CHECK-LABEL: Reduction states of not_a_swap:
; CHECK: %x: NOTREDUCED
; CHECK: %y: NOTREDUCED
define i256 @not_a_swap(i256 %a, i256 %b, i8 %byte) {
  %x = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %y = urem i256 %b, u0x7fffffffffffffffffffffffffffffff
  %wide = zext i8 %byte to i256
  %mask = sub i256 0, %wide
  %xor = xor i256 %x, %y
  %change = and i256 %xor, %mask
  %first = xor i256 %x, %change
  %r = urem i256 %first, u0x7fffffffffffffffffffffffffffffff
  ret i256 %r
}

; CHECK-LABEL: Reduction states of square_in_place:
; CHECK: %old: REDUCED
; CHECK: %new: REDUCED
define internal void @square_in_place(ptr %p) {
  %old = load i256, ptr %p
  %square = mul i256 %old, %old
  %new = urem i256 %square, u0x7fffffffffffffffffffffffffffffff
  store i256 %new, ptr %p
  ret void
}

declare void @observe(ptr)

; CHECK-LABEL: Reduction states of memory:
; CHECK: %private: REDUCED
; CHECK: %escapes: NOTREDUCED
; CHECK: %bytewise: NOTREDUCED
; CHECK: %volatile: NOTREDUCED
define i256 @memory(i256 %a, i64 %i, ptr %out) {
  %table = alloca [4 x i256]
  %seen = alloca i256
  %bytes = alloca i256
  %device = alloca i256
  %private = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %escapes = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %bytewise = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %volatile = urem i256 %a, u0x7fffffffffffffffffffffffffffffff
  %entry = getelementptr i256, ptr %table, i64 %i
  store i256 %private, ptr %entry
  store i256 %escapes, ptr %seen
  store i256 %bytewise, ptr %bytes
  store volatile i256 %volatile, ptr %device
  call void @square_in_place(ptr %entry)
  call void @observe(ptr %seen)
  %fifth = getelementptr i8, ptr %bytes, i64 4
  %byte = load i8, ptr %fifth
  store i8 %byte, ptr %out
  %w = load i256, ptr %table
  %x = load i256, ptr %seen
  %y = load i256, ptr %bytes
  %z = load i256, ptr %device
  %rw = urem i256 %w, u0x7fffffffffffffffffffffffffffffff
  %rx = urem i256 %x, u0x7fffffffffffffffffffffffffffffff
  %ry = urem i256 %y, u0x7fffffffffffffffffffffffffffffff
  %rz = urem i256 %z, u0x7fffffffffffffffffffffffffffffff
  %wx = add i256 %rw, %rx
  %yz = add i256 %ry, %rz
  %all = add i256 %wx, %yz
  ret i256 %all
}

; CHECK-LABEL: Reduction states of run_time:
; CHECK: %r: REDUCED(%m)
; CHECK: %difference: REDUCED(%m)
define i256 @run_time(i256 %a, i256 %b, i127 %m) {
  %n = zext i127 %m to i256
  %r = urem i256 %a, %n
  %s = urem i256 %b, %n
  %less = sub i256 %r, %s
  %difference = add i256 %less, %n
  %t = urem i256 %difference, %n
  ret i256 %t
}
