use std::sync::Arc;
use std::time::Duration;

use super::watchdog::Watchdog;
use super::{Code, History, Order, Outcome, Selection};
use crate::shell::Job;
use crate::suite::Test;

#[test]
fn xfail_turns_only_a_verdict() {
    for (code, expected) in [
        (Code::Pass, Code::Xpass),
        (Code::FlakyPass, Code::Xpass),
        (Code::Fail, Code::Xfail),
        (Code::Timeout, Code::Timeout),
        (Code::Unresolved, Code::Unresolved),
        (Code::Unsupported, Code::Unsupported),
    ] {
        assert_eq!(code.against_xfail(), expected);
    }
}

#[test]
fn shards_are_cut_by_name_and_then_ordered() {
    let tests = ["a", "b", "c", "d", "e"].map(Test::example);
    let mut history = History::default();
    history.note(&tests[2], &Outcome { code: Code::Pass, elapsed: Duration::from_secs(9), ..Outcome::default() });
    history.note(&tests[4], &Outcome { code: Code::Fail, ..Outcome::default() });
    for (selection, expected) in [
        (Selection::default(), "ecabd"),
        (Selection { order: Order::Lexical, most: Some(2), ..Selection::default() }, "ab"),
        (Selection { shard: Some((0, 2)), ..Selection::default() }, "eca"),
        (Selection { shard: Some((1, 2)), ..Selection::default() }, "bd"),
        (Selection { only_failed: true, ..Selection::default() }, "e"),
    ] {
        let chosen = selection.arrange(selection.matching(&tests, &mut history), &mut history);
        assert_eq!(chosen.iter().map(|test| test.relative_name()).collect::<String>(), expected);
    }
}

#[test]
fn a_test_times_out_by_the_time_that_patrols_report() {
    for (seconds, is_overdue) in [(&[60, 1][..], false), (&[0, 1, 1], true)] {
        let (watchdog, job) = (Watchdog::default(), Arc::new(Job::new(&Arc::default())));
        watchdog.watch(0, &job, Some(Duration::from_secs(2)));
        seconds.iter().for_each(|&elapsed| _ = watchdog.patrol(Duration::from_secs(elapsed), false));
        assert_eq!((job.cancel.is_requested(), watchdog.release(0)), (is_overdue, is_overdue));
    }
}
