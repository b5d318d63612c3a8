//! Makes all that the hosts need from one list of the measurements.

macro_rules! measurements {
    ($($module:ident::$name:ident,)*) => {
        /// Which measurement is wanted, with its settings.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum MeasurementKind {
            $($name(<$module::$name as Measure>::Settings),)*
        }

        /// What it has found, in full or so far.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum MeasurementResult {
            $($name($module::$name),)*
        }

        /// A measurement that is on the list.
        pub trait Listed: Measure {
            const NAME: &'static str;

            fn found_in(result: &MeasurementResult) -> Option<&Self>;
        }

        $(impl Listed for $module::$name {
            const NAME: &'static str = stringify!($name);

            fn found_in(result: &MeasurementResult) -> Option<&Self> {
                if let MeasurementResult::$name(found) = result { Some(found) } else { None }
            }
        })*

        impl MeasurementKind {
            pub fn task(&self) -> crate::lab::model::abilities::Task {
                match self {
                    $(Self::$name(_) => <$module::$name as Measure>::TASK,)*
                }
            }

            /// See [`MeasureContext::measure`].
            pub async fn measure(
                &self,
                context: MeasureContext<'_>,
                mut progress: impl FnMut(MeasurementResult),
            ) -> crate::error::Result<MeasurementResult> {
                match self {
                    $(Self::$name(settings) => {
                        let progress = |found: &$module::$name| progress(MeasurementResult::$name(found.clone()));
                        context.measure(settings, progress).await.map(MeasurementResult::$name)
                    })*
                }
            }
        }

        /// The measurements that `backstep eval` offers.
        #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "the page has no command line"))]
        pub fn eval_flags() -> Vec<eval_flag::Offer<MeasurementKind, MeasurementResult>> {
            let offers = [$(<$module::$name as Measure>::FLAG.map(|flag| {
                flag.offer(<$module::$name as Measure>::TASK, MeasurementKind::$name, <$module::$name as Listed>::found_in)
            }),)*];
            offers.into_iter().flatten().collect()
        }
    };
}

pub(super) use measurements;
