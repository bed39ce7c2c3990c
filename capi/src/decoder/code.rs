//! Code as text, from the caller's callback.

use super::abi::{IsaCallback, Status};
use std::ffi::c_void;
use wavetap_core::Generation;
use wavetap_core::isa::Shape;
use wavetap_core::sqtt::{Code, Pc};

/// The longest text of one instruction, in bytes. A longer one counts as no code.
const MAX_TEXT: u64 = 1 << 20;

pub(super) struct Text {
    callback: IsaCallback,
    user: *mut c_void,
    short: [u8; 256],
    long: Vec<u8>,
}

impl Text {
    /// # Safety
    ///
    /// `callback` must keep its contract with `user` for as long as the value lives.
    pub unsafe fn new(callback: IsaCallback, user: *mut c_void) -> Self {
        Self { callback, user, short: [0; 256], long: Vec::new() }
    }
}

impl Code for Text {
    #[inline]
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<Shape> {
        let ask = |buffer: &mut [u8]| {
            let (mut size, mut length) = (0, buffer.len() as u64);
            // SAFETY: `new`'s caller vouches for the callback, and the buffer comes with its length.
            let status = unsafe {
                (self.callback)(buffer.as_mut_ptr().cast(), &raw mut size, &raw mut length, pc.into(), self.user)
            };
            (status, size, length)
        };
        let mut buffer = &mut self.short[..];
        let mut answer = ask(buffer);
        if let (Status::OUT_OF_RESOURCES, _, length @ ..=MAX_TEXT) = answer {
            self.long.try_reserve((length as usize).saturating_sub(self.long.len())).ok()?;
            self.long.resize(length as usize, 0);
            buffer = &mut self.long;
            answer = ask(buffer);
        }
        let (Status::SUCCESS, size, length @ 1..) = answer else { return None };
        Some(Shape::from_text(generation, buffer.get(..length as usize)?, size.try_into().ok()?))
    }
}
