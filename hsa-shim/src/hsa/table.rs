//! The layout of the runtime's function tables. Since ROCm 6.0 they have only grown at the end.

use super::{CreateQueue, GetInfo, Handle, Interceptor, NOT_INITIALIZED, QueueHead, Status};
use crate::Error;
use parking_lot::RwLock;
use std::ffi::{c_char, c_void};
use wavetap_core::aql::Signal;

/// The start of each table. Its slots follow.
#[repr(C)]
pub struct Header {
    major: u32,
    /// The table's size in bytes.
    size: u32,
    step_and_reserved: [u32; 2],
}

/// The major version of the core and AMD tables from ROCm 6.0 on.
const MAJOR: u32 = 2;
const CORE: usize = 0;
const AMD: usize = 1;

/// A function's table, and its place there.
#[derive(Clone, Copy)]
pub struct Slot(usize, usize);

impl Slot {
    /// A slot of the core table.
    pub const fn core(index: usize) -> Self {
        Self(CORE, index)
    }

    /// # Safety
    ///
    /// `root` must be the runtime's root table.
    pub unsafe fn locate(self, root: *mut Header) -> Result<*mut *const c_void, Error> {
        let slot = |table: *mut Header, index: usize, majors: std::ops::RangeInclusive<u32>| {
            // SAFETY: a table that is not null begins with a header.
            let Some(&Header { major, size, .. }) = (unsafe { table.as_ref() }) else {
                return Err(Error::OldRuntime("without a function table".into()));
            };
            let described = |age| format!("{age}, with a function table of version {major} and {size} bytes");
            let offset = size_of::<Header>() + index * size_of::<usize>();
            if major > *majors.end() {
                return Err(Error::NewRuntime(described("too new")));
            }
            if major < *majors.start() || offset + size_of::<usize>() > size as usize {
                return Err(Error::OldRuntime(described("too old")));
            }
            Ok(table.wrapping_byte_add(offset).cast::<*const c_void>())
        };
        // The root's major version rises whenever a table is added, and its first two stay.
        let table = slot(root, self.0, MAJOR..=u32::MAX)?;
        // SAFETY: the slot lies within the root.
        slot(unsafe { table.read() }.cast_mut().cast(), self.1, MAJOR..=MAJOR)
    }
}

macro_rules! functions {
    ($($table:ident $index:literal $name:ident: $type:ty;)+) => {
        /// The functions as they were before any of ours took their slots.
        pub struct Functions { $(pub $name: $type,)+ }

        #[allow(non_upper_case_globals, dead_code)]
        impl Slot { $(pub const $name: Self = Self($table, $index);)+ }

        impl Functions {
            unsafe fn read(root: *mut Header) -> Result<Self, Error> {
                Ok(Self { $(
                    // SAFETY: the slot is within its table, whose version says that it has this type.
                    $name: unsafe { Slot::$name.locate(root)?.cast::<Option<$type>>().read() }
                        .ok_or_else(|| Error::OldRuntime(concat!("without ", stringify!($name)).into()))?,
                )+ })
            }
        }
    };
}

type Gather = extern "C" fn(Handle, &mut Vec<Handle>) -> Status;
pub type GatherOwned = extern "C" fn(Handle, Handle, &mut Vec<Handle>) -> Status;

