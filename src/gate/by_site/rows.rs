//! The rows of a baseline that was made from a project.

use std::collections::BTreeMap;

use super::fast_path::GeneralLoop;
use super::guarded::{Guarded, GuardedFunction};
use super::guarded_call::{CallCopies, CallState, GuardedCall};
use super::guarded_loop::GuardedLoop;
use super::handover::Handover;
use super::sketch::{Mark, Sketch};
use crate::gate::row::row;
use crate::remarks::decision::Width;
use crate::sites::{INDIRECT, Rules};

pub const FIRST_ROW: &str = "compiler\t";
const COLUMNS: &str = "\
# function\tfile\tname\tcalls in loops (i: inlined, l: inlined from a library, o: called only outside loops, c: called, m: some of each)\tpacked lines and their sketch (*: most of its work is packed)\tscalar loops\tparameters (&: a pointer leads to its vector code)\tsize\tsketch\tthe calls' lines (and their inlined, real copies)\tcalls made by inlined library code\thelpers with vector loops, each with the loop that finishes its work\tnames of the packed lines' copies
# loop, or packed if its statements are\ttext\twidth of each copy\tnames of the copies\tshape\tsketch\tscalar tail\tif it is a fast path, the general loop and the condition
";
const ALL_CALLS: &str = "all-calls";
const PACKED: &str = "packed";
const RULES: [&str; 2] = ["rules", "0.11"];
const MOSTLY_PACKED: &str = "*";
const ADDRESSED: &str = "&";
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
    text += &row(&RULES);
    text.extend(guarded.has_all_calls.then(|| row(&[ALL_CALLS])));
    for function in &guarded.functions {
        let GuardedFunction { file, name, parameters, loops, scalar_loops, calls, sketch, size, .. } = function;
        let letter = |call: &GuardedCall| LETTERS.iter().find(|known| known.1 == call.state).map(|known| known.0);
        let lines: Vec<_> = calls.values().flatten().map(line_and_copies).collect();
        let calls: Vec<_> = calls
            .iter()
            .map(|(callee, calls)| format!("{callee} {}", String::from_iter(calls.iter().filter_map(letter))))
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
            &format!("{}{parameters}", if function.is_addressed { ADDRESSED } else { "" }),
            &size.to_string(),
            &marks(&sketch.0),
            &lines.join(" "),
            &marks(&function.library_work),
            &marks(function.handovers.iter().flat_map(|handover| [&handover.helper, &handover.tail])),
            &marks(&function.packed_copies),
        ]);
        for GuardedLoop { text: excerpt, is_packed, copies, shape, sketch, tail, general } in loops {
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
                &marks(tail),
                &marks(general.iter().flat_map(|general| [&general.shape, &general.condition])),
            ]);
        }
    }
    text
}

fn line_and_copies(call: &GuardedCall) -> String {
    let copies = call.copies.as_ref().map(|copies| format!("({},{})", marks(&copies.inlined), marks(&copies.real)));
    marks(&call.line) + &copies.unwrap_or_default()
}

