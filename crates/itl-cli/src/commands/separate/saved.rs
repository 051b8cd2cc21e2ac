//! A model's file: the library's own JSON, with the method, the names of the columns and the precision beside it.

use crate::commands::{Job, input::Input, settings::Precision};
use anyhow::{Context, Result, ensure};
use itl_bss::{ConvolutiveModel, Separation};
use itl_core::{Real, Sample};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// More than a model of the most channels takes.
const MAX_BYTES: u64 = 1 << 28;

#[derive(Serialize, Deserialize)]
pub struct Saved<Model = Value> {
    #[serde(flatten)]
    model: Model,
    pub method: Option<String>,
    #[serde(default)]
    columns: Vec<Option<String>>,
    pub precision: Option<Precision>,
    #[serde(skip)]
    path: PathBuf,
}

/// A model with no word of its kind, which its fields show.
#[derive(Serialize)]
#[serde(untagged, bound = "")]
enum Bare<'a, T: Sample> {
    Matrix(&'a itl_bss::Model<T>),
    Filters(&'a ConvolutiveModel),
}

impl Saved {
    pub fn read(path: &Path, job: &mut Job) -> Result<Self> {
        job.outputs.protect(path)?;
        let parse = || -> Result<Self> {
            let file = path.metadata()?;
            ensure!(file.is_file() && file.len() <= MAX_BYTES, "it is not a file of at most {MAX_BYTES} bytes");
            Ok(Self { path: path.to_owned(), ..serde_json::from_slice(&std::fs::read(path)?)? })
        };
        parse().with_context(|| format!("cannot read the model {}", path.display()))
    }

    pub fn to_json<T: Sample>(model: &Separation<T>, method: &str, input: &Input) -> Result<String> {
        let precision = Some(if T::Real::IS_SINGLE { Precision::F32 } else { Precision::F64 });
        let model = match model {
            Separation::Instantaneous(model) => Bare::Matrix(model),
            Separation::Convolutive(model) => Bare::Filters(model),
        };
        let saved =
            Saved { model, method: Some(method.to_owned()), columns: input.names(), precision, path: PathBuf::new() };
        Ok(serde_json::to_string(&saved)? + "\n")
    }

    /// Puts the columns of `input` in the order that the model was fitted to.
    pub fn match_columns(&self, input: &mut Input, job: &mut Job) -> Result<()> {
        let (fitted, found) = (self.columns.len(), input.columns.len());
        ensure!(fitted == 0 || fitted == found, "the model is for {fitted} channels, but {input} gives {found}");
        input.follow_order(&self.columns);
        if self.columns.iter().zip(input.names()).any(|(own, other)| own.is_some() && other.is_some() && *own != other)
        {
            job.warn(format!("the columns of {input} are not named as the model's were, and are taken in order"));
        }
        Ok(())
    }

    pub fn into_model<T: Sample>(self) -> Result<Separation<T>> {
        let kind = if T::IS_COMPLEX { "complex" } else { "real" };
        // Trying both kinds in turn would hide what is wrong with the file.
        let model = match self.model.get("microphones") {
            Some(_) => serde_json::from_value(self.model).map(Separation::Convolutive),
            None => serde_json::from_value(self.model).map(Separation::Instantaneous),
        };
        model.with_context(|| format!("{} is no model for {kind} samples", self.path.display()))
    }
}
