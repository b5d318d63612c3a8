//! The samples at the cursor's t, in one pane or two.

use egui::{Align2, Color32, Pos2, Rect, Response, Sense, Ui, pos2, vec2};
use glam::Vec2;

use super::{memorisation, point_overlays, point_step};
use crate::compute::Shape;
use crate::diffusion::Visit;
use crate::lab::Quantised;
use crate::ui::figure::plane::{Plane, points};
use crate::ui::figure::{formula, pictures};
use crate::ui::session::Slot;
use crate::ui::session::{ChainFrames, Denoisers, Direction, Session, Shown};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, theme};

const USUAL_REACH: f32 = 2.6;
const PANE_GAP: f32 = 14.0;
const TITLE_HEIGHT: f32 = 22.0;
/// A click this near a point, in screen points, picks it.
const PICK_RADIUS: f32 = 7.0;

/// What the plane shows of the points.
pub struct Stage {
    centre: Vec2,
    reach: f32,
}

impl Default for Stage {
    fn default() -> Self {
        Self { centre: Vec2::ZERO, reach: USUAL_REACH }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    State,
    Estimate,
    /// The training image nearest to each finished sample.
    Nearest,
}

#[derive(Clone, Copy)]
struct Pane<'a> {
    chain: Option<&'a ChainFrames>,
    content: Content,
    name: &'static str,
}

enum Click {
    Item(usize),
    Space(Vec2),
    Nothing,
}

fn panes(session: &Session) -> Vec<Pane<'_>> {
    let choices = &session.choices;
    let chain = session.main_chain();
    let beside = session.jobs.chain(Slot::Beside);
    let content = if choices.shown == Shown::Estimate && choices.direction == Direction::Reverse {
        Content::Estimate
    } else {
        Content::State
    };
    let main = Pane { chain, content, name: "" };
    let pair = |name, other| vec![Pane { name, ..main }, Pane { chain: beside, name: other, ..main }];
    match choices.direction {
        Direction::Forward if choices.overlays.stepwise => pair("by one jump", "step by step"),
        Direction::Forward => vec![main],
        Direction::Reverse if session.is_live() => vec![main],
        Direction::Reverse if choices.denoisers == Denoisers::Both => pair("network", "exact denoiser"),
        Direction::Reverse if choices.overlays.neighbours && session.is_on_images() => {
            vec![main, Pane { content: Content::Nearest, ..main }]
        }
        Direction::Reverse if choices.shown == Shown::Both => {
            vec![main, Pane { content: Content::Estimate, name: "the estimate of the clean data", ..main }]
        }
        Direction::Reverse => vec![main],
    }
}

/// The colour of each of a chain's points: its class's, if it has one.
pub fn point_colours(chain: &ChainFrames, plain: Color32, palette: Palette) -> impl Fn(usize) -> Color32 {
    move |item| chain.request.labels.get(item).map_or(plain, |&label| palette.class(label))
}

impl Stage {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, height: f32) {
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let Some(shape) = session.data.as_ref().map(|data| data.info.shape) else {
            let waiting = format!("Loading {}…", session.training.experiment.data);
            return message(
                ui,
                area,
                if session.error.is_some() { "Nothing to show: see the message above." } else { &waiting },
            );
        };
        let unavailable = session.lacks_data() && session.choices.direction == Direction::Forward;
        let waiting = if unavailable { "The forward chain needs the model's data." } else { "Computing…" };
        let panes = panes(session);
        let width = (area.width() - PANE_GAP * (panes.len() - 1) as f32) / panes.len() as f32;
        let mut click = None;
        let mut field_area = session.choices.field_area;
        for (place, pane) in panes.iter().enumerate() {
            let corner = area.min + vec2(place as f32 * (width + PANE_GAP), TITLE_HEIGHT);
            let rect = Rect::from_min_size(corner, vec2(width, height - TITLE_HEIGHT));
            let sense = if shape.is_image() { Sense::CLICK } else { Sense::CLICK | Sense::DRAG };
            let response =
                ui.interact(rect, ui.scope_id().with(("pane", place)), sense).named(&format!("Pane {}", place + 1), "");
            let Some((chain, index)) =
                pane.chain.and_then(|chain| Some((chain, chain.computed_index(session.cursor())?)))
            else {
                message(
                    ui,
                    rect,
                    &pane.chain.and_then(|chain| chain.failure.as_deref()).map_or(waiting.into(), sentence),
                );
                continue;
            };
            let values =
                if pane.content == Content::Estimate { chain.estimate(index) } else { Some(&chain.frames[index].x) };
            let values = values.map_or_else(Vec::new, |values: &Quantised| values.items(0..chain.count()));
            let (top, clicked) = if shape.is_image() {
                images(ui, &response, session, (pane, chain), shape, &values)
            } else {
                self.navigate(ui, &response);
                let plane = Plane::new(ui.painter(), rect, self.centre, self.reach);
                field_area = plane.corners();
                (rect.top(), cloud(ui, &response, &plane, session, (pane, chain, index), &values))
            };
            click = clicked.or(click);
            title(ui, pos2(rect.center().x, top - TITLE_HEIGHT / 2.0), pane, chain.timeline.visits[index]);
            if let Some(failure) = chain.failure.as_ref().filter(|_| chain.timeline.index_of(session.cursor()) > index)
            {
                message(ui, rect, &sentence(failure));
            }
        }
        session.choices.field_area = field_area;
        match click {
            Some(Click::Item(item)) if session.followed_item() != Some(item) => session.follow(item),
            Some(Click::Space(at)) if session.choices.direction == Direction::Reverse => session.drop_particle(at),
            Some(_) => session.choices.followed = None,
            None => {}
        }
    }

    fn navigate(&mut self, ui: &Ui, response: &Response) {
        let plane = Plane::new(ui.painter(), response.rect, self.centre, self.reach);
        self.centre -= Vec2::new(response.drag_delta().x, -response.drag_delta().y) / plane.scale;
        if let Some(anchor) = response.hover_pos().map(|position| plane.point(position)) {
            let zoom = ui.input_mut(|input| {
                input.zoom_delta() * (std::mem::take(&mut input.smooth_scroll_delta).y / 300.0).exp()
            });
            let reach = (self.reach / zoom).clamp(0.05, 3000.0);
            if reach != self.reach {
                self.centre = anchor + (self.centre - anchor) * reach / self.reach;
                self.reach = reach;
            }
        }
        if response.double_clicked() {
            *self = Self::default();
        }
    }
}

