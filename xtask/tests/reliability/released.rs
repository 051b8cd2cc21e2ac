//! The models that release 0.3 saved open whole, and go on. The file is never written anew.

use crate::catalogue::STREAMS;
use crate::is_finite_or_refused;
use crate::signals::Stretch;
use itl_bss::Separation;
use serde_json::{Value, json};

/// Saved on simulated signals. The numbers of long lists are cut to two digits, to keep the file small.
const MODELS: &str = include_str!("models-0.3.json");

/// The path of a value in `stored` that `found` lacks. `found` may have more fields.
fn loss(stored: &Value, found: &Value) -> Option<String> {
    let within = |key: &dyn ToString, stored, found| Some(format!("/{}{}", key.to_string(), loss(stored, found)?));
    match (stored, found) {
        (Value::Object(fields), _) => {
            // A model may hold another stream, whose working state is not promised.
            fields.iter().filter(|(key, _)| *key != "working").find_map(|(key, field)| within(key, field, &found[key]))
        }
        (Value::Array(items), _) => items.iter().enumerate().find_map(|(at, item)| within(&at, item, &found[at])),
        (Value::Number(stored), Value::Number(found)) => {
            let (stored, found) = (stored.as_f64()?, found.as_f64()?);
            ((stored - found).abs() > 1e-4 * stored.abs().max(1.0)).then(|| format!(" is {found}, not {stored}"))
        }
        _ => (stored != found).then(|| format!(" is {found}, not {stored}")),
    }
}

#[test]
fn each_kind_of_stream_opens_from_its_model_alone() {
    let (models, [first, second]) = (serde_json::from_str::<Value>(MODELS).unwrap(), Stretch::ordinary(3000).draw());
    for (name, model) in models["streams"].as_object().unwrap() {
        let (_, make) = STREAMS.iter().find(|(other, _)| other == name).unwrap();
        let mut stream = make().unwrap().load(json!({ "format": 2, "model": model, "working": null })).unwrap();
        assert_eq!(loss(model, &stream.save()["model"]), None, "{name}");
        let outputs = stream.feed(&first, &second);
        assert!(outputs.is_ok() && is_finite_or_refused(&outputs), "{name}");
    }
}

#[test]
fn a_convolutive_model_opens() {
    let stored = &serde_json::from_str::<Value>(MODELS).unwrap()["separation"];
    let found: Separation<f64> = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(loss(stored, &json!(found)), None);
}
