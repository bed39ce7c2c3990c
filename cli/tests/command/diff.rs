//! `wavetap diff`.

use crate::*;
use wavetap_core::Generation::{self, Gfx9, Gfx11};
use wavetap_core::sqtt::Category::{Immediate, Jump, Next, Salu, Valu, Vmem};
use wavetap_tests::{Assembly, WAVE, trace};

/// A loop of ten trips, after some more instructions that move it and its lines.
pub fn capture(folder: Folder, name: &str, generation: Generation, [waves, padding, wait]: [i64; 3]) -> Folder {
    let code =
        "s_mov_b32;".repeat(padding as usize) + "global_load_dword; s_waitcnt vmcnt(0); v_mov_b32; s_cbranch_scc1 -4";
    let trace = trace(generation, |t| {
        for _ in 0..waves {
            t.after(8).start(WAVE);
            (0..padding).for_each(|_| _ = t.issue(WAVE, Salu).after(4));
            for trip in 1..=10 {
                t.issue(WAVE, Vmem).after(wait).issue(WAVE, Immediate).after(4).issue(WAVE, Valu).after(4);
                t.issue(WAVE, if trip < 10 { Jump } else { Next }).after(4);
            }
            t.end(WAVE);
        }
        t
    });
    let code = Assembly::new(&code).code_json("gemm", &format!("/{name}/gemm.hip"));
    folder.with(&format!("{name}/{TRACE}"), trace).with(&format!("{name}/code.json"), code)
}

pub fn pair() -> Folder {
    capture(capture(Folder::new(), "old", Gfx9, [4, 0, 88]), "new", Gfx9, [5, 3, 108])
}

#[test]
fn loops_and_lines_are_matched_though_they_moved_and_figures_are_for_each_wave() {
    let kernel = pair().run("diff old new --json").json()["kernels"][0].take();
    assert_eq!(kernel["cycles_per_wave"], serde_json::json!({ "before": 1004.0, "after": 1216.0 }));
    let ends = ["before", "after"]
        .map(|side| ["end", "trips", "cycles_per_iteration"].map(|key| &kernel["loops"][0][side][key]));
    assert_eq!(ends, [[0x100c, 10, 100], [0x1018, 10, 120]]);
    assert_eq!(
        kernel["lines"][0],
        serde_json::json!({ "name": "gemm.hip:5", "was": "gemm.hip:2", "before": 880.0, "after": 1080.0 })
    );
    assert!(pair().run("diff old new").stdout.contains("1,004 -> 1,216: 21.1% more"));
}

#[test]
fn the_threshold_gates_on_cycles_per_wave() {
    let folder = pair();
    folder.run("diff old new --fail-above 21").fails(4, "gemm takes 21.1% more");
    assert_eq!(
        ["old new --fail-above 22%", "new old --fail-above 0", "old new"]
            .map(|it| folder.run(&format!("diff {it}")).status),
        [0; 3]
    );
    folder.run("diff old new --fail-above nan").fails(2, "such as 5");
}

/// Row 14 of the field failures.
#[test]
fn a_saved_report_stands_for_its_capture_and_another_decoders_gets_a_warning() {
    let folder = pair();
    let mut saved = folder.run("report old --json").json();
    let folder = folder.with("same.json", format!("\u{feff}{saved:#}"));
    assert_eq!(folder.run("diff same.json new").stdout, folder.run("diff old new").stdout);
    saved["decoder"] = "0.0.1".into();
    let folder = folder.with("older.json", saved.to_string()).with("other.json", "{}");
    assert!(folder.run("diff older.json new").stdout.contains("wavetap 0.0.1 decoded the first"));
    folder.run("diff other.json new").fails(1, "make the file again");
}

#[test]
fn what_cannot_be_compared_is_refused_with_the_reason() {
    let folder = capture(capture(pair(), "rdna", Gfx11, [4, 0, 88]), "idle", Gfx9, [0, 0, 88]);
    folder.run("diff old rdna").fails(1, "ran on gfx9 and then on gfx11");
    folder.run("diff idle old --fail-above 5").fails(1, "the first holds no instructions");
    let cut = std::fs::read(folder.path(&format!("new/{TRACE}"))).unwrap()[..300].to_vec();
    let folder = capture(folder, "many", Gfx9, [40, 0, 88]).with(&format!("new/{TRACE}"), cut);
    folder.run("diff old new").fails(1, "no whole wave");
    assert!(folder.run("diff old many").stdout.contains("may not do the same work"));
}

#[test]
fn a_report_that_an_earlier_release_saved_is_still_compared() {
    let folder = pair().with("saved.json", include_str!("../stored/report-1.json"));
    let kernel = folder.run("diff saved.json new --json").json()["kernels"][0].take();
    assert_eq!(kernel["cycles_per_wave"], serde_json::json!({ "before": 1004.0, "after": 1216.0 }));
    assert_eq!([&kernel["loops"][0]["before"]["trips"], &kernel["lines"][0]["before"]], [10.0, 880.0]);
    assert_eq!(folder.run("diff saved.json saved.json --fail-above 0").status, 0);
}
