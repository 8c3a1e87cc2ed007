//! Generates FileCheck cases from a seed. The vocabulary is tiny, so that patterns often match, overlap and nearly match.

use fastrand::Rng;

pub struct Case {
    pub check: String,
    pub input: String,
    pub arguments: Vec<&'static str>,
}

const WORDS: [&str; 16] =
    ["a", "b", "ab", "abc", "A", "x1", "1", "2", "10", "0x1f", "-3", ";", "(a)", "a.b", "[b]", "é"];
const SEPARATORS: [&str; 12] = [" ", " ", " ", " ", "", "", "  ", "\t", "\n", "\n", "\n", "\n\n"];
const ODD_SEPARATORS: [&str; 4] = ["\r\n", "\r", "\n\r", "\x0c"];
const SUFFIXES: [&str; 16] = [
    "",
    "",
    "",
    "",
    "-NEXT",
    "-NEXT",
    "-SAME",
    "-SAME",
    "-NOT",
    "-NOT",
    "-DAG",
    "-DAG",
    "-DAG",
    "-LABEL",
    "-COUNT-2",
    "{LITERAL}",
];
const ODD_SUFFIXES: [&str; 8] = ["-EMPTY", "-EMPTY", "-NEXT-NOT", "_NEXT", "-COUNT-0", "-NXT", " ", "-DAG{ LITERAL }"];
const ATOMS: [&str; 20] = [
    "a",
    "b",
    "c",
    "1",
    " ",
    ".",
    ".",
    ".",
    "[ab]",
    "[^a]",
    "[0-9]",
    "[a-z]",
    "[^ ]",
    "[[:space:]]",
    "[[:alnum:]]",
    "\\.",
    "\\d",
    "[]a]",
    "[a-]",
    "[^;]",
];
const ANCHORS: [&str; 4] = ["^", "$", "[[:<:]]", "[[:>:]]"];
const BOUNDS: [&str; 10] = ["", "", "", "*", "*", "+", "+", "?", "{1,2}", "{2,}"];
const NOISE: [&str; 14] = ["(", ")", "[", "]", "{", "}", "|", "*", "\\", "-", "^", "{0}", ",", ":"];
const FORMATS: [&str; 8] = ["", "", "", "%d,", "%x,", "%#x,", "%.2u,", "%X,"];
const OPTIONS: [&str; 16] = [
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--allow-empty",
    "--implicit-check-not=x1",
    "--implicit-check-not={{c+}} [[V]]",
    "-v",
    "-vv",
    "--dump-input=always",
    "--dump-input=never",
    "--dump-input-context=0",
    "--dump-input-filter=annotation-full",
    "--color",
    "--check-prefixes=CHECK,OTHER",
];

struct Generator(Rng);

pub fn generate(seed: u64) -> Case {
    let mut generator = Generator(Rng::with_seed(seed));
    let input = generator.input();
    let mut arguments: Vec<_> = OPTIONS.into_iter().filter(|_| generator.one_in(9)).collect();
    arguments.extend(["-DV=a", "-DW=b", "-D#N=1", "-D#M=2"].into_iter().filter(|_| !generator.one_in(8)));
    // Patterns follow the input's lines, so that checks get past their first directive.
    let mut lines = input.lines().filter(|line| !line.trim().is_empty());
    let directives =
        (0..generator.0.usize(1..6)).map(|index| generator.directive(index, lines.next().unwrap_or("a b")));
    Case { check: directives.collect(), input, arguments }
}

impl Generator {
    fn one_in(&mut self, chances: u32) -> bool {
        self.0.u32(..chances) == 0
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn input(&mut self) -> String {
        let length = self.0.usize(..40);
        let piece = |_| {
            let separators = if self.one_in(40) { &ODD_SEPARATORS[..] } else { &SEPARATORS };
            [self.pick(&WORDS), self.pick(separators)].concat()
        };
        (0..length).map(piece).collect()
    }

    fn directive(&mut self, index: usize, line: &str) -> String {
        let prefix = if self.one_in(12) { self.pick(&["OTHER", "COM: CHECK", "xCHECK"]) } else { "CHECK" };
        let suffix = match index {
            _ if self.one_in(25) => self.pick(&ODD_SUFFIXES),
            0 => self.pick(&["", "", "-DAG", "-NOT", "-LABEL"]),
            _ => self.pick(&SUFFIXES),
        };
        let words: Vec<_> = line.split_whitespace().take(self.0.usize(1..4)).map(|word| self.piece(word)).collect();
        let mut pattern =
            if suffix == "-EMPTY" { String::new() } else { words.join(self.pick(&[" ", " ", "{{.*}}", ""])) };
        if self.one_in(15) {
            pattern.insert_str(pattern.floor_char_boundary(self.0.usize(..=pattern.len())), self.pick(&NOISE));
        }
        format!("{prefix}{suffix}: {pattern}{}", if self.one_in(60) { "" } else { "\n" })
    }

    fn piece(&mut self, word: &str) -> String {
        let (name, number, format) = (self.pick(&["V", "W", "$G"]), self.pick(&["N", "M"]), self.pick(&FORMATS));
        match self.0.u32(..16) {
            0..4 => format!("{{{{{}}}}}", self.regex(2)),
            4..7 => format!("[[{name}:{}]]", self.regex(2)),
            7 | 8 => format!("[[{name}]]"),
            9 => format!("[[#{format}{}]]", self.pick(&["", "N:", "M:", "K:", "K:N+1"])),
            10 => format!(
                "[[#{format}{number}{}]]",
                self.pick(&["", "+1", " - 4", "+M", "+(1-@LINE)", "+mul(N,9)", "+div(1,0)"])
            ),
            _ => word.into(),
        }
    }

    fn regex(&mut self, depth: u32) -> String {
        let branches = if self.one_in(4) { 2 } else { 1 };
        let mut branch = || (0..self.0.usize(1..4)).map(|_| self.term(depth)).collect::<String>();
        (0..branches).map(|_| branch()).collect::<Vec<_>>().join("|")
    }

    fn term(&mut self, depth: u32) -> String {
        if self.one_in(14) {
            return self.pick(&ANCHORS).into();
        }
        let atom =
            if depth > 0 && self.one_in(6) { format!("({})", self.regex(depth - 1)) } else { self.pick(&ATOMS).into() };
        atom + self.pick(&BOUNDS)
    }
}
