//! `wavetap.h` and the examples, as their users build them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use wavetap_analysis::{Profile, Report, demo};
use wavetap_tests::machine::{checked, succeed};

const WAVES: usize = 32;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// It has the libraries, and the demo's trace and code.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (target, arguments) =
        (Path::new(env!("CARGO_TARGET_TMPDIR")).join("embed"), "build --release --lib --examples");
    succeed(
        Command::new(env!("CARGO"))
            .current_dir(root().join("capi/embed"))
            .args(arguments.split(' '))
            .arg("--target-dir")
            .arg(&target),
    );
    let (built, code) = (target.join("release"), demo::code());
    std::fs::write(built.join("trace"), demo::trace(WAVES)).and(std::fs::write(built.join("code"), code)).unwrap();
    built
});

fn run(source: &str, arguments: &str) -> String {
    let (program, flags) =
        (BUILT.join(Path::new(source).file_stem().unwrap()), "-std=gnu11 -Wall -Werror -pthread -Icapi/include");
    succeed(
        Command::new("cc")
            .current_dir(root())
            .args(flags.split(' '))
            .arg(source)
            .arg(BUILT.join("libwavetap.a"))
            .arg("-o")
            .arg(&program),
    );
    succeed(checked(&program).current_dir(&*BUILT).args(arguments.split(' ')))
}

/// Row 30 of the field failures.
#[test]
fn a_short_c_program_finds_the_stalls_that_the_report_has() {
    let capture = demo::capture();
    let mut hotspots = Report::new(&Profile::new(&capture, &|_| {}).unwrap(), None).dispatches.remove(0).hotspots;
    hotspots.sort_by_key(|it| it.address);
    let stalls =
        hotspots.iter().filter(|it| it.cost.stall > 0).map(|it| format!("{:#x} {}\n", it.address, it.cost.stall));
    assert_eq!(run("examples/decode.c", "gfx942 trace code 0x1000"), String::from_iter(stalls));
}

#[test]
fn the_contracts_hold_and_the_sizes_are_the_manuals() {
    let printed = run("tests/clients/embedded.c", "trace code");
    let numbers = Vec::from_iter(printed.split_whitespace().map(|it| it.parse::<usize>().unwrap()));
    let [attributed, stack, decoder, instruction, object, turns, queue] = numbers[..] else { panic!("{printed}") };
    assert_eq!((attributed, instruction, object), (WAVES * 333, 52, 96), "{printed}");
    assert!(stack < 16 << 10 && decoder < 564 << 10 && turns < 9 << 10 && queue < 1024 * 16 + 256, "{printed}");
}

#[test]
fn a_rust_program_decodes_without_std() {
    let printed = succeed(Command::new(BUILT.join("examples/no_std")).stdin(File::open(BUILT.join("trace")).unwrap()));
    assert_eq!(printed, format!("{WAVES} waves, {} instructions\n", WAVES * 333));
}
