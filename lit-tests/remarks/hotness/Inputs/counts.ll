declare void @elsewhere()

define i32 @small() !prof !20 {
  ret i32 1
}

define i32 @kept() noinline !prof !21 {
  ret i32 2
}

define i32 @busy() !prof !20 {
  %result = call i32 @small()
  call void @elsewhere()
  ret i32 %result
}

define i32 @idle() !prof !21 {
  %result = call i32 @kept()
  ret i32 %result
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"ProfileSummary", !1}
!1 = !{!2, !3, !4, !5, !6, !7, !8, !9}
!2 = !{!"ProfileFormat", !"InstrProf"}
!3 = !{!"TotalCount", i64 1004}
!4 = !{!"MaxCount", i64 500}
!5 = !{!"MaxInternalCount", i64 2}
!6 = !{!"MaxFunctionCount", i64 500}
!7 = !{!"NumCounts", i64 4}
!8 = !{!"NumFunctions", i64 4}
!9 = !{!"DetailedSummary", !10}
!10 = !{!11, !12}
!11 = !{i32 990000, i64 100, i32 2}
!12 = !{i32 999999, i64 2, i32 4}
!20 = !{!"function_entry_count", i64 500}
!21 = !{!"function_entry_count", i64 2}
