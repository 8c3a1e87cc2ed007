//! The passes that remarklit knows by name.

pub const INLINE: &str = "inline";
pub const VECTORIZE: &str = "loop-vectorize";
pub const SLP: &str = "slp-vectorizer";
pub const UNROLL: &str = "loop-unroll";

/// The one name for passes that do the same job. `None` for one that only shows the working of another's decision.
pub fn canonical(pass: &str) -> Option<&str> {
    match pass {
        "sample-profile-inline" | "always-inline" | "module-inline" => Some(INLINE),
        "inline-cost" => None,
        // `-annotate-inline-phase` gives names such as `main-cgscc-inline`.
        _ if ["-cgscc-inline", "-early-inline", "-always-inline", "-module-inline", "-sample-profile-inline"]
            .iter()
            .any(|ending| pass.ends_with(ending)) =>
        {
            Some(INLINE)
        }
        _ => Some(pass),
    }
}

/// Whether a pass remarks on every function, and says nothing about an optimization.
pub fn is_bookkeeping(pass: &str) -> bool {
    matches!(
        pass,
        "asm-printer"
            | "size-info"
            | "prologepilog"
            | "stack-frame-layout"
            | "annotation-remarks"
            | "regalloc"
            | "sdagisel"
            | "TTI"
    )
}
