use super::{Language, SourceFile};

fn names(text: &str, language: Language) -> Vec<String> {
    SourceFile::parse(String::new(), text.as_bytes(), language).functions.into_iter().map(|found| found.name).collect()
}

fn loops(body: &str, language: Language) -> Vec<String> {
    let start = if language == Language::C { "void f() {" } else { "fn f() {" };
    let file = SourceFile::parse(String::new(), format!("{start}\n{body}\n}}").as_bytes(), language);
    file.loops.iter().map(|found| file.excerpt(found.tokens.clone(), 200)).collect()
}

#[test]
fn functions_have_their_scopes() {
    for (text, expected) in [
        ("EXPORT(x)\nstatic int __attribute__((hot)) f(int (*g)(int)) { }", "f"),
        ("namespace a::b { inline namespace v1 { namespace { void f() {} } } }", "a::b::f"),
        ("template <class T = int> struct ALIGN(8) S final : B<T> { S() : x{1}, y(2) {} };", "S::S"),
        ("template <class T> bool G<T>::operator()(int) const { }", "G::operator()"),
        ("extern \"C\" { int table[] = { 1 }; auto twice = [](int x) { return x; }; }", "twice"),
        ("#if A\nvoid old(void) {\n#else\nvoid f(int) {\n#endif\n  puts(\"}\"); /* } */ }", "old"),
    ] {
        assert_eq!(names(text, Language::C)[0], expected, "{text}");
    }
    let rust = "mod m { impl<'a, T: X<u8>> Tr for P<'a, T> where T: Y { #[inline] pub(crate) fn go(&'a self) -> char { '}' } } }";
    assert_eq!(names(rust, Language::Rust), ["m::P::go"]);
}

#[test]
fn a_rust_function_is_public_or_generic_by_all_that_encloses_it() {
    for (text, is_public, is_generic) in [
        ("pub fn f<'a, 'b: 'a>(x: &'a Vec<u8>) -> impl Iterator<Item = u8> {}", true, false),
        ("pub(crate) fn f<'a, const N: usize>() {}", false, true),
        ("pub mod m { fn f(x: impl Into<u8>) {} }", false, true),
        ("impl From<u8> for S { fn f() {} }", true, false),
        ("impl<T> S<T> { pub fn f() {} }", true, true),
        ("pub trait T { fn f(&self) {} }", false, true),
    ] {
        let found = SourceFile::parse(String::new(), text.as_bytes(), Language::Rust).functions.remove(0);
        assert_eq!((found.is_public, found.is_generic), (is_public, is_generic), "{text}");
    }
}

#[test]
fn a_loop_ends_with_its_statement() {
    for (body, expected) in [
        ("for (;;) if (a) b(); else c(); d();", &["for (;;) if (a) b(); else c();"][..]),
        ("do { while (a) b++; } while (c); d();", &["do { while (a) b++; } while (c)", "while (a) b++;"]),
        ("x(); s = std::accumulate(a, b, 0); v.count(1);", &["s = std::accumulate(a, b, 0)"]),
    ] {
        assert_eq!(loops(body, Language::C), expected);
    }
    for (body, expected) in [
        (
            "for P { x } in a.iter().map(|p| { p }) { g(x) } h();",
            &["for P { x } in a.iter().map(|p| { p }) { g(x) }"][..],
        ),
        ("let n = a.min(b); a.iter().map(|x| { x + 1 }).sum::<u32>()", &["a.iter().map(|x| { x + 1 }).sum::<u32>()"]),
    ] {
        assert_eq!(loops(body, Language::Rust), expected);
    }
}

#[test]
fn a_branch_has_what_runs_when_no_condition_holds() {
    for (language, body, expected) in [
        (Language::C, "if (a) x; else if (b) { y; } else z; w;", &["if (a) | x; | z;", "if (b) | { y; } | z;"][..]),
        (Language::C, "{ if (a) { x; return; } y; } if (b) z; w;", &["if (a) | { x; return; } | y;", "if (b) | z; | "]),
        (Language::C, "switch (n) { default: y; break; case A::B: { x; } }", &["case A::B | { x; } | y; break;"]),
        (Language::Rust, "if let P { x } = p { x } else { y }", &["if let P { x } = p | { x } | { y }"]),
        (
            Language::Rust,
            "match n { 1 => { x } m if m > 9 => y(1, 2), _ => z }",
            &["1 | { x } | z", "m if m > 9 | y(1, 2) | z"],
        ),
    ] {
        let start = if language == Language::C { "void f() {" } else { "fn f() {" };
        let file = SourceFile::parse(String::new(), format!("{start} {body} }}").as_bytes(), language);
        let branches = file.branches_of(&file.functions[0]).into_iter();
        let parts = branches.map(|found| [found.condition, found.taken, found.otherwise]);
        let shown: Vec<_> = parts.map(|parts| parts.map(|part| file.excerpt(part, 200)).join(" | ")).collect();
        assert_eq!(shown, expected);
    }
}
