//! Makes an undefined symbol a link error.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
}
