//! Decoding.

use crate::arena::{Arena, InArena, Lists};
use crate::records::{wavetap_instruction, wavetap_pc, wavetap_record, wavetap_span, wavetap_wave};
use crate::{given, list, status, target, wavetap_status};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{
    Amendment, Code, Decoder, Instruction, Pc, Record, RecordSink, Sink, Site, Span, Tables, Wave,
};
use wavetap_core::{Generation, Target, isa};

/// Where a decoder gets code, and gives its results. Any callback may be null. What one is given is valid only during
/// the call. The pieces of waves that run together are interleaved.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_callbacks {
    pub user: *mut c_void,
    /// Points *bytes at the machine code from pc on, and returns how many bytes there are, or 0. They must stay until
    /// the next callback. Each address is asked for once, also over many traces.
    pub code: Option<unsafe extern "C" fn(user: *mut c_void, pc: wavetap_pc, bytes: *mut *const u8) -> usize>,
    pub record: Option<unsafe extern "C" fn(user: *mut c_void, record: *const wavetap_record)>,
    pub begin: Option<unsafe extern "C" fn(user: *mut c_void, wave: *const wavetap_wave)>,
    pub instructions: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            wave: *const wavetap_wave,
            list: *const wavetap_instruction,
            count: usize,
        ),
    >,
    pub states: Option<
        unsafe extern "C" fn(user: *mut c_void, wave: *const wavetap_wave, list: *const wavetap_span, count: usize),
    >,
    /// gfx9 has replayed the wave's instruction with this index, which was already given. Both its duration and its
    /// stall have grown by the added cycles.
    pub amend: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            wave: *const wavetap_wave,
            index: u64,
            instruction: *const wavetap_instruction,
            added: i64,
        ),
    >,
    pub end: Option<unsafe extern "C" fn(user: *mut c_void, wave: *const wavetap_wave)>,
}

/// Decodes one shader engine's traces of one program, one after another.
pub struct wavetap_decoder {
    decoder: *mut Decoder,
    tables: Tables<InArena>,
    output: Output,
    target: Target,
}

struct Output {
    callbacks: wavetap_callbacks,
    /// The table of sites as it was last seen, for amendments. It points into the arena, where that only grows.
    sites: (*const Site, usize),
}

struct Input(wavetap_callbacks, Target);

const _: () = assert!(SLOTS == 40, "the header says so");

impl Code for Input {
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<isa::Shape> {
        let (code, mut start) = (self.0.code.filter(|_| self.1.generation() == generation)?, core::ptr::null());
        // SAFETY: the caller of `wavetap_decoder_init` vouches for the callback, and that for its bytes.
        let bytes = unsafe {
            let count = code(self.0.user, pc.into(), &raw mut start);
            list(start, count.min(isa::MAX_SIZE)).ok()?
        };
        Some(isa::decode(self.1, bytes)?.shape)
    }
}

/// Calls a callback if it is there.
macro_rules! call {
    ($output:expr, $name:ident($($argument:expr),+)) => {
        if let Some(callback) = $output.callbacks.$name {
            // SAFETY: the caller of `wavetap_decoder_init` vouches for it, and the arguments outlive the call.
            unsafe { callback($output.callbacks.user, $($argument),+) }
        }
    };
}

/// Converts items a few at a time, on the stack.
#[inline]
fn converted<A, B>(items: &[A], convert: impl Fn(&A) -> B, mut give: impl FnMut(*const B, usize)) {
    let mut room = [const { MaybeUninit::uninit() }; 64];
    for some in items.chunks(64) {
        room.iter_mut().zip(some).for_each(|(place, item)| _ = place.write(convert(item)));
        give(room.as_ptr().cast(), some.len());
    }
}

impl RecordSink for Output {
    fn record(&mut self, record: Record) {
        call!(self, record(&record.into()));
    }
}

impl Sink for Output {
    fn begin(&mut self, wave: &Wave) {
        call!(self, begin(&wave.into()));
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        self.sites = (self.sites.0.with_addr(sites.as_ptr().addr()), sites.len());
        let convert = |it: &_| wavetap_instruction::new(it, sites);
        converted(instructions, convert, |list, count| call!(self, instructions(&wave.into(), list, count)));
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) {
        let convert = |it: &Span| wavetap_span { state: it.state as u32, duration: it.duration.0 };
        converted(states, convert, |list, count| call!(self, states(&wave.into(), list, count)));
    }

    fn amend(&mut self, wave: &Wave, Amendment { index, instruction, added }: Amendment) {
        // SAFETY: the wave's instructions came with that table, earlier in this trace.
        let sites = unsafe { list(self.sites.0, self.sites.1) }.unwrap_or_default();
        call!(self, amend(&wave.into(), index, &wavetap_instruction::new(&instruction, sites), added.0));
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        call!(self, end(&wave.into()));
    }
}

fn lay_out(arena: &mut Arena, sites: usize, objects: usize) -> (*mut wavetap_decoder, *mut Decoder, Tables<InArena>) {
    (arena.take(1), arena.take(1), Tables::supplied(&mut Lists { arena, sites, objects }))
}

/// The bytes of a decoder with room for so many distinct instructions that ran or follow one that did, and so many
/// code objects. What does not fit is reported as a loss.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_decoder_size(instructions: usize, code_objects: usize) -> usize {
    Arena::measure(|arena| lay_out(arena, instructions, code_objects))
}

/// Makes a decoder in the memory, for code of a GPU such as "gfx942". It copies the callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_decoder_init(
    memory: *mut c_void,
    size: usize,
    instructions: usize,
    code_objects: usize,
    gpu_name: *const c_char,
    callbacks: Option<&wavetap_callbacks>,
    out: Option<&mut MaybeUninit<*mut wavetap_decoder>>,
) -> wavetap_status {
    // SAFETY: the caller vouches for the name and the memory, which is large enough. Zeros are a ready `Decoder`.
    status(|| unsafe {
        let (target, output, out) =
            (target(gpu_name)?, Output { callbacks: *given(callbacks)?, sites: (memory.cast(), 0) }, given(out)?);
        let mut arena = Arena::new(memory, size, wavetap_decoder_size(instructions, code_objects))?;
        let (this, decoder, tables) = lay_out(&mut arena, instructions, code_objects);
        decoder.write_bytes(0, 1);
        this.write(wavetap_decoder { decoder, tables, output, target });
        out.write(this);
        Ok(())
    })
}

impl wavetap_decoder {
    fn run(&mut self, bytes: Option<&[u8]>) -> Result<(), wavetap_status> {
        // SAFETY: it is this one's own, in the same memory.
        let (decoder, code) = (unsafe { &mut *self.decoder }, &mut Input(self.output.callbacks, self.target));
        Ok(match bytes {
            Some(bytes) => decoder.feed(bytes, &mut self.tables, code, &mut self.output),
            None => decoder.finish(&mut self.tables, code, &mut self.output),
        }?)
    }
}

/// Takes the next piece of a trace. The results are the same wherever it is split. Only its header can fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_decoder_feed(
    decoder: Option<&mut wavetap_decoder>,
    bytes: *const c_void,
    size: usize,
) -> wavetap_status {
    // SAFETY: the caller vouches for the bytes.
    status(|| given(decoder)?.run(Some(unsafe { list(bytes.cast(), size) }?)))
}

/// Ends the trace, gives all that was held back, and makes the decoder ready for another. Call it after a failure too.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_decoder_finish(decoder: Option<&mut wavetap_decoder>) -> wavetap_status {
    status(|| given(decoder)?.run(None))
}
