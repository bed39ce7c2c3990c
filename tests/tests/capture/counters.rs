//! `wavetap record --counters`.

use crate::{GPUS, complete, verdict};
use std::collections::HashMap;
use wavetap_tests::machine::Machine;
use wavetap_tests::vectors::list;

const NINE: &str = "SQ_WAVES,SQ_INSTS_VALU,SQ_INSTS_SALU,SQ_INSTS_SMEM,SQ_INSTS_LDS,SQ_INSTS_FLAT,SQ_BUSY_CYCLES,SQ_WAIT_ANY,SQ_WAVE_CYCLES";

type Row = HashMap<String, String>;

fn rows(machine: &Machine) -> Vec<Row> {
    let [file] = &machine.files("_counter_collection.csv")[..] else { panic!("not one file of counters") };
    csv::Reader::from_path(file).unwrap().deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn sq_waves_is_right_for_each_of_twenty_thousand_unsynchronised_dispatches() {
    for gpu in GPUS {
        let (machine, lanes) = (Machine::new(gpu), if gpu == "gfx942" { 64.0 } else { 32.0 });
        let work = "queue:0:16384 scale:10000:256+ queue:0:16384 gemm:10000:2560256+ wait";
        machine.record(&format!("--counters SQ_WAVES -- script {work}")).says(0, "counted 20000 of 20,000");
        let mut rows = rows(&machine);
        rows.sort_by_key(|row| number(row, "Grid_Size") as u64);
        for (row, grid) in rows.iter().zip((1..).map(|groups| f64::from(256 * groups))) {
            assert_eq!(["Grid_Size", "Counter_Value"].map(|it| number(row, it)), [grid, grid / lanes]);
            assert!(
                number(row, "Start_Timestamp") < number(row, "End_Timestamp") && row["Thread_Id"] == row["Process_Id"]
            );
        }
        assert!(rows.len() == 20_000 && machine.files(".att").is_empty());
    }
}

/// Row 15.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_backlog_of_a_hundred_thousand_dispatches_finishes_in_flat_memory() {
    let machine = Machine::new("gfx1030");
    let outcome =
        machine.record("--counters SQ_WAVES -- script queue:0:1024 scale:10000 wait memory scale:90000 wait memory");
    let kib = Vec::from_iter(outcome.says(0, "counted 100000 of").stdout.lines().map(|it| it.parse::<u32>().unwrap()));
    assert!(kib[1] < kib[0] + 1024, "{kib:?}");
}

/// Each other event counts the die's waves times its number plus one, in each instance.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn every_block_is_selected_and_read_and_derived_counters_follow() {
    let machine = Machine::new("gfx942");
    let names = "SQ_WAVES,TCC_HIT,TCC_MISS_sum,TA_TA_BUSY,TCP_TCC_READ_REQ,GRBM_GUI_ACTIVE,L2CacheHit,CU_NUM";
    machine
        .record(&format!("--counters '{}' --kernel gemm -- script gemm scale:5 gemm wait", names.replace(',', ", ")))
        .says(0, "2 of 2");
    let rows = rows(&machine);
    let values = [1.0, 16.0 * 18.0, 16.0 * 20.0, 44.0 * 14.0, 44.0 * 66.0, 3.0].map(|factor| 1024.0 * factor);
    let expected = names.split(',').zip(values.into_iter().chain([100.0 * 18.0 / 38.0, 304.0]));
    assert!(
        rows[8..].iter().map(|row| (&*row["Counter_Name"], number(row, "Counter_Value"))).eq(expected),
        "{rows:#?}"
    );
    let columns = ["Dispatch_Id", "Agent_Id", "Kernel_Name", "Workgroup_Size", "LDS_Block_Size"];
    assert_eq!(columns.map(|it| &*rows[8][it]), ["7", "Agent 1", "gemm", "256", "1024"]);

    let report = machine.report();
    let waves = serde_json::json!({ "name": "SQ_WAVES", "dispatches": 2, "sum": 2048.0, "mean": 1024.0, "min": 1024.0, "max": 1024.0 });
    assert!(
        list(&report["counters"]["kernels"][0]["counters"]).contains(&waves)
            && report["dispatches"] == serde_json::json!([])
    );
    assert_eq!(verdict(&report["counters"]), ("complete", vec![]));
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn with_a_trace_all_dispatches_are_counted_and_the_first_is_traced() {
    let machine = Machine::new("gfx1201");
    machine.record("--counters SQ_WAVES --cu 2 -- script").says(2, "add --trace");
    machine
        .record("--counters SQ_WAVES --trace -- script gemm:3 wait")
        .says(0, "traced 1 of 1 chosen dispatch, and counted 3 of 3");
    assert_eq!((complete(&machine.report()), rows(&machine).len()), (vec![(1, "gemm")], 3));
}

