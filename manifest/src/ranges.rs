//! Sets of numbers, as people type them.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A set of numbers, such as `1,3-5,10-`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ranges(
    /// The first and last of each run, in order and with gaps between them. There is at least one.
    Vec<(u64, u64)>,
);

impl Ranges {
    /// Every number.
    pub fn all() -> Self {
        Self(vec![(0, u64::MAX)])
    }

    /// One number.
    pub fn one(number: u64) -> Self {
        Self(vec![(number, number)])
    }

    /// Whether it has this number.
    pub fn contains(&self, number: u64) -> bool {
        self.0.get(self.0.partition_point(|run| run.1 < number)).is_some_and(|run| run.0 <= number)
    }

    /// Its lowest number.
    pub fn first(&self) -> u64 {
        self.0[0].0
    }

    /// Its highest number.
    pub fn last(&self) -> u64 {
        self.0[self.0.len() - 1].1
    }
}

impl FromStr for Ranges {
    type Err = String;

    /// Also reads `all`, and the brackets and spaces of rocprofv3's ranges.
    fn from_str(text: &str) -> Result<Self, String> {
        let run = |run: &str| {
            let number = |text: &str| text.trim().parse::<u64>().ok();
            let ends = match run.split_once(['-', '–']) {
                None if run.eq_ignore_ascii_case("all") => Some((0, u64::MAX)),
                None => number(run).zip(number(run)),
                Some((first, "")) => number(first).zip(Some(u64::MAX)),
                Some((first, last)) => number(first).zip(number(last)),
            };
            ends.filter(|(first, last)| first <= last)
                .ok_or(format!("{run:?} is no rising range; write one such as 1,3-5,10- or all"))
        };
        let parts = text
            .split(',')
            .map(|part| part.trim_matches(|letter: char| letter.is_whitespace() || "[]".contains(letter)));
        let mut runs = parts.map(run).collect::<Result<Vec<_>, _>>()?;
        runs.sort();
        runs.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1.saturating_add(1);
            earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
            touches
        });
        Ok(Self(runs))
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |&run: &(u64, u64)| match run {
            (0, u64::MAX) => "all".into(),
            (first, u64::MAX) => format!("{first}-"),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(run)).join(","))
    }
}

impl TryFrom<String> for Ranges {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Ranges> for String {
    fn from(ranges: Ranges) -> Self {
        ranges.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_people_type_them() {
        for (typed, clean) in
            [("3", "3"), (" [1, 2, [5 - 8]] ", "1-2,5-8"), ("10-,2–4,3,12", "2-4,10-"), ("ALL", "all")]
        {
            assert_eq!(typed.parse::<Ranges>().unwrap().to_string(), clean);
        }
        for typed in ["", "1,,2", "5-3", "-3", "1 2", "first", "1.5"] {
            assert!(typed.parse::<Ranges>().unwrap_err().contains("such as"), "{typed}");
        }
        let ranges: Ranges = "2,4-5".parse().unwrap();
        assert_eq!(Vec::from_iter((0..9).filter(|&number| ranges.contains(number))), [2, 4, 5]);
    }
}
