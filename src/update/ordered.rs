//! The changes that bring one call's positive checks in line with its input.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::align::{EXACT, Words, align};
use super::block::{Rewriter, Row, remove};
use super::edits::{Change, Document};
use super::meaning::Meaning;
use super::output::{self, OutputLine, RECORD_END, RECORD_START, Section};
use super::sameness::{differ_only_in_punctuation, doubt};
use super::written::{Written, directives};
use crate::check::syntax::directives::DirectiveKind;
use crate::limits;
use crate::tools::filecheck::Recording;

/// A check this like some unpaired output has only changed its place.
const MOVED: f32 = 0.8;

/// What is checked of one piece of output.
struct CheckGroup<'a> {
    rows: Vec<Row<'a>>,
    /// Set if the rows check a YAML record.
    record: Option<Words>,
}

impl CheckGroup<'_> {
    fn meaning(&self) -> &Meaning {
        &self.record.as_ref().unwrap_or(&self.rows[0].wording).meaning
    }

    fn line(&self) -> usize {
        self.rows[0].head().line
    }

    fn last_line(&self) -> usize {
        self.rows[self.rows.len() - 1].last_line()
    }

    fn score(&self, piece: &Section, lines: &[OutputLine]) -> f32 {
        let own = &lines[piece.lines.clone()];
        match (&self.record, &piece.record) {
            (None, None) => self.rows[0].score(&own[0]),
            (Some(check), Some(record)) => match check.likeness(record) {
                likeness if likeness > 0.0 && self.rows.iter().all(|row| own.iter().any(|line| row.fits(line))) => {
                    EXACT
                }
                likeness => likeness,
            },
            _ => 0.0,
        }
    }
}

fn units<'a>(directives: impl Iterator<Item = &'a Written<'a>>) -> Vec<CheckGroup<'a>> {
    let directives: Vec<_> = directives.collect();
    let rows = directives
        .chunk_by(|_, next| next.header.kind == DirectiveKind::Same)
        .map(|same_line| Row::new(same_line.to_vec()));
    let mut groups: Vec<Vec<Row>> = Vec::new();
    for row in rows {
        let is_open = |group: &&mut Vec<Row>| {
            group[0].head().pattern.starts_with(RECORD_START) && group[group.len() - 1].head().pattern != RECORD_END
        };
        let continues = |group: &&mut Vec<Row>| {
            !row.head().pattern.starts_with(RECORD_START)
                && (row.follows() || row.head().line == group[group.len() - 1].last_line() + 1)
        };
        match groups.last_mut().filter(is_open).filter(continues) {
            Some(record) => record.push(row),
            None => groups.push(vec![row]),
        }
    }
    let unit = |rows: Vec<Row<'a>>| {
        let all = || rows.iter().flat_map(|row| &row.directives);
        let text = bstr::join("\n", all().map(|directive| directive.pattern));
        CheckGroup {
            record: text
                .starts_with(RECORD_START)
                .then(|| Words::new(all().flat_map(|d| d.template.words()), Meaning::of(&text))),
            rows,
        }
    };
    groups.into_iter().map(unit).collect()
}

struct Pairing<'a> {
    rewriter: Rewriter<'a>,
    units: Vec<CheckGroup<'a>>,
    pieces: Vec<Section>,
    pairs: Vec<Option<usize>>,
    own_shifts: &'a BTreeSet<i64>,
}

/// The error says why nothing was tried.
pub fn changes(document: &Document, recording: &Recording, own_shifts: &BTreeSet<i64>) -> Result<Vec<Change>, Change> {
    let (written, lines) = (directives(document, &recording.options), output::lines(recording));
    if written.len() * lines.len() > limits::UPDATE_PAIRS {
        return Err(Change::left(written[0].line, "there are too many checks and lines of output to pair them"));
    }
    let units = units(
        written.iter().filter(|directive| !matches!(directive.header.kind, DirectiveKind::Dag | DirectiveKind::Not)),
    );
    let pieces = output::pieces(&lines, units.iter().any(|unit| unit.record.is_some()));
    let pairs = align(
        units.len(),
        pieces.len(),
        |unit| units[unit].rows[0].follows(),
        |unit, piece| units[unit].score(&pieces[piece], &lines),
    );
    let mut pairing = Pairing { rewriter: Rewriter { document, lines: &lines }, units, pieces, pairs, own_shifts };
    pairing.pair_replaced_lines();
    let mut changes: Vec<Change> = (0..pairing.units.len()).map(|unit| pairing.change(unit)).collect();
    let groups = written
        .chunk_by(|a, b| a.header.kind == b.header.kind)
        .filter(|group| group[0].header.kind == DirectiveKind::Dag);
    changes.extend(groups.flat_map(|group| pairing.dag_changes(group)));
    changes.retain(|change| !change.lines.is_empty());
    Ok(changes)
}

