//! A capture is never lost: not to another, to a killed program, or to a later release.

use crate::{complete, verdict};
use wavetap_tests::machine::Machine;

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_capture_is_replaced_only_when_asked_and_only_if_the_program_can_run() {
    let machine = Machine::new("gfx1201");
    machine.record("-- script gemm wait; echo mine >out/notes.txt").says(0, "");
    assert_eq!(machine.record("-- script print:ran scale wait").says(1, "--force").stdout, "");
    machine.record("--force -- no-such-program").says(1, "cannot run no-such-program");
    machine.record("--force --cu 15 -- script").says(2, "no WGP 15");
    assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    machine.record("--force -- script scale wait").says(0, "");
    assert_eq!((complete(&machine.report()), machine.files("notes.txt").len()), (vec![(1, "scale")], 1));
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn two_commands_do_not_share_a_folder() {
    let line = "wavetap record -o out -- wavetap record -o out --force -- script gemm wait";
    Machine::new("gfx942").run(line).says(1, "another `wavetap record` is writing into out");
}

/// Row 7 of the field failures.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_program_that_is_killed_leaves_a_folder_that_opens() {
    for end in ["kill", "_exit"] {
        let machine = Machine::new("gfx1100");
        machine
            .record(&format!("-- script gemm wait {end}"))
            .says(if end == "kill" { 137 } else { 0 }, "traced 1 of 1");
        assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    }
    // Here the command is killed too, so the journal stays, and its last line is cut.
    let machine = Machine::new("gfx1100 --kernel-time 300");
    machine.record(
        "-- sh -c 'script gemm wait scale kill; kill -9 $PPID'; for it in out/*.jsonl; do printf '{\"lo' >>$it; done",
    );
    let report = machine.report();
    assert_eq!(machine.files(".jsonl").len(), 1);
    assert_eq!(
        [0, 1].map(|at| verdict(&report["dispatches"][at])),
        [("complete", vec![]), ("empty", vec!["not_captured"])]
    );
    assert_eq!(report["dispatches"][1]["kernel"], "scale");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_folder_that_cannot_be_written_harms_no_program() {
    let machine = Machine::new("gfx942 --trips 100");
    let outcome = machine.record("-- script scale wait file-limit:4096 gemm wait print:ran");
    assert_eq!(outcome.says(1, "File too large").stdout, "ran\n");
    let report = machine.report();
    assert_eq!([0, 1].map(|at| verdict(&report["dispatches"][at]).0), ["complete", "partial"]);
}
