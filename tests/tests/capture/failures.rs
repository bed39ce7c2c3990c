//! What goes wrong in the field. The rows are those of the list of field failures.

use crate::{complete, verdict};
use wavetap_tests::machine::Machine;

/// Row 1.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_write_pointer_past_the_end_is_named_and_the_other_engines_are_decoded() {
    let machine = Machine::new("gfx1100 --pointer-past-end 0");
    let outcome = machine.record("--engines 0-1 --buffer-size 16MiB -- script gemm wait");
    assert!(
        !outcome
            .says(0, "on shader engine 0, the GPU reported a write pointer past the end")
            .stderr
            .contains("filled up")
    );
    let dispatch = &machine.report()["dispatches"][0];
    assert_eq!(
        (verdict(dispatch), &dispatch["waves"], &dispatch["unattributed"]),
        (("partial", vec!["capture_fault"]), &8.into(), &0.into())
    );
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_full_buffer_and_a_memory_fault_are_named() {
    for gpu in ["gfx942", "gfx1100", "gfx1201"] {
        let machine = Machine::new(&format!("{gpu} --trips 2000"));
        machine.record("--buffer-size 400KiB -- script gemm scale wait").says(0, "raise --buffer-size");
        let report = machine.report();
        assert_eq!(
            [0, 1].map(|at| verdict(&report["dispatches"][at])),
            [("partial", vec!["buffer_full"]), ("complete", vec![])]
        );
        Machine::new(&format!("{gpu} --memory-fault"))
            .record("-- script gemm wait")
            .says(3, "could not write to the trace buffer");
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn without_memory_for_the_buffer_the_program_runs_unprofiled() {
    let outcome = Machine::new("gfx942 --largest-allocation 400000000")
        .record("--buffer-size 512MiB -- script gemm scale wait print:ran");
    assert_eq!(outcome.says(1, "no memory for the buffer; lower --buffer-size").stdout, "ran\n");
}

/// Row 2.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn wrong_settings_are_refused_before_the_launch_with_their_limit() {
    let machine = Machine::new("gfx1100");
    for (options, words) in [
        ("--buffer-size 1GiB", "the limit is 512 MiB"),
        ("--buffer-size 64KiB", "at least 380 KiB"),
        ("--engines 6", "engines 0 to 5"),
        ("--engines 0x3", "such as 1,3-5"),
        ("--cu 16", "0..=15"),
        ("--simds 0-1", "one SIMD at a time"),
        ("--gpu 1", "this machine has 1"),
        ("--kernel 'gemm('", "unclosed group"),
        ("--dispatches 0-3", "counted from 1"),
    ] {
        assert_eq!(machine.record(&format!("{options} -- script print:ran")).says(2, words).stdout, "");
    }
    let outcome = machine.record("--dry-run -- script print:ran");
    assert!(outcome.printed()[0].starts_with("Mode: dispatch tracing") && !outcome.stdout.contains("ran\n"));
    assert!(!machine.path("out").exists());
    Machine::new("gfx906").record("-- script").says(1, "wavetap captures on");
}

/// Row 2.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn an_exit_during_a_trace_flushes_it_or_fails_loudly() {
    for end in ["exit:0", "shutdown"] {
        let machine = Machine::new("gfx942 --kernel-time 400");
        machine.record(&format!("-- script gemm started:1 {end}")).says(0, "traced 1 of 1");
        assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    }
    let machine = Machine::new("gfx942 --rendezvous 2");
    for end in ["exit:0", "shutdown", "destroy", "_exit"] {
        let outcome =
            machine.run(&format!("WAVETAP_WATCHDOG=0.2 wavetap record -o out --force -- script gemm started:1 {end}"));
        outcome.says(1, "let the program wait for its kernels");
    }
}

/// Row 3.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_cu_that_is_fused_off_is_not_picked_and_cannot_be_chosen() {
    for (gpu, words) in
        [("gfx942", "no CU 1 in shader engine 0"), ("gfx90a", "one of 0, 2, 3"), ("gfx1100", "no WGP 1")]
    {
        let machine = Machine::new(&format!("{gpu} --fused-cu 1"));
        machine.record("--cu 1 -- script").says(2, words);
        machine.record("-- script gemm wait").says(0, "");
        assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    }
    // The driver shows only the first die, so this one is found out afterwards.
    let outcome = Machine::new("gfx942 --fused-cu 1").record("--engines 4 --cu 1 -- script gemm wait");
    outcome.says(3, "no wave ran on the traced CU 1; trace one that had waves (2, 3");
}

/// Row 5.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_auto_power_level_gets_one_warning_for_the_chosen_gpu_only() {
    let machine = Machine::new("gfx1100,gfx1201,gfx942 --power-level auto");
    let outcome = machine.record("--gpu 1-2 -- script queue:1 gemm scale wait");
    let warnings = Vec::from_iter(outcome.says(0, "").stderr.lines().filter(|line| line.contains("power level")));
    assert!(
        matches!(warnings[..], [it] if it.contains("GPU 1 ") && it.contains("profile_standard | sudo tee /sys/class/drm/renderD129"))
    );
}

/// Row 5.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn counters_whose_clock_stands_still_are_flagged_invalid() {
    let machine = Machine::new("gfx1100 --power-level auto");
    machine.record("--counters SQ_WAVES -- script gemm:3 wait").says(1, "its counters are invalid");
    assert_eq!(verdict(&machine.report()["counters"]), ("partial", vec!["invalid_counters"]));
}

/// Row 19.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn opaque_packets_are_counted_as_not_inspected() {
    let machine = Machine::new("gfx942");
    machine.record("-- script opaque gemm barrier opaque opaque wait").says(0, "3 vendor packets passed not inspected");
    assert_eq!(machine.report()["packets_not_inspected"], 3);
}
