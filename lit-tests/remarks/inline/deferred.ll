; Growing `middle` would keep it out of its own callers, so the inliner waits.
; RUN: %inline -inline-deferral %s 2>&1 | FileCheck %s

; CHECK: Not inlining. Cost of inlining 'leaf' increases the cost of inlining 'middle' in other contexts
; CHECK: 'middle' inlined into 'top'

declare void @work()

define void @leaf() {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define linkonce_odr void @middle() {
  call void @leaf()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define void @top() {
  call void @middle()
  ret void
}
