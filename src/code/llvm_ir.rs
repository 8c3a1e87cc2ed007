//! Reads the text of optimized LLVM IR that has line tables.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::lowering::Lacking;
use super::model::{
    Block, Callee, Code, Edge, Frame, FrameId, Function, Instruction, Operation, UNLIKELY, count_items,
};
use crate::limits;
use crate::outline::Position;
use crate::remarks::decision::Width;

const ARITHMETIC: [&str; 21] = [
    "add", "sub", "mul", "udiv", "sdiv", "fadd", "fsub", "fmul", "fdiv", "shl", "lshr", "ashr", "and", "or", "xor",
    "sitofp", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc",
];
/// No processor has vectors of these types, so code that has them is done one lane at a time.
const EMULATED_VECTORS: [&str; 4] = [" x i128>", " x x86_fp80>", " x fp128>", " x ppc_fp128>"];
/// Intrinsics that only tell the optimizer something, or move memory.
const NO_ARITHMETIC: [&str; 7] = ["lifetime", "dbg", "assume", "experimental", "mem", "invariant", "masked"];

struct IrReader<'t> {
    /// By number.
    metadata: HashMap<usize, &'t str>,
    /// The attribute groups, such as `#3`, and the functions, that are cold or do not return.
    cold: HashSet<&'t str>,
    /// By attribute group.
    lacking: HashMap<usize, Lacking>,
    frames: HashMap<usize, Option<FrameId>>,
    /// Each scope's file and function.
    scopes: HashMap<usize, Option<(usize, Rc<str>)>>,
    files: HashMap<usize, usize>,
    has_emulated_vectors: bool,
    code: Code,
}

pub fn read(text: &str) -> Code {
    let (metadata, cold, lacking, frames, scopes, files, code) = Default::default();
    let mut reader = IrReader {
        metadata,
        cold,
        lacking,
        frames,
        scopes,
        files,
        has_emulated_vectors: has_emulated_vectors(text),
        code,
    };
    reader.read_tables(text);
    for definition in text.split("\ndefine ").skip(1) {
        let function = reader.function(definition.split_once("\n}").map_or(definition, |(body, _)| body));
        reader.code.functions.push(function);
    }
    let uses = text.match_indices('@').map(|(at, _)| name(&text[at + 1..]));
    let addressed: HashSet<_> = uses.filter(|(_, rest)| !rest.starts_with('(')).map(|(symbol, _)| symbol).collect();
    Code { addressed: addressed.into_iter().map(unescape).collect(), ..reader.code }
}

/// The number after `key`, as in `line: 4` or `!dbg !12`.
fn number_after(text: &str, key: &str) -> Option<usize> {
    let (_, rest) = text.rsplit_once(key)?;
    rest[..rest.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(rest.len())].parse().ok()
}

fn string_after(text: &str, key: &str) -> Option<String> {
    Some(unescape(text.split_once(key)?.1.split_once('"')?.0))
}

/// A byte that is not printable ASCII is written as `\XX`.
fn unescape(text: &str) -> String {
    let mut pieces = text.split("\\\\").map(|piece| {
        let mut parts = piece.split('\\');
        let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
        for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
            bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    });
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first, |whole, piece| whole + "\\" + &piece)
}

/// The name at the start of `text`, which follows an `@` or a `%`, and what comes after it.
fn name(text: &str) -> (&str, &str) {
    match text.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
        Some(quoted) => quoted,
        None => {
            text.split_at(text.find(|end: char| !end.is_alphanumeric() && !"_.$-".contains(end)).unwrap_or(text.len()))
        }
    }
}

/// The first vector type in an instruction.
fn width(text: &str) -> Option<Width> {
    text.split('<').skip(1).find_map(|inside| match inside.strip_prefix("vscale x ") {
        Some(scalable) => scalable.split_once(" x ")?.0.parse().ok().map(Width::Scalable),
        None => inside.split_once(" x ")?.0.parse().ok().map(Width::Lanes),
    })
}

