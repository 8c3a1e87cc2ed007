//! The rows of a baseline that was made from remark files, in versions 1 and 2.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::counts::{Counted, Counts, StoredRow, kind_of};
use super::decisions::{Subject, Tally};
use crate::gate::row::row;
use crate::limits;
use crate::remarks::decision::Width;
use crate::remarks::passes::{INLINE, VECTORIZE};

const COLUMNS: &str = "\
# pass\tfunction\tcallee\teach site as optimized/missed, with its width\tremark file
# elsewhere\tpass\tcallee\tmisses in other functions
";
const ELSEWHERE: &str = "elsewhere";

pub fn write_rows(counts: &Counts) -> String {
    let mut rows: Vec<_> = counts.rows().collect();
    rows.par_sort_by_key(|row| row.subject);
    let mut text = COLUMNS.to_owned();
    for Counted { subject: Subject { pass, scope, target }, unit, sites } in &rows {
        let site = |site: &Tally| {
            format!(
                "{}/{}{}",
                site.made,
                site.missed,
                site.width.map(|width| format!(" at {width}")).unwrap_or_default()
            )
        };
        text += &row(&[pass, scope, target, &sites.iter().map(site).collect::<Vec<_>>().join(", "), unit]);
    }
    let kinds: BTreeSet<_> = rows.iter().map(|row| kind_of(&row.subject)).collect();
    let elsewhere = counts.other_misses(&|kind| kinds.contains(kind));
    text.extend(elsewhere.iter().map(|((pass, callee), count)| row(&[ELSEWHERE, pass, callee, &count.to_string()])));
    text
}

fn count(text: &str) -> Option<usize> {
    text.parse().ok().filter(|&count| count <= limits::BASELINE_SITES)
}

fn tally(text: &str) -> Option<Tally> {
    let (counts, width) = text
        .split_once(" at ")
        .map_or(Some((text, None)), |(counts, width)| Some((counts, Some(Width::parse(width)?))))?;
    let (made, missed) = counts.split_once('/')?;
    Some(Tally { made: count(made)?, missed: count(missed)?, width })
}

/// The error says what was expected.
pub fn read_row(counts: &mut Counts, fields: &[&str]) -> Result<(), String> {
    let Counts::Stored { rows, other_misses, is_version_1, has_all_passes } = counts else { return Ok(()) };
    let most = limits::BASELINE_SITES;
    let expected = || match is_version_1 {
        true => format!("a pass, a function, a callee and two counts up to {most}"),
        false => format!("a pass, a function, a callee, counts up to {most} and a remark file"),
    };
    let (subject, sites, unit) = match *fields {
        [ELSEWHERE, pass, callee, missed] => {
            other_misses.insert((pass.into(), callee.into()), count(missed).ok_or_else(expected)?);
            return Ok(());
        }
        [pass, scope, target, made, missed] if *is_version_1 => {
            ([pass, scope, target], tally(&format!("{made}/{missed}")).map(|all| vec![all]), "")
        }
        [pass, scope, target, sites, unit] => ([pass, scope, target], sites.split(", ").map(tally).collect(), unit),
        _ => return Err(expected()),
    };
    *has_all_passes |= ![INLINE, VECTORIZE].contains(&subject[0]);
    rows.push(StoredRow { subject: subject.map(String::from), unit: unit.into(), sites: sites.ok_or_else(expected)? });
    Ok(())
}
