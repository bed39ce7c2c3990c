//! What several targets share.

use wavetap_core::Generation;
use wavetap_core::isa::Shape;
use wavetap_core::sqtt::{Header, Pc};
use wavetap_tests::Recording;

/// An instruction of each class.
pub const TEXTS: [&str; 16] = [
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

/// Decodes whole and in pieces, which must agree, against code that `choices` picks from [`TEXTS`].
pub fn decode(trace: &[u8], choices: &[u8]) {
    let Some(&last) = choices.last() else { return };
    let code = |generation: Generation, pc: Pc| {
        let choice = usize::from(choices[(pc.address / 4) as usize % choices.len()]);
        (choice != 255).then(|| Shape::from_text(generation, TEXTS[choice % 16].as_bytes(), 4))
    };
    assert!(Recording::of_pieces(trace.chunks(1 + 5 * usize::from(last)), code) == Recording::of_pieces([trace], code));
}

/// Takes any bytes as the tokens of one generation.
pub fn tokens(generation: Generation, bytes: &[u8]) {
    let header = Header { hides_barrier_waits: bytes.len() % 2 == 1, ..Header::new(generation) };
    decode(&[&header.word().to_le_bytes(), bytes].concat(), bytes);
}
