//! Regions, progress and ROCTx, and the dispatches that they choose.

use serde_json::{Value, json};
use wavetap_regions::{Annotation, Region, Stopped, progress};
use wavetap_tests::machine::{Machine, bench};
use wavetap_tests::vectors::list;

/// The names and counts under a key of a report, in order of name.
pub fn counts<'a>(report: &'a Value, key: &str) -> Vec<(&'a str, u64)> {
    let mut all = Vec::from_iter(
        list(&report[key]).iter().map(|it| (it["name"].as_str().unwrap(), it["count"].as_u64().unwrap())),
    );
    all.sort();
    all
}

/// Each traced dispatch's id and regions.
pub fn places(report: &Value) -> Value {
    list(&report["dispatches"]).iter().map(|it| json!([it["id"], it["regions"]])).collect()
}

fn lines(machine: &Machine) -> Vec<Value> {
    let text = std::fs::read_to_string(&machine.files("_regions.jsonl")[0]).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Row 28.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_client_in_c_or_cxx_gets_each_result_and_its_marks_are_stored() {
    for compiler in ["cc", "c++"] {
        let program = bench().compile(
            &format!("regions-{compiler}"),
            &format!("{compiler} -Wextra rocprof-sys-user"),
            &["clients/regions.c"],
        );
        let (machine, program) = (Machine::new("gfx942"), format!("env LD_LIBRARY_PATH=$KERNELS/tree/lib {program}"));
        assert!(machine.run(&program).printed()[0].starts_with("no callback is set"));
        assert!(machine.run(&format!("wavetap run -- {program}")).printed().is_empty());
        machine.record(&format!("-- {program}")).says(0, "only regions were recorded");
        let (report, names) =
            (machine.report(), ["at exit", "created after the start", "created before the stop", "inner", "outer"]);
        assert_eq!(
            (counts(&report, "regions"), counts(&report, "progress")),
            (names.map(|it| (it, 1)).into(), vec![("step", 2)])
        );
        let values = json!({
            "none": null, "text": "a \"b\"\n\u{fffd}", "size": 1, "i64": -2, "u64": u64::MAX, "f64": "NaN", "pointer": "0x10",
            "i32": -7, "u32": 8, "f32": 0.1, "i16": -10, "u16": 11
        });
        assert_eq!(lines(&machine)[0]["annotations"], values);
        assert!(
            machine.run("wavetap report out").printed().iter().any(|line| line.ends_with("  created before the stop"))
        );
    }
}

/// The ring is small and the GPU slow, so most packets reach the interceptor after their regions have ended.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_dispatch_has_the_regions_that_it_was_submitted_in() {
    let machine = Machine::new("gfx1100 --kernel-time 1");
    let work = "scale:110 push:a scale:3 push:b gemm pop:a scale:100 pop:b scale:40 push:a gemm scale wait";
    machine.record(&format!("--region b -- script {work}")).says(0, "2 of 2");
    assert_eq!(places(&machine.report()), json!([[114, ["a", "b"]], [115, ["b"]]]));
    machine.record(&format!("--force --region a --dispatches 2,4- -- script {work}")).says(0, "3 of 3");
    let report = machine.report();
    assert_eq!(places(&report), json!([[112, ["a"]], [255, ["a"]], [256, ["a"]]]));
    let a = list(&report["regions"]).iter().find(|it| it["name"] == "a").unwrap();
    assert_eq!([&a["count"], &a["unclosed"], &a["dispatches"]], [2, 1, 3]);
    machine
        .record("--force --region c -- script push:a gemm wait")
        .says(3, "these regions were marked:\nwavetap:   a\n");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn stopping_and_pausing_gate_tracing_and_counting() {
    let machine = Machine::new("gfx942");
    for (stop, start) in [
        ("rocprofsys_user_stop_trace", "rocprofsys_user_start_trace"),
        ("rocprofsys_user_stop_thread_trace", "rocprofsys_user_start_thread_trace"),
        ("roctxProfilerPause", "roctxProfilerResume"),
    ] {
        let work =
            format!("call:{stop} gemm:70 push:no pop:no push:a call:{start} gemm:2 call:{stop} gemm:5 pop:a wait");
        machine.record(&format!("--force --counters SQ_WAVES --trace -- script {work}")).says(0, "counted 2 of 2");
        assert_eq!(
            (places(&machine.report()), counts(&machine.report(), "regions")),
            (json!([[71, ["a"]]]), vec![("a", 1)])
        );
    }
    machine
        .record("--force -- env ROCPROFSYS_INIT_ENABLED=OFF script gemm call:rocprofsys_user_start_trace gemm wait")
        .says(0, "");
    assert_eq!(places(&machine.report()), json!([[2, []]]));
}

/// The test program with `programs/marks.c` loaded after wavetap's libraries, as a program's own are.
pub fn marking() -> String {
    let library = format!("cc -lhsa-runtime64 -Wl,--no-as-needed {}", bench().library("marks"));
    bench().compile("marking", &library, &["programs/script.c"])
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn roctx_feeds_the_same_backend_and_still_reaches_the_programs_own() {
    let machine = Machine::new("gfx1201");
    let work = "call:roctxRangePushA:a call:start_range:r gemm call:roctxRangePop gemm call:stop_range_elsewhere gemm \
                call:roctxRangePop call:roctxMarkA:m wait call:print_roctx_calls";
    assert_eq!(machine.record(&format!("--dispatches all -- {} {work}", marking())).printed(), ["5"]);
    let report = machine.report();
    assert_eq!(
        (places(&report), counts(&report, "progress")),
        (json!([[1, ["a", "r"]], [2, ["r"]], [3, []]]), vec![("m", 1)])
    );
    let outcome = machine.record(&format!("--force -- {} call:nest_past_the_limits gemm wait", marking()));
    outcome.says(0, "more than 16 KiB").says(0, "4,096 open regions");
    assert_eq!(places(&machine.report()), json!([[1, ["kept"]]]));
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_flood_of_regions_is_stored_whole_with_no_allocation() {
    let (machine, preload) =
        (Machine::new("gfx942"), format!("LD_PRELOAD={}:$LD_PRELOAD", bench().library("allocations")));
    let work = "call:time_regions call:count_allocations call:time_regions call:print_allocations";
    assert_eq!(machine.run(&format!("{preload} wavetap record -o out -- {} {work}", marking())).printed()[2], "0");
    assert_eq!(counts(&machine.report(), "regions"), [("attention", 400_000)]);
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_killed_program_keeps_its_regions_and_a_forked_one_its_own() {
    let machine = Machine::new("gfx942");
    machine.record("-- script push:a fork:push:child gemm wait kill").says(137, "1 of 1");
    let report = machine.report();
    assert_eq!((places(&report), counts(&report, "regions")), (json!([[1, ["a"]]]), vec![("a", 2), ("child", 1)]));
    assert_eq!(machine.files("_regions.jsonl").len(), 2);
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn rusts_guards_end_their_regions() {
    if wavetap_regions::backend::is_offered() {
        let (outer, inner) = (Region::annotated("outer", &[Annotation::number(c"n", &3u16)]), Region::new("inner"));
        drop(outer);
        let stopped = Stopped::thread();
        drop((Stopped::thread(), Region::new("no"), progress("no", &[])));
        progress("no", &[]);
        drop((stopped, inner));
        return progress("step", &[Annotation::text(c"t", c"x")]);
    }
    let machine = Machine::new("gfx942");
    machine.run_own_test("wavetap record -o out --").says(0, "only regions");
    let seen = lines(&machine).into_iter().map(|it| json!([it["kind"], it["name"], it["id"], it["annotations"]]));
    let expected = json!([
        ["begin", "outer", 1, { "n": 3 }], ["begin", "inner", 2, null], ["end", null, 1, null], ["end", null, 2, null],
        ["progress", "step", null, { "t": "x" }], ["last", null, null, null]
    ]);
    assert_eq!(Value::from_iter(seen), expected);
}
