//! What gcc prints. It names no passes, so its remarks get those of the LLVM passes that do the same job.
//!
//! Only a pass's last word on a call or a loop is `passed` or `missed` here. Each step before it is an analysis.

use super::wording::{Wording, partial, wording};
use crate::remarks::passes::{INLINE, SLP, UNROLL, VECTORIZE};
use crate::remarks::record::Kind::{Analysis, Missed, Passed};

/// The passes that gcc's remarks are given. The last takes all that belong to none of the others.
pub const PASSES: [&str; 6] = [INLINE, VECTORIZE, SLP, UNROLL, "loop-distribute", "gcc"];

#[rustfmt::skip]
pub static WORDINGS: [Wording; 18] = [
    wording(Passed, INLINE, "", "Inlining {Callee}/{#} into {Caller}/{#}[ (always_inline)][.]"),
    wording(Passed, INLINE, "", "Inlined {Callee}/{#} into {Caller}/{#}[ {*}]"),
    wording(Missed, INLINE, "", "not inlinable: {Caller}/{#} -> {Callee}/{#}, {Reason}"),
    wording(Analysis, INLINE, "", "will not early inline: {Caller}/{#}[ ]->[ ]{Callee}/{#}, {Reason}"),
    wording(Analysis, INLINE, "", "Considering inline candidate {Callee}/{#}."),

    partial(Analysis, VECTORIZE, "", "epilogue loop vectorized using {*}"),
    partial(Passed, VECTORIZE, "Vectorized", "loop vectorized using [masked ]{#VectorBytes} byte vectors[ and unroll factor {#VectorizationFactor}]"),
    partial(Passed, VECTORIZE, "Vectorized", "loop vectorized using {*}"),
    wording(Missed, VECTORIZE, "", "couldn't vectorize loop"),
    wording(Analysis, VECTORIZE, "", "loop {*} for vectorization{*}"),
    wording(Analysis, VECTORIZE, "", "vectorized {#} loops in function."),
    partial(Passed, SLP, "", "basic block part vectorized{*}"),
    // The reader gives these to the loop vectorizer when they follow its miss.
    wording(Analysis, SLP, "", "not vectorized{*}"),
    wording(Analysis, SLP, "", "statement clobbers memory: {*}"),

    wording(Passed, UNROLL, "FullyUnrolled", "loop with {#UnrollCount} iterations completely unrolled{*}"),
    wording(Passed, UNROLL, "FullyUnrolled", "loop turned into non-loop{*}"),
    partial(Passed, UNROLL, "", "loop unrolled {*}"),
    partial(Passed, "loop-distribute", "", "Loop {*} distributed: {*}"),
];
