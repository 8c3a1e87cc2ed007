; alwaysinline beats any threshold, but not a body that cannot be inlined.
; RUN: %inline -inline-threshold=-1000 %s 2>&1 | FileCheck %s

; CHECK: 'forced' inlined into 'caller' with (cost=always): always inline attribute
; CHECK: 'jumps' not inlined into 'caller' because it should never be inlined (cost=never): contains indirect branches

define void @forced() alwaysinline {
  ret void
}

define void @jumps(ptr %target) alwaysinline {
  indirectbr ptr %target, [label %done]
done:
  ret void
}

define void @caller(ptr %target) {
  call void @forced()
  call void @jumps(ptr %target)
  ret void
}
