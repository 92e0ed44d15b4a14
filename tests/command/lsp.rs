//! The language server, as a client meets it.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::Message;
use serde_json::{Value, json};

use crate::project::{BINARY, OVERRUN, Project, UNCHECKED, correct};

struct Client<'a> {
    project: &'a Project,
    server: Child,
    messages: Receiver<Value>,
    count: i32,
}

impl Client<'_> {
    fn start(project: &Project, capabilities: Value) -> Client<'_> {
        Client::start_in(project, Some(""), capabilities)
    }

    fn start_in<'a>(project: &'a Project, folder: Option<&str>, capabilities: Value) -> Client<'a> {
        let mut server =
            project.program(BINARY).arg("--lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(serde_json::to_value(message).unwrap());
            }
        });
        let mut client = Client { project, server, messages, count: 0 };
        client.request("initialize", json!({"rootUri": folder.map(|it| client.uri(it)), "capabilities": capabilities}));
        client.notify("initialized", json!({}));
        client
    }

    fn uri(&self, name: &str) -> String {
        if name.starts_with("untitled:") {
            return name.to_owned();
        }
        format!("file://{}", self.project.path(name).display()).replace(' ', "%20")
    }

    fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn send(&mut self, body: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": parameters}).to_string());
    }

    #[track_caller]
    fn wait(&self, is_it: impl Fn(&Value) -> bool) -> Value {
        let mut seen = Vec::new();
        loop {
            let message =
                self.messages.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("only {seen:#?}"));
            if is_it(&message) {
                return message;
            }
            seen.push(message);
        }
    }

    fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.count, "method": method, "params": parameters}).to_string());
        self.wait(|it| it["id"] == self.count && it["method"].is_null())
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.uri(name), "languageId": "cuda", "version": 0, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn change(&mut self, name: &str, change: Value) {
        self.count += 1;
        let document = json!({"uri": self.uri(name), "version": self.count});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    /// Waits until a file has findings of just these rules.
    #[track_caller]
    fn expect(&self, name: &str, rules: &[&str]) -> Value {
        let codes = |all: &Vec<Value>| Vec::from_iter(all.iter().map(|it| it["code"].clone()));
        let is_it = |it: &Value| {
            it["params"]["uri"] == self.uri(name)
                && it["params"]["diagnostics"].as_array().is_some_and(|all| codes(all) == rules)
        };
        self.wait(is_it)["params"]["diagnostics"].take()
    }

    fn hover(&mut self, name: &str, line: u32, character: u32) -> Value {
        let place =
            json!({"textDocument": {"uri": self.uri(name)}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", place)["result"]["contents"]["value"].clone()
    }

    fn actions(&mut self, name: &str, line: u32) -> Value {
        let at = json!({"line": line, "character": 0});
        let parameters = json!({"textDocument": {"uri": self.uri(name)}, "range": {"start": at, "end": at}, "context": {"diagnostics": []}});
        self.request("textDocument/codeAction", parameters)["result"].take()
    }

    /// Makes the edits of the action on a line whose title has this word.
    fn act(&mut self, name: &str, line: u32, word: &str) {
        let actions = self.actions(name, line);
        let action = actions.as_array().unwrap().iter().find(|it| it["title"].as_str().unwrap().contains(word));
        for edit in action.unwrap()["edit"]["changes"][self.uri(name)].as_array().unwrap().iter().rev() {
            self.change(name, json!({"range": edit["range"], "text": edit["newText"]}));
        }
    }

    fn stop(mut self) {
        assert!(self.request("shutdown", Value::Null)["error"].is_null());
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn a_fault_shows_before_it_is_saved() {
    let project = Project::new(&[("my src/a.cu", &correct())]);
    let mut client = Client::start(&project, json!({}));
    client.open("my src/a.cu", &correct());
    client.expect("my src/a.cu", &[]);
    client.change("my src/a.cu", json!({"text": OVERRUN}));
    let found = &client.expect("my src/a.cu", &["copy-out-of-bounds"])[0];
    assert_eq!((&found["range"]["start"], &found["severity"]), (&json!({"line": 5, "character": 8}), &json!(1)));
    assert_eq!(found["relatedInformation"][0]["location"]["range"]["start"]["line"], 4);
    let page = found["codeDescription"]["href"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert!(std::fs::read_to_string(page).unwrap().starts_with("# copy-out-of-bounds"));
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri("my src/a.cu")}}));
    client.expect("my src/a.cu", &[]);
    client.open("never-saved.cu", UNCHECKED);
    client.expect("never-saved.cu", &["unchecked-status"]);
    client.stop();
    assert_eq!(project.read("my src/a.cu"), correct());
}

#[test]
fn an_edit_reaches_the_other_open_files() {
    let source = format!("#include \"count.h\"\n{}", OVERRUN.replace("16 *", "COUNT *"));
    let project = Project::new(&[("a.cu", &source), ("count.h", "#define COUNT 64\n")]);
    let mut client = Client::start(&project, json!({}));
    client.open("count.h", "#define COUNT 64\n");
    client.open("a.cu", &source);
    client.expect("a.cu", &[]);
    client.change("count.h", json!({"text": "#define COUNT 16\n"}));
    client.expect("a.cu", &["copy-out-of-bounds"]);
    client.stop();
}

#[test]
fn a_quick_fix_or_a_comment_takes_a_finding_away() {
    let in_line = UNCHECKED.replace("  cudaMemset", "  int n = 0; cudaMemset");
    for (text, word) in [
        (UNCHECKED, "CHECK"),
        (UNCHECKED, "ignore"),
        (&UNCHECKED.replace('\n', "\r\n"), "ignore"),
        (&in_line, "ignore"),
    ] {
        let project = Project::new(&[]);
        let mut client = Client::start(&project, json!({}));
        client.open("a.cu", text);
        client.expect("a.cu", &["unchecked-status"]);
        client.act("a.cu", 5, word);
        client.expect("a.cu", &[]);
        client.stop();
    }
}

#[test]
fn a_hover_says_what_is_known() {
    let source = "\
#include <cuda_runtime.h>
__global__ void fill(float* out) {
  out[0] = 1;
}
void run(int n, float* other) {
  float* grid;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&grid, n * sizeof(float));
  fill<<<1, 1, 0, stream>>>(grid);
  cudaFree(other);
}";
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    client.open("grid.cu", source);
    for (line, character) in [(9, 29), (8, 15), (2, 2), (1, 29)] {
        assert_eq!(
            client.hover("grid.cu", line, character),
            "device memory, `n * sizeof(float)` bytes, from `cudaMalloc` at grid.cu:9",
            "line {line}"
        );
    }
    assert_eq!(client.hover("grid.cu", 9, 20), "a stream, from `cudaStreamCreate` at grid.cu:8");
    for (line, character) in [(5, 10), (10, 12), (99, 99)] {
        assert_eq!(client.hover("grid.cu", line, character), Value::Null, "line {line}");
    }
    client.stop();
}

