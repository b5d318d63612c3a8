//! A batch shared among helpers.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;

use super::*;
use crate::compute::Shape;
use crate::compute::testing::assert_close;
use crate::lab::device::{ShardRequest, ShardSums};
use crate::lab::service::device_check::synthetic_model;
use crate::lab::training::shards::ShardWorker;
use crate::nn::Architecture;

/// Its helpers work on this thread, and its second one has failed.
struct HelpedHost {
    helpers: usize,
    worker: RefCell<ShardWorker>,
    answers: Cell<usize>,
}

impl Host for HelpedHost {
    fn now(&self) -> f64 {
        0.0
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        async {}.boxed_local()
    }

    fn helpers(&self) -> Option<usize> {
        Some(self.helpers)
    }

    fn ask_helper(&self, helper: usize, request: &ShardRequest) -> LocalBoxFuture<'static, Option<ShardSums>> {
        assert!(helper < self.helpers);
        let serve = || self.worker.borrow_mut().serve(request, async || ()).now_or_never().unwrap().unwrap();
        let sums = (helper != 1).then(serve);
        self.answers.update(|count| count + sums.iter().len());
        std::future::ready(sums).boxed_local()
    }

    fn asset(&self, _: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        unreachable!("training needs no assets")
    }

    fn store(&self, _: &str, _: Vec<u8>) {
        unreachable!("training needs no blob store")
    }

    fn fetch(&self, _: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        unreachable!("training needs no blob store")
    }
}

#[test]
fn any_number_of_helpers_gives_the_same_bits_and_the_whole_batchs_gradient() {
    let shape = Shape { height: 8, width: 4, channels: 1 };
    let architecture = Architecture { learned_variance: true, mixer: true, ..Architecture::new(shape, 3, 8) };
    for (batch, most_answers) in [(16, 6), (6, 1), (3, 0)] {
        let (model, items) = synthetic_model(architecture, batch);
        let run = |device| {
            let mut trainer = Trainer::new(device, model.clone(), &items).unwrap();
            block_on(trainer.step()).unwrap();
            let gradient = block_on(trainer.gradient()).unwrap();
            let example = block_on(trainer.example()).unwrap();
            block_on(trainer.step()).unwrap();
            (gradient, example, block_on(trainer.finish()).unwrap().0)
        };
        let hosts = [0, 1, 2, 4, 15]
            .map(|helpers| Rc::new(HelpedHost { helpers, worker: Default::default(), answers: Cell::new(0) }));
        let runs = hosts.clone().map(|host| run(Device::prompt(host, Executor::Cpu)));
        assert!(runs.iter().all(|other| *other == runs[0]), "a batch of {batch}");
        // Two steps, and the one that checks the last.
        assert_eq!(hosts[4].answers.get(), 3 * most_answers);

        let (gradient, example, whole) = run(device(&Executor::Cpu));
        assert_close(&runs[0].0, &gradient, 1e-5, "the gradient");
        assert_close(&runs[0].1.predicted, &example.predicted, 1e-5, "the example");
        assert_close(&runs[0].2.losses, &whole.losses, 1e-4, "the losses");
    }
}
