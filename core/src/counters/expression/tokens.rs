//! Splits an expression into words: names, numbers and single characters.

use super::{Error, Fault};

/// The rest of one text.
pub(super) struct Tokens<'a> {
    rest: &'a str,
    within: Option<&'a str>,
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '.')
}

/// Reads a decimal number, because `f64`'s own parser can panic. It is exact up to 15 digits and an exponent of 22.
pub(super) fn number(word: &str) -> Option<f64> {
    let (mut letters, mut mantissa, mut decimals, mut digits) = (word.chars(), 0.0, None::<i32>, false);
    let exponent = loop {
        match letters.next() {
            Some(digit @ '0'..='9') => {
                mantissa = mantissa * 10.0 + f64::from(digit as u8 & 15);
                (decimals, digits) = (decimals.map(|count| count.saturating_add(1)), true);
            }
            Some('.') if decimals.is_none() => decimals = Some(0),
            Some('e' | 'E') => break letters.as_str().parse::<i16>().ok()?,
            Some(_) => return None,
            None => break 0,
        }
    };
    let exponent = i32::from(exponent).saturating_sub(decimals.unwrap_or(0));
    let scale = (0..exponent.unsigned_abs().min(400)).fold(1.0, |scale, _| scale * 10.0);
    Some(if exponent < 0 { mantissa / scale } else { mantissa * scale })
        .filter(|number: &f64| digits && number.is_finite())
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, within: Option<&'a str>) -> Self {
        Self { rest: text, within }
    }

    /// The next word, which is empty at the end.
    pub fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|letter| letter != '\n').trim_start();
        }
        let (text, mut previous) = (self.rest, ' ');
        let ends = |&(at, letter): &(usize, char)| {
            let is_exponent = matches!((core::mem::replace(&mut previous, letter), letter), ('e' | 'E', '+' | '-'));
            let is_plain = letter.is_ascii_alphanumeric() || letter == '_';
            at > 0 && !(is_name(text) && is_plain || is_number(text) && (is_plain || is_exponent || letter == '.'))
        };
        text.char_indices().find(ends).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
    }

    pub fn take(&mut self) -> &'a str {
        let word = self.peek();
        self.rest = self.rest.get(word.len()..).unwrap_or_default();
        word
    }

    /// Takes the next word if it is this one.
    pub fn accept(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && self.take() == wanted
    }

    /// `quoted` is the one character that must come, between backticks.
    pub fn expect(&mut self, quoted: &'static str) -> Result<(), Error<'a>> {
        let word = self.take();
        (Some(word) == quoted.get(1..2)).then_some(()).ok_or(self.error(Fault::Expected(quoted), word))
    }

    /// Takes a word that `read` knows.
    pub fn keyword<T>(&mut self, wanted: &'static str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, Error<'a>> {
        let word = self.take();
        read(word).ok_or(self.error(Fault::Expected(wanted), word))
    }

    pub fn error(&self, fault: Fault, word: &'a str) -> Error<'a> {
        Error { fault, word, within: self.within }
    }
}
