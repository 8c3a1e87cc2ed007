; "high cost" shows only as an attribute, since asking for remarks makes the inliner compute the whole cost.
; RUN: opt -passes=inline -inline-threshold=-100 -inline-remark-attribute -S %s | FileCheck %s

; CHECK: call void @empty() [[ATTRIBUTES:#[0-9]+]]
; CHECK: attributes [[ATTRIBUTES]] = { "inline-remark"="(cost=never): high cost" }

define void @empty() { ret void }
define void @caller() {
  call void @empty()
  ret void
}
