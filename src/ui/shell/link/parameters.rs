//! Reading an address's parameters. One that makes no sense is left at its default and reported.

use std::str::FromStr;

use strum::VariantArray;

pub struct ParameterReader<'a> {
    pub get: &'a dyn Fn(&str) -> Option<String>,
    pub errors: Vec<String>,
}

impl ParameterReader<'_> {
    pub fn parse<T>(&mut self, name: &str, allowed: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = (self.get)(name)?;
        let value = parse(&text);
        if value.is_none() {
            self.errors.push(format!("the link's {name} must be {allowed}, not {text:?}"));
        }
        value
    }

    pub fn number(&mut self, name: &str, low: u32, high: u32) -> Option<u32> {
        self.parse(name, &format!("a whole number from {low} to {high}"), |text| {
            text.parse().ok().filter(|number| (low..=high).contains(number))
        })
    }

    pub fn word(&mut self, name: &str, words: &[&'static str]) -> Option<&'static str> {
        self.parse(name, &format!("one of {}", words.join(", ")), |text| {
            words.iter().copied().find(|word| *word == text)
        })
    }

    pub fn choice<T: FromStr + VariantArray + ToString>(&mut self, name: &str) -> Option<T> {
        self.parse(name, &format!("one of {}", names::<T>()), |text| text.parse().ok())
    }
}

pub fn names<T: VariantArray + ToString>() -> String {
    T::VARIANTS.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}
