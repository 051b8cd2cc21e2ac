use crate::*;
use itl_core::filter::Mcc;
use serde_json::{Value, json};

type Saved = Filter<Complex64, Mcc>;

fn trained(update: (Update, f64)) -> Saved {
    let (input, mut filter) = (noise(700, 1), fir(3, update, Mcc::new(2.0).unwrap()));
    outputs(&mut filter, &input, &noise(700, 2));
    filter
}

/// Every way to spoil one part of `value`.
fn mutations(value: &Value) -> Vec<Value> {
    let mut spoilt = vec![json!(null), json!(0), json!(7), json!(u64::MAX), json!(-1e300), json!([])];
    let mut replace = |part: &Value, put: &dyn Fn(&mut Value, Value)| {
        for mutation in mutations(part) {
            spoilt.push(value.clone());
            put(spoilt.last_mut().unwrap(), mutation);
        }
    };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, part)| replace(part, &|whole, new| whole[key] = new)),
        Value::Array(items) => items.iter().take(1).for_each(|part| replace(part, &|whole, new| whole[0] = new)),
        _ => {}
    }
    spoilt
}

#[test]
fn a_resumed_filter_gives_the_same_outputs() {
    let (input, targets) = (noise(900, 3), noise(900, 4));
    for update in UPDATES {
        let mut filter = trained(update);
        let mut resumed: Saved = serde_json::from_str(&serde_json::to_string(&filter).unwrap()).unwrap();
        assert_eq!(outputs(&mut resumed, &input, &targets), outputs(&mut filter, &input, &targets));
    }
}

#[test]
fn a_spoilt_state_is_refused_or_harmless() {
    for update in UPDATES {
        for spoilt in mutations(&serde_json::to_value(trained(update)).unwrap()) {
            if let Ok(mut filter) = serde_json::from_value::<Saved>(spoilt) {
                let _ = filter.process_with(&noise(600, 5), &mut |output: Complex64| {
                    assert!(output.is_finite());
                    Some(Complex64::ONE)
                });
            }
        }
    }
}
