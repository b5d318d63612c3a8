//! How to read a user's data files.

use clap::Args;

use super::flags::choice;
use crate::compute::Shape;
use crate::data::Dataset;
use crate::data::files::{ArrayContents, Background, ChannelOrder, DecimalMark, ReadReport, Reading};
use crate::error::{Error, Result};
use crate::lab::Model;
use crate::native::{self, tell};

#[derive(Args)]
pub struct DataFlags {
    /// A table's columns for x, y and perhaps the label: names, or numbers from 1
    #[arg(long, value_name = "X,Y[,LABEL]", value_delimiter = ',')]
    columns: Vec<String>,
    /// The column that holds the labels, by name or number
    #[arg(long, value_name = "COLUMN", conflicts_with = "labels")]
    label_column: Option<String>,
    /// A file of labels: IDX, NPY, or text with one a line; or the name of one within the data [default: the IDX label file beside the data]
    #[arg(long, value_name = "FILE")]
    labels: Option<String>,
    /// Ignore any labels
    #[arg(long, conflicts_with = "labels")]
    no_labels: bool,
    /// A table's decimal mark, if that is unclear
    #[arg(long, value_parser = choice::<DecimalMark>())]
    decimal: Option<DecimalMark>,
    /// The pixel values of black and white [default: the narrowest usual range that holds them]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// How a row holds a colour image [default: the order in which the images are smoother]
    #[arg(long, value_parser = choice::<ChannelOrder>())]
    channels: Option<ChannelOrder>,
    /// Whether each array is one image or a set of items, if that is unclear
    #[arg(long, value_parser = choice::<ArrayContents>())]
    each_array: Option<ArrayContents>,
    /// What shows where an image is transparent [default: white, or black if most are white drawings]
    #[arg(long, value_parser = choice::<Background>())]
    background: Option<Background>,
    /// The longer side that images are resized to: a multiple of 4, up to 64 [default: their own, up to 32]
    #[arg(long, value_name = "PIXELS")]
    size: Option<usize>,
    /// Keep the few points that lie far from all the others
    #[arg(long)]
    keep_outliers: bool,
}

fn parse_range(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("it must be two numbers, such as 0,16")
}

type Opened = (Option<Model>, Option<Dataset>, ReadReport);

/// Says on standard error how the files were read, or which flag would settle what is unclear.
fn open(name: &str, reading: &Reading) -> Result<Opened> {
    let mut report = ReadReport::default();
    let (model, data) = native::open(name, reading, &mut report).map_err(|error| {
        let advice = match error.to_string() {
            _ if report.decimal_unclear => "; add --decimal comma or --decimal point",
            cause if cause.contains("Its columns are") => "; choose with --columns X,Y or --columns X,Y,LABEL",
            cause if cause.contains("which column holds the labels") => "; choose with --label-column",
            _ if !report.label_files.is_empty() => "; choose with --labels",
            cause if cause.contains("one image or a set") => "; add --each-array image or --each-array set",
            cause if cause.ends_with("no labels") => ", with --no-labels",
            _ => return error,
        };
        Error::Data(format!("{error}{advice}"))
    })?;
    report.notes.iter().for_each(|note| tell(format_args!("{name}: {note}")));
    report.warnings.iter().for_each(|warning| tell(format_args!("warning: {name}: {warning}")));
    if report.outliers_left_out() > 0 {
        tell(format_args!("{name}: --keep-outliers keeps them."));
    }
    if let Some(size) = report.finer_size().filter(|_| reading.size.is_none()) {
        tell(format_args!("{name}: --size {size} keeps more of their detail, and trains more slowly."));
    }
    Ok((model, data, report))
}

impl DataFlags {
    fn reading(&self) -> Reading {
        Reading {
            columns: self.columns.iter().map(|name| name.trim().into()).collect(),
            label_column: self.label_column.clone(),
            label_file: self.labels.clone(),
            unlabelled: self.no_labels,
            decimal: self.decimal,
            range: self.range,
            channels: self.channels,
            each_array: self.each_array,
            background: self.background,
            size: self.size,
            keep_outliers: self.keep_outliers.then_some(true),
            ..Reading::default()
        }
    }

    pub fn open(&self, name: &str) -> Result<Opened> {
        open(name, &self.reading())
    }

    pub fn load(&self, name: &str) -> Result<Dataset> {
        native::only_data(name, self.open(name)?.1)
    }

    /// Images are resized to `shape`.
    pub fn load_as(&self, name: &str, shape: Shape) -> Result<Dataset> {
        native::only_data(name, open(name, &Reading { shape: Some(shape), ..self.reading() })?.1)
    }

    /// The data called `name`, or else the model's own, in the model's shape. What the flags leave unsaid is as it
    /// was for training, if the files can be read that way.
    pub fn load_for(&self, model: &Model, name: Option<&str>) -> Result<Dataset> {
        if let (None, Some(drawn)) = (name, model.drawn_data()) {
            return drawn;
        }
        let name = name.unwrap_or(&model.experiment.data);
        let mut given = self.reading().or(&Reading::suiting(&model.data));
        given.unlabelled |= model.ignores_labels();
        let mut earlier = Reading::of(&model.data);
        earlier.label_file.take_if(|_| name != model.experiment.data);
        let remembered = given.or(&earlier);
        let (_, data, _) = match open(name, &remembered) {
            Err(_) if remembered != given && name != model.experiment.data => open(name, &given),
            opened => opened,
        }?;
        Ok(model.without_unused_labels(native::only_data(name, data)?))
    }
}
