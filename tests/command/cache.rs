//! The cache may cost time, and may never change a report.

use std::fs;
use std::path::PathBuf;

use crate::project::{OVERRUN, Project, Run, UNCHECKED, correct};

/// Each file with the texts that it may have. Every text changes some finding in another file: through a header, a header
/// that is missing or hidden by another, a definition, a caller, what a member holds, a build file or a check macro.
const FILES: &[(&str, &[&str])] = &[
    ("include/size.h", &["#define COUNT 16\n", "#define COUNT 64\n", "#include \"more.h\"\n"]),
    ("src/size.h", &["#define COUNT 8\n", "#ifndef GUARD\n#define GUARD\n#define COUNT 4\n#endif\n"]),
    ("include/more.h", &["#define COUNT 32\n", "#if __has_include(\"flag.h\")\n#define COUNT 2\n#endif\n"]),
    ("include/flag.h", &["\n"]),
    (
        "include/check.h",
        &["#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n", "#define CHECK(call) call\n"],
    ),
    ("Makefile", &["NVCCFLAGS = -DSMALL\n", "NVCCFLAGS = -DGUARD -DCOUNT=128\n", "NVCCFLAGS = -O2\n"]),
    (
        "src/make.cu",
        &[
            "#include \"check.h\"\nfloat* make(int n) { float* p; CHECK(cudaMalloc(&p, n * sizeof(float))); return p; }\n",
            "#include \"check.h\"\nfloat* make(int n) { float* p; CHECK(cudaMalloc(&p, n)); cudaMemset(p, 0, n); return p; }\n",
            "float* make(int n) { float* p;\n#ifdef SMALL\nn = 1;\n#endif\ncudaMallocHost(&p, 4 * n); return p; }\n",
        ],
    ),
    ("src/other.cu", &["float* make(int n) { return new float[n]; }\n", "int unrelated() { return 1; }\n"]),
    (
        "src/main.cu",
        &[
            "#include \"size.h\"\n#include \"check.h\"\nfloat* make(int);\n\
             int main() { float* p = make(COUNT); CHECK(cudaMemset(p, 0, 33 * sizeof(float))); cudaFree(p); }\n",
            "#include \"grid.h\"\nfloat* make(int);\nint main() { Grid g; g.set_up(3); g.clear(); make(4)[0] = 1; }\n",
        ],
    ),
    (
        "include/grid.h",
        &[
            "class Grid { float* cells; int count; public: void set_up(int); void clear(); float first(); };\n",
            "class Grid { int count; float* cells; public: void set_up(int); void clear(); float first();\n\
             void drop() { cudaFree(cells); cudaFree(cells); } };\n",
        ],
    ),
    (
        "src/grid.cu",
        &[
            "#include \"grid.h\"\nvoid Grid::set_up(int n) { count = n; cudaMalloc(&cells, n * sizeof(float)); }\n",
            "#include \"grid.h\"\nvoid Grid::set_up(int n) { count = n; cudaMallocManaged(&cells, n); }\n",
        ],
    ),
    (
        "src/use.cu",
        &[
            "#include \"grid.h\"\nvoid Grid::clear() { cudaMemset(cells, 0, count * sizeof(float)); }\n\
             float Grid::first() { cudaDeviceSynchronize(); return cells[0]; }\n",
            "#include \"grid.h\"\n#include \"check.h\"\n\
             void Grid::clear() { CHECK(cudaDeviceSynchronize()); cudaMemset(cells, 0, count * sizeof(double)); }\n",
        ],
    ),
    ("src/writer.cpp", &["#include \"grid.h\"\nfloat Grid::first() { cells = new float[2]; return 0; }\n"]),
];

#[test]
fn random_edits_never_change_a_report() {
    let mut random = fastrand::Rng::with_seed(19);
    let project = Project::new(&Vec::from_iter(FILES.iter().map(|(name, texts)| (*name, texts[0]))));
    let (mut reports, mut reused) = (std::collections::BTreeSet::new(), 0);
    for step in 0..150 {
        let (name, texts) = FILES[random.usize(..FILES.len())];
        let renamed = project.path(&name.replace("src/", "src/z_").replace("include/", "src/"));
        match random.u8(..8) {
            0 => _ = fs::remove_file(project.path(name)),
            1 => _ = fs::rename(project.path(name), renamed),
            2 => _ = fs::remove_file(renamed),
            _ => project.write(name, "\n".repeat(random.usize(..3)) + texts[random.usize(..texts.len())]),
        }
        let named = Some(FILES[random.usize(..FILES.len())].0).filter(|it| project.path(it).exists() && random.bool());
        let arguments = format!("--format sarif --stats {}", named.unwrap_or("."));
        let (cached, plain) = (project.run(&arguments), project.run(&format!("--no-cache {arguments}")));
        let figures = |run: &Run| run.stderr.split("\nTime").next().map(str::to_owned);
        assert!(cached.stdout == plain.stdout && figures(&cached) == figures(&plain), "step {step}: {name}");
        reused += from_cache(&cached).0;
        reports.insert(cached.stdout);
    }
    assert!(reports.len() > 40 && reused > 100, "{} reports, {reused} results from the cache", reports.len());
}