#[test]
fn columns_are_counted_as_the_client_asks() {
    let project = Project::new(&[]);
    for (offered, column) in [(json!(["utf-8"]), 12), (json!(["latin-1", "utf-32"]), 8), (Value::Null, 9)] {
        let mut client = Client::start(&project, json!({"general": {"positionEncodings": offered}}));
        client.open("a.cu", &UNCHECKED.replace("  cudaMemset", "  /*é😀*/cudaMemset"));
        assert_eq!(client.expect("a.cu", &["unchecked-status"])[0]["range"]["start"]["character"], column);
        client.stop();
    }
}

#[test]
fn the_configuration_is_read_again() {
    let project = Project::new(&[]);
    let mut client =
        Client::start(&project, json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}));
    assert!(client.wait(|it| it["method"] == "client/registerCapability").to_string().contains("cudalint.toml"));
    client.open("a.cu", UNCHECKED);
    client.expect("a.cu", &["unchecked-status"]);
    project.write("cudalint.toml", "ignroe = []");
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    client.expect("a.cu", &[]);
    assert!(client.wait(|it| it["method"] == "window/showMessage").to_string().contains("cudalint.toml:1"));
    project.write("cudalint.toml", "[severity]\nunchecked-status = 'error'");
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(client.expect("a.cu", &["unchecked-status"])[0]["severity"], 1);
    client.stop();
}

