use proptest::prelude::*;

use super::{Kind, Record, read_stream};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/src/remarks/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(mut bytes: &[u8]) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    read_stream("input", None, &mut bytes, &mut |record| records.push(record.clone()))
        .map_err(|error| error.to_string())?;
    Ok(records)
}

/// All that a record says, apart from how its message is cut into strings.
fn fields(record: &Record) -> String {
    let mut named: Vec<_> = record.arguments().filter(|(key, _)| *key != "String").collect();
    named.sort_unstable();
    format!("{record} {:?} {named:?}", record.name())
}

fn all_fields(name: &str) -> Vec<String> {
    read(&sample(name)).unwrap().iter().map(fields).collect()
}

#[test]
fn every_format_gives_the_same_records() {
    let expected = all_fields("clang-22.names.yaml");
    assert_eq!(expected.len(), 5);
    for name in ["clang-22.names.txt", "clang-22.names.bitstream"] {
        assert_eq!(all_fields(name), expected, "{name}");
    }
    assert_eq!(all_fields("remarkutil-19.standalone.bitstream").len(), 5);
    assert_eq!(all_fields("mlir-22.txt"), all_fields("mlir-22.yaml"));
}

#[test]
fn text_with_no_kind_or_pass_is_decoded() {
    let decisions = |name| {
        all_fields(name)
            .into_iter()
            .filter(|text| !text.contains("NoDefinition") && !text.contains("inline-cost"))
            .collect::<Vec<_>>()
    };
    assert_eq!(decisions("opt-22.never.txt"), decisions("opt-22.never.yaml"));
}

#[test]
fn old_wordings_give_the_same_fields() {
    for (text, kind, cost) in [
        ("f inlined into g with cost=5 (threshold=75)", Kind::Passed, Some("5")),
        ("f inlined into g with (cost=5, threshold=75) at callsite g:1;", Kind::Passed, Some("5")),
        ("f inlined into g with cost=always: always inliner", Kind::Passed, None),
        ("f not inlined into g because too costly to inline (cost=125 (threshold=75))", Kind::Missed, Some("125")),
        ("f not inlined into g because it should never be inlined cost=never: recursive", Kind::Missed, None),
        ("f will not be inlined into g", Kind::Missed, None),
    ] {
        let record = &read(format!("remark: a.c:1:2: {text}\n").as_bytes()).unwrap()[0];
        assert_eq!(
            (record.kind, record.argument("Callee"), record.function(), record.argument("Cost")),
            (Some(kind), Some("f"), Some("g"), cost),
            "{text}"
        );
    }
    assert_eq!(read(&sample("clang-13.names.txt")).unwrap()[4].argument("Callee"), Some("it's: odd"));
}

#[test]
fn other_producers_and_layouts_are_read() {
    let first = |name| read(&sample(name)).unwrap()[0].to_string();
    assert_eq!(first("gcc-12.optimized.txt"), "demo.c:6:12: passed inline in scale: Inlining sq/0 into scale/2.");
    assert!(first("rustc-1.95.nodebug.txt").starts_with("passed inline in core::cmp::Ord::min: "));
    assert!(first("clang-22.format-msvc.txt").starts_with("hotc.c:4:10: passed inline"));
    assert!(first("clang-22.wrapped.yaml").contains("wrapping/it's.c:2:25: "));
    let message = |name| read(&sample(name)).unwrap()[0].readable_message();
    assert_eq!(message("opt-22.block-scalar.txt"), message("opt-22.block-scalar.yaml"));
    assert_eq!(
        read(&sample("clang-22.multiline.txt")).unwrap()[4].readable_message(),
        "Function: frame Offset: [SP-72], Type: Variable, Align: 16, Size: 64"
    );
}

