//! ROCTx's marking functions. It is preloaded, so each call also goes on to the program's own ROCTx library.

#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_regions::backend::{Kind, MAX_STARTED, Request};

/// Calls the function of the same name in the next library, if there is one.
macro_rules! pass_on {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty) => {{
        type Next = Option<unsafe extern "C" fn($($type),*) -> $result>;
        // SAFETY: the function has this type.
        static NEXT: LazyLock<Next> = LazyLock::new(|| unsafe {
            std::mem::transmute::<*mut c_void, Next>(libc::dlsym(libc::RTLD_NEXT, $name.as_ptr()))
        });
        // SAFETY: the program's arguments are passed on.
        NEXT.map(|next| unsafe { next($($argument),*) })
    }};
}

/// For each of our open ranges, the next library's id.
static THEIR_IDS: [AtomicU64; MAX_STARTED] = [const { AtomicU64::new(0) }; MAX_STARTED];

fn their_id(ours: u64) -> &'static AtomicU64 {
    &THEIR_IDS[ours as usize % MAX_STARTED]
}

/// A name that is null is refused, and not passed on.
macro_rules! named {
    ($kind:expr, $name:ident $(, $refused:expr)?) => {{
        if $name.is_null() {
            return $($refused)?;
        }
        // SAFETY: the program vouches for its name.
        Request::named($kind, unsafe { CStr::from_ptr($name) }.to_bytes(), &[]).send()
    }};
}

fn result(ours: Option<u64>, theirs: Option<c_int>) -> c_int {
    ours.map(|level| level as c_int).or(theirs).unwrap_or(-1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn roctxMarkA(name: *const c_char) {
    named!(Kind::Mark, name);
    pass_on!(c"roctxMarkA"(name: *const c_char) -> ());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn roctxRangePushA(name: *const c_char) -> c_int {
    result(named!(Kind::Nest, name, -1), pass_on!(c"roctxRangePushA"(name: *const c_char) -> c_int))
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangePop() -> c_int {
    result(Request::numbered(Kind::Unnest, 0).send(), pass_on!(c"roctxRangePop"() -> c_int))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn roctxRangeStartA(name: *const c_char) -> u64 {
    let Some(id) = named!(Kind::Start, name, 0) else { return 0 };
    their_id(id).store(pass_on!(c"roctxRangeStartA"(name: *const c_char) -> u64).unwrap_or(0), Relaxed);
    id
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangeStop(id: u64) {
    let theirs = their_id(id).load(Relaxed);
    Request::numbered(Kind::Stop, id).send().and_then(|_| pass_on!(c"roctxRangeStop"(theirs: u64) -> ()));
}

#[unsafe(no_mangle)]
extern "C" fn roctxProfilerPause(thread: u64) -> c_int {
    result(Request::numbered(Kind::Pause, thread).send(), pass_on!(c"roctxProfilerPause"(thread: u64) -> c_int))
}

#[unsafe(no_mangle)]
extern "C" fn roctxProfilerResume(thread: u64) -> c_int {
    result(Request::numbered(Kind::Resume, thread).send(), pass_on!(c"roctxProfilerResume"(thread: u64) -> c_int))
}

#[unsafe(no_mangle)]
extern "C" fn roctxGetThreadId(out: Option<&mut u64>) -> c_int {
    // SAFETY: it takes no argument.
    out.map(|out| *out = unsafe { libc::gettid() } as u64).map_or(-1, |()| 0)
}
