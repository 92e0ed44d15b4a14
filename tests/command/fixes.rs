//! `--fix` and `--diff`.

use crate::project::{OVERRUN, Project, Run, UNCHECKED};

fn fixed() -> String {
    UNCHECKED.replace("cudaMemset(device, 0, 64)", "CHECK(cudaMemset(device, 0, 64))")
}

#[test]
fn a_fix_removes_its_finding_and_a_second_run_changes_nothing() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project = Project::new(&[("a.cu", &saved(UNCHECKED))]);
    for conclusion in ["Fixed 1 finding in 1 file.\n", "Fixed 0 findings in 0 files.\n"] {
        let run = project.run("--fix");
        assert_eq!((run.status, run.stderr.as_str()), (0, conclusion));
        assert_eq!(project.read("a.cu"), saved(&fixed()));
    }
}

#[test]
fn only_named_files_are_fixed_and_the_rest_is_reported() {
    let project = Project::new(&[("a.cu", UNCHECKED), ("b.cu", OVERRUN), ("c.cu", UNCHECKED)]);
    assert_eq!(project.findings("--fix a.cu b.cu"), ["b.cu:6 copy-out-of-bounds"]);
    assert_eq!(["a.cu", "b.cu", "c.cu"].map(|name| project.read(name)), [&fixed(), OVERRUN, UNCHECKED]);
}

#[test]
fn a_diff_shows_the_fix_and_changes_nothing() {
    let project = Project::new(&[("a.cu", UNCHECKED)]);
    let run = project.run("--diff");
    assert!(run.status == 1 && run.stdout.starts_with("--- a/a.cu\n+++ b/a.cu\n"), "{run:?}");
    assert!(run.stdout.contains("\n-  cudaMemset(device, 0, 64);\n+  CHECK(cudaMemset(device, 0, 64));\n"), "{run:?}");
    assert_eq!(project.read("a.cu"), UNCHECKED);
}

#[test]
fn standard_input_is_fixed_to_standard_output() {
    let project = Project::new(&[("a.cu", OVERRUN)]);
    let run = Run::of(project.command("--fix --stdin-filename a.cu -").write_stdin(UNCHECKED));
    assert_eq!((run.status, run.stdout), (0, fixed()));
    assert_eq!(project.read("a.cu"), OVERRUN);
}

#[test]
fn a_check_is_not_put_inside_the_function_that_it_calls() {
    let source = "\
#include <cuda_runtime.h>
#define CHECK(call) require(call)
void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaDeviceSynchronize();
  abort();
}
int main() {
  CHECK(cudaSetDevice(0));
  cudaSetDevice(1);
}
";
    let project = Project::new(&[("a.cu", source)]);
    assert_eq!(project.findings("--fix"), ["a.cu:5 unchecked-status"]);
    assert_eq!(project.read("a.cu"), source.replace("cudaSetDevice(1)", "CHECK(cudaSetDevice(1))"));
}

#[test]
fn a_check_that_returns_stays_in_the_function_that_uses_it() {
    let other = "void wait() { cudaDeviceSynchronize(); }\n";
    let project = Project::new(&[("a.cu", &format!("{UNCHECKED}{other}"))]);
    assert_eq!(project.findings("--fix"), ["a.cu:9 unchecked-status"]);
    assert_eq!(project.read("a.cu"), fixed() + other);

    let in_lambda = UNCHECKED.replace("cudaMemset(device, 0, 64);", "[&] { cudaMemset(device, 0, 64); }();");
    assert_eq!(Project::new(&[("a.cu", &in_lambda)]).findings("--fix"), ["a.cu:6 unchecked-status"]);
}

#[test]
fn a_launch_gets_its_check_whatever_the_line_ends() {
    let source =
        format!("__global__ void step() {{}}\n{}", UNCHECKED.replace("cudaMemset(device, 0, 64)", "step<<<1, 1>>>()"));
    let expected = source.replace(">>>();", ">>>();\n  CHECK(cudaGetLastError());");
    for end in ["\n", "\r\n", "\r"] {
        let project = Project::new(&[("a.cu", &source.replace('\n', end))]);
        assert_eq!(project.run("--fix").status, 0);
        assert_eq!(project.read("a.cu"), expected.replace('\n', end));
    }
}

#[test]
fn the_settings_name_the_check_and_a_notice_says_what_is_left() {
    let source = format!("#define OTHER(x) CHECK(x)\n{}", UNCHECKED.replace("return 1", "exit(1)"))
        + "void poll() { cudaStreamQuery(0); }\n";
    for config in ["[fix]\ncheck = 'OTHER'", "[fix.check]\ncudaError_t = 'OTHER'"] {
        let project = Project::new(&[("a.cu", &source), ("cudalint.toml", config)]);
        let run = project.run("--fix");
        assert!(project.read("a.cu").contains("OTHER(cudaMemset(device, 0, 64));"), "{run:?}");
        assert!(
            run.stderr.contains("note: not fixed, since the program may expect the call to fail: a.cu:10:15"),
            "{run:?}"
        );
    }
    for (config, cause) in [
        ("[fix.check]\nerror = 'A'", "`error` is none of cudaError_t"),
        ("[fix]\nlaunch-check = 'a b'", "cudalint.toml:2: `a b` is not"),
    ] {
        Project::new(&[("cudalint.toml", config)]).run("").assert_refused(cause);
    }
}

#[test]
fn a_check_need_not_suit_a_configuration_that_the_flags_rule_out() {
    let source = "\
#include <cstdlib>
#ifdef OTHER_VENDOR
#define Status otherError_t
#else
#define Status cudaError_t
#endif
#define CHECK(call) do { Status status = call; if (status != 0) exit(1); } while (0)
void clear(void* device) {
  CHECK(cudaMemset(device, 1, 4));
  cudaMemset(device, 0, 4);
}
";
    for (flags, is_fixed) in [("", false), ("-U ANOTHER", false), ("-U OTHER_VENDOR", true)] {
        let project = Project::new(&[("a.cu", source)]);
        let run = project.run(&format!("--fix {flags}"));
        assert_eq!(project.read("a.cu").contains("CHECK(cudaMemset(device, 0, 4));"), is_fixed, "{run:?}");
    }
}
