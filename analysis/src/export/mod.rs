//! Writes a profile in formats that other tools read.

pub mod csv;

use crate::Error;
use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Writes a file under another name and then renames it, so that no failure leaves half of it or harms an older one.
fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let attempt = || {
        let folder = path.parent().unwrap_or(".".as_ref());
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        let mut buffered = BufWriter::new(file.as_file_mut());
        write(&mut buffered).and_then(|()| buffered.flush())?;
        drop(buffered);
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|source| Error::Write { path: path.to_owned(), source })
}
