use itl_core::Constellation;
use itl_core::filter::{Criterion, Filter};
use itl_equalizers::criteria::*;
use serde_json::Value;

struct Case<'a> {
    shared: &'a Value,
    own: &'a Value,
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

impl Case<'_> {
    fn number(&self, name: &str) -> f64 {
        self.own["params"][name].as_f64().unwrap_or(0.0)
    }

    fn filter<C: Criterion<f64>>(&self, criterion: C) -> Filter<f64, C> {
        let mut filter = Filter::new(5, self.number("mu"), criterion).unwrap();
        filter.set_taps(&numbers(&self.shared["initial_weights"])).unwrap();
        filter
    }

    fn expect(&self, key: &str, found: &[f64]) {
        let expected = &self.own["expected"][key];
        let expected = expected.as_f64().map_or_else(|| numbers(expected), |value| vec![value]);
        assert_eq!(found.len(), expected.len());
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9),
            "{} {key}: {found:?}",
            self.own["name"]
        );
    }

    fn check<C: Criterion<f64>>(&self, criterion: C, targets: &[C::Target]) {
        let (mut filter, mut outputs) = (self.filter(criterion), [0.0; 80]);
        filter.process(&numbers(&self.shared["input"]), targets, &mut outputs).unwrap();
        self.expect("last_outputs", &outputs[76..]);
        self.expect("final_weights", &filter.taps());
    }

    fn check_correntropy<R: Reference<f64>>(&self, symbols: &Constellation, reference: R, targets: &[R::Target]) {
        let (window, lags) = (self.number("window") as usize, self.number("lags") as usize);
        let config = CorrentropyConfig {
            window,
            lags,
            bandwidth: self.number("sigma"),
            switched: self.own["algorithm"] == "corr_wang",
        };
        let criterion = Correntropy::new(symbols, reference, config).unwrap();
        if self.own["algorithm"] != "corr_adaptive" {
            return self.check(criterion, targets);
        }
        let config = AdaptiveBandwidthConfig { step_size: self.number("mu_sigma"), ..Default::default() };
        let (mut equalizer, mut outputs) =
            (AdaptiveCorrentropy::new(self.filter(criterion), config).unwrap(), [0.0; 80]);
        equalizer.process(&numbers(&self.shared["input"]), targets, &mut outputs).unwrap();
        self.expect("last_outputs", &outputs[76..]);
        self.expect("final_weights", &equalizer.filter().taps());
        self.expect("final_probe_weights", &equalizer.probe().taps());
        self.expect("final_sigma", &[equalizer.bandwidth()]);
    }
}

#[test]
fn all_fifteen_reference_cases_match() -> itl_core::Result<()> {
    let shared: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    let (sent, blind, symbols) = (numbers(&shared["desired"]), [(); 80], Constellation::pam(4)?.with_power(5.0)?);
    let cases = shared["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 15);
    for own in cases {
        let case = Case { shared: &shared, own };
        let (window, bandwidth, share) = (case.number("window") as usize, case.number("sigma"), case.number("lambda"));
        match own["algorithm"].as_str().unwrap() {
            "lms" => case.check(Lms, &sent),
            "cma" => case.check(Cma::new(&symbols), &blind),
            "mcc" => case.check(WindowedMcc::new(window, bandwidth)?, &sent),
            "mee" => case.check(Mee::new(window, bandwidth)?, &sent),
            "meef" => case.check(Meef::new(window, bandwidth, share)?, &sent),
            "mcc_cme" => case.check(Cme::new(WindowedMcc::new(window, bandwidth)?, 8.2)?, &blind),
            "mee_cme" => case.check(Cme::new(Mee::new(window, bandwidth)?, 8.2)?, &blind),
            "meef_cme" => case.check(Cme::new(Meef::new(window, bandwidth, share)?, 8.2)?, &blind),
            "ed" => case.check(PdfMatching::new(&symbols, window, bandwidth)?, &blind),
            _ if own["params"]["target"] == "trained" => case.check_correntropy(&symbols, Trained, &sent),
            _ => case.check_correntropy(&symbols, Blind, &blind),
        }
    }
    Ok(())
}
