; One kernel from 1024 bits to 511. bench/instructions.py fills in its name.
declare i511 @"modfold.kernel SPECIFICATION"(...)

define void @run(ptr %out, ptr %in) {
  %product = load i1024, ptr %in, align 8
  %residue = call i511 (...) @"modfold.kernel SPECIFICATION"(i1024 %product)
  %result = zext i511 %residue to i512
  store i512 %result, ptr %out, align 8
  ret void
}
