//! A valid trace against any code.

#![no_main]

use wavetap_core::Generation;
use wavetap_core::sqtt::Header;
use wavetap_tests::random::{Size, sample};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let &[generation, lines, seed, ref choices @ ..] = bytes else { return };
    let generation = Generation::ALL[usize::from(generation) % Generation::ALL.len()];
    let mut trace =
        sample(generation, Size { lines: 1 + usize::from(lines), waves: 2, length: 200 }, seed.into()).trace;
    let header = Header { hides_barrier_waits: seed % 2 == 1, ..Header::new(generation) };
    trace[..8].copy_from_slice(&header.word().to_le_bytes());
    wavetap_fuzz::decode(&trace, choices);
});