#[test]
fn edits_by_hand_change_nothing() {
    let edited = |name, edit: fn(&str) -> String| {
        let text: String = String::from_utf8(sample(name)).unwrap().lines().map(|line| edit(line) + "\n").collect();
        assert_eq!(read(text.as_bytes()).unwrap().iter().map(fields).collect::<Vec<_>>(), all_fields(name), "{name}");
    };
    edited("clang-22.names.yaml", |line| {
        format!("{line}{}", if line.contains(':') && !line.contains(['{', '}']) { " # why" } else { "" })
    });
    for name in ["clang-22.names.yaml", "clang-22.names.txt", "mlir-22.txt"] {
        edited(name, |line| line.replace(' ', "\u{a0}"));
        edited(name, |line| format!("{line}  "));
        let old_mac = String::from_utf8(sample(name)).unwrap().replace('\n', "\r");
        assert!(read(old_mac.as_bytes()).unwrap_err().contains("lone carriage return"), "{name}");
    }
}

#[test]
fn a_file_name_keeps_its_non_breaking_space() {
    let records = read("my\u{a0}file.c:1:2: remark: 'f' inlined into 'g' [-Rpass=inline]\n".as_bytes()).unwrap();
    assert_eq!(records[0].location().unwrap().file, "my\u{a0}file.c");
}

#[test]
fn a_log_prefix_changes_nothing() {
    let prefixes = [
        "2027-01-04T13:38:44.1234567Z ",
        "build\tRun make\t2027-01-04T13:38:44.1234567Z ",
        "2027-01-04T13:38:44.123456Z 01E ",
        "[2027-01-04T13:38:44.123Z] ",
        "13:38:44 ",
        "#12 3.456 ",
        "2027-01-04T13:38:44.1234567Z #12 3.456 ",
        "builder-1  | ",
        "7: ",
        "| ",
        "Step #1: ",
        "[build] ",
        "kernels> ",
        "1>",
        "warning: kernels@0.1.0: ",
        "[kernels 0.1.0] ",
        "[kernels 0.1.0] cargo:warning=",
    ];
    let names = [
        "clang-22.names.txt",
        "clang-22.multiline.txt",
        "clang-22.names.yaml",
        "gcc-12.optimized.txt",
        "rustc-1.95.nodebug.txt",
        "opt-22.never.txt",
    ];
    for (prefix, name) in prefixes.into_iter().flat_map(|prefix| names.map(|name| (prefix, name))) {
        let log: String =
            String::from_utf8(sample(name)).unwrap().lines().map(|line| format!("{prefix}{line}\n")).collect();
        assert_eq!(
            read(log.as_bytes()).unwrap().iter().map(fields).collect::<Vec<_>>(),
            all_fields(name),
            "{prefix}{name}"
        );
    }
}

#[test]
fn a_line_that_holds_a_remark_is_read_or_refused() {
    let remark = "a.c:4:3: remark: 'f' is not inlined into 'g': incompatible GC [-Rpass-missed=inline]";
    for lead in ["make[2]: Entering directory '/b'", "make[1]: ", "[3/9] Building a.o\r", "  "] {
        assert_eq!(read(format!("{lead}{remark}\n").as_bytes()).unwrap()[0].location().unwrap().file, "a.c", "{lead}");
    }
    for spliced in [
        format!("make[2]: Entering directory {remark}"),
        format!("[ 50%] Building C object b.o{remark}"),
        format!("b.c:1:2: warning: unused{remark}"),
        format!("b.c:7:2: {remark}"),
        format!("b.c:1:2: remark: 'h' inl{remark}"),
        remark.replace("inlined into", "inl[ 50%] Building\nined into"),
        "ined into 'g': incompatible GC [-Rpass-missed=inline]".into(),
        "b.c:7:2: a.c:4:3: missed:   not inlinable: k/2 -> slow/0, function not inlinable".into(),
        "a.c:4:3: missed: b.c:7:2: optimized: loop vectorized using 16 byte vectors".into(),
        "Compiling b: note: a.rs:4:3 inline (missed): 'f' is not inlined into 'g'".into(),
        "step 1: --- !Missed".into(),
    ] {
        assert!(read(spliced.as_bytes()).is_err_and(|error| error.contains("torn")), "{spliced}");
    }
    let unknown_first = "a.c:1:1: a wording of tomorrow\na.c:2:1: 'f' inlined into 'g'\n";
    assert_eq!(read(unknown_first.as_bytes()).unwrap().len(), 2);
}

