//! Decides whether a RUN line plainly cannot affect another, or be affected by one.
//!
//! It lists what is allowed. A tool, an option or a pass that is not listed may read or write a file, so its line
//! keeps its place in the order.

use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::shell::syntax::{Command, Pipeline, RedirectOperator};
use crate::shell::{Invocation, WrapperKind};
use crate::suite::Test;
use crate::tools::filecheck::Arguments;

/// What is known of a family of tools. Options are listed without their dashes and values.
struct ToolFamily {
    names: &'static str,
    switches: &'static str,
    /// These take their value from the next word, if they have no `=`.
    with_values: &'static str,
    /// Any option that starts with one of these.
    leads: &'static str,
    /// Unless one of these is given or the input is standard input, the tool writes a file of its own naming.
    needs_output: Option<&'static str>,
}

const LLVM_SWITCHES: &str = "S O0 O1 O2 O3 Os Oz disable-output verify-machineinstrs show-encoding show-inst \
    show-mc-encoding global-isel fast-isel disassemble simplify-mir pass-remarks-with-hotness asm-verbose opaque-pointers \
    ppc-asm-full-reg-names ppc-vsr-nums-as-vr verify-loop-info verify-dom-info verify-loop-lcssa verify-each \
    verify-memoryssa verify-scev emulated-tls position-independent function-sections data-sections force-streaming \
    force-streaming-compatible inline-deferral inline-cost-full inline-remark-attribute mandatory-inlining-first \
    amdgpu-scalarize-global-loads simplifycfg-require-and-preserve-domtree experimental-debug-variable-locations \
    use-constant-int-for-fixed-length-splat d r s t no-print-imm-hex no-show-raw-insn";
const LLVM_VALUES: &str = "mtriple triple march mcpu mattr filetype target-abi float-abi relocation-model code-model \
    global-isel-abort fast-isel-abort pass-remarks pass-remarks-missed pass-remarks-analysis pass-remarks-filter \
    pass-remarks-hotness-threshold inline-threshold unroll-count unroll-threshold force-vector-width \
    force-vector-interleave prefer-predicate-over-epilogue scalable-vectorization slp-threshold cost-kind aa-pipeline \
    data-layout frame-pointer aarch64-neon-syntax x86-asm-syntax output-asm-variant stop-after stop-before start-after \
    start-before M O docnum";

const FAMILIES: [ToolFamily; 4] = [
    ToolFamily {
        names: "opt llvm-mc llvm-mca llvm-objdump yaml2obj",
        switches: LLVM_SWITCHES,
        with_values: LLVM_VALUES,
        leads: "",
        needs_output: None,
    },
    ToolFamily {
        names: "llc llvm-as llvm-dis",
        switches: LLVM_SWITCHES,
        with_values: LLVM_VALUES,
        leads: "",
        needs_output: Some("disable-output"),
    },
    ToolFamily {
        names: "clang clang++",
        switches: "cc1 c S E emit-llvm emit-llvm-only fsyntax-only verify pedantic pedantic-errors nostdsysteminc \
            setup-static-analyzer disable-O0-optnone disable-llvm-passes ffreestanding fexceptions fcxx-exceptions \
            fms-extensions fopenmp fopenmp-simd fblocks fno-inline fdiagnostics-show-hotness fno-caret-diagnostics \
            fdiagnostics-parseable-fixits fexperimental-new-constant-interpreter g gno-column-info gline-tables-only w",
        with_values: "triple target target-cpu target-feature target-abi x std cl-std internal-isystem ferror-limit mcpu \
            march mtune debug-info-kind fopenmp-version fclang-abi-compat flax-vector-conversions",
        leads: "O0 O1 O2 O3 Os Oz D U Rpass Wall Wextra Werror Wno- Wuninitialized Wunused",
        needs_output: Some("fsyntax-only emit-llvm-only E"),
    },
    ToolFamily {
        names: "mlir-opt",
        switches: "split-input-file verify-diagnostics allow-unregistered-dialect canonicalize cse mlir-print-op-generic \
            mlir-print-debuginfo mlir-print-local-scope test-remark",
        with_values: "remarks-filter remark-policy",
        leads: "",
        needs_output: None,
    },
];

/// The passes, analyses and parameters that a `-passes` pipeline may name.
const PASSES: &str = "default O0 O1 O2 O3 Os Oz module cgscc function loop loop-mssa require print verify aa adce \
    aggressive-instcombine always-inline argpromotion bdce correlated-propagation cost-model dce deadargelim domtree dse \
    early-cse function-attrs globaldce globalopt gvn indvars inject-tli-mappings inline inliner-wrapper \
    inliner-wrapper-no-mandatory-first instcombine instsimplify ipsccp irce jump-threading lcssa licm loop-deletion \
    loop-distribute loop-idiom loop-interchange loop-rotate loop-simplify loop-simplifycfg loop-unroll loop-unroll-full \
    loop-unroll-and-jam loop-vectorize mem2reg memcpyopt memssa newgvn no-verify-fixpoint opt-remark-emit partial-inliner \
    profile-summary reassociate sample-profile scalar-evolution sccp simplifycfg slp-vectorizer sroa tailcallelim target-ir \
    transform-warning vector-combine";

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split_whitespace().any(|listed| listed.as_bytes() == word)
}

