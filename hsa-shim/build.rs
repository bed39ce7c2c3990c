//! Builds `relay/relay.rs`, which `load.rs` carries inside a program.

use std::env::{var, var_os};
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=relay/relay.rs");
    let mut rustc = Command::new(var_os("RUSTC").unwrap());
    rustc.args(["relay/relay.rs", "--crate-type=cdylib", "--edition=2024", "-O", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc
        .args(["--target", &var("TARGET").unwrap(), "-o"])
        .arg(Path::new(&var_os("OUT_DIR").unwrap()).join("relay.so"));
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().is_ok_and(|status| status.success()), "cannot build the relay");
}
