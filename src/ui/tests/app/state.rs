//! What neither the screen nor the status gives, and settings that no control offers exactly.

use std::cell::{Ref, RefCell, RefMut};

use super::TestApp;
use crate::compute::Shape;
use crate::data::DataInfo;
use crate::lab::{Experiment, Inspection};
use crate::ui::Workspace;
use crate::ui::session::{Action, ChainFrames, Direction, EditedItem, Measurement, Session, Topic};
use crate::ui::shell::ShareLink;

impl TestApp {
    pub(super) fn shared_workspace(&self) -> &RefCell<Workspace> {
        self.workspace.as_ref().expect("an address is open")
    }

    pub fn workspace(&self) -> Ref<'_, Workspace> {
        self.shared_workspace().borrow()
    }

    pub fn workspace_mut(&mut self) -> RefMut<'_, Workspace> {
        self.stale = true;
        self.shared_workspace().borrow_mut()
    }

    /// The user's own, once it is open.
    pub fn session(&self) -> Ref<'_, Session> {
        self.until_open();
        Ref::map(self.workspace(), |workspace| workspace.main.session().unwrap())
    }

    pub fn session_mut(&mut self) -> RefMut<'_, Session> {
        self.until_open();
        RefMut::map(self.workspace_mut(), |workspace| workspace.main.session_mut().unwrap())
    }

    pub fn lesson_session(&self) -> Ref<'_, Session> {
        Ref::map(self.workspace(), |workspace| workspace.demo_session().unwrap())
    }

    pub fn carry_out(&mut self, action: Action) {
        self.workspace_mut().main.carry_out(action);
    }

    /// Those of every model.
    pub(super) fn errors(&self) -> Vec<String> {
        self.shared_workspace().borrow_mut().models().filter_map(|model| model.error.clone()).collect()
    }

    /// The fragment of a link to what is open, as an address, and what it leaves out.
    pub fn share(&self) -> (String, Vec<String>) {
        self.until_open();
        let link = ShareLink::of(&self.workspace()).unwrap();
        (link.url.split_once('#').unwrap().1.into(), link.left_out)
    }

    pub fn experiment(&self) -> Experiment {
        self.session().training.experiment.clone()
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Experiment)) {
        let mut experiment = self.experiment();
        change(&mut experiment);
        self.carry_out(Action::Edit(experiment.into()));
    }

    pub fn data(&self) -> DataInfo {
        self.session().data.info.clone()
    }

    /// The points on the drawing pad, if the user made them.
    pub fn drawing(&self) -> Vec<[u8; 3]> {
        self.workspace().files.drawing_pad.own_drawing().cloned().unwrap_or_default().0
    }

    /// What the dialog for inpainting holds of this shape, once the user has changed it.
    pub fn edited_item(&self, shape: Shape) -> Option<EditedItem> {
        let items = &mut self.shared_workspace().borrow_mut().edited_items;
        items.get(shape).filter(|item| item.has_changed()).map(|item| item.value.clone())
    }

    /// The step at which training stops by itself.
    pub fn set_budget(&mut self, step: u32) {
        self.session_mut().training.budget = step;
    }

    pub fn direction(&self) -> Direction {
        self.session().choices.direction
    }

    pub fn seek(&mut self, t: f64) {
        self.carry_out(Action::Seek(t));
    }

    pub fn follow(&mut self, item: usize) {
        self.carry_out(Action::Follow(item));
    }

    /// The chain on the stage.
    pub fn chain(&self) -> Option<Ref<'_, ChainFrames>> {
        Ref::filter_map(self.session(), |session| session.stage().chain()).ok()
    }

    /// The t of each of its frames.
    pub fn times(&self) -> Vec<f64> {
        self.chain().unwrap().timeline.visits.iter().map(|visit| visit.level.time).collect()
    }

    /// One item of the frame at the cursor, as the stage has it.
    pub fn on_stage(&self, item: usize) -> Vec<f32> {
        let chain = self.chain().unwrap();
        chain.frames[chain.timeline.index_of(self.session().stage().cursor())].x.items(item..item + 1)
    }

    /// The reverse step that the inspector shows.
    pub fn inspection(&self) -> Option<Inspection> {
        self.session().stage().inspection()
    }

    /// The t that it starts from.
    pub fn inspected_t(&self) -> Option<f64> {
        self.inspection().map(|inspection| inspection.step.from.time)
    }

    pub fn measurement(&self, topic: Topic) -> Option<std::sync::Arc<Measurement>> {
        self.session().jobs.measurement(topic).cloned()
    }
}
