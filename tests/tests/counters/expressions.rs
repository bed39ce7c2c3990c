//! The compiled evaluator, against a naive one that keeps each value with its position.

use crate::{GFX942, GFX1201, event};
use fastrand::Rng;
use std::collections::BTreeMap;
use wavetap_core::counters::expression::{Expression, MAX_DEPTH, Meaning, Step};
use wavetap_core::counters::{Block, Dimension, Event, Set};
use wavetap_core::pm4::Gpu;

const EVENTS: [(&str, Event); 4] =
    [("A", event(Block::Sq, 4)), ("B", event(Block::Sq, 5)), ("T", event(Block::Ta, 1)), ("G", event(Block::Grbm, 2))];

fn meaning<'a>(name: &str) -> Option<Meaning<'a>> {
    let derived = [
        ("TWICE", "A + A"),
        ("LOOP", "1 + POOL"),
        ("POOL", "(LOOP)"),
        ("BROKEN", "A +"),
        ("WIDE", "TWICE*TWICE*TWICE"),
    ];
    let event = EVENTS.iter().find(|it| it.0 == name).map(|it| Meaning::Event(it.1));
    event
        .or(derived.iter().find(|it| it.0 == name).map(|it| Meaning::Expression(it.1)))
        .or((name == "cus").then_some(Meaning::Constant(38.0)))
}

struct Machine {
    gpu: Gpu,
    set: Set,
    samples: Vec<u64>,
}

type Values = BTreeMap<[u8; 5], f64>;

impl Machine {
    fn new(gpu: Gpu, mut sample: impl FnMut(usize) -> u64) -> Self {
        let set = Set::new(gpu, EVENTS.map(|it| it.1)).unwrap();
        Self { gpu, set, samples: (0..set.samples()).map(&mut sample).collect() }
    }

    fn evaluate(&self, text: &str) -> Result<Values, String> {
        let mut steps = [Step::default(); 256];
        let expression =
            Expression::compile(text, self.gpu, &meaning, &mut steps).map_err(|error| error.to_string())?;
        let mut stack = vec![f64::NAN; expression.stack_size];
        assert_eq!(expression.evaluate(&self.set, &self.samples, &mut stack[1..]), None);
        let values = expression.evaluate(&self.set, &self.samples, &mut stack).unwrap();
        Ok((0..).zip(values).map(|(index, &value)| (expression.shape.position(index), value)).collect())
    }

    /// A random expression, and its values unless it has a fault.
    fn random(&self, depth: u8, rng: &mut Rng) -> (String, Option<Values>) {
        match if depth == 0 { rng.u8(..2) } else { rng.u8(..7) } {
            0 => {
                let number = f64::from(rng.u8(..9)) / 4.0;
                (number.to_string(), Some([([0; 5], number)].into()))
            }
            1 => {
                let (name, event) = rng.choice(EVENTS).unwrap();
                let (shape, slots) = (event.block.shape(&self.gpu), self.set.slots(event).unwrap());
                (
                    name.into(),
                    Some(slots.enumerate().map(|(at, slot)| (shape.position(at), self.samples[slot] as f64)).collect()),
                )
            }
            2..5 => {
                let ((a, left), (b, right)) = (self.random(depth - 1, rng), self.random(depth - 1, rng));
                let operator = rng.choice(['+', '-', '*', '/']).unwrap();
                (
                    format!("({a} {operator} {b})"),
                    left.zip(right).and_then(|(left, right)| combine(operator, left, right)),
                )
            }
            5 => {
                let ((text, values), kind) =
                    (self.random(depth - 1, rng), rng.choice(["sum", "min", "max", "avr"]).unwrap());
                let some = Vec::from_iter(Dimension::ALL.into_iter().filter(|_| rng.u8(..4) == 0));
                let list = Vec::from_iter(some.iter().map(|it| it.name())).join(",");
                let (list, gone) =
                    if some.is_empty() { (list, &Dimension::ALL[..]) } else { (format!(",[{list}]"), &some[..]) };
                (format!("reduce({text},{kind}{list})"), values.map(|values| reduce(kind, values, gone)))
            }
            _ => {
                let ((text, values), dimension, at) =
                    (self.random(depth - 1, rng), rng.choice(Dimension::ALL).unwrap(), rng.u8(..3));
                let kept = values.map(|values| {
                    Values::from_iter(values.into_iter().filter(|(key, _)| key[dimension as usize] == at))
                });
                let kept = kept.filter(|values| !values.is_empty()).map(|values| reduce("sum", values, &[dimension]));
                (format!("select({text}, [{}=[{at}]])", dimension.name()), kept)
            }
        }
    }
}

