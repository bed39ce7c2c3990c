//! The part of AMD's rocprofiler-sdk that wavetap implements, as `include/wavetap/compat/` declares it.
//! It converts between C and `wavetap_hsa`. Not yet run on hardware.
//!
//! Functions that are the same in both versions of the SDK are exported here. The crates in `v0/` and `v1/` add the
//! others, and link the two libraries.

#![allow(unsafe_code, missing_docs, clippy::missing_safety_doc)]

mod agents;
mod buffer;
mod code_objects;
mod context;
mod correlation;
pub mod counters;
mod decode;
pub mod startup;
mod status;
pub mod thread_trace;
mod tool;

pub use status::Status;
pub use wavetap_hsa;

use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_void};

/// A version of the SDK's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    V0,
    V1,
}

/// Exports C functions whose bodies give a `Result<(), Status>`. No panic leaves them.
///
/// A reference among the arguments must be an `Option`, since C may pass null. An `unsafe` function relies on its
/// caller to keep the header's contract.
#[macro_export]
macro_rules! export {
    () => {};
    (fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block $($rest:tt)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> $crate::Status {
            $crate::Status::of(|| $body)
        }
        $crate::export!($($rest)*);
    };
    (unsafe fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block $($rest:tt)*) => {
        #[unsafe(no_mangle)]
        #[allow(clippy::macro_metavars_in_unsafe, reason = "the caller writes `unsafe fn`")]
        unsafe extern "C" fn $name($($argument: $type),*) -> $crate::Status {
            // SAFETY: the caller keeps the header's contract.
            $crate::Status::of(|| unsafe { $body })
        }
        $crate::export!($($rest)*);
    };
}

/// Exports the functions that both versions have, but that must know which they are.
#[macro_export]
macro_rules! export_sdk {
    ($abi:expr) => {
        $crate::wavetap_hsa::export_tool!(|table| $crate::startup::runtime_starts($abi, table));

        /// Makes a runtime without rocprofiler-register load the library, if the program is linked to it.
        #[unsafe(no_mangle)]
        static HSA_AMD_TOOL_PRIORITY: u32 = 25;

        $crate::export! {
            unsafe fn rocprofiler_force_configure(configure: Option<$crate::startup::Configure>) {
                $crate::startup::start($abi, Some(configure.ok_or($crate::Status::INVALID_ARGUMENT)?))
            }

            fn rocprofiler_get_version(major: Option<&mut u32>, minor: Option<&mut u32>, patch: Option<&mut u32>) {
                [major, minor, patch].into_iter().zip($abi.version()).for_each(|(out, part)| _ = $crate::put(out, part));
                Ok(())
            }
        }
    };
}

impl Abi {
    pub const fn version(self) -> [u32; 3] {
        match self {
            Self::V0 => [0, 6, 0],
            Self::V1 => [1, 0, 0],
        }
    }
}

/// A tool's own pointer, which is only ever given back.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Opaque(*mut c_void);

// SAFETY: the headers say that callbacks come on any thread.
unsafe impl Send for Opaque {}
// SAFETY: as above.
unsafe impl Sync for Opaque {}

/// Sets an output argument.
pub fn put<T>(out: Option<&mut T>, value: T) -> Result<(), Status> {
    out.map(|out| *out = value).ok_or(Status::INVALID_ARGUMENT)
}

/// An array argument, which may be null only if it is empty.
pub unsafe fn list<'a, T>(items: *const T, count: usize) -> Result<&'a [T], Status> {
    match (count, items.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(Status::INVALID_ARGUMENT),
        // SAFETY: the caller vouches for the array.
        (_, false) => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// A C string that stays for good, because tools keep the pointers that they are given.
fn lasting(text: &str) -> *const c_char {
    static TEXTS: Mutex<BTreeSet<&'static CStr>> = Mutex::new(BTreeSet::new());
    let (text, mut texts) = (CString::new(text).unwrap_or_default(), TEXTS.lock());
    let kept = texts.get(text.as_c_str()).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    texts.insert(kept);
    kept.as_ptr()
}

fn thread_id() -> u64 {
    wavetap_hsa::thread_id().into()
}

export! {
    fn rocprofiler_get_thread_id(out: Option<&mut u64>) {
        put(out, thread_id())
    }

    fn rocprofiler_get_timestamp(out: Option<&mut u64>) {
        put(out, wavetap_hsa::now())
    }
}