#[test]
fn half_typed_code_and_broken_messages_are_survived() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    client.open("a.cu", "");
    (0..OVERRUN.len()).step_by(3).for_each(|end| client.change("a.cu", json!({"text": &OVERRUN[..end]})));
    ["{", "[]", "{\"method\": \"textDocument/didOpen\", \"params\": 1}"].iter().for_each(|it| client.send(it));
    client.write(b"\xff\xfe\r\nContent-Length: many\r\n\r\n{}Content-Length: 99999999999999\r\n\r\n{}");
    let backwards = json!({"start": {"line": 900, "character": 9}, "end": {"line": 0, "character": 0}});
    client.change("a.cu", json!({"range": backwards, "text": "é"}));
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    assert_eq!(client.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    client.change("a.cu", json!({"text": OVERRUN}));
    client.expect("a.cu", &["copy-out-of-bounds"]);
    client.stop();
}

#[test]
fn a_client_that_shows_it_is_told_why_there_is_no_fix() {
    for is_shown in [true, false] {
        let project = Project::new(&[]);
        let mut client =
            Client::start(&project, json!({"textDocument": {"codeAction": {"disabledSupport": is_shown}}}));
        client.open("a.cu", "void clear(void* device) { cudaMemset(device, 0, 4); }");
        client.expect("a.cu", &["unchecked-status"]);
        let reason = client.actions("a.cu", 0)[0]["disabled"]["reason"].take();
        assert_eq!(reason.as_str(), is_shown.then_some("no check for this type of status is in sight"));
        client.stop();
    }
}

#[test]
fn a_file_outside_any_project_gets_no_cache_beside_it() {
    let (project, elsewhere) = (Project::new(&[]), tempfile::tempdir().unwrap());
    let path = elsewhere.path().join("a.cu").display().to_string();
    let mut client = Client::start(&project, json!({}));
    client.open(&path, OVERRUN);
    client.expect(&path, &["copy-out-of-bounds"]);
    client.stop();
    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 0);
}

#[test]
fn only_the_first_byte_order_mark_is_left_out_of_offsets() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    for (name, marks) in [("one.cu", 1), ("three.cu", 3)] {
        client.open(name, &format!("{}\n{UNCHECKED}", "\u{feff}".repeat(marks)));
        let found = client.expect(name, &["unchecked-status"]);
        assert_eq!(found[0]["range"]["start"], json!({"line": 6, "character": 2}), "{name}");
    }
    client.stop();
}

#[test]
fn a_finding_that_takes_a_caller_stays_while_the_user_types() {
    let callee = "void drop(float* p) { cudaFree(p); }\nfloat* make() { float* p; cudaMalloc(&p, 4); return p; }\n";
    let project = Project::new(&[("main.cu", "float* make();\nint main() { make(); }\n")]);
    let mut client = Client::start(&project, json!({}));
    client.open("make.cu", &format!("\u{feff}{callee}"));
    let rules = ["leak", "unchecked-status"];
    client.expect("make.cu", &rules);
    client.change("make.cu", json!({"text": format!("\u{feff}{callee}// More.\n")}));
    let first = client.wait(|it| it["params"]["version"] == client.count);
    assert_eq!(first["params"]["diagnostics"].as_array().unwrap().len(), rules.len());
    client.stop();
}

#[test]
fn untitled_buffers_are_linted_with_or_without_a_folder() {
    let project = Project::new(&[]);
    for folder in [Some(""), None] {
        let mut client = Client::start_in(&project, folder, json!({}));
        client.open("untitled:/a/k.cu", OVERRUN);
        client.open("untitled:/b/k.cu", UNCHECKED);
        client.expect("untitled:/b/k.cu", &["unchecked-status"]);
        client.change("untitled:/a/k.cu", json!({"text": OVERRUN}));
        client.expect("untitled:/a/k.cu", &["copy-out-of-bounds"]);
        client.stop();
    }
    assert!(!project.path("untitled").exists());
}