functions! {
    CORE 0 init: unsafe extern "C" fn() -> Status;
    CORE 1 shut_down: unsafe extern "C" fn() -> Status;
    CORE 2 system_info: unsafe extern "C" fn(u32, &mut u64) -> Status;
    CORE 5 iterate_agents: unsafe extern "C" fn(Gather, &mut Vec<Handle>) -> Status;
    CORE 6 agent_info: GetInfo;
    CORE 7 create_queue: CreateQueue;
    CORE 9 destroy_queue: unsafe extern "C" fn(*mut QueueHead) -> Status;
    CORE 35 copy: unsafe extern "C" fn(*mut u8, u64, usize) -> Status;
    CORE 37 create_signal: unsafe extern "C" fn(i64, u32, *const Handle, &mut Signal) -> Status;
    CORE 38 destroy_signal: unsafe extern "C" fn(Signal) -> Status;
    CORE 42 store_signal: unsafe extern "C" fn(Signal, i64);
    CORE 44 wait_signal: unsafe extern "C" fn(Signal, u32, i64, u64, u32) -> i64;
    CORE 84 destroy_executable: unsafe extern "C" fn(Handle) -> Status;
    CORE 86 freeze_executable: unsafe extern "C" fn(Handle, *const c_char) -> Status;
    CORE 93 symbol_info: GetInfo;
    CORE 94 iterate_symbols: unsafe extern "C" fn(Handle, GatherOwned, &mut Vec<Handle>) -> Status;
    CORE 98 extension_table: unsafe extern "C" fn(u16, u16, usize, *mut c_void) -> Status;
    CORE 120 load_code: unsafe extern "C" fn(Handle, Handle, Handle, *const c_char, *mut Handle) -> Status;
    AMD 2 time_dispatches: unsafe extern "C" fn(*mut QueueHead, i32) -> Status;
    AMD 4 dispatch_time: unsafe extern "C" fn(Handle, Signal, &mut [u64; 2]) -> Status;
    AMD 11 pool_info: GetInfo;
    AMD 12 iterate_pools: unsafe extern "C" fn(Handle, Gather, &mut Vec<Handle>) -> Status;
    AMD 13 allocate: unsafe extern "C" fn(Handle, usize, u32, &mut u64) -> Status;
    AMD 14 free: unsafe extern "C" fn(u64) -> Status;
    AMD 19 allow_access: unsafe extern "C" fn(u32, &Handle, *const u32, u64) -> Status;
    AMD 24 fill: unsafe extern "C" fn(u64, u32, usize) -> Status;
    AMD 37 create_intercepted_queue: CreateQueue;
    AMD 38 add_interceptor: unsafe extern "C" fn(*mut QueueHead, Interceptor, *mut c_void) -> Status;
}

/// The functions of one run of the runtime, from its start to its shutdown.
pub struct Api {
    /// For the program's own calls, during which the runtime is alive.
    pub next: Functions,
    is_alive: RwLock<bool>,
    /// The rate of the clock that waits are measured with.
    pub hertz: u64,
}

impl Api {
    /// # Safety
    ///
    /// `root` must be the root table of a runtime that is starting.
    pub unsafe fn new(root: *mut Header) -> Result<Self, Error> {
        const TIMESTAMP_FREQUENCY: u32 = 3;
        // SAFETY: the caller vouches for the table.
        let (next, mut hertz) = (unsafe { Functions::read(root) }?, 0);
        // SAFETY: the attribute is a 64-bit number.
        super::check("hsa_system_get_info", unsafe { (next.system_info)(TIMESTAMP_FREQUENCY, &mut hertz) })?;
        Ok(Self { next, is_alive: RwLock::new(true), hertz })
    }

    /// Makes a call of our own, unless the runtime is gone. It cannot go during the call, which must not nest.
    pub fn call<T>(&self, call: impl FnOnce(&Functions) -> T) -> Option<T> {
        let is_alive = self.is_alive.read();
        is_alive.then(|| call(&self.next))
    }

    pub fn checked(&self, function: &'static str, call: impl FnOnce(&Functions) -> Status) -> Result<(), Error> {
        super::check(function, self.call(call).unwrap_or(NOT_INITIALIZED))
    }

    /// Waits for the calls that are under way, and turns later ones away.
    pub fn end(&self) {
        *self.is_alive.write() = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The refusal of tables with these versions and sizes.
    fn refusal(root: u64, core: (u64, u64), amd: (u64, u64)) -> String {
        let table = |(major, size): (u64, u64)| [vec![size << 32 | major, 0], vec![1; size as usize / 8 - 2]].concat();
        let (core, amd) = (table(core), table(amd));
        let mut root = [48 << 32 | root, 0, core.as_ptr() as u64, amd.as_ptr() as u64, 0, 0];
        // SAFETY: each table is as large as it says, and no function is called.
        unsafe { Functions::read(root.as_mut_ptr().cast()) }.err().map_or(String::new(), |error| error.to_string())
    }

    #[test]
    fn tables_are_checked_by_version_and_size() {
        assert_eq!(refusal(2, (2, 1016), (2, 552)), "");
        assert_eq!(refusal(4, (2, 2000), (2, 900)), "");
        assert!(refusal(1, (1, 1016), (1, 400)).contains("use ROCm 6.0 or later"));
        assert!(refusal(2, (2, 1016), (1, 552)).contains("too old"));
        assert!(refusal(3, (2, 1016), (2, 320)).contains("320 bytes"));
        assert!(refusal(3, (3, 1016), (2, 552)).contains("use a newer wavetap"));
    }
}
