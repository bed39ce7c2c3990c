//! The man pages and shell completions, made from the command line's own description.

use crate::arguments::Arguments;
use crate::failure::Failure;
use clap::CommandFactory;
use clap_complete::{Shell, generate};
use std::fs::create_dir_all;
use std::io;
use std::path::Path;
use wavetap_manifest::write_whole;

/// Where each shell looks, under `share/`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/wavetap"),
    (Shell::Zsh, "zsh/site-functions/_wavetap"),
    (Shell::Fish, "fish/vendor_completions.d/wavetap.fish"),
];

pub fn write(share: &Path) -> Result<u8, Failure> {
    let all = || -> io::Result<()> {
        for (shell, path) in COMPLETIONS {
            let mut script = Vec::new();
            generate(shell, &mut Arguments::command(), "wavetap", &mut script);
            write_whole(&share.join(path), |out| out.write_all(&script))?;
        }
        create_dir_all(share.join("man/man1"))?;
        clap_mangen::generate_to(Arguments::command(), share.join("man/man1"))
    };
    all().map(|()| 0).map_err(|error| format!("cannot write into {}: {error}", share.display()).into())
}