#[test]
fn clang_may_have_several_lines_and_no_location() {
    let text = "remark: BasicBlock: \nRET64: 1\n [-Rpass-analysis=asm-printer]\n\
        remark: <unknown>:0:0: \nFunction: f [-Rpass-analysis=stack-frame-layout]\n";
    let records = read(text.as_bytes()).unwrap();
    assert_eq!(records.iter().map(Record::pass).collect::<Vec<_>>(), [Some("asm-printer"), Some("stack-frame-layout")]);
}

#[test]
fn a_call_that_gcc_inlines_in_the_end_was_not_missed() {
    let log = "a.c:4:3: missed:   not inlinable: k/2 -> f/0, --param max-inline-insns-auto limit reached\n\
        a.c:5:3: missed:   not inlinable: k/2 -> g/1, function body not available\n\
        a.c:4:3: optimized:  Inlined f/0 into k/2 which now has time 9.0 and size 70, net change of -4.\n";
    let kinds: Vec<_> = read(log.as_bytes()).unwrap().iter().filter_map(|record| record.kind).collect();
    assert_eq!(kinds, [Kind::Analysis, Kind::Missed, Kind::Passed]);
}

#[test]
fn other_output_is_no_remark() {
    let echoed = "a.c:1:1: warning: unused [-Wunused]\nb.c:1:2: remark: 'f' inlined into 'g' [-Rpass=inline]\n  ^\n";
    let others = "a.c:3:1: note: declared here\na.c:1:1: remark: building module 'm' [-Rmodule-build]\na.c:7:3: a match from grep\n";
    assert!(read([echoed, others].concat().as_bytes()).unwrap().is_empty());
}

#[test]
fn a_file_cut_inside_a_record_is_an_error() {
    let yaml = sample("clang-22.wrapped.yaml");
    assert!(("--- !Passed".len()..yaml.len() - 1).all(|length| read(&yaml[..length]).is_err()));
    assert!(read(&yaml[yaml.iter().position(|&byte| byte == b'\n').unwrap()..]).is_err());
    let bits = sample("clang-22.names.bitstream");
    assert!((4..bits.len()).all(|length| read(&bits[..length]).is_err()));
    assert!(read(&sample("opt-19.strtab.yaml")).unwrap_err().contains("yaml-strtab"));
}

proptest! {
    #[test]
    fn line_ends_and_a_byte_order_mark_change_nothing(name in prop::sample::select(vec!["clang-22.names.yaml", "clang-22.multiline.txt", "mlir-22.txt"]), crlf: bool, mark: bool) {
        let text = String::from_utf8(sample(name)).unwrap();
        let saved = [if mark { "\u{feff}" } else { "" }, &text.trim_end().replace('\n', if crlf { "\r\n" } else { "\n" })].concat();
        prop_assert_eq!(read(saved.as_bytes()).unwrap().iter().map(fields).collect::<Vec<_>>(), all_fields(name));
    }

    #[test]
    fn damage_never_adds_records(name in prop::sample::select(vec!["clang-22.names.bitstream", "clang-22.names.yaml", "clang-22.names.txt"]), at: prop::sample::Index, byte: u8) {
        let mut bytes = sample(name);
        *at.get_mut(&mut bytes) = byte;
        prop_assert!(read(&bytes).map_or(true, |records| records.len() <= 5));
    }
}

#[test]
fn a_message_that_gcc_leaves_unended_is_parted_from_the_next() {
    let count = |text: &str| {
        let mut count = 0;
        super::read_stream("", None, &mut text.as_bytes(), &mut |_| count += 1).map(|()| count).ok()
    };
    assert_eq!(
        count("k.h:5:3: missed:  this loop is too big to versionk.h:5:3: missed: couldn't vectorize loop\n"),
        Some(2)
    );
    assert_eq!(count("k.h:5:3: missed: k.h:5:3: missed: couldn't vectorize loop\n"), None);
}
