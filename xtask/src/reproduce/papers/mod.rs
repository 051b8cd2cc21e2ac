//! One module a paper.

mod cheng_tang;
mod kim_2021;
mod kim_kwon_2009;
mod kim_link;
mod lu_chu_2014;
mod lu_peng_chen_2021;

use super::report::Report;
use crate::trials::Trials;
use anyhow::Result;
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Paper {
    #[value(name = "kim-kwon-2009")]
    KimKwon,
    #[value(name = "kim-2021")]
    Kim,
    #[value(name = "lu-peng-chen-2021")]
    LuPengChen,
    #[value(name = "cheng-tang")]
    ChengTang,
    #[value(name = "lu-chu-2014")]
    LuChu,
}

impl Paper {
    /// The name on the command line and in the results.
    pub fn id(self) -> String {
        self.to_possible_value().expect("no paper is hidden").get_name().to_owned()
    }

    /// Runs the paper's experiments. `speech` is two voices of one length and rate.
    pub fn reproduce(self, trials: &Trials, speech: Option<&[Vec<f64>; 2]>) -> Result<Report> {
        match self {
            Self::KimKwon => kim_kwon_2009::reproduce(trials),
            Self::Kim => kim_2021::reproduce(trials),
            Self::LuPengChen => lu_peng_chen_2021::reproduce(trials),
            Self::ChengTang => cheng_tang::reproduce(trials),
            Self::LuChu => lu_chu_2014::reproduce(trials, speech),
        }
    }
}
