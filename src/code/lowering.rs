//! Some operations are arithmetic in LLVM's IR, and become calls to the math library in machine code.

const ALWAYS_CALLS: [&str; 18] = [
    "pow", "exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "sincos", "tan", "asin", "acos", "atan",
    "atan2", "sinh", "cosh", "tanh",
];
const ROUNDING: [&str; 7] = ["floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"];
const SPLITTING: [&str; 2] = ["frexp", "modf"];
const ROUNDING_TO_INTEGERS: [&str; 2] = ["lround", "llround"];
/// The instructions that divide, with the functions that do so for 128 bits.
const WIDE_DIVISION: [(&str, &str); 4] =
    [("udiv", "__udivti3"), ("sdiv", "__divti3"), ("urem", "__umodti3"), ("srem", "__modti3")];
/// The x86 processors that compilers build for by default.
const OLD_X86: [&str; 4] = ["x86-64", "pentium4", "i686", "x86-64-v2"];

/// The C library's functions of numbers, and the compiler's. Most also have a name that ends in `f`.
pub fn math_functions() -> impl Iterator<Item = &'static str> {
    ALWAYS_CALLS.into_iter().chain(ROUNDING).chain(["fma", "fmod", "hypot", "cbrt", "lrint"]).chain(later_functions())
}

/// Those whose operations count as calls only since 0.11.
pub fn later_functions() -> impl Iterator<Item = &'static str> {
    let division = WIDE_DIVISION.map(|(_, function)| function);
    SPLITTING.into_iter().chain(ROUNDING_TO_INTEGERS).chain(["ldexp", "powi"]).chain(division)
}

pub fn is_math_function(name: &str) -> bool {
    math_functions().any(|known| matches!(name.strip_prefix(known), Some("" | "f")))
}

/// The instructions that one function's processor lacks.
#[derive(Clone, Copy, Default)]
pub struct Lacking {
    fma: bool,
    rounding: bool,
    /// Of halves away from zero, which no x86 processor has.
    rounding_to_integers: bool,
    scaling: bool,
}

impl Lacking {
    /// `features` are the ones that the function's attributes add to its processor's, such as `+avx,+fma`.
    pub fn of(processor: &str, features: &str) -> Self {
        let has = |wanted: &str| features.split(',').any(|feature| feature == wanted);
        let lacks = |wanted: &str| OLD_X86.contains(&processor) && !has(wanted);
        Self {
            fma: lacks("+fma"),
            rounding: lacks("+sse4.1") && processor != "x86-64-v2",
            rounding_to_integers: has("+x87"),
            scaling: !has("+avx512f") && !has("+sve"),
        }
    }

    /// The function that an instruction calls in the end, if its text does not show a call to one.
    pub fn math_function(self, instruction: &str) -> Option<&'static str> {
        let (_, operation) = instruction.split_once(" = ")?;
        if operation.starts_with("frem ") {
            return Some("fmod");
        }
        if let Some((_, function)) = WIDE_DIVISION.iter().find(|(opcode, _)| operation.starts_with(opcode)) {
            let divisor = operation.split_once(" i128 ")?.1.split(", ").nth(1)?;
            let is_expanded = divisor.parse().is_ok_and(|divisor| is_easy_divisor(divisor, operation.starts_with('s')));
            return (!is_expanded).then_some(function);
        }
        let (intrinsic, operands) = operation.split_once('@')?.1.strip_prefix("llvm.")?.split_once('.')?;
        let is_call = match intrinsic {
            "fma" => self.fma,
            "ldexp" => self.scaling,
            // A constant power is multiplied out.
            "powi" => operands.split_once(", i32 ").is_some_and(|(_, power)| power.contains('%')),
            _ if ROUNDING.contains(&intrinsic) => self.rounding,
            _ if ROUNDING_TO_INTEGERS.contains(&intrinsic) => self.rounding_to_integers,
            _ => ALWAYS_CALLS.contains(&intrinsic) || SPLITTING.contains(&intrinsic),
        };
        is_call.then(|| math_functions().find(|name| *name == intrinsic))?
    }
}

/// LLVM divides by a power of two with shifts, and unsigned numbers by a factor of 2^64 - 1 with sums of their halves.
fn is_easy_divisor(divisor: u128, is_signed: bool) -> bool {
    let odd_part = divisor.unbounded_shr(divisor.trailing_zeros());
    odd_part == 1 || (!is_signed && u128::from(u64::MAX).is_multiple_of(odd_part))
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

#[cfg(test)]
#[test]
fn some_operations_are_calls_only_for_some_operands_or_on_x86() {
    let call = |operation: &str| Lacking::of("haswell", "+avx2,+x87").math_function(&format!("%9 = {operation}"));
    assert_eq!(call("tail call double @llvm.powi.f64.i32(double %0, i32 %1), !dbg !4"), Some("powi"));
    assert_eq!(call("tail call double @llvm.powi.f64.i32(double %0, i32 3), !dbg !4"), None);
    assert_eq!(call("urem i128 %0, %1"), Some("__umodti3"));
    assert_eq!([call("urem i128 %0, 1000000007, !dbg !4"), call("urem i128 %0, 10")], [Some("__umodti3"), None]);
    assert_eq!([call("udiv exact i128 %0, 16, !dbg !4"), call("udiv i64 %0, %1")], [None, None]);
    let lround = "%1 = tail call i64 @llvm.lround.i64.f64(double %0)";
    assert_eq!(Lacking::of("haswell", "+x87").math_function(lround), Some("lround"));
    assert_eq!(Lacking::of("generic", "+neon").math_function(lround), None);
}
