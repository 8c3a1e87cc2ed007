//! Goes through one call's checks in the order of its output, and edits those that no longer hold.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::calls::Calls;
use super::captures::Captures;
use super::edits::{Change, Document, Permission};
use super::meaning::EXACT;
use super::meaning::Meaning;
use super::output::{Output, RECORD_START};
use super::pairing::Pairer;
use super::restate::{Extent, NO_EDIT, Restater};
use super::rows::Row;
use super::sameness::{Shifts, differ_only_in_punctuation, doubt};
use super::written::Written;
use crate::check::syntax::directives::DirectiveKind;
use crate::check::{Checked, MatchResult, Stepper, Storage};

pub struct Walk<'a> {
    pub restater: Restater<'a>,
    /// By a check's line, the line that FileCheck matched it on.
    found: BTreeMap<usize, usize>,
    /// Where the last match ended, if there was one.
    pub cursor: Option<usize>,
    pub changes: Vec<Change>,
    shifts: Shifts,
    calls: Calls,
    /// Whether a loop that has moved may be taken for the same without proof.
    fences_moves: bool,
    /// The patterns that the YAML record in hand now has.
    fields: Vec<Vec<u8>>,
}

/// `checked` is the failed call, with its matches, and `raw` is its input.
pub fn changes(
    document: &Document,
    written: &[Written],
    checked: &Checked,
    raw: &[u8],
    permission: Permission,
) -> Vec<Change> {
    let (output, storage) = (Output::new(checked.input, raw), Storage::default());
    let found = checked.trace.iter().filter_map(|attempt| match &attempt.outcome {
        MatchResult::Matched(found) => Some((attempt.directive.line()?, output.line_at(found.start))),
        _ => None,
    });
    let stepper = Stepper::new(checked.file, checked.input, &storage);
    let restater =
        Restater { document, output: &output, stepper, captures: Captures::new(written), has_new_line: false };
    let mut walk = Walk {
        restater,
        found: found.collect(),
        cursor: None,
        changes: Vec::new(),
        shifts: Shifts::default(),
        calls: Calls::default(),
        fences_moves: permission.all && permission.own_shifts.is_empty(),
        fields: Vec::new(),
    };
    walk.blocks(written);
    walk.shifts.judge(permission.own_shifts, &mut walk.changes);
    walk.changes.retain(|change| !change.lines.is_empty() || change.hold.is_some());
    walk.changes
}

impl<'a> Walk<'a> {
    pub fn pairer(&mut self) -> Pairer<'_, 'a> {
        Pairer { output: self.restater.output, stepper: &mut self.restater.stepper, found: &self.found }
    }

    pub fn found_line(&self, directive: &Written) -> Option<usize> {
        self.found.get(&directive.line).copied()
    }

