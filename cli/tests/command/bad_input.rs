//! Each kind of bad input has its own message, and loses nothing that can be decoded.

use crate::*;
use wavetap_core::Generation;
use wavetap_core::sqtt::{Category, Place};
use wavetap_tests::{WAVE, Writer, trace};

const SECOND_TRACE: &str = "42_7_shader_engine_1_3.att";

#[test]
fn an_unwritten_trace_is_named_and_spoils_no_other_engine() {
    let cases = [
        (vec![], "empty_trace", "it is empty"),
        (vec![0; 16 << 20], "zero_trace", "the GPU never wrote this buffer"),
        (demo::trace(1)[..6].to_vec(), "cut_trace", "inside its 8-byte header"),
    ];
    for (bytes, kind, words) in cases {
        let folder = Folder::capture().with(SECOND_TRACE, bytes);
        let both = folder.report(".");
        assert_problem(&both, "partial", kind, words);
        assert_problem(&both, "partial", kind, SECOND_TRACE);
        assert_eq!(both["attributed"], 4 * PATH_LENGTH);
        assert_problem(&folder.report(SECOND_TRACE), "empty", kind, words);
        folder.run(&format!("report {SECOND_TRACE}")).fails(3, words);
    }
}

#[test]
fn a_file_that_is_no_trace_fails_alone_and_is_a_problem_among_traces() {
    let newer = (0x11u64 | 6 << 7).to_le_bytes().to_vec();
    for (bytes, kind, words) in
        [(object("k"), "not_a_trace", "it is not a thread trace"), (newer, "unsupported_trace", "trace format 6")]
    {
        let folder = Folder::capture().with(SECOND_TRACE, bytes);
        assert_problem(&folder.report("."), "partial", kind, words);
        for command in ["report", "tokens", "export --format csv -o out"] {
            folder.run(&format!("{command} {SECOND_TRACE}")).fails(1, words);
        }
    }
}

/// Row 4 of the field failures. The page and the tables have tests of their own.
#[test]
fn a_cut_trace_keeps_its_finished_waves_and_says_so_in_every_output() {
    let whole = demo::trace(40);
    for size in (whole.len() / 2..whole.len() - 100).step_by(4001) {
        let folder = Folder::capture().with(TRACE, &whole[..size]);
        let (report, place) = (folder.report("."), format!("cut off at byte {size}"));
        assert_problem(&report, "partial", "cut_trace", &place);
        let ends = report["hotspots"].as_array().unwrap().iter().find(|it| it["text"] == "s_endpgm").unwrap();
        assert!(ends["hits"].as_u64() >= Some(16), "{ends}");
        assert!(folder.run("report .").stdout.contains(&place));
        folder.run("export . --format csv -o out").fails(0, &place);
        assert!(folder.read(&format!("out/{}", CSV.replace("csv", "verdict.json"))).contains(&place));
        for (format, file) in [("ui -o out", format!("out/{UI}/verdict.json")), ("perfetto -o p", "p".into())] {
            folder.run(&format!("export . --format {format}")).fails(0, &place);
            assert!(String::from_utf8_lossy(&std::fs::read(folder.path(&file)).unwrap()).contains(&place));
        }
    }
}

#[test]
fn a_cut_shows_even_when_no_traced_wave_is_running() {
    let finished = |more: fn(&mut Writer) -> &mut Writer| {
        trace(Generation::Gfx9, |t| more(t.start(WAVE).issue(WAVE, Category::Smem).end(WAVE)))
    };
    let elsewhere = finished(|t| t.start(Place { cu: 4, ..WAVE }));
    assert_problem(
        &Folder::capture().with(TRACE, elsewhere).report("."),
        "partial",
        "cut_trace",
        "1 of its engine's waves",
    );
    let mut torn = finished(|t| t);
    torn.extend([2, 0, 0]);
    assert_problem(&Folder::capture().with(TRACE, torn).report("."), "partial", "cut_trace", "inside a token");
}

#[test]
fn a_corrupt_token_is_reported_with_its_position() {
    let mut bytes = demo::trace(4);
    let at = bytes.len();
    bytes.extend([0xe6, 0xff].iter().chain(&[0; 30]));
    let report = Folder::capture().with(TRACE, bytes).report(".");
    assert_problem(&report, "partial", "corrupt_trace", &format!("at byte {at}"));
    assert_eq!(report["attributed"], 4 * PATH_LENGTH);
}

#[test]
fn lost_tokens_are_reported_with_their_time() {
    let bytes = trace(Generation::Gfx9, |t| t.start(WAVE).issue(WAVE, Category::Smem).at(400).lose_tokens().end(WAVE));
    assert_problem(&Folder::capture().with(TRACE, bytes).report("."), "partial", "data_lost", "cycle 400");
}

/// Row 3 of the field failures.
#[test]
fn without_waves_on_the_traced_cu_the_others_are_named() {
    let bytes = trace(Generation::Gfx9, |t| {
        [2, 5].into_iter().fold(t, |t, cu| t.start(Place { cu, ..WAVE }).end(Place { cu, ..WAVE }))
    });
    let folder = Folder::capture().with(TRACE, bytes);
    assert_problem(&folder.report("."), "empty", "no_waves", "traced CU 0; trace one that had waves (2, 5)");
    folder.run("export . --format csv -o out").fails(3, "holds no instructions");
    assert_eq!(folder.read(&format!("out/{CSV}")).len(), 77);
}

#[test]
fn the_wrong_code_object_is_named() {
    let other_kernel = demo::code()[..12].iter().chain(&demo::code()[28..]).copied().collect::<Vec<_>>();
    let cases = [
        (wavetap_tests::elf::code_object("gfx942", "k", &other_kernel), "wrong_code", "does not match the trace"),
        (wavetap_tests::elf::code_object("gfx942", "k", &[]), "wrong_code", "has no code at address 0x1000"),
        (
            wavetap_tests::elf::code_object("gfx1100", "k", &demo::code()),
            "wrong_code",
            "is for gfx1100, but the trace is gfx9's",
        ),
        (object("k")[..100].to_vec(), "missing_code", "cut or damaged"),
        (std::fs::read("/bin/sh").unwrap(), "missing_code", "not GPU code"),
        (vec![], "missing_code", "it is empty"),
    ];
    for (bytes, kind, words) in cases {
        let report = Folder::capture().with(OBJECT, bytes).report(".");
        assert_problem(&report, "partial", kind, words);
        assert_problem(&report, "partial", kind, OBJECT);
        assert_eq!(report["instructions"], 4 * PATH_LENGTH);
    }
}

#[test]
fn bad_paths_and_options_say_what_to_do() {
    let folder = Folder::capture()
        .with("notes/readme.txt", "")
        .with("raw.bin", demo::code())
        .with("code.json", "{\"code\": [[1]]}");
    folder.run("report nowhere").fails(1, "cannot read nowhere");
    folder.run("report notes").fails(1, "has no .att file");
    folder.run("report . --code raw.bin@0x1000").fails(1, "name their GPU with --target");
    folder.run("report . --code code.json").fails(1, "row 0");
    folder.run("report . --code raw.bin@7f00").fails(2, "is no address");
    folder.run("report . --target gfx803").fails(2, "gfx90a, gfx942");
    folder.run("export . --format csv -o raw.bin").fails(1, "cannot write raw.bin");
    folder.run("tokens notes").fails(1, "cannot read notes");
}
