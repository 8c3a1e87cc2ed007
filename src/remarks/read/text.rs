//! Remarks as compilers print them, picked out from echoed source and other output.
//!
//! A line that holds a remark is read or refused, and never passed over.

use std::sync::LazyLock;

use regex::Regex;

use super::error::{FormatError, LONE_CARRIAGE_RETURN};
use super::lines::Lines;
use super::log::{after_progress, is_gutter, without_escapes};
use super::mlir;
use super::sequence::Neighbours;
use crate::limits;
use crate::remarks::passes::{INLINE, SLP, UNROLL};
use crate::remarks::record::{Dialect, Kind, Record, Visitor};
use crate::remarks::wordings::{GCC_PASSES, decode};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed regex is valid")
}

/// What ends a location: `:L:C: `, MSVC's `(L,C): `, vi's ` +L:C: `, or any of them with no column or with ranges.
static LOCATION_END: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?::| \+|\()([0-9]+)(?:[:,]([0-9]+))?\)? ?(?::(?:\{[0-9:-]+\})+)?:(?: |$)"));
static RUSTC: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ *note: (.+?):([0-9]+):([0-9]+) ([^ ]*) \((success|missed|analysis|failure)\):(?: |$)"));
static EMBEDDED_LOCATION: LazyLock<Regex> = LazyLock::new(|| regex(r":[0-9]+:[0-9]+(?:: |<unknown>)"));
static TWO_LOCATIONS: LazyLock<Regex> = LazyLock::new(|| regex(r":[0-9]+:[0-9]+"));

/// What starts a remark's message, in one format or another.
const STARTS: [&str; 6] = ["remark: ", ": optimized: ", ": missed: ", " (success): ", " (missed): ", " (analysis): "];
/// What shows a remark in a line that has lost its start, or in a format that marks none.
const TRACES: [&str; 6] = [
    "[-Rpass",
    "[-Wpass-failed",
    "' inlined into '",
    "' not inlined into '",
    "vectorized loop (",
    ": loop not vectorized",
];

type LineTest = fn(&str) -> bool;

/// opt and the linkers do not mark where a message ends, so only these are known to go on: how the first line
/// starts, and what a further line looks like.
const CONTINUED: [(&str, LineTest); 4] = [
    ("BasicBlock: ", |line| {
        line.rsplit_once(": ").is_some_and(|(op, count)| !op.contains(": ") && count.parse::<u32>().is_ok())
    }),
    ("loop not vectorized: unsafe dependent", |line| line.contains(" dependence") && !line.contains(": ")),
    ("Lowered with ", |line| {
        line.ends_with('(') || (line.starts_with(' ') && line.trim_end().ends_with([',', '(', ')']))
    }),
    ("", |line| ["Function: ", "Offset: ", "    "].iter().any(|lead| line.starts_with(lead))),
];

/// What a line turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Remark,
    /// In a form that other output has too. It is a remark if the input has sure ones of its dialect.
    Tentative,
    /// A compiler's diagnostic of another sort.
    Diagnostic,
    Unrecognized,
}

#[derive(Default)]
pub struct TextReader {
    line: String,
    message: String,
    pub sequence: Neighbours,
    seen_clang_option: bool,
    seen_gcc: bool,
    seen_bare: bool,
}

impl TextReader {
    /// Consumes at least one line.
    pub fn read(&mut self, lines: &mut Lines, record: &mut Record, visit: &mut Visitor) -> Result<(), FormatError> {
        record.reset(Dialect::Llvm, lines.number);
        let mut line = std::mem::take(&mut self.line);
        lines.take(&mut line)?;
        if line.starts_with('{') && line.contains("\"message\":") {
            let damaged = |error| FormatError::on_line(record.lines.start, format!("damaged JSON: {error}"));
            line = json_note(&line).map_err(damaged)?;
        }
        let (mut rest, number) = (&*line, record.lines.start);
        while let Some((first, second)) = split_run_on(rest) {
            self.read_line(first, lines, record, visit)?;
            record.reset(Dialect::Llvm, number);
            rest = second;
        }
        self.read_line(rest, lines, record, visit)?;
        self.line = line;
        Ok(())
    }

    fn read_line(
        &mut self,
        line: &str,
        lines: &mut Lines,
        record: &mut Record,
        visit: &mut Visitor,
    ) -> Result<(), FormatError> {
        if line.contains([':', '[', '!']) && !is_echoed_source(line, lines.peek()) {
            // A progress line on a terminal is overwritten, not ended.
            let visible = line.rsplit_once('\r').filter(|(hidden, _)| !holds_remark(hidden));
            let visible = visible.map_or(line, |(_, visible)| visible);
            if visible.trim_end().contains('\r') {
                return Err(FormatError::on_line(record.lines.start, LONE_CARRIAGE_RETURN));
            }
            let reading = self.remark(visible, lines, record)?;
            record.lines.end = lines.number;
            match reading {
                Reading::Remark => {
                    lines.idle_bytes = 0;
                    self.sequence.push(record, visit);
                }
                _ if reading != Reading::Diagnostic && holds_remark(visible) => return Err(spliced(record)),
                Reading::Tentative => self.sequence.push_tentative(record, visit),
                Reading::Diagnostic | Reading::Unrecognized => {}
            }
        }
        Ok(())
    }

