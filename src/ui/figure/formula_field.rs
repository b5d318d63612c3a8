//! A field in which a formula is typed, with that formula typeset above it.

use std::sync::Arc;

use egui::cache::{ComputerMut, FrameCache};
use egui::text::LayoutJob;
use egui::{FontId, Label, Response, RichText, Stroke, TextBuffer, TextEdit, TextFormat, Ui};

use super::formula::{formula, tinted};
use crate::diffusion::formula::{FormulaError, Line, MOST_CHARACTERS, Notation, TypedFormula, Verdict, usual_schedule};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, announce, outlined};

const SIZE: f32 = 16.0;
/// A field takes more than a formula may have, so that a long paste is refused and not cut to fit.
pub const MOST_IN_FIELD: usize = 2 * MOST_CHARACTERS;

/// The whole line in TeX, with a question mark for a formula that it lacks.
fn equation(palette: &Palette, line: Line, typed: Option<TypedFormula>) -> String {
    // A sampler has only the network's guesses.
    let (x0, eps) = if line == Line::Update { (r"\hat x_0", r"\hat\varepsilon") } else { ("x_0", r"\varepsilon") };
    let notation = Notation {
        x: &tinted(palette.state, "x_t"),
        x0: &tinted(palette.estimate, x0),
        eps: &tinted(palette.noise, eps),
        z: &tinted(palette.kick, "z"),
        previous: "t-1",
    };
    let left = match line {
        Line::Beta => r"\beta_t",
        Line::AlphaBar => r"\bar\alpha_t",
        Line::Noising => notation.x,
        Line::Target => r"\text{target}",
        Line::Weight => "w_t",
        Line::Update => &tinted(palette.state, "x_{t-1}"),
    };
    format!("{left} = {}", typed.map_or_else(|| r"\;?".into(), |typed| typed.tex(&notation)))
}

/// Text that is no formula is shown as it is.
pub fn typeset_line(ui: &mut Ui, line: Line, text: &str) {
    match TypedFormula::parse(line, text) {
        Err(_) if !text.trim().is_empty() => ui.add(Label::new(RichText::new(text).font(theme::code())).wrap()),
        typed => formula(ui, &equation(&Palette::of(ui), line, typed.ok()), SIZE),
    };
}

/// `fault` is one that shows only on a schedule. Any other is found here, and a blank is none.
pub fn formula_field(ui: &mut Ui, name: &str, line: Line, text: &mut String, fault: Option<&FormulaError>) -> Response {
    let palette = Palette::of(ui);
    let parsed = TypedFormula::parse(line, text);
    // While the text is no formula, the last one stays, faint, so that the field does not jump about.
    let id = ui.scope_id().with(("last formula", name, line));
    let last = ui.data(|data| data.get_temp::<TypedFormula>(id)).filter(|_| !text.trim().is_empty());
    let shown = parsed.clone().ok().or(last);
    ui.data_mut(|data| match shown {
        Some(shown) => _ = data.insert_temp(id, shown),
        None => data.remove::<TypedFormula>(id),
    });
    ui.scope(|ui| {
        ui.multiply_opacity(if parsed.is_err() && shown.is_some() { 0.35 } else { 1.0 });
        formula(ui, &equation(&palette, line, shown), SIZE);
    });

    let fault = parsed.err().or(fault.cloned()).filter(|_| !text.trim().is_empty());
    let checked_text = text.clone();
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
        let mut job = marked(&palette, text.as_str(), fault.as_ref().filter(|_| text.as_str() == checked_text));
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let field = TextEdit::multiline(text)
        .id_salt(name)
        .font(font())
        .hint_text(line.names())
        .return_key(None)
        .char_limit(MOST_IN_FIELD)
        .desired_rows(1)
        .desired_width(f32::INFINITY)
        .layouter(&mut layouter);
    let response = outlined(ui, field).named(name, &format!("{} It may use {}.", line.about(), line.names()));
    // It wraps, but it is one line, so in a page too Enter must add none.
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_role(egui::Role::TextInput));
    ui.scope(|ui| {
        if let Some(fault) = fault.as_ref().map(|fault| sentence(&fault.to_string())) {
            announce(ui.ctx(), &fault);
            ui.add(Label::new(RichText::new(fault).small().color(palette.noise)).wrap());
        }
    });
    response
}

fn font() -> FontId {
    FontId { size: 13.5, ..theme::code() }
}

/// With the place of the fault tinted and underlined.
fn marked(palette: &Palette, text: &str, fault: Option<&FormulaError>) -> LayoutJob {
    let plain = TextFormat::simple(font(), palette.text);
    let background = palette.page.lerp_to_gamma(palette.noise, 0.25);
    let wrong = TextFormat { background, underline: Stroke::new(1.5, palette.noise), ..plain.clone() };
    let place = fault.map(|fault| fault.place.clone()).filter(|place| text.get(place.clone()).is_some());
    let mut job = LayoutJob::default();
    if let Some(place) = &place {
        job.append(&text[..place.start], 0.0, plain.clone());
        job.append(&text[place.clone()], 0.0, wrong);
    }
    job.append(&text[place.map_or(0, |place| place.end)..], 0.0, plain);
    job
}

pub type Checked = Arc<Result<Verdict, FormulaError>>;

#[derive(Default)]
struct Checker;

impl ComputerMut<(Line, &str, Option<&str>), Checked> for Checker {
    fn compute(&mut self, (line, text, reference): (Line, &str, Option<&str>)) -> Checked {
        let check = |typed: TypedFormula| match reference.map(|reference| TypedFormula::parse(line, reference)) {
            None => Verdict::of(line, typed, &usual_schedule()),
            Some(Ok(reference)) => Verdict::against(line, typed, reference, &usual_schedule()),
            Some(Err(_)) => Err(typed.fault("cannot be checked, since the answer itself is no formula")),
        };
        Arc::new(TypedFormula::parse(line, text).and_then(check))
    }
}

/// The check on the paper's schedule, against this reference or else the known rules. It is kept from frame to frame.
pub fn checked(ui: &Ui, line: Line, text: &str, reference: Option<&str>) -> Checked {
    ui.memory_mut(|memory| memory.caches.cache::<FrameCache<Checked, Checker>>().get((line, text, reference)).clone())
}
