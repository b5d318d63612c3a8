//! From text to postfix, with the precedence of Python. Only brackets make the parser recurse.

use std::ops::Range;

use super::postfix::{Node, Op, Postfix};
use super::symbol::{Function, Symbol};
use super::{FormulaError, Line};

pub const MOST_CHARACTERS: usize = 1000;
pub const DEEPEST_NESTING: usize = 32;

/// A part of the formula in postfix, whose last node has the place of all of it.
type Part = Result<Vec<Node>, FormulaError>;
/// Signs and root signs with their places, and what they stand before.
type Factor = (Vec<(usize, Option<Op>)>, Part);

/// What follows a value and applies to it.
enum Suffix {
    Power(f64),
    Method(Range<usize>, Vec<Part>),
}

peg::parser! {
    grammar syntax(reader: &Reader<'_>) for str {
        pub rule formula() -> Part = _ sum:sum() _ { sum }

        rule sum() -> Part = first:product() rest:(_ op:sum_sign() _ term:product() { (op, term) })* {
            rest.into_iter().fold(first, |left, (op, right)| joined(op, left, right))
        }
        rule sum_sign() -> Op = "+" { Op::Add } / minus() { Op::Subtract }

        rule product() -> Part = first:power() rest:(_ op:product_sign() _ factor:power() { (op, factor) })* {
            rest.into_iter().fold(first, |left, (op, right)| joined(op, left, right))
        }
        rule product_sign() -> Op = ['*' | '×' | '·' | '⋅'] { Op::Multiply } / ['/' | '÷'] { Op::Divide }

        rule power() -> Part = factors:factor() ++ (_ ("**" / "^") _) { tower(factors) }
        rule factor() -> Factor = prefixes:(at:position!() op:prefix() _ { (at, op) })* value:value() { (prefixes, value) }
        rule prefix() -> Option<Op> = "+" { None } / minus() { Some(Op::Negate) } / "√" { Some(Op::Call(Function::Sqrt)) }

        rule value() -> Part = atom:atom() suffixes:(suffix:suffix() end:position!() { (suffix, end) })* {
            suffixes.into_iter().fold(atom, |value, (suffix, end)| reader.suffixed(value, suffix, end))
        }
        rule suffix() -> Suffix
            = "²" { Suffix::Power(2.0) }
            / "³" { Suffix::Power(3.0) }
            / "." name:name() arguments:arguments() { Suffix::Method(name, arguments) }

        rule atom() -> Part
            = place:number() { reader.number(place) }
            / name:name() arguments:arguments()? end:position!() {
                match arguments {
                    Some(arguments) => reader.call(name.clone(), arguments, name.start..end),
                    None => reader.symbol(name),
                }
            }
            / start:position!() "(" _ sum:sum() _ ")" end:position!() { sum.map(|nodes| placed(nodes, start..end)) }
        rule arguments() -> Vec<Part> = _ "(" _ all:sum() ** (_ "," _) _ ")" { all }

        rule number() -> Range<usize> = token(<(digits() ("." digits()?)? / "." digits()) (['e' | 'E'] ['+' | '-']? digits())?>)
        rule digits() = ['0'..='9']+

        rule name() -> Range<usize> = token(<library()? [first if first.is_alphabetic()] rest_of_name()>)
        rule rest_of_name() = (subscript() / [next if is_in_name(next)])*
        rule library() = ("torch" / "numpy" / "np" / "math") "."
        rule subscript() = "_{" index() "}" / "_(" index() ")" / "[" index() "]"
        rule index() = [letter if is_in_name(letter) || " +-−".contains(letter)]+

        rule token<T>(inner: rule<T>) -> Range<usize>
            = quiet! { start:position!() inner() end:position!() { start..end } } / expected!("a value")
        rule minus() = ['-' | '−' | '–']
        rule _ = quiet! { [letter if letter.is_whitespace()]* }
    }
}

/// Letters, digits, accents and subscripts.
fn is_in_name(letter: char) -> bool {
    letter.is_alphabetic() || matches!(letter, '0'..='9' | '_' | '\u{300}'..='\u{36f}' | '₀'..='₋')
}

fn place_of(nodes: &[Node]) -> Range<usize> {
    nodes[nodes.len() - 1].place.clone()
}

fn placed(mut nodes: Vec<Node>, place: Range<usize>) -> Vec<Node> {
    nodes.last_mut().into_iter().for_each(|last| last.place = place.clone());
    nodes
}

fn joined(op: Op, left: Part, right: Part) -> Part {
    let mut nodes = left?;
    let right = right?;
    let place = place_of(&nodes).start..place_of(&right).end;
    nodes.extend(right);
    nodes.push(Node { op, place });
    Ok(nodes)
}

/// Powers group from the right, and bind more tightly than a sign before their base: -a^-b^c is -(a^(-(b^c))).
fn tower(factors: Vec<Factor>) -> Part {
    let mut exponent = None;
    for (prefixes, base) in factors.into_iter().rev() {
        let mut nodes = match exponent {
            Some(exponent) => joined(Op::Power, base, Ok(exponent)),
            None => base,
        }?;
        let end = place_of(&nodes).end;
        nodes.extend(prefixes.into_iter().rev().filter_map(|(start, op)| Some(Node { op: op?, place: start..end })));
        exponent = Some(nodes);
    }
    Ok(exponent.expect("a power has a factor"))
}

