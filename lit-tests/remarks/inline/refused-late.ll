; These pass the cost model, and fail when the body is about to be copied.
; RUN: %inline %s 2>&1 | FileCheck %s

declare void @may_throw()
declare i32 @first_personality(...)
declare i32 @second_personality(...)
declare i32 @__CxxFrameHandler3(...)
declare i32 @__C_specific_handler(...)

; CHECK-DAG: 'plain' is not inlined into 'bundles': unsupported operand bundle
define void @plain() { ret void }
define void @bundles() {
  call void @plain() [ "unknown"() ]
  ret void
}

; CHECK-DAG: 'collected' is not inlined into 'other_collector': incompatible GC
define void @collected() gc "shadow-stack" { ret void }
define void @other_collector() gc "erlang" {
  call void @collected()
  ret void
}

; CHECK-DAG: 'unwinds' is not inlined into 'unwinds_otherwise': incompatible personality
define void @unwinds() personality ptr @first_personality { ret void }
define void @unwinds_otherwise() personality ptr @second_personality {
  call void @unwinds()
  ret void
}

; CHECK-DAG: 'catches' is not inlined into 'cleans_up': catch in cleanup funclet
define void @catches() personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
done:
  ret void
}
define void @cleans_up() personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @catches() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}

; CHECK-DAG: 'guarded' is not inlined into 'finally': SEH in cleanup funclet
define void @guarded() personality ptr @__C_specific_handler {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
define void @finally() personality ptr @__C_specific_handler {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @guarded() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
