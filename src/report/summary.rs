//! What is printed after the last test.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::time::Duration;

use owo_colors::OwoColorize;

use super::console::style_of;
use super::verdict::Verdict;
use crate::runner::Code;
use crate::suite::install_hint;
use crate::suite::script::condition::Condition;

pub struct Summary<'a> {
    /// In order of name.
    pub verdicts: &'a [Verdict<'a>],
    pub elapsed: Duration,
    /// Results whose tests are listed though they are not failures.
    pub listed: &'a [Code],
    pub terse: bool,
    pub relative_paths: bool,
    /// How many of the slowest tests to show.
    pub slowest: Option<usize>,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.slowest.map_or(Ok(()), |count| self.times(count, f))?;
        let mut groups: BTreeMap<Code, Vec<&Verdict>> = BTreeMap::new();
        self.verdicts.iter().for_each(|verdict| groups.entry(verdict.code).or_default().push(verdict));
        for (code, group) in groups.iter().filter(|(code, _)| code.is_failure() || self.listed.contains(code)) {
            writeln!(f, "{}\n{} Tests ({}):", "*".repeat(20), code.label(), group.len())?;
            for verdict in group {
                writeln!(
                    f,
                    "  {}",
                    if self.relative_paths {
                        crate::terminal::shown_path(verdict.test.source())
                    } else {
                        verdict.name()
                    }
                )?;
            }
            writeln!(f)?;
        }
        if !self.terse {
            writeln!(f, "\nTesting Time: {:.2}s", self.elapsed.as_secs_f64())?;
        }
        writeln!(f, "\nTotal Discovered Tests: {}", self.verdicts.len())?;
        groups.retain(|code, _| code.is_failure() || !self.terse);
        let label_width = groups.keys().map(|code| code.label().len()).max().unwrap_or(0);
        let count_width = groups.values().map(|group| group.len().to_string().len()).max().unwrap_or(0);
        for (code, group) in &groups {
            let (label, share) =
                (format!("{:label_width$}", code.label()), 100.0 * group.len() as f64 / self.verdicts.len() as f64);
            writeln!(f, "  {}: {:count_width$} ({share:.2}%)", label.style(style_of(*code)), group.len())?;
        }
        self.missing_tools(f)
    }
}

impl Summary<'_> {
    fn times(&self, count: usize, f: &mut fmt::Formatter) -> fmt::Result {
        const BUCKETS: usize = 10;
        const BAR: usize = 40;
        let mut timed: Vec<_> = self.verdicts.iter().filter(|verdict| verdict.code.ran()).collect();
        timed.sort_by_key(|verdict| std::cmp::Reverse(verdict.elapsed));
        let Some(step) = timed.first().map(|slowest| slowest.elapsed.as_secs_f64() / BUCKETS as f64) else {
            return Ok(());
        };
        let rule = "-".repeat(74);
        writeln!(f, "Slowest Tests ({} of {}):\n{rule}", count.min(timed.len()), timed.len())?;
        timed
            .iter()
            .take(count)
            .try_for_each(|verdict| writeln!(f, "{:.2}s: {}", verdict.elapsed.as_secs_f64(), verdict.name()))?;
        writeln!(f, "\nTest Times ({}):\n{rule}", timed.len())?;
        let mut counts = [0; BUCKETS];
        timed
            .iter()
            .for_each(|verdict| counts[((verdict.elapsed.as_secs_f64() / step) as usize).min(BUCKETS - 1)] += 1);
        for (bucket, count) in counts.iter().enumerate().rev() {
            let (from, bar) = (step * bucket as f64, "*".repeat(BAR * count / timed.len()));
            writeln!(f, "[{from:.3}s,{:.3}s) :: [{bar:BAR$}] :: [{count}/{}]", from + step, timed.len())?;
        }
        writeln!(f, "{rule}")
    }

    /// Says what native suites' unsupported tests lack, and where to get it.
    fn missing_tools(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut counts, mut packages) = (BTreeMap::<&str, usize>::new(), BTreeSet::new());
        for verdict in self.verdicts.iter().filter(|verdict| verdict.test.suite.is_native()) {
            for text in &verdict.missing_features {
                *counts.entry(text).or_default() += 1;
                let Ok(condition) = Condition::parse(text) else { continue };
                packages.extend(
                    condition
                        .names()
                        .into_iter()
                        .filter(|name| !verdict.test.config.features.has(name))
                        .filter_map(install_hint),
                );
            }
        }
        if !counts.is_empty() {
            let missing: Vec<_> = counts.iter().map(|(feature, tests)| format!("{feature} ({tests})")).collect();
            writeln!(f, "\nMissing features, with the tests that need each: {}", missing.join(", "))?;
        }
        if !packages.is_empty() {
            writeln!(f, "On Debian or Ubuntu: apt-get install {}", Vec::from_iter(packages).join(" "))?;
            writeln!(f, "Elsewhere, install LLVM with Homebrew or conda, or name its folder with --llvm-bindir.")?;
        }
        Ok(())
    }
}
