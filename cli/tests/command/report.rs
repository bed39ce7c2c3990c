//! Choosing what a report shows.

use crate::*;
use wavetap_core::Generation::Gfx9;
use wavetap_core::sqtt::Category::Valu;
use wavetap_tests::{Assembly, WAVE, trace};

#[test]
fn many_dispatches_get_a_line_each_until_one_is_chosen() {
    let other = Folder::capture()
        .with("43_7_shader_engine_0_9.att", demo::trace(2))
        .with("43_gfx942_code_object_id_1.out", object("other"));
    let listed = other.run("report .").stdout;
    assert!(listed.lines().count() == 5 && listed.contains("complete  42: row_sums(float*, float*)"), "{listed}");
    for choice in ["--dispatch 9", "--kernel ^oth"] {
        assert!(other.run(&format!("report . {choice}")).stdout.starts_with("Dispatch 9: other\n"));
        assert_eq!(other.run(&format!("export . {choice} --format csv -o out")).stdout.lines().count(), 1);
    }
    other.run("report . --dispatch 4").fails(1, "there are 3, 9");
    other.run("report . --kernel gemm").fails(1, "there are other, row_sums");
    other.run("report . --kernel (").fails(2, "unclosed group");
}

#[test]
fn each_table_can_be_shown() {
    for (by, words) in [
        ("line", "row_sums.s:15"),
        ("function", "row_sums\n"),
        ("category", "wait or immediate"),
        ("loop", "0x101c-0x104c"),
        ("wait", "for global_load_dword v4"),
        ("time", "occupancy"),
    ] {
        let shown = Folder::new().run(&format!("demo --by {by}")).stdout;
        assert!(shown.split_once("the tail is").unwrap().1.contains(words), "{shown}");
    }
}

/// Row 12 of the field failures.
#[test]
fn lines_roll_up_by_either_frame_and_coarse_ones_get_a_warning() {
    let trace = trace(Gfx9, |t| (0..30).fold(t.start(WAVE), |t, _| t.after(8).issue(WAVE, Valu)).end(WAVE));
    let code = Assembly::new(&["v_mov_b32"; 30].join(";")).code_json("k", "/src/helper.h:7 -> /src/k.hip");
    let folder = Folder::new().with(TRACE, trace).with("code.json", code);
    let [inner, outer] = [".", ". --frame outermost"].map(|it| folder.report(it));
    assert!(inner["lines"][0]["name"] == "/src/helper.h:7" && inner["lines"][0]["hits"] == 30);
    assert!(
        inner["warnings"][0]
            .as_str()
            .unwrap()
            .ends_with("30 of 30 instructions are on /src/helper.h:7; try --frame outermost")
    );
    assert!(outer["lines"].as_array().unwrap().len() == 30 && outer["warnings"] == serde_json::json!([]));
    assert!(Folder::capture().run("report .").stdout.contains("compile with -g"));
}
