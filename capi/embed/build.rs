//! Names the shared library, and makes an undefined symbol a link error.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs,-soname,libwavetap.so.0");
}
