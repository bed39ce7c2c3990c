//! Counts the waves and instructions of the trace on its standard input, with neither `std` nor a heap.

#![no_std]
#![no_main]

use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use wavetap_core::sqtt::{Decoder, Instruction, Record, RecordSink, Sink, Site, Tables, Wave};
use wavetap_core::storage::Fixed;

#[link(name = "c")]
unsafe extern "C" {
    fn read(file: c_int, into: *mut u8, size: usize) -> isize;
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

#[derive(Default)]
struct Counts {
    waves: usize,
    instructions: usize,
}

impl RecordSink for Counts {
    fn record(&mut self, _: Record) {}
}

impl Sink for Counts {
    fn begin(&mut self, _: &Wave) {
        self.waves += 1;
    }

    fn instructions(&mut self, _: &Wave, instructions: &[Instruction], _: &[Site]) {
        self.instructions += instructions.len();
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    static mut DECODER: MaybeUninit<Decoder> = MaybeUninit::zeroed();
    // SAFETY: zeros are a ready decoder, and `main` runs once.
    let decoder = unsafe { &mut *(&raw mut DECODER).cast::<Decoder>() };
    let (mut tables, mut counts, mut piece) = (Tables::<Fixed<256, 16>>::default(), Counts::default(), [0; 4096]);
    // With code, this would call `isa::decode`, and the instructions would have addresses.
    let mut code = |_, _| None;
    // SAFETY: the piece has that size.
    while let size @ 1.. = unsafe { read(0, piece.as_mut_ptr(), piece.len()) } {
        if decoder.feed(&piece[..size as usize], &mut tables, &mut code, &mut counts).is_err() {
            break;
        }
    }
    let result = decoder.finish(&mut tables, &mut code, &mut counts);
    // SAFETY: the format takes these two.
    unsafe { printf(c"%zu waves, %zu instructions\n".as_ptr(), counts.waves, counts.instructions) };
    result.is_err().into()
}
