//! What a comparison finds.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::terminal::shown_path;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    pub pass: String,
    pub function: Option<String>,
    pub callee: Option<String>,
    /// `FILE:LINE:COLUMN`, in the new build if it has a place there.
    pub location: Option<String>,
    pub reason: Option<String>,
    pub old_width: Option<String>,
    pub new_width: Option<String>,
    /// The copy that changed, where a site has several.
    pub copy: Option<String>,
    /// Whether the call is new, and does what was done in place.
    #[serde(skip)]
    pub is_new_call: bool,
    /// Whether it is a loop, or is written in one. That makes it the best example of a cause that has lost many sites.
    #[serde(skip)]
    pub is_in_loop: bool,
    /// How many more sites were lost to the same cause.
    pub others: usize,
}

impl Change {
    pub fn file_line_column(&self) -> Option<(&str, u32, u32)> {
        let (rest, column) = self.location.as_ref()?.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        Some((file, line.parse().ok()?, column.parse().ok()?))
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub lost: Vec<Change>,
    pub gained: Vec<Change>,
    /// The functions whose guarded sites were deleted, and are nowhere else.
    pub gone: BTreeSet<String>,
}

impl Changes {
    /// Turns paths below a project's root into paths that open from here.
    pub fn locate_in(&mut self, root: &Path) {
        for location in self.lost.iter_mut().chain(&mut self.gained).filter_map(|change| change.location.as_mut()) {
            *location = shown_path(root.join(&location));
        }
    }

    /// In order of place, with one entry for all the losses that have the same cause.
    pub fn new(mut lost: Vec<(Change, Option<String>)>, gained: Vec<Change>, gone: BTreeSet<String>) -> Self {
        lost.sort_by(|(a, _), (b, _)| {
            (!a.is_in_loop, a.file_line_column()).cmp(&(!b.is_in_loop, b.file_line_column()))
        });
        lost.dedup();
        let mut changes = Self { lost: Vec::new(), gained, gone };
        let mut first_with_cause = foldhash::HashMap::default();
        for (mut change, cause) in lost {
            if let Some(cause) = cause {
                let first = *first_with_cause.entry(cause.clone()).or_insert(changes.lost.len());
                if let Some(first) = changes.lost.get_mut(first) {
                    first.others += 1;
                    continue;
                }
                change.reason = Some(cause);
            }
            changes.lost.push(change);
        }
        changes.lost.sort_by(|a, b| a.file_line_column().cmp(&b.file_line_column()));
        changes
    }
}
