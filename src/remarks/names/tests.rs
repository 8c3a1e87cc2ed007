use super::{Declarations, Symbol, demangle_all, likeness};
use crate::spelling::Likeness;
use crate::spelling::Likeness::{Different, Near, Same, Unknown};

fn assert_likeness(table: &[(&str, &str, Likeness)]) {
    let declarations = Declarations::of("inline namespace current {} namespace v9 {} auto twice = [](int x) {};");
    for &(written, found, expected) in table {
        let actual = likeness(&Symbol::parse(written), &Symbol::parse(found), &declarations);
        assert_eq!(actual, expected, "{written} against {found}: {:?}", Symbol::parse(found).name);
    }
}

#[test]
fn a_cpp_name_may_leave_out_what_its_author_would() {
    assert_likeness(&[
        ("label", "_Z5labelB5cxx11i", Same),
        ("std::string label(int)", "_Z5labelB5cxx11i", Same),
        ("lib::f", "_ZN3lib2v11fEi", Same),
        ("lib::f", "_ZN3lib7current1fEi", Same),
        ("lib::f", "_ZN3lib2v91fEi", Near),
        ("lib::f", "_ZN3lib6detail1fEi", Near),
        ("f", "_ZN3lib1fEi", Near),
        ("other::f", "_ZN3lib1fEi", Different),
        ("anon(int)", "_ZN12_GLOBAL__N_14anonEi", Same),
        ("S::get()", "_ZNK1S3getEv", Same),
        ("S::get() const", "_ZN1S3getEv", Near),
        ("tn<3>", "_Z2tnILj3EEii", Same),
        ("tn<4>", "_Z2tnILj3EEii", Different),
        ("ptr(const int *)", "_Z3ptrPKi", Same),
        ("ptr(int *)", "_Z3ptrPKi", Different),
        ("f(size_t)", "_Z1fm", Near),
        ("f(long unsigned int)", "_Z1fm", Same),
        ("std::vector<int>::size", "_ZNKSt6vectorIiSaIiEE4sizeEv", Same),
        ("A::operator<", "_ZN1AltERKS_", Same),
        ("A::operator<<", "_ZN1AltERKS_", Different),
        ("twice", "_Z5twiceITkSt8integraliET_S0_", Same),
        ("twice<int>", "_Z5twiceITkSt8integraliET_S0_", Near),
        ("ptr(const int[4])", "_Z3ptrPKi", Same),
        ("IntGrid::at", "_ZN4GridIiE2atEi", Near),
        ("twice", "_ZZ3topvENK3$_0clEi", Near),
        ("größe", "_Z7größei", Same),
        ("geo::k(int *, const int *, int)", "?k@geo@@YAXPEIAHPEIBHH@Z", Same),
        ("S::get", "?get@S@@QEBAHXZ", Same),
    ]);
}

#[test]
fn gcc_prints_declarations() {
    assert_likeness(&[
        ("slow(int)", "static int slow(int)", Same),
        ("fp", "void (* fp(int))(int)", Same),
        ("anon", "int {anonymous}::anon(int)", Same),
        ("tn<3>", "int tn(int) [with unsigned int N = 3]", Same),
        ("V<long>::at<float>(float)", "T V<T>::at(U) [with U = float; T = long int]", Same),
        ("va(int, long)", "int va(A ...) [with A = {int, long int}]", Same),
        ("S::get", "get.isra", Unknown),
        ("operator()", "operator().isra", Same),
    ]);
}

#[test]
fn both_rust_manglings_give_one_name() {
    let legacy = "_ZN30_$LT$k..P$u20$as$u20$k..Tr$GT$2go17h0123456789abcdefE";
    let v0 = "_RNvXs_CsiUMXnT2s3vv_1kNtB4_1PNtB4_2Tr2go";
    for found in [legacy, v0] {
        assert_likeness(&[
            ("k::P::go", found, Same),
            ("crate::P::go", found, Same),
            ("k::Tr::go", found, Same),
            ("<k::P as k::Tr>::go", found, Same),
            ("<k::P as k::Other>::go", found, Different),
            ("P::go", found, Near),
            ("k::module::P::go", found, Near),
            ("self::P::go", found, Near),
            ("k::Q::go", found, Different),
        ]);
    }
    assert_likeness(&[("<u32 as k::Tr>::go", "_ZN1k2Tr2go17h0123456789abcdefE", Near)]);
    assert_likeness(&[("u32::pow", "_ZN4core3num21_$LT$impl$u20$u32$GT$3pow17h0123456789abcdefE", Same)]);
}

#[test]
fn a_clone_is_its_function() {
    let suffixes = ".constprop.0 .isra.0 .part.0 .cold .cold.1 .llvm.123 .lto_priv.0 .__uniq.99.llvm.1 .specialized.2 \
        .1 .2.if.then .resume .avx2.0 ._omp_fn.0 .omp_outlined @plt @@V_1 $local";
    for suffix in suffixes.split(' ') {
        for symbol in ["f", "_Z1fi", "_ZN1f17h0123456789abcdefE"] {
            assert_likeness(&[
                ("f", &format!("{symbol}{suffix}"), Same),
                ("g", &format!("{symbol}{suffix}"), Different),
            ]);
        }
    }
    assert_likeness(&[("f", "\u{1}_f@8", Same), ("f.part.0", "f", Different), ("llvm", "llvm.memcpy", Near)]);
}

#[test]
fn names_are_found_inside_a_message() {
    assert_eq!(demangle_all("'?f@@YAHH@Z' into '_Z1gi.cold'. Why?"), "'f(int)' into 'g(int) [clone .cold]'. Why?");
}
