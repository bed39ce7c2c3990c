//! Gives the library the soname of AMD's, so that programs linked to either run with the other.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,librocprof-sys-user.so.1");
}
