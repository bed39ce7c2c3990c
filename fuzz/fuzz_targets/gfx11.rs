//! Any bytes as gfx11's tokens.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wavetap_fuzz::tokens(wavetap_core::Generation::Gfx11, bytes));
