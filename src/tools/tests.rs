use bstr::BString;

use super::Tools;
use crate::cancel::Cancel;
use crate::os::Environment;
use crate::shell::{Call, Toolbox};

/// The status and output of a command, in a folder that has the files `a` and `b`.
fn run(command: &str, input: &str) -> (u8, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a", "CHECK: one  two\n"), ("b", "CHECK: one two\r\n")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let (words, mut stdout): (Vec<BString>, _) = (command.split(' ').map(BString::from).collect(), Vec::new());
    let status = Tools::default().run(&mut Call {
        words: &words,
        folder: folder.path(),
        environment: &Environment::new(),
        stdin: &mut input.as_bytes(),
        stdout: &mut stdout,
        stderr: &mut Vec::new(),
        cancel: &Cancel::default(),
    });
    (status, String::from_utf8(stdout).unwrap())
}

#[test]
fn each_tool_has_the_status_of_the_one_that_it_stands_for() {
    for (command, input, expected) in [
        ("count 2", "a\nb\nc", 0),
        ("count 3", "a\nb\nc", 1),
        ("count", "", 2),
        ("diff a b", "", 1),
        ("diff -b a b", "", 0),
        ("diff --strip-trailing-cr - b", "CHECK: one two\n", 0),
        ("diff a missing", "", 1),
        ("split-file - out", "//--- x\n//--- x\n", 1),
        ("split-file - out", ";--- x/y\ntext\n", 0),
        ("FileCheck a", "one two", 0),
        ("FileCheck a --strict-whitespace", "one two", 1),
        ("FileCheck a --unknown", "one two", 1),
        ("FileCheck a", "", 2),
        ("FileCheck a --check-prefix=OTHER", "one two", 2),
    ] {
        assert_eq!(run(command, input).0, expected, "{command}");
    }
}

#[test]
fn cat_joins_and_shows_bytes() {
    assert_eq!(run("cat -v b -", "\u{e9}"), (0, "CHECK: one two^M\nM-CM-)".into()));
}
