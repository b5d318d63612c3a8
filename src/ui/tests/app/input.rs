//! Clicks, taps and keys. The pointer leaves after each act, so that nothing is left hovered.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Vec2, WidgetRect};
use egui_kittest::kittest::NodeT as _;

use super::{MOST_FRAMES_TO_SETTLE, TestApp};

fn press(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

impl TestApp {
    fn act(&mut self, events: impl IntoIterator<Item = Event>) {
        self.harness.state_mut().clicked = None;
        self.harness.input_mut().events.extend(events);
        self.draw();
        self.stale = true;
    }

    fn lift_pointer(&mut self) {
        self.harness.input_mut().events.push(Event::PointerGone);
    }

    fn widget(&self, label: &str) -> Option<WidgetRect> {
        let id = self.node(label)?.accesskit_node().locate().0;
        self.harness.ctx.viewport(|viewport| {
            let mut widgets = viewport.prev_pass.widgets.layers().flat_map(|(_, widgets)| widgets);
            widgets.find(|widget| widget.id.accesskit_id() == id).copied()
        })
    }

    /// The name of every enabled control that a pointer can work, and whether it is dragged.
    pub fn workable(&mut self) -> Vec<(String, bool)> {
        self.refresh();
        let nodes = self.harness.root().children_recursive();
        let labels = nodes.filter_map(|node| node.accesskit_node().data().label().map(str::to_owned));
        let widgets = labels.filter_map(|label| {
            self.widget(&label).filter(|widget| widget.enabled).map(|widget| (label, widget.sense))
        });
        widgets.filter(|(_, sense)| sense.interactive()).map(|(label, sense)| (label, sense.senses_drag())).collect()
    }

    /// An enabled control, scrolled into view.
    #[track_caller]
    fn reach(&mut self, label: &str) -> WidgetRect {
        self.refresh();
        for _ in 0..MOST_FRAMES_TO_SETTLE {
            match self.widget(label).filter(|widget| widget.enabled) {
                Some(widget) if widget.interact_rect.contains(widget.rect.center()) => return widget,
                Some(_) => self.node(label).unwrap().scroll_to_me(),
                None => {}
            }
            self.draw();
        }
        panic!("{label:?} is absent, disabled or out of reach, among {:?}", self.texts());
    }

    /// Turns the mouse wheel over a control until that is this far below the top of the screen.
    pub fn scroll(&mut self, label: &str, top: f32) {
        let rect = self.reach(label).rect;
        let wheel = Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: Vec2::new(0.0, top - rect.top()),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        };
        self.act([Event::PointerMoved(rect.center())]);
        self.act([wheel]);
        self.draw_to_rest();
        self.lift_pointer();
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.click_at(label, [0.5, 0.5]);
    }

    /// `place` is in shares of the control's width and height.
    #[track_caller]
    pub fn click_at(&mut self, label: &str, place: [f32; 2]) {
        let widget = self.reach(label);
        let pos = widget.rect.lerp_inside(Vec2::from(place));
        self.act([Event::PointerMoved(pos), press(pos, true), press(pos, false)]);
        assert_eq!(self.harness.state().clicked, Some(widget.id), "something covers {label:?}");
        self.lift_pointer();
    }

    /// Moves the pointer to a place, as in [`Self::click_at`], with no button pressed.
    #[track_caller]
    pub fn hover_at(&mut self, label: &str, place: [f32; 2]) {
        let pos = self.reach(label).rect.lerp_inside(Vec2::from(place));
        self.act([Event::PointerMoved(pos)]);
        self.lift_pointer();
    }

    /// Both clicks land on one place, whatever the first one puts there.
    #[track_caller]
    pub fn double_click(&mut self, label: &str) {
        let pos = self.reach(label).rect.center();
        (0..2).for_each(|_| self.act([Event::PointerMoved(pos), press(pos, true), press(pos, false)]));
        self.lift_pointer();
    }

    /// In a corner, which no dialog covers.
    pub fn click_beside(&mut self) {
        self.refresh();
        let pos = Pos2::new(3.0, 3.0);
        self.act([Event::PointerMoved(pos), press(pos, true), press(pos, false)]);
        self.lift_pointer();
    }

    #[track_caller]
    pub fn choose(&mut self, menu: &str, item: &str) {
        self.click(menu);
        self.click(item);
    }

    /// As a screen reader does, which need not bring it into view.
    pub fn activate(&mut self, label: &str) {
        self.refresh();
        self.node(label).unwrap_or_else(|| panic!("there is no {label:?}")).click_accesskit();
        self.act([]);
    }

    /// As Tab does in the page.
    #[track_caller]
    pub fn focus(&mut self, label: &str) {
        self.refresh();
        self.node(label).unwrap_or_else(|| panic!("there is no {label:?}")).focus();
        self.act([]);
    }

    /// With the events that eframe makes of a finger.
    #[track_caller]
    pub fn tap(&mut self, label: &str) {
        let pos = self.reach(label).rect.center();
        let touch =
            |phase| Event::Touch { device_id: egui::TouchDeviceId(0), id: egui::TouchId(0), phase, pos, force: None };
        self.act([press(pos, true), touch(egui::TouchPhase::Start)]);
        self.act([press(pos, false), Event::PointerGone, touch(egui::TouchPhase::End)]);
    }

    /// One finger, from the middle of a control.
    pub fn swipe(&mut self, label: &str, by: Vec2) {
        let start = self.reach(label).rect.center();
        let touch = |phase, pos| Event::Touch {
            device_id: egui::TouchDeviceId(0),
            id: egui::TouchId(0),
            phase,
            pos,
            force: None,
        };
        self.act([press(start, true), touch(egui::TouchPhase::Start, start)]);
        for share in [0.2, 0.6, 1.0, 1.0, 1.0] {
            self.act([Event::PointerMoved(start + share * by), touch(egui::TouchPhase::Move, start + share * by)]);
        }
        self.act([press(start + by, false), Event::PointerGone, touch(egui::TouchPhase::End, start + by)]);
    }

    /// Between two places, in shares of the control's width and height.
    #[track_caller]
    pub fn drag(&mut self, label: &str, from: [f32; 2], to: [f32; 2]) {
        let rect = self.reach(label).rect;
        let [from, to] = [from, to].map(|place| rect.lerp_inside(Vec2::from(place)));
        self.act([Event::PointerMoved(from), press(from, true)]);
        self.act([Event::PointerMoved(to)]);
        self.act([press(to, false)]);
        self.lift_pointer();
    }

    /// As the window's own button does. Returns whether the window would close.
    pub fn request_close(&mut self) -> bool {
        let root = egui::ViewportId::ROOT;
        self.harness.input_mut().viewports.entry(root).or_default().events.push(egui::ViewportEvent::Close);
        self.act([]);
        !self.harness.output().viewport_output[&root].commands.contains(&egui::ViewportCommand::CancelClose)
    }

    pub fn press(&mut self, key: Key) {
        self.refresh();
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.act([true, false].map(event));
    }

    pub fn undo_typing(&mut self) {
        self.refresh();
        self.act([Event::Key {
            key: Key::Z,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::COMMAND,
        }]);
    }

    /// Types into a text field.
    #[track_caller]
    pub fn write(&mut self, label: &str, text: &str) {
        self.click(label);
        self.refresh();
        self.act([Event::Text(text.into())]);
    }

    /// Presses Tab until this control has the focus.
    #[track_caller]
    pub fn tab_to(&mut self, label: &str) {
        for _ in 0..60 {
            self.refresh();
            if self.node(label).is_some_and(|node| node.is_focused()) {
                return;
            }
            self.press(Key::Tab);
        }
        panic!("Tab does not reach {label:?}");
    }

    /// Over all that the field with the focus holds.
    pub fn type_over(&mut self, text: &str) {
        self.refresh();
        let select_all =
            Event::Key { key: Key::A, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::COMMAND };
        self.act([select_all, Event::Text(text.into())]);
    }

    #[track_caller]
    pub fn retype(&mut self, label: &str, text: &str) {
        self.click(label);
        self.type_over(text);
    }

    /// Types into a number field.
    #[track_caller]
    pub fn enter(&mut self, label: &str, text: &str) {
        self.click(label);
        self.refresh();
        self.harness.input_mut().events.push(Event::Text(text.into()));
        self.press(Key::Enter);
    }
}
