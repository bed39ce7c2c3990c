//! `wavetap run` and `attach`, and the library that lets other tools attach.

use crate::regions::{counts, places};
use crate::{complete, verdict};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use std::io::{IoSlice, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use wavetap_hsa::record::Attachment;
use wavetap_tests::machine::{Machine, Outcome, bench};

/// `rounds N` waits for the test programs to serve that often. `attach OPTIONS` returns once it has attached, and
/// `detach` ends it after some rounds.
const STEPS: &str = r#"
    rounds() { goal=$(($(wc -c <rounds) + $1)); while [ $(wc -c <rounds) -lt $goal ]; do sleep 0.01; done; }
    attach() { : >said; wavetap attach $pid -o out --force "$@" 2>>said & until [ -s said ]; do sleep 0.01; done; }
    outcome() { wait $!; status=$?; cat said >&2; return $status; }
    detach() { rounds 30; kill -INT $!; outcome; }
"#;

/// Runs `line` while the test program, whose id is in `$pid`, does `work`. That must end with a `serve`.
fn beside(machine: &Machine, program: &str, line: &str) -> Outcome {
    machine.run(&format!(
        "{STEPS} rm -f stop; : >rounds; {program} & pid=$!; {line}; status=$?; touch stop; wait $pid || exit 98; exit $status"
    ))
}

/// Row 26.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn each_attach_has_its_own_options_and_complete_files() {
    let (machine, other) = (Machine::new("gfx942"), bench().library("forward"));
    let program = format!("HSA_TOOLS_LIB={other} wavetap run -- script push:main scale wait serve");
    let attaches = [
        "rounds 1 && attach --kernel gemm && detach && cp -r out first",
        "attach --counters SQ_WAVES --dispatches 1-5 && detach && cp -r out second",
        "attach --region decode && detach && cp -r out third",
    ];
    beside(&machine, &program, &attaches.join(" && ")).says(0, "attached to 1 process");
    let [first, second, third] = ["first", "second", "third"].map(|it| machine.report_on(it));
    assert!(matches!(complete(&first)[..], [(2.., "gemm")]), "{first:#}");
    assert_eq!(
        (verdict(&second["counters"]).0, &second["counters"]["kernels"][1]["counters"][0]["dispatches"]),
        ("complete", &5.into())
    );
    assert!(
        matches!(complete(&third)[..], [(_, "gemm")]) && places(&third)[0][1] == serde_json::json!(["main", "decode"])
    );
    assert!(
        matches!(counts(&third, "progress")[..], [("token", 10..)])
            && third["progress"][0]["per_second"].as_f64() > Some(1.0)
    );
    assert!(machine.files("wavetap.jsonl").is_empty());
}

/// Rows 23 and 24.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_thousand_attaches_lose_no_packet_and_no_memory() {
    let machine = Machine::new("gfx1100 --log log");
    let rounds = |count| {
        let attach =
            "wavetap attach $pid -o out --force --buffer-size 1MiB --dispatches all --duration 0.002 $it 2>>said";
        let options = "'' '--counters SQ_WAVES --trace'";
        format!(
            "for _ in $(seq {count}); do for it in {options}; do {attach}; done; done; sleep 0.1; grep RssAnon /proc/$pid/status; ls /proc/$pid/fd /proc/$pid/task | wc -l"
        )
    };
    let outcome =
        beside(&machine, "wavetap run -- script serve", &format!("rounds 1; {}; {}", rounds(100), rounds(400)));
    let numbers =
        Vec::from_iter(outcome.says(0, "").stdout.split_whitespace().filter_map(|it| it.parse::<usize>().ok()));
    let [early_kib, early_handles, kib, handles, dispatches] = numbers[..] else { panic!("{outcome:#?}") };
    assert!(kib < early_kib + 512 && handles == early_handles, "{numbers:?}");
    let grids = crate::queues::packets(&machine).into_iter().filter(|it| it[0] & 0xff == 2).map(|it| it[3] as usize);
    assert!(grids.eq((1..=dispatches).map(|number| 256 + number)));
    let said = std::fs::read_to_string(machine.path("said")).unwrap();
    assert!(
        said.matches("attached to").count() == 1000
            && said.matches(": traced ").count() > 500
            && !said.contains(": dispatch "),
        "{said}"
    );
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn ctrl_c_and_the_programs_end_finish_a_capture_and_a_killed_attach_harms_nothing() {
    let (machine, program) =
        (Machine::new("gfx1201"), "wavetap run -- sh -c 'script print:up serve & script print:up serve; wait' >up");
    let start = "rounds 1; until [ $(grep -c up up) = 2 ]; do sleep 0.01; done; attach --dispatches all; rounds 200";
    beside(&machine, program, &format!("{start}; detach")).says(0, "attached to 2 processes");
    assert!(complete(&machine.report()).len() > 4);
    beside(&machine, program, &format!("{start}; touch stop; outcome")).says(0, "traced");
    let is_free = "wavetap attach $pid -o other --force --duration 0 2>&1 | tee /dev/stderr | grep -q 'attached to'";
    let killed = format!(
        "{start}; {is_free}; kill -9 $!; until {is_free}; do :; done; ls out >a; rounds 200; ls out | cmp - a && \
         mv out killed && attach && rounds 200 && detach"
    );
    beside(&machine, program, &killed).says(0, "another `wavetap attach` is recording it").says(0, "traced 4 of 4");
    assert!(complete(&machine.report_on("killed")).len() > 4);
}

