//! The HSA runtime closes its tools when it shuts down, and its table still leads into this one.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete,-soname,librocprofiler-sdk-attach.so.1");
}
