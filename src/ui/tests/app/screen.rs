//! What the screen shows.

use egui::accesskit::{Toggled, TreeId, TreeUpdate};
use egui::{OutputCommand, Role, Shape, Theme, Vec2};
use egui_kittest::Node;
use egui_kittest::kittest::NodeT as _;
use image::RgbaImage;

use super::{MOST_FRAMES_TO_SETTLE, TestApp};
use crate::ui::figure::description::{self, Figure};
use crate::ui::figure::export::{capture_main_figure, captured_figure};
use crate::ui::shell::outline::Outline;

/// What the screen says in place of a result that it is waiting for.
const PLACEHOLDERS: [&str; 6] =
    ["Loading ", "Computing…", "Fetching the weights", "fetching the weights", "Retracing", "Reading…"];

impl TestApp {
    pub(super) fn draw(&mut self) {
        let layers = |app: &Self| app.harness.ctx.viewport(|viewport| viewport.prev_pass.widgets.layer_ids().len());
        let before = layers(self);
        self.harness.step();
        // A menu or a dialog is invisible in its first frame.
        self.stale = layers(self) > before.max(1);
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    pub(super) fn refresh(&mut self) {
        while self.stale {
            self.draw();
        }
    }

    /// Draws until egui has nothing left to move.
    pub(super) fn draw_to_rest(&mut self) {
        self.draw();
        let moving = |app: &Self| app.harness.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay.is_zero();
        for _ in 0..MOST_FRAMES_TO_SETTLE {
            if !moving(self) {
                return;
            }
            self.draw();
        }
        panic!("the screen keeps moving: {:?}", self.harness.ctx.repaint_causes());
    }

    pub fn context(&mut self) -> egui::Context {
        self.draw_to_rest();
        self.harness.ctx.clone()
    }

    pub fn resize(&mut self, size: Vec2) {
        // The harness counts in egui's points, and a large window enlarges those.
        for _ in 0..3 {
            let zoom = self.harness.ctx.zoom_factor();
            self.harness.set_size(size / zoom);
            if zoom == 1.0 && size.x <= super::LAPTOP.x {
                break;
            }
            self.draw();
        }
        self.stale = true;
    }

    /// As when the system's theme changes.
    pub fn set_theme(&mut self, theme: Theme) {
        self.harness.ctx.set_theme(theme);
        self.stale = true;
    }

    /// Of two with one name, the later: a menu or a dialog comes after what it covers.
    pub(super) fn node(&self, label: &str) -> Option<Node<'_>> {
        self.harness
            .root()
            .children_recursive()
            .filter(|node| node.accesskit_node().data().label() == Some(label))
            .last()
    }

    /// Whether there is a control of this name, in view or scrolled out of it.
    pub fn has(&mut self, label: &str) -> bool {
        self.refresh();
        self.node(label).is_some()
    }

    pub fn is_selected(&mut self, label: &str) -> bool {
        self.refresh();
        self.node(label).is_some_and(|node| node.accesskit_node().toggled() == Some(Toggled::True))
    }

    /// The name and the help of every control with this role.
    pub fn controls(&mut self, role: Role) -> Vec<(String, String)> {
        self.refresh();
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        let nodes = nodes.filter(|node| node.role() == role);
        nodes.map(|node| (node.label().unwrap_or_default(), node.description().unwrap_or_default())).collect()
    }

    /// What the page would lay over its canvas.
    pub fn outline(&mut self) -> Outline {
        // A grid takes two frames to find its size. A view that plays never comes to rest.
        (0..3).for_each(|_| self.draw());
        let root = self.harness.root();
        let nodes = std::iter::once(root).chain(root.children_recursive()).map(|node| node.accesskit_node());
        let nodes = nodes.map(|node| (node.locate().0, node.data().clone())).collect();
        let focus = self.harness.ctx.memory(|memory| memory.focused()).unwrap_or_else(egui::accesskit_root_id);
        let update = TreeUpdate { nodes, tree: None, tree_id: TreeId::ROOT, focus: focus.accesskit_id() };
        Outline::new(&self.harness.ctx, &update)
    }