/// Row 25.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_process_that_is_not_ready_is_left_unharmed_with_the_remedy() {
    let machine = Machine::new("gfx942");
    beside(&machine, "script serve", "rounds 1; wavetap attach $pid -o out")
        .says(1, "start the program with `wavetap run -- COMMAND`");
    let idle = "wavetap run -- sh -c 'echo >rounds; until [ -e stop ]; do sleep 0.01; done'";
    beside(&machine, idle, "until [ -s rounds ]; do :; done; WAVETAP_WATCHDOG=0.3 wavetap attach $pid -o out")
        .says(1, "has not started the HSA runtime");
    machine.run("wavetap attach 999999999 -o out").says(1, "there is no process");
    assert!(!machine.path("out").exists());
    machine.run("wavetap run -- script exit:7").says(7, "");
}

#[test]
#[ignore = "needs root, to run as another user, and the HSA runtime"]
fn another_users_connection_is_refused() {
    let machine = Machine::new("gfx942");
    let stranger = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    machine.run("chmod 777 . && cp $KERNELS/tree/bin/wavetap .").says(0, "");
    let attach = "wavetap attach $pid -o out --duration 0";
    beside(&machine, "wavetap run -- script serve", &format!("rounds 1; {stranger} ./{attach}"))
        .says(1, "attach as the user who runs it");
    // The kernel lets root reach the socket, so here it is the program that refuses.
    let readable = "--inh-caps +dac_override --ambient-caps +dac_override";
    beside(&machine, &format!("{stranger} {readable} wavetap run -- env script serve"), &format!("rounds 1; {attach}"))
        .says(1, "it belongs to another user");
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn malformed_and_oversized_messages_are_refused() {
    let Ok(process) = std::env::var("TARGET") else {
        let (machine, test) = (Machine::new("gfx942"), Machine::own_test());
        let line = format!("rounds 1; TARGET=$pid {test} && attach && detach");
        beside(&machine, "WAVETAP_WATCHDOG=2 wavetap run -- script serve", &line).says(0, "traced 2 of 2");
        return;
    };
    let (socket, folder) = (Attachment::socket(process.parse().unwrap()).unwrap(), std::fs::File::open(".").unwrap());
    let answer = |has_folder: bool, message: &[u8]| {
        let (mut stream, descriptors) = (UnixStream::connect(&socket).unwrap(), [folder.as_fd()]);
        let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, mut answer) = (SendAncillaryBuffer::new(&mut space), Vec::new());
        has_folder.then(|| control.push(SendAncillaryMessage::ScmRights(&descriptors)));
        sendmsg(&stream, &[IoSlice::new(b"\n")], &mut control, SendFlags::empty()).unwrap();
        _ = (stream.write_all(message), stream.read_to_end(&mut answer));
        String::from_utf8(answer).unwrap()
    };
    let settings = br#"{"kernel":"(","gpus":[],"serialise":false,"definitions":[],"library":"x.so"}"#;
    for (has_folder, message, words) in [
        (false, &b"{}\n"[..], "has no folder"),
        (true, b"\xff\0{\n", "malformed"),
        (true, &[[b'['; 100_000].as_slice(), b"\n"].concat(), "malformed"),
        (true, &vec![b' '; 8 << 20], "more than 1 MiB"),
        (true, &[&settings[..], b"\n"].concat(), "unclosed group"),
        (true, b"{", "Err"),
    ] {
        assert!(answer(has_folder, message).contains(words), "{words}");
    }
}

fn with_client(work: &str) -> Outcome {
    let program = bench().compile(
        "attaching",
        "cc wavetap-sdk-attach -lhsa-runtime64",
        &["programs/script.c", "clients/attach.c"],
    );
    let tools = format!("$KERNELS/tree/lib/wavetap/librocprofiler-sdk-attach.so {}", bench().library("forward"));
    Machine::new("gfx942").run(&format!("HSA_TOOLS_LIB=\"{tools}\" {program} {work}"))
}

#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn a_c_client_sets_interceptors_from_the_iteration_and_from_an_interceptor() {
    let work = "scale:5 queue call:print_queues wait call:attach scale:3 use:0 barrier wait call:detach scale:9 wait \
                call:attach_once scale:4 wait call:print_packets destroy call:print_queues call:destroy_queues call:print_queues \
                restart call:print_queues";
    assert_eq!(with_client(work).printed(), ["2 queues", "5 packets", "1 queues", "0 queues", "1 queues"]);
}

/// Row 24.
#[test]
#[ignore = "needs the HSA runtime in WAVETAP_ROCM, and clang-22"]
fn function_and_data_change_as_a_pair_while_queues_come_and_go() {
    let work = "queue call:print_queues call:start_racing scale:10000 use:0 scale:10000 wait call:stop_racing";
    assert_eq!(with_client(work).printed(), ["2 queues"]);
}
