//! The counters that are known, and what each name means on one GPU.

use super::{Counter, builtin, yaml};
use crate::{Agent, Error, Streamed};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use wavetap_core::counters::expression::{Expression, Meaning, Step};
use wavetap_core::counters::{Block, Event};
use wavetap_core::pm4::Gpu;
use wavetap_core::{Generation, Processor};
use wavetap_manifest::{Definition, Source};

/// The most steps of one counter, with all that it is derived from.
const MAX_STEPS: usize = 4096;

/// Definitions of counters, for any number of GPUs.
#[derive(Clone, Debug)]
pub struct Definitions {
    /// The file that they were read from, if any.
    pub path: Option<PathBuf>,
    all: Vec<Definition>,
}

/// The definitions for one GPU.
pub struct Catalogue<'a> {
    target: String,
    /// By name.
    pub definitions: BTreeMap<&'a str, &'a Definition>,
    /// Whether they are the built-in ones.
    pub is_built_in: bool,
    gpu: Option<(&'a Agent, Gpu)>,
}

impl Definitions {
    /// These definitions. The built-in ones serve the GPUs that they do not name.
    pub fn new(all: Vec<Definition>) -> Self {
        Self { path: None, all }
    }

    /// Reads a `counter_defs.yaml`, in the layout of ROCm 7 or of ROCm 6.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let all = yaml::read(path).map_err(|reason| Error::Definitions { path: path.display().to_string(), reason })?;
        Ok(Self { path: Some(path.to_owned()), all })
    }

    /// The file in `ROCPROFILER_METRICS_PATH`, else ROCm's own if it is installed, else none.
    pub fn installed() -> Result<Self, Error> {
        const NAME: &str = "counter_defs.yaml";
        let named = std::env::var_os("ROCPROFILER_METRICS_PATH")
            .filter(|it| !it.is_empty())
            .map(|it| Path::new(&it).join(NAME));
        let rocms = Some(crate::load::rocm().join("share/rocprofiler-sdk").join(NAME)).filter(|path| path.exists());
        named.or(rocms).map_or(Ok(Self::new(Vec::new())), |path| Self::read(&path))
    }

    /// Those for a processor. An RDNA one that they do not name gets its generation's.
    pub fn catalogue(&self, target: &str) -> Catalogue<'_> {
        let generation =
            Processor::from_name(target).map(|it| it.target.generation()).filter(|&it| it != Generation::Gfx9);
        let names = [Some(target.to_owned()), generation.map(|it| it.to_string())];
        let sources = [(&self.all, false), (&*builtin::DEFINITIONS, true)];
        let found = sources
            .into_iter()
            .flat_map(|source| names.iter().flatten().map(move |name| (source, name)))
            .find_map(|((all, is_built_in), name)| {
                let own =
                    BTreeMap::from_iter(all.iter().filter(|it| it.targets.contains(name)).map(|it| (&*it.name, it)));
                (!own.is_empty()).then_some((own, is_built_in))
            });
        let (definitions, is_built_in) = found.unwrap_or_default();
        Catalogue { target: target.into(), definitions, is_built_in, gpu: None }
    }

    /// Those for a GPU of this machine, which can be compiled.
    pub fn of<'a>(&'a self, agent: &'a Agent) -> Result<Catalogue<'a>, Error> {
        Ok(Catalogue { gpu: Some((agent, agent.geometry()?)), ..self.catalogue(&agent.name) })
    }

    /// A counter that is to be streamed into a trace, for these SIMDs.
    pub fn streamed(&self, agent: &Agent, name: &str, simds: u8) -> Result<Streamed, Error> {
        let catalogue = self.of(agent)?;
        catalogue.compile(name)?;
        match (catalogue.meaning(name), agent.geometry()?.target.generation()) {
            (Some(Meaning::Event(Event { block: Block::Sq, number, .. })), Generation::Gfx9) => {
                Ok(Streamed { event: number, simds })
            }
            _ => Err(catalogue.fault(
                name,
                "only gfx9's hardware counters of the block SQ can be streamed; read it with --counters".into(),
            )),
        }
    }
}

impl<'a> Catalogue<'a> {
    fn meaning(&self, name: &str) -> Option<Meaning<'a>> {
        match self.definitions.get(name).map(|definition| &definition.source) {
            Some(Source::Derived { expression }) => Some(Meaning::Expression(expression)),
            Some(Source::Hardware { block, event }) => {
                let number = u16::try_from(*event).unwrap_or(u16::MAX);
                Some(Meaning::Event(Event { block: Block::from_name(block)?, number, accumulate: None }))
            }
            None => self.gpu?.0.constant(name).map(|number| Meaning::Constant(number as f64)),
        }
    }

    fn fault(&self, name: &str, reason: String) -> Error {
        Error::FaultyCounter { target: self.target.clone(), name: name.into(), reason }
    }

    /// Compiles a counter, if this is the catalogue of a GPU of this machine.
    pub fn compile(&self, name: &str) -> Result<Counter, Error> {
        self.compile_noting(name, |_| {})
    }

    fn compile_noting(&self, name: &str, used: impl Fn(&'a Definition)) -> Result<Counter, Error> {
        let (Some(definition), Some((_, gpu))) = (self.definitions.get(name), self.gpu) else {
            return Err(self.unknown(name));
        };
        if let (Source::Hardware { block, .. }, None) = (&definition.source, self.meaning(name)) {
            return Err(self.fault(name, format!("wavetap has no registers for the block {block}")));
        }
        let meaning = |name: &str| self.definitions.get(name).into_iter().for_each(|it| used(it));
        let mut steps = vec![Step::default(); MAX_STEPS];
        let compiled =
            Expression::compile(&definition.name, gpu, &|name| (meaning(name), self.meaning(name)).1, &mut steps);
        Ok(Counter {
            name: name.into(),
            expression: compiled.map_err(|error| self.fault(name, error.to_string()))?.stored(Box::from),
        })
    }

    /// The definitions that these counters need, as definitions for this processor alone.
    pub fn needed(&self, names: &[String]) -> Result<Vec<Definition>, Error> {
        let needed = std::cell::RefCell::new(BTreeSet::new());
        names
            .iter()
            .try_for_each(|name| self.compile_noting(name, |it| _ = needed.borrow_mut().insert(&*it.name)).map(drop))?;
        let own = |name: &str| Definition { targets: vec![self.target.clone()], ..self.definitions[name].clone() };
        Ok(needed.into_inner().into_iter().map(own).collect())
    }

    /// The names that are most like this one.
    pub fn nearest(&self, name: &str) -> Vec<&'a str> {
        let likeness =
            |other: &str| strsim::normalized_damerau_levenshtein(&name.to_uppercase(), &other.to_uppercase());
        let mut near: Vec<_> =
            self.definitions.keys().map(|&other| (likeness(other), other)).filter(|it| it.0 >= 0.5).collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        near.into_iter().take(3).map(|(_, other)| other).collect()
    }

    fn unknown(&self, name: &str) -> Error {
        let nearest = Some(self.nearest(name).join(", ")).filter(|names| !names.is_empty());
        let nearest = nearest.map_or(String::new(), |names| format!("; the nearest are {names}"));
        let rest = if self.is_built_in {
            "`wavetap counters` lists the built-in ones, and --definitions FILE gives more"
        } else {
            "`wavetap counters` lists all"
        };
        Error::UnknownCounter { target: self.target.clone(), name: name.into(), hint: format!("{nearest}; {rest}") }
    }
}
