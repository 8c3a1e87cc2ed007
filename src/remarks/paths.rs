//! Whether two spellings of a path mean one file. A remark does not say which folder the compiler ran in.

use std::path::Path;

use crate::files::Canonical;
use crate::spelling::Likeness;

/// The names in a path, with `.` and `..` folded away, and either kind of slash.
pub fn components(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = kept.pop(),
            name => kept.push(name),
        }
    }
    kept
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..])
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

/// A relative path means any file whose path ends with it.
pub fn likeness(written: &str, found: &str) -> Likeness {
    let on_windows = [written, found].iter().any(|path| has_drive(path) || path.contains('\\'));
    let is_same_name = |a: &str, b: &str| a == b || (on_windows && a.eq_ignore_ascii_case(b));
    let (name, found_name) = (file_name(written), file_name(found));
    if !is_same_name(name, found_name) {
        return if is_near_name(name, found_name) { Likeness::Near } else { Likeness::Different };
    }
    let (wanted, parts) = (components(written), components(found));
    let shorter = if wanted.len() < parts.len() { written } else { found };
    let ends_agree = wanted.iter().rev().zip(parts.iter().rev()).all(|(a, b)| is_same_name(a, b));
    if ends_agree && (wanted.len() == parts.len() || !is_absolute(shorter)) {
        return Likeness::Same;
    }
    // Links and remapped prefixes give one file two folders.
    let real = |path: &str| Path::new(path).is_absolute().then(|| Path::new(path).canonical().ok())?;
    real(written).zip(real(found)).map_or(Likeness::Near, |(a, b)| Likeness::of(a == b))
}

/// Whether a file's name differs only by case, a line number, a log's prefix, or which source ending it has.
fn is_near_name(written: &str, found: &str) -> bool {
    let written = written.split(':').next().unwrap_or(written);
    let found = found.rsplit([' ', '\t', '>', ']', ':']).next().unwrap_or(found);
    let [(stem, ending), (found_stem, found_ending)] =
        [written, found].map(|name| name.rsplit_once('.').unwrap_or((name, "")));
    stem.eq_ignore_ascii_case(found_stem)
        && (ending.is_empty() || ending.starts_with('h') == found_ending.starts_with('h'))
}

#[cfg(test)]
#[test]
fn a_path_matches_however_either_side_spells_it() {
    use Likeness::{Different, Near, Same};
    for (written, found, expected) in [
        ("./a.c", "a.c", Same),
        ("src/a.c", "a.c", Same),
        ("a.c", "/p/src/a.c", Same),
        ("/p/tests/../src/a.c", "../src//a.c", Same),
        ("src/a.c", r"C:\SRC\A.c", Same),
        ("lib/a.c", "src/a.c", Near),
        ("/a.c", "/p/a.c", Near),
        ("a.c", "step 4 a.c", Near),
        ("a.c", "data.c", Different),
        ("a.cpp", "a.cc", Near),
        ("a.c:6", "a.c", Near),
        ("a.c", "a.h", Different),
    ] {
        assert_eq!(likeness(written, found), expected, "{written} against {found}");
    }
}
