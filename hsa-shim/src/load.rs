//! The ways in which the runtime's function table reaches us.

use crate::hsa::{Status, check};
use crate::{Error, Table, contain, hooks};
use libloading::Library;
use parking_lot::Mutex;
use std::ffi::c_void;
use std::fs::File;
use std::io::Write;
use std::os::fd::IntoRawFd;
use std::path::PathBuf;

const RUNTIME: &str = "libhsa-runtime64.so.1";
const RELAY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/relay.so"));

/// Makes a `cdylib` a tool of the HSA runtime, which `HSA_TOOLS_LIB` or rocprofiler-register can load.
///
/// The function is called with the [`Table`] each time that the runtime starts, and should install it. Link the
/// library with `-Wl,-z,nodelete`, because the runtime closes its tools when it shuts down.
#[macro_export]
macro_rules! export_tool {
    ($function:expr) => {
        #[allow(unsafe_code)]
        const _: () = {
            use ::std::ffi::{CStr, c_char, c_int, c_void};

            #[unsafe(no_mangle)]
            unsafe extern "C" fn OnLoad(root: *mut c_void, _: u64, _: u64, _: *const c_void) -> bool {
                // SAFETY: the runtime gives its table.
                let (function, table): (fn($crate::Table), _) = ($function, unsafe { $crate::Table::new(root) });
                $crate::contain(|| function(table));
                true
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn rocprofiler_set_api_table(
                name: *const c_char,
                _: u64,
                _: u64,
                tables: *const *mut c_void,
                count: u64,
            ) -> c_int {
                // SAFETY: rocprofiler-register gives a library's name, and that many of its tables.
                unsafe {
                    if !name.is_null() && !tables.is_null() && count > 0 && CStr::from_ptr(name) == c"hsa" {
                        OnLoad(*tables, 0, 0, ::std::ptr::null());
                    }
                }
                0
            }
        };
    };
}

static OUTCOME: Mutex<Option<Result<(), Error>>> = Mutex::new(None);

unsafe extern "C" fn receive(root: *mut c_void) {
    // SAFETY: the relay passes on what the runtime gave it.
    *OUTCOME.lock() = contain(|| unsafe { Table::new(root) }.install());
}

/// Starts the HSA runtime with wavetap in it, for a program that is its own profiler. It must come before the
/// program's first `hsa_init` or HIP call. The runtime then stays until the process ends.
pub fn load() -> Result<(), Error> {
    static LOADING: Mutex<Option<Result<(), Error>>> = Mutex::new(None);
    let start = || {
        if hooks::is_installed() {
            return Ok(());
        }
        let runtime = open_runtime()?;
        load_relay().map_err(|error| Error::NoRuntime(format!("its relay: {error}")))?;
        // SAFETY: the function has this type.
        let init = unsafe { runtime.get::<unsafe extern "C" fn() -> Status>("hsa_init") };
        // SAFETY: it takes no argument.
        let status = unsafe { init.map_err(|error| Error::NoRuntime(error.to_string()))?() };
        std::mem::forget(runtime);
        check("hsa_init", status).and_then(|()| OUTCOME.lock().take().unwrap_or(Err(Error::NotFirst)))
    };
    LOADING.lock().get_or_insert_with(start).clone()
}

/// Where ROCm is installed.
pub(crate) fn rocm() -> PathBuf {
    std::env::var_os("ROCM_PATH").map_or("/opt/rocm".into(), PathBuf::from)
}

/// The runtime that the program has or would find, or else ROCm's.
fn open_runtime() -> Result<Library, Error> {
    let rocm = rocm().join("lib").join(RUNTIME);
    // SAFETY: the runtime does nothing when it is loaded.
    let opened = unsafe { Library::new(RUNTIME).or_else(|_| Library::new(&rocm)) };
    opened.map_err(|_| {
        Error::NoRuntime(format!("{RUNTIME} is not on the library path, and {} does not open", rocm.display()))
    })
}

fn load_relay() -> Result<(), Box<dyn std::error::Error>> {
    let mut file = File::from(rustix::fs::memfd_create("wavetap-relay", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.write_all(RELAY)?;
    // SAFETY: the relay is ours, and its variable has this type. It and its file stay for good.
    unsafe {
        let relay = Library::new(format!("/proc/self/fd/{}", file.into_raw_fd()))?;
        **relay.get::<*mut unsafe extern "C" fn(*mut c_void)>("WAVETAP_RECEIVER")? = receive;
        std::mem::forget(relay);
    }
    Ok(())
}
