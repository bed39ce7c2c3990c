//! What `record` stores, and the commands of capture on a machine that may have no GPU.

use crate::*;
use serde_json::json;

const MANIFEST: &str = include_str!("../stored/version-1/wavetap.json");
const VALUES: &str = include_str!("../stored/version-1/42_counter_collection.csv");
const MARKS: &str = include_str!("../stored/version-1/42_regions.jsonl");
const COUNTERS: &str = "42_counter_collection.csv";

impl Folder {
    /// A capture with all that `record` stores.
    pub fn stored() -> Self {
        Self::capture().with("wavetap.json", MANIFEST).with(COUNTERS, VALUES).with("42_regions.jsonl", MARKS)
    }
}

#[test]
fn a_folder_of_version_1_opens_whole() {
    let report = Folder::stored().run("report --json .").json();
    assert_complete(&report["dispatches"][0], 4);
    assert_problem(&report["dispatches"][1], "empty", "not_captured", "another dispatch kept the GPU");
    assert_problem(&report["counters"], "partial", "not_captured", "dispatch 5");
    assert!(report["simulated"] == true && report["packets_not_inspected"] == 1);
    assert!(
        report["dispatches"][1]["kernel"] == "gemm" && report["counters"]["kernels"][0]["counters"][0]["sum"] == 1024.0
    );
}

#[test]
fn regions_of_version_1_give_their_times_and_each_dispatchs_place() {
    let folder = |marks: &str| Folder::capture().with("wavetap.json", MANIFEST).with("42_regions.jsonl", marks);
    let region = |name, unclosed, time| json!({ "name": name, "count": 1, "unclosed": unclosed, "total_ns": time, "max_ns": time, "dispatches": 1 });
    for marks in [MARKS, &format!("\u{feff}{}\r\n{{\"kind\":\"be", MARKS.replace('\n', "\r\n"))] {
        let report = folder(marks).run("report --json .").json();
        assert_eq!(report["regions"], json!([region("decode", 1, 8000), region("layer", 0, 5000)]));
        assert_eq!(report["progress"], json!([{ "name": "token", "count": 2, "per_second": 200_000.0 }]));
        assert_eq!(report["dispatches"][0]["regions"], json!(["decode", "layer"]));
    }
    assert!(
        folder(&MARKS.replace("layer", "\\u001b[2J"))
            .run("report . --dispatch 3")
            .stdout
            .contains(r"decode > \u{1b}[2J")
    );
    let report = folder(&MARKS.replace("2000", "soon")).run("report --json .").json();
    assert!(report["errors"][0].as_str().unwrap().contains("line 3 of") && report["progress"][0]["count"] == 2);
    assert_complete(&report["dispatches"][0], 4);
}

#[test]
fn a_manifest_that_cannot_be_read_is_named_and_leaves_the_traces_usable() {
    let newer = MANIFEST.replace("\"version\": 1", "\"version\": 2");
    for (text, words) in [(&*newer, "it has version 2"), (&MANIFEST[..500], "EOF")] {
        let report = Folder::capture().with("wavetap.json", text).run("report --json .").json();
        assert!(report["errors"][0].as_str().unwrap().contains(words), "{report:#}");
        assert_complete(&report["dispatches"][0], 4);
    }
}

#[test]
fn counters_are_read_as_spreadsheets_save_them() {
    let summary = |bytes: &[u8]| Folder::new().with(COUNTERS, bytes).run("report --json .").json()["counters"].take();
    let utf16 = Vec::from_iter(format!("\u{feff}{VALUES}").encode_utf16().flat_map(u16::to_le_bytes));
    let saved = format!("\u{feff}{},,,\r\n\r\n", VALUES.replace('"', "").replace('\n', "\r\n"));
    let clean = summary(VALUES.as_bytes());
    assert_eq!(clean["kernels"][0]["kernel"], "gemm");
    assert_eq!([summary(&utf16), summary(saved.as_bytes())], [clean.clone(), clean]);
    for (text, words) in
        [(VALUES.replace(',', ";"), "with commas"), (VALUES[..VALUES.len() - 33].into(), "line 2 is cut off")]
    {
        Folder::new().with(COUNTERS, text).run("report .").fails(1, words);
    }
}

#[test]
fn counters_are_listed_and_searched() {
    let found = Folder::new().run("counters --json --target gfx942 sq_ WAVES").json();
    assert!(found.as_array().unwrap().iter().any(|it| it["name"] == "SQ_WAVES" && it["event"] == 4));
    assert!(Folder::new().run("counters --target gfx1100").stdout.contains("GL2C_HIT"));
    Folder::new().run("counters --target gfx942 SQ_WAVEZ").fails(1, "the nearest are SQ_WAVES");
}

#[test]
fn definitions_are_read_in_the_layouts_of_rocm_6_and_7() {
    let six =
        "schema-version: 1\nMINE:\n  architectures:\n    gfx90a/gfx942: {block: SQ, event: 9}\n  description: Own\n";
    let seven = "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n  - name: MINE\n    description: Own\n    \
                 definitions:\n    - {architectures: [gfx942], block: SQ, event: 9}\n";
    let list =
        |text: &str| Folder::new().with("a.yaml", text).run("counters --json --target gfx942 --definitions a.yaml");
    let mine = json!([{ "block": "SQ", "event": 9, "target": "gfx942", "name": "MINE", "description": "Own" }]);
    for text in [six, seven, &format!("\u{feff}{}", seven.replace('\n', "\r\n"))] {
        assert_eq!(list(text).json(), mine);
    }
    list(&six.replace(", event: 9", "")).fails(1, "MINE needs either a block and an event");
    list(&seven.replace("event: 9", "event: nine")).fails(1, "line 7");
}
