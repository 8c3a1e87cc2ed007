//! Some operations are arithmetic in LLVM's IR, and become calls to the math library in machine code.

const ALWAYS_CALLS: [&str; 18] = [
    "pow", "exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "sincos", "tan", "asin", "acos", "atan",
    "atan2", "sinh", "cosh", "tanh",
];
const ROUNDING: [&str; 7] = ["floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"];
/// The x86 processors that compilers build for by default.
const OLD_X86: [&str; 4] = ["x86-64", "pentium4", "i686", "x86-64-v2"];

/// The C library's functions of numbers. Each also has a name that ends in `f`.
pub fn math_functions() -> impl Iterator<Item = &'static str> {
    ALWAYS_CALLS.into_iter().chain(ROUNDING).chain(["fma", "fmod", "hypot", "cbrt", "lround", "lrint"])
}

pub fn is_math_function(name: &str) -> bool {
    math_functions().any(|known| matches!(name.strip_prefix(known), Some("" | "f")))
}

/// The instructions that one function's processor lacks.
#[derive(Clone, Copy, Default)]
pub struct Lacking {
    fma: bool,
    rounding: bool,
}

impl Lacking {
    /// `features` are the ones that the function's attributes add to its processor's, such as `+avx,+fma`.
    pub fn of(processor: &str, features: &str) -> Self {
        let lacks = |wanted: &str| OLD_X86.contains(&processor) && !features.split(',').any(|has| has == wanted);
        Self { fma: lacks("+fma"), rounding: lacks("+sse4.1") && processor != "x86-64-v2" }
    }

    /// The function that an instruction calls in the end, if its text does not show a call to one.
    pub fn math_function(self, instruction: &str) -> Option<&'static str> {
        let (_, operation) = instruction.split_once(" = ")?;
        if operation.starts_with("frem ") {
            return Some("fmod");
        }
        let (intrinsic, _) = operation.split_once('@')?.1.strip_prefix("llvm.")?.split_once('.')?;
        let rounding = ROUNDING.into_iter().filter(|_| self.rounding);
        ALWAYS_CALLS.into_iter().chain(rounding).chain(self.fma.then_some("fma")).find(|name| *name == intrinsic)
    }
}

#[cfg(test)]
#[test]
fn an_intrinsic_is_a_call_where_the_processor_has_no_instruction() {
    let calls = |processor, features| {
        let call = |name| format!("%1 = tail call float @llvm.{name}.f32(float %0)");
        ["sin", "floor", "fma", "sqrt"].map(|name| Lacking::of(processor, features).math_function(&call(name)))
    };
    assert_eq!(calls("x86-64", "+sse2"), [Some("sin"), Some("floor"), Some("fma"), None]);
    assert_eq!(calls("x86-64", "+sse4.1"), [Some("sin"), None, Some("fma"), None]);
    assert_eq!(calls("haswell", ""), [Some("sin"), None, None, None]);
}