/// How many sources of a run with `--stats` were taken from the cache, and of how many.
fn from_cache(run: &Run) -> (usize, usize) {
    let line = run.stderr.lines().find(|it| it.contains("from the cache")).unwrap();
    let mut numbers = line.split_whitespace().filter_map(|it| it.parse().ok());
    (numbers.next().unwrap(), numbers.next().unwrap_or(0))
}

fn cache_files(project: &Project) -> Vec<PathBuf> {
    let all = fs::read_dir(project.path(".cudalint_cache")).unwrap().map(|it| it.unwrap().path());
    all.filter(|it| !it.ends_with(".gitignore")).collect()
}

fn two_programs() -> Project {
    Project::new(&[("a/a.cu", OVERRUN), ("b/b.cu", UNCHECKED)])
}

#[test]
fn an_edit_redoes_only_what_it_can_change() {
    let project = two_programs();
    assert_eq!(from_cache(&project.run("--stats")), (0, 2));
    assert_eq!(from_cache(&project.run("--stats")), (2, 2));
    project.write("a/a.cu", correct());
    assert_eq!(from_cache(&project.run("--stats")), (1, 2));
    project.write("c/c.cu", OVERRUN);
    assert_eq!(from_cache(&project.run("--stats")), (2, 3));
    for other in ["-DNEW", "--ignore leak", "--no-cache"] {
        assert_eq!(from_cache(&project.run(&format!("--stats {other}"))), (0, 3), "{other}");
    }
    assert!(project.read(".cudalint_cache/.gitignore").ends_with("*\n"));
}

#[test]
fn an_edit_that_leaves_what_a_member_holds_spares_its_users() {
    let texts = FILES.iter().filter(|it| it.0.contains("grid") || it.0.contains("use"));
    let project = Project::new(&Vec::from_iter(texts.map(|(name, texts)| (*name, texts[0]))));
    assert!(project.findings("").contains(&"src/use.cu:3 host-access-to-device-memory".to_owned()));
    project.write("src/grid.cu", project.read("src/grid.cu") + "int added() { return 1; }\n");
    assert_eq!(from_cache(&project.run("--stats")), (1, 2));
}

#[test]
fn moved_code_costs_only_the_results_that_point_to_it() {
    let caller = |name: &str| {
        format!("#include \"drop.h\"\nvoid {name}() {{\n  float* p;\n  cudaMalloc(&p, 64);\n  drop(p);\n}}\n")
    };
    let project = Project::new(&[
        ("drop.h", "void drop(float* p);\n"),
        ("drop.cu", "#include \"drop.h\"\nvoid drop(float* p) { cudaFreeHost(p); }\n"),
        ("first.cu", &caller("first")),
        ("second.cu", &caller("second")),
    ]);
    project.run("");
    // The finding in drop.cu points to the first allocation alone.
    for (name, spared) in [("second.cu", 2), ("first.cu", 1)] {
        project.write(name, "// A new line.\n".to_owned() + &project.read(name));
        let cached = project.run("--stats --format json");
        assert_eq!(cached.stdout, project.run("--no-cache --format json").stdout);
        assert_eq!(from_cache(&cached), (spared, 3), "{name}");
    }
}

#[test]
fn a_damaged_file_costs_only_time() {
    let project = two_programs();
    let expected = project.findings("");
    let file = &cache_files(&project)[0];
    let whole = fs::read(file).unwrap();
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for bytes in [Vec::new(), whole[..whole.len() / 2].to_vec(), flipped(0), flipped(whole.len() - 9)] {
        fs::write(file, bytes).unwrap();
        let run = project.run("--format json --stats");
        assert_eq!((run.findings(), from_cache(&run)), (expected.clone(), (0, 2)));
    }
    assert_eq!(from_cache(&project.run("--stats")), (2, 2));
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let project = two_programs();
    project.write(".cudalint_cache", "a file is in the way");
    let (blocked, plain) = (project.run(""), project.run("--no-cache"));
    assert_eq!((blocked.status, blocked.stdout, blocked.stderr), (plain.status, plain.stdout, plain.stderr));
}

#[test]
fn runs_at_once_leave_a_whole_cache() {
    let project = two_programs();
    let expected = project.findings("--no-cache");
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(project.findings(""), expected));
        }
    });
    assert_eq!((from_cache(&project.run("--stats")), cache_files(&project).len()), ((2, 2), 1));
}

#[test]
fn it_does_not_grow_with_edits_settings_or_killed_runs() {
    let project = two_programs();
    project.run("");
    let size = |project: &Project| fs::metadata(&cache_files(project)[0]).unwrap().len();
    let first = size(&project);
    for edit in 0..10 {
        project.write("a/a.cu", format!("{OVERRUN}// {edit}\n"));
        project.run("");
    }
    assert!(size(&project) < first * 5 / 4);
    project.write(".cudalint_cache/cudalint-results-a1B2c3", "half written");
    (0..17).for_each(|at| drop(project.run(&format!("-DAT={at}"))));
    assert_eq!(cache_files(&project).len(), 16);
    assert!(!project.path(".cudalint_cache/cudalint-results-a1B2c3").exists());
}

#[test]
fn a_folder_of_the_users_is_not_hidden_from_git() {
    let project = two_programs();
    project.run("--cache-dir a");
    assert_eq!(from_cache(&project.run("--stats --cache-dir a")), (2, 2));
    assert!(!project.path("a/.gitignore").exists() && !project.path(".cudalint_cache").exists());
}
