//! The one alignment algorithm. It pairs checks with lines of output, and a check's tokens with a line's.

/// Two items that could stand for each other, and how well.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub left: usize,
    pub right: usize,
    pub score: f64,
}

/// The cost of passing over an item on the right. It only breaks ties, in favour of pairs that lie close.
const SKIP: f64 = 1e-7;

/// A chain's total, and the candidate that it ends with.
type Chain = Option<(f64, usize)>;

/// The best pairs that keep both sides in order, as each left item's partner. `candidates` are sorted by left, then
/// right. An item earns its `bonus` for a pair that directly follows the one before. Time is n log n in the candidates.
pub fn align(lefts: usize, candidates: &[Candidate], bonus: impl Fn(usize) -> f64) -> Vec<Option<usize>> {
    let first = candidates.iter().map(|pair| pair.right).min().unwrap_or(0);
    let width = candidates.iter().map(|pair| pair.right - first + 1).max().unwrap_or(0);
    let better = |a: Chain, b: Chain| if b.is_some_and(|b| a.is_none_or(|a| b.0 > a.0 + SKIP / 2.0)) { b } else { a };
    // A Fenwick tree of the best chain that ends at or before each item on the right.
    let mut tree: Vec<Chain> = vec![None; width + 1];
    let (mut totals, mut links): (Vec<f64>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    let mut earlier = 0..0;
    for row in candidates.chunk_by(|a, b| a.left == b.left) {
        let start = totals.len();
        for pair in row {
            let column = pair.right - first;
            let nodes = std::iter::successors(Some(column), |node| Some(node & node.checked_sub(1)?));
            let before = nodes.map(|node| tree[node]).fold(None, better);
            let before = before.map(|(total, link)| (total - SKIP * column as f64, link));
            let place = candidates[earlier.clone()]
                .binary_search_by_key(&(pair.left, pair.right), |other| (other.left + 1, other.right + 1));
            let adjacent = place.ok().map(|at| (totals[earlier.start + at] + bonus(pair.left), earlier.start + at));
            let best = better(before, adjacent);
            totals.push(pair.score + best.map_or(0.0, |(total, _)| total));
            links.push(best.map(|(_, link)| link));
        }
        earlier = start..totals.len();
        for index in earlier.clone() {
            let column = candidates[index].right - first + 1;
            let nodes = std::iter::successors(Some(column), |node| Some(node + (node & node.wrapping_neg())));
            for node in nodes.take_while(|&node| node <= width) {
                tree[node] = better(tree[node], Some((totals[index] + SKIP * column as f64, index)));
            }
        }
    }
    let last = totals.iter().copied().zip(0..).map(Some).fold(None, better).map(|(_, index)| index);
    let mut partners = vec![None; lefts];
    for index in std::iter::successors(last, |&index| links[index]) {
        partners[candidates[index].left] = Some(candidates[index].right);
    }
    partners
}

/// Every pair that scores above zero, for two short lists.
pub fn all_pairs<L, R>(lefts: &[L], rights: &[R], score: impl Fn(&L, &R) -> f64) -> Vec<Candidate> {
    let pairs = (0..lefts.len()).flat_map(|left| (0..rights.len()).map(move |right| (left, right)));
    let scored = pairs.map(|(left, right)| Candidate { left, right, score: score(&lefts[left], &rights[right]) });
    scored.filter(|pair| pair.score > 0.0).collect()
}

#[cfg(test)]
#[test]
fn the_longest_and_closest_pairing_wins() {
    let aligned = |left: &str, right: &str| {
        let candidates = all_pairs(left.as_bytes(), right.as_bytes(), |a, b| f64::from(a == b));
        align(left.len(), &candidates, |_| 0.0)
    };
    assert_eq!(aligned("abc", "cab"), [Some(1), Some(2), None]);
    assert_eq!(aligned("ab", "a-a-b-b"), [Some(2), Some(4)]);
    assert_eq!(aligned("a", "aa"), [Some(0)]);
}
