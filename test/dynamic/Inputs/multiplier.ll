; The two IFMA instructions in plain IR, for processors that lack them.

define internal <8 x i64> @half(<8 x i64> %sum, <8 x i64> %a, <8 x i64> %b, <8 x i104> %shift) noinline {
  %a52 = trunc <8 x i64> %a to <8 x i52>
  %b52 = trunc <8 x i64> %b to <8 x i52>
  %x = zext <8 x i52> %a52 to <8 x i104>
  %y = zext <8 x i52> %b52 to <8 x i104>
  %product = mul <8 x i104> %x, %y
  %shifted = lshr <8 x i104> %product, %shift
  %half = trunc <8 x i104> %shifted to <8 x i52>
  %addend = zext <8 x i52> %half to <8 x i64>
  %result = add <8 x i64> %sum, %addend
  ret <8 x i64> %result
}

define internal <8 x i64> @vpmadd52l.uq.512(<8 x i64> %sum, <8 x i64> %a, <8 x i64> %b) {
  %result = call <8 x i64> @half(<8 x i64> %sum, <8 x i64> %a, <8 x i64> %b, <8 x i104> zeroinitializer)
  ret <8 x i64> %result
}

define internal <8 x i64> @vpmadd52h.uq.512(<8 x i64> %sum, <8 x i64> %a, <8 x i64> %b) {
  %result = call <8 x i64> @half(<8 x i64> %sum, <8 x i64> %a, <8 x i64> %b, <8 x i104> splat (i104 52))
  ret <8 x i64> %result
}
