//! What tests, benchmarks and fuzz targets share. Every trace that is made here is simulated.

#![allow(missing_docs)]

pub mod assembly;
pub mod browser;
pub mod c_client;
pub mod elf;
pub mod intercept;
pub mod machine;
pub mod random;
pub mod recording;
pub mod vectors;

pub use assembly::Assembly;
pub use recording::{Recording, WaveRecording};

use std::path::PathBuf;
use wavetap_core::Generation;
use wavetap_core::sqtt::encode::Encoder;
use wavetap_core::sqtt::{Header, Place};

/// Where code object 1 is loaded.
pub const BASE: u64 = 0x7f12_3400_0000;
/// Where in it every kernel starts.
pub const ENTRY: u64 = 0x1000;
/// A traced wave, and another.
pub const WAVE: Place = Place { cu: 0, simd: 0, slot: 2 };
pub const OTHER: Place = Place { slot: 5, ..WAVE };

pub type Writer = Encoder<Vec<u8>>;

/// A trace in which code object 1 has been loaded and its kernel launched.
pub fn launched(header: Header) -> Writer {
    let mut encoder = Encoder::new(header, Vec::new());
    encoder.enable_markers().load(1, BASE, 1 << 28, true).dispatch(BASE + ENTRY);
    encoder
}

/// That trace, with whatever `write` adds.
pub fn trace(generation: Generation, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Vec<u8> {
    let mut encoder = launched(Header::new(generation));
    write(&mut encoder);
    encoder.finish()
}

/// The folders of the real captures, which `WAVETAP_CAPTURES` names the parent of.
pub fn captures() -> Vec<PathBuf> {
    let root = std::env::var_os("WAVETAP_CAPTURES").expect("set WAVETAP_CAPTURES to the unpacked captures");
    let entries = std::fs::read_dir(root).expect("cannot read WAVETAP_CAPTURES").flatten().map(|entry| entry.path());
    let mut folders: Vec<_> = entries.filter(|folder| folder.join("isa.tsv").exists()).collect();
    assert!(!folders.is_empty(), "WAVETAP_CAPTURES has no captures");
    folders.sort();
    folders
}

/// The traces of a capture.
pub fn traces_in(folder: &std::path::Path) -> Vec<PathBuf> {
    let files = folder.read_dir().expect("cannot read a capture").flatten().map(|entry| entry.path());
    let mut traces: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "att")).collect();
    traces.sort();
    traces
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/libraries.md")]
struct Manual;
