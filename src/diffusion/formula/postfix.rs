//! A formula as a list of operations in which each follows its arguments, so nothing that reads one recurses.

use std::ops::Range;

use super::symbol::{Function, Symbol};
use super::{FormulaError, Scalars};

/// Under a root, this little below 0 is what rounding has left of 0.
const ROUNDING: f64 = 1e-15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Number(f64),
    Symbol(Symbol),
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Call(Function),
}

impl Op {
    fn arity(self) -> usize {
        match self {
            Self::Number(_) | Self::Symbol(_) => 0,
            Self::Negate => 1,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Power => 2,
            Self::Call(function) => function.arity(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The bytes of the text that it and its arguments take.
    pub place: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Postfix {
    pub nodes: Vec<Node>,
}

/// A formula at one t: a number, or the factor on each tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficients {
    pub number: f64,
    pub x: f64,
    pub x0: f64,
    pub eps: f64,
    pub z: f64,
}

/// The parts of [`Coefficients`], in that order. One that is absent stays so even if it is multiplied by infinity.
#[derive(Clone, Copy, Default)]
struct Value {
    parts: [Option<f64>; 5],
    /// If a part is not finite, the node at which that began.
    fault: Option<usize>,
}

impl Value {
    fn only(index: usize, value: f64) -> Self {
        let mut only = Self::default();
        only.parts[index] = Some(value);
        only
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { parts: self.parts.map(|part| part.map(&change)), ..self }
    }

    fn plus(mut self, other: Self) -> Self {
        // The only number that may be added to a tensor is 0.
        let number = self.parts[0].zip(other.parts[0]).map(|(ours, theirs)| ours + theirs);
        for (ours, theirs) in self.parts.iter_mut().zip(other.parts) {
            *ours = theirs.map(|theirs| theirs + ours.unwrap_or(0.0)).or(*ours);
        }
        self.parts[0] = number;
        self
    }

    fn number(self) -> f64 {
        self.parts[0].unwrap_or(f64::NAN)
    }
}

impl Postfix {
    /// Hands `combine` each node's index and op with what it made of the arguments, and returns what it makes of the last.
    pub fn fold<T>(&self, mut combine: impl FnMut(usize, Op, &[T]) -> T) -> T {
        let mut stack = Vec::with_capacity(8);
        for (index, node) in self.nodes.iter().enumerate() {
            let first = stack.len() - node.op.arity();
            let result = combine(index, node.op, &stack[first..]);
            stack.truncate(first);
            stack.push(result);
        }
        stack.pop().expect("a formula has a node")
    }

    pub fn uses(&self, symbol: Symbol) -> bool {
        self.nodes.iter().any(|node| node.op == Op::Symbol(symbol))
    }

    /// Refuses a formula that is neither a number nor a sum of tensors times numbers.
    pub fn check_linear(&self, text: &str) -> Result<(), FormulaError> {
        let is_zero = |&index: &usize| self.nodes[index].op == Op::Number(0.0);
        let is_tensor = |index: usize, op: Op, arguments: &[Result<(usize, bool), FormulaError>]| {
            let (lasts, tensors): (Vec<usize>, Vec<bool>) = arguments.iter().cloned().collect::<Result<_, _>>()?;
            let fault = match (op, &tensors[..]) {
                (Op::Symbol(symbol), _) => return Ok((index, symbol.is_tensor())),
                (Op::Add | Op::Subtract, [left, right]) if left != right && !lasts.iter().any(is_zero) => {
                    "adds a plain number to a tensor"
                }
                (Op::Multiply, [true, true]) => "multiplies two tensors",
                (Op::Divide, [_, true]) => "divides by a tensor",
                (Op::Power, _) if tensors.contains(&true) => "has a tensor in a power",
                (Op::Call(_), _) if tensors.contains(&true) => "has a tensor inside a function",
                _ => return Ok((index, tensors.contains(&true))),
            };
            let predicate = format!("{fault}. A formula must be linear: each term is one tensor times a number");
            Err(FormulaError::quoting(text, self.nodes[index].place.clone(), predicate))
        };
        self.fold(is_tensor).map(drop)
    }

    /// Its coefficients and, if one is not finite, the place at which that began.
    pub fn at(&self, scalars: &Scalars) -> (Coefficients, Option<Range<usize>>) {
        let Value { parts, fault } = self.fold(|index, op, arguments: &[Value]| {
            let value = apply(op, arguments, scalars);
            let is_finite = value.parts.iter().flatten().all(|part| part.is_finite());
            let fault = (!is_finite).then(|| arguments.iter().find_map(|argument| argument.fault).unwrap_or(index));
            Value { fault, ..value }
        });
        let [number, x, x0, eps, z] = parts.map(|part| part.unwrap_or(0.0));
        (Coefficients { number, x, x0, eps, z }, fault.map(|index| self.nodes[index].place.clone()))
    }
}

fn apply(op: Op, arguments: &[Value], scalars: &Scalars) -> Value {
    let number = |index: usize| arguments[index].number();
    match op {
        Op::Number(value) => Value::only(0, value),
        Op::Symbol(symbol) => value_of(symbol, scalars),
        Op::Negate => arguments[0].map(|part| -part),
        Op::Add => arguments[0].plus(arguments[1]),
        Op::Subtract => arguments[0].plus(arguments[1].map(|part| -part)),
        Op::Multiply if arguments[0].parts[0].is_some() => arguments[1].map(|part| number(0) * part),
        Op::Multiply => arguments[0].map(|part| part * number(1)),
        Op::Divide => arguments[0].map(|part| part / number(1)),
        Op::Power if number(1) == 0.5 => Value::only(0, call(Function::Sqrt, number)),
        Op::Power => Value::only(0, number(0).powf(number(1))),
        Op::Call(function) => Value::only(0, call(function, number)),
    }
}

fn value_of(symbol: Symbol, scalars: &Scalars) -> Value {
    match symbol {
        Symbol::X => Value::only(1, 1.0),
        Symbol::X0 => Value::only(2, 1.0),
        Symbol::Eps => Value::only(3, 1.0),
        Symbol::Z if scalars.is_last_step => Value::default(),
        Symbol::Z => Value::only(4, 1.0),
        Symbol::Time => Value::only(0, scalars.t),
        Symbol::Timesteps => Value::only(0, scalars.timesteps),
        Symbol::Alpha => Value::only(0, scalars.alpha),
        Symbol::Beta => Value::only(0, scalars.beta),
        Symbol::AlphaBar => Value::only(0, scalars.alpha_bar),
        Symbol::PreviousAlphaBar => Value::only(0, scalars.previous_alpha_bar),
        Symbol::Pi => Value::only(0, std::f64::consts::PI),
    }
}

fn call(function: Function, argument: impl Fn(usize) -> f64) -> f64 {
    let first = argument(0);
    // Rust's `min` and `max` would hide a NaN.
    if (0..function.arity()).any(|index| argument(index).is_nan()) {
        return f64::NAN;
    }
    match function {
        Function::Sqrt if (-ROUNDING..0.0).contains(&first) => 0.0,
        Function::Sqrt => first.sqrt(),
        Function::Exp => first.exp(),
        Function::Log => first.ln(),
        Function::Sin => first.sin(),
        Function::Cos => first.cos(),
        Function::Min => first.min(argument(1)),
        Function::Max => first.max(argument(1)),
        Function::Clip => first.max(argument(1)).min(argument(2)),
    }
}
