//! `rocprofsys_user_*`. Each call goes through a table of callbacks, which starts with wavetap's if it is recording.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use wavetap_regions::Annotation;
use wavetap_regions::backend::{self, Kind, Request};

const SUCCESS: c_int = 0;
const NO_BINDING: c_int = 1;
const BAD_VALUE: c_int = 2;
const INVALID_CATEGORY: c_int = 3;
const INTERNAL: c_int = 4;

const UNION: c_int = 0;
const REPLACE: c_int = 1;
const INTERSECT: c_int = 2;

#[repr(C)]
struct Callbacks([*mut (); 10]);

/// A call reads only its own entry, so it takes no lock.
static TABLE: [AtomicPtr<()>; 10] = [const { AtomicPtr::new(std::ptr::null_mut()) }; 10];
static CHANGING: Mutex<()> = Mutex::new(());

/// Declares each function with its place in the table, and wavetap's callback for it.
macro_rules! functions {
    ($($place:literal $function:ident($($name:ident $(, $argument:ident: $type:ty)*)?) => $ours:expr;)+) => {
        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $function($($name: *const c_char $(, $argument: $type)*)?) -> c_int {
            type Callback = unsafe extern "C" fn($($name: *const c_char $(, $type)*)?) -> c_int;
            // SAFETY: the table's entry is null or has this type, and the caller vouches for the arguments.
            unsafe {
                match std::mem::transmute::<*mut (), Option<Callback>>(TABLE[$place].load(Acquire)) {
                    None => NO_BINDING,
                    $(_ if $name.is_null() => BAD_VALUE,)?
                    Some(callback) => if callback($($name $(, $argument)*)?) == 0 { SUCCESS } else { INTERNAL },
                }
            }
        })+

        extern "C" fn install_ours() {
            if backend::is_offered() {
                $(TABLE[$place].store({
                    unsafe extern "C" fn ours($($name: *const c_char $(, $argument: $type)*)?) -> c_int {
                        // SAFETY: the caller vouches for the arguments.
                        #[allow(unused_unsafe)]
                        unsafe { $ours }.is_none().into()
                    }
                    ours as *mut ()
                }, Release);)+
            }
        }
    };
}

functions! {
    0 rocprofsys_user_start_trace() => Request::numbered(Kind::GateLater, 1).send();
    1 rocprofsys_user_stop_trace() => Request::numbered(Kind::GateLater, 0).send();
    2 rocprofsys_user_start_thread_trace() => Request::numbered(Kind::GateThread, 1).send();
    3 rocprofsys_user_stop_thread_trace() => Request::numbered(Kind::GateThread, 0).send();
    4 rocprofsys_user_push_region(name) => send(Kind::Push, name, std::ptr::null(), 0);
    5 rocprofsys_user_pop_region(name) => send(Kind::Pop, name, std::ptr::null(), 0);
    6 rocprofsys_user_progress(name) => send(Kind::Progress, name, std::ptr::null(), 0);
    7 rocprofsys_user_push_annotated_region(name, list: *const Annotation, count: usize) =>
        send(Kind::Push, name, list, count);
    8 rocprofsys_user_pop_annotated_region(name, list: *const Annotation, count: usize) =>
        send(Kind::Pop, name, list, count);
    9 rocprofsys_user_annotated_progress(name, list: *const Annotation, count: usize) =>
        send(Kind::Progress, name, list, count);
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = install_ours;

unsafe fn send(kind: Kind, name: *const c_char, list: *const Annotation, count: usize) -> Option<u64> {
    if name.is_null() || (list.is_null() && count > 0) {
        return None;
    }
    // SAFETY: the caller vouches for both.
    let (name, list) =
        unsafe { (CStr::from_ptr(name), if count == 0 { &[] } else { std::slice::from_raw_parts(list, count) }) };
    Request::named(kind, name.to_bytes(), list).send()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofsys_user_configure(mode: c_int, new: Callbacks, former: *mut Callbacks) -> c_int {
    let _changing = CHANGING.lock();
    let old = TABLE.each_ref().map(|entry| entry.load(Acquire));
    if !former.is_null() {
        // SAFETY: the caller vouches for it. It is written first, so that a new callback can rely on it.
        unsafe { former.write(Callbacks(old)) };
    }
    for (entry, (old, new)) in TABLE.iter().zip(old.into_iter().zip(new.0)) {
        let merged = match mode {
            UNION if new.is_null() => old,
            INTERSECT if new != old => std::ptr::null_mut(),
            UNION | REPLACE | INTERSECT => new,
            _ => return INVALID_CATEGORY,
        };
        entry.store(merged, Release);
    }
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofsys_user_get_callbacks(out: *mut Callbacks) -> c_int {
    if out.is_null() {
        return BAD_VALUE;
    }
    // SAFETY: the caller vouches for it. A union with nothing changes nothing.
    unsafe { rocprofsys_user_configure(UNION, Callbacks([std::ptr::null_mut(); 10]), out) }
}

#[unsafe(no_mangle)]
extern "C" fn rocprofsys_user_error_string(code: c_int) -> *const c_char {
    let text = match code {
        SUCCESS => c"success",
        NO_BINDING => c"no callback is set; start the program with `wavetap record` or `wavetap run`",
        BAD_VALUE => c"a name or another pointer is null",
        INVALID_CATEGORY => c"the mode is none of union, replace and intersect",
        INTERNAL => {
            c"the callback failed; wavetap's does if no region of that name is open on the thread, or past a limit"
        }
        _ => c"no such error code",
    };
    text.as_ptr()
}
