//! Plans the edits for one test, from a recorded run. Nothing is written here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;

use super::check_file::{self, Edited};
use super::edits::{Document, Permission};
use super::origin::Origin;
use super::rewrite::Rewrite;
use super::{expected, scripts};
use crate::check::Diagnostic;
use crate::os::Status;
use crate::os::program_name;
use crate::runner::{Code, LineLog, Outcome};
use crate::shell::{Executed, Invocation};
use crate::suite::Test;
use crate::terminal::shown_path;
use crate::tools::Difference;
use crate::tools::filecheck::Recording;

#[derive(Default)]
pub struct Plan {
    pub rewrites: Vec<Rewrite>,
    /// What was left as it is, and why.
    pub held: Vec<Diagnostic>,
}

/// A new text for a file or a part, with the distances by which its lines move.
type NewTexts = BTreeMap<Origin, (Vec<u8>, BTreeSet<i64>)>;

pub fn plan(test: &Test, outcome: &Outcome, permission: Permission) -> Plan {
    let (path, mut plan, mut texts) = (test.source(), Plan::default(), NewTexts::new());
    let Ok(source) = std::fs::read(&path) else { return plan };
    let at = |line: usize, headline: String| Diagnostic {
        place: Some((path.display().to_string(), line)),
        headline,
        rows: Vec::new(),
    };
    for log in outcome.lines.iter().filter(|log| !log.succeeded()) {
        let renewed: Vec<_> =
            log.differences.iter().filter_map(|difference| reference(test, &source, difference, outcome)).collect();
        if let Some(cause) = other_failure(log, !renewed.is_empty(), permission) {
            plan.held.push(at(log.line.number.unwrap_or(1), format!("not updated, because {cause}")));
            return plan;
        }
        texts.extend(renewed.into_iter().map(|(origin, text)| (origin, (text, BTreeSet::new()))));
    }
    let mut calls: BTreeMap<Origin, Vec<&Recording>> = BTreeMap::from([(Origin::whole(&path), Vec::new())]);
    // A call that fails in a line that does not is meant to.
    let checks =
        outcome.lines.iter().flat_map(|log| log.checks.iter().filter(|check| check.status == 0 || !log.succeeded()));
    for call in checks.filter_map(|check| check.recording.as_ref()) {
        let origin = Origin::of(test, &source, &call.check_file, &call.check_text);
        origin.into_iter().for_each(|origin| calls.entry(origin).or_default().push(call));
    }
    let executed: Vec<_> = outcome.lines.iter().flat_map(|log| &log.executed).collect();
    for (origin, recordings) in calls {
        let is_test = origin == Origin::whole(&path);
        let (name, old) = recordings.first().map_or((&path, &source), |call| (&call.check_file, &call.check_text));
        let script =
            (is_test && permission.all && outcome.code == Code::Fail).then(|| scripts::named_by(&path, old)).flatten();
        let generated = script.map(|script| (scripts::regenerate(&script, test, old, outcome, &recordings), script));
        let Edited { text, shifts, mut held } = match generated {
            Some((Ok(text), _)) => Edited { text, shifts: BTreeSet::new(), held: Vec::new() },
            Some((Err(error), script)) => {
                let cause = format!("{error:#}");
                let headline =
                    format!("not updated by {}: {}", shown_path(script), cause.lines().last().unwrap_or_default());
                Edited { text: old.clone(), shifts: BTreeSet::new(), held: vec![at(1, headline)] }
            }
            None => check_file::edit(
                &Document::new(old, name),
                &recordings,
                if is_test { &executed } else { &[] },
                permission,
            ),
        };
        for place in held.iter_mut().filter_map(|diagnostic| diagnostic.place.as_mut()) {
            *place = (origin.file.display().to_string(), place.1 + origin.lines_before(&source));
        }
        plan.held.extend(held);
        texts.extend((text != *old).then_some((origin, (text, shifts))));
    }
    plan.rewrites = rewrites(texts, &path, &source);
    plan
}

