//! Writing the manual's pages on speed.

use super::{case::Row, summary};
use anyhow::{Context, Result};
use std::{fs, path::Path};

/// The manual's page, of which only the part between the two [`MARKS`] is written anew.
const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/speed.md");
const MARKS: [&str; 2] = ["<!-- `cargo xtask bench` writes this table. -->\n", "<!-- End of the table. -->"];

/// Writes `speed.md` and `speed.svg` for these `rows` into `folder`, and `speed-tables.md` with their `tables`.
pub fn write(rows: &[&Row], tables: &str, folder: &Path) -> Result<()> {
    let manual = fs::read_to_string(MANUAL).with_context(|| format!("reading {MANUAL}"))?;
    let [start, end] = MARKS;
    let (above, below) = (manual.split_once(start).zip(manual.split_once(end)))
        .map(|((above, _), (_, below))| (above, below))
        .with_context(|| format!("{MANUAL} has lost the comments that mark its table"))?;
    let features = summary::features(rows.iter().copied());
    let introduction =
        "# Speed, case by case\n\n`cargo xtask bench` writes this page. [Speed](speed.md) says how to read it.\n";
    let files = [
        ("speed.md", format!("{above}{start}\n{}\n{end}{below}", summary::table(&features))),
        ("speed.svg", summary::chart(&features)),
        ("speed-tables.md", format!("{introduction}{tables}")),
    ];
    for (name, text) in files {
        let path = folder.join(name);
        let saved = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        saved.with_context(|| format!("writing {}", path.display()))?;
    }
    eprintln!("\nWrote {}", folder.join("speed.md").display());
    Ok(())
}
