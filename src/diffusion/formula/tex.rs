//! A formula in TeX, with only the brackets that its meaning needs.

use super::TypedFormula;
use super::postfix::Op;
use super::symbol::{Function, Symbol};

/// Past this many fractions, roots and powers inside each other, they are written on the line. Deeper ones could not
/// be read, and the typesetter has a limit.
const DEEPEST_STACK: usize = 5;

/// The TeX of each tensor, which the screen colours.
pub struct Notation<'a> {
    pub x: &'a str,
    pub x0: &'a str,
    pub eps: &'a str,
    pub z: &'a str,
    /// The subscript of the level that a step lands on.
    pub previous: &'a str,
}

/// How tightly a piece holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Negation,
    Product,
    Fraction,
    Power,
    Atom,
}

#[derive(Clone)]
struct Piece {
    tex: String,
    binding: Binding,
    stack: usize,
    has_fraction: bool,
}

impl Piece {
    /// `inner` in brackets that suit this piece's height.
    fn around(&self, inner: &str) -> String {
        match (self.has_fraction, self.stack) {
            (true, _) => format!(r"\biggl({inner}\biggr)"),
            (false, 0) => format!("({inner})"),
            (false, _) => format!(r"\bigl({inner}\bigr)"),
        }
    }

    /// In brackets, unless it binds at least this tightly.
    fn bound(&self, least: Binding) -> String {
        if self.binding >= least { self.tex.clone() } else { self.around(&self.tex) }
    }
}

impl TypedFormula {
    pub(crate) fn tex(self, notation: &Notation) -> String {
        self.postfix().fold(|_, op, arguments| piece(op, arguments, notation)).tex
    }
}

fn piece(op: Op, arguments: &[Piece], notation: &Notation) -> Piece {
    let stack = arguments.iter().map(|piece| piece.stack).max().unwrap_or(0);
    let has_fraction = arguments.iter().any(|piece| piece.has_fraction);
    let flat = |tex, binding| Piece { tex, binding, stack, has_fraction };
    let stacked = |tex, binding| Piece { stack: stack + 1, ..flat(tex, binding) };
    let called = |name: &str| {
        let list = Vec::from_iter(arguments.iter().map(|piece| piece.tex.as_str())).join(", ");
        let brackets = flat(String::new(), Binding::Atom).around(&list);
        flat(format!(r"\text{{{name}}}{brackets}"), Binding::Atom)
    };
    let can_stack = stack < DEEPEST_STACK;
    let bare = |index: usize| &arguments[index].tex;
    let bound = |index: usize, least| arguments[index].bound(least);
    match op {
        Op::Number(value) => {
            let (tex, binding) = number(value);
            flat(tex, binding)
        }
        Op::Symbol(symbol) => flat(name(symbol, notation), Binding::Atom),
        Op::Negate => flat(format!("-{}", bound(0, Binding::Product)), Binding::Negation),
        Op::Add => flat(format!("{} + {}", bare(0), bound(1, Binding::Product)), Binding::Sum),
        Op::Subtract => flat(format!("{} - {}", bare(0), bound(1, Binding::Product)), Binding::Sum),
        Op::Multiply => {
            let right = bound(1, Binding::Product);
            // Side by side, these would read as one number or a mixed fraction.
            let needs_dot = right.starts_with(|first: char| first.is_ascii_digit()) || right.starts_with(r"\frac");
            let tex = format!("{}{}{right}", bound(0, Binding::Negation), if needs_dot { r" \cdot " } else { r"\," });
            flat(tex, if arguments[0].binding == Binding::Negation { Binding::Negation } else { Binding::Product })
        }
        Op::Divide if can_stack => {
            Piece { has_fraction: true, ..stacked(format!(r"\frac{{{}}}{{{}}}", bare(0), bare(1)), Binding::Fraction) }
        }
        Op::Divide => flat(format!("{} / {}", bound(0, Binding::Product), bound(1, Binding::Power)), Binding::Sum),
        Op::Power if can_stack => stacked(format!("{{{}}}^{{{}}}", bound(0, Binding::Atom), bare(1)), Binding::Power),
        Op::Power => called("pow"),
        Op::Call(Function::Sqrt) if can_stack => stacked(format!(r"\sqrt{{{}}}", bare(0)), Binding::Power),
        Op::Call(function) => called(&format!("{function:?}").to_lowercase()),
    }
}

fn number(value: f64) -> (String, Binding) {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').filter(|_| value != 0.0 && !(1e-3..1e6).contains(&value)) {
        Some(("1", power)) => (format!("10^{{{power}}}"), Binding::Power),
        Some((digits, power)) => (format!(r"{digits}{{\times}}10^{{{power}}}"), Binding::Product),
        None => (value.to_string(), Binding::Atom),
    }
}

fn name(symbol: Symbol, notation: &Notation) -> String {
    match symbol {
        Symbol::X => notation.x,
        Symbol::X0 => notation.x0,
        Symbol::Eps => notation.eps,
        Symbol::Z => notation.z,
        Symbol::Time => "t",
        Symbol::Timesteps => "T",
        Symbol::Alpha => r"\alpha_t",
        Symbol::Beta => r"\beta_t",
        Symbol::AlphaBar => r"\bar\alpha_t",
        Symbol::PreviousAlphaBar => return format!(r"\bar\alpha_{{{}}}", notation.previous),
        Symbol::Pi => r"\pi ",
    }
    .into()
}
