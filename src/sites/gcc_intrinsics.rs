//! gcc gives an intrinsic's statements the place of its header, so only a remark says which line has its vectors.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::model::{CallCopy, LineCopy, UnitSites, Work};
use crate::remarks::decision::Width;

/// The vector's bits, and the operation.
static INTRINSIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^_mm(256|512)?_(\w+)_(?:p[sd]|ep[iu][0-9]+|si(?:128|256|512))$").expect("a fixed regex is valid")
});
const NO_ARITHMETIC: [&str; 6] = ["load", "store", "set", "cast", "undefined", "extract"];

pub fn add_lines(sites: &mut UnitSites) {
    let line = |call: &CallCopy| {
        let found = INTRINSIC.captures(&call.callee)?;
        let bits: u32 = found.get(1).map_or(Ok(128), |bits| bits.as_str().parse()).ok()?;
        let width = Some(Width::Bytes(bits / 8));
        NO_ARITHMETIC.iter().all(|word| !found[2].contains(word)).then(|| LineCopy {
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
