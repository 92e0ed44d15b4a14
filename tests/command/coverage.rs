//! What a run says of how much it checked: the last line, `--stats`, JSON and `--inspect`.

use std::path::Path;
use std::{env, fs};

use cudalint_base::limits::TABLE;
use serde_json::json;

use crate::project::{Project, correct};

const LAUNCHES: &str = "\
#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
__global__ void clear(float* out) { out[threadIdx.x] = 0; }
__global__ void elsewhere(float* out);
bool wanted();
void run(float* given) {
  float* own;
  CHECK(cudaMalloc(&own, 128));
  for (int i = 0; i < 100; i++) CHECK(cudaMemset(own, i, 128));
  if (wanted()) {
    clear<<<1, 32>>>(own);
  }
  clear<<<1, 32>>>(given);
  elsewhere<<<1, 32>>>(own);
  if (false) clear<<<1, 32>>>(own);
  CHECK(cudaGetLastError());
  CHECK(cudaFree(own));
}
";

#[test]
fn the_last_line_counts_the_launches_that_were_checked_in_full() {
    let project = Project::new(&[("a.cu", LAUNCHES), ("b.cu", &correct())]);
    let said = "Checked 1 file: no findings. 1 of 4 launches checked in full; --stats says why not the rest.\n";
    assert_eq!(project.run("a.cu").stdout, said);
    assert_eq!(project.run("b.cu").stdout, "Checked 1 file: no findings. 3 of 3 CUDA calls analyzed.\n");
    let stats = project.run("--stats a.cu").stderr;
    assert!(stats.lines().any(|line| line.contains("extent is not known") && line.ends_with("1  a.cu:12")), "{stats}");
}

#[test]
fn json_gives_the_place_of_each_launch_left_and_of_each_cut() {
    let summary = &Project::new(&[("a.cu", LAUNCHES)]).run("--format json").json()["summary"];
    let at = |line| json!([{"path": "a.cu", "line": line}]);
    assert_eq!([&summary["launches"], &summary["launches_checked"]], [4, 1]);
    assert_eq!(
        summary["launches_not_checked"],
        json!({"extent-unknown": at(12), "kernel-unknown": at(13), "unreached": at(14)})
    );
    assert_eq!(summary["limits"], json!({"passes": at(8)}));
    // The launch that no path gets to is seen only by the rules on statuses.
    assert_eq!([&summary["api_calls"], &summary["api_calls_analyzed"]], [8, 7]);
}

#[test]
fn inspect_shows_pointers_assumptions_entry_points_and_cuts() {
    let project =
        Project::new(&[("a.cu", LAUNCHES), ("main.cpp", "void run(float*);\nint main() { run(nullptr); }\n")]);
    let run = project.run("--inspect a.cu:10");
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    insta::assert_snapshot!(run.stdout);
    assert_eq!(project.run("--inspect a.cu:10:5").stdout, run.stdout);
    assert!(project.run("--inspect a.cu:1").stdout.contains("No path gets to a statement here"));
}

#[test]
fn inspect_names_what_is_wrong_with_its_place() {
    let project = Project::new(&[("a.cu", LAUNCHES), ("notes.txt", "")]);
    project.run("--inspect a.cu:99").assert_refused("a.cu has 17 lines");
    project.run("--inspect a.cu").assert_refused("a file, a colon and a line");
    project.run("--inspect a.cu:0").assert_refused("counted from 1");
    project.run("--inspect b.cu:1").assert_refused("cannot read");
}

#[test]
fn the_page_of_limits_is_current() {
    const START: &str =
        "<!-- Generated from analyzer/base/src/limits.rs: CUDALINT_UPDATE_DOCS=1 cargo test -p cudalint -->\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/limits.md");
    let page = fs::read_to_string(&path).unwrap().replace('\r', "");
    let mut table = START.to_owned();
    for rows in TABLE.chunk_by(|a, b| a.topic == b.topic) {
        table += &format!("\n### {}\n\n| Name | What | Limit | Past it |\n|---|---|---|---|\n", rows[0].topic);
        table.extend(
            rows.iter().map(|it| format!("| `{}` | {} | {} | {} |\n", it.name, it.what, it.limit.amount(), it.past)),
        );
    }
    let current = page.split_once(START).unwrap().0.to_owned() + &table;
    if env::var_os("CUDALINT_UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "run `CUDALINT_UPDATE_DOCS=1 cargo test -p cudalint` to rewrite docs/limits.md");
    }
}
