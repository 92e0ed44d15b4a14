//! Functions of the C library, intrinsics and type traits.

use crate::harness::check;

#[test]
fn min_and_max_convert_before_they_compare() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            long a = min(-1, 31u), b = max(-1, 31u), c = min(-1, 31), d = umin(-1, 5); // probe: a = 31, b = 4294967295, c = -1, d = 5
            long e = std::max<int>(size_t(3) - 5, 0), f = abs(-4); // probe: e = 0, f = 4
        }",
    );
}

#[test]
fn products_of_24_bits_drop_the_high_ones() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            long a = __umul24(0x01000001u, 32), b = __mul24(0x00ffffff, 3), c = __mul24(-2, 5); // probe: a = 32, b = -3, c = -10
        }",
    );
}

#[test]
fn realloc_keeps_the_contents_and_takes_only_its_own_memory() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            int *p = (int *)malloc(8), *d;
            p[1] = 5;
            p = (int *)realloc(p, 16);
            int kept = p[1]; // probe: kept = 5, p = pageable[16]
            cudaMalloc(&d, 8);
            d = (int *)realloc(d, 16); // expect: mismatched-free
        }",
    );
}

#[test]
fn a_namesake_of_a_library_function_is_not_taken_for_it() {
    check(
        r#"
        namespace pool { void free(void *); void drop(void *p) { free(p); } }
        int main(int argc, char **argv) {
            cudaFree(0);
            int n = 1, m = 2, k = 3;
            err("not the one that exits");
            round(&n, 4);
            random(&m);
            move(&k); // probe: n = ?, m = ?, k = ?
            terminate();
            float *d;
            cudaMalloc(&d, 4);
            pool::drop(d); // probe: reached
        }"#,
    );
}

#[test]
fn traits_and_limits_follow_the_type() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            int a = std::is_integral<long>::value, b = std::is_floating_point_v<int>, c = std::is_signed_v<unsigned>; // probe: a = 1, b = 0, c = 0
            int d = std::is_pointer<int *>::value, e = std::is_same<int, float>(), f = std::is_enum_v<Unseen>; // probe: d = 1, e = 0, f = 0..1
            long g = std::numeric_limits<short>::max(), h = std::numeric_limits<int8_t>::lowest(); // probe: g = 32767, h = -128
            long i = sizeof(std::remove_pointer_t<short *>), j = std::integral_constant<int, 3>::value; // probe: i = 2, j = 3
        }",
    );
}

/// A block as large as an input is a fault. One whose size the program itself has written is not.
#[test]
fn only_text_from_outside_gives_an_input() {
    let outside = [
        "n = atoi(argv[1]);",
        "const char *text = argv[2]; n = strtol(text, nullptr, 10);",
        r#"n = atoi(getenv("N"));"#,
        r#"getopt(argc, argv, "n:"); n = atoi(optarg);"#,
        r#"char line[9]; fgets(line, 9, stdin); sscanf(line, "%d", &n);"#,
        "int m; std::cin >> m >> n;",
        r#"std::ifstream file("sizes"); file >> n;"#,
    ];
    let inside = [
        r#"const char *text = "64"; n = atoi(text);"#,
        r#"char line[9]; fgets(line, 9, stdin); sprintf(line, "%d", 64); n = atoi(line);"#,
        r#"sscanf("64", "%d", &n);"#,
        "n = std::stoi(std::to_string(64));",
        r#"std::istringstream text("64"); text >> n;"#,
        "bitstream bits; bits >> n;",
    ];
    for (reads, mark) in [(&outside[..], "// expect: launch-limit:warning"), (&inside[..], "")] {
        for read in reads {
            check(&format!(
                "__global__ void run(int n) {{}}
                int main(int argc, char **argv) {{
                    int n; {read}
                    run<<<1, n>>>(n); {mark}
                }}"
            ));
        }
    }
}
