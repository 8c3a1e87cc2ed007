//! What one unit made of the project's source. A template, a macro or inlining gives one site several copies.

use std::sync::Arc;

use super::region::Region;
use crate::outline::SourceFile;
use crate::project::Compiled;
use crate::remarks::decision::Width;
use crate::remarks::names::{Symbol, without_closure_numbers};
use crate::remarks::passes::VECTORIZE;
use crate::remarks::paths::file_name;
use crate::remarks::{Kind, Record};

/// Stands for the callee of a call through a pointer.
pub const INDIRECT: &str = "*";

/// A function of the optimized code, which holds copies of the source's.
pub struct Host {
    pub symbol: String,
    pub called_as: String,
    pub unit: Arc<Compiled>,
    pub is_exported: bool,
    /// Whether the project wrote it. A library's function can hold the project's code too.
    pub is_own: bool,
    /// False for one that only remarks tell of.
    pub is_in_code: bool,
    pub is_marked_cold: bool,
    pub parameter_count: usize,
}

impl Host {
    pub fn remarked(symbol: &str, unit: &Arc<Compiled>) -> Arc<Self> {
        Arc::new(Self {
            symbol: symbol.into(),
            called_as: symbol.into(),
            unit: Arc::clone(unit),
            is_exported: false,
            is_own: true,
            is_in_code: false,
            is_marked_cold: false,
            parameter_count: 0,
        })
    }

    /// A name that edits elsewhere leave alone.
    pub fn name(&self) -> String {
        without_closure_numbers(&Symbol::parse(&self.symbol).readable)
    }

    pub fn description(&self) -> String {
        if self.symbol.is_empty() {
            self.unit.name.clone()
        } else {
            format!("'{}' ({})", Symbol::parse(&self.symbol).shown(), self.unit.name)
        }
    }
}

#[derive(Clone)]
pub struct LoopCopy {
    pub site: Region,
    pub host: Arc<Host>,
    /// Tells it from the other copies, in a way that edits elsewhere leave alone.
    pub name: String,
    pub outermost_call: Option<Region>,
    pub width: Option<Width>,
    /// False if its vectors come from intrinsics, or from packing the statements of one iteration.
    pub is_by_vectorizer: bool,
    /// Whether any of its work is on vectors, in the loops inside it too.
    pub has_vectors: bool,
    /// Set if it has no loop inside it, and does most of its work in vectors.
    pub packed_width: Option<Width>,
    pub is_unrolled: bool,
    pub reason: Option<String>,
    pub remark: Option<Record>,
}

/// Whether any copy of a loop works on vectors, by the vectorizer or by packed statements.
pub fn is_vector(copies: &[&LoopCopy]) -> bool {
    copies.iter().any(|copy| copy.vector_width().is_some())
}

impl LoopCopy {
    /// Its width, by the vectorizer or by packed statements.
    pub fn vector_width(&self) -> Option<Width> {
        self.width.or(self.packed_width)
    }

    /// Its remark, moved to its own place, if the compiler gave it another file's.
    pub fn remark_from_library(&self) -> Option<Record> {
        let remark = self.remark.as_ref().filter(|remark| {
            remark.location().is_none_or(|at| file_name(at.file) != file_name(&self.site.file.path))
        })?;
        let (kind, message) = match &self.reason {
            Some(reason) => (Kind::Missed, format!("loop not vectorized: {reason}")),
            None => (Kind::Passed, remark.message().into()),
        };
        Some(Record::stated(
            kind,
            VECTORIZE,
            remark.name()?,
            &self.host.symbol,
            self.site.location(),
            &[("String", message)],
        ))
    }

