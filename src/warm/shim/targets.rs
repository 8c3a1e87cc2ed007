//! A compiler begins by having each of LLVM's targets register its passes, which is much of a small call's time. That
//! is done only once, so a template can do it for all of its calls.

use core::ffi::CStr;

use crate::libc::{RTLD_DEFAULT, dlerror, dlsym};

/// In the order of a default build. The compiler itself initializes any other target.
const INITIALIZERS: [&CStr; 20] = [
    c"LLVMInitializeAArch64Target",
    c"LLVMInitializeAMDGPUTarget",
    c"LLVMInitializeARMTarget",
    c"LLVMInitializeAVRTarget",
    c"LLVMInitializeBPFTarget",
    c"LLVMInitializeHexagonTarget",
    c"LLVMInitializeLanaiTarget",
    c"LLVMInitializeLoongArchTarget",
    c"LLVMInitializeMipsTarget",
    c"LLVMInitializeMSP430Target",
    c"LLVMInitializeNVPTXTarget",
    c"LLVMInitializePowerPCTarget",
    c"LLVMInitializeRISCVTarget",
    c"LLVMInitializeSparcTarget",
    c"LLVMInitializeSPIRVTarget",
    c"LLVMInitializeSystemZTarget",
    c"LLVMInitializeVETarget",
    c"LLVMInitializeWebAssemblyTarget",
    c"LLVMInitializeX86Target",
    c"LLVMInitializeXCoreTarget",
];

/// The program's constructors must have run.
pub unsafe fn initialize() {
    // SAFETY: these are functions of LLVM's C interface, which take nothing and may be called again.
    unsafe {
        for name in INITIALIZERS {
            let initializer: Option<unsafe extern "C" fn()> = core::mem::transmute(dlsym(RTLD_DEFAULT, name.as_ptr()));
            initializer.into_iter().for_each(|initializer| initializer());
        }
        // A target that the build lacks must not leave an error for the tool to find.
        dlerror();
    }
}