    fn remark(&mut self, line: &str, lines: &mut Lines, record: &mut Record) -> Result<Reading, FormatError> {
        let progress = after_progress(line);
        let line = progress.unwrap_or(line);
        if let Some(captures) = line.trim_start().starts_with("note: ").then(|| RUSTC.captures(line)).flatten() {
            record.dialect = Dialect::Rustc;
            record.set_location(&captures[1], captures[2].parse().unwrap_or(0), captures[3].parse().unwrap_or(0));
            record.set_pass(&captures[4]);
            record.kind = Kind::ALL.into_iter().find(|kind| kind.name() == &captures[5]).or(Some(Kind::Passed));
            self.gather(&line[captures[0].len()..], lines, |line| line.strip_prefix("      "))?;
            return self.finish(record).map(|_| Reading::Remark);
        }
        if let Some((severity @ ("optimized" | "missed"), message)) = line.split_once(": ") {
            return gcc_or_spliced(self.gcc(severity, message.trim_start(), record), record);
        }
        let (tool_said, located) = strip_tool_lead(line);
        let message = match LOCATION_END.captures(located) {
            Some(captures) => {
                let number = |group| captures.get(group).and_then(|digits| digits.as_str().parse().ok());
                let whole = captures.get_match();
                let file = located[..whole.start()].trim_start();
                let is_indented = file.len() < whole.start() && !holds_remark(line);
                if is_indented || file.contains(": ") || (progress.is_some() && file.contains(' ')) {
                    return Ok(Reading::Unrecognized);
                }
                record.set_location(file, number(1).unwrap_or(0), number(2).unwrap_or(0));
                &located[whole.end()..]
            }
            None if tool_said == Some("remark") => located,
            None if tool_said.is_some() && !located.starts_with("loop not ") => return Ok(Reading::Diagnostic),
            None if tool_said.is_some() => located,
            None => return Ok(Reading::Unrecognized),
        };
        let (severity, rest) =
            message.split_once(':').map_or(("", message), |(severity, rest)| (severity, rest.trim_start()));
        match (tool_said, severity) {
            (None, "remark") if mlir::kind(rest).is_some() => {
                record.dialect = Dialect::Mlir;
                record.decoded = true;
                mlir::fill(rest.trim_end(), record).map(|()| Reading::Remark).ok_or_else(|| spliced(record))
            }
            (None, "remark") => self.clang(rest, lines, record),
            (None, "warning" | "error") if rest.starts_with("loop not ") || rest.contains("-Wpass-failed") => {
                self.clang(rest, lines, record)
            }
            (None, "optimized" | "missed" | "note") => gcc_or_spliced(self.gcc(severity, rest, record), record),
            (Some(_), _) if option(message).is_some() => self.clang(message, lines, record),
            // Another compiler's line can start in the middle of this one.
            (None, "warning" | "error" | "fatal error") if has_start(rest) && EMBEDDED_LOCATION.is_match(rest) => {
                Err(spliced(record))
            }
            (None, "warning" | "error" | "fatal error") => Ok(Reading::Diagnostic),
            (Some("warning"), _) if !message.starts_with("loop not ") => Ok(Reading::Unrecognized),
            _ => self.llvm(message, tool_said.is_some(), line, lines, record),
        }
    }

    /// The text of opt, llc and the linkers. Some of them do not even say "remark".
    fn llvm(
        &mut self,
        message: &str,
        is_marked: bool,
        line: &str,
        lines: &mut Lines,
        record: &mut Record,
    ) -> Result<Reading, FormatError> {
        if line.matches("<unknown>:0:0").count() > 1 {
            return Err(spliced(record));
        }
        let rule =
            CONTINUED.iter().find(|(lead, _)| message.starts_with(lead) && lead.is_empty() == message.is_empty());
        let continues = |line: &str| {
            rule.is_some_and(|(_, continues)| continues(line) || line.starts_with(" [-R")) && !has_start(line)
        };
        self.gather(message, lines, |line| continues(line).then_some(line))?;
        // clang too puts "remark" first where it has no location.
        if option(&self.message).is_some() {
            return self.clang(&self.message.clone(), lines, record);
        }
        let is_known = self.finish(record)?;
        if !is_marked && !self.seen_bare && (is_known || line.starts_with("<unknown>:0:0")) {
            self.seen_bare = true;
            self.sequence.confirm(Dialect::Llvm);
        }
        Ok(if is_marked || self.seen_bare { Reading::Remark } else { Reading::Tentative })
    }

