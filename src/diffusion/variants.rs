/// For an enum that also holds typed formulas: lists the variants that a name alone selects, and parses those names.
macro_rules! named_variants {
    ($type:ident: $($named:ident),+; typed: $($typed:ident),+) => {
        impl strum::VariantArray for $type {
            const VARIANTS: &'static [Self] = &[$(Self::$named),+];
        }

        impl std::str::FromStr for $type {
            type Err = strum::ParseError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                let mut all = <Self as strum::VariantArray>::VARIANTS.iter().copied();
                all.find(|&variant| <&str>::from(variant) == name).ok_or(strum::ParseError::VariantNotFound)
            }
        }

        impl $type {
            /// Its formula, if it is a typed one.
            pub fn formula(self) -> Option<$crate::diffusion::formula::TypedFormula> {
                match self {
                    $(Self::$named)|+ => None,
                    $(Self::$typed(formula))|+ => Some(formula),
                }
            }
        }
    };
}

pub(super) use named_variants;
