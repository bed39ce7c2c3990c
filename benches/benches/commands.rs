//! Whole runs of each command and format. It needs GNU `time`, `taskset` and `chromium`.
//!
//! The inputs are simulated, each at one size and at ten times that. If `WAVETAP_CAPTURES` is set, the real captures
//! are added. An argument selects inputs by a part of their names.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use wavetap_core::Generation;
use wavetap_tests::browser::Browser;
use wavetap_tests::captures;
use wavetap_tests::machine::succeed;
use wavetap_tests::random::{Sample, Size, sample};

const FORMATS: [&str; 5] = ["csv", "html", "ui", "parquet", "perfetto"];

/// A simulated capture.
#[derive(Clone, Copy)]
struct Shape {
    size: Size,
    dispatches: usize,
    /// The zero bytes after each trace.
    padding: usize,
}

fn shapes(times: usize) -> [(&'static str, Shape); 6] {
    let one = |lines, waves, length| Shape { size: Size { lines, waves, length }, dispatches: 1, padding: 0 };
    [
        ("long-waves", one(500, 8, 25_000 * times)),
        ("short-waves", one(20, 2_000 * times, 10)),
        ("much-code", one(20_000 * times, 8, 10_000 * times)),
        ("many-kernels", Shape { dispatches: 100 * times, ..one(100, 4, 200) }),
        ("padding", Shape { padding: (16 << 20) * times, ..one(40, 2, 50) }),
        ("several-traces", Shape { dispatches: 4, ..one(500, 8, 10_000 * times) }),
    ]
}

impl Shape {
    fn write(self, generation: Generation, folder: &Path) {
        let Sample { code, mut trace, .. } = sample(generation, self.size, 1);
        trace.resize(trace.len() + self.padding, 0);
        std::fs::write(folder.join("code.json"), code.code_json("kernel", "kernel.hip")).unwrap();
        for id in 1..=self.dispatches {
            std::fs::write(folder.join(format!("1_1_shader_engine_0_{id}.att")), &trace).unwrap();
        }
    }
}

fn built_command() -> PathBuf {
    let folder = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned();
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--target-dir"])
            .arg(&folder)
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")),
    );
    folder.join("release/wavetap")
}

/// The least milliseconds of several runs on these cores, and the peak in MiB. `OUT` is a fresh path for each run.
fn measure(command: &Path, cores: &str, capture: &Path, arguments: &str, then: &mut dyn FnMut(&Path)) -> (f64, f64) {
    let (began, mut least) = (Instant::now(), f64::MAX);
    for round in 1.. {
        let (folder, mut run) = (tempfile::tempdir().unwrap(), Command::new("time"));
        run.args(["-f", "%M", "-o", "peak", "taskset", "-c", cores])
            .arg(command)
            .args(arguments.split(' '))
            .arg(capture);
        run.current_dir(&folder).env("WAVETAP_DISASSEMBLER", "").stdout(Stdio::null());
        let start = Instant::now();
        succeed(&mut run);
        least = least.min(start.elapsed().as_secs_f64() * 1e3);
        if round == 9 || began.elapsed().as_secs() >= 1 {
            then(&folder.path().join("OUT"));
            let peak = std::fs::read_to_string(folder.path().join("peak")).unwrap();
            return (least, peak.trim().parse::<f64>().unwrap() / 1024.0);
        }
    }
    unreachable!()
}

/// A page's megabytes, and the milliseconds from opening it until it is drawn.
fn draw(page: &Path) -> String {
    let named = page.with_extension("html");
    std::fs::rename(page, &named).unwrap();
    let drawn = Browser::open(&named).value("Number(document.documentElement.dataset.drawn)").as_f64().unwrap();
    format!("{:7.1} {drawn:5.0}", named.metadata().unwrap().len() as f64 / 1e6)
}

fn row(command: &Path, name: &str, capture: &Path) {
    let (alone, _) = measure(command, "0", capture, "report", &mut |_| {});
    let (mut cells, mut page) = (vec![measure(command, "0,1", capture, "report", &mut |_| {})], String::new());
    for format in FORMATS {
        let mut then = |out: &Path| page.extend((format == "html").then(|| draw(out)));
        cells.push(measure(command, "0,1", capture, &format!("export --format {format} -o OUT"), &mut then));
    }
    let all = String::from_iter(cells.iter().map(|(time, peak)| format!(" {time:7.1} {peak:3.0}")));
    println!("{name:34}{all} {:7.2} {:7.2} {page}", cells[0].0 / cells[1].0, alone / cells[0].0);
}

fn main() {
    let (command, wanted) =
        (built_command(), std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default());
    let titles = String::from_iter(["report"].iter().chain(&FORMATS).map(|it| format!(" {it:>11}")));
    println!("{:34}{titles} vs. csv 2 cores page MB drawn", "ms and MiB");
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        for (small, large) in shapes(1).into_iter().zip(shapes(10)) {
            for ((name, shape), times) in [(small, 1), (large, 10)] {
                let (name, folder) = (format!("simulated-{generation}-{name}-{times}"), tempfile::tempdir().unwrap());
                if name.contains(&wanted) {
                    shape.write(generation, folder.path());
                    row(&command, &name, folder.path());
                }
            }
        }
    }
    for folder in std::env::var_os("WAVETAP_CAPTURES").map_or(Vec::new(), |_| captures()) {
        let name = folder.file_name().unwrap().to_string_lossy();
        if name.contains(&wanted) {
            row(&command, &name, &folder.canonicalize().unwrap());
        }
    }
}