    /// A message that runs to the line with its `[-Rpass...]`.
    fn clang(&mut self, first: &str, lines: &mut Lines, record: &mut Record) -> Result<Reading, FormatError> {
        record.dialect = Dialect::Clang;
        first.clone_into(&mut self.message);
        let mut swallowed_remark = false;
        while option(&self.message).is_none()
            && self.message.len() <= limits::RECORD_BYTES
            && let Some(line) = lines.peek().filter(|line| !is_gutter(line) && !has_start(line))
        {
            swallowed_remark |= holds_remark(line);
            // `-fmessage-length` wraps with six spaces.
            self.message.extend(line.strip_prefix("      ").map_or(["\n", line], |wrapped| [" ", wrapped]));
            lines.advance()?;
        }
        let Some((length, name)) = option(&self.message) else {
            if self.seen_clang_option || swallowed_remark {
                return Err(spliced(record));
            }
            first.clone_into(&mut self.message);
            return self.finish(record).map(|_| Reading::Remark);
        };
        // `-Werror` and a category share the brackets.
        let flag = name.split(',').find(|flag| *flag != "-Werror").unwrap_or(name);
        let (flag, pass) = flag.split_once('=').unwrap_or((flag, ""));
        record.kind = Some(match flag {
            "-Rpass" => Kind::Passed,
            "-Rpass-missed" => Kind::Missed,
            "-Rpass-analysis" => Kind::Analysis,
            "-Wpass-failed" => Kind::Failure,
            _ if swallowed_remark || holds_remark(&self.message) => return Err(spliced(record)),
            _ => return Ok(Reading::Diagnostic),
        });
        record.set_pass(pass);
        self.seen_clang_option = true;
        self.message.truncate(length);
        let is_one_line_pass =
            matches!(record.pass(), Some(INLINE | SLP | UNROLL)) || record.kind == Some(Kind::Passed);
        let has_foreign_line = is_one_line_pass && self.message.contains('\n') && !self.message.starts_with("Lowered ");
        if has_foreign_line || self.message.contains("[-Rpass") {
            return Err(spliced(record));
        }
        self.finish(record).map(|_| Reading::Remark)
    }

    fn gcc(&mut self, severity: &str, message: &str, record: &mut Record) -> Reading {
        record.dialect = Dialect::Gcc;
        record.kind = Some(match severity {
            "optimized" => Kind::Passed,
            "missed" => Kind::Missed,
            _ => Kind::Analysis,
        });
        let message = message.trim_end();
        record.set_message(message);
        let is_known = decode(message, record);
        if !is_known {
            let is_about_inlining = severity != "note" && message.to_ascii_lowercase().contains("inlin");
            record.set_pass(if is_about_inlining { INLINE } else { GCC_PASSES[GCC_PASSES.len() - 1] });
        }
        // Ordinary diagnostics have notes too.
        if !self.seen_gcc && (severity != "note" || is_known || message.starts_with("***** ")) {
            self.seen_gcc = true;
            self.sequence.confirm(Dialect::Gcc);
        }
        if self.seen_gcc { Reading::Remark } else { Reading::Tentative }
    }

    /// Starts the message with `first`, and adds each following line that `continuation` accepts.
    fn gather(
        &mut self,
        first: &str,
        lines: &mut Lines,
        continuation: impl Fn(&str) -> Option<&str>,
    ) -> Result<(), FormatError> {
        first.clone_into(&mut self.message);
        while let Some(more) = lines.peek().and_then(&continuation) {
            self.message.extend(["\n", more]);
            if self.message.len() > limits::RECORD_BYTES {
                return Err(FormatError::record_too_large(lines.number));
            }
            lines.advance()?;
        }
        Ok(())
    }

    /// Completes an LLVM remark from its message, and returns whether the wording is a known one.
    fn finish(&mut self, record: &mut Record) -> Result<bool, FormatError> {
        let mut message = self.message.trim_end().trim_start_matches(' ');
        // clang's ThinLTO backend prints the hotness twice.
        while let Some((rest, hotness)) = message.strip_suffix(')').and_then(|text| text.rsplit_once(" (hotness: "))
            && let Ok(hotness) = hotness.parse()
        {
            (message, record.hotness) = (rest, Some(hotness));
        }
        record.set_message(message);
        if has_start(message) {
            return Err(spliced(record));
        }
        let known = decode(message, record);
        let inlinings = message.matches(" inlined into ").count();
        let mixed =
            EMBEDDED_LOCATION.is_match(message) || record.location().is_some_and(|at| TWO_LOCATIONS.is_match(at.file));
        let cut_short = inlinings == 1 && !known && message.matches('\'').count() % 2 == 1;
        if inlinings > 1 || cut_short || (mixed && (known || inlinings > 0)) {
            return Err(spliced(record));
        }
        Ok(known)
    }
}