fn cloud(
    ui: &Ui,
    response: &Response,
    plane: &Plane,
    session: &Session,
    (pane, chain, index): (&Pane, &ChainFrames, usize),
    values: &[f32],
) -> Option<Click> {
    let palette = Palette::of(ui);
    let state = pane.content == Content::State;
    plane.axes(&palette);
    point_overlays::beneath(plane, session, chain, index, state, &palette);
    let colour = point_colours(chain, if state { palette.state } else { palette.estimate }, palette);
    let opacity = if session.choices.followed.is_some() { 0.3 } else { 0.7 };
    let outside =
        plane.dots(values, if chain.count() > 4000 { 1.1 } else { 1.7 }, |item| colour(item).gamma_multiply(opacity));
    if state {
        point_overlays::fields(plane, session, &palette);
    }
    if state && session.main_chain().is_some_and(|main| std::ptr::eq(main, chain)) {
        point_step::on_stage(plane, session, &palette);
    } else if let Some(followed) = session.followed_item().and_then(|item| points(values).nth(item)) {
        plane.marker(followed, "", palette.text, &palette);
    }
    if 4 * outside > chain.count() {
        let cause = if chain.training_step() == Some(0) {
            ". An untrained network removes no noise, so each step only scales them up"
        } else {
            ""
        };
        let text = format!(
            "{}% of the points are out of view{cause}. Scroll to zoom; double-click to reset.",
            100 * outside / chain.count()
        );
        let galley = ui.painter().layout(text, theme::small(), palette.muted, plane.rect.width() - 70.0);
        let at = Align2::CENTER_BOTTOM.anchor_size(plane.rect.center_bottom() - vec2(0.0, 24.0), galley.size());
        ui.painter().rect_filled(at.expand(3.0), 3, palette.page);
        ui.painter().galley(at.min, galley, palette.muted);
    }

    let pointer = response.interact_pointer_pos().filter(|_| response.clicked())?;
    let nearest =
        points(values).map(|point| plane.place(point).distance(pointer)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
    Some(match nearest {
        _ if response.double_clicked() => Click::Nothing,
        Some((item, distance)) if distance <= PICK_RADIUS => Click::Item(item),
        _ if state => Click::Space(plane.point(pointer)),
        _ => Click::Nothing,
    })
}

/// Returns the top of the grid, and any click.
fn images(
    ui: &Ui,
    response: &Response,
    session: &Session,
    (pane, chain): (&Pane, &ChainFrames),
    shape: Shape,
    values: &[f32],
) -> (f32, Option<Click>) {
    let palette = Palette::of(ui);
    let cells = pictures::grid(response.rect.shrink(2.0), chain.count(), 4.0);
    if pane.content == Content::Nearest {
        memorisation::nearest_images(ui, &cells, shape, session);
    } else {
        cells
            .iter()
            .zip(values.chunks_exact(shape.len()))
            .for_each(|(&cell, values)| pictures::image(ui.painter(), cell, shape, values));
    }
    let under = |position: Pos2| cells.iter().position(|cell| cell.expand(2.0).contains(position));
    for (item, colour) in
        [(response.hover_pos().and_then(under), palette.muted), (session.followed_item(), palette.state)]
    {
        if let Some(&cell) = item.and_then(|item| cells.get(item)) {
            ui.painter().rect_stroke(cell, 1, (3.0, colour), egui::StrokeKind::Outside);
        }
    }
    (
        cells[0].top() - 2.0,
        response
            .interact_pointer_pos()
            .filter(|_| response.clicked())
            .map(|position| under(position).map_or(Click::Nothing, Click::Item)),
    )
}

fn title(ui: &Ui, at: Pos2, pane: &Pane, visit: Visit) {
    let palette = Palette::of(ui);
    let symbol = match pane.content {
        Content::State => formula::tinted(palette.state, &visit.numbered_symbol()),
        Content::Estimate => formula::tinted(palette.estimate, r"\hat x_0"),
        Content::Nearest => {
            ui.painter().text(
                at,
                Align2::CENTER_CENTER,
                "nearest training image, and its distance",
                theme::small(),
                palette.muted,
            );
            return;
        }
    };
    let name = ui.painter().layout_no_wrap(pane.name.into(), theme::small(), palette.muted);
    let symbol = formula::paint(
        ui.painter(),
        at - vec2(name.size().x / 2.0, 0.0),
        Align2::CENTER_CENTER,
        &symbol,
        17.0,
        palette.text,
    );
    ui.painter().galley(pos2(symbol.right() + 6.0, at.y - name.size().y / 2.0), name, palette.muted);
}

fn message(ui: &Ui, rect: Rect, text: &str) {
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
