//! libc's functions that open files and control devices.
//!
//! The variadic ones are defined with their optional argument, which Linux passes in the same register.

use crate::kfd::memory;
use crate::{MACHINE, drm, kfd};
use libc::{DIR, FILE, c_char, c_int, c_uint, c_ulong, c_void};
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;
use wavetap_sim::sysfs::REPLACED;

/// libc's own function of this name and type.
macro_rules! next {
    ($name:ident: $type:ty) => {{
        static NEXT: LazyLock<$type> = LazyLock::new(|| {
            let name = concat!(stringify!($name), "\0");
            // SAFETY: libc has this function, with this type.
            unsafe { std::mem::transmute::<*mut c_void, $type>(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast())) }
        });
        *NEXT
    }};
}

unsafe fn text<'a>(path: *const c_char) -> &'a [u8] {
    // SAFETY: a path that is not null is a C string.
    if path.is_null() { &[] } else { unsafe { CStr::from_ptr(path) }.to_bytes() }
}

/// The simulator's own file for a path under `/sys`.
fn replacement(path: &[u8]) -> Option<CString> {
    let rest = path.strip_prefix(b"/sys/")?;
    let rest = rest.strip_prefix(b"class/kfd").map_or(rest.to_vec(), |rest| [b"devices/virtual/kfd", rest].concat());
    REPLACED.iter().find(|folder| rest.starts_with(folder.as_bytes()))?;
    CString::new([MACHINE.sysfs.as_os_str().as_bytes(), b"/", &rest].concat()).ok()
}

fn device(path: &[u8]) -> Option<c_int> {
    match path.strip_prefix(b"/dev/dri/renderD") {
        Some(minor) => Some(drm::drmOpenRender(str::from_utf8(minor).ok()?.parse().ok()?)),
        None => (path == b"/dev/kfd").then(|| memory::open(0)),
    }
}

macro_rules! redirected {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, unless $device:ident)?;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(path: *const c_char, $($argument: $type),*) -> $result {
            // SAFETY: the caller keeps libc's contract.
            let name = unsafe { text(path) };
            $(if let Some(descriptor) = $device(name) {
                return descriptor;
            })?
            let next = next!($name: unsafe extern "C" fn(*const c_char, $($type),*) -> $result);
            // SAFETY: as above.
            unsafe { next(replacement(name).as_deref().map_or(path, CStr::as_ptr), $($argument),*) }
        }
    )+};
}

redirected! {
    open(flags: c_int, mode: c_uint) -> c_int, unless device;
    open64(flags: c_int, mode: c_uint) -> c_int, unless device;
    fopen(mode: *const c_char) -> *mut FILE;
    fopen64(mode: *const c_char) -> *mut FILE;
    opendir() -> *mut DIR;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let [number, family, ..] = request.to_le_bytes();
    // SAFETY: the caller gives the argument that the request names.
    let result = unsafe {
        match (family, matches!(family, b'K' | b'd').then(|| memory::device_of(descriptor)).flatten()) {
            (b'K', Some(0)) => kfd::control(number, argument),
            (b'd', Some(minor)) => drm::control(minor, number, argument),
            _ => {
                return next!(ioctl: unsafe extern "C" fn(c_int, c_ulong, *mut c_void) -> c_int)(
                    descriptor, request, argument,
                );
            }
        }
    };
    result.map_or_else(fail_with, |()| 0)
}

pub fn fail_with(error: c_int) -> c_int {
    // SAFETY: it is this thread's errno.
    unsafe { *libc::__errno_location() = error };
    -1
}