/// Some of gcc's messages lack their newline, so its next remark on that file follows straight after a word.
fn split_run_on(line: &str) -> Option<(&str, &str)> {
    let (place, message) = line.split_once(": missed: ").or_else(|| line.split_once(": optimized: "))?;
    let file = place.rsplitn(3, ':').nth(2).filter(|file| !file.is_empty())?;
    let (words, next) = message.split_at(message.find(file)?);
    let is_remark = [": missed: ", ": optimized: "].iter().any(|start| next.contains(start));
    (is_remark && words.ends_with(char::is_alphabetic)).then(|| line.split_at(line.len() - next.len()))
}

/// gcc writes a line in several pieces, so another's can land between any two of them.
fn gcc_or_spliced(reading: Reading, record: &Record) -> Result<Reading, FormatError> {
    let message = record.message();
    let has_second = ["optimized: ", "missed: "].iter().any(|start| message.contains(start))
        || (record.kind != Some(Kind::Analysis) && EMBEDDED_LOCATION.is_match(message))
        || record.location().is_some_and(|at| TWO_LOCATIONS.is_match(at.file));
    if has_second || (message.is_empty() && record.kind != Some(Kind::Analysis)) {
        Err(spliced(record))
    } else {
        Ok(reading)
    }
}

fn has_start(line: &str) -> bool {
    STARTS.iter().any(|start| line.contains(start)) || super::yaml::starts_record(line)
}

/// Whether a line has a remark, or a piece of one. A check or a comment that quotes one has no location before it.
fn holds_remark(line: &str) -> bool {
    let has_tag = line.rsplit_once("--- !").is_some_and(|(_, tag)| Kind::from_tag(tag.trim_end()).is_some());
    let is_located =
        || EMBEDDED_LOCATION.is_match(line) || LOCATION_END.is_match(line) || line.contains(" (success): ");
    has_tag
        || option(line).is_some_and(|(_, name)| name.contains("pass"))
        || ((has_start(line) || TRACES.iter().any(|trace| line.contains(trace))) && is_located())
        || [" (missed): ", " (analysis): "].iter().any(|start| line.contains(start) && TWO_LOCATIONS.is_match(line))
}

fn spliced(record: &Record) -> FormatError {
    FormatError::on_line(
        record.lines.start,
        "this remark is torn: it is cut short, or mixed with other output as in a parallel build; \
         give each compiler its own file, or use one thread",
    )
}

/// The text note inside a JSON diagnostic of rustc or cargo; empty for any other JSON.
fn json_note(line: &str) -> serde_json::Result<String> {
    let json: serde_json::Value = serde_json::from_str(line)?;
    let diagnostic = if json["message"].is_object() { &json["message"] } else { &json };
    Ok(diagnostic["message"]
        .as_str()
        .filter(|_| diagnostic["level"] == "note")
        .map_or_else(String::new, |text| format!("note: {text}")))
}

/// Source that clang echoes has a gutter, or before clang 17 a caret on the next line.
pub fn is_echoed_source(line: &str, next: Option<&str>) -> bool {
    let is_caret = |next: &str| next.contains('^') && without_escapes(next).chars().all(|c| " \t~^".contains(c));
    is_gutter(line) || next.is_some_and(is_caret)
}

/// Splits off `remark: `, `llvm-lto: remark: ` and the like, which come before the location.
fn strip_tool_lead(line: &str) -> (Option<&'static str>, &str) {
    if let Some(rest) = line.strip_prefix("LLVM gold plugin: ") {
        return (Some("remark"), rest);
    }
    let after_tool = line.split_once(": ").filter(|(tool, _)| !tool.contains([' ', ':', '('])).map(|(_, rest)| rest);
    let mut leads =
        [Some(line), after_tool].into_iter().flatten().flat_map(|text| ["remark", "warning"].map(|lead| (lead, text)));
    leads
        .find_map(|(lead, text)| Some((Some(lead), text.strip_prefix(lead)?.strip_prefix(": ")?)))
        .unwrap_or((None, line))
}

/// The `[-Rpass=inline]` that ends a message: the length of what precedes it, and the option.
fn option(message: &str) -> Option<(usize, &str)> {
    let mut message = message.trim_end();
    // MSBuild names the project last.
    if message.ends_with("proj]") {
        message = message.rsplit_once(" [")?.0;
    }
    let (text, name) = message.strip_suffix(']')?.rsplit_once('[')?;
    (name.starts_with("-R") || name.starts_with("-W")).then_some((text.len(), name))
}
