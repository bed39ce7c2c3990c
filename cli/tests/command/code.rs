//! Where the code comes from, and how it is shown.

use crate::*;
use wavetap_core::Generation;
use wavetap_core::sqtt::encode::Encoder;
use wavetap_core::sqtt::{Category, Header, Pc};
use wavetap_tests::{Assembly, BASE, ENTRY, WAVE, trace};

fn code_json(symbol: &str) -> String {
    let line =
        |it: demo::Statement| (Pc { code_object: 1, address: it.address }, (it.bytes.len() as u32, it.text.into()));
    Assembly(demo::kernel().into_iter().map(line).collect()).code_json(symbol, "/src/sums.hip")
}

/// A trace without markers, of a wave that runs the kernel's first two instructions.
fn absolute_trace() -> Vec<u8> {
    let mut t = Encoder::new(Header::new(Generation::Gfx9), Vec::new());
    t.dispatch(BASE + ENTRY).start(WAVE).issue(WAVE, Category::Smem).after(8).issue(WAVE, Category::Valu).end(WAVE);
    t.finish()
}

#[test]
fn a_code_object_needs_no_llvm() {
    let outcome = Folder::capture().run("report . --json").json();
    let dispatch = &outcome["dispatches"][0];
    assert_complete(dispatch, 4);
    assert_eq!(
        [&dispatch["kernel"], &dispatch["target"], &dispatch["hotspots"][0]["text"]],
        ["row_sums(float*, float*)", "gfx942", "s_waitcnt"]
    );
    assert_eq!((&dispatch["id"], &outcome["lacks_operands"]), (&3.into(), &true.into()));
}

#[test]
fn without_code_there_are_still_waves_occupancy_and_categories() {
    let report = Folder::new().with(TRACE, demo::trace(4)).report(".");
    assert_problem(&report, "partial", "missing_code", "code object 1 is missing");
    assert_eq!([&report["waves"], &report["occupancy"]["waves"], &report["attributed"]], [4, 4, 0]);
    assert_eq!(report["categories"], Folder::capture().report(".")["categories"]);
}

#[test]
fn a_listing_serves_where_there_is_no_code_object() {
    let trace = format!("host/{TRACE}");
    let folder =
        Folder::new().with(&trace, demo::trace(4)).with("ui_output_agent_7_dispatch_3/code.json", code_json("sums"));
    let folder = folder.with("ui_output_agent_7_dispatch_4/code.json", "{\"code\": null}");
    for path in [".", &trace] {
        let report = folder.report(path);
        assert_complete(&report, 4);
        assert_eq!(
            [&report["kernel"], &report["hotspots"][0]["text"], &report["hotspots"][0]["source"]],
            ["sums", "s_waitcnt vmcnt(1)", "/src/sums.hip:12"]
        );
    }
}

#[test]
fn a_listing_that_an_editor_saved_reads_the_same() {
    let with_mark = format!("\u{feff}{}\r\n", code_json("sums"));
    for bytes in [with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect(), with_mark.into_bytes()] {
        assert_complete(&Folder::new().with(TRACE, demo::trace(4)).with("code.json", bytes).report("."), 4);
    }
}

#[test]
fn given_code_stands_in_for_a_missing_code_object() {
    let folder =
        Folder::new().with(TRACE, demo::trace(4)).with("a@b.hsaco", object("k")).with("saved.json", code_json("k"));
    assert_complete(&folder.report(". --code a@b.hsaco"), 4);
    assert_complete(&folder.report(". --code saved.json"), 4);
}

#[test]
fn absolute_addresses_need_a_load_address() {
    let folder = Folder::new().with("se0.att", absolute_trace()).with("k.out", object("k")).with("k.bin", demo::code());
    assert_problem(&folder.report("."), "partial", "missing_code", "give --code FILE@ADDRESS");
    assert_problem(
        &folder.report(". --code k.out"),
        "partial",
        "missing_code",
        &format!("give --code k.out@{BASE:#x}"),
    );
    for options in [format!("--code k.out@{BASE:#x}"), format!("--code k.bin@{} --target gfx942", BASE + ENTRY)] {
        let report = folder.report(&format!("se0.att {options}"));
        assert_eq!(
            [
                &report["id"],
                &report["attributed"],
                &report["hotspots"][0]["code_object"],
                &report["hotspots"][0]["address"]
            ],
            [0, 2, 0, BASE + ENTRY + 8]
        );
    }
}

