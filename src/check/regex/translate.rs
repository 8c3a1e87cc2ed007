//! Writes a syntax tree in the `regex` crate's dialect. The two agree on where the leftmost match starts.

use std::fmt::Write;

use regex::bytes::{Regex, RegexBuilder};

use super::node::{ByteSet, Look, Node, UNBOUNDED};

pub fn translate(nodes: &[Node]) -> String {
    let mut out = String::new();
    write_nodes(nodes, &mut out);
    out
}

/// Returns `None` for a regex past the crate's size limits, which is then only walked.
pub fn compile(translated: &str, fold_case: bool) -> Option<Regex> {
    RegexBuilder::new(translated).unicode(false).multi_line(true).case_insensitive(fold_case).build().ok()
}

fn write_nodes(nodes: &[Node], out: &mut String) {
    for node in nodes {
        match *node {
            Node::Literal(ref text) => text.iter().for_each(|&byte| write_byte(byte, out)),
            Node::Run { ref set, min, max } => {
                write_set(set, out);
                write_bounds(min, max, out);
            }
            Node::Look(Look::LineStart) => out.push('^'),
            Node::Look(Look::LineEnd) => out.push('$'),
            Node::Look(Look::WordStart) => out.push_str(r"\b{start}"),
            Node::Look(Look::WordEnd) => out.push_str(r"\b{end}"),
            Node::Open(_) | Node::Close(_) => {}
            Node::Backref(_) => unreachable!("back-references are loosened before translation"),
            Node::Either(ref branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    out.push_str(if index == 0 { "(?:" } else { "|" });
                    write_nodes(&branch.0, out);
                }
                out.push(')');
            }
            Node::Repeat { ref body, min, max } => {
                out.push_str("(?:");
                write_nodes(&body.0, out);
                out.push(')');
                write_bounds(min, max, out);
            }
        }
    }
}

fn write_byte(byte: u8, out: &mut String) {
    _ = write!(out, r"\x{byte:02x}");
}

fn write_set(set: &ByteSet, out: &mut String) {
    let members: Vec<u8> = (0..=u8::MAX).filter(|&byte| set.contains(byte)).collect();
    out.push_str(if members.is_empty() { "[a&&b" } else { "[" });
    for range in members.chunk_by(|a, b| a + 1 == *b) {
        write_byte(range[0], out);
        out.push('-');
        write_byte(range[range.len() - 1], out);
    }
    out.push(']');
}

fn write_bounds(min: usize, max: usize, out: &mut String) {
    _ = if max == UNBOUNDED { write!(out, "{{{min},}}") } else { write!(out, "{{{min},{max}}}") };
}
