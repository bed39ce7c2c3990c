//! The contracts in `rocprof_trace_decoder.h`.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::path::Path;
use std::process::Command;
use wavetap_analysis::demo;
use wavetap_capi::decoder::abi::{Info, Status};
use wavetap_capi::decoder::{info_string, status_string};
use wavetap_core::Generation::{self, Gfx9, Gfx11};
use wavetap_core::sqtt::Category::{Immediate, Lds, Valu};
use wavetap_core::sqtt::Place;
use wavetap_tests::c_client::{Dump, PARSE, dump, run};
use wavetap_tests::machine::{checked, succeed};
use wavetap_tests::random::{Size, sample};
use wavetap_tests::{Assembly, WAVE, elf, trace};

fn one_wave() -> Vec<u8> {
    trace(Gfx9, |t| t.start(WAVE).at(8).issue(WAVE, Valu).at(16).issue(WAVE, Lds).end(WAVE))
}

fn count(dump: &Dump, start: &str) -> usize {
    dump.records.iter().filter(|record| record.starts_with(start)).count()
}

#[test]
fn a_c_program_builds_against_the_headers_and_decodes() {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), tempfile::tempdir().unwrap());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-library");
    succeed(Command::new(env!("CARGO")).args(["build", "-p", "wavetap-decoder-library", "--target-dir"]).arg(&target));
    let [library, client, input] =
        ["librocprof-trace-decoder.so.0.2", "client", "trace"].map(|name| folder.path().join(name));
    std::fs::copy(target.join("debug/librocprof_trace_decoder.so"), &library).unwrap();
    std::fs::write(
        &input,
        trace(Gfx11, |t| t.start(WAVE).at(8).issue(WAVE, Valu).at(10).stall(WAVE).at(30).issue(WAVE, Valu)),
    )
    .unwrap();

    let flags = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Icapi/include"];
    let output_of = |source: &str, arguments: &[&Path]| {
        succeed(Command::new("cc").current_dir(&root).args(flags).arg(source).arg(&library).arg("-o").arg(&client));
        succeed(checked(&client).args(arguments).env("LD_LIBRARY_PATH", folder.path()))
    };
    let printed = output_of("tests/clients/waves.c", &[&input]);
    let lines: Vec<_> = printed.lines().collect();
    assert!(lines[0].starts_with("Wave incomplete"), "{printed}");
    assert_eq!(
        lines[1..4],
        ["0x1000: category 6, stall 0 of 1", "0x1004: category 6, stall 20 of 21", "slot 2: start 1, engine 1"]
    );
    assert_eq!(lines[4..], ["ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS"]);

    let (object, code) = (folder.path().join("object"), demo::code());
    std::fs::write(&input, demo::trace(2))
        .and(std::fs::write(&object, elf::code_object("gfx942", "k", &code)))
        .unwrap();
    assert_eq!(output_of("tests/clients/handles.c", &[&input, &object]), "666 666 0\n");
}

#[test]
fn bad_arguments_and_headers_have_their_statuses() {
    // SAFETY: null callbacks are allowed, and refused.
    assert_eq!(unsafe { PARSE(None, None, None, std::ptr::null_mut()) }, Status::INVALID_ARGUMENT);
    let status = |traces: &[&[u8]]| dump(PARSE, traces, &Assembly::default()).status;
    assert_eq!(status(&[]), Status::SUCCESS);
    assert_eq!(status(&[&[0; 64]]), Status::INVALID_SHADER_DATA);
    assert_eq!(status(&[&one_wave(), b"not a trace"]), Status::INVALID_SHADER_DATA);
    assert_eq!(status(&[&(0x11u64 | 6 << 7).to_le_bytes()]), Status::NOT_IMPLEMENTED);
}

#[test]
fn one_call_takes_many_traces_and_says_shared_things_once() {
    let cut = trace(Gfx9, |t| t.realtime_frequency(100).lose_tokens().start(WAVE));
    let got = dump(PARSE, &[&cut, &one_wave(), &cut], &Assembly::new("v_mov_b32; ds_read_b32"));
    let counts = ["Gfxip(9)", "100000", "Info(1)", "Info(2)", "Info(3)", "Dispatch"].map(|start| count(&got, start));
    assert_eq!((counts, got.waves.len()), ([1, 1, 2, 0, 1, 3], 3));
}

