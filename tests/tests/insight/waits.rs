//! What waits and barriers waited for.

use crate::{columns, issue, report, report_with};
use serde_json::{Value, json};
use std::process::Command;
use wavetap_core::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavetap_core::isa::{Class, Shape};
use wavetap_core::sqtt::{Category, Place};
use wavetap_tests::machine::succeed;
use wavetap_tests::{WAVE, elf, trace};

/// A GPU, its code, and for each wait in turn the positions of its accesses.
const CASES: [(Generation, &str, &str, &[&[u64]]); 6] = [
    (
        Gfx9,
        "gfx942",
        "global_load_dword v0, v[0:1], off; global_store_dword v[0:1], v0, off; global_load_dword v0, v[0:1], off; \
         s_waitcnt vmcnt(1); s_load_dword s0, s[0:1], 0; ds_read_b32 v0, v0; ds_read_b32 v0, v0; s_waitcnt lgkmcnt(1); \
         s_waitcnt vmcnt(0) lgkmcnt(0)",
        &[&[0, 1], &[5], &[2, 4, 6]],
    ),
    (
        Gfx9,
        "gfx90a",
        "flat_load_dword v0, v[0:1]; flat_load_dword v0, v[0:1]; s_waitcnt vmcnt(1) lgkmcnt(1); s_waitcnt 0",
        &[&[], &[0, 1]],
    ),
    (
        Gfx10,
        "gfx1030",
        "global_store_dword v[0:1], v0, off; global_atomic_add v0, v[0:1], v0, off glc; global_atomic_add v[0:1], v0, off; \
         s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x1",
        &[&[1], &[0]],
    ),
    (
        Gfx11,
        "gfx1100",
        "flat_load_b32 v0, v[0:1]; buffer_atomic_add_u32 v0, off, s[0:3], 0 glc; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0) lgkmcnt(0)",
        &[&[0], &[0, 1]],
    ),
    (
        Gfx12,
        "gfx1201",
        "s_load_b32 s0, s[0:1], 0; s_load_b32 s0, s[0:1], 0; ds_load_b32 v0, v0; global_store_b32 v[0:1], v0, off; \
         global_atomic_add_u32 v0, v[0:1], v0, off th:TH_ATOMIC_RETURN; s_wait_kmcnt 0x1; s_wait_loadcnt_dscnt 0x1; \
         s_wait_storecnt_dscnt 0x0; s_wait_kmcnt 0x0",
        &[&[], &[4], &[2, 3], &[0, 1]],
    ),
    (
        Gfx1250,
        "gfx1250",
        "global_load_async_to_lds_b32 v0, v[0:1], off; s_wait_loadcnt 0x0; s_wait_asynccnt 0x0",
        &[&[], &[0]],
    ),
];

fn straight(generation: Generation, code: &str) -> Vec<u8> {
    let category = |text: &str| match Shape::from_text(generation, text.as_bytes(), 4).class {
        Class::Vmem => Category::Vmem,
        Class::Flat => Category::Flat,
        Class::Lds => Category::Lds,
        Class::Smem => Category::Smem,
        _ => Category::Immediate,
    };
    trace(generation, |t| issue(t.start(WAVE), &Vec::from_iter(code.split(';').map(category))).end(WAVE))
}

fn links(report: &Value) -> Vec<Vec<u64>> {
    let sorted = |list: &Value| {
        let mut items = list.as_array().unwrap().clone();
        items.sort_by_key(|it| it["address"].as_u64());
        items
    };
    let all = sorted(&report["hotspots"]);
    let position = |access: &Value| all.iter().position(|it| it["address"] == access["address"]).unwrap() as u64;
    sorted(&report["waits"]).iter().map(|wait| sorted(&wait["accesses"]).iter().map(position).collect()).collect()
}

#[test]
fn each_generations_counters_and_their_order_are_respected() {
    for (generation, gpu, code, expected) in CASES {
        assert_eq!(links(&report(&straight(generation, code), code)), expected, "{gpu}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn bytes_give_the_same_links_as_text() {
    for (generation, gpu, code, expected) in CASES {
        let script =
            r#"echo "$1" | tr ';' '\n' | llvm-mc-22 -triple amdgcn -mcpu=$0 -show-encoding | grep -o '\[0x.*'"#;
        let listed = succeed(Command::new("sh").args(["-c", script, gpu, code]));
        let bytes = Vec::from_iter(listed.split("0x").skip(1).map(|it| u8::from_str_radix(&it[..2], 16).unwrap()));
        assert_eq!(
            links(&report_with(&straight(generation, code), "1.out", &elf::code_object(gpu, "k", &bytes))),
            expected,
            "{gpu}"
        );
    }
}

#[test]
fn a_link_says_how_far_ahead_its_access_was() {
    let got = report(&straight(Gfx9, CASES[0].2), CASES[0].2);
    let first = got["waits"].as_array().unwrap().iter().find(|it| it["address"] == 0x100c).unwrap();
    assert_eq!(
        columns(&first["accesses"], "address count cycles_ahead instructions_ahead"),
        json!([[0x1004, 1, 8.0, 2.0], [0x1000, 1, 12.0, 3.0]])
    );
}

#[test]
fn a_barrier_names_the_wave_that_came_last() {
    let waves = [0, 1, 2].map(|simd| Place { simd, ..WAVE });
    let trace = trace(Gfx9, |t| {
        waves.iter().for_each(|&wave| _ = t.start(wave).issue(wave, Category::Salu));
        for round in 0..500 {
            let order = if round < 400 { [0, 2, 1] } else { [1, 0, 2] };
            order.into_iter().for_each(|at| _ = t.after(40).issue(waves[at], Category::Message));
            t.after(8);
            waves.iter().for_each(|&wave| _ = t.issue(wave, Category::Immediate));
            t.after(4);
            waves.iter().for_each(|&wave| _ = t.issue(wave, Category::Jump));
        }
        t
    });
    let got = report(&trace, "s_mov_b32; s_barrier; s_branch -2");
    assert_eq!(columns(&got["barriers"], "meetings spread last/simd last/times"), json!([[500, 80.0, 1, 400]]));
}
