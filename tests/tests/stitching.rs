//! Following waves through their code.

use wavetap_core::Generation::{self, Gfx9, Gfx11, Gfx12};
use wavetap_core::isa::Shape;
use wavetap_core::sqtt::Category::{self, *};
use wavetap_core::sqtt::State::{Executing, Idle, Waiting};
use wavetap_core::sqtt::{Cause, Decoder, Header, Pc, Tables, WINDOW};
use wavetap_core::storage::Fixed;
use wavetap_tests::assembly::pc;
use wavetap_tests::{Assembly, BASE, OTHER, Recording, WAVE, Writer, launched, trace};

fn issue<'a>(t: &'a mut Writer, categories: &[Category]) -> &'a mut Writer {
    categories.iter().fold(t, |t, &category| t.after(8).issue(WAVE, category))
}

fn follow(generation: Generation, code: &str, categories: &[Category]) -> Recording {
    Recording::of(&trace(generation, |t| issue(t.start(WAVE), categories)), &Assembly::new(code))
}

fn address(line: usize) -> u64 {
    BASE + pc(line).address
}

#[test]
fn branches_go_where_their_tokens_say() {
    for generation in Generation::ALL {
        let code = "s_mov_b32; v_add_f32; s_cbranch_scc1 65534; s_branch 1; s_nop; ds_read_b32";
        let got = follow(generation, code, &[Salu, Valu, Jump, Valu, Next, Jump, Lds]);
        assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 1, 2, 1, 2, 3, 5], vec![]));
    }
}

#[test]
fn silent_instructions_are_passed_over() {
    let got = follow(Gfx11, "s_delay_alu; v_mov_b32; s_delay_alu; s_wait_alu; exp mrt0; v_mov_b32", &[Valu, Valu]);
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![1, 5], vec![]));
}

#[test]
fn an_rdna_instruction_without_active_lanes_is_immediate() {
    let got = follow(Gfx11, "s_mov_b32; global_load_b32; v_mov_b32; s_mov_b32", &[Salu, Immediate, Immediate, Salu]);
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 1, 2, 3], vec![]));
}

fn call_with_late_target(generation: Generation, lateness: usize) -> Recording {
    let code = Assembly::new(&format!("s_swappc_b64; ds_read_b32{}; s_setpc_b64", "; v_mov_b32".repeat(lateness)));
    let trace = trace(generation, |t| {
        issue(t.start(WAVE).after(8).jump(WAVE), &vec![Valu; lateness]).target(WAVE, address(2));
        issue(t.after(8).jump(WAVE).target(WAVE, address(1)), &[Lds])
    });
    Recording::of(&trace, &code)
}

#[test]
fn a_calls_target_may_come_a_window_late() {
    for generation in Generation::ALL {
        let got = call_with_late_target(generation, WINDOW);
        let want = Vec::from_iter([0].into_iter().chain(2..WINDOW as i64 + 3).chain([1]));
        assert_eq!((got.waves[0].lines(), got.losses()), (want, vec![]));
    }
}

#[test]
fn a_later_target_is_a_loss_that_ends_at_the_next_jump() {
    for generation in Generation::ALL {
        let got = call_with_late_target(generation, 300);
        assert_eq!(got.losses(), [Cause::WindowOverflow, Cause::UnknownAddress]);
        assert_eq!(got.waves[0].lines(), [&[0][..], &[-1; 301], &[1]].concat());
    }
}

#[test]
fn a_lost_target_does_not_cost_the_next_jump_its_own() {
    let trace = trace(Gfx11, |t| {
        issue(t.start(WAVE).jump(WAVE), &[Valu; 300]);
        issue(t.after(8).jump(WAVE).target(WAVE, address(1)), &[Lds])
    });
    let got = Recording::of(&trace, &Assembly::new("s_swappc_b64; ds_read_b32"));
    assert_eq!(got.waves[0].lines(), [&[0][..], &[-1; 301], &[1]].concat());
}

#[test]
fn a_call_into_missing_code_is_followed_again_on_return() {
    let trace = trace(Gfx9, |t| {
        issue(t.start(WAVE).jump(WAVE).target(WAVE, address(900)), &[Valu]);
        issue(t.after(8).jump(WAVE).target(WAVE, address(1)), &[Lds])
    });
    let got = Recording::of(&trace, &Assembly::new("s_swappc_b64; ds_read_b32"));
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, -1, -1, 1], vec![Cause::MissingCode(pc(900))]));
    assert!(!got.waves[0].wave.is_adrift);
}

#[test]
fn a_trap_has_no_address_and_hides_the_handler() {
    for generation in Generation::ALL {
        let trace = trace(generation, |t| {
            issue(issue(t.start(WAVE), &[Valu]).after(8).trap(WAVE), &[Salu, Smem]);
            issue(t.after(8).resume(WAVE, address(1)), &[Lds])
        });
        assert_eq!(Recording::of(&trace, &Assembly::new("v_mov_b32; ds_read_b32")).waves[0].lines(), [0, -1, 1]);
    }
}

