//! Loops, their trips and their times.

use crate::{columns, issue, report};
use serde_json::json;
use wavetap_core::Generation::{Gfx9, Gfx11};
use wavetap_core::sqtt::Category::{Immediate, Jump, Message, Next, Salu, Valu};
use wavetap_tests::{WAVE, trace};

const SHAPE: &str = "start end depth iterations visits trips cycles_per_iteration";

#[test]
fn nested_loops_have_their_trips_mix_and_shares() {
    let code =
        "s_mov_b32; s_add_i32; v_mfma_f32_4x4x1_16b_f32 a; s_cbranch_scc1 -2; s_cbranch_scc1 -4; v_mov_b32; v_mov_b32";
    let outer = [&[Salu][..], &[Valu, Jump].repeat(4), &[Valu, Next]].concat();
    let path = [&[Salu][..], &outer, &[Jump], &outer, &[Jump], &outer, &[Next, Valu, Valu]].concat();
    let got = report(&trace(Gfx9, |t| (0..2).fold(t, |t, _| issue(t.start(WAVE), &path).end(WAVE).after(4))), code);
    assert_eq!(
        columns(&got["loops"], SHAPE),
        json!([[0x1004, 0x1010, 0, 6, 2, 3, 48], [0x1008, 0x100c, 1, 30, 6, 5, 8]])
    );
    assert_eq!(columns(&got["loops"], "prologue_share share epilogue_share")[0], json!([0.025, 0.9, 0.075]));
    assert_eq!(columns(&got["loops"], "mix matrix/busy")[1], json!([{ "matrix": 1.0, "branch": 1.0 }, 1.0]));
}

#[test]
fn two_loops_may_share_their_first_instruction_and_a_silent_one_may_lead_them() {
    let path = [Valu, Jump, Valu, Jump, Valu, Next, Jump, Valu, Next, Next];
    let got = report(
        &trace(Gfx11, |t| issue(t.start(WAVE).issue(WAVE, Salu).after(4), &path).end(WAVE)),
        "s_mov_b32; s_delay_alu; v_mov_b32; s_cbranch_scc1 -3; s_cbranch_scc1 -4; s_endpgm",
    );
    assert_eq!(
        columns(&got["loops"], "end depth trips_min trips_max cycles_p10 cycles_p90"),
        json!([[0x1010, 0, 2, 2, 12, 28], [0x100c, 1, 1, 3, 8, 8]])
    );
}

#[test]
fn a_loop_that_leaves_from_its_top_and_slow_trips_show_in_the_spread() {
    let got = report(
        &trace(Gfx9, |t| {
            let t = (0..10).fold(t.start(WAVE), |t, trip| {
                issue(issue(t, &[Next]).after(100 * i64::from(trip >= 8)), &[Valu, Jump])
            });
            issue(t, &[Jump, Valu]).end(WAVE)
        }),
        "s_cbranch_scc1 2; v_mov_b32; s_branch -3; v_mov_b32",
    );
    assert_eq!(
        columns(&got["loops"], "iterations trips cycles_per_iteration cycles_p10 cycles_p90"),
        json!([[10, 10, 12, 12, 112]])
    );
}

#[test]
fn a_block_that_is_placed_late_is_no_loop_even_inside_one() {
    let code = "s_cbranch_scc1 3; v_mov_b32; s_cbranch_scc1 -3; s_endpgm; v_mov_b32; s_branch -5";
    let path = [Next, Valu, Jump, Jump, Valu, Jump, Valu, Jump, Jump, Valu, Jump, Valu, Next, Immediate];
    let got = report(&trace(Gfx9, |t| issue(t.start(WAVE), &path).end(WAVE)), code);
    assert_eq!(columns(&got["loops"], "start end trips"), json!([[0x1000, 0x1008, 3]]));
}

/// Row 14 of the field failures.
#[test]
fn a_gfx9_barriers_two_records_change_neither_trips_nor_mix() {
    let path = [&[Message, Immediate, Jump].repeat(6)[..], &[Message, Immediate, Next]].concat();
    let got = report(
        &trace(Gfx9, |t| issue(t.start(WAVE).issue(WAVE, Salu).after(4), &path).end(WAVE)),
        "s_mov_b32; s_barrier; s_cbranch_scc1 -2",
    );
    assert_eq!(columns(&got["loops"], "iterations trips cycles_per_iteration mix/barrier"), json!([[7, 7, 12, 1.0]]));
}
