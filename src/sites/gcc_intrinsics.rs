//! gcc gives an intrinsic's statements the place of its header, so only a remark says which line has its vectors.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::model::{CallCopy, LineCopy, UnitSites, Work};
use crate::code::Code;
use crate::remarks::decision::Width;

static X86: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^_mm(?<bits>256|512)?_(?<operation>\w+)_(?:p[sd]|ep[iu][0-9]+|si(?:128|256|512))$")
        .expect("a fixed regex is valid")
});
static NEON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^v(?<operation>[a-z0-9]+?)(?<full>q)?(?:_[a-z0-9]+)*_[supf](?:8|16|32|64)$")
        .expect("a fixed regex is valid")
});
const X86_MOVES: [&str; 6] = ["load", "store", "set", "cast", "undefined", "extract"];
const NEON_MOVES: [&str; 9] = ["ld", "st", "dup", "mov_", "get", "set", "reinterpret", "combine", "create"];

/// `None` for an intrinsic that does no arithmetic, and for any other function.
fn arithmetic_width(name: &str) -> Option<Width> {
    let (bits, is_move) = if let Some(found) = X86.captures(name) {
        let bits = found.name("bits").map_or(Ok(128), |bits| bits.as_str().parse()).ok()?;
        (bits, X86_MOVES.iter().any(|word| found["operation"].contains(word)))
    } else {
        let found = NEON.captures(name)?;
        let operation = format!("{}_", &found["operation"]);
        (if found.name("full").is_some() { 128 } else { 64 }, NEON_MOVES.iter().any(|word| operation.starts_with(word)))
    };
    (!is_move).then_some(Width::Bytes(bits / 8))
}

pub fn add_lines(sites: &mut UnitSites, code: &Code) {
    // A project's own function may have a name like NEON's.
    let has_neon = code.files.iter().any(|file| file.ends_with("arm_neon.h"));
    let line = |call: &CallCopy| {
        let width = Some(arithmetic_width(&call.callee).filter(|_| has_neon || call.callee.starts_with('_'))?);
        Some(LineCopy {
            site: call.site.line(),
            host: Arc::clone(&call.host),
            is_in_loop: false,
            is_in_vector_loop: false,
            has_arithmetic: true,
            width,
            work: Work::default().with(width),
            stores: Work::default(),
        })
    };
    sites.lines.extend(sites.calls.iter().filter(|call| call.is_inlined).filter_map(line));
}
