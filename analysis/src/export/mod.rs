//! Writes a profile in formats that other tools read.

pub mod csv;

use crate::Error;
use std::io::{self, Write};
use std::path::Path;

fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    wavetap_manifest::write_whole(path, write).map_err(|source| Error::Write { path: path.to_owned(), source })
}
