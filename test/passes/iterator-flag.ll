; An iterator that ends with a null pointer, as Rust's do, does not hide its loop's length.
;
; RUN: %opt -passes='default<O2>' -pass-remarks=modfold -disable-output %s 2>&1 | FileCheck %s
; CHECK: this loop runs in 8 lanes

target triple = "x86_64-unknown-linux-gnu"

define internal ptr @next(ptr %array, ptr %position, i64 %length) #0 {
entry:
  %index = load i64, ptr %position
  %more = icmp ult i64 %index, %length
  br i1 %more, label %step, label %end
step:
  %after = add nuw i64 %index, 1
  store i64 %after, ptr %position
  ret ptr %array
end:
  ret ptr null
}

define void @square(ptr nonnull %array, i64 %length) #0 {
entry:
  %position = alloca i64
  store i64 0, ptr %position
  br label %loop
loop:
  %index = load i64, ptr %position
  %found = call ptr @next(ptr %array, ptr %position, i64 %length)
  %ended = icmp eq ptr %found, null
  %tag = select i1 %ended, i64 0, i64 1
  %some = trunc nuw i64 %tag to i1
  br i1 %some, label %body, label %done
body:
  %element = getelementptr inbounds i32, ptr %found, i64 %index
  %word = load i32, ptr %element
  %x = zext i32 %word to i64
  %product = mul nuw i64 %x, %x
  %residue = urem i64 %product, 2013265921
  %short = trunc i64 %residue to i32
  store i32 %short, ptr %element
  br label %loop
done:
  ret void
}

attributes #0 = { "target-features"="+sse2,+avx2" }
