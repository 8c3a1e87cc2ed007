; Arithmetic that the target must call a library for makes a function too costly.
; REQUIRES: arm-registered-target
; RUN: %inline -mtriple=arm-eabi %s 2>&1 | FileCheck %s --check-prefixes=SOFT-SINGLE,SOFT-DOUBLE,CHECK
; RUN: %inline -mtriple=arm-eabi -mattr=+vfp2,-fp64 %s 2>&1 | FileCheck %s --check-prefixes=HARD-SINGLE,SOFT-DOUBLE,CHECK
; RUN: %inline -mtriple=arm-eabi -mattr=+vfp2 %s 2>&1 | FileCheck %s --check-prefixes=HARD-SINGLE,HARD-DOUBLE,CHECK

; SOFT-DOUBLE-DAG: 'wide' not inlined into 'uses_wide' because too costly to inline (cost=[[#]], threshold=75)
; HARD-DOUBLE-DAG: 'wide' inlined into 'uses_wide' with (cost=<<-?[0-9]+>>, threshold=75)
; SOFT-SINGLE-DAG: 'narrow' not inlined into 'uses_narrow' because too costly to inline (cost=[[#]], threshold=75)
; HARD-SINGLE-DAG: 'narrow' inlined into 'uses_narrow' with (cost=<<-?[0-9]+>>, threshold=75)
; CHECK-DAG:       'emulated' not inlined into 'uses_emulated' because too costly to inline

define float @narrow(float %x) optsize {
  %a = fmul float %x, %x
  %b = fadd float %a, %x
  %c = fmul float %b, %a
  %d = fdiv float %c, %b
  %e = fsub float %d, %c
  ret float %e
}
define float @uses_narrow(float %x) optsize {
  %result = call float @narrow(float %x)
  ret float %result
}

define double @wide(double %x) optsize {
  %a = fmul double %x, %x
  %b = fadd double %a, %x
  %c = fmul double %b, %a
  %d = fdiv double %c, %b
  %e = fsub double %d, %c
  ret double %e
}
define double @uses_wide(double %x) optsize {
  %result = call double @wide(double %x)
  ret double %result
}

define float @emulated(float %x) optsize "use-soft-float"="true" "target-features"="+soft-float" {
  %a = fmul float %x, %x
  %b = fadd float %a, %x
  %c = fmul float %b, %a
  %d = fdiv float %c, %b
  %e = fsub float %d, %c
  ret float %e
}
define float @uses_emulated(float %x) optsize "use-soft-float"="true" "target-features"="+soft-float" {
  %result = call float @emulated(float %x)
  ret float %result
}
