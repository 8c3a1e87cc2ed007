//! Reads gcc's `-fdump-tree-optimized-lineno`. It gives each statement's place, but not the calls it was inlined through.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::model::{
    Block, Callee, Code, Edge, Frame, FrameId, Function, Instruction, Operation, UNLIKELY, count_items,
};
use crate::outline::Position;
use crate::remarks::decision::Width;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed regex is valid")
}

static PLACE: LazyLock<Regex> = LazyLock::new(|| regex(r"\[([^\[\]]+):([0-9]+):([0-9]+)(?: discrim [0-9]+)?\] "));
static TARGET: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:goto <bb ([0-9]+)>;|(<L[0-9]+>))(?: \[([0-9.]+)%\])?"));
static VECTOR: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:const )?vector\(([0-9]+)\) [^*]* (\S+);$"));
/// A value in SSA form, such as `_5` or `step_12(D)`.
static VALUE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:[\w.$]*_[0-9]+\(D\)|_[0-9]+|OBJ_TYPE_REF.*)$"));

const OPERATORS: [&str; 11] = [" + ", " - ", " * ", " / ", " << ", " >> ", " & ", " | ", " ^ ", "MAX_EXPR", "MIN_EXPR"];
const COMPARISONS: [&str; 6] = [" == ", " != ", " < ", " <= ", " > ", " >= "];

#[derive(Default)]
struct GimpleReader {
    code: Code,
    frames: HashMap<(usize, Position, Option<FrameId>), FrameId>,
}

/// What is known inside one function.
#[derive(Default)]
struct Body<'t> {
    blocks: Vec<Block>,
    /// Each block's number by its name, which is its own number in the dump or a label.
    numbers: HashMap<String, usize>,
    /// Each edge's block, its target's name, and whether it is unlikely.
    edges: Vec<(usize, String, bool)>,
    /// The place of the last statement that was not an intrinsic's.
    last_frame: Option<FrameId>,
    /// Each local's name, with its width if it is a vector.
    locals: HashMap<&'t str, Option<Width>>,
}

pub fn read(text: &str) -> Code {
    let mut reader = GimpleReader::default();
    for definition in text.split("\n;; Function ").skip(1) {
        let function = reader.function(definition);
        reader.code.functions.push(function);
    }
    reader.code
}

/// Remarks name a lambda without its operator.
fn callee_name(spelt: &str) -> String {
    spelt.replace(")>::operator()", ")>")
}

/// The arguments of a call, or the parameters of a function.
fn count_listed(text: &str) -> usize {
    text.split_once(" (").map_or(0, |(_, list)| count_items(list))
}

impl GimpleReader {
    fn function(&mut self, definition: &str) -> Function {
        let signature = definition.split(", funcdef_no").next().unwrap_or_default();
        let (name, symbol) = signature.rsplit_once(" (").unwrap_or((signature, signature));
        let mut body = Body::default();
        let mut falls_through = false;
        for line in definition.lines().skip_while(|line| *line != "{").map(str::trim) {
            let number = body.blocks.len();
            if let Some((name, _)) = line.strip_prefix("<bb ").and_then(|rest| rest.split_once('>')) {
                body.edges.extend(falls_through.then(|| (number - 1, name.into(), false)));
                body.numbers.insert(name.into(), number);
                // A "local count" of 0 is only a guess, which gcc's own passes can leave on a hot path.
                let is_cold = line.contains("[count: 0]");
                body.blocks.push(Block { is_cold, ..Block::default() });
                falls_through = !is_cold;
            } else if number == 0 {
                let width = VECTOR.captures(line).and_then(|found| found[1].parse().ok()).map(Width::Lanes);
                body.locals.extend(
                    line.strip_suffix(';').and_then(|declared| declared.rsplit(' ').next()).map(|name| (name, width)),
                );
            } else if !line.is_empty() && line != "}" && !line.starts_with("# DEBUG") {
                falls_through &= self.statement(line, &mut body);
            }
        }
        for (from, name, is_unlikely) in body.edges {
            body.blocks[from].edges.extend(body.numbers.get(&name).map(|&to| Edge { to, is_unlikely }));
        }
        let heading = definition.lines().take_while(|line| *line != "{");
        let attributes = heading.clone().find_map(|line| line.strip_prefix("__attribute__((")).unwrap_or_default();
        let has_attribute = |wanted| attributes.split([',', ')']).any(|name| name.trim() == wanted);
        Function {
            symbol: symbol.trim_start_matches('*').into(),
            called_as: callee_name(name),
            is_exported: false,
            is_cold: definition.lines().next().is_some_and(|title| title.ends_with("(unlikely executed)")),
            is_marked_cold: has_attribute("cold") && !has_attribute("noreturn"),
            parameter_count: count_listed(heading.last().unwrap_or_default()),
            blocks: body.blocks,
        }
    }

