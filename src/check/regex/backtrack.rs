//! Matches what position sets cannot express: back-references, and two rules of LLVM's about assertions at one place.
//! None holds straight after a word assertion, and no more line anchors hold than the pattern has written in it.
//!
//! The match is still the longest, but its captures come from the first way that reaches that end, trying earlier
//! alternatives and longer repetitions first, as in LLVM.

use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::budget::{Budget, MatchError};
use super::node::{ByteSet, Look, Node, Sequence, UNBOUNDED, each_node};
use crate::limits;

/// Groups that copy groups would otherwise grow exponentially.
const LARGEST_COPY: usize = 64;

/// The same regex with each back-reference replaced by its group's regex. It matches wherever the original does, so
/// it finds the candidates.
pub fn loosen(nodes: &[Node], groups: &mut [Rc<Sequence>]) -> Sequence {
    let (mut loose, mut opened_at) = (Vec::new(), Vec::new());
    for node in nodes {
        match *node {
            Node::Open(_) => opened_at.push(loose.len()),
            Node::Close(group) => {
                let (body, mut size) = (&loose[opened_at.pop().unwrap_or_default()..], 0);
                each_node(body, &mut |_| size += 1);
                let any_text = [Node::Run { set: ByteSet::ALL, min: 0, max: UNBOUNDED }];
                groups[group] = Rc::new(Sequence(if size <= LARGEST_COPY { body } else { &any_text }.to_vec()));
            }
            Node::Backref(group) => loose.push(Node::Repeat { body: Rc::clone(&groups[group]), min: 1, max: 1 }),
            Node::Either(ref branches) => {
                loose.push(Node::Either(branches.iter().map(|branch| loosen(&branch.0, groups)).collect()))
            }
            Node::Repeat { ref body, min, max } => {
                loose.push(Node::Repeat { body: Rc::new(loosen(&body.0, groups)), min, max })
            }
            _ => loose.push(node.clone()),
        }
    }
    Sequence(loose)
}

/// How many `^` and how many `$` are written in these nodes.
pub fn line_anchors(nodes: &[Node]) -> [usize; 2] {
    let mut counts = [0; 2];
    each_node(nodes, &mut |node| match node {
        Node::Look(Look::LineStart) => counts[0] += 1,
        Node::Look(Look::LineEnd) => counts[1] += 1,
        _ => {}
    });
    counts
}

#[derive(Debug)]
enum Step {
    Literal(Vec<u8>),
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Look(Look),
    Backref(usize),
    /// Fails unless what was consumed since a slot was saved is a group's text.
    Repeats {
        group: usize,
        since: usize,
    },
    /// Stores the position in a slot.
    Save(usize),
    /// Fails if nothing was consumed since a slot was saved, which ends an empty loop.
    Progress(usize),
    /// Goes on, and later tries the given step in its place.
    Fork(usize),
    Jump(usize),
}

