; One kernel from 1022 bits to 511. bench/instructions.py fills in its name.
declare i511 @"modfold.sum SPECIFICATION"(...)

define void @run(ptr %out, ptr %in) {
  %loaded = load i1024, ptr %in, align 8
  %product = trunc i1024 %loaded to i1022
  %residue = call i511 (...) @"modfold.sum SPECIFICATION"(i1022 %product)
  %result = zext i511 %residue to i512
  store i512 %result, ptr %out, align 8
  ret void
}
