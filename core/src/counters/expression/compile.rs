//! Parses an expression into steps for a stack machine. The names of derived counters are expanded in place.

use super::tokens::{Tokens, is_name, number};
use super::{Error, Expression, Fault, Fold, MAX_DEPTH, Meaning, Operation, Step};
use crate::counters::{Dimension, Event, Resolution, Shape};
use crate::pm4::Gpu;

/// What encloses a place: its depth, and the derived counters that are being expanded.
#[derive(Clone, Copy)]
struct Scope<'s> {
    depth: usize,
    name: Option<&'s str>,
    outer: Option<&'s Scope<'s>>,
}

struct Compiler<'a, 's> {
    gpu: Gpu,
    names: &'s dyn Fn(&str) -> Option<Meaning<'a>>,
    steps: &'s mut [Step],
    length: usize,
    /// The values on the stack after the steps so far, and the most at any time.
    height: usize,
    peak: usize,
}

type Compiled<'a> = Result<Shape, Error<'a>>;

impl<'s> Expression<&'s [Step]> {
    /// Compiles `text` for one GPU, into `steps`. It needs one for each number, counter, operator and reduced dimension.
    pub fn compile<'a>(
        text: &'a str,
        gpu: Gpu,
        names: &dyn Fn(&str) -> Option<Meaning<'a>>,
        steps: &'s mut [Step],
    ) -> Result<Self, Error<'a>> {
        let mut compiler = Compiler { gpu, names, steps, length: 0, height: 0, peak: 0 };
        let shape = compiler.whole(text, Scope { depth: 0, name: None, outer: None }, None)?;
        let (length, stack_size) = (compiler.length, compiler.peak);
        Ok(Self { steps: steps.get(..length).unwrap_or_default(), shape, stack_size })
    }
}