fn has_emulated_vectors(text: &str) -> bool {
    EMULATED_VECTORS.iter().any(|vector| text.contains(vector))
}

/// x86 has intrinsics that take a vector and work on its first lane, such as `cvtss2si` and `min.sd`.
fn is_one_lane(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("@llvm.x86.") else { return false };
    let intrinsic = name(rest).0;
    [".ss", ".sd"].iter().any(|end| intrinsic.ends_with(end))
        || ["ss2", "sd2"].iter().any(|part| intrinsic.contains(part))
}

impl<'t> IrReader<'t> {
    fn read_tables(&mut self, text: &'t str) {
        let mut signatures = Vec::new();
        for line in text.lines().filter(|line| !line.starts_with(' ')) {
            if let Some((number, node)) = line.strip_prefix('!').and_then(|rest| rest.split_once(" = ")) {
                self.metadata.extend(number.parse().ok().map(|number: usize| (number, node)));
            } else if let Some((group, list)) = line.strip_prefix("attributes ").and_then(|rest| rest.split_once(" = "))
            {
                self.cold.extend(list.split(' ').any(|word| matches!(word, "cold" | "noreturn")).then_some(group));
                let processor = string_after(list, "\"target-cpu\"=\"");
                let features = string_after(list, "\"target-features\"=\"").unwrap_or_default();
                let lacking = Lacking::of(processor.as_deref().unwrap_or_default(), &features);
                self.lacking.extend(number_after(group, "#").map(|number| (number, lacking)));
                self.code.processor = self.code.processor.take().or(processor);
            } else if line.starts_with("declare ") || line.starts_with("define ") {
                signatures.extend(line.split_once(" @").map(|(_, rest)| name(rest)));
            }
        }
        signatures.retain(|(_, rest)| self.has_cold_group(rest));
        self.cold.extend(signatures.into_iter().map(|(symbol, _)| symbol));
    }

    fn has_cold_group(&self, text: &str) -> bool {
        text.rsplit_once(" #")
            .is_some_and(|(before, after)| self.cold.contains(&text[before.len() + 1..][..=name(after).0.len()]))
    }

