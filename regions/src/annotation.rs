//! Named values beside a region or a step of progress.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

/// A borrowed name and value, laid out as `rocprofsys_annotation_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Annotation<'a> {
    name: *const c_char,
    kind: usize,
    value: *const c_void,
    borrowed: PhantomData<&'a ()>,
}

/// What an annotation holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Value<'a> {
    None,
    Text(&'a CStr),
    Address(usize),
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

/// A type of number that an annotation can hold.
///
/// # Safety
///
/// `KIND` must be the C interface's code for the type.
pub unsafe trait Number {
    #[doc(hidden)]
    const KIND: usize;
}

const NONE: usize = 0;
const TEXT: usize = 1;
const ADDRESS: usize = 6;

macro_rules! numbers {
    ($($kind:literal $type:ident $variant:ident),+) => {
        // SAFETY: `read_number` has the same list.
        $(unsafe impl Number for $type { const KIND: usize = $kind; })+

        unsafe fn read_number(kind: usize, value: *const c_void) -> Option<Value<'static>> {
            match kind {
                // SAFETY: the caller vouches that the kind says what is there.
                $($kind => Some(Value::$variant(unsafe { value.cast::<$type>().read_unaligned() } as _)),)+
                _ => None,
            }
        }
    };
}

numbers! {
    2 usize Unsigned, 3 i64 Signed, 4 u64 Unsigned, 5 f64 Double, 7 i32 Signed, 8 u32 Unsigned, 9 f32 Single,
    10 i16 Signed, 11 u16 Unsigned
}

impl<'a> Annotation<'a> {
    /// One with a number.
    pub fn number<N: Number>(name: &'a CStr, value: &'a N) -> Self {
        Self { name: name.as_ptr(), kind: N::KIND, value: std::ptr::from_ref(value).cast(), borrowed: PhantomData }
    }

    /// One with text.
    pub fn text(name: &'a CStr, value: &'a CStr) -> Self {
        Self { name: name.as_ptr(), kind: TEXT, value: value.as_ptr().cast(), borrowed: PhantomData }
    }

    /// Its name and value, unless C gave it no name or an unknown type.
    pub fn get(&self) -> Option<(&'a CStr, Value<'a>)> {
        // SAFETY: the constructors, or the C caller, vouch for the pointers and the kind.
        unsafe {
            let value = match self.kind {
                ADDRESS => Value::Address(self.value.addr()),
                _ if self.kind == NONE || self.value.is_null() => Value::None,
                TEXT => Value::Text(CStr::from_ptr(self.value.cast())),
                kind => read_number(kind, self.value)?,
            };
            (!self.name.is_null()).then(|| (CStr::from_ptr(self.name), value))
        }
    }
}
