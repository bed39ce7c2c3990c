//! Busy, exposed and empty cycles, and the matrix unit.

use crate::{columns, issue, report, report_with};
use serde_json::json;
use std::collections::HashMap;
use wavetap_core::Generation::{self, Gfx9, Gfx11, Gfx12, Gfx1250};
use wavetap_core::sqtt::Category::{self, Immediate, Valu, Vmem};
use wavetap_core::sqtt::{Pc, Place};
use wavetap_tests::random::{Size, sample};
use wavetap_tests::{OTHER, Recording, WAVE, elf, trace};

const LOAD_AND_WAIT: &str = "global_load_dword v0, v1, off; s_waitcnt vmcnt(0); v_mov_b32 v0, 0";

#[test]
fn a_stall_alone_on_its_simd_is_exposed() {
    let alone = trace(Gfx9, |t| {
        t.start(WAVE).issue(WAVE, Vmem).at(400).issue(WAVE, Immediate).at(404).issue(WAVE, Valu).end(WAVE)
    });
    let got = report(&alone, LOAD_AND_WAIT);
    assert_eq!(got["cycles"], json!({ "total": 408, "busy": 8, "exposed": 400, "empty": 0 }));
    assert_eq!(columns(&got["hotspots"], "address exposed"), json!([[0x1004, 400], [0x1000, 0], [0x1008, 0]]));
    assert_eq!(columns(&got["findings"], "kind share at/address"), json!([["memory_wait", 0.9804, 0x1004]]));
    assert_eq!(columns(&got["lines"], "name exposed")[0], json!(["kernel.hip:2", 400]));
}

#[test]
fn a_stall_costs_nothing_while_another_wave_issues_and_is_shared_while_both_are_held() {
    let both = trace(Gfx9, |t| {
        t.start(WAVE).start(OTHER).issue(OTHER, Vmem).issue(WAVE, Vmem).at(96).issue(WAVE, Immediate).at(100);
        issue(t, &[Valu; 75]).issue(OTHER, Immediate).end(OTHER).issue(WAVE, Valu).end(WAVE)
    });
    let got = report(&both, &format!("{LOAD_AND_WAIT}{}", "; v_mov_b32 v0, 0".repeat(75)));
    assert_eq!(got["cycles"], json!({ "total": 404, "busy": 308, "exposed": 96, "empty": 0 }));
    assert_eq!(columns(&got["hotspots"], "address latency exposed")[0], json!([0x1004, 96 + 400, 96]));
}

#[test]
fn a_simd_with_no_wave_is_empty() {
    let late = Place { simd: 1, ..WAVE };
    let got = report(
        &trace(Gfx9, |t| t.start(WAVE).issue(WAVE, Vmem).end(WAVE).at(96).start(late).issue(late, Vmem).end(late)),
        LOAD_AND_WAIT,
    );
    assert_eq!(got["cycles"], json!({ "total": 200, "busy": 8, "exposed": 0, "empty": 192 }));
}

#[test]
fn matrix_instructions_are_busy_for_their_documented_cycles() {
    for (generation, text, cycles) in [
        (Gfx9, "v_mfma_f32_32x32x8_f16 a, v", Some(32)),
        (Gfx9, "v_mfma_f32_32x32x8f16 a, v", Some(64)),
        (Gfx9, "v_mfma_f32_16x16x4_f32 a, v", Some(32)),
        (Gfx9, "v_mfma_f32_16x16x8_xf32 a, v", Some(16)),
        (Gfx9, "v_mfma_f32_4x4x4_16b_f16 a, v", Some(8)),
        (Gfx9, "v_mfma_f32_16x16x128_f8f6f4 a, v cbsz:4 blgp:2", Some(16)),
        (Gfx9, "v_mfma_f32_16x16x128_f8f6f4 a, v cbsz:4", Some(32)),
        (Gfx9, "v_mfma_f64_16x16x4_f64 a, v", None),
        (Gfx11, "v_wmma_f32_16x16x16_f16 v, v", Some(32)),
        (Gfx12, "v_wmma_i32_16x16x16_iu8 v, v", Some(8)),
        (Gfx1250, "v_wmma_f32_16x16x32_f16 v, v", None),
    ] {
        let got = report(
            &trace(generation, |t| t.start(WAVE).issue(WAVE, Valu).at(100).issue(WAVE, Valu).end(WAVE)),
            &format!("{text}; v_mov_b32"),
        );
        assert_eq!(got["matrix"]["cycles"], json!(cycles), "{text}");
        let slot = if generation == Gfx9 { 4 } else { 1 };
        assert_eq!(got["cycles"]["busy"], cycles.unwrap_or(slot) + slot, "{text}");
        assert_eq!(
            [got["matrix"]["busy"].is_null(), got["warnings"].to_string().contains("unknown")],
            [cycles.is_none(); 2]
        );
    }
}