    fn function(&mut self, definition: &'t str) -> Function {
        let (signature, body) = definition.split_once('\n').unwrap_or((definition, ""));
        let (symbol, parameters) = signature.split_once('@').map_or(("", ""), |(_, rest)| name(rest));
        let is_exported = !matches!(signature.split(' ').next(), Some("internal" | "private" | "hidden"));
        // Each block's label and instructions. The entry block may have no label.
        let mut blocks: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut lines = body
            .split_inclusive('\n')
            .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)))
            .peekable();
        while let Some((start, line)) = lines.next() {
            let mut end = start + line.len();
            // A switch, an invoke and a landing pad go on over further lines.
            while let Some((at, more)) = lines.next_if(|(_, next)| next.starts_with("   ") || next.starts_with("  ]")) {
                end = at + more.len();
            }
            match (line.starts_with(' '), blocks.last_mut()) {
                _ if line.trim().is_empty() || line.trim_start().starts_with(';') => {}
                (false, _) => blocks.push((name(line).0, Vec::new())),
                (true, Some((_, instructions))) => instructions.push(body[start..end].trim()),
                (true, None) => blocks.push(("", vec![body[start..end].trim()])),
            }
        }
        let numbers: HashMap<&str, usize> =
            blocks.iter().enumerate().map(|(number, (label, _))| (*label, number)).collect();
        let lacking = number_after(signature, " #").and_then(|group| self.lacking.get(&group).copied());
        let lacking = lacking.unwrap_or_default();
        Function {
            symbol: unescape(symbol),
            called_as: unescape(symbol),
            is_exported,
            is_cold: false,
            is_marked_cold: self.cold.contains(symbol),
            parameter_count: count_items(parameters.trim_start_matches('(')),
            blocks: blocks.iter().map(|(_, instructions)| self.block(instructions, &numbers, lacking)).collect(),
        }
    }

    fn block(&mut self, instructions: &[&'t str], numbers: &HashMap<&str, usize>, lacking: Lacking) -> Block {
        let mut block = Block::default();
        let is_emulated = self.has_emulated_vectors && instructions.iter().any(|text| has_emulated_vectors(text));
        for &text in instructions {
            let (operation, width) = match self.operation(text, &mut block) {
                Operation::Arithmetic if is_one_lane(text) => (Operation::Other, None),
                operation => (operation, width(text).filter(|_| !is_emulated)),
            };
            let frame = number_after(text, "!dbg !").and_then(|number| self.frame(number, 0));
            let math_function = lacking.math_function(text);
            block.instructions.push(Instruction { operation, frame, width, math_function });
        }
        let Some(last) = instructions.last() else { return block };
        let weights = self.weights(last);
        let total: f64 = weights.iter().sum();
        for (index, target) in last.split("label %").skip(1).enumerate() {
            let is_unwind = index == 1 && last.contains("unwind label");
            let is_unlikely = is_unwind || weights.get(index).is_some_and(|weight| weight / total < UNLIKELY);
            block.edges.extend(numbers.get(name(target).0).map(|&to| Edge { to, is_unlikely }));
        }
        let hints = number_after(last, "!llvm.loop !")
            .and_then(|number| self.metadata.get(&number).copied())
            .unwrap_or_default();
        for number in hints.split('!').filter_map(|item| item.trim_end_matches([',', ' ', '}']).parse::<usize>().ok()) {
            block.is_vectorized |=
                self.metadata.get(&number).is_some_and(|hint| hint.contains("llvm.loop.isvectorized"));
            block.loop_start = block.loop_start.or_else(|| self.frame(number, 0));
        }
        block
    }

    fn weights(&self, branch: &str) -> Vec<f64> {
        let node = number_after(branch, "!prof !").and_then(|number| self.metadata.get(&number));
        let items =
            node.filter(|node| node.contains("branch_weights")).into_iter().flat_map(|node| node.split("i32 ").skip(1));
        items
            .filter_map(|item| item.trim_end_matches([',', ' ', '}']).parse::<i64>().ok())
            .map(|weight| f64::from(weight as u32))
            .collect()
    }

    fn operation(&self, text: &str, block: &mut Block) -> Operation {
        let text = text.split_once(" = ").filter(|_| text.starts_with('%')).map_or(text, |(_, after)| after);
        match text.split(' ').find(|word| !word.ends_with("tail")).unwrap_or_default() {
            "br" | "switch" => Operation::Branch,
            "store" => Operation::Store,
            "shufflevector" | "insertelement" | "extractelement" | "bitcast" => Operation::Shuffle,
            "call" | "invoke" => self.call(text, block),
            opcode if ARITHMETIC.contains(&opcode) => Operation::Arithmetic,
            // A scalar comparison only steers, but a search of vectors may do nothing else.
            "icmp" | "fcmp" if width(text).is_some() => Operation::Arithmetic,
            _ => Operation::Other,
        }
    }

    fn call(&self, text: &str, block: &mut Block) -> Operation {
        // The callee is the first name that a parenthesis follows. Inline assembly has none.
        let mut names = text.match_indices(['@', '%']).map(|(at, sigil)| (sigil, name(&text[at + 1..])));
        let Some((sigil, (callee, rest))) =
            names.find(|(_, (_, rest))| rest.starts_with('(')).filter(|_| !text.contains(" asm "))
        else {
            return Operation::Other;
        };
        block.is_cold |= self.cold.contains(callee) || self.has_cold_group(rest);
        match (sigil, callee.strip_prefix("llvm.")) {
            ("%", _) => Operation::Call(Callee::Indirect { argument_count: count_items(&rest[1..]) }),
            (_, None) => Operation::Call(Callee::Direct(unescape(callee))),
            (_, Some(intrinsic)) if NO_ARITHMETIC.iter().any(|lead| intrinsic.starts_with(lead)) => Operation::Other,
            (_, Some(_)) => Operation::Arithmetic,
        }
    }

    fn frame(&mut self, number: usize, depth: usize) -> Option<FrameId> {
        if let Some(&known) = self.frames.get(&number) {
            return known;
        }
        let node =
            *self.metadata.get(&number).filter(|node| node.contains("!DILocation(") && depth < limits::NESTING)?;
        let caller = number_after(node, "inlinedAt: !").and_then(|caller| self.frame(caller, depth + 1));
        let [line, column] = ["line: ", "column: "].map(|key| number_after(node, key).unwrap_or(0) as u32);
        let frame = number_after(node, "scope: !").and_then(|scope| self.scope(scope, 0)).map(|(file, function)| {
            self.code.frames.push(Frame { file, at: Position { line, column }, function, caller });
            self.code.frames.len() - 1
        });
        self.frames.insert(number, frame);
        frame
    }

    fn scope(&mut self, number: usize, depth: usize) -> Option<(usize, Rc<str>)> {
        if let Some(known) = self.scopes.get(&number) {
            return known.clone();
        }
        let node = *self.metadata.get(&number).filter(|_| depth < limits::NESTING)?;
        let function = match node.contains("!DISubprogram(") {
            true => string_after(node, "(name: \"")
                .or_else(|| string_after(node, "linkageName: \""))
                .unwrap_or_default()
                .into(),
            false => self.scope(number_after(node, "scope: !")?, depth + 1)?.1,
        };
        let scope = number_after(node, "file: !").and_then(|file| self.file(file)).map(|file| (file, function));
        self.scopes.insert(number, scope.clone());
        scope
    }

    fn file(&mut self, number: usize) -> Option<usize> {
        if !self.files.contains_key(&number) {
            let node = self.metadata.get(&number)?;
            let path =
                std::path::Path::new(&string_after(node, "directory: \"")?).join(string_after(node, "filename: \"")?);
            self.code.files.push(path.to_string_lossy().into());
            self.files.insert(number, self.code.files.len() - 1);
        }
        self.files.get(&number).copied()
    }
}

