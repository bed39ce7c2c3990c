//! Any bytes as a trace, against code that they choose: through Rust in two splittings, and through C whole
//! and in chunks.

#![no_main]

use wavetap_capi::decoder::Handle;
use wavetap_capi::decoder::abi::Status;
use wavetap_core::Generation;
use wavetap_core::isa::Shape;
use wavetap_core::sqtt::Pc;
use wavetap_tests::{Assembly, Recording, c_client};

const TEXTS: [&str; 16] = [
    "v_mov_b32",
    "v_mov_b32",
    "v_mov_b64",
    "v_mfma_scale_f32",
    "s_mov_b32",
    "s_load_b32",
    "global_store_b32",
    "ds_store_b32",
    "s_waitcnt",
    "s_nop",
    "s_barrier",
    "s_barrier_wait",
    "s_delay_alu",
    "s_cbranch_scc1 65530",
    "s_branch 3",
    "exp",
];

libfuzzer_sys::fuzz_target!(|trace: &[u8]| {
    let Some(&last) = trace.last() else { return };
    let code = |generation: Generation, pc: Pc| {
        let choice = usize::from(trace[(pc.address / 4) as usize % trace.len()]);
        (choice != 255).then(|| Shape::from_text(generation, TEXTS[choice % 16].as_bytes(), 4))
    };
    assert!(Recording::of_pieces(trace.chunks(1 + 5 * usize::from(last)), code) == Recording::of_pieces([trace], code));
    let (handle, (first, second)) = (Handle::create(), trace.split_at(trace.len() / 2));
    if c_client::scan(handle, 0, first).is_ok() {
        c_client::scan(handle, 1, second).unwrap();
        let (before, part) =
            handle.chunks().unwrap().cut(1, second, usize::from(last) % second.len()..second.len()).unwrap();
        c_client::scan(handle, 0, &[&before, part].concat()).unwrap();
    }
    handle.destroy().unwrap();
    assert_ne!(
        c_client::dump(c_client::PARSE, &[trace], &Assembly::new(&TEXTS.join(";"))).status,
        Status::ERROR,
        "it panicked"
    );
});