impl<'a> Compiler<'a, '_> {
    /// Adds a step that replaces `taken` values on the stack with those of `shape`.
    fn emit(&mut self, operation: Operation, taken: usize, shape: Shape, tokens: &Tokens<'a>) -> Compiled<'a> {
        *self.steps.get_mut(self.length).ok_or(tokens.error(Fault::TooLong, ""))? = Step(operation);
        self.length = self.length.wrapping_add(1);
        self.height = self.height.wrapping_sub(taken).wrapping_add(shape.count());
        self.peak = self.peak.max(self.height);
        Ok(shape)
    }

    fn whole(&mut self, text: &'a str, scope: Scope, within: Option<&'a str>) -> Compiled<'a> {
        let mut tokens = Tokens::new(text, within);
        let shape = self.chain(&mut tokens, scope, ["+", "-"])?;
        tokens.keyword("an operator", |word| word.is_empty().then_some(shape))
    }

    /// A sum of terms, or a term of values.
    fn chain(&mut self, tokens: &mut Tokens<'a>, scope: Scope, operators: [&str; 2]) -> Compiled<'a> {
        let operand = |compiler: &mut Self, tokens: &mut Tokens<'a>| match operators {
            ["+", _] => compiler.chain(tokens, scope, ["*", "/"]),
            _ => compiler.value(tokens, Scope { depth: scope.depth.wrapping_add(1), ..scope }),
        };
        let mut left = operand(self, tokens)?;
        while operators.contains(&tokens.peek()) {
            let (operator, right) = (tokens.take(), operand(self, tokens)?);
            let (counts, extents) =
                ([left.count(), right.count()], [left, right].map(|it| it.0.map(|extent| extent.max(1))));
            let shape = match counts {
                _ if extents[0] == extents[1] => Shape(core::array::from_fn(|at| left.0[at].max(right.0[at]))),
                [1, _] => right,
                [_, 1] => left,
                _ => return Err(tokens.error(Fault::Shapes, operator)),
            };
            let operation = Operation::Combine(operator.bytes().next().unwrap_or(0), counts);
            left = self.emit(operation, counts[0].wrapping_add(counts[1]), shape, tokens)?;
        }
        Ok(left)
    }

    fn value(&mut self, tokens: &mut Tokens<'a>, scope: Scope) -> Compiled<'a> {
        let word = tokens.take();
        if scope.depth > MAX_DEPTH {
            return Err(tokens.error(Fault::TooDeep, word));
        }
        let shape = match word {
            "(" => self.chain(tokens, scope, ["+", "-"])?,
            "reduce" | "select" => {
                let shape = tokens.expect("`(`").and_then(|()| self.chain(tokens, scope, ["+", "-"]))?;
                tokens.expect("`,`")?;
                if word == "reduce" { self.reduce(shape, tokens)? } else { self.dimensions(shape, None, tokens)? }
            }
            "accumulate" => self.accumulate(tokens)?,
            _ if is_name(word) => return self.name(word, tokens, scope),
            _ => {
                let number = number(word).ok_or(tokens.error(Fault::Expected("a number, a name or `(`"), word))?;
                return self.emit(Operation::Number(number), 0, Shape::default(), tokens);
            }
        };
        tokens.expect("`)`").map(|()| shape)
    }

    fn name(&mut self, name: &'a str, tokens: &Tokens<'a>, scope: Scope) -> Compiled<'a> {
        match (self.names)(name).ok_or(tokens.error(Fault::UnknownName, name))? {
            Meaning::Constant(number) => self.emit(Operation::Number(number), 0, Shape::default(), tokens),
            Meaning::Event(event) => self.load(event, name, tokens),
            _ if core::iter::successors(Some(&scope), |it| it.outer).any(|it| it.name == Some(name)) => {
                Err(tokens.error(Fault::Cycle, name))
            }
            Meaning::Expression(text) => {
                self.whole(text, Scope { depth: scope.depth, name: Some(name), outer: Some(&scope) }, Some(name))
            }
        }
    }

    fn load(&mut self, event: Event, name: &'a str, tokens: &Tokens<'a>) -> Compiled<'a> {
        event.check(&self.gpu).map_err(|error| tokens.error(Fault::Event(error), name))?;
        let shape = event.block.shape(&self.gpu);
        self.emit(Operation::Load(event, shape.count()), 0, shape, tokens)
    }

    fn accumulate(&mut self, tokens: &mut Tokens<'a>) -> Compiled<'a> {
        let name = tokens.expect("`(`").map(|()| tokens.take())?;
        let event = match (self.names)(name) {
            Some(Meaning::Event(event)) => event,
            None if is_name(name) => return Err(tokens.error(Fault::UnknownName, name)),
            _ => return Err(tokens.error(Fault::Expected("a hardware counter"), name)),
        };
        tokens.expect("`,`")?;
        let accumulate = tokens.keyword("HIGH_RES, LOW_RES or NONE", |word| match word {
            "HIGH_RES" => Some(Some(Resolution::High)),
            "LOW_RES" => Some(Some(Resolution::Low)),
            _ => (word == "NONE").then_some(None),
        })?;
        self.load(Event { accumulate, ..event }, name, tokens)
    }

    fn reduce(&mut self, shape: Shape, tokens: &mut Tokens<'a>) -> Compiled<'a> {
        let folds = [("sum", Fold::Sum), ("min", Fold::Min), ("max", Fold::Max), ("avr", Fold::Mean)];
        let (_, fold) = tokens.keyword("sum, min, max or avr", |word| folds.into_iter().find(|it| it.0 == word))?;
        match tokens.accept(",") {
            true => self.dimensions(shape, Some(fold), tokens),
            false => self.emit(Operation::Fold(fold, [1, shape.count(), 1]), shape.count(), Shape::default(), tokens),
        }
    }

    /// A list of dimensions to fold away. Without `fold`, each comes with the position that is kept.
    fn dimensions(&mut self, mut shape: Shape, fold: Option<Fold>, tokens: &mut Tokens<'a>) -> Compiled<'a> {
        tokens.expect("`[`")?;
        loop {
            // No counter here has the last two, so each is one position wide.
            let dimension = tokens.keyword("a dimension, such as DIMENSION_XCC,", |word| {
                let known = Dimension::ALL.into_iter().find(|dimension| dimension.name() == word);
                known.map(Some).or(matches!(word, "DIMENSION_AID" | "DIMENSION_AGENT").then_some(None))
            })?;
            let extent = dimension.map_or(1, |dimension| shape.extent(dimension).max(1));
            let fold = fold.map_or_else(|| position(extent, tokens).map(Fold::Pick), Ok)?;
            if let Some(dimension) = dimension {
                let at = dimension as usize;
                let counts = [shape.count_where(|it| it < at), extent.into(), shape.count_where(|it| it > at)];
                shape = self.emit(Operation::Fold(fold, counts), shape.count(), shape.with(dimension, 0), tokens)?;
            }
            if !tokens.accept(",") {
                return tokens.expect("`]`").map(|()| shape);
            }
        }
    }
}

fn position<'a>(extent: u8, tokens: &mut Tokens<'a>) -> Result<usize, Error<'a>> {
    let word = tokens.expect("`=`").and_then(|()| tokens.expect("`[`")).map(|()| tokens.take())?;
    let position =
        word.parse::<u8>().ok().filter(|&it| it < extent).ok_or(tokens.error(Fault::Position(extent), word))?;
    tokens.keyword("`]`, after one position,", |word| (word == "]").then_some(position.into()))
}