    pub fn description(&self) -> String {
        let call = self.outermost_call.as_ref().map(|call| format!(", inlined at {}", call.location()));
        self.host.description() + &call.unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct CallCopy {
    pub site: Region,
    pub host: Arc<Host>,
    /// Tells it from the host's other copies of this call. `None` if only a remark tells of it.
    pub number: Option<usize>,
    /// As the compiler names it, or [`INDIRECT`].
    pub callee: String,
    /// A place in the callee, if that is the project's and LLVM has inlined it.
    pub callee_place: Option<Region>,
    pub is_inlined: bool,
    /// Whether the gate follows it. Destructors, cold calls and a library's trivial functions come and go.
    pub is_followed: bool,
    /// Whether only gcc's inliner rates it cold. It says so of each call in a file that is built for size.
    pub is_guessed_cold: bool,
    /// Whether the compiler added it, as it does a destructor or a panic.
    pub is_implicit: bool,
    pub is_in_loop: bool,
    pub is_to_library: bool,
    /// Whether a library function that the site calls makes it, as `std::function` does.
    pub is_by_library: bool,
    /// Whether it stands in for an instruction that the processor lacks.
    pub is_lowered: bool,
    pub reason: Option<String>,
    pub remark: Option<Record>,
}

#[derive(Clone)]
pub struct LineCopy {
    pub site: Region,
    pub host: Arc<Host>,
    pub is_in_loop: bool,
    pub is_in_vector_loop: bool,
    pub has_arithmetic: bool,
    /// Of its widest arithmetic.
    pub width: Option<Width>,
    /// Its arithmetic outside vector loops, with that of the project's functions that it inlines.
    pub work: Work,
    pub stores: Work,
}

impl LineCopy {
    pub fn has_vectors(&self) -> bool {
        self.width.is_some() || self.work.packed > 0 || self.is_in_vector_loop
    }
}

/// A count of operations, in which each lane of a vector is one.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub scalar: u32,
    pub packed: u32,
}

impl Work {
    pub fn with(self, width: Option<Width>) -> Self {
        match width {
            Some(Width::Lanes(lanes) | Width::Scalable(lanes) | Width::Bytes(lanes)) => {
                Self { packed: self.packed + lanes, ..self }
            }
            None => Self { scalar: self.scalar + 1, ..self },
        }
    }

    pub fn is_empty(self) -> bool {
        self.scalar + self.packed == 0
    }

    /// One pair of lanes comes and goes by chance.
    pub fn is_mostly_packed(self) -> bool {
        self.packed > self.scalar.max(2)
    }
}

/// A call that is not cold, from one function of the optimized code to another.
pub struct CallEdge {
    pub caller: String,
    pub target: Target,
    pub is_in_loop: bool,
    pub is_recursive: bool,
}

pub enum Target {
    Direct(String),
    Pointer(PointerCall),
}

pub struct PointerCall {
    /// `None` in a library.
    pub line: Option<Region>,
    pub argument_count: usize,
}

/// A call that a library's function makes, with no line of the project's in its chain.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LibraryCall {
    pub caller: String,
    pub callee: String,
    pub is_inlined: bool,
    pub is_in_loop: bool,
    pub reason: Option<String>,
}

#[derive(Default)]
pub struct UnitSites {
    pub unit: Arc<Compiled>,
    pub hosts: Vec<Arc<Host>>,
    pub loops: Vec<LoopCopy>,
    pub calls: Vec<CallCopy>,
    pub lines: Vec<LineCopy>,
    pub edges: Vec<CallEdge>,
    pub library_calls: Vec<LibraryCall>,
    /// The function and the width of each loop in a library's code.
    pub library_loops: Vec<(String, Option<Width>)>,
    /// As in [`Code`](crate::code::Code).
    pub addressed: Vec<String>,
    /// The project's Rust files that it read.
    pub rust_files: Vec<Arc<SourceFile>>,
}

impl UnitSites {
    /// The functions of the source that it has code from, some more than once.
    pub fn functions(&self) -> impl Iterator<Item = Region> {
        let lines = self.lines.iter().map(|copy| &copy.site);
        let sites = lines.chain(self.calls.iter().map(|copy| &copy.site));
        sites.map(|site| site.last_token().function())
    }
}
