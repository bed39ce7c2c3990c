//! The HSA runtime closes its tools when it shuts down, and our threads and exit handler outlive that.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
