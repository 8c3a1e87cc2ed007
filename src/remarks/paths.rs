//! Whether two spellings of a path mean one file. A remark does not say which folder the compiler ran in.

use std::path::Path;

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
        // A log's prefix that was not recognized ends up before the name.
        let is_near = |piece: &str| piece.eq_ignore_ascii_case(name);
        let stem = found_name.split('.').next().unwrap_or_default();
        let is_near = found_name.rsplit([' ', '\t', '>', ']', ':']).next().is_some_and(is_near) || is_near(stem);
        return if is_near { Likeness::Near } else { Likeness::Different };
    }
    let (wanted, parts) = (components(written), components(found));
    let shorter = if wanted.len() < parts.len() { written } else { found };
    let ends_agree = wanted.iter().rev().zip(parts.iter().rev()).all(|(a, b)| is_same_name(a, b));
    if ends_agree && (wanted.len() == parts.len() || !is_absolute(shorter)) {
        return Likeness::Same;
    }
    // Links and remapped prefixes give one file two folders.
    let real = |path: &str| Path::new(path).is_absolute().then(|| Path::new(path).canonicalize().ok())?;
    real(written).zip(real(found)).map_or(Likeness::Near, |(a, b)| Likeness::of(a == b))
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
        ("a.c", "a.cc", Different),
    ] {
        assert_eq!(likeness(written, found), expected, "{written} against {found}");
    }
}