enum Choice {
    /// Resume at `step` from each position in `lowest..=at`, highest first.
    Resume {
        step: usize,
        at: usize,
        lowest: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

const UNSET: usize = usize::MAX;
/// Holds where a word assertion last held. Group 0 has no use for its slots.
const WORD_EDGE: usize = 0;
/// The same for a line anchor.
const LINE_EDGE: usize = 1;

#[derive(Debug, Default)]
pub struct Program {
    steps: Vec<Step>,
    slots: usize,
    /// Steps before this one depend on no capture, so a position that failed there once always fails.
    first_capture: usize,
    asserting_groups: HashMap<usize, Vec<Node>>,
    /// The [`line_anchors`], if the steps have more of them, with the slot that counts those held at [`LINE_EDGE`].
    rationed: Option<([usize; 2], usize)>,
}

/// A match's end, and its slots: the start and end of each group.
pub type Progress = (usize, Vec<usize>);

impl Program {
    pub fn new(nodes: &[Node], groups: usize) -> Result<Self, MatchError> {
        let mut program = Self { slots: 2 * (groups + 1), ..Self::default() };
        program.emit(nodes)?;
        let (written, is_anchor) =
            (line_anchors(nodes), |step: &Step| matches!(step, Step::Look(look) if !look.is_of_word()));
        if program.steps.iter().filter(|step| is_anchor(step)).count() > written[0] + written[1] {
            program.rationed = Some((written, program.new_slot()));
        }
        let reads_captures = program.steps.iter().any(|step| matches!(step, Step::Backref(_) | Step::Repeats { .. }));
        let first_save = program.steps.iter().position(|step| matches!(step, Step::Save(_)));
        program.first_capture = first_save.filter(|_| reads_captures).unwrap_or(program.steps.len());
        Ok(program)
    }

    fn emit(&mut self, nodes: &[Node]) -> Result<(), MatchError> {
        for (index, node) in nodes.iter().enumerate() {
            if self.steps.len() > limits::OPEN_CHOICES {
                return Err(MatchError::TooComplex);
            }
            match *node {
                Node::Literal(ref text) => self.steps.push(Step::Literal(text.clone())),
                Node::Run { set, min, max } => self.steps.push(Step::Run { set, min, max }),
                Node::Look(look) => self.steps.push(Step::Look(look)),
                Node::Open(group) => self.steps.push(Step::Save(2 * group)),
                Node::Close(group) => {
                    self.steps.push(Step::Save(2 * group + 1));
                    self.note_group(group, &nodes[..index]);
                }
                Node::Backref(group) => self.emit_backref(group)?,
                Node::Either(ref branches) => self.emit_either(branches)?,
                Node::Repeat { ref body, min, max } => self.emit_repeat(&body.0, min, max)?,
            }
        }
        Ok(())
    }

    /// Remembers the body of the group that `before` ends in, if it has an assertion.
    fn note_group(&mut self, group: usize, before: &[Node]) {
        let body = before.rsplit(|node| *node == Node::Open(group)).next().unwrap_or_default();
        let mut has_assertion = false;
        each_node(body, &mut |node| has_assertion |= matches!(node, Node::Look(_)));
        self.asserting_groups.extend(has_assertion.then(|| (group, body.to_vec())));
    }

    /// In LLVM, a group's assertions must hold where it is repeated too.
    fn emit_backref(&mut self, group: usize) -> Result<(), MatchError> {
        let Some(body) = self.asserting_groups.remove(&group) else {
            self.steps.push(Step::Backref(group));
            return Ok(());
        };
        let since = self.new_slot();
        self.steps.push(Step::Save(since));
        self.emit(&body)?;
        self.steps.push(Step::Repeats { group, since });
        self.asserting_groups.insert(group, body);
        Ok(())
    }

    fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    fn placeholder(&mut self) -> usize {
        self.steps.push(Step::Jump(UNSET));
        self.steps.len() - 1
    }

    fn emit_either(&mut self, branches: &[Sequence]) -> Result<(), MatchError> {
        let Some((last, earlier)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in earlier {
            let fork = self.placeholder();
            self.emit(&branch.0)?;
            exits.push(self.placeholder());
            self.steps[fork] = Step::Fork(self.steps.len());
        }
        self.emit(&last.0)?;
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
        Ok(())
    }

    fn emit_repeat(&mut self, body: &[Node], min: usize, max: usize) -> Result<(), MatchError> {
        // An unbounded loop runs its body once unguarded, so that a group in it can capture empty text.
        let copies = if max == UNBOUNDED { min.max(1) } else { max };
        let mut forks = Vec::new();
        for copy in 0..copies {
            if copy >= min {
                forks.push(self.placeholder());
            }
            // A step of its own, so that even an empty body counts towards the limit.
            self.steps.push(Step::Jump(self.steps.len() + 1));
            self.emit(body)?;
        }
        if max == UNBOUNDED {
            let (top, slot) = (self.placeholder(), self.new_slot());
            forks.push(top);
            self.steps.push(Step::Save(slot));
            self.emit(body)?;
            self.steps.extend([Step::Progress(slot), Step::Jump(top)]);
        }
        for fork in forks {
            self.steps[fork] = Step::Fork(self.steps.len());
        }
        Ok(())
    }

    /// The leftmost-longest match that starts in `starts`. None ends after `furthest_end`.
    pub fn search(
        &self,
        text: &[u8],
        starts: Range<usize>,
        furthest_end: usize,
        fold_case: bool,
        budget: &mut Budget,
    ) -> Result<Option<(usize, Progress)>, MatchError> {
        let mut machine = Machine {
            program: self,
            text,
            fold_case,
            slots: vec![UNSET; self.slots],
            choices: Vec::new(),
            tried: HashSet::default(),
            budget,
        };
        for start in starts {
            if let Some(outcome) = machine.longest(start, furthest_end)? {
                return Ok(Some((start, outcome)));
            }
        }
        Ok(None)
    }
}

struct Machine<'a> {
    program: &'a Program,
    text: &'a [u8],
    fold_case: bool,
    slots: Vec<usize>,
    choices: Vec<Choice>,
    tried: HashSet<(usize, usize)>,
    budget: &'a mut Budget,
}

impl<'a> Machine<'a> {
    fn captured(&self, group: usize) -> Option<&'a [u8]> {
        self.text.get(self.slots[2 * group]..self.slots[2 * group + 1])
    }

    fn longest(&mut self, start: usize, furthest_end: usize) -> Result<Option<Progress>, MatchError> {
        let mut best: Option<Progress> = None;
        self.choices.push(Choice::Resume { step: 0, at: start, lowest: start });
        while let Some(choice) = self.choices.pop() {
            match choice {
                Choice::Restore { slot, value } => self.slots[slot] = value,
                Choice::Resume { step, at, lowest } => {
                    if at > lowest {
                        self.choices.push(Choice::Resume { step, at: at - 1, lowest });
                    }
                    let Some(end) = self.follow(step, at)? else { continue };
                    if best.as_ref().is_none_or(|&(longest, _)| end > longest) {
                        best = Some((end, self.slots.clone()));
                    }
                    if end == furthest_end {
                        break;
                    }
                }
            }
        }
        Ok(best)
    }

    fn save(&mut self, slot: usize, at: usize) {
        self.choices.push(Choice::Restore { slot, value: self.slots[slot] });
        self.slots[slot] = at;
    }

    fn cross_line_anchor(&mut self, at: usize) -> bool {
        let Some(([starts, ends], slot)) = self.program.rationed else { return true };
        let crossed = if self.slots[LINE_EDGE] == at { self.slots[slot] + 1 } else { 1 };
        self.save(LINE_EDGE, at);
        self.save(slot, crossed);
        let holds = |look: Look| usize::from(look.holds(self.text, at));
        crossed <= starts * holds(Look::LineStart) + ends * holds(Look::LineEnd)
    }

    /// Follows one way through the program until it ends or fails, noting the other ways as choices.
    fn follow(&mut self, mut index: usize, mut at: usize) -> Result<Option<usize>, MatchError> {
        while let Some(step) = self.program.steps.get(index) {
            self.budget.spend(3)?;
            if self.choices.len().max(self.tried.len()) > limits::OPEN_CHOICES {
                return Err(MatchError::TooComplex);
            }
            // Straight after an assertion, what can follow depends on more than the step and the position.
            let after_assertion = self.slots[WORD_EDGE] == at || self.slots[LINE_EDGE] == at;
            let branches = !after_assertion && matches!(step, Step::Run { .. } | Step::Fork(_) | Step::Save(_));
            if branches && (1..=self.program.first_capture).contains(&index) && !self.tried.insert((index, at)) {
                return Ok(None);
            }
            index += 1;
            let rest = &self.text[at..];
            match *step {
                Step::Literal(ref literal) => match rest.get(..literal.len()) {
                    Some(here) if self.fold_case && here.eq_ignore_ascii_case(literal) => at += here.len(),
                    Some(here) if here[0] == literal[0] && here == literal => at += here.len(),
                    _ => return Ok(None),
                },
                Step::Run { ref set, min, max } => {
                    let length = set.leading(&rest[..rest.len().min(max)]);
                    self.budget.spend(length / 4)?;
                    if length < min {
                        return Ok(None);
                    }
                    if length > min {
                        self.choices.push(Choice::Resume { step: index, at: at + length - 1, lowest: at + min });
                    }
                    at += length;
                }
                Step::Look(look) if look.holds(self.text, at) && self.slots[WORD_EDGE] != at => {
                    if look.is_of_word() {
                        self.save(WORD_EDGE, at);
                    } else if !self.cross_line_anchor(at) {
                        return Ok(None);
                    }
                }
                Step::Repeats { group, since } if self.captured(group) == Some(&self.text[self.slots[since]..at]) => {}
                Step::Backref(group) => match self.captured(group) {
                    Some(captured) if rest.starts_with(captured) => {
                        self.budget.spend(captured.len() / 32)?;
                        at += captured.len();
                    }
                    _ => return Ok(None),
                },
                Step::Save(slot) => self.save(slot, at),
                Step::Progress(slot) if self.slots[slot] != at => {}
                Step::Fork(other) => self.choices.push(Choice::Resume { step: other, at, lowest: at }),
                Step::Jump(target) => index = target,
                Step::Look(_) | Step::Progress(_) | Step::Repeats { .. } => return Ok(None),
            }
        }
        Ok(Some(at))
    }
}
