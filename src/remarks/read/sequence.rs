//! What a remark in text means only beside its neighbours. Records wait here until that is known, and stay in order.

use foldhash::HashMap;

use crate::limits;
use crate::remarks::passes::{INLINE, SLP, VECTORIZE};
use crate::remarks::record::{Dialect, Kind, Record, Visitor};

#[derive(Default)]
pub struct Neighbours {
    held: Vec<Record>,
    /// Whether the held records are lines that may not be remarks at all.
    is_tentative: bool,
    /// The held calls that gcc has refused so far, by their place and names.
    refused_calls: HashMap<String, Vec<usize>>,
    /// The place of the loop that gcc last vectorized, with its bytes to a vector.
    vector_loop: Option<(String, u32)>,
    follows_missed_loop: bool,
    /// The function whose use of a GPU's resources is being listed.
    kernel: String,
}

impl Neighbours {
    /// Takes a line that is a remark only if the input turns out to hold others of its form.
    pub fn push_tentative(&mut self, record: &Record, visit: &mut Visitor) {
        if !self.is_tentative || self.held.len() == limits::HELD_RECORDS {
            self.flush(visit);
        }
        self.is_tentative = true;
        self.held.push(record.clone());
    }

    /// Accepts the tentative records of a form.
    pub fn confirm(&mut self, dialect: Dialect) {
        if std::mem::take(&mut self.is_tentative) {
            self.held.retain(|record| record.dialect == dialect);
        }
    }

    pub fn push(&mut self, record: &mut Record, visit: &mut Visitor) {
        if self.is_tentative || self.held.len() == limits::HELD_RECORDS {
            self.flush(visit);
        }
        let must_wait = match record.dialect {
            Dialect::Gcc => self.follow_gcc(record),
            _ => self.follow_llvm(record),
        };
        if must_wait {
            self.held.push(record.clone());
        } else {
            self.flush(visit);
            visit(record);
        }
    }

    pub fn flush(&mut self, visit: &mut Visitor) {
        if self.held.is_empty() {
            return;
        }
        if !std::mem::take(&mut self.is_tentative) {
            self.held.iter().for_each(visit);
        }
        self.held.clear();
        self.refused_calls.clear();
    }

    fn follow_llvm(&mut self, record: &mut Record) -> bool {
        if record.pass() == Some("kernel-resource-usage") {
            match record.function() {
                Some(kernel) => kernel.clone_into(&mut self.kernel),
                None if !self.kernel.is_empty() => record.set_function(&self.kernel),
                None => {}
            }
        }
        // This text has no kinds. The cost model's two verdicts are misses together, and each an analysis alone.
        if record.dialect != Dialect::Llvm {
            return false;
        }
        let is_first = |record: &Record| record.name() == Some("VectorizationNotBeneficial");
        let is_second = record.name().is_some_and(|name| name.contains("Interleaving"));
        let first = self.held.last_mut().filter(|first| is_first(first) && first.location() == record.location());
        if let Some(first) = first.filter(|_| is_second) {
            (first.kind, record.kind) = (Some(Kind::Missed), Some(Kind::Missed));
        }
        is_first(record)
    }

    fn follow_gcc(&mut self, record: &mut Record) -> bool {
        let place = record.location().map(|at| at.to_string()).unwrap_or_default();
        let is_miss = record.kind == Some(Kind::Missed);
        let is_reason = std::mem::replace(&mut self.follows_missed_loop, is_miss && record.pass() == Some(VECTORIZE));
        if is_reason && record.kind != Some(Kind::Passed) && matches!(record.pass(), Some(SLP | "gcc")) {
            record.kind = Some(Kind::Analysis);
            record.set_pass(VECTORIZE);
        }
        // The iterations that are left over get narrower vectors, and the same words.
        if let Some(bytes) = record.argument("VectorBytes").and_then(|bytes| bytes.parse().ok()) {
            let earlier = self.vector_loop.replace((place.clone(), bytes));
            if earlier.is_some_and(|(same, wider)| same == place && wider > bytes) {
                record.kind = Some(Kind::Analysis);
                record.set_name("Epilogue");
            }
        } else if record.pass() != Some(VECTORIZE) && record.kind != Some(Kind::Analysis) || is_miss {
            self.vector_loop = None;
        }
        // A call that was refused for its size is still inlined if it turns out to be the only one.
        if let (Some(INLINE), Some(callee), Some(caller)) =
            (record.pass(), record.argument("Callee"), record.function())
        {
            let call = format!("{place} {caller} {callee}");
            match record.kind {
                Some(Kind::Missed) => self.refused_calls.entry(call).or_default().push(self.held.len()),
                Some(Kind::Passed) if !place.is_empty() => {
                    let refusal = self.refused_calls.get_mut(&call).and_then(Vec::pop);
                    refusal.into_iter().for_each(|index| self.held[index].kind = Some(Kind::Analysis));
                }
                _ => {}
            }
        }
        // gcc inlines a whole file before it vectorizes any of it.
        !self.refused_calls.is_empty() && record.pass() != Some(VECTORIZE)
    }
}
