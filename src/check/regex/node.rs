//! The syntax tree of a regex.

use std::rc::Rc;

/// The upper bound of `*` and `+`.
pub const UNBOUNDED: usize = usize::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const ALL: Self = Self([!0; 4]);
    pub const NOT_NEWLINE: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub fn of(bytes: &[u8], fold_case: bool) -> Self {
        let mut set = Self::default();
        bytes.iter().for_each(|&byte| set.insert(byte, fold_case));
        set
    }

    pub fn insert(&mut self, byte: u8, fold_case: bool) {
        let spellings = if fold_case { [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()] } else { [byte; 2] };
        for byte in spellings {
            self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
        }
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    /// The complement, which never crosses a line.
    pub fn negated(self) -> Self {
        Self(std::array::from_fn(|i| !self.0[i] & Self::NOT_NEWLINE.0[i]))
    }

    /// How many of the first bytes of `text` are members.
    pub fn leading(&self, text: &[u8]) -> usize {
        let stop = if *self == Self::NOT_NEWLINE {
            memchr::memchr(b'\n', text)
        } else {
            text.iter().position(|&byte| !self.contains(byte))
        };
        stop.unwrap_or(text.len())
    }

    /// How many of the last bytes of `text` are members.
    pub fn trailing(&self, text: &[u8]) -> usize {
        let stop = if *self == Self::NOT_NEWLINE {
            memchr::memrchr(b'\n', text)
        } else {
            text.iter().rposition(|&byte| !self.contains(byte))
        };
        stop.map_or(text.len(), |at| text.len() - at - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Look {
    pub fn is_of_word(self) -> bool {
        matches!(self, Self::WordStart | Self::WordEnd)
    }

    /// Whether the assertion holds at `at`. It sees nothing outside `text`, as in LLVM.
    pub fn holds(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (text[..at].last(), text.get(at));
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_');
        match self {
            Self::LineStart => before.is_none_or(|&b| b == b'\n'),
            Self::LineEnd => after.is_none_or(|&b| b == b'\n'),
            Self::WordStart => !is_word(before) && is_word(after),
            Self::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Literal(Vec<u8>),
    /// A repeated single byte, such as `.*` or `[0-9]+`: nearly every regex in a real test.
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Look(Look),
    /// Group bounds are marks in the sequence, because captures treat a plain group's parts one by one.
    Open(usize),
    Close(usize),
    Backref(usize),
    Either(Rc<[Sequence]>),
    Repeat {
        body: Rc<Sequence>,
        min: usize,
        max: usize,
    },
}

impl Node {
    pub fn blanks() -> Self {
        Self::Run { set: ByteSet::of(b" ", false), min: 0, max: UNBOUNDED }
    }
}

/// Nodes that match one after another. Neighbouring literals are joined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sequence(pub Vec<Node>);

impl Sequence {
    pub fn push_literal(&mut self, text: &[u8]) {
        match self.0.last_mut() {
            Some(Node::Literal(last)) => last.extend_from_slice(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Node::Literal(text.to_vec())),
        }
    }

    pub fn push(&mut self, node: Node) {
        self.0.push(node);
    }

    pub fn append(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Literal(text) => self.push_literal(text),
                other => self.push(other.clone()),
            }
        }
    }
}

/// Calls `visit` on every node, nested ones included.
pub fn each_node(nodes: &[Node], visit: &mut impl FnMut(&Node)) {
    for node in nodes {
        visit(node);
        match node {
            Node::Either(branches) => branches.iter().for_each(|branch| each_node(&branch.0, visit)),
            Node::Repeat { body, .. } => each_node(&body.0, visit),
            _ => {}
        }
    }
}

/// What some nodes can consume: how many bytes, and which.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    pub min: usize,
    pub max: usize,
    pub bytes: ByteSet,
}

impl Reach {
    pub fn of(nodes: &[Node], fold_case: bool) -> Self {
        nodes.iter().map(|node| Self::of_node(node, fold_case)).fold(Self::default(), |a, b| Self {
            min: a.min.saturating_add(b.min),
            max: a.max.saturating_add(b.max),
            bytes: a.bytes.union(b.bytes),
        })
    }

    fn of_node(node: &Node, fold_case: bool) -> Self {
        match *node {
            Node::Literal(ref text) => Self { min: text.len(), max: text.len(), bytes: ByteSet::of(text, fold_case) },
            Node::Run { set, min, max } => Self { min, max, bytes: set },
            Node::Look(_) | Node::Open(_) | Node::Close(_) => Self::default(),
            Node::Backref(_) => Self { min: 0, max: UNBOUNDED, bytes: ByteSet::ALL },
            Node::Either(ref branches) => branches
                .iter()
                .map(|branch| Self::of(&branch.0, fold_case))
                .reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max), bytes: a.bytes.union(b.bytes) })
                .unwrap_or_default(),
            Node::Repeat { ref body, min, max } => {
                let once = Self::of(&body.0, fold_case);
                Self { min: once.min.saturating_mul(min), max: once.max.saturating_mul(max), bytes: once.bytes }
            }
        }
    }
}