/// The error says what was expected.
pub fn read_row(guarded: &mut Guarded, fields: &[&str]) -> Result<(), String> {
    match fields {
        ["compiler", compiler, options] => _ = guarded.compilers.insert((compiler.to_string(), options.to_string())),
        ["callbacks"] => guarded.rules = Rules::V0_6,
        ["rules", "0.7"] => guarded.rules = Rules::V0_7,
        ["rules", "0.8"] => guarded.rules = Rules::V0_8,
        ["rules", "0.9"] => guarded.rules = Rules::V0_9,
        _ if fields == RULES => guarded.rules = Rules::Current,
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
    let &[file, name, calls, packed, scalar_loops, parameters, size, sketch, ref later @ ..] = fields else {
        return None;
    };
    let (packed_lines, packed_sketch) = packed.split_once(' ').unwrap_or((packed, ""));
    let (is_packed, packed_lines) = flagged(packed_lines, MOSTLY_PACKED);
    let (is_addressed, parameters) = flagged(parameters, ADDRESSED);
    let (sketch, indirect_lines) = sketch.split_once(' ').unwrap_or((sketch, ""));
    let mut calls = calls.split_terminator("; ").map(callee_and_calls).collect::<Option<_>>()?;
    match later {
        [] => name_indirect_calls(&mut calls, &Mark::parse_all(indirect_lines)?),
        [lines] | [lines, _, _] | [lines, _, _, _] => name_calls(&mut calls, lines)?,
        _ => return None,
    }
    Some(GuardedFunction {
        file: file.into(),
        name: name.into(),
        parameters: *Mark::parse_all(parameters)?.first()?,
        size: size.parse().ok()?,
        loops: Vec::new(),
        scalar_loops: Mark::parse_all(scalar_loops)?,
        calls,
        library_work: later_marks(later, 1)?.into_iter().collect(),
        handovers: later_marks(later, 2)?
            .as_chunks()
            .0
            .iter()
            .map(|&[helper, tail]| Handover { helper, tail })
            .collect(),
        packed_lines: Mark::parse_all(packed_lines)?,
        packed_copies: later_marks(later, 3)?.into_iter().collect(),
        is_packed,
        is_addressed,
        packed_sketch: Sketch(Mark::parse_all(packed_sketch)?),
        sketch: Sketch(Mark::parse_all(sketch)?),
    })
}

fn flagged<'f>(field: &'f str, flag: &str) -> (bool, &'f str) {
    field.strip_prefix(flag).map_or((false, field), |rest| (true, rest))
}

/// A row from an earlier release lacks its later columns.
fn later_marks(later: &[&str], column: usize) -> Option<Vec<Mark>> {
    Mark::parse_all(later.get(column).unwrap_or(&""))
}

fn callee_and_calls(entry: &str) -> Option<(String, Vec<GuardedCall>)> {
    let call = |letter| LETTERS.iter().find(|known| known.0 == letter).map(|known| GuardedCall::unnamed(known.1));
    let (callee, letters) = entry.rsplit_once(' ')?;
    Some((callee.to_owned(), letters.chars().map(call).collect::<Option<_>>()?))
}

fn name_calls(calls: &mut BTreeMap<String, Vec<GuardedCall>>, lines: &str) -> Option<()> {
    let mut entries = lines.split_whitespace();
    for call in calls.values_mut().flatten() {
        let (line, copies) = entries.next()?.split_at_checked(3)?;
        call.line = Some(*Mark::parse_all(line)?.first()?);
        call.copies = None;
        if !copies.is_empty() {
            let (inlined, real) = copies.strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
            call.copies = Some(CallCopies { inlined: Mark::parse_all(inlined)?, real: Mark::parse_all(real)? });
        }
    }
    entries.next().is_none().then_some(())
}

/// 0.6.0 wrote the lines of a function's indirect calls, guarded or not, and of no others.
fn name_indirect_calls(calls: &mut BTreeMap<String, Vec<GuardedCall>>, lines: &[Mark]) {
    let indirect = calls.get_mut(INDIRECT).filter(|calls| calls.len() == lines.len());
    indirect.into_iter().flatten().zip(lines).for_each(|(call, line)| call.line = Some(*line));
}

fn guarded_loop(fields: &[&str], is_packed: bool) -> Option<GuardedLoop> {
    let (&[text, widths, names, shape, sketch], later @ ([] | [_] | [_, _])) = fields.split_first_chunk()? else {
        return None;
    };
    let width = |text| if text == SCALAR { Some(None) } else { Width::parse(text).map(Some) };
    let (widths, names) = (widths.split(", ").map(width).collect::<Option<Vec<_>>>()?, Mark::parse_all(names)?);
    Some(GuardedLoop {
        text: text.into(),
        is_packed,
        copies: (widths.len() == names.len()).then(|| names.into_iter().zip(widths).collect())?,
        shape: *Mark::parse_all(shape)?.first()?,
        tail: later_marks(later, 0)?.first().copied(),
        general: later_marks(later, 1)?.first_chunk().map(|&[shape, condition]| GeneralLoop { shape, condition }),
        sketch: Sketch(Mark::parse_all(sketch)?),
    })
}
