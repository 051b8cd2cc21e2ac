//! The equalizers as they are saved: a model that every later version opens, and the working state of this one.

mod format1;
mod model;

use crate::blind::BlindEqualizer;
use crate::engines::criterion::{CriterionEngine, Guide, Learning};
use crate::engines::newton::saved::{NewtonWorking, TapsModel};
use crate::equalizer::{Equalizer, EqualizerConfig};
use crate::mimo::{BlindConfig, MimoEqualizer};
use crate::soundness::{are_moderate, check_parts};
use format1::{BlindFormat1, EqualizerFormat1};
use itl_core::filter::{Criterion, Filter};
use itl_core::saved::{NoFormat1, Saved, Storable};
use itl_core::{Complex32, Result, Sample, two_tier_serde};
use model::{ChainWorking, FilterModel, Model};
use serde::Serialize;

const LAYOUT: u64 = 2;

impl<T: Sample> Saved for MimoEqualizer<T> {
    const LAYOUT: u64 = LAYOUT;
    type Model = Model<T, BlindConfig, Vec<TapsModel>>;
    type Working = (ChainWorking, NewtonWorking);
    type Format1 = NoFormat1;

    fn model(&self) -> impl Serialize {
        Model::of(&self.chain, self.config, self.chain.engine.model(self.chain.now()))
    }

    fn working(&self) -> impl Serialize {
        (ChainWorking::of(&self.chain), self.chain.engine.working())
    }

    fn from_model(model: Self::Model) -> Result<Self> {
        let (inputs, streams) = (model.stages.inputs.len(), model.stages.streams.len());
        let mut equalizer = Self::new(model.constellation, inputs, streams, model.config)?;
        model.stages.restore(&mut equalizer.chain)?;
        let now = equalizer.chain.now();
        equalizer.chain.with_past(|engine, context, past| engine.restore(context, now, past, &model.engine))?;
        Ok(equalizer)
    }

    fn resume(mut self, (chain, engine): Self::Working) -> Result<Self> {
        chain.resume(&mut self.chain)?;
        self.chain.engine.resume(engine, &self.chain.context, self.chain.now()).map(|()| self)
    }

    fn migrate(old: NoFormat1) -> Result<Self::Model> {
        match old {}
    }
}

impl<T: Sample> Saved for BlindEqualizer<T> {
    const LAYOUT: u64 = LAYOUT;
    type Model = <MimoEqualizer<T> as Saved>::Model;
    type Working = <MimoEqualizer<T> as Saved>::Working;
    type Format1 = BlindFormat1<T>;

    fn model(&self) -> impl Serialize {
        self.general.model()
    }

    fn working(&self) -> impl Serialize {
        self.general.working()
    }

    fn from_model(model: Self::Model) -> Result<Self> {
        itl_core::check::length("the inputs", model.stages.inputs.len(), 1)?;
        MimoEqualizer::from_model(model).map(|general| Self { general })
    }

    fn resume(self, working: Self::Working) -> Result<Self> {
        self.general.resume(working).map(|general| Self { general })
    }

    fn migrate(old: Self::Format1) -> Result<Self::Model> {
        old.migrate()
    }
}

impl<T: Sample, C: Criterion<T, Target: Storable> + Storable> Saved for Equalizer<T, C> {
    const LAYOUT: u64 = LAYOUT;
    type Model = Model<T, EqualizerConfig, FilterModel<Filter<T, C>>>;
    type Working = (ChainWorking, Guide, Option<Vec<Vec<Complex32>>>);
    type Format1 = EqualizerFormat1<T, Filter<T, C>>;

    fn model(&self) -> impl Serialize {
        let CriterionEngine { filter, blocks, guide: Guide { main_tap, fed_back, .. }, .. } = &self.chain.engine;
        let block_taps = blocks.as_ref().map(|blocks| blocks.taps());
        Model::of(
            &self.chain,
            self.config,
            FilterModel { filter, block_taps, main_tap: *main_tap, fed_back: *fed_back },
        )
    }

    fn working(&self) -> impl Serialize {
        let engine = &self.chain.engine;
        (ChainWorking::of(&self.chain), &engine.guide, engine.blocks.as_ref().map(|blocks| blocks.samples()))
    }

    fn from_model(Model { constellation, config, stages, engine }: Self::Model) -> Result<Self> {
        let (FilterModel { filter, block_taps, main_tap, fed_back }, per_symbol) = (engine, config.samples_per_symbol);
        constellation.check_fits::<T>()?;
        let is_in_range = (1..=crate::engines::MOST_SAMPLES_PER_SYMBOL).contains(&per_symbol);
        check_parts(&[("filter", is_in_range && filter.config().layout == config.layout() && main_tap < config.taps)])?;
        let missing = per_symbol - (stages.position % per_symbol as u64) as usize;
        let is_in_step = (filter.outputs_for(missing - 1), filter.outputs_for(missing)) == (0, 1);
        let mut equalizer = Self::around(constellation, filter, config)?;
        let chain = &mut equalizer.chain;
        let taps = block_taps.or_else(|| chain.engine.blocks.as_ref().map(|blocks| blocks.taps()));
        let are_sound = |taps: &Vec<Complex32>| {
            taps.len() == config.taps
                && taps.iter().all(|tap| are_moderate(&[tap.re, tap.im]))
                && chain.engine.blocks.is_some()
        };
        check_parts(&[
            ("position", is_in_step || taps.is_some()),
            ("taps", taps.as_ref().is_none_or(are_sound)),
            ("feedback", are_moderate(&[fed_back.re, fed_back.im])),
        ])?;
        stages.restore(chain)?;
        let (now, learning) =
            (chain.now(), if chain.context.level.is_settled() { Learning::All } else { Learning::None });
        (chain.engine.guide.main_tap, chain.engine.guide.fed_back) = (main_tap, fed_back);
        chain.engine.guide.begin_window(&chain.context, now, learning);
        if let Some((blocks, taps)) = chain.engine.blocks.as_mut().zip(taps) {
            blocks.set_taps(&taps);
            chain.with_past(|engine, context, past| engine.refill(context, now, past))?;
        }
        Ok(equalizer)
    }

    fn resume(mut self, (chain, guide, samples): Self::Working) -> Result<Self> {
        let blocks = self.chain.engine.blocks.as_mut();
        let has_input = blocks.is_none_or(|blocks| samples.is_some_and(|samples| blocks.resume(&samples)));
        check_parts(&[("slicer", guide.is_sound(&self.chain.engine.guide, self.chain.now())), ("input", has_input)])?;
        self.chain.engine.guide = guide;
        chain.resume(&mut self.chain).map(|()| self)
    }

    fn migrate(old: Self::Format1) -> Result<Self::Model> {
        old.migrate()
    }
}

two_tier_serde!([T: Sample] MimoEqualizer<T>);
two_tier_serde!([T: Sample] BlindEqualizer<T>);
two_tier_serde!([T: Sample, C: Criterion<T, Target: Storable> + Storable] Equalizer<T, C>);