impl Pairing<'_> {
    /// The nearest paired unit before `unit`, with its piece.
    fn previous(&self, unit: usize) -> Option<(usize, usize)> {
        (0..unit).rev().find_map(|earlier| Some((earlier, self.pairs[earlier]?)))
    }

    fn next(&self, unit: usize) -> Option<(usize, usize)> {
        (unit..self.units.len()).find_map(|later| Some((later, self.pairs[later]?)))
    }

    /// Between two paired lines of a NEXT chain, a check and a line that are both left over stand for each other.
    fn pair_replaced_lines(&mut self) {
        for unit in 1..self.units.len() {
            let is_chained = |unit: usize| self.units[unit].rows[0].follows() && self.units[unit].record.is_none();
            if let (None, Some(before), Some((later, after))) =
                (self.pairs[unit], self.pairs[unit - 1], self.next(unit))
                && before + 1 < after
                && (unit..=later).all(is_chained)
                && !self.units[unit].meaning().is_remark
                && self.units[unit].rows[0].head().header.kind == DirectiveKind::Next
                && !self.rewriter.lines[self.pieces[before + 1].lines.start].text.is_empty()
            {
                self.pairs[unit] = Some(before + 1);
            }
        }
    }

    fn change(&self, index: usize) -> Change {
        let unit = &self.units[index];
        let mut change = Change::at(unit.line());
        match self.pairs[index] {
            Some(piece) => {
                self.fit(unit, piece, &mut change);
                self.fill_gap(index, piece, &mut change);
            }
            None => self.unpaired(index, &mut change),
        }
        change
    }

    fn section_meaning(&self, piece: usize) -> &Meaning {
        let piece = &self.pieces[piece];
        &piece.record.as_ref().unwrap_or(&self.rewriter.lines[piece.lines.start].wording).meaning
    }

    fn fit(&self, unit: &CheckGroup, piece: usize, change: &mut Change) {
        let (range, meaning) = (self.pieces[piece].lines.clone(), self.section_meaning(piece));
        if unit.record.is_some() {
            self.rewriter.record(&unit.rows, range.clone(), change);
            change.now =
                Some(self.rewriter.lines[range].iter().take(3).map(OutputLine::shown).collect::<Vec<_>>().join(" "));
            let reason =
                unit.meaning().change_to(meaning, meaning).or_else(|| self.doubt_on_record(unit, piece, change));
            reason.into_iter().for_each(|reason| change.hold_back(reason));
        } else {
            self.rewriter.fit(&unit.rows[0], &self.rewriter.lines[range.start], false, change);
        }
        self.judge_move(unit.meaning(), meaning, change);
    }

    fn doubt_on_record(&self, unit: &CheckGroup, piece: usize, change: &Change) -> Option<&'static str> {
        let directives = || unit.rows.iter().flat_map(|row| &row.directives);
        let edited = |directive: &&Written| {
            let Some(edit) = change.lines.get(&directive.line) else { return directive.pattern.to_vec() };
            let own = edit.own.as_ref().map_or(Some(directive.pattern), |own| directive.pattern_in(own.as_ref()?));
            let added =
                edit.after.iter().map(|line| line.split_once_str(":").map_or(&line[..], |(_, pattern)| pattern));
            bstr::join("\n", own.into_iter().chain(added))
        };
        let (old, new) = (directives().map(|directive| directive.pattern), directives().map(edited));
        let output = self.rewriter.lines[self.pieces[piece].lines.clone()].iter().map(|line| line.raw);
        doubt(&bstr::join("\n", old), &bstr::join("\n", new), &bstr::join("\n", output))
    }

    /// A loop's remark on another line may be another loop's, unless other remarks moved just as far.
    fn judge_move(&self, check: &Meaning, output: &Meaning, change: &mut Change) {
        let shift = |check: &Meaning, output: &Meaning| Some(output.line? - check.line?);
        let Some(own) =
            shift(check, output).filter(|&own| own != 0 && check.is_known_by_line() && !self.own_shifts.contains(&own))
        else {
            return;
        };
        let others = self.units.iter().zip(&self.pairs).filter(|(unit, _)| unit.meaning().line != check.line);
        if !others
            .filter_map(|(unit, piece)| shift(unit.meaning(), self.section_meaning((*piece)?)))
            .any(|other| other == own)
        {
            change.hold_back("the remark is now on another line, and may be about other code");
        }
    }

    /// Adds checks for new output that would break a NEXT, or that a record's first line would match too early.
    fn fill_gap(&self, index: usize, piece: usize, change: &mut Change) {
        let (unit, previous) = (&self.units[index], self.previous(index));
        let (head, lines) = (&unit.rows[0], self.rewriter.lines);
        let model = (head.head(), &lines[self.pieces[piece].lines.start]);
        let is_chained = head.follows()
            && previous
                .is_some_and(|(earlier, _)| self.units[earlier + 1..index].iter().all(|gone| gone.rows[0].follows()));
        if head.follows() && !is_chained {
            // The check that this one followed is gone.
            let own = change
                .edit(unit.line())
                .own
                .clone()
                .flatten()
                .unwrap_or_else(|| self.rewriter.document.line(unit.line()).into());
            change.edit(unit.line()).own = Some(Some(head.head().without_suffix(&own)));
            change.hold_back("the output that this check followed is gone");
        }
        for skipped in &self.pieces[previous.map_or(0, |(_, before)| before + 1)..piece] {
            let first = &lines[skipped.lines.start];
            if is_chained || (unit.record.is_some() && first.text == model.1.text) {
                let mut added = self.rewriter.new_checks(
                    skipped.lines.clone(),
                    if is_chained { DirectiveKind::Next } else { DirectiveKind::Plain },
                    model,
                    &[],
                );
                if let Some(second) = unit.rows.get(1).filter(|_| skipped.lines.len() > 1) {
                    let model = (second.head(), &lines[self.pieces[piece].lines.start + 1]);
                    added.splice(
                        1..,
                        self.rewriter.new_checks(
                            skipped.lines.start + 1..skipped.lines.end,
                            DirectiveKind::Next,
                            model,
                            &unit.rows,
                        ),
                    );
                }
                change.edit(unit.line()).before.extend(added);
                if is_chained
                    && lines[skipped.lines.clone()].iter().any(|line| !differ_only_in_punctuation(b"", line.raw))
                {
                    change.hold_back("there is new output before this check");
                }
            }
        }
    }

    fn unpaired(&self, index: usize, change: &mut Change) {
        let unit = &self.units[index];
        let free =
            (0..self.pieces.len()).filter(|piece| !self.pairs.contains(&Some(*piece)) && !unit.rows[0].follows());
        if let Some(piece) =
            free.into_iter().find(|&piece| unit.score(&self.pieces[piece], self.rewriter.lines) >= MOVED)
        {
            return self.relocate(unit, piece, change);
        }
        unit.rows.iter().for_each(|row| remove(row, change));
        change.hold_back(if unit.meaning().is_remark {
            "this remark has vanished"
        } else {
            "nothing like this is in the output any more"
        });
    }

    /// Moves a unit's lines, reworded, to where its output now is.
    fn relocate(&self, unit: &CheckGroup, piece: usize, change: &mut Change) {
        self.fit(unit, piece, change);
        let document = self.rewriter.document;
        let own =
            |line: usize| unit.rows.iter().flat_map(|row| &row.directives).any(|directive| directive.line == line);
        let moved: Vec<_> = document
            .edited_lines([&*change].into_iter())
            .into_iter()
            .filter(|line| own(line.origin))
            .map(|line| line.text)
            .collect();
        change.lines.clear();
        if !unit.meaning().is_remark {
            change.hold_back("this output is now in another place");
        }
        unit.rows.iter().for_each(|row| remove(row, change));
        let paired = || self.units.iter().zip(&self.pairs).filter_map(|(other, pair)| Some((other, (*pair)?)));
        match (paired().find(|&(_, other)| other > piece), paired().next_back()) {
            (Some((later, _)), _) => change.edit(later.line()).before = moved,
            (_, last) => change.edit(last.map_or(unit, |(last, _)| last).last_line()).after = moved,
        }
    }

    /// The checks that match keep their lines, and each other one takes the likest line that is left.
    fn dag_changes(&self, group: &[Written]) -> Vec<Change> {
        let (lines, following) = (self.rewriter.lines, self.units.partition_point(|unit| unit.line() < group[0].line));
        let start = self.previous(following).map_or(0, |(_, piece)| self.pieces[piece].lines.end - 1);
        let range = start..self.next(following).map_or(lines.len(), |(_, piece)| self.pieces[piece].lines.start + 1);
        let rows: Vec<_> = group.iter().map(|directive| Row::new(vec![directive])).collect();
        let scored = rows
            .iter()
            .enumerate()
            .flat_map(|(row, check)| range.clone().map(move |line| (check.score(&lines[line]), row, line)));
        let mut scored: Vec<_> = scored.filter(|&(score, ..)| score > 0.0).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut pairs, mut taken) = (vec![None; rows.len()], BTreeSet::new());
        for &(_, row, line) in &scored {
            if pairs[row].is_none() && taken.insert(line) {
                pairs[row] = Some(line);
            }
        }
        let change = |(index, row): (usize, &Row)| {
            let mut change = Change::at(row.head().line);
            // Several checks may be about parts of one line.
            let shares_a_line = || !row.wording.meaning.is_remark && range.clone().any(|line| row.fits(&lines[line]));
            match pairs[index] {
                _ if shares_a_line() => {}
                Some(line) => {
                    self.rewriter.fit(row, &lines[line], false, &mut change);
                    self.judge_move(&row.wording.meaning, &lines[line].wording.meaning, &mut change);
                }
                None => {
                    remove(row, &mut change);
                    change.hold_back("nothing like this is in the output any more");
                }
            }
            change
        };
        rows.iter().enumerate().map(change).collect()
    }
}
