//! What each command prints and writes.

use crate::*;
use std::process::Stdio;
use wavetap_core::Generation;
use wavetap_core::sqtt::Category::{Immediate, Valu, Vmem};
use wavetap_core::sqtt::token::gfx9::issue::INSTRUCTION;
use wavetap_tests::{Assembly, WAVE, trace};

#[test]
fn the_demo_is_labelled_simulated_and_is_what_the_readme_shows() {
    let folder = Folder::new();
    let json = folder.run("demo --json").json();
    assert_complete(&json["dispatches"][0], 32);
    assert_eq!([&json["simulated"], &json["version"]], [&Value::from(true), &Value::from(1)]);
    let text = folder.run("demo --top 4").stdout;
    assert!(text.starts_with("This trace is simulated"));
    assert!(include_str!("../../../README.md").contains(&text), "the README should show:\n{text}");
}

#[test]
fn the_csv_lists_whole_functions_with_exact_totals() {
    let trace = trace(Generation::Gfx9, |t| {
        t.at(100)
            .start(WAVE)
            .at(120)
            .issue(WAVE, Valu)
            .at(132)
            .stall(WAVE)
            .at(148)
            .issue(WAVE, Vmem)
            .at(400)
            .issue(WAVE, Immediate)
            .end(WAVE)
    });
    let code = Assembly::new("v_mov_b32 v0, 1; global_load_dword; s_endpgm; s_nop 0").code_json("_Z1kv", "/k.hip");
    let folder = Folder::new().with(TRACE, trace).with("code.json", code);
    assert_eq!(folder.run("export . --format csv -o a/b").stdout, format!("a/b/{CSV}\n"));
    let want = r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source"
1,4096,"; _Z1kv",0,0,0,0,"k()"
1,4096,"v_mov_b32 v0, 1",1,4,0,20,"/k.hip:1"
1,4100,"global_load_dword",1,20,16,8,"/k.hip:2"
1,4104,"s_endpgm",1,252,252,0,"/k.hip:3"
1,4108,"s_nop 0",0,0,0,0,"/k.hip:4"
"#;
    assert_eq!(folder.read(&format!("a/b/{CSV}")), want);
}

#[test]
fn a_late_replay_is_added_to_its_load() {
    let trace = trace(Generation::Gfx9, |t| {
        (0..300).fold(t.start(WAVE).issue(WAVE, Vmem), |t, _| t.after(4).issue(WAVE, Valu));
        t.at(5000).attempt(WAVE, INSTRUCTION).operation(WAVE, 21).end(WAVE)
    });
    let code = Assembly::new(&format!("global_load_dword{}", "; v_mov_b32".repeat(300))).code_json("k", "k.hip");
    let folder = Folder::new().with(TRACE, trace).with("code.json", code);
    let load = folder.report(".")["hotspots"][1].take();
    assert_eq!([&load["hits"], &load["latency"], &load["stall"]], [1, 5004, 5000]);
    folder.run("export . --format ui -o .").fails(0, "");
    assert!(folder.read(&format!("{UI}/se0_sm0_sl2_wv0.json")).contains("[[0,3,5000,5004,1],[4,6,0,4,2]"));
}

#[test]
fn users_text_stays_text() {
    let (symbol, source) = ("k\u{1b}[2J\",\n\u{e9}", "=cmd|\"a\",b");
    let trace = trace(Generation::Gfx9, |t| t.start(WAVE).issue(WAVE, Valu).end(WAVE));
    let folder =
        Folder::new().with(TRACE, trace).with("code.json", Assembly::new("v_mov_b32").code_json(symbol, source));
    assert_eq!(folder.report(".")["kernel"], symbol);
    assert!(folder.run("report .").stdout.starts_with("Dispatch 3: k\\u{1b}[2J\",\\n\u{e9}\n"));
    folder.run("export . --format csv -o .");
    let rows: Vec<_> = csv::Reader::from_reader(folder.read(CSV).as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!([&rows[0][2], &rows[1][7]], [format!("; {symbol}"), format!("'{source}:1")]);
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let folder = (1..6)
        .fold(Folder::capture(), |it, n| it.with(&format!("42_7_shader_engine_{n}_{}.att", n % 2), demo::trace(n)));
    let [one, many, spare] = ["1", "5", "12"]
        .map(|threads| run(folder.0.path(), ["report", ".", "--json"], &[("RAYON_NUM_THREADS", threads)]).json());
    assert_eq!([&many, &spare], [&one; 2]);
    assert_complete(&one["dispatches"][1], 1 + 3 + 5);
}

#[test]
fn tokens_are_listed_with_their_places_times_and_fields() {
    let cases = [(Generation::Gfx9, "Issue simd=0 slots=0x20"), (Generation::Gfx12, "Instruction slot=2 code=33")];
    for (generation, words) in cases {
        let folder = Folder::new().with("t.att", trace(generation, |t| t.at(400).issue(WAVE, Vmem)));
        let listing = folder.run("tokens t.att").stdout;
        assert!(listing.lines().any(|line| line.ends_with(words) && line.contains(" 400 ")), "{listing}");
        assert!(
            listing.lines().nth(2).unwrap().trim().starts_with("8 ")
                && listing.contains("address=0xc342 data=0x434f5200")
        );
    }
}

#[test]
fn a_reader_that_leaves_early_is_no_failure_but_a_full_disk_is() {
    let folder = Folder::capture().with(TRACE, demo::trace(64));
    let start = |out: Stdio| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavetap"));
        command.current_dir(folder.0.path()).args(["tokens", TRACE]).stdout(out).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut piped = start(Stdio::piped());
    drop(piped.stdout.take());
    assert_eq!(piped.wait().unwrap().code(), Some(0));
    assert_eq!(start(std::fs::File::create("/dev/full").unwrap().into()).wait().unwrap().code(), Some(1));
}
