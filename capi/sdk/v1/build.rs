//! Gives the library AMD's soname, and keeps it loaded when the HSA runtime closes its tools.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,librocprofiler-sdk.so.1,-z,nodelete");
}
