//! Remarks as compilers print them, picked out from echoed source and other output.

use std::sync::LazyLock;

use regex::Regex;

use super::decode::decode;
use super::lines::Lines;
use super::mlir;
use super::read::{Damage, LONE_CARRIAGE_RETURN};
use super::record::{Dialect, Kind, Record};
use crate::limits;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed regex is valid")
}

/// What ends a location: `:L:C: `, MSVC's `(L,C): `, vi's ` +L:C: `, or any of them with no column.
static LOCATION_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(?::| \+|\()([0-9]+)(?:[:,]([0-9]+))?\)? ?:(?: |$)"));
static RUSTC: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^note: (.+?):([0-9]+):([0-9]+) ([^ ]*) \((success|missed|analysis|failure)\):(?: |$)"));
static EMBEDDED_LOCATION: LazyLock<Regex> = LazyLock::new(|| regex(r":[0-9]+:[0-9]+(?:: |<unknown>)"));
static TWO_LOCATIONS: LazyLock<Regex> = LazyLock::new(|| regex(r":[0-9]+:[0-9]+"));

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

#[derive(Default)]
pub struct Reader {
    line: String,
    message: String,
    /// Forms that are remarks only once the input has shown itself to be of their kind.
    seen_clang_option: bool,
    seen_gcc: bool,
    seen_bare: bool,
}

impl Reader {
    /// Consumes at least one line, and returns whether it began a remark.
    pub fn read(&mut self, lines: &mut Lines, record: &mut Record) -> Result<bool, Damage> {
        record.reset(Dialect::Llvm, lines.number);
        let mut line = std::mem::take(&mut self.line);
        lines.take(&mut line)?;
        if line.contains('\x1b') {
            line = plain(&line);
        }
        if line.starts_with('{') && line.contains("\"message\":") {
            line = json_note(&line)
                .map_err(|error| Damage::on_line(record.lines.start, format!("damaged JSON: {error}")))?;
        }
        let is_candidate = line.contains(':') && !is_echoed_source(&line, lines.peek());
        let found = if is_candidate { self.remark(&line, lines, record) } else { Ok(false) };
        if !matches!(found, Ok(false)) && line.trim_end().contains('\r') {
            return Err(Damage::on_line(record.lines.start, LONE_CARRIAGE_RETURN));
        }
        record.lines.end = lines.number;
        self.line = line;
        found
    }

    fn remark(&mut self, line: &str, lines: &mut Lines, record: &mut Record) -> Result<bool, Damage> {
        if let Some(captures) = line.starts_with("note: ").then(|| RUSTC.captures(line)).flatten() {
            record.dialect = Dialect::Rustc;
            record.set_location(&captures[1], captures[2].parse().unwrap_or(0), captures[3].parse().unwrap_or(0));
            record.set_pass(&captures[4]);
            record.kind = Kind::ALL.into_iter().find(|kind| kind.name() == &captures[5]).or(Some(Kind::Passed));
            self.gather(&line[captures[0].len()..], lines, |line| line.strip_prefix("      "))?;
            return self.finish(record).map(|_| true);
        }
        let (tool_said, located) = strip_tool_lead(line);
        let message = match LOCATION_END.captures(located) {
            Some(captures) => {
                let (whole, number) =
                    (captures.get_match(), |group| captures.get(group).and_then(|n| n.as_str().parse().ok()));
                let file = &located[..whole.start()];
                if file.starts_with(char::is_whitespace) || file.contains(": ") {
                    return Ok(false);
                }
                record.set_location(file, number(1).unwrap_or(0), number(2).unwrap_or(0));
                &located[whole.end()..]
            }
            None if tool_said == Some("remark") => located,
            None => return Ok(false),
        };
        let (severity, rest) =
            message.split_once(':').map_or(("", message), |(severity, rest)| (severity, rest.trim_start()));
        match (tool_said, severity) {
            (None, "remark") if mlir::kind(rest).is_some() => {
                record.dialect = Dialect::Mlir;
                record.decoded = true;
                mlir::fill(rest.trim_end(), record).map(|()| true).ok_or_else(|| torn(record))
            }
            (None, "remark") => self.clang(rest, lines, record),
            (None, "warning" | "error") if rest.starts_with("loop not ") || rest.contains("-Wpass-failed") => {
                self.clang(rest, lines, record)
            }
            (None, "optimized" | "missed" | "note") => self.gcc(severity, rest, record),
            (None, "warning" | "error" | "fatal error") => Ok(false),
            (Some("remark"), _) if option(message).is_some() => self.clang(message, lines, record),
            (Some("warning"), _) if !message.starts_with("loop not ") => Ok(false),
            _ => {
                let rule = CONTINUED
                    .iter()
                    .find(|(lead, _)| message.starts_with(lead) && lead.is_empty() == message.is_empty());
                self.gather(message, lines, |line| rule.is_some_and(|(_, continues)| continues(line)).then_some(line))?;
                if line.matches("<unknown>:0:0").count() > 1 {
                    return Err(torn(record));
                }
                let known = self.finish(record)?;
                self.seen_bare |= tool_said.is_none() && (known || line.starts_with("<unknown>:0:0"));
                Ok(tool_said.is_some() || self.seen_bare)
            }
        }
    }

