use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::parser::parse;
use super::postfix::Postfix;
use super::symbol::Symbol;
use super::{Coefficients, FormulaError, Line, Scalars};

/// Each distinct formula is kept once, until the program ends, so that the settings which hold one stay `Copy`.
static INTERNED: Mutex<BTreeMap<&str, TypedFormula>> = Mutex::new(BTreeMap::new());

/// A formula that a user has typed, in place of a named schedule, output, weighting or sampler. It prints as its text.
#[derive(Clone, Copy)]
pub struct TypedFormula(&'static Parsed);

struct Parsed {
    text: String,
    postfix: Postfix,
}

impl TypedFormula {
    pub(crate) fn parse(line: Line, text: &str) -> Result<Self, FormulaError> {
        let postfix = parse(line, text)?;
        if let Some(tensor) = line.tensors().first()
            && !line.tensors().iter().any(|&tensor| postfix.uses(tensor))
        {
            let predicate = format!("is a plain number, and this line needs a tensor, such as {}", tensor.name());
            return Err(FormulaError::quoting(text, 0..text.len(), predicate));
        }
        Ok(Self::interned(text, postfix))
    }

    fn interned(text: &str, postfix: Postfix) -> Self {
        let mut all = INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(text).copied().unwrap_or_else(|| {
            let formula = Self(Box::leak(Box::new(Parsed { text: text.into(), postfix })));
            all.insert(formula.text(), formula);
            formula
        })
    }

    /// As it was typed.
    pub fn text(self) -> &'static str {
        &self.0.text
    }

    pub(super) fn postfix(self) -> &'static Postfix {
        &self.0.postfix
    }

    pub(crate) fn has_fresh_noise(self) -> bool {
        self.postfix().uses(Symbol::Z)
    }

    /// They are finite wherever [`Self::check`] has passed.
    pub(crate) fn at(self, scalars: &Scalars) -> Coefficients {
        self.postfix().at(scalars).0
    }

    /// Refuses a formula that does not suit this line, or is not finite on one of these steps.
    pub(crate) fn check(self, line: Line, steps: impl IntoIterator<Item = Scalars>) -> Result<(), FormulaError> {
        Self::parse(line, self.text())?;
        for scalars in steps {
            if let (_, Some(place)) = self.postfix().at(&scalars) {
                let t = (100.0 * scalars.t).round() / 100.0;
                return Err(FormulaError::quoting(self.text(), place, format_args!("is not finite at t = {t}")));
            }
        }
        Ok(())
    }

    /// A fault of the whole formula.
    pub(crate) fn fault(self, predicate: impl fmt::Display) -> FormulaError {
        FormulaError::quoting(self.text(), 0..self.text().len(), predicate)
    }
}

impl PartialEq for TypedFormula {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for TypedFormula {}

impl fmt::Display for TypedFormula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for TypedFormula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text())
    }
}

impl Serialize for TypedFormula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.text())
    }
}

/// The update may use every name. Whether a stored formula suits its own line is checked with the other settings.
impl<'de> Deserialize<'de> for TypedFormula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let postfix = parse(Line::Update, &text).map_err(serde::de::Error::custom)?;
        Ok(Self::interned(&text, postfix))
    }
}