    /// As they were described in the last frame.
    pub fn figures(&mut self) -> Vec<Figure> {
        self.refresh();
        description::published(&self.harness.ctx)
    }

    /// The last few things that a screen reader was told.
    pub fn announced(&mut self) -> Vec<String> {
        self.controls(Role::Paragraph).into_iter().map(|(text, _)| text).collect()
    }

    /// The TeX of every formula that is a line of its own.
    pub fn formulas(&mut self) -> Vec<String> {
        self.controls(Role::Math).into_iter().map(|(tex, _)| tex).collect()
    }

    /// The labels, in view or not, and then every text that is painted.
    pub fn texts(&mut self) -> Vec<String> {
        self.refresh();
        let nodes = self.harness.root().children_recursive();
        let labels = nodes.filter(|node| node.accesskit_node().role() == Role::Label).filter_map(|node| node.value());
        let painted = self.harness.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        });
        labels.chain(painted).collect()
    }

    pub fn text_with(&mut self, part: &str) -> Option<String> {
        self.texts().into_iter().find(|text| text.contains(part))
    }

    pub fn shows(&mut self, part: &str) -> bool {
        self.text_with(part).is_some()
    }

    #[track_caller]
    pub fn assert_shows(&mut self, part: &str) {
        assert!(self.shows(part), "the screen does not say {part:?}, only {:?}", self.texts());
    }

    /// No error, no notice, and no placeholder where a result should be.
    #[track_caller]
    pub fn assert_complete(&mut self) {
        let is_placeholder = |text: &String| PLACEHOLDERS.iter().any(|placeholder| text.contains(placeholder));
        assert_eq!(self.texts().into_iter().find(is_placeholder), None);
        assert_eq!(self.errors(), [""; 0]);
        assert_eq!(self.status().notices, [""; 0]);
    }

    /// How many points and images are painted.
    pub fn marks(&mut self) -> usize {
        self.refresh();
        let corners = self.harness.output().shapes.iter().map(|clipped| match &clipped.shape {
            Shape::Mesh(mesh) => mesh.vertices.len(),
            _ => 0,
        });
        corners.sum::<usize>() / 4
    }

    /// The tab's main figure as a pin holds it, if there is one.
    pub fn main_figure(&mut self) -> Option<String> {
        capture_main_figure(&self.harness.ctx);
        self.draw();
        captured_figure(&self.harness.ctx)
    }

    pub fn assert_controls_are_named(&mut self) {
        self.draw_to_rest();
        self.harness.check_accessibility();
    }

    /// The screen at rest. Every control on it must have a name.
    pub fn picture(&mut self) -> RgbaImage {
        self.assert_controls_are_named();
        self.harness.render().unwrap()
    }

    /// Where a control or a figure is, in the window's own points.
    pub fn rect(&mut self, label: &str) -> egui::Rect {
        self.draw_to_rest();
        let rect =
            crate::ui::widgets::position(&self.harness.ctx, label).unwrap_or_else(|| panic!("there is no {label:?}"));
        rect * self.harness.ctx.zoom_factor()
    }

    /// Of the first label that holds `part`.
    pub fn rect_of_text(&mut self, part: &str) -> egui::Rect {
        self.draw_to_rest();
        let mut nodes = self.harness.root().children_recursive();
        nodes.find(|node| node.value().is_some_and(|text| text.contains(part))).expect(part).rect()
    }

    /// Of every control with this name.
    pub fn rects(&self, label: &str) -> Vec<egui::Rect> {
        let nodes = self.harness.root().children_recursive();
        nodes.filter(|node| node.accesskit_node().data().label() == Some(label)).map(|node| node.rect()).collect()
    }

    pub fn picture_of(&mut self, label: &str) -> RgbaImage {
        let picture = self.picture();
        let rect = self.node(label).unwrap_or_else(|| panic!("there is no {label:?}")).rect();
        let [left, top, width, height] = [rect.left(), rect.top(), rect.width(), rect.height()].map(|side| side as u32);
        image::imageops::crop_imm(&picture, left, top, width, height).to_image()
    }
}
