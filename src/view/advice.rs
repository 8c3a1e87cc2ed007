//! What to change, for the commonest reasons that LLVM gives. `lit-tests/remarks/opt-report/advice.test` follows each.

/// Pieces of a reason, and the advice for any of them.
const ADVICE: [(&[&str], &str); 10] = [
    (
        &["reorder floating-point operations"],
        "If the order of the sum does not matter, put `#pragma clang fp reassociate(on)` at the start of the block.",
    ),
    (
        &["cannot identify array bounds", "reorder memory operations"],
        "If the arrays never overlap, mark their pointers `restrict`.",
    ),
    (
        &["unsafe dependent memory operations"],
        "An iteration may read what another wrote. If it need not, write the results to a separate array.",
    ),
    (
        &["library call cannot be vectorized"],
        "Compile with `-fno-math-errno`, so that the call can become an instruction.",
    ),
    (&["call instruction cannot be vectorized"], "Let the call be inlined, or move it out of the loop."),
    (
        &["number of loop iterations", "uncountable", "early exit"],
        "Work out the number of iterations before the loop, in a local variable, and do not leave it early.",
    ),
    (&["definition is unavailable"], "If the callee is yours, define it in a header, or link with `-flto`."),
    (&["too costly to inline"], "Move the callee's rare paths to another function, or mark it `always_inline`."),
    (&["noinline function attribute"], "Remove `noinline` from the callee."),
    (
        &["clobbered by", "may invalidate its value"],
        "A store or a call may change this value. Copy it to a local variable first.",
    ),
];

pub fn advice(reason: &str) -> Option<&'static str> {
    ADVICE.iter().find(|(pieces, _)| pieces.iter().any(|piece| reason.contains(piece))).map(|(_, advice)| *advice)
}
