//! The one function by which the marking libraries reach the recorder.
//!
//! A program keeps its own copy of this crate and meets any later recorder, so the layouts here only grow.

use crate::Annotation;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

/// The variable in which wavetap gives a program the path of the recorder's library.
pub const VARIABLE: &CStr = c"WAVETAP_RECORDER";

/// What is asked. The results are 0 where nothing else is said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// Opens a region, and gives its id.
    Push,
    /// Ends this thread's innermost region that was pushed with the name.
    Pop,
    /// Ends this thread's region whose id is the number.
    PopId,
    /// Opens a region that ends by its place, and gives how many such were open.
    Nest,
    /// Ends this thread's innermost of those, and gives how many stay open.
    Unnest,
    /// Opens a region that any thread may end, and gives its id.
    Start,
    /// Ends the one of those whose id is the number.
    Stop,
    /// Counts a step of progress.
    Progress,
    /// Notes an instant.
    Mark,
    /// Records this thread if the number is 1, and not if it is 0. Gives the former state.
    GateThread,
    /// The same, also for the threads that are created from now on.
    GateLater,
    /// Stops the thread whose id is the number, or all if that is 0.
    Pause,
    /// Undoes that.
    Resume,
}

/// One call.
#[repr(C)]
pub struct Request<'a> {
    /// What is asked.
    pub kind: Kind,
    /// Its meaning depends on the kind.
    pub number: u64,
    name: Span<u8>,
    annotations: Span<Annotation<'a>>,
}

#[repr(C)]
struct Span<T>(*const T, usize);

/// The type of the recorder's `wavetap_mark`. It gives [`REFUSED`] or a result.
pub type Function = extern "C" fn(&Request) -> u64;

/// The most regions of [`Kind::Start`] that are open at once. Their ids differ modulo this.
pub const MAX_STARTED: usize = 1 << 16;

/// The request is past a limit, or ends no open region.
pub const REFUSED: u64 = u64::MAX;

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

fn library() -> Option<*const c_char> {
    // SAFETY: the name ends in a zero.
    Some(unsafe { secure_getenv(VARIABLE.as_ptr()) }).filter(|path| !path.is_null())
}

/// Whether wavetap started this program. It loads nothing.
pub fn is_offered() -> bool {
    library().is_some()
}

static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
    // SAFETY: the library is the recorder, which stays loaded, and its function has this type.
    unsafe {
        let library = Some(libc::dlopen(library()?, libc::RTLD_NOW)).filter(|it| !it.is_null())?;
        std::mem::transmute::<*mut c_void, Option<Function>>(libc::dlsym(library, c"wavetap_mark".as_ptr()))
    }
});

impl<'a> Request<'a> {
    /// One with a name.
    #[inline]
    pub fn named(kind: Kind, name: &'a [u8], annotations: &'a [Annotation<'a>]) -> Self {
        Self {
            kind,
            number: 0,
            name: Span(name.as_ptr(), name.len()),
            annotations: Span(annotations.as_ptr(), annotations.len()),
        }
    }

    /// One with a number.
    #[inline]
    pub fn numbered(kind: Kind, number: u64) -> Self {
        Self { number, ..Self::named(kind, &[], &[]) }
    }

    /// Its name.
    pub fn name(&self) -> &'a [u8] {
        // SAFETY: it was such a slice.
        unsafe { std::slice::from_raw_parts(self.name.0, self.name.1) }
    }

    /// Its annotations.
    pub fn annotations(&self) -> &'a [Annotation<'a>] {
        // SAFETY: it was such a slice.
        unsafe { std::slice::from_raw_parts(self.annotations.0, self.annotations.1) }
    }

    /// Gives the recorder's result, if there is a recorder and it does not refuse.
    #[inline]
    pub fn send(&self) -> Option<u64> {
        FUNCTION.map(|function| function(self)).filter(|&result| result != REFUSED)
    }
}