fn combine(operator: char, left: Values, right: Values) -> Option<Values> {
    let keys = match (left.len(), right.len()) {
        (1, _) => right.keys(),
        (_, 1) => left.keys(),
        _ => left.keys().eq(right.keys()).then(|| left.keys())?,
    };
    let at = |values: &Values, key| values.get(key).copied().unwrap_or(values[&[0; 5]]);
    let value =
        |(a, b): (f64, f64)| [a + b, a - b, a * b, if b == 0.0 { 0.0 } else { a / b }]["+-*/".find(operator).unwrap()];
    Some(keys.map(|key| (*key, value((at(&left, key), at(&right, key))))).collect())
}

/// One dimension after another, which fixes the order of the additions.
fn reduce(kind: &str, values: Values, dimensions: &[Dimension]) -> Values {
    let at_once = |values: Values, gone: &[Dimension]| {
        let mut groups = BTreeMap::<_, Vec<f64>>::new();
        for (mut key, value) in values {
            gone.iter().for_each(|&dimension| key[dimension as usize] = 0);
            groups.entry(key).or_default().push(value);
        }
        let fold = |group: Vec<f64>| match kind {
            "min" => group.into_iter().fold(f64::INFINITY, f64::min),
            "max" => group.into_iter().fold(f64::NEG_INFINITY, f64::max),
            _ => group.iter().sum::<f64>() / if kind == "avr" { group.len() as f64 } else { 1.0 },
        };
        groups.into_iter().map(|(key, group)| (key, fold(group))).collect()
    };
    if dimensions == Dimension::ALL { at_once(values, dimensions) } else { dimensions.chunks(1).fold(values, at_once) }
}

#[test]
fn random_expressions_give_the_naive_values() {
    let (mut rng, mut valid) = (Rng::with_seed(4), 0);
    for gpu in [GFX942, GFX1201] {
        let machine = Machine::new(gpu, |_| rng.u64(..50));
        for _ in 0..4000 {
            let (text, expected) = machine.random(4, &mut rng);
            valid += usize::from(expected.is_some());
            assert_eq!(machine.evaluate(&text).ok(), expected, "{text}");
        }
    }
    assert!(valid > 4000);
}

#[test]
fn operands_keep_their_order_and_fractions_their_value() {
    let machine = Machine::new(GFX942, |_| 4);
    for (text, value) in [
        ("100 - A", 96.0),
        ("2 / A", 0.5),
        ("0.5 * 3", 1.5),
        ("1.5e+1 + .25 + 2.", 17.25),
        ("8 - 2 - 1 + 12 / 2 / 3 * 5", 15.0),
        ("A / 0", 0.0),
        ("TWICE * 2 // in parentheses\n + cus", 54.0),
        ("reduce(accumulate(A, NONE), sum, [DIMENSION_AID, DIMENSION_XCC])", 32.0),
    ] {
        assert!(machine.evaluate(text).unwrap().values().all(|&it| it == value), "{text}");
    }
}

#[test]
fn faults_are_named() {
    let (machine, deep) = (Machine::new(GFX942, |_| 0), "(".repeat(100_000));
    for (text, words) in [
        ("LOOP", "in the definition of POOL, LOOP is defined in terms of itself"),
        ("A + NOWHERE", "NOWHERE is not defined"),
        ("2 * BROKEN", "in the definition of BROKEN, a number, a name or `(` is missing at the end"),
        ("-1", "in place of `-`"),
        ("1e999", "in place of `1e999`"),
        ("A B", "an operator is expected in place of `B`"),
        ("A × 2", "in place of `×`"),
        ("A + T", "different dimensions"),
        ("reduce(A, mean)", "sum, min, max or avr"),
        ("select(A, [DIMENSION_XCC=[8]])", "below 8"),
        ("select(A, [DIMENSION_XCC=[0:3]])", "after one position"),
        ("accumulate(T, HIGH_RES)", "only SQ"),
        ("accumulate(TWICE, LOW_RES)", "a hardware counter"),
        (&deep, &format!("more than {MAX_DEPTH} deep")),
        (&["WIDE"; 40].join("+"), "too long"),
    ] {
        let error = machine.evaluate(text).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}