/// Gives the words of a text their meaning in one line.
struct Reader<'a> {
    text: &'a str,
    line: Line,
}

impl Reader<'_> {
    fn refuse<T>(&self, place: Range<usize>, predicate: impl std::fmt::Display) -> Result<T, FormulaError> {
        Err(FormulaError::quoting(self.text, place, predicate))
    }

    fn number(&self, place: Range<usize>) -> Part {
        match self.text[place.clone()].parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(vec![Node { op: Op::Number(value), place }]),
            _ => self.refuse(place, "is too large to be a finite number"),
        }
    }

    fn symbol(&self, place: Range<usize>) -> Part {
        let spelling = &self.text[place.clone()];
        let names = || self.line.names();
        match Symbol::spelled(spelling) {
            Some(symbol) if symbol == Symbol::Pi || self.line.symbols().any(|allowed| allowed == symbol) => {
                Ok(vec![Node { op: Op::Symbol(symbol), place }])
            }
            Some(_) => self.refuse(place, format_args!("has no value in this line, which may use {}", names())),
            None if Function::spelled(spelling).is_some() => self.refuse(place, "is a function, and needs brackets"),
            None => self.refuse(place, format_args!("is an unknown name. This line may use {}", names())),
        }
    }

    fn call(&self, name: Range<usize>, arguments: Vec<Part>, place: Range<usize>) -> Part {
        let spelling = &self.text[name.clone()];
        let Some(function) = Function::spelled(spelling) else {
            if Symbol::spelled(spelling).is_some() {
                return self.refuse(name, "is a value and no function. Leave out the brackets, or put * before them");
            }
            return self.refuse(name, format_args!("is an unknown function. There are {}", Function::NAMES));
        };
        if arguments.len() != function.arity() {
            let wanted = ["one argument", "two arguments", "three arguments"][function.arity() - 1];
            return self.refuse(name, format_args!("takes {wanted}, not {}", arguments.len()));
        }
        let mut nodes = arguments.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        nodes.push(Node { op: Op::Call(function), place });
        Ok(nodes)
    }

    fn suffixed(&self, value: Part, suffix: Suffix, end: usize) -> Part {
        let value = value?;
        let place = place_of(&value).start..end;
        match suffix {
            Suffix::Power(power) => joined(Op::Power, Ok(value), Ok(vec![Node { op: Op::Number(power), place }])),
            Suffix::Method(name, others) => self.call(name, [Ok(value)].into_iter().chain(others).collect(), place),
        }
    }

    /// The length, and that brackets pair up and are not too deep.
    fn check_limits(&self) -> Result<(), FormulaError> {
        let text = self.text;
        if let Some((at, _)) = text.char_indices().nth(MOST_CHARACTERS) {
            let cause = format!("the formula is longer than the limit of {MOST_CHARACTERS} characters");
            return Err(FormulaError::new(text, at..text.len(), cause));
        }
        let mut open = Vec::new();
        for (at, bracket) in text.match_indices(['(', ')']) {
            if bracket == "(" {
                open.push(at);
            } else if open.pop().is_none() {
                return self.refuse(at..at + 1, "closes no bracket");
            }
            if open.len() > DEEPEST_NESTING {
                return self.refuse(at..at + 1, format_args!("is nested past the limit of {DEEPEST_NESTING} brackets"));
            }
        }
        open.pop().map_or(Ok(()), |at| self.refuse(at..at + 1, "is never closed"))
    }

    /// Why the grammar could not go on at this byte.
    fn syntax_error(&self, at: usize) -> FormulaError {
        let text = self.text;
        let Some(found) = text[at..].chars().next() else {
            return match text.trim_end().char_indices().next_back() {
                Some((last, letter)) => {
                    FormulaError::quoting(text, last..last + letter.len_utf8(), "needs something after it")
                }
                None => FormulaError::new(text, 0..0, "the formula is empty"),
            };
        };
        let predicate = match found {
            '=' => "is not needed: write only the right-hand side",
            '\\' => "belongs to LaTeX. Write as in Python: sqrt(1 - abar)",
            _ if found.is_alphanumeric() || "(√".contains(found) => "needs an operator, such as *, before it",
            _ => "cannot stand here",
        };
        let word =
            text[at..].split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
        FormulaError::quoting(text, at..at + word.len().max(found.len_utf8()), predicate)
    }
}

/// Refuses all that is wrong whatever t is, but for a formula of numbers alone in a line that needs a tensor.
pub fn parse(line: Line, text: &str) -> Result<Postfix, FormulaError> {
    let reader = Reader { text, line };
    reader.check_limits()?;
    if let Some(at) = text.find('=') {
        return Err(reader.syntax_error(at));
    }
    let nodes = syntax::formula(text, &reader).map_err(|error| reader.syntax_error(error.location.offset))??;
    let postfix = Postfix { nodes };
    postfix.check_linear(text)?;
    Ok(postfix)
}
