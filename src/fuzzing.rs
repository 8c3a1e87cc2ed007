//! One entry point for each parser, for `cargo xtask fuzz`. None may panic or hang on any input.

use std::path::Path;

use bstr::ByteSlice;

use crate::check::{Options, RawInput};
use crate::gate::baseline::Baseline;
use crate::gate::by_count::UnitReader;
use crate::shell::syntax;
use crate::suite::script::condition::Condition;
use crate::suite::{Config, Script, Test};
use crate::tools::filecheck::Recording;
use crate::{FileCheck, lint, remarks, update};

/// Where a parser takes two texts, a form feed divides `data`; with none, it serves as both.
pub fn feed(parser: &str, data: &[u8]) {
    let (first, second) = data.split_once_str("\x0c").unwrap_or((data, data));
    match parser {
        "check" => _ = FileCheck::new(first).check(second),
        "regex" => {
            for (before, after) in [("{{", "}}"), ("[[V:", "]]{{.*}}[[V]]")] {
                _ = FileCheck::new([b"CHECK: ", before.as_bytes(), first, after.as_bytes()].concat()).check(second);
            }
        }
        "script" => _ = Script::parse(data).map(|script| lint::gate(&Test::example("a.c"), data, &script)),
        "condition" => {
            _ = Condition::parse(&data.to_str_lossy()).map(|condition| condition.holds(&Config::default().features))
        }
        "shell" => {
            let line = crate::shell::mask::Masked::from_syntax(data.to_str_lossy());
            _ = (
                syntax::parse(&line, Default::default()),
                crate::shell::means_the_same_in_bash(&line),
                syntax::needs_real_shell(&line),
            );
        }
        "remarks" => {
            let mut decisions = UnitReader::default();
            _ = remarks::read_stream("", None, &mut &data[..], &mut |record| {
                std::hint::black_box(record.to_string());
                decisions.add(record);
            });
            _ = Baseline::read("", &data.to_str_lossy());
        }
        "update" => {
            let input = RawInput { bytes: second.into(), ..RawInput::default() };
            let recording =
                Recording { check_file: "a.c".into(), check_text: first.into(), options: Options::default(), input };
            let permission = update::edits::Permission { all: true, references: false, own_shifts: &[].into() };
            update::check_file::edit(
                &update::edits::Document::new(first, Path::new("a.c")),
                &[&recording],
                &[],
                permission,
            );
            lint::examine_recording(&recording, first);
        }
        _ => panic!("there is no parser called {parser}"),
    }
}
