declare void @log(i32)

define void @chatty() {
  call void @log(i32 1)
  call void @log(i32 2)
  call void @log(i32 3)
  ret void
}

define void @caller() {
  call void @chatty()
  ret void
}
