//! The rows of a baseline that was made from a project.

use super::guarded::{CallState, Guarded, GuardedFunction, GuardedLoop};
use super::sketch::{Mark, Sketch};
use crate::gate::row::row;
use crate::remarks::decision::Width;

pub const FIRST_ROW: &str = "compiler\t";
const COLUMNS: &str = "\
# function\tfile\tname\tcalls in loops (i: inlined, l: inlined from a library, o: called only outside loops, c: called, m: some of each)\tpacked lines and their sketch (*: most of its work is packed)\tscalar loops\tparameters\tsize\tsketch, and the lines with indirect calls
# loop, or packed if its statements are\ttext\twidth of each copy\tnames of the copies\tshape\tsketch
";
const ALL_CALLS: &str = "all-calls";
const PACKED: &str = "packed";
const CALLBACKS: &str = "callbacks";
const MOSTLY_PACKED: &str = "*";
const SCALAR: &str = "scalar";
const LETTERS: [(char, CallState); 5] = [
    ('i', CallState::Inlined),
    ('l', CallState::LibraryInlined),
    ('o', CallState::InlinedInLoops),
    ('m', CallState::Mixed),
    ('c', CallState::Real),
];

fn marks<'m>(marks: impl IntoIterator<Item = &'m Mark>) -> String {
    marks.into_iter().map(Mark::to_string).collect()
}

pub fn write_rows(guarded: &Guarded) -> String {
    let mut text = COLUMNS.to_owned();
    text.extend(guarded.compilers.iter().map(|(compiler, options)| row(&["compiler", compiler, options])));
    text.extend(guarded.has_callbacks.then(|| row(&[CALLBACKS])));
    text.extend(guarded.has_all_calls.then(|| row(&[ALL_CALLS])));
    for function in &guarded.functions {
        let GuardedFunction { file, name, parameters, loops, scalar_loops, calls, sketch, size, .. } = function;
        let letter = |state: &CallState| LETTERS.iter().find(|(_, known)| known == state).map(|(letter, _)| *letter);
        let calls: Vec<_> = calls
            .iter()
            .map(|(callee, states)| format!("{callee} {}", String::from_iter(states.iter().filter_map(letter))))
            .collect();
        text += &row(&[
            "function",
            file,
            name,
            &calls.join("; "),
            format!(
                "{}{} {}",
                if function.is_packed { MOSTLY_PACKED } else { "" },
                marks(&function.packed_lines),
                marks(&function.packed_sketch.0)
            )
            .trim(),
            &marks(scalar_loops),
            &parameters.to_string(),
            &size.to_string(),
            format!("{} {}", marks(&sketch.0), marks(&function.indirect_lines)).trim_end(),
        ]);
        for GuardedLoop { text: excerpt, is_packed, copies, shape, sketch } in loops {
            let widths: Vec<_> =
                copies.iter().map(|(_, width)| width.map_or(SCALAR.into(), |width| width.to_string())).collect();
            let names = marks(copies.iter().map(|(name, _)| name));
            text += &row(&[
                if *is_packed { PACKED } else { "loop" },
                excerpt,
                &widths.join(", "),
                &names,
                &shape.to_string(),
                &marks(&sketch.0),
            ]);
        }
    }
    text
}

/// The error says what was expected.
pub fn read_row(guarded: &mut Guarded, fields: &[&str]) -> Result<(), String> {
    match fields {
        ["compiler", compiler, options] => _ = guarded.compilers.insert((compiler.to_string(), options.to_string())),
        [CALLBACKS] => guarded.has_callbacks = true,
        [ALL_CALLS] => guarded.has_all_calls = true,
        ["function", rest @ ..] => {
            guarded.functions.push(function(rest).ok_or("a function's file, name, calls, marks, size and sketch")?)
        }
        [kind @ ("loop" | PACKED), rest @ ..] => {
            let function = guarded.functions.last_mut().ok_or("a function before its loops")?;
            function.loops.push(
                guarded_loop(rest, *kind == PACKED)
                    .ok_or("a loop's text, its copies' widths and names, a shape and a sketch")?,
            );
        }
        _ => return Err("`compiler`, `function`, `loop` or `packed`, and its fields".into()),
    }
    Ok(())
}

fn function(fields: &[&str]) -> Option<GuardedFunction> {
    let &[file, name, calls, packed, scalar_loops, parameters, size, sketch] = fields else { return None };
    let (packed_lines, packed_sketch) = packed.split_once(' ').unwrap_or((packed, ""));
    let (is_packed, packed_lines) =
        packed_lines.strip_prefix(MOSTLY_PACKED).map_or((false, packed_lines), |rest| (true, rest));
    let (sketch, indirect_lines) = sketch.split_once(' ').unwrap_or((sketch, ""));
    let state = |letter| LETTERS.iter().find(|(known, _)| *known == letter).map(|(_, state)| *state);
    let call = |entry: &str| {
        let (callee, letters) = entry.rsplit_once(' ')?;
        Some((callee.to_owned(), letters.chars().map(state).collect::<Option<_>>()?))
    };
    Some(GuardedFunction {
        file: file.into(),
        name: name.into(),
        parameters: *Mark::parse_all(parameters)?.first()?,
        size: size.parse().ok()?,
        loops: Vec::new(),
        scalar_loops: Mark::parse_all(scalar_loops)?,
        calls: calls.split_terminator("; ").map(call).collect::<Option<_>>()?,
        packed_lines: Mark::parse_all(packed_lines)?,
        indirect_lines: Mark::parse_all(indirect_lines)?,
        is_packed,
        packed_sketch: Sketch(Mark::parse_all(packed_sketch)?),
        sketch: Sketch(Mark::parse_all(sketch)?),
    })
}

fn guarded_loop(fields: &[&str], is_packed: bool) -> Option<GuardedLoop> {
    let &[text, widths, names, shape, sketch] = fields else { return None };
    let width = |text| if text == SCALAR { Some(None) } else { Width::parse(text).map(Some) };
    let (widths, names) = (widths.split(", ").map(width).collect::<Option<Vec<_>>>()?, Mark::parse_all(names)?);
    Some(GuardedLoop {
        text: text.into(),
        is_packed,
        copies: (widths.len() == names.len()).then(|| names.into_iter().zip(widths).collect())?,
        shape: *Mark::parse_all(shape)?.first()?,
        sketch: Sketch(Mark::parse_all(sketch)?),
    })
}