#[cfg(test)]
#[test]
fn calls_edges_and_frames_are_read() {
    let code = read(
        r#"
define void @"f\01"(ptr %g) !dbg !1 {
  %x = tail call range(i32 0, 4) i32 %g(ptr @h), !dbg !3
  switch i32 %x, label %a [
    i32 0, label %"b c"
  ], !prof !5
a:
  %y = fadd <vscale x 4 x float> %v, %v
  br label %a, !llvm.loop !6
"b c":
  call void @stop()
  unreachable
}
declare void @stop() #0
attributes #0 = { cold "target-cpu"="znver5" }
!0 = !DIFile(filename: "a.c", directory: "/p")
!1 = distinct !DISubprogram(name: "f", scope: !0, file: !0, line: 1)
!3 = !DILocation(line: 2, column: 7, scope: !1, inlinedAt: !4)
!4 = distinct !DILocation(line: 9, scope: !1)
!5 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!6 = distinct !{!6, !4, !7}
!7 = !{!"llvm.loop.isvectorized", i32 1}"#,
    );
    let [entry, body, stop] = &code.functions[0].blocks[..] else { panic!("{code:?}") };
    assert_eq!(entry.instructions[0].operation, Operation::Call(Callee::Indirect { argument_count: 1 }));
    let lines: Vec<_> =
        code.chain(entry.instructions[0].frame.unwrap()).map(|frame| code.frames[frame].at.line).collect();
    assert_eq!((lines, std::path::Path::new(&*code.files[0])), (vec![2, 9], "/p/a.c".as_ref()));
    assert_eq!(entry.edges.iter().map(|edge| (edge.to, edge.is_unlikely)).collect::<Vec<_>>(), [(1, false), (2, true)]);
    assert!(body.is_vectorized && body.loop_start.is_some() && stop.is_cold);
    assert!(code.addressed == ["h"] && is_one_lane("call i32 @llvm.x86.sse.cvtss2si(<4 x float> %v)"));
    assert_eq!(body.instructions[0].width, Some(Width::Scalable(4)));
}
