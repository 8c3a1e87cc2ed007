; Each call gets its own remark, with the cost that decided it.
; RUN: %inline %s 2>&1 | FileCheck %s --implicit-check-not=remark:

; CHECK:      remark: <unknown>:0:0: 'double' inlined into 'quadruple' with (cost=<<-?[0-9]+>>, threshold=[[#LIMIT:]])
; CHECK-NEXT: remark: <unknown>:0:0: 'double' inlined into 'quadruple' with (cost=<<-?[0-9]+>>, threshold=[[#LIMIT]])

define i32 @double(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define i32 @quadruple(i32 %x) {
  %twice = call i32 @double(i32 %x)
  %result = call i32 @double(i32 %twice)
  ret i32 %result
}
