; RUN: %inline %s 2>&1 | FileCheck %s -DNEVER='because it should never be inlined (cost=never):'

declare void @keep(ptr)

; CHECK: large is recursive and allocates too much stack space. Cost is not fully computed
; CHECK-NEXT: 'large' not inlined into 'loops' [[NEVER]] recursive and allocates too much stack space
define void @large() {
  %buffer = alloca [8192 x i8]
  call void @keep(ptr %buffer)
  ret void
}

; CHECK: '[[SELF:[a-z]+]]' not inlined into '[[SELF]]' [[NEVER]] recursive{{$}}
define void @loops() {
  call void @large()
  call void @loops()
  ret void
}
