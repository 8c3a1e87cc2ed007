//! A function's loops, and which of its blocks are cold.

use super::model::Function;
use crate::limits;

pub struct CodeLoop {
    pub blocks: Vec<usize>,
    /// Its blocks, less those of the loops inside it.
    pub own_blocks: Vec<usize>,
    /// The blocks that lead back to its start.
    pub latches: Vec<usize>,
    /// The blocks outside it that lead in.
    pub entries: Vec<usize>,
}

pub struct Flow {
    pub loops: Vec<CodeLoop>,
    /// For each block, how many loops it is in.
    pub depth: Vec<usize>,
    pub is_cold: Vec<bool>,
}

impl Flow {
    /// A loop is a set of blocks that all reach each other. Without its start, what still does so is a loop inside it.
    pub fn of(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut predecessors = vec![Vec::new(); count];
        for (from, block) in function.blocks.iter().enumerate() {
            block.edges.iter().for_each(|edge| predecessors[edge.to].push(from));
        }
        let (mut loops, mut depth) = (Vec::new(), vec![0; count]);
        let mut pending = cycles(function, &predecessors, &Vec::from_iter(0..count));
        while let Some(blocks) = pending.pop() {
            let is_inside = |block: &usize| blocks.binary_search(block).is_ok();
            let is_entered = |&&block: &&usize| !predecessors[block].iter().all(is_inside);
            let start = *blocks.iter().find(is_entered).unwrap_or(&blocks[0]);
            blocks.iter().for_each(|&block| depth[block] += 1);
            let rest: Vec<_> = blocks.iter().copied().filter(|&block| block != start).collect();
            let inner =
                if depth[start] < limits::NESTING { cycles(function, &predecessors, &rest) } else { Vec::new() };
            let (latches, entries) = predecessors[start].iter().partition(|block| is_inside(block));
            let is_own = |block: &usize| inner.iter().all(|inner| inner.binary_search(block).is_err());
            let own_blocks = blocks.iter().copied().filter(is_own).collect();
            loops.push(CodeLoop { blocks, own_blocks, latches, entries });
            pending.extend(inner);
        }
        Self { loops, is_cold: cold_blocks(function, &depth), depth }
    }
}

/// A block is cold if every path to it is unlikely. Leaving a loop is unlikely each time round, but it does happen.
///
/// A cold call with no way around it, such as the first growth of a vector, does not make what follows it cold.
fn cold_blocks(function: &Function, depth: &[usize]) -> Vec<bool> {
    let mut is_reached = vec![false; function.blocks.len()];
    let mut pending = Vec::from_iter((!function.blocks.is_empty()).then_some(0));
    while let Some(number) = pending.pop() {
        if std::mem::replace(&mut is_reached[number], true) {
            continue;
        }
        let edges = function.blocks[number].edges.iter();
        let likely = edges.filter(|edge| !edge.is_unlikely || depth[edge.to] < depth[number]).map(|edge| edge.to);
        let (cold, other): (Vec<_>, Vec<_>) = likely.partition(|&to| function.blocks[to].is_cold);
        pending.extend(if other.is_empty() { cold } else { other });
    }
    let blocks = function.blocks.iter().zip(is_reached).enumerate();
    blocks.map(|(number, (block, is_reached))| !is_reached || (block.is_cold && number > 0)).collect()
}

/// The strongly connected components among `blocks`, which is sorted, by Kosaraju's two searches.
fn cycles(function: &Function, predecessors: &[Vec<usize>], blocks: &[usize]) -> Vec<Vec<usize>> {
    let place = |block: usize| blocks.binary_search(&block).ok();
    let (mut is_seen, mut finished) = (vec![false; blocks.len()], Vec::new());
    // A block is pushed a second time, marked, to be finished after all that it leads to.
    let mut stack: Vec<_> = (0..blocks.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, is_done)) = stack.pop() {
        if is_done {
            finished.push(index);
        } else if !std::mem::replace(&mut is_seen[index], true) {
            stack.push((index, true));
            stack.extend(function.blocks[blocks[index]].edges.iter().filter_map(|edge| Some((place(edge.to)?, false))));
        }
    }
    let mut found = Vec::new();
    for root in finished.into_iter().rev() {
        let (mut component, mut stack) = (Vec::new(), vec![root]);
        while let Some(index) = stack.pop() {
            if std::mem::take(&mut is_seen[index]) {
                component.push(blocks[index]);
                stack.extend(predecessors[blocks[index]].iter().filter_map(|&block| place(block)));
            }
        }
        component.sort_unstable();
        if component.len() > 1 || component.iter().any(|block| predecessors[*block].contains(block)) {
            found.push(component);
        }
    }
    found
}

#[cfg(test)]
#[test]
fn loops_nest_and_an_unlikely_path_is_cold() {
    use super::model::{Block, Edge};
    let edges: [&[(usize, bool)]; 6] = [
        &[(1, false)],
        &[(2, false)],
        &[(2, false), (3, false)],
        &[(1, false), (4, true), (5, true)],
        &[(1, false)],
        &[],
    ];
    let block = |edges: &[(usize, bool)]| Block {
        edges: edges.iter().map(|&(to, is_unlikely)| Edge { to, is_unlikely }).collect(),
        ..Block::default()
    };
    let flow = Flow::of(&Function { blocks: edges.map(block).into(), ..Function::default() });
    assert_eq!(flow.depth, [0, 1, 2, 1, 1, 0]);
    assert_eq!(flow.is_cold, [false, false, false, false, true, false]);

    let edges: [&[(usize, bool)]; 5] = [&[(1, false)], &[(2, false)], &[(3, false), (4, false)], &[], &[]];
    let mut function = Function { blocks: edges.map(block).into(), ..Function::default() };
    (function.blocks[1].is_cold, function.blocks[3].is_cold) = (true, true);
    assert_eq!(Flow::of(&function).is_cold, [false, true, false, true, false]);
}
