//! Reads AMD's `counter_defs.yaml`.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use wavetap_manifest::{Definition, Source};

/// AMD's has under 1 MiB.
const MAX_SIZE: u64 = 16 << 20;

/// The values at the top, but for ROCm 6's `schema-version`.
#[derive(Default)]
struct File(Vec<(String, Top)>);

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for File {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a mapping of counters")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "schema-version" => _ = map.next_value::<IgnoredAny>()?,
                _ => self.0.push((key, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

/// A value at the top. ROCm 7 has one, with all counters, and ROCm 6 has one for each counter.
#[derive(Deserialize)]
struct Top {
    #[serde(default)]
    counters: Vec<Counter>,
    /// Each key has the names of its GPUs, with slashes between.
    #[serde(default)]
    architectures: BTreeMap<String, Variant>,
    description: Option<String>,
}

#[derive(Deserialize)]
struct Counter {
    name: String,
    description: Option<String>,
    definitions: Vec<Variant>,
}

#[derive(Deserialize)]
struct Variant {
    #[serde(default)]
    architectures: Vec<String>,
    block: Option<String>,
    event: Option<u64>,
    expression: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Definition>, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|it| it.to_string())?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err(format!("it has more than {} MiB; give a counter_defs.yaml", MAX_SIZE >> 20));
    }
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

fn parse(text: &str) -> Result<Vec<Definition>, String> {
    // The size of the file bounds these two. The limits on aliases and nesting stay.
    let budget = serde_saphyr::budget! { max_nodes: usize::MAX, max_events: usize::MAX };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false };
    let File(file) = serde_saphyr::from_str_with_options(text, options).map_err(|it| it.to_string())?;
    let mut all = Vec::new();
    for (name, Top { counters, architectures, description }) in file {
        let variant = |(targets, variant): (String, _)| Variant {
            architectures: targets.split('/').map(String::from).collect(),
            ..variant
        };
        let older = Counter { name, description, definitions: architectures.into_iter().map(variant).collect() };
        for Counter { name, description, definitions } in counters.into_iter().chain([older]) {
            let description = Vec::from_iter(description.unwrap_or_default().split_whitespace()).join(" ");
            for variant in definitions {
                let source = match (variant.block, variant.event, variant.expression) {
                    (Some(block), Some(event), None) => Source::Hardware { block, event },
                    (None, None, Some(expression)) => Source::Derived { expression },
                    _ => return Err(format!("{name} needs either a block and an event, or an expression")),
                };
                all.push(Definition {
                    name: name.clone(),
                    description: description.clone(),
                    targets: variant.architectures,
                    source,
                });
            }
        }
    }
    let is_word = |name: &str| {
        name.starts_with(|it: char| !it.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    match all.iter().find(|it| !is_word(&it.name)) {
        Some(odd) => Err(format!("{:?} cannot be a counter's name; use letters, digits and underscores", odd.name)),
        None if all.is_empty() => {
            Err("it defines no counter; give a counter_defs.yaml, as ROCm has in share/rocprofiler-sdk".into())
        }
        None => Ok(all),
    }
}
