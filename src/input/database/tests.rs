use std::fs;

use serde_json::{Value, json};

use super::*;

/// A project with `src/a.cu` and these files, and a database in `build/`.
fn load_entry(files: &[(&str, &str)], entry: impl Fn(&Path) -> Value) -> (Database, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let database = json!([entry(&root)]).to_string();
    for (name, text) in files.iter().chain(&[("src/a.cu", ""), ("build/compile_commands.json", &database)]) {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    (load(&find(&root).unwrap(), &root, &Disk::default()).unwrap(), root)
}

/// The flags of `src/a.cu` in one spelling, with paths from the root.
fn show((database, root): (Database, PathBuf)) -> String {
    assert_eq!(database.complaint, None);
    let flags = &database.flags[&root.join("src/a.cu")];
    let mut words = Vec::from_iter(flags.include_dirs.iter().map(|it| format!("-I{}", paths::relative(it, &root))));
    words.extend(flags.first_headers.iter().map(|it| format!("-include {}", paths::relative(it, &root))));
    words.extend(flags.defines.iter().map(|it| format!("-D{it}")));
    words.extend(flags.undefines.iter().map(|it| format!("-U{it}")));
    words.extend(flags.standard.map(str::to_owned));
    words.extend(flags.architectures.iter().map(u32::to_string));
    words.join(" ")
}

#[test]
fn commands_are_read_as_their_compilers_read_them() {
    let files = [
        ("build/toolkit/cuda_runtime_api.h", ""),
        ("build/a.rsp", "-I\"../my include\" -Itoolkit\r\n@b.rsp -DLAST\r\n"),
        ("build/b.rsp", "\u{feff}-std=c++20 @a.rsp"),
        ("config/all.h", ""),
    ];
    for (command, expected) in [
        (r#"nvcc -DNAME=\"a,b\" -D A,B=2 '-DC=f(1\,2)' -UX,Y"#, r#"-DNAME="a,b" -DA -DB=2 -DC=f(1,2) -UX -UY"#),
        ("ccache /opt/bin/nvcc -I../a,../b", "-Ia -Ib"),
        ("g++ -DPAIR=1,2 -UA -UB -DA -Wp,-DC,-UD -I", "-DPAIR=1,2 -DA -DC -UB -UD"),
        ("g++ -idirafter ../z -isystem ../s -I../s -I ../a -iquote../q -isystem /usr/include", "-Iq -Ia -Is -Iz"),
        ("nvcc -include ../config/all.h --pre-include=gone.h", "-include config/all.h"),
        ("clang++ -I../config -Xclang -include -Xclang all.h", "-Iconfig -include config/all.h"),
        (r#"nvcc -Xcompiler=-Wall,-DA=1 --compiler-options "-DB -I../a" -Xcompiler /EHsc,/DC"#, "-Ia -DA=1 -DB -DC"),
        ("nvcc -Xlinker -Defsym -Xptxas -Ix -std c++14", "201402L"),
        ("nvcc -gencode arch=compute_80,code=[sm_80,sm_86] --generate-code=arch=compute_90a,code=sm_90a", "800 900"),
        ("nvcc -arch sm_75", "750"),
        ("nvcc -arch=native -gencode=arch=compute_80,code=sm_80", ""),
        ("nvcc --default-stream per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"),
        ("nvcc -x cu --default-stream=legacy", "-D__CUDACC__ -D__NVCC__"),
        ("nvcc --options-file a.rsp", "-Imy include -DLAST 202002L"),
        ("nvcc @b.rsp -std=c++14 @b.rsp", "-Imy include -Imy include -DLAST -DLAST 202002L"),
        (
            r"cl.exe /nologo /external:I ..\s /I..\a -DA /D B#2 /UC /FI..\config\all.h /std:c++17",
            "-Ia -Is -include config/all.h -DA -DB=2 -UC 201703L",
        ),
    ] {
        let entry = |root: &Path| json!({"directory": root.join("build"), "file": "../src/a.cu", "command": command});
        assert_eq!(show(load_entry(&files, entry)), expected, "{command}");
    }
    let entry = |_: &Path| json!({"directory": "..", "file": "src/a.cu", "arguments": ["g++", "-I", "my gen"]});
    assert_eq!(show(load_entry(&[], entry)), "-Imy gen");
}

#[test]
fn another_machine_s_paths_are_mapped() {
    for entry in [
        json!({"directory": "/ci/x/build", "file": "/ci/x/src/a.cu", "command": "nvcc -I/ci/x/inc @../a.rsp"}),
        json!({"directory": "C:/ci/build", "file": r"..\src\a.cu", "command": r"nvcc.exe -Ic:\ci\inc @..\a.rsp"}),
    ] {
        assert_eq!(show(load_entry(&[("a.rsp", "-DA")], |_| entry.clone())), "-Iinc -DA");
    }
}

#[test]
fn what_cannot_be_used_draws_a_complaint() {
    let complaint = |entry: Value| load_entry(&[], |_| entry.clone()).0.complaint.unwrap();
    let foreign = json!({"directory": "/ci/build", "file": "/ci/other.cu", "command": "nvcc"});
    assert!(complaint(foreign).contains("such as /ci/other.cu, could not be matched"));
    let cleaned = json!({"directory": ".", "file": "../src/a.cu", "command": "nvcc @gone.rsp"});
    assert!(complaint(cleaned).contains("gone.rsp, which cannot be read"));
}
