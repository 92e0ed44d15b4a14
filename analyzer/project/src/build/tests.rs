//! What is read from each kind of build file.

use std::collections::HashMap;

use cudalint_syntax::PRELUDE;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// What is settled for a source, and the macros that may be set for it.
fn read(files: &[(&str, &str)], source: &str) -> (Settled, Vec<Define>) {
    let path = |name: &str| Path::new("/p").join(name);
    let builds = Builds::new(files.iter().map(|it| path(it.0)).collect());
    let files: HashMap<_, _> = files.iter().map(|it| (path(it.0), it.1.as_bytes().to_vec())).collect();
    let sources = Sources::new(Box::new(files), PRELUDE);
    (builds.settled(&sources, &path(source)), builds.possible(&sources, &path(source)))
}

/// `expected` lists the sure macros, a bar, and the other possible ones. An unknown value is `?`.
#[track_caller]
fn check(files: &[(&str, &str)], source: &str, expected: &str) {
    let (settled, mut possible) = read(files, source);
    possible.retain(|it| settled.macros.iter().all(|sure| sure.0 != it.0));
    let show = |(name, value): Define| match value.map(|it| it.as_str()) {
        Some("1") => name.to_string(),
        value => format!("{name}={}", value.unwrap_or("?")),
    };
    let mut possible = Vec::from_iter(possible.into_iter().map(show));
    possible.sort();
    let sure = settled.macros.iter().map(|it| show((it.0, Some(it.1))));
    assert_eq!(Vec::from_iter(sure.chain(["|".to_owned()]).chain(possible)).join(" "), expected);
}

#[test]
fn cmake_sets_surely_only_outside_conditions() {
    let text = r#"
        # add_definitions(-DCOMMENTED)
        #[[ add_definitions(-DCOMMENTED)
        ]]
        set(TILE 32)
        set(SIZE 8 CACHE STRING "")
        ADD_DEFINITIONS(-DA -DTILE=${TILE} -DSIZE=${SIZE})
        add_compile_definitions(B=2)
        add_compile_definitions($<$<CONFIG:Debug>:CHECKS>)
        set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -O2 -DC")
        set(CMAKE_CUDA_FLAGS_DEBUG "-DD")
        if((X OR Y) AND Z)
          add_definitions(-DE)
          list(APPEND MORE F)
        endif()
        add_compile_definitions(${MORE})
        message("pass -DGUI=OFF")"#;
    check(&[("CMakeLists.txt", text)], "src/a.cu", "A B=2 C TILE=32 | CHECKS D E F SIZE=?");
}

#[test]
fn a_target_s_macros_are_sure_only_where_there_is_no_other() {
    let one = "add_executable(a a.cu)\ntarget_compile_definitions(a PRIVATE A)\n";
    check(&[("CMakeLists.txt", one)], "a.cu", "A |");
    check(&[("CMakeLists.txt", &format!("{one}add_executable(b a.cu)"))], "a.cu", "| A");
    check(&[("CMakeLists.txt", one), ("sub/CMakeLists.txt", "")], "sub/b.cu", "| A");
}

#[test]
fn a_build_file_governs_its_folder_and_those_that_it_names() {
    let files = [
        ("CMakeLists.txt", "add_definitions(-DTOP)"),
        ("cmake/Options.cmake", "add_definitions(-DPART)"),
        ("include/config.h.in", "#cmakedefine HAVE\n#define WIDTH @WIDTH@\n#define PLAIN 1"),
        ("lib/CMakeLists.txt", "add_definitions(-DLIB)\nadd_library(l ../common/c.cu)\ninclude_directories(..)"),
        ("demo/CMakeLists.txt", "project(demo)"),
    ];
    check(&files, "lib/deep/a.cu", "LIB TOP | HAVE PART WIDTH=?");
    check(&files, "common/c.cu", "TOP | HAVE LIB PART WIDTH=?");
    check(&files, "demo/a.cu", "| HAVE PART TOP WIDTH=?");
}

#[test]
fn make_sets_surely_what_every_compiling_command_has() {
    let text = "include ../rules.mk\nN ?= 4\nM = 8\nUNUSED = -DU\nFLAGS := $(FLAGS) -DA \\\n -D M=$(M) -DN=$(N)\n\
        ifeq ($(DEBUG),yes)\n\tFLAGS += -DDEBUG\nendif\nFLAGS += $(if $(F),-DF)\n\
        %.o: %.cu\n\tnvcc $(FLAGS) -DONE -c $< -o $@\nb.o: b.cu\n\tnvcc $(FLAGS) -c b.cu\n\
        main: $(OBJECTS)\n\tnvcc $(OBJECTS) -o $@\n";
    let files = [("a/Makefile", text), ("rules.mk", "FLAGS = -DSHARED")];
    check(&files, "a/a.cu", "A M=8 SHARED | DEBUG F N=? ONE U");
}

#[test]
fn setup_py_may_set_its_macros() {
    let text = "define_macros += [('WITH_CUDA', None), (\"N\", \"4\"), ('M', str(m))]\n\
        # '-DCOMMENTED'\nflags = ['-DA=2', f'-DB={b}', '-DC=' + c]";
    check(&[("setup.py", text)], "a.cu", "| A=2 B=? C=? M=? N=4 WITH_CUDA");
}

#[test]
fn the_standard_and_the_architectures_are_read() {
    let targets = |name, text| {
        let settled = read(&[(name, text)], "a.cu").0;
        (settled.standard, settled.architectures)
    };
    let cmake = "set(CMAKE_CUDA_STANDARD 20)\nset(CMAKE_CUDA_ARCHITECTURES \"80-real;90a\" CACHE STRING \"the GPUs\")";
    assert_eq!(targets("CMakeLists.txt", cmake), (Some("202002L"), vec![900, 800]));
    assert_eq!(targets("CMakeLists.txt", "set(CMAKE_CUDA_ARCHITECTURES 80 native)"), (None, vec![]));
    let make = "SM = 60\nF = -std=c++14 -arch=sm_$(SM) -gencode arch=compute_75,code=sm_75";
    assert_eq!(targets("Makefile", make), (Some("201402L"), vec![750, 600]));
    assert_eq!(targets("Makefile", "SM ?= 60\nF = -std=c99 -arch=sm_$(SM) -arch=sm_70"), (None, vec![]));
}

#[test]
fn variables_that_double_or_name_themselves_come_to_an_end() {
    let make: String = (0..60).map(|n| format!("V{n} = $(V{0}) $(V{0}) $(V0) $(V{0})\n", n + 1)).collect();
    check(&[("Makefile", &format!("include Makefile /p\n{make}F = -DA"))], "a.cu", "| A");
    let cmake = format!("set(V x)\n{}add_definitions(-DA)", "set(V ${V} ${V})\n".repeat(100));
    check(&[("CMakeLists.txt", &cmake)], "a.cu", "A |");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_only_names(text in r#"(-D|-I|A|é|\u{a0}|=|\+=|:|\$|\$\(|\$\{|\$<|[(){}<>#"'\\,;\[\]\n\t ]|\.\./|set\(|add_definitions\(|define_macros){0,60}"#) {
        for name in ["CMakeLists.txt", "Makefile", "setup.py"] {
            let possible = read(&[(name, &text)], "a.cu").1;
            prop_assert!(possible.iter().all(|it| !it.0.is_empty() && it.0.is_ascii()));
        }
    }
}
