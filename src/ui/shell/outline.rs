//! The accessibility tree as HTML elements, in the order in which they are read. `web/mirror.js` lays them over the canvas.

use std::collections::{BTreeMap, HashMap};

use egui::accesskit::{self, Action, Node, NodeId, Toggled, TreeUpdate};
use egui::{Context, Role};
use serde::Serialize;

use crate::ui::figure::description;
use crate::ui::figure::mathml::mathml;
use crate::ui::figure::numbers::number;
use crate::ui::figure::table::Table;

#[derive(Debug, Serialize)]
pub struct Outline {
    pub elements: Vec<Element>,
    /// The key of the control that has the focus.
    pub focus: Option<String>,
    pub is_dark: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Element {
    /// The node's number, which is too long for a number of JavaScript's.
    pub key: String,
    pub tag: &'static str,
    pub attributes: BTreeMap<&'static str, String>,
    /// Left, top, width and height, in CSS pixels.
    pub place: [i32; 4],
    /// Its own text, a field's value, or a formula's MathML.
    pub text: String,
    /// Rows of cells. The first row and the first column are headings.
    pub table: Vec<Vec<String>>,
    pub children: Vec<Element>,
    #[serde(skip)]
    turn: u8,
}

struct Tree<'a> {
    nodes: HashMap<NodeId, &'a Node>,
    tables: HashMap<NodeId, Table>,
    zoom: f64,
}

/// Some elements, and the rectangle around them.
type Run = (Vec<Element>, Option<accesskit::Rect>);

impl Outline {
    /// Of the frame that has just ended.
    pub fn new(context: &Context, update: &TreeUpdate) -> Self {
        let figures = description::published(context).into_iter();
        let tree = Tree {
            nodes: update.nodes.iter().map(|(id, node)| (*id, node)).collect(),
            tables: figures.map(|figure| (figure.id.accesskit_id(), figure.table)).collect(),
            zoom: context.zoom_factor().into(),
        };
        let root = egui::accesskit_root_id().accesskit_id();
        Self {
            elements: tree.within(tree.nodes[&root]).0,
            focus: (update.focus != root).then(|| update.focus.0.to_string()),
            is_dark: context.theme() == egui::Theme::Dark,
        }
    }
}

/// egui draws the side panels before what they stand beside.
fn turn(role: Role) -> u8 {
    match role {
        Role::Banner => 0,
        Role::Article => 1,
        Role::Main => 2,
        Role::Region => 4,
        Role::Complementary => 5,
        Role::ContentInfo => 6,
        Role::Dialog | Role::Log => 7,
        _ => 3,
    }
}

/// Whether the second stands to the left of the first, on the same line.
fn runs_leftward(first: &Run, second: &Run) -> bool {
    first
        .1
        .zip(second.1)
        .is_some_and(|(first, second)| second.x1 <= first.x0 + 1.0 && second.y0 < first.y1 && first.y0 < second.y1)
}

