//! Any bytes as gfx1250's tokens.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wavetap_fuzz::tokens(wavetap_core::Generation::Gfx1250, bytes));
