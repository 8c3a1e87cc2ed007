//! Turns a remark's text into the fields that its YAML has, in each wording that compilers have used.

use std::sync::OnceLock;

use regex::Regex;

use super::decisions::VECTORIZE;
use super::record::{Dialect, Kind, Record};

/// The argument keys that decoding can produce.
pub const KNOWN_KEYS: [&str; 15] = [
    "Callee",
    "Caller",
    "Cost",
    "Threshold",
    "Reason",
    "Line",
    "Column",
    "Disc",
    "InlineResult",
    "VectorizationFactor",
    "InterleaveCount",
    "Force",
    "UnrollCount",
    "PeelCount",
    "TreeSize",
];

struct Wording {
    /// Text that the message must hold, checked before the regex is compiled.
    cue: &'static str,
    kind: Kind,
    pass: &'static str,
    /// Empty where the text does not say.
    name: &'static str,
    /// Each named group is an argument. With no regex, the arguments stay unknown.
    regex: &'static str,
    compiled: OnceLock<Regex>,
}

const fn wording(
    cue: &'static str,
    kind: Kind,
    pass: &'static str,
    name: &'static str,
    regex: &'static str,
) -> Wording {
    Wording { cue, kind, pass, name, regex, compiled: OnceLock::new() }
}

/// Short forms in the regexes below. Names gained quotes in LLVM 14, and costs have had three spellings.
const MACROS: [(&str, &str); 5] = [
    ("<CALLEE>", "'?(?<Callee>.+?)'?"),
    ("<CALLER>", "'?(?<Caller>.+?)'?"),
    ("<COST>", r" \(?cost=(?:always|never|(?<Cost>-?[0-9]+)(?:, | \()threshold=(?<Threshold>-?[0-9]+)\)?)\)?"),
    ("<REASON>", "(?:: (?<Reason>.+?))?"),
    ("<SITE>", r"(?: at callsite .+?:(?<Line>[0-9]+)(?::(?<Column>[0-9]+))?(?:\.(?<Disc>[0-9]+))?(?: @ .+)?;?)?"),
];

use Kind::{Analysis, Failure, Missed, Passed};

const UNROLL: &str = "loop-unroll";