    /// Returns whether the block can still run on into the next.
    fn statement(&mut self, line: &str, body: &mut Body) -> bool {
        let number = body.blocks.len() - 1;
        let frame = PLACE.captures(line).filter(|place| place.get_match().start() == 0).map(|place| {
            let [line, column] = [2, 3].map(|group| place[group].parse().unwrap_or(0));
            // An intrinsic is taken to be called from the statement before it, which is near enough to find its function.
            let is_intrinsic = place[1].ends_with("intrin.h") || place[1].ends_with("arm_neon.h");
            let frame = self.frame(&place[1], Position { line, column }, body.last_frame.filter(|_| is_intrinsic));
            body.last_frame = if is_intrinsic { body.last_frame } else { Some(frame) };
            frame
        });
        let text = PLACE.replace_all(line, "");
        if let Some(label) = text.strip_suffix(':') {
            body.numbers.insert(label.into(), number);
            return true;
        }
        if text.starts_with("goto ") || text.starts_with("switch ") {
            for target in TARGET.captures_iter(&text) {
                // Where the chance is none, the target's own count says whether it is cold.
                let is_unlikely = target
                    .get(3)
                    .and_then(|percent| percent.as_str().parse::<f64>().ok())
                    .is_some_and(|percent| percent > 0.0 && percent / 100.0 < UNLIKELY);
                body.edges
                    .extend(target.get(1).or(target.get(2)).map(|name| (number, name.as_str().into(), is_unlikely)));
            }
            return false;
        }
        let (result, value) = text.split_once(" = ").unwrap_or(("", &text));
        // An SSA name is its variable's, with a number.
        let local = |name: &str| body.locals.get(name).or_else(|| body.locals.get(name.rsplit_once('_')?.0)).copied();
        let width = local(result.trim_start_matches("# ")).or_else(|| local(value.trim_end_matches(';'))).flatten();
        let callee = value
            .split_once(" (")
            .map(|(callee, _)| callee)
            .filter(|callee| !callee.starts_with(['(', '&', '*', '{', '#']));
        let indirect = || Operation::Call(Callee::Indirect { argument_count: count_listed(value) });
        let operation = match callee {
            _ if text.starts_with("if ") => Operation::Branch,
            _ if value.starts_with("OBJ_TYPE_REF") => indirect(),
            _ if ["VEC_PERM", "BIT_FIELD_REF", "VIEW_CONVERT", "{"].iter().any(|lead| value.starts_with(lead)) => {
                Operation::Shuffle
            }
            _ if result.contains(['*', '[', '>']) => Operation::Store,
            Some(callee) if callee.starts_with('.') || callee.starts_with("__builtin_") => Operation::Arithmetic,
            Some(callee) if callee.contains(' ') && !callee.contains("operator") && !callee.contains('<') => {
                Operation::Other
            }
            Some(callee) if VALUE.is_match(callee) || local(callee).is_some() => indirect(),
            Some(callee) if !callee.starts_with("MEM") && !callee.starts_with("__asm") => {
                Operation::Call(Callee::Direct(callee_name(callee)))
            }
            _ if !value.contains("MEM") && OPERATORS.iter().any(|operator| value.contains(operator)) => {
                Operation::Arithmetic
            }
            _ if width.is_some() && COMPARISONS.iter().any(|operator| value.contains(operator)) => {
                Operation::Arithmetic
            }
            _ => Operation::Other,
        };
        body.blocks[number].instructions.push(Instruction { operation, frame, width, math_function: None });
        !text.starts_with("return")
    }

    fn frame(&mut self, file: &str, at: Position, caller: Option<FrameId>) -> FrameId {
        let Code { files, frames, .. } = &mut self.code;
        let file = files.iter().position(|known| known == file).unwrap_or_else(|| {
            files.push(file.into());
            files.len() - 1
        });
        *self.frames.entry((file, at, caller)).or_insert_with(|| {
            frames.push(Frame { file, at, function: "".into(), caller });
            frames.len() - 1
        })
    }
}
