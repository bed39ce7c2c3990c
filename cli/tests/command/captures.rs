//! The real captures.

use crate::*;
use std::collections::BTreeMap;
use wavetap_tests::{Assembly, captures};

/// The source of each address according to `llvm-symbolizer`, in our form.
pub fn symbolize(file: &Path, addresses: &[u64]) -> Vec<String> {
    let mut command = Command::new("llvm-symbolizer-22");
    let output = command
        .arg("--obj")
        .arg(file)
        .arg("--output-style=JSON")
        .args(addresses.iter().map(|it| format!("{it:#x}")))
        .output();
    let frame = |it: &Value| {
        it["FileName"].as_str().filter(|name| !name.is_empty()).map(|name| format!("{name}:{}", it["Line"]))
    };
    let source = |it: &Value| Vec::from_iter(it["Symbol"].as_array().unwrap().iter().filter_map(frame)).join(" -> ");
    serde_json::from_slice::<Vec<Value>>(&output.unwrap().stdout).unwrap().iter().map(source).collect()
}

fn assert_sums(dispatch: &Value) {
    let figure = |pointer: &str| dispatch.pointer(pointer).unwrap().as_i64().unwrap();
    let items = |list: &str| dispatch[list].as_array().unwrap().iter();
    let sum = |list| items(list).map(|it| it["exposed"].as_i64().unwrap()).sum::<i64>();
    let [total, busy, exposed, empty] =
        ["total", "busy", "exposed", "empty"].map(|key| figure(&format!("/cycles/{key}")));
    assert!(busy + exposed + empty == total && empty >= 0 && (busy > 0) == (figure("/instructions") > 0));
    assert_eq!([sum("hotspots") + figure("/exposed_unattributed"), sum("categories")], [exposed; 2]);
    assert_eq!([sum("lines"), sum("functions")].map(|it| it <= sum("hotspots")), [true; 2]);
    for it in items("loops") {
        let branch =
            items("hotspots").find(|spot| spot["address"] == it["end"] && spot["code_object"] == it["code_object"]);
        let shares = ["prologue_share", "share", "epilogue_share"].map(|key| it[key].as_f64().unwrap());
        assert!(it["iterations"] == branch.unwrap()["hits"] && shares.iter().sum::<f64>() < 1.001, "{it}");
    }
    assert!(
        items("findings").len() <= 5
            && items("findings").all(|it| (0.05..=1.0).contains(&it["share"].as_f64().unwrap()))
    );
}

/// A real capture's traces, with its listing as their code.
fn with_listing(capture: &Path) -> Folder {
    let folder = Folder::new().with("code.json", Assembly::of_capture(capture).code_json("kernel", "kernel.hip"));
    for trace in wavetap_tests::traces_in(capture) {
        std::os::unix::fs::symlink(trace.canonicalize().unwrap(), folder.0.path().join(trace.file_name().unwrap()))
            .unwrap();
    }
    folder
}

/// Asserts that a report's totals are the capture's `stats.tsv`, and returns its hotspots.
fn checked_hotspots(capture: &Path, outcome: Outcome) -> Vec<Value> {
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    for dispatch in outcome.json()["dispatches"].as_array().unwrap() {
        assert_eq!(dispatch["unattributed"], 0, "{}", capture.display());
        assert_sums(dispatch);
        for it in dispatch["hotspots"].as_array().unwrap() {
            let totals = ["hits", "latency", "stall", "idle"].map(|key| it[key].to_string()).join("\t");
            rows.push(format!(
                "{}\t{}\t{:x}\t{totals}",
                dispatch["id"],
                it["code_object"],
                it["address"].as_u64().unwrap()
            ));
            all.push(it.clone());
        }
    }
    let stats = std::fs::read_to_string(capture.join("stats.tsv")).unwrap();
    let mut want: Vec<_> = stats.lines().collect();
    rows.sort();
    want.sort();
    assert!(rows == want, "{}", capture.display());
    all
}

#[test]
#[ignore = "needs the real captures"]
fn totals_from_text_are_amds() {
    for capture in captures() {
        checked_hotspots(&capture, with_listing(&capture).run("report . --json"));
    }
}

#[test]
#[ignore = "needs the real captures with their code objects, and LLVM 22"]
fn with_code_objects_totals_are_amds_and_sources_are_llvms() {
    let mut with_source = 0;
    for capture in captures() {
        let expected: Value = serde_json::from_slice(&std::fs::read(capture.join("expected.json")).unwrap()).unwrap();
        let words = |key: &str| expected[key].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let hotspots = checked_hotspots(
            &capture,
            run(&capture, ["report", ".", "--json"].into_iter().chain(words("options")), &[]),
        );
        for file in words("code") {
            let is_in_file = |it: &&Value| file.ends_with(&format!("_id_{}.out", it["code_object"]));
            let sources = hotspots
                .iter()
                .filter(is_in_file)
                .map(|it| (it["address"].as_u64().unwrap(), it["source"].as_str().unwrap()));
            let (addresses, ours): (Vec<_>, Vec<_>) = BTreeMap::from_iter(sources).into_iter().unzip();
            if !addresses.is_empty() {
                let theirs = symbolize(&capture.join(file), &addresses);
                assert_eq!(ours.iter().zip(&theirs).find(|(a, b)| a != b), None, "{}", capture.display());
                with_source += theirs.iter().filter(|source| !source.is_empty()).count();
            }
        }
    }
    assert!(with_source > 1000, "only {with_source} instructions have a source");
}

#[test]
#[ignore = "needs the real captures"]
fn the_triton_gemms_matrix_loop_is_found_and_is_where_the_cycles_went() {
    let [before, after] =
        ["before", "after"].map(|it| with_listing(&captures()[0].with_file_name(format!("triton-gemm-{it}"))));
    for it in [&before, &after].map(|it| it.report(".")["loops"][0].take()) {
        assert_eq!([&it["trips_min"], &it["trips_max"], &it["mix"]["matrix"]], [31.0, 31.0, 8.0]);
    }
    let diff = before.run(&format!("diff . {} --json", after.path("").display())).json()["kernels"][0].take();
    assert_eq!(diff["percent"].as_f64().unwrap().round(), -17.0);
    assert_eq!(["before", "after"].map(|it| &diff["loops"][0][it]["cycles_per_iteration"]), [2092, 1768]);
    assert_eq!(diff["categories"][0]["name"], "wait or immediate");
}

#[test]
#[ignore = "needs the real captures, and a python3 with duckdb and perfetto"]
fn duckdb_and_perfettos_schema_read_what_the_csv_and_the_report_say() {
    for folder in [Folder::stored()].into_iter().chain(captures().iter().map(|it| with_listing(it))) {
        for format in ["csv", "parquet", "perfetto"] {
            folder.run(&format!("export . --format {format} -o out/{format}")).fails(0, "");
        }
        let report = folder.run("report . --json").stdout;
        let (folder, mut command) = (folder.with("out/report.json", report), Command::new("python3"));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/readers/check.py")).arg(folder.path("out"));
        wavetap_tests::machine::succeed(&mut command);
    }
}