#[rustfmt::skip]
static LLVM: [Wording; 52] = [
    wording(" should never be inlined", Missed, "inline", "NeverInline", "<CALLEE> not inlined into <CALLER> because it should never be inlined<COST><REASON>"),
    wording(" too costly to inline", Missed, "inline", "TooCostly", "<CALLEE> not inlined into <CALLER> because too costly to inline<COST><REASON>"),
    wording(" definition is unavailable", Missed, "inline", "NoDefinition", "<CALLEE> will not be inlined into <CALLER> because its definition is unavailable"),
    wording(" is not inlined into ", Missed, "inline", "NotInlined", "'(?<Callee>.+?)' is not inlined into '(?<Caller>.+?)'<REASON>"),
    wording(" inlined into ", Missed, "inline", "NotInlined", "<CALLEE> (?:is not|will not be|not) inlined into <CALLER><REASON>"),
    wording("Not inlining. ", Missed, "inline", "IncreaseCostInOtherContexts", r"Not inlining\. Cost of inlining <CALLEE> increases the cost of inlining <CALLER> in other contexts"),
    wording(" has uninlinable pattern", Missed, "inline-cost", "NeverInline", r"<CALLEE> has uninlinable pattern \((?<InlineResult>.+)\) and cost is not fully computed"),
    wording(". Cost is not fully computed", Missed, "inline-cost", "NeverInline", r"<CALLEE> is (?<InlineResult>.+)\. Cost is not fully computed"),
    wording(" can be inlined into ", Analysis, "inline", "CanBeInlined", "<CALLEE> can be inlined into <CALLER> with<COST>"),
    wording(" should always be inlined", Analysis, "inline", "AlwaysInline", "<CALLEE> should always be inlined<COST>"),
    wording(" to match profiling context", Passed, "sample-profile-inline", "", "<CALLEE> inlined into <CALLER> to match profiling context with<COST><REASON><SITE>"),
    wording("cost=always", Passed, "inline", "AlwaysInline", "<CALLEE> inlined into <CALLER> with<COST><REASON><SITE>"),
    wording("cost=", Passed, "inline", "Inlined", "<CALLEE> inlined into <CALLER> with<COST><REASON><SITE>"),
    wording("': always inline attribute", Passed, "inline", "AlwaysInline", "<CALLEE> inlined into <CALLER>: (?<Reason>always inline attribute)<SITE>"),
    wording(" inlined into ", Passed, "inline", "Inlined", "'?(?<Callee>[^ ']+)'? inlined into '?(?<Caller>[^ ']+)'?<SITE>"),
    wording("vectorized ", Passed, VECTORIZE, "Vectorized", r"vectorized (?:outer )?loop \(vectorization width: (?<VectorizationFactor>[^,]+), interleaved count: (?<InterleaveCount>[0-9]+)\)"),
    wording("interleaved loop", Passed, VECTORIZE, "Interleaved", r"interleaved loop \(interleaved count: (?<InterleaveCount>[0-9]+)\)"),
    wording("the optimizer was unable to perform", Failure, "transform-warning", "FailedRequestedVectorization", "loop not vectorized: .+"),
    wording("the optimizer was unable to perform", Failure, "transform-warning", "", "loop not .+"),
    wording("loop not vectorized", Missed, VECTORIZE, "MissedDetails", r"loop not vectorized(?: \(Force=(?<Force>true)(?:, Vector Width=(?<VectorWidth>[^,)]+))?(?:, Interleave Count=(?<InterleaveCount>[0-9]+))?\))?"),
    wording("vectorization is explicitly disabled", Missed, VECTORIZE, "MissedExplicitlyDisabled", "loop not vectorized: .+"),
    wording("only vectorizing loops that explicitly request", Missed, VECTORIZE, "", "loop not vectorized: .+"),
    wording("reorder floating-point operations", Analysis, VECTORIZE, "CantReorderFPOps", "loop not vectorized: .+"),
    wording("reorder memory operations", Analysis, VECTORIZE, "CantReorderMemOps", "loop not vectorized: .+"),
    wording("too many memory checks", Analysis, VECTORIZE, "TooManyMemoryRuntimeChecks", "loop not vectorized: .+"),
    wording("call instruction cannot be vectorized", Analysis, VECTORIZE, "CantVectorizeLibcall", "loop not vectorized: .+"),
    wording(": instruction cannot be vectorized", Analysis, VECTORIZE, "CantVectorizeInstruction", "loop not vectorized: .+"),
    wording("identified as reduction is used outside", Analysis, VECTORIZE, "NonReductionValueUsedOutsideLoop", "loop not vectorized: .+"),
    wording("cannot identify array bounds", Analysis, VECTORIZE, "CantIdentifyArrayBounds", "loop not vectorized: .+"),
    wording("unsafe dependent memory operations", Analysis, VECTORIZE, "", "loop not vectorized: .+"),
    wording("loop not vectorized: ", Analysis, VECTORIZE, "", "loop not vectorized: .+"),
    wording("Disabling scalable vectorization", Analysis, VECTORIZE, "ScalableVectorsUnsupported", ".+"),
    wording("that vectorization is not beneficial", Missed, VECTORIZE, "VectorizationNotBeneficial", "the cost-model .+"),
    wording("that interleaving is ", Missed, VECTORIZE, "", "the cost-model .+"),
    wording("SLP vectorized with cost", Passed, "slp-vectorizer", "StoresVectorized", "Stores SLP vectorized with cost (?<Cost>-?[0-9]+) and with tree size (?<TreeSize>[0-9]+)"),
    wording("SLP vectorized with cost", Passed, "slp-vectorizer", "VectorizedList", "SLP vectorized with cost (?<Cost>-?[0-9]+) and with tree size (?<TreeSize>[0-9]+)"),
    wording("Vectorized horizontal reduction", Passed, "slp-vectorizer", "VectorizedHorizontalReduction", "Vectorized horizontal reduction with cost (?<Cost>-?[0-9]+) and with tree size (?<TreeSize>[0-9]+)"),
    wording("List vectorization was possible", Missed, "slp-vectorizer", "NotBeneficial", ".+ with cost (?<Cost>-?[0-9]+) >= (?<Treshold>-?[0-9]+)"),
    wording("impossible with available vectorization factors", Missed, "slp-vectorizer", "NotPossible", "Cannot SLP vectorize list: .+"),
    wording("Cannot SLP vectorize list", Missed, "slp-vectorizer", "", ""),
    wording("unrolled loop by a factor", Passed, UNROLL, "PartialUnrolled", "unrolled loop by a factor of (?<UnrollCount>[0-9]+)(?: with a breakout at trip (?<BreakoutTrip>[0-9]+)| with (?<TripMultiple>[0-9]+) trips per branch| with run-time trip count)?"),
    wording("completely unrolled loop", Passed, UNROLL, "FullyUnrolled", "completely unrolled loop with (?<UnrollCount>[0-9]+) iterations"),
    wording("peeled loop by", Passed, UNROLL, "Peeled", " ?peeled loop by (?<PeelCount>[0-9]+) iterations"),
    wording(" instructions in function", Analysis, "asm-printer", "InstructionCount", "(?<NumInstructions>[0-9]+) instructions in function"),
    wording(" stack bytes in function", Analysis, "prologepilog", "StackSize", "(?<NumStackBytes>[0-9]+) stack bytes in function(?: '(?<Function>.+)')?"),
    wording("advising against unrolling", Passed, "TTI", "DontUnroll", ""),
    wording("load eliminated by PRE", Passed, "gvn", "LoadPRE", ""),
    wording(" not eliminated", Missed, "gvn", "LoadClobbered", "load of type (?<Type>.+?) not eliminated(?: in favor of (?<OtherAccess>.+?))?(?: because it is clobbered by (?<ClobberedBy>.+))?"),
    wording(" cost generated in ", Missed, "regalloc", "", ""),
    wording("BasicBlock: ", Analysis, "asm-printer", "InstructionMix", ""),
    wording("hoisting ", Passed, "licm", "Hoisted", "hoisting (?<Inst>[^ ]+)"),
    wording("load of type ", Passed, "gvn", "LoadElim", "load of type (?<Type>[^ ]+) eliminated(?: in favor of (?<InfavorOfValue>.+))?"),
];

