//! What a model can do, and why not. The lab, the command line and the screen all ask here.

use crate::compute::Shape;
use crate::data::Dataset;
use crate::diffusion::{Coupling, Sampler, SamplerKind};
use crate::error::{Error, Result};
use crate::nn::Unet2d;

/// Something that not every model has.
#[derive(Clone, Copy)]
pub enum Need {
    /// Training drew its noise independently of its data. Only then has the model a score and a bound.
    IndependentNoise,
    /// The items that it was trained on are at hand.
    Data,
    /// The same, unless it trains on a teacher's samples.
    DataOrTeacher,
    /// Those items or, for a model that came without data, any that stand in for them.
    Items,
    /// The screen has room for the many copies of its weights that training takes.
    SmallNetwork,
    /// Training hid the class of some items.
    HiddenLabels,
    /// Its items are points, which is needed for this reason.
    Points(&'static str),
}

/// Something to do with a model. A measurement has its own in its file.
#[derive(Clone, Copy)]
pub struct Task {
    /// The subject of the sentence that refuses it.
    pub name: &'static str,
    pub needs: &'static [Need],
}

impl Task {
    pub const TRAINING: Self = Self { name: "training", needs: &[Need::SmallNetwork, Need::DataOrTeacher] };
    pub const NO_CLASS: Self = Self { name: "sampling without a class", needs: &[Need::HiddenLabels] };
    pub const NO_LABELS: Self = Self { name: "measuring on data without labels", needs: &[Need::HiddenLabels] };
    pub const BOUND: Self = Self::on_independent_data("the bound");
    pub const BOUND_IN_DETAIL: Self = Self::on_independent_data("the bound, with all that is measured beside it,");
    pub const STEP_COSTS: Self = Self::on_independent_data("each step's cost in the bound");
    pub const EXACT_DENOISER: Self = Self { name: "the exact denoiser", needs: &[Need::IndependentNoise, Need::Data] };
    pub const LEARNED_SCHEDULE: Self = Self::independent("the bound, which a learned schedule is trained on,");
    pub const LEARNED_VARIANCE: Self = Self::independent("the bound, which a learned variance is trained on,");
    pub const SCORE: Self = Self::independent("each of the true density, the score, the exact field and the true step");
    pub const REVERSE_SDE: Self = Self::independent("the reverse SDE");
    pub const LOSS_GUIDANCE: Self = Self::independent("guidance by a loss, which adds to the score,");
    pub const NOISING: Self = Self::independent("noising an item afresh");
    pub const EXAMPLE: Self = Self::independent("a training example from this picture");
    pub const TRAINING_LINES: Self = Self::independent("this picture of the training pairs");

    /// Whether a model's own samples would be of use to it.
    pub fn needs_items(self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::Items))
    }

    const fn independent(name: &'static str) -> Self {
        Self { name, needs: &[Need::IndependentNoise] }
    }

    const fn on_independent_data(name: &'static str) -> Self {
        Self { name, needs: &[Need::IndependentNoise, Need::Items] }
    }
}

/// What is known of a model. Whatever it has not been told does not stand in a task's way.
#[derive(Clone, Copy)]
pub struct Abilities<'a> {
    coupling: Coupling,
    data_name: &'a str,
    is_on_images: bool,
    lacks_data: bool,
    lacks_items: bool,
    unet2d: Option<&'a Unet2d>,
    always_had_labels: bool,
}

impl<'a> Abilities<'a> {
    pub fn new(coupling: Coupling, data_name: &'a str) -> Self {
        Self {
            coupling,
            data_name,
            is_on_images: false,
            lacks_data: false,
            lacks_items: false,
            unet2d: None,
            always_had_labels: false,
        }
    }

    pub(super) fn with_label_dropout(self, share: f64) -> Self {
        Self { always_had_labels: share == 0.0, ..self }
    }

    pub(super) fn with_unet2d(self, unet2d: Option<&'a Unet2d>) -> Self {
        let told = Self { unet2d, ..self };
        Self { lacks_data: told.came_without_data(), ..told }
    }

    pub(super) fn came_without_data(self) -> bool {
        self.unet2d.is_some() && self.data_name.is_empty()
    }

    pub fn on_shape(self, shape: Shape) -> Self {
        Self { is_on_images: shape.is_image(), ..self }
    }

