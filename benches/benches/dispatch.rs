//! What being in a program costs it, through the real HSA runtime on a simulated GPU. It needs `WAVETAP_ROCM`.

#![allow(missing_docs)]

use std::time::Instant;
use wavetap_tests::machine::{Machine, bench};

const ROUNDS: usize = 9;

/// Prints the least of the number that each command prints, over rounds that take turns, and its ratio to the first's.
fn compare(title: &str, commands: &[(&str, String)]) {
    let mut best = vec![f64::INFINITY; commands.len()];
    for ((_, command), at) in commands.iter().zip(0..).cycle().take(ROUNDS * commands.len()) {
        let outcome = Machine::new("gfx942").run(command);
        best[at] = best[at].min(
            outcome.stdout.lines().next().and_then(|it| it.parse().ok()).unwrap_or_else(|| panic!("{outcome:#?}")),
        );
    }
    println!("{title}");
    commands.iter().zip(&best).for_each(|((name, _), time)| println!("{time:8.1} ns {:5.2}x  {name}", time / best[0]));
}

fn main() {
    let (forward, work) = (bench().library("forward"), "script queue:0:4096 time:200000");
    let tool = bench().compile("traced", "cc wavetap-sdk-1 -lhsa-runtime64", &["programs/script.c", "clients/trace.c"]);
    compare(
        "Submitting a dispatch that is not chosen",
        &[
            ("an interceptor that only forwards", format!("HSA_TOOLS_LIB={forward} {work}")),
            ("no interceptor", work.into()),
            ("wavetap run", format!("wavetap run -- {work}")),
            ("wavetap record", format!("wavetap record -o out --kernel gemm -- {work}")),
            ("a C tool, whose callback declines", work.replace("script", &tool)),
        ],
    );
    let (marks, user) = (bench().library("marks"), "$KERNELS/tree/lib/librocprof-sys-user.so");
    let marking = |command, call| format!("LD_PRELOAD={marks}:{user}:$LD_PRELOAD {command} script call:{call}");
    compare(
        "A push and a pop",
        &[
            ("two empty library calls", marking("", "time_empty_calls")),
            ("no backend", marking("", "time_regions")),
            ("wavetap run", marking("wavetap run --", "time_regions")),
            ("wavetap record", marking("wavetap record -o out --", "time_regions")),
        ],
    );
    println!("Chosen dispatches: the whole run, and after 10,000 and 100,000 the memory and the new allocations");
    let preload = format!("env LD_PRELOAD=\"{} $LD_PRELOAD\"", bench().library("allocations"));
    let work = "scale wait sleep:50 call:count_allocations scale:10000 wait memory scale:90000 wait memory call:print_allocations";
    let start = Instant::now();
    let outcome = Machine::new("gfx1100").record(&format!("--counters SQ_WAVES -- {preload} script {work}"));
    let [few, many, allocations] = outcome.printed()[..] else { panic!("{outcome:#?}") };
    let each = start.elapsed().as_secs_f64() * 10.0;
    println!("{each:8.1} us  {few} KiB, {many} KiB, {allocations} allocations  wavetap record --counters");
}
