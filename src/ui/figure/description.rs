//! Figures in words and numbers. Charts, planes and pictures each say what they draw, and that goes to the smallest
//! named rectangle around it.

use egui::{Context, Id, LayerId, Painter, Rect, Role};

use super::numbers::count;
use super::table::Table;
use crate::ui::widgets::{Place, places};

/// A description gives this many of a figure's sets in full. Of more, it gives the first and the last.
const MOST_SETS: usize = 4;
const MOST_ROWS: usize = 64;

#[derive(Clone, Debug)]
pub struct Figure {
    pub id: Id,
    /// Empty if nothing around it has a name.
    pub name: String,
    pub description: String,
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "only the page has tables"))]
    pub table: Table,
}

/// One thing that has been drawn.
#[derive(Clone)]
pub(super) enum Part {
    Sentence(String),
    /// A cloud, a picture, a curve or a point, in a phrase and as a row.
    Set {
        name: String,
        phrase: String,
        cells: Vec<(&'static str, f64)>,
    },
    /// A row that the sentences already cover.
    Row {
        name: String,
        cells: Vec<(String, f64)>,
    },
    /// One of many lines or arrows, which are only counted.
    Counted(&'static str),
}

#[derive(Clone)]
struct Drawn {
    layer: LayerId,
    rect: Rect,
    part: Part,
}

fn is_wanted(context: &Context) -> bool {
    context.has_accesskit_node(egui::accesskit_root_id())
}

/// `parts` is called only in a frame that is described.
pub(super) fn add<P: IntoIterator<Item = Part>>(painter: &Painter, rect: Rect, parts: impl FnOnce() -> P) {
    if painter.is_visible() && is_wanted(painter.ctx()) {
        let drawn = Vec::from_iter(parts().into_iter().map(|part| Drawn { layer: painter.layer_id(), rect, part }));
        painter.ctx().data_mut(|data| data.get_temp_mut_or_default::<Vec<Drawn>>(Id::NULL).extend(drawn));
    }
}

/// Adds a sentence to the figure around `rect`, for words that are painted or for what only shows to the eye.
pub fn note(painter: &Painter, rect: Rect, sentence: impl FnOnce() -> String) {
    add(painter, rect, || [Part::Sentence(sentence())]);
}

/// Names what has just been drawn within `rect`.
pub fn caption(painter: &Painter, rect: Rect, text: &str) {
    painter.ctx().data_mut(|data| {
        let drawn = data.get_temp_mut_or_default::<Vec<Drawn>>(Id::NULL);
        for Drawn { part, .. } in drawn.iter_mut().rev().take_while(|drawn| holds(rect, drawn.rect)) {
            if let Part::Set { name, .. } = part {
                *name = format!("{text}, {name}");
            }
        }
    });
}

/// Pictures are moved to whole pixels.
fn holds(outer: Rect, inner: Rect) -> bool {
    outer.expand(1.5).contains_rect(inner)
}

/// Those drawn so far in this frame, in order.
fn figures(context: &Context) -> Vec<Figure> {
    let places = places(context);
    let drawn: Vec<Drawn> = context.data(|data| data.get_temp(Id::NULL)).unwrap_or_default();
    let mut owners: Vec<(Id, &str, Rect, Vec<Part>)> = Vec::new();
    for Drawn { layer, rect, part } in drawn {
        let around = places.iter().rev().filter_map(|Place { name, rect: outer, widget }| {
            widget.filter(|widget| widget.1 == layer && holds(*outer, rect)).map(|(id, _)| (id, name.as_str(), *outer))
        });
        let (id, name, rect) = around.min_by(|a, b| a.2.area().total_cmp(&b.2.area())).unwrap_or((Id::NULL, "", rect));
        match owners.iter_mut().rfind(|owner| (owner.0, owner.2) == (id, rect)) {
            Some(owner) => owner.3.push(part),
            None => owners.push((id, name, rect, vec![part])),
        }
    }
    let figure = |(id, name, _, mut parts): (Id, &str, Rect, Vec<Part>)| {
        number_namesakes(&mut parts);
        Figure { id, name: name.into(), description: words(&parts), table: table(parts) }
    };
    owners.into_iter().map(figure).collect()
}

fn number_namesakes(parts: &mut [Part]) {
    let mut names = Vec::from_iter(
        parts.iter_mut().filter_map(|part| if let Part::Set { name, .. } = part { Some(name) } else { None }),
    );
    for first in 0..names.len() {
        let shared = names[first].clone();
        if names[first + 1..].iter().any(|name| **name == shared) {
            let namesakes = names.iter_mut().filter(|name| ***name == shared);
            (1..).zip(namesakes).for_each(|(number, name)| **name = format!("{shared} {number}"));
        }
    }
}

fn words(parts: &[Part]) -> String {
    let mut sentences = Vec::new();
    let mut sets = Vec::new();
    let mut counted = std::collections::BTreeMap::<&str, u64>::new();
    for part in parts {
        match part {
            Part::Sentence(sentence) => sentences.push(sentence.clone()),
            Part::Set { name, phrase, .. } => sets.push(format!("{name}: {phrase}.")),
            Part::Counted(plural) => *counted.entry(plural).or_default() += 1,
            Part::Row { .. } => {}
        }
    }
    if sets.len() > MOST_SETS {
        let between = format!("{} more, and then", sets.len() - 2);
        sets.splice(1..sets.len() - 1, [between]);
    }
    sentences.extend(sets);
    sentences.extend(counted.into_iter().map(|(plural, number)| format!("{plural}: {}.", count(number))));
    sentences.join(" ")
}

fn table(parts: Vec<Part>) -> Table {
    let mut table = Table::default();
    for part in parts {
        match part {
            Part::Set { name, cells, .. } if table.rows.len() < MOST_ROWS => table.push(name, cells),
            Part::Row { name, cells } => {
                table.push(name, cells.iter().map(|(column, value)| (column.as_str(), *value)))
            }
            _ => {}
        }
    }
    table
}

/// Ends the frame: gives each figure its description in the accessibility tree, and keeps them for [`published`].
pub fn publish(context: &Context) {
    let figures = if is_wanted(context) { figures(context) } else { Vec::new() };
    for figure in figures.iter().filter(|figure| !figure.name.is_empty()) {
        context.accesskit_node_builder(figure.id, |node| {
            if node.role() == Role::Unknown {
                node.set_role(Role::Figure);
            }
            let said = node.description().into_iter().chain([figure.description.as_str()]);
            node.set_description(Vec::from_iter(said).join(" "));
        });
    }
    context.data_mut(|data| {
        data.remove::<Vec<Drawn>>(Id::NULL);
        data.insert_temp(Id::NULL, figures);
    });
}

/// The figures of the frame that has just ended.
#[cfg(any(test, target_arch = "wasm32"))]
pub fn published(context: &Context) -> Vec<Figure> {
    context.data(|data| data.get_temp(Id::NULL)).unwrap_or_default()
}
