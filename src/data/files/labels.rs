//! Labels as they are met, and then as numbered classes.

use std::collections::HashMap;
use std::sync::Arc;

use super::Outcome;
use crate::compute::MAX_CLASSES;

#[derive(Default)]
pub struct Labels {
    /// Each class's number in the order met.
    met: HashMap<String, u32>,
    items: Vec<u32>,
}

impl Labels {
    pub fn push(&mut self, name: &str) -> Outcome<()> {
        let number = match self.met.get(name) {
            Some(&number) => number,
            None if self.met.len() == MAX_CLASSES => {
                return Err(format!(
                    "it has more than the limit of {MAX_CLASSES} classes; it can be read with no labels"
                ));
            }
            None => {
                let number = self.met.len() as u32;
                self.met.insert(name.into(), number);
                number
            }
        };
        self.items.push(number);
        Ok(())
    }

    /// The items' labels, if there are any, and the classes' names: by number if all are integers, and otherwise by name.
    pub fn sorted(self) -> (Option<Arc<[u32]>>, Vec<String>) {
        let mut classes: Vec<(String, u32)> = self.met.into_iter().collect();
        classes.sort();
        if classes.iter().all(|(name, _)| name.parse::<i64>().is_ok()) {
            classes.sort_by_key(|(name, _)| name.parse::<i64>().ok());
        }
        let mut places = vec![0; classes.len()];
        (0..).zip(&classes).for_each(|(place, (_, met))| places[*met as usize] = place);
        let labels = (!classes.is_empty()).then(|| self.items.iter().map(|&met| places[met as usize]).collect());
        (labels, classes.into_iter().map(|(name, _)| name).collect())
    }
}
