use super::baseline;
use super::compare::compare;
use super::decisions::Decisions;
use crate::remarks::read_stream;

fn decisions(lines: &[&str]) -> Decisions {
    let mut decisions = Decisions::default();
    let text: String = lines.iter().map(|line| format!("remark: a.c:{line}\n")).collect();
    read_stream("", None, &mut text.as_bytes(), &mut |record| decisions.add(record)).unwrap();
    decisions.finish()
}

#[test]
fn only_a_lost_optimization_is_a_loss() {
    let (passed, other) =
        ("1:1: 'f' inlined into 'g' with (cost=1, threshold=9)", "2:1: 'h' is not inlined into 'g': incompatible GC");
    let lost = |new: &[&str]| compare(&decisions(&[passed, other]), &decisions(new)).map(|changes| changes.lost.len());
    assert_eq!(lost(&[other, "7:1: f inlined into g with (cost=3, threshold=9)", other]), Ok(0));
    assert_eq!(lost(&[other]), Ok(0));
    assert_eq!(lost(&[passed, "5:1: 'f' is not inlined into 'g': incompatible GC"]), Ok(0));
    assert_eq!(lost(&["5:1: 'f' is not inlined into 'g': incompatible GC"]), Ok(1));
    assert!(lost(&["3:1: 'k' inlined into 'g' with (cost=1, threshold=9)"]).is_err());
    let vectorized = decisions(&["1:1: vectorized loop (vectorization width: 4, interleaved count: 2)"]);
    assert_eq!(
        compare(&vectorized, &decisions(&["1:1: interleaved loop (interleaved count: 2)"])).unwrap().lost.len(),
        1
    );
}

#[test]
fn a_loss_shows_among_loops_that_share_a_place_or_a_count() {
    let (made, missed) = ("vectorized loop (vectorization width: 4, interleaved count: 2)", "loop not vectorized");
    let build = |loops: &str| {
        let line = |word: &str| format!("{}:1: {}", &word[1..], if word.starts_with('+') { made } else { missed });
        decisions(&loops.split(' ').map(line).collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>())
    };
    for (old, new, is_lost) in [
        ("+1 +1", "+1 -1", true),
        ("+1 -1", "-1", true),
        ("+1 +1 -1", "+1 -1 -1", true),
        ("+1 -2", "-1 +2", true),
        ("+1 -2", "+2 -3", false),
        ("+1", "+1 -2", false),
        ("+1 -1 +1 -1 +2 +2", "+5 -5 +6", false),
        ("-1", "+1 -1", false),
    ] {
        assert_eq!(!compare(&build(old), &build(new)).unwrap().lost.is_empty(), is_lost, "{old} to {new}");
    }
}

#[test]
fn a_function_stays_guarded_when_its_parameters_change() {
    let old = decisions(&["1:1: '_Z1fi' inlined into '_Z1gi' with (cost=1, threshold=9)"]);
    let lost = |new| compare(&old, &decisions(&[new])).map(|changes| (changes.lost.len(), changes.gained.len()));
    assert_eq!(lost("1:1: '_Z1fl' is not inlined into '_Z1gl': incompatible GC"), Ok((1, 0)));
    assert_eq!(lost("1:1: '_Z1fl' inlined into '_Z1gl' with (cost=1, threshold=9)"), Ok((0, 0)));
}

#[test]
fn a_baseline_of_version_1_opens_whole() {
    let stored = "# remarklit baseline 1\n# pass\tfunction\tcallee\toptimized\tmissed\ninline\tg\tf\t2\t1\nloop-vectorize\tg(int)\t-\t1\t0\n# end\n";
    assert_eq!(baseline::write(&baseline::read("file", &stored.replace('\n', "\r\n")).unwrap(), false), stored);
    assert!(baseline::read("file", stored.trim_end_matches("# end\n")).is_err());
}
