//! Long JSON lists, written as they come.

use crate::export::files::Spool;
use std::io::{self, Write};
use std::path::PathBuf;

/// The items of a list, without its brackets.
#[derive(Default)]
pub struct List {
    pub spool: Spool,
    pub count: u64,
}

impl List {
    pub fn new(path: PathBuf) -> Self {
        Self { spool: Spool::new(path), count: 0 }
    }

    pub fn restart(&mut self, path: PathBuf) {
        self.spool.restart(path);
        self.count = 0;
    }

    #[inline(always)]
    fn next(&mut self) -> &mut Vec<u8> {
        if self.count > 0 {
            self.spool.bytes.push(b',');
        }
        self.count += 1;
        &mut self.spool.bytes
    }

    /// Adds a list of numbers.
    #[inline(always)]
    pub fn row<const N: usize>(&mut self, numbers: [i64; N]) -> io::Result<()> {
        let out = self.next();
        for (at, number) in numbers.into_iter().enumerate() {
            let mark = if at == 0 { b'[' } else { b',' };
            match number {
                0..10 => out.extend_from_slice(&[mark, b'0' + number as u8]),
                _ => {
                    out.push(mark);
                    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                }
            }
        }
        out.push(b']');
        self.spool.ease()
    }

    pub fn item(&mut self, item: &impl serde::Serialize) -> io::Result<()> {
        serde_json::to_writer(self.next(), item)?;
        self.spool.ease()
    }

    /// Moves it to `out` as the value of `key`.
    pub fn pour(&mut self, key: &str, out: &mut impl Write) -> io::Result<()> {
        write!(out, "\"{key}\":[")?;
        self.count = 0;
        self.spool.pour(out).and_then(|()| out.write_all(b"]"))
    }
}
