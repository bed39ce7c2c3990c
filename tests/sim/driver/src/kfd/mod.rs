//! The ioctls of `/dev/kfd`. They are told apart by number, because their arguments grow between releases.

pub mod events;
pub mod memory;

use crate::gpu::{self, Ring};
use crate::{MACHINE, nanoseconds, ticks};
use std::ffi::{c_int, c_void};
use wavetap_sim::gpu_id;

#[repr(C)]
struct NewQueue {
    ring: u64,
    write_index: u64,
    read_index: u64,
    doorbell_offset: u64,
    ring_size: u32,
    gpu_id: u32,
    kind: u32,
    share_and_priority: [u32; 2],
    id: u32,
}

#[repr(C)]
struct NewEvent {
    page_offset: u64,
    trigger: u32,
    kind: u32,
    resets: u32,
    node: u32,
    id: u32,
    slot: u32,
}

#[repr(C)]
struct NewMemory {
    address: u64,
    size: u64,
    handle: u64,
    offset: u64,
    gpu_id: u32,
    flags: u32,
}

#[repr(C)]
struct Mapping {
    handle: u64,
    gpu_ids: *const u32,
    count: u32,
    done: u32,
}

#[repr(C)]
struct Wait {
    events: *mut events::Wanted,
    count: u32,
    needs_all: u32,
    milliseconds: u32,
    result: u32,
}

#[repr(C)]
struct Apertures(*mut [u64; 7], u32);

fn gpu_of(id: u32) -> Result<usize, c_int> {
    (0..MACHINE.gpus.len()).find(|&gpu| gpu_id(gpu) == id).ok_or(libc::EINVAL)
}

/// # Safety
///
/// `argument` must be what the kernel's ioctl of this number takes.
pub unsafe fn control(number: u8, argument: *mut c_void) -> Result<(), c_int> {
    macro_rules! argument {
        ($type:ty) => {
            // SAFETY: the caller vouches for it.
            unsafe { &mut *argument.cast::<$type>() }
        };
    }
    match number {
        0x01 => *argument!([u32; 2]) = [1, 14],
        0x02 => create_queue(argument!(NewQueue))?,
        0x03 => gpu::hardware().destroy_queue(*argument!(u32)),
        0x05 => *argument!([u64; 4]) = [ticks(), nanoseconds(), nanoseconds(), 1_000_000_000],
        0x08 => {
            let new = argument!(NewEvent);
            let id = events::create(new.resets != 0)?;
            (new.page_offset, new.trigger, new.id, new.slot) = (1 << 39, id, id, id);
        }
        0x09 => events::destroy(*argument!(u32)),
        0x0a => events::raise(*argument!(u32)),
        0x0b => events::reset(*argument!(u32)),
        0x0c => {
            let wait = argument!(Wait);
            // SAFETY: as above.
            let wanted = unsafe { std::slice::from_raw_parts_mut(wait.events, wait.count as usize) };
            wait.result = (!events::wait(wanted, wait.milliseconds)?).into();
        }
        0x14 => {
            let Apertures(list, count) = argument!(Apertures);
            for gpu in 0..MACHINE.gpus.len().min(*count as usize) {
                let [lds, scratch] = [1 << 48, 2 << 48];
                let ranges =
                    [lds, lds + 0xffff_ffff, scratch, scratch + 0xffff_ffff, 4096, (1 << 47) - 1, gpu_id(gpu).into()];
                // SAFETY: as above.
                unsafe { list.add(gpu).write(ranges) };
            }
            *count = MACHINE.gpus.len() as u32;
        }
        0x16 => {
            let new = argument!(NewMemory);
            new.offset = gpu::hardware().memory.allocate(new.address, new.size, new.offset, new.flags)?;
            new.handle = new.address;
        }
        0x17 => gpu::hardware().memory.free(*argument!(u64))?,
        0x18 | 0x19 => {
            let mapping = argument!(Mapping);
            // SAFETY: as above.
            let ids = unsafe { std::slice::from_raw_parts(mapping.gpu_ids, mapping.count as usize) };
            let gpus = ids.iter().try_fold(0, |gpus, &id| gpu_of(id).map(|gpu| gpus | 1 << gpu))?;
            gpu::hardware().memory.set_mapped(mapping.handle, gpus, number == 0x18)?;
            mapping.done = mapping.count;
        }
        0x23 => *argument!(u64) = 32 << 30,
        // The memory policy, a queue's update, scratch, the trap handler, the address space and the CU mask.
        0x04 | 0x07 | 0x11 | 0x13 | 0x15 | 0x1a => {}
        _ => return Err(libc::EINVAL),
    }
    Ok(())
}

fn create_queue(new: &mut NewQueue) -> Result<(), c_int> {
    const AQL: u32 = 2;
    let ring =
        Ring { base: new.ring, size: new.ring_size.into(), read_index: new.read_index, write_index: new.write_index };
    (new.id, new.doorbell_offset) = gpu::hardware().create_queue(gpu_of(new.gpu_id)?, ring, new.kind == AQL)?;
    Ok(())
}
