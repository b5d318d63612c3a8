//! The samples at the cursor, in one pane or two.

use egui::{Align2, Pos2, Rect, Response, Ui, pos2, vec2};

use super::coordinates;
use super::items::{ItemPane, PaneClick, PaneContent, PaneFrame, PaneResponse};
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::{description, formula};
use crate::ui::session::{Action, ChainFrames, Denoisers, Direction, Session, Shown, Slot};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, announce, theme};

const PANE_GAP: f32 = 14.0;

#[derive(Clone, Copy)]
struct Pane<'a> {
    chain: Option<&'a ChainFrames>,
    content: PaneContent,
    name: &'static str,
}

fn panes<'a>(session: &'a Session, items: &dyn ItemPane) -> Vec<Pane<'a>> {
    let choices = &session.choices;
    let chain = session.stage().chain();
    let beside = session.jobs.chain(Slot::Beside);
    let content = if choices.shown == Shown::Estimate && choices.direction == Direction::Reverse {
        PaneContent::Estimate
    } else {
        PaneContent::State
    };
    let main = Pane { chain, content, name: "" };
    let pair = |name, other| vec![Pane { name, ..main }, Pane { chain: beside, name: other, ..main }];
    match choices.direction {
        Direction::Forward if choices.overlays.stepwise => pair("by one jump", "step by step"),
        Direction::Forward => vec![main],
        Direction::Reverse if session.stage().is_live() => vec![main],
        Direction::Reverse if choices.denoisers == Denoisers::Both => pair("network", "exact denoiser"),
        Direction::Reverse if choices.overlays.neighbours && items.has_nearest_pane() => {
            vec![main, Pane { content: PaneContent::Nearest, ..main }]
        }
        Direction::Reverse if items.shown(choices.shown) == Shown::Both => {
            vec![main, Pane { content: PaneContent::Estimate, name: "estimate of the clean data", ..main }]
        }
        Direction::Reverse => vec![main],
    }
}

pub fn show(ui: &mut Ui, session: &Session, items: &mut dyn ItemPane) {
    let area = ui.max_rect();
    items.make_room(area.size());
    let panes = panes(session, items);
    let width = (area.width() - PANE_GAP * (panes.len() - 1) as f32) / panes.len() as f32;
    let mut click = None;
    let mut field_area = session.field_area;
    let mut zoom = session.choices.zoom;
    for (place, pane) in panes.iter().enumerate() {
        let corner = area.min + vec2(place as f32 * (width + PANE_GAP), 0.0);
        let rect = Rect::from_min_size(corner, vec2(width, area.height()));
        let response = ui.interact(rect, ui.scope_id().with(("pane", place)), items.sense(ui));
        if let Some(shown) = show_pane(ui, &response.named(&format!("Pane {}", place + 1), ""), session, items, pane) {
            click = shown.click.or(click);
            field_area = shown.field_area.unwrap_or(field_area);
            zoom = shown.zoom.unwrap_or(zoom);
        }
    }
    if field_area != session.field_area && !is_offscreen(ui) {
        session.send(Action::SetFieldArea(field_area));
    }
    session.choose(|choices| choices.zoom = zoom);
    match click {
        Some(PaneClick::Item(item)) if session.stage().followed_item() != Some(item) => {
            session.send(Action::Follow(item))
        }
        Some(PaneClick::Space(at)) if session.choices.direction == Direction::Reverse => {
            session.send(Action::DropParticle(at))
        }
        Some(_) => session.choose(|choices| choices.followed = None),
        None => {}
    }
}

/// Without a frame to draw, it says why.
fn show_pane(
    ui: &Ui,
    response: &Response,
    session: &Session,
    items: &mut dyn ItemPane,
    pane: &Pane,
) -> Option<PaneResponse> {
    let rect = response.rect;
    let failure = pane.chain.and_then(|chain| chain.failure.as_deref()).map(sentence);
    failure.iter().for_each(|failure| announce(ui.ctx(), failure));
    let index = pane.chain.and_then(|chain| chain.computed_index(session.stage().cursor()));
    let Some((chain, index)) = pane.chain.zip(index) else {
        message(ui, rect, failure.as_deref().unwrap_or(session.stage().why_no_frames()));
        return None;
    };
    let is_at_cursor = chain.timeline.index_of(session.stage().cursor()) == index;
    let frame = PaneFrame {
        chain,
        index,
        glide: if is_at_cursor { session.stage().glide() } else { 0.0 },
        content: pane.content,
        shape: session.training.origin.shape,
        coordinates: session.choices.coordinates,
    };
    let shown = items.show(ui, response, session, &frame);
    if !pane.name.is_empty() {
        description::note(ui.painter(), rect, || format!("This pane: {}.", pane.name));
    }
    let pane = if is_at_cursor || failure.is_some() { pane } else { &Pane { name: "computing…", ..*pane } };
    title(ui, shown.title_at, pane, &coordinates::symbol(frame.coordinates, chain.timeline.visits[index]));
    if let Some(failure) = failure.filter(|_| chain.timeline.index_of(session.stage().cursor()) > index) {
        message(ui, rect, &failure);
    }
    Some(shown)
}

fn title(ui: &Ui, at: Pos2, pane: &Pane, state: &str) {
    let palette = Palette::of(ui);
    let symbol = match pane.content {
        PaneContent::State => formula::tinted(palette.state, state),
        PaneContent::Estimate => formula::tinted(palette.estimate, r"\hat x_0"),
        PaneContent::Nearest => {
            ui.painter().text(
                at,
                Align2::LEFT_CENTER,
                "nearest training image, and its distance",
                theme::small(),
                palette.muted,
            );
            return;
        }
    };
    let name = ui.painter().layout_no_wrap(pane.name.into(), theme::small(), palette.muted);
    let backing = ui.painter().add(egui::Shape::Noop);
    let symbol = formula::paint(ui.painter(), at, Align2::LEFT_CENTER, &symbol, 19.0, palette.text);
    let words = Align2::LEFT_CENTER.anchor_size(pos2(symbol.right() + 6.0, at.y), name.size());
    ui.painter()
        .set(backing, egui::Shape::rect_filled(symbol.union(words).expand(2.0), 4, palette.page.gamma_multiply(0.85)));
    ui.painter().galley(words.min, name, palette.muted);
}

pub fn message(ui: &Ui, rect: Rect, text: &str) {
    ui.interact(rect, ui.scope_id().with(("message", rect.left() as i32)), egui::Sense::hover())
        .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, text));
    let palette = Palette::of(ui);
    let galley = ui.painter().layout(
        text.into(),
        egui::FontId::proportional(13.0),
        palette.muted,
        (rect.width() - 40.0).min(420.0),
    );
    let at = Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size());
    ui.painter().rect_filled(at.expand(10.0), 6, palette.panel);
    ui.painter().galley(at.min, galley, palette.muted);
}
