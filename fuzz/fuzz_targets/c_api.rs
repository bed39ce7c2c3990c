//! Any bytes as a trace and as code, through the entry points of AMD's interface and of `wavetap.h`.

#![no_main]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use wavetap::decoder::*;
use wavetap::records::wavetap_pc;
use wavetap_capi::decoder::Handle;
use wavetap_capi::decoder::abi::Status;
use wavetap_tests::{Assembly, c_client, elf};

fn amds(trace: &[u8], last: usize) {
    let (handle, (first, second)) = (Handle::create(), trace.split_at(trace.len() / 2));
    if c_client::scan(handle, 0, first).is_ok() {
        c_client::scan(handle, 1, second).unwrap();
        let (before, part) = handle.chunks().unwrap().cut(1, second, last % second.len()..second.len()).unwrap();
        c_client::scan(handle, 0, &[&before, part].concat()).unwrap();
    }
    _ = handle.load(2, 0, trace, drop);
    handle.load(1, 0, &elf::code_object(["gfx942", "gfx1201"][last % 2], "k", second), drop).unwrap();
    let text = Assembly::new(&wavetap_fuzz::TEXTS.join(";"));
    for dump in [c_client::dump_handle(handle, trace), c_client::dump(c_client::PARSE, &[trace], &text)] {
        assert_ne!(dump.status, Status::ERROR, "it panicked");
    }
    handle.destroy().unwrap();
}

unsafe extern "C" fn code(user: *mut c_void, pc: wavetap_pc, bytes: *mut *const u8) -> usize {
    // SAFETY: `ours` passes its trace, and the decoder a place to write to.
    unsafe {
        let trace = *user.cast::<&[u8]>();
        let rest = &trace[pc.address as usize % trace.len()..];
        bytes.write(rest.as_ptr());
        rest.len()
    }
}

/// The tables are small, so that they run out.
fn ours(mut trace: &[u8], last: usize) {
    let (sites, objects, gpu) = (last, last % 3, [c"gfx942", c"gfx1030", c"gfx1100", c"gfx1201", c"gfx1250"][last % 5]);
    let (pieces, size) = (trace.chunks(1 + 9 * last), wavetap_decoder_size(sites, objects));
    let (mut memory, mut decoder) = (Vec::<u8>::with_capacity(size), MaybeUninit::uninit());
    // SAFETY: null callbacks are allowed. The memory has that size, and it and the trace outlive the decoder.
    unsafe {
        let callbacks = wavetap_callbacks { user: (&raw mut trace).cast(), code: Some(code), ..std::mem::zeroed() };
        let start = memory.as_mut_ptr().cast();
        let status =
            wavetap_decoder_init(start, size, sites, objects, gpu.as_ptr(), Some(&callbacks), Some(&mut decoder));
        assert!(status == wavetap::wavetap_status::Ok);
        for piece in pieces {
            wavetap_decoder_feed(decoder.assume_init().as_mut(), piece.as_ptr().cast(), piece.len());
        }
        wavetap_decoder_finish(decoder.assume_init().as_mut());
    }
}

libfuzzer_sys::fuzz_target!(|trace: &[u8]| {
    let Some(&last) = trace.last() else { return };
    amds(trace, last.into());
    ours(trace, last.into());
});
