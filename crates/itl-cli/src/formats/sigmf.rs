//! SigMF: bare samples in one file, described by JSON in another.

use super::binary::{Layout, Length};
use super::{Info, raw};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::io::BufReader;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Metadata {
    global: Global,
    #[serde(default)]
    captures: Vec<Capture>,
}

#[derive(Deserialize)]
struct Global {
    #[serde(rename = "core:datatype")]
    data_type: String,
    #[serde(rename = "core:sample_rate")]
    rate: Option<f64>,
    #[serde(rename = "core:num_channels")]
    channels: Option<u64>,
    /// A data file of another name, in the same folder.
    #[serde(rename = "core:dataset")]
    dataset: Option<PathBuf>,
    #[serde(rename = "core:trailing_bytes", default)]
    trailing_bytes: u64,
}

#[derive(Deserialize)]
struct Capture {
    #[serde(rename = "core:header_bytes", default)]
    header_bytes: u64,
}

/// The metadata and data files of the pair to which `path` belongs.
pub fn pair(path: &Path) -> [PathBuf; 2] {
    ["sigmf-meta", "sigmf-data"].map(|extension| {
        if super::extension(path) == extension { path.to_owned() } else { path.with_extension(extension) }
    })
}

/// The data file of the recording at `path`, and its layout.
pub fn layout(path: &Path) -> Result<(PathBuf, Layout)> {
    let [meta_path, data_path] = pair(path);
    let file = super::reader::open_file(&meta_path).with_context(|| format!("it needs {}", meta_path.display()))?;
    let Metadata { global, captures } =
        serde_json::from_reader(BufReader::new(file)).context("its metadata is not valid SigMF")?;
    ensure!(
        captures.iter().skip(1).all(|capture| capture.header_bytes == 0),
        "it has headers between its captures, which is not supported"
    );
    let layout = Layout {
        offset: captures.first().map_or(0, |capture| capture.header_bytes),
        length: Length::AllBut(global.trailing_bytes),
        rate: global.rate,
        ..raw::layout(&global.data_type, global.channels.unwrap_or(1))?
    };
    let dataset = global.dataset.as_deref().and_then(Path::file_name);
    Ok((dataset.map_or(data_path, |name| meta_path.with_file_name(name)), layout))
}

pub fn metadata(info: &Info) -> String {
    let data_type = format!("{}f{}_le", if info.is_complex { 'c' } else { 'r' }, if info.is_single { 32 } else { 64 });
    let mut global = serde_json::json!({
        "core:datatype": data_type,
        "core:num_channels": info.channels(),
        "core:recorder": "itl",
        "core:version": "1.2.0",
    });
    if let Some(rate) = info.rate {
        global["core:sample_rate"] = rate.into();
    }
    format!("{:#}\n", serde_json::json!({"global": global, "captures": [{"core:sample_start": 0}], "annotations": []}))
}
