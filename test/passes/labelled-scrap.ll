; Folding a constant may cut a sum off from its region, after the region has got its strategy.
; The sum is then planned, though a division would cost less.
;
; RUN: %opt -passes=montgomery-reduction -S %s | FileCheck %s
; CHECK-NOT: call {{.*}} for montgomery
; CHECK: call {{.*}}modfold.sum montgomery
; CHECK-NOT: call {{.*}} for montgomery

define i256 @scrap(i256 %x, i256 %m) {
  %in = call i256 (...) @"modfold.enter for montgomery mod i256 i256 max 0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff limit open"(i256 %x, i256 %m)
  %square = call i256 (...) @"modfold.sum for montgomery 1*x0*x0 mod i256 max 0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff limit least"(i256 %in, i256 %m)
  %out = call i256 (...) @"modfold.leave for montgomery mod i256 max least limit least"(i256 %square, i256 %m)
  ret i256 %out
}

declare i256 @"modfold.enter for montgomery mod i256 i256 max 0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff limit open"(...)
declare i256 @"modfold.sum for montgomery 1*x0*x0 mod i256 max 0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff limit least"(...)
declare i256 @"modfold.leave for montgomery mod i256 max least limit least"(...)
