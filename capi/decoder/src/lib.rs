//! Links `wavetap_capi::decoder` as a shared library. `make install` gives the file AMD's name.

pub use wavetap_capi::decoder::*;