/// Row 21.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn too_many_counters_are_refused_before_the_launch_with_the_fewest_passes() {
    let outcome = Machine::new("gfx1201").record(&format!("--counters {NINE},L2CacheHit -- script print:ran"));
    outcome.says(2, "the block SQ counts only 8 events at once. Add --multi-pass to run the program 2 times");
    assert!(outcome.stdout.is_empty() && outcome.stderr.matches("\nwavetap:   --counters ").count() == 2);
}

/// Taking the largest first, into the first pass that has room, would need three passes here.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_split_is_the_fewest_where_a_greedy_one_is_not() {
    let (machine, mut events) = (Machine::new("gfx942"), 0..16);
    let define = |name: String, how: String| format!("{name}: {{architectures: {{gfx942: {{{how}}}}}}}\n");
    let mut text = String::from_iter((0..16).map(|it| define(format!("E{it}"), format!("block: SQ, event: {it}"))));
    for (name, size) in "ABCDEF".chars().zip([4, 3, 3, 2, 2, 2]) {
        text += &define(
            name.into(),
            format!("expression: {}", Vec::from_iter(events.by_ref().take(size).map(|it| format!("E{it}"))).join("+")),
        );
    }
    std::fs::write(machine.path("own.yaml"), text).unwrap();
    machine.record("--definitions own.yaml --counters A,B,C,D,E,F -- script").says(2, "run the program 2 times");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn passes_are_joined_or_else_their_difference_is_named() {
    let machine = Machine::new("gfx1100");
    let outcome =
        machine.record(&format!("--counters {NINE} --multi-pass --trace -- script print:ran gemm:2:256+ scale wait"));
    assert_eq!(outcome.says(0, "counted 3 of 3").stdout, "ran\nran\n");
    let rows = rows(&machine);
    assert!(
        rows.chunks(9).zip(["1", "2", "3"]).all(|(rows, id)| rows.iter().all(|row| row["Dispatch_Id"] == id))
            && rows.len() == 27
    );
    let cycles =
        rows.iter().filter(|row| row["Counter_Name"] == "SQ_WAVE_CYCLES").map(|row| number(row, "Counter_Value"));
    assert_eq!(Vec::from_iter(cycles), [8.0, 16.0, 2048.0].map(|waves| waves * 25.0 * 48.0));
    assert!(complete(&machine.report()).len() == 2 && !machine.path("out/pass_2").exists());

    let varying = "sh -c 'echo >>runs; script gemm gemm:1:$(wc -l <runs)024 wait'";
    machine
        .record(&format!("--force --counters {NINE} --multi-pass -- {varying}"))
        .says(1, "in pass 2 dispatch 2 of gemm has a grid of [2024, 1, 1]");
    assert_eq!(list(&machine.report()["counters"]["kernels"][0]["counters"]).len(), 9);
    machine.record("--force --counters SQ_WAVES -- script gemm wait").says(0, "");
    assert!(!machine.path("out/pass_2").exists());
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_mistyped_name_gets_the_nearest_ones() {
    let machine = Machine::new("gfx1100");
    machine.record("--counters sq_wave -- script").says(2, "gfx1100 has no counter sq_wave; the nearest are SQ_WAVES");
    machine.record("--counters TCC_HIT -- script").says(2, "the nearest are GL2C_HIT");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn counters_are_streamed_into_gfx9s_trace() {
    let machine = Machine::new("gfx942");
    machine.record("--stream-counters SQ_WAVES,SQ_INSTS_VALU -- script gemm wait").says(0, "");
    let trace = std::fs::read(&machine.files(".att")[0]).unwrap();
    let records = format!(
        "{:?}",
        wavetap_tests::c_client::dump(wavetap_tests::c_client::PARSE, &[&trace], &Default::default()).records
    );
    assert!(records.contains("values: [4, 26, 0, 0]") && complete(&machine.report()).len() == 1, "{records}");
    machine
        .record("--force --stream-counters TCC_HIT -- script")
        .says(2, "only gfx9's hardware counters of the block SQ");
    Machine::new("gfx1100").record("--stream-counters SQ_WAVES -- script").says(2, "only gfx9's");
}
