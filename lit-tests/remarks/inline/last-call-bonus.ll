; The only call to an internal function earns a bonus, since the body can then be deleted.
; RUN: %inline %s 2>&1 | FileCheck %s

; CHECK: 'shared' inlined into 'main' with (cost=[[#%d,COST:]],
; CHECK: 'private' inlined into 'main' with (cost=[[#%d,COST-15000]],

define i32 @shared() {
  ret i32 1
}

define internal i32 @private() {
  ret i32 1
}

define i32 @main() {
  %a = call i32 @shared()
  %b = call i32 @private()
  %sum = add i32 %a, %b
  ret i32 %sum
}
