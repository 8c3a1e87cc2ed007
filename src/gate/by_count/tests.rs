use super::{Counts, Decisions, UnitReader};
use crate::gate::Changes;
use crate::gate::baseline::Baseline;
use crate::remarks::read_stream;

fn decisions(lines: &[&str]) -> Decisions {
    let mut reader = UnitReader::default();
    let text: String = lines.iter().map(|line| format!("remark: a.c:{line}\n")).collect();
    read_stream("", None, &mut text.as_bytes(), &mut |record| reader.add(record)).unwrap();
    Decisions::new(vec![reader])
}

fn stored(text: &str) -> Counts {
    let Ok(Baseline::Counts(counts)) = Baseline::read("file", text) else { panic!("{text}") };
    counts
}

/// Also checks that the old build's baseline gives the same changes.
fn compare(old: &[&str], new: &[&str]) -> Result<Changes, String> {
    let build = || Counts::Build { decisions: decisions(old), has_all_passes: false };
    let sides = [build(), stored(&Baseline::Counts(build()).write())];
    let [direct, by_baseline] =
        sides.map(|old| super::compare(&old, &decisions(new)).map_err(|error| error.to_string()));
    assert_eq!(format!("{direct:?}"), format!("{by_baseline:?}"));
    direct
}

#[test]
fn only_a_lost_optimization_is_a_loss() {
    let (passed, other) =
        ("1:1: 'f' inlined into 'g' with (cost=1, threshold=9)", "2:1: 'h' is not inlined into 'g': incompatible GC");
    let lost = |new: &[&str]| compare(&[passed, other], new).map(|changes| changes.lost.len());
    assert_eq!(lost(&[other, "7:1: f inlined into g with (cost=3, threshold=9)", other]), Ok(0));
    assert_eq!(lost(&[other]), Ok(0));
    assert_eq!(lost(&[passed, "5:1: 'f' is not inlined into 'g': incompatible GC"]), Ok(0));
    assert_eq!(lost(&["5:1: 'f' is not inlined into 'g': incompatible GC"]), Ok(1));
    assert!(lost(&["3:1: 'k' inlined into 'g' with (cost=1, threshold=9)"]).is_err());
    let at_width = |width| format!("1:1: vectorized loop (vectorization width: {width}, interleaved count: 2)");
    let lost = |new: &str| compare(&[&at_width(4)], &[new]).unwrap().lost.len();
    assert_eq!(
        [lost("1:1: interleaved loop (interleaved count: 2)"), lost(&at_width(2)), lost(&at_width(8))],
        [1, 1, 0]
    );
}

#[test]
fn a_loss_shows_among_loops_that_share_a_place_or_a_count() {
    let (made, missed) = ("vectorized loop (vectorization width: 4, interleaved count: 2)", "loop not vectorized");
    let build = |loops: &str| {
        let line = |word: &str| format!("{}:1: {}", &word[1..], if word.starts_with('+') { made } else { missed });
        loops.split(' ').map(line).collect::<Vec<_>>()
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
        let sides = [build(old), build(new)];
        let [before, after] = sides.each_ref().map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        assert_eq!(!compare(&before, &after).unwrap().lost.is_empty(), is_lost, "{old} to {new}");
    }
}

#[test]
fn a_function_stays_guarded_when_its_parameters_change() {
    let old = ["1:1: '_Z1fi' inlined into '_Z1gi' with (cost=1, threshold=9)"];
    let lost = |new| compare(&old, &[new]).map(|changes| (changes.lost.len(), changes.gained.len()));
    assert_eq!(lost("1:1: '_Z1fl' is not inlined into '_Z1gl': incompatible GC"), Ok((1, 0)));
    assert_eq!(lost("1:1: '_Z1fl' inlined into '_Z1gl' with (cost=1, threshold=9)"), Ok((0, 0)));
}

#[test]
fn a_function_that_is_renamed_as_it_breaks_is_lost_and_a_deleted_one_is_not() {
    let (passed, never) =
        ("1:1: 'f' inlined into 'g' with (cost=1, threshold=9)", "5:1: 'f' is not inlined into 'h': incompatible GC");
    let renamed = compare(&[passed, never], &[never, "1:1: 'f' is not inlined into 'g2': incompatible GC"]).unwrap();
    let deleted = compare(&[passed, never], &[never]).unwrap();
    assert_eq!((renamed.lost.len(), deleted.lost.len(), Vec::from_iter(deleted.gone)), (1, 0, vec!["g".to_owned()]));
}

#[test]
fn a_baseline_of_version_1_opens_whole_and_gates() {
    let text = "# remarklit baseline 1\n# pass\tfunction\tcallee\toptimized\tmissed\ninline\tg\tf\t2\t1\nloop-vectorize\tg(int)\t-\t1\t0\n# end\n";
    let rewritten = Baseline::Counts(stored(&text.replace('\n', "\r\n"))).write();
    assert!(rewritten.ends_with("inline\tg\tf\t2/1\t-\nloop-vectorize\tg(int)\t-\t1/0\t-\n# end\n"), "{rewritten}");
    assert!(Baseline::read("file", text.trim_end_matches("# end\n")).is_err());
    let (made, missed) =
        ("'f' inlined into 'g' with (cost=1, threshold=9)", "'f' is not inlined into 'g': incompatible GC");
    let lost = |second| {
        let new = decisions(&[&format!("1:1: {made}"), &format!("2:1: {second}"), &format!("3:1: {missed}")]);
        super::compare(&stored(text), &new).unwrap().lost.iter().filter(|change| change.pass == "inline").count()
    };
    assert_eq!([lost(made), lost(missed)], [0, 1]);
}