pub fn is_independent(line: &[Pipeline], test: &Test) -> bool {
    line.iter().flat_map(|pipeline| &pipeline.commands).all(|command| is_contained(command, test))
}

fn is_contained(command: &Command, test: &Test) -> bool {
    let redirects_are_contained =
        command.redirects.iter().all(|redirect| match (redirect.operator, redirect.target.text.syntax()) {
            (_, "/dev/null") => true,
            (RedirectOperator::Read, _) => is_source(&redirect.target.text.unmasked(), test),
            (operator, target) => {
                operator == RedirectOperator::WriteTo && target == "1" && redirect.descriptor.is_some()
            }
        });
    let words = command.plain_words();
    let invocation = Invocation::of(&words);
    redirects_are_contained
        && !command.has_glob()
        && !command.reads_file_into_word()
        && invocation.wrappers.iter().all(|wrapper| matches!(wrapper.kind, WrapperKind::Not | WrapperKind::Bang))
        && reads_only_sources(&invocation, &|path| is_source(path, test))
}

fn is_source(path: &[u8], test: &Test) -> bool {
    let path = path.to_path_lossy();
    path.strip_prefix(&test.suite.source_root)
        .is_ok_and(|below| !below.iter().any(|part| part == "Output" || part == ".."))
        && path.is_file()
}

/// Whether the call reads nothing but sources, and writes nothing but its standard streams.
fn reads_only_sources(invocation: &Invocation, is_source: &dyn Fn(&[u8]) -> bool) -> bool {
    let arguments = invocation.arguments();
    match invocation.tool() {
        b"echo" | b"count" | b"true" | b"false" => true,
        b"cat" => arguments.iter().all(|argument| is_source(argument)),
        _ if invocation.is_filecheck() => {
            let has_response_file = arguments.iter().any(|argument| argument.starts_with(b"@"));
            !has_response_file
                && Arguments::parse(invocation.words, b"", Path::new("")).is_ok_and(|parsed| {
                    parsed.check_file.iter().chain(&parsed.input_file).all(|file| file == "-" || is_source(file))
                })
        }
        tool => FAMILIES.iter().any(|family| is_listed(family.names, tool) && family.allows(arguments, is_source)),
    }
}

impl ToolFamily {
    fn allows(&self, arguments: &[BString], is_source: &dyn Fn(&[u8]) -> bool) -> bool {
        let (mut has_output, mut has_input_file) = (false, false);
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let Some(option) = argument.strip_prefix(b"--").or(argument.strip_prefix(b"-")) else {
                has_input_file = true;
                if is_source(argument) { continue } else { return false }
            };
            let (name, attached) =
                option.split_once_str("=").map_or((option, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.or_else(|| arguments.next().map(|value| value.as_slice())).unwrap_or_default();
            has_output |= name == b"o" || self.needs_output.is_some_and(|options| is_listed(options, name));
            let is_harmless = match name {
                b"" => true,
                b"o" => matches!(value(), b"-" | b"/dev/null"),
                b"passes" | b"p" => value()
                    .split(|mark| b",;()<> ".contains(mark))
                    .all(|pass| pass.is_empty() || is_listed(PASSES, pass)),
                // These only read their file.
                b"sample-profile-file" | b"fprofile-sample-use" => is_source(value()),
                _ if is_listed(self.with_values, name) => !value().is_empty(),
                _ => {
                    is_listed(self.switches, name)
                        || self.leads.split_whitespace().any(|lead| name.starts_with(lead.as_bytes()))
                }
            };
            if !is_harmless {
                return false;
            }
        }
        let writes_to_a_stream = !has_input_file && !self.names.starts_with("clang");
        self.needs_output.is_none() || has_output || writes_to_a_stream
    }
}

#[cfg(test)]
#[test]
fn only_listed_tools_options_and_passes_are_contained() {
    for (command, expected) in [
        ("opt -S -passes=cgscc(inline),print<cost-model> -mtriple x86_64 /src/a.ll", true),
        ("llc -O2 -mattr=+avx", true),
        ("llc /src/a.ll -o -", true),
        ("not clang -cc1 -triple x86_64 -fsyntax-only -verify -DX /src/a.c", true),
        ("FileCheck /src/a.ll --check-prefix A --input-file=/src/b", true),
        ("llc /src/a.ll", false),
        ("opt /src/a.ll -o out", false),
        ("opt -lowertypetests-write-summary=summary /src/a.ll", false),
        ("opt -passes=insert-gcov-profiling /src/a.ll", false),
        ("clang -c -x c -", false),
        ("clang -fsyntax-only -MD /src/a.c", false),
        ("cat -v summary", false),
        ("FileCheck /src/a.ll --input-file summary", false),
        ("FileCheck @options", false),
        ("sort", false),
    ] {
        let words: Vec<BString> = command.split(' ').map(BString::from).collect();
        assert_eq!(
            reads_only_sources(&Invocation::of(&words), &|path| path.starts_with(b"/src/")),
            expected,
            "{command}"
        );
    }
}
