//! The copies of a loop that only gcc's remarks show.
//!
//! In its code, two copies in one function look like one. A loop is not found there at all if it was unrolled, if
//! all of its body was inlined, or if a macro wrote it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::model::{Host, LoopCopy, UnitSites};
use super::origin::remarked_loop;
use super::region::Region;
use super::unit_remarks::{LoopRemark, UnitRemarks};
use crate::remarks::decision::{Decision, Width};

pub fn add_from_remarks(remarks: &UnitRemarks, sites: &mut UnitSites) {
    let (mut by_site, mut in_code) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for remark in remarks.loops.get("").into_iter().flatten() {
        remark.site.iter().map(remarked_loop).for_each(|site| by_site.entry(site).or_default().push(remark));
    }
    sites.loops.drain(..).for_each(|copy| in_code.entry(copy.site.clone()).or_default().push(copy));
    let host = Host::remarked("", &sites.unit);
    for (site, remarks) in by_site {
        let copies = in_code.entry(site.clone()).or_default();
        if let Some(width) = copies.iter().rfind(|copy| copy.is_by_vectorizer).map(|copy| copy.width) {
            for is_made in [true, false] {
                let found = copies.iter().filter(|copy| copy.is_by_vectorizer == is_made).count();
                let further = remarks.iter().filter(|remark| remark.is_made == is_made).skip(found);
                copies.extend(further.map(|remark| copy_of(remark, &site, &host, width)));
            }
        } else if copies.is_empty() || remarks.iter().any(|remark| remark.is_made) {
            // The narrower loop for what is left over has a remark too, straight after its main loop's.
            let is_narrower = |main: &&LoopRemark, rest: &&LoopRemark| {
                main.is_made && rest.is_made && Width::is_narrower(stated_width(rest), stated_width(main))
            };
            let copy = |parts: &[&LoopRemark]| LoopCopy {
                is_unrolled: true,
                ..copy_of(parts[0], &site, &host, stated_width(parts[0]))
            };
            *copies = remarks.chunk_by(is_narrower).map(copy).collect();
        }
    }
    sites.loops = in_code.into_values().flatten().collect();
}

fn stated_width(remark: &LoopRemark) -> Option<Width> {
    Decision::of(&remark.record)?.width
}

fn copy_of(remark: &LoopRemark, site: &Region, host: &Arc<Host>, width: Option<Width>) -> LoopCopy {
    LoopCopy {
        site: site.clone(),
        host: Arc::clone(host),
        name: site.function_name(),
        outermost_call: None,
        width: width.filter(|_| remark.is_made),
        is_by_vectorizer: remark.is_made,
        has_vectors: remark.is_made,
        packed_width: None,
        is_unrolled: false,
        reason: (!remark.is_made).then(|| remark.reason.clone()),
        remark: Some(remark.record.clone()),
    }
}
