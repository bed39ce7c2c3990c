//! Capture, through the real HSA runtime on simulated GPUs. Nothing here has run on hardware.

mod attach;
mod counters;
mod definitions;
mod failures;
mod folders;
mod loading;
mod queues;
mod record;
mod regions;
mod sdk;

use serde_json::Value;
use wavetap_tests::vectors::list;

const GPUS: [&str; 3] = ["gfx942", "gfx1100", "gfx1201"];

/// The id and kernel of each dispatch, all of which must be complete and fully attributed.
#[track_caller]
fn complete(report: &Value) -> Vec<(u64, &str)> {
    for dispatch in list(&report["dispatches"]) {
        assert_eq!(dispatch["verdict"], serde_json::json!({ "status": "complete", "problems": [] }));
        assert!(dispatch["waves"] != 0 && dispatch["attributed"] == dispatch["instructions"], "{dispatch:#}");
    }
    list(&report["dispatches"]).iter().map(|it| (it["id"].as_u64().unwrap(), it["kernel"].as_str().unwrap())).collect()
}

/// A verdict's status, and the kinds of its problems.
fn verdict(judged: &Value) -> (&str, Vec<&str>) {
    let kinds = list(&judged["verdict"]["problems"]).iter().map(|it| it["kind"].as_str().unwrap());
    (judged["verdict"]["status"].as_str().unwrap(), kinds.collect())
}
