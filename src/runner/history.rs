//! How long each test took last time, and whether it failed, in lit's `.lit_test_times.txt` format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::outcome::Outcome;
use crate::suite::{Suite, Test};

const FILE_NAME: &str = ".lit_test_times.txt";

/// Seconds by test, negative for a failure.
type Times = HashMap<String, f64>;

#[derive(Default)]
pub struct History {
    /// By the suite's output folder.
    files: BTreeMap<PathBuf, (PathBuf, Times)>,
}

impl History {
    fn times(&mut self, suite: &Suite) -> &mut Times {
        if !self.files.contains_key(&suite.exec_root) {
            // A native suite keeps all that it writes under `Output`.
            let file = suite.exec_root.join(if suite.is_native() { "Output" } else { "" }).join(FILE_NAME);
            let times = read(&file).or_else(|| read(&suite.source_root.join(FILE_NAME))).unwrap_or_default();
            self.files.insert(suite.exec_root.clone(), (file, times));
        }
        &mut self.files.get_mut(&suite.exec_root).expect("just inserted").1
    }

    /// Negative if the test failed, and 0 if it has not run.
    pub fn seconds(&mut self, test: &Test) -> f64 {
        self.times(&test.suite).get(test.relative_name()).copied().unwrap_or(0.0)
    }

    pub fn note(&mut self, test: &Test, outcome: &Outcome) {
        if outcome.code.ran() && !test.name.contains('\n') {
            let seconds = outcome.elapsed.as_secs_f64().max(1e-6);
            self.times(&test.suite)
                .insert(test.relative_name().into(), if outcome.code.is_failure() { -seconds } else { seconds });
        }
    }

    /// The times only order later runs, so a folder that cannot be written is no error.
    pub fn save(&self) {
        for (file, times) in self.files.values().filter(|(_, times)| !times.is_empty()) {
            let mut text = String::new();
            times.iter().for_each(|(name, seconds)| _ = writeln!(text, "{seconds:.6e} {name}"));
            _ = file.parent().map(super::output_folders::create);
            _ = crate::os::replace_file(file, text.as_bytes());
        }
    }
}

/// Damaged lines are passed over.
fn read(file: &Path) -> Option<Times> {
    let entry = |line: &[u8]| {
        let (seconds, name) = line.to_str().ok()?.split_once(' ')?;
        Some((name.to_owned(), seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?))
    };
    Some(std::fs::read(file).ok()?.lines().filter_map(entry).collect())
}
