use super::draw::theme;
use super::panels::explore::Explore;
use super::state::Session;

/// Called before each frame, for a host that lets scripts drive the screen.
pub type Remote = Box<dyn FnMut(&egui::Context, &mut Session)>;

pub struct App {
    session: Session,
    explore: Explore,
    remote: Remote,
}

impl App {
    pub fn new(context: &egui::Context, session: Session, remote: Remote) -> Self {
        theme::install(context);
        Self { session, explore: Explore::default(), remote }
    }
}

impl eframe::App for App {
    /// Runs in a hidden tab too, so the lab's events never pile up.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        self.session.update(context.input(|input| input.stable_dt).min(0.25));
        (self.remote)(context, &mut self.session);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.explore.show(ui, &mut self.session);
        // A click may have asked for a new chain; the next frame shows that it is on its way.
        if self.session.request_films() || self.session.is_playing() {
            ui.ctx().request_repaint();
        }
    }
}
