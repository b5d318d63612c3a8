//! A host whose clock runs fast, so that timings of several seconds end at once.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use crate::error::Result;
use crate::lab::Host;
use crate::native::NativeHost;

pub struct HurriedHost {
    native: Rc<dyn Host>,
    on_compiling: Box<dyn Fn()>,
    timings: RefCell<Option<String>>,
}

impl HurriedHost {
    pub const SPEED: f64 = 100.0;

    /// `on_compiling` is called wherever a browser would be compiling, and the lab then takes its messages.
    pub fn shared(on_compiling: impl Fn() + 'static) -> Rc<dyn Host> {
        Rc::new(Self {
            native: NativeHost::shared(),
            on_compiling: Box::new(on_compiling),
            timings: RefCell::default(),
        })
    }
}

impl Host for HurriedHost {
    fn now(&self) -> f64 {
        Self::SPEED * self.native.now()
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        self.native.yield_now()
    }

    fn compiled(&self) -> LocalBoxFuture<'static, ()> {
        (self.on_compiling)();
        self.yield_now()
    }

    fn recall_timings(&self) -> LocalBoxFuture<'static, Option<String>> {
        Box::pin(std::future::ready(self.timings.borrow().clone()))
    }

    fn remember_timings(&self, timings: &str) {
        self.timings.replace(Some(timings.into()));
    }

    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        self.native.asset(path)
    }

    fn store(&self, key: &str, bytes: Vec<u8>) {
        self.native.store(key, bytes);
    }

    fn fetch(&self, key: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        self.native.fetch(key)
    }
}
