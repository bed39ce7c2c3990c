//! The ways into a process, and living there beside other tools.

use crate::complete;
use std::ffi::{c_char, c_int};
use std::sync::Arc;
use wavetap_hsa::{Agent, Choice, Context, Counters, Counts, Definitions, Dispatch, Profiler, ThreadTrace, Trace};
use wavetap_tests::machine::{Machine, bench};

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_recorder_loads_by_rocprofiler_register_too_and_by_both_at_once() {
    let (stand_in, recorder) =
        (bench().library("forward"), bench().folder.join("tree/lib/wavetap/libwavetap_record.so"));
    for tools in [stand_in.clone(), format!("{stand_in} $HSA_TOOLS_LIB")] {
        let machine = Machine::new("gfx942");
        machine
            .record(&format!(
                "-- sh -c 'REGISTER={} HSA_TOOLS_LIB=\"{tools}\" script gemm wait shutdown'",
                recorder.display()
            ))
            .says(0, "");
        assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn another_interceptor_keeps_working_before_and_after_ours() {
    let other = bench().library("forward");
    for tools in [format!("{other} $HSA_TOOLS_LIB"), format!("$HSA_TOOLS_LIB {other}")] {
        let machine = Machine::new("gfx1100");
        let outcome = machine.record(&format!("-- sh -c 'COUNT=1 HSA_TOOLS_LIB=\"{tools}\" script gemm:3 wait'"));
        assert!(outcome.printed() == ["forwarded 3"] || outcome.printed() == ["forwarded 10"], "{outcome:#?}");
        assert_eq!(complete(&machine.report()), [(1, "gemm")]);
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn the_tree_works_from_a_folder_with_an_odd_name() {
    let machine = Machine::new("gfx942");
    machine
        .run(r#"cp -r $KERNELS/tree 'a "b\ c' && 'a "b\ c/bin/wavetap' record -o 'x y' -- script gemm wait"#)
        .says(0, "report 'x y'");
}

struct Own(Arc<ThreadTrace>, Arc<Counters>);

impl Profiler for Own {
    fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
        assert_ne!(dispatch.id, 2, "a panic is caught");
        (dispatch.kernel.symbol == "gemm").then(|| Choice {
            counters: Some(self.1.clone()),
            user: [7, 8],
            ..Choice::trace(&self.0)
        })
    }

    fn traced(&self, dispatch: &Dispatch, trace: Trace) {
        println!("traced {} {:?} {:?} {}", dispatch.id, dispatch.user, trace.health, trace.bytes.len() > 1000);
    }

    fn counted(&self, dispatch: &Dispatch, mut counts: Counts) {
        println!("counted {} {} {}", dispatch.id, counts.sum(0), counts.values(0).len());
    }
}

/// It runs itself again on the simulator, and there calls the test program as a library.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
#[allow(unsafe_code)]
fn a_rust_program_is_its_own_profiler() {
    let Ok(library) = std::env::var("SCRIPT") else {
        let library = bench().compile("script.so", "cc -shared -fPIC -lhsa-runtime64", &["programs/script.c"]);
        let outcome = Machine::new("gfx1100").run_own_test(&format!("SCRIPT={library}"));
        return assert!(
            outcome.says(0, "a panic is caught").stdout.contains("counted 3 2048 48\ntraced 3 [7, 8] Whole true\n"),
            "{outcome:#?}"
        );
    };
    let gpu = Agent::gpu(0).unwrap();
    let counters = Counters::new(gpu, &Definitions::installed().unwrap(), &["SQ_WAVES"]).unwrap();
    Context::new(Own(ThreadTrace::new(gpu, &ThreadTrace::defaults(gpu)).unwrap(), counters)).unwrap().start();
    wavetap_hsa::load().unwrap();
    let words = ["script", "scale:2", "gemm", "wait"].map(|word| std::ffi::CString::new(word).unwrap().into_raw());
    // SAFETY: the library is the test program, and this is its `main`.
    unsafe {
        let library = libloading::Library::new(library).unwrap();
        assert_eq!(
            library.get::<unsafe extern "C" fn(c_int, *const *mut c_char) -> c_int>("main").unwrap()(4, words.as_ptr()),
            0
        );
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_runtime_that_owns_its_queue_traces_and_counts_with_no_tool() {
    let program = bench().compile("own_queue", "cc wavetap -lhsa-runtime64", &["../examples/own_queue.c"]);
    for (gpu, waves) in [("gfx942", 1024), ("gfx1100", 2048), ("gfx1201", 2048)] {
        let (machine, code) = (Machine::new(gpu), format!("$KERNELS/kernels-{gpu}.hsaco"));
        let outcome = machine.run(&format!("LD_LIBRARY_PATH=$KERNELS/tree/lib {program} {code} gemm.kd"));
        assert_eq!(outcome.printed(), [format!("whole trace, {waves} waves")]);
        assert!(machine.report_on("se0.att")["dispatches"][0]["instructions"].as_u64() > Some(100));
    }
}
