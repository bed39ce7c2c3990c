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

/// Asserts that a report's totals are the capture's `stats.tsv`, and returns its hotspots.
fn checked_hotspots(capture: &Path, outcome: Outcome) -> Vec<Value> {
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    for dispatch in outcome.json()["dispatches"].as_array().unwrap() {
        assert_eq!(dispatch["unattributed"], 0, "{}", capture.display());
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
        let folder = Folder::new().with("code.json", Assembly::of_capture(&capture).code_json("kernel", "kernel.hip"));
        for trace in wavetap_tests::traces_in(&capture) {
            std::os::unix::fs::symlink(trace.canonicalize().unwrap(), folder.0.path().join(trace.file_name().unwrap()))
                .unwrap();
        }
        checked_hotspots(&capture, folder.run("report . --json"));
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
