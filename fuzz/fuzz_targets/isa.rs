//! Any bytes as an instruction, and as an instruction's text.

#![no_main]

use wavetap_core::Target;
use wavetap_core::isa::{self, MAX_SIZE, Shape};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for target in Target::ALL {
        match isa::decode(target, bytes) {
            Some(decoded) => assert!(
                decoded.shape.size % 4 == 0 && (4..=bytes.len().min(MAX_SIZE)).contains(&(decoded.shape.size as usize))
            ),
            None => assert!(bytes.len() < MAX_SIZE),
        }
        std::hint::black_box(Shape::from_text(target.generation(), bytes, 4).branch_target(u64::MAX));
    }
});