impl Tree<'_> {
    fn within(&self, node: &Node) -> Run {
        let runs = node.children().iter().map(|&child| self.run(child));
        let mut runs = Vec::from_iter(runs.filter(|(elements, _)| !elements.is_empty()));
        runs.chunk_by_mut(runs_leftward).for_each(<[Run]>::reverse);
        let bounds = runs.iter().filter_map(|run| run.1).reduce(|all, one| all.union(one));
        let mut elements = Vec::from_iter(runs.into_iter().flat_map(|run| run.0));
        elements.sort_by_key(|element| element.turn);
        (elements, bounds)
    }

    fn run(&self, id: NodeId) -> Run {
        let node = self.nodes[&id];
        let role = node.role();
        if matches!(role, Role::Tooltip | Role::ScrollBar | Role::TextRun) {
            return (Vec::new(), None);
        }
        let (mut inner, inner_bounds) = self.within(node);
        let Some(mut element) = self.element(id, node) else { return (inner, inner_bounds) };
        let bounds = node.bounds().or(inner_bounds);
        element.place = bounds
            .map_or([0; 4], |it| [it.x0, it.y0, it.width(), it.height()].map(|side| (side * self.zoom).round() as i32));
        if !egui::accessibility::is_input(role) {
            element.children = inner;
            return (vec![element], bounds);
        }
        // What egui puts inside a control is its menu, which ARIA wants after it.
        if let Some(menu) = inner.first_mut() {
            menu.attributes.insert("id", format!("menu-{}", element.key));
            menu.attributes.insert("aria-label", self.name(node).into());
            menu.attributes.insert("data-menu", element.key.clone());
            element.attributes.insert("aria-controls", format!("menu-{}", element.key));
            element.attributes.insert("aria-expanded", "true".into());
            if role == Role::ComboBox {
                menu.attributes.insert("role", "listbox".into());
                menu.children.iter_mut().for_each(as_option);
            }
        }
        inner.insert(0, element);
        (inner, bounds)
    }

    fn name<'a>(&'a self, node: &'a Node) -> &'a str {
        let label = node.labelled_by().first().and_then(|id| self.nodes.get(id));
        let label = label.and_then(|label| label.label().or(label.value()));
        node.label().or(label).or(node.placeholder()).unwrap_or_default()
    }

    /// Nothing for a node that only holds others.
    fn element(&self, id: NodeId, node: &Node) -> Option<Element> {
        let name = self.name(node);
        let value = node.value().unwrap_or_default();
        let is_control = node.supports_action(Action::Focus);
        let (tag, role) = match node.role() {
            Role::Label if value.is_empty() => return None,
            Role::Label if node.level().is_some() => ("div", "heading"),
            Role::Label if !name.is_empty() => ("div", "note"),
            Role::Label | Role::Paragraph => ("p", ""),
            Role::Math => ("span", ""),
            Role::TextInput => ("input", ""),
            Role::MultilineTextInput => ("textarea", ""),
            Role::SpinButton => ("input", "spinbutton"),
            Role::Button | Role::DisclosureTriangle => ("div", "button"),
            Role::CheckBox => ("div", "checkbox"),
            Role::RadioButton => ("div", "radio"),
            Role::ComboBox => ("div", "combobox"),
            Role::Slider => ("div", "slider"),
            Role::Splitter => ("div", "separator"),
            Role::Link => ("div", "link"),
            Role::ProgressIndicator => ("div", "progressbar"),
            Role::Application => ("div", "application"),
            Role::Figure => ("div", "figure"),
            Role::Banner => ("div", "banner"),
            Role::Main => ("div", "main"),
            Role::Article | Role::Region => ("div", "region"),
            Role::Complementary => ("div", "complementary"),
            Role::ContentInfo => ("div", "contentinfo"),
            Role::Log => ("div", "log"),
            Role::Dialog => ("div", "dialog"),
            // It can hold text and any control, which ARIA's menu cannot.
            Role::Menu | Role::ListBox => ("div", "group"),
            _ if is_control && node.supports_action(Action::Click) => ("div", "button"),
            _ if is_control || !name.is_empty() => ("div", "group"),
            _ => return None,
        };
        let mut element = Element { key: id.0.to_string(), tag, turn: turn(node.role()), ..Element::default() };
        let mut help = node.description();
        element.text = match node.role() {
            Role::Paragraph => name.into(),
            Role::Math => mathml(name),
            Role::Figure => help.take().unwrap_or_default().into(),
            _ => value.into(),
        };
        if node.role() == Role::Figure {
            element.table = self.tables.get(&id).map(cells).unwrap_or_default();
        }
        let toggled = node.toggled().map(|toggled| toggled == Toggled::True);
        let is_focusable = is_control && !node.is_disabled();
        let flag = |set: bool| set.then(|| "true".to_owned());
        let attributes = [
            ("role", Some(role.into())),
            ("aria-label", (!matches!(tag, "p" | "span")).then(|| name.into())),
            ("aria-description", help.map(String::from)),
            ("tabindex", (is_control || role == "dialog").then(|| if is_focusable { "0" } else { "-1" }.into())),
            ("aria-disabled", flag(is_control && node.is_disabled())),
            ("readonly", flag(matches!(tag, "input" | "textarea") && (node.is_read_only() || node.is_disabled()))),
            ("aria-modal", flag(role == "dialog")),
            (if role == "button" { "aria-pressed" } else { "aria-checked" }, toggled.map(|on| on.to_string())),
            (
                "aria-expanded",
                node.is_expanded().or((role == "combobox").then_some(false)).map(|open| open.to_string()),
            ),
            ("aria-level", node.level().map(|level| level.to_string())),
            ("aria-valuenow", node.numeric_value().map(|value| value.to_string())),
            ("aria-valuemin", node.min_numeric_value().map(|value| value.to_string())),
            ("aria-valuemax", node.max_numeric_value().map(|value| value.to_string())),
            (
                "aria-valuetext",
                node.numeric_value()
                    .filter(|_| role == "slider")
                    .map(|now| if value.is_empty() { cell(now) } else { value.into() }),
            ),
        ];
        let given = attributes
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.filter(|value: &String| !value.is_empty())?)));
        element.attributes = given.collect();
        Some(element)
    }
}

fn as_option(entry: &mut Element) {
    if let Some(pressed) = entry.attributes.remove("aria-pressed") {
        entry.attributes.insert("role", "option".into());
        entry.attributes.insert("aria-selected", pressed);
    }
}

fn cell(value: f64) -> String {
    if value.fract() == 0.0 && (0.0..1e9).contains(&value) { value.to_string() } else { number(value, 4) }
}

fn cells(table: &Table) -> Vec<Vec<String>> {
    let rows = table.rows.iter().map(|row| {
        let values = row.values.iter().map(|value| value.map(cell).unwrap_or_default());
        [row.name.clone()].into_iter().chain(values).collect()
    });
    let header = ["Row".to_owned()].into_iter().chain(table.columns.iter().cloned()).collect();
    (!table.rows.is_empty()).then_some(header).into_iter().chain(rows).collect()
}
