//! Occupancy, its limit, and the other figures over time.

use crate::{columns, report, report_with};
use serde_json::json;
use std::process::Command;
use wavetap_analysis::code::{Given, Program};
use wavetap_analysis::insight::{Analysing, Signals};
use wavetap_core::Generation::{Gfx9, Gfx11};
use wavetap_core::sqtt::Category::Valu;
use wavetap_core::sqtt::token::gfx9;
use wavetap_core::sqtt::{Decoder, Header, Place, Tables};
use wavetap_core::storage::Heap;
use wavetap_tests::machine::succeed;
use wavetap_tests::{BASE, ENTRY, WAVE, Writer, trace};

#[test]
fn the_tail_is_the_time_with_under_half_of_the_waves() {
    let places = Vec::from_iter((0..8).map(|slot| Place { cu: 1, simd: 0, slot }));
    let trace = trace(Gfx11, |t| {
        places.iter().for_each(|&it| _ = t.at(100).start(it));
        places.iter().for_each(|&it| _ = t.at(if it.slot < 5 { 800 } else { 1100 }).end(it));
        t
    });
    let got = report(&trace, "");
    assert_eq!(columns(&json!([got["occupancy"]]), "peak tail_share waves_per_simd"), json!([[8, 0.3, 1.63]]));
    let values = got["timelines"][0]["values"].as_array().unwrap();
    assert_eq!([&values[0], &values[values.len() - 1]], [8.0, 3.0]);
}

#[test]
fn on_gfx9_the_launchs_registers_give_the_limiter() {
    for ([threads, vgprs, sgprs, lds], most, limiter) in [
        ([256, 64, 96, 0], 8.0, None),
        ([256, 168, 96, 0], 3.0, Some("vgprs")),
        ([256, 64, 112, 0], 7.0, Some("sgprs")),
        ([128, 64, 96, 20 << 10], 1.5, Some("lds")),
        ([768, 64, 96, 0], 6.0, Some("workgroup_size")),
    ] {
        let writes =
            [(7, threads), (8, 1), (9, 1), (0x12, (vgprs / 8 - 1) | (sgprs / 16 - 1) << 7), (0x13, (lds / 512) << 15)];
        let trace = trace(Gfx9, |t| {
            writes
                .into_iter()
                .fold(t, |t, it| t.compute_register(it.0, it.1))
                .dispatch(BASE + ENTRY)
                .start(WAVE)
                .issue(WAVE, Valu)
        });
        assert_eq!(
            columns(&json!([report(&trace, "v_mov_b32")["occupancy"]["limit"]]), "waves_per_simd limiter"),
            json!([[most, limiter]])
        );
    }
}

/// The compiler prints the occupancy that it expects.
#[test]
#[ignore = "needs clang-22"]
fn descriptors_and_metadata_give_llvms_occupancy() {
    let folder = tempfile::tempdir().unwrap();
    for (gpu, generation) in [("gfx942", Gfx9), ("gfx950", Gfx9), ("gfx1100", Gfx11), ("gfx1102", Gfx11)] {
        for (register, lds, limiter) in [("v1", 1, None), ("v120", 1, Some("vgprs")), ("v1", 10_000, Some("lds"))] {
            let source = format!(
                "__attribute__((reqd_work_group_size(256, 1, 1))) kernel void k(int at) {{ \
                 volatile local int all[{lds}]; all[at] = 1; __asm volatile(\"\" ::: \"{register}\"); }}"
            );
            let script = r#"clang="clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu=$0 -nogpulib -O2 -"; echo "$1" | $clang -o k.out && echo "$1" | $clang -S -o -"#;
            let listed = succeed(Command::new("sh").current_dir(&folder).args(["-c", script, gpu, &source]));
            let expected: f64 = listed.split_once("; Occupancy: ").unwrap().1.lines().next().unwrap().parse().unwrap();
            let (path, mut writer) = (folder.path().join("k.out"), Writer::new(Header::new(generation), Vec::new()));
            let entry = Given::open(path.clone(), None, None).unwrap().file.entries()[0];
            writer.enable_markers().load(1, BASE, 1 << 20, true).dispatch(BASE + entry).start(WAVE).at(8).end(WAVE);
            let got = report_with(&writer.finish(), "1.out", &std::fs::read(path).unwrap());
            assert_eq!(
                columns(&json!([got["occupancy"]["limit"]]), "waves_per_simd limiter"),
                json!([[expected, limiter]]),
                "{gpu}"
            );
        }
    }
}

#[test]
fn the_clock_shader_data_and_counters_are_given_over_time() {
    let trace = trace(Gfx9, |t| {
        t.realtime_frequency(100_000).realtime(1000).at(2000).realtime(1100).at(4000).realtime(1300);
        (0..16).fold(t, |t, at| {
            t.at(4000 + 64 * at).shader_data(WAVE, 7).gfx9(gfx9::Kind::Counters, gfx9::counters::VALUES[1].put(32))
        })
    });
    let got = report(&trace, "");
    assert_eq!(
        columns(&got["timelines"], "name unit"),
        json!([["clock", "MHz"], ["shader data", "per 1,000 cycles"], ["counter 1", "per 1,000 cycles"]])
    );
    let values = |at: usize| {
        Vec::from_iter(got["timelines"][at]["values"].as_array().unwrap().iter().map(|it| it.as_f64().unwrap()))
    };
    assert_eq!([values(0)[0], values(0)[values(0).len() - 1]], [2000.0, 1000.0]);
    assert!(values(1).iter().filter(|&&it| it > 0.0).count() == 16 && (values(2)[0] / values(1)[0]).round() == 32.0);
}

/// Row 4 of the field failures.
#[test]
fn thirty_five_million_values_stream_through_in_fixed_memory() {
    let mut writer = Writer::new(Header::new(Gfx9), Vec::new());
    (0..16_000).for_each(|value| _ = writer.after(4).shader_data(WAVE, value));
    let (block, program) = (writer.finish(), Program::default());
    let (mut decoder, mut tables, mut sink) =
        (Decoder::boxed().unwrap(), Tables::<Heap>::default(), Analysing::new(&program, Signals::default()));
    for piece in [&block[..8]].into_iter().chain(std::iter::repeat_n(&block[8..], 2200)) {
        decoder.feed(piece, &mut tables, &mut &program, &mut sink).unwrap();
    }
    decoder.finish(&mut tables, &mut &program, &mut sink).unwrap();
    let values = sink.analysis.shader_data.values;
    assert!(values.len() <= 512 && values.iter().sum::<f64>() == 35_200_000.0);
}
