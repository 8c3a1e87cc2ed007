//! Which of the discovered tests run, and in what order.

use fancy_regex::Regex;

use super::history::History;
use crate::suite::Test;

/// Times below this are noise, and such tests run faster in the order of their names, folder by folder.
const QUICK_SECONDS: f64 = 0.001;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// By name
    Lexical,
    /// Shuffled
    Random,
    /// Tests that failed last time, then the slowest
    #[default]
    Smart,
}

#[derive(Default)]
pub struct Selection {
    pub filter: Option<Regex>,
    pub filter_out: Option<Regex>,
    pub only_failed: bool,
    /// This shard's number from 0, and how many there are.
    pub shard: Option<(usize, usize)>,
    pub order: Order,
    pub most: Option<usize>,
}

impl Selection {
    pub fn matching<'t>(&self, tests: &'t [Test], history: &mut History) -> Vec<&'t Test> {
        let matches = |regex: &Regex, test: &Test| regex.is_match(&test.name).unwrap_or(false);
        let wanted = |test: &&Test| {
            self.filter.as_ref().is_none_or(|regex| matches(regex, test))
                && !self.filter_out.as_ref().is_some_and(|regex| matches(regex, test))
                && (!self.only_failed || history.seconds(test) < 0.0)
        };
        tests.iter().filter(wanted).collect()
    }

    /// Shards are cut by name before any ordering, so machines with different histories still cover every test.
    pub fn arrange<'t>(&self, tests: Vec<&'t Test>, history: &mut History) -> Vec<&'t Test> {
        let (shard, shards) = self.shard.unwrap_or((0, 1));
        let mut tests: Vec<_> = tests.into_iter().skip(shard).step_by(shards).collect();
        match self.order {
            Order::Lexical => {}
            Order::Random => fastrand::shuffle(&mut tests),
            Order::Smart => tests.sort_by_cached_key(|test| {
                let seconds = history.seconds(test);
                (seconds >= 0.0, std::cmp::Reverse(seconds.abs().max(QUICK_SECONDS).to_bits()))
            }),
        }
        tests.truncate(self.most.unwrap_or(usize::MAX));
        tests
    }
}
