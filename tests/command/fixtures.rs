//! Each fixture's findings as a user reads them. After a change of wording, `cargo insta review` updates the snapshots.

use crate::project::Project;

#[test]
fn each_fixture_is_rendered_as_its_snapshot() {
    for fixture in cudalint_fixtures::all() {
        let file = format!("{}.cu", fixture.name);
        let project = Project::new(&[(&file, &fixture.program())]);
        let run = project.run(&format!("--quiet --extend-select {} {file}", fixture.rule));
        assert!(run.status == 1 && run.stdout.contains(&format!("[{}]", fixture.rule)), "{}: {run:?}", fixture.id());
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format!("{}.{}", fixture.rule, fixture.name), run.stdout);
        });
    }
}

#[test]
fn a_null_pointer_is_named_unless_it_is_a_literal() {
    for (argument, words) in
        [("(float*)0", "a null pointer"), ("NULL", "a null pointer"), ("p + 0", "`p + 0`, which is null")]
    {
        let source = format!("void f() {{ float* p = nullptr; cudaMemset({argument}, 0, 4); }}");
        let run = crate::project::Project::new(&[("a.cu", &source)]).run("--select unallocated-pointer");
        assert!(run.stdout.contains(&format!("`cudaMemset` is given {words}")), "{run:?}");
    }
}