    /// Labels are paired first, so that no check is paired with another function's line.
    fn blocks(&mut self, written: &'a [Written<'a>]) {
        let (lines, is_label) =
            (self.restater.output.lines.len(), |directive: &Written| directive.header.kind == DirectiveKind::Label);
        let blocks: Vec<_> = written.chunk_by(|_, next| !is_label(next)).collect();
        let label_rows = blocks.iter().filter(|block| is_label(&block[0])).map(|block| vec![&block[0]]);
        let labels: Vec<_> = label_rows.map(|row| Row::new(row, &mut self.restater.stepper)).collect();
        let mut starts = vec![Some(0); blocks.len() - labels.len()];
        starts.extend(self.pairer().in_order(&labels, 0..lines, &BTreeSet::new()));
        for (index, block) in blocks.iter().enumerate() {
            let rows = Row::all_of(block, lines, &mut self.restater.stepper);
            let end = starts[index + 1..].iter().flatten().next().copied().unwrap_or(lines);
            if is_label(&block[0]) {
                self.restater.stepper.enter_block();
            }
            self.restater.captures.enter_block(block);
            match starts[index] {
                Some(start) => self.block(block, &rows, start..end),
                None => self.lost_block(block, &rows[0]),
            }
        }
    }

    fn lost_block(&mut self, block: &[Written], label: &Row<'a>) {
        let (lines, mut change) = (0..self.restater.output.lines.len(), Change::at(block[0].line));
        if self.pairer().scored(label, (0, 1), lines).iter().any(|pair| pair.score >= EXACT) {
            return self
                .changes
                .push(Change::left(change.line, "this label's output is now in another place; move its checks"));
        }
        block.iter().for_each(|directive| change.edit(directive.line).own = Some(directive.without_check()));
        change.edit(block[0].line).own = Some(Some(self.restater.negation(&block[0])));
        change.hold_back(Some(label.wording.meaning.absence()));
        self.changes.push(change);
    }

    fn block(&mut self, block: &'a [Written<'a>], rows: &[Row<'a>], range: Range<usize>) {
        let (pairs, runs) = self.pairer().block(rows, range.clone(), block[0].header.kind == DirectiveKind::Label);
        let mut groups = block
            .chunk_by(|a, b| a.header.kind == b.header.kind)
            .filter(|group| group[0].header.kind == DirectiveKind::Dag)
            .peekable();
        for (index, (run, has_moved)) in runs.iter().enumerate() {
            let later = || runs[index..].iter().flat_map(|(run, _)| &pairs[run.clone()]).flatten().copied();
            while let Some(group) = groups.next_if(|group| !has_moved && group[0].line < rows[run.start].head().line) {
                self.dag_group(group, later().next().map_or(range.end, |line| line + 1));
            }
            let limit =
                later().find(|&line| pairs[run.clone()].iter().flatten().next_back().is_none_or(|&own| line > own));
            let (first, from) = (self.changes.len(), self.cursor.unwrap_or(0));
            self.run(&rows[run.clone()], &pairs[run.clone()], limit.map_or(range.end, |line| line + 1));
            if let Some(line) =
                pairs[run.start].filter(|_| !has_moved && rows[run.start].kind() == DirectiveKind::Plain)
            {
                let output = self.restater.output;
                let gaps = [
                    from..output.start_of(line),
                    self.cursor.unwrap_or(0)..output.start_of(limit.unwrap_or(range.end)),
                ];
                self.fence(
                    first,
                    (rows[run.start].head(), line),
                    [rows[run.start].head().line, rows[run.end - 1].last_line()],
                    gaps,
                );
            }
            if *has_moved {
                let before =
                    runs[index..].iter().find(|(_, has_moved)| !has_moved).map(|(run, _)| rows[run.start].head().line);
                self.relocate(&rows[run.clone()], first, before.ok_or(block[block.len() - 1].line));
            }
        }
        groups.for_each(|group| self.dag_group(group, range.end));
    }

    /// A check that may match anywhere, once changed, could match some other line that the old output had too. So its
    /// old text is forbidden in the `gaps` before the first of `lines` and after the last.
    pub fn fence(
        &mut self,
        change: usize,
        (directive, line): (&Written<'a>, usize),
        lines: [usize; 2],
        gaps: [Range<usize>; 2],
    ) {
        let (change, now) = (&mut self.changes[change], self.restater.output.lines[line].wording());
        let has_moved = directive.meaning.line.zip(now.meaning.line).is_some_and(|(old, new)| old != new)
            && directive.meaning.is_known_by_line();
        let is_changed = (change.hold.is_some() || (has_moved && self.fences_moves))
            && change.lines.get(&directive.line).is_some_and(|edit| edit.own.is_some());
        if is_changed && !directive.meaning.shares_subject(&now.meaning) && !directive.pattern.starts_with(RECORD_START)
        {
            let [before, after] = gaps.map(|gap| self.restater.fence(directive, gap));
            change.edit(lines[0]).before.splice(..0, before);
            change.edit(lines[1]).after.extend(after);
        }
    }

    /// Moves a run's lines, with the edits from `first` on, to before a line or else after one.
    fn relocate(&mut self, rows: &[Row], first: usize, place: Result<usize, usize>) {
        for (row, change) in rows.iter().zip(&mut self.changes[first..]) {
            let mut moved = Vec::new();
            for directive in &row.directives {
                let edit = std::mem::take(change.edit(directive.line));
                moved.extend(
                    edit.before
                        .into_iter()
                        .chain(edit.own.unwrap_or_else(|| Some(directive.with_pattern(directive.pattern)))),
                );
                change.edit(directive.line).own = Some(None);
            }
            match place {
                Ok(line) => change.edit(line).before = moved,
                Err(line) => change.edit(line).after = moved,
            }
            let is_remark = rows[0].wording.meaning.is_remark || rows[0].query.is_some();
            change.hold_back((!is_remark).then_some("this output is now in another place"));
            if !row.directives.iter().all(|directive| directive.is_alone()) {
                change.leave("this output is now in another place, and its check shares a line with code");
            }
        }
    }

    /// Adds one change for each row. `limit` is the line that the run's matches must come before.
    fn run(&mut self, rows: &[Row<'a>], pairs: &[Option<usize>], limit: usize) {
        let (output, last_paired) = (self.restater.output, pairs.iter().rposition(Option::is_some));
        let (mut record, mut is_edited) = (None, false);
        let mut is_anchored = self.cursor.is_some() && pairs.iter().flatten().next() == Some(&self.next_line());
        for (index, (row, pair)) in rows.iter().zip(pairs).enumerate() {
            let mut change = Change::at(row.head().line);
            if row.starts_record() {
                self.judge_record(record.take(), rows, pairs, index);
                (record, self.fields) = (Some(index), Vec::new());
            }
            let end = output.start_of(pairs[index + 1..].iter().flatten().next().map_or(limit, |line| line + 1));
            match *pair {
                Some(line) => {
                    let heads_chain = rows.get(index + 1).is_some_and(Row::follows);
                    self.fill_gap(row, line, (is_anchored, heads_chain), record.is_some(), &mut change);
                    self.fit(row, line, end, record.is_some(), &mut change);
                    if row.follows() && !is_anchored {
                        let edit = change.edit(row.head().line);
                        let edited = edit.own.take().flatten();
                        let pattern =
                            edited.as_ref().and_then(|text| row.head().pattern_in(text)).unwrap_or(row.head().pattern);
                        edit.own =
                            Some((!pattern.is_empty()).then(|| row.head().as_kind(DirectiveKind::Plain, pattern)));
                    }
                    (is_anchored, is_edited) =
                        (true, index + 1 < rows.len() && last_paired == Some(index) && !change.lines.is_empty());
                }
                None if !row.follows() && self.matches_as_it_is(row, end) => is_anchored = true,
                None => {
                    let is_pinned =
                        rows[index..].iter().take(2).any(Row::follows) && is_anchored && last_paired > Some(index);
                    row.directives
                        .iter()
                        .for_each(|directive| change.edit(directive.line).own = Some(directive.without_check()));
                    let is_told_apart = is_pinned || (is_edited && row.follows());
                    if !is_told_apart && row.kind() != DirectiveKind::Empty && !self.restater.says_nothing(row.head()) {
                        change.edit(row.head().line).own = Some(Some(self.restater.negation(row.head())));
                        is_edited = true;
                    }
                    change.hold_back((record.is_none() || !is_pinned).then(|| row.wording.meaning.absence()));
                    if row.head().header.count > 1 {
                        change.leave("the output has fewer matches than this COUNT");
                    }
                }
            }
            self.changes.push(change);
        }
        self.judge_record(record, rows, pairs, rows.len());
    }

    /// The line after the last match.
    pub fn next_line(&self) -> usize {
        self.cursor.map_or(0, |cursor| self.restater.output.line_at(cursor) + 1)
    }

    /// A row may have no line to itself, and match on one that another has.
    fn matches_as_it_is(&mut self, row: &Row<'a>, end: usize) -> bool {
        let found = row.directives.iter().try_fold(self.cursor.unwrap_or(0), |from, directive| {
            Some(self.restater.find(directive, directive.pattern, from..end)?.end)
        });
        self.cursor = found.or(self.cursor);
        found.is_some()
    }

    /// Adds checks for new lines that would break a NEXT, or that the head of a chain would match too early.
    fn fill_gap(
        &mut self,
        row: &Row<'a>,
        line: usize,
        (is_anchored, heads_chain): (bool, bool),
        is_field: bool,
        change: &mut Change,
    ) {
        let (output, head) = (self.restater.output, row.head());
        let is_chained = row.follows() && is_anchored;
        for skipped in
            output.lines.get(self.next_line()..line).unwrap_or_default().iter().filter(|_| is_chained || heads_chain)
        {
            if is_chained
                || (!skipped.text.is_empty()
                    && head.header.kind != DirectiveKind::Label
                    && self.restater.find(head, head.pattern, skipped.range.clone()).is_some())
            {
                let kind = if is_chained { DirectiveKind::Next } else { DirectiveKind::Plain };
                let (text, pattern) = self.restater.new_check(kind, skipped, (head, &output.lines[line]));
                change.edit(head.line).before.push(text);
                let is_judged_later = is_field && !row.starts_record();
                let is_harmless = is_judged_later
                    || differ_only_in_punctuation(b"", skipped.raw)
                    || (row.starts_record() && !is_chained);
                change.hold_back((!is_harmless).then_some("there is new output before this check"));
                self.fields.extend(is_judged_later.then_some(pattern));
            }
        }
    }

    /// Makes a row match a line. A pattern that spans lines may reach as far as `end`.
    fn fit(&mut self, row: &Row<'a>, number: usize, end: usize, is_field: bool, change: &mut Change) {
        let (line, head) = (&self.restater.output.lines[number], row.head());
        let mut from = line.range.start.max(self.cursor.unwrap_or(0));
        if line.text.is_empty() != (row.kind() == DirectiveKind::Empty) && !head.template.fits(b"")
            || (row.kind() == DirectiveKind::Empty && !line.text.is_empty())
        {
            row.directives
                .iter()
                .for_each(|directive| change.edit(directive.line).own = Some(directive.without_check()));
            change.edit(head.line).own = Some(Some(self.restater.new_check(DirectiveKind::Next, line, (head, line)).0));
            change.hold_back(Some("another line now comes next"));
        }
        let is_settled =
            row.kind() == DirectiveKind::Empty || change.lines.get(&head.line).is_some_and(|edit| edit.own.is_some());
        for (index, directive) in row.directives.iter().enumerate().filter(|_| !is_settled) {
            let own_end =
                line.record.as_ref().filter(|_| row.query.is_some()).map_or(line.range.end, |(_, span)| span.end);
            let end = if directive.template.may_span_lines() { end } else { own_end };
            let found = self.restater.find(directive, directive.pattern, from..end);
            let kept = found
                .filter(|found| found.start <= line.range.end.max(from))
                .map(|found| (directive.pattern.to_vec(), found));
            let extent = match () {
                () if index + 1 < row.directives.len() => Extent::Part,
                () if is_field => Extent::Field,
                () => Extent::AsNeeded,
            };
            match kept.or_else(|| self.restater.restate(directive, (line, from), extent, change)) {
                Some((pattern, found)) => (from, _) = (found.end, self.fields.push(pattern)),
                None if index > 0 => {
                    change.edit(directive.line).own = Some(Some(self.restater.negation(directive)));
                    change.hold_back(Some(directive.meaning.absence()));
                }
                None => change.leave(NO_EDIT),
            }
        }
        self.note_site(change, &row.directives, &row.wording.meaning, &line.wording().meaning);
        self.cursor = Some(from);
    }

    /// The edits to the checks of a YAML record are judged together. Its rows start at `start`, and stop before `end`.
    fn judge_record(&mut self, start: Option<usize>, rows: &[Row], pairs: &[Option<usize>], end: usize) {
        let Some(start) = start else { return };
        let (output, first) = (self.restater.output, self.changes.len() - (end - start));
        let Some(change) = self.changes[first..].iter_mut().find(|change| !change.lines.is_empty()) else { return };
        let record = pairs[start].map(|line| output.record_from(line));
        let record = record.filter(|record| pairs[start..end].iter().flatten().all(|line| record.contains(line)));
        let old = bstr::join(
            "\n",
            rows[start..end].iter().flat_map(|row| &row.directives).map(|directive| directive.pattern),
        );
        let text = bstr::join("\n", output.lines[record.unwrap_or_default()].iter().map(|line| line.raw));
        change.hold_back(doubt(&old, &bstr::join("\n", &self.fields), &text));
        let (line, was) = (change.line, Meaning::of(&old));
        self.shifts.note(line, &was, &Meaning::of(&text));
        if !differ_only_in_punctuation(&old, &bstr::join("\n", &self.fields)) {
            self.note_call(line, &was);
        }
    }

    /// Keeps what is needed to tell, at the end, whether an edited check is still about the same loop or call.
    pub fn note_site(&mut self, change: &Change, directives: &[&Written], was: &Meaning, is: &Meaning) {
        self.shifts.note(change.line, was, is);
        let has_new_facts = |directive: &&Written| {
            let edited =
                change.lines.get(&directive.line).and_then(|edit| directive.pattern_in(edit.own.as_ref()?.as_ref()?));
            edited.is_some_and(|pattern| !differ_only_in_punctuation(directive.pattern, pattern))
        };
        if directives.iter().any(has_new_facts) {
            self.note_call(change.line, is);
        }
    }

    fn note_call(&mut self, line: usize, meaning: &Meaning) {
        let Restater { document, output, .. } = self.restater;
        self.shifts
            .note_call(line, meaning.callee().is_none_or(|callee| self.calls.fare_alike(callee, document, output)));
    }
}
