//! The program's packets, queues and GPUs are its own.

use crate::{complete, verdict};
use wavetap_tests::machine::{Machine, bench};

/// The packets that the GPU took from the program's queue, which is the first to have a kernel of 256 threads.
pub fn packets(machine: &Machine) -> Vec<Vec<u32>> {
    let log = std::fs::read_to_string(machine.path("log")).unwrap();
    let rows = Vec::from_iter(
        log.lines().map(|line| Vec::from_iter(line.split(' ').map(|it| u32::from_str_radix(it, 16).unwrap()))),
    );
    let queue = rows.iter().find(|row| row[1] & 0xff == 2 && row[2] == 0x1_0100).unwrap()[0];
    rows.iter().filter(|row| row[0] == queue).map(|row| row[1..].to_vec()).collect()
}

/// Rows 17 and 18. The runtime's own barriers, and ours, are left out of the comparison.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn through_a_small_ring_each_packet_goes_out_once_in_order_and_unchanged() {
    let machine = Machine::new("gfx1201 --log log");
    machine
        .record("--dispatches all -- script scale:1000:256+ opaque scale:1000:256256+ opaque wait")
        .says(0, "2000 of 2,000");
    let theirs = Vec::from_iter(packets(&machine).into_iter().filter(|it| it[0] & 0xff == 2 || it[0] == 0x0077_0000));
    let grids = (1..=2000)
        .map(|number| 256 * number)
        .flat_map(|grid| [Some(grid), (grid % 256_000 == 0).then_some(0x1122_3344)]);
    assert!(theirs.iter().map(|it| it[3]).eq(grids.flatten()));
    assert_eq!(theirs[1000][..6], [0x0077_0000, 0x0123_4567, 0x5566_7788, 0x1122_3344, 0x0033_6698, 0x3366_99cd]);
}

/// Row 20.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_dispatch_that_is_not_chosen_gets_no_packet_and_no_signal() {
    let (alone, recorded) = (Machine::new("gfx942 --log log"), Machine::new("gfx942 --log log"));
    alone.run("script scale:20 barrier gemm:20 wait").says(0, "");
    recorded.record("--kernel nothing -- script scale:20 barrier gemm:20 wait").says(3, "");
    let [alone, recorded] = [alone, recorded].map(|it| packets(&it));
    assert!(alone.iter().map(|it| &it[..8]).eq(recorded.iter().map(|it| &it[..8])) && alone.len() == 41);
    assert!(recorded.iter().all(|it| it[14..] == recorded[20][14..]));
}

/// Row 20.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn no_dispatch_allocates_but_each_kernels_first() {
    let preload = format!("LD_PRELOAD=\"{} $LD_PRELOAD\"", bench().library("allocations"));
    let counted = |work| format!("call:count_allocations {work} wait sleep:50 call:print_allocations");
    for options in ["", "--counters SQ_WAVES,L2CacheHit --trace"] {
        let work = ["scale", "scale:500", "gemm", "gemm:100:256+ scale:100"].map(counted).join(" ");
        let outcome = Machine::new("gfx942")
            .record(&format!("--kernel gemm --dispatches all {options} -- env {preload} script {work}"));
        assert!(matches!(outcome.printed()[..], [_, "0", first, "0"] if first != "0"), "{outcome:#?}");
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn traces_of_many_queues_do_not_mix() {
    let machine = Machine::new("gfx942");
    let work = "gemm:30 queue scale:30 queue:0:4096 gemm:30 use:0 scale:30 wait destroy use:1 gemm wait restart gemm wait shutdown";
    machine.record(&format!("--dispatches all -- script {work}")).says(0, "122 of 122");
    let report = machine.report();
    assert!(complete(&report).len() == 122 && (0..122).all(|at| report["dispatches"][at]["waves"] == 4));
}

/// Row 22.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn kernels_that_wait_for_each_other_on_eight_gpus_are_all_traced() {
    let machine = Machine::new(&format!("{} --rendezvous 8", ["gfx942"; 8].join(",")));
    let work = String::from_iter((1..8).map(|gpu| format!(" queue:{gpu} gemm")));
    assert!(!machine.record(&format!("-- script gemm{work} wait")).says(0, "8 of 8").stderr.contains("watchdog"));
    assert_eq!(complete(&machine.report()).len(), 8);
}

/// Row 22.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn on_one_gpu_the_watchdog_lets_them_run() {
    let machine = Machine::new("gfx1100 --rendezvous 2");
    let outcome =
        machine.run("WAVETAP_WATCHDOG=0.3 wavetap record -o out -- script gemm started:1 queue scale wait print:ran");
    assert_eq!(
        outcome
            .says(1, "watchdog")
            .says(1, "dispatch 2: it ran unprofiled, because another dispatch kept the GPU")
            .stdout,
        "ran\n"
    );
    let report = machine.report();
    assert_eq!([0, 1].map(|at| verdict(&report["dispatches"][at]).0), ["complete", "empty"]);
}

/// Row 23.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_producer_that_stalls_and_a_queue_that_goes_hold_up_nothing() {
    let machine = Machine::new("gfx942");
    machine
        .record("--dispatches all -- script stall gemm:5 queue scale:5 started:5 use:0 fill wait")
        .says(0, "10 of 10");
    let slow = Machine::new("gfx942 --kernel-time 2000");
    let outcome = slow.record("--dispatches all -- script gemm:3 started:1 destroy queue scale started:2 print:ran");
    assert_eq!(outcome.says(1, "its queue was destroyed before it ran").says(1, "traced 2 of 4").stdout, "ran\n");
}
