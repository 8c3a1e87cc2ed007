target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @library()

define i32 @helper() {
  %result = call i32 @library()
  ret i32 %result
}

define i32 @main() !prof !0 {
  %result = call i32 @helper()
  ret i32 %result
}

!0 = !{!"function_entry_count", i64 250}
