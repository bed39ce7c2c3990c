//! Compares the C library with AMD's own on simulated traces. CI has no such library, and does not run this.

#![allow(unsafe_code)]

use wavetap_core::Generation;
use wavetap_tests::c_client::{PARSE, Parse, dump};
use wavetap_tests::random::{Size, sample, sample_with_late_marker};

#[test]
#[ignore = "needs AMD's decoder, at the path in WAVETAP_REFERENCE"]
fn random_programs_give_the_references_records() {
    let path =
        std::env::var_os("WAVETAP_REFERENCE").expect("set WAVETAP_REFERENCE to AMD's librocprof-trace-decoder.so");
    // SAFETY: the user vouches for the library, whose function has this signature.
    let library = unsafe { libloading::Library::new(path) }.unwrap();
    // SAFETY: as above.
    let reference = *unsafe { library.get::<Parse>("rocprof_trace_decoder_parse_data") }.unwrap();
    for generation in Generation::ALL {
        for seed in 0..10_000 {
            let size = Size { lines: 1 + seed % 211, waves: 1 + seed % 11, length: 1 + seed % 499 };
            let make = if seed % 4 == 3 { sample_with_late_marker } else { sample };
            let mut sample = make(generation, size, seed as u64);
            // The reference misreads a gfx12 jump target in the last 16 bytes of a trace.
            sample.trace.extend([0; 32]);
            let [ours, theirs] = [PARSE, reference].map(|parse| dump(parse, &[&sample.trace], &sample.code));
            let place = format!("{generation}, seed {seed}");
            assert_eq!(
                (ours.status, ours.records, ours.waves.len()),
                (theirs.status, theirs.records, theirs.waves.len()),
                "{place}"
            );
            for (ours, theirs) in ours.waves.iter().zip(&theirs.waves) {
                assert_eq!(ours.1.iter().zip(&theirs.1).find(|(a, b)| a != b), None, "{place}");
                assert_eq!(ours, theirs, "{place}");
            }
        }
    }
}
