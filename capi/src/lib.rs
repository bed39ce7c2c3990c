//! wavetap's C interfaces. They convert between C and `wavetap_core`, and decide nothing themselves.
//!
//! The headers are in `include/`. No panic leaves a function here, and running out of memory is a status.

#![allow(unsafe_code)]

pub mod decoder;
