; RUN: %inline %s 2>&1 | FileCheck %s -DNEVER='because it should never be inlined (cost=never):'

define void @plain() { ret void }

; CHECK-DAG: 'marked' not inlined into 'calls_marked' [[NEVER]] noinline function attribute
define void @marked() noinline { ret void }
define void @calls_marked() {
  call void @marked()
  ret void
}

; CHECK-DAG: 'plain' not inlined into 'marks_call' [[NEVER]] noinline call site attribute
define void @marks_call() {
  call void @plain() noinline
  ret void
}

; CHECK-DAG: 'plain' not inlined into 'unoptimized' [[NEVER]] optnone attribute
define void @unoptimized() noinline optnone {
  call void @plain()
  ret void
}

; CHECK-DAG: 'plain' not inlined into 'sanitized' [[NEVER]] conflicting attributes
define void @sanitized() sanitize_address {
  call void @plain()
  ret void
}

; CHECK-DAG: 'plain' not inlined into 'unprofiled' [[NEVER]] conflicting attributes
define void @unprofiled() noprofile {
  call void @plain()
  ret void
}

; CHECK-DAG: 'reads_null' not inlined into 'calls_reads_null' [[NEVER]] nullptr definitions incompatible
define void @reads_null() null_pointer_is_valid { ret void }
define void @calls_reads_null() {
  call void @reads_null()
  ret void
}

; CHECK-DAG: 'replaceable' not inlined into 'calls_replaceable' [[NEVER]] interposable
define weak void @replaceable() { ret void }
define void @calls_replaceable() {
  call void @replaceable()
  ret void
}

; CHECK-DAG: 'copies' not inlined into 'calls_copies' [[NEVER]] byval arguments without alloca address space
define void @copies(ptr addrspace(1) byval(i32) %value) { ret void }
define void @calls_copies(ptr addrspace(1) %value) {
  call void @copies(ptr addrspace(1) byval(i32) %value)
  ret void
}
