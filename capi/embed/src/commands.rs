//! Buffers of PM4 commands, and the AQL packets that run them.

use crate::{given, list_mut, status, target, wavetap_status};
use core::ffi::c_char;
use core::mem::MaybeUninit;
use wavetap_core::Generation;
use wavetap_core::aql::{Packet, Signal};
use wavetap_core::pm4::{self, Commands, Gpu, IndirectBuffer};
use wavetap_core::sqtt::Announcement;

/// A command that does nothing. A buffer that is full of it may be run to any length.
pub const WAVETAP_NOP: u32 = 0xffff_1000;
const _: () = assert!(WAVETAP_NOP == pm4::NOP);

/// What the commands for a GPU depend on.
#[repr(C)]
pub struct wavetap_gpu {
    /// Such as "gfx942".
    pub name: *const c_char,
    /// Its compute dies (XCCs), the shader engines of all of them, and the shader arrays of each engine.
    pub dies: u8,
    pub engines: u8,
    pub arrays: u8,
    pub cus: u16,
}

/// A buffer that commands are appended to. Start it with a length of 0.
///
/// The length also grows past the capacity, with WAVETAP_STATUS_NO_ROOM, so an empty buffer measures commands.
#[repr(C)]
pub struct wavetap_commands {
    pub gpu: *const wavetap_gpu,
    pub words: *mut u32,
    pub capacity: usize,
    pub length: usize,
    /// Where the GPU sees the words.
    pub address: u64,
}

/// An AQL packet, as it lies in a queue.
#[repr(C)]
pub struct wavetap_packet {
    pub words: [u64; 8],
}

impl wavetap_gpu {
    pub(crate) unsafe fn get(this: *const Self) -> Result<Gpu, wavetap_status> {
        // SAFETY: the caller vouches for it.
        let &Self { name, dies, engines, arrays, cus } = given(unsafe { this.as_ref() })?;
        // SAFETY: as above.
        let gpu = Gpu { target: unsafe { target(name) }?, dies, engines, arrays, cus };
        Ok(gpu.check().map(|()| gpu)?)
    }
}

impl wavetap_commands {
    unsafe fn generation(&self) -> Result<Generation, wavetap_status> {
        // SAFETY: the caller vouches for it.
        Ok(unsafe { wavetap_gpu::get(self.gpu) }?.target.generation())
    }

    pub(crate) unsafe fn append(
        this: Option<&mut Self>,
        write: impl FnOnce(&mut Commands),
    ) -> Result<(), wavetap_status> {
        let this = given(this)?;
        // SAFETY: the caller vouches for it.
        let (generation, words) = unsafe { (this.generation()?, list_mut(this.words, this.capacity)?) };
        let mut commands = Commands::new(generation, words.get_mut(this.length..).unwrap_or_default());
        write(&mut commands);
        this.length = this.length.saturating_add(commands.length());
        (this.length <= this.capacity).then_some(()).ok_or(wavetap_status::NoRoom)
    }

    pub(crate) unsafe fn buffer(&self) -> Result<IndirectBuffer, wavetap_status> {
        (self.length <= self.capacity).then_some(()).ok_or(wavetap_status::NoRoom)?;
        // SAFETY: the caller vouches for it.
        Ok(IndirectBuffer::new(unsafe { self.generation() }?, self.address, self.length)?)
    }
}

/// Lets traces and counters see the kernels of the queue that runs this. It must come before the first start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_enable_queue(commands: Option<&mut wavetap_commands>) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { wavetap_commands::append(commands, |it| _ = it.enable_queue()) })
}

/// Tells a running trace of a code object that was loaded before it. Its ELF address 0 lies at the address, and its
/// id is not 0. Without this, the decoder gives absolute addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_announce(
    id: u64,
    address: u64,
    size: u64,
    commands: Option<&mut wavetap_commands>,
) -> wavetap_status {
    let load = Announcement::Load { id, address, size, is_early: true };
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { wavetap_commands::append(commands, |it| _ = it.announce(load)) })
}

/// The packet that runs the commands once those before it are done, and then lowers an HSA signal unless that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_commands_packet(
    commands: Option<&wavetap_commands>,
    signal: u64,
    out: Option<&mut MaybeUninit<wavetap_packet>>,
) -> wavetap_status {
    status(|| {
        // SAFETY: the caller keeps the header's contracts.
        let packet = Packet::pm4(unsafe { given(commands)?.buffer() }?).in_order().completing(Signal(signal));
        given(out).map(|out| _ = out.write(wavetap_packet { words: packet.0 }))
    })
}
