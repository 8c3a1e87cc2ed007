; RUN: %inline %s 2>&1 | FileCheck %s -DNEVER='because it should never be inlined (cost=never):'

declare void @keep(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @barrier() noduplicate
@slot = global ptr null

; CHECK-DAG: forks has uninlinable pattern (exposes returns twice) and cost is not fully computed
; CHECK-DAG: 'forks' not inlined into 'caller' [[NEVER]] exposes returns twice
define void @forks() {
  call i32 @setjmp(ptr null)
  ret void
}

; CHECK-DAG: 'grows' not inlined into 'caller' [[NEVER]] dynamic alloca
define void @grows(i32 %size) {
  %buffer = alloca i8, i32 %size
  call void @keep(ptr %buffer)
  ret void
}

; CHECK-DAG: 'jumps' not inlined into 'caller' [[NEVER]] indirect branch
define void @jumps(ptr %target) {
  indirectbr ptr %target, [label %done]
done:
  ret void
}

; CHECK-DAG: 'escapes' not inlined into 'caller' [[NEVER]] uninlinable intrinsic
define void @escapes() {
  %local = alloca i32
  call void (...) @llvm.localescape(ptr %local)
  ret void
}

; CHECK-DAG: 'variadic' not inlined into 'caller' [[NEVER]] varargs
define void @variadic(...) {
  %list = alloca [24 x i8]
  call void @llvm.va_start(ptr %list)
  ret void
}

; CHECK-DAG: 'takes_label' not inlined into 'caller' [[NEVER]] blockaddress used outside of callbr
define void @takes_label() {
  br label %here
here:
  store ptr blockaddress(@takes_label, %here), ptr @slot
  ret void
}

; CHECK-DAG: 'waits' not inlined into 'caller' [[NEVER]] noduplicate
define void @waits() {
  call void @barrier()
  ret void
}

define void @caller(i32 %size, ptr %target) {
  call void @forks()
  call void @grows(i32 %size)
  call void @jumps(ptr %target)
  call void @escapes()
  call void (...) @variadic(i32 1)
  call void @takes_label()
  call void @waits()
  ret void
}