/// gcc names no passes, so its remarks get those of the LLVM passes that do the same job.
#[rustfmt::skip]
static GCC: [Wording; 8] = [
    wording("Inlin", Passed, "inline", "", "Inlin(?:ing|ed) (?<Callee>.+?)/[0-9]+ into (?<Caller>.+?)/[0-9]+.*"),
    wording("->", Missed, "inline", "", "(?:not inlinable|will not early inline): (?<Caller>.+?)/[0-9]+ ?-> ?(?<Callee>.+?)/[0-9]+, (?<Reason>.+)"),
    wording("Considering inline candidate", Analysis, "inline", "", r"Considering inline candidate (?<Callee>.+?)/[0-9]+\."),
    wording("loop vectorized using", Passed, VECTORIZE, "", ""),
    wording("couldn't vectorize loop", Missed, VECTORIZE, "", ".+"),
    wording("not vectorized: ", Missed, VECTORIZE, "", ".+"),
    wording("basic block part vectorized", Passed, "slp-vectorizer", "", ""),
    wording("unrolled", Passed, UNROLL, "", ""),
];

/// Fills in what `message` says and the record lacks. Returns whether the wording is a known one.
pub fn decode(message: &str, record: &mut Record) -> bool {
    let table: &[Wording] = if record.dialect == Dialect::Gcc { &GCC } else { &LLVM };
    for wording in table.iter().filter(|wording| message.contains(wording.cue)) {
        if !wording.regex.is_empty() {
            let regex = wording.compiled.get_or_init(|| compile(wording.regex));
            let Some(captures) = regex.captures(message) else { continue };
            for (key, value) in regex.capture_names().zip(captures.iter()).filter_map(|(key, value)| key.zip(value)) {
                record.push_argument(key, value.as_str());
            }
            if let Some(function) = captures.name("Caller").or_else(|| captures.name("Function")) {
                record.set_function(function.as_str());
            }
            record.decoded = true;
        }
        record.kind.get_or_insert(wording.kind);
        if record.pass().is_none() {
            record.set_pass(wording.pass);
        }
        if !wording.name.is_empty() {
            record.set_name(wording.name);
        }
        return true;
    }
    false
}

fn compile(short_form: &str) -> Regex {
    let expanded = MACROS.iter().fold(short_form.to_owned(), |regex, (name, body)| regex.replace(name, body));
    Regex::new(&format!("(?s)^(?:{expanded})$")).expect("the wording tables hold valid regexes")
}

#[cfg(test)]
#[test]
fn every_wording_compiles_to_an_anchored_regex() {
    for wording in LLVM.iter().chain(&GCC) {
        assert!(!compile(wording.regex).as_str().contains("<CALL"), "{}", wording.regex);
    }
}