#[test]
fn each_process_has_its_own_code_and_its_own_csv() {
    let folder = Folder::capture()
        .with("43_7_shader_engine_0_3.att", demo::trace(2))
        .with("43_gfx942_code_object_id_1.out", object("second"));
    let folder =
        folder.with("44_7_shader_engine_0_3.att", demo::trace(1)).with("._42_7_shader_engine_1_3.att", "a macOS twin");
    let report = folder.run("report . --json").json();
    assert_complete(&report["dispatches"][0], 4);
    assert_eq!([&report["dispatches"][1]["kernel"], &report["dispatches"][2]["kernel"]], ["second", "1 / 0x1000"]);
    assert_eq!(folder.run("export . --format csv -o out").stdout.lines().count(), 3);
    assert!(folder.read(&format!("out/2_43/{CSV}")).contains("; second"));
}

#[test]
fn a_disassembler_that_fails_costs_only_the_operands() {
    let folder = Folder::capture();
    let report = run(folder.0.path(), ["report", ".", "--json"], &[("WAVETAP_DISASSEMBLER", "false")]).json();
    assert_eq!(report, folder.run("report . --json").json());
}

fn csv_texts(folder: &Folder, disassembler: &str) -> Vec<String> {
    run(folder.0.path(), ["export", ".", "--format", "csv", "-o", "."], &[("WAVETAP_DISASSEMBLER", disassembler)]);
    csv::Reader::from_reader(folder.read(CSV).as_bytes())
        .records()
        .skip(1)
        .map(|row| row.unwrap()[2].to_owned())
        .collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_gives_the_operands() {
    for program in ["llvm-mc-22", "llvm-objdump-22"] {
        assert_eq!(
            csv_texts(&Folder::capture(), program),
            Vec::from_iter(demo::kernel().iter().map(|statement| statement.text))
        );
    }
    let found = run(Folder::capture().0.path(), ["report", "."], &[]);
    assert!(found.stdout.contains("s_waitcnt vmcnt(1)"), "{}", found.stdout);
}

/// Row 13 of the field failures.
#[test]
#[ignore = "needs LLVM 22"]
fn an_instruction_that_llvm_rejects_shows_its_words() {
    let words = [0xbf80_0000u32, 0xbf80_0000, 0xbf80_0000, 0xd141_0700, 0xe000_0101, 0xbf80_0000, 0xbf81_0000];
    let code = wavetap_tests::elf::code_object(
        "gfx942",
        "k",
        &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())),
    );
    let trace = trace(Generation::Gfx9, |t| t.start(WAVE).issue(WAVE, Category::Immediate).end(WAVE));
    let texts = csv_texts(&Folder::new().with(TRACE, trace).with(OBJECT, code), "llvm-mc-22");
    assert_eq!(texts[3..], ["v_mov_b32 ; 0xd1410700, 0xe0000101", "s_nop 0", "s_endpgm"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn source_lines_come_with_their_inlined_frames() {
    let source =
        "static float twice(float x) {\n  return x * x;\n}\nkernel void k(global float* p) {\n  *p = twice(*p);\n}\n";
    let folder = Folder::new().with("k.cl", source);
    let compile =
        ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-g", "-gz", "k.cl", "-o", OBJECT];
    assert!(Command::new("clang-22").current_dir(folder.0.path()).args(compile).status().unwrap().success());
    let file = folder.0.path().join(OBJECT);
    let entry = wavetap_analysis::code::Given::open(file.clone(), None, None).unwrap().file.entries()[0];
    let trace = trace(Generation::Gfx9, |t| t.dispatch(BASE + entry).start(WAVE).issue(WAVE, Category::Smem).end(WAVE));
    let folder = folder.with(TRACE, trace);
    folder.run("export . --format csv -o .");
    let rows: Vec<_> =
        csv::Reader::from_reader(folder.read(CSV).as_bytes()).records().skip(1).map(Result::unwrap).collect();
    let addresses = Vec::from_iter(rows.iter().map(|row| row[1].parse().unwrap()));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[7])), captures::symbolize(&file, &addresses));
    assert!(rows.iter().any(|row| row[7].contains("k.cl:2 -> ") && row[7].contains("k.cl:5")), "{rows:?}");
}
