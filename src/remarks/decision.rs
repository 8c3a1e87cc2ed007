//! What the compiler decided. The gate, the views, `--update` and `lint` all ask here.

pub const INLINE: &str = "inline";
pub const VECTORIZE: &str = "loop-vectorize";
pub const SLP: &str = "slp-vectorizer";
pub const UNROLL: &str = "loop-unroll";
