//! The HSA runtime's functions, taken from the table that it gives to tools.

mod memory;
mod signal;
mod table;

pub use memory::{Memory, Pools};
pub use signal::OwnedSignal;
pub use table::{Api, Functions, Header, Slot};

use crate::Error;
use std::ffi::c_void;
use wavetap_core::aql::Packet;

pub type Status = u32;
pub const SUCCESS: Status = 0;
pub const FAILURE: Status = 0x1000;
pub const INVALID_ARGUMENT: Status = 0x1001;
pub const OUT_OF_RESOURCES: Status = 0x1008;
pub const NOT_INITIALIZED: Status = 0x100b;

/// An agent, an executable, a symbol, a memory pool, or the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Handle(pub u64);

/// The start of `hsa_queue_t`.
#[repr(C)]
pub struct QueueHead {
    kind_features_base_and_doorbell: [u64; 3],
    pub size: u32,
    reserved: u32,
    pub id: u64,
}

/// Puts packets into the queue that the GPU reads.
pub type Writer = unsafe extern "C" fn(*const Packet, u64);
/// Takes packets, their count, the index of the first, its own data, and the writer to call once.
pub type Interceptor = unsafe extern "C" fn(*const Packet, u64, u64, *mut c_void, Writer);
pub type GetInfo = unsafe extern "C" fn(Handle, u32, *mut c_void) -> Status;
pub type CreateQueue =
    unsafe extern "C" fn(Handle, u32, u32, *const c_void, *mut c_void, u32, u32, *mut *mut QueueHead) -> Status;

pub fn check(function: &'static str, status: Status) -> Result<(), Error> {
    if status == SUCCESS { Ok(()) } else { Err(Error::Call { function, status }) }
}

/// Reads an attribute.
///
/// # Safety
///
/// The handle must be valid for `get`, and the attribute no larger than `T`, for which any bytes are valid.
pub unsafe fn info<T: Default>(get: GetInfo, handle: Handle, attribute: u32) -> Option<T> {
    let mut value = T::default();
    // SAFETY: the caller vouches for it.
    (unsafe { get(handle, attribute, (&raw mut value).cast()) } == SUCCESS).then_some(value)
}

/// The callback of the runtime's iterations, which adds each handle to a list.
pub extern "C" fn gather(handle: Handle, list: &mut Vec<Handle>) -> Status {
    list.push(handle);
    SUCCESS
}

/// The same, for iterations that also name the owner.
pub extern "C" fn gather_owned(_owner: Handle, handle: Handle, list: &mut Vec<Handle>) -> Status {
    gather(handle, list)
}