    /// Items that only stand in for the data are all held out.
    pub fn with_data(self, data: &Dataset) -> Self {
        let lacks_items = data.training.count() + data.held_out.count() == 0;
        let lacks_data = if self.came_without_data() { data.training.count() == 0 } else { lacks_items };
        Self { lacks_data, lacks_items, ..self.on_shape(data.info.shape) }
    }

    pub fn can(self, task: Task) -> bool {
        self.check(task).is_ok()
    }

    /// Refuses a task by the first of its needs that is not met.
    pub fn check(self, task: Task) -> Result<()> {
        task.needs.iter().try_for_each(|&need| self.meet(need, task.name))
    }

    /// A sampler that adds noise follows the score. A typed one runs as it is written.
    pub fn check_sampler(self, sampler: &Sampler) -> Result<()> {
        if sampler.is_deterministic() || sampler.kind.formula().is_some() {
            return Ok(());
        }
        let eta = if sampler.kind == SamplerKind::Ddim { " with eta above 0" } else { "" };
        self.meet(Need::IndependentNoise, &format!("the stochastic sampler {}{eta}", sampler.kind))
    }

    fn meet(self, need: Need, task: &str) -> Result<()> {
        let paired_by = |method| {
            Err(Error::Setting(format!(
                "{task} assumes that noise and data are independent, and in this model {method} has paired them"
            )))
        };
        let missing = |what| {
            Err(Error::Data(match self.came_without_data() {
                true => format!("this model came without data, and {task} needs {what}"),
                false => format!("this needs the data that the model was trained on: open {}", self.data_name),
            }))
        };
        match (need, self.coupling) {
            (Need::IndependentNoise, Coupling::OptimalTransport) => paired_by("optimal transport"),
            (Need::IndependentNoise, Coupling::Reflow) => paired_by("reflow"),
            (Need::IndependentNoise, Coupling::Independent) | (Need::DataOrTeacher, Coupling::Reflow) => Ok(()),
            (Need::DataOrTeacher, _) if self.came_without_data() => Err(Error::Data(
                "this model came without data. To fine-tune it, open your images, or run backstep train --resume MODEL \
                 --data DATA --new-data"
                    .into(),
            )),
            (Need::Data | Need::DataOrTeacher, _) if self.lacks_data => missing("a set of real images"),
            (Need::Items, _) if self.lacks_items => missing("some images, which may be its own samples"),
            (Need::SmallNetwork, _) if self.unet2d.is_some_and(Unet2d::is_large) => Err(Error::Setting(format!(
                "{task} takes several copies of the weights, and this network is too large for that here. To fine-tune \
                 it, run backstep train --resume MODEL --data DATA --new-data"
            ))),
            (Need::Points(reason), _) if self.is_on_images => {
                Err(Error::Setting(format!("{task} is for points only: {reason}")))
            }
            (Need::HiddenLabels, _) if self.always_had_labels => Err(Error::Setting(format!(
                "{task} needs a label dropout above 0, and this model was always told the class"
            ))),
            (Need::Data | Need::DataOrTeacher | Need::Items | Need::SmallNetwork | Need::HiddenLabels | Need::Points(_), _) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{ImageSet, PointSet};

    #[test]
    fn a_task_is_refused_for_the_first_thing_that_the_model_lacks() {
        let data = PointSet::named("moons").unwrap().dataset();
        let absent = Dataset::absent(data.info.clone());
        let refusal = |coupling, data: &Dataset, task| {
            Abilities::new(coupling, "mine.csv").with_data(data).check(task).err().map(|error| error.to_string())
        };
        assert_eq!(refusal(Coupling::Independent, &data, Task::BOUND), None);
        assert!(refusal(Coupling::Independent, &absent, Task::BOUND).unwrap().ends_with("open mine.csv"));
        assert!(refusal(Coupling::Reflow, &absent, Task::BOUND).unwrap().ends_with("reflow has paired them"));
        assert_eq!(refusal(Coupling::Reflow, &absent, Task::TRAINING), None);
        assert!(refusal(Coupling::OptimalTransport, &absent, Task::TRAINING).unwrap().ends_with("open mine.csv"));

        let map = Task { name: "a map", needs: &[Need::Points("it is flat")] };
        let on_images = Abilities::new(Coupling::Independent, "mnist").on_shape(ImageSet::SHAPE);
        assert_eq!(on_images.check(map).unwrap_err().to_string(), "a map is for points only: it is flat");
        assert_eq!(refusal(Coupling::Reflow, &absent, map), None);
    }
}
