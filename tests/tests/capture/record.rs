//! What `wavetap record` chooses and writes.

use crate::{GPUS, complete};
use std::collections::BTreeSet;
use wavetap_tests::machine::{Machine, bench};
use wavetap_tests::vectors::list;

const COPY: &str = "_ZN3ops4copyIfEEvPT_";

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_first_dispatch_of_each_matching_kernel_is_traced_and_attributed() {
    for gpu in GPUS.into_iter().chain(["gfx90a", "gfx1030"]) {
        let machine = Machine::new(gpu);
        let program = format!("script scale:3 gemm:100 {COPY}:2 wait reload gemm wait");
        machine.record(&format!("--kernel 'gemm|ops::copy' --engines 0,2-3 -- {program}")).says(0, "traced 3 of 3");
        let report = machine.report();
        assert_eq!(complete(&report), [(4, "gemm"), (104, "void ops::copy<float>(float*)"), (106, "gemm")], "{gpu}");
        let first = &report["dispatches"][0];
        assert!(report["simulated"] == true && first["engines"] == 3 && first["target"] == gpu);
        assert!(
            list(&first["hotspots"]).iter().any(|it| it["source"].as_str().unwrap().ends_with("kernels.cl:3")),
            "no call"
        );
        assert_eq!(report["dispatches"][2]["hotspots"][0]["code_object"], 2);
        assert!(machine.files("wavetap.json").len() == 1 && machine.files(".jsonl").is_empty());
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn ranges_count_each_kernels_own_dispatches() {
    let machine = Machine::new("gfx1100");
    machine.record("--dispatches '[2, 4-5]' -- script scale:2 gemm:4 scale:4 wait").says(0, "traced 5 of 5");
    assert_eq!(complete(&machine.report()), [(2, "scale"), (4, "gemm"), (6, "gemm"), (8, "scale"), (9, "scale")]);
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_cu_the_simds_and_the_gpu_can_be_chosen() {
    let machine = Machine::new("gfx1100,gfx942");
    machine
        .record(
            "--gpu 1 --cu 7 --simds 0,2 --engines all --buffer-size 8MiB -- script gemm queue:1 gemm:1:1000000 wait",
        )
        .says(0, "1 of 1");
    let report = machine.report();
    assert_eq!((complete(&report), &report["dispatches"][0]["engines"]), (vec![(2, "gemm")], &32.into()));
    let header = std::fs::read(&machine.files("_31_2.att")[0]).unwrap();
    assert_eq!((header[2] >> 4, header[3] >> 2), (7, 31));
    let instructions = |report: serde_json::Value| report["dispatches"][0]["instructions"].as_u64().unwrap();
    machine.record("--force --gpu 1 --engines all -- script queue:1 gemm:1:1000000 wait").says(0, "1 of 1");
    assert_eq!(2 * instructions(report), instructions(machine.report()));
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_hip_program_is_recorded() {
    let program = bench().compile("hip", "cc -lamdhip64", &["programs/hip.c"]);
    for gpu in GPUS {
        let machine = Machine::new(gpu);
        let outcome =
            machine.record(&format!("--kernel gemm --dispatches all -- {program} $KERNELS/kernels-{gpu}.hsaco"));
        assert_eq!(outcome.printed(), ["42"]);
        assert_eq!(complete(&machine.report()), [(1, "gemm"), (2, "gemm")]);
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn children_and_ranks_write_side_by_side() {
    let machine = Machine::new("gfx942");
    let rank = |rank| {
        format!(
            "OMPI_COMM_WORLD_RANK={rank} wavetap record -o out -- sh -c 'script gemm fork wait & cd /; script scale wait; wait'"
        )
    };
    machine.run(&format!("{} & {} && wait $!", rank(0), rank(1))).says(0, "traced 2 of 2");
    let report = machine.report();
    let processes = BTreeSet::from_iter(list(&report["dispatches"]).iter().map(|it| it["process"].as_str()));
    assert_eq!((complete(&report).len(), processes.len()), (4, 4));
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn when_nothing_matches_the_kernels_that_ran_are_listed() {
    let machine = Machine::new("gfx942");
    let outcome = machine.record(&format!("--kernel attention -- script scale:9 {COPY} wait _exit"));
    outcome.says(3, "these kernels ran:\nwavetap:   scale\nwavetap:   void ops::copy<float>(float*)\n");
    machine.run("wavetap report out").says(3, "no dispatch was traced");
    machine.record("-- true").says(3, "no process started the HSA runtime");
    machine.record("-- script gemm wait").says(0, "traced 1 of 1");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_programs_status_and_signals_are_passed_on() {
    let machine = Machine::new("gfx942");
    machine.record("-- script gemm wait exit:7").says(7, "traced 1 of 1");
    let line = "mkfifo ready; wavetap record -o out --force -- script gemm wait print:x sleep:100000 >ready & read x <ready; kill $!; wait $!";
    machine.run(line).says(143, "traced 1 of 1");
    assert_eq!(complete(&machine.report()), [(1, "gemm")]);
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_doctor_names_what_is_wrong() {
    let outcome = Machine::new("gfx1100,gfx906 --power-level auto").run("wavetap doctor");
    for words in
        ["ok       GPU 0", "warning  GPU 1", "profile_standard", "ok       the HSA runtime starts", "can trace"]
    {
        assert!(outcome.says(0, "").stdout.contains(words), "{outcome:#?}");
    }
    let outcome = Machine::new("gfx906").run("wavetap doctor");
    assert!(outcome.says(1, "").stdout.contains("FAILED   GPU 0 (simulated gfx906): wavetap captures on"));
}

#[test]
#[ignore = "needs AMD's decoder, at the path in WAVETAP_REFERENCE, and the HSA runtime"]
#[allow(unsafe_code)]
fn recorded_traces_give_the_references_records() {
    use wavetap_tests::c_client::{PARSE, Parse, dump};
    // SAFETY: the user vouches for the library, whose function has this signature.
    let library = unsafe { libloading::Library::new(std::env::var_os("WAVETAP_REFERENCE").unwrap()) }.unwrap();
    // SAFETY: as above.
    let reference = *unsafe { library.get::<Parse>("rocprof_trace_decoder_parse_data") }.unwrap();
    for gpu in GPUS.into_iter().chain(["gfx90a", "gfx1030"]) {
        let machine = Machine::new(gpu);
        machine.record(&format!("--engines 0-1 -- script gemm scale {COPY} wait")).says(0, "3 of 3");
        let code = wavetap_tests::Assembly::of_elf(&machine.files("_code_object_id_1.out")[0]);
        for trace in machine.files(".att") {
            let trace = std::fs::read(trace).unwrap();
            let [ours, theirs] = [PARSE, reference].map(|parse| dump(parse, &[&trace], &code));
            assert!(
                !theirs.waves.is_empty() && theirs.waves.iter().flat_map(|it| &it.1).all(|it| it.pc.code_object == 1)
            );
            assert_eq!((ours.status, ours.records, ours.waves), (theirs.status, theirs.records, theirs.waves), "{gpu}");
        }
    }
}
