//! The inputs of the FileCheck benchmark: IR-like text, and check files of several shapes for it.

pub struct Shape {
    pub name: &'static str,
    pub check: String,
    pub input: String,
    pub arguments: &'static [&'static str],
    /// How many times one measurement runs it.
    pub calls: usize,
}

fn function(number: usize) -> String {
    let call = format!("  %r{number} = call i32 @helper{}(i32 %x, i32 {number})", number % 7);
    format!(
        "define i32 @f{number}(i32 %x) {{\n{call}\n  %s{number} = add nsw i32 %r{number}, %r{number}\n  ret i32 %s{number}\n}}\n\n"
    )
}

fn function_checks(number: usize) -> String {
    let call = format!("; CHECK-NEXT: [[R:%.*]] = call i32 @helper{{{{[0-9]+}}}}(i32 [[X]], i32 {number})");
    format!(
        "; CHECK-LABEL: @f{number}(\n; CHECK-SAME: i32 [[X:%.*]]) {{\n{call}\n; CHECK-NEXT: [[S:%.*]] = add nsw i32 [[R]], [[R]]\n; CHECK-NEXT: ret i32 [[S]]\n"
    )
}

/// `scale` multiplies each shape's size.
pub fn shapes(scale: usize) -> Vec<Shape> {
    let shape = |name, functions: usize, every: usize, line: &dyn Fn(usize) -> String| Shape {
        name,
        check: (0..functions * scale).step_by(every).map(line).collect(),
        input: (0..functions * scale).map(function).collect(),
        arguments: &[],
        calls: 1,
    };
    let backwards =
        |count: usize| move |number: usize| format!("CHECK-DAG: ret i32 %s{}{{{{$}}}}\n", count * scale - 1 - number);
    vec![
        Shape { calls: 200, ..shape("a small test", 3, 1, &function_checks) },
        Shape { calls: 10, ..shape("a generated test", 300, 1, &function_checks) },
        shape("literals in a long input", 200_000, 2000, &|number| format!("CHECK: define i32 @f{number}(\n")),
        shape("regexes in a long input", 50_000, 500, &|number| format!("CHECK: call {{{{.*}}}}, i32 {number})\n")),
        shape("a DAG group", 300, 1, &backwards(300)),
        shape("negative checks", 300, 1, &|number| format!("CHECK-NOT: %r{number} = {{{{load|store}}}}\n")),
        Shape {
            arguments: &["--implicit-check-not=undef", "--implicit-check-not={{po+ison}}"],
            ..shape("implicit negative checks", 10_000, 1, &|number| format!("CHECK: @f{number}(\n"))
        },
        shape("a failure in each block", 100, 1, &|number| {
            format!("CHECK-LABEL: @f{number}(\nCHECK: %s{number} = sub nsw i32 %r{number}, 1\n")
        }),
    ]
}

/// A YAML remark file of about `bytes`.
pub fn remarks(bytes: usize) -> String {
    let record = |number: usize| {
        let (callee, caller) =
            (format!("_ZN4core{}Ev", ["3get", "4size", "5begin"][number % 3]), format!("_Z8f{:07}v", number / 20));
        let place = format!("{{ File: 'src/unit{}.cpp', Line: {}, Column: 9 }}", number / 2000, number % 2000);
        let head = format!(
            "--- !Passed\nPass:            inline\nName:            Inlined\nDebugLoc:        {place}\nFunction:        {caller}\nArgs:\n"
        );
        let names = format!(
            "  - String:          ''''\n  - Callee:          {callee}\n    DebugLoc:        {place}\n  - String:          ''' inlined into '''\n  - Caller:          {caller}\n"
        );
        format!(
            "{head}{names}  - String:          ''' with (cost='\n  - Cost:            '{}'\n  - String:          ')'\n...\n",
            number % 300
        )
    };
    (0..bytes / record(0).len()).map(record).collect()
}