/// Why a line failed, if no edit can mend it.
fn other_failure(log: &LineLog, has_reference: bool, permission: Permission) -> Option<String> {
    let is_check = |command: &Executed| match command.in_process {
        true => Invocation::of(&command.words).is_filecheck() && !command.negated,
        // In a real shell, the command is the whole line.
        false => {
            expected::is_verify_failure(command)
                || (command.words[0] == "bash" && log.checks.iter().any(|check| check.status != 0))
        }
    };
    let has_crashed = |command: &Executed| matches!(command.own_status, Status::Killed(_)) && !command.negated;
    let mut failed = log
        .executed
        .iter()
        .filter(|command| has_crashed(command) || (!command.status.succeeded() && !is_check(command)));
    let command = failed.find(|command| !(has_reference && permission.references && command.words[0] == "diff"))?;
    let hint = if has_reference && !permission.references { "; --update-tests renews its reference" } else { "" };
    Some(format!("`{}` {}{hint}", command.words[0], command.own_status))
}

/// The one side of a `diff` that is kept in the sources, and the other side's text.
fn reference(test: &Test, source: &[u8], difference: &Difference, outcome: &Outcome) -> Option<(Origin, Vec<u8>)> {
    let origins = difference.each_ref().map(|(file, text)| Origin::of(test, source, file.as_ref()?, text));
    let is_expected = |side: usize| {
        difference[side].0.as_ref().is_some_and(|file| file.extension().is_some_and(|end| end == "expected"))
    };
    let side = (0..2).find(|&side| {
        origins[side].is_some() && (origins[1 - side].is_none() || (is_expected(side) && !is_expected(1 - side)))
    })?;
    let origin = origins[side].clone().filter(|origin| origin.is_part() || origin.file != test.source())?;
    // A file that another command names is an input of the test.
    let ((file, old), (_, new)) = (&difference[side], &difference[1 - side]);
    let name = file.as_ref()?.file_name()?.as_encoded_bytes();
    let is_name = |word: &[u8]| program_name(word) == name;
    let mentions = outcome.lines.iter().map(|log| {
        log.line.command.unmasked().fields().filter(|word| is_name(word.trim_with(|c| "<'\"".contains(c)))).count()
    });
    let diffs = outcome.lines.iter().flat_map(|log| &log.executed).filter(|command| command.words[0] == "diff");
    let compared: Vec<_> = diffs.filter(|command| command.words.iter().any(|word| is_name(word))).collect();
    let allowed = compared.iter().flat_map(|command| &command.words).filter(|word| is_name(word)).count();
    let is_output_too =
        difference[1 - side].0.as_ref().is_some_and(|other| is_name(other.as_os_str().as_encoded_bytes()));
    let keeps_crlf = old.contains_str("\r\n")
        && compared.iter().any(|command| command.words.iter().any(|word| word.starts_with(b"--strip")));
    let new = if keeps_crlf { new.replace("\r\n", "\n").replace("\n", "\r\n") } else { new.clone() };
    (is_output_too || mentions.sum::<usize>() <= allowed).then_some((origin, new))
}

/// Parts are put into the test from the last up. If the test is edited as a whole too, they wait for the next round.
fn rewrites(texts: NewTexts, test: &Path, source: &[u8]) -> Vec<Rewrite> {
    let (is_edited_whole, mut rewrites) = (texts.contains_key(&Origin::whole(test)), Vec::<Rewrite>::new());
    for (origin, (text, shifts)) in texts.into_iter().rev().filter(|(origin, _)| !(origin.is_part() && is_edited_whole))
    {
        if rewrites.last().is_none_or(|last| last.file != origin.file) {
            let old = if origin.file == test { source.into() } else { std::fs::read(&origin.file).unwrap_or_default() };
            rewrites.push(Rewrite { file: origin.file.clone(), new: old.clone(), old, shifts: BTreeSet::new() });
        }
        let (Some(rewrite), (range, text)) = (rewrites.last_mut(), origin.splice(&text)) else { continue };
        rewrite.new.splice(range.unwrap_or(0..rewrite.new.len()), text);
        rewrite.shifts.extend(shifts);
    }
    rewrites
}