#[test]
fn no_code_is_remembered_between_calls() {
    let stitch_incomplete = |code| count(&dump(PARSE, &[&one_wave()], &Assembly::new(code)), "Info(2)");
    assert_eq!(
        ["v_mov_b32; ds_read_b32", "v_mov_b32; s_load_dword", "v_mov_b32; ds_read_b32"].map(stitch_incomplete),
        [0, 1, 0]
    );
}

#[test]
fn a_long_text_is_asked_for_again() {
    let got = dump(PARSE, &[&one_wave()], &Assembly::new(&format!("v_mov_b32; ds_read_b32 {}", "v0, ".repeat(500))));
    assert_eq!(got.waves[0].1[1].pc.address, 0x1004);
}

#[test]
fn a_record_callbacks_failure_ends_the_call() {
    let mut calls = 0;
    let status = run(PARSE, &[&one_wave(), &one_wave()], &Assembly::default(), &mut |_| {
        calls += 1;
        if calls == 2 { Status(77) } else { Status::SUCCESS }
    });
    assert_eq!((status, calls), (Status(77), 2));
}

#[test]
fn a_wave_older_than_the_trace_starts_before_all_others() {
    let mut records = Vec::new();
    let trace = trace(Gfx11, |t| t.at(8).start(WAVE).at(16).end(Place { cu: 1, ..WAVE }));
    run(PARSE, &[&trace], &Assembly::default(), &mut |it| {
        records.extend(it.text().into_iter().filter(|text| text.starts_with("Occupancy")));
        Status::SUCCESS
    });
    assert!(
        records.len() == 3
            && records.iter().zip(["time: 0,", "time: 8,", "time: 16,"]).all(|(text, time)| text.contains(time))
    );
}

#[test]
fn a_length_beyond_its_field_becomes_the_largest_that_fits() {
    let trace =
        trace(Gfx11, |t| t.start(WAVE).issue(WAVE, Valu).at(5 << 32).issue(WAVE, Immediate).after(1).issue(WAVE, Valu));
    let got = dump(PARSE, &[&trace], &Assembly::new("v_mov_b32; s_sleep; v_mov_b32"));
    let [_, sleep, next] = got.waves[0].1[..] else { panic!("{got:?}") };
    assert_eq!((sleep.duration, sleep.category_and_stall >> 8, next.time), (i32::MAX, 0xff_ffff, (5 << 32) + 1));
}

#[test]
fn calls_may_overlap_on_threads_and_within_callbacks() {
    std::thread::scope(|scope| {
        for generation in Generation::ALL {
            // A C program's threads may have small stacks.
            let work = move || {
                let sample = sample(generation, Size { lines: 50, waves: 9, length: 200 }, 3);
                let alone = dump(PARSE, &[&sample.trace], &sample.code);
                let mut waves = Vec::new();
                run(PARSE, &[&sample.trace], &sample.code, &mut |records| {
                    assert!(dump(PARSE, &[&sample.trace], &sample.code) == alone);
                    waves.extend(records.wave());
                    Status::SUCCESS
                });
                assert!(waves.len() == 9 && waves.iter().all(|wave| alone.waves.contains(wave)));
            };
            std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, work).unwrap();
        }
    });
}

#[test]
fn every_value_has_a_string() {
    // SAFETY: both functions return static strings.
    let text = |start| unsafe { CStr::from_ptr(start) }.to_str().unwrap();
    assert!(text(status_string(Status::INVALID_SHADER_DATA)).ends_with("_INVALID_SHADER_DATA"));
    assert_eq!(text(status_string(Status(u32::MAX))), "STATUS_UNKNOWN");
    assert!(text(info_string(Info::DATA_LOST)).starts_with("Data lost"));
    assert_eq!(text(info_string(Info(99))), "Not an info value.");
}
