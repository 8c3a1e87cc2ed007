module @example {
  "test.op"() : () -> ()
}
