//! The command, run as a user runs it.

mod bad_input;
mod captures;
mod code;
mod diff;
mod exports;
mod output;
mod page;
mod recorded;
mod report;

use serde_json::Value;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;
use wavetap_analysis::demo;

const TRACE: &str = "42_7_shader_engine_0_3.att";
const OBJECT: &str = "42_gfx942_code_object_id_1.out";
const CSV: &str = "stats_ui_output_agent_7_dispatch_3.csv";
const UI: &str = "ui_output_agent_7_dispatch_3";
/// The instructions that one wave of the demo's kernel executes.
const PATH_LENGTH: u64 = 333;

fn object(symbol: &str) -> Vec<u8> {
    wavetap_tests::elf::code_object("gfx942", symbol, &demo::code())
}

/// A folder to run the command in.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A capture of four waves of the demo's kernel.
    fn capture() -> Self {
        Self::new().with(TRACE, demo::trace(4)).with(OBJECT, object("_Z8row_sumsPfS_"))
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
        self
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs the command where neither ROCm nor LLVM is to be found.
    fn run(&self, arguments: &str) -> Outcome {
        run(self.0.path(), arguments.split(' '), &[("PATH", ""), ("ROCM_PATH", "/nowhere")])
    }

    /// The report on the first dispatch.
    fn report(&self, arguments: &str) -> Value {
        self.run(&format!("report --json {arguments}")).json()["dispatches"][0].take()
    }
}

fn run<'a>(folder: &Path, arguments: impl IntoIterator<Item = &'a str>, variables: &[(&str, &str)]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavetap"));
    command.current_dir(folder).args(arguments).env_remove("WAVETAP_DISASSEMBLER").envs(variables.iter().copied());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().expect("killed by a signal"), stdout, stderr }
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON; it said: {}", self.stderr))
    }

    #[track_caller]
    fn fails(&self, status: i32, words: &str) {
        assert!(self.status == status && self.stderr.contains(words), "status {}: {}", self.status, self.stderr);
    }
}

/// Asserts the status, and that the one problem of this kind has these words.
#[track_caller]
fn assert_problem(dispatch: &Value, status: &str, kind: &str, words: &str) {
    let verdict = &dispatch["verdict"];
    let problem = verdict["problems"].as_array().unwrap().iter().find(|problem| problem["kind"] == kind);
    assert!(
        verdict["status"] == status && problem.is_some_and(|it| it["message"].as_str().unwrap().contains(words)),
        "{verdict:#}"
    );
}

#[track_caller]
fn assert_complete(dispatch: &Value, waves: u64) {
    assert_eq!(dispatch["verdict"], serde_json::json!({ "status": "complete", "problems": [] }));
    assert_eq!([&dispatch["waves"], &dispatch["attributed"]], [waves, waves * PATH_LENGTH]);
}