#[test]
fn a_gfx9_barrier_has_two_records() {
    let got = follow(Gfx9, "v_mov_b32; s_barrier; v_mov_b32", &[Valu, Message, Immediate, Valu]);
    assert_eq!(got.waves[0].lines(), [0, 1, 1, 2]);
}

#[test]
fn gfx9_neighbours_may_be_reported_in_the_wrong_order() {
    let got = follow(Gfx9, "v_mov_b32; s_add_i32; ds_read_b32; v_mov_b32", &[Valu, Lds, Salu, Valu]);
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 1, 2, 3], vec![]));
    assert_eq!(got.waves[0].timings()[1..3], [(Salu, 24, 4, 0), (Lds, 16, 4, 0)]);
}

#[test]
fn some_instructions_last_longer_than_their_tokens_say() {
    let scaled = follow(Gfx9, "s_mov_b32; v_mfma_scale_f32_16x16x128_f8f6f4; s_mov_b32", &[Salu, Valu, Salu]);
    assert_eq!(scaled.waves[0].timings()[1], (Valu, 12, 12, 0));
    assert_eq!(follow(Gfx12, "s_mov_b32; v_mov_b64", &[Salu, Valu]).waves[0].timings()[1], (Valu, 16, 2, 0));
}

#[test]
fn a_hidden_barrier_wait_fills_its_gap_wherever_the_window_ends() {
    for before in 1..300 {
        let mut t = launched(Header { hides_barrier_waits: true, ..Header::new(Gfx12) });
        issue(t.start(WAVE), &vec![Valu; before]).after(100).issue(WAVE, Lds);
        issue(&mut t, &[Valu; 200]);
        let code =
            format!("{}s_barrier_wait -1; ds_load_b32{}", "v_mov_b32;".repeat(before), "; v_mov_b32".repeat(200));
        let (got, last) = (Recording::of(&t.finish(), &Assembly::new(&code)), 8 * before as i64);
        assert_eq!(got.waves[0].lines(), Vec::from_iter(0..before as i64 + 202));
        assert_eq!(got.waves[0].timings()[before], (Immediate, last + 1, 99, 0));
        assert_eq!(got.waves[0].timeline(), [(Idle, 8), (Executing, last - 7), (Waiting, 99), (Executing, 1600)]);
    }
}

#[test]
fn a_barrier_wait_keeps_a_token_that_fits_nothing_else() {
    let mut t = launched(Header { hides_barrier_waits: true, ..Header::new(Gfx12) });
    issue(t.start(WAVE), &[Valu, Immediate, Salu]);
    let got = Recording::of(&t.finish(), &Assembly::new("v_mov_b32; s_barrier_wait -1; s_mov_b32"));
    assert_eq!((got.waves[0].lines(), got.waves[0].timings()[1]), (vec![0, 1, 2], (Immediate, 9, 8, 7)));
}

#[test]
fn a_missing_token_is_reported_and_passed_over() {
    let got = follow(Gfx11, "v_mov_b32; s_mov_b32; ds_store_b32; v_mov_b32", &[Valu, Lds, Valu]);
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 2, 3], vec![Cause::Skipped(pc(1))]));
}

/// Row 9 of the field failures.
#[test]
fn a_contradiction_stops_its_own_wave_only() {
    let trace = trace(Gfx11, |t| {
        issue(t.start(WAVE).start(OTHER), &[Valu, Lds, Valu]);
        [Valu, Smem, Valu].into_iter().fold(t, |t, category| t.after(8).issue(OTHER, category))
    });
    let got = Recording::of(&trace, &Assembly::new("v_mov_b32; s_load_b32; v_mov_b32"));
    assert_eq!((got.waves[0].lines(), got.waves[1].lines()), (vec![0, -1, -1], vec![0, 1, 2]));
    assert_eq!((got.losses(), got.waves[0].wave.is_adrift), (vec![Cause::Mismatch(pc(1))], true));
}

/// Row 8 of the field failures.
#[test]
fn endless_code_that_makes_no_token_is_given_up() {
    for text in ["s_delay_alu", "exp", "s_mov_b32"] {
        let mut asked = 0;
        let code = |generation, at: Pc| {
            asked += 1;
            Some(Shape::from_text(generation, if at == pc(0) { b"v_mov_b32" } else { text.as_bytes() }, 0))
        };
        let got = Recording::of(&trace(Gfx11, |t| issue(t.start(WAVE), &[Valu; 50])), code);
        assert_eq!((got.waves[0].lines()[..2].to_vec(), got.losses().len()), (vec![0, -1], 1));
        assert!(asked < 1100, "{asked} instructions were read");
    }
}

#[test]
fn fixed_storage_that_runs_out_is_a_loss() {
    let trace = trace(Gfx11, |t| issue(t.load(2, 0x1000, 16, true).start(WAVE), &[Valu; 8]));
    let (code, mut got) = (Assembly::new(&"v_mov_b32;".repeat(8)), Recording::default());
    Decoder::boxed().unwrap().decode(&trace, &mut Tables::<Fixed<5, 1>>::default(), &mut &code, &mut got).unwrap();
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 1, 2, 3, 4, -1, -1, -1], vec![Cause::StorageFull; 2]));
}
