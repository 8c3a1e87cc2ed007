; A protected callee no longer blocks inlining; the caller stays unprotected.
; RUN: opt -passes=inline -pass-remarks=inline -S %s 2>&1 | FileCheck %s

; CHECK: 'protected' inlined into 'bare'
; CHECK: define void @bare() {

define void @protected() sspstrong { ret void }
define void @bare() {
  call void @protected()
  ret void
}
