//! A function's findings do not depend on its neighbours, on the order of the source, or on being called out of sight.

use std::collections::BTreeSet;

use cudalint_events::finding::Severity;
use fastrand::Rng;

use crate::findings;

const SEEDS: u64 = 12;

/// `@` is a number of the function's own, and `#` a size. Each is on one line, since the line's text tells a finding.
const BODIES: [&str; 10] = [
    "float* p = take@(#); give@(p); give@(p);",
    "float* p = take@(#); cudaMemset(p, 0, # * sizeof(float) + 1); give@(p);",
    "float* p = take@(#); cudaMemset(p, 0, # * sizeof(float)); give@(p);",
    "float* p = take@(#); fill@<<<1, # + 1>>>(p); give@(p);",
    "float* p = take@(#); fill@<<<1, 2048>>>(p); give@(p);",
    "float* p = take@(#); if (unseen@()) cudaFreeHost(p); else cudaMemset(p, 0, 4 * # + 4);",
    "float* p = take@(#); for (int n = 1; n <= 1 << 16; n *= 2) cudaMemset(p, 0, n); give@(p);",
    "float* p = take@(#); give@(p); cudaMemset(p, 0, 4);",
    "Buffer@<#> buffer; buffer.cells[0] = 1;",
    "float* p = take@(#); for (int i = 0; i < 3; i++) { warm@(p); } fill@<<<2, # + 1>>>(p); give@(p);",
];

const PROTOTYPES: &str = "float* take@(int n); void give@(float* p); void warm@(float* d); __global__ void fill@(float* out); \
    template <int N> struct Buffer@ { float* cells = take@(N); ~Buffer@() { give@(cells); } };";

const HELPERS: [&str; 4] = [
    "float* take@(int n) { float* p; cudaMalloc(&p, n * sizeof(float)); return p; }",
    "void give@(float* p) { cudaFree(p); }",
    "__global__ void fill@(float* out) { out[threadIdx.x] = 0; }",
    "void warm@(float* d) { int a[4][4], c[4][4] = {}; for (int i = 0; i < 16; i++) a[i / 4][i % 4] = i; \
     for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) for (int k = 0; k < 4; k++) c[i][j] += a[i][k] * a[k][j]; \
     cudaMemcpy(d, c, 4, cudaMemcpyHostToDevice); }",
];

/// A function and the helpers that it alone uses.
struct Family {
    number: usize,
    body: String,
}

impl Family {
    fn new(number: usize, rng: &mut Rng) -> Family {
        Family { number, body: BODIES[rng.usize(..BODIES.len())].replace('#', &rng.u32(16..200).to_string()) }
    }

    fn numbered(&self, text: &str) -> String {
        format!("{} // {}", text.replace('@', &self.number.to_string()), self.number)
    }

    fn definitions(&self, in_lambda: bool) -> Vec<String> {
        let (open, close) = if in_lambda { ("elsewhere([&] {", "});") } else { ("", "") };
        let function = format!("void run@() {{ {open}\n{}\n{close} }}", self.numbered(&self.body));
        HELPERS.iter().copied().chain([function.as_str()]).map(|text| self.numbered(text)).collect()
    }
}

/// Each finding of the first `count` families, by the text of its line.
fn lint(families: &[Family], definitions: &[String], count: usize) -> BTreeSet<(String, String, Severity, String)> {
    let prototypes = families.iter().map(|family| family.numbered(PROTOTYPES));
    let source = prototypes.chain(definitions.iter().cloned()).collect::<Vec<_>>().join("\n");
    let lines: Vec<_> = source.lines().collect();
    let is_kept = |line: &str| line.rsplit("// ").next().unwrap().parse::<usize>().unwrap() < count;
    let found =
        findings(&[("main.cu", &source)], |rule| rule.enabled_by_default && !rule.name.starts_with("unchecked"));
    let found =
        found.into_iter().map(|((_, line, rule), it)| (lines[line - 1].to_owned(), rule, it.severity, it.message));
    found.filter(|(line, ..)| is_kept(line)).collect()
}

#[test]
fn neighbours_order_and_lambdas_leave_the_findings_as_they_were() {
    const OWN: usize = 5;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let families: Vec<_> = (0..OWN + 25).map(|number| Family::new(number, &mut rng)).collect();
        let written = |families: &[Family], in_lambda| {
            families.iter().flat_map(|it| it.definitions(in_lambda)).collect::<Vec<_>>()
        };
        let own = &families[..OWN];
        let alone = lint(own, &written(own, false), OWN);
        assert!(!alone.is_empty(), "seed {seed}");

        let mut crowded = written(&families, false);
        assert_eq!(lint(&families, &crowded, OWN), alone, "seed {seed}, with unrelated functions");
        rng.shuffle(&mut crowded);
        assert_eq!(lint(&families, &crowded, OWN), alone, "seed {seed}, in another order");
        assert_eq!(lint(own, &written(own, true), OWN), alone, "seed {seed}, in lambdas");
    }
}
