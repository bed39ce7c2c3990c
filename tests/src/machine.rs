//! Runs the installed product on simulated GPUs, beneath the HSA runtime that `WAVETAP_ROCM` names.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};
use tempfile::TempDir;

const GPUS: [&str; 6] = ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// The installed tree, and the programs that were built for it.
pub struct Bench {
    pub rocm: PathBuf,
    /// It has `tree/`, the kernels and the programs.
    pub folder: PathBuf,
    simulator: PathBuf,
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// What a command prints, which must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The command that runs a C program, under Valgrind if `WAVETAP_VALGRIND` is set.
pub fn checked(program: &Path) -> Command {
    if std::env::var_os("WAVETAP_VALGRIND").is_none() {
        return Command::new(program);
    }
    let mut command = Command::new("valgrind");
    command.args(["-q", "--error-exitcode=1", "--leak-check=full"]).arg(program);
    command
}

/// Builds and installs everything once, with the profile that the caller was built with.
pub fn bench() -> &'static Bench {
    static BENCH: OnceLock<Bench> = OnceLock::new();
    BENCH.get_or_init(|| {
        let rocm = std::env::var_os("WAVETAP_ROCM")
            .expect("set WAVETAP_ROCM to a folder with ROCr in lib/ and include/")
            .into();
        let (caller, profile) =
            (std::env::current_exe().unwrap(), if cfg!(debug_assertions) { "dev" } else { "release" });
        let built = caller.ancestors().nth(2).unwrap();
        let bench = Bench { rocm, folder: built.join("simulated"), simulator: built.join("wavetap-sim") };
        let folders = [("PREFIX", bench.folder.join("tree")), ("CARGO_TARGET_DIR", built.join(".."))];
        let variables = folders.map(|(name, path)| format!("{name}={}", path.display()));
        succeed(
            Command::new("make")
                .current_dir(source(".."))
                .args(["install", &format!("PROFILE={profile}")])
                .args(variables),
        );
        for gpu in GPUS {
            let options =
                format!("-x cl -target amdgcn-amd-amdhsa -mcpu={gpu} -mcode-object-version=5 -nogpulib -O2 -g -o");
            let output = bench.folder.join(format!("kernels-{gpu}.hsaco"));
            succeed(Command::new("clang-22").args(options.split(' ')).arg(output).arg(source("programs/kernels.cl")));
        }
        bench.compile("script", "cc -lhsa-runtime64", &["programs/script.c"]);
        bench
    })
}

impl Bench {
    /// Builds a program or a library, once. `command` is the compiler and its options, where an installed package's
    /// name stands for what pkg-config gives.
    pub fn compile(&self, name: &str, command: &str, sources: &[&str]) -> String {
        static BUILT: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let (mut built, output) = (BUILT.lock().unwrap_or_else(|it| it.into_inner()), self.folder.join(name));
        if !built.iter().any(|it| it == name) {
            let mut words = command.split(' ').flat_map(|word| self.options(word));
            let (mut compiler, library) = (Command::new(words.next().unwrap()), self.rocm.join("lib"));
            compiler
                .args(["-O2", "-Wall", "-Werror", "-rdynamic", "-o"])
                .arg(&output)
                .args(sources.iter().map(|it| source(it)));
            compiler
                .arg("-I")
                .arg(self.rocm.join("include"))
                .arg("-L")
                .arg(&library)
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .arg(library);
            succeed(compiler.args(words));
            built.push(name.into());
        }
        output.display().to_string()
    }

    fn options(&self, word: &str) -> Vec<String> {
        if !self.folder.join(format!("tree/lib/pkgconfig/{word}.pc")).exists() {
            return vec![word.into()];
        }
        let mut command = Command::new("pkg-config");
        command.env("PKG_CONFIG_PATH", self.folder.join("tree/lib/pkgconfig")).args(["--cflags", "--libs", word]);
        succeed(&mut command).split_whitespace().map(String::from).collect()
    }

    /// A library of one source in `programs/`.
    pub fn library(&self, name: &str) -> String {
        self.compile(&format!("{name}.so"), "cc -shared -fPIC -Wl,-z,nodelete", &[&format!("programs/{name}.c")])
    }
}

/// A simulated machine, and a folder to work in.
pub struct Machine {
    pub folder: TempDir,
    options: String,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Machine {
    /// `options` are what follows `wavetap-sim --gpu`.
    pub fn new(options: &str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), options: options.into() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs a line of the shell's, where `wavetap` and `script` are on the path. One that hangs is killed.
    pub fn run(&self, line: &str) -> Outcome {
        let (bench, mut command) = (bench(), Command::new("timeout"));
        command
            .args(["-s", "KILL", "120"])
            .arg(&bench.simulator)
            .arg("--gpu")
            .args(self.options.split(' '))
            .args(["--", "sh", "-c", line]);
        let path = std::env::join_paths([
            bench.folder.join("tree/bin"),
            bench.folder.clone(),
            "/usr/bin".into(),
            "/bin".into(),
        ]);
        command.env_clear().env("PATH", path.unwrap()).env("KERNELS", &bench.folder).env("ROCM_PATH", &bench.rocm);
        let output =
            command.env("WAVETAP_DISASSEMBLER", "").current_dir(&self.folder).stdin(Stdio::null()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// The command that runs the calling test again.
    pub fn own_test() -> String {
        let (program, thread) = (std::env::current_exe().unwrap(), std::thread::current());
        format!("{} --ignored --nocapture --exact {}", program.display(), thread.name().unwrap())
    }

    /// Runs that, after these variables or this command.
    pub fn run_own_test(&self, before: &str) -> Outcome {
        self.run(&format!("{before} {}", Self::own_test()))
    }

    /// Runs `wavetap record -o out` with these arguments.
    pub fn record(&self, arguments: &str) -> Outcome {
        self.run(&format!("wavetap record -o out {arguments}"))
    }

    pub fn report(&self) -> Value {
        self.report_on("out")
    }

    pub fn report_on(&self, folder: &str) -> Value {
        let outcome = self.run(&format!("wavetap report --json {folder}"));
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"))
    }

    /// The files in `out` whose names end so.
    pub fn files(&self, end: &str) -> Vec<PathBuf> {
        let paths = self.path("out").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.to_string_lossy().ends_with(end)).collect()
    }
}

impl Outcome {
    /// Asserts the status, and that it said these words.
    #[track_caller]
    pub fn says(&self, status: i32, words: &str) -> &Self {
        assert!(self.status == status && self.stderr.contains(words), "{self:#?}");
        self
    }

    /// What it printed, if it succeeded.
    #[track_caller]
    pub fn printed(&self) -> Vec<&str> {
        self.says(0, "").stdout.lines().collect()
    }
}