#[test]
fn a_code_object_gives_the_input_formats_and_the_gpu() {
    let scaled = |formats: u32| [0xd3ac_0000, 0x0002_3318, 0xd3ad_0800 | formats << 8, 0x0402_1904 | formats << 29];
    for (gpu, words, cycles) in [
        ("gfx950", &scaled(4)[..], 16),
        ("gfx950", &scaled(0), 32),
        ("gfx950", &[0xd3ee_0000, 0], 64),
        ("gfx942", &[0xd3ee_0000, 0], 32),
    ] {
        let object = elf::code_object(gpu, "k", &Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())));
        let got = report_with(&trace(Gfx9, |t| t.start(WAVE).issue(WAVE, Valu).at(100).end(WAVE)), "1.out", &object);
        assert_eq!(got["matrix"]["cycles"], cycles);
    }
}

/// Looks at every cycle of every SIMD. Gives the busy cycles, and each address's charge.
fn naive(recording: &Recording, generation: Generation) -> (usize, HashMap<u64, f64>) {
    let end_of = |wave: &wavetap_tests::WaveRecording| {
        wave.instructions.iter().map(|it| it.1.end()).fold(wave.wave.end, Ord::max).0 as usize
    };
    let end = recording.waves.iter().map(end_of).max().unwrap();
    let (mut busy, mut charges) = (0, HashMap::new());
    for simd in 0..4 {
        let (mut is_busy, mut held, mut free) = (vec![false; end], vec![Vec::new(); end], HashMap::new());
        for wave in recording.waves.iter().filter(|it| it.wave.place.simd == simd) {
            let (mut now, mut at) =
                ((wave.wave.begin.0 as usize).max(*free.get(&wave.wave.index).unwrap_or(&0)), Pc::NONE);
            for (pc, it) in &wave.instructions {
                let slot = match it.category {
                    Category::Context => 0,
                    _ if generation == Gfx9 => 4,
                    Category::Message => 1,
                    _ => usize::MAX,
                };
                ((it.time + it.stall).0 as usize..it.end().0 as usize)
                    .take(slot)
                    .for_each(|cycle| is_busy[cycle] = true);
                (now..it.end().0 as usize).for_each(|cycle| held[cycle].push(pc.address));
                (now, at) = (now.max(it.end().0 as usize), *pc);
            }
            (now..end_of(wave)).for_each(|cycle| held[cycle].push(at.address));
            free.insert(wave.wave.index, end_of(wave));
        }
        busy += is_busy.iter().filter(|&&it| it).count();
        for (addresses, _) in held.iter().zip(is_busy).filter(|it| !it.1) {
            addresses.iter().for_each(|&it| *charges.entry(it).or_default() += 1.0 / addresses.len() as f64);
        }
    }
    (busy, charges)
}

#[test]
fn random_programs_agree_with_a_count_of_every_cycle() {
    for (generation, seed) in
        Generation::ALL.into_iter().flat_map(|generation| (0..4).map(move |seed| (generation, seed)))
    {
        let it = sample(generation, Size { lines: 60, waves: 1 + 9 * seed, length: 3000 >> seed }, seed as u64);
        let mut recording = Recording::of(&it.trace, &it.code);
        // A replay that comes after its access was delivered is charged to where its wave is by then.
        for late in &recording.amendments {
            let mut places =
                recording.waves.iter_mut().filter_map(|wave| wave.instructions.get_mut(late.index as usize));
            let (_, access) = places.find(|it| it.1 == late.instruction).unwrap();
            (access.duration, access.stall) = (access.duration - late.added, access.stall - late.added);
        }
        let (busy, mut charges) = naive(&recording, generation);
        let got = report_with(&it.trace, "code.json", it.code.code_json("k", "k.hip").as_bytes());
        assert_eq!(
            [&got["cycles"]["busy"], &got["cycles"]["exposed"]],
            [busy, charges.values().sum::<f64>().round() as usize]
        );
        let hotspots =
            got["hotspots"].as_array().unwrap().iter().map(|it| (it["address"].as_u64().unwrap(), &it["exposed"]));
        for (address, exposed) in hotspots.chain([(0, &got["exposed_unattributed"])]) {
            let expected = charges.remove(&address).unwrap_or(0.0);
            assert!(
                (exposed.as_f64().unwrap() - expected).abs() <= 1.001,
                "{generation} {seed} {address:#x}: {exposed}, not {expected}"
            );
        }
    }
}
