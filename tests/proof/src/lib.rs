//! A library with no allocator, whose panic handler calls a function that does not exist.
//! It links only if the optimiser has removed every path from the decoder to a panic.

#![no_std]

use core::hint::black_box;
use wavetap_core::isa::{self, Shape};
use wavetap_core::sqtt::{Amendment, Decoder, Instruction, Pc, Record, RecordSink, Sink, Site, Span, Tables, Wave};
use wavetap_core::storage::Fixed;
use wavetap_core::{Generation, Target};

#[link(name = "c")]
unsafe extern "C" {
    safe fn core_can_panic() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core_can_panic()
}

struct Opaque;

impl RecordSink for Opaque {
    fn record(&mut self, record: Record) {
        black_box(record);
    }
}

impl Sink for Opaque {
    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        black_box((wave, instructions, sites));
    }

    fn states(&mut self, _: &Wave, states: &[Span]) {
        black_box(states);
    }

    fn amend(&mut self, _: &Wave, amendment: Amendment) {
        black_box(amendment);
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        black_box(wave);
    }
}

#[unsafe(no_mangle)]
fn decode(decoder: &mut Decoder, tables: &mut Tables<Fixed<4096, 16>>, bytes: &[u8], target: Target) -> bool {
    if cfg!(feature = "planted-fault") {
        black_box(bytes[7]);
    }
    let mut code = |generation: Generation, pc: Pc| match black_box(pc).code_object {
        0 => isa::decode(target, black_box(bytes)).map(|decoded| decoded.shape),
        size => Some(Shape::from_text(generation, black_box(bytes), size as u32)),
    };
    decoder.decode(&bytes, tables, &mut code, &mut Opaque).is_ok()
        && decoder.feed(bytes, tables, &mut code, &mut Opaque).is_ok()
        && decoder.finish(tables, &mut code, &mut Opaque).is_ok()
}
