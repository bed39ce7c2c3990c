//! C and C++ tools, on our headers alone and both versions of the library.

use wavetap_tests::machine::{Machine, bench};

/// The test program, with a C tool linked into it.
fn with_tool(tool: &str, version: u8) -> String {
    let name = format!("{}-{version}", tool.replace(['/', '.'], "-"));
    bench().compile(&name, &format!("cc wavetap-sdk-{version} -lhsa-runtime64"), &["programs/script.c", tool])
}

/// The same, with the tool compiled as C++ and named in `ROCP_TOOL_LIBRARIES`.
fn beside_tool(tool: &str, version: u8) -> String {
    let library = bench().compile(
        &format!("{tool}-{version}.so"),
        &format!("c++ -Wextra -shared -fPIC wavetap-sdk-{version}"),
        &[&format!("clients/{tool}.c")],
    );
    format!(
        "HSA_TOOLS_LIB=$KERNELS/tree/lib/wavetap/librocprofiler-sdk.so.{version} ROCP_TOOL_LIBRARIES={library} script"
    )
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_tool_gets_and_decodes_its_traces() {
    for (gpu, version, engines) in
        [("gfx942", 1, &[0][..]), ("gfx1100", 0, &[0, 5]), ("gfx1201", 0, &[0]), ("gfx1201 --fused-cu 1", 1, &[0])]
    {
        for program in [with_tool("clients/trace.c", version), beside_tool("trace", version)] {
            let outcome = Machine::new(gpu).run(&format!("{program} scale gemm wait sleep:100 reload scale gemm"));
            let (traces, others): (Vec<_>, _) =
                outcome.printed().into_iter().partition(|line| line.starts_with("dispatch"));
            let expected = [2, 4]
                .into_iter()
                .flat_map(|id| engines.iter().map(move |engine| format!("dispatch {id}, engine {engine}")));
            assert!(traces.iter().map(|line| line.split(':').next().unwrap()).eq(expected), "{outcome:#?}");
            assert!(
                traces.iter().all(|line| line.ends_with(" attributed, 0 not") && !line.contains(": 0")),
                "{outcome:#?}"
            );
            assert_eq!(others, ["unloaded 1", "finalised"]);
        }
    }
}

/// With a ring of 64, most packets reach the interceptor after the program has moved on to later ids.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_tool_gets_its_counters_with_the_ids_that_they_were_submitted_under() {
    for (gpu, lanes, values) in [("gfx942", 64, 32), ("gfx1201", 32, 32)] {
        for (version, mode) in [(0, ""), (0, "BUFFERED=1"), (1, ""), (1, "BUFFERED=1")] {
            for program in [with_tool("clients/count.c", version), beside_tool("count", version)] {
                let work = String::from_iter(
                    (0..4).map(|round| format!(" scale:40:{}+ call:next_id", 256 * (1 + 40 * round))),
                );
                let line = |id: u32| {
                    format!(
                        "dispatch {id}, id {}: {} threads, {} waves in {values} values, timed",
                        (id - 1) / 40,
                        256 * id,
                        256 * id / lanes
                    )
                };
                assert_eq!(
                    Machine::new(gpu).run(&format!("{mode} {program}{work} wait")).printed(),
                    Vec::from_iter((1..=160).map(line))
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_tools_dispatches_allocate_nothing_once_it_is_warm() {
    let preload = format!("LD_PRELOAD=\"{} $LD_PRELOAD\"", bench().library("allocations"));
    for mode in ["", "BUFFERED=1"] {
        let work = "scale:500 wait call:count_allocations scale:500 wait call:print_allocations | grep -v dispatch";
        assert_eq!(
            Machine::new("gfx942")
                .run(&format!("{mode} {preload} {} {work}", with_tool("clients/count.c", 1)))
                .printed(),
            ["0"]
        );
    }
}

fn awkward(what: &str, work: &str, status: i32) -> [[u32; 3]; 2] {
    [0, 1].map(|version| {
        let outcome =
            Machine::new("gfx942").run(&format!("AWKWARD={what} {} {work}", with_tool("programs/awkward.c", version)));
        let numbers = outcome.says(status, "").stdout.split([' ', ',', '\n']).filter_map(|word| word.parse().ok());
        Vec::from_iter(numbers).try_into().unwrap_or_else(|_| panic!("{outcome:#?}"))
    })
}

/// Row 27, and every status.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn every_function_can_be_called_from_every_callback_and_at_exit() {
    assert_eq!(awkward("reenter", "gemm:20 queue scale:20 wait fork reload gemm", 0), [[41; 3]; 2]);
}

/// Rows 16 and 23.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_context_may_be_toggled_ten_thousand_times_under_two_queues() {
    let work = format!(
        "queue call:start_toggling {} call:stop_toggling scale wait",
        "use:0 scale:50 use:1 stall scale:20 fill ".repeat(40)
    );
    for [chosen, traced, counted] in awkward("toggle", &work, 0) {
        assert!(chosen > 0 && chosen == traced && chosen == counted);
    }
}

/// Rows 23 and 27.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_callback_may_destroy_its_queue_finalise_its_tool_or_exit() {
    assert_eq!(awkward("destroy", "gemm:5 call:await_destruction queue scale:2 started:3", 0), [[7, 3, 3]; 2]);
    assert!(awkward("finalize", "gemm:30 wait scale:30 wait", 0).iter().all(|it| it[1] == 1));
    assert!(awkward("exit", "gemm:30 wait sleep:100000", 5).iter().all(|it| it[1] == 1));
}
