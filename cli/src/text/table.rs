//! Numbers, places and tables, for a terminal.

use super::visible;
use indicatif::HumanCount;
use std::io::{self, Write};
use wavetap_analysis::code::FRAME_SEPARATOR;

/// The columns that prose is folded at.
const WIDTH: usize = 116;

pub fn cycles(count: i64) -> String {
    format!("{}{}", if count < 0 { "-" } else { "" }, HumanCount(count.unsigned_abs()))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Text of at most this many letters.
pub fn cut(text: &str, width: usize) -> String {
    let text = visible(text);
    if text.chars().count() <= width { text } else { text.chars().take(width - 3).chain("...".chars()).collect() }
}

/// The innermost and the outermost frame, without their folders.
pub fn short_source(source: &str) -> String {
    let frames: Vec<_> = source.split(FRAME_SEPARATOR).map(|frame| frame.rsplit('/').next().unwrap_or(frame)).collect();
    visible(&match frames[..] {
        [innermost, _, .., outermost] => format!("{innermost} -> ... -> {outermost}"),
        _ => frames.join(FRAME_SEPARATOR),
    })
}

/// A bar for each value, from zero to the largest.
pub fn sparkline(values: &[f64]) -> String {
    let most = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    values
        .iter()
        .map(|value| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][((value / most * 7.0).round() as usize).min(7)])
        .collect()
}

/// Writes text after a label, folded and indented under its own start.
pub fn paragraph(label: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    let indent = " ".repeat(label.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(label).subsequent_indent(&indent).break_words(false);
    writeln!(out, "{}", textwrap::fill(&visible(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
}

/// Writes nothing if there are no rows. The first `numbers` columns are aligned to the right.
pub fn table<const N: usize>(
    heading: [&str; N],
    numbers: usize,
    mut rows: Vec<[String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    rows.insert(0, heading.map(String::from));
    // The last column needs no padding, and a width has to fit 16 bits.
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().filter(|_| column + 1 < N);
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    writeln!(out)?;
    rows.iter().try_for_each(|row| {
        let cell = |(column, (cell, width))| {
            if column < numbers { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        writeln!(out, "{}", row.iter().zip(widths).enumerate().map(cell).collect::<String>().trim_end())
    })
}
