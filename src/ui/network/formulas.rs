use crate::nn::{Layer, LayerKind};

/// What a kind of layer is called, and its formulas in TeX. A bar marks a gradient of the loss.
pub struct LayerFormulas {
    pub kind: &'static str,
    pub forward: &'static str,
    pub backward: &'static str,
}

impl LayerFormulas {
    fn new(kind: &'static str, forward: &'static str, backward: &'static str) -> Self {
        Self { kind, forward, backward }
    }

    pub fn of(layer: &Layer) -> Self {
        const NONE: &str = r"\text{none: nothing before it is trained}";
        match layer.kind {
            LayerKind::Features => Self::new(
                "features",
                r"y = (\sin\omega_j t,\ \cos\omega_j t)\text{, and for a point also }(x,\ \sin f_j\cdot x,\ \cos f_j\cdot x)",
                NONE,
            ),
            LayerKind::OneHot => Self::new("one-hot class", r"y_i = 1\text{ if the class is }i\text{, else }0", NONE),
            LayerKind::Dense if layer.parameters.len() == 1 => {
                Self::new("dense, with no bias", r"y_o = \textstyle\sum_i w_{io}\,x_i", r"\bar w_{io} = \bar y_o\,x_i")
            }
            LayerKind::Dense => Self::new(
                "dense",
                r"y_o = b_o + \textstyle\sum_i w_{oi}\,x_i",
                r"\bar x_i = \textstyle\sum_o w_{oi}\,\bar y_o,\quad \bar w_{oi} = \bar y_o\,x_i,\quad \bar b_o = \bar y_o",
            ),
            LayerKind::Convolution => Self::new(
                "convolution",
                r"y_{p,o} = b_o + \textstyle\sum_{k,i} w_{oik}\,x_{p+k,i}",
                r"\bar x_{p,i} = \textstyle\sum_{k,o} w_{oik}\,\bar y_{p-k,o},\quad \bar w_{oik} = \sum_p \bar y_{p,o}\,x_{p+k,i},\quad \bar b_o = \sum_p \bar y_{p,o}",
            ),
            LayerKind::GroupNorm => Self::new(
                "group norm",
                r"y = (x - \text{mean}\,x)/s,\quad s^2 = \text{var}\,x + 10^{-5}\text{, over 8 channels and all pixels}",
                r"\bar x = (\bar y - \text{mean}\,\bar y - y\;\text{mean}(\bar y\,y))/s",
            ),
            LayerKind::Silu => {
                Self::new("SiLU", r"y = x\,s,\quad s = 1/(1+e^{-x})", r"\bar x = \bar y\,s\,(1 + x\,(1-s))")
            }
            LayerKind::Modulate => Self::new(
                "modulate",
                r"y_{p,i} = x_{p,i}\,(1+g_i) + h_i\text{, with }g, h\text{ from }t\text{ and the class}",
                r"\bar x_{p,i} = \bar y_{p,i}\,(1+g_i),\quad \bar g_i = \textstyle\sum_p \bar y_{p,i}\,x_{p,i},\quad \bar h_i = \sum_p \bar y_{p,i}",
            ),
            LayerKind::Add => Self::new("sum", "y = x + x'", r"\bar x = \bar x' = \bar y"),
            LayerKind::Fold => {
                Self::new("fold", r"y_{p,\,4i+k} = x_{2p+k,\,i}", r"\bar x_{2p+k,\,i} = \bar y_{p,\,4i+k}")
            }
            LayerKind::Unfold => {
                Self::new("unfold", r"y_{2p+k,\,i} = x_{p,\,4i+k}", r"\bar x_{p,\,4i+k} = \bar y_{2p+k,\,i}")
            }
            LayerKind::Crop => Self::new("crop", "y = (x_1, x_2)", r"\bar x = (\bar y_1, \bar y_2, 0, 0)"),
        }
    }
}
