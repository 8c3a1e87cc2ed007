//! Optimized code, as far as the gate needs it. LLVM's IR and gcc's GIMPLE are both read into this.

use crate::outline::Position;
use crate::remarks::decision::Width;

/// An index into [`Code::frames`].
pub type FrameId = usize;

/// A place in the source, with the call through which it was inlined. Each inlined copy has frames of its own.
#[derive(Clone, Debug)]
pub struct Frame {
    /// An index into [`Code::files`].
    pub file: usize,
    pub at: Position,
    /// The name of the function that it is written in, without scopes. Empty where the compiler does not say.
    pub function: std::rc::Rc<str>,
    pub caller: Option<FrameId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Direct(String),
    Indirect { argument_count: usize },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Call(Callee),
    Branch,
    Store,
    Arithmetic,
    /// Moves lanes about, so its width says nothing of its loop's.
    Shuffle,
    Other,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub operation: Operation,
    pub frame: Option<FrameId>,
    /// Set if it works on vectors.
    pub width: Option<Width>,
    /// The library's function that does it, if the processor cannot.
    pub math_function: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: usize,
    pub is_unlikely: bool,
}

#[derive(Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub edges: Vec<Edge>,
    /// Whether it calls a function that is marked cold, or that does not return.
    pub is_cold: bool,
    /// On a block that ends an iteration: where its loop starts in the source, and whether it was vectorized.
    pub loop_start: Option<FrameId>,
    pub is_vectorized: bool,
}

#[derive(Debug, Default)]
pub struct Function {
    pub symbol: String,
    /// How calls to it spell it. Under gcc that is not its symbol.
    pub called_as: String,
    /// Whether LLVM's IR lets other libraries and programs call it.
    pub is_exported: bool,
    /// Whether gcc takes it to be seldom run.
    pub is_cold: bool,
    /// Whether it has the attribute `cold`, from any of its declarations.
    pub is_marked_cold: bool,
    pub parameter_count: usize,
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

#[derive(Debug, Default)]
pub struct Code {
    /// As the compiler spells them.
    pub files: Vec<String>,
    pub frames: Vec<Frame>,
    pub functions: Vec<Function>,
    /// The symbols whose addresses it takes. Only LLVM's code says.
    pub addressed: Vec<String>,
    /// The processor that it is for, if the compiler says.
    pub processor: Option<String>,
}

impl Code {
    /// A frame and the calls that it was inlined through, innermost first.
    pub fn chain(&self, innermost: FrameId) -> impl Iterator<Item = FrameId> + Clone {
        std::iter::successors(Some(innermost), |&frame| self.frames[frame].caller)
    }
}

/// How many items a list has. `text` starts after its opening parenthesis.
pub fn count_items(text: &str) -> usize {
    let (mut depth, mut commas) = (0, 0);
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => commas += 1,
            _ => {}
        }
    }
    commas + usize::from(!text.starts_with(')'))
}

/// A branch that is taken less often than this is to a cold path, as LLVM's inliner rates it.
pub const UNLIKELY: f64 = 0.02;