    /// A message that runs to the line with its `[-Rpass...]`.
    fn clang(&mut self, first: &str, lines: &mut Lines, record: &mut Record) -> Result<bool, Damage> {
        record.dialect = Dialect::Clang;
        first.clone_into(&mut self.message);
        let mut ended = option(first).is_some();
        while !ended && let Some(line) = lines.peek().map(plain) {
            if is_gutter(&line)
                || line.contains(": remark: ")
                || line.starts_with("remark: ")
                || self.message.len() > limits::RECORD_BYTES
            {
                break;
            }
            // `-fmessage-length` wraps with six spaces.
            self.message.extend(line.strip_prefix("      ").map_or(["\n", &line], |wrapped| [" ", wrapped]));
            ended = option(&self.message).is_some();
            lines.advance()?;
        }
        let Some((length, name)) = option(&self.message) else {
            if self.seen_clang_option {
                return Err(torn(record));
            }
            first.clone_into(&mut self.message);
            return self.finish(record).map(|_| true);
        };
        let (flag, pass) = name.split_once('=').unwrap_or((name, ""));
        record.kind = Some(match flag {
            "-Rpass" => Kind::Passed,
            "-Rpass-missed" => Kind::Missed,
            "-Rpass-analysis" => Kind::Analysis,
            "-Wpass-failed" | "-Werror,-Wpass-failed" => Kind::Failure,
            _ => return Ok(false),
        });
        record.set_pass(pass);
        self.seen_clang_option = true;
        self.message.truncate(length);
        self.finish(record).map(|_| true)
    }

    fn gcc(&mut self, severity: &str, message: &str, record: &mut Record) -> Result<bool, Damage> {
        record.dialect = Dialect::Gcc;
        record.kind = Some(match severity {
            "optimized" => Kind::Passed,
            "missed" => Kind::Missed,
            _ => Kind::Analysis,
        });
        // Ordinary diagnostics have notes too.
        self.seen_gcc |= severity != "note"
            || ["Considering ", "***** ", "vectorized "].iter().any(|lead| message.starts_with(lead));
        record.set_message(message);
        decode(message, record);
        Ok(self.seen_gcc)
    }

    /// Starts the message with `first`, and adds each following line that `continuation` accepts.
    fn gather(
        &mut self,
        first: &str,
        lines: &mut Lines,
        continuation: impl Fn(&str) -> Option<&str>,
    ) -> Result<(), Damage> {
        first.clone_into(&mut self.message);
        while let Some(more) = lines.peek().and_then(&continuation) {
            self.message.extend(["\n", more]);
            if self.message.len() > limits::RECORD_BYTES {
                return Err(Damage::record_too_large(lines.number));
            }
            lines.advance()?;
        }
        Ok(())
    }

    /// Completes an LLVM remark from its message, and returns whether the wording is a known one.
    fn finish(&mut self, record: &mut Record) -> Result<bool, Damage> {
        let mut message = self.message.trim_end().trim_start_matches(' ');
        // clang's ThinLTO backend prints the hotness twice.
        while let Some((rest, hotness)) = message.strip_suffix(')').and_then(|text| text.rsplit_once(" (hotness: "))
            && let Ok(hotness) = hotness.parse()
        {
            (message, record.hotness) = (rest, Some(hotness));
        }
        record.set_message(message);
        let known = decode(message, record);
        let inlinings = message.matches(" inlined into ").count();
        let mixed =
            EMBEDDED_LOCATION.is_match(message) || record.location().is_some_and(|at| TWO_LOCATIONS.is_match(at.file));
        let cut_short = inlinings == 1 && !known && message.matches('\'').count() % 2 == 1;
        if inlinings > 1 || cut_short || (mixed && (known || inlinings > 0)) {
            return Err(torn(record));
        }
        Ok(known)
    }
}

fn torn(record: &Record) -> Damage {
    Damage::on_line(
        record.lines.start,
        "this remark is torn: it is cut short or mixed with another; with ThinLTO, use one thread or YAML",
    )
}

fn plain(line: &str) -> String {
    anstream::adapter::strip_str(line).to_string()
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
    is_gutter(line) || next.is_some_and(|next| next.contains('^') && plain(next).chars().all(|c| " \t~^".contains(c)))
}

fn is_gutter(line: &str) -> bool {
    line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).trim_start().starts_with('|')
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
    let (text, name) = message.trim_end().strip_suffix(']')?.rsplit_once('[')?;
    (name.starts_with("-R") || name.starts_with("-W")).then_some((text.len(), name))
}
