//! The times that each wave model gives to instructions and states.

use wavetap_core::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavetap_core::sqtt::Category::*;
use wavetap_core::sqtt::State::{Executing, Idle, Stalled, Waiting};
use wavetap_core::sqtt::token::gfx9::issue::INSTRUCTION;
use wavetap_core::sqtt::token::{gfx9, rdna};
use wavetap_core::sqtt::{Cause, Header, WINDOW};
use wavetap_tests::{Assembly, BASE, ENTRY, OTHER, Recording, WAVE, Writer, launched, trace};

fn run(generation: Generation, code: &str, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Recording {
    Recording::of(&trace(generation, |t| write(t.at(100).start(WAVE))), &Assembly::new(code))
}

/// gfx9's codes for a vector operation, a vector memory read, and its replay.
const VALU: u8 = 5;
const READ: u8 = 2;
const REPLAY: u8 = 21;

#[test]
fn gfx9_times_stalls_and_waits() {
    let got = run(Gfx9, "v_mov_b32; global_load_dword; s_waitcnt; s_endpgm", |t| {
        t.at(120).issue(WAVE, Valu).at(128).stall(WAVE).at(148).issue(WAVE, Vmem);
        t.at(400).issue(WAVE, Immediate).at(404).issue(WAVE, Immediate).at(420).end(WAVE)
    });
    let wave = &got.waves[0];
    assert_eq!(
        wave.timings(),
        [(Valu, 120, 4, 0), (Vmem, 128, 24, 20), (Immediate, 152, 252, 252), (Immediate, 404, 4, 4)]
    );
    assert_eq!(
        wave.timeline(),
        [(Idle, 20), (Executing, 8), (Stalled, 20), (Executing, 4), (Waiting, 256), (Executing, 16)]
    );
    assert_eq!((wave.wave.begin.0, wave.wave.end.0, wave.wave.is_complete), (100, 424, true));
}

#[test]
fn rdna_times_stalls_and_waits() {
    for generation in [Gfx10, Gfx11, Gfx12] {
        let got = run(generation, "v_mov_b32; s_add_i32; s_waitcnt; s_endpgm", |t| {
            t.at(120).issue(WAVE, Valu).at(128).stall(WAVE).at(148).issue(WAVE, Salu);
            t.at(400).issue(WAVE, Immediate).at(420).end(WAVE)
        });
        let wave = &got.waves[0];
        assert_eq!(
            wave.timings(),
            [(Valu, 120, 1, 0), (Salu, 128, 21, 20), (Immediate, 149, 252, 251), (Message, 401, 19, 0)]
        );
        assert_eq!(
            wave.timeline(),
            [(Idle, 20), (Executing, 8), (Stalled, 20), (Executing, 1), (Waiting, 252), (Executing, 19)]
        );
        assert_eq!(wave.lines(), [0, 1, 2, 3]);
    }
}

#[test]
fn a_ready_token_that_follows_its_instruction_still_stalls_it() {
    let got = run(Gfx11, "v_mov_b32", |t| {
        t.at(120).issue(WAVE, Valu).rdna(rdna::Kind::Ready, rdna::SLOT_SET.put(1 << WAVE.slot))
    });
    assert_eq!(got.waves[0].timings(), [(Valu, 119, 2, 1)]);
}

#[test]
fn a_ready_token_behind_more_than_a_window_is_a_loss() {
    for (tokens, losses) in [(WINDOW, &[][..]), (WINDOW + 1, &[Cause::WindowOverflow])] {
        let got =
            run(Gfx11, "", |t| (0..tokens).fold(t.at(110), |t, _| t.issue(OTHER, Valu)).rdna(rdna::Kind::Ready, 0));
        assert_eq!(got.losses(), losses);
    }
}

#[test]
fn a_barrier_before_gfx12_lasts_until_the_next_instruction() {
    let got = run(Gfx11, "s_nop; s_barrier; v_mov_b32", |t| {
        t.at(110).issue(WAVE, Immediate).at(111).operation(WAVE, 19).at(300).issue(WAVE, Valu)
    });
    assert_eq!(got.waves[0].timings()[1..], [(Message, 111, 189, 0), (Valu, 300, 1, 0)]);
}

#[test]
fn double_precision_takes_the_headers_rate() {
    for (generation, code, cycles) in [(Gfx10, 13, 32), (Gfx11, 15, 16), (Gfx12, 146, 16), (Gfx12, 147, 32)] {
        let mut t = launched(Header { double_cycles: 16, double_derate: 2, ..Header::new(generation) });
        t.start(WAVE).at(8).operation(WAVE, code);
        assert_eq!(Recording::of(&t.finish(), &Assembly::new("v_fma_f64")).waves[0].timings(), [(Valu, 8, cycles, 0)]);
    }
}

#[test]
fn gfx9_types_instructions_in_the_order_of_their_issue() {
    let got = run(Gfx9, "v_mov_b32; global_load_dword", |t| {
        t.at(120)
            .attempt(WAVE, INSTRUCTION)
            .at(124)
            .attempt(WAVE, INSTRUCTION)
            .operation(WAVE, VALU)
            .operation(WAVE, READ)
    });
    assert_eq!(got.waves[0].timings(), [(Valu, 120, 4, 0), (Vmem, 124, 4, 0)]);
}

fn replay_after(instructions: usize) -> Recording {
    run(Gfx9, &format!("global_load_dword{}", "; v_mov_b32".repeat(instructions)), |t| {
        (0..instructions).fold(t.at(120).issue(WAVE, Vmem), |t, _| t.after(4).issue(WAVE, Valu));
        t.at(5000).attempt(WAVE, INSTRUCTION).operation(WAVE, REPLAY).end(WAVE)
    })
}

#[test]
fn a_replay_stalls_its_load_and_is_no_instruction() {
    let got = replay_after(3);
    assert_eq!(got.waves[0].timings()[0], (Vmem, 120, 4884, 4880));
    assert_eq!((got.waves[0].lines(), got.amendments.len()), (vec![0, 1, 2, 3], 0));
}

#[test]
fn a_replay_beyond_the_window_is_an_amendment() {
    let got = replay_after(500);
    assert_eq!(Vec::from_iter(got.amendments.iter().map(|it| (it.index, it.added.0))), [(0, 4880)]);
    assert_eq!(got.waves[0].timings()[0], (Vmem, 120, 4884, 4880));
    assert_eq!((got.waves[0].lines()[0], got.losses()), (0, vec![]));
}

#[test]
fn an_operation_that_never_comes_overflows_the_window() {
    let got = run(Gfx9, "v_mov_b32", |t| {
        (0..200).fold(t.attempt(WAVE, INSTRUCTION), |t, _| t.after(4).issue(WAVE, Immediate))
    });
    assert_eq!(got.losses()[0], Cause::WindowOverflow);
    assert_eq!((got.waves[0].instructions.len(), got.waves[0].timings()[0]), (201, (Unfinished, 100, 0, 0)));
}

fn reset_with_time_after(t: &mut Writer, tokens: usize, time: u64) -> &mut Writer {
    t.gfx9(gfx9::Kind::Misc, gfx9::misc::TYPE.put(gfx9::misc::TIME_RESET)).issue(WAVE, Immediate);
    (1..tokens).fold(t, |t, _| t.gfx9(gfx9::Kind::Event, 0)).gfx9(gfx9::Kind::Time, gfx9::time::CYCLES.put(time))
}

#[test]
fn a_gfx9_reset_takes_its_time_from_a_later_token() {
    for (tokens, end, losses) in [(WINDOW, 50_100, &[][..]), (WINDOW + 1, 100, &[Cause::WindowOverflow])] {
        let got = run(Gfx9, "s_nop; s_nop; s_nop", |t| {
            reset_with_time_after(reset_with_time_after(t, 3, 1_000_000), tokens, 1_050_000)
                .after(8)
                .issue(WAVE, Immediate)
        });
        let ends = Vec::from_iter(got.waves[0].instructions.iter().map(|(_, it)| it.end().0));
        assert_eq!((ends, &got.losses()[..]), (vec![100, end, 50_108], losses));
    }
}

#[test]
fn a_context_switch_is_one_record_and_the_wave_goes_on() {
    for generation in Generation::ALL {
        let got = run(generation, "v_mov_b32; s_add_i32", |t| {
            t.at(120).issue(WAVE, Valu).at(200).request_save().save(WAVE).at(220).issue(WAVE, Smem);
            t.at(9000).restore(WAVE).at(9100).resume(WAVE, BASE + ENTRY + 4).at(9200).issue(WAVE, Salu)
        });
        let (wave, last_cycle) = (&got.waves[0], if generation == Gfx9 { 4 } else { 1 });
        assert_eq!((wave.lines(), wave.timings()[1]), (vec![0, -1, 1], (Context, 200, 8900 + last_cycle, 0)));
        assert_eq!(wave.wave.contexts, if generation == Gfx9 { 1 } else { 2 });
    }
}

#[test]
fn a_wave_without_an_end_is_cut() {
    for generation in Generation::ALL {
        let wave = run(generation, "v_mov_b32", |t| t.at(120).issue(WAVE, Valu)).waves[0].wave;
        assert_eq!((wave.is_cut(), wave.end.0), (true, if generation == Gfx9 { 128 } else { 125 }));
    }
}

#[test]
fn a_gfx9_wave_may_end_in_the_trap_handler_but_is_cut_after_it_returns() {
    let is_cut =
        |write: fn(&mut Writer) -> &mut Writer| run(Gfx9, "s_nop", |t| write(t.trap(WAVE))).waves[0].wave.is_cut();
    assert_eq!([is_cut(|t| t.end(WAVE)), is_cut(|t| t.resume(WAVE, BASE + ENTRY))], [false, true]);
}

/// Row 10 of the field failures.
#[test]
fn tokens_that_rocm_turns_off_change_nothing() {
    for generation in [Gfx10, Gfx11, Gfx12] {
        let with = |extras: &[rdna::Kind]| {
            run(generation, "v_mov_b32; ds_read_b32; s_endpgm", |t| {
                for (time, category) in [(110, Valu), (120, Lds)] {
                    extras.iter().fold(t.at(time).issue(WAVE, category), |t, &kind| t.after(1).rdna(kind, 0));
                }
                t.at(200).end(WAVE)
            })
        };
        use rdna::Kind::*;
        assert_eq!(with(&[AluExecuted, MemoryExecuted, WaveAlloc, Utilisation, SyncEvent]), with(&[]));
    }
}

#[test]
fn a_gfx1250_rewind_turns_a_load_and_its_waits_into_a_stall() {
    let got = run(Gfx1250, "v_mov_b32; global_load_b32; s_wait_loadcnt", |t| {
        t.at(110).issue(WAVE, Valu).at(120).issue(WAVE, Vmem).at(125).issue(WAVE, Immediate).at(130).rewind(WAVE);
        t.at(135).stall(WAVE).at(200).issue(WAVE, Vmem).at(210).issue(WAVE, Immediate)
    });
    assert_eq!(got.waves[0].timings(), [(Valu, 110, 1, 0), (Vmem, 119, 82, 81), (Immediate, 201, 10, 9)]);
    assert_eq!(got.waves[0].timeline(), [(Idle, 10), (Executing, 9), (Stalled, 81), (Executing, 1), (Waiting, 10)]);
    assert_eq!((got.waves[0].lines(), got.losses()), (vec![0, 1, 2], vec![]));
}

#[test]
fn a_rewind_past_the_window_is_a_loss() {
    for (waits, is_lost) in [(WINDOW - 1, false), (3 * WINDOW, true)] {
        let got = run(Gfx1250, "global_load_b32", |t| {
            (0..waits).fold(t.at(110).issue(WAVE, Vmem), |t, _| t.after(3).issue(WAVE, Immediate)).rewind(WAVE)
        });
        assert_eq!(got.losses().contains(&Cause::WindowOverflow), is_lost);
    }
}

#[test]
fn a_scale_load_is_the_first_cycle_of_its_matrix_instruction() {
    let got = run(Gfx1250, "v_wmma_scale_f32", |t| t.at(110).operation(WAVE, 183).at(111).operation(WAVE, 178));
    assert_eq!(got.waves[0].timings(), [(Valu, 110, 9, 0)]);
}
